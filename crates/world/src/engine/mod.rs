//! Rapier's own state, the call that steps it, and all that corrects it.
//!
//! - [`collide`] is the geometry. Rapier gets its contacts from there, through [`dispatcher`].
//! - [`scenery`] knows which static colliders lie side by side, so that [`contact_filter`] can hide their seams.
//! - [`retrace`] takes a step again, in finer steps, for the few bodies that one set of contacts did not serve.
//! - [`recycling`] lets stacks of small bodies stand, and [`firming`] keeps them from sinking.
//! - [`rotor`] turns a free body, and [`weightless`] keeps rapier from changing its inertia.

mod assembly;
mod broad_phase;
mod cache;
pub(crate) mod collide;
mod colouring;
mod contact_filter;
mod copies;
mod dispatcher;
mod firming;
mod joint_rows;
mod ledge;
mod look_ahead;
mod packed;
mod pipeline;
mod presses;
mod recycling;
mod redundancy;
mod refined;
mod retrace;
mod rotor;
mod scenery;
mod solve_groups;
mod stand_ins;
mod surface;
mod threads;
mod track;
mod warm_start;
mod weightless;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rapier3d::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::assembly::{Assemblies, Assembly, Rest};
pub(crate) use self::colouring::Colouring;
pub(crate) use self::joint_rows::rigid_impulses;
pub(crate) use self::ledge::Ledge;
pub(crate) use self::packed::{PackedEngine, SpareBuffer};
pub(crate) use self::pipeline::{LENGTH_UNIT, Pipeline, StepSettings};
pub(crate) use self::presses::Press;
pub(crate) use self::recycling::callbacks_for;
pub(crate) use self::redundancy::Redundant;
pub(crate) use self::retrace::{FOLLOWED_BIT, FineContact, Islands, Path, SLOW_ROLL, StepContext};
pub(crate) use self::rotor::may_wobble;
use self::scenery::Scenery;
pub(crate) use self::scenery::swept_bounds;
pub(crate) use self::solve_groups::Extra;
pub(crate) use self::surface::{Surface, Traits};
use self::track::Tracks;
pub(crate) use self::weightless::place_weightless;
use crate::EntityId;
use crate::math::{Pose, Vector};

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
    pub pending_removal: PendingRemoval,
    /// Bodies that still carry the last step's force, which rapier keeps until told otherwise.
    pub loaded: Vec<EntityId>,
    /// Colliders added or moved since the last step, which the broad phase has not seen yet.
    pub moved: Vec<ColliderHandle>,
    pub assemblies: Assemblies,
    /// The bodies whose assemblies must be worked out again before the next step.
    pub stale_in_assemblies: BTreeSet<EntityId>,
    /// It was built anew from a save, and has not stepped since.
    pub is_rebuilt: bool,
    pub scenery: Scenery,
    /// The owners of a one-way collider and of what lay on it, where either collider was replaced since the last step.
    pub borne: BTreeSet<[EntityId; 2]>,
    /// How many colliders have any of [`Traits::OF_STEPS`].
    pub lively_surfaces: u32,
    pub tracks: Tracks,
    /// The slot and generation of each body that has `ccd`.
    with_ccd: BTreeSet<(u32, u32)>,
    /// Some body has had its contacts stiffened, at some time.
    has_firmed: bool,
    /// The bodies whose last step was taken again from its start, so that rapier's impulses on them are void. Sorted.
    pub retraced: Vec<EntityId>,
    /// The last step's contacts that rapier did not solve, from both sides, sorted by `own`.
    pub fine_contacts: Vec<FineContact>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PendingRemoval {
    pub bodies: Vec<RigidBodyHandle>,
    pub colliders: Vec<ColliderHandle>,
    pub joints: Vec<ImpulseJointHandle>,
}

