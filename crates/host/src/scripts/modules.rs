//! Finding the file that `require` means.

use lunge_scene::{file_name, is_missing, resolve_path};

use super::{Scripts, Sources};
use crate::{Error, ErrorCode, Result};

/// A watcher looks for each of them again and again.
const MOST_MISSING: usize = 16;

/// A file's path as Luau has it: less its ending or, for an `init` file, its folder's.
fn module_path(file: &str) -> &str {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    if file_name(stem) == "init" { stem.trim_end_matches("init").trim_end_matches('/') } else { stem }
}

/// What Luau takes a relative name to mean, if that is not what it means here at first.
fn by_luaus_rule(file: &str, written: &str) -> Option<String> {
    let is_relative = written.starts_with("./") || written.starts_with("../");
    Some(resolve_path(module_path(file), written)).filter(|path| is_relative && *path != resolve_path(file, written))
}

impl Sources {
    /// The files that a path with or without its ending may mean, in the order that they are tried.
    fn candidates(base: &str) -> Vec<String> {
        let all = ["", ".lua", ".luau", "/init.lua", "/init.luau"].map(|ending| format!("{base}{ending}"));
        all.into_iter().filter(|path| [".lua", ".luau", ".json"].iter().any(|ending| path.ends_with(ending))).collect()
    }

    /// The first that is there, or that a script may not ask about.
    fn find(&self, base: &str) -> Option<String> {
        Self::candidates(base).into_iter().find(|path| !is_missing(&*self.files, path))
    }

    /// The path of the module that `written` names in `file`.
    pub fn resolve(&mut self, file: &str, written: &str) -> Result<String> {
        let key = (file.to_owned(), written.to_owned());
        if let Some(path) = self.resolved.get(&key) {
            return Ok(path.clone());
        } else if self.built_in.contains_key(written) {
            return Ok(format!("@{written}"));
        }
        let beside = resolve_path(file, written);
        let path = match self.find(&beside) {
            Some(path) => path,
            None => {
                let base = match written.strip_prefix("@self").filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                    Some(rest) => resolve_path("", &format!("./{}{rest}", module_path(file))),
                    None if written.starts_with('@') => self.expand_alias(file, written)?,
                    None => by_luaus_rule(file, written)
                        .filter(|base| !base.starts_with("..") && self.find(base).is_some())
                        .unwrap_or(beside),
                };
                self.find(&base).unwrap_or_else(|| Self::candidates(&base).swap_remove(0))
            }
        };
        // For its error, if it is missing or outside the root.
        if let Err(error) = self.read(&path, true) {
            self.missing.extend((self.missing.len() < MOST_MISSING && written.len() < 256).then_some(key));
            let slashed = format!("./{}", written.replace('.', "/"));
            return Err(match self.find(&resolve_path(file, &slashed)).filter(|_| !written.contains(['/', '\\'])) {
                Some(meant) if meant != path && self.read(&meant, true).is_ok() => Error::new(
                    error.code(),
                    format!("cannot find {path}; folders take slashes, so write \"{slashed}\""),
                ),
                _ => error,
            });
        }
        // A loop could ask for one file by any number of names.
        if self.resolved.len() < self.limits.pending && written.len() < 256 {
            self.resolved.insert(key, path.clone());
        }
        Ok(path)
    }

    /// The files that required a module that was not there, and now is. Each is given once.
    pub fn take_satisfied(&mut self) -> Vec<String> {
        let missing = std::mem::take(&mut self.missing).into_iter();
        missing.filter(|(file, written)| self.resolve(file, written).is_ok()).map(|(file, _)| file).collect()
    }

    /// Warns of each `require` in an `init` file that means another file here than it does to Luau's own tools.
    pub fn warn_of_init_rule(&self) {
        for file in self.paths().filter(|path| file_name(path).starts_with("init.")) {
            self.warn_of_init_rule_in(file, &self.read(file, false).unwrap_or_default());
        }
    }

    fn warn_of_init_rule_in(&self, file: &str, text: &str) {
        for (index, line) in text.lines().enumerate() {
            for call in line.split("--").next().unwrap_or(line).split("require").skip(1) {
                let quoted = call.trim_start_matches([' ', '(']).strip_prefix(['"', '\'', '`']);
                let Some(written) = quoted.and_then(|rest| rest.split(['"', '\'', '`']).next()) else { continue };
                let Some((luaus, own)) = by_luaus_rule(file, written).zip(self.find(&resolve_path(file, written)))
                else {
                    continue;
                };
                let fix =
                    written.strip_prefix("./").map_or("use an alias".into(), |rest| format!("write \"@self/{rest}\""));
                tracing::warn!(
                    "{file}:{}: require(\"{written}\") loads {own}, but in an init file Luau's own tools take it to mean {luaus}; {fix}",
                    index + 1
                );
            }
        }
    }
}

impl Scripts {
    /// Refuses a module that is already loading, or one too many.
    pub fn require_loadable(&self, number: usize) -> Result<()> {
        let loading: Vec<_> = self.loading.iter().map(|loading| loading.number).collect();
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
