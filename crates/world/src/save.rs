//! Snapshots in memory, the world's part of a save file, and its part of the hash.
//!
//! A save holds our own [`State`] and each body's motion, which is enough to build the physics anew
//! in any later release. Rapier's exact state goes beside it as a cache for the same build.

use std::collections::BTreeMap;
use std::sync::Arc;

use bincode::Options;
use lunge_scene::Geometry;
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, Pipeline, Tag, owner_of};
use crate::math::{Pose, Vector, stored_pose};
use crate::soundness::{self, is_pose};
use crate::world::{Scratch, State};
use crate::{EntityId, Error, ErrorCode, Result, Simulation, World};

/// Raise it when [`Engine`], or what the world keeps in rapier's structures, changes.
const ENGINE_LAYOUT: u32 = 2;

/// The whole world at one moment. Shapes and descriptions are shared, not copied.
#[derive(Clone)]
pub struct WorldSnapshot {
    state: State,
    engine: Engine,
}

/// The lasting form of a world. Its field names are part of the save format.
#[derive(Serialize, Deserialize)]
pub struct SavedWorld {
    state: State,
    motions: BTreeMap<EntityId, Motion>,
    geometries: BTreeMap<u64, Arc<Geometry>>,
}

#[derive(Serialize, Deserialize)]
struct Motion {
    #[serde(with = "stored_pose")]
    pose: Pose,
    /// Where a kinematic body is being driven to.
    #[serde(with = "stored_pose")]
    target: Pose,
    velocity: Vector,
    spin: Vector,
    asleep: bool,
}

fn motion(engine: &Engine, body: &crate::body::Body) -> Motion {
    let engine_body = &engine.bodies[body.handle];
    let moves = engine_body.is_dynamic();
    Motion {
        pose: *engine_body.position(),
        target: crate::pose::body_pose(engine_body, crate::pose::Moment::Written),
        velocity: if moves { engine_body.linvel() } else { Vector::ZERO },
        spin: if moves { engine_body.angvel() } else { Vector::ZERO },
        asleep: moves && engine_body.is_sleeping(),
    }
}

fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidSave, format!("its world is inconsistent ({what})"))
}

impl WorldSnapshot {
    /// Names the builds that can read [`WorldSnapshot::cache`].
    pub fn cache_version() -> String {
        let threads = if cfg!(feature = "parallel") { " parallel" } else { "" };
        format!("lunge {} layout {ENGINE_LAYOUT} rapier {}{threads}", env!("CARGO_PKG_VERSION"), rapier3d::VERSION)
    }

    /// Rapier's exact state, or nothing if that is larger than `most` bytes.
    pub fn cache(&self, most: usize) -> Vec<u8> {
        bincode::options().with_limit(most as u64).serialize(&self.engine).unwrap_or_default()
    }

    /// The lasting form.
    pub fn saved(&self) -> SavedWorld {
        let colliders = self.state.entities.iter().flat_map(|(_, record)| &record.desc.colliders);
        let geometries = colliders
            .filter_map(|collider| collider.shape.geometry())
            .map(|geometry| (geometry.digest(), geometry.shared().clone()));
        SavedWorld {
            state: self.state.clone(),
            motions: self.state.bodies.iter().map(|(id, body)| (id, motion(&self.engine, body))).collect(),
            geometries: geometries.collect(),
        }
    }

    /// Reads the lasting form back, with rapier's exact state if `cache` holds it. Says whether it did.
    pub fn from_saved(saved: SavedWorld, cache: Option<&[u8]>, limits: &lunge_scene::Limits) -> Result<(Self, bool)> {
        let SavedWorld { mut state, motions, geometries } = saved;
        fill_geometries(&mut state, &geometries)?;
        let is_placed = |motion: &Motion| is_pose(motion.pose) && is_pose(motion.target);
        soundness::check(&state, limits, |id| motions.get(&id).is_some_and(is_placed)).map_err(damaged)?;
        let mut world = World {
            state,
            engine: Engine::new(),
            pipeline: Pipeline::default(),
            scratch: Scratch::default(),
            limits: limits.clone(),
        };
        world.refile();
        let cached = cache.and_then(|bytes| bincode::options().with_limit(bytes.len() as u64).deserialize(bytes).ok());
        let exact = cached.is_some_and(|engine: Engine| world.adopt(engine.after_reading()));
        if !exact {
            world.rebuild(&motions)?;
        }
        Ok((Self { state: world.state, engine: world.engine }, exact))
    }

    /// The script of each entity that has one.
    pub fn scripts(&self) -> impl Iterator<Item = (EntityId, &str)> {
        self.state.entities.iter().filter_map(|(id, record)| Some((id, record.desc.script.as_deref()?)))
    }

    /// Whether it holds this entity, living or not yet forgotten.
    pub fn contains(&self, id: EntityId) -> bool {
        self.state.entities.contains(id)
    }
}

