//! The core of a world: its entities, their bodies, and the engine that moves them. It knows no mechanism.

mod bodies;
mod change;
mod colliders;
mod crowding;
mod describe;
mod destroy;
mod pose;
mod rebuild;
mod saved;
mod sleep;
mod spawn;
mod step;
mod surfaces;
mod weight;

use std::collections::BTreeMap;

use lunge_scene::{Limits, Meta};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::change::Change;
pub(crate) use self::saved::{SavedCore, SavedMotion};
pub(crate) use self::spawn::{Problems, StagedCore};
use crate::body::Body;
use crate::body::shapes::ShapeCache;
use crate::engine::{Engine, IgnoredPairs, Pipeline, SpareBuffer};
use crate::entity::{Entities, Layers};
use crate::math::{self, Pose, Vector};
use crate::query::{Search, SharedFreshTree, Work};
use crate::{EntityId, IdMap};

/// How often something was quietly refused or limited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Counters {
    /// Pushes on a body that is kinematic, static or gone: `unwired.body_push`.
    pub unwired_pushes: u64,
    /// Steps in which a body was held to `meta.maxSpeed`, summed over bodies: `clamped.speed`.
    pub clamped_speeds: u64,
    /// Steps that a body waited out, having hit too many things or a jointed part of a pile: `clamped.travel`.
    pub clamped_travels: u64,
    /// Substeps that jointed assemblies took over `meta.substeps`, summed over assemblies and steps.
    pub extra_substeps: u64,
}

/// All of the core that the next step depends on, apart from the [`Engine`].
#[derive(Clone, Default)]
pub(crate) struct State {
    pub meta: Meta,
    pub steps: u64,
    pub counters: Counters,
    pub layers: Layers,
    pub entities: Entities,
    pub bodies: IdMap<Body>,
    /// Bodies with something to hand to the engine before the next step.
    pub pushed: Vec<EntityId>,
    /// Kinematic bodies driven for the next step, and in the last.
    pub driving: Vec<EntityId>,
    pub driven: Vec<EntityId>,
    pub ignored: IgnoredPairs,
    /// Jointed bodies that have jumped since the last step.
    pub jumps: BTreeMap<EntityId, Jump>,
    /// Bodies whose attached entities changed since they were last weighed, and whether their points then keep their velocities.
    pub unweighed: BTreeMap<EntityId, bool>,
    /// Attached entities that were left as static bodies since the last step: the velocity of their origin, and their spin.
    pub let_go: BTreeMap<EntityId, [Vector; 2]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Jump {
    /// Where the body was after the last step.
    pub from: Pose,
}

/// Buffers and caches that change no result.
#[derive(Default)]
pub(crate) struct Scratch {
    pub shapes: ShapeCache,
    pub spare: SpareBuffer,
    pub fresh: SharedFreshTree,
    pub work: Work,
    pub crowding: crowding::Crowding,
    /// Within a step: the velocities of the bodies that were driven in the one before, sorted.
    pub earlier_driven: Vec<(EntityId, Vector)>,
    /// Within a step, in creation order.
    pub treads: Vec<Tread>,
    /// Within a step: each character with the dynamic body that it stands on, unless it is pinned there.
    pub riders: IgnoredPairs,
}

/// A character that kept its feet through a step.
#[derive(Clone, Copy)]
pub(crate) struct Tread {
    pub character: EntityId,
    /// The owner of the body that it stood on as that began.
    pub ground: EntityId,
    /// In the world, of the highest point that it stood on.
    pub height: f32,
}

pub(crate) struct Core {
    pub state: State,
    pub engine: Engine,
    pub pipeline: Pipeline,
    pub scratch: Scratch,
    pub limits: Limits,
}

impl std::fmt::Debug for Core {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("entities", &self.state.entities.living).finish_non_exhaustive()
    }
}

impl Core {
    /// Its engine starts empty.
    pub fn new(state: State, pipeline: Pipeline, limits: Limits) -> Self {
        Self { state, engine: Engine::new(), pipeline, scratch: Scratch::default(), limits }
    }

    pub fn dt(&self) -> f32 {
        (1.0 / self.state.meta.tick_rate) as f32
    }

    pub fn gravity(&self) -> Vector {
        math::to_glam(self.state.meta.gravity)
    }

    /// Against gravity: a unit vector, or zero where there is none.
    pub fn up(&self) -> Vector {
        -self.gravity().normalize_or_zero()
    }

    /// Notes work whose size a script chose, for the host to charge to its budget.
    pub fn add_work(&self, units: usize) {
        self.search().add_work(units);
    }

    #[inline(always)]
    pub fn search(&self) -> Search<'_> {
        Search {
            engine: &self.engine,
            entities: &self.state.entities,
            layers: &self.state.layers,
            fresh: &self.scratch.fresh,
            work: &self.scratch.work,
        }
    }

    /// An entity and all below it, parents first.
    pub fn subtree(&self, root: EntityId) -> SmallVec<[EntityId; 4]> {
        let found = self.state.entities.subtree(root);
        self.add_work(found.len());
        found
    }

    /// Keeps `Engine::moved` in proportion to the world, however often a script moves things.
    fn bound_moved(&mut self) {
        if self.engine.moved.len() > 4 * self.engine.colliders.len() + 256 {
            self.engine.moved.sort_unstable_by_key(|handle| handle.into_raw_parts());
            self.engine.moved.dedup();
            self.scratch.fresh.clear();
        }
    }
}
