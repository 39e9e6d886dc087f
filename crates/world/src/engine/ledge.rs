//! How much of a body has yet to come through a one-way collider.

use rapier3d::prelude::{Collider, ColliderSet, InteractionGroups, RigidBodySet};

use super::collide::{DPose3, DVec3, Solid, Tolerance, cast, nearest, widen};
use super::surface::SHALLOW;
use super::{ColliderKey, Traits};

/// A one-way collider, and the plane in which something meets it. All is in the world.
pub(crate) struct Ledge<'a> {
    solid: Solid<'a>,
    groups: InteractionGroups,
    pose: DPose3,
    point: DVec3,
    outwards: DVec3,
}

impl<'a> Ledge<'a> {
    /// `None` if the collider is not one-way.
    pub fn new(collider: &'a Collider, pose: DPose3, point: DVec3, outwards: DVec3) -> Option<Self> {
        let (shape, groups) = (collider.shape(), collider.collision_groups());
        Traits::ONE_WAY.on(collider).then(|| Self { solid: Solid::of(shape), groups, pose, point, outwards })
    }

    /// In metres: how far a shape reaches behind the plane, if it is in the ledge or under it. One that hangs down beside it
    /// gives 0.
    pub fn depth_of(&self, solid: Solid, pose: &DPose3) -> f64 {
        let depth = solid.depth_below(pose, self.point, self.outwards);
        let is_in = || nearest(self.solid, &self.pose, solid, pose, -f64::from(SHALLOW)).is_some();
        let tolerance = Tolerance { touch: 1e-5, graze: SHALLOW.into() };
        let is_under = || cast(self.solid, &self.pose, solid, pose, self.outwards * depth, tolerance).is_some();
        if depth > f64::from(SHALLOW) && (is_in() || is_under()) { depth } else { 0.0 }
    }

    /// The same for all of a dynamic body but the very point of contact, which is on `met`, at `pose`.
    pub fn depth_of_body(&self, bodies: &RigidBodySet, colliders: &ColliderSet, met: &Collider, pose: &DPose3) -> f64 {
        let own = Solid::of(met.shape()).overhang(pose, self.point, self.outwards);
        let body = met.parent().map(|body| &bodies[body]).filter(|body| body.is_dynamic());
        let Some((body, in_body)) = body.zip(met.position_wrt_parent()) else { return own };
        let others = body.colliders().iter().map(|&handle| &colliders[handle]).filter(|other| {
            ColliderKey::of(other).is_some_and(|key| Some(key) != ColliderKey::of(met))
                && !other.is_sensor()
                && other.collision_groups().test(self.groups)
        });
        let depths = others.filter_map(|other| {
            let pose = pose * widen(&in_body.inv_mul(other.position_wrt_parent()?));
            Some(self.depth_of(Solid::of(other.shape()), &pose))
        });
        depths.fold(own, f64::max)
    }
}
