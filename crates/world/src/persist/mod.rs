//! Snapshots in memory, the world's part of a save file, and its part of the hash.
//!
//! A save holds our own state and each body's motion, which is enough to build the physics anew
//! in any later release. Rapier's exact state goes beside it as a cache for the same build.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_scene::{Geometry, Limits, ShapeDesc};
use serde::{Deserialize, Serialize};

use crate::body::SavedWrench;
use crate::core::{Core, SavedCore, SavedMotion, Scratch, State};
use crate::engine::{Engine, PackedEngine, Pipeline};
use crate::mechanisms::{HashFields, Mechanisms, SavedMechanisms};
use crate::touch::{Listeners, SavedListeners, Witness};
use crate::{EntityId, Error, ErrorCode, Result, Stored};

/// Raise it when [`Engine`], or what the world keeps in rapier's structures, changes.
const ENGINE_LAYOUT: u32 = 19;

/// Its shapes and trees are in the cache too. It does not tell its version, so the manifest pins it.
const PARRY_VERSION: &str = "0.31.1";

/// The whole world at one moment. Shapes and descriptions are shared, not copied.
pub struct WorldSnapshot {
    state: State,
    engine: PackedEngine,
    mechanisms: Mechanisms,
    listeners: Listeners,
    /// Not saved.
    witness: Option<Witness>,
}

/// The world's part of a save file.
#[derive(Serialize, Deserialize)]
pub struct SavedWorld {
    state: SavedState,
    motions: BTreeMap<EntityId, SavedMotion>,
    geometries: BTreeMap<u64, Arc<Geometry>>,
}

#[derive(Serialize, Deserialize)]
struct SavedState {
    #[serde(flatten)]
    core: SavedCore,
    #[serde(flatten)]
    listeners: SavedListeners,
    #[serde(flatten)]
    mechanisms: SavedMechanisms,
}

fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidSave, format!("its world is inconsistent ({what})"))
}

impl SavedWorld {
    fn of(state: &State, engine: &Engine, mechanisms: &Mechanisms, listeners: &Listeners) -> Self {
        let colliders = state.entities.records.iter().flat_map(|(_, record)| &record.desc.colliders);
        let geometries = colliders.filter_map(|collider| collider.shape.geometry());
        Self {
            state: SavedState {
                core: Stored::store(state),
                listeners: Stored::store(listeners),
                mechanisms: Stored::store(mechanisms),
            },
            motions: state.bodies.iter().map(|(id, body)| (id, SavedMotion::of(&engine.bodies[body.handle]))).collect(),
            geometries: geometries.map(|geometry| (geometry.digest(), geometry.shared().clone())).collect(),
        }
    }
}

impl WorldSnapshot {
    pub(crate) fn of(core: &Core, mechanisms: &Mechanisms, listeners: &Listeners, witness: &Option<Witness>) -> Self {
        let Core { state, engine, pipeline: _, scratch, limits: _ } = core;
        Self {
            state: state.clone(),
            engine: engine.pack(&scratch.spare),
            mechanisms: mechanisms.clone(),
            listeners: listeners.clone(),
            witness: witness.clone(),
        }
    }

    pub(crate) fn restore(
        &self,
        core: &mut Core,
        live_mechanisms: &mut Mechanisms,
        live_listeners: &mut Listeners,
        live_witness: &mut Option<Witness>,
    ) {
        let Self { state, engine, mechanisms, listeners, witness } = self;
        core.state = state.clone();
        core.engine = engine.unpack();
        core.pipeline.forget();
        let Scratch { shapes, spare, .. } = std::mem::take(&mut core.scratch);
        core.scratch = Scratch { shapes, spare, ..Scratch::default() };
        *live_mechanisms = mechanisms.clone();
        *live_listeners = listeners.clone();
        if let Some(live) = live_witness {
            *live = witness.clone().unwrap_or_else(|| Witness::arriving_late(core));
        }
    }

    /// Names the builds that can read [`WorldSnapshot::cache`].
    pub fn cache_version() -> String {
        let (lunge, rapier) = (env!("CARGO_PKG_VERSION"), rapier3d::VERSION);
        format!("lunge {lunge} layout {ENGINE_LAYOUT} rapier {rapier} parry {PARRY_VERSION}")
    }

    /// Rapier's exact state, or nothing if that is larger than `most` bytes.
    pub fn cache(&self, most: usize) -> Vec<u8> {
        self.engine.unpack().to_cache(most)
    }

    /// How many entities it holds, living or not yet forgotten.
    pub fn entity_count(&self) -> usize {
        self.state.entities.records.len()
    }

    /// As a save file holds it.
    pub fn saved(&self) -> SavedWorld {
        let Self { state, engine, mechanisms, listeners, witness: _ } = self;
        SavedWorld::of(state, &engine.unpack(), mechanisms, listeners)
    }

