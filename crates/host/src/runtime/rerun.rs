//! Working out what an edit to scripts has changed, and grafting that onto the heap.
//!
//! The edited files, and those that require them, are run twice: as they were, and as they are. Each run has modules of its
//! own, so that neither touches what the game has made of them, and the two differ by the edit alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lunge_luau::{Conflict, Declaration, Grafted, Lua, Ref};

use super::Runtime;
use crate::scripts::props::DeclaredProps;
use crate::scripts::{Code, Edition, Hook, Module, Script};
use crate::{ErrorCode, Result};

/// In one message.
pub(super) const MOST_NAMED: usize = 12;

/// A behaviour's file that has been run again.
pub struct Rerun {
    pub script: usize,
    /// Whether its own text, or that of the file that its `run` is from, was edited.
    pub is_run_edited: bool,
    /// Whether it had these hooks before.
    pub had_run: bool,
    pub had_test: bool,
    pub had_props: Option<Arc<DeclaredProps>>,
}

/// One of the two runs.
#[derive(Default)]
struct Pass {
    /// Those that it has loaded for itself.
    modules: BTreeMap<usize, Module>,
    /// Those that it runs as they first ran.
    replays: BTreeMap<usize, Edition>,
    /// The live ones that it uses.
    shared: BTreeSet<usize>,
}

impl Pass {
    fn release(self, lua: Lua) {
        self.modules.into_values().for_each(|module| module.release(lua));
    }
}

/// A behaviour's globals, and the table of its hooks.
type Roots = [Ref; 2];

impl Runtime {
    /// These files, and all that require them.
    fn with_dependents(&self, edited: &BTreeSet<usize>) -> BTreeSet<usize> {
        let (mut waiting, mut stale) = (Vec::from_iter(edited.iter().copied()), BTreeSet::new());
        while let Some(number) = waiting.pop() {
            if stale.insert(number) {
                waiting.extend(&self.scripts.files[number].required_by);
            }
        }
        stale
    }

    /// The digest of the text that a script's `run` is from.
    fn origin_of_run(&self, lua: Lua, script: usize) -> Option<u64> {
        let code = lua.code_of(lua.push_ref(self.scripts.hook(script, Hook::Run)?));
        lua.pop();
        Some(code.map_or(0, |code| code.digest()))
    }

    /// Does `work` with the pass's modules in place of the live ones.
    fn within<T>(&mut self, pass: &mut Pass, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut swap = |runtime: &mut Self| {
            for (number, script) in
                runtime.scripts.files.iter_mut().enumerate().filter(|(number, _)| !pass.shared.contains(number))
            {
                let other = std::mem::replace(&mut script.module, pass.modules.remove(&number));
                pass.modules.extend(other.map(|module| (number, module)));
            }
            std::mem::swap(&mut runtime.scripts.replays, &mut pass.replays);
        };
        swap(self);
        let outcome = work(self);
        swap(self);
        outcome
    }

    /// Loads each of these that the live run has and the pass lacks, unless its file is gone.
    fn load_modules(&mut self, lua: Lua, pass: &mut Pass, numbers: impl Iterator<Item = usize>) -> Result<()> {
        let named: Vec<_> = numbers
            .filter_map(|number| Some((number, self.scripts.files[number].module.as_ref()?.name.clone())))
            .collect();
        self.within(pass, |runtime| {
            named.into_iter().try_for_each(|(number, name)| {
                let scripts = &mut runtime.scripts;
                let is_gone = !scripts.replays.contains_key(&number)
                    && scripts
                        .sources
                        .text(&scripts.files[number].path, true)
                        .is_err_and(|error| error.code() == ErrorCode::Range);
                if is_gone || scripts.files[number].module.is_some() {
                    Ok(())
                } else {
                    lua.on_own_budget(|| runtime.load_module(lua, number, &name))
                }
            })
        })
    }

    /// Runs behaviours, and the stale modules, as they first ran. Says whether all that ran then did now.
    fn run_as_before(
        &mut self,
        lua: Lua,
        pass: &mut Pass,
        behaviours: &[usize],
        stale: &BTreeSet<usize>,
    ) -> (BTreeMap<usize, Roots>, bool) {
        let (mut roots, mut is_whole) = (BTreeMap::new(), true);
        self.within(pass, |runtime| {
            for &script in behaviours {
                let file = &runtime.scripts.files[script];
                let Some((first, had_thrown)) =
                    file.code.as_ref().map(|code| (code.edition.clone(), code.thrown.is_some()))
                else {
                    continue;
                };
                let text = runtime.scripts.sources.text_of(&file.path, &first);
                if text.is_ok_and(|text| {
                    lua.on_own_budget(|| runtime.run_file(lua, script, &text, None, Some(&first)).1.is_ok())
                }) {
                    let (returned, globals) = (lua.keep_last(), lua.keep_last());
                    roots.insert(script, [globals, returned]);
                } else {
                    is_whole &= had_thrown;
                }
            }
        });
        (roots, is_whole && self.load_modules(lua, pass, stale.iter().copied()).is_ok())
    }

