//! Putting a runtime back to a snapshot.

use std::collections::BTreeMap;

use lunge_luau::Lua;
use lunge_scene::Node;

use super::{ScriptState, Snapshot};
use crate::runtime::behaviours::{Behaviour, Behaviours};
use crate::runtime::{Runtime, State};
use crate::schedule::mail::Mail;
use crate::schedule::timers::{Action, Timer};
use crate::scripts::MOST_RUNAWAYS;
use crate::value::Item;
use crate::{EntityId, Error, ErrorCode, Result};

pub fn restore(runtime: &mut Runtime, lua: Lua, snapshot: &Snapshot) -> Result<()> {
    let saved = &*snapshot.scripts;
    if saved.fingerprint != runtime.fingerprint {
        return Err(Error::new(
            ErrorCode::InvalidSave,
            "it was saved from another scene, or this one's entities have changed; load the scene that it came from",
        ));
    }
    let scripts = scripts_for(runtime, lua, snapshot)?;
    lua.set_memory_category(0);
    runtime.world.restore(&snapshot.world);
    runtime.ended = None;
    restore_runaways(runtime, saved);

    let State { tick, behaviours, timers, tasks, mail, inputs, checks } = &mut runtime.state;
    *tick = saved.tick;
    checks.resume(&saved.checks);
    *mail = Mail::new(saved.messages.clone());
    tasks.clear(lua);
    timers.clear(lua);
    timers.last_id = saved.last_timer;
    inputs.replace(lua, &saved.inputs);
    let mut before =
        std::mem::replace(behaviours, Behaviours { game_spawns: saved.game_spawns, ..Behaviours::default() }).all;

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
    for &(id, ref record, state) in saved.behaviours.iter().filter(|(id, ..)| snapshot.world.contains(*id)) {
        let (script, state) = (scripts.get(&id).copied(), matches!(state, Item::Table(_)).then(|| keep(state)));
        runtime.state.behaviours.all.insert(id, Behaviour { script, record: record.clone(), props: None, state });
        refit_after_restore(runtime, id);
        let restored = &mut runtime.state.behaviours.all[id];
        if let Some(old) = before.get_mut(id).filter(|old| old.record.props == restored.record.props) {
            restored.props = old.props.take();
        }
        runtime.subscribe(id);
    }
    for old in before.into_values() {
        old.release(lua);
    }
    lua.pop();
    Ok(())
}

fn restore_runaways(runtime: &mut Runtime, saved: &ScriptState) {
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
fn script_of_save(runtime: &Runtime, path: &str, saved: &ScriptState) -> Result<String> {
    let moved = runtime.reader.rebase(path, &saved.scene_folder);
    if !runtime.scripts.by_path.contains_key(&moved) {
        // A save file is no more trusted than a script.
        lunge_scene::read_file(&*runtime.scripts.source, &moved, true, &runtime.limits, "script-size")
            .map_err(|why| Error::new(ErrorCode::InvalidSave, why))?;
    }
    Ok(moved)
}

/// Loads the scripts of a snapshot's entities.
fn scripts_for(runtime: &mut Runtime, lua: Lua, snapshot: &Snapshot) -> Result<BTreeMap<EntityId, usize>> {
    let (mut numbers, mut by_path) = (BTreeMap::new(), BTreeMap::new());
    for (id, path) in snapshot.world.scripts() {
        if !by_path.contains_key(path) {
            let moved = script_of_save(runtime, path, &snapshot.scripts)?;
            by_path.insert(path, runtime.load_script(lua, &moved)?);
        }
        numbers.insert(id, by_path[path]);
    }
    Ok(numbers)
}

/// The script may have been edited since: its new props get their defaults. Where the saved ones no
/// longer fit it, they are kept as they were.
fn refit_after_restore(runtime: &mut Runtime, id: EntityId) {
    let code = runtime.state.behaviours.all[id].script.and_then(|script| runtime.scripts.files[script].code.as_ref());
    let Some(code) = code.filter(|code| code.props.is_some() && runtime.world.is_alive(id)) else { return };
    let mut problems = Vec::new();
    let (fitted, saved) = (runtime.refit(code, id, &mut problems), &runtime.state.behaviours.all[id].record.props);
    let kept = saved
        .entries()
        .unwrap_or_default()
        .iter()
        .filter(|(name, _)| !problems.is_empty() && fitted.get(name).is_none());
    runtime.state.behaviours.all[id].record.props =
        Node::object(fitted.entries().unwrap_or_default().iter().chain(kept).cloned());
}
