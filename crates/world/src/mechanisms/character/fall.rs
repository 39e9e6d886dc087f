//! How far a falling body will get in a step. A character moves first, and would follow one that lands into the ground.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Collider;

use super::SKIN;
use super::surroundings::SWEEP;
use crate::EntityId;
use crate::core::Core;
use crate::engine::collide::{Solid, cast, widen};
use crate::engine::{ColliderKey, Moment};
use crate::entity::ids_under;
use crate::math::Vector;
use crate::query::Filter;

/// Whether a body that goes this far in a step is falling. A character's skin takes up less.
pub(super) fn is_falling(travel: Vector) -> bool {
    travel.y < -SKIN
}

/// The part of a body's `travel` that whatever is below it will cut off.
pub(super) fn shortfall(core: &Core, body: EntityId, travel: Vector) -> Vector {
    if !is_falling(travel) {
        return Vector::ZERO;
    }
    let colliders = core.engine.bodies[core.state.bodies[body].handle].colliders().iter();
    let solids = colliders.map(|&handle| &core.engine.colliders[handle]).filter(|collider| !collider.is_sensor());
    let mut cuts = Vec::new();
    solids.for_each(|collider| find_cuts(core, collider, travel, &mut cuts));
    let deepest = cuts.into_iter().min_by(|(a_keys, a), (b_keys, b)| a.y.total_cmp(&b.y).then(a_keys.cmp(b_keys)));
    deepest.map_or(Vector::ZERO, |(_, cut)| cut)
}

/// Adds how far a collider would go into each that it comes down on, after the keys of the two.
fn find_cuts(core: &Core, collider: &Collider, travel: Vector, cuts: &mut Vec<([ColliderKey; 2], Vector)>) {
    let Some(own) = ColliderKey::of(collider) else { return };
    let (search, ignored) = (core.search(), Vec::from_iter(ids_under(&core.state.ignored, own.owner)));
    let filter = Filter {
        own_body: Some(own.owner),
        ignore: &ignored,
        groups: Some(collider.collision_groups()),
        moment: Moment::Written,
        ..Filter::SOLID
    };
    let start = core.engine.collider_pose(collider, Moment::Written);
    let bounds = collider.shape().compute_aabb(&start);
    search.each_near(bounds.merged(&bounds.translated(travel)), &filter, |found| {
        let [first, second] = [own, found.key].map(|key| &core.state.bodies[key.owner]);
        if second.skin > 0.0 || core.engine.joint_lets_pass(first.handle, second.handle) {
            return;
        }
        let closing = travel - core.velocity_at(found.key.owner, bounds.center()) * core.dt();
        let (below, falling) = (Solid::of(found.collider.shape()), Solid::of(collider.shape()));
        let hit = cast(below, &widen(&found.pose), falling, &widen(&start), closing.as_dvec3(), SWEEP);
        let Some((share, gap)) = hit else { return };
        let normal = gap.normal.as_vec3();
        if normal.y > 0.0 && search.surface(&found).stops(normal, -gap.distance as f32) {
            cuts.push(([own, found.key], normal * (closing.dot(normal) * (1.0 - share as f32)).min(0.0)));
        }
    });
}