    /// Runs them as they are. One that is not stale is only being tried again, and may fail.
    fn run_as_edited(
        &mut self,
        lua: Lua,
        pass: &mut Pass,
        behaviours: &[usize],
        stale: &BTreeSet<usize>,
        codes: &mut BTreeMap<usize, Code>,
    ) -> Result<()> {
        self.within(pass, |runtime| {
            for &script in behaviours {
                let code = runtime.load_code(lua, &runtime.scripts.files[script].path.clone()).and_then(|code| {
                    match &code.thrown {
                        Some(thrown) => Err(runtime.scripts.thrown_problem(thrown).into()),
                        None => Ok(code),
                    }
                });
                match code {
                    Ok(code) => _ = codes.insert(script, code),
                    Err(error) if stale.contains(&script) => return Err(error),
                    Err(_) => {}
                }
            }
            Ok(())
        })?;
        self.load_modules(lua, pass, stale.iter().copied())
    }

    fn note_decisions(&mut self, Grafted { conflicts, renamed }: Grafted) {
        let unnamed = renamed.len().saturating_sub(MOST_NAMED);
        for [from, to] in renamed.into_iter().take(MOST_NAMED) {
            let (from, Declaration { file, name }) = (from.name, to);
            self.outbox.note(format!("`{name}` in {file} starts as `{from}` did, so it is taken to be that, renamed"));
        }
        if unnamed > 0 {
            self.outbox.note(format!("and so on for {unnamed} more"));
        }
        for same in Vec::from_iter(conflicts).chunk_by(|a, b| a.0 == b.0) {
            let shown: Vec<_> = same.iter().take(MOST_NAMED).map(|(_, name)| format!("`{name}`")).collect();
            let rest = Some(same.len() - shown.len()).filter(|&rest| rest > 0).map(|rest| format!(" and {rest} more"));
            let names = shown.join(", ") + &rest.unwrap_or_default();
            self.outbox.note(match same[0].0 {
                Conflict::Overruled => format!("both the edit and the run have changed {names}, and the edit wins"),
                Conflict::Followed => {
                    format!("the run has put a new table in {names}, which takes the edit to the one that it replaced")
                }
                Conflict::Kept => {
                    format!("the run's value of {names} stays, since the edit is to a table that the run has replaced")
                }
                Conflict::Length => format!(
                    "both the edit and the run have changed a list whose length {names} seems to be; check that they agree"
                ),
                Conflict::Dropped => {
                    format!("a list no longer has the item with the id {names}, so what the run changed in that is lost")
                }
                Conflict::Lost => {
                    format!("the edited code no longer has or changes {names}, so what the run changed there is lost")
                }
                Conflict::Counted => format!(
                    "both the edit and the run have moved a module's counter {names}, so it takes both moves; \
                     a number that a top level now gets from it may have been given out before"
                ),
            });
        }
    }

