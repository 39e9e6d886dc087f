//! One character's step: carried by what it stands on, then walking, and pushing what is in its way.

use super::surroundings::{Bump, Surroundings, is_litter};
use super::walk::{Footing, Walker};
use super::{CharacterState, SKIN};
use crate::core::Core;
use crate::engine::{ColliderKey, FineContact, Moment, Surface};
use crate::math::{Vector, to_glam};
use crate::{BodyKind, EntityId, Hit};

/// In metres. A greater difference comes from an impact, which a rider that was not yet aboard had no part in.
const MOST_CORRECTION: f32 = 0.05;
/// In metres: a character that is no higher above where it would stand is left there.
const SETTLED: f32 = 0.4 * SKIN;

/// Returns what it ends up standing on.
pub(super) fn move_character(core: &mut Core, id: EntityId, state: CharacterState) -> Option<Hit> {
    let (record, dt) = (&core.state.entities[id], core.dt());
    let desc = record.desc.character?;
    let collider =
        record.colliders.iter().map(|&handle| &core.engine.colliders[handle]).find(|collider| !collider.is_sensor())?;
    let (shape, start) = (collider.shape(), core.engine.collider_pose(collider, Moment::Written));
    let carrier = state.ground.filter(|&ground| core.is_dynamic(ground) && !is_litter(core, ground, id));
    let ride = match carrier {
        Some(carrier) => carried_by_dynamic(core, carrier, underfoot(core, id, state.footing)),
        None => state.ground.map_or(Vector::ZERO, |ground| carried_by_kinematic(core, ground, id)),
    };
    let walk = (state.intent + conveyed(core, &state)) * dt;
    let bounds = shape.compute_aabb(&start);
    let reach = ride.length() + 3.0 * walk.length() + desc.step_height + bounds.extents().max_element() / 2.0;
    let (own, mut around) = (
        ColliderKey::of(collider)?,
        Surroundings::new(core, id, collider, reach, state.ground.filter(|_| state.is_reshaped))?,
    );

    let feet = if state.ground.is_some() {
        underfoot(core, id, state.footing)
    } else {
        start.translation.with_y(bounds.mins.y)
    };
    let travel_of = |body: EntityId| core.velocity_at(body, feet) * dt;
    let bearer =
        if state.ground.is_some() { carrier } else { Walker { around: &around, desc }.landing(start, walk, travel_of) };
    if let Some(bearer) = bearer {
        // Not by `ride`, which also makes up for the last step.
        around.advance(bearer, travel_of(bearer));
    }

    let walker = Walker { around: &around, desc };
    let (mut pose, mut bumps) = (if state.ground.is_none() { walker.lifted_out(start) } else { start }, Vec::new());
    if let Some(ground) = state.ground.filter(|_| ride != Vector::ZERO) {
        pose = Walker { around: &around.without(ground), desc }.slide(pose, ride, &mut bumps);
    }
    // Nothing else parts the two, if it did not go where it was expected to.
    if let Some(bearer) = bearer {
        let out = match carrier {
            Some(_) => around.part_of(bearer).clear_of(BodyKind::Dynamic, pose).translation - pose.translation,
            None => around.part_of(bearer).swept(pose, -travel_of(bearer)),
        };
        pose = Walker { around: &around.without(bearer), desc }.slide(pose, out, &mut bumps);
    }
    pose = walker.driven_on(pose, pose.translation - core.engine.collider_pose(collider, Moment::Actual).translation);
    pose = walker.free(around.give_way(pose, walk + core.state.bodies[id].drive[0] * dt));

    // What is lighter than the character is pushed, not climbed.
    let may_step_on = |key: ColliderKey| {
        let other = &core.state.bodies[key.owner];
        other.kind != BodyKind::Dynamic
            || other.joints > 0
            || other.mass_props.mass >= core.state.bodies[id].mass_props.mass
    };
    let (stride, mut footing) = (walk.with_y(0.0), walker.footing(pose, 2.0 * SKIN));
    match footing.filter(|_| walk.y <= 0.0 && state.ground.is_some()) {
        Some(stood) if stride.length() > 1e-5 => (pose, footing) = walker.walk(stood, stride, may_step_on, &mut bumps),
        Some(stood) if walk.y < 0.0 && pose.translation.y - stood.pose.translation.y > SETTLED => pose = stood.pose,
        Some(_) => {}
        None => (pose, footing) = walker.fly(pose, walk, state.ground.is_some(), &mut bumps),
    }
    let ground = footing.and_then(|footing| around.hit(&footing.ground));
    let is_riding =
        |footing: &Footing| core.is_dynamic(footing.ground.collider.owner) && !around.pins(&footing.ground, pose);
    let ridden = footing.filter(is_riding).map(|footing| footing.ground.collider.owner);
    let ridden = ridden.or(bearer.filter(|_| state.ground.is_none() && footing.is_none()));
    drop(around);
    core.scratch.riders.extend(ridden.into_iter().flat_map(|ground| [(id, ground), (ground, id)]));
    // Its feet push its own vehicle back as hard as it pushes a wall of that.
    for bump in bumps.iter().filter(|bump| Some(bump.collider.owner) != carrier) {
        shove(core, own, state.intent, bump);
    }
    if state.ground.is_none() {
        // The step that ends in a touch is cut short, so the one before shows the speed.
        let velocities = [core.state.bodies[id].drive[0], (pose.translation - start.translation) / dt];
        // What is not dynamic finds a touch by itself, unless the character has found its footing just short of one.
        let is_short = footing.is_some_and(|footing| pose.translation.y - footing.pose.translation.y > SETTLED);
        let landing = footing.map(|footing| (footing.ground, is_short));
        for (bump, is_short) in bumps.iter().map(|&bump| (bump, false)).chain(landing) {
            if is_short || (core.is_dynamic(bump.collider.owner) && !is_from_the_side(&bump)) {
                note_blow(core, own, velocities, &bump);
            }
        }
    }
    if pose.translation != start.translation && pose.translation.is_finite() {
        let moved = core.written_pose(id).append_translation(pose.translation - start.translation);
        core.place(&core.subtree(id), moved, None, false);
    }
    ground
}

