//! What a game says to scripts: inputs, messages, props, state and calls.

use lunge_scene::{Node, to_node};
use lunge_world::About;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::runtime::behaviours::Props;
use crate::value::{from_results, push_node, read_exact, without_nan};
use crate::{EntityId, Error, ErrorCode, Host, Result};

/// As many as Luau takes comfortably.
const MOST_ARGUMENTS: usize = 1000;

/// The arguments of [`Host::call`]: `()`, a tuple of up to eight serde values, or a slice of them.
pub trait Arguments {
    #[doc(hidden)]
    fn to_nodes(&self) -> Result<Vec<Node>>;
}

impl<T: Serialize> Arguments for &[T] {
    fn to_nodes(&self) -> Result<Vec<Node>> {
        self.iter().map(|argument| Ok(to_node(argument)?)).collect()
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt)*))+) => {$(
        impl<$($type: Serialize),*> Arguments for ($($type,)*) {
            fn to_nodes(&self) -> Result<Vec<Node>> {
                Ok(vec![$(to_node(&self.$index)?),*])
            }
        }
    )+};
}

tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

impl Host {
    /// Sets what scripts read as `ctx.input[name]`, until it is set again. `None` or `()` clears it. A NaN is refused.
    pub fn set_input(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        let value = without_nan(&format!("the input {name}"), &value)?;
        self.guarded(|runtime, lua| {
            runtime.state.inputs.set(lua, name.into(), value);
            Ok(())
        })
    }

    /// Calls an entity's `onMessage` on the next tick, with no sender.
    pub fn send(&mut self, entity: EntityId, name: &str, data: impl Serialize) -> Result<()> {
        let data = without_nan("the message's data", &data).about(entity)?;
        self.guarded_on(entity, |runtime, lua| {
            push_node(lua, &data, false);
            runtime.send(lua, entity, name.into(), lua.top())
        })
    }

    /// Changes one prop, checked against the script's declaration. `None` takes it back to its default.
    pub fn set_prop(&mut self, entity: EntityId, name: &str, value: impl Serialize) -> Result<()> {
        let value = without_nan(&format!("the prop {name}"), &value).about(entity)?;
        self.guarded_on(entity, |runtime, lua| {
            let script = runtime.state.behaviours.get_or_make(&runtime.world, entity)?.script;
            let with = |props: &Node, value: &Node| {
                let others = props.entries().unwrap_or_default().iter().filter(|(key, _)| &**key != name).cloned();
                Node::object(others.chain((!value.is_null()).then(|| (name.into(), value.clone()))))
            };
            // Fitted over the current props, whose entities are already found and may since have gone.
            let old = &runtime.state.behaviours.props[&entity];
            let (given, changed) = (with(&old.given, &value), with(&old.fitted, &value));
            let mut problems = Vec::new();
            let fitted = script.map_or(changed.clone(), |script| {
                runtime.fitted_props(script, entity, &changed, &Default::default(), &mut problems)
            });
            problems.into_iter().next().map_or(Ok(()), Err)?;
            runtime.state.behaviours.set_props(lua, entity, Props { given, fitted });
            Ok(())
        })
    }

    /// Writes one value in an entity's `ctx.state`, at a path such as `score`, `ammo.rockets` or `slots[2]`.
    ///
    /// All else stays as it is, with its functions, metatables and identity. Missing tables on the way are made.
    pub fn set_state(&mut self, entity: EntityId, path: &str, value: impl Serialize) -> Result<()> {
        let value = to_node(&value).map_err(Error::from).about(entity)?;
        self.guarded_on(entity, |runtime, lua| runtime.set_state(lua, entity, path, &value))
    }

    /// Calls `name(ctx, ...)` in an entity's script now, as `entity:call` does. Several results come as a tuple.
    ///
    /// If the function throws, its script stops and this is `script.call`. If its result does not fit `R`, it has still run.
    ///
    /// ```
    /// # use lunge_host::{Host, MemoryFiles, json};
    /// let door = "return { init = function() end, opens = function(ctx, key) return key == 'brass' end }";
    /// let mut host = Host::builder().files(MemoryFiles::new().with("door.lua", door)).load_str("{}")?;
    /// let door = host.spawn(&json!({ "script": "door.lua" }))?;
    /// assert!(host.call::<bool>(door, "opens", ("brass",))?);
    /// # Ok::<(), lunge_host::Error>(())
    /// ```
    pub fn call<R: DeserializeOwned>(&mut self, entity: EntityId, name: &str, arguments: impl Arguments) -> Result<R> {
        let arguments = arguments.to_nodes().about(entity)?;
        let results = self.guarded_on(entity, |runtime, lua| {
            runtime.ended.clone().map_or(Ok(()), Err)?;
            if arguments.len() > MOST_ARGUMENTS {
                return Err(Error::new(
                    ErrorCode::Range,
                    format!("a call takes at most {MOST_ARGUMENTS} arguments; pass a list"),
                ));
            }
            lua.renew_budget();
            for argument in &arguments {
                push_node(lua, argument, false);
            }
            let results = runtime.call_function(lua, entity, name, 1).and_then(|()| {
                let places = arguments.len() as i32 + 1..=lua.top();
                places.map(|at| read_exact(lua, at, &runtime.limits, "its result")).collect::<Result<Vec<_>>>()
            });
            lua.truncate(0);
            runtime.watch_memory(lua);
            runtime.settle(lua);
            results
        })?;
        from_results(&results).map_err(|error| {
            Error::new(ErrorCode::Type, format!("the result of `{name}` does not fit the type asked for: {error}"))
                .about(entity)
        })
    }
}
