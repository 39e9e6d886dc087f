//! What a character does to the bodies that it bumps into, and what both hear of that.

use super::surroundings::Bump;
use crate::core::Core;
use crate::engine::{ColliderKey, FineContact};
use crate::math::Vector;

/// Walking into a dynamic body shares the character's momentum with it, along the ground.
pub(super) fn shove(core: &mut Core, own: ColliderKey, intent: Vector, bump: &Bump) {
    let other = bump.collider.owner;
    if !core.is_dynamic(other) || !is_from_the_side(bump) {
        return;
    }
    let into = (-bump.normal.with_y(0.0)).normalize();
    let speed = (intent - core.motion_of(&core.state.bodies[other])[0]).dot(into);
    let [own_mass, other_mass] = [own.owner, other].map(|id| core.state.bodies[id].mass_props.mass);
    let impulse = speed * own_mass * (other_mass / (own_mass + other_mass));
    if speed > 0.0 && (into * impulse).is_finite() {
        core.push(other, |body, engine| engine[body.handle].apply_impulse(into * impulse, false));
        note_contact(core, own, &Bump { normal: -into, ..*bump }, impulse, speed);
    }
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
