//! The fast bodies that may cross the path of one with `ccd`, or come upon one at rest.
//!
//! Rapier's tree has them only where they ended the step, by when a bat is past its ball.

use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::{Aabb, RigidBodyHandle};

use super::StepContext;
use crate::engine::Engine;
use crate::engine::collide::Region;
use crate::engine::scenery::upsert_leaves;
use crate::math::Vector;

/// Empty in a world with no `ccd`.
#[derive(Default)]
pub(super) struct Traffic {
    /// Those with no `ccd` of their own.
    fast: Vec<RigidBodyHandle>,
    /// Their reaches, by their places in that.
    reaches: Bvh,
    /// The slow and the sleeping bodies with `ccd` that are within those.
    pub targets: Vec<RigidBodyHandle>,
}

impl Traffic {
    /// Given all dynamic bodies that may be fast.
    pub fn of(context: &StepContext, moving: &[RigidBodyHandle]) -> Self {
        let (engine, mut traffic) = (context.engine, Self::default());
        if engine.with_ccd.is_empty() {
            return traffic;
        }
        let is_slow = |handle: RigidBodyHandle| context.stride_of(handle).is_slow();
        traffic
            .fast
            .extend(moving.iter().filter(|&&handle| !engine.bodies[handle].is_ccd_enabled() && !is_slow(handle)));
        if traffic.fast.is_empty() {
            return traffic;
        }
        let leaves = traffic.fast.iter().map(|&handle| reach_of(context, handle));
        upsert_leaves(&mut traffic.reaches, (0..).zip(leaves).collect());

        let is_target = |&handle: &RigidBodyHandle| {
            let body = &engine.bodies[handle];
            body.is_dynamic()
                && body.is_enabled()
                && is_slow(handle)
                && traffic.reaches.intersect_aabb(&reach_of(context, handle)).next().is_some()
        };
        let with_ccd = engine.with_ccd.iter().map(|&(slot, age)| RigidBodyHandle::from_raw_parts(slot, age));
        traffic.targets = with_ccd.filter(is_target).collect();
        traffic
    }

    /// The fast bodies that may come into a region.
    pub fn near(&self, region: &Region) -> impl Iterator<Item = RigidBodyHandle> {
        let meets = region.test();
        self.reaches.leaves(move |node| meets(&node.aabb())).map(|leaf| self.fast[leaf as usize])
    }
}

/// All that a body can have touched in the step, whichever way it bounced.
fn reach_of(context: &StepContext, handle: RigidBodyHandle) -> Aabb {
    let stride = context.stride_of(handle);
    let center = context.engine.bodies[handle].mass_properties().local_mprops.local_com;
    let start = context.engine.tracks.of(handle).pose * center;
    Aabb::from_half_extents(start, Vector::splat(stride.extent.radius + stride.travel))
}

impl Engine {
    pub fn set_ccd(&mut self, handle: RigidBodyHandle, is_on: bool) {
        self.bodies[handle].enable_ccd(is_on);
        if is_on {
            self.with_ccd.insert(handle.into_raw_parts());
        } else {
            self.with_ccd.remove(&handle.into_raw_parts());
        }
    }
}
