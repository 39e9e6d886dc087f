//! From an image to a heap.
//!
//! Nothing here lets the collector run, so objects need no anchor until the roots are pushed, and those that are new need no
//! barrier. Of an image that is not trusted, only the numbers and counts that `saved.rs` checks are relied on. Whatever
//! else does not fit its place becomes nil.

use std::ffi::c_int;
use std::sync::Arc;

use mlua::ffi;

use super::prefetch::prefetch;
use super::{Frame, Image, Segment, Shape, Value, View};
use crate::chunks::{Chunk, Chunks};
use crate::objects::{
    CELL, CallFrame, Cell, DEAD_KEY, EXTRA_STACK, Function, Header, LOOP_TAG, NativeFunction, PROTOTYPE, Prototype,
    Slot, Table, Thread, items_mut, luaB_newbuffer, luaD_reallocCI, luaD_reallocstack, luaE_newthread, luaF_close,
    luaF_findupval, luaF_newCclosure, luaF_newLclosure, luaH_new, luaH_set, luaS_newlstr, luaU_newudata,
};
use crate::stack::QUAT;
use crate::{Lua, Ref};

const NULL: *mut Header = std::ptr::null_mut();

struct Builder<'a> {
    lua: Lua<'a>,
    is_trusted: bool,
    constants: &'a [*mut Header],
    segment: &'a Segment,
    /// By the segment's order; null until it is made.
    made: Vec<*mut Header>,
    /// Of the old heap, the first last.
    spare_threads: Vec<*mut Thread>,
}

impl<'a> Builder<'a> {
    /// Finds the builtins, which is all that can be missing.
    fn new(lua: Lua<'a>, image: &Image, constants: &'a [*mut Header], segment: &'a Segment) -> Result<Self, String> {
        let builtins = lua.shared.builtins.get().expect("the machine is sealed");
        let mut made = vec![NULL; segment.objects.len()];
        for (index, _) in segment.objects.iter().enumerate().filter(|(_, object)| object.shape == Shape::Builtin) {
            let name = segment.get(index).bytes;
            made[index] = builtins.named(name).ok_or_else(|| {
                let name = String::from_utf8_lossy(name.strip_prefix(b"_G.").unwrap_or(name));
                format!("a script holds `{name}`, which this host does not have; give it the same functions")
            })?;
        }
        Ok(Self { lua, is_trusted: image.is_trusted, constants, segment, made, spare_threads: Vec::new() })
    }

    #[inline]
    fn address(&self, value: Value) -> *mut Header {
        let Value::Object(number) = value else { return NULL };
        let own = (number as usize).checked_sub(self.constants.len());
        own.map_or_else(|| self.constants[number as usize], |index| self.made[index])
    }

    /// The object, if it is of this type; else null.
    #[inline]
    fn typed<T>(&self, value: Value, kind: c_int) -> *mut T {
        // SAFETY: what has been made or found is alive.
        let fits = unsafe { self.address(value).as_ref() }.is_some_and(|header| c_int::from(header.kind) == kind);
        if fits { self.address(value).cast() } else { std::ptr::null_mut() }
    }

    /// As a value that a script may hold.
    #[inline]
    fn slot(&self, value: Value) -> Slot {
        match value {
            Value::Boolean(flag) => Slot::new([flag.into(), 0, 0], ffi::LUA_TBOOLEAN),
            Value::Number(number) => Slot::number(number),
            Value::Vector(parts) => Slot::new(parts.map(f32::to_bits), ffi::LUA_TVECTOR),
            Value::Handle(kind, id) => Slot::handle(kind, id),
            Value::Place(place) if self.is_trusted => Slot::new([place, 0, LOOP_TAG], ffi::LUA_TLIGHTUSERDATA),
            Value::Object(_) => {
                // SAFETY: what has been made or found is alive.
                Some(unsafe { Slot::of(self.address(value)) }).filter(|slot| slot.kind < DEAD_KEY).unwrap_or(Slot::NIL)
            }
            _ => Slot::NIL,
        }
    }

