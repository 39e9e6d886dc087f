//! Impulses for a few bodies, by Gauss-Seidel iteration until they settle.

use smallvec::SmallVec;

use crate::engine::collide::{DMat3, DVec3};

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

/// What impulses act on. One that they cannot move has no inverse mass.
#[derive(Clone, Copy)]
pub(super) struct SolverBody {
    pub center: DVec3,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub inverse_mass: DVec3,
    pub inverse_inertia: DMat3,
}

impl SolverBody {
    pub const STATIC: Self = Self {
        center: DVec3::ZERO,
        velocity: DVec3::ZERO,
        spin: DVec3::ZERO,
        inverse_mass: DVec3::ZERO,
        inverse_inertia: DMat3::ZERO,
    };
}

pub(super) type SolverBodies = SmallVec<[SolverBody; 4]>;

/// One speed of the second body against the first, to be brought to `target` by an impulse within `bounds`.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub bodies: [usize; 2],
    pub push: DVec3,
    /// The push's moment about each body's centre, and the spin that a unit impulse gives it.
    pub turn: [DVec3; 2],
    pub response: [DVec3; 2],
    /// The speed that a unit impulse gives.
    pub mobility: f64,
    pub target: f64,
    /// Speed that it lets through for each unit of impulse, as a spring does.
    pub softness: f64,
    pub bounds: [f64; 2],
    pub impulse: f64,
}

impl Row {
    pub const PUSHES: [f64; 2] = [0.0, f64::INFINITY];

    fn new(all: &[SolverBody], bodies: [usize; 2], push: DVec3, turn: [DVec3; 2]) -> Self {
        let response = [0, 1].map(|side| all[bodies[side]].inverse_inertia * turn[side]);
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        let row =
            Self { bodies, push, turn, response, mobility: 0.0, target: 0.0, softness: 0.0, bounds, impulse: 0.0 };
        Self { mobility: row.coupling(&row, all), ..row }
    }

    /// Along a unit direction, at a point on each body.
    pub fn linear(all: &[SolverBody], bodies: [usize; 2], points: [DVec3; 2], direction: DVec3) -> Self {
        Self::new(all, bodies, direction, [0, 1].map(|side| (points[side] - all[bodies[side]].center).cross(direction)))
    }

    pub fn angular(all: &[SolverBody], bodies: [usize; 2], axis: DVec3) -> Self {
        Self::new(all, bodies, DVec3::ZERO, [axis; 2])
    }

    /// The same speed, measured the other way.
    pub fn reversed(&self, all: &[SolverBody]) -> Self {
        Self::new(all, self.bodies, -self.push, self.turn.map(|turn| -turn))
    }

    /// The speed that a unit impulse along `other`, between the same bodies, gives along this.
    #[inline]
    fn coupling(&self, other: &Row, all: &[SolverBody]) -> f64 {
        let inverse_mass = all[self.bodies[0]].inverse_mass + all[self.bodies[1]].inverse_mass;
        self.push.dot(inverse_mass * other.push)
            + self.turn[0].dot(other.response[0])
            + self.turn[1].dot(other.response[1])
    }

    /// Makes it act as if `lock` always held, so that one joint's rows are solved in one pass.
    pub fn respect(&mut self, lock: &Row, all: &[SolverBody]) {
        if lock.mobility > 0.0 {
            let share = self.coupling(lock, all) / lock.mobility;
            let turn = [0, 1].map(|side| self.turn[side] - lock.turn[side] * share);
            let rest = Self::new(all, self.bodies, self.push - lock.push * share, turn);
            // What locked axes leave of it may be only rounding.
            let mobility = if rest.mobility > 1e-12 * self.mobility { rest.mobility } else { 0.0 };
            let Self { target, softness, bounds, .. } = *self;
            *self = Self { mobility, target: target - lock.target * share, softness, bounds, ..rest };
        }
    }

    #[inline]
    pub fn speed(&self, all: &[SolverBody]) -> f64 {
        let [first, second] = self.bodies.map(|body| &all[body]);
        self.push.dot(second.velocity - first.velocity) + self.turn[1].dot(second.spin) - self.turn[0].dot(first.spin)
    }

    /// Gives it an impulse that is likely to be near the right one.
    pub fn start_from(&mut self, impulse: f64, all: &mut [SolverBody]) {
        if self.mobility > 0.0 {
            self.set_impulse(impulse.max(self.bounds[0]).min(self.bounds[1]), all);
        }
    }

    /// Returns the size of the change in speed.
    #[inline]
    fn set_impulse(&mut self, impulse: f64, all: &mut [SolverBody]) -> f64 {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        for (side, change) in [-change, change].into_iter().enumerate() {
            let body = &mut all[self.bodies[side]];
            body.velocity += body.inverse_mass * self.push * change;
            body.spin += self.response[side] * change;
        }
        change.abs() * self.mobility
    }

    #[inline]
    fn solve(&mut self, all: &mut [SolverBody]) -> f64 {
        if self.mobility <= 0.0 {
            return 0.0;
        }
        let short = self.target - self.speed(all) - self.softness * self.impulse;
        let impulse = self.impulse + short / (self.mobility + self.softness);
        self.set_impulse(impulse.max(self.bounds[0]).min(self.bounds[1]), all)
    }
}

/// One point of contact.
#[derive(Clone)]
pub(super) struct ContactRows {
    pub normal: Row,
    tangents: [Row; 2],
    coupling: f64,
    pub friction: f64,
}

