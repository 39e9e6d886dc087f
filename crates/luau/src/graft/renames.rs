//! Telling a table or function that was only renamed, by its contents.

use rustc_hash::FxHashMap;

use super::alignment::fingerprint;
use super::declarations::Declaration;
use super::object::Value;

/// What a local or a field holds in one of the two runs.
#[derive(Clone)]
pub(super) struct Named {
    pub declaration: Declaration,
    pub value: Value,
    /// For a field: its table, as the old run has that.
    pub holder: Option<Value>,
}

impl Named {
    /// Like contents are too little to go by for what has both another name and another home.
    fn may_become(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|named| named.declaration.name.rsplit('.').next());
        self.holder == other.holder || own == others
    }

    /// The tables that it holds under names.
    pub fn fields(&self) -> impl Iterator<Item = Self> {
        let Declaration { file, name } = &self.declaration;
        self.value.named_tables().map(move |(key, value)| Self {
            declaration: Declaration { file: file.clone(), name: format!("{name}.{key}") },
            value,
            holder: Some(self.value),
        })
    }
}

/// Of those that are left over in the old run and in the new, each two of a file that alone have the same contents, unless those
/// are nothing.
pub(super) fn find_renamed(sides: [Vec<&Named>; 2]) -> Vec<[&Named; 2]> {
    let is_telling = |value: Value| value.prototype().is_some() || value.entries() != Default::default();
    let print = |named: &Named| (named.declaration.file.clone(), fingerprint(named.value, 2));
    let mut alike: FxHashMap<_, [Vec<&Named>; 2]> = FxHashMap::default();
    for (side, all) in sides.iter().enumerate() {
        for &named in all.iter().filter(|named| is_telling(named.value)) {
            alike.entry(print(named)).or_default()[side].push(named);
        }
    }
    let only_pair = |old: &&Named| match alike.get(&print(old))?.each_ref().map(Vec::as_slice) {
        [&[old], &[new]] if old.may_become(new) => Some([old, new]),
        _ => None,
    };
    sides[0].iter().filter_map(only_pair).collect()
}
