//! The heap as a graft sees it, while the collector is paused.

use std::ffi::c_int;
use std::hash::{Hash, Hasher};

use mlua::ffi;

use crate::Lua;
use crate::keys::BUILT_IN;
use crate::objects::{CELL, Cell, Function, Header, Prototype, Slot, Table, Thread, items, items_mut, luaH_set};

/// A value of the heap.
///
/// One is made only after a whole cycle of the collector, and is used only until that next runs. So what it refers to is
/// alive and white, and may be changed with no barrier. That is all that the `unsafe` in this file relies on.
#[derive(Clone, Copy)]
pub(super) struct Value(Slot);

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.parts().hash(hasher);
    }
}

impl Value {
    pub const NIL: Self = Self(Slot::NIL);

    /// # Safety
    /// As the type says.
    pub unsafe fn new(slot: Slot) -> Self {
        Self(slot)
    }

    pub fn number(number: usize) -> Self {
        Self::fraction(number as f64)
    }

    pub fn fraction(number: f64) -> Self {
        Self(Slot::number(number))
    }

    pub fn as_number(self) -> Option<f64> {
        (self.0.kind == ffi::LUA_TNUMBER).then(|| f64::from_bits(self.0.bits()))
    }

    pub fn as_text(self) -> Option<String> {
        let object = self.0.object().filter(|_| self.0.kind == ffi::LUA_TSTRING)?;
        // SAFETY: it is alive.
        Some(String::from_utf8_lossy(unsafe { Header::bytes(object) }).into())
    }

    /// For a message.
    pub fn spelt_as_key(self) -> String {
        self.as_text()
            .or_else(|| self.as_number().map(|number| format!("[{number}]")))
            .unwrap_or_else(|| "[...]".into())
    }

    /// Its type, and the words that one of that type uses.
    fn parts(self) -> (c_int, [u32; 3]) {
        let [low, high, extra] = self.0.words;
        match self.0.kind {
            kind @ ffi::LUA_TNIL => (kind, [0; 3]),
            kind @ ffi::LUA_TBOOLEAN => (kind, [low, 0, 0]),
            kind @ ffi::LUA_TVECTOR => (kind, [low, high, extra]),
            kind => (kind, [low, high, 0]),
        }
    }

    pub fn kind(self) -> c_int {
        self.0.kind
    }

    fn as_type<'a, T>(self, kind: c_int) -> Option<&'a mut T> {
        // SAFETY: the callers name the struct of that type, and hold no two at once.
        self.0.object().filter(|_| self.0.kind == kind).map(|object| unsafe { &mut *object.cast() })
    }

    fn table<'a>(self) -> Option<&'a mut Table> {
        self.as_type(ffi::LUA_TTABLE)
    }

    /// That of a script's function.
    pub fn prototype<'a>(self) -> Option<&'a Prototype> {
        // SAFETY: it is alive.
        unsafe { Function::prototype(self.0.object()?).map(|prototype| &*prototype) }
    }

    fn is_builtin(self) -> bool {
        // SAFETY: it is alive.
        self.0.object().and_then(|object| unsafe { Header::link(object).map(|link| (*link).identity & BUILT_IN != 0) })
            == Some(true)
    }

    /// A table or a function of the scripts' own, which is what a file defines.
    pub fn is_definition(self) -> bool {
        (self.0.kind == ffi::LUA_TTABLE || self.prototype().is_some()) && !self.is_builtin()
    }

    /// A table of the scripts' own that is not frozen.
    pub fn is_open_table(self) -> bool {
        self.table().is_some_and(|table| table.is_frozen == 0) && !self.is_builtin()
    }

    /// A table that things are filed in, such as listeners: a list or a set, or one that has only definitions under names.
    pub fn is_collection(self) -> bool {
        let is_filed = |(key, value): &(Self, Self)| key.kind() != ffi::LUA_TSTRING || value.is_definition();
        self.is_open_table() && self.metatable() == Self::NIL && self.entries().1.iter().all(is_filed)
    }

    pub fn holds_values(self) -> bool {
        [ffi::LUA_TTABLE, ffi::LUA_TFUNCTION, ffi::LUA_TTHREAD, CELL].contains(&self.0.kind) && !self.is_builtin()
    }

    /// For what is no definition: equal, or with the same bytes, or as far as can be told made alike.
    pub fn is_like(self, other: Self) -> bool {
        let is_opaque = |value: Self| value.0.kind > ffi::LUA_TSTRING && !value.is_definition() && !value.is_builtin();
        // SAFETY: both are alive.
        let bytes = |value: Self| value.0.object().map(|object| unsafe { Header::bytes(object) });
        self == other
            || (self.0.kind == other.0.kind && is_opaque(self) && is_opaque(other) && bytes(self) == bytes(other))
    }

