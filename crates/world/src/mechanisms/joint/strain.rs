//! Telling whether rapier's step has left a joint out of shape.

use lunge_scene::JointKind;

use super::{JointState, ball, twist_near};
use crate::core::Core;
use crate::math::{Pose, Vector, small_angle_between};

/// In radians or metres: how far past its limit a joint may end a step. Rapier's limits act only once they are passed.
pub(super) const OVERSHOOT: f32 = 0.01;
/// In metres and radians: how far an impact may leave the two sides of a joint apart, and bent.
pub(super) const OPEN: f32 = 0.005;
const BENT: f32 = 0.02;
/// In metres: how far a contact may force a hinge open. On a short lever, closing that again is a large turn.
const PRISED: f32 = 0.001;

impl JointState {
    /// Free hinges may be a taut bridge, which bears its load by opening.
    pub(super) fn is_free_hinge(&self) -> bool {
        self.kind == JointKind::Hinge && self.bounds.limits.is_none()
    }

    /// In radians: how far its sides are turned against each other, about the axes that it locks.
    pub(super) fn bend(&self, frames: impl FnOnce() -> [Pose; 2]) -> f32 {
        match self.kind {
            JointKind::Fixed | JointKind::Slider => {
                let [a, b] = frames();
                small_angle_between(a.rotation, b.rotation)
            }
            JointKind::Hinge if !self.is_free_hinge() => {
                let [a, b] = frames().map(|frame| frame.rotation * Vector::X);
                a.distance(b)
            }
            _ => 0.0,
        }
    }

    /// For a free hinge: as by a door's stop close beside it.
    fn is_prised_open(&self, core: &Core) -> bool {
        let [a, b] = self.frames(core);
        a.translation.distance(b.translation) > PRISED
            && self.assembly(core).is_some_and(|assembly| !assembly.has_loop())
            && self.bodies().filter(|&id| core.is_dynamic(id)).any(|id| {
                let handle = core.state.bodies[id].handle;
                !core.engine.tracks.of(handle).extent.is_round && core.engine.touches_anything(handle)
            })
    }

    /// Whether it is past its limits, open or bent. Rapier would snap it back, and throw what rests on it.
    pub(super) fn is_strained(&self, core: &Core) -> bool {
        if self.is_tether() {
            return false;
        } else if self.is_free_hinge() {
            return self.is_prised_open(core);
        }
        let [a, b] = self.frames(core);
        let (apart, axis) = (a.translation - b.translation, b.rotation * Vector::X);
        let is_past = |position: &dyn Fn(f32) -> f32| {
            self.bounds
                .limits
                .is_some_and(|[min, max]| !(min - OVERSHOOT..=max + OVERSHOOT).contains(&position((min + max) / 2.0)))
        };
        match self.kind {
            _ if self.bend(|| [a, b]) > BENT => true,
            JointKind::Slider => apart.reject_from_normalized(axis).length() > OPEN || is_past(&|_| apart.dot(axis)),
            _ if apart.length() > OPEN => true,
            JointKind::Ball => self.bounds.cone.is_some_and(|cone| cone.excess([a, b]) > ball::OVERSHOOT),
            JointKind::Hinge => is_past(&|middle| twist_near(b.rotation.inverse() * a.rotation, middle)),
            _ => false,
        }
    }
}
