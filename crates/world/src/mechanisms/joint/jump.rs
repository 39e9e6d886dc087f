//! A body that jumps takes along what is joined to it.
//!
//! That waits for the next step, so that a script which places each part itself moves none twice.

use std::collections::{BTreeSet, VecDeque};

use lunge_scene::JointKind;

use super::state::is_only_a_joint;
use super::{JointState, Joints, twist_near};
use crate::EntityId;
use crate::core::Core;
use crate::core::Jump;
use crate::engine::Moment;
use crate::math::{self, Pose, Vector};

/// In metres or radians: a joint that a jump opens by more is torn. The solver closes less without a jolt.
const TORN: f32 = 0.01;
/// A spring is torn if it ends up longer than this many times its length, and a metre.
const SPRING_REACH: f32 = 2.0;

impl Joints {
    /// Returns each body that it took along, and its move.
    pub fn carry_jumps(&mut self, core: &mut Core) -> Vec<(EntityId, Pose)> {
        let carried = self.to_be_carried(core);
        for &(id, shift) in &carried {
            let moved = shift * core.written_pose(id);
            core.place_body(id, Pose::from_parts(moved.translation, moved.rotation.normalize()), true);
        }
        core.state.jumps.clear();
        carried
    }

    /// Each body that the jumps since the last step will take along, and its move.
    pub fn to_be_carried(&self, core: &Core) -> Vec<(EntityId, Pose)> {
        let (jumps, mut carried) = (&core.state.jumps, Vec::new());
        let mut placed: BTreeSet<_> = jumps.keys().copied().collect();
        let shift_of = |(&id, jump): (&EntityId, &Jump)| (id, core.pose_at(id, Moment::Actual) * jump.from.inverse());
        let mut waiting: VecDeque<_> = jumps.iter().map(shift_of).collect();
        while let Some((id, shift)) = waiting.pop_front() {
            for joint in self.depending_on(id) {
                let beyond = self.beyond(core, joint, id);
                let Some(beyond) = beyond.filter(|other| core.is_dynamic(*other) && !placed.contains(other)) else {
                    continue;
                };
                if self.is_torn_by(core, joint, id, shift) {
                    carried.push((beyond, shift));
                    placed.insert(beyond);
                    waiting.push_back((beyond, shift));
                }
            }
        }
        carried
    }

    /// The body whose move an entity shares in a copy. One that is only a joint is put where the joint's `b` has it.
    pub fn bearer_of(&self, core: &Core, id: EntityId) -> Option<EntityId> {
        let is_rigid = |joint: &&JointState| !joint.broken && !joint.is_tether();
        match self.get(id).filter(is_rigid).filter(|_| is_only_a_joint(core, id)) {
            Some(joint) => joint.b.body,
            None => core.state.entities.lineage(id).find(|&above| core.state.bodies.contains(above)),
        }
    }

    /// The body that a joint would take along with `jumped`. One that waits takes only what is disabled, so that an
    /// assembly stays whole in a pool, and leaves behind what is still in the game.
    fn beyond(&self, core: &Core, id: EntityId, jumped: EntityId) -> Option<EntityId> {
        let joint = self.get(id).filter(|joint| !joint.broken)?;
        let other = joint.bodies().find(|&other| other != jumped)?;
        let is_switched_off = is_only_a_joint(core, id) && core.state.entities[id].desc.disabled;
        (self.all.contains(id) || (core.state.bodies[other].is_disabled && !is_switched_off)).then_some(other)
    }

    /// Whether the joint is further from whole than it was before `jumped` moved by `shift`, which it may have yet to do.
    fn is_torn_by(&self, core: &Core, id: EntityId, jumped: EntityId, shift: Pose) -> bool {
        let Some(joint) = self.get(id) else { return false };
        let (mut now, side) = (joint.frames(core), usize::from(joint.a.body != Some(jumped)));
        let mut before = now;
        match core.state.jumps.contains_key(&jumped) {
            true => before[side] = shift.inverse() * now[side],
            false => now[side] = shift * before[side],
        }
        let opening = |frames| joint.opening(frames).max(joint.bounds.cone.map_or(0.0, |cone| cone.excess(frames)));
        opening(now) > opening(before) + TORN
    }
}

impl JointState {
    /// How far, in metres or radians, its frames are from anywhere that it allows.
    fn opening(&self, [a, b]: [Pose; 2]) -> f32 {
        let limits = self.bounds.limits;
        let Pose { translation: offset, rotation, .. } = b.inv_mul(&a);
        let beyond = |position: f32| limits.map_or(0.0, |[min, max]| (min - position).max(position - max));
        let turn = || math::turn_of(rotation).length();
        let opening = match self.kind {
            JointKind::Fixed => offset.length().max(turn()),
            JointKind::Ball => offset.length(),
            JointKind::Hinge => {
                let middle = limits.map_or(0.0, |[min, max]| (min + max) / 2.0);
                offset
                    .length()
                    .max((rotation * Vector::X).distance(Vector::X))
                    .max(beyond(twist_near(rotation, middle)))
            }
            JointKind::Slider => offset.with_x(0.0).length().max(turn()).max(beyond(offset.x)),
            JointKind::Rope => offset.length() - self.length,
            JointKind::Spring => offset.length() - SPRING_REACH * self.length - 1.0,
        };
        opening.max(0.0)
    }
}
