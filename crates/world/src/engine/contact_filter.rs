//! What rapier asks about a pair of colliders during a step: whether they meet, and where.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rapier3d::geometry::Contact;
use rapier3d::prelude::*;

use super::collide::widen;
use super::pipeline::PREDICTION;
use super::retrace::{Backstop, SUNK};
use super::scenery::{Meeting, Scenery};
use super::track::Tracks;
use super::{ColliderKey, Engine, IgnoredPairs, Ledge, Surface, Traits};
use crate::EntityId;
use crate::entity::Entities;

/// In metres: the gap of a contact that is to stay one, but never push.
const OUT_OF_REACH: f32 = 100.0;

pub(super) struct ContactFilter<'a> {
    pub ignored: &'a IgnoredPairs,
    pub riders: &'a IgnoredPairs,
    pub entities: &'a Entities,
    pub scenery: &'a Scenery,
    pub tracks: &'a Tracks,
    pub borne: &'a BTreeSet<[EntityId; 2]>,
    pub dt: f32,
    /// In no fixed order.
    pub backstops: Mutex<Vec<Backstop>>,
}

/// The owners of two colliders' bodies, the older first.
fn owners_of([first, second]: [&Collider; 2]) -> Option<[EntityId; 2]> {
    let (first, second) = (ColliderKey::of(first)?.owner, ColliderKey::of(second)?.owner);
    Some([first.min(second), first.max(second)])
}

/// A collider has one only to [find links](Engine::reaching_for_links) from afar.
#[inline]
fn take_off_skin(bodies: &RigidBodySet, pair: [&Collider; 2], manifold: &mut ModifiableManifold) {
    let skin = pair[0].contact_skin() + pair[1].contact_skin();
    if skin > 0.0 {
        let has_link =
            pair.iter().filter_map(|collider| collider.parent()).any(|body| bodies[body].soft_ccd_prediction() > 0.0);
        manifold.solver_contacts.iter_mut().for_each(|contact| contact.dist += skin);
        manifold.solver_contacts.retain(|contact| has_link || contact.dist < PREDICTION);
    }
}

impl Engine {
    /// Has friction follow a dynamic body's turning from now on, as it does a kinematic one's.
    pub fn treat_as_turntable(&mut self, body: RigidBodyHandle) {
        for &handle in self.bodies[body].colliders() {
            let hooks = self.colliders[handle].active_hooks();
            if !hooks.contains(ActiveHooks::MODIFY_SOLVER_CONTACTS) {
                self.colliders[handle].set_active_hooks(hooks | ActiveHooks::MODIFY_SOLVER_CONTACTS);
            }
        }
    }

    /// Call before a collider is taken away, since the one in its place has no memory of the ledge that it lay on.
    pub fn note_what_is_borne(&mut self, leaving: ColliderHandle) {
        let touching = self.narrow_phase.contact_pairs_with(leaving).filter(|pair| pair.has_any_active_contact());
        let pairs = touching.map(|pair| [pair.collider1, pair.collider2].map(|handle| &self.colliders[handle]));
        let on_ledges = pairs.filter(|pair| pair.iter().any(|collider| Traits::ONE_WAY.on(collider)));
        self.borne.extend(on_ledges.filter_map(owners_of));
    }
}

