//! The world's state, and the two types that hold it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use lunge_scene::{Limits, Meta};
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::chain::ChainState;
use crate::character::CharacterState;
use crate::engine::{Engine, Pipeline};
use crate::entity::{EntityRecord, Lookup};
use crate::hold::HoldState;
use crate::joint::{JointState, Jump};
use crate::math;
use crate::touch::Listener;
use crate::wheel::{VehicleState, WheelState};
use crate::{EntityId, HoldId, IdMap, Result, Vec3};

/// How often something was quietly refused or limited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Counters {
    /// Pushes on a body that is kinematic, static or gone: `unwired.body_push`.
    pub unwired_pushes: u64,
    /// Steps in which a body was held to `meta.maxSpeed`, summed over bodies: `clamped.speed`.
    pub clamped_speeds: u64,
    /// Steps that a body did not finish, having hit more things in them than can be followed: `clamped.travel`.
    pub clamped_travels: u64,
    /// Substeps that jointed assemblies took over `meta.substeps`, summed over assemblies and steps.
    pub extra_substeps: u64,
}

/// All that the next step depends on, apart from the [`Engine`].
///
/// Save files store it by field name: never rename a field here or in the types below it, and give
/// a new one a default. Skipped fields are rebuilt by `save.rs`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    pub meta: Meta,
    pub steps: u64,
    pub last_id: u32,
    pub last_hold: u32,
    pub counters: Counters,
    /// A layer's index is its bit in collision masks.
    pub layers: Vec<String>,
    pub entities: IdMap<EntityRecord>,
    pub living: usize,
    /// Dead entities that still answer, with the step count at their death.
    pub lingering: Vec<(EntityId, u64)>,
    /// Destroyed since the host last asked.
    pub destroyed: Vec<EntityId>,
    #[serde(skip)]
    pub lookup: Lookup,

    pub bodies: IdMap<Body>,
    /// Bodies with something to hand to the engine before the next step.
    pub pushed: Vec<EntityId>,
    /// Kinematic bodies driven for the next step, and in the last.
    pub driving: Vec<EntityId>,
    pub driven: Vec<EntityId>,
    /// Both orders of each pair.
    pub ignored: BTreeSet<(EntityId, EntityId)>,
    /// Jointed bodies that have jumped since the last step, and their poses before that.
    pub jumps: BTreeMap<EntityId, Jump>,
    pub listeners: BTreeMap<EntityId, Listener>,
    pub holds: BTreeMap<HoldId, HoldState>,

    pub joints: BTreeMap<EntityId, JointState>,
    /// Broken since the last step, and not yet reported.
    pub broken: Vec<EntityId>,
    /// The wheels of each body that has any.
    pub wheels: BTreeMap<EntityId, Vec<WheelState>>,
    pub vehicles: BTreeMap<EntityId, VehicleState>,
    pub chains: BTreeMap<EntityId, ChainState>,
    pub characters: BTreeMap<EntityId, CharacterState>,
}

impl State {
    #[inline]
    pub fn living_record(&self, id: EntityId) -> Option<&EntityRecord> {
        self.entities.get(id).filter(|record| record.alive)
    }

    #[inline]
    pub fn is_alive(&self, id: EntityId) -> bool {
        self.living_record(id).is_some()
    }
}

/// Buffers and caches that change no result.
#[derive(Default)]
pub(crate) struct Scratch {
    pub shapes: crate::shapes::ShapeCache,
    pub fresh: std::cell::RefCell<crate::query::FreshTree>,
    pub query_work: std::cell::Cell<u64>,
    pub tyres: Vec<crate::wheel::Tyre>,
    pub chain: crate::chain::Workspace,
    pub crowding: crate::spawn::Crowding,
    /// Where moving bodies were before the last step, for drawing between steps.
    pub previous: rustc_hash::FxHashMap<EntityId, math::Pose>,
}

/// The entities of a running scene and their physics.
///
/// Units are metres, kilograms, seconds and radians; +Y is up and an entity's forward is -Z.
pub struct World {
    pub(crate) state: State,
    pub(crate) engine: Engine,
    pub(crate) pipeline: Pipeline,
    pub(crate) scratch: Scratch,
    pub(crate) limits: Limits,
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("entities", &self.state.living).finish_non_exhaustive()
    }
}

impl World {
    /// In m/s².
    pub fn gravity(&self) -> Vec3 {
        self.state.meta.gravity
    }

    /// Sets gravity, in m/s². A change wakes every body.
    pub fn set_gravity(&mut self, gravity: Vec3) -> Result<()> {
        math::place(gravity, "gravity")?;
        if gravity != self.state.meta.gravity {
            self.state.meta.gravity = gravity;
            self.add_work(self.state.bodies.len());
            self.state.bodies.ids().into_iter().for_each(|id| self.wake(id));
        }
        Ok(())
    }

    pub(crate) fn dt(&self) -> f32 {
        (1.0 / self.state.meta.tick_rate) as f32
    }

    /// Notes work whose size a script chose, for the host to charge to its budget.
    pub(crate) fn add_work(&self, units: usize) {
        self.scratch.query_work.set(self.scratch.query_work.get() + units as u64);
    }
}

/// A [`World`] as its host holds it.
pub struct Simulation {
    pub(crate) world: World,
}

impl Simulation {
    /// An empty world that steps on up to `threads` threads.
    pub fn new(meta: Meta, limits: Limits, threads: usize) -> Result<Self> {
        let state = State { meta, ..State::default() };
        Ok(Self {
            world: World {
                state,
                engine: Engine::new(),
                pipeline: Pipeline::new(threads)?,
                scratch: Scratch::default(),
                limits,
            },
        })
    }

    /// The settings of the run.
    pub fn meta(&self) -> &Meta {
        &self.state.meta
    }

    /// What was refused or limited so far.
    pub fn counters(&self) -> Counters {
        self.state.counters
    }

    /// How many entities live.
    pub fn living(&self) -> usize {
        self.state.living
    }

    /// The work that queries and bulk changes did since the last call, in budget units.
    #[inline]
    pub fn take_work(&self) -> u64 {
        self.scratch.query_work.take()
    }
}

impl Deref for Simulation {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Simulation {
    #[inline]
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}
