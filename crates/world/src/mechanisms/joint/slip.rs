//! Motors that a load holds back.
//!
//! Rapier's passes leave a motor short of its speed, in proportion to its load: a brake on a long lever would let that down, and a
//! ram would fold under its boom. So a hinge or slider asks for as much more as it has been falling short by.

use lunge_scene::{JointKind, Motor};

use super::JointState;
use crate::core::Core;

/// In 1/s: how fast it takes up a shortfall. Much faster, and a heavy load would bounce on it.
const TAKE_UP: f32 = 6.0;
/// In m/s or rad/s. This bounds how much harder it pushes on what will not move.
const MOST_SLIP: f32 = 1.0;
/// In radians a step: what turns faster lags in rapier, whatever its load.
const FAST_TURN: f32 = 0.1;
/// In metres or radians.
const AT_LIMIT: f32 = 1e-3;

#[derive(Clone, Copy, Default)]
pub(crate) struct Slip {
    /// In m/s or rad/s: what is added to its motor's speed.
    pub speed: f32,
    /// The position that it would end the step at, if its motor had its way.
    pub aim: Option<f32>,
    pub is_closing_in: bool,
}

impl JointState {
    /// What to ask of rapier in the coming step, to get a speed. A servo that `is_closing_in` steers by its error, and
    /// would hunt if its slip changed fast.
    pub(super) fn allow_for_slip(&mut self, core: &Core, speed: f32, is_closing_in: bool) -> f32 {
        if self.kind == JointKind::Hinge && speed.abs() * core.dt() > FAST_TURN {
            self.slip = Slip::default();
            return speed;
        }
        let speed = speed + self.slip.speed;
        (self.slip.aim, self.slip.is_closing_in) = (Some(self.position(core) + speed * core.dt()), is_closing_in);
        speed
    }

    /// Call straight after rapier's step, with what its motor gave in N or N·m.
    pub(super) fn measure_slip(&mut self, core: &Core, motor: Motor, effort: f32) {
        let Some(aim) = self.slip.aim.take() else { return };
        let position =
            if self.kind == JointKind::Hinge { self.hinge_angle_near(core, aim) } else { self.position(core) };
        let short = (aim - position) / core.dt();
        let room = |[min, max]: [f32; 2]| if short > 0.0 { max - position } else { position - min };
        let is_at_limit = self.bounds.limits.is_some_and(|limits| room(limits) < AT_LIMIT);
        // What is no longer needed goes at once, or it would lurch as its load went.
        let kept = if is_at_limit { 0.0 } else { self.slip.speed.max(short.min(0.0)).min(short.max(0.0)) };
        let share = (TAKE_UP * core.dt()).min(0.5);
        let has_more = !is_at_limit && motor.max_effort.is_none_or(|most| effort.abs() < 0.99 * most);
        let speed = match self.slip {
            Slip { speed, is_closing_in: true, .. } => speed + 0.5 * share * (kept - speed),
            _ if has_more => kept + share * (short - kept),
            _ => kept,
        };
        self.slip.speed = speed.clamp(-MOST_SLIP, MOST_SLIP);
    }
}
