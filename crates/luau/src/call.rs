//! Running script code, with its errors caught.

use std::any::TypeId;

use mlua::ffi;

use crate::{Exception, Lua, Reached, Thrown};

/// For [`Lua::call`]: as many as the function returns.
pub const ALL_RESULTS: i8 = -1;

/// How a coroutine stopped.
#[derive(Debug, PartialEq, Eq)]
pub enum Resumed {
    /// For good.
    Returned,
    /// To wait.
    Yielded,
    /// Something else had already run it to its end, or closed it.
    Ended,
}

impl Lua<'_> {
    /// Lends the context to native functions while `run` runs script code.
    #[inline]
    fn lend<C: 'static, T>(self, context: &mut C, run: impl FnOnce() -> T) -> T {
        assert!(TypeId::of::<C>() == self.shared.context_type, "this is not the context of the bindings");
        let outer = self.shared.context.replace(std::ptr::from_mut(context).cast());
        self.shared.meter.in_script.set(true);
        let outcome = run();
        self.shared.meter.in_script.set(false);
        self.shared.context.set(outer);
        if self.aborted().is_some()
            && let Some(panic) = self.shared.panic.take()
        {
            self.shared.yielding.set(false);
            std::panic::resume_unwind(panic);
        }
        outcome
    }

    /// Calls the function at `function` with the values above it. On success `results` values, or [`ALL_RESULTS`], take
    /// their place; on failure nothing does.
    #[inline]
    pub fn call<C: 'static>(
        self,
        context: &mut C,
        handler: i32,
        function: i32,
        results: i8,
    ) -> Result<(), Box<Thrown>> {
        assert!(1 <= handler && handler < function && function <= self.top(), "the stack does not hold a call");
        assert!((ALL_RESULTS..=1).contains(&results), "making room for more results could raise");
        // SAFETY: the slots are within the frame, and the call is protected.
        let status = self
            .lend(context, || unsafe { ffi::lua_pcall(self.state, self.top() - function, results.into(), handler) });
        if status == ffi::LUA_OK { Ok(()) } else { Err(self.take_thrown()) }
    }

    /// Replaces the function at `function`, and its arguments above it, with a coroutine that will call it.
    pub fn wrap_in_thread(self, function: i32) {
        let count = self.top() - self.checked(function, ffi::LUA_TFUNCTION) + 1;
        // SAFETY: the new thread is anchored below the values before they move to it.
        unsafe {
            let thread = ffi::lua_newthread(self.state);
            ffi::lua_insert(self.state, function);
            ffi::lua_xmove(self.state, thread, count);
        }
    }

    /// Starts or continues the coroutine at `thread`; with `error`, by raising that where it waits.
    pub fn resume<C: 'static>(
        self,
        context: &mut C,
        thread: i32,
        error: Option<&Exception>,
    ) -> Result<Resumed, Box<Thrown>> {
        // SAFETY: it is a thread, kept alive by our stack. Resuming is protected, and is tried only on
        // one that is suspended: either fresh, with its function and arguments, or yielded.
        unsafe {
            let other = Lua { state: ffi::lua_tothread(self.state, self.checked(thread, ffi::LUA_TTHREAD)), ..self };
            if ffi::lua_costatus(self.state, other.state) != ffi::LUA_COSUS {
                return Ok(Resumed::Ended);
            }
            let waiting = ffi::lua_status(other.state) == ffi::LUA_YIELD;
            let status = match error.filter(|_| waiting) {
                Some(error) => {
                    other.push_error(error);
                    self.lend(context, || ffi::lua_resumeerror(other.state, self.state))
                }
                None => self.lend(context, || {
                    ffi::lua_resume_(other.state, self.state, if waiting { 0 } else { other.top() - 1 })
                }),
            };
            match status {
                ffi::LUA_OK => Ok(Resumed::Returned),
                ffi::LUA_YIELD => {
                    other.truncate(0);
                    Ok(Resumed::Yielded)
                }
                _ => {
                    other.note_stack();
                    if self.shared.probe.get().is_some() {
                        self.push_value(other.value(other.top()));
                        self.lend(context, || self.tell_probe(Reached { thread: other, error: Some(self.top()) }));
                        self.pop();
                    }
                    Err(other.take_thrown())
                }
            }
        }
    }

    /// Ends the coroutine at `thread` for good, if it waits.
    pub fn close(self, thread: i32) {
        // SAFETY: it is a thread, kept alive by our stack, and one that has yielded is not running.
        unsafe {
            let other = ffi::lua_tothread(self.state, self.checked(thread, ffi::LUA_TTHREAD));
            if ffi::lua_status(other) == ffi::LUA_YIELD {
                ffi::lua_resetthread(other);
            }
        }
    }

    /// Equals [`Lua::identity`] of the thread's value.
    pub fn thread_identity(self) -> usize {
        self.state.addr()
    }

    /// Suspends this coroutine when the running native function returns. False if it cannot be here.
    pub fn suspend(self) -> bool {
        // SAFETY: it only reads the thread's call depth.
        self.shared.yielding.set(unsafe { ffi::lua_isyieldable(self.state) } != 0);
        self.shared.yielding.get()
    }
}
