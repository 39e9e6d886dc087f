//! What a character does to the bodies that it bumps into, and what both hear of that.

use super::surroundings::Bump;
use crate::EntityId;
use crate::core::Core;
use crate::engine::{ColliderKey, FineContact, owner_of};
use crate::math::Vector;

/// Bounds the search.
const MOST_IN_A_STACK: usize = 16;

/// A character, as what it walks into feels it.
pub(super) struct Shover {
    pub own: ColliderKey,
    /// In m/s: its own over the ground, and that of the ground.
    pub walk: Vector,
    pub ground: Vector,
    /// The dynamic body that it stands on.
    pub carrier: Option<EntityId>,
}

impl Shover {
    /// Walking into a dynamic body shares the character's momentum with it, along the ground.
    pub fn shove(&self, core: &mut Core, bump: &Bump) {
        let (other, dt) = (bump.collider.owner, core.dt());
        if !core.is_dynamic(other) || !is_from_the_side(bump) {
            return;
        }
        // Its feet push its own vehicle back as hard as it pushes a wall of that, or its cargo.
        let mut shared = self.shared_with(core, other);
        if shared.contains(&other) {
            return;
        }
        let is_adrift = !shared.is_empty();
        // A light one would be kicked from under it.
        shared.retain(|&body| mass_joined_to(core, body) >= core.state.bodies[self.own.owner].mass_props.mass);
        let vehicle = shared.first().copied();
        let into = (-bump.normal.with_y(0.0)).normalize();
        let [own, body] = [self.own.owner, other].map(|id| &core.state.bodies[id]);
        // Ground that jumps has not yet given it that speed, and ground that is not pushed back must not run away.
        let most = if is_adrift && vehicle.is_none() { 0.0 } else { own.drive[0].dot(into).max(0.0) };
        let ground = self.ground.dot(into).min(most);
        let (mass, approach) = (body.mass_props.mass, ground - core.motion_of(body)[0].dot(into));
        let speed = self.walk.dot(into) + approach - body.pushes.force.dot(into).max(0.0) * dt / mass;
        let impulse = speed / (1.0 / own.mass_props.mass + 1.0 / mass);
        if !(speed > 0.0 && (into * impulse).is_finite()) {
            return;
        }
        // What is coming is stopped at once, before its contact does that too. The rest is spread over the step, since a blow
        // in each would drive a crate into the wall behind it, and squeeze it out sideways.
        let (blow, at) = (impulse.min(mass * approach.max(0.0)), core.engine.bodies[body.handle].center_of_mass());
        core.push(other, |body, engine| {
            engine[body.handle].apply_impulse(into * blow, false);
            body.pushes.force += into * ((impulse - blow) / dt);
        });
        if let Some(vehicle) = vehicle {
            core.load(vehicle, into * (-impulse / dt), at, Vector::ZERO);
            core.wake(vehicle);
        }
        note_contact(core, self.own, &Bump { normal: -into, ..*bump }, impulse, speed);
    }

    /// The dynamic bodies under it, from the top, that another is, is joined to or lies on.
    fn shared_with(&self, core: &Core, other: EntityId) -> Vec<EntityId> {
        let Some(carrier) = self.carrier else { return Vec::new() };
        let (theirs, key_of) = (stack_from(core, other), |body| core.engine.assemblies.key_of(body).unwrap_or(body));
        let mut own = stack_from(core, carrier);
        own.retain(|&body| theirs.iter().any(|&part| key_of(part) == key_of(body)));
        own
    }
}

/// In kg, with its own.
fn mass_joined_to(core: &Core, body: EntityId) -> f32 {
    let assemblies = &core.engine.assemblies;
    core.mass_of(assemblies.key_of(body).map_or(std::slice::from_ref(&body), |key| &assemblies[key].bodies))
}

/// A dynamic body, and those that it lies on, layer by layer.
fn stack_from(core: &Core, top: EntityId) -> Vec<EntityId> {
    let (mut stack, mut next) = (vec![top], 0);
    while let Some(&above) = stack.get(next).filter(|_| stack.len() < MOST_IN_A_STACK) {
        let below =
            core.stacked_with(core.state.bodies[above].handle, -1.0).map(|(below, _)| &core.engine.bodies[below]);
        let mut below: Vec<_> =
            below.filter(|body| body.is_dynamic()).map(owner_of).filter(|id| !stack.contains(id)).collect();
        below.sort_unstable();
        below.dedup();
        stack.extend(below);
        next += 1;
    }
    stack
}

/// Tells of a body that it flies into from above or below. That gets no push, so rapier knows nothing of it.
pub(super) fn note_blow(core: &mut Core, own: ColliderKey, velocities: [Vector; 2], bump: &Bump) {
    let other = bump.collider.owner;
    let [before, now] = velocities.map(|own| (core.velocity_at(other, bump.point) - own).dot(bump.normal));
    let speed = before.max(now);
    if speed > 0.0 {
        note_contact(core, own, bump, 0.0, speed);
    }
}

/// Whether it is with the top or the bottom of a dynamic body.
pub(super) fn is_unshoved(core: &Core, bump: &Bump) -> bool {
    core.is_dynamic(bump.collider.owner) && !is_from_the_side(bump)
}

fn is_from_the_side(bump: &Bump) -> bool {
    bump.normal.with_y(0.0).length() >= 0.5
}

fn note_contact(core: &mut Core, own: ColliderKey, bump: &Bump, impulse: f32, speed: f32) {
    let Bump { collider: other, point, normal, .. } = *bump;
    let contact = FineContact { own, other, point, normal, impulse, friction: Vector::ZERO, speed };
    core.engine.fine_contacts.extend([contact, contact.reversed()]);
}
