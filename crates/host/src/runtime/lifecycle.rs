//! A behaviour's life: its `init`, what it then hears of, and its end.

use std::sync::Arc;

use lunge_luau::Lua;
use lunge_world::Listening;

use super::Runtime;
use super::behaviours::{Status, Updater};
use crate::EntityId;
use crate::scripts::{HOOKS, Hook, MOST_RUNAWAYS};

impl Runtime {
    /// Runs `init` of what was spawned and `destroy` of what was destroyed, until none is left.
    pub fn settle(&mut self, lua: Lua) {
        self.note_destroyed(lua);
        while !self.state.behaviours.awaiting_init.is_empty() || !self.state.behaviours.awaiting_destroy.is_empty() {
            self.state.behaviours.settling_round += 1;
            for id in std::mem::take(&mut self.state.behaviours.awaiting_init) {
                self.start(lua, id);
            }
            for id in std::mem::take(&mut self.state.behaviours.awaiting_destroy) {
                if let Some(script) = self.state.behaviours.script_if(id, Status::Running) {
                    self.call_in(lua, id, script, Hook::Destroy, |_| {});
                }
            }
        }
        self.state.behaviours.settling_round = 0;
    }

    /// Calls `init`, and starts `run` and `test`.
    pub fn start(&mut self, lua: Lua, id: EntityId) {
        let awaiting = self.state.behaviours.script_if(id, Status::AwaitingInit);
        let Some(script) = awaiting.filter(|_| self.world.is_alive(id) && self.is_active(id)) else { return };
        let source = &self.scripts.files[script];
        if source.runaways >= MOST_RUNAWAYS {
            return self.stop(lua, id);
        } else if let Some(thrown) = source.code.as_ref().and_then(|code| code.thrown.clone()) {
            // Reported once for the file, not once for each entity.
            self.fail(lua, id, &thrown);
            return self.stop_everywhere(lua, script);
        }
        self.state.behaviours.in_init.push(id);
        self.call_in(lua, id, script, Hook::Init, |_| {});
        self.state.behaviours.in_init.pop();
        let status = &mut self.state.behaviours.all[id].record.status;
        if *status == Status::AwaitingInit {
            *status = Status::Running;
            self.subscribe(id);
            self.warn_if_untouchable(id, script);
            self.start_tasks(lua, id);
        }
    }

    /// Turns an entity's updates and events on or off, to match its status and its script's hooks.
    pub fn subscribe(&mut self, id: EntityId) {
        let script = self.running_script(id);
        let has = |hook: Hook| script.is_some_and(|script| self.scripts.hook(script, hook).is_some());
        let watched = self.state.behaviours.is_watched(id, false);
        let hears = Listening {
            contacts: watched || has(Hook::ContactEnter) || has(Hook::ContactExit),
            triggers: watched || has(Hook::TriggerEnter) || has(Hook::TriggerExit),
            hits: self.state.behaviours.is_watched(id, true) || has(Hook::Hit),
        };
        self.world.listen(id, hears);
        let updater = self.updater_for(id);
        self.state.behaviours.updaters.set(updater);
    }

    /// The part of that which the world's snapshot does not hold.
    pub fn updater_for(&self, id: EntityId) -> Updater {
        let script = self.active_script(id).filter(|&script| self.scripts.hook(script, Hook::Update).is_some());
        Updater { current: self.current_for(id), script: script.map(|script| script as u32) }
    }

    /// Says, once for each script, that an entity with no body has hooks for touches.
    pub fn warn_if_untouchable(&mut self, id: EntityId, script: usize) {
        let hooks = [Hook::ContactEnter, Hook::ContactExit, Hook::TriggerEnter, Hook::TriggerExit, Hook::Hit];
        let Some(hook) = hooks.into_iter().find(|&hook| self.scripts.hook(script, hook).is_some()) else { return };
        let is_bodiless = self.world.is_alive(id) && self.current_for(id).body.is_none();
        if is_bodiless && self.scripts.warned.insert(self.scripts.files[script].path.clone()) {
            let (file, hook, entity) =
                (&self.scripts.files[script].path, HOOKS[hook as usize].0, self.world.entity_path(id));
            tracing::warn!("{file}: `{hook}` is never called for `{entity}`, which has no body; give it a `collider`");
        }
    }

    /// Ends a behaviour's updates, events and coroutines.
    pub fn shut_down(&mut self, lua: Lua, id: EntityId, why: &str) {
        self.subscribe(id);
        self.end_tasks(lua, id, why);
    }

    /// Takes note of what was destroyed, by scripts or by the game.
    #[inline]
    pub fn note_destroyed(&mut self, lua: Lua) {
        if self.world.has_destroyed() {
            for id in self.world.take_destroyed() {
                if self.state.origins.levels.contains_key(&id) {
                    Arc::make_mut(&mut self.state.origins).levels.remove(&id);
                }
                if self.state.behaviours.all.contains(id) {
                    self.leave_topics(id);
                    self.state.timers.cancel_all(lua, id);
                    self.shut_down(lua, id, "its entity was destroyed first");
                    self.state.behaviours.awaiting_destroy.push(id);
                }
            }
        }
    }

    pub(super) fn forget_dead(&mut self, lua: Lua) {
        for id in self.world.forget_dead() {
            self.state.checks.tally.plots.forget(id);
            if let Some(behaviour) = self.state.behaviours.remove(id) {
                behaviour.release(lua);
            }
        }
    }
}
