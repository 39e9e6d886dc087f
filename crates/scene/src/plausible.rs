//! Whether a description that did not come through the [`Reader`](crate::Reader) can be simulated.
//!
//! Saves hold descriptions, and anyone can edit a save. These rules are never stricter than the
//! reader's in any release, so that no honest save is refused.

use crate::{BodyDesc, ColliderDesc, EntityDesc, JointDesc, Quat, ShapeDesc, Vec3};

fn is_amount(number: f32) -> bool {
    (0.0..=f32::MAX).contains(&number)
}

fn is_size(metres: f32) -> bool {
    (1e-6..=1e9).contains(&metres)
}

fn is_point(point: Vec3) -> bool {
    point.iter().all(|part| part.abs() <= 1e12)
}

fn is_unit(rotation: Quat) -> bool {
    (rotation.coords.norm_squared() - 1.0).abs() < 1e-2
}

impl EntityDesc {
    /// The key of the first part that holds a number which no scene could have given it.
    pub fn implausible_part(&self) -> Option<&'static str> {
        let wheel = self.wheel.as_deref().is_none_or(|wheel| {
            let amounts = [wheel.rest_length, wheel.frequency, wheel.damping_ratio, wheel.grip];
            is_size(wheel.radius) && amounts.into_iter().chain(wheel.mass).all(is_amount)
        });
        let vehicle = self.vehicle.as_deref().is_none_or(|vehicle| {
            let bars = vehicle.anti_roll.iter().map(|bar| bar.stiffness);
            [vehicle.motor_torque, vehicle.brake_torque, vehicle.max_steer].into_iter().chain(bars).all(is_amount)
        });
        let chain = self.chain.as_deref().is_none_or(|chain| {
            (0.0..=1e9).contains(&chain.radius)
                && (0.0..=10.0).contains(&chain.time_scale)
                && [chain.mass, chain.damping].into_iter().all(is_amount)
        });
        let character = self
            .character
            .is_none_or(|character| (0.0..=1e6).contains(&character.step_height) && is_amount(character.max_slope));
        [
            ("rigidbody", self.rigidbody.as_deref().is_none_or(body)),
            ("collider", self.colliders.iter().all(collider)),
            ("joint", self.joint.as_deref().is_none_or(joint)),
            ("wheel", wheel),
            ("vehicle", vehicle),
            ("chain", chain),
            ("character", character),
        ]
        .into_iter()
        .find_map(|(key, plausible)| (!plausible).then_some(key))
    }
}

fn body(body: &BodyDesc) -> bool {
    let moments = body.inertia.iter().flatten().copied();
    [body.linear_damping, body.angular_damping].into_iter().chain(body.mass).chain(moments).all(is_amount)
        && body.center_of_mass.is_none_or(is_point)
        && body.gravity_scale.is_finite()
}

fn collider(collider: &ColliderDesc) -> bool {
    let shape = match collider.shape {
        ShapeDesc::Box { size } | ShapeDesc::Heightfield { size, .. } => size.iter().copied().all(is_size),
        ShapeDesc::Sphere { radius } => is_size(radius),
        ShapeDesc::Capsule { radius, height } => is_size(radius) && is_size(height) && height >= 2.0 * radius,
        ShapeDesc::Cylinder { radius, height } => is_size(radius) && is_size(height),
        ShapeDesc::Hull(_) | ShapeDesc::Hulls(_) | ShapeDesc::Mesh(_) => true,
    };
    shape
        && is_point(collider.position)
        && is_unit(collider.rotation)
        && [collider.density, collider.friction, collider.restitution, collider.rolling_friction]
            .into_iter()
            .all(is_amount)
        && collider.surface_velocity.into_iter().chain(collider.one_way).all(is_point)
        && collider
            .scale
            .is_none_or(|scale| collider.shape.geometry().is_some_and(|mesh| mesh.check_scale(scale).is_ok()))
}

fn joint(joint: &JointDesc) -> bool {
    let optional =
        [joint.break_force, joint.break_torque, joint.length, joint.motor.and_then(|motor| motor.max_effort)];
    optional.into_iter().flatten().chain([joint.stiffness, joint.damping]).all(is_amount)
        && joint.swing_limit.is_none_or(is_amount)
        && joint.limits.into_iter().chain(joint.twist_limits).all(|[min, max]| min <= max)
}
