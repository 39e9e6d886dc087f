//! Joints: how they are made and broken, and their part in a step.

mod assembly;
mod ball;
mod brace;
mod cargo;
mod change;
mod drive;
mod give;
mod given;
mod handle;
mod heap;
mod hub;
mod impact;
mod inner;
mod jump;
mod limit;
mod passes;
mod pinch;
mod reaction;
mod rest;
mod saved;
mod servo;
mod slender;
mod slip;
mod span;
mod spring;
mod state;
mod strain;
mod substeps;
mod tangent;
mod thrust;
mod turning;
mod winch;
mod wrap;

use std::collections::BTreeSet;

use lunge_scene::{EntityDesc, JointKind, Problem};
use rapier3d::prelude::RigidBodyHandle;

pub use self::handle::{Joint, JointRef};
use self::state::{Bounds, End, JointState, twist_near};
use super::{HashFields, Mechanism};
use crate::core::{Change, Core, Problems, State};
use crate::draw::{DebugLine, LineKind};
use crate::engine::Moment;
use crate::entity::ids_under;
use crate::math::Vector;
use crate::stored::{Validity, require};
use crate::{EntityId, IdMap};

#[derive(Clone, Default)]
pub(crate) struct Joints {
    all: IdMap<JointState>,
    /// An entity, and an unbroken joint that depends on it.
    by_end: BTreeSet<(EntityId, EntityId)>,
    /// Those that are, or hold something that is, not active; and their ends.
    waiting: IdMap<JointState>,
    waiting_by_end: BTreeSet<(EntityId, EntityId)>,
    /// Broken since the last step, and not yet reported.
    broken: Vec<EntityId>,
    /// Within a step: the slender links whose inertia is raised.
    thickened: Vec<EntityId>,
}

impl Joints {
    fn attached_to(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        ids_under(&self.by_end, id)
    }

    /// In newtons: the sum of what a body's joints bore in the last step.
    pub fn force_on(&self, body: EntityId) -> f32 {
        self.attached_to(body).map(|id| self.all[id].steady_force).sum::<f32>().max(0.0)
    }

    fn unbroken(&self) -> impl Iterator<Item = (EntityId, &JointState)> {
        self.all.iter().filter(|(_, joint)| !joint.broken)
    }

    /// Some of the active ones.
    fn listed(&self, ids: &[EntityId]) -> impl Iterator<Item = (EntityId, &JointState)> {
        ids.iter().map(|&id| (id, &self.all[id]))
    }

    /// Those that broke since the last call, in creation order.
    pub fn take_broken(&mut self) -> Vec<EntityId> {
        self.broken.sort_unstable();
        std::mem::take(&mut self.broken)
    }

    fn get(&self, id: EntityId) -> Option<&JointState> {
        self.all.get(id).or_else(|| self.waiting.get(id))
    }

    fn get_mut(&mut self, id: EntityId) -> Option<&mut JointState> {
        self.all.get_mut(id).or_else(|| self.waiting.get_mut(id))
    }

    /// Takes a joint off its bodies, and out of rapier.
    fn take(&mut self, core: &mut Core, id: EntityId) -> Option<JointState> {
        let is_waiting = self.waiting.contains(id);
        let mut joint = self.all.remove(id).or_else(|| self.waiting.remove(id))?;
        for end in joint.ends() {
            if is_waiting { &mut self.waiting_by_end } else { &mut self.by_end }.remove(&(end, id));
        }
        for owner in joint.bodies().filter(|_| is_waiting) {
            if let Some(body) = core.state.bodies.get_mut(owner) {
                body.waiting_joints = body.waiting_joints.saturating_sub(1);
            }
        }
        if !is_waiting && !joint.broken {
            core.engine.pending_removal.joints.extend(joint.handle.take().into_iter().chain(joint.motor_handle.take()));
            core.engine.stale_in_assemblies.extend(joint.bodies());
            for owner in joint.bodies() {
                if let Some(body) = core.state.bodies.get_mut(owner) {
                    body.joints -= 1;
                }
                core.wake(owner);
            }
        }
        joint.push = 0.0;
        Some(joint)
    }

    fn put(&mut self, core: &mut Core, id: EntityId, mut joint: JointState) {
        let is_waiting = !joint.broken && !joint.ends().chain([id]).all(|end| core.state.entities.is_active(end));
        if !joint.broken {
            joint.stale = true;
            if is_waiting {
                (joint.force, joint.torque, joint.steady_force) = (0.0, 0.0, 0.0);
            }
            if is_waiting { &mut self.waiting_by_end } else { &mut self.by_end }
                .extend(joint.ends().map(|end| (end, id)));
            for body in joint.bodies() {
                if is_waiting {
                    core.state.bodies[body].waiting_joints += 1;
                    continue;
                }
                core.state.bodies[body].joints += 1;
                core.engine.stale_in_assemblies.insert(body);
                core.wake(body);
            }
        }
        if is_waiting { &mut self.waiting } else { &mut self.all }.insert(id, joint);
    }

    /// The unbroken joints that depend on an entity, waiting or not.
    fn depending_on(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        self.attached_to(id).chain(ids_under(&self.waiting_by_end, id))
    }

    fn break_joint(&mut self, core: &mut Core, id: EntityId) {
        if let Some(joint) = self.take(core, id) {
            self.broken.extend((!joint.broken).then_some(id));
            self.put(core, id, JointState { broken: true, ..joint });
        }
    }

