//! Errors on their way into scripts and out of them.

use std::collections::VecDeque;
use std::ffi::{CStr, c_char, c_int};

use mlua::ffi;

use crate::objects::{Header, Local, items};
use crate::{Abort, Kind, Lua, Reached};

const MOST_FRAMES: usize = 20;
/// How many of the bindings' errors are remembered, and how many bytes of each.
const MOST_RAISED: usize = 8;
const RAISED_BYTES: usize = 200;
/// A thrown table with no more fields is shown, with so many bytes of each key and value.
const MOST_FIELDS: usize = 16;
const FIELD_BYTES: usize = 200;
/// Luau's stack for calls through C is spent at 200, and the other much later.
const OVERFLOW_DEPTH: c_int = 190;

/// An error for a script, which gets it as the string `file:line: code: message`.
#[derive(Clone, Debug)]
pub struct Exception {
    code: &'static str,
    message: String,
}

impl Exception {
    /// One with this code.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// A Luau function on the call stack.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The name that its chunk was given.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// Its name, if it has one.
    pub function: Option<String>,
}

/// An error that came out of a script.
#[derive(Clone, Debug, Default)]
pub struct Thrown {
    /// Whatever the script made of it.
    pub text: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Why the call was ended, if the script had no say in it.
    pub abort: Option<Abort>,
    /// The codes of the [`Exception`]s that its text passes on. Any other code in the text is the script's own word.
    pub codes: Vec<&'static str>,
    /// Calls were nested until Luau refused.
    pub overflowed: bool,
}

/// What is known of the last error besides its value.
#[derive(Default)]
pub(crate) struct Trace {
    frames: Vec<Frame>,
    depth: c_int,
    /// The last exceptions, with the start of their texts: a script may catch one and throw it again.
    raised: VecDeque<(&'static str, String)>,
}

unsafe extern "C-unwind" fn note_stack(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls it with one of our threads.
    let lua = unsafe { Lua::in_callback(state) };
    lua.note_stack();
    lua.tell_probe(Reached { thread: lua, error: Some(1) });
    1
}

impl Lua<'_> {
    /// Pushes the handler that [`Lua::call`] needs, and returns its index. One serves any number of calls.
    pub fn push_error_handler(self) -> i32 {
        self.push_ref(self.shared.handler.get_or_init(|| {
            // SAFETY: the function has the signature that Luau expects.
            unsafe { ffi::lua_pushcfunction(self.state, note_stack) };
            self.keep_last()
        }))
    }

    /// What an error value says.
    pub fn error_text(self, at: i32) -> String {
        let top = self.top();
        let message = if self.kind(at) == Kind::Table { self.push_field(at, "message") } else { at };
        let text = self.text_up_to(message, 1 << 20).or_else(|| self.number(message).map(|number| number.to_string()));
        self.truncate(top);
        text.unwrap_or_else(|| {
            let kind = format!("{:?}", self.kind(at)).to_lowercase();
            let fields = if self.kind(at) == Kind::Table { self.plain_fields(at) } else { String::new() };
            let with = if fields.is_empty() { "" } else { " with " };
            format!("error was given a {kind} value{with}{fields}; give it a string, or a table with a `message`")
        })
    }

    /// A small table's strings, numbers and booleans, in the order of their keys. It runs no metamethod.
    fn plain_fields(self, table: i32) -> String {
        let plain = |at: i32| match self.kind(at) {
            Kind::Boolean => Some(self.is_truthy(at).to_string()),
            _ => self.text_up_to(at, FIELD_BYTES).or_else(|| Some(self.number(at)?.to_string())),
        };
        let (top, mut position, mut fields) = (self.top(), 0, Vec::new());
        for _ in 0..=MOST_FIELDS {
            let Some(next) = self.push_entry(table, position) else {
                fields.sort_unstable();
                return fields.join(", ");
            };
            fields.extend(plain(top + 1).zip(plain(top + 2)).map(|(key, value)| format!("{key} = {value}")));
            position = next;
            self.truncate(top);
        }
        String::new()
    }

    /// Pops an error value.
    #[cold]
    pub(crate) fn take_thrown(self) -> Box<Thrown> {
        let at = self.top();
        let text = self.error_text(at);
        self.truncate((at - 1).max(0));
        let mut trace = self.shared.trace.borrow_mut();
        let passed_on = trace.raised.iter().filter(|(_, raised)| text.contains(raised));
        Box::new(Thrown {
            codes: passed_on.map(|(code, _)| *code).collect(),
            // Luau tells no more than this of its own errors.
            overflowed: std::mem::take(&mut trace.depth) >= OVERFLOW_DEPTH && text.ends_with("stack overflow"),
            frames: std::mem::take(&mut trace.frames),
            abort: self.aborted(),
            text,
        })
    }

    /// Call where an error was raised, before the stack unwinds.
    pub(crate) fn note_stack(self) {
        let mut trace = self.shared.trace.borrow_mut();
        trace.frames = self.frames(MOST_FRAMES);
        // SAFETY: it only reads the thread's call depth.
        trace.depth = unsafe { ffi::lua_stackdepth(self.state) };
    }

    /// The Luau functions that are running on this thread, innermost first.
    pub fn frames(self, most: usize) -> Vec<Frame> {
        let mut frames = Vec::new();
        // SAFETY: `lua_Debug` is plain data, Luau checks the level, and the strings that it sets are C strings or null.
        unsafe {
            let text =
                |start: *const c_char| (!start.is_null()).then(|| CStr::from_ptr(start).to_string_lossy().into_owned());
            let mut info: ffi::lua_Debug = std::mem::zeroed();
            let mut level = 0;
            while frames.len() < most && ffi::lua_getinfo(self.state, level, c"sln".as_ptr(), &mut info) != 0 {
                level += 1;
                if let Ok(line @ 1..) = u32::try_from(info.currentline) {
                    frames.push(Frame {
                        file: text(info.short_src).unwrap_or_default(),
                        line,
                        function: text(info.name),
                    });
                }
            }
        }
        frames
    }

    /// Whether the script function that called the running native one has this handle as its `self`.
    pub fn is_callers_self(self, index: i32) -> bool {
        // SAFETY: the frames, and what they refer to, are alive. A parameter's register is within its frame.
        unsafe {
            let [.., caller, _] = (*self.thread()).calls() else { return false };
            let Some(prototype) = caller.prototype.as_ref() else { return false };
            let is_self = |local: &Local| local.register == 0 && Header::bytes(local.name.cast()) == b"self";
            let (first, handle) = (*caller.base, self.value(index));
            items(prototype.locals, prototype.local_count as usize).iter().any(is_self)
                && (first.kind, first.bits()) == (handle.kind, handle.bits())
        }
    }

    /// Pushes `file:line: CODE: message`.
    pub(crate) fn push_error(self, error: &Exception) {
        let place = self.frames(1).first().map(|frame| format!("{}:{}: ", frame.file, frame.line)).unwrap_or_default();
        let own = format!("{}: {}", error.code, error.message);
        let raised = &mut self.shared.trace.borrow_mut().raised;
        raised.truncate(MOST_RAISED - 1);
        raised.push_front((error.code, own[..own.floor_char_boundary(RAISED_BYTES)].into()));
        let text = place + &own;
        self.push_bytes(&text.as_bytes()[..text.floor_char_boundary(1 << 20)]);
    }
}
