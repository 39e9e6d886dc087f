//! Running scripts against the world: the tick, calling hooks, and what is done when they fail.
//!
//! [`Runtime`] ties together parts that own their data and logic. Its own methods are those that run script
//! code, for which bindings need all of it as `&mut`.

pub mod behaviours;
mod call;
pub mod change;
mod faults;
pub mod host_functions;
mod lifecycle;
mod load;
mod members;
mod memory;
mod messages;
pub mod origins;
pub mod probe;
pub mod reload;
pub mod rerun;
mod spawn;
mod state_path;
mod tasks;
mod tick;
mod timers;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use lunge_scene::{EntityDesc, Node, Reader};
use lunge_world::Simulation;
use serde::Serialize;

use self::behaviours::{Behaviours, Current, Status};
use self::host_functions::{HostFunction, StandIn};
use self::origins::Origins;
use self::probe::Probing;
use crate::checks::Checker;
use crate::errors::forgotten;
use crate::output::Outbox;
use crate::random::Stream;
use crate::schedule::inputs::Inputs;
use crate::schedule::mail::Mail;
use crate::schedule::tasks::Tasks;
use crate::schedule::timers::Timers;
use crate::schedule::topics::Topics;
use crate::scripts::Scripts;
use crate::{Clamped, EntityId, Error, Event, Limits, LogLine, Perf, Result, ScriptTime, Timings, Unwired};

/// The host's share of what the next tick depends on. Snapshots take it apart without `..`.
pub struct State {
    pub tick: u64,
    pub behaviours: Behaviours,
    pub timers: Timers,
    pub tasks: Tasks,
    pub mail: Mail,
    /// Shared with snapshots until it changes, as `origins` is.
    pub topics: Arc<Topics>,
    pub inputs: Inputs,
    pub checks: Checker,
    pub origins: Arc<Origins>,
}

impl State {
    pub fn new(inputs: Inputs, checks: Checker) -> Self {
        let (behaviours, timers, tasks, mail, topics, origins) = Default::default();
        Self { tick: 0, behaviours, timers, tasks, mail, topics, inputs, checks, origins }
    }
}

/// Wall-clock time, which changes no result.
#[derive(Default)]
pub struct Clock {
    pub times_scripts: bool,
    /// In all, in physics and in scripts, over so many ticks.
    spent: [Duration; 3],
    pub ticks: u64,
}

impl Clock {
    pub fn new(times_scripts: bool) -> Self {
        Self { times_scripts, ..Self::default() }
    }

    pub fn add_tick(&mut self, spent: [Duration; 3]) {
        self.spent = std::array::from_fn(|part| self.spent[part] + spent[part]);
        self.ticks += 1;
    }
}

/// Everything that a host holds apart from the Luau machine.
pub struct Runtime {
    pub world: Simulation,
    pub state: State,
    pub scripts: Scripts,
    pub outbox: Outbox,
    pub clock: Clock,
    pub probing: Probing,
    pub current: Option<Current>,
    /// `math.random` at file level.
    pub file_random: Stream,
    /// Why the run has ended, if it has.
    pub ended: Option<Error>,

    pub limits: Limits,
    pub reader: Reader,
    /// Tells this scene's snapshots from another's.
    pub fingerprint: u64,
    /// The scene as this host read it. Its address tells this host's snapshots from others.
    pub scene: Arc<Origins>,
    /// Whether a restore carries edits to the scene over to the snapshot.
    pub patches: bool,
    pub host_functions: Vec<Arc<HostFunction>>,
    pub stand_in: Option<StandIn>,
    /// The bindings' number for `require`.
    pub require_native: usize,
}

impl Runtime {
    pub fn dt(&self) -> f64 {
        1.0 / self.world.meta().tick_rate
    }

    pub fn time(&self) -> f64 {
        self.state.tick as f64 / self.world.meta().tick_rate
    }

