//! Changing and describing living entities, for the host.

use std::collections::BTreeMap;

use lunge_scene::{Edit, EntityDesc, Meta, Node, Placed};
use smallvec::SmallVec;

use super::{Simulation, World};
use crate::math::{from_glam, rotation_from_glam};
use crate::{EntityId, Error, Result};

/// The entities that a change gave another body, or enabled or disabled, each with whether it was active before.
pub type Shifted = SmallVec<[(EntityId, bool); 2]>;

impl Simulation {
    /// A living entity's description as it stands, to lay changes over.
    pub fn describe_own(&self, id: EntityId) -> Result<EntityDesc> {
        self.core.state.entities.living(id)?;
        Ok(self.mechanisms.describe(&self.core, id, false))
    }

    /// A living entity and all below it, with their poses and velocities. `props` gives those that have changed.
    pub fn describe(&self, root: EntityId, props: impl Fn(EntityId) -> Option<Node>) -> Result<Vec<Placed>> {
        self.core.state.entities.living(root)?;
        let (core, joints) = (&self.core, &self.mechanisms.joints);
        // Without the moves that a jump still owes, the copy would be joined as torn.
        let carried = BTreeMap::from_iter(joints.to_be_carried(core));
        let shift_of = |id| carried.get(&joints.bearer_of(core, id)?).copied();
        Ok(core.describe_subtree(root, |id| {
            let mut desc = self.mechanisms.describe(core, id, true);
            if !carried.is_empty() {
                core.shift_description(id, &mut desc, shift_of);
            }
            EntityDesc { props: props(id).unwrap_or(desc.props), ..desc }
        }))
    }

    /// Makes an entity what `edit` says, or refuses and changes nothing.
    pub fn change(&mut self, id: EntityId, edit: Edit) -> Result<Shifted> {
        let parent = self.core.state.entities.living(id)?.parent;
        self.change_under(id, edit, parent)
    }

    /// Does what a change of `rigidbody.mass` alone would, only quicker. False if that is needed after all, or to refuse it.
    pub fn try_set_mass(&mut self, id: EntityId, mass: f32) -> bool {
        self.core.try_set_mass(id, mass)
    }

    /// Moves an entity under another, or to the top. It keeps its world pose, or else its local one.
    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>, keeps_local: bool) -> Result<Shifted> {
        let (mut edit, entities) = (Edit::from(self.describe_own(id)?), &self.core.state.entities);
        if let Some(parent) = parent {
            entities.living(parent)?;
            if entities.lineage(parent).any(|above| above == id) {
                let (own, parent) = (entities.path_of(id), entities.path_of(parent));
                return Err(Error::range(format!(
                    "`{own}` cannot go under `{parent}`, which would make a cycle; move that out from under it first"
                )));
            }
        }
        if keeps_local && parent != entities[id].parent {
            let local = self.core.local_pose(id);
            (edit.position, edit.rotation) =
                (Some(from_glam(local.translation)), Some(rotation_from_glam(local.rotation)));
        }
        self.change_under(id, edit, parent)
    }

    fn change_under(&mut self, id: EntityId, edit: Edit, parent: Option<EntityId>) -> Result<Shifted> {
        let World { core, mechanisms, listeners, .. } = &mut **self;
        let mut change = core.stage_change(id, edit, parent);
        let verdict = core.check_change(&mut change).and_then(|()| mechanisms.check(core, &change));
        if let Err(problem) = verdict.and_then(|()| core.make_room_for(&change)) {
            core.abandon_change(change);
            return Err(problem.into());
        }
        let shift = core.commit_change(&change);
        if let Some(shift) = shift {
            for was in &change.parts {
                mechanisms.carry(was.id, shift);
            }
        }
        mechanisms.follow(core, &change);
        if let Some(shift) = shift {
            mechanisms.joints.carry_anchors(core, id, shift);
        }
        listeners.follow(core, &change);
        Ok(change.shifted(core).map(|was| (was.id, was.is_active)).collect())
    }

    /// Sets how long the scene means to run.
    pub fn set_planned_ticks(&mut self, ticks: u64) {
        self.core.state.meta.ticks = ticks;
    }

    /// Takes other settings, but for the gravity, which has its own setter, and the tick rate, in which all that waits counts.
    pub fn change_settings(&mut self, settings: &Meta) {
        let (before, core) = (self.core.state.meta.clone(), &mut self.core);
        core.state.meta = Meta { gravity: before.gravity, tick_rate: before.tick_rate, ..settings.clone() };
        core.engine.stale_in_assemblies.extend(core.engine.assemblies.keys());
        if settings.sleep != before.sleep {
            core.renew_sleep_thresholds();
        }
    }

    /// Weighs the bodies whose attached entities have changed, so that no later reading has to.
    pub fn weigh_pending(&mut self) {
        self.core.weigh_pending();
    }
}
