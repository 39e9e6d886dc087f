//! Reading a host: props, state, values, checks and timings.

use std::path::Path;

use lunge_scene::Node;
use lunge_world::About;
use serde::de::DeserializeOwned;

use crate::api::value_path::{value_at, verdict};
use crate::value::{Keys, from_node, view_node};
use crate::{
    CheckedValue, Checks, EntityId, Error, ErrorCode, Failure, Host, Json, Limits, Perf, PropInfo, Result, SourceFile,
};

fn deserialize<T: DeserializeOwned>(node: &Node, what: &str) -> Result<T> {
    from_node(node)
        .map_err(|error| Error::new(ErrorCode::Type, format!("{what} does not fit the type asked for: {error}")))
}

fn or_empty(table: Node) -> Node {
    if table.is_null() { Node::object([]) } else { table }
}

impl Host {
    /// An entity's props, as its script sees them.
    pub fn props<T: DeserializeOwned>(&self, entity: EntityId) -> Result<T> {
        deserialize(&or_empty(self.runtime.props_of(entity)?.clone()), "the props").about(entity)
    }

    /// An entity's `data`. With none, it reads as JSON's `null` does.
    pub fn data<T: DeserializeOwned>(&self, entity: EntityId) -> Result<T> {
        deserialize(&self.runtime.description(entity)?.data, "the data").about(entity)
    }

    /// An entity's `ctx.state`. In [`Json`], vectors and rotations are lists and entities are ids; [`Value`](crate::Value) keeps them.
    pub fn state<T: DeserializeOwned>(&self, entity: EntityId) -> Result<T> {
        self.runtime.description(entity)?;
        let state = self.read(|runtime, lua| {
            let state = runtime.state.behaviours.state_of(entity);
            state.map(|state| view_node(lua, lua.push_ref(state), &runtime.limits, Keys::AsTheyAre))
        });
        deserialize(&or_empty(state.unwrap_or_default()), "the state").about(entity)
    }

    /// An entity's `state`, or the reason that it cannot be shown.
    #[doc(hidden)]
    pub fn shown_state(&self, entity: EntityId) -> Json {
        self.state(entity).unwrap_or_else(|error| format!("<{error}>").into())
    }

    /// The props that an entity's script declares, by name, with their values.
    pub fn declared_props(&self, entity: EntityId) -> Vec<PropInfo> {
        let behaviours = &self.runtime.state.behaviours;
        let Some(props) = behaviours.props.get(&entity) else { return Vec::new() };
        let specs = behaviours.script_of(entity).and_then(|script| self.runtime.scripts.declared_props(script));
        let shown = |value: &Node| {
            value.as_entity().map_or_else(|| value.to_json(), |id| self.runtime.world.entity_path(id).into())
        };
        let info = |spec: &crate::scripts::props::PropSpec| PropInfo {
            name: spec.name.to_string(),
            kind: spec.kind.into(),
            value: props.fitted.get(&spec.name).map(shown).unwrap_or_default(),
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
    pub fn value(&self, path: &str) -> Result<Json> {
        self.try_read(|runtime, lua| Ok(value_at(runtime, lua, path, None).map_err(|missing| missing.error)?.to_json()))
    }

    /// The verdict on every check, as if the run ended now.
    pub fn checks(&self) -> Checks {
        self.try_read(|runtime, lua| Ok(verdict(runtime, lua))).unwrap_or_else(|error| {
            let (tick, value, wanted) = (self.current_tick(), "the checks".into(), "a verdict".into());
            let (got, place, entity_path) = (error.to_string(), String::new(), String::new());
            let failure = Failure { tick, value, wanted, got, worst: None, place, entity: None, entity_path };
            Checks { passed: 0, failed: vec![failure], failed_count: 1 }
        })
    }

    /// The values that the scene's `expect` bounds.
    pub fn checked_values(&self) -> Vec<CheckedValue> {
        self.runtime.state.checks.checked_values(self.planned_ticks())
    }

    /// Timings and counters so far.
    pub fn perf(&self) -> Perf {
        self.runtime.perf()
    }

    /// Every file that it has read, for a watcher.
    pub fn source_files(&self) -> Vec<SourceFile> {
        let scripts = self.runtime.scripts.sources.paths();
        let others = self.runtime.reader.opened().into_iter().map(|path| SourceFile { path, is_script: false });
        others.chain(scripts.map(|path| SourceFile { path: path.clone(), is_script: true })).collect()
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
