//! The host's half of a snapshot: taking it from a runtime, and putting it back.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use lunge_luau::{Image, Kind, Lua, Ref};
use lunge_world::IdMap;

use crate::checks::Tally;
use crate::runtime::behaviours::{Behaviour, Behaviours, SharedProps, Status, Updaters};
use crate::runtime::origins::Origins;
use crate::runtime::{Runtime, State};
use crate::schedule::inputs::InputValues;
use crate::schedule::mail::{Mail, Message};
use crate::schedule::tasks::{Task, TaskKey};
use crate::schedule::timers::{Timer, TimerKey};
use crate::schedule::topics::Topics;
use crate::scripts::Script;
use crate::value::held::Root;
use crate::{EntityId, Error, ErrorCode, Result};

/// All that the next tick depends on outside the world and Lua's heap, into which it points by roots.
pub struct Schedule {
    pub tick: u64,
    pub game_spawns: u64,
    pub behaviours: KeptBehaviours,
    pub awaiting_init: Vec<EntityId>,
    pub awaiting_destroy: Vec<EntityId>,
    pub timers: Vec<(TimerKey, Timer<Root>)>,
    pub last_timer: u64,
    pub tasks: Vec<(TaskKey, Task<Root>)>,
    pub last_task: u64,
    pub messages: VecDeque<Message>,
    pub topics: Arc<Topics>,
    pub inputs: InputValues,
    pub input_table: Root,
    pub files: Vec<Script<Root>>,
}

pub struct KeptBehaviours {
    /// In creation order.
    pub all: Vec<(EntityId, Behaviour<Root>)>,
    /// Of at least those.
    pub props: SharedProps,
}

/// What the run was made from.
pub struct Provenance {
    pub fingerprint: u64,
    /// The paths of its files are those that they had with the scene here.
    pub scene_folder: String,
    pub origins: Arc<Origins>,
    /// Of prefabs and meshes.
    pub digests: Arc<BTreeMap<String, u64>>,
    /// The [`Runtime::scene`] of the host that took it, unless it has been through bytes.
    pub host: Weak<Origins>,
}

pub struct ScriptState {
    pub schedule: Schedule,
    pub heap: Image,
    pub checks: Tally,
    pub provenance: Provenance,
    /// `None` if its heap is trusted. Else how many coroutines were ended for that, tasks included.
    pub ended_coroutines: Option<usize>,
}

impl Schedule {
    /// With the values that its roots stand for. `select` gives what is wanted of each behaviour.
    pub fn of<'a>(
        runtime: &'a Runtime,
        select: impl Fn(EntityId, &'a Behaviour) -> Option<Behaviour<&'a Ref>>,
    ) -> (Self, Vec<&'a Ref>) {
        let State { tick, behaviours, timers, tasks, mail, topics, inputs, checks: _, origins: _ } = &runtime.state;
        let Behaviours {
            all,
            props,
            game_spawns,
            awaiting_init,
            awaiting_destroy,
            updaters: _,
            settling_round: _,
            in_init: _,
        } = behaviours;
        let mut roots = Vec::with_capacity(2 * all.len() + tasks.count());
        let mut root = |kept: &'a Ref, _| {
            roots.push(kept);
            roots.len() as Root - 1
        };
        let mut behaviours = Vec::with_capacity(all.len());
        for (id, behaviour) in all.iter() {
            if let Some(Behaviour { script, record, props, state }) = select(id, behaviour) {
                let [props, state] = [props, state].map(|table| table.map(|table| root(table, None)));
                behaviours.push((id, Behaviour { script, record, props, state }));
            }
        }
        let schedule = Self {
            tick: *tick,
            game_spawns: *game_spawns,
            behaviours: KeptBehaviours { all: behaviours, props: props.clone() },
            awaiting_init: awaiting_init.clone(),
            awaiting_destroy: awaiting_destroy.clone(),
            timers: timers.all.iter().map(|(key, timer)| (*key, timer.convert(&mut root))).collect(),
            last_timer: timers.last_id,
            tasks: tasks.iter().map(|(key, task)| (key, task.convert(&mut root))).collect(),
            last_task: tasks.last_order,
            messages: mail.waiting().clone(),
            topics: topics.clone(),
            inputs: inputs.values.clone(),
            input_table: root(&inputs.table, None),
            files: runtime.scripts.files.iter().map(|script| script.convert(&mut root)).collect(),
        };
        (schedule, roots)
    }
}

