//! The three-way merge. "Old" and "new" are fresh runs of the files before and after the edit, and "live" is the heap.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Conflict;
use super::declarations::Declaration;
use super::lists::{self, Length};
use super::object::{Upvalue, Value};
use super::pairing::Pairing;
use super::renames::Named;
use crate::Lua;

/// In fields. A chain of linked nodes would have names without end.
const DEEPEST_NAME: usize = 8;

pub(super) struct Merge<'a> {
    pub lua: Lua<'a>,
    pub pairing: Pairing,
    pub live_by_old: FxHashMap<Value, Value>,
    /// As [`Lua::graft`] takes it.
    is_counter: &'a dyn Fn(&str) -> bool,
    /// What gives way to what, wherever it is referred to.
    pub replacements: FxHashMap<Value, Value>,
    /// They wait for the end, since a variable is met once for each function that uses it.
    assignments: Vec<(Upvalue, Value)>,
    pub conflicts: BTreeSet<(Conflict, String)>,
    /// The old object that each live one stands for: because a top level made it, or as its successor.
    pub merged: FxHashMap<Value, Value>,
    /// By a live table and a key of it: the list whose length that holds.
    pub lengths: FxHashMap<[Value; 2], (Value, usize)>,
    /// By name: first tables, old and new, each with one that the run made and put in its place. That may be another thing
    /// altogether, so in it an edit overrules nothing.
    pub successors: Vec<(Value, [Value; 3])>,
    /// The name of the one that is being merged.
    pub successor_in: Option<Value>,
}

impl<'a> Merge<'a> {
    pub fn new(
        lua: Lua<'a>,
        pairing: Pairing,
        live_by_old: FxHashMap<Value, Value>,
        is_counter: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let (replacements, assignments, conflicts, merged, lengths, successors, successor_in) = Default::default();
        Self {
            lua,
            pairing,
            live_by_old,
            is_counter,
            replacements,
            assignments,
            conflicts,
            merged,
            lengths,
            successors,
            successor_in,
        }
    }

    pub fn live(&self, old: Value) -> Value {
        self.live_by_old.get(&old).copied().unwrap_or(old)
    }

    /// Whether two functions are from the same text, or neither is a function.
    pub fn has_same_text(&self, functions: [Value; 2]) -> bool {
        let chunks = self.lua.shared.chunks.borrow();
        let [old, new] =
            functions.map(|function| function.prototype().map(|own| chunks.code(own.code_number).code.digest()));
        old == new
    }

    fn has_same_code(&self, old: Value, new: Value) -> bool {
        let index = |function: Value| function.prototype().map(|own| own.index);
        self.has_same_text([old, new]) && index(old) == index(new)
    }

    /// A live table stays, so that all that refers to it follows, and takes the edits. So does a function whose text is the
    /// same. Any other gives way to the new one, which is given the live variables.
    pub fn merge_definitions(&mut self) {
        let linked = self.pairing.pairs.iter().filter_map(|&[old, new]| Some([old, new, *self.live_by_old.get(&old)?]));
        let linked: Vec<_> = linked.collect();
        for (&old, &live) in &self.live_by_old {
            live.set_origin(0);
            self.merged.insert(live, old);
        }
        for &[old, new, live] in &linked {
            for Length { key, list, longest, is_true } in lists::contested_lengths(self.lua, [old, new, live]) {
                self.note(Conflict::Length, key);
                self.lengths.extend(is_true.then_some(([live, key], (list, longest))));
            }
            if self.has_same_code(old, new) {
                self.replacements.insert(new, live);
                live.set_origin(new.origin());
            } else {
                self.replacements.insert(live, new);
            }
        }
        for [old, new, live] in linked {
            if new.prototype().is_none() {
                self.merge_table(old, new, live);
            }
            let before: Vec<_> = old.upvalues().into_iter().zip(live.upvalues()).collect();
            for upvalue in new.upvalues() {
                if let Some(&(was, live)) = before.iter().find(|(was, _)| was.name == upvalue.name) {
                    self.merge_variable([was, upvalue, live], self.has_same_text([old, new]));
                }
            }
        }
    }

    pub fn note(&mut self, conflict: Conflict, name: Value) {
        self.conflicts.insert((conflict, name.spelt_as_key()));
    }

