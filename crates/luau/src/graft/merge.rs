//! The three-way merge. "Old" and "new" are fresh runs of the files before and after the edit, and "live" is the heap.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Conflict;
use super::declarations::Declaration;
use super::lists::{self, Item, Length};
use super::object::{Upvalue, Value};
use super::pairing::{self, Pairing};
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
    /// The old object that each live one stands for: because a top level made it, or as its successor.
    merged: FxHashMap<Value, Value>,
    /// By a live table and a key of it: the list whose length that holds.
    lengths: FxHashMap<[Value; 2], (Value, usize)>,
    /// By name: first tables, old and new, each with one that the run made and put in its place. That may be another thing
    /// altogether, so in it an edit overrules nothing.
    successors: Vec<(Value, [Value; 3])>,
    /// The name of the one that is being merged.
    successor_in: Option<Value>,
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

    fn note(&mut self, conflict: Conflict, name: Value) {
        self.conflicts.insert((conflict, name.spelt_as_key()));
    }

    /// What a variable or field is to be given, if the edit changed its first value. That is nil if it had none.
    fn outcome(&mut self, name: Value, [old, new, present]: [Value; 3], is_unedited: bool) -> Option<Value> {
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

    /// For a first table that the run has put something else in place of. A table that the run made takes an edit within that.
    fn follow_to_successor(&mut self, name: Value, tables @ [old, new, present]: [Value; 3]) {
        if present.is_open_table() && present.origin() == 0 && !self.merged.contains_key(&present) {
            self.merged.insert(present, old);
            self.successors.push((self.successor_in.unwrap_or(name), tables));
        } else if self.merged.get(&present) != Some(&old)
            && self.pairing.is_own_table(old)
            && self.pairing.differs_within(old, new)
        {
            self.note(Conflict::Kept, name);
        }
    }

    /// Call once all else is merged.
    pub fn merge_successors(&mut self) {
        while let Some((name, [old, new, present])) = self.successors.pop() {
            self.successor_in = Some(name);
            self.merge_entries(old, new, present);
        }
    }

    /// Even a write that changes nothing can move a table's entries.
    fn write(&mut self, table: Value, key: Value, value: Value) {
        if table.get(self.lua, key) != self.replacements.get(&value).copied().unwrap_or(value) {
            table.set(self.lua, key, value);
            if let Some(name) = self.successor_in {
                self.note(Conflict::Followed, name);
            }
        }
    }

    /// Whether the run has changed a first table, or one that is that one's alone.
    fn has_run_changed(&self, old: Value) -> bool {
        let mut waiting = vec![old];
        while let Some(old) = waiting.pop() {
            let [before, now] = [old, self.live(old)].map(Value::all_entries);
            let differs =
                |&(key, was): &(Value, Value)| !self.live(old).get(self.lua, self.live(key)).is_like(self.live(was));
            if before.len() != now.len() || before.iter().any(differs) {
                return true;
            }
            waiting.extend(before.iter().map(|&(_, held)| held).filter(|&held| self.pairing.is_own_table(held)));
        }
        false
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
        } else if !(old_list.is_empty() && new_list.is_empty()) {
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
                Some(_) if self.lengths.contains_key(&[live, key]) => {}
                was => {
                    if let Some(value) = self.outcome(key, [was.unwrap_or(Value::NIL), value, present], is_unedited) {
                        self.write(live, key, value);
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
            } else if let Some(nil) = self.outcome(key, [was, Value::NIL, present], is_unedited) {
                self.write(live, key, nil);
            }
        }
    }

    fn merge_list(&mut self, old: &[Value], new: &[Value], live: Value) {
        let present = live.list_with_holes(self.lua, old.len());
        let was: Vec<_> = old.iter().map(|&item| self.live(item)).collect();
        let is_same = old.len() == new.len() && old.iter().zip(new).all(|(&old, &new)| self.pairing.is_same(old, new));
        let is_edited_within =
            |(&old, &new): (&Value, &Value)| self.pairing.is_own_table(old) && self.pairing.differs_within(old, new);
        if is_same && (present == was || !old.iter().zip(new).any(is_edited_within)) {
            return;
        }
        let merged = lists::merged(&self.pairing, [old, new], &was, &present);
        // Its items may be copies, of which nothing tells whose.
        if let Some(name) = self.successor_in.filter(|_| is_same) {
            let carried: FxHashSet<_> = merged.iter().filter_map(Item::first).collect();
            if old.iter().zip(new).any(|pair| !carried.contains(pair.0) && is_edited_within(pair)) {
                self.note(Conflict::Kept, name);
            }
        }
        for at in 0..present.len().max(merged.len()) {
            let key = Value::number(at + 1);
            let value = match merged.get(at) {
                Some(&Item::Plain(value)) => value,
                // What the run has taken out stays out.
                Some(Item::Carried([.., now])) if *now == Value::NIL => Value::NIL,
                Some(&Item::Carried(versions @ [.., now])) => self.outcome(key, versions, false).unwrap_or(now),
                None => Value::NIL,
            };
            self.write(live, key, value);
        }
        for &first in old {
            if !self.pairing.new_by_old.contains_key(&first)
                && let Some(id) = pairing::id_of(first).filter(|_| self.has_run_changed(first))
            {
                self.note(Conflict::Dropped, id);
            }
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
