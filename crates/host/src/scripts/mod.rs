//! Script files: finding, reading and compiling each, and keeping what it returned.

mod hints;
mod hooks;
mod modules;
pub mod props;
mod thrown;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use lunge_luau::{Bytecode, Kind, Lua, Ref, SyntaxError, Thrown, compile};
use lunge_scene::{Source, decode_text, did_you_mean, file_name, read_file};

use self::props::PropSpec;
use crate::{Error, ErrorCode, Files, Limits, Problem, Result};

/// Runaway hooks that one file is allowed before it is stopped everywhere.
pub const MOST_RUNAWAYS: u32 = 3;

pub use hooks::{HOOKS, Hook};

/// A file as a behaviour.
#[derive(Default)]
pub struct Code {
    /// What it returned, or else its globals; and its globals.
    pub table: Option<Ref>,
    pub globals: Option<Ref>,
    pub hooks: [Option<Ref>; HOOKS.len()],
    /// `None` if it declares no props.
    pub props: Option<Vec<PropSpec>>,
    /// What it threw as it loaded, if it did.
    pub thrown: Option<Box<Thrown>>,
}

impl Code {
    pub fn release(self, lua: Lua) {
        for kept in self.hooks.into_iter().chain([self.table, self.globals]).flatten() {
            lua.release(kept);
        }
    }
}

/// One file, which may be a behaviour, a module, or each apart.
#[derive(Default)]
pub struct Script {
    pub path: String,
    /// In messages: its file name, or its whole path if another has that name.
    pub name: String,
    pub code: Option<Code>,
    /// What it returned as a module, and its globals.
    pub module: Option<(Ref, Ref)>,
    pub required_by: BTreeSet<usize>,
    /// Hooks that ran away. The third stops the file everywhere.
    pub runaways: u32,
    /// It has been said that one of its entities can never be touched.
    pub warned: bool,
    pub time: Duration,
    pub calls: u64,
}

pub struct Scripts {
    pub files: Vec<Script>,
    pub by_path: BTreeMap<String, usize>,
    /// The files now loading, outermost first.
    pub loading: Vec<usize>,
    pub source: Arc<dyn Files>,
    /// The game's own modules, by name.
    built_in: BTreeMap<String, String>,
    limits: Limits,
}

impl Scripts {
    pub fn new(source: Arc<dyn Files>, built_in: BTreeMap<String, String>, limits: Limits) -> Self {
        Self { files: Vec::new(), by_path: BTreeMap::new(), loading: Vec::new(), source, built_in, limits }
    }

    pub fn read(&self, path: &str, confined: bool) -> Result<String> {
        let bytes = read_file(&*self.source, path, confined, &self.limits, "script-size")
            .map_err(|why| Problem::new(why).with_code(ErrorCode::Range))?;
        decode_text(&bytes).map_err(|why| refusal(Problem::new(why).in_file(path)))
    }

    /// Whether a lone file compiles.
    pub fn check_syntax(&self, path: &str) -> Result<()> {
        compile_text(path, self.read(path, false)?).map(drop)
    }

    /// Gives a file new code.
    pub fn replace_code(&mut self, lua: Lua, script: usize, code: Code) {
        if let Some(older) = self.files[script].code.replace(code) {
            older.release(lua);
        }
    }

    pub fn declared_props(&self, script: usize) -> Option<&[PropSpec]> {
        self.files[script].code.as_ref()?.props.as_deref()
    }

    /// Pushes the function that a script's table has under a name.
    pub fn push_function(&self, lua: Lua, script: Option<usize>, name: &str) -> Result<()> {
        let mut names = Vec::new();
        if let Some(table) = script.and_then(|script| self.files[script].code.as_ref()?.table.as_ref()) {
            let table = lua.push_ref(table);
            if lua.kind(lua.push_field(table, name)) == Kind::Function {
                lua.keep_last_at(table);
                return Ok(());
            }
            let mut position = 0;
            while let Some(next) = lua.push_entry(table, position).filter(|_| names.len() < 200) {
                names.extend(lua.text_up_to(lua.top() - 1, 100));
                position = next;
                lua.truncate(table);
            }
            lua.truncate(table - 1);
        }
        let near = did_you_mean(name, names.iter().map(String::as_str).filter(|known| *known != name));
        let fix = near.map_or("return it beside the hooks".into(), |near| format!("did you mean `{near}`?"));
        Err(Error::new(ErrorCode::Range, format!("the script's table has no function `{name}`; {fix}")))
    }

    pub fn number(&mut self, path: &str) -> usize {
        if let Some(&number) = self.by_path.get(path) {
            return number;
        }
        let name = if self.files.iter().any(|other| other.name == file_name(path)) { path } else { file_name(path) };
        self.files.push(Script { path: path.into(), name: name.into(), ..Script::default() });
        self.by_path.insert(path.into(), self.files.len() - 1);
        self.files.len() - 1
    }

    #[inline]
    pub fn hook(&self, script: usize, hook: Hook) -> Option<&Ref> {
        self.files[script].code.as_ref()?.hooks[hook as usize].as_ref()
    }
}

/// Luau files its memory under a category for each script; 0 is the host's.
pub fn category(script: usize) -> u8 {
    (script % 255 + 1) as u8
}

pub fn refusal(problem: Problem) -> Error {
    problem.with_code(ErrorCode::ScriptSyntax).into()
}

pub fn compile_text(path: &str, mut text: String) -> Result<Bytecode> {
    if text.starts_with("#!") {
        text.replace_range(..2, "--");
    }
    compile(&text).map_err(|SyntaxError { line, message: what }| {
        // The parser often notices on the line after the slip.
        let hinted = [line, line.saturating_sub(1)]
            .into_iter()
            .find_map(|at| Some((at, hints::for_syntax_error(text.lines().nth(at.checked_sub(1)?)?)?)));
        let (line, message) = hinted.map_or((line, what.clone()), |(at, hint)| (at, format!("{hint} ({what})")));
        refusal(Problem::new(message).at_line(&Source { path: path.into(), text }, line, 0))
    })
}
