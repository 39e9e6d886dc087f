//! Finding living entities by parent, name and tag.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use super::EntityRecord;
use crate::EntityId;

/// Names and tags are held as digests, so a hit must be confirmed.
#[derive(Clone, Default)]
pub(crate) struct Lookup {
    children: BTreeSet<(EntityId, EntityId)>,
    names: BTreeSet<((Option<EntityId>, u64), EntityId)>,
    tags: BTreeSet<(u64, EntityId)>,
}

fn digest(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text)
}

/// The ids that go with `key`, in order.
pub(crate) fn ids_under<K: Ord + Copy>(
    set: &BTreeSet<(K, EntityId)>,
    key: K,
) -> impl DoubleEndedIterator<Item = EntityId> {
    set.range((key, EntityId::from_raw(0))..=(key, EntityId::from_raw(u32::MAX))).map(|(_, id)| *id)
}

impl Lookup {
    pub fn insert(&mut self, id: EntityId, record: &EntityRecord) {
        if let Some(parent) = record.parent {
            self.children.insert((parent, id));
        }
        if !record.desc.name.is_empty() {
            self.names.insert(((record.parent, digest(&record.desc.name)), id));
        }
        self.tags.extend(record.desc.tags.iter().map(|tag| (digest(tag), id)));
    }

    pub fn remove(&mut self, id: EntityId, record: &EntityRecord) {
        if let Some(parent) = record.parent {
            self.children.remove(&(parent, id));
        }
        self.names.remove(&((record.parent, digest(&record.desc.name)), id));
        for tag in &record.desc.tags {
            self.tags.remove(&(digest(tag), id));
        }
    }

    pub fn children(&self, parent: EntityId) -> impl DoubleEndedIterator<Item = EntityId> {
        ids_under(&self.children, parent)
    }

    pub fn named(&self, parent: Option<EntityId>, name: &str) -> impl Iterator<Item = EntityId> {
        ids_under(&self.names, (parent, digest(name)))
    }

    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = EntityId> {
        ids_under(&self.tags, digest(tag))
    }
}
