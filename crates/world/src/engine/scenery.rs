//! The solid colliders of static and kinematic bodies, in a tree of their own.
//!
//! Rapier's tree cannot be read during its step, and is mostly moving bodies. This one lets a body ask
//! cheaply whether any scenery lies on its path, and a contact whether it is on a seam.

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::prelude::{Collider, ColliderHandle, ColliderSet, RigidBody, RigidBodySet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::collide::{DPose3, DVec3, Region, Seam, Solid, widen};
use super::{ColliderKey, Engine, Traits};
use super::{IgnoredPairs, Moment, body_pose};
use crate::math::{Pose, Vector};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scenery {
    /// By collider slot. A driven collider's leaf covers its whole step.
    tree: Bvh,
}

/// A moving collider, and the collider of the scenery that it is near.
pub(super) struct Meeting<'a> {
    pub bodies: &'a RigidBodySet,
    pub colliders: &'a ColliderSet,
    pub ignored: &'a IgnoredPairs,
    pub ground: ColliderHandle,
    pub mover: ColliderHandle,
}

/// The point of a body, in its own frame, that goes straight from one pose to the next. For a driven one that is whichever
/// of its origin and its centre of mass goes less far, so that a bat swings about its handle.
pub(super) fn pivot_of(body: &RigidBody, [from, to]: [&Pose; 2]) -> Vector {
    let center = body.mass_properties().local_mprops.local_com;
    let is_swung = body.is_kinematic()
        && from.rotation != to.rotation
        && from.translation.distance(to.translation) < (from * center).distance(to * center);
    if is_swung { Vector::ZERO } else { center }
}

/// All the space that a collider covers between where its body is and where it is being driven.
pub(crate) fn swept_bounds(collider: &Collider, body: &RigidBody) -> Aabb {
    let in_body = collider.position_wrt_parent().copied().unwrap_or_default();
    let [from, to] = [Moment::Actual, Moment::Written].map(|moment| *body_pose(body, moment));
    let bounds = collider.shape().compute_aabb(&(to * in_body));
    if from == to {
        return bounds;
    }
    // The most that a turning point strays from the line between its ends.
    let bulge = (1.0 - from.rotation.dot(to.rotation).abs()).max(0.0);
    let center = pivot_of(body, [&from, &to]);
    let radius = Solid::of(collider.shape()).radius_about(in_body.inverse_transform_point(center).as_dvec3()) as f32;
    bounds.merged(&collider.shape().compute_aabb(&(from * in_body))).loosened(bulge * radius)
}

/// Adds leaves with distinct numbers to a tree, or moves them.
pub(super) fn upsert_leaves(tree: &mut Bvh, leaves: Vec<(u32, Aabb)>) {
    // Building at once gives a better tree, but parry's builder takes one or two leaves to be numbered from 0.
    if tree.is_empty() && leaves.len() > 2 {
        *tree =
            Bvh::from_iter(BvhBuildStrategy::Binned, leaves.into_iter().map(|(leaf, bounds)| (leaf as usize, bounds)));
    } else {
        for (leaf, bounds) in leaves {
            tree.reinsert_or_update_with_change_detection(bounds, leaf, 0.0);
        }
    }
}

impl Engine {
    /// Takes in the scenery that was added or moved since the last step.
    pub fn update_scenery(&mut self) {
        let (tree, mut leaves) = (&mut self.scenery.tree, Vec::new());
        for &handle in &self.moved {
            let Some(collider) = self.colliders.get(handle).filter(|collider| !collider.is_sensor()) else { continue };
            if let Some(body) = collider.parent().map(|body| &self.bodies[body]).filter(|body| !body.is_dynamic()) {
                leaves.push((handle.into_raw_parts().0, swept_bounds(collider, body)));
            }
        }
        leaves.sort_unstable_by_key(|(slot, _)| *slot);
        leaves.dedup_by_key(|(slot, _)| *slot);
        upsert_leaves(tree, leaves);
    }
}

impl Scenery {
    pub(super) fn remove(&mut self, collider: ColliderHandle) {
        self.tree.remove(collider.into_raw_parts().0);
    }

    /// The colliders that may be in a region of the world, in no fixed order.
    #[inline]
    pub(super) fn near<'a>(
        &'a self,
        region: &'a Region,
        colliders: &'a ColliderSet,
    ) -> impl Iterator<Item = (&'a Collider, ColliderHandle)> {
        let meets = region.test();
        self.tree.leaves(move |node| meets(&node.aabb())).filter_map(|slot| colliders.get_unknown_gen(slot))
    }

    /// Whether a ball of this radius may meet any between two points. A static mesh's own bounds do not count.
    pub(super) fn lies_along(
        &self,
        path: [DVec3; 2],
        radius: f64,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
    ) -> bool {
        self.near(&Region::along(path, radius), colliders).any(|(collider, _)| {
            let pose = widen(collider.position());
            // What is driven was elsewhere for most of the step.
            collider.parent().is_some_and(|body| !bodies[body].is_fixed())
                || Solid::of(collider.shape()).lies_along(path.map(|point| pose.inverse_transform_point(point)), radius)
        })
    }

    /// Whether other scenery makes this contact, which is in the ground's frame, a seam.
    #[inline]
    pub(super) fn hides(
        &self,
        meeting: &Meeting,
        point: DVec3,
        normal: DVec3,
        mover_pose: impl Fn() -> DPose3,
    ) -> bool {
        if self.tree.leaf_count() < 2 {
            return false;
        }
        let (ground, mover) = (&meeting.colliders[meeting.ground], &meeting.colliders[meeting.mover]);
        let is_static = |collider: &Collider| collider.parent().is_some_and(|body| meeting.bodies[body].is_fixed());
        let owners = |other| Some((ColliderKey::of(mover)?.owner, ColliderKey::of(other)?.owner));
        let pose = widen(ground.position());
        let about = |point: DVec3| Region::around([point; 2], Seam::REACH);
        let (region, mut neighbours) = (about(pose * point), SmallVec::<[_; 4]>::new());
        for (other, handle) in self.near(&region, meeting.colliders) {
            if handle != meeting.ground
                && !Traits::ONE_WAY.on(other)
                && (other.parent() == ground.parent() || (is_static(other) && is_static(ground)))
                && other.collision_groups().test(mover.collision_groups())
                && owners(other).is_some_and(|owners| !meeting.ignored.contains(&owners))
            {
                let pose = pose.inv_mul(&widen(other.position()));
                let region = about(pose.inverse_transform_point(point));
                Solid::of(other.shape()).each_piece(&region, |piece| neighbours.push(piece.at(&pose)));
            }
        }
        let solids = || [ground, mover].map(|collider| Solid::of(collider.shape()));
        // A mesh leaves out its own inner edges, unless it is the smaller of the two.
        let has_inner_edges =
            || !ground.shape().is_convex() && matches!(solids(), [own, other] if !own.is_ground_for(&other));
        if neighbours.is_empty() && !has_inner_edges() {
            return false;
        }
        let ([ground, mover], mover_pose) = (solids(), mover_pose());
        let mut own = SmallVec::<[_; 4]>::new();
        ground.each_piece(&about(point), |piece| own.push(piece));
        let depth_below = |point, up| mover.overhang(&mover_pose, point, up);
        Seam { own: &own, neighbours: &neighbours }.hides(point, normal, mover_pose * mover.core().0, depth_below)
    }
}
