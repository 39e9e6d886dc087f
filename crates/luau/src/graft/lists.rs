//! Making an edit's insertions, removals and changes in a list as the run has left it.

use mlua::ffi;
use rustc_hash::{FxHashMap, FxHashSet};

use super::alignment::{align, id_of};
use super::object::Value;
use super::pairing::Pairing;
use crate::Lua;

/// How many items a queue is looked at for having lost from its front.
const MOST_SERVED: usize = 64;

fn are_figures(list: &[Value]) -> bool {
    list.iter().all(|item| item.kind() < ffi::LUA_TSTRING)
}

/// For a list of figures and flags that is as long as it was. They mean what their places do, unless they have plainly
/// been shuffled, or moved up as in a queue.
fn places_of_figures(was: &[Value], present: &[Value]) -> Vec<Option<usize>> {
    let unmoved = was.iter().zip(present).filter(|(was, present)| was == present).count();
    let is_telling = |run: &[Value]| {
        let mut numbers = run.iter().filter_map(|item| item.as_number()).filter(|&number| number != 0.0);
        numbers.next().is_some_and(|first| numbers.any(|number| number != first))
    };
    let has_moved_up = |&by: &usize| present.starts_with(&was[by..]) && is_telling(&was[by..]);
    if let Some(by) = (1..(was.len() - unmoved).min(MOST_SERVED)).find(has_moved_up) {
        return (0..was.len()).map(|before| before.checked_sub(by)).collect();
    }
    let now: FxHashMap<_, _> = present.iter().zip(0..).collect();
    let is_shuffled = now.len() == was.len() && now.keys().copied().collect::<FxHashSet<_>>() == was.iter().collect();
    (0..was.len()).map(|before| Some(if is_shuffled { now[&was[before]] } else { before })).collect()
}

/// Where each of a list's first items is now, unless the run has taken it out. One that was overwritten keeps its place.
fn places(was: &[Value], present: &[Value]) -> Vec<Option<usize>> {
    let (is_as_long, mut places) = (was.len() == present.len(), vec![None; was.len()]);
    if is_as_long && are_figures(was) {
        return places_of_figures(was, present);
    }
    let mut is_taken = vec![false; present.len()];
    for (now, before) in align(was, present).into_iter().enumerate() {
        let stands_for = |&before: &usize| {
            was[before] == present[now]
                || (is_as_long && was[before].is_definition())
                || share_an_id(was[before], present[now])
        };
        if let Some(before) = before.filter(stands_for) {
            (places[before], is_taken[now]) = (Some(now), true);
        }
    }
    let mut next = 0;
    for (item, place) in was.iter().zip(&mut places) {
        let may_be_overwritten = !item.is_definition() && (is_as_long || item.kind() < ffi::LUA_TSTRING);
        if place.is_none() && may_be_overwritten && is_taken.get(next) == Some(&false) {
            (*place, is_taken[next]) = (Some(next), true);
        }
        next = place.map_or(next, |now| now + 1);
    }
    places
}

/// A field that holds the length of a list in both runs of a top level.
pub(super) struct Length {
    pub key: Value,
    /// The live one, and the longer of its first lengths.
    pub list: Value,
    pub longest: usize,
    /// It does in the heap too.
    pub is_true: bool,
}

/// Those in a table, for its own list or one in it, where the edit and the run have both changed that length.
pub(super) fn contested_lengths(lua: Lua, tables @ [old, ..]: [Value; 3]) -> Vec<Length> {
    let (_, named) = old.entries();
    let under = |key: Value| tables.map(|table| table.get(lua, key));
    let is_edited = |&(key, was): &(Value, Value)| was.as_number().is_some() && under(key)[1] != was;
    let length_under = |(key, _): (Value, Value)| {
        let mut lists = [tables].into_iter().chain(named.iter().map(|&(key, _)| under(key)));
        lists.find_map(|[old, new, list]| {
            let ([before, after], counts) = ([old, new].map(|list| list.entries().0.len()), under(key));
            let now = list.list_with_holes(lua, before);
            let is_contested = list.is_definition() && (now.len() != before || now.contains(&Value::NIL));
            let is_true = counts[2] == Value::number(now.len());
            (is_contested && counts[..2] == [before, after].map(Value::number)).then_some(Length {
                key,
                list,
                longest: before.max(after),
                is_true,
            })
        })
    };
    named.iter().copied().filter(is_edited).filter_map(length_under).collect()
}

/// In a merged list.
#[derive(Clone, Copy)]
pub(super) enum Item {
    /// Only the edit or the run has it.
    Plain(Value),
    /// As it was, as it is edited, and as the run has it.
    Carried([Value; 3]),
}

impl Item {
    /// As it was, if all three have it.
    pub fn first(&self) -> Option<Value> {
        if let Self::Carried([first, ..]) = *self { Some(first) } else { None }
    }
}

/// Whether two tables have one `id`.
fn share_an_id(a: Value, b: Value) -> bool {
    id_of(a).is_some_and(|id| Some(id) == id_of(b))
}

/// `was` is `old`, with the live objects in place of their fresh copies.
pub(super) fn merged(pairing: &Pairing, [old, new]: [&[Value]; 2], was: &[Value], present: &[Value]) -> Vec<Item> {
    if present == was {
        return new.iter().copied().map(Item::Plain).collect();
    }
    let places = places(was, present);
    if old.len() == new.len() && are_figures(old) && places.iter().copied().eq((0..old.len()).map(Some)) {
        let item = |(at, &now)| new.get(at).map_or(Item::Plain(now), |&new| Item::Carried([old[at], new, now]));
        return present.iter().enumerate().map(item).collect();
    }
    let (mut sources, mut kept) =
        (align(old, &new.iter().map(|&item| pairing.as_old(item)).collect::<Vec<_>>()), FxHashSet::default());
    // A definition is an edit of no other than the one that it is paired with.
    for (source, &item) in sources.iter_mut().zip(new).filter(|(_, item)| item.is_definition()) {
        *source = source.filter(|&before| !old[before].is_definition() || pairing.is_same(old[before], item));
    }
    // What the edit has put in another order takes the same places in that order.
    let mut homes: Vec<_> = sources.iter().flatten().filter_map(|&before| places[before]).collect();
    if !sources.iter().flatten().is_sorted() {
        homes.sort_unstable();
    }
    let mut homes = homes.into_iter();
    let kept_until = sources.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    // For each present item, what it becomes and what is put after it; and first, what goes before them all.
    let mut slots: Vec<_> =
        [Vec::new()].into_iter().chain(present.iter().map(|&item| vec![Item::Plain(item)])).collect();
    let mut after = 0;
    for (&item, source) in new[..kept_until].iter().zip(&sources) {
        match source.map(|before| (before, places[before])) {
            None => slots[after].push(Item::Plain(item)),
            Some((_, None)) => {}
            Some((before, Some(now))) => {
                after = homes.next().unwrap_or(now) + 1;
                kept.insert(now);
                slots[after][0] = Item::Carried([old[before], item, present[now]]);
            }
        }
    }
    // Another thing that the run has put in a removed item's place is the run's own.
    let goes_with = |first: Value, now: Value| first == now || are_figures(&[now]) || share_an_id(first, now);
    let removed = was.iter().zip(places).filter_map(|(&first, now)| now.filter(|&now| goes_with(first, present[now])));
    for now in removed.filter(|now| !kept.contains(now)) {
        slots[now + 1].remove(0);
    }
    slots.into_iter().flatten().chain(new[kept_until..].iter().copied().map(Item::Plain)).collect()
}
