//! What rapier asks about a pair of colliders during a step: whether they meet, and where.

use rapier3d::prelude::*;

use super::collide::widen;
use super::scenery::{Meeting, Scenery};
use super::{ColliderKey, IgnoredPairs};

pub(super) struct ContactFilter<'a> {
    pub ignored: &'a IgnoredPairs,
    pub scenery: &'a Scenery,
}

impl PhysicsHooks for ContactFilter<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let owner = |collider| ColliderKey::of(&context.colliders[collider]).map(|key| key.owner);
        let pair = (owner(context.collider1)?, owner(context.collider2)?);
        (!self.ignored.contains(&pair)).then(SolverFlags::default)
    }

    /// Drops contacts with the seams between colliders. Only scenery asks for this.
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let ModifiableContacts::Rigid(manifold) = &mut context.contacts else { return };
        if manifold.solver_contacts.is_empty() {
            return;
        }
        let (bodies, colliders, found) = (context.bodies, context.colliders, manifold.manifold);
        let is_first = colliders[context.collider1].active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
        let (ground, mover, normal) = match is_first {
            true => (context.collider1, context.collider2, found.local_n1),
            false => (context.collider2, context.collider1, found.local_n2),
        };
        let mover_pose = || widen(colliders[ground].position()).inv_mul(&widen(colliders[mover].position()));
        let meeting = Meeting { bodies, colliders, ignored: self.ignored, ground, mover };
        let mut points = found.points.iter().map(|point| if is_first { point.local_p1 } else { point.local_p2 });
        if points.all(|point| self.scenery.hides(&meeting, point.as_dvec3(), normal.as_dvec3(), mover_pose)) {
            manifold.solver_contacts.clear();
        }
    }
}