    /// 0 if no top level made it.
    pub fn origin(self) -> u32 {
        // SAFETY: it is alive.
        self.0.object().and_then(|object| unsafe { Header::link(object).map(|link| (*link).origin) }).unwrap_or(0)
    }

    pub fn set_origin(self, origin: u32) {
        // SAFETY: it is alive.
        if let Some(link) = self.0.object().and_then(|object| unsafe { Header::link(object)?.as_mut() }) {
            link.origin = origin;
        }
    }

    /// A table's entries: the values at 1, 2, 3 and on up to the first nil, and the rest with their keys.
    pub fn entries(self) -> (Vec<Self>, Vec<(Self, Self)>) {
        let (mut list, mut others) = (Vec::new(), Vec::new());
        // SAFETY: nothing changes it meanwhile.
        for (key, value) in self.table().iter().flat_map(|table| unsafe { table.entries() }) {
            if Self(key) == Self::number(list.len() + 1) {
                list.push(Self(value))
            } else {
                others.push((Self(key), Self(value)))
            }
        }
        (list, others)
    }

    /// The same, all with their keys.
    pub fn all_entries(self) -> Vec<(Self, Self)> {
        let (list, others) = self.entries();
        (1..).map(Self::number).zip(list).chain(others).collect()
    }

    /// The tables of the scripts' own that it holds under text keys.
    pub fn named_tables(self) -> impl Iterator<Item = (String, Self)> {
        let tables = self.entries().1.into_iter().filter(|(_, value)| value.table().is_some() && !value.is_builtin());
        tables.filter_map(|(key, value)| Some((key.as_text()?, value)))
    }

    /// Its list, with nil for each item within the first `length` that was taken out in place.
    pub fn list_with_holes(self, lua: Lua, length: usize) -> Vec<Self> {
        let item = |at: usize| self.get(lua, Self::number(at));
        let last = (1..=length).rfind(|&at| item(at) != Self::NIL).unwrap_or(0);
        (1..=last).map(item).chain((last + 1..).map(item).take_while(|&item| item != Self::NIL)).collect()
    }

    /// Nil if it is no table.
    pub fn get(self, lua: Lua, key: Self) -> Self {
        if self.table().is_none() {
            return Self::NIL;
        }
        // SAFETY: both are alive, and a raw read of a table neither raises nor allocates.
        let value = unsafe {
            lua.push_value(self.0);
            lua.push_value(key.0);
            ffi::lua_rawget(lua.state, -2);
            lua.value(lua.top())
        };
        lua.truncate(lua.top() - 2);
        Self(value)
    }

    /// `key` must be one that a table has had, or a number from 1.
    pub fn set(self, lua: Lua, key: Self, value: Self) {
        if let Some(table) = self.table() {
            // SAFETY: Luau accepts such a key, and the allocator does not refuse, so it does not raise.
            unsafe { *luaH_set(lua.state, table, &key.0) = value.0 };
        }
    }

    pub fn metatable(self) -> Self {
        // SAFETY: it is alive, or null.
        self.table().map_or(Self::NIL, |table| Self(unsafe { Slot::of(table.metatable) }))
    }

    pub fn set_metatable(self, metatable: Self) {
        let metatable = metatable.table().map_or(std::ptr::null_mut(), std::ptr::from_mut);
        if let Some(table) = self.table() {
            table.metatable = metatable;
        }
    }

    pub fn is_frozen(self) -> bool {
        self.table().is_some_and(|table| table.is_frozen != 0)
    }

    pub fn set_frozen(self, is_frozen: bool) {
        if let Some(table) = self.table() {
            table.is_frozen = is_frozen.into();
        }
    }

    /// Those of a script's function.
    pub fn upvalues(self) -> Vec<Upvalue> {
        let Some(prototype) = self.prototype() else { return Vec::new() };
        // SAFETY: each has a name, as `compile` asks, and the function has as many as its prototype.
        unsafe {
            let names = items(prototype.upvalue_names, prototype.upvalue_count.into()).iter();
            let slots = Function::upvalues(self.0.object().unwrap_or_default().cast());
            names.zip(slots).map(|(&name, slot)| Upvalue { name: Self(Slot::of(name.cast_mut())), slot }).collect()
        }
    }

    /// The name that a script's function is written with, if any.
    pub fn function_name(self) -> Option<Self> {
        let name = self.prototype().map(|own| own.name).filter(|name| !name.is_null())?;
        // SAFETY: its prototype keeps it alive.
        Some(Self(unsafe { Slot::of(name.cast_mut()) }))
    }

