//! `sortedPairs`: a table's entries in an order that does not depend on how it was built.

use super::arguments::{describe, type_error};
use super::{Call, IntoLua, dispatch};
use crate::Result;
use lunge_luau::{Kind, Lua};

// The slots of the loop's state, a table.
const TABLE: usize = 1;
const KEYS: usize = 2;
const VISITED: usize = 3;

/// Ordered by variant and then by value. Keys are never NaN, so the order is total.
#[derive(PartialEq, PartialOrd)]
enum Key {
    Number(f64),
    Text(Vec<u8>),
    Flag(bool),
    Handle(u8, u32),
    Vector([f32; 3]),
}

impl Key {
    fn read(lua: Lua, index: i32) -> Option<Self> {
        match lua.kind(index) {
            Kind::Number => lua.number(index).map(Self::Number),
            Kind::Boolean => Some(Self::Flag(lua.is_truthy(index))),
            Kind::Handle => lua.handle(index).map(|(kind, id)| Self::Handle(kind, id)),
            Kind::Vector => lua.vector(index).map(Self::Vector),
            Kind::String => {
                let mut bytes = Vec::new();
                lua.append_bytes(index, usize::MAX, &mut bytes);
                lua.charge(bytes.len() as u64 / 16);
                Some(Self::Text(bytes))
            }
            _ => None,
        }
    }
}

impl IntoLua for Key {
    fn into_lua(self, lua: Lua) {
        match self {
            Self::Number(number) => lua.push_number(number),
            Self::Text(bytes) => lua.push_bytes(&bytes),
            Self::Flag(flag) => lua.push_boolean(flag),
            Self::Handle(kind, id) => lua.push_handle(kind, id),
            Self::Vector(parts) => lua.push_vector(parts),
        }
    }
}

/// Pushes the iterator and its state.
pub(super) fn start(call: &Call) -> Result<()> {
    let (lua, top, table) = (call.lua, call.lua.top(), call.of_kind(1, "table", Kind::Table)?);
    let (mut keys, mut position) = (Vec::new(), 0);
    while let Some(next) = lua.push_entry(table, position) {
        keys.push(Key::read(lua, top + 1).ok_or_else(|| {
            let key = describe(lua, top + 1);
            type_error(format!("sortedPairs cannot order {key} as a key; use numbers, strings or entities"))
        })?);
        position = next;
        lua.truncate(top);
    }
    lua.charge(keys.len() as u64 * u64::from(keys.len().max(2).ilog2()));
    keys.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    lua.push_native(dispatch::hidden("next"), 0);
    let state = lua.push_table(3, 0);
    lua.push_copy(table);
    lua.set_item(state, TABLE);
    keys.into_lua(lua);
    lua.set_item(state, KEYS);
    Ok(())
}

/// Pushes the next key and value, passing over entries that were removed since the loop began.
pub(super) fn next(call: &Call) -> Result<()> {
    let (lua, top, state) = (call.lua, call.lua.top(), call.of_kind(1, "state", Kind::Table)?);
    let [table, keys, visited] = [TABLE, KEYS, VISITED].map(|slot| lua.push_item(state, slot));
    if lua.is_frozen(state) || lua.kind(table) != Kind::Table || lua.kind(keys) != Kind::Table {
        return Err(type_error("use it in a loop: `for key, value in sortedPairs(t) do`"));
    }
    for done in lua.number(visited).unwrap_or_default() as usize..lua.length(keys) {
        let key = lua.push_item(keys, done + 1);
        lua.push_copy(key);
        if lua.swap_key_for_value(table) != Kind::Nil {
            (done + 1).into_lua(lua);
            lua.set_item(state, VISITED);
            lua.pop();
            // Only the results may stay above the arguments, so the value is fetched again above the key.
            lua.keep_last_at(top + 1);
            let table = lua.push_item(state, TABLE);
            lua.push_copy(top + 1);
            lua.swap_key_for_value(table);
            lua.keep_last_at(top + 2);
            return Ok(());
        }
        lua.charge(1);
        lua.truncate(visited);
    }
    lua.truncate(top);
    lua.push_nil();
    Ok(())
}