impl ContactFilter<'_> {
    /// Drops contacts with the open side of a one-way collider, and gives the rest their conveyors' speed.
    #[inline(never)]
    fn apply_surfaces(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: [&Collider; 2],
        manifold: &mut ModifiableManifold,
    ) {
        let [first, second] = pair.map(|collider| Surface::of(self.entities, collider, collider.position().rotation));
        let normal = *manifold.normal;
        // How deep in the one-way side the other was before its last step.
        let depth_in = |side: usize, contact: &SolverContact| {
            let (at, outwards) = ([contact.anchor1, contact.anchor2][side], [normal, -normal][side]);
            let velocity =
                |collider: &Collider| collider.parent().map_or(Vector::ZERO, |body| bodies[body].velocity_at_point(at));
            let (own, other) = (pair[side], pair[1 - side]);
            let ledge = Ledge::new(own, widen(own.position()), at.as_dvec3(), outwards.as_dvec3());
            let overhang =
                ledge.map_or(0.0, |ledge| ledge.depth_of_body(bodies, colliders, other, &widen(other.position())));
            (-contact.dist).max(overhang as f32)
                - 1.5 * self.dt * (velocity(pair[0]) - velocity(pair[1])).dot(normal).max(0.0)
        };
        // What it bore in the last step stays on it, however deep that was pressed.
        let was_borne = *manifold.user_data == 1 || owners_of(pair).is_some_and(|owners| self.borne.contains(&owners));
        let depth = |side: usize| {
            let contacts = manifold.solver_contacts.iter().filter(|_| !was_borne && Traits::ONE_WAY.on(pair[side]));
            contacts.map(|contact| depth_in(side, contact)).fold(0.0, f32::max)
        };
        if !(first.stops(normal, depth(0)) && second.stops(-normal, depth(1))) {
            manifold.solver_contacts.clear();
        }
        *manifold.user_data = u32::from(!manifold.solver_contacts.is_empty());
        for contact in manifold.solver_contacts.iter_mut() {
            contact.tangent_velocity = first.velocity(normal) - second.velocity(normal);
        }
    }

    /// Rapier keeps a contact's lever through the step, so what rides a turning deck would go along the tangent, and creep
    /// outwards. This has it go along the chord.
    #[inline]
    fn follow_turning(&self, bodies: &RigidBodySet, pair: [&Collider; 2], manifold: &mut ModifiableManifold) {
        for (deck, sign) in pair.into_iter().zip([1.0, -1.0]) {
            let is_deck = deck.active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
            let body = deck.parent().filter(|_| is_deck).map(|body| &bodies[body]);
            let Some(body) = body.filter(|body| body.angvel() != Vector::ZERO) else { continue };
            for contact in manifold.solver_contacts.iter_mut() {
                let inwards = body.angvel().cross(body.angvel().cross(contact.anchor1 - body.center_of_mass()));
                contact.tangent_velocity += inwards.reject_from_normalized(*manifold.normal) * (sign * self.dt / 2.0);
            }
        }
    }

    /// Drops a contact with scenery if it is only with a seam, and notes one that is deep. The manifold has the scenery
    /// first unless `is_flipped`.
    #[inline]
    fn review_footing(&self, meeting: &Meeting, is_flipped: bool, manifold: &mut ModifiableManifold) {
        let (found, pose_of) = (manifold.manifold, |own: ColliderHandle| widen(meeting.colliders[own].position()));
        let mover_pose = || pose_of(meeting.ground).inv_mul(&pose_of(meeting.mover));
        let normal = if is_flipped { found.local_n2 } else { found.local_n1 };
        let on_ground = |point: &Contact| if is_flipped { point.local_p2 } else { point.local_p1 };
        let is_hidden = |point| self.scenery.hides(meeting, on_ground(point).as_dvec3(), normal.as_dvec3(), mover_pose);
        if found.points.iter().all(is_hidden) {
            return manifold.solver_contacts.clear();
        }
        let (mover, ground) = (meeting.mover, meeting.ground);
        let thickness =
            meeting.colliders[mover].parent().map_or(f32::MAX, |body| self.tracks.of(body).extent.thickness);
        if let Some(deepest) = found.find_deepest_contact().filter(|point| point.dist < -SUNK * thickness) {
            let stop = Backstop { mover, ground, point: on_ground(deepest), normal };
            self.backstops.lock().unwrap_or_else(PoisonError::into_inner).push(stop);
        }
    }
}

impl PhysicsHooks for ContactFilter<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let owner = |collider| ColliderKey::of(&context.colliders[collider]).map(|key| key.owner);
        let pair = (owner(context.collider1)?, owner(context.collider2)?);
        (!self.ignored.contains(&pair)).then(SolverFlags::default)
    }

    /// Only scenery, turntables and special surfaces ask for this.
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let ModifiableContacts::Rigid(manifold) = &mut context.contacts else { return };
        let (bodies, colliders, handles) = (context.bodies, context.colliders, [context.collider1, context.collider2]);
        let pair = handles.map(|handle| &colliders[handle]);
        take_off_skin(bodies, pair, manifold);
        if pair.iter().any(|collider| Traits::OF_CONTACTS.on(collider)) {
            self.apply_surfaces(bodies, colliders, pair, manifold);
        }
        if !self.riders.is_empty()
            && owners_of(pair).is_some_and(|[first, second]| self.riders.contains(&(first, second)))
        {
            return manifold.solver_contacts.iter_mut().for_each(|contact| contact.dist = OUT_OF_REACH);
        }
        self.follow_turning(bodies, pair, manifold);
        let moves = pair.map(|collider| collider.parent().is_some_and(|body| bodies[body].is_dynamic()));
        if !manifold.solver_contacts.is_empty() && moves[0] != moves[1] {
            let [ground, mover] = if moves[0] { [handles[1], handles[0]] } else { handles };
            self.review_footing(
                &Meeting { bodies, colliders, ignored: self.ignored, ground, mover },
                moves[0],
                manifold,
            );
        }
    }
}
