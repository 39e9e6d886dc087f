//! How finely rapier solves each set of jointed bodies. The joints work it out.

use serde::{Deserialize, Serialize};

use crate::EntityId;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Assembly {
    pub bodies: Vec<EntityId>,
    pub joints: Vec<EntityId>,
    /// From its masses alone, which is known before any load is.
    pub least_strain: f32,
    /// How much a strain matters: its number of joints, and more if they are short.
    pub length: f32,
    /// In a step.
    pub passes: usize,
    /// The substeps that its scene asks for.
    pub fixed: Option<usize>,
    /// Over `meta.substeps`, as rapier was last told.
    pub extra: usize,
    /// The most that `extra` may become by itself.
    pub most_extra: usize,
}
