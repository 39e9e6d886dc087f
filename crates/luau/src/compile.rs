//! From source text to bytecode.

use mlua::ffi;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Lua;
use crate::source::Source;

/// A file's text, and what [`compile`] made of it. Luau trusts bytecode, so nothing else but a trusted save can make one.
pub struct Code {
    text: String,
    digest: u64,
    pub(crate) bytecode: Vec<u8>,
    /// Of both.
    pub(crate) bytecode_digest: u64,
}

impl Code {
    pub(crate) fn new(text: &str, bytecode: Vec<u8>) -> Self {
        let digest = Self::digest_of(text);
        Self { text: text.into(), digest, bytecode_digest: xxh3_64_with_seed(&bytecode, digest), bytecode }
    }

    /// Equal for texts that differ only in their line endings.
    pub fn digest_of(text: &str) -> u64 {
        xxh3_64_with_seed(text.replace("\r\n", "\n").as_bytes(), 0)
    }

    /// [`Code::digest_of`] its text.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// As it was given.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Why a text does not compile.
#[derive(Debug)]
pub struct SyntaxError {
    /// From 1.
    pub line: usize,
    /// Luau's own words.
    pub message: String,
}

/// Compiles source text, always with the same options.
pub fn compile(text: &str) -> Result<Code, SyntaxError> {
    let source = Source::read(text);
    let disabled = [
        // These are metered, and must not be bypassed by fast calls.
        c"setmetatable".as_ptr(),
        c"table.unpack".as_ptr(),
        c"unpack".as_ptr(),
        c"tonumber".as_ptr(),
        // Their fast calls give way to ordinary ones, which cost more, whenever the collector has work to do.
        c"string.sub".as_ptr(),
        c"string.char".as_ptr(),
        c"tostring".as_ptr(),
        // Native code would fuse these, which rounds otherwise.
        c"math.lerp".as_ptr(),
        c"vector.lerp".as_ptr(),
        // Native code would lose the sign of a zero.
        c"vector.dot".as_ptr(),
        // Their fast calls would show the processor's own NaN, or what it makes of a number beyond an integer's range.
        c"math.ldexp".as_ptr(),
        c"bit32.lrotate".as_ptr(),
        c"bit32.rrotate".as_ptr(),
        c"buffer.writef32".as_ptr(),
        c"buffer.writef64".as_ptr(),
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
    let [0, message @ ..] = &bytes[..] else { return Ok(Code::new(text, bytes)) };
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
}
