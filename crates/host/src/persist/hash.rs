//! The hash of a run, whole and field by field. Nothing is computed until it is asked for.

use lunge_world::Stored;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::format::SavedSchedule;
use super::state::Schedule;
use crate::runtime::Runtime;
use crate::runtime::behaviours::Behaviour;
use crate::scripts::Edition;
use crate::value::{Capture, Strictness};
use crate::{EntityId, FieldHash, Limits};
use lunge_luau::{Kind, Lua};

fn hash_value(lua: Lua, index: i32, limits: &Limits) -> u64 {
    let (mut capture, mut bytes) = (Capture::new(lua, limits, Strictness::Deep), Vec::new());
    let root = capture.add(index).unwrap_or_default();
    capture.finish().write_canonical(&[root], &mut bytes);
    xxh3_64(&bytes)
}

/// Calls `visit` with each key, in order, while its value is the last on the stack.
fn each_field(lua: Lua, table: i32, mut visit: impl FnMut(String)) {
    let (top, mut position, mut keys) = (lua.top(), 0, Vec::new());
    while let Some(next) = lua.push_entry(table, position) {
        keys.extend(lua.text(top + 1).map(|key| (key, position)));
        position = next;
        lua.truncate(top);
    }
    keys.sort();
    for (key, position) in keys {
        lua.push_entry(table, position);
        visit(key);
        lua.truncate(top);
    }
}

/// Pushes an entity's state, unless it has none or an empty one, which count as the same.
fn push_filled_state(runtime: &Runtime, lua: Lua, id: EntityId) -> Option<i32> {
    lua.truncate(0);
    let state = lua.push_ref(runtime.state.behaviours.all.get(id)?.state.as_ref()?);
    lua.push_entry(state, 0).map(|_| state)
}

pub fn hash(runtime: &Runtime, lua: Lua) -> u64 {
    let world = &runtime.world;
    let mut bytes: Vec<u8> = world.gravity().iter().flat_map(|part| part.to_le_bytes()).collect();
    let (mut capture, mut states) = (Capture::new(lua, &runtime.limits, Strictness::Deep), Vec::new());
    for id in world.entities().map(|entity| entity.id()) {
        bytes.extend(id.raw().to_le_bytes());
        world.describe_physics(id, &mut |_, field| bytes.extend_from_slice(field));
        states.push(push_filled_state(runtime, lua, id).and_then(|state| capture.add(state).ok()).unwrap_or_default());
    }
    lua.truncate(0);
    capture.finish().write_canonical(&states, &mut bytes);
    xxh3_64(&bytes)
}

/// What [`full_hash`] covers, each part by its name.
pub fn full_hash_parts(runtime: &Runtime, lua: Lua) -> [(&'static str, u64); 3] {
    // To look at an entity's props or state makes them, which must not count.
    let (mut schedule, roots) = Schedule::of(runtime, |id, Behaviour { script, record, state, props: _ }| {
        let state = state.as_ref().filter(|state| {
            let is_untouched = lua.is_untouched(lua.push_ref(state));
            lua.pop();
            !is_untouched
        });
        let is_as_described = runtime
            .world
            .description(id)
            .is_some_and(|desc| desc.props.is_same(&runtime.state.behaviours.props[&id].given));
        let matters = script.is_some() || state.is_some() || record.watched || record.hits_watched || !is_as_described;
        matters.then_some(Behaviour { script: *script, record: *record, props: None, state })
    });
    schedule.awaiting_destroy.retain(|&id| runtime.state.behaviours.script_of(id).is_some());
    // Where the project lies does not count, nor what only a reload would read. A text counts by its digest.
    for script in &mut schedule.files {
        script.path.clear();
        let editions = script.code.iter_mut().map(|code| &mut code.edition);
        for edition in editions.chain(script.module.iter_mut().map(|module| &mut module.edition)) {
            *edition = Edition { source: edition.digest.to_string().into(), ..Edition::default() };
        }
    }
    [
        ("the world or the physics engine's memory of contacts", hash_serialized(&runtime.world.outline())),
        ("timers, tasks, messages, inputs, props or random numbers", hash_serialized(&SavedSchedule::store(&schedule))),
        ("what scripts hold", lua.digest(&roots)),
    ]
}

pub(super) fn hash_serialized(value: &impl serde::Serialize) -> u64 {
    xxh3_64(&rmp_serde::to_vec(value).unwrap_or_default())
}

pub fn full_hash(runtime: &Runtime, lua: Lua) -> u64 {
    xxh3_64(full_hash_parts(runtime, lua).map(|(_, hash)| hash.to_le_bytes()).as_flattened())
}

pub fn field_hashes(runtime: &Runtime, lua: Lua) -> Vec<FieldHash> {
    let (world, limits) = (&runtime.world, &runtime.limits);
    let bytes: Vec<u8> = world.gravity().iter().flat_map(|part| part.to_le_bytes()).collect();
    let mut hashes = vec![FieldHash { entity: "the world".into(), field: "gravity".into(), hash: xxh3_64(&bytes) }];
    for entity in world.entities() {
        let mut add = |field: String, hash: u64| hashes.push(FieldHash { entity: entity.path(), field, hash });
        if let Some(state) = push_filled_state(runtime, lua, entity.id()) {
            each_field(lua, state, |key| add(format!("state.{key}"), hash_value(lua, lua.top(), limits)));
            add("state".into(), hash_value(lua, state, limits));
        }
        world.describe_physics(entity.id(), &mut |field, bytes| add(field.into(), xxh3_64(bytes)));
    }
    lua.truncate(0);
    hashes
}

pub fn file_variables(runtime: &Runtime, lua: Lua) -> Vec<FieldHash> {
    let mut hashes = Vec::new();
    for script in &runtime.scripts.files {
        let mut found = Variables { lua, limits: &runtime.limits, seen: FxHashSet::default(), hashes: Vec::new() };
        let as_behaviour = script.code.iter().flat_map(|code| code.table.iter().chain(&code.globals));
        for kept in as_behaviour.chain(script.module.iter().flat_map(|module| [&module.value, &module.globals])) {
            let at = lua.push_ref(kept);
            match lua.kind(at) {
                Kind::Table => each_field(lua, at, |name| found.note(name, 0)),
                _ => found.note(String::new(), 0),
            }
            lua.truncate(0);
        }
        hashes.extend(found.hashes.into_iter().map(|(field, hash)| FieldHash {
            entity: script.name.clone(),
            field,
            hash,
        }));
    }
    hashes
}

struct Variables<'a> {
    lua: Lua<'a>,
    limits: &'a Limits,
    seen: FxHashSet<usize>,
    hashes: Vec<(String, u64)>,
}

impl Variables<'_> {
    /// Notes the last value on the stack or, if it is a function, what it has captured.
    fn note(&mut self, name: String, depth: usize) {
        let (lua, at) = (self.lua, self.lua.top());
        if lua.kind(at) != Kind::Function {
            return self.hashes.push((name, hash_value(lua, at, self.limits)));
        }
        let is_new = depth < self.limits.nesting && self.seen.insert(lua.identity(at));
        for name in (1..).map_while(|number| is_new.then(|| lua.push_upvalue(at, number)).flatten()) {
            self.note(name, depth + 1);
            lua.truncate(at);
        }
    }
}
