//! The objects of Luau's heap, as the one version that `build.rs` builds lays them out with `lunge_luau.h`.

use std::ffi::{c_char, c_int, c_void};

use mlua::ffi;

/// The types that `lua.h` keeps to itself.
pub(crate) const DEAD_KEY: c_int = 14;
pub(crate) const PROTOTYPE: c_int = 15;
pub(crate) const CELL: c_int = 16;

/// The tag of the light userdata in which a `for` loop keeps its place in a table.
pub(crate) const LOOP_TAG: u32 = 128;
/// Slots that a stack has beyond its stated end.
pub(crate) const EXTRA_STACK: c_int = 5;

const WHITE: u8 = 0b011;
const BLACK: u8 = 0b100;

/// `TValue`, of which a value writes only the parts that it uses.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Slot {
    pub value: [u64; 0],
    pub words: [u32; 3],
    pub kind: c_int,
}

/// `GCheader`.
#[repr(C)]
pub(crate) struct Header {
    pub kind: u8,
    pub marked: u8,
    /// What its memory is filed under.
    pub category: u8,
}

/// The collector's link, and what `lunge_luau.h` adds after it.
#[repr(C)]
pub(crate) struct Link {
    next_gray: *mut Header,
    /// Its [`Shared`](crate::Shared).
    pub machine: *const c_void,
    /// See `keys.rs`.
    pub identity: u32,
    /// See `graft/origins.rs`.
    pub origin: u32,
}

/// `TString`.
#[repr(C)]
pub(crate) struct Text {
    header: Header,
    pub atom: i16,
    next: *mut Text,
    hash: u32,
    length: u32,
    bytes: [u8; 0],
}

/// `LuauBuffer`.
#[repr(C)]
pub(crate) struct Buffer {
    header: Header,
    pub length: u32,
    pub bytes: [u8; 0],
}

/// `Udata`. Quats are the only ones.
#[repr(C)]
pub(crate) struct Quat {
    header: Header,
    tag: u8,
    length: c_int,
    pub metatable: *mut Table,
    pub parts: [u32; 4],
}

/// `TKey`. Its last word is a type in 4 bits, and then the offset of the next node in its chain.
#[repr(C)]
pub(crate) struct Key(pub Slot);

/// `LuaNode`.
#[repr(C)]
pub(crate) struct Node {
    pub value: Slot,
    pub key: Key,
}

/// `LuaTable`.
#[repr(C)]
pub(crate) struct Table {
    pub header: Header,
    /// A bit for each metamethod that it is known to lack.
    pub absent_metamethods: u8,
    pub is_frozen: u8,
    pub is_safe_environment: u8,
    log_nodes: u8,
    node_mask: u8,
    pub array_size: c_int,
    /// Where the search for a free node goes on or, negated, the last known length.
    pub last_free: c_int,
    pub metatable: *mut Table,
    pub array: *mut Slot,
    pub nodes: *mut Node,
    pub link: Link,
}

/// `LocVar`.
#[repr(C)]
pub(crate) struct Local {
    pub name: *const Text,
    pub span: [c_int; 2],
    pub register: u8,
}

/// `Proto`, up to its sizes.
#[repr(C)]
pub(crate) struct Prototype {
    pub header: Header,
    pub upvalue_count: u8,
    parameter_count: u8,
    pub is_variadic: u8,
    frame_size: u8,
    pub flags: u8,
    pub constants: *mut Slot,
    pub code: *const u32,
    pub children: *const *mut Prototype,
    native: [usize; 3],
    /// Each instruction's line, as an offset from that of its stretch of 2 ^ `log_stretch` instructions.
    line_offsets: *const u8,
    stretch_lines: *const c_int,
    pub locals: *const Local,
    pub upvalue_names: *const *const Text,
    source: *const Text,
    pub name: *const Text,
    debug: [usize; 2],
    /// `userdata`: the number of its code in [`Chunks`](crate::chunks::Chunks).
    pub code_number: usize,
    next_gray: *mut Header,
    machine: *const c_void,
    /// `identity`: tells one loading of that code from another.
    pub chunk: u32,
    /// `origin`: 1 if it is written at the top level of its file.
    pub is_outermost: u32,
    pub code_size: c_int,
    pub child_count: c_int,
    pub local_count: c_int,
    pub upvalue_name_count: c_int,
    pub constant_count: c_int,
    line_bytes: c_int,
    log_stretch: c_int,
    pub defined_on: c_int,
    /// Among the prototypes of its chunk.
    pub index: c_int,
}

