//! Reading a host: props, state, values, checks and timings.

use std::path::Path;

use lunge_scene::{Node, to_node};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::runtime::Runtime;
use crate::{
    CheckedValue, Checks, Clamped, EntityId, Error, ErrorCode, Failure, Host, Json, Limits, Perf, PropInfo, Result,
    ScriptTime, SourceFile, Timings, Unwired,
};

fn deserialize<T: DeserializeOwned>(node: &Node, what: &str) -> Result<T> {
    let json = if node.is_null() { Json::Object(Default::default()) } else { node.to_json() };
    crate::data::from_lua_json(&json)
        .map_err(|error| Error::new(ErrorCode::Type, format!("{what} does not fit the type asked for: {error}")))
}

impl Runtime {
    pub fn perf(&self) -> Perf {
        let per_tick = |time: std::time::Duration| time.as_secs_f64() * 1e3 / self.ticks_timed.max(1) as f64;
        let ([total, physics, scripts], counters) = (self.spent.map(per_tick), self.world.counters());
        let profiled = self.scripts.files.iter().filter(|script| script.calls > 0);
        Perf {
            ticks: self.tick,
            ms_per_tick: Timings { total, physics, scripts },
            unwired: Unwired { body_push: counters.unwired_pushes },
            clamped: Clamped { speed: counters.clamped_speeds, travel: counters.clamped_travels },
            extra_substeps: counters.extra_substeps,
            entities: self.world.living(),
            scripts: profiled
                .map(|script| {
                    (script.name.clone(), ScriptTime { ms_per_tick: per_tick(script.time), calls: script.calls })
                })
                .collect(),
        }
    }
}

impl Host {
    /// An entity's props, as its script sees them.
    pub fn props<T: DeserializeOwned>(&self, entity: EntityId) -> Result<T> {
        let given = &self.runtime.description(entity)?.props;
        deserialize(self.runtime.behaviours.get(entity).map_or(given, |behaviour| &behaviour.record.props), "the props")
    }

    /// An entity's `ctx.state`. Vectors and rotations arrive as lists, and entities as their ids.
    pub fn state<T: DeserializeOwned>(&self, entity: EntityId) -> Result<T> {
        self.runtime.description(entity)?;
        let lua = self.vm.lua();
        let state = self.runtime.behaviours.get(entity).and_then(|behaviour| behaviour.state.as_ref());
        let node = state
            .map(|state| crate::data::view_node(lua, lua.push_ref(state), &self.runtime.limits))
            .unwrap_or_default();
        lua.truncate(0);
        deserialize(&node, "the state")
    }

    /// Changes one prop, checked against the script's declaration. `None` takes it back to its default.
    pub fn set_prop(&mut self, entity: EntityId, name: &str, value: impl Serialize) -> Result<()> {
        let value = to_node(&value)?;
        self.guarded(|runtime, lua| {
            let behaviour = runtime.behaviour_mut(entity)?;
            let with = |props: &Node, value: &Node| {
                let others = props.entries().unwrap_or_default().iter().filter(|(key, _)| &**key != name).cloned();
                Node::object(others.chain((!value.is_null()).then(|| (name.into(), value.clone()))))
            };
            // Fitted over the current props, whose entities are already found and may since have gone.
            let (script, given, changed) =
                (behaviour.script, with(&behaviour.record.given, &value), with(&behaviour.record.props, &value));
            let mut problems = Vec::new();
            let props =
                script.map_or(changed.clone(), |script| runtime.fitted_props(script, entity, &changed, &mut problems));
            problems.into_iter().next().map_or(Ok(()), Err)?;
            let behaviour = &mut runtime.behaviours[entity];
            (behaviour.record.given, behaviour.record.props) = (given, props);
            behaviour.props.take().into_iter().for_each(|table| lua.release(table));
            Ok(())
        })
    }

    /// The props that an entity's script declares, by name, with their values.
    pub fn declared_props(&self, entity: EntityId) -> Vec<PropInfo> {
        let Some(behaviour) = self.runtime.behaviours.get(entity) else { return Vec::new() };
        let specs =
            behaviour.script.and_then(|script| self.runtime.scripts.files[script].code.as_ref()?.props.as_deref());
        let shown =
            |value: &Node| value.as_entity().map_or_else(|| value.to_json(), |id| self.runtime.path_of(id).into());
        let info = |spec: &crate::props::PropSpec| PropInfo {
            name: spec.name.to_string(),
            kind: spec.kind.into(),
            value: behaviour.record.props.get(&spec.name).map(shown).unwrap_or_default(),
            min: spec.min,
            max: spec.max,
            choices: spec.choices.as_ref().map(|choices| choices.iter().map(Node::to_json).collect()),
            show_if: spec.show_if.clone(),
            doc: spec.doc.clone(),
            optional: spec.optional,
        };
        specs.unwrap_or_default().iter().map(info).collect()
    }

    /// The value at a path, as `expect` reads it: `drone.position.y`, `hero.state.score`, `perf.ticks`.
    pub fn value(&mut self, path: &str) -> Result<Json> {
        self.guarded(|runtime, lua| Ok(runtime.value_at(lua, path, None)?.to_json()))
    }

    /// The verdict on every check, as if the run ended now.
    pub fn checks(&mut self) -> Checks {
        self.guarded(|runtime, lua| Ok(runtime.verdict(lua))).unwrap_or_else(|error| {
            let (tick, value, wanted) = (self.current_tick(), "the checks".into(), "a verdict".into());
            let failure = Failure { tick, value, wanted, got: error.to_string(), worst: None, place: String::new() };
            Checks { passed: 0, failed: vec![failure], failed_count: 1 }
        })
    }

    /// The numbers that the scene's `expect` bounds.
    pub fn checked_values(&self) -> Vec<CheckedValue> {
        self.runtime.checked_values()
    }

    /// Timings and counters so far.
    pub fn perf(&self) -> Perf {
        self.runtime.perf()
    }

    /// Every file that it has read, for a watcher.
    pub fn source_files(&self) -> Vec<SourceFile> {
        let scripts = self.runtime.scripts.files.iter().filter(|script| !script.path.starts_with('@'));
        let others = self.runtime.reader.opened().into_iter().map(|path| SourceFile { path, is_script: false });
        others.chain(scripts.map(|script| SourceFile { path: script.path.clone(), is_script: true })).collect()
    }

    /// The project root, if its files come from disk.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// The limits that it was built with.
    pub fn limits(&self) -> &Limits {
        &self.runtime.limits
    }
}
