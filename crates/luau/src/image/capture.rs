//! The walk from a heap to an image. It changes nothing in the heap, and needs no more stack for a deep one.

use std::ffi::c_int;
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::FxHashMap;

use super::numbering::{Addresses, Numbering};
use super::prefetch::{prefetch, prefetch_past};
use super::{Frame, Image, Marks, Segment, Shape, Value};
use crate::builtins::Builtins;
use crate::chunks::{Chunks, NamedCode};
use crate::keys::{BUILT_IN, hash_of};
use crate::objects::{CELL, Cell, DEAD_KEY, Function, Header, PROTOTYPE, Prototype, Slot, Table, Thread, items};
use crate::{Lua, Ref};

/// A restored frame goes on in the interpreter: native code may rely on what it left in registers that an image drops.
const NATIVE_FRAME: u32 = 1 << 2;
/// The frame waits in the iterator of a `for` loop, and not at a call.
const LOOPING_FRAME: u32 = 1 << 3;

/// In objects: about as many as are written while one is fetched from memory.
const LOOK_AHEAD: usize = 6;

pub(super) struct Walk<'a> {
    lua: Lua<'a>,
    builtins: &'a Builtins,
    chunks: &'a mut Chunks,
    pub numbering: Numbering<'a>,
    chunk_numbers: FxHashMap<u32, u32>,
    pub segment: Segment,
    pub codes: Vec<NamedCode>,
    chunks_written: u32,
}

impl<'a> Walk<'a> {
    /// `like` is about as large as the result will be.
    pub fn new(lua: Lua<'a>, chunks: &'a mut Chunks, constants: &'a Addresses, like: [usize; 3]) -> Self {
        let [objects, values, words] = like.map(|count| count + count / 16);
        Self {
            lua,
            builtins: lua.shared.builtins.get().expect("the machine is sealed"),
            chunks,
            numbering: Numbering::new(constants, objects),
            chunk_numbers: FxHashMap::default(),
            segment: Segment {
                objects: Vec::with_capacity(objects),
                values: Vec::with_capacity(values),
                bytes: Vec::new(),
                words: Vec::with_capacity(words),
            },
            codes: Vec::new(),
            chunks_written: 0,
        }
    }

    /// Takes in all that `roots` reach.
    ///
    /// # Safety
    /// They must be live values, and no thread that they reach may be running.
    pub unsafe fn run(&mut self, roots: &[Slot]) -> Vec<Value> {
        // SAFETY: what a live value refers to is alive, and nothing runs or allocates in the machine meanwhile.
        unsafe {
            let mut values = vec![Value::Nil; roots.len()];
            for (index, (value, root)) in values.iter_mut().zip(roots).enumerate() {
                if let Some(coming) = roots.get(index + 2 * LOOK_AHEAD).and_then(Slot::object) {
                    prefetch(coming, 1);
                }
                self.numbering.write(value, root);
            }
            while let Some(&object) = self.numbering.met.list().get(self.segment.objects.len()) {
                self.prefetch_coming();
                self.write(object);
            }
            values
        }
    }

    #[inline]
    unsafe fn prefetch_coming(&self) {
        prefetch_past(&self.segment.objects, 1);
        prefetch_past(&self.segment.values, 2);
        prefetch_past(&self.segment.words, 1);
        let ahead = |count: usize| self.numbering.met.list().get(self.segment.objects.len() + count).copied();
        if let Some(object) = ahead(2 * LOOK_AHEAD) {
            prefetch(object, 3);
        }
        let Some(object) = ahead(LOOK_AHEAD).filter(|object| !object.is_null()) else { return };
        // SAFETY: it is alive, and the header tells its type.
        unsafe {
            match c_int::from((*object).kind) {
                ffi::LUA_TTABLE => {
                    prefetch((*object.cast::<Table>()).array, 1);
                    prefetch((*object.cast::<Table>()).nodes, 2);
                }
                ffi::LUA_TTHREAD => {
                    prefetch((*object.cast::<Thread>()).first_call.add(1), 3);
                    prefetch((*object.cast::<Thread>()).stack, 3);
                }
                _ => {}
            }
        }
    }

    unsafe fn push(&mut self, slot: &Slot) {
        // SAFETY: the slot is live.
        unsafe { self.numbering.write(&mut self.segment.add_values(1)[0], slot) };
    }

