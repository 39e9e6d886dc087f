//! What rapier asks about a pair of colliders during a step: whether they meet, and where.

use rapier3d::prelude::*;

use super::collide::{Solid, widen};
use super::scenery::{Meeting, Scenery};
use super::{ColliderKey, IgnoredPairs, Surface, Traits};
use crate::entity::Entities;

pub(super) struct ContactFilter<'a> {
    pub ignored: &'a IgnoredPairs,
    pub entities: &'a Entities,
    pub scenery: &'a Scenery,
    pub dt: f32,
}

impl ContactFilter<'_> {
    /// Drops contacts with the open side of a one-way collider, and gives the rest their conveyors' speed.
    #[inline(never)]
    fn apply_surfaces(&self, bodies: &RigidBodySet, pair: [&Collider; 2], manifold: &mut ModifiableManifold) {
        let [first, second] = pair.map(|collider| Surface::of(self.entities, collider, collider.position().rotation));
        let normal = *manifold.normal;
        // How deep in the one-way side the other was before its last step.
        let depth_in = |side: usize, contact: &SolverContact| {
            let (at, outwards) = ([contact.anchor1, contact.anchor2][side], [normal, -normal][side]);
            let velocity =
                |collider: &Collider| collider.parent().map_or(Vector::ZERO, |body| bodies[body].velocity_at_point(at));
            let other = pair[1 - side];
            let overhang =
                Solid::of(other.shape()).overhang(&widen(other.position()), at.as_dvec3(), outwards.as_dvec3());
            (-contact.dist).max(overhang as f32)
                - 1.5 * self.dt * (velocity(pair[0]) - velocity(pair[1])).dot(normal).max(0.0)
        };
        // What it bore in the last step stays on it, however deep that was pressed.
        let was_borne = *manifold.user_data == 1;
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
}

impl PhysicsHooks for ContactFilter<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let owner = |collider| ColliderKey::of(&context.colliders[collider]).map(|key| key.owner);
        let pair = (owner(context.collider1)?, owner(context.collider2)?);
        (!self.ignored.contains(&pair)).then(SolverFlags::default)
    }

    /// Only scenery, for its seams, and special surfaces ask for this.
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let ModifiableContacts::Rigid(manifold) = &mut context.contacts else { return };
        let (bodies, colliders, found) = (context.bodies, context.colliders, manifold.manifold);
        let pair = [context.collider1, context.collider2].map(|handle| &colliders[handle]);
        let mut is_first = pair[0].active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
        if pair.iter().any(|collider| Traits::OF_CONTACTS.on(collider)) {
            self.apply_surfaces(bodies, pair, manifold);
            match pair.map(|collider| collider.parent().is_some_and(|body| bodies[body].is_dynamic())) {
                [true, true] => return,
                [first_moves, _] => is_first = !first_moves,
            }
        }
        if manifold.solver_contacts.is_empty() {
            return;
        }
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
