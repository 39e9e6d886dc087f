//! Everything that a host holds apart from the Luau machine. Bindings get it as `&mut`.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_scene::{EntityDesc, InputDesc, Node, Reader};
use lunge_world::{IdMap, Simulation};
use serde::Serialize;

use crate::behaviour::{Behaviour, Updater};
use crate::checks::Ledger;
use crate::host_functions::HostFunction;
use crate::luau::{Lua, Ref};
use crate::mail::Mail;
use crate::outbox::Outbox;
use crate::random::Stream;
use crate::scripts::Scripts;
use crate::tasks::Tasks;
use crate::timers::Timers;
use crate::{EntityId, Error, ErrorCode, Files, Limits, LogLine, Push, Result};

/// The behaviour whose hook is running.
#[derive(Clone, Copy)]
pub struct Current {
    pub entity: EntityId,
    /// The owner of the body that it is or rides on.
    pub body: Option<EntityId>,
}

pub struct Runtime {
    pub world: Simulation,
    pub limits: Limits,
    pub files: Arc<dyn Files>,
    pub reader: Reader,
    /// Tells this scene's snapshots from another's.
    pub fingerprint: u64,
    pub tick: u64,
    pub current: Option<Current>,
    /// Why the run has ended, if it has.
    pub ended: Option<Error>,

    pub scripts: Scripts,
    pub host_functions: Vec<(String, HostFunction)>,
    pub behaviours: IdMap<Behaviour>,
    /// Those with an `update`, in creation order.
    pub updaters: Vec<Updater>,
    pub updaters_have_gaps: bool,
    /// Waiting for `init`, and for `destroy`.
    pub unborn: Vec<EntityId>,
    pub dying: Vec<EntityId>,
    pub settling_round: usize,
    /// How many entities the game has spawned, which seeds their streams.
    pub game_spawns: u64,
    /// `math.random` at file level.
    pub file_random: Stream,

    pub timers: Timers,
    pub tasks: Tasks,
    pub mail: Mail,
    pub scene_inputs: Vec<InputDesc>,
    pub inputs: BTreeMap<Arc<str>, Node>,
    pub input_table: Ref,
    pub checks: Ledger,
    pub outbox: Outbox,
    pub pushes: Option<Vec<Push>>,
    pub profile: bool,
    /// Wall-clock time in all, in physics and in scripts, over so many ticks.
    pub spent: [std::time::Duration; 3],
    pub ticks_timed: u64,
}

impl Runtime {
    pub fn dt(&self) -> f64 {
        1.0 / self.world.meta().tick_rate
    }

    pub fn time(&self) -> f64 {
        self.tick as f64 / self.world.meta().tick_rate
    }

    pub fn path_of(&self, id: EntityId) -> String {
        self.world.entity(id).map_or_else(|| id.to_string(), |entity| entity.path())
    }

    pub fn current_entity(&self) -> Option<EntityId> {
        self.current.map(|current| current.entity)
    }

    pub fn current_path(&self) -> String {
        self.current.map(|current| self.path_of(current.entity)).unwrap_or_default()
    }

    pub fn description(&self, id: EntityId) -> Result<&Arc<EntityDesc>> {
        self.world.description(id).ok_or_else(|| forgotten(id))
    }

    pub fn clipped(&self, mut line: String) -> String {
        line.truncate(line.floor_char_boundary(self.limits.line_length));
        line.shrink_to_fit();
        line
    }

    pub fn log(&mut self, message: String) {
        let (entity, entity_path) = (self.current_entity(), self.current_path());
        let line = LogLine { tick: self.tick, entity, entity_path, message: self.clipped(message) };
        tracing::debug!(tick = line.tick, entity = line.entity_path, "{}", line.message);
        self.outbox.logs.push(line, &self.limits);
    }

    pub fn random_stream(&mut self) -> &mut Stream {
        match self.current.and_then(|current| self.behaviours.get_mut(current.entity)) {
            Some(behaviour) => &mut behaviour.record.random,
            None => &mut self.file_random,
        }
    }

    /// `world:perf()`: nothing in it depends on the clock.
    pub fn counters(&self) -> impl Serialize + use<> {
        let counters = self.world.counters();
        serde_json::json!({
            "ticks": self.tick,
            "entities": self.world.living(),
            "unwired": { "body_push": counters.unwired_pushes },
            "clamped": { "speed": counters.clamped_speeds, "travel": counters.clamped_travels },
            "extraSubsteps": counters.extra_substeps,
        })
    }

    /// Refuses one more message, event or timer if `pending` already wait.
    pub fn require_room(&self, pending: usize, what: &str) -> Result<()> {
        if pending < self.limits.pending {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::WorldLimit,
            format!("too many {what} are pending: {}", self.limits.exceeded("pending")),
        ))
    }

    /// Null clears the input.
    pub fn set_input(&mut self, lua: Lua, name: Arc<str>, value: Node) {
        let table = lua.push_ref(&self.input_table);
        lua.set_frozen(table, false);
        crate::data::push_node(lua, &value, true);
        lua.set_field(table, &name);
        lua.set_frozen(table, true);
        lua.pop();
        if value.is_null() {
            self.inputs.remove(&name)
        } else {
            self.inputs.insert(name, value)
        };
    }
}

#[cold]
pub fn forgotten(id: EntityId) -> Error {
    Error::new(
        ErrorCode::EntityGone,
        format!("entity {id} was destroyed over a tick ago, and answers only `id` and `alive`; check `alive` first"),
    )
}

pub fn panic_text(panic: Box<dyn std::any::Any + Send>) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("panicked: {}", text.unwrap_or("no message"))
}
