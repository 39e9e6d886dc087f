//! Putting a runtime back to a snapshot, and bringing that up to date with files that have been edited since.

use std::collections::BTreeSet;
use std::sync::Arc;

use lunge_luau::Lua;
use lunge_scene::Node;
use lunge_world::WorldSnapshot;

use super::edits::Edits;
use super::state::ScriptState;
use super::{Scripts, Snapshot, format1, patch};
use crate::errors::counted;
use crate::runtime::Runtime;
use crate::runtime::rerun::Rerun;
use crate::schedule::tasks::TaskName;
use crate::scripts::Hook;
use crate::scripts::props::DeclaredProps;
use crate::{EntityId, Error, ErrorCode, Problem, Result};

const ANOTHER_SCENE: &str = "it was saved from another scene, or this one's entities have changed";

fn invalid(why: String) -> Error {
    Error::new(ErrorCode::InvalidSave, why)
}

/// After an error nothing has changed.
pub fn restore(runtime: &mut Runtime, lua: Lua, snapshot: &Snapshot) -> Result<()> {
    let saved = match &*snapshot.scripts {
        Scripts::Whole(saved) => saved,
        Scripts::Plain(saved) if saved.fingerprint != runtime.fingerprint => {
            let fix =
                "a save of format 1 cannot be patched, so load it in the scene that it came from and save it again";
            return Err(invalid(format!("{ANOTHER_SCENE}; {fix}")));
        }
        Scripts::Plain(saved) => {
            let planned = runtime.scene.meta.ticks;
            format1::restore(runtime, lua, &snapshot.world, saved)?;
            runtime.world.set_planned_ticks(planned);
            runtime.ended = None;
            runtime.outbox.restore(snapshot.tick(), &snapshot.cursor);
            format1::warn_of_edits(runtime);
            call_on_load(runtime, lua, runtime.state.behaviours.all.ids());
            return Ok(());
        }
    };
    let is_own = std::ptr::eq(saved.provenance.host.as_ptr(), Arc::as_ptr(&runtime.scene));
    let edits = if is_own { Edits::default() } else { Edits::since(runtime, saved, &snapshot.world) };
    if saved.provenance.fingerprint != runtime.fingerprint && !runtime.patches {
        let fix = "load the scene that it came from, or pass --patch to carry the edits over";
        return Err(invalid(format!("{ANOTHER_SCENE}; {fix}{}", edits.list())));
    }
    let (edited_files, patches) = (EditedFiles::since(runtime, saved)?, runtime.patches && !edits.is_empty());
    if snapshot.exact && edited_files.is_empty() && !patches {
        put_back(runtime, lua, &snapshot.world, saved)?;
        runtime.outbox.restore(snapshot.tick(), &snapshot.cursor);
        edits.warn(runtime);
        if !is_own {
            warn_of_stopped(runtime);
        }
        return Ok(());
    }

    let before = (runtime.world.snapshot(), ScriptState::of(runtime, lua), runtime.ended.clone());
    put_back(runtime, lua, &snapshot.world, saved)?;
    let survivors = runtime.state.behaviours.all.ids();
    let reruns = match carry_edits_over(runtime, lua, &edited_files, Some(&edits).filter(|_| patches)) {
        Ok(reruns) => reruns,
        Err(error) => {
            put_back(runtime, lua, &before.0, &before.1)?;
            runtime.ended = before.2;
            return Err(error);
        }
    };
    runtime.outbox.restore(snapshot.tick(), &snapshot.cursor);
    edits.warn(runtime);
    let mut users = Vec::new();
    for rerun in &reruns {
        users.extend(
            runtime
                .living_users(rerun.script)
                .collect::<Vec<_>>()
                .into_iter()
                .map(|id| (rerun, id, runtime.revive(id))),
        );
    }
    call_on_load(runtime, lua, survivors);
    let restarted = users.into_iter().filter(|&(rerun, id, was)| runtime.renew_tasks(lua, rerun, id, was)).count();
    restart_untrusted_tasks(runtime, lua, saved);
    if patches {
        runtime.settle(lua);
    }
    if !edited_files.edited.is_empty() {
        let (names, leftovers) = (edited_files.names(runtime), runtime.describe_leftovers(lua, restarted));
        let separator = if leftovers.is_empty() { "" } else { "; " };
        runtime.outbox.note(format!("edited since the save, and running as edited: {names}{separator}{leftovers}"));
    }
    if !is_own {
        warn_of_stopped(runtime);
    }
    Ok(())
}

