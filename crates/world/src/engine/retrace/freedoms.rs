//! The ways in which joined bodies can move while their joints hold.
//!
//! Iteration passes a load through a light wheel to a heavy car a little at a time. Along these, the wheel moves with all of the car's
//! mass from the start, and only contacts, limits and motors are left to iterate over.

use wide::f64x4;

use super::row::{ContactRows, Row, SolverBody, Speeds};
use crate::engine::collide::{DMat3, DVec3};

/// A row that the locks leave less of its mobility is all but one of them, as is a door's contact with the floor. Solved
/// at once, the least misfit would jam it.
const LEAST_LEFT: f64 = 1e-4;

/// A body's velocity and spin.
type Twist = [f64; 6];

/// Motions that have equal kinetic energies, and none in common.
pub(super) struct Freedoms {
    /// For each in turn, that of every body.
    twists: Vec<Twist>,
    bodies: usize,
}

impl Freedoms {
    /// Those of loose bodies.
    pub fn of(all: &[SolverBody]) -> Self {
        let mut twists = Vec::with_capacity(6 * all.len() * all.len());
        for (place, body) in all.iter().enumerate() {
            let slides = DVec3::AXES.map(|axis| [axis * body.inverse_mass.dot(axis).sqrt(), DVec3::ZERO]);
            let turns = square_root(body.inverse_inertia).map(|spin| [DVec3::ZERO, spin]);
            for [velocity, spin] in slides.into_iter().chain(turns).filter(|&twist| twist != [DVec3::ZERO; 2]) {
                let first = twists.len();
                twists.resize(first + all.len(), [0.0; 6]);
                twists[first + place] = [velocity.x, velocity.y, velocity.z, spin.x, spin.y, spin.z];
            }
        }
        Self { twists, bodies: all.len() }
    }

    /// The speed that each gives along a row.
    #[inline]
    fn along(&self, row: &Row) -> impl Iterator<Item = f64> {
        self.twists.chunks_exact(self.bodies).map(|twists| row.speed_of(row.bodies.map(|body| halves(&twists[body]))))
    }

    /// Brings the bodies to a lock's target, and gives up one freedom so that none of the rest leaves it. Does neither, and returns false,
    /// if the locks so far all but settle that.
    pub fn lock(&mut self, row: &Row, all: &mut [SolverBody]) -> bool {
        let speeds: Vec<f64> = self.along(row).collect();
        let mobility: f64 = speeds.iter().map(|speed| speed * speed).sum();
        let fastest = (0..speeds.len()).max_by(|&a, &b| speeds[a].abs().total_cmp(&speeds[b].abs()));
        let Some(lost) = fastest.filter(|_| row.mobility > 0.0 && mobility > LEAST_LEFT * row.mobility) else {
            return false;
        };
        let mut blend = self.blend(&speeds);
        add_to(all, &blend, (row.target - row.speed(all)) / mobility);

        // Householder's reflection, which turns all of the row's speed into that one.
        let (size, first) = (mobility.sqrt().copysign(speeds[lost]), lost * self.bodies);
        add_scaled(&mut blend, &self.twists[first..][..self.bodies], size);
        let scale = -1.0 / (mobility + size * speeds[lost]);
        for (twists, speed) in self.twists.chunks_exact_mut(self.bodies).zip(&speeds) {
            add_scaled(twists, &blend, speed * scale);
        }
        let last = self.twists.len() - self.bodies;
        self.twists.copy_within(last.., first);
        self.twists.truncate(last);
        true
    }

    /// Each body's twist, with so much of each freedom.
    fn blend(&self, amounts: &[f64]) -> Vec<Twist> {
        let mut sum = vec![[0.0; 6]; self.bodies];
        for (twists, &amount) in self.twists.chunks_exact(self.bodies).zip(amounts) {
            add_scaled(&mut sum, twists, amount);
        }
        sum
    }
}

