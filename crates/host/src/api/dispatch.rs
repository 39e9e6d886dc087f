//! From a receiver and a name to the member's function, or to an error that names the fix.
//!
//! Luau gives each of the API's words a number (an atom) when it interns the string, so finding a
//! member is two array lookups.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lunge_scene::did_you_mean;

use super::arguments::{describe, range_error, type_error};
use super::{CLASSES, Call, Class, HANDLE_KINDS, HIDDEN, LIBRARIES, Member, Native};
use crate::runtime::Runtime;
use crate::runtime::probe::Cause;
use crate::{EntityId, Error, Result};
use lunge_luau::{Bindings, Exception, Kind, Lua, Reached};

/// Words that have atoms whether or not they are members. The first three are [`WORLD`], [`LOCAL`] and [`MASS`].
const KEYWORDS: [&str; 6] = ["world", "local", "mass", "layers", "sensors", "self"];
pub(super) const WORLD: usize = 0;
pub(super) const LOCAL: usize = 1;
pub(super) const MASS: usize = 2;

/// More than the API has words.
const ATOMS: usize = 256;
type Natives = [[Option<Native>; ATOMS]; CLASSES.len()];

/// It is never freed, so it has no hash map, which valgrind would report to a C game as possibly lost.
struct Tables {
    words: Vec<&'static str>,
    atoms: BTreeMap<&'static [u8], i16>,
    /// By class, then by atom.
    members: [Vec<Option<&'static Member>>; CLASSES.len()],
    /// The same again, so that the two hottest ways in are one load each.
    getters: Natives,
    methods: Natives,
    /// Every library's members, by the number that `push_native` takes.
    functions: Vec<(&'static str, &'static Member)>,
    /// Every class's members, by [`method_key`].
    by_key: BTreeMap<u32, (usize, &'static Member)>,
}

/// What a method that was read as a value knows itself by. A save holds it, so it comes from the names alone.
fn method_key(class: usize, member: &Member) -> u32 {
    xxhash_rust::xxh3::xxh3_64_with_seed(member.name.as_bytes(), class as u64) as u32 >> 1
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let (mut words, mut atoms) = (Vec::new(), BTreeMap::default());
    let names = CLASSES.iter().flat_map(|class| class.2).map(|member| member.name);
    for word in KEYWORDS.into_iter().chain(names) {
        atoms.entry(word.as_bytes()).or_insert_with(|| {
            words.push(word);
            words.len() as i16 - 1
        });
    }
    assert!(words.len() <= ATOMS, "the API has outgrown its tables");
    let members: [Vec<_>; _] =
        std::array::from_fn(|class| words.iter().map(|word| member_named(class, word)).collect());
    let natives = |is_field: bool| -> Natives {
        members.each_ref().map(|members| {
            let of_kind = |atom: usize| (*members.get(atom)?).filter(|member| member.is_field == is_field);
            std::array::from_fn(|atom| of_kind(atom).map(|member| member.run))
        })
    };
    let (getters, methods) = (natives(true), natives(false));
    let functions = LIBRARIES.iter().flat_map(|(library, all)| all.iter().map(|member| (*library, member))).collect();
    let all =
        CLASSES.iter().enumerate().flat_map(|(class, (.., members))| members.iter().map(move |member| (class, member)));
    let by_key: BTreeMap<_, _> =
        all.clone().map(|(class, member)| (method_key(class, member), (class, member))).collect();
    assert!(by_key.len() == all.count(), "two members have one key");
    Tables { words, atoms, members, getters, methods, functions, by_key }
});

/// The word that has this atom.
pub(super) fn word(atom: usize) -> Option<&'static str> {
    TABLES.words.get(atom).copied()
}

/// The member of a class that is spelt exactly so.
pub fn member_named(class: usize, name: &str) -> Option<&'static Member> {
    CLASSES.get(class)?.2.iter().find(|member| member.name == name)
}

/// Every library function with its number and library.
pub(super) fn functions() -> impl Iterator<Item = (usize, &'static str, &'static Member)> {
    TABLES.functions.iter().enumerate().map(|(number, &(library, member))| (number, library, member))
}

