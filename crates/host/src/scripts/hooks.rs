//! The hooks, and finding them in what a file returned.

use std::collections::BTreeSet;

use lunge_scene::Source;

use super::{Code, Edition, hints, refusal};
use crate::{Limits, Problem, Result};
use lunge_luau::{Kind, Lua};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Init,
    Update,
    Destroy,
    ContactEnter,
    ContactExit,
    TriggerEnter,
    TriggerExit,
    Hit,
    Break,
    Message,
    Reload,
    Load,
    Run,
    Test,
}

/// Each [`Hook`]'s name, arguments and meaning.
pub const HOOKS: &[(&str, &str, &str)] = &[
    ("init", "ctx", "Once, before the entity's first step."),
    ("update", "ctx, dt", "Every tick, after physics and events."),
    ("destroy", "ctx", "At the end of the tick in which the entity was destroyed."),
    ("onContactEnter", "ctx, contact", "Its body really touched another."),
    ("onContactExit", "ctx, other", "That touch ended."),
    ("onTriggerEnter", "ctx, other, overlap", "A body entered its sensor, or it entered another's."),
    ("onTriggerExit", "ctx, other, overlap", "That overlap ended."),
    ("onHit", "ctx, contact", "Its body took an impact of over 0.5 m/s, also from one that it already touched."),
    ("onBreak", "ctx", "Its joint broke."),
    ("onMessage", "ctx, name, data, sender", "The tick after `entity:send` or `world:broadcast`."),
    ("onReload", "ctx", "Its file was reloaded."),
    (
        "onLoad",
        "ctx",
        "After a load that is not exact: edited scripts, a patched scene, or a portable or untrusted save.",
    ),
    ("run", "ctx", "A coroutine started after `init`, which may wait."),
    ("test", "ctx", "As `run`; a passed check if it has returned by the last tick."),
];

impl Code {
    /// Above `globals` are what the file returned, and a table of the hooks and `props` that that inherits.
    pub fn read(lua: Lua, globals: i32, edition: Edition, source: &Source, limits: &Limits) -> Result<Code> {
        let refuse = |word: &str, message: String| {
            let line = source
                .text
                .lines()
                .position(|line| line.contains(word) && !line.trim_start().starts_with("--"))
                .filter(|_| !word.is_empty());
            refusal(Problem::new(message).at_line(source, line.map_or(1, |index| index + 1), 0))
        };
        let table = match lua.kind(globals + 1) {
            Kind::Nil => globals,
            Kind::Table => globals + 1,
            _ => {
                return Err(refuse(
                    "return",
                    "a script returns a table of hooks, as `return { update = update }`".into(),
                ));
            }
        };
        let (top, mut position, mut functions, mut returned) = (lua.top(), 0, BTreeSet::new(), BTreeSet::new());
        while let Some(next) = lua.push_entry(table, position) {
            returned.insert(lua.identity(top + 2));
            match lua.text_up_to(top + 1, 100) {
                Some(name) if lua.kind(top + 2) == Kind::Function => _ = functions.insert(name),
                Some(name) if HOOKS.iter().any(|(hook, ..)| *hook == name) => {
                    return Err(refuse(&name, format!("the hook `{name}` must be a function")));
                }
                _ => {}
            }
            position = next;
            lua.truncate(top);
        }
        let is_inherited = |hook: &&str| lua.kind(lua.push_field(globals + 2, hook)) == Kind::Function;
        let inherited: BTreeSet<_> = HOOKS.iter().map(|(hook, ..)| *hook).filter(is_inherited).collect();
        let has = |hook: &str| functions.contains(hook) || inherited.contains(hook);
        let has_hook = HOOKS.iter().any(|(hook, ..)| has(hook));
        // A name that the file mentions only once is not called by a timer or by anything else in it.
        let is_unused = |name: &str| source.text.matches(name).count() == 1;
        for (hook, ..) in HOOKS.iter().filter(|(hook, ..)| is_unused(hook)) {
            let global = lua.push_field(globals, hook);
            if lua.kind(global) == Kind::Function && !returned.contains(&lua.identity(global)) {
                return Err(refuse(
                    hook,
                    format!(
                        "`{hook}` is not in the table that the script returns, so it would never be called; add `{hook} = {hook}`"
                    ),
                ));
            } else if !has(hook) && source.text.lines().any(|line| line.starts_with(&format!("local function {hook}(")))
            {
                let path = &source.path;
                tracing::warn!(
                    "{path}: `{hook}` is local, so it is never called; put it in the table that the script returns"
                );
            }
        }
        for name in &functions {
            let slip = |eagerly: bool| hints::hook_meant_by(name, eagerly).filter(|hook| !functions.contains(*hook));
            if let Some(hook) = slip(!has_hook) {
                return Err(refuse(
                    name,
                    format!("`{name}` is not a hook, so it would never be called; did you mean `{hook}`?"),
                ));
            } else if let Some(hook) = slip(true).filter(|_| is_unused(name)) {
                let path = &source.path;
                tracing::warn!(
                    "{path}: `{name}` is not a hook, so only a timer or `entity:call` can call it; did you mean `{hook}`?"
                );
            }
        }
        // One with only other functions is there to be called.
        if !has_hook && functions.iter().all(|name| name == "require") {
            let names = HOOKS.iter().map(|(hook, ..)| *hook).collect::<Vec<_>>().join(", ");
            return Err(refuse(
                "",
                format!("this script has no hook; end it with `return {{ update = update }}`. The hooks are {names}"),
            ));
        }
        let mut declared = lua.push_field(table, "props");
        let is_own = lua.kind(declared) != Kind::Nil;
        if !is_own {
            declared = lua.push_field(globals + 2, "props");
        }
        let props = (lua.kind(declared) != Kind::Nil).then(|| {
            super::props::declare(
                &crate::value::read_node(lua, declared, limits, "props").map_err(|error| error.message().to_owned())?,
            )
        });
        // An ancestor that is no behaviour may mean something else by the word.
        let props = props.filter(|props| is_own || !inherited.is_empty() || props.is_ok());
        let props = props.transpose().map_err(|why: String| refuse("props", why))?.map(Into::into);
        let hooks = std::array::from_fn(|hook| {
            let name = HOOKS[hook].0;
            has(name)
                .then(|| lua.keep(lua.push_field(if inherited.contains(name) { globals + 2 } else { table }, name)))
        });
        Ok(Code { edition, table: Some(lua.keep(table)), globals: Some(lua.keep(globals)), hooks, props, thrown: None })
    }
}
