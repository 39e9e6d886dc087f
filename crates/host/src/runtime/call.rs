//! Calling hooks, and one script's functions from another.

use std::time::Instant;

use lunge_luau::{ALL_RESULTS, Lua, Thrown};

use super::behaviours::Status;
use super::{Current, Runtime};
use crate::scripts::{Hook, category};
use crate::value::{Class, Handle, IntoLua};
use crate::{EntityId, Error, ErrorCode, World};

impl Runtime {
    /// Calls a hook of a running behaviour, if it has it and is not disabled. `arguments` pushes those after `ctx`.
    pub fn call_hook(&mut self, lua: Lua, id: EntityId, hook: Hook, arguments: impl FnOnce(&World)) {
        if let Some(script) = self.active_script(id) {
            self.call_in(lua, id, script, hook, arguments);
        }
    }

    /// For a hook that a disabled entity would otherwise never hear.
    pub fn call_even_if_disabled(&mut self, lua: Lua, id: EntityId, hook: Hook) {
        if let Some(script) = self.running_script(id) {
            self.call_in(lua, id, script, hook, |_| {});
        }
    }

    pub fn call_in(&mut self, lua: Lua, id: EntityId, script: usize, hook: Hook, arguments: impl FnOnce(&World)) {
        let Some(function) = self.scripts.hook(script, hook) else { return };
        let handler = lua.push_error_handler();
        lua.push_ref(function);
        Handle(Class::Context, id).into_lua(lua);
        arguments(&self.world);
        self.run_as(lua, self.current_for(id), script, |runtime| lua.call(runtime, handler, handler + 1, 0));
        lua.truncate(handler - 1);
    }

    /// Lets `run` call scripts from within one, which is charged for their work.
    pub(super) fn nested<T>(&mut self, lua: Lua, run: impl FnOnce(&mut Self) -> T) -> T {
        let (caller, category) = (self.current_entity(), lua.memory_category());
        let outcome = lua.on_lent_budget(|| run(self));
        self.current = caller.map(|id| self.current_for(id));
        lua.set_memory_category(category);
        outcome
    }

    /// `entity:call`. Pushes the results of the function `name`, given the values from `first` up.
    pub fn call_function(&mut self, lua: Lua, id: EntityId, name: &str, first: i32) -> crate::Result<()> {
        let refuse = |runtime: &Self, why: &str| {
            Error::new(
                ErrorCode::ScriptCall,
                format!("cannot call `{name}` on `{}`: {why}", runtime.world.entity_path(id)),
            )
        };
        lua.charge(4);
        if !self.world.is_alive(id) {
            return Err(Error::new(
                ErrorCode::EntityGone,
                refuse(self, "it was destroyed; check `alive` first").message(),
            ));
        }
        let is_waiting = |runtime: &Self| {
            let behaviours = &runtime.state.behaviours;
            behaviours.script_if(id, Status::AwaitingInit).is_some() && !behaviours.in_init.contains(&id)
        };
        if is_waiting(self) {
            self.nested(lua, |runtime| runtime.start(lua, id));
        }
        let script = match (self.state.behaviours.script_of(id), self.state.behaviours.script_unless_stopped(id)) {
            (None, _) => return Err(refuse(self, "it has no script")),
            (_, None) => return Err(refuse(self, "an error has stopped its script")),
            _ if is_waiting(self) => return Err(refuse(self, "its `init` waits until it is enabled")),
            (_, Some(script)) => script,
        };
        let (last, handler) = (lua.top(), lua.push_error_handler());
        self.push_function(lua, Some(script), name).map_err(|error| refuse(self, error.message()))?;
        Handle(Class::Context, id).into_lua(lua);
        for argument in first..=last {
            lua.push_copy(argument);
        }
        let mut why = String::from("it was stopped");
        let returned = self.nested(lua, |runtime| {
            runtime.run_unwatched(lua, runtime.current_for(id), script, |runtime| {
                lua.call(runtime, handler, handler + 1, ALL_RESULTS)
                    .inspect_err(|thrown| why = runtime.scripts.summary(thrown))
            })
        });
        returned.ok_or_else(|| {
            Error::new(ErrorCode::ScriptCall, format!("`{name}` of `{}` failed: {why}", self.world.entity_path(id)))
        })?;
        lua.remove(handler);
        Ok(())
    }

    /// Runs script code as one hook call of a behaviour: on a fresh budget, and stopping it if it throws.
    #[inline]
    pub fn run_as<T>(
        &mut self,
        lua: Lua,
        current: Current,
        script: usize,
        run: impl FnOnce(&mut Self) -> Result<T, Box<Thrown>>,
    ) -> Option<T> {
        let value = self.run_unwatched(lua, current, script, run);
        self.watch_memory(lua);
        value
    }

    /// As [`Self::run_as`], for a caller that holds a coroutine: it watches memory once that can be freed.
    #[inline]
    pub(super) fn run_unwatched<T>(
        &mut self,
        lua: Lua,
        current: Current,
        script: usize,
        run: impl FnOnce(&mut Self) -> Result<T, Box<Thrown>>,
    ) -> Option<T> {
        if self.ended.is_some() {
            return None;
        }
        let start = self.clock.times_scripts.then(Instant::now);
        self.current = Some(current);
        self.world.take_work();
        lua.renew_budget();
        lua.set_memory_category(category(script));
        let outcome = run(self);
        self.current = None;
        if let Some(start) = start {
            self.scripts.add_time(script, start.elapsed());
        }
        let value = match (outcome, lua.aborted()) {
            (Ok(value), None) => Some(value),
            (outcome, abort) => {
                let thrown = outcome.err().unwrap_or_else(|| Box::new(Thrown { abort, ..Thrown::default() }));
                self.fail(lua, current.entity, &thrown);
                None
            }
        };
        self.note_destroyed(lua);
        value
    }
}
