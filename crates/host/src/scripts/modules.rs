//! Finding the file that `require` means.

use lunge_scene::resolve_path;

use super::Scripts;
use crate::{Error, ErrorCode, Result};

impl Scripts {
    /// What `written` may name from the file numbered `from`, in the order that they are tried.
    pub fn module_paths(&self, from: usize, written: &str) -> [String; 5] {
        let base = match self.built_in.contains_key(written) {
            true => format!("@{written}"),
            false => resolve_path(&self.files[from].path, written),
        };
        ["", ".lua", ".luau", "/init.lua", "/init.luau"].map(|ending| format!("{base}{ending}"))
    }

    pub fn loaded_module(&self, paths: &[String]) -> Option<usize> {
        let mut known = paths.iter().filter_map(|path| self.by_path.get(path).copied());
        known.find(|&number| self.files[number].module.is_some())
    }

    /// The first of `paths` that exists, and its text.
    pub fn read_module<'a>(&self, written: &str, paths: &'a [String]) -> Result<(&'a String, String)> {
        if let Some(text) = self.built_in.get(written) {
            return Ok((&paths[0], text.clone()));
        }
        let mut scripts = paths.iter().filter(|path| path.ends_with(".lua") || path.ends_with(".luau"));
        let is_there = |path: &&String| !lunge_scene::is_missing(&*self.source, path);
        // With none there, the first gives the error.
        let path = scripts.clone().find(is_there).or(scripts.next()).unwrap_or(&paths[1]);
        Ok((path, self.read(path, true)?))
    }

    /// Refuses a module that is already loading, or one too many.
    pub fn require_loadable(&self, number: usize) -> Result<()> {
        let loading = &self.loading;
        if let Some(first) = loading.iter().position(|&open| open == number) {
            let links: Vec<_> =
                loading[first..].iter().chain([&number]).map(|&link| self.files[link].name.as_str()).collect();
            return Err(Error::new(
                ErrorCode::ScriptSyntax,
                format!("modules require each other in a cycle: {}", links.join(" -> ")),
            ));
        } else if loading.len() > self.limits.nesting {
            return Err(Error::new(
                ErrorCode::ScriptSyntax,
                format!("modules are nested too deeply: {}", self.limits.exceeded("nesting")),
            ));
        }
        Ok(())
    }
}
