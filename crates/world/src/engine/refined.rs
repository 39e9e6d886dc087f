//! The contacts that need more than the usual in one step: those of bodies whose substeps have just been raised, or whose
//! last step was taken again, those that conveyors twist, and those within an assembly that turns.
//!
//! Rapier starts each substep from the impulse that a contact gave in the last, whatever their lengths. With six times the
//! substeps that is six times the force, and a light part takes so long to correct it that its load is thrown into the air.

use rapier3d::prelude::{ActiveHooks, ColliderHandle, ContactManifold, RigidBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::dispatcher::Dispatcher;
use super::recycling::FIND_ANEW;

/// For one step.
#[derive(Default)]
pub(crate) struct Refined {
    /// The share of their last impulses that each body's contacts start from.
    shares: FxHashMap<RigidBodyHandle, f32>,
    /// The pairs of bodies whose contacts are solved point by point, in both orders.
    pointwise: FxHashSet<[RigidBodyHandle; 2]>,
    /// The bodies whose patches are from now on to have another number of copies.
    copies: FxHashMap<RigidBodyHandle, u8>,
    /// Those of them whose edges and corners have copies too.
    links: FxHashSet<RigidBodyHandle>,
    /// In metres: what is added to the gaps between a pair of bodies, in both orders.
    slack: FxHashMap<[RigidBodyHandle; 2], f32>,
}

impl Refined {
    /// Notes that a body goes from one number of substeps to another.
    pub fn note(&mut self, body: RigidBodyHandle, [from, to]: [usize; 2]) {
        if to > from {
            *self.shares.entry(body).or_insert(1.0) *= from as f32 / to as f32;
        }
    }

    /// Notes that rapier's last impulses on a body were never given.
    pub fn note_void(&mut self, body: RigidBodyHandle) {
        self.shares.insert(body, 0.0);
    }

    /// Gives each point between two bodies its own friction. A patch of rapier's that slides still has all its grip against a twist.
    pub fn note_pointwise(&mut self, [first, second]: [RigidBodyHandle; 2]) {
        self.pointwise.extend([[first, second], [second, first]]);
    }

    pub fn note_copies(&mut self, body: RigidBodyHandle, copies: u8) {
        self.copies.insert(body, copies);
        self.shares.entry(body).or_insert(1.0);
    }

    /// The same for a link of a chain, whatever the shape of a patch, but not against other links.
    pub fn note_link(&mut self, body: RigidBodyHandle, copies: u8) {
        self.note_copies(body, copies);
        self.links.insert(body);
    }

    /// For the manifolds of one pair.
    pub(super) fn has_link(&self, manifolds: &[ContactManifold]) -> bool {
        bodies_of(manifolds).is_some_and(|pair| pair.iter().any(|body| self.links.contains(body)))
    }

    /// For the manifolds of one pair, if it changes.
    #[inline]
    pub(super) fn copies_for(&self, manifolds: &[ContactManifold]) -> Option<u8> {
        let bodies = if self.copies.is_empty() { None } else { bodies_of(manifolds) };
        let is_within_chains = bodies?.iter().all(|body| self.links.contains(body));
        if is_within_chains { Some(1) } else { bodies?.iter().filter_map(|body| self.copies.get(body).copied()).min() }
    }

    pub fn note_slack(&mut self, [first, second]: [RigidBodyHandle; 2], slack: f32) {
        for pair in [[first, second], [second, first]] {
            self.slack.entry(pair).and_modify(|known| *known = known.max(slack)).or_insert(slack);
        }
    }

    /// For the manifolds of one pair.
    #[inline]
    pub(super) fn is_pointwise(&self, manifolds: &[ContactManifold]) -> bool {
        !self.pointwise.is_empty() && bodies_of(manifolds).is_some_and(|pair| self.pointwise.contains(&pair))
    }

    /// For the manifolds of one pair, once they are found anew.
    #[inline]
    pub(super) fn slacken(&self, manifolds: &mut [ContactManifold]) {
        if !self.slack.is_empty()
            && let Some(slack) = bodies_of(manifolds).and_then(|pair| self.slack.get(&pair))
        {
            manifolds.iter_mut().flat_map(|found| &mut found.points).for_each(|point| point.dist += slack);
        }
    }

    /// For the manifolds of one pair.
    #[inline]
    pub(super) fn rescale(&self, manifolds: &mut [ContactManifold]) {
        if self.shares.is_empty() {
            return;
        }
        for manifold in manifolds {
            let bodies = [manifold.data.rigid_body1, manifold.data.rigid_body2].into_iter().flatten();
            let share = bodies.filter_map(|body| self.shares.get(&body).copied()).fold(1.0, f32::min);
            for point in &mut manifold.points {
                point.data.warmstart_impulse *= share;
                point.data.warmstart_tangent_world *= share;
                point.data.warmstart_twist_impulse *= share;
            }
        }
    }
}

/// For the manifolds of one pair.
pub(super) fn bodies_of(manifolds: &[ContactManifold]) -> Option<[RigidBodyHandle; 2]> {
    let data = &manifolds.first()?.data;
    Some([data.rigid_body1?, data.rigid_body2?])
}

impl Engine {
    /// Runs a step in which those contacts pass through the dispatcher, which is the only place where they can be written.
    pub(super) fn rescaling(&mut self, refined: Refined, step: impl FnOnce(&mut Self)) {
        if refined.shares.is_empty() && refined.pointwise.is_empty() && refined.slack.is_empty() {
            return step(self);
        }
        let bodies = refined.shares.keys().chain(refined.slack.keys().map(|[first, _]| first));
        let colliders = bodies.filter_map(|&body| self.bodies.get(body)).flat_map(|body| body.colliders());
        let mut kept: Vec<ColliderHandle> =
            colliders.copied().filter(|&collider| self.colliders[collider].active_hooks().is_empty()).collect();
        kept.sort_unstable_by_key(|collider| collider.into_raw_parts());
        kept.dedup();

        kept.iter().for_each(|&collider| self.colliders[collider].set_active_hooks(FIND_ANEW));
        self.narrow_phase.set_query_dispatcher(Dispatcher { refined });
        step(self);
        self.narrow_phase.set_query_dispatcher(Dispatcher::default());
        kept.iter().for_each(|&collider| self.colliders[collider].set_active_hooks(ActiveHooks::empty()));
    }
}
