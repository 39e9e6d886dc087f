//! Hits in a save.

use super::Hit;
use crate::{EntityId, stored};

stored! {
    pub(crate) struct SavedHit for Hit {
        entity: EntityId,
        part: EntityId,
        point: [f32; 3],
        normal: [f32; 3],
        distance: f32,
    }
}
