//! Bodies that went right through a sensor within one step.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::prelude::RigidBodyHandle;

use crate::World;
use crate::engine::Tag;
use crate::engine::collide::{DPose3, Region, Solid, Tolerance, cast, nearest, widen};
use crate::query::Sieve;

impl World {
    /// Adds each sensor and solid, one of them the body's, that met on its way from corner to corner.
    pub(super) fn find_passages(&self, handle: RigidBodyHandle, corners: &[DPose3], found: &mut Vec<[Tag; 2]>) {
        let tolerance = Tolerance { touch: 1e-6, graze: 0.0 };
        for collider in self.engine.bodies[handle].colliders().iter().map(|&collider| &self.engine.colliders[collider])
        {
            let Some((tag, in_body)) = Tag::of(collider).zip(collider.position_wrt_parent().map(widen)) else {
                continue;
            };
            let (own, solids, groups) =
                (Solid::of(collider.shape()), collider.is_sensor(), Some(collider.collision_groups()));
            let sieve = Sieve { own_body: Some(tag.owner), solids, sensors: !solids, groups, ..Sieve::SOLID };
            for leg in corners.windows(2) {
                let [from, to] = [leg[0] * in_body, leg[1] * in_body];
                let region = Region::swept(own.bounds(&from), own.bounds(&to), 0.0);
                let meets = region.test();
                self.each_candidate(
                    &sieve,
                    |bounds: Aabb| meets(&bounds),
                    |other| {
                        let (solid, pose) = (Solid::of(other.collider.shape()), widen(&other.pose));
                        if cast(solid, &pose, own, &from, to.translation - from.translation, tolerance).is_some()
                            && nearest(solid, &pose, own, &(corners[0] * in_body), 0.0).is_none()
                        {
                            found.push([tag, other.tag]);
                        }
                    },
                );
            }
        }
    }
}
