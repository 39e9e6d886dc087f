//! Cones as rapier is given them in a heap.
//!
//! It solves four joints at once only if they have no cone. But a limb that moves slowly stays at one side of its cone through a
//! step. So for that step the joint's frames are turned about their axes until it has swung about Y alone, and it gets a plain
//! limit on Y: the cone's tangent.

use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis, JointLimits};

use super::twist_near;
use crate::math::{Pose, Rotation, Vector};

/// In radians: how far from the cone a limb may get, by moving along the tangent for a step.
const STRAY: f32 = 0.01;
/// In radians: a limb that has swung by less may as well meet another side first.
const LEAST_SWING: f32 = 0.1;
/// In radians: over what a limb with a tangent turns in two steps, so that it never meets the far end of a narrowed range.
const HALF_RANGE: f32 = 0.3;

pub(super) struct Tangent {
    /// About X: what brings Y onto the axis of the swing, and how the second frame is twisted.
    aim: Rotation,
    twist: Rotation,
}

impl Tangent {
    /// For a joint with these frames, if one will do while it turns by so many radians.
    pub fn of([first, second]: [Pose; 2], turn: f32) -> Option<Self> {
        let between = first.rotation.inverse() * second.rotation;
        let (axis, radius) = Vector::X.cross(between * Vector::X).normalize_and_length();
        (radius > LEAST_SWING && turn * turn < 2.0 * radius * STRAY).then(|| {
            // The limit has two sides, so either way along the axis will do.
            let axis = if axis.y < 0.0 { -axis } else { axis };
            let about_x = |sine: f32, cosine: f32| Rotation::from_xyzw(sine, 0.0, 0.0, cosine).normalize();
            Self { aim: about_x(axis.z, 1.0 + axis.y), twist: about_x(between.x, between.w) }
        })
    }

    pub fn replace_cone(&self, data: &mut GenericJoint) {
        // With the twist left in, rapier would take a move along the cone for one across it.
        let mut untwist = self.twist.inverse();
        if data.limit_axes.contains(JointAxesMask::ANG_X) {
            untwist = Rotation::from_rotation_x(-self.centre_on_near_limit(&mut data.limits[JointAxis::AngX as usize]));
        }
        data.local_frame1.rotation *= self.aim;
        data.local_frame2.rotation *= untwist * self.aim;
        let swing = &mut data.limits[JointAxis::AngY as usize];
        swing.min = -swing.max;
        data.coupled_axes = JointAxesMask::empty();
    }

    /// Narrows the twist's limits to a range about zero that ends at the nearer, and returns the twist that zero stands for.
    /// Rapier takes the sine of any other middle from the platform, and those differ in the last bit.
    fn centre_on_near_limit(&self, limits: &mut JointLimits<f32>) -> f32 {
        let (middle, half) = ((limits.min + limits.max) / 2.0, (limits.max - limits.min) / 2.0);
        let kept = half.min(HALF_RANGE);
        (limits.min, limits.max) = (-kept, kept);
        middle + (half - kept).copysign(twist_near(self.twist, middle) - middle)
    }
}
