//! Luau's own structures, read and written in place, since a C call for each argument is most of a push's cost.
//!
//! They are those of the one version that `build.rs` builds. A debug build confirms them against the C API.

use std::ffi::{c_int, c_void};

use mlua::ffi;

use crate::Lua;

/// `TValue`, of which a value writes only the parts that it uses.
#[repr(C)]
pub(crate) struct Slot {
    value: [u64; 0],
    words: [u32; 3],
    pub kind: c_int,
}

/// `lua_State`.
#[repr(C)]
pub(crate) struct Thread {
    header: [u8; 4],
    /// What this thread's allocations are filed under.
    pub memory_category: u8,
    pub top: *mut Slot,
    pub base: *mut Slot,
    global: *const c_void,
    call: *const CallFrame,
    stack_bounds: [usize; 3],
    first_call: *const CallFrame,
    unused: [u64; 7],
    /// As `lua_setthreaddata` left it.
    pub data: *const c_void,
}

/// The start of `CallInfo`.
#[repr(C)]
struct CallFrame {
    base: *const Slot,
    function: *const Slot,
    /// The end of the room that this frame has been promised.
    top: *const Slot,
}

/// The start of `TString`.
#[repr(C)]
pub(crate) struct Text {
    header: u32,
    pub atom: i16,
}

impl Text {
    /// The atom of a string that the host has not been asked about yet.
    pub const UNASKED: i16 = i16::MIN;
}

/// A 64-bit value and the word after it, as they lie in a [`Slot`].
#[inline(always)]
pub(crate) fn words(value: u64, extra: u32) -> [u32; 3] {
    let (low, high) = (value as u32, (value >> 32) as u32);
    if cfg!(target_endian = "little") { [low, high, extra] } else { [high, low, extra] }
}

impl Lua<'_> {
    #[inline(always)]
    pub(crate) fn thread(self) -> *mut Thread {
        self.state.cast()
    }

    /// Pushes a value that the collector does not track. False if the stack would have to grow.
    ///
    /// # Safety
    /// `words` must be a value of that type.
    #[inline(always)]
    pub(crate) unsafe fn push_in_place(self, words: [u32; 3], kind: c_int) -> bool {
        let thread = self.thread();
        // SAFETY: the layout is Luau's, and it has allocated the stack up to the frame's top.
        unsafe {
            let slot = (*thread).top;
            if slot.cast_const() >= (*(*thread).call).top {
                return false;
            }
            // Luau copies a result with one wide load, which would stall behind narrower stores.
            #[cfg(target_arch = "x86_64")]
            {
                use std::arch::x86_64::{_mm_set_epi32, _mm_storeu_si128};
                _mm_storeu_si128(slot.cast(), _mm_set_epi32(kind, words[2] as i32, words[1] as i32, words[0] as i32));
            }
            #[cfg(not(target_arch = "x86_64"))]
            slot.write(Slot { value: [], words, kind });
            (*thread).top = slot.add(1);
        }
        true
    }

    /// Call on the fresh main thread, once it has its data and before anything else relies on the layout.
    pub(crate) fn layout_is_as_expected(self) -> bool {
        // SAFETY: the main thread is followed by Luau's global state, so all of a `Thread` can be read.
        // No pointer in it is followed until those that can be compared have agreed.
        unsafe {
            let (state, thread) = (self.state, self.thread());
            ffi::lua_pushnumber(state, 1.5);
            ffi::lua_pushvector(state, 1.0, 2.0, 3.0);
            ffi::lua_pushlightuserdatatagged(state, std::ptr::without_provenance_mut(3 << 32 | 7), 4);
            self.push_bytes(b"a new string");
            let text = ffi::lua_topointer(state, 4).cast::<Text>();
            let (was_unasked, mut atom) = ((*text).atom == Text::UNASKED, -1);
            ffi::lua_tostringatom(state, 4, &mut atom);
            let base = (*thread).base;
            let reads = base.wrapping_add(1).addr() == ffi::lua_tovector(state, 2).addr()
                && (*thread).top == base.wrapping_add(4)
                && (*thread).data == ffi::lua_getthreaddata(state)
                && (*thread).call == (*thread).first_call
                && (*(*thread).call).base == base
                && (*(*thread).call).top == base.wrapping_add(ffi::LUA_MINSTACK as usize)
                && (self.number(1), self.vector(2), self.handle(3)) == (Some(1.5), Some([1.0, 2.0, 3.0]), Some((3, 7)))
                && was_unasked
                && c_int::from((*text).atom) == atom;
            let writes = reads && {
                self.push_number(1.5);
                self.push_vector([1.0, 2.0, 3.0]);
                self.push_handle(3, 7);
                (1..=3).all(|index| ffi::lua_rawequal(state, index, index + 4) != 0)
            };
            ffi::lua_settop(state, 0);
            ffi::lua_setmemcat(state, 7);
            let category = (*thread).memory_category;
            ffi::lua_setmemcat(state, 0);
            writes && category == 7
        }
    }
}
