//! Starting and resuming the `run` and `test` coroutines.

use lunge_luau::{Lua, Resumed, Thrown};

use super::Runtime;
use crate::errors::exception;
use crate::schedule::tasks::{Task, TaskKey, Wait};
use crate::scripts::{Hook, category};
use crate::value::{Class, Handle, IntoLua};
use crate::{EntityId, Error, ErrorCode, Failure, Result};

impl Runtime {
    pub(super) fn start_tasks(&mut self, lua: Lua, id: EntityId) {
        for hook in [Hook::Run, Hook::Test] {
            let Some(script) = self.running_script(id) else { return };
            let Some(function) = self.scripts.hook(script, hook) else { continue };
            lua.set_memory_category(category(script));
            let function = lua.push_ref(function);
            Handle(Class::Context, id).into_lua(lua);
            lua.wrap_in_thread(function);
            let task = Task { thread: lua.keep_last(), wait: Wait { until: self.state.tick, condition: None } };
            if self.is_active(id) {
                self.resume(lua, (id, hook), task);
            } else {
                self.park(lua, (id, hook), task);
            }
        }
    }

    pub(super) fn resume_tasks(&mut self, lua: Lua) {
        for key in self.state.tasks.due(self.state.tick) {
            if let Some(task) = self.state.tasks.take_due(key, self.state.tick) {
                self.resume(lua, key, task);
            }
        }
    }

    fn resume(&mut self, lua: Lua, key @ (id, hook): TaskKey, mut task: Task) {
        let top = lua.top();
        let outcome = self.running_script(id).and_then(|script| {
            self.run_unwatched(lua, self.current_for(id), script, |runtime| runtime.resume_if_due(lua, &mut task))
        });
        lua.truncate(top);
        match outcome {
            Some(Resumed::Yielded) if self.running_script(id).is_some() => {
                self.park(lua, key, task);
                return self.watch_memory(lua);
            }
            _ if hook != Hook::Test => {}
            Some(Resumed::Returned) => self.state.checks.pass(),
            _ if self.world.is_alive(id) => self.fail_test(id, "an error stopped it"),
            _ => self.fail_test(id, "its entity was destroyed first"),
        }
        task.release(lua);
        self.watch_memory(lua);
    }

    fn park(&mut self, lua: Lua, key: TaskKey, task: Task) {
        self.state.tasks.park(lua, key, task);
        if !self.is_active(key.0) {
            self.state.tasks.pause(key.0, self.state.tick);
        }
    }

    fn resume_if_due(&mut self, lua: Lua, task: &mut Task) -> Result<Resumed, Box<Thrown>> {
        let mut timeout = None;
        if let Some(condition) = &task.wait.condition {
            let handler = lua.push_error_handler();
            lua.call(self, handler, lua.push_ref(condition), 1)?;
            if !lua.is_truthy(lua.top()) {
                if self.state.tick < task.wait.until {
                    return Ok(Resumed::Yielded);
                }
                let why = "waitUntil timed out: its condition never held";
                timeout = Some(exception(&Error::new(ErrorCode::ScriptTimeout, why)));
            }
        }
        let thread = lua.push_ref(&task.thread);
        self.state.tasks.enter(lua.identity(thread));
        let resumed = lua.resume(self, thread, timeout.as_ref());
        // A bare `coroutine.yield` waits for one tick.
        let wait = self.state.tasks.leave().unwrap_or(Wait { until: self.state.tick + 1, condition: None });
        lua.release_any(std::mem::replace(&mut task.wait, wait).condition);
        resumed
    }

    pub fn unfinished_test(&self, id: EntityId, got: &str) -> Failure {
        let script = self.state.behaviours.script_of(id);
        Failure {
            tick: self.state.tick,
            value: format!("the `test` hook of {}", self.world.entity_path(id)),
            wanted: "it to return".into(),
            got: got.into(),
            worst: None,
            place: script.map(|script| self.scripts.files[script].name.clone()).unwrap_or_default(),
        }
    }

    fn fail_test(&mut self, id: EntityId, why: &str) {
        let failure = self.unfinished_test(id, why);
        self.state.checks.fail(failure, &mut self.outbox);
    }

    /// `why` is what an unfinished `test` fails with.
    pub(super) fn end_tasks(&mut self, lua: Lua, id: EntityId, why: &str) {
        for hook in [Hook::Run, Hook::Test] {
            let Some(task) = self.state.tasks.take((id, hook)) else { continue };
            task.release(lua);
            if hook == Hook::Test {
                self.fail_test(id, why);
            }
        }
    }

    /// Returns at once if the condition already holds.
    pub fn wait_until(&mut self, lua: Lua, condition: i32, timeout: Option<u64>) -> Result<()> {
        self.state.tasks.require_running(lua)?;
        let handler = lua.push_error_handler();
        lua.push_copy(condition);
        lua.call(self, handler, handler + 1, 1).map_err(|thrown| Error::new(ErrorCode::Script, thrown.text))?;
        let holds = lua.is_truthy(handler + 1);
        lua.truncate(handler - 1);
        if holds {
            return Ok(());
        }
        self.state.tasks.suspend(lua, self.state.tick.saturating_add(timeout.unwrap_or(u64::MAX)), Some(condition))
    }
}
