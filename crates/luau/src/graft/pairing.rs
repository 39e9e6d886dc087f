//! Which of the edited files' definitions stand for which of the old ones', in two fresh runs of their top levels.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::declarations::Declaration;
use super::object::Value;

/// The most pairs of a list's items that are compared for likeness.
const MOST_COMPARED: usize = 100_000;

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
    /// The file of each declaration of both runs.
    declared: FxHashMap<Value, Arc<str>>,
    /// The tables that are paired for their contents alone.
    pub renamed: Vec<[Declaration; 2]>,
}

/// Equal for values with equal plain contents, and for functions with the same body, down to `depth`.
fn fingerprint(value: Value, depth: u32) -> u64 {
    if value.kind() <= ffi::LUA_TSTRING {
        return FxBuildHasher.hash_one(value);
    }
    if depth > 0 && value.prototype().is_some() {
        let held: Vec<_> = value.upvalues().iter().map(|upvalue| fingerprint(upvalue.get(), 0)).collect();
        return FxBuildHasher.hash_one((value.instructions().collect::<Vec<_>>(), value.constants(), held));
    }
    let (list, others) = if depth > 0 { value.entries() } else { Default::default() };
    let entries = list.into_iter().zip(1..).map(|(item, at)| (Value::number(at), item)).chain(others);
    let part = |(key, item)| {
        xxhash_rust::xxh3::xxh3_64_with_seed(&fingerprint(key, 0).to_le_bytes(), fingerprint(item, depth - 1))
    };
    entries.map(part).fold(value.kind() as u64, u64::wrapping_add)
}

fn is_id(key: Value) -> bool {
    key.as_text().is_some_and(|key| key.eq_ignore_ascii_case("id"))
}

/// A table's `id`, if that is plain.
pub(super) fn id_of(value: Value) -> Option<Value> {
    value.entries().1.into_iter().find(|&(key, id)| is_id(key) && !id.is_definition()).map(|(_, id)| id)
}

fn are_others([old, new]: [Option<Value>; 2]) -> bool {
    old.zip(new).is_some_and(|(old, new)| old != new)
}

/// What a table or function is known by when it is edited.
struct Features {
    id: Option<Value>,
    /// Entries and constants, each with how much it counts: a word or an `id` for more than a number.
    parts: Vec<((Value, Value), usize)>,
}

impl Features {
    fn of(value: Value) -> Self {
        let constants = value.constants().into_iter().map(|constant| (Value::NIL, constant));
        let weighed = |part @ (key, value): (Value, Value)| {
            (part, if value.kind() == ffi::LUA_TSTRING || is_id(key) { 32 } else { 1 })
        };
        Self { id: id_of(value), parts: value.entries().1.into_iter().chain(constants).take(32).map(weighed).collect() }
    }

    /// How much the two have in common.
    fn likeness(&self, other: &Self) -> usize {
        let shared = self.parts.iter().filter(|part| other.parts.contains(part));
        if are_others([self.id, other.id]) { 0 } else { shared.map(|(_, weight)| weight).sum() }
    }
}