/// The number of a function that scripts cannot name.
pub(super) fn hidden(name: &str) -> usize {
    let found = TABLES.functions.iter().rposition(|&(library, member)| library == HIDDEN && member.name == name);
    found.unwrap_or(usize::MAX)
}

/// Lunge's side of the Luau machine.
pub struct Api;

impl Bindings for Api {
    type Context = Runtime;
    type Error = Error;

    fn exception(error: Error) -> Exception {
        crate::errors::exception(&error)
    }

    fn atom_of(text: &[u8]) -> i16 {
        if text.len() > 24 { -1 } else { TABLES.atoms.get(text).copied().unwrap_or(-1) }
    }

    fn reached(runtime: &mut Runtime, lua: Lua, reached: Reached) {
        runtime.tell_probe(lua, reached, if reached.error.is_some() { Cause::Error } else { Cause::Line });
    }

    fn handle_names() -> impl Iterator<Item = &'static str> {
        CLASSES[..HANDLE_KINDS].iter().map(|class| class.0)
    }

    fn metamethods(kind: Kind) -> impl Iterator<Item = (&'static str, usize)> {
        let names: &[&str] = match kind {
            Kind::Handle => &["__tostring"],
            Kind::Quat => &["__tostring", "__mul", "__eq"],
            _ => &[],
        };
        names.iter().map(|&name| (name, hidden(name)))
    }

    #[inline]
    fn index(runtime: &mut Runtime, lua: Lua) -> Result<()> {
        match handles_native(lua, lua.known_atom(2), |tables| &tables.getters) {
            Some((get, id)) => get(&mut Call { runtime, lua, id }),
            None => index_any(runtime, lua),
        }
    }

    #[inline]
    fn assign(runtime: &mut Runtime, lua: Lua) -> Result<()> {
        let (class, id) = receiver(lua).ok_or_else(no_members)?;
        let member = member(class, lua.atom(2));
        match member.and_then(|member| member.assign) {
            Some(assign) => assign(&mut Call { runtime, lua, id }),
            None => Err(blame_self(lua, class, not_assignable(lua, class, member))),
        }
    }

    #[inline]
    fn method(runtime: &mut Runtime, lua: Lua, atom: Option<usize>, spelling: impl FnOnce() -> String) -> Result<()> {
        match handles_native(lua, atom, |tables| &tables.methods) {
            Some((run, id)) => run(&mut Call { runtime, lua, id }),
            None => method_of_any(runtime, lua, atom, spelling),
        }
    }

    #[inline]
    fn function(runtime: &mut Runtime, lua: Lua, number: usize, datum: usize) -> Result<()> {
        let (_, member) = TABLES.functions.get(number).ok_or_else(no_members)?;
        (member.run)(&mut Call { runtime, lua, id: EntityId::from_raw(datum as u32) })
    }
}

/// A member of the handle at index 1, and that one's id. It calls nothing, so its callers have few registers to save.
#[inline(always)]
fn handles_native(lua: Lua, atom: Option<usize>, natives: fn(&Tables) -> &Natives) -> Option<(Native, EntityId)> {
    let (kind, id) = lua.handle(1)?;
    let of_class = natives(LazyLock::get(&TABLES)?)[..HANDLE_KINDS].get(usize::from(kind))?;
    Some(((*of_class.get(atom?)?)?, EntityId::from_raw(id)))
}

#[inline(never)]
fn index_any(runtime: &mut Runtime, lua: Lua) -> Result<()> {
    let (class, id) = receiver(lua).ok_or_else(no_members)?;
    match lua.atom(2).and_then(|atom| *TABLES.getters[class].get(atom)?) {
        Some(get) => get(&mut Call { runtime, lua, id }),
        None => index_other(lua, class).map_err(|error| blame_self(lua, class, error)),
    }
}

