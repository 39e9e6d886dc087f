//! Which items of one list are which of another's, going by what they hold.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use mlua::ffi;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::object::Value;

/// The most pairs of a list's items that are compared for likeness.
const MOST_COMPARED: usize = 100_000;

/// Equal for values with equal plain contents, and for functions with the same body, down to `depth`.
pub(super) fn fingerprint(value: Value, depth: u32) -> u64 {
    if value.kind() <= ffi::LUA_TSTRING {
        return FxBuildHasher.hash_one(value);
    }
    if depth > 0 && value.prototype().is_some() {
        let held: Vec<_> = value.upvalues().iter().map(|upvalue| fingerprint(upvalue.get(), 0)).collect();
        return FxBuildHasher.hash_one((value.instructions().collect::<Vec<_>>(), value.constants(), held));
    }
    let entries = if depth > 0 { value.all_entries() } else { Vec::new() };
    let part = |(key, item)| {
        xxhash_rust::xxh3::xxh3_64_with_seed(&fingerprint(key, 0).to_le_bytes(), fingerprint(item, depth - 1))
    };
    entries.into_iter().map(part).fold(value.kind() as u64, u64::wrapping_add)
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
    for (after, &item) in new.iter().enumerate() {
        let before = after.checked_sub(1).map_or(Some(0), |last| Some(places[last]? + 1));
        if let Some(before) = before.filter(|&before| before < old.len() && !are_others([old[before], item].map(id_of)))
        {
            pair(&mut places, before, after);
        }
    }
    places
}
