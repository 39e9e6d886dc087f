//! Coroutines that the host resumes, while they wait: the `run` and `test` hooks, and what `ctx:start` began.

use std::collections::BTreeMap;

use lunge_luau::{Kind, Lua, Ref};

use crate::value::held::{Convert, FUNCTION};
use crate::{EntityId, Error, ErrorCode, Result};

/// One of an entity's tasks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskName {
    Run,
    Test,
    /// With the id that `ctx:start` gave.
    Started(u64),
}

pub type TaskKey = (EntityId, TaskName);

pub struct Wait<R = Ref> {
    /// The tick to go on at or, with a condition, to give up at. While its entity is disabled, the ticks that are left.
    pub until: u64,
    pub condition: Option<R>,
}

pub struct Task<R = Ref> {
    /// Tasks are resumed in this order, which is that in which they started.
    pub order: u64,
    pub thread: R,
    pub wait: Wait<R>,
    /// A `test` hook started it, or a task of one.
    pub is_from_test: bool,
}

impl<R> Task<R> {
    pub fn convert<'a, S>(&'a self, convert: &mut impl Convert<'a, R, S>) -> Task<S> {
        let Self { order, thread, wait: Wait { until, condition }, is_from_test } = self;
        let wait = Wait { until: *until, condition: condition.as_ref().map(|condition| convert(condition, FUNCTION)) };
        Task { order: *order, thread: convert(thread, Some(Kind::Thread)), wait, is_from_test: *is_from_test }
    }
}

impl Task {
    /// A script that holds its coroutine finds that dead.
    pub fn end(self, lua: Lua) {
        lua.close(lua.push_ref(&self.thread));
        lua.pop();
        self.release(lua);
    }

    fn release(self, lua: Lua) {
        lua.release_any(self.wait.condition);
        lua.release(self.thread);
    }

    fn is_due(&self, tick: u64) -> bool {
        self.wait.until <= tick || self.wait.condition.is_some()
    }
}

/// A task that is being resumed.
pub struct Running {
    key: TaskKey,
    /// The identity of its thread, once that runs and not its condition.
    thread: Option<usize>,
    /// What it has asked to wait for.
    pub asked: Option<Wait>,
    pub is_cancelled: bool,
    is_from_test: bool,
}

#[derive(Default)]
pub struct Tasks {
    waiting: BTreeMap<TaskKey, Task>,
    /// Of disabled entities.
    paused: BTreeMap<TaskKey, Task>,
    pub last_order: u64,
    /// Outermost first: one task may start another.
    running: Vec<Running>,
}

fn keys_of(tasks: &BTreeMap<TaskKey, Task>, id: EntityId) -> Vec<TaskKey> {
    tasks.range((id, TaskName::Run)..=(id, TaskName::Started(u64::MAX))).map(|(key, _)| *key).collect()
}

impl Tasks {
    /// Paused ones too.
    pub fn iter(&self) -> impl Iterator<Item = (TaskKey, &Task)> {
        self.waiting.iter().chain(&self.paused).map(|(key, task)| (*key, task))
    }

    pub fn count(&self) -> usize {
        self.waiting.len() + self.paused.len()
    }

    pub fn of(&self, id: EntityId) -> Vec<TaskKey> {
        [keys_of(&self.waiting, id), keys_of(&self.paused, id)].concat()
    }

    /// Those that may go on at this tick, in order.
    pub fn due(&self, tick: u64) -> impl Iterator<Item = TaskKey> + use<> {
        let mut due: Vec<_> =
            self.waiting.iter().filter(|(_, task)| task.is_due(tick)).map(|(key, task)| (task.order, *key)).collect();
        due.sort_unstable();
        due.into_iter().map(|(_, key)| key)
    }

    /// Unless it was paused, cancelled or put off since it was found due.
    pub fn take_due(&mut self, key: TaskKey, tick: u64) -> Option<Task> {
        self.waiting.get(&key).filter(|task| task.is_due(tick))?;
        self.waiting.remove(&key)
    }