    /// Finds each prototype in its chunk, and checks that the functions made of it fit it.
    fn find_prototypes(&mut self, chunks: &Chunks, found: &[(usize, usize)]) -> Result<(), String> {
        let misfit = || "a function does not fit its code".to_owned();
        for (at, object) in self.segment.objects.iter().enumerate() {
            let Shape::Prototype { index } = object.shape else { continue };
            let Value::Object(chunk) = self.segment.get(at).values[0] else { return Err(misfit()) };
            let chunk =
                (chunk as usize).checked_sub(self.constants.len()).map(|index| self.segment.objects[index].shape);
            let Some(Shape::Chunk { code }) = chunk else { return Err(misfit()) };
            self.made[at] = chunks.get(found[code as usize]).prototypes.get(index as usize).ok_or_else(misfit)?.cast();
        }
        for object in self.segment.iter().filter(|object| matches!(object.shape, Shape::Function { .. })) {
            // SAFETY: its chunk keeps it alive.
            let prototype = unsafe { self.typed::<Prototype>(object.values[0], PROTOTYPE).as_ref() };
            prototype
                .filter(|prototype| usize::from(prototype.upvalue_count) + 2 == object.values.len())
                .ok_or_else(misfit)?;
        }
        Ok(())
    }

    /// Makes every object, and then fills each in.
    fn build(&mut self) {
        let (thread, segment) = (self.lua.thread(), self.segment);
        // SAFETY: each object is filled in as the type that it was made as, with the counts that it was made with.
        unsafe {
            let category = (*thread).memory_category;
            // Threads first, since a cell that is open is made on its thread.
            for is_thread in [true, false] {
                for (index, object) in segment.objects.iter().enumerate() {
                    if self.made[index].is_null() && matches!(object.shape, Shape::Thread { .. }) == is_thread {
                        (*thread).memory_category = object.marks.category;
                        self.made[index] = self.make(segment.get(index));
                    }
                }
            }
            for (index, object) in segment.iter().enumerate() {
                let made = self.made[index];
                match object.shape {
                    _ if made.is_null() => {}
                    Shape::Table { .. } if self.is_trusted => self.lay_out(made.cast(), object),
                    Shape::Table { .. } => self.fill_by_key(made.cast(), object),
                    Shape::Function { .. } => self.fill_function(made.cast(), object),
                    Shape::Native => self.fill_native(made.cast(), object),
                    Shape::Cell => *(*made.cast::<Cell>()).variable = self.slot(object.values[0]),
                    Shape::Thread { .. } => self.fill_thread(made.cast(), object),
                    _ => {}
                }
            }
            (*thread).memory_category = category;
        }
    }

    /// Null for what cannot be made.
    unsafe fn make(&mut self, object: View) -> *mut Header {
        let (lua, state, bytes) = (self.lua, self.lua.state, object.bytes);
        // SAFETY: the sizes are ones that Luau accepts, and the allocator does not refuse, so nothing raises.
        unsafe {
            let globals = (*lua.thread()).globals;
            let made: *mut Header = match object.shape {
                Shape::Text => luaS_newlstr(state, bytes.as_ptr().cast(), bytes.len()).cast(),
                Shape::Buffer => {
                    let buffer = luaB_newbuffer(state, bytes.len());
                    items_mut((&raw mut (*buffer).bytes).cast(), bytes.len()).copy_from_slice(bytes);
                    buffer.cast()
                }
                Shape::Quat => {
                    let quat = luaU_newudata(state, 16, QUAT);
                    items_mut((&raw mut (*quat).parts).cast(), 16).copy_from_slice(bytes);
                    let builtins = lua.shared.builtins.get();
                    (*quat).metatable = builtins.and_then(|all| all.named(b"(hidden).quat")).unwrap_or(NULL).cast();
                    quat.cast()
                }
                Shape::Table { list, .. } => {
                    luaH_new(state, list as c_int, (object.values.len() as c_int - 1 - list as c_int) / 2).cast()
                }
                Shape::Function { .. } => {
                    let prototype = self.typed(object.values[0], PROTOTYPE);
                    luaF_newLclosure(state, object.values.len() as c_int - 2, globals, prototype).cast()
                }
                Shape::Native => self.make_native(object).cast(),
                Shape::Cell => self.make_cell().cast(),
                Shape::Thread { .. } => self.make_thread(object).cast(),
                Shape::Builtin | Shape::Prototype { .. } | Shape::Chunk { .. } => NULL,
            };
            if let Some(link) = made.as_mut().and_then(|made| Header::link(made)) {
                ((*link).identity, (*link).origin) = (object.marks.identity, object.marks.origin);
            }
            made
        }
    }

