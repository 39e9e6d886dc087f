//! Which of the edited files' definitions stand for which of the old ones', in two fresh runs of their top levels.

use std::collections::VecDeque;
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::{FxHashMap, FxHashSet};

use super::alignment::align;
use super::declarations::Declaration;
use super::object::Value;
use super::renames::{Named, find_renamed};

/// Each object of one run, with how many times it is referred to.
pub(super) type Referrers = FxHashMap<Value, usize>;

#[derive(Default)]
pub(super) struct Pairing {
    /// Old and new, in the order found.
    pub pairs: Vec<[Value; 2]>,
    pub old_by_new: FxHashMap<Value, Value>,
    pub new_by_old: FxHashMap<Value, Value>,
    /// The old tables that only one thing refers to.
    own_tables: FxHashSet<Value>,
    /// Of both runs.
    declared: FxHashMap<Value, Declaration>,
    /// The tables that are paired for their contents alone.
    pub renamed: Vec<[Declaration; 2]>,
    /// The old run's locals and fields that nothing in the new one stands for.
    pub gone: Vec<Named>,
}

impl Pairing {
    /// Pairs what is declared under the same name, then the `roots`, and follows equal names from those and from what
    /// variables have `held`. Last it looks for locals, and then fields, that were only renamed.
    pub fn new(
        declared @ [old, new]: [&[Named]; 2],
        roots: Vec<[Value; 2]>,
        held: Vec<[Value; 2]>,
        referrers: [&Referrers; 2],
        file_of: impl Fn(Value) -> Option<Arc<str>>,
    ) -> Self {
        let is_own = |&(value, &count): &(&Value, &usize)| count == 1 && value.kind() == ffi::LUA_TTABLE;
        let mut pairing = Self {
            own_tables: referrers[0].iter().filter(is_own).map(|(&value, _)| value).collect(),
            declared: old.iter().chain(new).map(|named| (named.value, named.declaration.clone())).collect(),
            ..Self::default()
        };
        let by_name: FxHashMap<_, _> = old.iter().map(|named| (&named.declaration, named.value)).collect();
        let named = new.iter().filter_map(|named| Some([*by_name.get(&named.declaration)?, named.value]));
        pairing.follow(named.chain(roots).collect(), held, referrers);
        pairing.follow_renames(declared, referrers);
        let [old, new] = [0, 1].map(|side| [declared[side], &pairing.unpaired_fields(side, &file_of)].concat());
        pairing.follow_renames([&old, &new], referrers);
        pairing.gone = old.into_iter().filter(|named| !pairing.new_by_old.contains_key(&named.value)).collect();
        pairing
    }

    fn paired_on(&self, side: usize) -> &FxHashMap<Value, Value> {
        [&self.new_by_old, &self.old_by_new][side]
    }

    fn follow_renames(&mut self, sides: [&[Named]; 2], referrers: [&Referrers; 2]) {
        let left = [0, 1]
            .map(|side| sides[side].iter().filter(|named| !self.paired_on(side).contains_key(&named.value)).collect());
        let mut pairs = Vec::new();
        for both @ [old, new] in find_renamed(left) {
            pairs.push([old.value, new.value]);
            self.renamed.extend(old.value.prototype().is_none().then(|| both.map(|named| named.declaration.clone())));
        }
        self.follow(pairs, Vec::new(), referrers);
    }

    /// The tables of one run that have no local and no pair, by the names under which paired tables hold them.
    fn unpaired_fields(&self, side: usize, file_of: impl Fn(Value) -> Option<Arc<str>>) -> Vec<Named> {
        let (mut fields, mut seen) = (Vec::new(), FxHashSet::default());
        for pair @ [old, new] in &self.pairs {
            for (key, value) in pair[side].named_tables() {
                let is_unpaired = !self.paired_on(side).contains_key(&value) && !self.declared.contains_key(&value);
                // An unedited module's list of listeners is made by whichever file first needs it.
                let is_borrowed = || old.origin() == new.origin() && value.is_collection();
                if is_unpaired
                    && !is_borrowed()
                    && let Some(file) = file_of(value)
                    && seen.insert(value)
                {
                    let holder = self.declared.get(&pair[side]).map(|holder| format!("{}.", holder.name));
                    let declaration = Declaration { file, name: holder.unwrap_or_default() + &key };
                    fields.push(Named { declaration, value, holder: Some(*old) });
                }
            }
        }
        fields
    }

    /// Takes two definitions to be one, unless either is spoken for.
    fn add(&mut self, pair @ [old, new]: [Value; 2]) -> bool {
        let is_free = !self.new_by_old.contains_key(&old) && !self.old_by_new.contains_key(&new);
        if is_free {
            self.pairs.push(pair);
            self.new_by_old.insert(old, new);
            self.old_by_new.insert(new, old);
        }
        is_free
    }