/// `UpVal`: a variable that functions share. It is open while that still lives on a stack.
#[repr(C)]
pub(crate) struct Cell {
    pub header: Header,
    pub variable: *mut Slot,
    links: [usize; 2],
    pub next_in_thread: *mut Cell,
}

/// The start of `Closure`, which goes on as a [`ScriptFunction`] or a [`NativeFunction`].
#[repr(C)]
pub(crate) struct Function {
    pub header: Header,
    pub is_native: u8,
    pub upvalue_count: u8,
    stack_size: u8,
    /// It is a constant of a prototype, and has not been given its upvalues yet.
    pub is_blank: u8,
    pub link: Link,
    pub environment: *mut Table,
}

#[repr(C)]
pub(crate) struct ScriptFunction {
    pub function: Function,
    pub prototype: *mut Prototype,
    upvalues: [Slot; 0],
}

#[repr(C)]
pub(crate) struct NativeFunction {
    pub function: Function,
    /// The addresses of its body and its continuation.
    pub entries: [usize; 2],
    name: *const Text,
    upvalues: [Slot; 0],
}

/// `CallInfo`.
#[repr(C)]
pub(crate) struct CallFrame {
    pub base: *mut Slot,
    pub function: *mut Slot,
    /// The end of the room that this frame has been promised.
    pub top: *mut Slot,
    /// Null for a native function.
    pub prototype: *mut Prototype,
    /// The next instruction's address or, for `xpcall`, the index of its handler in the low half.
    pub resume_at: usize,
    pub wanted_results: c_int,
    pub flags: u32,
}

/// `lua_State`.
#[repr(C)]
pub(crate) struct Thread {
    pub header: Header,
    pub status: u8,
    /// What this thread's allocations are filed under.
    pub memory_category: u8,
    pub is_active: bool,
    pub top: *mut Slot,
    pub base: *mut Slot,
    global: *const c_void,
    pub call: *mut CallFrame,
    stack_last: *mut Slot,
    pub stack: *mut Slot,
    last_call: *mut CallFrame,
    pub first_call: *mut CallFrame,
    pub stack_size: c_int,
    pub call_capacity: c_int,
    depths: u64,
    pub globals: *mut Table,
    /// Highest on the stack first.
    pub open_cells: *mut Cell,
    pub link: Link,
    /// The name in the method call that is being made, if any was.
    pub method: *const Text,
    finalisers: *const Table,
    /// As `lua_setthreaddata` left it.
    pub data: *const c_void,
}

// Luau's own, which `lunge_luau.h` gives C linkage. None of them runs the collector.
unsafe extern "C-unwind" {
    pub(crate) fn luaE_newthread(state: *mut ffi::lua_State) -> *mut Thread;
    pub(crate) fn luaH_new(state: *mut ffi::lua_State, items: c_int, nodes: c_int) -> *mut Table;
    pub(crate) fn luaH_set(state: *mut ffi::lua_State, table: *mut Table, key: *const Slot) -> *mut Slot;
    pub(crate) fn luaF_newLclosure(
        state: *mut ffi::lua_State,
        upvalues: c_int,
        environment: *mut Table,
        prototype: *mut Prototype,
    ) -> *mut ScriptFunction;
    pub(crate) fn luaF_newCclosure(
        state: *mut ffi::lua_State,
        upvalues: c_int,
        environment: *mut Table,
    ) -> *mut NativeFunction;
    pub(crate) fn luaF_findupval(thread: *mut Thread, variable: *mut Slot) -> *mut Cell;
    pub(crate) fn luaF_close(thread: *mut Thread, from: *mut Slot);
    pub(crate) fn luaS_newlstr(state: *mut ffi::lua_State, bytes: *const c_char, length: usize) -> *mut Text;
    pub(crate) fn luaB_newbuffer(state: *mut ffi::lua_State, length: usize) -> *mut Buffer;
    pub(crate) fn luaU_newudata(state: *mut ffi::lua_State, length: usize, tag: c_int) -> *mut Quat;
    pub(crate) fn luaD_reallocCI(thread: *mut Thread, frames: c_int);
    pub(crate) fn luaD_reallocstack(thread: *mut Thread, slots: c_int, is_for_new_frame: c_int);
    fn luaC_barrierf(state: *mut ffi::lua_State, holder: *mut Header, held: *mut Header);
}

/// A 64-bit value and the word after it, as they lie in a [`Slot`].
#[inline(always)]
pub(crate) fn words(value: u64, extra: u32) -> [u32; 3] {
    [value as u32, (value >> 32) as u32, extra]
}

