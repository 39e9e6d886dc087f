//! Snapshots, save files and hashes: everything that the next tick depends on.

mod file;
mod fingerprint;
mod format;
pub mod hash;
mod restore;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use lunge_luau::{Lua, Ref};
use lunge_world::WorldSnapshot;

pub use self::fingerprint::fingerprint;
pub use self::restore::restore;
use crate::EntityId;
use crate::checks::Tally;
use crate::runtime::behaviours::{Behaviour, Behaviours, Record};
use crate::runtime::{Runtime, State};
use crate::schedule::inputs::InputValues;
use crate::schedule::mail::Message;
use crate::schedule::timers::{Action, Timer};
use crate::scripts::HOOKS;
use crate::value::{Capture, Graph, Item, Strictness};

/// A run at one moment, from [`Host::snapshot`](crate::Host::snapshot). Cloning one is cheap.
///
/// ```
/// # let mut host = lunge_host::Host::builder().load_str(r#"{ "entities": [{ "rigidbody": {} }] }"#)?;
/// let before = host.snapshot()?;
/// host.tick()?;
/// let first_time = host.hash();
/// host.restore(&before)?;
/// host.tick()?;
/// assert_eq!(host.hash(), first_time);
/// # Ok::<(), lunge_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    world: Arc<WorldSnapshot>,
    scripts: Arc<ScriptState>,
    exact: bool,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("tick", &self.tick()).field("exact", &self.exact).finish_non_exhaustive()
    }
}

impl Snapshot {
    /// The tick that it was taken after.
    pub fn tick(&self) -> u64 {
        self.scripts.tick
    }

    /// Whether a run goes on from it bit for bit. False for a save from another build, whose physics is built anew.
    pub fn is_exact(&self) -> bool {
        self.exact
    }
}

/// The host's half of a snapshot.
struct ScriptState {
    fingerprint: u64,
    tick: u64,
    game_spawns: u64,
    /// Every state and every timer's data, so that what they share stays shared.
    graph: Graph,
    behaviours: Vec<(EntityId, Record, Item)>,
    timers: Vec<NamedTimer>,
    last_timer: u64,
    messages: VecDeque<Message>,
    inputs: InputValues,
    /// By path, as it was with the scene in `scene_folder`.
    runaways: BTreeMap<String, u32>,
    scene_folder: String,
    checks: Tally,
}

struct NamedTimer {
    entity: EntityId,
    id: u64,
    due: u64,
    period: Option<u64>,
    function: Arc<str>,
    data: Item,
}

/// Call on a settled runtime. The error names what a snapshot cannot hold.
pub fn capture(runtime: &Runtime, lua: Lua) -> Result<Snapshot, String> {
    let State { tick, behaviours, timers, tasks, mail, inputs, checks } = &runtime.state;
    let path_of = |id| runtime.world.entity_path(id);
    if let Some((id, hook)) = tasks.waiting().next() {
        return Err(format!(
            "the `{}` hook of {} is waiting, and a coroutine cannot be saved; use named timers and ctx.state",
            HOOKS[hook as usize].0,
            path_of(id)
        ));
    }
    let mut capture = Capture::new(lua, &runtime.limits, Strictness::Strict);
    let mut add = |kept: &Option<Ref>| kept.as_ref().map_or(Ok(Item::Nil), |kept| capture.add_ref(kept));

    let Behaviours { all, game_spawns, updaters: _, awaiting_init: _, awaiting_destroy: _, settling_round: _ } =
        behaviours;
    let mut records = Vec::with_capacity(all.len());
    for (id, Behaviour { record, state, script: _, props: _ }) in all.iter() {
        records.push((id, record.clone(), add(state).map_err(|why| format!("{}.state{why}", path_of(id)))?));
    }
    let mut named_timers = Vec::new();
    for (&(entity, id), Timer { due, period, action, data }) in &timers.all {
        let Action::Named(function) = action else {
            return Err(format!(
                "a timer of {} holds a function; give ctx:after or ctx:every the name of one in the script's table",
                path_of(entity)
            ));
        };
        let data = add(data).map_err(|why| format!("the data of {}'s timer `{function}`{why}", path_of(entity)))?;
        named_timers.push(NamedTimer { entity, id, due: *due, period: *period, function: function.clone(), data });
    }
    let ran_away = runtime.scripts.files.iter().filter(|script| script.runaways > 0);
    let scripts = ScriptState {
        fingerprint: runtime.fingerprint,
        tick: *tick,
        game_spawns: *game_spawns,
        graph: capture.finish(),
        behaviours: records,
        timers: named_timers,
        last_timer: timers.last_id,
        messages: mail.waiting().clone(),
        inputs: inputs.values.clone(),
        runaways: ran_away.map(|script| (script.path.clone(), script.runaways)).collect(),
        scene_folder: runtime.reader.folder().into(),
        checks: checks.tally.clone(),
    };
    Ok(Snapshot { world: Arc::new(runtime.world.snapshot()), scripts: Arc::new(scripts), exact: true })
}