    /// An awake body of each joint that rapier's step left out of shape, and of each of the awake `assemblies` with a part
    /// that it crushed or let sink.
    pub fn strained_bodies(&self, core: &Core, mut assemblies: Vec<EntityId>) -> Vec<RigidBodyHandle> {
        // Those are too large to be put right.
        assemblies.retain(|&key| !core.engine.assemblies[key].is_in_heap);
        let pressed = assemblies
            .iter()
            .map(|&key| &core.engine.assemblies[key])
            .filter_map(|assembly| pinch::crushed_part(core, assembly).or_else(|| self.sunk_wheel(core, assembly)));
        let awake = self.joints_in(core, &assemblies);
        let strained = self.listed(&awake).filter_map(|(_, joint)| {
            let body = joint.bodies().find(|&body| core.is_awake(body))?;
            joint.is_strained(core).then(|| core.state.bodies[body].handle)
        });
        strained.chain(pressed).collect()
    }
}

impl Mechanism for Joints {
    type Saved = saved::SavedJoints;

    fn plan(core: &Core, ids: &[EntityId], problems: &mut Problems) -> Self {
        let mut planned = Self::default();
        for &id in ids {
            if let Some(desc) = &core.state.entities[id].desc.joint
                && let Some(joint) = problems.keep(JointState::plan(core, id, desc, core.written_pose(id)))
            {
                planned.all.insert(id, joint);
            }
        }
        planned
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        for (id, joint) in planned.all.iter() {
            self.put(core, id, joint.clone());
        }
    }

    fn remove(&mut self, core: &mut Core, id: EntityId) {
        for joint in self.depending_on(id).collect::<Vec<_>>() {
            self.break_joint(core, joint);
        }
        self.break_joint(core, id);
        self.all.remove(id);
    }

    fn describe(&self, core: &Core, id: EntityId, desc: &mut EntityDesc, is_copy: bool) {
        let Some((own, joint)) = desc.joint.as_mut().and_then(|own| Some((own, self.get(id)?))) else { return };
        joint.describe(own);
        if is_copy {
            joint.describe_for_copy(core, id, desc);
        }
    }

    fn check(&self, core: &Core, change: &Change) -> Result<(), Problem> {
        self.check_change(core, change)
    }

    fn follow(&mut self, core: &mut Core, change: &Change) {
        self.follow_change(core, change);
    }

    fn before_step(&mut self, core: &mut Core) {
        self.drive_joints(core);
    }

    fn after_step(&mut self, core: &mut Core) {
        self.measure_joints(core);
    }

    /// All but the bookkeeping towards rapier.
    fn hash(&self, _: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(joint) = self.get(id) {
            fields.add("joint", (joint.broken, joint.motor, joint.length, joint.angle, joint.push));
        }
    }

    fn draw(&self, core: &Core, lines: &mut Vec<DebugLine>) {
        for (id, joint) in self.unbroken() {
            let [a, b] = joint.frames(core);
            match joint.kind {
                JointKind::Rope => lines.push(DebugLine::new(id, a.translation, b.translation, LineKind::Rope)),
                JointKind::Spring => lines.push(DebugLine::new(id, a.translation, b.translation, LineKind::Spring)),
                _ => {
                    let origins = joint.bodies().map(|body| core.pose_at(body, Moment::Actual).translation);
                    lines.extend(origins.map(|origin| DebugLine::new(id, a.translation, origin, LineKind::JointArm)));
                }
            }
            if matches!(joint.kind, JointKind::Hinge | JointKind::Slider) {
                lines.push(DebugLine::new(id, b * (Vector::X * -0.2), b * (Vector::X * 0.2), LineKind::JointAxis));
            }
        }
    }

    fn validate(&self, state: &State) -> Validity {
        require(self.waiting.iter().all(|(id, joint)| !joint.broken && !self.all.contains(id)), "a joint")?;
        for (id, joint) in self.all.iter().chain(self.waiting.iter()) {
            let is_described = state.entities.living_record(id).is_some_and(|record| record.desc.joint.is_some());
            let is_linked = joint.broken
                || (joint.bodies().all(|body| state.bodies.contains(body))
                    && joint.ends().all(|end| state.entities.is_alive(end)));
            require(is_described && is_linked && joint.is_valid(), "a joint")?;
        }
        Ok(())
    }

    fn after_loading(&mut self, core: &mut Core, is_exact: bool) {
        for id in [self.all.ids(), self.waiting.ids()].concat() {
            if let Some((joint, desc)) = self.get_mut(id).zip(core.state.entities[id].desc.joint.as_deref()) {
                joint.bounds = Bounds::described(desc);
            }
        }
        for id in self.unbroken().map(|(id, _)| id).collect::<Vec<_>>() {
            let joint = &mut self.all[id];
            self.by_end.extend(joint.ends().map(|end| (end, id)));
            for body in joint.bodies() {
                core.state.bodies[body].joints += 1;
            }
            joint.stale |= !is_exact;
            core.engine.stale_in_assemblies.extend(joint.bodies().filter(|_| !is_exact));
        }
        for (id, joint) in self.waiting.iter() {
            self.waiting_by_end.extend(joint.ends().map(|end| (end, id)));
            for body in joint.bodies() {
                core.state.bodies[body].waiting_joints += 1;
            }
        }
        for (handle, engine_joint) in
            core.engine.joints.iter().filter(|(handle, _)| !core.engine.pending_removal.joints.contains(handle))
        {
            let id = EntityId::from_raw(engine_joint.data.user_data as u32);
            if let Some(joint) = self.all.get_mut(id).filter(|joint| !joint.broken) {
                let is_motor = engine_joint.data.user_data & ball::MOTOR_BIT != 0;
                *(if is_motor { &mut joint.motor_handle } else { &mut joint.handle }) = Some(handle);
            }
        }
        if !is_exact {
            self.restore_assemblies(core);
        }
    }
}