/// Their errors were reported in another run, so that this one would not say why they do nothing.
fn warn_of_stopped(runtime: &mut Runtime) {
    let behaviours = &runtime.state.behaviours;
    let mut stopped = behaviours.all.ids();
    stopped.retain(|&id| behaviours.is_stopped(id) && runtime.world.is_alive(id));
    if let Some((&first, others)) = stopped.split_first() {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let entity = runtime.world.entity_path(first);
        runtime.outbox.note(format!(
            "an error before the save stopped the behaviour of `{entity}`{more}; edit its script to run it again"
        ));
    }
}

fn put_back(runtime: &mut Runtime, lua: Lua, world: &WorldSnapshot, saved: &ScriptState) -> Result<()> {
    let roots = saved.push_heap(runtime, lua)?;
    runtime.world.restore(world);
    runtime.world.set_planned_ticks(runtime.scene.meta.ticks);
    saved.put_back(runtime, lua, roots);
    runtime.ended = None;
    Ok(())
}

/// The numbers of a snapshot's files whose text is now another.
struct EditedFiles {
    edited: BTreeSet<usize>,
    /// Behaviours that cannot be read, which is no fault if nothing is left that uses them.
    missing: Vec<(usize, Error)>,
}

impl EditedFiles {
    fn since(runtime: &mut Runtime, saved: &ScriptState) -> Result<Self> {
        let (mut edited, mut missing) = (BTreeSet::new(), Vec::new());
        for (number, script) in
            saved.schedule.files.iter().enumerate().filter(|(_, script)| script.editions().next().is_some())
        {
            let path = saved.path_now(runtime, &script.path);
            // A save is no more trusted than a script, so it can name nothing new outside the root.
            match runtime.scripts.sources.text(&path, true) {
                Ok(text) if script.editions().all(|edition| edition.digest == text.digest) => {}
                Err(error) if error.code() != ErrorCode::Range => return Err(error),
                Err(error) if script.code.is_some() => missing.push((number, invalid(error.message().into()))),
                _ => _ = edited.insert(number),
            }
        }
        edited.extend(redirected_by_aliases(runtime, saved));
        Ok(Self { edited, missing })
    }

    fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.missing.is_empty()
    }

    fn names(&self, runtime: &Runtime) -> String {
        self.edited.iter().map(|&number| runtime.scripts.files[number].path.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// The numbers of the files whose top level required a module by an alias that now means another, or none.
fn redirected_by_aliases(runtime: &mut Runtime, saved: &ScriptState) -> Vec<usize> {
    let (files, mut redirected) = (&saved.schedule.files, Vec::new());
    for (number, script) in files.iter().enumerate() {
        let Some(name) = script.module.as_ref().map(|module| &module.name).filter(|name| name.starts_with('@')) else {
            continue;
        };
        for (from, user) in script.required_by.iter().filter_map(|&from| Some((from, files.get(from)?))) {
            let [user_path, path] = [user, script].map(|script| saved.path_now(runtime, &script.path));
            if user.editions().any(|edition| edition.required(from, name) == Some(number))
                && !runtime.scripts.sources.resolve(&user_path, name).is_ok_and(|now| now == path)
            {
                redirected.push(from);
            }
        }
    }
    redirected
}

/// Does all that can fail, and calls no hook.
fn carry_edits_over(runtime: &mut Runtime, lua: Lua, files: &EditedFiles, edits: Option<&Edits>) -> Result<Vec<Rerun>> {
    for &(number, _) in &files.missing {
        if let Some(code) = runtime.scripts.files[number].code.take() {
            code.release(lua);
        }
    }
    let reruns = if files.edited.is_empty() { Vec::new() } else { runtime.rerun(lua, &files.edited, false)? };
    let mut users = Vec::new();
    for rerun in &reruns {
        for id in runtime.state.behaviours.users_of(rerun.script) {
            refit_as_far_as_possible(runtime, lua, id, rerun.had_props.as_deref());
            users.push(id);
        }
    }
    if let Some(edits) = edits {
        patch::apply(runtime, lua, edits)?;
    }
    note_misfits(runtime, &users);
    match files.missing.iter().find(|&&(number, _)| runtime.living_users(number).next().is_some()) {
        Some((_, error)) => Err(error.clone()),
        None => Ok(reruns),
    }
}

fn call_on_load(runtime: &mut Runtime, lua: Lua, ids: Vec<EntityId>) {
    for id in ids {
        runtime.call_even_if_disabled(lua, id, Hook::Load);
    }
}

/// Starts again each `run` and `test` that waited in an untrusted save, and names what is lost.
fn restart_untrusted_tasks(runtime: &mut Runtime, lua: Lua, saved: &ScriptState) {
    let Some(ended) = saved.ended_coroutines else { return };
    let mut tasks: Vec<_> = saved.schedule.tasks.iter().map(|(key, task)| (task.order, *key)).collect();
    tasks.sort_unstable();
    let mut lines = Vec::new();
    for &(_, (id, name)) in &tasks {
        let entity = runtime.world.entity_path(id);
        lines.push(match name {
            TaskName::Run => format!("`run` of `{entity}` starts again"),
            TaskName::Test => format!("`test` of `{entity}` starts again"),
            TaskName::Started(number) => format!("task {number} of `{entity}` is dropped"),
        });
        if !matches!(name, TaskName::Started(_)) && !runtime.state.tasks.of(id).contains(&(id, name)) {
            runtime.start_hook_task(lua, id, name);
        }
    }
    let own = ended.saturating_sub(tasks.len());
    lines.extend(
        (own > 0).then(|| format!("ended: {} that scripts made themselves", counted(own, "suspended coroutine"))),
    );
    if !lines.is_empty() {
        runtime.outbox.note(format!("no coroutine of an untrusted save can go on:\n  {}", lines.join("\n  ")));
    }
}

/// The script may have been edited since: its new props get their defaults. Where the saved ones no
/// longer fit it, they are kept as they were. `before` is what it declared then, if that is known.
pub(super) fn refit_as_far_as_possible(runtime: &mut Runtime, lua: Lua, id: EntityId, before: Option<&DeclaredProps>) {
    let code = runtime.state.behaviours.all[id].script.and_then(|script| runtime.scripts.files[script].code.as_ref());
    let Some(code) = code.filter(|_| runtime.world.is_alive(id)) else { return };
    let mut problems = Vec::new();
    let (fitted, saved) = (
        runtime.refit(code, before.or(code.props.as_deref()), id, &mut problems),
        &runtime.state.behaviours.props[&id].fitted,
    );
    let kept = saved
        .entries()
        .unwrap_or_default()
        .iter()
        .filter(|(name, _)| !problems.is_empty() && fitted.get(name).is_none());
    let props = Node::object(fitted.entries().unwrap_or_default().iter().chain(kept).cloned());
    if props != *saved {
        runtime.state.behaviours.set_fitted_props(lua, id, props);
    }
}

/// Warns of those of these entities whose props their edited scripts would refuse.
fn note_misfits(runtime: &mut Runtime, users: &[EntityId]) {
    let problem_of = |&id: &EntityId| {
        let script = runtime.state.behaviours.script_of(id).filter(|_| runtime.world.is_alive(id))?;
        let (code, mut problems) = (runtime.scripts.files[script].code.as_ref()?, Vec::new());
        runtime.refit(code, code.props.as_deref(), id, &mut problems);
        let Problem { path, message, .. } = problems.first()?;
        Some(format!("`{}`, at {path}: {message}", runtime.world.entity_path(id)))
    };
    let misfits: Vec<_> = users.iter().filter_map(problem_of).collect();
    if let Some(first) = misfits.first() {
        let count = counted(misfits.len(), "behaviour");
        runtime.outbox.note(format!("the saved props of {count} no longer fit, and are kept as they were; {first}"));
    }
}