    /// Reads that back, with rapier's exact state if `cache` holds it. Says whether it did.
    pub fn from_saved(saved: SavedWorld, cache: Option<&[u8]>, limits: &Limits) -> Result<(Self, bool)> {
        let SavedWorld { state: SavedState { core, listeners, mechanisms }, motions, geometries } = saved;
        let (mut state, mut listeners, mut mechanisms) = (core.restore(), listeners.restore(), mechanisms.restore());
        fill_geometries(&mut state, &geometries)?;
        state.after_loading(&motions, limits).map_err(damaged)?;
        listeners.after_loading(&state.entities).map_err(damaged)?;
        mechanisms.validate(&state).map_err(damaged)?;

        let mut core = Core::new(state, Pipeline::default(), limits.clone());
        let is_exact = cache.and_then(Engine::from_cache).is_some_and(|engine| core.adopt(engine));
        if !is_exact {
            core.rebuild(&motions).map_err(damaged)?;
        }
        core.park_shapes().map_err(damaged)?;
        mechanisms.after_loading(&mut core, is_exact);
        let engine = core.engine.pack(&core.scratch.spare);
        Ok((Self { state: core.state, engine, mechanisms, listeners, witness: None }, is_exact))
    }

    /// The script of each entity that has one.
    pub fn scripts(&self) -> impl Iterator<Item = (EntityId, &str)> {
        self.state.entities.records.iter().filter_map(|(id, record)| Some((id, record.desc.script.as_deref()?)))
    }

    /// Whether it holds this entity, living or not yet forgotten.
    pub fn contains(&self, id: EntityId) -> bool {
        self.state.entities.records.contains(id)
    }
}

fn fill_geometries(state: &mut State, geometries: &BTreeMap<u64, Arc<Geometry>>) -> Result<()> {
    for id in state.entities.records.ids() {
        for collider in &mut Arc::make_mut(&mut state.entities[id].desc).colliders {
            let Some(geometry) = collider.shape.geometry_mut() else { continue };
            geometry.fill(geometries.get(&geometry.digest()).ok_or_else(|| damaged("a mesh is missing"))?.clone());
            match &collider.shape {
                ShapeDesc::Hull(geometry) => geometry.check_hull(),
                ShapeDesc::Heightfield { geometry, columns, .. }
                    if *columns < 2 || geometry.vertices.len() / columns < 2 =>
                {
                    Err("a heightfield is too small".into())
                }
                shape => shape.geometry().map_or(Ok(()), |geometry| geometry.check_mesh()),
            }
            .map_err(damaged)?;
        }
    }
    Ok(())
}

/// All that the next step depends on, for a hash. A mesh counts by its digest.
pub(crate) fn outline(core: &Core, mechanisms: &Mechanisms, listeners: &Listeners) -> (SavedWorld, u64) {
    let mut state = core.state.clone();
    // A script's path depends on where the project's root is.
    for id in state.entities.records.ids() {
        let desc = &mut state.entities[id].desc;
        if let Some(name) = desc.script.as_deref().and_then(|path| Some(path.rsplit_once('/')?.1.to_owned())) {
            Arc::make_mut(desc).script = Some(name);
        }
    }
    let saved = SavedWorld::of(&state, &core.engine, mechanisms, listeners);
    (SavedWorld { geometries: BTreeMap::new(), ..saved }, xxhash_rust::xxh3::xxh3_64(&core.engine.outline()))
}

pub(crate) fn hash_entity(
    core: &Core,
    mechanisms: &Mechanisms,
    id: EntityId,
    field: &mut dyn FnMut(&'static str, &[u8]),
) {
    let (mut fields, pose) = (HashFields::new(field), core.written_pose(id));
    fields.add("position", pose.translation.to_array());
    fields.add("rotation", pose.rotation.to_array());
    if let Some(body) = core.state.bodies.get(id) {
        let [velocity, spin] = core.weighed_motion(id);
        fields.add("velocity", velocity.to_array());
        fields.add("angularVelocity", spin.to_array());
        fields.add("pending forces", [&body.pushes, &body.local_pushes].map(SavedWrench::store));
        fields.add("sleeping", core.is_awake(id));
    }
    if core.state.entities[id].desc.disabled {
        fields.add("enabled", false);
    }
    mechanisms.hash(core, id, &mut fields);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_names_the_pinned_parry_and_no_feature() {
        let pinned = format!("\"={PARRY_VERSION}\"");
        let manifest = include_str!("../../Cargo.toml");
        assert!(
            manifest
                .split("parry3d")
                .nth(1)
                .is_some_and(|rest| rest.lines().take(2).any(|line| line.contains(&pinned)))
        );
        assert!(
            WorldSnapshot::cache_version().ends_with(&format!("rapier {} parry {PARRY_VERSION}", rapier3d::VERSION))
        );
    }
}