/// The owners of bodies that pass through each other, in both orders.
pub(crate) type IgnoredPairs = BTreeSet<(EntityId, EntityId)>;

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
            narrow_phase: NarrowPhase::with_query_dispatcher(dispatcher::Dispatcher::default()),
            pending_removal: PendingRemoval::default(),
            loaded: Vec::new(),
            moved: Vec::new(),
            assemblies: Assemblies::default(),
            stale_in_assemblies: BTreeSet::new(),
            is_rebuilt: false,
            scenery: Scenery::default(),
            borne: BTreeSet::new(),
            lively_surfaces: 0,
            tracks: Tracks::default(),
            with_ccd: BTreeSet::new(),
            has_firmed: false,
            retraced: Vec::new(),
            fine_contacts: Vec::new(),
        }
    }

    pub fn collider_pose(&self, collider: &Collider, moment: Moment) -> Pose {
        match collider.parent().zip(collider.position_wrt_parent()) {
            Some((body, in_body)) => body_pose(&self.bodies[body], moment) * *in_body,
            None => *collider.position(),
        }
    }

    pub fn collider_bounds(&self, collider: &Collider, moment: Moment) -> Aabb {
        collider.shape().compute_aabb(&self.collider_pose(collider, moment))
    }

    /// The last step's contacts of a body that rapier did not solve.
    pub fn fine_contacts_of(&self, owner: EntityId) -> &[FineContact] {
        let rest = &self.fine_contacts[self.fine_contacts.partition_point(|contact| contact.own.owner < owner)..];
        &rest[..rest.partition_point(|contact| contact.own.owner == owner)]
    }

    /// The pairs that a body's colliders are in, touching or not.
    #[inline]
    pub fn pairs_of(&self, handle: RigidBodyHandle) -> impl Iterator<Item = &ContactPair> {
        self.bodies[handle].colliders().iter().flat_map(|&own| self.narrow_phase.contact_pairs_with(own))
    }

    /// Whether a collider was within reach of a contact with one of the scenery as the step began.
    pub fn were_near(&self, own: ColliderHandle, ground: ColliderHandle) -> bool {
        let mut pairs = self.narrow_phase.contact_pairs_with(own);
        let pair = pairs.find(|pair| pair.collider1 == ground || pair.collider2 == ground);
        pair.is_some_and(|pair| pair.solver_manifolds().iter().any(|found| !found.points.is_empty()))
    }

    /// A body's manifolds that rapier solved in the last step.
    #[inline]
    pub fn solved_manifolds(&self, body: &RigidBody) -> impl Iterator<Item = &ContactManifold> {
        let pairs = body.colliders().iter().flat_map(|&own| self.narrow_phase.contact_pairs_with(own));
        pairs.flat_map(ContactPair::solver_manifolds).filter(|found| !found.data.solver_contacts.is_empty())
    }

    /// The same, each with the other body and the normal that points away from that.
    pub fn touches_of(
        &self,
        own: RigidBodyHandle,
    ) -> impl Iterator<Item = (RigidBodyHandle, Vector, &ContactManifold)> {
        self.solved_manifolds(&self.bodies[own]).filter_map(move |found| {
            let data = &found.data;
            let is_first = data.rigid_body1 == Some(own);
            let (other, normal) =
                if is_first { (data.rigid_body2?, -data.normal) } else { (data.rigid_body1?, data.normal) };
            Some((other, normal, found))
        })
    }

    /// The bodies that one touches or is joined to, static ones too. Some may come twice.
    #[inline]
    pub fn neighbours(&self, handle: RigidBodyHandle) -> impl Iterator<Item = RigidBodyHandle> {
        let pairs = self.pairs_of(handle);
        let touching = pairs.filter_map(|pair| {
            let data = &pair.solver_manifolds().iter().find(|found| !found.data.solver_contacts.is_empty())?.data;
            data.rigid_body1.zip(data.rigid_body2)
        });
        let joined = self.joints.attached_joints(handle).map(|(first, second, ..)| (first, second));
        joined.chain(touching).map(move |(first, second)| if first == handle { second } else { first })
    }

    #[inline]
    pub fn is_jointed(&self, handle: RigidBodyHandle) -> bool {
        self.joints.attached_joints(handle).next().is_some()
    }

    pub fn touches_anything(&self, handle: RigidBodyHandle) -> bool {
        self.pairs_of(handle).any(ContactPair::has_any_active_contact)
    }

    /// In N·s: the sum of what rapier's contacts gave a body along their normals in the last step.
    pub fn contact_impulse_on(&self, handle: RigidBodyHandle) -> Vector {
        let given = self.solved_manifolds(&self.bodies[handle]).map(|found| {
            let impulse: f32 = found.points.iter().map(|point| point.data.impulse).sum();
            found.data.normal * if found.data.rigid_body1 == Some(handle) { -impulse } else { impulse }
        });
        given.sum()
    }

    /// Whether this entity's body had its last step taken again.
    pub fn was_retraced(&self, owner: EntityId) -> bool {
        self.retraced.binary_search(&owner).is_ok()
    }

    /// Whether a joint lets two bodies pass through each other.
    pub fn joint_lets_pass(&self, a: RigidBodyHandle, b: RigidBodyHandle) -> bool {
        self.joints.joints_between(a, b).any(|(_, joint)| !joint.data.contacts_enabled)
    }

    /// Whether the impulses that rapier found for this pair were really given.
    pub fn stands(&self, pair: &ContactPair) -> bool {
        let was_retraced = |handle| {
            let key = self.colliders.get(handle).and_then(ColliderKey::of);
            key.is_some_and(|key| self.was_retraced(key.owner))
        };
        self.retraced.is_empty() || !(was_retraced(pair.collider1) || was_retraced(pair.collider2))
    }

    /// A removal leaves a contact's place in the solver's order taken, even for the next body in that slot.
    /// Leaving its body gives back a collider's own places. Turning into a sensor gives back both sides', but
    /// has rapier search all of a floor's contacts, so it is only for a collider that touches what stays and moves.
    fn end_contacts_of_pending(&mut self) {
        let Self { bodies, colliders, islands, narrow_phase, pending_removal, .. } = self;
        let of_bodies = pending_removal.bodies.iter().flat_map(|&body| bodies[body].colliders());
        pending_removal.colliders.extend(of_bodies);
        // Rapier solves contacts in the order of their slots, and reuses the last freed first. This way, what
        // is spawned later gets slots in its creation order. It also looks for a floor's contact from its newest on.
        pending_removal.colliders.sort_unstable_by_key(|collider| Reverse(collider.into_raw_parts()));
        pending_removal.colliders.dedup();

        let leaving: FxHashSet<_> = pending_removal.bodies.iter().copied().collect();
        // Only bodies that move hold places.
        let mover = |collider: ColliderHandle| colliders[collider].parent().filter(|&body| !bodies[body].is_fixed());
        let mut ending = Vec::new();
        for &collider in pending_removal.colliders.iter().filter(|&&collider| mover(collider).is_some()) {
            let touching = narrow_phase.contact_pairs_with(collider).filter(|pair| pair.has_any_active_contact());
            let mut holders = touching.flat_map(|pair| [pair.collider1, pair.collider2]).filter_map(mover).peekable();
            if holders.peek().is_some() {
                ending.push((collider, holders.all(|body| leaving.contains(&body))));
            }
        }
        for &(collider, do_all_leave) in &ending {
            match do_all_leave {
                true => colliders.set_parent(collider, None, bodies),
                false => colliders[collider].set_sensor(true),
            }
        }
        if !ending.is_empty() {
            let changed: Vec<_> = ending.into_iter().map(|(collider, _)| collider).collect();
            narrow_phase.handle_user_changes(Some(islands), &changed, &[], colliders, bodies, &());
        }
    }

    /// Takes what was destroyed out of rapier, waking what it held or carried.
    pub fn remove_pending(&mut self, unused: &mut Pipeline) {
        self.end_contacts_of_pending();
        let Self { bodies, colliders, joints, islands, scenery, .. } = self;
        // As the colliders are.
        self.pending_removal.bodies.sort_unstable_by_key(|body| Reverse(body.into_raw_parts()));
        self.pending_removal.joints.sort_unstable_by_key(|joint| Reverse(joint.into_raw_parts()));
        for joint in self.pending_removal.joints.drain(..) {
            joints.remove(joint, true);
        }
        for collider in self.pending_removal.colliders.drain(..) {
            scenery.remove(collider);
            colliders.remove(collider, islands, bodies, &mut unused.soft_bodies, true);
        }
        for body in self.pending_removal.bodies.drain(..) {
            bodies.remove(body, islands, colliders, joints, &mut unused.multibodies, &mut unused.soft_bodies, true);
        }
    }
}