    pub fn current_entity(&self) -> Option<EntityId> {
        self.current.map(|current| current.entity)
    }

    pub fn current_path(&self) -> String {
        self.current.map(|current| self.world.entity_path(current.entity)).unwrap_or_default()
    }

    pub fn description(&self, id: EntityId) -> Result<&Arc<EntityDesc>> {
        self.world.description(id).ok_or_else(|| forgotten(id))
    }

    /// As its script sees them.
    pub fn props_of(&self, id: EntityId) -> Result<&Node> {
        let given = &self.description(id)?.props;
        Ok(self.state.behaviours.props.get(&id).map_or(given, |props| &props.fitted))
    }

    pub fn random_stream(&mut self) -> &mut Stream {
        match self.current.and_then(|current| self.state.behaviours.all.get_mut(current.entity)) {
            Some(behaviour) => &mut behaviour.record.random,
            None => &mut self.file_random,
        }
    }

    /// `world:perf()`: nothing in it depends on the clock.
    pub fn counters(&self) -> impl Serialize + use<> {
        let counters = self.world.counters();
        serde_json::json!({
            "ticks": self.state.tick,
            "entities": self.world.living(),
            "unwired": { "body_push": counters.unwired_pushes },
            "clamped": { "speed": counters.clamped_speeds, "travel": counters.clamped_travels },
            "extraSubsteps": counters.extra_substeps,
        })
    }

    pub fn perf(&self) -> Perf {
        let per_tick = |time: Duration| time.as_secs_f64() * 1e3 / self.clock.ticks.max(1) as f64;
        let ([total, physics, scripts], counters) = (self.clock.spent.map(per_tick), self.world.counters());
        Perf {
            ticks: self.state.tick,
            ms_per_tick: Timings { total, physics, scripts },
            unwired: Unwired { body_push: counters.unwired_pushes },
            clamped: Clamped { speed: counters.clamped_speeds, travel: counters.clamped_travels },
            extra_substeps: counters.extra_substeps,
            entities: self.world.living(),
            scripts: (self.scripts.profiles.iter())
                .map(|(name, profile)| {
                    (name.clone(), ScriptTime { ms_per_tick: per_tick(profile.time), calls: profile.calls })
                })
                .collect(),
        }
    }

    pub fn current_for(&self, entity: EntityId) -> Current {
        Current { entity, body: self.world.entity(entity).and_then(|entity| entity.body_owner()) }
    }

    /// The script of a behaviour that is running on a living entity.
    pub fn running_script(&self, id: EntityId) -> Option<usize> {
        self.state.behaviours.script_if(id, Status::Running).filter(|_| self.world.is_alive(id))
    }

    /// The same, unless the entity is disabled.
    pub fn active_script(&self, id: EntityId) -> Option<usize> {
        self.running_script(id).filter(|_| self.is_active(id))
    }

    pub fn is_active(&self, id: EntityId) -> bool {
        self.world.entity(id).is_some_and(|entity| entity.is_active())
    }

    /// The reader for what the running script writes: that of its level, if it was loaded with one.
    pub fn callers_reader(&self) -> Result<Cow<'_, Reader>> {
        match self.current_entity().and_then(|id| self.world.description(id)?.level.as_ref()) {
            Some(level) => Ok(Cow::Owned(self.reader.within(level)?)),
            None => Ok(Cow::Borrowed(&self.reader)),
        }
    }

    pub fn log(&mut self, message: String) {
        if self.scripts.is_replaying() {
            return;
        }
        let (entity, entity_path) = (self.current_entity(), self.current_path());
        self.outbox.log(LogLine { tick: self.state.tick, entity, entity_path, message });
    }

    pub fn emit(&mut self, name: String, data: &Node) -> Result<()> {
        let (entity, entity_path) = (self.current_entity(), self.current_path());
        self.outbox.emit(Event { id: 0, tick: self.state.tick, entity, entity_path, name, data: data.to_json() })
    }
}
