//! Starting and resuming tasks.

use lunge_luau::{Lua, Resumed, Thrown};

use super::Runtime;
use crate::errors::{exception, require_room};
use crate::schedule::tasks::{Task, TaskKey, TaskName, Wait};
use crate::scripts::{Hook, category};
use crate::value::{Class, Handle, IntoLua};
use crate::{EntityId, Error, ErrorCode, Failure, Result};

impl Runtime {
    pub(super) fn start_tasks(&mut self, lua: Lua, id: EntityId) {
        self.start_hook_task(lua, id, TaskName::Run);
        self.start_hook_task(lua, id, TaskName::Test);
    }

    /// Starts `run` or `test`, if the behaviour is running and has it.
    pub fn start_hook_task(&mut self, lua: Lua, id: EntityId, name: TaskName) {
        let Some(script) = self.running_script(id) else { return };
        let Some(function) = self.scripts.hook(script, if name == TaskName::Run { Hook::Run } else { Hook::Test })
        else {
            return;
        };
        lua.set_memory_category(category(script));
        let function = lua.push_ref(function);
        Handle(Class::Context, id).into_lua(lua);
        let task = self.make_task(lua, function);
        if self.is_active(id) { self.resume(lua, (id, name), task) } else { self.park(lua, (id, name), task) }
    }

    /// `ctx:start`. At `what` is a function or the name of one, and above it its arguments.
    pub fn start_task(&mut self, lua: Lua, id: EntityId, what: i32) -> Result<u64> {
        require_room(self.state.tasks.count(), "tasks", &self.limits)?;
        lua.charge(50);
        let last = lua.top();
        match lua.text_up_to(what, 200) {
            Some(name) => self.push_function(lua, self.state.behaviours.script_of(id), &name)?,
            None => lua.push_copy(what),
        }
        Handle(Class::Context, id).into_lua(lua);
        for argument in what + 1..=last {
            lua.push_copy(argument);
        }
        self.state.timers.last_id += 1;
        let (number, task) = (self.state.timers.last_id, self.make_task(lua, last + 1));
        let task = Task { is_from_test: self.state.tasks.is_in_test(), ..task };
        self.nested(lua, |runtime| runtime.resume(lua, (id, TaskName::Started(number)), task));
        if self.current_entity() == Some(id) && self.state.behaviours.script_unless_stopped(id).is_none() {
            return Err(Error::new(ErrorCode::ScriptCall, "an error in the task has stopped this script"));
        }
        Ok(number)
    }

    /// Of the function at `function` and the arguments above it, which it pops.
    fn make_task(&mut self, lua: Lua, function: i32) -> Task {
        lua.wrap_in_thread(function);
        self.state.tasks.last_order += 1;
        Task {
            order: self.state.tasks.last_order,
            thread: lua.keep_last(),
            wait: Wait { until: self.state.tick, condition: None },
            is_from_test: false,
        }
    }

    pub(super) fn resume_tasks(&mut self, lua: Lua) {
        for key in self.state.tasks.due(self.state.tick) {
            if let Some(task) = self.state.tasks.take_due(key, self.state.tick) {
                self.resume(lua, key, task);
            }
        }
    }

    fn resume(&mut self, lua: Lua, key @ (id, name): TaskKey, mut task: Task) {
        let top = lua.top();
        self.state.tasks.enter(key, &task);
        let outcome = self.state.behaviours.script_unless_stopped(id).and_then(|script| {
            self.run_unwatched(lua, self.current_for(id), script, |runtime| runtime.resume_if_due(lua, &mut task))
        });
        lua.truncate(top);
        let (asked, is_cancelled) = self.state.tasks.leave().map_or((None, true), |ran| (ran.asked, ran.is_cancelled));
        if let Some(wait) = asked {
            lua.release_any(std::mem::replace(&mut task.wait, wait).condition);
        }
        let goes_on =
            !is_cancelled && self.world.is_alive(id) && self.state.behaviours.script_unless_stopped(id).is_some();
        if outcome == Some(Resumed::Ended) {
            self.warn_of_stolen_task(id);
        }
        match outcome {
            Some(Resumed::Yielded) if goes_on => {
                self.park(lua, key, task);
                return self.watch_memory(lua);
            }
            _ if name != TaskName::Test => {}
            Some(Resumed::Returned | Resumed::Ended) => self.state.checks.pass(),
            _ if self.world.is_alive(id) => self.fail_test(id, "an error stopped it"),
            _ => self.fail_test(id, "its entity was destroyed first"),
        }
        task.end(lua);
        self.watch_memory(lua);
    }

    /// Once for each script.
    fn warn_of_stolen_task(&mut self, id: EntityId) {
        let Some(script) = self.state.behaviours.script_of(id) else { return };
        let warning = format!(
            "{}: a script resumed or closed the coroutine of a task, which cut its wait short. Only Lunge resumes tasks, \
             and a bare `coroutine.yield` waits one tick; to wait for a signal, use `ctx:waitUntil`",
            self.scripts.files[script].path
        );
        if self.scripts.warned.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }

    fn park(&mut self, lua: Lua, key: TaskKey, task: Task) {
        self.state.tasks.park(lua, key, task, false);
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
        // The condition may have cancelled it.
        if self.state.tasks.is_cancelled() {
            return Ok(Resumed::Yielded);
        }
        // Unless it asks for another, as a bare `coroutine.yield` does not.
        let one_tick = Wait { until: self.state.tick + 1, condition: None };
        lua.release_any(std::mem::replace(&mut task.wait, one_tick).condition);
        let thread = lua.push_ref(&task.thread);
        self.state.tasks.enter_thread(lua.identity(thread));
        lua.resume(self, thread, timeout.as_ref())
    }

    pub fn unfinished_test(&self, id: EntityId, got: &str) -> Failure {
        let script = self.state.behaviours.script_of(id);
        Failure {
            tick: self.state.tick,
            value: format!("the `test` hook of {}", self.world.entity_path(id)),
            wanted: "it to return".into(),
            got: got.into(),
            worst: None,
            entity: Some(id),
            entity_path: self.world.entity_path(id),
            place: script.map(|script| self.scripts.files[script].name.clone()).unwrap_or_default(),
        }
    }

    fn fail_test(&mut self, id: EntityId, why: &str) {
        let failure = self.unfinished_test(id, why);
        self.state.checks.fail(failure, &mut self.outbox);
    }

    /// `why` is what an unfinished `test` fails with.
    pub(super) fn end_tasks(&mut self, lua: Lua, id: EntityId, why: &str) {
        for key in self.state.tasks.of(id) {
            if self.state.tasks.cancel(lua, key) && key.1 == TaskName::Test {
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
