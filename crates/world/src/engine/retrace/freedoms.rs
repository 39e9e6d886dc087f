//! The ways in which joined bodies can move while their joints hold.
//!
//! Iteration passes a load through a light wheel to a heavy car a little at a time. Along these, the wheel moves with all of the car's
//! mass from the start, and only contacts, limits and motors are left to iterate over.

use super::row::{Row, SolverBody};
use crate::engine::collide::{DMat3, DVec3};

/// One bit of a mask stands for each.
pub(super) const MOST_BODIES: usize = 48;
/// A row that moves less readily than this share of the whole cluster is all but settled by the locks, as in a wedge or a taut
/// bridge. It gives a little, or the least misfit would jam it with a force without bound.
const FIRMEST: f64 = 0.01;

/// A body's velocity and spin.
type Twist = [f64; 6];

/// Motions that have equal kinetic energies, and none in common.
pub(super) struct Freedoms {
    /// For each in turn, that of every body.
    twists: Vec<Twist>,
    /// For each, the bodies that it may move. Most move few.
    moved: Vec<u64>,
    bodies: usize,
    /// Of a row that pushes, and of one that only turns, if it is not to give.
    least_mobility: [f64; 2],
    /// Only kept for their memory.
    speeds: Vec<f64>,
    blend: Vec<Twist>,
}

impl Freedoms {
    /// Those of bodies that `joints` are yet to hold.
    pub fn of(all: &[SolverBody], joints: &[Row]) -> Self {
        let (mut twists, mut moved) = (vec![[0.0; 6]; 6 * all.len() * all.len()], Vec::with_capacity(6 * all.len()));
        for (place, body) in all.iter().enumerate() {
            let slides = DVec3::AXES.map(|axis| [axis * body.inverse_mass.dot(axis).sqrt(), DVec3::ZERO]);
            let turns = square_root(body.inverse_inertia).map(|spin| [DVec3::ZERO, spin]);
            for &[velocity, spin] in slides.iter().chain(&turns).filter(|&&twist| twist != [DVec3::ZERO; 2]) {
                twists[moved.len() * all.len() + place] = [velocity.x, velocity.y, velocity.z, spin.x, spin.y, spin.z];
                moved.push(1 << place);
            }
        }
        let least_mobility = heaviest_load(all, joints).map(|load| FIRMEST / load);
        Self { twists, moved, bodies: all.len(), least_mobility, speeds: Vec::new(), blend: vec![[0.0; 6]; all.len()] }
    }

    pub fn count(&self) -> usize {
        self.moved.len()
    }

    pub fn least_mobility_of(&self, row: &Row) -> f64 {
        self.least_mobility[usize::from(row.push == DVec3::ZERO)]
    }

    /// The speed that each gives along a row, and the row's mobility.
    pub fn along(&mut self, row: &Row) -> (&[f64], f64) {
        let mobility = self.measure(row);
        (&self.speeds, mobility)
    }

    /// Adds so much of each to the bodies' motion.
    pub fn add_to(mut self, all: &mut [SolverBody], amounts: impl Iterator<Item = f64>) {
        self.speeds.clear();
        self.speeds.extend(amounts.take(self.moved.len()));
        self.set_going(1.0, all);
    }

    /// Fills `speeds` for a row, and returns its mobility.
    fn measure(&mut self, row: &Row) -> f64 {
        let ends = 1 << row.bodies[0] | 1 << row.bodies[1];
        let speed = |(twists, moved): (&[Twist], &u64)| {
            if moved & ends == 0 { 0.0 } else { row.speed_of(row.bodies.map(|body| halves(&twists[body]))) }
        };
        self.speeds.clear();
        self.speeds.extend(self.twists.chunks_exact(self.bodies).zip(&self.moved).map(speed));
        self.speeds.iter().filter(|&&speed| speed != 0.0).map(|speed| speed * speed).sum()
    }

    /// Brings the bodies to a lock's target, and gives up one freedom so that none of the rest leaves it. Does neither, and
    /// returns false, if the locks so far all but settle that.
    pub fn lock(&mut self, row: &Row, all: &mut [SolverBody]) -> bool {
        let mobility = self.measure(row);
        let is_firm = mobility > self.least_mobility_of(row);
        let Some(lost) = self.speeds.iter().rposition(|&speed| speed != 0.0).filter(|_| is_firm) else { return false };
        let moved = self.set_going(row.short(all) / mobility, all);

        // Householder's reflection, which turns all of the row's speed into that one.
        let Self { twists, bodies, speeds, blend, .. } = self;
        let (size, last) = (mobility.sqrt().copysign(speeds[lost]), self.moved.len() - 1);
        add_scaled(blend, &twists[lost * *bodies..], moved, size);
        let scale = -1.0 / (mobility + size * speeds[lost]);
        for (freedom, speed) in speeds.iter().enumerate().filter(|&(freedom, &speed)| speed != 0.0 && freedom != lost) {
            add_scaled(&mut twists[freedom * *bodies..], blend, moved, speed * scale);
            self.moved[freedom] = moved;
        }
        twists.copy_within(last * *bodies..(last + 1) * *bodies, lost * *bodies);
        self.moved.swap_remove(lost);
        true
    }

    /// Blends the freedoms by their `speeds`, and adds so many times that to the bodies. Returns those that it moves.
    fn set_going(&mut self, times: f64, all: &mut [SolverBody]) -> u64 {
        self.blend.fill([0.0; 6]);
        let mut moved = 0;
        for (freedom, &speed) in self.speeds.iter().enumerate().filter(|&(_, &speed)| speed != 0.0) {
            add_scaled(&mut self.blend, &self.twists[freedom * self.bodies..], self.moved[freedom], speed);
            moved |= self.moved[freedom];
        }
        for body in places_in(moved) {
            let [velocity, spin] = halves(&self.blend[body]);
            all[body].velocity += velocity * times;
            all[body].spin += spin * times;
        }
        moved
    }
}

/// The most mass and inertia that any row can have to move, short of a mechanical advantage.
fn heaviest_load(all: &[SolverBody], joints: &[Row]) -> [f64; 2] {
    let moving = || all.iter().filter(|body| body.mass > 0.0);
    let spread = moving().zip(moving().skip(1)).map(|(a, b)| a.center.distance(b.center)).sum::<f64>();
    let levers =
        joints.iter().filter(|row| row.push != DVec3::ZERO).flat_map(|row| row.bodies.into_iter().zip(row.turn));
    let lever =
        levers.filter(|&(body, _)| all[body].mass > 0.0).map(|(_, turn)| turn.length_squared()).fold(0.0, f64::max);
    let (mass, reach) = (moving().map(|body| body.mass).sum::<f64>(), spread + lever.sqrt());
    [mass, moving().map(|body| body.inertia).sum::<f64>() + mass * reach * reach]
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

#[inline]
fn places_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

#[inline]
fn add_scaled(sum: &mut [Twist], more: &[Twist], bodies: u64, scale: f64) {
    for body in places_in(bodies) {
        sum[body].iter_mut().zip(more[body]).for_each(|(sum, more)| *sum += more * scale);
    }
}
