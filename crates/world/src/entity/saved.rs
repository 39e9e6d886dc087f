//! Entities in a save.

use std::sync::Arc;

use lunge_scene::{EntityDesc, Limits};

use super::{Entities, EntityRecord};
use crate::math::is_pose;
use crate::stored::{StoredPose, Validity, require};
use crate::{EntityId, stored};

stored! {
    pub(crate) struct SavedEntity for EntityRecord {
        desc: Arc<EntityDesc>,
        parent: Option<EntityId>,
        body: Option<EntityId>,
        alive: bool,
        local: StoredPose,
    }
    rebuilt { is_active: true, colliders: Default::default(), parked: None }
}

impl Entities {
    /// Checks what was read from a save, and rebuilds the lookup.
    pub fn after_loading(&mut self, limits: &Limits) -> Validity {
        require(self.living == self.all_living().count(), "the count of entities")?;
        for (id, record) in self.records.iter() {
            // What is dead keeps its depth below a parent that may since have been moved down.
            let deepest = if record.alive { limits.nesting } else { 2 * limits.nesting };
            require(id.raw() <= self.last_id && self.lineage(id).nth(deepest).is_none(), "an entity's id or parent")?;
            let substeps = record.desc.joint.as_ref().and_then(|joint| joint.substeps);
            require(substeps.is_none_or(|substeps| substeps <= limits.substeps), "a joint's substeps")?;
            record.desc.implausible_part().map_or(Ok(()), Err)?;
            if record.alive {
                require(record.parent.is_none_or(|parent| self.is_alive(parent)), "an entity's parent")?;
                require(is_pose(record.local), "an entity's pose")?;
                self.lookup.insert(id, record);
            }
        }
        for id in self.records.ids() {
            let is_active = self.lineage(id).all(|above| self.get(above).is_none_or(|record| !record.desc.disabled));
            self[id].is_active = is_active;
        }
        require(self.recently_destroyed.iter().all(|&(id, _)| !self.is_alive(id)), "a dead entity")
    }
}
