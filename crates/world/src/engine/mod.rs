//! Rapier's own state, the call that steps it, and all that corrects it.
//!
//! - [`collide`] is the geometry. Rapier gets its contacts from there, through [`dispatcher`].
//! - [`scenery`] knows which static colliders lie side by side, so that [`hooks`] can hide their seams.
//! - [`retrace`] takes a step again, in finer steps, for the few bodies that one set of contacts did not serve.
//! - [`rotor`] turns a free body, and [`weightless`] keeps rapier from changing its inertia.

pub(crate) mod collide;
mod dispatcher;
mod hooks;
mod pipeline;
mod recycling;
mod retrace;
mod rotor;
mod scenery;
mod track;
mod weightless;

use std::cmp::Reverse;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::pipeline::Pipeline;
pub(crate) use self::recycling::hooks_for;
pub(crate) use self::retrace::FineContact;
use self::scenery::Scenery;
pub(crate) use self::scenery::swept_bounds;
use self::track::Tracks;
pub(crate) use self::weightless::place_weightless;
use crate::EntityId;
use crate::joint::Assembly;

/// Rapier's exact state. Only a save file's cache holds it, so its form is free to change.
///
/// Removals and joint changes wait for the start of the next step, because rapier does not
/// serialise those made between steps.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Engine {
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
    pub joints: ImpulseJointSet,
    pub islands: IslandManager,
    pub broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    /// The fixed body that joints to the world hold on to.
    pub ground: RigidBodyHandle,
    pub doomed_bodies: Vec<RigidBodyHandle>,
    pub doomed_colliders: Vec<ColliderHandle>,
    pub doomed_joints: Vec<ImpulseJointHandle>,
    /// Bodies that still carry the last step's force, which rapier keeps until told otherwise.
    pub loaded: Vec<EntityId>,
    /// Colliders added or moved since the last step, which the broad phase has not seen yet.
    pub moved: Vec<ColliderHandle>,
    pub assemblies: Vec<Assembly>,
    pub assemblies_stale: bool,
    pub scenery: Scenery,
    pub tracks: Tracks,
    /// The bodies whose last step was taken again from its start, so that rapier's impulses on them are void. Sorted.
    pub retraced: Vec<EntityId>,
    /// The last step's contacts that rapier did not solve, from both sides, sorted by `own`.
    pub fine_contacts: Vec<FineContact>,
}

impl Engine {
    pub fn new() -> Self {
        let mut bodies = RigidBodySet::new();
        Self {
            ground: bodies.insert(RigidBodyBuilder::fixed()),
            bodies,
            colliders: ColliderSet::new(),
            joints: ImpulseJointSet::new(),
            islands: IslandManager::new(),
            broad_phase: BroadPhaseBvh::new(),
            narrow_phase: NarrowPhase::with_query_dispatcher(dispatcher::Dispatcher),
            doomed_bodies: Vec::new(),
            doomed_colliders: Vec::new(),
            doomed_joints: Vec::new(),
            loaded: Vec::new(),
            moved: Vec::new(),
            assemblies: Vec::new(),
            assemblies_stale: false,
            scenery: Scenery::default(),
            tracks: Tracks::default(),
            retraced: Vec::new(),
            fine_contacts: Vec::new(),
        }
    }

    /// Puts back what rapier leaves out of its serialised form.
    pub fn after_reading(mut self) -> Self {
        self.narrow_phase.set_query_dispatcher(dispatcher::Dispatcher);
        self
    }

    /// The last step's contacts of a body that rapier did not solve.
    pub fn fine_contacts_of(&self, owner: EntityId) -> &[FineContact] {
        let rest = &self.fine_contacts[self.fine_contacts.partition_point(|contact| contact.own.owner < owner)..];
        &rest[..rest.partition_point(|contact| contact.own.owner == owner)]
    }

    /// Whether the impulses that rapier found for this pair were really given.
    pub fn stands(&self, pair: &ContactPair) -> bool {
        let was_retraced = |handle| {
            let tag = self.colliders.get(handle).and_then(Tag::of);
            tag.is_some_and(|tag| self.retraced.binary_search(&tag.owner).is_ok())
        };
        self.retraced.is_empty() || !(was_retraced(pair.collider1) || was_retraced(pair.collider2))
    }

    /// A removal leaves a contact's place in the solver's order taken, even for the next body in that slot.
    /// Turning into a sensor gives it back.
    fn end_doomed_contacts(&mut self) {
        let Self { bodies, colliders, islands, narrow_phase, .. } = self;
        let mut ending = self.doomed_colliders.clone();
        ending.extend(self.doomed_bodies.iter().flat_map(|&body| bodies[body].colliders()));
        // Only bodies that move hold places.
        ending.retain(|&collider| {
            colliders[collider].parent().is_some_and(|body| !bodies[body].is_fixed())
                && narrow_phase.contact_pairs_with(collider).any(ContactPair::has_any_active_contact)
        });
        // Rapier looks for a floor's contact from its newest on.
        ending.sort_unstable_by_key(|collider| Reverse(collider.into_raw_parts()));
        if !ending.is_empty() {
            ending.iter().for_each(|&collider| colliders[collider].set_sensor(true));
            narrow_phase.handle_user_changes(Some(islands), &ending, &[], colliders, bodies, &());
        }
    }

    /// Takes what was destroyed out of rapier, waking what it held or carried.
    pub fn remove_doomed(&mut self, unused: &mut Pipeline) {
        self.end_doomed_contacts();
        let Self { bodies, colliders, joints, islands, scenery, .. } = self;
        // Rapier solves contacts in the order of their slots, and reuses the last freed first. This way, what
        // is spawned later gets slots in its creation order.
        self.doomed_bodies.sort_unstable_by_key(|body| Reverse(body.into_raw_parts()));
        self.doomed_colliders.sort_unstable_by_key(|collider| Reverse(collider.into_raw_parts()));
        self.doomed_joints.sort_unstable_by_key(|joint| Reverse(joint.into_raw_parts()));
        for joint in self.doomed_joints.drain(..) {
            joints.remove(joint, true);
        }
        for collider in self.doomed_colliders.drain(..) {
            scenery.remove(collider);
            colliders.remove(collider, islands, bodies, &mut unused.soft_bodies, true);
        }
        for body in self.doomed_bodies.drain(..) {
            bodies.remove(body, islands, colliders, joints, &mut unused.multibodies, &mut unused.soft_bodies, true);
        }
    }
}

/// Whose a collider is, as its `user_data` holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Tag {
    /// The entity that owns the body.
    pub owner: EntityId,
    /// The entity whose collider it is.
    pub part: EntityId,
    /// Which of the part's colliders.
    pub index: u32,
}

impl Tag {
    pub fn pack(self) -> u128 {
        u128::from(self.owner.raw()) << 64 | u128::from(self.part.raw()) << 32 | u128::from(self.index)
    }

    /// `None` for the collider of a destroyed entity.
    #[inline]
    pub fn of(collider: &Collider) -> Option<Self> {
        let bits = collider.user_data;
        let id = |shift: u32| EntityId::from_raw((bits >> shift) as u32);
        (bits != 0).then(|| Self { owner: id(64), part: id(32), index: bits as u32 })
    }
}

/// The entity that owns a rapier body.
pub(crate) fn owner_of(body: &RigidBody) -> EntityId {
    EntityId::from_raw(body.user_data as u32)
}