    /// Luau makes cells only on a stack, so this one is opened above the top of ours and closed at once.
    unsafe fn make_cell(&self) -> *mut Cell {
        let thread = self.lua.thread();
        // SAFETY: a stack has spare slots above its top, and this is the main thread, which the collector keeps gray.
        unsafe {
            *(*thread).top = Slot::NIL;
            let was_active = std::mem::replace(&mut (*thread).is_active, true);
            let cell = luaF_findupval(thread, (*thread).top);
            luaF_close(thread, (*thread).top);
            (*thread).is_active = was_active;
            cell
        }
    }

    /// A copy of its sample.
    unsafe fn make_native(&self, object: View) -> *mut NativeFunction {
        let sample = self.typed::<NativeFunction>(object.values[0], ffi::LUA_TFUNCTION);
        // SAFETY: it is a live function, and is read as a native one only if it is a sample.
        unsafe {
            let builtins = self.lua.shared.builtins.get();
            let is_native = !sample.is_null() && (*sample.cast::<Function>()).is_native != 0;
            if !is_native || builtins.and_then(|all| all.sample_of(self.lua, sample.cast())) != Some(sample.cast()) {
                return std::ptr::null_mut();
            }
            let made = luaF_newCclosure(
                self.lua.state,
                (*sample).function.upvalue_count.into(),
                (*sample).function.environment,
            );
            (*made).entries = (*sample).entries;
            Function::upvalues(made.cast()).copy_from_slice(Function::upvalues(sample.cast()));
            made
        }
    }

    /// An upvalue that is not of the type that the function expects stays as the sample has it.
    unsafe fn fill_native(&self, function: *mut Function, object: View) {
        // SAFETY: it is a native function that was just made.
        let upvalues =
            unsafe { &mut Function::upvalues(function)[usize::from(self.lua.is_binding(function.cast()))..] };
        for (upvalue, &value) in upvalues.iter_mut().zip(&object.values[1..]) {
            // `gmatch` takes its number for an offset into its string.
            let is_in_range = !matches!(value, Value::Number(number) if !(0.0..=f64::from(i32::MAX)).contains(&number));
            if self.slot(value).kind == upvalue.kind && is_in_range {
                *upvalue = self.slot(value);
            }
        }
    }

    unsafe fn fill_function(&self, function: *mut Function, object: View) {
        // SAFETY: it was just made, with as many upvalues as its prototype has.
        unsafe {
            if let Some(environment) = self.typed::<Table>(object.values[1], ffi::LUA_TTABLE).as_mut() {
                (*function).environment = environment;
            }
            (*function).is_blank = (object.shape == Shape::Function { is_blank: true }).into();
            for (upvalue, &value) in Function::upvalues(function).iter_mut().zip(&object.values[2..]) {
                let mut cell = self.typed::<Cell>(value, CELL);
                // Luau reads through a cell wherever it finds one, but assigns as if there always were.
                if cell.is_null() && !self.is_trusted {
                    cell = self.make_cell();
                    *(*cell).variable = self.slot(value);
                }
                *upvalue = if cell.is_null() { self.slot(value) } else { Slot::of(cell) };
            }
        }
    }