/// `count` items from `start`, which may be null if there are none.
///
/// # Safety
/// They must be there, and nothing else may write them while the result is in use.
pub(crate) unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

/// # Safety
/// As [`items`], and nothing else may read them either.
pub(crate) unsafe fn items_mut<'a, T>(start: *mut T, count: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(start, count) } }
}

impl Slot {
    pub const NIL: Self = Self::new([0; 3], ffi::LUA_TNIL);

    #[inline(always)]
    pub const fn new(words: [u32; 3], kind: c_int) -> Self {
        Self { value: [], words, kind }
    }

    pub fn number(number: f64) -> Self {
        Self::new(words(number.to_bits(), 0), ffi::LUA_TNUMBER)
    }

    /// The id is in the low half, which is all that Luau hashes; the tag, below `LUA_LUTAG_LIMIT`, gives `typeof` its name.
    #[inline(always)]
    pub const fn handle(kind: u8, id: u32) -> Self {
        Self::new([id, kind as u32, kind as u32 % 64 + 1], ffi::LUA_TLIGHTUSERDATA)
    }

    /// Nil for null.
    ///
    /// # Safety
    /// `object` must be null or alive.
    #[inline]
    pub unsafe fn of<T>(object: *mut T) -> Self {
        // SAFETY: every object starts with a header.
        let header = unsafe { object.cast::<Header>().as_ref() };
        header.map_or(Self::NIL, |header| Self::new(words(object.expose_provenance() as u64, 0), header.kind.into()))
    }

    #[inline(always)]
    pub fn bits(&self) -> u64 {
        u64::from(self.words[0]) | u64::from(self.words[1]) << 32
    }

    /// What it refers to, if it is of a type that the collector tracks.
    #[inline(always)]
    pub fn object(&self) -> Option<*mut Header> {
        let is_object = self.kind >= ffi::LUA_TSTRING && self.kind != DEAD_KEY;
        is_object.then(|| std::ptr::with_exposed_provenance_mut(self.bits() as usize))
    }
}

impl Key {
    #[inline(always)]
    pub fn get(&self) -> Slot {
        Slot { kind: self.0.kind & 15, ..self.0 }
    }

    #[inline(always)]
    pub fn next(&self) -> c_int {
        self.0.kind >> 4
    }

    #[inline(always)]
    pub fn set(&mut self, key: Slot, next: c_int) {
        self.0 = Slot { kind: key.kind | next << 4, ..key };
    }
}

impl Header {
    /// Marks a string as reached, as the collector would.
    pub fn blacken(&mut self) {
        self.marked = self.marked & !WHITE | BLACK;
    }

    /// Tells the collector that `holder` has just been made to refer to `held`.
    ///
    /// # Safety
    /// Both must be alive, in the machine of `state`.
    pub unsafe fn barrier(state: *mut ffi::lua_State, holder: *mut Self, held: *mut Self) {
        // SAFETY: the caller's promise, and the colours are those that Luau asks for.
        unsafe {
            if (*holder).marked & BLACK != 0 && (*held).marked & WHITE != 0 {
                luaC_barrierf(state, holder, held);
            }
        }
    }

    /// Of a table, a function or a thread.
    ///
    /// # Safety
    /// `object` must be alive.
    #[inline]
    pub unsafe fn link(object: *mut Self) -> Option<*mut Link> {
        // SAFETY: the header tells the type.
        unsafe {
            match c_int::from((*object).kind) {
                ffi::LUA_TTABLE => Some(&raw mut (*object.cast::<Table>()).link),
                ffi::LUA_TFUNCTION => Some(&raw mut (*object.cast::<Function>()).link),
                ffi::LUA_TTHREAD => Some(&raw mut (*object.cast::<Thread>()).link),
                _ => None,
            }
        }
    }

    /// Of a string, a buffer or a quat; nothing for the rest.
    ///
    /// # Safety
    /// `object` must outlive the result.
    pub unsafe fn bytes<'a>(object: *const Self) -> &'a [u8] {
        let (text, buffer, quat) = (object.cast::<Text>(), object.cast::<Buffer>(), object.cast::<Quat>());
        // SAFETY: the header tells the type, and the bytes follow in the same block.
        unsafe {
            match c_int::from((*object).kind) {
                ffi::LUA_TSTRING => items((&raw const (*text).bytes).cast(), (*text).length as usize),
                ffi::LUA_TBUFFER => items((&raw const (*buffer).bytes).cast(), (*buffer).length as usize),
                ffi::LUA_TUSERDATA => items((&raw const (*quat).parts).cast(), 16),
                _ => &[],
            }
        }
    }
}

