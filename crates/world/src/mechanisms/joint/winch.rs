//! Ropes whose length changes.
//!
//! A limit that moves once a step would shift its load in jerks, and leave it with no velocity. So
//! while a taut rope is reeled steadily, a motor moves the load at the winch's speed. Where there are other joints, rapier cannot take
//! back all the speed of such a jerk, so a slow winch's limit does not come in ahead of the load.

use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis};

use super::JointState;
use super::drive::MOTOR_RESPONSE;
use crate::core::Core;

/// In m/s²: about what makes a load follow a rope that is paid out.
const FALL: f32 = 10.0;
/// In m/s: how fast rapier's limit takes up a stretch, which throws no load that is reeled faster.
const JERK: f32 = 3.0;
/// The share of what its load lags by that a winch makes up in a step, and the most m/s for that. The load keeps that speed.
const CATCH_UP: f32 = 0.2;
const MOST_HURRY: f32 = 0.1;
/// The limit takes up any more, as after one large change.
const MOST_STEPS_BEHIND: f32 = 4.0;

impl JointState {
    pub(super) fn sync_rope(&mut self, core: &Core, data: &mut GenericJoint) {
        let last_length = std::mem::replace(&mut self.last_length, self.length);
        let speed = (self.length - last_length) / core.dt();
        let last_speed = std::mem::replace(&mut self.reel_speed, speed);
        // Only speed that has lasted two steps counts, so that one large change does not fling the load.
        let steady = if speed * last_speed > 0.0 { speed.abs().min(last_speed.abs()).copysign(speed) } else { 0.0 };

        let slack = last_length - self.first_distance - self.position(core);
        let lag = (steady.max(0.0) * (steady / FALL + 2.0 * core.dt())).min(0.25);
        let linked = self.assembly(core).filter(|assembly| assembly.joints.len() > 1 && speed.abs() < JERK);
        let may_lag = linked.is_some();
        let behind = if may_lag { (-slack).min(MOST_STEPS_BEHIND * speed.abs() * core.dt()).max(0.0) } else { 0.0 };
        let (excess, hurry) = (self.speed(core) - steady, (CATCH_UP * behind / core.dt()).min(MOST_HURRY));
        let keeps_up = excess > -0.02 * steady.abs() - 2.0 * hurry;
        // A motor can push as well, which a rope must not go on doing.
        let was_pushing = data.motors[0].impulse < 0.0;
        if steady != 0.0 && slack < 0.002 + lag && keeps_up && !was_pushing {
            let own = 1.0 / [self.a, self.b].iter().map(|end| end.most_inverse_mass(core)).sum::<f32>().max(1e-12);
            let mass = linked.map_or(own, |assembly| core.mass_of(&assembly.bodies));
            let most_force = (2.0 * self.steady_force).max(mass * (2.0 * FALL + excess / core.dt()));
            data.set_motor_velocity(JointAxis::LinX, steady - hurry, MOTOR_RESPONSE)
                .set_motor_max_force(JointAxis::LinX, most_force)
                .set_limits(JointAxis::LinX, [0.0, self.length.max(last_length) + behind + 0.001]);
        } else {
            (data.motor_axes, data.motors[0].impulse) = (JointAxesMask::empty(), 0.0);
            let most =
                if may_lag && speed < 0.0 { self.length.max(last_length - slack.max(-behind)) } else { self.length };
            data.set_limits(JointAxis::LinX, [0.0, most]);
        }
    }
}
