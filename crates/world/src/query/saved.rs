//! Hits in a save.

use super::Hit;
use crate::stored::is_default;
use crate::{EntityId, stored};

stored! {
    pub(crate) struct SavedHit for Hit {
        entity: EntityId,
        part: EntityId,
        point: [f32; 3],
        normal: [f32; 3],
        distance: f32,
        #[serde(default, skip_serializing_if = "is_default")]
        collider: u32,
        #[serde(default, skip_serializing_if = "is_default")]
        triangle: Option<u32>,
    }
}
