//! What Lunge's own viewer and command line need of a host, beyond what games do. It may change in any release.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lunge_luau::{Kind, Lua};

use crate::api::value_path::{value_at, verdict_so_far};
use crate::value::{Keys, view_node};
use crate::{Checks, EntityId, Host, Json};

/// Whether the table at `root`, with those in it, has more than `most` entries. It takes time for no more than that many.
fn has_more_entries(lua: Lua, root: i32, most: usize) -> bool {
    let (mut seen, mut count) = (BTreeSet::from([lua.identity(root)]), 0);
    // The tables that are still to be counted wait on the stack.
    while lua.top() >= root {
        let (table, mut position) = (lua.top(), 0);
        if count + lua.length(table) > most {
            return true;
        }
        while let Some(next) = lua.push_entry(table, position) {
            (count, position) = (count + 1, next);
            if count > most {
                return true;
            }
            lua.remove(lua.top() - 1);
            if lua.kind(lua.top()) != Kind::Table || !seen.insert(lua.identity(lua.top())) {
                lua.pop();
            }
        }
        lua.remove(table);
    }
    false
}

#[doc(hidden)]
impl Host {
    /// The verdict on a run that is to go on: a check that is not yet due has neither passed nor failed.
    pub fn checks_so_far(&self) -> Checks {
        verdict_so_far(&self.runtime)
    }

    /// As [`Host::value`], with NaN and infinity as `{ "$number": ... }`.
    pub fn value_with_non_finite(&self, path: &str) -> Option<Json> {
        let read = self.try_read(|runtime, lua| Ok(value_at(runtime, lua, path, None).ok()));
        Some(read.ok()??.to_json_with_non_finite())
    }

    /// The same, of an entity's `state`.
    pub fn state_with_non_finite(&self, entity: EntityId) -> Json {
        self.read(|runtime, lua| {
            let state = runtime.state.behaviours.state_of(entity);
            let state = state.map(|state| view_node(lua, lua.push_ref(state), &runtime.limits, Keys::AsText));
            state
                .filter(|state| state.entries().is_none_or(|entries| !entries.is_empty()))
                .map_or_else(|| crate::json!({}), |state| state.to_json_with_non_finite())
        })
    }

    /// Whether an entity's `state` has more than `most` entries, at any depth.
    pub fn is_state_larger(&self, entity: EntityId, most: usize) -> bool {
        self.read(|runtime, lua| {
            runtime
                .state
                .behaviours
                .state_of(entity)
                .is_some_and(|state| has_more_entries(lua, lua.push_ref(state), most))
        })
    }

    /// In that form, what scripts gave to `ctx:plot` on this tick.
    pub fn plotted(&self) -> impl Iterator<Item = (EntityId, &str, Json)> {
        let plots = self.runtime.state.checks.tally.plots.at(self.current_tick());
        plots.map(|(id, name, value)| (id, name, value.to_json_with_non_finite()))
    }

    /// Each body that is not dynamic and was pushed since the last call, with the `file:line`, if pushes are recorded.
    pub fn drain_unwired(&mut self) -> BTreeSet<(EntityId, String)> {
        std::mem::take(&mut self.runtime.outbox.unwired)
    }

    /// The ticks that it has run, and by script the time and the calls in all.
    pub fn script_totals(&self) -> (u64, BTreeMap<String, (Duration, u64)>) {
        let profiles = self.runtime.scripts.profiles.iter();
        (
            self.runtime.clock.ticks,
            profiles.map(|(name, profile)| (name.clone(), (profile.time, profile.calls))).collect(),
        )
    }

    /// The living entities whose script an error has stopped.
    pub fn stopped(&self) -> Vec<EntityId> {
        self.runtime.state.behaviours.all.iter().map(|(id, _)| id).filter(|&id| self.is_stopped(id)).collect()
    }

    /// Whether an entity is one of those.
    pub fn is_stopped(&self, entity: EntityId) -> bool {
        let behaviours = &self.runtime.state.behaviours;
        let is_stopped = behaviours.script_of(entity).is_some() && behaviours.script_unless_stopped(entity).is_none();
        is_stopped && self.runtime.world.is_alive(entity)
    }

    /// A prop as the scene or [`Host::set_prop`] gave it; null if it has its default.
    pub fn given_prop(&self, entity: EntityId, name: &str) -> Json {
        let props = self.runtime.state.behaviours.props.get(&entity);
        props.and_then(|props| props.given.get(name)).map(|value| value.to_json()).unwrap_or_default()
    }

    /// The paths of the files that have required a module; `None` for a file that entities run, or that was never loaded.
    pub fn requirers(&self, path: &str) -> Option<Vec<String>> {
        let scripts = &self.runtime.scripts;
        let number =
            *scripts.by_path.get(path).filter(|&&number| self.runtime.living_users(number).next().is_none())?;
        Some(scripts.files[number].required_by.iter().map(|&other| scripts.files[other].path.clone()).collect())
    }

    /// The paths of the files that required a module in vain, which has come since the last call.
    pub fn take_satisfied_requirers(&mut self) -> Vec<String> {
        self.runtime.scripts.sources.take_satisfied()
    }

    /// For each entity that is written once in the scene file's own `entities`, the keys and indices that lead there.
    pub fn keys_in_scene(&self) -> BTreeMap<EntityId, Vec<String>> {
        let (layout, mut by_offset, mut scene) = (&self.runtime.scene.scene, BTreeMap::new(), None);
        for (placed, id) in layout.placed.iter().zip(&layout.ids) {
            let origin = placed.desc.place.origin.as_ref().filter(|origin| origin.source.path == self.scene_path);
            if let Some(origin) = origin {
                by_offset.entry(origin.offset).and_modify(|only| *only = None).or_insert(*id);
                scene = Some(&origin.source);
            }
        }
        let keys = scene.map(|scene| lunge_scene::keys_of_entities(scene, self.limits())).unwrap_or_default();
        keys.into_iter().filter_map(|(offset, keys)| Some(((*by_offset.get(&offset)?)?, keys))).collect()
    }
}
