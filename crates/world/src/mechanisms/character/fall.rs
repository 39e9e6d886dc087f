//! How far a falling body will get in a step. A character moves first, and would follow one that lands into the ground.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Collider;

use super::SKIN;
use super::surroundings::SWEEP;
use crate::EntityId;
use crate::core::Core;
use crate::engine::collide::{Patches, Reach, Solid, cast, find_patches, widen};
use crate::engine::{ColliderKey, Moment};
use crate::entity::ids_under;
use crate::math::Vector;
use crate::query::Filter;

const PASSES: usize = 16;

/// A point at which a body may come down.
struct Stop {
    colliders: [ColliderKey; 2],
    /// From the body's centre of mass.
    arm: Vector,
    normal: Vector,
    /// In metres: how far past it the body's travel would take it.
    excess: f32,
    /// In kg·m: an impulse times the length of the step.
    push: f32,
}

/// Whether a body that goes this far in a step is falling. A character's skin takes up less.
pub(super) fn is_falling(travel: Vector) -> bool {
    travel.y < -SKIN
}

/// How far a dynamic body will take a point in this step. One that lands on an edge tips over, and loses only some of its fall.
pub(super) fn expected_travel(core: &Core, id: EntityId, at: Vector) -> Vector {
    let (body, unhindered) = (&core.engine.bodies[core.state.bodies[id].handle], core.velocity_at(id, at) * core.dt());
    if !is_falling(unhindered) {
        return unhindered;
    }
    let mut stops = Vec::new();
    for collider in body.colliders().iter().map(|&handle| &core.engine.colliders[handle]) {
        find_stops(core, collider, body.center_of_mass(), &mut stops);
    }
    stops.sort_by_key(|stop| stop.colliders);
    let (props, mut shift, mut turn) = (body.mass_properties(), Vector::ZERO, Vector::ZERO);
    for _ in 0..PASSES {
        for Stop { arm, normal, excess, push, .. } in &mut stops {
            let (moves, turns) =
                (props.effective_inv_mass * *normal, props.effective_world_inv_inertia * arm.cross(*normal));
            let [made, give] = [shift + turn.cross(*arm), moves + turns.cross(*arm)].map(|motion| motion.dot(*normal));
            let more = if give > 0.0 { ((*excess - made) / give).max(-*push) } else { 0.0 };
            (*push, shift, turn) = (*push + more, shift + moves * more, turn + turns * more);
        }
    }
    unhindered + shift + turn.cross(at - body.center_of_mass())
}

/// Whether a body that falls on another can be relied on to stop. A loose one that is awake or lighter may give way.
fn is_firm(core: &Core, below: EntityId, falling: EntityId) -> bool {
    let [under, over] = [below, falling].map(|id| &core.state.bodies[id]);
    let gives_way = core.is_dynamic(below) && (core.is_awake(below) || under.mass_props.mass < over.mass_props.mass);
    !gives_way && under.skin == 0.0 && !core.engine.joint_lets_pass(under.handle, over.handle)
}

fn find_stops(core: &Core, collider: &Collider, center: Vector, stops: &mut Vec<Stop>) {
    let Some(own) = ColliderKey::of(collider).filter(|_| !collider.is_sensor()) else { return };
    let (search, ignored) = (core.search(), Vec::from_iter(ids_under(&core.state.ignored, own.owner)));
    let filter = Filter {
        own_body: Some(own.owner),
        ignore: &ignored,
        groups: Some(collider.collision_groups()),
        moment: Moment::Written,
        ..Filter::SOLID
    };
    let start = core.engine.collider_pose(collider, Moment::Written);
    let (bounds, travel_at) = (collider.shape().compute_aabb(&start), |at| core.velocity_at(own.owner, at) * core.dt());
    let travel = travel_at(bounds.center());
    search.each_near(bounds.merged(&bounds.translated(travel)), &filter, |found| {
        let (below, pose, falling) =
            (Solid::of(found.collider.shape()), widen(&found.pose), Solid::of(collider.shape()));
        let first_touch = || cast(below, &pose, falling, &widen(&start), travel.as_dvec3(), SWEEP);
        let Some((share, _)) = is_firm(core, found.key.owner, own.owner).then(first_touch).flatten() else { return };
        let (fallen, margin) = (travel * share as f32, f64::from(travel.length() + SKIN));
        let (landed, mut patches) = (pose.inv_mul(&widen(&start.append_translation(fallen))), Patches::new());
        find_patches(
            &below,
            &falling,
            &landed,
            Reach { margin: SKIN.into(), keep: margin, merge: 0.999 },
            &mut patches,
        );
        for patch in &patches {
            let normal = (pose.rotation * patch.normal).as_vec3();
            let is_ground = normal.y > 0.0 && search.surface(&found).stops(normal, -patch.gap() as f32);
            stops.extend(patch.points.iter().filter(|_| is_ground).map(|point| {
                let on_body = (pose * point.at).as_vec3() + normal * point.gap as f32 - fallen;
                let excess = (fallen - travel_at(on_body)).dot(normal) - point.gap.max(0.0) as f32;
                Stop { colliders: [own, found.key], arm: on_body - center, normal, excess, push: 0.0 }
            }));
        }
    });
}