    /// Fills in a table's list and flags, and returns its keys and values.
    unsafe fn fill_list<'v>(&self, table: &mut Table, object: View<'v>) -> &'v [[Value; 2]] {
        let (list, nodes) = object.values[1..].split_at(table.array_size as usize);
        // SAFETY: the size is its own.
        for (item, &value) in unsafe { items_mut(table.array, list.len()) }.iter_mut().zip(list) {
            *item = self.slot(value);
        }
        table.metatable = self.typed(object.values[0], ffi::LUA_TTABLE);
        table.absent_metamethods = 0;
        if let Shape::Table { is_frozen, is_safe_environment, .. } = object.shape {
            (table.is_frozen, table.is_safe_environment) = (is_frozen.into(), is_safe_environment.into());
        }
        nodes.as_chunks().0
    }

    unsafe fn lay_out(&self, table: *mut Table, object: View) {
        // SAFETY: it was just made with these sizes, and its layout is one that Luau made.
        unsafe {
            let (entries, nodes) =
                (self.fill_list(&mut *table, object), items_mut((*table).nodes, (*table).node_count()));
            for ((node, &[key, value]), &next) in nodes.iter_mut().zip(entries).zip(object.words) {
                node.value = self.slot(value);
                node.key.set(
                    if let Value::FormerKey(hash) = key { Slot::new([0, 0, hash], DEAD_KEY) } else { self.slot(key) },
                    next,
                );
            }
            if let Shape::Table { last_free, .. } = object.shape {
                (*table).last_free = last_free;
            }
        }
    }

    unsafe fn fill_by_key(&self, table: *mut Table, object: View) {
        // SAFETY: it was just made, and each key is one that Luau accepts.
        unsafe {
            for &[key, value] in self.fill_list(&mut *table, object) {
                let is_nan = matches!(key, Value::Number(number) if number.is_nan())
                    || matches!(key, Value::Vector(parts) if parts.iter().any(|part| part.is_nan()));
                let (key, value) = (self.slot(key), self.slot(value));
                if !is_nan && key.kind != ffi::LUA_TNIL && value.kind != ffi::LUA_TNIL {
                    *luaH_set(self.lua.state, table, &key) = value;
                }
            }
        }
    }

    /// The next spare one, if it waits and its memory is filed alike. A thread takes over a kilobyte, so that a rollback's
    /// garbage would be mostly threads.
    unsafe fn emptied_thread(&mut self, category: u8) -> Option<*mut Thread> {
        let thread = self.spare_threads.pop()?;
        // SAFETY: the registry keeps it alive, and it is not running. Once it is reset it no longer waits, so it is taken
        // only once. Pushing onto it has the collector look at it again.
        unsafe {
            if let [.., later, _, _, next, _] = self.spare_threads[..] {
                prefetch(later, 3);
                prefetch((*next).stack, 12);
                prefetch((*next).first_call, 3);
            }
            if c_int::from((*thread).status) != ffi::LUA_YIELD || (*thread).header.category != category {
                return None;
            }
            ffi::lua_resetthread(thread.cast());
            ffi::lua_pushthread(thread.cast());
            (*thread).globals = (*self.lua.thread()).globals;
        }
        Some(thread)
    }

    /// With room for its stack and frames, and with its open cells.
    unsafe fn make_thread(&mut self, object: View) -> *mut Thread {
        // SAFETY: it is as new, and is grown before anything is put in it.
        unsafe {
            let thread = self.emptied_thread(object.marks.category).unwrap_or_else(|| luaE_newthread(self.lua.state));
            (*thread).data = (*self.lua.thread()).data;
            let frames = Frame::all(object.words);
            if frames.len() as c_int >= (*thread).call_capacity {
                luaD_reallocCI(thread, frames.len() as c_int + 1);
            }
            let room = frames.map(|frame| frame.top).fold(object.values.len() as c_int, c_int::max) + 1;
            if room > (*thread).stack_size - EXTRA_STACK {
                luaD_reallocstack(thread, room, 0);
            }
            (*thread).is_active = true;
            for (place, &value) in object.values.iter().enumerate().filter(|_| self.is_trusted) {
                if let Value::Object(number) = value
                    && let Some(index) = (number as usize).checked_sub(self.constants.len())
                    && self.segment.objects[index].shape == Shape::Cell
                {
                    self.made[index] = luaF_findupval(thread, (*thread).stack.add(place)).cast();
                }
            }
            (*thread).is_active = false;
            thread
        }
    }

    unsafe fn fill_thread(&self, thread: *mut Thread, object: View) {
        let Shape::Thread { status, category } = object.shape else { return };
        // SAFETY: `make_thread` left room for all this. Only a trusted image has words, and a status other than 0.
        unsafe {
            let stack = (*thread).stack;
            let at = |place: i32| stack.add(place as usize);
            for (place, &value) in (0..).zip(object.values) {
                if !self.is_trusted || self.typed::<Cell>(value, CELL).is_null() {
                    *at(place) = self.slot(value);
                }
            }
            for frame in Frame::all(object.words) {
                let function = self.typed::<Header>(object.values[frame.function as usize], ffi::LUA_TFUNCTION);
                let prototype = function.as_mut().and_then(|function| Function::prototype(function));
                (*thread).call = (*thread).call.add(1);
                (*thread).call.write(CallFrame {
                    base: at(frame.base),
                    function: at(frame.function),
                    top: at(frame.top),
                    prototype: prototype.unwrap_or_default(),
                    resume_at: match prototype {
                        Some(prototype) => (*prototype).code.add(frame.resume_at as usize).expose_provenance(),
                        None => frame.resume_at as usize,
                    },
                    wanted_results: frame.wanted_results,
                    flags: frame.flags as u32,
                });
            }
            ((*thread).base, (*thread).top) =
                (at(object.words.first().copied().unwrap_or(1)), at(object.values.len() as i32));
            if object.words.len() <= 1 {
                (*(*thread).call).top = (*(*thread).call).top.max((*thread).top);
            }
            ((*thread).status, (*thread).memory_category) = (status, category);
        }
    }

    /// Gives the chunks' prototypes the image's shared functions, or blank ones, so that they let go of the old heap.
    fn link_prototypes(&self, chunks: &Chunks, found: &[(usize, usize)]) {
        let mut linked = rustc_hash::FxHashSet::default();
        // SAFETY: all are alive, each function takes the place of one of the same prototype, and the collector is told.
        unsafe {
            for (index, object) in self.segment.iter().enumerate() {
                if matches!(object.shape, Shape::Prototype { .. }) && self.is_trusted {
                    let prototype = self.made[index].cast::<Prototype>();
                    let functions = object.values.iter().skip(1 + (*prototype).child_count as usize);
                    for (slot, &function) in Prototype::shared_functions(prototype).zip(functions) {
                        *slot = self.slot(function);
                        Header::barrier(self.lua.state, prototype.cast(), self.address(function));
                    }
                    linked.insert(prototype);
                }
            }
            for &prototype in found.iter().flat_map(|&place| &chunks.get(place).prototypes) {
                if !prototype.is_null() && !linked.contains(&prototype) {
                    Chunk::reset_prototype(self.lua, prototype, (*self.lua.thread()).globals.cast());
                }
            }
        }
    }
}

