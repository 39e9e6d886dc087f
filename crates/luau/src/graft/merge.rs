//! The three-way merge. "Old" and "new" are fresh runs of the files before and after the edit, and "live" is the heap.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Conflict;
use super::declarations::Declaration;
use super::lists;
use super::object::{Upvalue, Value};
use super::pairing::Pairing;
use crate::Lua;

pub(super) struct Merge<'a> {
    lua: Lua<'a>,
    pub pairing: Pairing,
    live_by_old: FxHashMap<Value, Value>,
    /// As [`Lua::graft`] takes it.
    is_counter: &'a dyn Fn(&str) -> bool,
    /// What gives way to what, wherever it is referred to.
    replacements: FxHashMap<Value, Value>,
    /// They wait for the end, since a variable is met once for each function that uses it.
    assignments: Vec<(Upvalue, Value)>,
    pub conflicts: BTreeSet<(Conflict, String)>,
    /// The live tables that are spoken for: those that a top level made, and others that have taken an edit.
    merged: FxHashSet<Value>,
    /// By a live table and a key of it: the list whose length that holds.
    lengths: FxHashMap<[Value; 2], (Value, usize)>,
}

impl<'a> Merge<'a> {
    pub fn new(
        lua: Lua<'a>,
        pairing: Pairing,
        live_by_old: FxHashMap<Value, Value>,
        is_counter: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let (replacements, assignments, conflicts, merged, lengths) = Default::default();
        Self { lua, pairing, live_by_old, is_counter, replacements, assignments, conflicts, merged, lengths }
    }

    fn live(&self, old: Value) -> Value {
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
        for live in self.live_by_old.values() {
            live.set_origin(0);
            self.merged.insert(*live);
        }
        for &[old, new, live] in &linked {
            self.lengths.extend(lists::edited_lengths(self.lua, [old, new, live]));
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

    /// What a variable or field is to be given, if the edit changed its first value.
    fn outcome(&mut self, name: Value, [old, new, present]: [Value; 3], is_unedited: bool) -> Option<Value> {
        let has_moved = !present.is_like(self.live(old));
        if self.pairing.is_same(old, new) {
            if has_moved && self.pairing.is_own_table(old) && self.pairing.differs_within(old, new) {
                self.merge_into_successor(name, [old, new, present]);
            }
            return None;
        }
        if is_unedited
            && has_moved
            && let (Some(old), Some(new), Some(present)) = (old.as_number(), new.as_number(), present.as_number())
            && let Some(name) = name.as_text().filter(|name| (self.is_counter)(name))
        {
            self.conflicts.insert((Conflict::Counted, name));
            return Some(Value::fraction(present + (new - old)));
        }
        if has_moved && !present.is_like(self.live(self.pairing.as_old(new))) {
            self.conflicts.insert((Conflict::Overruled, name.spelt_as_key()));
        }
        Some(new)
    }

    /// For an edit within a table that the run has put something else in place of. One that the run made takes the edit.
    fn merge_into_successor(&mut self, name: Value, [old, new, present]: [Value; 3]) {
        self.conflicts.insert((Conflict::Replaced, name.spelt_as_key()));
        if present.is_definition()
            && present.prototype().is_none()
            && present.origin() == 0
            && self.merged.insert(present)
        {
            self.merge_table(old, new, present);
        }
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

    fn merge_table(&mut self, old: Value, new: Value, live: Value) {
        self.merge_entries(old, new, live);
        if !self.pairing.is_same(old.metatable(), new.metatable()) {
            live.set_metatable(new.metatable());
        }
        if old.is_frozen() != new.is_frozen() {
            live.set_frozen(new.is_frozen());
        }
    }

    /// `old` or `new` may be nil, which has none.
    fn merge_entries(&mut self, old: Value, new: Value, live: Value) {
        let ((old_list, mut removed), (new_list, mut wanted)) = (old.entries(), new.entries());
        // A list that runs on into other numbers is a table by number, whose entries must not move.
        if removed.iter().chain(&wanted).any(|(key, _)| key.as_number().is_some()) {
            removed.extend((1..).map(Value::number).zip(old_list));
            wanted.extend((1..).map(Value::number).zip(new_list));
        } else if old_list.len() != new_list.len()
            || old_list.iter().zip(&new_list).any(|(&old, &new)| !self.pairing.is_same(old, new))
        {
            self.merge_list(&old_list, &new_list, live);
        }
        let mut removed: FxHashMap<_, _> = removed.into_iter().collect();
        let is_unedited = old.origin() == new.origin();
        for (key, value) in wanted {
            let old_key = self.pairing.as_old(key);
            let (was, key) = (removed.remove(&old_key), self.live_by_old.get(&old_key).copied().unwrap_or(key));
            let present = live.get(self.lua, key);
            match was {
                // As in `lists[name] = lists[name] or {}`, which in the run found one there.
                None if value.is_collection() && present.is_collection() && !self.pairing.is_paired(value) => {
                    self.merge_entries(Value::NIL, value, present);
                    self.replacements.insert(value, present);
                }
                None => live.set(self.lua, key, value),
                Some(_) if self.lengths.contains_key(&[live, key]) => {}
                Some(was) => {
                    if let Some(value) = self.outcome(key, [was, value, present], is_unedited) {
                        live.set(self.lua, key, value);
                    }
                }
            }
        }
        for (key, was) in removed {
            let (key, present) = (self.live(key), live.get(self.lua, self.live(key)));
            let holds_more = || {
                let own: FxHashSet<_> = was.references().into_iter().map(|held| self.live(held)).collect();
                present.references().iter().any(|held| *held != Value::NIL && !own.contains(held))
            };
            if was.is_collection() && self.pairing.is_own_table(was) && present.is_collection() && holds_more() {
                self.merge_entries(was, Value::NIL, present);
            } else {
                live.set(self.lua, key, Value::NIL);
            }
        }
    }

    fn merge_list(&self, old: &[Value], new: &[Value], live: Value) {
        let present = live.list_with_holes(self.lua, old.len());
        let was: Vec<_> = old.iter().map(|&item| self.live(item)).collect();
        let merged = lists::merged(&self.pairing, [old, new], &was, &present);
        for at in 0..present.len().max(merged.len()) {
            live.set(self.lua, Value::number(at + 1), merged.get(at).copied().unwrap_or(Value::NIL));
        }
    }

    /// Gives an origin of its own to each live table whose declaration is gone, by which to tell later if it is still held.
    pub fn mark_orphans(&self, declared: Vec<(Declaration, Value)>) -> FxHashMap<u32, Declaration> {
        let mut orphans = FxHashMap::default();
        for (declaration, old) in declared.into_iter().filter(|(_, old)| !self.pairing.new_by_old.contains_key(old)) {
            if let Some(live) = self.live_by_old.get(&old).filter(|live| live.prototype().is_none()) {
                live.set_origin(!old.origin() | 1);
                orphans.insert(live.origin(), declaration);
            }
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
