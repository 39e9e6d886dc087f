//! A joint's rows as rapier builds them, and from the impulses that it keeps for those back to a force and a torque.
//!
//! It reports them along rows that it made orthogonal to each other, so the same rows are built here, in its order.
//! That is turns first for a joint that it solves alone, and last for one of four.

use nalgebra::Vector3;
use rapier3d::parry::simba::simd::WideF32x4;
use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, Matrix, RigidBody};
use smallvec::SmallVec;

use super::Engine;
use crate::math::{Rotation, Vector};

/// One constraint of a joint. Its lanes are how it pushes, and how it turns each body about its centre of mass.
#[derive(Clone, Copy)]
pub(super) struct Row(Vector3<WideF32x4>);

impl Row {
    fn new(push: Vector, [first, second]: [Vector; 2]) -> Self {
        let lanes = |axis: usize| WideF32x4::from([push[axis], first[axis], second[axis], 0.0]);
        Self(Vector3::new(lanes(0), lanes(1), lanes(2)))
    }

    fn about(axis: Vector) -> Self {
        Self::new(Vector::ZERO, [axis; 2])
    }

    fn lane(&self, lane: usize) -> Vector {
        let of = |lanes: WideF32x4| <[f32; 4]>::from(lanes)[lane];
        Vector::new(of(self.0.x), of(self.0.y), of(self.0.z))
    }

    fn plus(self, other: Row, times: f32) -> Row {
        Self(self.0 + other.0 * WideF32x4::from([times; 4]))
    }

    fn dot(&self, other: &Row) -> f32 {
        let [push, first, second, _] = self.0.dot(&other.0).into();
        push + first + second
    }
}

/// The inverse mass of two bodies together, and the inverse inertia of each: by column, in the lanes of a [`Row`].
pub(super) struct Mobility([Row; 3]);

impl Mobility {
    fn of(bodies: [&RigidBody; 2]) -> Self {
        let [first, second] = bodies.map(RigidBody::mass_properties);
        let mass = first.effective_inv_mass + second.effective_inv_mass;
        let [a, b] = [first.effective_world_inv_inertia, second.effective_world_inv_inertia];
        Self([
            Row::new(Vector::new(mass.x, 0.0, 0.0), [a, b].map(|m| Vector::new(m.m11, m.m12, m.m13))),
            Row::new(Vector::new(0.0, mass.y, 0.0), [a, b].map(|m| Vector::new(m.m12, m.m22, m.m23))),
            Row::new(Vector::new(0.0, 0.0, mass.z), [a, b].map(|m| Vector::new(m.m13, m.m23, m.m33))),
        ])
    }

    /// From inverse masses and inverse inertias for each world axis.
    pub fn along_axes(mass: Vector, inertias: [Vector; 2]) -> Self {
        Self(Vector::AXES.map(|axis| Row::new(mass * axis, inertias.map(|inertia| inertia * axis))))
    }

    /// The motion that a unit impulse along a row gives the bodies.
    fn response(&self, Row(row): &Row) -> Row {
        let [Row(x), Row(y), Row(z)] = self.0;
        Row(x * row.x + y * row.y + z * row.z)
    }
}

/// A joint's rows as its bodies stand now. Axes 0 to 2 are along its first frame's, and 3 to 5 about them.
pub(super) struct Rows {
    /// From each body's centre of mass to the anchor.
    pub arms: [Vector; 2],
    axes: Matrix,
    rotations: [Rotation; 2],
}

impl Rows {
    pub fn of(bodies: [&RigidBody; 2], data: &GenericJoint) -> Self {
        let [first, second] =
            [bodies[0].rotation() * data.local_frame1.rotation, bodies[1].rotation() * data.local_frame2.rotation];
        let anchor = bodies[1].position() * data.local_frame2.translation;
        Self {
            arms: bodies.map(|body| anchor - body.center_of_mass()),
            axes: Matrix::from_quat(first),
            rotations: [first, second],
        }
    }

