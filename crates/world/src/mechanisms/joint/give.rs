//! Stiffening or closing joints without giving them energy.
//!
//! In rapier a loaded joint is a spring, whose stiffness goes with the square of the substeps. A bridge hangs by that stretch, so
//! with more substeps at the bottom of a bounce it would be a catapult. So its joints then leave a share of their stretch alone in each
//! step, their *give*. That keeps their stiffness as it was, and makes the rest of it a damper.

use lunge_scene::JointKind;
use rapier3d::prelude::GenericJoint;

use super::strain::OPEN;
use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Assembly;
use crate::math::{Rotation, Vector};

/// In 1/s: the share of its give that a joint loses, and how much besides. The damper takes out more energy than that puts in.
const FADING: f32 = 1.0;
const LEAST_FADING: f32 = 0.1;
/// Of a joint from which a link was torn.
const TORN: f32 = 0.95;

impl Assembly {
    pub(super) fn may_give(&self) -> bool {
        self.fixed.is_none() && (self.has_loop() || self.looks_ahead())
    }
}

impl Joints {
    /// Has the joints of each link that was stopped alone in the last step close slowly. Call once that is over.
    pub(super) fn ease_torn_links(&mut self, core: &Core, assembly: &Assembly) {
        let links = if assembly.may_give() && assembly.looks_ahead() { &assembly.bodies[..] } else { &[] };
        let stopped = links.iter().filter(|&&link| !core.engine.fine_contacts_of(link).is_empty());
        for id in stopped.flat_map(|&link| self.attached_to(link)).collect::<Vec<_>>() {
            let joint = &mut self.all[id];
            let [a, b] = joint.frames(core).map(|frame| frame.translation);
            if a.distance(b) > OPEN + if joint.is_tether() { joint.length } else { 0.0 } {
                joint.give = joint.give.max(TORN);
            }
        }
    }

    /// The most that any of its joints has.
    pub(super) fn give_in(&self, assembly: &Assembly) -> f32 {
        let joints = if assembly.may_give() { &assembly.joints[..] } else { &[] };
        self.listed(joints).map(|(_, joint)| joint.give).fold(0.0, f32::max)
    }

    /// For one step. An assembly stays awake while it has any, since the step in which a touch woke it would have none.
    pub(super) fn fade_give(&mut self, core: &mut Core, key: EntityId, is_too_soft: bool) {
        let assembly = &core.engine.assemblies[key];
        if self.give_in(assembly) == 0.0 {
            return;
        }
        if is_too_soft {
            for &id in &assembly.joints {
                let give = &mut self.all[id].give;
                *give = (*give - (FADING * *give + LEAST_FADING) * core.dt()).max(0.0);
            }
        }
        core.wake(key);
    }
}

/// The substeps with which joints that have no give are as stiff.
pub(super) fn as_stiff_as(substeps: f32, give: f32) -> f32 {
    substeps * (1.0 - give).sqrt()
}

impl JointState {
    /// Call before its assembly's substeps change.
    pub(super) fn keep_stiffness(&mut self, assembly: &Assembly, substeps: usize) {
        if !assembly.may_give() {
            self.give = 0.0;
        } else if assembly.has_loop() && (self.steady_force > 0.0 || self.give > 0.0) {
            let ratio = self.substeps as f32 / substeps as f32;
            self.give = (1.0 - (1.0 - self.give) * ratio * ratio).max(0.0);
        }
    }

    /// Moves rapier's joint that share of the way to where its bodies are, for the coming step.
    pub(super) fn give_way(&self, core: &mut Core) {
        let Some(handle) = self.handle.filter(|_| self.give > 0.0) else { return };
        let [first, second] = self.in_engine_order().map(|end| end.world_frame(core));
        let apart = first.inv_mul(&second);
        // Along the axes that it locks. The turn is in radians.
        let twice_the_turn = || apart.rotation.xyz() * 2.0_f32.copysign(apart.rotation.w);
        let (shift, turn) = match self.kind {
            JointKind::Fixed => (apart.translation, twice_the_turn()),
            JointKind::Slider => (apart.translation.with_x(0.0), twice_the_turn()),
            JointKind::Hinge => (apart.translation, Vector::X.cross(apart.rotation * Vector::X)),
            JointKind::Ball => (apart.translation, Vector::ZERO),
            JointKind::Rope => {
                let stretch = (apart.translation.length() - self.length).max(0.0);
                let lengthen = |data: &mut GenericJoint| data.limits[0].max += self.give * stretch;
                return core.pipeline.stand_ins.put(&mut core.engine, handle, lengthen);
            }
            JointKind::Spring => return,
        };
        let turn = Rotation::from_vec4((0.5 * self.give * turn).extend(1.0)).normalize();
        core.pipeline.stand_ins.put(&mut core.engine, handle, |data| {
            data.local_frame1.translation += data.local_frame1.rotation * (self.give * shift);
            data.local_frame1.rotation *= turn;
        });
    }
}
