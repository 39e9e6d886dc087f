//! One character's step: carried by what it stands on, then walking, and pushing what is in its way.

use super::bumps::{Shover, is_unshoved, note_blow};
use super::ride::{Ride, conveyed};
use super::surroundings::Surroundings;
use super::walk::{Footing, Walker};
use super::{CharacterState, SKIN};
use crate::core::Core;
use crate::engine::{ColliderKey, Moment};
use crate::{BodyKind, EntityId, Hit};

/// In metres: a character that is no higher above where it would stand is left there.
const SETTLED: f32 = 0.4 * SKIN;

/// Returns what it ends up standing on.
pub(super) fn move_character(core: &mut Core, id: EntityId, state: CharacterState) -> Option<Hit> {
    let (record, dt) = (&core.state.entities[id], core.dt());
    let desc = record.desc.character?;
    let collider =
        record.colliders.iter().map(|&handle| &core.engine.colliders[handle]).find(|collider| !collider.is_sensor())?;
    let (shape, start) = (collider.shape(), core.engine.collider_pose(collider, Moment::Written));
    let (mut ride, belt) = (Ride::of(core, id, &state), conveyed(core, &state));
    let walk = (state.intent + belt) * dt;
    let bounds = shape.compute_aabb(&start);
    let reach = ride.carried.length() + 3.0 * walk.length() + desc.step_height + bounds.extents().max_element() / 2.0;
    let (own, mut around) = (
        ColliderKey::of(collider)?,
        Surroundings::new(core, id, collider, reach, state.ground.filter(|_| state.is_reshaped))?,
    );
    if state.ground.is_none() {
        ride.find_landing(
            core,
            &Walker { around: &around, desc },
            start,
            start.translation.with_y(bounds.mins.y),
            walk,
        );
    }
    ride.advance(&mut around);
    ride.advance_cargo(core, &mut around, belt * dt);

    let (walker, mut bumps) = (Walker { around: &around, desc }, Vec::new());
    let mut pose =
        ride.carry(&walker, if state.ground.is_none() { walker.lifted_out(start) } else { start }, &mut bumps);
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
    let ridden = ridden.or(ride.landing().filter(|_| footing.is_none()));
    drop(around);
    core.scratch.riders.extend(ridden.into_iter().flat_map(|ground| [(id, ground), (ground, id)]));
    let shover = Shover { own, walk: state.intent, ground: belt + ride.carried / dt, carrier: ride.carrier() };
    bumps.iter().for_each(|bump| shover.shove(core, bump));
    if state.ground.is_none() {
        // The step that ends in a touch is cut short, so the one before shows the speed.
        let velocities = [core.state.bodies[id].drive[0], (pose.translation - start.translation) / dt];
        // What is not dynamic finds a touch by itself, unless the character has found its footing just short of one.
        let is_short = footing.is_some_and(|footing| pose.translation.y - footing.pose.translation.y > SETTLED);
        let landing = footing.map(|footing| (footing.ground, is_short));
        for (bump, is_short) in bumps.iter().map(|&bump| (bump, false)).chain(landing) {
            if is_short || is_unshoved(core, &bump) {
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
