//! Swapping edited code in under running behaviours, for a reload or for a snapshot that holds older code.

use std::collections::BTreeSet;

use lunge_luau::{Declaration, Lua, Outdated};
use lunge_scene::Node;

use super::Runtime;
use super::behaviours::Status;
use super::rerun::{MOST_NAMED, Rerun};
use crate::errors::counted;
use crate::schedule::tasks::TaskName;
use crate::scripts::props::{DeclaredProps, PropSpec};
use crate::scripts::{Code, Hook};
use crate::{EntityId, Error, ErrorCode, Result};

impl Runtime {
    /// After an error, the scripts must be put back as they were.
    pub fn reload(&mut self, lua: Lua, path: &str) -> Result<()> {
        let number = self.scripts.by_path.get(path).copied();
        if number.is_none() && !self.scripts.sources.has_read(path) {
            return Err(Error::new(
                ErrorCode::Range,
                format!("no script {path} is loaded; give its path from the project root"),
            ));
        }
        self.scripts.sources.forget_resolved();
        self.scripts.sources.read_again(path, false)?;
        let reruns = self.rerun(lua, &number.into_iter().collect(), true)?;

        let (mut fitted, mut problems) = (Vec::new(), Vec::new());
        for rerun in &reruns {
            let Some(code) = &self.scripts.files[rerun.script].code else { continue };
            fitted.extend(
                self.living_users(rerun.script)
                    .map(|id| (rerun, id, self.refit(code, rerun.had_props.as_deref(), id, &mut problems))),
            );
        }
        if let Some(first) = problems.first() {
            return Err(Error::from_problems(first.code, problems));
        }
        let mut restarted = 0;
        for (rerun, id, props) in fitted {
            restarted += usize::from(self.take_new_code(lua, rerun, id, props));
        }
        self.settle(lua);
        let note = self.describe_leftovers(lua, restarted);
        self.outbox.note(note);
        Ok(())
    }

    pub fn living_users(&self, script: usize) -> impl Iterator<Item = EntityId> {
        self.state.behaviours.users_of(script).into_iter().filter(|&id| self.world.is_alive(id))
    }

    /// An entity's props under a script's new declarations. Entities that were found under those `before` stay found.
    pub fn refit(
        &self,
        code: &Code,
        before: Option<&DeclaredProps>,
        id: EntityId,
        problems: &mut Vec<crate::Problem>,
    ) -> Node {
        let props = &self.state.behaviours.props[&id];
        let Some(DeclaredProps { specs, .. }) = code.props.as_deref() else { return props.given.clone() };
        let found = |spec: &PropSpec| {
            let old = before?.specs.iter().find(|old| old.name == spec.name && old.kind == spec.kind)?;
            let is_same = old.value_in(&props.given) == spec.value_in(&props.given);
            let found =
                props.fitted.get(&spec.name).filter(|_| is_same && old.holds_entities() && spec.holds_entities())?;
            Some((spec.name.clone(), found.clone()))
        };
        let found: Vec<_> = specs.iter().filter_map(found).collect();
        let rest = props.given.entries().unwrap_or_default().iter();
        let given = rest.filter(|(name, _)| !found.iter().any(|(found, _)| found == name)).chain(&found).cloned();
        let place = self.world.description(id).map(|desc| desc.place.clone()).unwrap_or_default();
        crate::scripts::props::fit(specs, &Node::object(given), &place, id, &self.world, problems)
    }

    /// Says whether a waiting `run` started again.
    fn take_new_code(&mut self, lua: Lua, rerun: &Rerun, id: EntityId, props: Node) -> bool {
        if !self.state.behaviours.all.contains(id) {
            return false;
        }
        self.state.behaviours.set_fitted_props(lua, id, props);
        let was = self.revive(id);
        self.call_even_if_disabled(lua, id, Hook::Reload);
        self.renew_tasks(lua, rerun, id, was)
    }

    /// Lets a behaviour that has new code run, even if an error had stopped it. Gives the status that it had.
    pub fn revive(&mut self, id: EntityId) -> Status {
        let status = &mut self.state.behaviours.all[id].record.status;
        let has_begun = matches!(status, Status::Running | Status::Stopped);
        let was = std::mem::replace(status, if has_begun { Status::Running } else { Status::AwaitingInit });
        if was == Status::Stopped && self.do_timers_run(id) {
            self.state.timers.unpause(id, self.state.tick);
        }
        self.subscribe(id);
        was
    }

    /// Starts again a `run` that waits on edited code, and starts what is new or was stopped. Says whether it did the first.
    pub fn renew_tasks(&mut self, lua: Lua, rerun: &Rerun, id: EntityId, was: Status) -> bool {
        if was != Status::Running {
            if was == Status::Stopped {
                self.start_tasks(lua, id)
            } else {
                self.start(lua, id)
            }
            return false;
        }
        let was_waiting = rerun.is_run_edited && self.state.tasks.cancel(lua, (id, TaskName::Run));
        if was_waiting || !rerun.had_run {
            self.start_hook_task(lua, id, TaskName::Run);
        }
        if !rerun.had_test {
            self.start_hook_task(lua, id, TaskName::Test);
        }
        was_waiting && self.scripts.hook(rerun.script, Hook::Run).is_some()
    }

    /// What started again and what is still on old code; empty if nothing is either.
    pub fn describe_leftovers(&self, lua: Lua, restarted: usize) -> String {
        let current: BTreeSet<_> =
            self.scripts.files.iter().flat_map(|script| script.editions()).map(|edition| edition.digest).collect();
        let Outdated { functions, threads, tables } = lua.count_outdated(|code| current.contains(&code.digest()));
        let old = [(threads, "task"), (functions, "closure")].into_iter().filter(|&(count, _)| count > 0);
        let old: Vec<_> = old.map(|(count, noun)| counted(count, noun)).collect();
        let parts = [
            (restarted > 0).then(|| format!("{} started again", counted(restarted, "waiting `run` hook"))),
            (!old.is_empty()).then(|| format!("{} will finish on the old code", old.join(" and "))),
        ];
        let more = (tables.len() > MOST_NAMED).then(|| format!("and {} more", tables.len() - MOST_NAMED));
        let orphans = tables.into_iter().take(MOST_NAMED).map(|Declaration { file, name }| {
            format!("the run still holds the table that was `{name}` in {file}, which no longer takes edits")
        });
        parts.into_iter().flatten().chain(orphans).chain(more).collect::<Vec<_>>().join("; ")
    }
}