/// The level part of the velocity of a conveyor underfoot. Walking at that follows its slope.
fn conveyed(core: &Core, state: &CharacterState) -> Vector {
    let velocity = state.footing.and_then(|hit| {
        let collider = core.collider_at(ColliderKey { owner: hit.entity, part: hit.part, index: hit.collider })?;
        Some(Surface::of(&core.state.entities, collider, collider.position().rotation).velocity(to_glam(hit.normal)))
    });
    crate::math::at_most(velocity.unwrap_or_default().with_y(0.0), core.state.meta.max_speed)
}

fn underfoot(core: &Core, id: EntityId, footing: Option<Hit>) -> Vector {
    let at = core.written_pose(id).translation;
    footing.map_or(at, |footing| at.with_y(footing.point.y))
}

/// How far a driven body will carry the character in this step, less what that has been taken along already, as its child
/// or a child of what moved both.
fn carried_by_kinematic(core: &Core, ground: EntityId, id: EntityId) -> Vector {
    if !core.state.bodies.get(ground).is_some_and(|body| body.kind == BodyKind::Kinematic && body.driving) {
        return Vector::ZERO;
    }
    let carry = |point| core.written_pose(ground) * core.pose_at(ground, Moment::Actual).inverse_transform_point(point);
    let [before, at] = [Moment::Actual, Moment::Written].map(|moment| core.pose_at(id, moment).translation);
    let is_driven = |above: EntityId| core.state.bodies.get(above).is_some_and(|body| body.driving);
    let was_taken =
        core.state.entities.lineage(id).skip(1).any(is_driven) || (at != before && at.distance(carry(before)) < 1e-3);
    carry(if was_taken { before } else { at }) - at
}

/// As far as the body took a point in the last step, and further by the speed that it gained. Going by its velocity alone would add
/// up every difference between the two, and a load on taut ropes has some velocity while it stays where it is.
fn carried_by_dynamic(core: &Core, ground: EntityId, at: Vector) -> Vector {
    let (handle, last_step) = (core.state.bodies[ground].handle, core.state.steps - 1);
    let by_velocity = core.velocity_at(ground, at) * core.dt();
    let Some(start) = core.engine.tracks.start_of(handle, last_step) else { return by_velocity };
    let (body, [velocity, spin]) = (&core.engine.bodies[handle], core.engine.tracks.of(handle).motion(last_step));
    let expected = (velocity + spin.cross(at - body.center_of_mass())) * core.dt();
    let carried = body.position() * start.inverse_transform_point(at) - at;
    by_velocity + crate::math::at_most(carried - expected, MOST_CORRECTION)
}

/// Walking into a dynamic body shares the character's momentum with it, along the ground.
fn shove(core: &mut Core, own: ColliderKey, intent: Vector, bump: &Bump) {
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
fn note_blow(core: &mut Core, own: ColliderKey, velocities: [Vector; 2], bump: &Bump) {
    let other = bump.collider.owner;
    let [before, now] = velocities.map(|own| (core.velocity_at(other, bump.point) - own).dot(bump.normal));
    let speed = before.max(now);
    if speed > 0.0 {
        note_contact(core, own, bump, 0.0, speed);
    }
}

fn is_from_the_side(bump: &Bump) -> bool {
    bump.normal.with_y(0.0).length() >= 0.5
}

fn note_contact(core: &mut Core, own: ColliderKey, bump: &Bump, impulse: f32, speed: f32) {
    let Bump { collider: other, point, normal, .. } = *bump;
    let contact = FineContact { own, other, point, normal, impulse, friction: Vector::ZERO, speed };
    core.engine.fine_contacts.extend([contact, contact.reversed()]);
}