    /// Ends a task: one that is running, at its next wait. Says whether it was waiting.
    pub fn cancel(&mut self, lua: Lua, key: TaskKey) -> bool {
        for running in self.running.iter_mut().filter(|running| running.key == key) {
            running.is_cancelled = true;
        }
        self.waiting.remove(&key).or_else(|| self.paused.remove(&key)).map(|task| task.end(lua)).is_some()
    }

    pub fn pause(&mut self, id: EntityId, tick: u64) {
        for key in keys_of(&self.waiting, id) {
            if let Some(mut task) = self.waiting.remove(&key) {
                task.wait.until = task.wait.until.saturating_sub(tick);
                self.paused.insert(key, task);
            }
        }
    }

    pub fn unpause(&mut self, id: EntityId, tick: u64) {
        for key in keys_of(&self.paused, id) {
            if let Some(mut task) = self.paused.remove(&key) {
                task.wait.until = task.wait.until.saturating_add(tick);
                self.waiting.insert(key, task);
            }
        }
    }

    pub fn park(&mut self, lua: Lua, key: TaskKey, task: Task, is_paused: bool) {
        if let Some(older) = if is_paused { &mut self.paused } else { &mut self.waiting }.insert(key, task) {
            older.release(lua);
        }
    }

    /// Parks many at once, where there are none.
    pub fn fill(&mut self, tasks: impl Iterator<Item = (TaskKey, Task)>, is_paused: impl Fn(EntityId) -> bool) {
        let mut waiting: Vec<_> = tasks.collect();
        self.paused = waiting.extract_if(.., |(key, _)| is_paused(key.0)).collect();
        self.waiting = waiting.into_iter().collect();
    }

    pub fn clear(&mut self, lua: Lua) {
        let Self { waiting, paused, .. } = std::mem::take(self);
        for task in waiting.into_values().chain(paused.into_values()) {
            task.release(lua);
        }
    }

    /// Call before a task's condition or thread runs.
    pub fn enter(&mut self, key: TaskKey, task: &Task) {
        self.running.push(Running {
            key,
            thread: None,
            asked: None,
            is_cancelled: false,
            is_from_test: task.is_from_test,
        });
    }

    /// Whether the one that is being resumed is a `test` hook, or comes from one.
    pub fn is_in_test(&self) -> bool {
        self.running.last().is_some_and(|running| running.key.1 == TaskName::Test || running.is_from_test)
    }

    /// Those that are being resumed, outermost first, each with the identity of its thread unless its condition is running.
    pub fn running(&self) -> impl DoubleEndedIterator<Item = (TaskKey, Option<usize>)> {
        self.running.iter().map(|running| (running.key, running.thread))
    }

    pub fn is_waiting(&self, key: TaskKey) -> bool {
        self.waiting.contains_key(&key) || self.paused.contains_key(&key)
    }

    /// Call before resuming its thread, with the identity of that.
    pub fn enter_thread(&mut self, thread: usize) {
        if let Some(running) = self.running.last_mut() {
            running.thread = Some(thread);
        }
    }

    /// Of the one that is being resumed.
    pub fn is_cancelled(&self) -> bool {
        self.running.last().is_some_and(|running| running.is_cancelled)
    }

    /// Call after.
    pub fn leave(&mut self) -> Option<Running> {
        self.running.pop()
    }

    pub fn require_running(&mut self, lua: Lua) -> Result<&mut Running> {
        let why = "only `run`, `test` and a task can wait, and not from a coroutine of their own; elsewhere use ctx:start or ctx:after";
        let running = self.running.last_mut().filter(|running| running.thread == Some(lua.thread_identity()));
        running.ok_or_else(|| Error::new(ErrorCode::Type, why))
    }

    /// Has the running task wait, once the current binding returns. `condition` is a function's index.
    pub fn suspend(&mut self, lua: Lua, until: u64, condition: Option<i32>) -> Result<()> {
        let running = self.require_running(lua)?;
        if !lua.suspend() {
            let why =
                "cannot wait inside entity:call, a metamethod, a sort, a condition or expect.throws; use ctx:start";
            return Err(Error::new(ErrorCode::Type, why));
        }
        running.asked = Some(Wait { until, condition: condition.map(|index| lua.keep(index)) });
        Ok(())
    }
}
