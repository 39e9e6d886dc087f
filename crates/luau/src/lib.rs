//! Luau behind a safe interface, with a budget for work and memory. It holds all the `unsafe` that takes.
//! What scripts can call is up to the [`Bindings`]. Games use this crate through `lunge-host`.
//!
//! Luau raises errors as C++ exceptions, which must never reach a `catch_unwind`, and a Rust panic
//! must never unwind into Luau. Three rules keep both true:
//!
//! - Script code runs only under [`Lua::call`] or [`Lua::resume`], which catch its exceptions.
//! - While Rust code runs, the allocator never refuses, and the stack methods use only raw accesses
//!   whose preconditions they assert. So nothing that they call raises, short of a table of 2²⁶ entries.
//! - A native function runs under `catch_unwind`; its error is raised after that has returned. Its panic
//!   ends the script as a spent budget does, and goes on from the call that ran the script.
#![allow(unsafe_code)]

mod builtins;
mod call;
mod calls;
mod chunks;
mod compile;
mod error;
mod graft;
mod image;
mod keys;
mod layout;
mod liveness;
mod meter;
mod natives;
mod objects;
mod portable;
mod probe;
mod sandbox;
mod source;
mod stack;
#[cfg(test)]
mod tests;

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;
use std::sync::Once;

use mlua::ffi;
use rustc_hash::FxHashMap;

pub use call::{ALL_RESULTS, Resumed};
pub use calls::Activation;
pub use compile::{Code, SyntaxError, compile};
pub use error::{Exception, Frame, Thrown};
pub use graft::{Conflict, Declaration, Grafted, Outdated};
pub use image::{Image, SavedImage, Trust};
pub use meter::{Abort, Allowances};
pub use natives::Bindings;
pub use probe::Reached;
pub use stack::{Kind, Ref};

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("handles keep their kind and id in a 64-bit, little-endian light userdata");
#[cfg(panic = "abort")]
compile_error!("Luau's errors unwind through Rust frames, so Lunge needs panic = \"unwind\"");

/// What Luau's callbacks reach through each thread's data and the allocator's argument.
struct Shared {
    meter: meter::Meter,
    /// Lent by the innermost [`Lua::call`] or [`Lua::resume`] for as long as that lasts.
    context: Cell<*mut ()>,
    /// Of the bindings' context.
    context_type: TypeId,
    /// The way into the bindings' functions.
    function: ffi::lua_CFunction,
    /// Set by a native function that wants to suspend its coroutine.
    yielding: Cell<bool>,
    /// Where the last error was raised, noted by `handler` before the stack unwound.
    trace: RefCell<error::Trace>,
    /// Of a native function, on its way past the script that called it.
    panic: RefCell<Option<Box<dyn Any + Send>>>,
    handler: OnceCell<Ref>,
    native_code: Cell<bool>,
    /// The way to [`Bindings::reached`], while lines are probed.
    probe: Cell<Option<probe::Probe>>,
    builtins: OnceCell<builtins::Builtins>,
    chunks: RefCell<chunks::Chunks>,
    constants: RefCell<image::Constants>,
    last_identity: Cell<u32>,
    /// The files whose top level is running, outermost first.
    top_levels: RefCell<Vec<graft::TopLevel>>,
    /// From [`Lua::mark_live`] to the graft.
    watch: RefCell<Option<graft::Watch>>,
    /// By the origins that the last graft gave them: the tables whose declarations it found gone.
    orphans: RefCell<FxHashMap<u32, graft::Declaration>>,
}

/// One Luau virtual machine.
pub struct Vm {
    state: NonNull<ffi::lua_State>,
    shared: NonNull<Shared>,
}

// SAFETY: a Luau state has no thread affinity, `Shared` is reached only through it, and every `Lua`
// borrows the `Vm`, so none is left behind when it moves.
unsafe impl Send for Vm {}

/// A thread of a [`Vm`], and its stack. Indices count from 1; there are no negative ones.
#[derive(Clone, Copy)]
pub struct Lua<'vm> {
    state: *mut ffi::lua_State,
    shared: &'vm Shared,
}