    /// Gives the edited files, and those that require them, their new code. With `retries`, also each that failed as it
    /// loaded, which may have failed on one of them before it could say so. After an error, scripts must be put back.
    pub fn rerun(&mut self, lua: Lua, edited: &BTreeSet<usize>, retries: bool) -> Result<Vec<Rerun>> {
        let stale = self.with_dependents(edited);
        let is_wanted =
            |&script: &usize| stale.contains(&script) || (retries && self.scripts.load_problem(script).is_some());
        let behaviours: Vec<_> = (0..self.scripts.files.len())
            .filter(|&script| self.scripts.files[script].code.is_some())
            .filter(is_wanted)
            .collect();
        let old_runs: BTreeMap<_, _> =
            behaviours.iter().map(|&script| (script, self.origin_of_run(lua, script))).collect();
        let modules = self
            .scripts
            .files
            .iter()
            .enumerate()
            .filter_map(|(number, script)| Some((number, script.module.as_ref()?.edition.clone())));
        let editions: BTreeMap<_, _> = modules.collect();
        let unedited: BTreeMap<_, _> =
            editions.clone().into_iter().filter(|(number, _)| !stale.contains(number)).collect();

        let live = lua.mark_live();
        let mut old = Pass { replays: editions.clone(), ..Pass::default() };
        let (mut old_roots, mut is_whole) = self.run_as_before(lua, &mut old, &behaviours, &stale);
        if !is_whole {
            // A top level relies on what hooks or other scripts have put in a module, so both runs must use the live ones.
            std::mem::replace(
                &mut old,
                Pass { replays: editions, shared: unedited.keys().copied().collect(), ..Pass::default() },
            )
            .release(lua);
            old_roots.into_values().flatten().for_each(|root| lua.release(root));
            (old_roots, is_whole) = self.run_as_before(lua, &mut old, &behaviours, &stale);
        }
        let (mut new, mut codes) =
            (Pass { replays: unedited, shared: old.shared.clone(), ..Pass::default() }, BTreeMap::new());
        let outcome = self.run_as_edited(lua, &mut new, &behaviours, &stale, &mut codes);
        if outcome.is_ok() {
            // A module that only one of them requires is still needed in both, to tell what that one did to it.
            let [in_old, in_new] = [&old, &new].map(|pass| pass.modules.keys().copied().collect::<Vec<_>>());
            is_whole &= self.load_modules(lua, &mut old, in_new.into_iter()).is_ok()
                && self.load_modules(lua, &mut new, in_old.into_iter()).is_ok();
            let is_counter = |name: &str| new.replays.values().any(|edition| counts_with(&edition.source, name));
            let grafted =
                lua.graft(live, &paired_roots(&self.scripts.files, [&old, &new], &old_roots, &codes), &is_counter);
            self.note_decisions(grafted);
        } else {
            lua.abandon_graft(live);
        }
        old_roots.into_values().flatten().for_each(|root| lua.release(root));
        let has_shared = !old.shared.is_empty();
        old.release(lua);
        if let Err(error) = outcome {
            codes.into_values().for_each(|code| code.release(lua));
            new.release(lua);
            return Err(error);
        }

        for (number, script) in
            self.scripts.files.iter_mut().enumerate().filter(|(number, _)| !new.replays.contains_key(number))
        {
            if let Some(replaced) = std::mem::replace(&mut script.module, new.modules.remove(&number)) {
                replaced.release(lua);
            }
        }
        new.release(lua);
        self.outbox.note(match (is_whole, has_shared) {
            (false, _) => "a file's old text can no longer be run, so its variables start afresh".into(),
            (true, true) => {
                "a top level relies on what the run has put in a module, so whatever it does to modules is done again"
                    .into()
            }
            (true, false) => String::new(),
        });
        let take = |(script, code): (usize, Code)| {
            let had_test = self.scripts.hook(script, Hook::Test).is_some();
            let is_same =
                self.scripts.files[script].code.as_ref().is_some_and(|old| old.edition.digest == code.edition.digest);
            let had_props = self.scripts.files[script].code.as_ref().and_then(|old| old.props.clone());
            self.scripts.replace_code(lua, script, code);
            self.scripts.files[script].runaways = 0;
            let is_run_edited =
                (edited.contains(&script) && !is_same) || old_runs[&script] != self.origin_of_run(lua, script);
            Rerun { script, is_run_edited, had_run: old_runs[&script].is_some(), had_test, had_props }
        };
        Ok(codes.into_iter().map(take).collect())
    }
}

/// Whether a text has `name += ` or `name = name + `, or the same with a minus.
fn counts_with(source: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let uses = source.match_indices(name).filter(|(at, _)| !source[..*at].ends_with(is_word));
    uses.map(|(at, _)| source[at + name.len()..].trim_start()).any(|rest| {
        let sum = rest.strip_prefix('=').and_then(|rest| rest.trim_start().split_once(['+', '-']));
        rest.starts_with("+=")
            || rest.starts_with("-=")
            || sum.is_some_and(|(first, _)| first.trim_end().rsplit('.').next() == Some(name) && !first.contains('\n'))
    })
}

/// Each file's globals and result, in the old run and in the new, after its name.
fn paired_roots<'a>(
    files: &'a [Script],
    [old, new]: [&'a Pass; 2],
    old_roots: &'a BTreeMap<usize, Roots>,
    codes: &'a BTreeMap<usize, Code>,
) -> Vec<(&'a str, [&'a Ref; 2])> {
    let modules = old.modules.iter().filter_map(|(&number, old)| {
        let new = new.modules.get(&number)?;
        Some((number, [[&old.value, &new.value], [&old.globals, &new.globals]]))
    });
    let behaviours = old_roots.iter().filter_map(|(&number, [globals, returned])| {
        let code = codes.get(&number)?;
        Some((number, [[globals, code.globals.as_ref()?], [returned, code.table.as_ref()?]]))
    });
    modules.chain(behaviours).flat_map(|(number, pairs)| pairs.map(|pair| (&*files[number].name, pair))).collect()
}
