//! From the impulses that rapier keeps for a joint, back to a force and a torque.
//!
//! It reports them along rows that it made orthogonal to each other, so the same rows are built here, in its order.

use nalgebra::Vector3;
use rapier3d::parry::simba::simd::WideF32x4;
use rapier3d::prelude::{ImpulseJoint, Matrix, RigidBody};
use smallvec::SmallVec;

use crate::engine::Engine;
use crate::math::{Pose, Vector};

/// One constraint of a joint. Its lanes are how it pushes, and how it turns each body about its centre of mass.
#[derive(Clone, Copy)]
struct Row(Vector3<WideF32x4>);

impl Row {
    fn new(push: Vector, [first, second]: [Vector; 2]) -> Self {
        let lanes = |axis: usize| WideF32x4::from([push[axis], first[axis], second[axis], 0.0]);
        Self(Vector3::new(lanes(0), lanes(1), lanes(2)))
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
struct Mobility([Row; 3]);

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

    /// The motion that a unit impulse along a row gives the bodies.
    fn response(&self, Row(row): &Row) -> Row {
        let [Row(x), Row(y), Row(z)] = self.0;
        Row(x * row.x + y * row.y + z * row.z)
    }
}

/// What a rapier joint gave its second body in the last substep: along, and about the anchor.
pub(super) fn rigid_impulses(engine: &Engine, joint: &ImpulseJoint, is_slider: bool) -> (Vector, Vector) {
    let data = &joint.data;
    let bodies = [&engine.bodies[joint.body1()], &engine.bodies[joint.body2()]];
    let [b, a]: [Pose; 2] = [bodies[0].position() * data.local_frame1, bodies[1].position() * data.local_frame2];
    let arms = bodies.map(|body| a.translation - body.center_of_mass());
    let linear = |push: Vector| Row::new(push, [arms[0].cross(push), arms[1].cross(push)]);
    let angular = |about: Vector| Row::new(Vector::ZERO, [about; 2]);
    let (mobility, axes) = (Mobility::of(bodies), Matrix::from_quat(b.rotation));
    let (free, free_axis) = if is_slider { (linear(axes.x_axis), 0) } else { (angular(axes.x_axis), 3) };

    let mut total = angular(Vector::ZERO).plus(free, data.motors[free_axis].impulse);
    let mut earlier = SmallVec::<[(Row, Row, f32); 6]>::new();
    let apart_from = |earlier: &[(Row, Row, f32)], row: Row| {
        earlier.iter().fold(row, |row, (other, response, inverse)| row.plus(*other, -row.dot(response) * inverse))
    };
    // A locked angle is measured as half a quaternion, in the frame midway between the two.
    let midway = std::cell::LazyCell::new(|| Matrix::from_quat(b.rotation.lerp(a.rotation, 0.5)) * 0.5);
    for axis in [3, 4, 5, 0, 1, 2].into_iter().filter(|axis| data.locked_axes.bits() >> axis & 1 == 1) {
        let row = apart_from(&earlier, if axis < 3 { linear(axes.col(axis)) } else { angular(midway.col(axis - 3)) });
        let response = mobility.response(&row);
        let size = row.dot(&response);
        earlier.push((row, response, if size > 1e-20 { 1.0 / size } else { 0.0 }));
        total = total.plus(row, joint.impulses[axis]);
    }
    if data.limits[free_axis].impulse != 0.0 {
        total = total.plus(apart_from(&earlier, free), data.limits[free_axis].impulse);
    }
    if data.limits[4].impulse != 0.0 {
        let cone = angular(axes.x_axis.cross(a.rotation * Vector::X).normalize_or_zero());
        total = total.plus(apart_from(&earlier, cone), data.limits[4].impulse);
    }
    (-total.lane(0), arms[1].cross(total.lane(0)) - total.lane(2))
}
