//! Bringing a heap up to date with edited files.
//!
//! The host runs the files' top levels twice, each time with modules of their own: as they were, and as they are. What
//! differs between those two runs is the edit, and is grafted onto the heap. All else stays as the run left it.

mod alignment;
mod declarations;
mod lists;
mod merge;
mod object;
mod origins;
mod pairing;
mod renames;
mod tables;

use std::collections::BTreeSet;
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::declarations::Declaration;
pub(crate) use self::declarations::Watch;
use self::merge::Merge;
use self::object::{Upvalue, Value};
pub(crate) use self::origins::TopLevel;
use self::pairing::{Pairing, Referrers};
use crate::{Code, Lua, Ref};

/// What became of a variable or field that both the edit and the run have changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    /// It took the edited value, and the run's is lost.
    Overruled,
    /// It holds a table that the run made, which took an edit to its first one.
    Followed,
    /// It kept the run's value, since the edit was to a table that the run has replaced.
    Kept,
    /// It seems to be the length of a list that both have changed.
    Length,
    /// It is the `id` of an item that the run had changed, and that the edit took out of its list.
    Dropped,
    /// It is a counter, and took both moves.
    Counted,
    /// It is a variable or table that the edited code no longer has, or never assigns.
    Lost,
}

/// What a graft had to decide.
pub struct Grafted {
    /// Each with the name of the variable or field.
    pub conflicts: BTreeSet<(Conflict, String)>,
    /// The tables that were taken to be renamed, since their contents are the same: from what, and to what.
    pub renamed: Vec<[Declaration; 2]>,
}

/// How much still runs code that has been replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outdated {
    /// Functions that scripts hold.
    pub functions: usize,
    /// Coroutines that wait.
    pub threads: usize,
    /// Tables that scripts hold, though the last graft found them no longer declared. Sorted.
    pub tables: Vec<Declaration>,
}

/// All that `roots` reach short of `outside` and the builtins, in order, and how often each is referred to.
fn reach(roots: impl IntoIterator<Item = Value>, outside: &FxHashSet<Value>) -> (Vec<Value>, Referrers) {
    let (mut order, mut referrers, mut done) = (Vec::new(), Referrers::default(), 0);
    let mut next: Vec<_> = roots.into_iter().collect();
    loop {
        for value in next.into_iter().filter(|value| value.holds_values() && !outside.contains(value)) {
            if *referrers.entry(value).and_modify(|count| *count += 1).or_insert(1) == 1 {
                order.push(value);
            }
        }
        let Some(object) = order.get(done) else { return (order, referrers) };
        (next, done) = (object.references(), done + 1);
    }
}

/// The live object that each old one is a fresh copy of.
fn link(lua: Lua, old: &[Value], live: &[Value]) -> FxHashMap<Value, Value> {
    let by_origin = |objects: &[Value]| {
        let mut unique = FxHashMap::default();
        for &object in objects.iter().filter(|object| object.origin() != 0) {
            unique.entry((object.origin(), object.kind())).and_modify(|known| *known = None).or_insert(Some(object));
        }
        unique
    };
    let live = by_origin(live);
    let mut links: FxHashMap<_, _> =
        by_origin(old).into_iter().filter_map(|(origin, old)| old.zip(*live.get(&origin)?)).collect();
    // Origins are hashes, so in much data a few are alike. Those go by what holds them, which comes before them.
    for holder in old {
        let unlinked: Vec<_> =
            holder.references().into_iter().filter(|held| held.origin() != 0 && !links.contains_key(held)).collect();
        let Some(live) = links.get(holder).filter(|_| !unlinked.is_empty()) else { continue };
        let held: FxHashMap<_, _> =
            live.references().into_iter().map(|held| ((held.origin(), held.kind()), held)).collect();
        links.extend(unlinked.into_iter().filter_map(|old| Some((old, *held.get(&(old.origin(), old.kind()))?))));
    }
    // A list of listeners is made by whichever top level or hook first needs it, so it goes by its name.
    let mut taken: FxHashSet<_> = links.values().copied().collect();
    for holder in old {
        let Some(&live) = links.get(holder) else { continue };
        for (key, held) in holder.entries().1 {
            let present = || live.get(lua, key);
            if !links.contains_key(&held)
                && held.is_collection()
                && present().is_collection()
                && taken.insert(present())
            {
                links.insert(held, present());
            }
        }
    }
    links
}

