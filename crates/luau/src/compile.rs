//! From source text to bytecode, and from that to a function.

use std::ffi::CString;

use mlua::ffi;

use crate::source::Source;
use crate::{Lua, Thrown};

/// Native code for more than this takes seconds to make.
#[cfg(feature = "native-code")]
const MOST_NATIVE_BYTES: usize = 1 << 20;

/// What [`compile`] made. Luau trusts bytecode, so nothing else can make one.
pub struct Bytecode(pub(crate) Vec<u8>);

/// Why a text does not compile.
#[derive(Debug)]
pub struct SyntaxError {
    /// From 1.
    pub line: usize,
    /// Luau's own words.
    pub message: String,
}

/// Compiles source text, always with the same options.
pub fn compile(text: &str) -> Result<Bytecode, SyntaxError> {
    let source = Source::read(text);
    // These are metered, and must not be bypassed by fast calls.
    let disabled = [
        c"setmetatable".as_ptr(),
        c"table.unpack".as_ptr(),
        c"unpack".as_ptr(),
        c"tonumber".as_ptr(),
        std::ptr::null(),
    ];
    let mut options = ffi::lua_CompileOptions::default();
    // Level 2 would inline functions, and so falsify tracebacks and the levels of `error`.
    (options.optimizationLevel, options.debugLevel) = (1, 2);
    // With type information, `ctx: Context` would be taken for a full userdata, and the failed guard
    // would send every annotated hook back to the interpreter.
    options.typeInfoLevel = 0;
    options.disabledBuiltins = disabled.as_ptr();
    if source.can_inline_vec() {
        options.vectorCtor = c"vec".as_ptr();
    }
    // SAFETY: the options point at strings that outlive the call, which catches its own exceptions.
    let bytes = unsafe { ffi::luau_compile(&source.text, options) };
    let [0, message @ ..] = &bytes[..] else { return Ok(Bytecode(bytes)) };
    let message = String::from_utf8_lossy(message);
    let (line, what) = message.trim_start_matches(':').split_once(": ").unwrap_or(("1", &message));
    Err(SyntaxError { line: line.parse().unwrap_or(1), message: what.into() })
}

impl Lua<'_> {
    /// Call once, on a fresh machine. False if this build or this processor has none.
    pub(crate) fn start_code_generator(self) -> bool {
        #[cfg(feature = "native-code")]
        // SAFETY: the state is open, and has no code generator yet.
        unsafe {
            if ffi::luau_codegen_supported() != 0 {
                ffi::luau_codegen_create(self.state);
                return true;
            }
        }
        false
    }

    /// Pushes a file's function. Its globals are the table at `environment`.
    pub fn push_chunk(self, name: &str, bytecode: &Bytecode, environment: i32) -> Result<(), Box<Thrown>> {
        let name = CString::new(format!("={}", name.replace('\0', ""))).unwrap_or_default();
        let environment = self.checked(environment, ffi::LUA_TTABLE);
        // SAFETY: the bytecode is the compiler's, and loading reports failure by its result.
        unsafe {
            // The table falls back on the frozen globals, so lookups in those may be cached.
            ffi::lua_setsafeenv(self.state, environment, 1);
            self.shared.meter.loading.set(true);
            let status =
                ffi::luau_load(self.state, name.as_ptr(), bytecode.0.as_ptr().cast(), bytecode.0.len(), environment);
            self.shared.meter.loading.set(false);
            if status != 0 {
                return Err(self.take_thrown());
            }
        }
        #[cfg(feature = "native-code")]
        if self.shared.native_code.get() && bytecode.0.len() < MOST_NATIVE_BYTES {
            // SAFETY: the last value is a Luau function, and the code generator was started.
            unsafe { ffi::luau_codegen_compile(self.state, -1) };
        }
        Ok(())
    }
}
