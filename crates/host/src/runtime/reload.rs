//! Swapping a script's code under its running behaviours.

use std::collections::BTreeSet;

use lunge_luau::Lua;
use lunge_scene::Node;

use super::Runtime;
use super::behaviours::Status;
use crate::scripts::{Code, Hook};
use crate::{EntityId, Error, ErrorCode, Result};

/// A file's new code, and its users' props fitted to it.
type Replacement = (usize, Code, Vec<(EntityId, Node)>);

impl Runtime {
    pub fn reload(&mut self, lua: Lua, path: &str) -> Result<()> {
        let unknown =
            || Error::new(ErrorCode::Range, format!("no script {path} is loaded; give its path from the project root"));
        let mut waiting = vec![*self.scripts.by_path.get(path).ok_or_else(unknown)?];
        self.scripts.check_syntax(path)?;
        let mut stale = BTreeSet::new();
        while let Some(number) = waiting.pop() {
            if stale.insert(number) {
                waiting.extend(&self.scripts.files[number].required_by);
            }
        }
        // A file that failed as it loaded may have failed on this one before it could say that it needs it.
        let failed = (0..self.scripts.files.len())
            .filter(|&number| !stale.contains(&number) && self.scripts.load_problem(number).is_some());
        let hopeful: Vec<_> = failed.collect();

        let old_modules: Vec<_> =
            stale.iter().map(|&number| (number, self.scripts.files[number].module.take())).collect();
        let (mut replacements, mut outcome) = (Vec::new(), Ok(()));
        for &number in stale.iter().chain(&hopeful) {
            if outcome.is_ok() && self.scripts.files[number].code.is_some() {
                match self.prepare(lua, number) {
                    Ok(replacement) => replacements.push(replacement),
                    Err(_) if hopeful.contains(&number) => {}
                    Err(error) => outcome = Err(error),
                }
            }
        }
        for (number, old) in old_modules {
            let unused =
                if outcome.is_ok() { old } else { std::mem::replace(&mut self.scripts.files[number].module, old) };
            if let Some((value, globals)) = unused {
                lua.release(value);
                lua.release(globals);
            }
        }
        for replacement in replacements {
            if outcome.is_ok() { self.swap(lua, replacement) } else { replacement.1.release(lua) }
        }
        self.settle(lua);
        outcome
    }

    fn prepare(&mut self, lua: Lua, number: usize) -> Result<Replacement> {
        let code = self.load_code(lua, &self.scripts.files[number].path.clone())?;
        let mut problems: Vec<_> = code.thrown.iter().map(|thrown| self.scripts.thrown_problem(thrown)).collect();
        let users = self.state.behaviours.users_of(number).into_iter().filter(|&id| self.world.is_alive(id));
        let props = users.map(|id| (id, self.refit(&code, id, &mut problems))).collect();
        if problems.is_empty() {
            return Ok((number, code, props));
        }
        code.release(lua);
        Err(Error::from_problems(problems[0].code, problems))
    }

    /// An entity's props under a script's new declarations. Entities that were found stay found.
    pub fn refit(&self, code: &Code, id: EntityId, problems: &mut Vec<crate::Problem>) -> Node {
        let record = &self.state.behaviours.all[id].record;
        let Some(specs) = &code.props else { return record.given.clone() };
        let found = |name: &str| {
            record.props.get(name).filter(|value| {
                value.as_entity().is_some() && specs.iter().any(|spec| &*spec.name == name && spec.kind == "entity")
            })
        };
        let given = record
            .given
            .entries()
            .unwrap_or_default()
            .iter()
            .map(|(name, value)| (name.clone(), found(name).unwrap_or(value).clone()));
        crate::scripts::props::fit(specs, &Node::object(given), id, &self.world, problems)
    }

    fn swap(&mut self, lua: Lua, (number, code, users): Replacement) {
        self.scripts.files[number].runaways = 0;
        self.scripts.replace_code(lua, number, code);
        for (id, props) in users {
            let Some(behaviour) = self.state.behaviours.all.get_mut(id) else { continue };
            lua.release_any(behaviour.props.take());
            behaviour.record.props = props;
            let was = behaviour.record.status;
            behaviour.record.status =
                if matches!(was, Status::Running | Status::Stopped) { Status::Running } else { Status::AwaitingInit };
            self.subscribe(id);
            self.call_hook(lua, id, Hook::Reload, |_| {});
            match was {
                Status::Running => {}
                Status::Stopped => self.start_tasks(lua, id),
                _ => self.start(lua, id),
            }
        }
    }
}
