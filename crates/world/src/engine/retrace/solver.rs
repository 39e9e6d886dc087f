//! Impulses for a few bodies, by Gauss-Seidel iteration until they settle.

use super::amounts::Amounts;
use super::freedoms::{Freedoms, MOST_BODIES};
use super::row::{ContactRows, Row, SolverBody, Speeds};

const MOST_ITERATIONS: usize = 96;
const ITERATIONS_PER_JOINT_ROW: usize = 16;
/// It has settled when an iteration changes no speed by more than this share of the first one's largest change.
const SETTLED: f64 = 1e-4;
/// In m/s: nor by more than this.
const NEGLIGIBLE: f64 = 1e-6;
/// In m/s or rad/s: joints go on to this, however great their load.
const JOINTS_SETTLED: f64 = 1e-3;
/// Tyres that scrub against each other trade impulses without end. So with joints and friction, changes under this many m/s
/// must fall by a tenth in so many iterations.
const SCRUB: f64 = 5e-3;
const PATIENCE: usize = 16;
/// As a share of the first iteration's: a change that is left when it gives up, and still counts as settled.
const NEARLY_SETTLED: f64 = 0.01;

/// Returns whether they settled. They do not when a body is crushed, and then the last contacts have their way.
pub(super) fn solve(
    all: &mut [SolverBody],
    joints: &mut [Row],
    contacts: &mut [ContactRows],
    with_friction: bool,
) -> bool {
    let most = MOST_ITERATIONS + ITERATIONS_PER_JOINT_ROW * joints.len();
    let iteration = Iteration { most, with_friction, is_jointed: !joints.is_empty(), first: 0.0 };
    if joints.is_empty() || all.len() > MOST_BODIES {
        iteration.run(all, joints, contacts)
    } else {
        solve_joined(iteration, all, joints, contacts)
    }
}

/// Meets the locks at once, and iterates over the other rows as they move what those leave free.
fn solve_joined(
    mut iteration: Iteration,
    all: &mut [SolverBody],
    joints: &[Row],
    contacts: &mut [ContactRows],
) -> bool {
    let (mut freedoms, mut others) = (Freedoms::of(all, joints), Vec::with_capacity(joints.len()));
    // From the outermost, so that most join only a few bodies.
    for row in joints.iter().rev() {
        let short = row.short(all).abs();
        if row.is_lock() && freedoms.lock(row, all) {
            iteration.first = iteration.first.max(short);
        } else {
            others.push(*row);
        }
    }
    others.reverse();
    let (mut amounts, mut adopted) = (Amounts::new(freedoms), contacts.to_vec());
    others.iter_mut().for_each(|row| amounts.adopt(row, all));
    adopted.iter_mut().for_each(|contact| amounts.adopt_contact(contact, all));
    iteration.first = iteration.first.max(amounts.share_load(&mut adopted));
    let has_settled = iteration.run(&mut amounts, &mut others, &mut adopted);
    amounts.add_to(all);
    for (contact, solved) in contacts.iter_mut().zip(&mut adopted) {
        contact.rows_mut().zip(solved.rows_mut()).for_each(|(row, solved)| row.impulse = solved.impulse);
    }
    has_settled
}

struct Iteration {
    most: usize,
    with_friction: bool,
    is_jointed: bool,
    /// The largest change in a speed at the start, against which the later ones are judged.
    first: f64,
}

impl Iteration {
    fn run(self, all: &mut (impl Speeds + ?Sized), joints: &mut [Row], contacts: &mut [ContactRows]) -> bool {
        let Self { most, with_friction, is_jointed, mut first } = self;
        let (mut largest, mut momentum) = (0.0_f64, Momentum::default());
        let mut earlier = f64::MAX;
        for iteration in 0..most {
            largest = momentum.sweep(joints, all);
            // With joints the contacts may bear their whole load from the start.
            for contact in contacts.iter_mut().filter(|_| with_friction && (iteration > 0 || is_jointed)) {
                largest = largest.max(contact.solve_friction(all));
            }
            for contact in contacts.iter_mut() {
                largest = largest.max(contact.normal.solve(all));
            }
            if iteration == 0 {
                first = first.max(largest);
            }
            if largest <= (SETTLED * first).clamp(NEGLIGIBLE, if is_jointed { JOINTS_SETTLED } else { f64::MAX }) {
                return true;
            }
            if iteration % PATIENCE == 0 && with_friction && is_jointed && !contacts.is_empty() {
                if largest < SCRUB.min(NEARLY_SETTLED * first) && largest > 0.9 * earlier {
                    return true;
                }
                earlier = largest;
            }
        }
        largest < NEARLY_SETTLED * first
    }
}

/// Carries the joints' impulses on the way that they have been going, as conjugate gradients do. Plain
/// iteration passes a load down a chain of `n` joints in about `n²` sweeps, and this in about `n`.
#[derive(Default)]
struct Momentum {
    /// For each row: what the last sweep changed, and the direction before that.
    changes: Vec<[f64; 2]>,
    /// The squared sizes of the last sweep's changes, and of those before.
    sizes: [f64; 2],
}

impl Momentum {
    /// Returns the largest change in a speed.
    #[inline]
    fn sweep(&mut self, rows: &mut [Row], all: &mut (impl Speeds + ?Sized)) -> f64 {
        if rows.is_empty() {
            return 0.0;
        }
        self.changes.resize(rows.len(), [0.0; 2]);
        let share = if self.sizes[0] < self.sizes[1] { self.sizes[0] / self.sizes[1] } else { 0.0 };
        for (row, [change, direction]) in rows.iter_mut().zip(&mut self.changes) {
            row.set_impulse(row.impulse + share * *direction, all);
            *direction = share * *direction + *change;
        }
        let (mut largest, mut size) = (0.0_f64, 0.0);
        for (row, [change, _]) in rows.iter_mut().zip(&mut self.changes) {
            let before = row.impulse;
            largest = largest.max(row.solve(all));
            *change = row.impulse - before;
            size += *change * *change * row.mobility;
        }
        self.sizes = [size, self.sizes[0]];
        largest
    }
}