    /// The plain constants in the text of a script's function.
    pub fn constants(self) -> Vec<Self> {
        // SAFETY: the size is its own, and it keeps its strings alive.
        let all = self.prototype().map(|own| unsafe { items(own.constants, own.constant_count as usize) });
        let plain =
            all.unwrap_or_default().iter().filter(|slot| (ffi::LUA_TNUMBER..=ffi::LUA_TSTRING).contains(&slot.kind));
        plain.map(|&slot| Self(slot)).collect()
    }

    /// The instructions of a script's function, without their last byte, in which Luau notes where it last found a field.
    pub fn instructions(self) -> impl Iterator<Item = u32> {
        // SAFETY: the size is its own.
        let code = self.prototype().map(|own| unsafe { items(own.code, own.code_size as usize) });
        code.unwrap_or_default().iter().map(|word| word & 0x00FF_FFFF)
    }

    /// The functions that a thread is in, and whether it waits.
    pub fn calls(self) -> (Vec<Self>, bool) {
        let Some(thread) = self.as_type::<Thread>(ffi::LUA_TTHREAD) else { return Default::default() };
        // SAFETY: each frame's function is on the thread's stack.
        let functions = unsafe { thread.calls().iter().map(|call| Self(*call.function)).collect() };
        (functions, c_int::from(thread.status) == ffi::LUA_YIELD)
    }

    /// Puts what `replace` gives in place of each value that it holds, but for a table's keys and the functions that a
    /// thread is in. A replacement of another type is not made.
    pub fn replace_references(self, mut replace: impl FnMut(Self) -> Self) {
        let mut visit =
            |slot: &mut Slot| *slot = Some(replace(Self(*slot)).0).filter(|new| new.kind == slot.kind).unwrap_or(*slot);
        let Some(object) = self.0.object() else { return };
        // SAFETY: the value tells the type, and the sizes are the object's own.
        unsafe {
            let mut visit_table = |table: &mut *mut Table| {
                let mut slot = Slot::of(*table);
                visit(&mut slot);
                *table = slot.object().unwrap_or_default().cast();
            };
            match self.0.kind {
                ffi::LUA_TTABLE => {
                    let table = &mut *object.cast::<Table>();
                    visit_table(&mut table.metatable);
                    let values = items_mut(table.nodes, table.node_count()).iter_mut().map(|node| &mut node.value);
                    items_mut(table.array, table.array_size as usize).iter_mut().chain(values).for_each(visit);
                }
                ffi::LUA_TFUNCTION => {
                    visit_table(&mut (*object.cast::<Function>()).environment);
                    Function::upvalues(object.cast()).iter_mut().for_each(visit);
                }
                ffi::LUA_TTHREAD => {
                    let thread = &*object.cast::<Thread>();
                    let mut functions = thread.calls().iter().map(|call| call.function).peekable();
                    for slot in (0..thread.top.offset_from_unsigned(thread.stack)).map(|place| thread.stack.add(place))
                    {
                        if functions.next_if_eq(&slot).is_none() {
                            visit(&mut *slot);
                        }
                    }
                }
                CELL => visit(&mut *(*object.cast::<Cell>()).variable),
                _ => {}
            }
        }
    }

    /// All that it holds, but for a function's prototype.
    pub fn references(self) -> Vec<Self> {
        let mut all = self.calls().0;
        // SAFETY: nothing changes it meanwhile.
        all.extend(self.table().iter().flat_map(|table| unsafe { table.entries() }).map(|(key, _)| Self(key)));
        self.replace_references(|value| {
            all.push(value);
            value
        });
        all
    }

    pub fn slot(self) -> Slot {
        self.0
    }
}

/// A variable as one function has it: in a cell if anything assigns it, else as a copy.
#[derive(Clone, Copy)]
pub(super) struct Upvalue {
    pub name: Value,
    slot: *mut Slot,
}

impl Upvalue {
    pub fn cell(self) -> Option<Value> {
        // SAFETY: its function is alive.
        Some(Value(unsafe { *self.slot })).filter(|value| value.kind() == CELL)
    }

    fn variable(self) -> *mut Slot {
        self.cell().and_then(|cell| cell.as_type::<Cell>(CELL)).map_or(self.slot, |cell| cell.variable)
    }

    pub fn get(self) -> Value {
        // SAFETY: its function, and so its cell, is alive.
        Value(unsafe { *self.variable() })
    }

    /// `value` is one that a script could hold.
    pub fn set(self, value: Value) {
        // SAFETY: as `get`.
        unsafe { *self.variable() = value.0 };
    }
}