    unsafe fn write(&mut self, object: *mut Header) {
        if object.is_null() {
            self.chunks_written += 1;
            return self.segment.close(Shape::Chunk { code: self.chunks_written - 1 }, Marks::default());
        }
        // SAFETY: it is alive, and the header tells its type.
        unsafe {
            let kind = c_int::from((*object).kind);
            let (identity, origin) = Header::link(object).map_or((0, 0), |link| ((*link).identity, (*link).origin));
            let may_be_builtin = identity & BUILT_IN != 0 || kind == ffi::LUA_TUSERDATA;
            if may_be_builtin && let Some(name) = self.builtins.name_of(object) {
                self.segment.bytes.extend_from_slice(name);
                return self.segment.close(Shape::Builtin, Marks::default());
            }
            if let bytes @ [_, ..] = Header::bytes(object) {
                self.segment.bytes.extend_from_slice(bytes);
            }
            let shape = match kind {
                ffi::LUA_TSTRING => Shape::Text,
                ffi::LUA_TBUFFER => Shape::Buffer,
                ffi::LUA_TUSERDATA => Shape::Quat,
                ffi::LUA_TTABLE => self.table(&*object.cast()),
                ffi::LUA_TFUNCTION => self.function(object),
                ffi::LUA_TTHREAD => self.thread(&*object.cast()),
                PROTOTYPE => self.prototype(object.cast()),
                _ => {
                    assert_eq!(kind, CELL, "scripts can make no other type");
                    self.push(&*(*object.cast::<Cell>()).variable);
                    Shape::Cell
                }
            };
            self.segment.close(shape, Marks { identity, origin, category: (*object).category });
        }
    }

    unsafe fn table(&mut self, table: &Table) -> Shape {
        // SAFETY: the sizes are its own. The key of an emptied slot is alive until the collector has made it dead.
        unsafe {
            let (list, nodes) = (items(table.array, table.array_size as usize), items(table.nodes, table.node_count()));
            self.segment.words.extend(nodes.iter().map(|node| node.key.next()));
            let (listed, entries) =
                self.segment.add_values(1 + list.len() + 2 * nodes.len()).split_at_mut(1 + list.len());
            self.numbering.write(&mut listed[0], &Slot::of(table.metatable));
            for (value, item) in listed[1..].iter_mut().zip(list) {
                self.numbering.write(value, item);
            }
            for ([key_value, value], node) in entries.as_chunks_mut().0.iter_mut().zip(nodes) {
                let key = node.key.get();
                match key.object() {
                    _ if key.kind == DEAD_KEY => *key_value = Value::FormerKey(key.words[2]),
                    Some(former) if key.kind != ffi::LUA_TSTRING && node.value.kind == ffi::LUA_TNIL => {
                        *key_value = Value::FormerKey(hash_of(former));
                    }
                    _ => self.numbering.write(key_value, &key),
                }
                self.numbering.write(value, &node.value);
            }
        }
        Shape::Table {
            list: table.array_size as u32,
            last_free: table.last_free,
            is_frozen: table.is_frozen != 0,
            is_safe_environment: table.is_safe_environment != 0,
        }
    }

    unsafe fn function(&mut self, object: *mut Header) -> Shape {
        // SAFETY: it is a live function.
        unsafe {
            let function = object.cast::<Function>();
            let shape = match Function::prototype(object) {
                Some(prototype) => {
                    self.push(&Slot::of(prototype));
                    self.push(&Slot::of((*function).environment));
                    Shape::Function { is_blank: (*function).is_blank != 0 }
                }
                None => {
                    let sample = self.builtins.sample_of(self.lua, object).expect("every native function has a sample");
                    self.push(&Slot::of(sample));
                    Shape::Native
                }
            };
            // A binding's first is its number, which the sample tells.
            let skipped = usize::from(shape == Shape::Native && self.lua.is_binding(object));
            for upvalue in &Function::upvalues(function)[skipped..] {
                self.push(upvalue);
            }
            shape
        }
    }

    unsafe fn prototype(&mut self, prototype: *mut Prototype) -> Shape {
        // SAFETY: it is alive, and the sizes are its own.
        unsafe {
            let chunk = *self.chunk_numbers.entry((*prototype).chunk).or_insert_with(|| {
                self.codes.push(self.chunks.code((*prototype).code_number).clone());
                self.numbering.add_chunk()
            });
            self.segment.values.push(Value::Object(chunk));
            for &child in items((*prototype).children, (*prototype).child_count as usize) {
                self.push(&Slot::of(child));
            }
            for function in Prototype::shared_functions(prototype) {
                self.push(function);
            }
            Shape::Prototype { index: (*prototype).index as u32 }
        }
    }

    unsafe fn thread(&mut self, thread: &Thread) -> Shape {
        // SAFETY: it is alive and not running. Only slots below its top are read, which the collector keeps valid.
        unsafe {
            assert!(!thread.is_active, "a thread that is running cannot be captured");
            if c_int::from(thread.status) > ffi::LUA_YIELD {
                self.failed_thread(thread);
            } else {
                self.waiting_thread(thread);
            }
        }
        Shape::Thread { status: thread.status, category: thread.memory_category }
    }

