//! Telling a table or function that was only renamed, by its contents.

use rustc_hash::FxHashMap;

use super::alignment::fingerprint;
use super::declarations::Declaration;
use super::object::Value;

pub(super) type Named = (Declaration, Value);

/// Of those that are left over in the old run and in the new, each two of a file that alone have the same contents, unless those
/// are nothing.
pub(super) fn find_renamed(sides: [Vec<&Named>; 2]) -> Vec<[&Named; 2]> {
    let is_telling = |value: Value| value.prototype().is_some() || value.entries() != Default::default();
    let print = |(name, value): &Named| (name.file.clone(), fingerprint(*value, 2));
    let mut alike: FxHashMap<_, [Vec<&Named>; 2]> = FxHashMap::default();
    for (side, all) in sides.iter().enumerate() {
        for &named in all.iter().filter(|(_, value)| is_telling(*value)) {
            alike.entry(print(named)).or_default()[side].push(named);
        }
    }
    let only_pair = |old: &&Named| match alike.get(&print(old))?.each_ref().map(Vec::as_slice) {
        [&[old], &[new]] => Some([old, new]),
        _ => None,
    };
    sides[0].iter().filter_map(only_pair).collect()
}
