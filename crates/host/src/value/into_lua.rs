//! Rust values as the results of a call.

use lunge_scene::Node;

use crate::{Contact, EntityId, Hit, Quat, Touch, Vec3, World};
use lunge_luau::Lua;
use lunge_world::TouchEvent;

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

/// Something that holds a collider's number, with the world in which that has a name.
pub struct WithNames<'a, T>(pub &'a World, pub T);

fn put_names(lua: Lua, table: i32, world: &World, part: EntityId, collider: u32) {
    let Some(part) = world.entity(part) else { return };
    for (key, name) in [("collider", part.collider_name(collider)), ("material", part.collider_material(collider))] {
        if let Some(name) = name {
            put(lua, table, key, name);
        }
    }
}

impl IntoLua for WithNames<'_, Hit> {
    fn into_lua(self, lua: Lua) {
        let (Self(world, hit), table) = (self, lua.push_table(0, 5));
        put(lua, table, "entity", hit.entity);
        put(lua, table, "part", hit.part);
        put(lua, table, "point", hit.point);
        put(lua, table, "normal", hit.normal);
        put(lua, table, "distance", hit.distance);
        put_names(lua, table, world, hit.part, hit.collider);
        if let Some(triangle) = hit.triangle {
            put(lua, table, "triangle", triangle);
        }
    }
}

impl IntoLua for WithNames<'_, Contact> {
    fn into_lua(self, lua: Lua) {
        let (Self(world, contact), table) = (self, lua.push_table(0, 6));
        put(lua, table, "other", contact.other);
        put(lua, table, "part", contact.part);
        put(lua, table, "point", contact.point);
        put(lua, table, "normal", contact.normal);
        put(lua, table, "impulse", contact.impulse);
        put(lua, table, "speed", contact.speed);
        put_names(lua, table, world, contact.part, contact.collider);
    }
}

/// The arguments of its hook after `ctx`.
impl IntoLua for WithNames<'_, &TouchEvent> {
    fn into_lua(self, lua: Lua) {
        let Self(world, TouchEvent { touch, overlap, .. }) = self;
        match *touch {
            Touch::ContactEnter(contact) | Touch::Hit(contact) => WithNames(world, contact).into_lua(lua),
            Touch::ContactExit(other) | Touch::TriggerEnter(other) | Touch::TriggerExit(other) => other.into_lua(lua),
            _ => {}
        }
        if let Some((overlap, name)) = overlap {
            let table = lua.push_table(0, 4);
            put(lua, table, "sensor", overlap.sensor);
            put(lua, table, "collider", name.as_deref());
            put(lua, table, "part", overlap.part);
            put(lua, table, "otherPart", overlap.other_part);
        }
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