    /// What a variable or field is to be given, if the edit changed its first value. That is nil if it had none.
    pub fn outcome(&mut self, name: Value, [old, new, present]: [Value; 3], is_unedited: bool) -> Option<Value> {
        let has_moved = !present.is_like(self.live(old));
        if self.pairing.is_same(old, new) {
            if has_moved && old.is_definition() && old.prototype().is_none() {
                self.follow_to_successor(name, [old, new, present]);
            }
            return None;
        }
        if is_unedited
            && has_moved
            && let (Some(old), Some(new), Some(present)) = (old.as_number(), new.as_number(), present.as_number())
            && name.as_text().is_some_and(|name| (self.is_counter)(&name))
        {
            self.note(Conflict::Counted, name);
            return Some(Value::fraction(present + (new - old)));
        }
        let is_contested = has_moved && !present.is_like(self.live(self.pairing.as_old(new)));
        let is_kept = is_contested && self.successor_in.is_some();
        if is_contested {
            self.note(if is_kept { Conflict::Kept } else { Conflict::Overruled }, name);
        }
        (!is_kept).then_some(new)
    }

    pub fn merge_variable(&mut self, [old, new, live]: [Upvalue; 3], is_unedited: bool) {
        if let Some(value) = self.outcome(new.name, [old, new, live].map(Upvalue::get), is_unedited) {
            self.assignments.push((live, value));
        } else if old.cell().is_none() && !new.get().is_definition() {
            // It may have been worked out from what the run had made by then, or be a buffer or a coroutine that has moved on.
            self.assignments.push((new, live.get()));
        }
        self.replacements.extend(new.cell().zip(live.cell()).filter(|_| old.cell().is_some()));
    }

    /// Notes what the run changed in the tables that are gone, and in `unused` variables. Call it before anything is merged.
    pub fn note_losses(&mut self, unused: impl Iterator<Item = [Upvalue; 2]>) {
        for [old, live] in unused {
            let is_carried = self.pairing.new_by_old.contains_key(&old.get());
            if !live.get().is_like(self.live(old.get())) || (!is_carried && self.has_run_changed(old.get())) {
                self.note(Conflict::Lost, old.name);
            }
        }
        let changed = self.pairing.gone.iter().filter(|gone| self.has_run_changed(gone.value));
        let names: Vec<_> = changed.map(|gone| (Conflict::Lost, gone.declaration.name.clone())).collect();
        self.conflicts.extend(names);
    }

    /// Gives an origin of its own to each live table whose name is gone, by which to tell later if it is still held.
    pub fn mark_orphans(&self) -> FxHashMap<u32, Declaration> {
        let (mut orphans, mut waiting) = (FxHashMap::default(), VecDeque::from(self.pairing.gone.clone()));
        let mut seen: FxHashSet<_> = waiting.iter().map(|gone| gone.value).collect();
        while let Some(gone) = waiting.pop_front() {
            let Some(live) = self.live_by_old.get(&gone.value).filter(|live| live.prototype().is_none()) else {
                continue;
            };
            let is_gone = |field: &Named| !self.pairing.new_by_old.contains_key(&field.value);
            if gone.declaration.name.matches('.').count() < DEEPEST_NAME {
                waiting.extend(gone.fields().filter(|field| is_gone(field) && seen.insert(field.value)));
            }
            live.set_origin(!gone.value.origin() | 1);
            orphans.insert(live.origin(), gone.declaration);
        }
        orphans
    }

    /// Makes the replacements in all of `objects`.
    pub fn finish(&self, objects: &[Value]) {
        for &(variable, value) in &self.assignments {
            variable.set(value);
        }
        for (&[table, key], &(list, longest)) in &self.lengths {
            table.set(self.lua, key, Value::number(list.list_with_holes(self.lua, longest).len()));
        }
        let replaced = |value: Value| self.replacements.get(&value).copied();
        for &object in objects {
            object.replace_references(|value| replaced(value).unwrap_or(value));
            for (key, value) in object.entries().1 {
                if let Some(other) = replaced(key) {
                    object.set(self.lua, key, Value::NIL);
                    object.set(self.lua, other, value);
                }
            }
        }
    }
}