/// How far impulses have set each of the [`Freedoms`] going.
pub(super) struct Amounts {
    amounts: Vec<f64x4>,
    /// For each row in turn, the speed that each freedom gives along it.
    rows: Vec<f64x4>,
}

impl Amounts {
    pub fn new(freedoms: &Freedoms) -> Self {
        let count = freedoms.twists.len() / freedoms.bodies;
        Self { amounts: vec![f64x4::ZERO; count.div_ceil(4)], rows: Vec::new() }
    }

    /// Readies a row to be solved here. Its target is then for the speed that is added to that of `all`.
    pub fn adopt(&mut self, row: &mut Row, freedoms: &Freedoms, all: &[SolverBody]) {
        (row.place, row.target) = (self.rows.len(), row.target - row.speed(all));
        let mut speeds = freedoms.along(row);
        let four = |_| f64x4::from(std::array::from_fn::<_, 4, _>(|_| speeds.next().unwrap_or(0.0)));
        self.rows.extend((0..self.amounts.len()).map(four));
        drop(speeds);
        let mobility = dot(self.of(row), self.of(row));
        if row.mobility > 0.0 && mobility + row.softness > LEAST_LEFT * row.mobility {
            row.mobility = mobility.max(f64::MIN_POSITIVE);
        }
    }

    /// The same for the rows of a contact.
    pub fn adopt_contact(&mut self, contact: &mut ContactRows, freedoms: &Freedoms, all: &[SolverBody]) {
        contact.rows_mut().for_each(|row| self.adopt(row, freedoms, all));
        contact.coupling = dot(self.of(&contact.tangents[0]), self.of(&contact.tangents[1]));
    }

    pub fn add_to(&self, all: &mut [SolverBody], freedoms: &Freedoms) {
        let amounts: Vec<f64> = self.amounts.iter().flat_map(|four| four.to_array()).collect();
        add_to(all, &freedoms.blend(&amounts), 1.0);
    }

    #[inline]
    fn of(&self, row: &Row) -> &[f64x4] {
        &self.rows[row.place..][..self.amounts.len()]
    }
}

impl Speeds for Amounts {
    #[inline]
    fn along(&self, row: &Row) -> f64 {
        dot(self.of(row), &self.amounts)
    }

    #[inline]
    fn push(&mut self, row: &Row, impulse: f64) {
        if impulse != 0.0 {
            self.amounts
                .iter_mut()
                .zip(&self.rows[row.place..])
                .for_each(|(amount, &speed)| *amount += speed * impulse);
        }
    }
}

/// The columns of Cholesky's factor. An axis that is locked has none.
fn square_root(mut left: DMat3) -> [DVec3; 3] {
    [0, 1, 2].map(|axis| {
        let own = left.col(axis)[axis];
        let column = if own > 0.0 { left.col(axis) / own.sqrt() } else { DVec3::ZERO };
        left -= DMat3::from_cols(column * column.x, column * column.y, column * column.z);
        column
    })
}

#[inline]
fn halves(twist: &Twist) -> [DVec3; 2] {
    [DVec3::from_slice(&twist[..3]), DVec3::from_slice(&twist[3..])]
}

fn add_to(all: &mut [SolverBody], twists: &[Twist], scale: f64) {
    for (body, [velocity, spin]) in all.iter_mut().zip(twists.iter().map(halves)) {
        body.velocity += velocity * scale;
        body.spin += spin * scale;
    }
}

/// Most freedoms do not move a given joint, so `scale` is often zero.
#[inline]
fn add_scaled(sum: &mut [Twist], more: &[Twist], scale: f64) {
    if scale != 0.0 {
        sum.as_flattened_mut().iter_mut().zip(more.as_flattened()).for_each(|(sum, more)| *sum += more * scale);
    }
}

/// Summed in the same order on every processor.
#[inline]
fn dot(a: &[f64x4], b: &[f64x4]) -> f64 {
    let [x, y, z, w] = a.iter().zip(b).fold(f64x4::ZERO, |sum, (&a, &b)| sum + a * b).to_array();
    (x + z) + (y + w)
}