    /// An object with several names may have lost one to another, as when a default is changed from one constant to the
    /// next, so a name counts last unless it is the only one of the old or the new, or a function's own.
    fn follow(
        &mut self,
        mut certain: Vec<[Value; 2]>,
        mut found: Vec<[Value; 2]>,
        [old_side, new_side]: [&Referrers; 2],
    ) {
        let are_alike = |&[old, new]: &[Value; 2]| {
            old.is_definition()
                && new.is_definition()
                && old.kind() == new.kind()
                && old_side.contains_key(&old)
                && new_side.contains_key(&new)
        };
        let (mut sure, mut unsure) = (VecDeque::new(), VecDeque::new());
        certain.retain(|pair| are_alike(pair) && self.add(*pair));
        found.extend(certain.into_iter().flat_map(|[old, new]| self.members(old, new)));
        loop {
            for pair @ [old, new] in found.drain(..).filter(are_alike) {
                let is_sure = match old.function_name().zip(new.function_name()) {
                    Some((old, new)) => old == new,
                    None => old_side[&old] == 1 || new_side[&new] == 1,
                };
                // Two that a file declares under other names are two things, even if one has taken the other's place.
                if self.declared.get(&old).zip(self.declared.get(&new)).is_none_or(|(old, new)| old.file != new.file) {
                    if is_sure { &mut sure } else { &mut unsure }.push_back(pair);
                }
            }
            let Some(pair @ [old, new]) = sure.pop_front().or_else(|| unsure.pop_front()) else { return };
            if self.add(pair) {
                found = self.members(old, new);
            }
        }
    }

    /// What two definitions hold under the same name.
    fn members(&self, old: Value, new: Value) -> Vec<[Value; 2]> {
        let with_upvalues = |value: Value| {
            let (list, mut named) = value.entries();
            named.extend(value.upvalues().iter().map(|upvalue| (upvalue.name, upvalue.get())));
            (list, named)
        };
        let ((old_list, old_named), (new_list, new_named)) = (with_upvalues(old), with_upvalues(new));
        let old_list: Vec<_> = old_list.into_iter().filter(|item| !self.new_by_old.contains_key(item)).collect();
        let new_list: Vec<_> = new_list.into_iter().filter(|&item| !self.is_paired(item)).collect();
        let listed = align(&old_list, &new_list)
            .into_iter()
            .zip(new_list)
            .filter_map(|(before, item)| Some([old_list[before?], item]));
        let by_key: FxHashMap<_, _> = old_named.iter().copied().collect();
        let named = new_named.iter().filter_map(|&(key, value)| Some([*by_key.get(&self.as_old(key))?, value]));
        let mut members: Vec<_> = listed.chain(named).chain([[old.metatable(), new.metatable()]]).collect();
        // Keys that are definitions, as in a set of listeners, have no name to go by.
        let [old_keys, new_keys] = [&old_named, &new_named]
            .map(|named| named.iter().filter(|(key, _)| key.is_definition()).collect::<Vec<_>>());
        let old_keys: Vec<_> = old_keys.into_iter().filter(|(key, _)| !self.new_by_old.contains_key(key)).collect();
        let new_keys: Vec<_> = new_keys.into_iter().filter(|(key, _)| !self.old_by_new.contains_key(key)).collect();
        let keys_of = |entries: &[&(Value, Value)]| entries.iter().map(|(key, _)| *key).collect::<Vec<_>>();
        for (before, &&(key, value)) in align(&keys_of(&old_keys), &keys_of(&new_keys)).into_iter().zip(&new_keys) {
            members
                .extend(before.into_iter().flat_map(|before| [[old_keys[before].0, key], [old_keys[before].1, value]]));
        }
        members
    }

    pub fn as_old(&self, new: Value) -> Value {
        self.old_by_new.get(&new).copied().unwrap_or(new)
    }

    pub fn is_paired(&self, new: Value) -> bool {
        self.old_by_new.contains_key(&new)
    }

    pub fn is_own_table(&self, old: Value) -> bool {
        self.own_tables.contains(&old)
    }

    /// Whether the edit changed what a table holds, or what the tables that are its alone do.
    pub fn differs_within(&self, old: Value, new: Value) -> bool {
        let mut waiting = vec![[old, new]];
        while let Some([old, new]) = waiting.pop() {
            let mut before: FxHashMap<_, _> = old.all_entries().into_iter().collect();
            for (key, value) in new.all_entries() {
                match before.remove(&self.as_old(key)).filter(|&was| self.is_same(was, value)) {
                    Some(was) => waiting.extend(self.is_own_table(was).then_some([was, value])),
                    None => return true,
                }
            }
            if !before.is_empty() {
                return true;
            }
        }
        false
    }

    /// Whether the edit left a value as it was, apart from what it holds.
    pub fn is_same(&self, old: Value, new: Value) -> bool {
        old.is_like(self.as_old(new))
    }
}
