//! Running the top level of script files and modules, once each.

use lunge_luau::{Bytecode, Kind, Lua, Thrown};
use lunge_scene::{Source, file_name};

use super::Runtime;
use crate::random::{Stream, derive};
use crate::scripts::{Code, category, compile_text, refusal};
use crate::{Error, ErrorCode, Result};

impl Runtime {
    /// Runs a file's top level, and pushes its globals and what it returned.
    fn run_file(&mut self, lua: Lua, number: usize, bytecode: &Bytecode) -> Result<(), Box<Thrown>> {
        let globals = lua.push_environment();
        lua.push_native(self.require_native, number);
        lua.set_field(globals, "require");
        let handler = lua.push_error_handler();
        // A file is shared, so it must not depend on which entity happened to load it.
        let seed = derive(self.world.meta().seed, file_name(&self.scripts.files[number].path).as_bytes());
        let outer = (self.current.take(), std::mem::replace(&mut self.file_random, Stream::new(seed)));
        self.scripts.loading.push(number);
        let outcome = lua
            .push_chunk(&self.scripts.files[number].name, bytecode, globals)
            .and_then(|()| lua.call(self, handler, handler + 1, 1));
        self.scripts.loading.pop();
        (self.current, self.file_random) = outer;
        if outcome.is_ok() {
            lua.keep_last_at(handler)
        } else {
            lua.truncate(globals - 1)
        }
        outcome
    }

    /// The number of a behaviour's file, loaded if it was not.
    pub fn load_script(&mut self, lua: Lua, path: &str) -> Result<usize> {
        if let Some(&number) =
            self.scripts.by_path.get(path).filter(|&&number| self.scripts.files[number].code.is_some())
        {
            return Ok(number);
        }
        let code = self.load_code(lua, path)?;
        let number = self.scripts.number(path);
        self.scripts.replace_code(lua, number, code);
        Ok(number)
    }

    /// Reads, compiles and runs a behaviour's file. What it throws is kept, to stop the entities that use it.
    pub fn load_code(&mut self, lua: Lua, path: &str) -> Result<Code> {
        let _span = tracing::debug_span!("load_script", path).entered();
        let text = self.scripts.read(path, false)?;
        lua.charge(text.len() as u64);
        let bytecode = compile_text(path, text.clone())?;
        let (number, top) = (self.scripts.number(path), lua.top());
        let callers_category = lua.memory_category();
        lua.set_memory_category(category(number));
        let outcome = lua.on_own_budget(|| self.run_file(lua, number, &bytecode));
        lua.set_memory_category(callers_category);
        if let Err(thrown) = outcome {
            let (error, ..) = self.scripts.explain(&thrown);
            // A module that does not compile is refused just as its script would be.
            return match error.code() {
                ErrorCode::ScriptSyntax => Err(refusal(self.scripts.thrown_problem(&thrown))),
                _ => Ok(Code { thrown: Some(thrown), ..Code::default() }),
            };
        }
        let code = Code::read(lua, top + 1, &Source { path: path.into(), text }, &self.limits);
        lua.truncate(top);
        code
    }

    /// Pushes the module that `written` names from the file numbered `from`.
    pub fn require(&mut self, lua: Lua, from: usize, written: &str) -> Result<()> {
        lua.charge(20);
        let paths = self.scripts.module_paths(from, written);
        let number = match self.scripts.loaded_module(&paths) {
            Some(number) => number,
            None => self.load_module(lua, written, &paths)?,
        };
        let script = &mut self.scripts.files[number];
        script.required_by.insert(from);
        if let Some((value, _)) = &script.module {
            lua.push_ref(value);
        }
        Ok(())
    }

    fn load_module(&mut self, lua: Lua, written: &str, paths: &[String]) -> Result<usize> {
        lua.charge(2000);
        let (path, text) = self.scripts.read_module(written, paths)?;
        lua.charge(text.len() as u64);
        let number = self.scripts.number(path);
        self.scripts.require_loadable(number)?;
        let bytecode = compile_text(path, text)?;
        self.run_file(lua, number, &bytecode).map_err(|thrown| {
            let (error, file, line) = self.scripts.explain(&thrown);
            let place = file.zip(line).map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
            Error::new(error.code(), format!("{place}{}", error.message()))
        })?;
        if lua.kind(lua.top()) == Kind::Nil {
            lua.pop();
            lua.push_boolean(true);
        }
        self.scripts.files[number].module = Some((lua.keep_last(), lua.keep_last()));
        Ok(number)
    }
}