impl ScriptState {
    pub fn of(runtime: &Runtime, lua: Lua) -> Self {
        let (schedule, roots) = Schedule::of(runtime, |_, behaviour| Some(behaviour.convert(&mut |kept, _| kept)));
        let provenance = Provenance {
            fingerprint: runtime.fingerprint,
            scene_folder: runtime.reader.folder().into(),
            origins: runtime.state.origins.clone(),
            digests: runtime.reader.digests(),
            host: Arc::downgrade(&runtime.scene),
        };
        Self {
            schedule,
            heap: lua.capture(&roots),
            checks: runtime.state.checks.tally.clone(),
            provenance,
            ended_coroutines: None,
        }
    }

    /// The path that one of its files has now, wherever the project has since been moved or rooted.
    pub fn path_now(&self, runtime: &Runtime, path: &str) -> String {
        if runtime.scripts.sources.is_built_in(path) {
            path.into()
        } else {
            runtime.reader.rebase(path, &self.provenance.scene_folder)
        }
    }

    /// Builds its heap, which is all that can fail, and pushes the roots for [`ScriptState::put_back`].
    pub fn push_heap(&self, runtime: &Runtime, lua: Lua) -> Result<i32> {
        lua.set_memory_category(0);
        let threads: Vec<_> = runtime.state.tasks.iter().map(|(_, task)| &task.thread).collect();
        lua.rebuild(&self.heap, &threads).map_err(|why| Error::new(ErrorCode::InvalidSave, why))
    }

    /// Call once the world is as it was. It pops the roots.
    pub fn put_back(&self, runtime: &mut Runtime, lua: Lua, roots: i32) {
        // A forged save may hold anything, so a value of the wrong type gives way to a harmless one.
        let mut keep = |&root: &Root, kind: Option<Kind>| {
            let value = lua.push_item(roots, root.min(1 << 30) as usize + 1);
            match kind.filter(|&kind| kind != lua.kind(value)) {
                Some(Kind::Table) => _ = lua.push_table(0, 0),
                Some(_) => _ = lua.push_field(lua.push_globals(), "error"),
                None => {}
            }
            let kept = lua.keep(lua.top());
            lua.truncate(roots);
            kept
        };
        let Schedule {
            tick,
            game_spawns,
            behaviours: KeptBehaviours { all: behaviours, props },
            awaiting_init,
            awaiting_destroy,
            timers,
            last_timer,
            tasks,
            last_task,
            messages,
            topics,
            inputs,
            input_table,
            files,
        } = &self.schedule;
        let files = files
            .iter()
            .map(|script| Script { path: self.path_now(runtime, &script.path), ..script.convert(&mut keep) });
        runtime.scripts.replace_files(lua, files.collect());

        let (state, world) = (&mut runtime.state, &runtime.world);
        let is_paused = |id| world.entity(id).is_some_and(|entity| !entity.is_active());
        state.tick = *tick;
        state.checks.resume(&self.checks);
        state.origins = self.provenance.origins.clone();
        state.mail = Mail::new(messages.clone());
        state.topics = topics.clone();
        state.inputs.values = inputs.clone();
        lua.release(std::mem::replace(&mut state.inputs.table, keep(input_table, Some(Kind::Table))));
        state.timers.clear(lua);
        state.timers.last_id = *last_timer;
        let is_stopped = |id| {
            let found = behaviours.binary_search_by_key(&id, |(id, _)| *id);
            found.is_ok_and(|at| behaviours[at].1.record.status == Status::Stopped)
        };
        for (key, timer) in timers {
            let timer = timer.convert(&mut keep);
            if is_paused(key.0) || is_stopped(key.0) {
                state.timers.insert_paused(*key, timer)
            } else {
                state.timers.insert(*key, timer)
            }
        }
        state.tasks.clear(lua);
        state.tasks.last_order = *last_task;
        if self.ended_coroutines.is_none() {
            state.tasks.fill(tasks.iter().map(|(key, task)| (*key, task.convert(&mut keep))), is_paused);
        }
        let restored = Behaviours {
            all: IdMap::with_capacity(behaviours.len()),
            props: props.clone(),
            game_spawns: *game_spawns,
            awaiting_init: awaiting_init.clone(),
            awaiting_destroy: awaiting_destroy.clone(),
            ..Behaviours::default()
        };
        for old in std::mem::replace(&mut state.behaviours, restored).all.into_values() {
            old.release(lua);
        }
        for (id, behaviour) in behaviours {
            match world.description(*id) {
                Some(_) => state.behaviours.all.insert(*id, behaviour.convert(&mut keep)),
                None => _ = Arc::make_mut(&mut state.behaviours.props).remove(id),
            }
        }
        let updaters = runtime.state.behaviours.all.iter().map(|(id, _)| runtime.updater_for(id));
        runtime.state.behaviours.updaters = Updaters::new(updaters);
        lua.pop();
    }
}
