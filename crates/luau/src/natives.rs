//! The doors from Luau into Rust: metamethods of handles, vectors and quats, and native functions.

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null;

use mlua::ffi;

use crate::objects::{Header, Text, Thread};
use crate::stack::QUAT;
use crate::{Abort, Exception, Kind, Lua, Reached};

/// A push raises once a frame holds a million values, so a native function is left plenty of room.
const MOST_ARGUMENTS: i32 = 100_000;
const HOST_FAILED: [&str; 2] = ["host.internal", "the host failed"];
/// Of full userdata. `lunge_members.h` finds the metamethods of handles under it.
const SPARE_TAG: c_int = 2;

unsafe extern "C-unwind" {
    /// With no callbacks it only notes a tag's metamethods. mlua does not declare it.
    fn lua_registeruserdatadirectaccess(
        state: *mut ffi::lua_State,
        tag: c_int,
        get: *const c_void,
        set: *const c_void,
        call: *const c_void,
    ) -> c_int;
}

/// All that scripts can call. Each call finds its arguments on the stack, and leaves its results above them.
pub trait Bindings {
    /// What [`Lua::call`] and [`Lua::resume`] lend to them.
    type Context: 'static;
    /// What they fail with.
    type Error;

    /// The error as a script gets it.
    fn exception(error: Self::Error) -> Exception;
    /// A number for each string that the bindings look for, which [`Lua::atom`] then reads at no cost; else -1.
    fn atom_of(text: &[u8]) -> i16;
    /// What `typeof` says of each kind of handle.
    fn handle_names() -> impl Iterator<Item = &'static str>;
    /// The further metamethods of handles, vectors or quats, with their numbers for [`Bindings::function`].
    fn metamethods(kind: Kind) -> impl Iterator<Item = (&'static str, usize)>;

    /// `receiver.key`
    fn index(context: &mut Self::Context, lua: Lua) -> Result<(), Self::Error>;
    /// `receiver.key = value`
    fn assign(context: &mut Self::Context, lua: Lua) -> Result<(), Self::Error>;
    /// `receiver:name(...)`
    fn method(
        context: &mut Self::Context,
        lua: Lua,
        atom: Option<usize>,
        name: impl FnOnce() -> String,
    ) -> Result<(), Self::Error>;
    /// A call of what [`Lua::push_native`] made.
    fn function(context: &mut Self::Context, lua: Lua, number: usize, datum: usize) -> Result<(), Self::Error>;
    /// After [`Lua::start_probing`]: a line is about to run, or an error is about to end a call. Only the stack above
    /// its present top is free to use.
    fn reached(_context: &mut Self::Context, _lua: Lua, _reached: Reached) {}
}

pub(crate) unsafe extern "C-unwind" fn atom_of<B: Bindings>(
    _: *mut ffi::lua_State,
    start: *const c_char,
    length: usize,
) -> i16 {
    // SAFETY: Luau passes a string's bytes.
    B::atom_of(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

/// Runs a native function. Whatever it leaves above its arguments is its results.
///
/// # Safety
/// Only as the whole body of a `lua_CFunction`, in a machine that was made with these bindings.
#[inline(always)]
unsafe fn enter<B: Bindings>(
    state: *mut ffi::lua_State,
    native: impl FnOnce(&mut B::Context, Lua) -> Result<(), B::Error>,
) -> c_int {
    // SAFETY: script code runs only inside `Lua::lend`, which gave up its context until it
    // returns. Loading a file resolves imports outside it, and then there is no context to lend.
    unsafe {
        let lua = Lua::in_callback(state);
        if !lua.shared.meter.in_script.replace(false) {
            return 0;
        }
        let Some(context) = lua.shared.context.get().cast::<B::Context>().as_mut() else { lua.refuse(HOST_FAILED) };
        let arguments = lua.top();
        if arguments > MOST_ARGUMENTS {
            lua.refuse(["RangeError", "too many arguments"]);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| native(context, lua)));
        lua.shared.meter.in_script.set(true);
        match outcome {
            Ok(Ok(())) if lua.shared.yielding.take() => ffi::lua_yield(state, 0),
            Ok(Ok(())) => (lua.top() - arguments).max(0),
            Ok(Err(error)) => lua.raise(B::exception(error)),
            Err(panic) => {
                lua.shared.panic.replace(Some(panic));
                // A script that catches the error reaches no binding on its way out.
                lua.shared.context.set(std::ptr::null_mut());
                lua.shared.meter.abort(Abort::Budget);
                lua.refuse(HOST_FAILED)
            }
        }
    }
}

unsafe extern "C-unwind" fn index<B: Bindings>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as `enter` asks.
    unsafe { enter::<B>(state, B::index) }
}

unsafe extern "C-unwind" fn assign<B: Bindings>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as `enter` asks.
    unsafe { enter::<B>(state, B::assign) }
}

