//! What the solver works on: bodies, and the rows that bind their speeds.

use smallvec::SmallVec;

use crate::engine::collide::{DMat3, DVec3};

/// What impulses act on. One that they cannot move has no inverse mass.
#[derive(Clone, Copy)]
pub(super) struct SolverBody {
    pub center: DVec3,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub inverse_mass: DVec3,
    pub inverse_inertia: DMat3,
    /// With its greatest moment of inertia; zero if it cannot be moved.
    pub mass: f64,
    pub inertia: f64,
}

impl SolverBody {
    pub const STATIC: Self = Self {
        center: DVec3::ZERO,
        velocity: DVec3::ZERO,
        spin: DVec3::ZERO,
        inverse_mass: DVec3::ZERO,
        inverse_inertia: DMat3::ZERO,
        mass: 0.0,
        inertia: 0.0,
    };

    /// Of the point at `arm` from its centre.
    pub fn velocity_at(&self, arm: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(arm)
    }
}

pub(super) type SolverBodies = SmallVec<[SolverBody; 4]>;

/// What rows read and change.
pub(super) trait Speeds {
    fn along(&self, row: &Row) -> f64;
    fn push(&mut self, row: &Row, impulse: f64);
}

impl Speeds for [SolverBody] {
    #[inline]
    fn along(&self, row: &Row) -> f64 {
        row.speed(self)
    }

    #[inline]
    fn push(&mut self, row: &Row, impulse: f64) {
        for (side, impulse) in [-impulse, impulse].into_iter().enumerate() {
            let body = &mut self[row.bodies[side]];
            body.velocity += body.inverse_mass * row.push * impulse;
            body.spin += row.response[side] * impulse;
        }
    }
}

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
    /// Where its own begin and end, in the [`Amounts`](super::amounts::Amounts) that adopted it.
    pub terms: [usize; 2],
}

impl Row {
    const HOLDS: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    pub const PUSHES: [f64; 2] = [0.0, f64::INFINITY];

    fn new(all: &[SolverBody], bodies: [usize; 2], push: DVec3, turn: [DVec3; 2]) -> Self {
        let response = [0, 1].map(|side| all[bodies[side]].inverse_inertia * turn[side]);
        let (mobility, target, softness, bounds) = (0.0, 0.0, 0.0, Self::HOLDS);
        let row =
            Self { bodies, push, turn, response, mobility, target, softness, bounds, impulse: 0.0, terms: [0; 2] };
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

    /// Whether it reaches its target, whatever that takes.
    pub fn is_lock(&self) -> bool {
        self.bounds == Self::HOLDS && self.softness == 0.0
    }

    #[inline]
    pub fn speed(&self, all: &[SolverBody]) -> f64 {
        self.speed_of(self.bodies.map(|body| [all[body].velocity, all[body].spin]))
    }

    /// Given each body's velocity and spin.
    #[inline]
    pub fn speed_of(&self, [first, second]: [[DVec3; 2]; 2]) -> f64 {
        self.push.dot(second[0] - first[0]) + self.turn[1].dot(second[1]) - self.turn[0].dot(first[1])
    }

    /// The speed that it still has to add.
    #[inline]
    pub fn short(&self, speeds: &(impl Speeds + ?Sized)) -> f64 {
        self.target - speeds.along(self) - self.softness * self.impulse
    }

    /// Returns the size of the change in speed.
    #[inline]
    pub fn set_impulse(&mut self, impulse: f64, speeds: &mut (impl Speeds + ?Sized)) -> f64 {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        speeds.push(self, change);
        change.abs() * self.mobility
    }

    #[inline]
    pub fn solve(&mut self, speeds: &mut (impl Speeds + ?Sized)) -> f64 {
        if self.mobility <= 0.0 {
            return 0.0;
        }
        let impulse = self.impulse + self.short(speeds) / (self.mobility + self.softness);
        self.set_impulse(impulse.max(self.bounds[0]).min(self.bounds[1]), speeds)
    }
}

/// One point of contact.
#[derive(Clone)]
pub(super) struct ContactRows {
    pub normal: Row,
    pub tangents: [Row; 2],
    /// The speed that a unit impulse along one tangent gives along the other.
    pub coupling: f64,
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
        for row in self.rows_mut() {
            let Row { response, mobility, .. } = Row::new(all, row.bodies, row.push, row.turn);
            (row.response, row.mobility) = (response, mobility);
        }
        self.coupling = self.tangents[0].coupling(&self.tangents[1], all);
    }

    /// In N·s: what it has given the second body since it was restarted, friction included.
    pub fn impulse(&self) -> DVec3 {
        self.tangents.iter().chain([&self.normal]).map(|row| row.push * row.impulse).sum()
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut Row> {
        self.tangents.iter_mut().chain([&mut self.normal])
    }

    /// Forgets its impulses, which stay given, to be solved for something else.
    pub fn restart(&mut self, target: f64) {
        self.normal = Row { target, bounds: Row::PUSHES, impulse: 0.0, ..self.normal };
        self.tangents.iter_mut().for_each(|tangent| tangent.impulse = 0.0);
    }

    #[inline]
    pub fn solve_friction(&mut self, speeds: &mut (impl Speeds + ?Sized)) -> f64 {
        let (limit, [u, v]) = (self.friction * self.normal.impulse, &mut self.tangents);
        if limit == 0.0 && u.impulse == 0.0 && v.impulse == 0.0 {
            return 0.0;
        }
        let (slip, given) = (
            glamx::DVec2::new(speeds.along(u) - u.target, speeds.along(v) - v.target),
            glamx::DVec2::new(u.impulse, v.impulse),
        );
        let mobilities = glamx::DMat2::from_cols_array(&[u.mobility, self.coupling, self.coupling, v.mobility]);
        let is_solvable = mobilities.determinant() > 1e-9 * u.mobility * v.mobility;
        let sticking =
            is_solvable.then(|| given - mobilities.inverse() * slip).filter(|to| to.length_squared() <= limit * limit);
        // One step size both ways, so that sliding friction ends up opposite to the slip.
        let most_mobility = (u.mobility.max(v.mobility) + self.coupling.abs()).max(f64::MIN_POSITIVE);
        let impulse = sticking.unwrap_or_else(|| (given - slip / most_mobility).clamp_length_max(limit));
        u.set_impulse(impulse.x, speeds).max(v.set_impulse(impulse.y, speeds))
    }
}