    /// That of a motor or a limit.
    pub fn free(&self, axis: usize) -> Row {
        let direction = self.axes.col(axis % 3);
        if axis < 3 { Row::new(direction, self.arms.map(|arm| arm.cross(direction))) } else { Row::about(direction) }
    }

    /// That of a lock, whose angles are measured in the frame midway between the two.
    pub fn midway(&self, axis: usize) -> Row {
        let [first, second] = self.rotations;
        if axis < 3 { self.free(axis) } else { Row::about(first.lerp(second, 0.5) * Vector::AXES[axis - 3]) }
    }

    fn cone(&self) -> Row {
        Row::about(self.axes.x_axis.cross(self.rotations[1] * Vector::X).normalize_or_zero())
    }
}

/// Rows that are orthogonal to each other, each with its response and the inverse of its size.
pub(super) struct Basis {
    mobility: Mobility,
    rows: SmallVec<[(Row, Row, f32); 6]>,
}

impl Basis {
    pub fn new(mobility: Mobility) -> Self {
        Self { mobility, rows: SmallVec::new() }
    }

    /// What a row has that these do not.
    fn rest_of(&self, row: Row) -> Row {
        self.rows.iter().fold(row, |row, (other, response, inverse)| row.plus(*other, -row.dot(response) * inverse))
    }

    /// The speed along that rest that a unit impulse gives.
    pub fn size_of_rest(&self, row: Row) -> f32 {
        let rest = self.rest_of(row);
        rest.dot(&self.mobility.response(&rest))
    }

    /// Adds the rest of a row, and returns that.
    #[inline]
    pub fn add(&mut self, row: Row) -> Row {
        let rest = self.rest_of(row);
        let response = self.mobility.response(&rest);
        let size = rest.dot(&response);
        self.rows.push((rest, response, if size > 1e-20 { 1.0 / size } else { 0.0 }));
        rest
    }
}

fn has_axis(mask: JointAxesMask, axis: usize) -> bool {
    mask.bits() >> axis & 1 == 1
}

pub(super) fn axes_in(mask: JointAxesMask) -> impl Iterator<Item = usize> {
    (0..6).filter(move |&axis| has_axis(mask, axis))
}

impl Engine {
    /// How a joint's second frame is turned in its first.
    pub(crate) fn turn_across(&self, joint: &ImpulseJoint) -> Rotation {
        (self.bodies[joint.body1()].rotation() * joint.data.local_frame1.rotation).inverse()
            * (self.bodies[joint.body2()].rotation() * joint.data.local_frame2.rotation)
    }
}

/// What a rapier joint gave its second body in the last substep: along, and about the anchor.
pub(crate) fn rigid_impulses(
    engine: &Engine,
    joint: &ImpulseJoint,
    is_slider: bool,
    was_in_fours: bool,
) -> (Vector, Vector) {
    let data = &joint.data;
    let bodies = [&engine.bodies[joint.body1()], &engine.bodies[joint.body2()]];
    let (rows, mut basis) = (Rows::of(bodies, data), Basis::new(Mobility::of(bodies)));
    let free = if is_slider { 0 } else { 3 };

    let mut total = Row::about(Vector::ZERO).plus(rows.free(free), data.motors[free].impulse);
    let order = if was_in_fours { [0, 1, 2, 3, 4, 5] } else { [3, 4, 5, 0, 1, 2] };
    for axis in order.into_iter().filter(|&axis| has_axis(data.locked_axes, axis)) {
        // A locked angle is measured by a quaternion's part, which is half of it.
        let scale = if axis < 3 { 1.0 } else { 0.5 };
        total = total.plus(basis.add(rows.midway(axis)), scale * joint.impulses[axis]);
    }
    if data.limits[free].impulse != 0.0 {
        total = total.plus(basis.rest_of(rows.free(free)), data.limits[free].impulse);
    }
    if data.limits[4].impulse != 0.0 {
        let swing = if data.coupled_axes.is_empty() { rows.free(4) } else { rows.cone() };
        total = total.plus(basis.rest_of(swing), data.limits[4].impulse);
    }
    (-total.lane(0), rows.arms[1].cross(total.lane(0)) - total.lane(2))
}
