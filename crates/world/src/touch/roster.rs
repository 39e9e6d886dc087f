//! Which listeners are polled for contacts. One that sleeps, or is scenery with nothing awake near it, has nothing to hear
//! until something stirs it.

use std::collections::BTreeSet;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::ColliderHandle;
use rustc_hash::FxHashSet;

use super::probe::{Proximity, UNSOLVED_REACH};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{ColliderKey, Moment, owner_of};
use crate::entity::ids_under;
use crate::query::Filter;

/// It changes no result, so no save holds it.
#[derive(Clone, Default)]
pub(super) struct Roster {
    /// To be polled for contacts and hits.
    pub alert: BTreeSet<EntityId>,
    /// The rest of those, each after the owner of its body. A touch wakes a sleeper, but scenery must be looked for
    /// around whatever moves.
    sleepers: BTreeSet<(EntityId, EntityId)>,
    scenery: BTreeSet<(EntityId, EntityId)>,
    /// Within a step: what was in motion as it began or, with no scenery at rest, what had been moved.
    moving: Vec<ColliderHandle>,
}

/// Whether a body is dynamic, and slept through the last step. One that was halted has yet to lose its contacts.
fn has_slept(core: &Core, owner: EntityId) -> bool {
    core.is_dynamic(owner)
        && !core.state.bodies[owner].halted
        && !core.is_awake(owner)
        && !core.engine.tracks.of(core.state.bodies[owner].handle).is_of(core.state.steps)
        && core.engine.fine_contacts_of(owner).is_empty()
}

impl Roster {
    pub fn add(&mut self, id: EntityId) {
        self.alert.insert(id);
    }

    /// One that has changed bodies stays listed under the old one until that is stirred or removed, which does no harm.
    pub fn remove(&mut self, id: EntityId) {
        self.stir(id);
        self.alert.remove(&id);
    }

    /// Those that are not polled.
    pub fn resting(&self) -> impl Iterator<Item = EntityId> {
        self.sleepers.iter().chain(&self.scenery).map(|&(_, id)| id).filter(|id| !self.alert.contains(id))
    }

    /// Call with a listener that is being polled, and what is near it. If all is still, it is left out from now on.
    pub fn try_to_rest(&mut self, core: &Core, id: EntityId, near: &[Proximity]) {
        let Some(owner) = core.state.entities[id].body else { return };
        let (rests, list) = match core.is_dynamic(owner) {
            true => (has_slept(core, owner), &mut self.sleepers),
            false => (near.iter().all(|near| has_slept(core, near.contact.other)), &mut self.scenery),
        };
        if rests {
            self.alert.remove(&id);
            list.insert((owner, id));
        }
    }

    /// Has the listeners on a body polled again.
    pub fn stir(&mut self, owner: EntityId) {
        for list in [&mut self.sleepers, &mut self.scenery] {
            for id in ids_under(list, owner).collect::<Vec<_>>() {
                list.remove(&(owner, id));
                self.alert.insert(id);
            }
        }
    }

    /// Stirs a collider's body, and each that rapier has paired it with.
    fn stir_pairs(&mut self, core: &Core, own: ColliderHandle) {
        let pairs = core.engine.narrow_phase.contact_pairs_with(own).flat_map(|pair| [pair.collider1, pair.collider2]);
        let owner = |collider: ColliderHandle| Some(ColliderKey::of(core.engine.colliders.get(collider)?)?.owner);
        pairs.chain([own]).filter_map(owner).for_each(|owner| self.stir(owner));
    }

    /// Call before the engine steps, while it still knows the neighbours of what was moved or removed.
    pub fn stir_disturbed(&mut self, core: &Core) {
        if self.scenery.len() <= core.count_in_motion() {
            // They are so few that it is quicker to poll them all.
            self.alert.extend(std::mem::take(&mut self.scenery).into_iter().map(|(_, id)| id));
        }
        if self.sleepers.is_empty() && self.scenery.is_empty() {
            return;
        }
        let (engine, pending) = (&core.engine, &core.engine.pending_removal);
        // What is in motion includes what was moved.
        let moving = if self.scenery.is_empty() { engine.moved.clone() } else { core.colliders_in_motion().collect() };
        let of_removed = pending.bodies.iter().flat_map(|&body| engine.bodies[body].colliders());
        for &disturbed in moving.iter().chain(&pending.colliders).chain(of_removed) {
            self.stir_pairs(core, disturbed);
        }
        self.moving = moving;
    }

    /// Call after.
    pub fn stir_woken(&mut self, core: &Core) {
        let (engine, moving) = (&core.engine, std::mem::take(&mut self.moving));
        if self.sleepers.is_empty() && self.scenery.is_empty() {
            return;
        }
        let active = engine.islands.active_bodies().map(|body| owner_of(&engine.bodies[body]));
        active.chain(engine.fine_contacts.iter().map(|contact| contact.own.owner)).for_each(|owner| self.stir(owner));
        if self.scenery.is_empty() {
            // A character touches a sleeper across its skin, without waking it.
            for handle in moving {
                self.stir_pairs(core, handle);
            }
            return;
        }
        for handle in FxHashSet::from_iter(moving.into_iter().chain(core.colliders_in_motion())) {
            self.stir_pairs(core, handle);
            // Rapier pairs no two bodies that it cannot move.
            let Some(collider) = engine.colliders.get(handle).filter(|collider| !collider.is_sensor()) else {
                continue;
            };
            if ColliderKey::of(collider).is_some_and(|key| !core.is_dynamic(key.owner)) {
                let bounds = engine.collider_bounds(collider, Moment::Actual).loosened(2.0 * UNSOLVED_REACH);
                core.search().each_near(bounds, &Filter::SOLID, |other| self.stir(other.key.owner));
            }
        }
    }
}