impl ContactRows {
    pub fn new(all: &[SolverBody], bodies: [usize; 2], points: [DVec3; 2], normal: DVec3, friction: f64) -> Self {
        let tangents =
            <[DVec3; 2]>::from(normal.any_orthonormal_pair()).map(|along| Row::linear(all, bodies, points, along));
        let normal = Row { bounds: Row::PUSHES, ..Row::linear(all, bodies, points, normal) };
        Self { normal, tangents, coupling: tangents[0].coupling(&tangents[1], all), friction }
    }

    /// Has friction bring the second body to this velocity against the first, as a conveyor does.
    pub fn convey(&mut self, velocity: DVec3) {
        for tangent in &mut self.tangents {
            tangent.target = tangent.push.dot(velocity);
        }
    }

    /// Call when the bodies' inertias have turned.
    pub fn update_inertia(&mut self, all: &[SolverBody]) {
        for row in self.tangents.iter_mut().chain([&mut self.normal]) {
            let Row { response, mobility, .. } = Row::new(all, row.bodies, row.push, row.turn);
            (row.response, row.mobility) = (response, mobility);
        }
        self.coupling = self.tangents[0].coupling(&self.tangents[1], all);
    }

    /// In N·s: what it has given the second body since it was restarted, friction included.
    pub fn impulse(&self) -> DVec3 {
        self.tangents.iter().chain([&self.normal]).map(|row| row.push * row.impulse).sum()
    }

    /// See [`Row::start_from`].
    pub fn start_from(&mut self, impulse: DVec3, all: &mut [SolverBody]) {
        self.tangents.iter_mut().chain([&mut self.normal]).for_each(|row| row.start_from(impulse.dot(row.push), all));
    }

    /// Forgets its impulses, which stay given, to be solved for something else.
    pub fn restart(&mut self, target: f64) {
        self.normal = Row { target, bounds: Row::PUSHES, impulse: 0.0, ..self.normal };
        self.tangents.iter_mut().for_each(|tangent| tangent.impulse = 0.0);
    }

    #[inline]
    fn solve_friction(&mut self, all: &mut [SolverBody]) -> f64 {
        let (limit, [u, v]) = (self.friction * self.normal.impulse, &mut self.tangents);
        if limit == 0.0 && u.impulse == 0.0 && v.impulse == 0.0 {
            return 0.0;
        }
        let (slip, given) = (
            glamx::DVec2::new(u.speed(all) - u.target, v.speed(all) - v.target),
            glamx::DVec2::new(u.impulse, v.impulse),
        );
        let mobilities = glamx::DMat2::from_cols_array(&[u.mobility, self.coupling, self.coupling, v.mobility]);
        let is_solvable = mobilities.determinant() > 1e-9 * u.mobility * v.mobility;
        let sticking =
            is_solvable.then(|| given - mobilities.inverse() * slip).filter(|to| to.length_squared() <= limit * limit);
        // One step size both ways, so that sliding friction ends up opposite to the slip.
        let most_mobility = (u.mobility.max(v.mobility) + self.coupling.abs()).max(f64::MIN_POSITIVE);
        let impulse = sticking.unwrap_or_else(|| (given - slip / most_mobility).clamp_length_max(limit));
        u.set_impulse(impulse.x, all).max(v.set_impulse(impulse.y, all))
    }
}

/// Returns whether they settled. They do not when a body is crushed, and then the last contacts have their way.
pub(super) fn solve(
    all: &mut [SolverBody],
    joints: &mut [Row],
    contacts: &mut [ContactRows],
    with_friction: bool,
) -> bool {
    solve_on(&mut Effort::default(), all, joints, contacts, with_friction)
}

/// What a solve took.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    /// The first iteration's largest change in a speed, against which the others are judged.
    pub first: f64,
    pub iterations: usize,
}

/// The same for rows that may start from an earlier answer, with the effort that went into that.
pub(super) fn solve_on(
    Effort { first, iterations }: &mut Effort,
    all: &mut [SolverBody],
    joints: &mut [Row],
    contacts: &mut [ContactRows],
    with_friction: bool,
) -> bool {
    let (mut largest, mut momentum) = (0.0_f64, Momentum::default());
    let mut earlier = f64::MAX;
    for iteration in 0..MOST_ITERATIONS + ITERATIONS_PER_JOINT_ROW * joints.len() {
        *iterations += 1;
        largest = momentum.sweep(joints, all);
        for contact in contacts.iter_mut().filter(|_| with_friction && iteration > 0) {
            largest = largest.max(contact.solve_friction(all));
        }
        for contact in contacts.iter_mut() {
            largest = largest.max(contact.normal.solve(all));
        }
        if iteration == 0 {
            *first = first.max(largest);
        }
        if largest <= (SETTLED * *first).clamp(NEGLIGIBLE, if joints.is_empty() { f64::MAX } else { JOINTS_SETTLED }) {
            return true;
        }
        if iteration % PATIENCE == 0 && with_friction && !joints.is_empty() && !contacts.is_empty() {
            if largest < SCRUB.min(NEARLY_SETTLED * *first) && largest > 0.9 * earlier {
                return true;
            }
            earlier = largest;
        }
    }
    largest < NEARLY_SETTLED * *first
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
    fn sweep(&mut self, rows: &mut [Row], all: &mut [SolverBody]) -> f64 {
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