/// For each item of the new list, the place of the one in the old list that it is, or is an edit of.
pub(super) fn align(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let [old_prints, new_prints] =
        [old, new].map(|list| list.iter().map(|&item| fingerprint(item, 2)).collect::<Vec<_>>());
    let (mut places, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    let mut pair = |places: &mut [Option<usize>], before: usize, after: usize| {
        let is_free = places[after].is_none() && !is_taken[before];
        if is_free {
            (places[after], is_taken[before]) = (Some(before), true);
        }
        is_free
    };
    // The very same definitions; what has not moved, then what has; what is like another; and what stands where another did.
    let mut by_identity: FxHashMap<Value, VecDeque<usize>> = FxHashMap::default();
    for (at, &item) in old.iter().enumerate().filter(|(_, item)| item.is_definition()) {
        by_identity.entry(item).or_default().push_back(at);
    }
    for (after, item) in new.iter().enumerate() {
        if let Some(before) = by_identity.get_mut(item).and_then(VecDeque::pop_front) {
            pair(&mut places, before, after);
        }
    }
    for at in (0..new.len()).filter(|&at| old.len() == new.len() && old_prints[at] == new_prints[at]) {
        pair(&mut places, at, at);
    }
    let mut by_print: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    for (at, &print) in old_prints.iter().enumerate() {
        by_print.entry(print).or_default().push_back(at);
    }
    for (after, print) in new_prints.iter().enumerate() {
        while places[after].is_none()
            && let Some(before) = by_print.get_mut(print).and_then(VecDeque::pop_front)
        {
            pair(&mut places, before, after);
        }
    }
    let mut old_left: Vec<_> = (0..old.len()).map(Some).collect();
    places.iter().flatten().for_each(|&before| old_left[before] = None);
    let old_left: Vec<_> = old_left.into_iter().flatten().collect();
    let new_left: Vec<_> = (0..new.len()).filter(|&at| places[at].is_none()).collect();
    if old_left.len() * new_left.len() <= MOST_COMPARED {
        let [old_left, new_left] = [(old_left, old), (new_left, new)]
            .map(|(left, list)| left.into_iter().map(|at| (at, Features::of(list[at]))).collect::<Vec<_>>());
        let all = old_left
            .iter()
            .flat_map(|(before, old)| new_left.iter().map(move |(after, new)| (old.likeness(new), *before, *after)));
        let mut alike: Vec<_> = all.filter(|&(likeness, ..)| likeness > 0).collect();
        alike.sort_by_key(|&(likeness, ..)| std::cmp::Reverse(likeness));
        for (_, before, after) in alike {
            pair(&mut places, before, after);
        }
    }
    // One that is taken out at the front and one that is added at the back are two things.
    for after in 0..new.len() {
        let before = after.checked_sub(1).map_or(Some(0), |last| Some(places[last]? + 1));
        if let Some(before) =
            before.filter(|&before| before < old.len() && !are_others([old[before], new[after]].map(id_of)))
        {
            pair(&mut places, before, after);
        }
    }
    places
}

impl Pairing {
    /// Pairs what is declared under the same name, then the `roots`, and follows equal names from those and from what
    /// variables have `held`. Last it looks for declarations that were only renamed.
    pub fn new(
        declared @ [old, new]: [&[(Declaration, Value)]; 2],
        roots: Vec<[Value; 2]>,
        held: Vec<[Value; 2]>,
        referrers: [&Referrers; 2],
    ) -> Self {
        let is_own = |&(value, &count): &(&Value, &usize)| count == 1 && value.kind() == ffi::LUA_TTABLE;
        let mut pairing = Self {
            own_tables: referrers[0].iter().filter(is_own).map(|(&value, _)| value).collect(),
            declared: old.iter().chain(new).map(|(name, value)| (*value, name.file.clone())).collect(),
            ..Self::default()
        };
        let by_name: FxHashMap<_, _> = old.iter().map(|(name, value)| (name, *value)).collect();
        let named = new.iter().filter_map(|(name, new)| Some([*by_name.get(name)?, *new]));
        pairing.follow(named.chain(roots).collect(), held, referrers);
        let renamed = pairing.find_renamed(declared);
        pairing.follow(renamed, Vec::new(), referrers);
        pairing
    }

    /// The declarations that are left over on both sides, where one of each has the same contents and those are not nothing.
    fn find_renamed(&mut self, sides: [&[(Declaration, Value)]; 2]) -> Vec<[Value; 2]> {
        let is_telling = |value: Value| value.prototype().is_some() || value.entries() != Default::default();
        let [old, new] = [(sides[0], &self.new_by_old), (sides[1], &self.old_by_new)].map(|(side, paired)| {
            let left = side.iter().filter(|(_, value)| !paired.contains_key(value) && is_telling(*value));
            left.map(|(name, value)| ((&name.file, fingerprint(*value, 2)), name, *value)).collect::<Vec<_>>()
        });
        let mut pairs = Vec::new();
        for (print, from, before) in &old {
            let [twins, matches] =
                [&old, &new].map(|side| side.iter().filter(|(other, ..)| other == print).collect::<Vec<_>>());
            if let ([_], [(_, to, after)]) = (&twins[..], &matches[..]) {
                pairs.push([*before, *after]);
                self.renamed.extend(before.prototype().is_none().then(|| [(*from).clone(), (*to).clone()]));
            }
        }
        pairs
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
                if self.declared.get(&old).zip(self.declared.get(&new)).is_none_or(|(old, new)| old != new) {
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
