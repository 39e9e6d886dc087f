//! Colliders that add exactly nothing to their body's mass properties.
//!
//! Rapier adds each collider's to the ones that `mass.rs` worked out. Unless they are zero to the last bit,
//! centre and axes included, it then finds the principal axes again, and gets them wrong for a body that is
//! small or has two equal moments: a wheel's large moment ends up across its axle.

use rapier3d::prelude::{Collider, MassProperties};

use crate::math::{Pose, Rotation, Vector};

/// In units of the last place, nearest first.
const NUDGES: [i32; 9] = [0, 1, -1, 2, -2, 3, -3, 4, -4];

/// Puts a collider at a pose in its body, or within a few roundings of it.
pub(crate) fn place_weightless(collider: &mut Collider, in_body: Pose) {
    let (in_body, properties) = cancelling(in_body);
    collider.set_mass_properties(properties);
    match collider.parent() {
        Some(_) => collider.set_position_wrt_parent(in_body),
        None => collider.set_position(in_body),
    }
}

/// A pose next to this one, and massless properties that it moves to exactly no place and no turn.
fn cancelling(pose: Pose) -> (Pose, MassProperties) {
    let parts = pose.rotation.normalize().to_array();
    let nudged = |number: usize| {
        Rotation::from_array(std::array::from_fn(|index| {
            let nudge =
                if parts[index] == 0.0 { 0 } else { NUDGES[number / NUDGES.len().pow(index as u32) % NUDGES.len()] };
            f32::from_bits(parts[index].to_bits().saturating_add_signed(nudge))
        }))
    };
    let mut near = (0..NUDGES.len().pow(4)).map(nudged);
    let rotation = near.find(|&near| near * near.conjugate() == Rotation::IDENTITY).unwrap_or(pose.rotation);
    let center = rotation.conjugate() * -pose.translation;
    let properties = MassProperties::with_principal_inertia_frame(center, 0.0, Vector::ZERO, rotation.conjugate());
    (Pose::from_parts(-(rotation * center), rotation), properties)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_pose_cancels_exactly() {
        for number in 0..20_000_u32 {
            let wave = |rate: f32| libm::sinf(rate * number as f32);
            // A third of them turn about one axis, and some by very little.
            let turn = Vector::new(wave(1.1), wave(2.3), wave(3.7)) * [3.0, 1.0, 1e-3, 0.05][number as usize % 4];
            let turn = if number % 3 == 0 { turn * Vector::Z } else { turn };
            let pose = Pose::new(Vector::new(wave(0.7), wave(1.9), wave(5.3)) * 4.0, turn);
            let (near, properties) = cancelling(pose);
            assert_eq!(properties.transform_by(&near), MassProperties::default(), "{pose:?}");
            assert!(
                near.translation.distance(pose.translation) < 2e-5 && near.rotation.abs_diff_eq(pose.rotation, 1e-6)
            );
        }
    }
}