fn fill_geometries(state: &mut State, geometries: &BTreeMap<u64, Arc<Geometry>>) -> Result<()> {
    use lunge_scene::ShapeDesc;
    for id in state.entities.ids() {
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

impl World {
    /// Rebuilds the lookups, which saves leave out.
    fn refile(&mut self) {
        let state = &mut self.state;
        state
            .entities
            .iter()
            .filter(|(_, record)| record.alive)
            .for_each(|(id, record)| state.lookup.set(id, record, true));
        state.bodies.ids().into_iter().for_each(|id| state.bodies[id].joints = 0);
        for (id, joint) in self.state.joints.clone().into_iter().filter(|(_, joint)| !joint.broken) {
            self.file_joint(id, &joint);
            joint.bodies().for_each(|body| self.state.bodies[body].joints += 1);
        }
    }

    /// Takes a cached engine, if it matches the state, and finds each record's handles in it.
    fn adopt(&mut self, engine: Engine) -> bool {
        let mut state = self.state.clone();
        let mut found = 0;
        for (handle, body) in engine.bodies.iter() {
            if let Some(record) = state.bodies.get_mut(owner_of(body)) {
                (record.handle, found) = (handle, found + 1);
            }
        }
        let mut colliders: Vec<_> =
            engine.colliders.iter().filter_map(|(handle, collider)| Some((Tag::of(collider)?, handle))).collect();
        colliders.sort_unstable_by_key(|(tag, _)| *tag);
        for (tag, handle) in colliders {
            match state.entities.get_mut(tag.part) {
                Some(record) => record.colliders.push(handle),
                None => return false,
            }
        }
        for (handle, joint) in engine.joints.iter() {
            let record = state.joints.get_mut(&EntityId::from_raw(joint.data.user_data as u32));
            record.filter(|record| !record.broken).into_iter().for_each(|record| record.handle = Some(handle));
        }
        let complete = |record: &crate::entity::EntityRecord| {
            !record.alive || record.colliders.len() == record.desc.colliders.len()
        };
        let matches = found == state.bodies.len() && state.entities.iter().all(|(_, record)| complete(record));
        if matches {
            (self.state, self.engine) = (state, engine);
        }
        matches
    }

    /// Builds the physics anew from the state. Only the solver's memory of contacts is lost.
    fn rebuild(&mut self, motions: &BTreeMap<EntityId, Motion>) -> Result<()> {
        let bodies = self.state.bodies.ids();
        bodies.iter().for_each(|id| self.add_engine_body(*id, motions[id].pose));
        for id in self.entities().map(|entity| entity.id()).collect::<Vec<_>>() {
            let desc = self.state.entities[id].desc.clone();
            let shapes: Result<Vec<_>, _> =
                desc.colliders.iter().map(|collider| self.scratch.shapes.shape(&collider.shape)).collect();
            self.add_engine_colliders(id, shapes.map_err(damaged)?);
        }
        for id in bodies {
            self.apply_weight(id);
            self.filter_contacts(id);
            let (motion, record) = (&motions[&id], self.state.bodies[id].clone());
            let body = &mut self.engine.bodies[record.handle];
            body.set_next_kinematic_position(motion.target);
            body.set_linvel(motion.velocity, false);
            body.set_angvel(motion.spin, false);
            if motion.asleep {
                body.sleep();
            }
            if record.hold.is_some() {
                self.set_held(id, record.hold);
                (self.state.bodies[id].woken, self.state.bodies[id].listed) = (record.woken, true);
            }
            if record.halted {
                self.halt(id);
            }
        }
        self.state.joints.values_mut().for_each(|joint| joint.stale = true);
        self.engine.assemblies_stale = true;
        Ok(())
    }
}

impl Simulation {
    /// A copy of the whole world.
    pub fn snapshot(&self) -> WorldSnapshot {
        WorldSnapshot { state: self.state.clone(), engine: self.engine.clone() }
    }

    /// Goes back, or forward, to a snapshot.
    pub fn restore(&mut self, snapshot: &WorldSnapshot) {
        let world = &mut self.world;
        (world.state, world.engine) = (snapshot.state.clone(), snapshot.engine.clone());
        world.pipeline.forget();
        world.scratch = Scratch { shapes: std::mem::take(&mut world.scratch.shapes), ..Scratch::default() };
    }

    /// Appends all of an entity's physics that the hash covers, as named fields.
    pub fn describe_physics(&self, id: EntityId, field: &mut impl FnMut(&'static str, &dyn Fn(&mut Vec<u8>))) {
        fn bytes(value: impl Serialize) -> impl Fn(&mut Vec<u8>) {
            // Writing to a vector cannot fail.
            move |out| drop(bincode::serialize_into(out, &value))
        }
        let (state, pose) = (&self.state, self.written_pose(id));
        field("position", &bytes(pose.translation));
        field("rotation", &bytes(pose.rotation));
        if let Some(body) = state.bodies.get(id) {
            let [velocity, spin] = self.motion_of(body);
            field("velocity", &bytes(velocity));
            field("angularVelocity", &bytes(spin));
            field("pending forces", &bytes((body.pushes, body.local_pushes)));
            field("sleeping", &bytes(self.is_awake(id)));
            body.hold.iter().for_each(|hold| field("hold", &bytes(state.holds.get(hold))));
        }
        state.joints.get(&id).iter().for_each(|joint| field("joint", &bytes(joint.essence())));
        state.wheels.get(&id).iter().for_each(|wheels| field("wheels", &bytes(wheels)));
        state.vehicles.get(&id).iter().for_each(|vehicle| field("vehicle", &bytes(vehicle)));
        state.chains.get(&id).iter().for_each(|chain| field("chain", &bytes(chain)));
        state.characters.get(&id).iter().for_each(|character| field("character", &bytes(character)));
    }
}