impl Lua<'_> {
    /// Builds an image's objects, and pushes a list of its roots. Call it on the main thread, between scripts' calls.
    ///
    /// All that scripts held before must then be let go of, since the code that it shares is now the new heap's, and so may
    /// the `spare_threads` be. After an error nothing has changed.
    pub fn rebuild(self, image: &Image, spare_threads: &[&Ref]) -> Result<i32, String> {
        self.forget_top_levels();
        let chunks = &mut *self.shared.chunks.borrow_mut();
        let found = chunks.find(self, &image.codes).map_err(|thrown| thrown.text)?;
        if !Arc::ptr_eq(&self.shared.constants.borrow().segment, &image.constants) {
            let mut builder = Builder::new(self, image, &[], &image.constants)?;
            builder.build();
            // SAFETY: they were just made from it.
            unsafe {
                self.shared.constants.borrow_mut().replace(
                    self,
                    image.constants.clone(),
                    builder.made.into_iter().collect(),
                )
            };
        }
        // Taken out, because filling a table by key may look for an object among them.
        let mut constants = self.shared.constants.take();
        let built = Builder::new(self, image, constants.addresses.list(), &image.own).and_then(|mut builder| {
            builder.find_prototypes(chunks, &found)?;
            self.shared.last_identity.set(image.last_identity);
            let spare = self.kept_values(spare_threads).into_iter().rev().filter(|slot| slot.kind == ffi::LUA_TTHREAD);
            builder.spare_threads = spare.filter_map(|slot| Some(slot.object()?.cast())).collect();
            builder.build();
            builder.link_prototypes(chunks, &found);
            // SAFETY: they were just made.
            unsafe { self.push_list(image.roots.iter().map(|&root| builder.slot(root))) };
            Ok(())
        });
        if built.is_ok() {
            constants.set_late_identities(&image.late_identities);
            chunks.use_only(self, &found);
        }
        self.shared.constants.replace(constants);
        built.map(|()| self.top())
    }
}
