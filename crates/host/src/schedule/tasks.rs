//! The `run` and `test` coroutines, while they wait.

use std::collections::BTreeMap;

use lunge_luau::{Lua, Ref};

use crate::scripts::Hook;
use crate::{EntityId, Error, ErrorCode, Result};

pub type TaskKey = (EntityId, Hook);

pub struct Wait {
    /// The tick to go on at or, with a condition, to give up at.
    pub until: u64,
    pub condition: Option<Ref>,
}

pub struct Task {
    pub thread: Ref,
    pub wait: Wait,
}

impl Task {
    pub fn release(self, lua: Lua) {
        lua.release_any(self.wait.condition);
        lua.release(self.thread);
    }
}

#[derive(Default)]
pub struct Tasks {
    waiting: BTreeMap<TaskKey, Task>,
    /// Of disabled entities. Their `until` is the ticks that are left.
    paused: BTreeMap<TaskKey, Task>,
    /// The thread now being resumed, and what it has asked to wait for.
    running: Option<usize>,
    asked: Option<Wait>,
}

impl Tasks {
    pub fn waiting(&self) -> impl Iterator<Item = TaskKey> {
        self.waiting.keys().chain(self.paused.keys()).copied()
    }

    /// Those that may go on at this tick.
    pub fn due(&self, tick: u64) -> Vec<TaskKey> {
        let is_due = |task: &Task| task.wait.until <= tick || task.wait.condition.is_some();
        self.waiting.iter().filter(|(_, task)| is_due(task)).map(|(key, _)| *key).collect()
    }

    pub fn take(&mut self, key: TaskKey) -> Option<Task> {
        self.waiting.remove(&key).or_else(|| self.paused.remove(&key))
    }

    /// The same, unless it was paused or put off since it was found due.
    pub fn take_due(&mut self, key: TaskKey, tick: u64) -> Option<Task> {
        self.waiting.get(&key).filter(|task| task.wait.until <= tick || task.wait.condition.is_some())?;
        self.waiting.remove(&key)
    }

    pub fn pause(&mut self, id: EntityId, tick: u64) {
        for key in [(id, Hook::Run), (id, Hook::Test)] {
            if let Some(mut task) = self.waiting.remove(&key) {
                task.wait.until = task.wait.until.saturating_sub(tick);
                self.paused.insert(key, task);
            }
        }
    }

    pub fn unpause(&mut self, id: EntityId, tick: u64) {
        for key in [(id, Hook::Run), (id, Hook::Test)] {
            if let Some(mut task) = self.paused.remove(&key) {
                task.wait.until = task.wait.until.saturating_add(tick);
                self.waiting.insert(key, task);
            }
        }
    }

    pub fn park(&mut self, lua: Lua, key: TaskKey, task: Task) {
        if let Some(older) = self.waiting.insert(key, task) {
            older.release(lua);
        }
    }

    pub fn clear(&mut self, lua: Lua) {
        let Self { waiting, paused, .. } = std::mem::take(self);
        for task in waiting.into_values().chain(paused.into_values()) {
            task.release(lua);
        }
    }

    /// Call before resuming the thread with this identity.
    pub fn enter(&mut self, thread: usize) {
        self.running = Some(thread);
    }

    /// Call after, for what it asked to wait for.
    pub fn leave(&mut self) -> Option<Wait> {
        self.running = None;
        self.asked.take()
    }

    pub fn require_running(&self, lua: Lua) -> Result<()> {
        let why = "only `run` and `test` can wait, and not from a coroutine of their own; elsewhere use ctx:after";
        if self.running == Some(lua.thread_identity()) { Ok(()) } else { Err(Error::new(ErrorCode::Type, why)) }
    }

    /// Has the running task wait, once the current binding returns. `condition` is a function's index.
    pub fn suspend(&mut self, lua: Lua, until: u64, condition: Option<i32>) -> Result<()> {
        self.require_running(lua)?;
        if !lua.suspend() {
            let why = "cannot wait inside a metamethod, a sort, a condition or expect.throws";
            return Err(Error::new(ErrorCode::Type, why));
        }
        self.asked = Some(Wait { until, condition: condition.map(|index| lua.keep(index)) });
        Ok(())
    }
}
