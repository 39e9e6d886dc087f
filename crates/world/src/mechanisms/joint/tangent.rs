//! Cones as rapier is given them in a heap.
//!
//! It solves four joints at once only if they have no cone. But a limb that moves slowly stays at one side of its cone through a
//! step. So for that step the joint's frames are turned about their axes until it has swung about Y alone, and it gets a plain
//! limit on Y: the cone's tangent.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, JointAxis};

use super::drive::TWIST;
use crate::engine::Engine;
use crate::math::{Rotation, Vector};

/// In radians: how far from the cone a limb may get, by moving along the tangent for a step.
const STRAY: f32 = 0.01;
/// In radians: a limb that has swung by less may as well meet another side first.
const LEAST_SWING: f32 = 0.1;
/// In radians: over what a limb with a tangent turns in two steps, so that it never meets the far end of a narrowed range.
const HALF_RANGE: f32 = 0.3;

pub(super) struct Tangent {
    /// About X: what brings Y onto the axis of the swing, and how rapier's second frame is twisted.
    aim: Rotation,
    twist: Rotation,
}

impl Tangent {
    /// If one will do while the joint turns by so many radians.
    pub fn of(engine: &Engine, joint: &ImpulseJoint, turn: f32) -> Option<Self> {
        let between = engine.turn_across(joint);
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
            // A narrower range, still even, that ends at the nearer limit.
            let limits = &mut data.limits[TWIST];
            let (half, kept) = (limits.max, limits.max.min(HALF_RANGE));
            (limits.min, limits.max) = (-kept, kept);
            untwist = Rotation::from_rotation_x(-(half - kept).copysign(self.twist.x * self.twist.w));
        }
        data.local_frame1.rotation *= self.aim;
        data.local_frame2.rotation *= untwist * self.aim;
        let swing = &mut data.limits[JointAxis::AngY as usize];
        swing.min = -swing.max;
        data.coupled_axes = JointAxesMask::empty();
    }
}