#[inline(never)]
fn method_of_any(runtime: &mut Runtime, lua: Lua, atom: Option<usize>, name: impl FnOnce() -> String) -> Result<()> {
    let (class, id) = receiver(lua).ok_or_else(no_members)?;
    match atom.and_then(|atom| *TABLES.methods[class].get(atom)?) {
        Some(run) => run(&mut Call { runtime, lua, id }),
        None => Err(blame_self(lua, class, not_a_method(class, &name()))),
    }
}

/// The class and id of the value at index 1.
#[inline]
fn receiver(lua: Lua) -> Option<(usize, EntityId)> {
    let (class, id) = match lua.handle(1) {
        Some((kind, id)) if usize::from(kind) < HANDLE_KINDS => (kind.into(), id),
        _ if lua.vector(1).is_some() => (Class::Vector as usize, 0),
        _ => lua.quat(1).map(|_| (Class::Quat as usize, 0))?,
    };
    Some((class, EntityId::from_raw(id)))
}

#[cold]
fn no_members() -> Error {
    type_error("this value has no members")
}

#[inline]
fn member(class: usize, atom: Option<usize>) -> Option<&'static Member> {
    *TABLES.members[class].get(atom?)?
}

/// A vector's part by number, a method as a value, or a mistake.
#[inline(never)]
fn index_other(lua: Lua, class: usize) -> Result<()> {
    if let (Some(parts), Some(number)) = (lua.vector(1), lua.number(2)) {
        let part = [1.0, 2.0, 3.0].iter().position(|&known| known == number);
        let part = part.ok_or_else(|| range_error(format!("a vector has [1], [2] and [3], but no [{number}]")))?;
        lua.push_number(parts[part].into());
    } else if let Some(member) = member(class, lua.atom(2)) {
        lua.push_native(hidden("method"), method_key(class, member) as usize);
    } else {
        return Err(unknown_key(lua, class));
    }
    Ok(())
}

/// Calls a method that was read as a value, which is right only if the receiver is passed as well.
pub(super) fn detached_method(call: &mut Call) -> Result<()> {
    let &(class, member) = TABLES.by_key.get(&call.id.raw()).ok_or_else(no_members)?;
    let (variable, name) = (CLASSES[class].1, member.name);
    let (_, id) = receiver(call.lua).filter(|found| found.0 == class).ok_or_else(|| {
        type_error(format!("`{name}` is a method: write `{variable}:{name}(...)` with a colon, not a dot"))
    })?;
    call.id = id;
    (member.run)(call)
}

/// Adds the likeliest cause, if the receiver is a context that a function took for its `self`.
#[cold]
fn blame_self(lua: Lua, class: usize, error: Error) -> Error {
    if class != Class::Context as usize || !lua.is_callers_self(1) {
        return error;
    }
    let why = "`self` is the context here, not your object: Lunge passes `ctx` first, so write `function Enemy.update(ctx, dt)` \
               with a dot, and keep the object in `ctx.state`";
    Error::new(error.code(), format!("{}. {why}", error.message()))
}

#[cold]
fn not_a_method(class: usize, name: &str) -> Error {
    if member_named(class, name).is_none() {
        return unknown(class, name);
    }
    type_error(format!("`{name}` is a field, not a method: write `{}.{name}`", CLASSES[class].1))
}