    unsafe fn waiting_thread(&mut self, thread: &Thread) {
        // SAFETY: as `thread`. Each frame's pointers are into the thread's stack and its function's code.
        unsafe {
            let place = |slot: *mut Slot| slot.offset_from_unsigned(thread.stack);
            let (stack, start, calls) =
                (items(thread.stack, place(thread.top)), self.segment.values.len(), thread.calls());
            self.segment.add_values(stack.len());
            let (values, words) = (&mut self.segment.values[start..], &mut self.segment.words);
            words.push(place(thread.base) as i32);
            let mut done = 0;
            for (depth, call) in calls.iter().enumerate() {
                let mut resume_at = call.resume_at as u32 as usize;
                if let Some(prototype) = call.prototype.as_ref() {
                    resume_at = call.next_pc(prototype);
                    let live = self.chunks.live_at(prototype, resume_at - usize::from(call.flags & LOOPING_FRAME != 0));
                    let (base, end) =
                        (place(call.base), calls.get(depth + 1).map_or(stack.len(), |callee| place(callee.function)));
                    for at in (done..end).filter(|&at| at < base || live.contains(at - base)) {
                        self.numbering.write(&mut values[at], &stack[at]);
                    }
                    done = end;
                }
                let frame = Frame {
                    function: place(call.function) as i32,
                    base: place(call.base) as i32,
                    resume_at: resume_at as i32,
                    wanted_results: call.wanted_results,
                    flags: (call.flags & !NATIVE_FRAME) as i32,
                    top: place(call.top) as i32,
                };
                words.extend(frame.to_words());
            }
            for (value, slot) in values.iter_mut().zip(stack).skip(done) {
                self.numbering.write(value, slot);
            }
            let mut cell = thread.open_cells;
            while let Some(open) = cell.as_ref() {
                values[place(open.variable)] = Value::Object(self.numbering.number_of(cell.cast(), CELL));
                cell = open.next_in_thread;
            }
        }
    }

    /// It can never go on, so only its traceback and its error are left.
    unsafe fn failed_thread(&mut self, thread: &Thread) {
        // SAFETY: as `waiting_thread`.
        unsafe {
            let calls = thread.calls();
            self.segment.words.push(calls.len() as i32 + 1);
            self.push(&Slot::NIL);
            for (function, call) in (1..).zip(calls) {
                self.push(&*call.function);
                let resume_at = call.prototype.as_ref().map_or(0, |prototype| call.next_pc(prototype)) as i32;
                let frame =
                    Frame { function, base: function + 1, resume_at, wanted_results: 0, flags: 0, top: function + 2 };
                self.segment.words.extend(frame.to_words());
            }
            self.push(if thread.top > thread.base { &*thread.top.sub(1) } else { &Slot::NIL });
        }
    }
}

impl Lua<'_> {
    /// An image that shares nothing, so that it depends on the heap alone.
    pub(super) fn capture_whole(self, roots: &[Slot]) -> (Image, Addresses) {
        let (chunks, none) = (&mut *self.shared.chunks.borrow_mut(), Addresses::default());
        let mut walk = Walk::new(self, chunks, &none, [0; 3]);
        // SAFETY: the registry keeps the roots alive, and a running thread is refused.
        let roots = unsafe { walk.run(roots) };
        let image = Image {
            constants: Arc::default(),
            late_identities: Vec::new(),
            own: walk.segment,
            roots,
            codes: walk.codes,
            last_identity: self.shared.last_identity.get(),
            is_trusted: true,
        };
        (image, walk.numbering.met)
    }

    /// All that `roots` reach. Call it between scripts' calls.
    pub fn capture(self, roots: &[&Ref]) -> Image {
        let roots = self.kept_values(roots);
        if self.shared.constants.borrow().is_outdated() {
            self.split_off_constants(&roots);
        }
        let (chunks, constants) = (&mut *self.shared.chunks.borrow_mut(), self.shared.constants.borrow());
        let mut walk = Walk::new(self, chunks, &constants.addresses, constants.last_counts);
        // SAFETY: as `capture_whole`. The constants are kept alive, so no other object has the address of one.
        let roots = unsafe { walk.run(&roots) };
        let image = Image {
            constants: constants.segment.clone(),
            late_identities: constants.late_identities(),
            own: walk.segment,
            roots,
            codes: walk.codes,
            last_identity: self.shared.last_identity.get(),
            is_trusted: true,
        };
        drop(constants);
        self.shared.constants.borrow_mut().account_for(&image.own);
        image
    }
}
