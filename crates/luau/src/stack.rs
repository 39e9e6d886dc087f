//! Reading and writing a thread's stack. Nothing here runs a metamethod or raises.
//!
//! This Luau grows the stack by itself on every push.

use std::ffi::{CStr, c_int};

use mlua::ffi;

use crate::Lua;
use crate::objects::{Slot, Table, Text, items, words};

/// The tag of the userdata that holds a quaternion.
pub(crate) const QUAT: c_int = 1;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Nil,
    Boolean,
    Handle,
    Number,
    Vector,
    String,
    Table,
    Function,
    Quat,
    Thread,
    Buffer,
    Other,
}

/// Keeps a value alive in the registry until it is given to [`Lua::release`].
#[derive(Debug)]
pub struct Ref(c_int);

impl Lua<'_> {
    /// The index of the last value.
    #[inline]
    pub fn top(self) -> i32 {
        // SAFETY: the layout is Luau's.
        unsafe { (*self.thread()).top.offset_from((*self.thread()).base) as i32 }
    }

    #[inline(always)]
    fn slot(self, index: i32) -> Option<*mut Slot> {
        // SAFETY: as `top`.
        let (base, top) = unsafe { ((*self.thread()).base, (*self.thread()).top) };
        Some(base.wrapping_add((index as u32).wrapping_sub(1) as usize)).filter(|&slot| slot < top)
    }

    #[inline(always)]
    fn tag(self, index: i32) -> c_int {
        // SAFETY: the slot is within the frame, and every value has its type written.
        self.slot(index).map_or(ffi::LUA_TNIL, |slot| unsafe { (*slot).kind })
    }

    /// Nil beyond the top.
    pub(crate) fn value(self, index: i32) -> Slot {
        // SAFETY: the slot is within the frame.
        self.slot(index).map_or(Slot::NIL, |slot| unsafe { *slot })
    }

    /// The value, if it is of this type.
    ///
    /// # Safety
    /// A value of that type must start with a `T`.
    #[inline]
    unsafe fn read<T: Copy>(self, index: i32, kind: c_int) -> Option<T> {
        // SAFETY: the slot is within the frame, and the caller's promise.
        self.slot(index).and_then(|slot| unsafe { ((*slot).kind == kind).then(|| slot.cast::<T>().read()) })
    }

    /// `index`, once it is known to hold a value of this type.
    #[inline]
    pub(crate) fn checked(self, index: i32, kind: c_int) -> c_int {
        assert!(self.tag(index) == kind, "stack slot {index} has the wrong type");
        index
    }

    fn writable(self, table: i32) -> c_int {
        assert!(!self.is_frozen(table), "the table is frozen");
        table
    }

    /// Anything beyond the top is nil.
    #[inline]
    pub fn kind(self, index: i32) -> Kind {
        match self.tag(index) {
            ffi::LUA_TNIL => Kind::Nil,
            ffi::LUA_TBOOLEAN => Kind::Boolean,
            ffi::LUA_TLIGHTUSERDATA => Kind::Handle,
            ffi::LUA_TNUMBER => Kind::Number,
            ffi::LUA_TVECTOR => Kind::Vector,
            ffi::LUA_TSTRING => Kind::String,
            ffi::LUA_TTABLE => Kind::Table,
            ffi::LUA_TFUNCTION => Kind::Function,
            ffi::LUA_TUSERDATA => Kind::Quat,
            ffi::LUA_TTHREAD => Kind::Thread,
            ffi::LUA_TBUFFER => Kind::Buffer,
            _ => Kind::Other,
        }
    }

    /// Anything but nil and false.
    pub fn is_truthy(self, index: i32) -> bool {
        // SAFETY: a boolean is an int.
        self.tag(index) != ffi::LUA_TNIL && unsafe { self.read::<c_int>(index, ffi::LUA_TBOOLEAN) } != Some(0)
    }

    /// A number; text is not converted.
    #[inline(always)]
    pub fn number(self, index: i32) -> Option<f64> {
        // SAFETY: a number is a double.
        unsafe { self.read(index, ffi::LUA_TNUMBER) }
    }

    /// A vector's parts.
    #[inline(always)]
    pub fn vector(self, index: i32) -> Option<[f32; 3]> {
        let floats = self.slot(index)?.cast::<f32>();
        // SAFETY: a vector is three floats. They are read one by one, as Luau has just written them:
        // a wider load would stall until those writes had reached the cache.
        (self.tag(index) == ffi::LUA_TVECTOR)
            .then(|| unsafe { [floats.read_volatile(), floats.add(1).read_volatile(), floats.add(2).read_volatile()] })
    }

    /// A handle's kind and id.
    #[inline(always)]
    pub fn handle(self, index: i32) -> Option<(u8, u32)> {
        // SAFETY: a light userdata is the 64 bits that `push_handle` gave.
        unsafe { self.read(index, ffi::LUA_TLIGHTUSERDATA) }.map(|bits: u64| ((bits >> 32) as u8, bits as u32))
    }

    /// A quat's `[x, y, z, w]`.
    #[inline]
    pub fn quat(self, index: i32) -> Option<[f32; 4]> {
        // SAFETY: the index is within the frame, and only `push_quat` makes userdata with this tag.
        (self.tag(index) == ffi::LUA_TUSERDATA).then(|| unsafe {
            ffi::lua_touserdatatagged(self.state, index, QUAT).cast::<[f32; 4]>().as_ref().copied()
        })?
    }

    /// Appends the bytes of a string or buffer. They are copied, so that no borrow outlives the value.
    pub fn append_bytes(self, index: i32, most: usize, out: &mut Vec<u8>) {
        let (start, length) = self.raw_bytes(index);
        if length > 0 {
            // SAFETY: the value is on the stack, and nothing runs before the copy ends.
            out.extend_from_slice(unsafe { std::slice::from_raw_parts(start, length.min(most)) });
        }
    }

    fn raw_bytes(self, index: i32) -> (*const u8, usize) {
        let mut length = 0;
        // SAFETY: each call is made on its own type only, and so converts nothing.
        let start = unsafe {
            match self.tag(index) {
                ffi::LUA_TSTRING => ffi::lua_tolstring(self.state, index, &mut length).cast(),
                ffi::LUA_TBUFFER => ffi::lua_tobuffer(self.state, index, &mut length).cast_const().cast(),
                _ => std::ptr::null(),
            }
        };
        (start, length)
    }

    /// A string, with invalid UTF-8 replaced.
    pub fn text(self, index: i32) -> Option<String> {
        self.text_up_to(index, usize::MAX)
    }

    /// The first `most` bytes of [`Lua::text`].
    pub fn text_up_to(self, index: i32, most: usize) -> Option<String> {
        let mut bytes = Vec::new();
        (self.kind(index) == Kind::String).then(|| self.append_bytes(index, most, &mut bytes))?;
        self.charge(bytes.len() as u64 / 64);
        Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    /// The number that the API gave to this string, if it is one of its words.
    #[inline(always)]
    pub fn atom(self, index: i32) -> Option<usize> {
        // SAFETY: a string's value points at it, and the stack keeps it alive.
        let mut atom = c_int::from(unsafe { (*self.read::<*const Text>(index, ffi::LUA_TSTRING)?).atom });
        if atom == c_int::from(Text::UNASKED) {
            // SAFETY: it is a string within the frame.
            unsafe { ffi::lua_tostringatom(self.state, index, &mut atom) };
        }
        usize::try_from(atom).ok()
    }

    /// As [`Lua::atom`], but `None` until that has been asked of the string.
    #[inline(always)]
    pub fn known_atom(self, index: i32) -> Option<usize> {
        // SAFETY: as `atom`.
        usize::try_from(unsafe { (*self.read::<*const Text>(index, ffi::LUA_TSTRING)?).atom }).ok()
    }

    /// The length of a string, a buffer, or a table's list part; 0 for the rest.
    pub fn length(self, index: i32) -> usize {
        // SAFETY: a table's value points at it.
        let Some(table) = (unsafe { self.read::<*mut Table>(index, ffi::LUA_TTABLE) }) else {
            return self.raw_bytes(index).1;
        };
        // SAFETY: it is a table within the frame. Luau notes the length, which can decide the next `#` of a list with
        // holes, so that is undone: to look at a run must not change it.
        unsafe {
            let (noted, length) = ((*table).last_free, ffi::lua_objlen(self.state, index));
            (*table).last_free = noted;
            length
        }
    }

    /// Tells one string, table, function, thread or buffer from another while both are alive; 0 for the rest.
    pub fn identity(self, index: i32) -> usize {
        let tag = self.tag(index);
        // SAFETY: from strings on, a value is a pointer.
        (tag >= ffi::LUA_TSTRING).then(|| unsafe { self.read(index, tag) }).flatten().unwrap_or(0)
    }

    /// Drops all above `top`.
    #[inline]
    pub fn truncate(self, top: i32) {
        assert!((0..=self.top()).contains(&top), "the stack is shorter than that");
        // SAFETY: it only shrinks the frame.
        unsafe { ffi::lua_settop(self.state, top) }
    }

    /// Drops the last value.
    pub fn pop(self) {
        self.truncate(self.top() - 1);
    }

    /// Drops the value at `index`, and moves down those above it.
    pub fn remove(self, index: i32) {
        assert!((1..=self.top()).contains(&index), "no such stack slot");
        // SAFETY: the slot is within the frame.
        unsafe { ffi::lua_remove(self.state, index) }
    }

    /// Moves the last value down to `index`, and drops all above it.
    pub fn keep_last_at(self, index: i32) {
        assert!((1..=self.top()).contains(&index), "no such stack slot");
        if index < self.top() {
            // SAFETY: both slots are within the frame.
            unsafe { ffi::lua_replace(self.state, index) };
            self.truncate(index);
        }
    }

    /// Pushes the key and value at or after `position` (0 at first), and returns the position to go on from.
    pub fn push_entry(self, table: i32, position: i32) -> Option<i32> {
        // SAFETY: it is a table, and Luau checks the position against its size.
        Some(unsafe { ffi::lua_rawiter(self.state, self.checked(table, ffi::LUA_TTABLE), position.max(0)) })
            .filter(|&next| next >= 0)
    }

    /// Whether a table is read-only.
    pub fn is_frozen(self, table: i32) -> bool {
        // SAFETY: it is a table.
        unsafe { ffi::lua_getreadonly(self.state, self.checked(table, ffi::LUA_TTABLE)) != 0 }
    }

    /// Makes a table read-only, or writable again.
    pub fn set_frozen(self, table: i32, frozen: bool) {
        if !frozen && self.is_frozen(table) {
            let constants = &mut *self.shared.constants.borrow_mut();
            if self.value(table).object().is_some_and(|table| constants.contains(table)) {
                constants.release(self);
            }
            // SAFETY: it is a table. The mark keeps it from being taken for a constant again.
            unsafe { ffi::lua_setsafeenv(self.state, table, 1) };
        }
        // SAFETY: it is a table.
        unsafe { ffi::lua_setreadonly(self.state, self.checked(table, ffi::LUA_TTABLE), frozen.into()) }
    }

    /// Pushes a table's metatable, or nil, and returns its index.
    pub fn push_metatable(self, table: i32) -> i32 {
        // SAFETY: it is a table.
        if unsafe { ffi::lua_getmetatable(self.state, self.checked(table, ffi::LUA_TTABLE)) } == 0 {
            self.push_nil();
        }
        self.top()
    }

    /// Whether a table is as `{}` makes it, and has never been a key.
    pub fn is_untouched(self, table: i32) -> bool {
        // SAFETY: a table's value points at it, and the stack keeps it alive.
        let table = unsafe { self.read::<*const Table>(table, ffi::LUA_TTABLE).map(|table| &*table) };
        table.is_some_and(|table| {
            (table.array_size, table.node_count(), table.is_frozen, table.link.identity) == (0, 0, 0, 0)
                && table.metatable.is_null()
        })
    }

    /// Whether a table has one.
    pub fn has_metatable(self, table: i32) -> bool {
        // SAFETY: it is a table.
        !unsafe { ffi::lua_getmetatablepointer(self.state, self.checked(table, ffi::LUA_TTABLE)) }.is_null()
    }

    /// Pops the last value, a table, and makes it the frozen metatable of `table`.
    pub fn lock_metatable(self, table: i32) {
        assert!(table < self.top(), "there is no metatable");
        self.set_frozen(self.top(), true);
        // SAFETY: both are tables, and the first is writable.
        unsafe { ffi::lua_setmetatable(self.state, self.writable(table)) };
    }

    /// Pushes `table[key]` in place of the key, which is the last value.
    pub fn swap_key_for_value(self, table: i32) -> Kind {
        assert!(table < self.top(), "there is no key");
        // SAFETY: it is a table, with a key above it.
        unsafe { ffi::lua_rawget(self.state, self.checked(table, ffi::LUA_TTABLE)) };
        self.kind(self.top())
    }

    /// Pushes `table[name]`, and returns its index.
    pub fn push_field(self, table: i32, name: &str) -> i32 {
        self.push_bytes(name.as_bytes());
        self.swap_key_for_value(table);
        self.top()
    }

    /// Pushes `table[number]`, and returns its index.
    #[inline]
    pub fn push_item(self, table: i32, number: usize) -> i32 {
        // SAFETY: it is a table.
        unsafe { ffi::lua_rawgeti_(self.state, self.checked(table, ffi::LUA_TTABLE), number as c_int) };
        self.top()
    }

    /// Stores the last value under the one before it, and pops both. A nil or NaN key stores nothing.
    pub fn set_entry(self, table: i32) {
        let key = self.top() - 1;
        assert!(table < key, "there is no key and value");
        let is_nan = self.number(key).is_some_and(f64::is_nan)
            || self.vector(key).is_some_and(|parts| parts.iter().any(|part| part.is_nan()));
        if is_nan || self.kind(key) == Kind::Nil {
            return self.truncate(key - 1);
        }
        // SAFETY: it is a writable table, and the key is one that Luau accepts.
        unsafe { ffi::lua_rawset(self.state, self.writable(table)) }
    }

    /// Pops the last value into `table[name]`.
    pub fn set_field(self, table: i32, name: &str) {
        assert!(table < self.top(), "there is no value");
        self.push_bytes(name.as_bytes());
        // SAFETY: there are two values to swap.
        unsafe { ffi::lua_insert(self.state, -2) };
        self.set_entry(table);
    }

    /// Pops the last value into `table[number]`.
    pub fn set_item(self, table: i32, number: usize) {
        assert!(table < self.top(), "there is no value");
        // SAFETY: it is a writable table, with a value above it.
        unsafe { ffi::lua_rawseti_(self.state, self.writable(table), number as c_int) }
    }

    /// Pushes a Luau function's `number`th upvalue, from 1, and returns its name.
    pub fn push_upvalue(self, function: i32, number: usize) -> Option<String> {
        let function = self.checked(function, ffi::LUA_TFUNCTION);
        // SAFETY: it is a function; Luau checks the number, and the name is a C string or null.
        unsafe {
            let name = if ffi::lua_isLfunction(self.state, function) != 0 {
                ffi::lua_getupvalue(self.state, function, number as c_int)
            } else {
                std::ptr::null()
            };
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into())
        }
    }

    /// Keeps the value at `index`.
    pub fn keep(self, index: i32) -> Ref {
        assert!((1..=self.top()).contains(&index), "no such stack slot");
        // SAFETY: the slot is within the frame.
        Ref(self.shared.meter.free_of_charge(|| unsafe { ffi::lua_ref(self.state, index) }))
    }

    /// Keeps the last value, and pops it.
    pub fn keep_last(self) -> Ref {
        let kept = self.keep(self.top());
        self.pop();
        kept
    }

    /// Lets go of a kept value.
    pub fn release(self, kept: Ref) {
        // SAFETY: a `Ref` is made once and consumed here, and a host has one machine.
        unsafe { ffi::lua_unref(self.state, kept.0) };
    }

    /// The same, if there is one.
    pub fn release_any(self, kept: Option<Ref>) {
        if let Some(kept) = kept {
            self.release(kept);
        }
    }

    /// Pushes a kept value, and returns its index.
    #[inline]
    pub fn push_ref(self, kept: &Ref) -> i32 {
        // SAFETY: the registry is a table.
        unsafe { ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, kept.0) };
        self.top()
    }

    /// What these keep.
    pub(crate) fn kept_values(self, kept: &[&Ref]) -> Vec<Slot> {
        // SAFETY: the registry is a table, and the size is its own. Nothing is kept or released meanwhile.
        let listed = unsafe {
            let registry = &*ffi::lua_topointer(self.state, ffi::LUA_REGISTRYINDEX).cast::<Table>();
            items(registry.array, registry.array_size as usize)
        };
        let unlisted = |kept: &Ref| {
            let value = self.value(self.push_ref(kept));
            self.pop();
            value
        };
        let value =
            |kept: &&Ref| listed.get((kept.0 as usize).wrapping_sub(1)).map_or_else(|| unlisted(kept), |slot| *slot);
        kept.iter().map(value).collect()
    }

    /// Pushes the value at `index` again.
    pub fn push_copy(self, index: i32) {
        // SAFETY: the slot is within the frame.
        if self.kind(index) == Kind::Nil { self.push_nil() } else { unsafe { ffi::lua_pushvalue(self.state, index) } }
    }

    /// Pushes nil.
    pub fn push_nil(self) {
        // SAFETY: pushing needs nothing of the stack.
        unsafe { ffi::lua_pushnil(self.state) }
    }

    /// Pushes true or false.
    pub fn push_boolean(self, flag: bool) {
        // SAFETY: as `push_nil`.
        unsafe { ffi::lua_pushboolean(self.state, flag.into()) }
    }

    /// Pushes a number.
    #[inline]
    pub fn push_number(self, number: f64) {
        // SAFETY: a number is a double.
        unsafe {
            if !self.push_in_place(words(number.to_bits(), 0), ffi::LUA_TNUMBER) {
                ffi::lua_pushnumber(self.state, number);
            }
        }
    }

    /// Pushes a vector.
    #[inline]
    pub fn push_vector(self, [x, y, z]: [f32; 3]) {
        // SAFETY: a vector is three floats.
        unsafe {
            if !self.push_in_place([x.to_bits(), y.to_bits(), z.to_bits()], ffi::LUA_TVECTOR) {
                ffi::lua_pushvector(self.state, x, y, z);
            }
        }
    }

    /// Pushes a handle.
    #[inline]
    pub fn push_handle(self, kind: u8, id: u32) {
        let handle = Slot::handle(kind, id);
        // SAFETY: a light userdata is a pointer, never followed, and then its tag.
        unsafe {
            if !self.push_in_place(handle.words, handle.kind) {
                self.push_value(handle);
            }
        }
    }

    /// Pushes a quat, `[x, y, z, w]`.
    pub fn push_quat(self, parts: [f32; 4]) {
        // SAFETY: the tag has had its metatable since `Vm::new`, and the block is 8-aligned and large enough.
        unsafe {
            ffi::lua_newuserdatataggedwithmetatable(self.state, size_of_val(&parts), QUAT)
                .cast::<[f32; 4]>()
                .write(parts)
        }
    }

    /// Pushes a string.
    pub fn push_bytes(self, bytes: &[u8]) {
        assert!(bytes.len() <= 1 << 30, "too long for a Luau string");
        // SAFETY: Luau copies the bytes, and their length is one that it accepts.
        unsafe { ffi::lua_pushlstring_(self.state, bytes.as_ptr().cast(), bytes.len()) };
    }

    /// Pushes a buffer that holds a copy of these bytes.
    pub fn push_buffer(self, bytes: &[u8]) {
        assert!(bytes.len() <= 1 << 30, "too long for a Luau buffer");
        // SAFETY: the new buffer has room for exactly these bytes.
        unsafe {
            ffi::lua_newbuffer(self.state, bytes.len())
                .cast::<u8>()
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        }
    }

    /// Pushes a table with room for so many items and other entries, and returns its index.
    pub fn push_table(self, items: usize, entries: usize) -> i32 {
        assert!(items.max(entries) <= 1 << 26, "too large for a Luau table");
        // SAFETY: the sizes are ones that Luau accepts.
        unsafe { ffi::lua_createtable(self.state, items as c_int, entries as c_int) };
        self.top()
    }
}
