//! Merging what tables hold: their keys, their lists, and the tables that the run has put in place of first ones.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Conflict;
use super::alignment::id_of;
use super::lists::{self, Item};
use super::merge::Merge;
use super::object::Value;

impl Merge<'_> {
    pub fn merge_table(&mut self, old: Value, new: Value, live: Value) {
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
            let is_gone = !self.pairing.new_by_old.contains_key(&was);
            if is_gone
                && was.is_collection()
                && self.pairing.is_own_table(was)
                && present.is_collection()
                && holds_more()
            {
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
                && let Some(id) = id_of(first).filter(|_| self.has_run_changed(first))
            {
                self.note(Conflict::Dropped, id);
            }
        }
    }

    /// For a first table that the run has put something else in place of. A table that the run made takes an edit within that.
    pub fn follow_to_successor(&mut self, name: Value, tables @ [old, new, present]: [Value; 3]) {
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
        let present = table.get(self.lua, key);
        if present != value && Some(&present) != self.replacements.get(&value) {
            table.set(self.lua, key, value);
            if let Some(name) = self.successor_in {
                self.note(Conflict::Followed, name);
            }
        }
    }

    /// Whether the run has changed a first table, or one that is that one's alone.
    pub fn has_run_changed(&self, old: Value) -> bool {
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
}