#[cold]
fn not_assignable(lua: Lua, class: usize, member: Option<&Member>) -> Error {
    let (variable, name) = (CLASSES[class].1, lua.text_up_to(2, 80).unwrap_or_else(|| "name".into()));
    let fix = match (variable, name.as_str()) {
        ("v", _) => return type_error("a vector cannot be changed; make a new one with `vec(x, y, z)`"),
        ("q", _) => return type_error("a quat cannot be changed; make a new one with `quat(x, y, z, w)`"),
        ("ctx", _) => {
            return type_error(format!("`ctx.{name}` cannot be assigned; keep your own values in `ctx.state`"));
        }
        _ if member.is_none() => return unknown_key(lua, class),
        ("body", "angularVelocity") => "call `body:setAngularVelocity(w)` or `body:applyTorqueImpulse(impulse)`",
        ("body", "sleeping") => "any push wakes a body, and `rigidbody.canSleep = false` keeps it awake",
        ("body", "mass" | "inertia" | "centerOfMass" | "kind") => {
            return type_error(format!(
                "`body.{name}` is read-only; call `body:set({{ {name} = ... }})`, with the keys of `rigidbody`"
            ));
        }
        ("entity", "name" | "tags" | "data") => {
            return type_error(format!("`entity.{name}` is read-only; call `entity:set({{ {name} = ... }})`"));
        }
        ("entity", "parent") => "call `entity:setParent(parent)`",
        ("entity", "colliders") => "call `entity:setCollider(which, keys)`",
        ("entity", "forward" | "right" | "up") => "assign `entity.rotation`, such as `quat.lookAt(direction)`",
        ("entity", "alive") => "call `entity:destroy()`",
        ("entity", "props" | "state") => "change the fields of `entity.state`, or use `entity:send(name, data)`",
        ("joint", "position" | "speed") => "drive it with `joint:setMotor({ target = ... })` or `{ speed = ... }`",
        ("wheel", "angularVelocity") => "assign `wheel.motorTorque` or `wheel.brakeTorque`",
        ("vehicle", "speed") => "assign `vehicle.throttle` or `vehicle.brake`",
        ("character", "velocity") => "call `character:move(velocity)`",
        ("hold", "active") => "call `hold:release()`",
        _ => {
            let assignable = CLASSES[class].2.iter().filter(|member| member.assign.is_some());
            let names: Vec<_> = assignable.map(|member| member.name).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            return type_error(format!("`{variable}.{name}` is read-only; the fields that can be assigned: {names}"));
        }
    };
    type_error(format!("`{variable}.{name}` is read-only; {fix}"))
}

#[cold]
fn unknown_key(lua: Lua, class: usize) -> Error {
    match lua.text_up_to(2, 80) {
        Some(name) => unknown(class, &name),
        None => type_error(format!("{} cannot be indexed with {}", CLASSES[class].0, describe(lua, 2))),
    }
}

/// How a member is written after its receiver.
fn access(member: &Member) -> String {
    if member.is_field { format!(".{}", member.name) } else { format!(":{}(...)", member.name) }
}

/// The error for a member that a class lacks, with the likeliest thing that was meant.
#[cold]
pub fn unknown(class: usize, name: &str) -> Error {
    let Some(&(type_name, variable, members)) = CLASSES.get(class) else { return no_members() };
    let name = &name[..name.floor_char_boundary(80)];
    let neighbours: &[(Class, &str)] = match variable {
        "ctx" => &[(Class::Entity, "entity"), (Class::Body, "body"), (Class::World, "world")],
        "entity" => &[(Class::Body, "body")],
        "body" => &[(Class::Entity, "entity")],
        _ => &[],
    };
    let elsewhere = neighbours.iter().find_map(|&(other, field)| {
        let member = member_named(other as usize, name)?;
        Some(format!("it is on the {field}: `{variable}.{field}{}`", access(member)))
    });
    let names = || members.iter().map(|member| member.name);
    let synonym = match name {
        "magnitude" | "Magnitude" | "len" | "norm" => "length",
        "unit" | "Unit" => "normalized",
        "linearVelocity" | "linvel" => "velocity",
        "angvel" => "angularVelocity",
        "addImpulse" => "applyImpulse",
        "applyForce" => "addForce",
        "applyTorque" => "addTorque",
        "addForceAtPosition" | "applyForceAtPoint" => "addForceAtPoint",
        "deltaTime" => "dt",
        _ => name,
    };
    let near = member_named(class, synonym).or_else(|| member_named(class, did_you_mean(name, names())?));
    let fix = elsewhere.or_else(|| near.map(|member| format!("did you mean `{variable}{}`?", access(member))));
    let fix = fix.unwrap_or_else(|| match variable {
        "ctx" => format!("your own values belong in `ctx.state.{name}`, and the scene's in `ctx.props.{name}`"),
        _ => format!("it has {}", names().collect::<Vec<_>>().join(", ")),
    });
    type_error(format!("{type_name} has no member `{name}`; {fix}"))
}
