//! Limits on turning that rapier cannot hold by itself.
//!
//! It takes out a limit's error at no more than 3 rad/s, which on a light link is a small torque. Under a greater load the
//! link gives way, and stays there. The finer steps put a small island right. In a large one, a joint that has begun to give is
//! braced with a spring towards its limit, whose torque grows with the error.

use lunge_scene::JointKind;
use rapier3d::prelude::{ImpulseJoint, JointAxesMask, JointAxis};

use super::drive::{MOTOR_RESPONSE, TWIST};
use super::strain::OVERSHOOT;
use super::{JointState, ball, twist_near};
use crate::core::Core;

/// In radians: a brace is taken away once the joint is this near to its limit.
const RELIEVED: f32 = 1e-3;
/// How many times in a step the spring would close its error: at most this, and half of it in a substep. A stiffer one
/// shakes a long limb.
const MOST_CLOSINGS: f32 = 4.0;

impl JointState {
    /// Call before a step, with how many radians it is past its limits about its axis.
    pub(super) fn brace_limit(&self, core: &mut Core, excess: f32) {
        // A hinge's own motor has that axis.
        let has_free_axis = self.kind == JointKind::Ball || (self.kind == JointKind::Hinge && self.motor.is_none());
        let Some(handle) = self.handle.filter(|_| has_free_axis) else { return };
        let Some(known) = core.engine.joints.get(handle) else { return };
        let is_braced = known.data.motor_axes.contains(JointAxesMask::ANG_X);
        let least = match self.kind {
            _ if is_braced => RELIEVED,
            JointKind::Ball => ball::OVERSHOOT,
            _ => OVERSHOOT,
        };
        if !is_braced && (excess <= least || known.data.limits[TWIST].impulse == 0.0) {
            return;
        }
        let was_retraced = || self.bodies().any(|body| core.engine.was_retraced(body));
        let target = (excess > least && !was_retraced()).then(|| passed_limit(core, known)).flatten();
        if !is_braced && target.is_none() {
            return;
        }
        let rate = (self.substeps as f32 / 2.0).min(MOST_CLOSINGS) / core.dt();
        let Some(known) = core.engine.joints.get_mut(handle, false) else { return };
        (known.data.motor_axes, known.data.motors[TWIST]) = (JointAxesMask::empty(), Default::default());
        if let Some(target) = target {
            known.data.set_motor_position(JointAxis::AngX, target, rate * MOTOR_RESPONSE, MOTOR_RESPONSE);
        }
    }
}

/// The limit that a joint is past, as rapier's motors measure an angle.
fn passed_limit(core: &Core, joint: &ImpulseJoint) -> Option<f32> {
    let (limits, turn) = (joint.data.limits(JointAxis::AngX)?, core.engine.turn_across(joint));
    let limit = twist_near(turn, 0.0).max(limits.min).min(limits.max);
    // They take it from the quaternion's X alone, which shrinks as a ball joint swings.
    let along = (turn.x * turn.x + turn.w * turn.w).sqrt().min(1.0) * libm::sinf(limit / 2.0);
    Some(2.0 * libm::asinf(along))
}
