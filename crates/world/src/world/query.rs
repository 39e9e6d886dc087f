//! Ray casts, shape casts and overlaps, of the world as it is at the call.

use super::World;
use crate::query::{Hit, QueryFilter, QueryShape};
use crate::{EntityId, Result, Vec3};

impl World {
    /// The nearest hit of a ray within `max_distance` metres. Colliders that contain `origin` are skipped.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        self.core.search().raycast(origin, direction, max_distance, filter)
    }

    /// The distance alone of [`World::raycast`], which is quicker.
    #[inline(always)]
    pub fn raycast_distance(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<f32>> {
        self.core.search().raycast_distance(origin, direction, max_distance, filter)
    }

    /// Every collider that a ray enters, nearest first.
    pub fn raycast_all(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Vec<Hit>> {
        self.core.search().raycast_all(origin, direction, max_distance, filter)
    }

    /// The first thing that `shape` meets, moved from `origin`. Colliders that contain `origin` are skipped.
    pub fn shapecast(
        &self,
        shape: &QueryShape,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        self.core.search().shapecast(shape, origin, direction, max_distance, filter)
    }

    /// The owners of the bodies that `shape` overlaps at `position`, in creation order.
    pub fn overlap(&self, shape: &QueryShape, position: Vec3, filter: &QueryFilter) -> Result<Vec<EntityId>> {
        self.core.search().overlap(shape, position, filter)
    }
}