impl Text {
    /// The atom of a string that the host has not been asked about yet.
    pub const UNASKED: i16 = i16::MIN;
}

unsafe extern "C" {
    /// The one node of every table that has none of its own.
    #[link_name = "luaH_dummynode"]
    static NO_NODES: Node;
}

impl Table {
    #[inline]
    pub fn node_count(&self) -> usize {
        if std::ptr::eq(self.nodes, &raw const NO_NODES) { 0 } else { 1 << self.log_nodes }
    }

    /// The node at which the search for a key with this hash starts.
    #[inline]
    pub fn main_position(&self, hash: u32) -> *mut Node {
        self.nodes.wrapping_add(hash as usize & ((1 << self.log_nodes) - 1))
    }

    /// Each key with its value, list first.
    ///
    /// # Safety
    /// The table must not change while they are read.
    pub unsafe fn entries(&self) -> impl Iterator<Item = (Slot, Slot)> {
        // SAFETY: the sizes are the table's own.
        let (array, nodes) =
            unsafe { (items(self.array, self.array_size as usize), items(self.nodes, self.node_count())) };
        let listed = array.iter().enumerate().map(|(index, value)| (Slot::number(index as f64 + 1.0), *value));
        listed
            .chain(nodes.iter().map(|node| (node.key.get(), node.value)))
            .filter(|(_, value)| value.kind != ffi::LUA_TNIL)
    }
}

impl Function {
    /// Values, or for a script's function also cells.
    ///
    /// # Safety
    /// `function` must outlive the result, and its upvalues be reached through nothing else meanwhile.
    pub unsafe fn upvalues<'a>(function: *mut Self) -> &'a mut [Slot] {
        // SAFETY: the flag tells the layout, and the upvalues follow in the same block.
        unsafe {
            let start = match (*function).is_native {
                0 => &raw mut (*function.cast::<ScriptFunction>()).upvalues,
                _ => &raw mut (*function.cast::<NativeFunction>()).upvalues,
            };
            items_mut(start.cast(), (*function).upvalue_count.into())
        }
    }

    /// That of a script's function.
    ///
    /// # Safety
    /// `object` must be alive.
    pub unsafe fn prototype(object: *mut Header) -> Option<*mut Prototype> {
        let function = object.cast::<ScriptFunction>();
        // SAFETY: the header and the flag tell the layout.
        unsafe {
            let is_script = c_int::from((*object).kind) == ffi::LUA_TFUNCTION && (*function).function.is_native == 0;
            is_script.then(|| (*function).prototype)
        }
    }
}

impl Prototype {
    /// The line of the instruction at `pc`.
    ///
    /// # Safety
    /// That must be within its code.
    pub unsafe fn line_at(&self, pc: usize) -> u32 {
        if self.line_offsets.is_null() {
            return 0;
        }
        // SAFETY: the caller's promise, and both lists cover the code.
        unsafe { *self.stretch_lines.add(pc >> self.log_stretch) as u32 + u32::from(*self.line_offsets.add(pc)) }
    }

    /// The locals that are in scope at the instruction at `pc`, outermost first.
    pub fn locals_at(&self, pc: usize) -> impl Iterator<Item = &Local> {
        // SAFETY: the size is its own.
        let locals = unsafe { items(self.locals, self.local_count as usize) };
        let mut found: Vec<_> =
            locals.iter().filter(|local| (local.span[0]..local.span[1]).contains(&(pc as c_int))).collect();
        found.sort_by_key(|local| local.register);
        found.into_iter()
    }

    /// The constants that hold a function, which Luau hands out again where it need not make a new one.
    ///
    /// # Safety
    /// As [`Function::upvalues`].
    pub unsafe fn shared_functions<'a>(prototype: *mut Self) -> impl Iterator<Item = &'a mut Slot> {
        // SAFETY: the size is its own. An import may be a function too, but only a native one.
        unsafe {
            let constants = items_mut((*prototype).constants, (*prototype).constant_count as usize).iter_mut();
            constants.filter(|slot| {
                slot.kind == ffi::LUA_TFUNCTION
                    && slot.object().and_then(|function| Function::prototype(function)).is_some()
            })
        }
    }
}

impl Thread {
    /// Its calls, outermost first, less the one that every thread starts with.
    ///
    /// # Safety
    /// The thread must not run while the result is in use.
    pub unsafe fn calls(&self) -> &[CallFrame] {
        // SAFETY: the frames up to the current one are in use.
        unsafe { items(self.first_call.add(1), self.call.offset_from_unsigned(self.first_call)) }
    }
}