/// A file's name, and that of a local at its top level.
type VariableName = (Arc<str>, Value);

impl Lua<'_> {
    /// Runs the collector, and gives all that the host keeps alive.
    fn whole_heap(self) -> Vec<Value> {
        self.collect_garbage();
        // SAFETY: the registry is always there, and the collector has just run.
        let registry = unsafe {
            ffi::lua_pushvalue(self.state, ffi::LUA_REGISTRYINDEX);
            Value::new(self.value(self.top()))
        };
        self.pop();
        reach([registry], &FxHashSet::default()).0
    }

    /// Call after [`Lua::whole_heap`].
    fn kept_value(self, kept: &Ref) -> Value {
        // SAFETY: the collector has just run.
        let value = unsafe { Value::new(self.value(self.push_ref(kept))) };
        self.pop();
        value
    }

    /// Each use that these functions make of a local of their file's top level, with the function and its place there.
    fn uses_of_file_variables(self, objects: &[Value]) -> Vec<(VariableName, Upvalue, Value, usize)> {
        let (chunks, mut uses) = (self.shared.chunks.borrow(), Vec::new());
        for &function in objects {
            let Some(prototype) = function.prototype().filter(|prototype| prototype.is_outermost != 0) else {
                continue;
            };
            let file = &chunks.code(prototype.code_number).name;
            uses.extend(
                function
                    .upvalues()
                    .into_iter()
                    .zip(0..)
                    .map(|(upvalue, at)| ((file.clone(), upvalue.name), upvalue, function, at)),
            );
        }
        uses
    }

    /// The same, less the names that are declared twice or in a loop, and so do not tell which is meant.
    fn file_variables(self, objects: &[Value]) -> Vec<(VariableName, Upvalue, Value, usize)> {
        let mut uses = self.uses_of_file_variables(objects);
        let (mut meanings, mut ambiguous) = (FxHashMap::default(), FxHashSet::default());
        for (name, upvalue, ..) in &uses {
            let meaning = upvalue.cell().unwrap_or(upvalue.get());
            if *meanings.entry(name.clone()).or_insert(meaning) != meaning {
                ambiguous.insert(name.clone());
            }
        }
        uses.retain(|(name, ..)| !ambiguous.contains(name));
        uses
    }

    /// Notes what is in the heap now, for [`Lua::graft`]. Call it between scripts' calls, before the two runs.
    pub fn mark_live(self) -> Ref {
        let definitions: Vec<_> = self.whole_heap().into_iter().skip(1).filter(|value| value.is_definition()).collect();
        // SAFETY: they are alive.
        unsafe { self.push_list(definitions.into_iter().map(Value::slot)) };
        self.watch_declarations(true);
        self.keep_last()
    }

    /// Undoes [`Lua::mark_live`], if there is to be no graft.
    pub fn abandon_graft(self, live: Ref) {
        self.watch_declarations(false);
        self.release(live);
    }

    /// Grafts the edit onto all that a [`Ref`] reaches, refs included. Each of `roots` is a file's name, a value of its old run
    /// and the same of the new, such as its globals. Afterwards a ref to something of the new run gives what has taken the edit.
    ///
    /// `is_counter` says whether the files that were not edited count up or down under a name.
    pub fn graft(self, live: Ref, roots: &[(&str, [&Ref; 2])], is_counter: &dyn Fn(&str) -> bool) -> Grafted {
        let (watch, objects) = (self.watch_declarations(false), self.whole_heap());
        let (live_objects, _) = self.kept_value(&live).entries();
        self.release(live);
        let outside = live_objects.iter().copied().collect();
        let (files, roots): (Vec<_>, Vec<_>) =
            roots.iter().map(|&(file, pair)| (file, pair.map(|root| self.kept_value(root)))).unzip();
        let [(old, old_referrers), (new, new_referrers)] =
            [0, 1].map(|side| reach(roots.iter().map(|pair| pair[side]), &outside));
        let live_by_old = link(self, &old, &live_objects);

        let mut old_variables = FxHashMap::default();
        for (name, upvalue, function, at) in self.file_variables(&old) {
            let live = live_by_old.get(&function).and_then(|live| live.upvalues().get(at).copied());
            let (_, _, known) = old_variables.entry(name).or_insert((function, upvalue, live));
            *known = known.or(live);
        }
        let mut unused: FxHashMap<_, _> = old_variables.clone();
        for (name, new, ..) in self.uses_of_file_variables(&new) {
            // One that is no longer assigned is a constant, which the compiler may have written into the code.
            if unused.get(&name).is_some_and(|(_, old, _)| old.cell().is_none() || new.cell().is_some()) {
                unused.remove(&name);
            }
        }
        let variables = self
            .file_variables(&new)
            .into_iter()
            .filter_map(|(name, new, user, _)| Some((*old_variables.get(&name)?, user, new)));
        let variables: Vec<_> = variables.collect();
        let held = variables.iter().map(|((_, old, _), _, new)| [old.get(), new.get()]).collect();

        let declared = [&old, &new].map(|objects| watch.declared_among(objects));
        let mut data_files = FxHashMap::default();
        for (file, pair) in files.into_iter().map(Arc::<str>::from).zip(&roots) {
            let data = pair
                .iter()
                .copied()
                .filter(|&root| root.metatable() == Value::NIL && watch.file_of(self, root).is_none());
            data_files.extend(reach(data, &outside).0.into_iter().map(|object| (object, file.clone())));
        }
        let file_of = |object| watch.file_of(self, object).or_else(|| data_files.get(&object).cloned());
        let referrers = [&old_referrers, &new_referrers];
        let pairing = Pairing::new([&declared[0], &declared[1]], roots, held, referrers, file_of);
        let mut merge = Merge::new(self, pairing, live_by_old, is_counter);
        merge.note_losses(unused.into_values().filter_map(|(_, old, live)| Some([old, live?])));
        merge.merge_definitions();
        for ((old_user, old, live), new_user, new) in variables {
            if let Some(live) = live {
                merge.merge_variable([old, new, live], merge.has_same_text([old_user, new_user]));
            }
        }
        merge.merge_successors();
        merge.finish(&objects);
        *self.shared.orphans.borrow_mut() = merge.mark_orphans();
        Grafted { conflicts: merge.conflicts, renamed: merge.pairing.renamed }
    }

    /// Counts what a [`Ref`] reaches of code that is not current. Call it between scripts' calls.
    pub fn count_outdated(self, is_current: impl Fn(&Code) -> bool) -> Outdated {
        let (objects, mut threads, mut running) = (self.whole_heap(), 0, FxHashSet::default());
        let chunks = self.shared.chunks.borrow();
        let is_old = |value: &Value| {
            value.prototype().is_some_and(|prototype| !is_current(&chunks.code(prototype.code_number).code))
        };
        // The host's own hold on each chunk is no script's closure.
        running.extend(chunks.mains().map(|main| self.kept_value(main)));
        for (functions, is_waiting) in objects.iter().map(|object| object.calls()) {
            threads += usize::from(is_waiting && functions.iter().any(is_old));
            running.extend(functions);
        }
        let orphans = self.shared.orphans.take();
        let mut tables: Vec<_> = objects.iter().filter_map(|object| orphans.get(&object.origin())).cloned().collect();
        tables.sort();
        // What lies within one that is named comes right after it.
        tables.dedup_by(|inner, outer| {
            inner.file == outer.file && inner.name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with('.'))
        });
        Outdated {
            tables,
            functions: objects.iter().filter(|object| is_old(object) && !running.contains(object)).count(),
            threads,
        }
    }
}
