//! Colliders that add exactly nothing to their body's mass properties.
//!
//! Rapier adds each collider's to the ones that `mass.rs` worked out. Unless they are zero to the last bit,
//! centre and axes included, it then finds the principal axes again, and gets them wrong for a body that is
//! small or has two equal moments: a wheel's large moment ends up across its axle.

use rapier3d::prelude::{Collider, MassProperties};

use crate::math::{Pose, Rotation, Vector};

/// In steps of a grid, nearest first.
const NUDGES: [f32; 5] = [0.0, 1.0, -1.0, 2.0, -2.0];
/// Binary places, most first. The fewer that a rotation's parts have, the likelier their products are to cancel.
const GRIDS: [u8; 10] = [24, 22, 20, 18, 16, 15, 14, 13, 12, 11];

/// Puts a collider at a pose in its body, or next to it: mostly within 0.001°, and for one in 500 up to 0.1°.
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
    let mut near = GRIDS
        .into_iter()
        .flat_map(|bits| (0..NUDGES.len().pow(4)).map(move |number| nudged(pose.rotation, bits, number)));
    let rotation = near.find(|&near| near * near.conjugate() == Rotation::IDENTITY).unwrap_or(pose.rotation);
    let center = rotation.conjugate() * -pose.translation;
    let properties = MassProperties::with_principal_inertia_frame(center, 0.0, Vector::ZERO, rotation.conjugate());
    (Pose::from_parts(-(rotation * center), rotation), properties)
}

/// One of the rotations about this one whose three smaller parts lie on a grid.
fn nudged(rotation: Rotation, bits: u8, number: usize) -> Rotation {
    let (exact, scale) = (rotation.normalize().to_array(), (1 << bits) as f32);
    let nudge = |index: usize| NUDGES[number / NUDGES.len().pow(index as u32) % NUDGES.len()];
    let largest = (1..4).fold(0, |most, index| if exact[index].abs() > exact[most].abs() { index } else { most });
    let mut parts = std::array::from_fn(|index| match exact[index] {
        part if part == 0.0 || index == largest => 0.0,
        part => ((part * scale).round() + nudge(index)) / scale,
    });
    let rest = 1.0 - parts.iter().map(|&part| f64::from(part).powi(2)).sum::<f64>();
    parts[largest] = (rest.sqrt() as f32 + nudge(largest) * 0.5 * f32::EPSILON).copysign(exact[largest]);
    Rotation::from_array(parts)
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
                near.translation.distance(pose.translation) < 2e-5 && near.rotation.abs_diff_eq(pose.rotation, 1e-3)
            );
        }
    }
}
