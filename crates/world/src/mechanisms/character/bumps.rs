//! What a character does to the bodies that it bumps into, and what both hear of that.

use super::surroundings::Bump;
use crate::EntityId;
use crate::core::Core;
use crate::engine::{ColliderKey, FineContact};
use crate::math::Vector;

/// Of a stack.
const MOST_LAYERS: usize = 8;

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
        // Its feet push its own vehicle back as hard as it pushes a wall of that, or its cargo.
        if !core.is_dynamic(other) || !is_from_the_side(bump) || self.carrier == Some(other) {
            return;
        }
        let vehicle = self.carrier.filter(|&carrier| is_aboard(core, other, carrier));
        let into = (-bump.normal.with_y(0.0)).normalize();
        let [own, body] = [self.own.owner, other].map(|id| &core.state.bodies[id]);
        // Ground that jumps has not yet given it that speed.
        let ground = self.ground.dot(into).min(own.drive[0].dot(into).max(0.0));
        let (mass, approach) = (body.mass_props.mass, ground - core.motion_of(body)[0].dot(into));
        let speed = self.walk.dot(into) + approach - body.pushes.force.dot(into).max(0.0) * dt / mass;
        let recoil = vehicle.map_or(0.0, |vehicle| 1.0 / core.state.bodies[vehicle].mass_props.mass);
        let impulse = speed / (1.0 / own.mass_props.mass + 1.0 / mass + recoil);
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
}

/// Whether a dynamic body is joined to another, or lies on it or on what is, perhaps in a stack.
fn is_aboard(core: &Core, body: EntityId, vehicle: EntityId) -> bool {
    let [mut above, vehicle] = [body, vehicle].map(|id| core.state.bodies[id].handle);
    for _ in 0..MOST_LAYERS {
        let below = || core.stacked_with(above, -1.0).map(|(below, _)| below);
        if below().chain([above]).any(|part| part == vehicle || core.engine.share_assembly(part, vehicle)) {
            return true;
        }
        let Some(next) = below().find(|&below| core.engine.bodies[below].is_dynamic()) else { break };
        above = next;
    }
    false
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
