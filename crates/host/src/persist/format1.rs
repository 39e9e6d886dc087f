//! The host's part of save format 1, which holds each `ctx.state` as plain data and nothing else of scripts' memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_luau::Lua;
use lunge_scene::{EntityDesc, Node, edited_keys, outline};
use lunge_world::{WorldSnapshot, stored};

use super::format::SavedRecord;
use super::restore::refit_as_far_as_possible;
use crate::checks::{SavedTally, Tally};
use crate::runtime::behaviours::{Behaviour, Behaviours, Props, Record};
use crate::runtime::origins::Layout;
use crate::runtime::{Runtime, State};
use crate::schedule::inputs::InputValues;
use crate::schedule::mail::{Mail, Message, SavedMessage};
use crate::schedule::timers::{Action, Timer};
use crate::scripts::MOST_RUNAWAYS;
use crate::value::{Graph, Item, SavedGraph, SavedItem};
use crate::{EntityId, Error, ErrorCode, Result};

/// Of the edits, in a warning.
const MOST_NAMED: usize = 20;

pub struct PlainState {
    pub fingerprint: u64,
    pub tick: u64,
    game_spawns: u64,
    /// Every state and every timer's data, so that what they share stays shared.
    graph: Graph,
    behaviours: Vec<(EntityId, (Record, Props), Item)>,
    timers: Vec<NamedTimer>,
    last_timer: u64,
    messages: std::collections::VecDeque<Message>,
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

stored! {
    struct SavedTimer for NamedTimer {
        entity: EntityId,
        id: u64,
        due: u64,
        period: Option<u64>,
        function: Arc<str>,
        data: SavedItem,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct SavedPlainState for PlainState {
        fingerprint: u64,
        tick: u64,
        game_spawns: u64,
        graph: SavedGraph,
        behaviours: Vec<(EntityId, SavedRecord, SavedItem)>,
        timers: Vec<SavedTimer>,
        last_timer: u64,
        messages: Vec<SavedMessage>,
        inputs: BTreeMap<Arc<str>, Node>,
        strikes: BTreeMap<String, u32> = runaways,
        scene_folder: String,
        checks: SavedTally,
    }
}

impl PlainState {
    pub fn check(&self) -> Result<(), &'static str> {
        let roots = self.behaviours.iter().map(|(.., state)| *state).chain(self.timers.iter().map(|timer| timer.data));
        if self.tick.max(self.last_timer).max(self.game_spawns) > 1 << 60 {
            Err("its counters are out of range")
        } else if !self.graph.is_valid(roots) {
            Err("a script's state refers to something that is not there")
        } else {
            Ok(())
        }
    }
}

/// The scripts' files, and their variables, stay as they are.
pub fn restore(runtime: &mut Runtime, lua: Lua, world: &WorldSnapshot, saved: &PlainState) -> Result<()> {
    let scripts = scripts_for(runtime, lua, world, saved)?;
    lua.set_memory_category(0);
    runtime.world.restore(world);
    restore_runaways(runtime, saved);

    let State { tick, behaviours, timers, tasks, mail, topics, inputs, checks, origins } = &mut runtime.state;
    *tick = saved.tick;
    checks.resume(&saved.checks);
    *mail = Mail::new(saved.messages.clone());
    *topics = Arc::default();
    *origins = runtime.scene.clone();
    tasks.clear(lua);
    timers.clear(lua);
    timers.last_id = saved.last_timer;
    inputs.replace(lua, &saved.inputs);
    for old in std::mem::replace(behaviours, Behaviours { game_spawns: saved.game_spawns, ..Behaviours::default() })
        .all
        .into_values()
    {
        old.release(lua);
    }

    let store = saved.graph.unpack(lua);
    let keep = |item: Item| {
        saved.graph.push_item(lua, store, item);
        lua.keep_last()
    };
    for timer in &saved.timers {
        let (action, data) =
            (Action::Named(timer.function.clone()), (timer.data != Item::Nil).then(|| keep(timer.data)));
        let (key, timer) = ((timer.entity, timer.id), Timer { due: timer.due, period: timer.period, action, data });
        match runtime.world.entity(key.0).is_some_and(|entity| !entity.is_active()) {
            true => timers.insert_paused(key, timer),
            false => timers.insert(key, timer),
        }
    }
    for &(id, (record, ref props), state) in saved.behaviours.iter().filter(|(id, ..)| world.contains(*id)) {
        let (script, state) = (scripts.get(&id).copied(), matches!(state, Item::Table(_)).then(|| keep(state)));
        runtime.state.behaviours.insert(id, Behaviour { script, record, props: None, state }, props.clone());
        refit_as_far_as_possible(runtime, lua, id, None);
        runtime.subscribe(id);
    }
    lua.pop();
    Ok(())
}

/// Names the keys that the scene gives otherwise. Such a save does not keep the scene as it was written.
pub fn warn_of_edits(runtime: &mut Runtime) {
    let Layout { placed, ids, .. } = &*runtime.scene.scene;
    let edits = placed.iter().zip(ids).filter_map(|(placed, &id)| {
        let saved = runtime.world.description(id?)?;
        // A script's path depends on where the project was, and the fingerprint has covered its name.
        let [saved, now] = [saved, &*placed.desc].map(|desc| outline(&EntityDesc { script: None, ..desc.clone() }));
        let keys = Some(edited_keys(&saved, &now)).filter(|keys| !keys.is_empty())?;
        Some(format!("\n  `{}` has another {}", runtime.world.entity_path(id?), keys.join(", ")))
    });
    let lines: String = edits.take(MOST_NAMED).collect();
    if !lines.is_empty() {
        let fix = "save it again in the scene that it came from, and load that with --patch";
        runtime
            .outbox
            .note(format!("these differ from the scene, and a save of format 1 takes no edits; {fix}:{lines}"));
    }
}

fn restore_runaways(runtime: &mut Runtime, saved: &PlainState) {
    for script in &mut runtime.scripts.files {
        script.runaways = 0;
    }
    for (path, &runaways) in &saved.runaways {
        // Also one that nothing uses now, which must stay stopped when it is next spawned.
        if let Ok(path) = script_of_save(runtime, path, saved) {
            let number = runtime.scripts.number(&path);
            runtime.scripts.files[number].runaways = runaways.min(MOST_RUNAWAYS);
        }
    }
}

/// The path of a script that a snapshot names, wherever the project has since been moved or rooted.
fn script_of_save(runtime: &Runtime, path: &str, saved: &PlainState) -> Result<String> {
    let moved = runtime.reader.rebase(path, &saved.scene_folder);
    if !runtime.scripts.by_path.contains_key(&moved) {
        // A save file is no more trusted than a script.
        lunge_scene::read_file(&*runtime.scripts.sources.files, &moved, true, &runtime.limits, "script-size")
            .map_err(|why| Error::new(ErrorCode::InvalidSave, why))?;
    }
    Ok(moved)
}

/// Loads the scripts of a snapshot's entities.
fn scripts_for(
    runtime: &mut Runtime,
    lua: Lua,
    world: &WorldSnapshot,
    saved: &PlainState,
) -> Result<BTreeMap<EntityId, usize>> {
    let (mut numbers, mut by_path) = (BTreeMap::new(), BTreeMap::new());
    for (id, path) in world.scripts() {
        if !by_path.contains_key(path) {
            let moved = script_of_save(runtime, path, saved)?;
            by_path.insert(path, runtime.load_script(lua, &moved)?);
        }
        numbers.insert(id, by_path[path]);
    }
    Ok(numbers)
}