impl Vm {
    /// A machine with the safe parts of the standard library. Call [`Lua::seal`] before running scripts.
    pub fn new<B: Bindings>(allowances: Allowances, native_code: bool) -> Result<Self, &'static str> {
        static FLAGS: Once = Once::new();
        // Without this flag, a table that is refused memory as it shrinks corrupts the heap when it is freed.
        // SAFETY: it assigns a flag before any machine of ours runs. A Luau that has dropped the flag ignores it.
        FLAGS.call_once(|| _ = unsafe { ffi::luau_setfflag(c"LuauTableRobustOom".as_ptr(), 1) });
        let shared = Shared {
            meter: meter::Meter::new(allowances),
            context: Cell::new(std::ptr::null_mut()),
            context_type: TypeId::of::<B::Context>(),
            function: natives::function::<B>,
            yielding: Cell::new(false),
            trace: RefCell::default(),
            panic: RefCell::default(),
            handler: OnceCell::new(),
            native_code: Cell::new(false),
            probe: Cell::new(None),
            builtins: OnceCell::new(),
            chunks: RefCell::default(),
            constants: RefCell::default(),
            last_identity: Cell::new(0),
            top_levels: RefCell::default(),
            watch: RefCell::default(),
            orphans: RefCell::default(),
        };
        let shared = NonNull::from(Box::leak(Box::new(shared)));
        // SAFETY: `shared` outlives the state, since `drop` frees it last.
        let state = unsafe { ffi::lua_newstate(meter::allocate, shared.as_ptr().cast()) };
        let vm = Self { state: NonNull::new(state).ok_or("there is no memory for Luau")?, shared };
        // SAFETY: the state is fresh and ours alone; the callbacks match the signatures that Luau expects.
        unsafe {
            let callbacks = &mut *ffi::lua_callbacks(state);
            ffi::lua_setthreaddata(state, shared.as_ptr().cast());
            callbacks.userthread = Some(inherit_data);
            callbacks.useratom = Some(natives::atom_of::<B>);
        }
        let lua = vm.lua();
        lua.shared.native_code.set(native_code && lua.start_code_generator());
        debug_assert!(lua.layout_is_as_expected(), "`objects.rs` does not match this Luau");
        // SAFETY: the callback has the signature that Luau expects, and the layout that it relies on.
        unsafe { (*ffi::lua_callbacks(state)).interrupt = Some(meter::interrupt) };
        lua.renew_budget();
        lua.shared.meter.attach(lua);
        lua.open_libraries();
        lua.install_metatables::<B>();
        Ok(vm)
    }

    /// The main thread.
    #[inline]
    pub fn lua(&self) -> Lua<'_> {
        // SAFETY: `shared` lives as long as `self`.
        Lua { state: self.state.as_ptr(), shared: unsafe { self.shared.as_ref() } }
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        self.lua().shared.meter.detach();
        // SAFETY: no `Lua` outlives `self`, and closing the state is the allocator's last use of `shared`.
        unsafe {
            ffi::lua_close(self.state.as_ptr());
            drop(Box::from_raw(self.shared.as_ptr()));
        }
    }
}

impl Lua<'_> {
    /// The thread that Luau handed to a callback.
    ///
    /// # Safety
    /// `state` must belong to a [`Vm`], and the result must not outlive the callback.
    #[inline]
    unsafe fn in_callback(state: *mut ffi::lua_State) -> Self {
        // SAFETY: every thread's data is the `Shared` of `Vm::new`, which outlives the state.
        Self { state, shared: unsafe { &*(*state.cast::<objects::Thread>()).data.cast() } }
    }
}

/// Luau calls this with each thread that it makes, before anything runs on it, and with no parent as it frees one.
unsafe extern "C-unwind" fn inherit_data(parent: *mut ffi::lua_State, thread: *mut ffi::lua_State) {
    if !parent.is_null() {
        // SAFETY: both are live threads.
        unsafe { ffi::lua_setthreaddata(thread, ffi::lua_getthreaddata(parent)) }
    }
}
