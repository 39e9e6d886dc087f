//! Loose bodies that a servo has to stop along with its own.

use lunge_scene::JointKind;
use rapier3d::prelude::RigidBodyHandle;

use super::JointState;
use super::drive::UPRIGHT;
use crate::EntityId;
use crate::core::Core;
use crate::engine::owner_of;

/// The sine of the slope from which a body's way lifts what is on it, and does not only slide under that.
const LIFTS: f32 = 0.3;
/// The share of its effort that a servo has to spare as it brakes.
const SPARE: f32 = 0.7;

impl JointState {
    /// The dynamic bodies that rest on one that it moves, and not on the scenery too, unless they would slide. In creation order.
    pub(super) fn cargo_on(&self, core: &Core, id: EntityId) -> Vec<EntityId> {
        let (axis, anchor) = (self.load_axis(core), self.frames(core)[0].translation);
        let effort = self.motor.and_then(|motor| motor.max_effort).unwrap_or(f32::MAX);
        let is_carried = |&(handle, friction): &(RigidBodyHandle, f32)| {
            let body = &core.engine.bodies[handle];
            let way = if self.kind == JointKind::Slider { axis } else { axis.cross(body.center_of_mass() - anchor) };
            let grip = friction * body.mass() * core.gravity().length() * way.length();
            body.is_dynamic()
                && (way.dot(core.up()).abs() > LIFTS * way.length() || grip > SPARE * effort)
                && core.stacked_with(handle, -1.0).all(|(below, _)| core.engine.bodies[below].is_dynamic())
        };
        let above = core.stacked_with(core.state.bodies[id].handle, 1.0).filter(is_carried);
        let mut cargo: Vec<_> = above.map(|(handle, _)| owner_of(&core.engine.bodies[handle])).collect();
        cargo.sort_unstable();
        cargo
    }
}

impl Core {
    /// The bodies that lie on one, or under it if `sign` is -1, each with the friction between them.
    pub(crate) fn stacked_with(&self, own: RigidBodyHandle, sign: f32) -> impl Iterator<Item = (RigidBodyHandle, f32)> {
        self.engine.touches_of(own).filter_map(move |(other, normal, found)| {
            (-normal.dot(self.up()) * sign > UPRIGHT && self.engine.bodies.contains(other))
                .then_some((other, found.data.friction))
        })
    }
}
