//! Rust values as the results of a call.

use lunge_scene::Node;

use crate::{Contact, EntityId, Hit, Quat, Vec3};
use lunge_luau::Lua;

/// What a binding can return.
pub trait IntoLua {
    /// Pushes it: one value, but none for `()` and [`Pushed`], and two for a pair.
    fn into_lua(self, lua: Lua);
}

/// The results are on the stack already.
pub struct Pushed;

/// A type with members. The numbers of the handles are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Entity,
    Body,
    Context,
    World,
    Hold,
    Joint,
    Wheel,
    Vehicle,
    Chain,
    Character,
    Vector,
    Quat,
}

pub const HANDLE_KINDS: usize = Class::Vector as usize;

/// A reference to an entity, or to one of its components.
#[derive(Clone, Copy)]
pub struct Handle(pub Class, pub EntityId);

macro_rules! into_lua {
    ($($type:ty => |$value:pat_param, $lua:pat_param| $push:expr;)+) => {
        $(impl IntoLua for $type {
            #[inline]
            fn into_lua(self, lua: Lua) {
                let ($value, $lua) = (self, lua);
                $push
            }
        })+
    };
}

into_lua! {
    () => |_, _| {};
    Pushed => |_, _| {};
    bool => |flag, lua| lua.push_boolean(flag);
    f64 => |number, lua| lua.push_number(number);
    f32 => |number, lua| lua.push_number(number.into());
    u32 => |number, lua| lua.push_number(number.into());
    u64 => |number, lua| lua.push_number(number as f64);
    usize => |number, lua| lua.push_number(number as f64);
    &str => |text, lua| lua.push_bytes(text.as_bytes());
    String => |text, lua| lua.push_bytes(text.as_bytes());
    Vec3 => |vector, lua| lua.push_vector(vector.into());
    Quat => |rotation, lua| lua.push_quat(rotation.coords.into());
    Handle => |Handle(class, id), lua| lua.push_handle(class as u8, id.raw());
    EntityId => |id, lua| Handle(Class::Entity, id).into_lua(lua);
    Node => |node, lua| crate::value::push_node(lua, &node, false);
    &Node => |node, lua| crate::value::push_node(lua, node, false);
}

/// Sets `table[name]`.
pub fn put(lua: Lua, table: i32, name: &str, value: impl IntoLua) {
    name.into_lua(lua);
    value.into_lua(lua);
    lua.set_entry(table);
}

impl IntoLua for Hit {
    fn into_lua(self, lua: Lua) {
        let table = lua.push_table(0, 5);
        put(lua, table, "entity", self.entity);
        put(lua, table, "part", self.part);
        put(lua, table, "point", self.point);
        put(lua, table, "normal", self.normal);
        put(lua, table, "distance", self.distance);
    }
}

impl IntoLua for Contact {
    fn into_lua(self, lua: Lua) {
        let table = lua.push_table(0, 6);
        put(lua, table, "other", self.other);
        put(lua, table, "part", self.part);
        put(lua, table, "point", self.point);
        put(lua, table, "normal", self.normal);
        put(lua, table, "impulse", self.impulse);
        put(lua, table, "speed", self.speed);
    }
}

impl<T: IntoLua> IntoLua for Option<T> {
    #[inline]
    fn into_lua(self, lua: Lua) {
        match self {
            Some(value) => value.into_lua(lua),
            None => lua.push_nil(),
        }
    }
}

impl<T: IntoLua> IntoLua for Vec<T> {
    fn into_lua(self, lua: Lua) {
        lua.charge(self.len() as u64);
        let table = lua.push_table(self.len().min(1 << 20), 0);
        for (index, item) in self.into_iter().enumerate() {
            item.into_lua(lua);
            lua.set_item(table, index + 1);
        }
    }
}

impl<A: IntoLua, B: IntoLua> IntoLua for (A, B) {
    #[inline]
    fn into_lua(self, lua: Lua) {
        self.0.into_lua(lua);
        self.1.into_lua(lua);
    }
}