/// Whose a collider is, as its `user_data` holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ColliderKey {
    /// The entity that owns the body.
    pub owner: EntityId,
    /// The entity whose collider it is.
    pub part: EntityId,
    /// Which of the part's colliders.
    pub index: u32,
}

impl ColliderKey {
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

/// A kinematic body that was driven has two poses until the next step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// Where it was told to go, which is what scripts read.
    Written,
    /// Where it still is.
    Actual,
}

#[inline(always)]
pub(crate) fn body_pose(body: &RigidBody, moment: Moment) -> &Pose {
    // As a branch, so that reading the pose need not wait for the body's kind.
    if branches::unlikely(moment == Moment::Written && body.is_kinematic()) {
        body.next_position()
    } else {
        body.position()
    }
}

/// `vector` with zero along the three locked axes whose flags start at `first_bit`.
pub(crate) fn unlocked(body: &RigidBody, vector: Vector, first_bit: usize) -> Vector {
    let locked = |axis: usize| body.locked_axes().bits() >> (first_bit + axis) & 1 == 1;
    Vector::from_array(std::array::from_fn(|axis| if locked(axis) { 0.0 } else { vector[axis] }))
}

/// In 1/kg: the speed that a unit impulse along a unit direction gives the point at `arm` from a body's centre of mass.
pub(crate) fn mobility_at(body: &RigidBody, arm: Vector, direction: Vector) -> f32 {
    let (props, lever) = (body.mass_properties(), arm.cross(direction));
    direction.dot(props.effective_inv_mass * direction) + lever.dot(props.effective_world_inv_inertia * lever)
}

pub(crate) fn set_free_velocity(body: &mut RigidBody, velocity: Vector) {
    body.set_linvel(unlocked(body, velocity, 0), false);
}

pub(crate) fn set_free_spin(body: &mut RigidBody, spin: Vector) {
    body.set_angvel(unlocked(body, spin, 3), false);
}