unsafe extern "C-unwind" fn method<B: Bindings>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as `enter` asks. The name is a string or null, held by the calling function's constants.
    unsafe {
        let name = (*state.cast::<Thread>()).method;
        let atom = name.as_ref().map_or(-1, |name| name.atom);
        if atom == Text::UNASKED {
            return method_at_first_use::<B>(state);
        }
        let spelling = move || {
            let name = (*state.cast::<Thread>()).method;
            String::from_utf8_lossy(if name.is_null() { &[] } else { Header::bytes(name.cast()) }).into()
        };
        enter::<B>(state, |context, lua| B::method(context, lua, usize::try_from(atom).ok(), spelling))
    }
}

#[cold]
#[inline(never)]
unsafe extern "C-unwind" fn method_at_first_use<B: Bindings>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as `method`, whose name has its atom after this.
    unsafe {
        ffi::lua_namecallatom(state, &mut 0);
        method::<B>(state)
    }
}

pub(crate) unsafe extern "C-unwind" fn function<B: Bindings>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as `enter` asks; `push_native` gave it these two upvalues.
    unsafe {
        let [number, datum] = [1, 2].map(|upvalue| ffi::lua_tonumber(state, ffi::lua_upvalueindex(upvalue)) as usize);
        enter::<B>(state, |context, lua| B::function(context, lua, number, datum))
    }
}

impl Lua<'_> {
    /// Raises `file:line: CODE: message` as a plain string.
    ///
    /// # Safety
    /// Only from a callback, outside any `catch_unwind`.
    #[cold]
    pub(crate) unsafe fn raise(self, error: Exception) -> ! {
        // Making an error costs as much as many calls, which matters to a loop around `pcall`.
        self.charge(50);
        self.push_error(&error);
        drop(error);
        // SAFETY: the caller's promise; the error value is on the stack.
        unsafe { ffi::lua_error(self.state) }
    }

    /// Leaves a native function with an error's code and message.
    ///
    /// # Safety
    /// As [`Lua::raise`].
    #[cold]
    #[inline(never)]
    unsafe fn refuse(self, [code, message]: [&'static str; 2]) -> ! {
        self.shared.meter.in_script.set(true);
        // SAFETY: the caller's promise.
        unsafe { self.raise(Exception::new(code, message)) }
    }

    /// Pushes the bindings' function with this number. It is handed `datum` at every call.
    pub fn push_native(self, number: usize, datum: usize) {
        self.push_number(number as f64);
        self.push_number(datum as f64);
        // SAFETY: its two upvalues are on the stack.
        unsafe { ffi::lua_pushcclosure(self.state, self.shared.function, 2) }
    }

    /// Gives handles, vectors and quats a metatable each that no script can see or change.
    pub(crate) fn install_metatables<B: Bindings>(self) {
        let metatable = |kind: Kind| {
            // Luau looks a metamethod up at every use, and in this much room no two of the names collide.
            let table = self.push_table(0, 64);
            for (name, native) in [
                ("__index", index::<B> as ffi::lua_CFunction),
                ("__newindex", assign::<B>),
                ("__namecall", method::<B>),
            ] {
                // SAFETY: the function has the signature that Luau expects.
                unsafe { ffi::lua_pushcfunction(self.state, native) };
                self.set_field(table, name);
            }
            for (name, number) in B::metamethods(kind) {
                self.push_native(number, 0);
                self.set_field(table, name);
            }
            self.push_bytes(b"locked");
            self.set_field(table, "__metatable");
            if kind == Kind::Quat {
                self.push_bytes(b"Quat");
                self.set_field(table, "__type");
            }
            self.set_frozen(table, true);
        };
        // SAFETY: each call finds the table, and the sample of its type, that it pops; tags are within their limits.
        unsafe {
            metatable(Kind::Quat);
            ffi::lua_setuserdatametatable(self.state, QUAT);
            self.push_vector([0.0; 3]);
            metatable(Kind::Vector);
            ffi::lua_setmetatable(self.state, -2);
            self.push_handle(0, 0);
            metatable(Kind::Handle);
            ffi::lua_pushvalue(self.state, -1);
            ffi::lua_setuserdatametatable(self.state, SPARE_TAG);
            lua_registeruserdatadirectaccess(self.state, SPARE_TAG, null(), null(), null());
            ffi::lua_setmetatable(self.state, -2);
            for (kind, name) in B::handle_names().enumerate().take(64) {
                ffi::lua_setlightuserdataname(
                    self.state,
                    kind as c_int + 1,
                    CString::new(name).unwrap_or_default().as_ptr(),
                );
            }
        }
        self.truncate(0);
    }
}
