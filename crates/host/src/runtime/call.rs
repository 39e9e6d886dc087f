//! Calling hooks.

use std::time::Instant;

use lunge_luau::{Lua, Thrown};

use super::{Current, Runtime};
use crate::scripts::{Hook, category};
use crate::value::{Class, Handle, IntoLua};
use crate::{EntityId, World};

impl Runtime {
    /// Calls a hook of a running behaviour, if it has it and is not disabled. `arguments` pushes those after `ctx`.
    pub fn call_hook(&mut self, lua: Lua, id: EntityId, hook: Hook, arguments: impl FnOnce(&World)) {
        if let Some(script) = self.active_script(id) {
            self.call_in(lua, id, script, hook, arguments);
        }
    }

    pub(super) fn call_in(
        &mut self,
        lua: Lua,
        id: EntityId,
        script: usize,
        hook: Hook,
        arguments: impl FnOnce(&World),
    ) {
        let Some(function) = self.scripts.hook(script, hook) else { return };
        let handler = lua.push_error_handler();
        lua.push_ref(function);
        Handle(Class::Context, id).into_lua(lua);
        arguments(&self.world);
        self.run_as(lua, self.current_for(id), script, |runtime| lua.call(runtime, handler, handler + 1, 0));
        lua.truncate(handler - 1);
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
            self.scripts.files[script].time += start.elapsed();
            self.scripts.files[script].calls += 1;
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
