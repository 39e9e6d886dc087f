//! Entities: their records, names, tags and family.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use lunge_scene::{EntityDesc, Reference, Target, did_you_mean};
use rapier3d::prelude::ColliderHandle;
use serde::{Deserialize, Serialize};

use crate::math::{self, Pose, stored_pose};
use crate::{EntityId, Error, ErrorCode, Result, Simulation, World};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EntityRecord {
    pub desc: Arc<EntityDesc>,
    pub parent: Option<EntityId>,
    /// The owner of the body that it is, or rides on.
    pub body: Option<EntityId>,
    pub alive: bool,
    /// Relative to the parent. Unused while it owns a body, which holds the pose; once dead, its last world pose.
    #[serde(with = "stored_pose")]
    pub local: Pose,
    #[serde(skip)]
    pub colliders: smallvec::SmallVec<[ColliderHandle; 2]>,
}

/// Living entities by parent, name and tag. Names and tags are held as digests, so a hit is confirmed.
#[derive(Clone, Default)]
pub(crate) struct Lookup {
    children: BTreeSet<(EntityId, EntityId)>,
    names: BTreeSet<((Option<EntityId>, u64), EntityId)>,
    tags: BTreeSet<(u64, EntityId)>,
    /// An entity, and a joint or hold's entity that depends on it.
    pub joints: BTreeSet<(EntityId, EntityId)>,
}

fn digest(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text)
}

/// The ids filed under `key`, in order.
pub(crate) fn filed<K: Ord + Copy>(set: &BTreeSet<(K, EntityId)>, key: K) -> impl DoubleEndedIterator<Item = EntityId> {
    set.range((key, EntityId::from_raw(0))..=(key, EntityId::from_raw(u32::MAX))).map(|(_, id)| *id)
}

impl Lookup {
    /// Files an entity, or takes it out.
    pub fn set(&mut self, id: EntityId, record: &EntityRecord, present: bool) {
        fn put<T: Ord>(set: &mut BTreeSet<T>, entry: T, present: bool) {
            let _ = if present { set.insert(entry) } else { set.remove(&entry) };
        }
        if let Some(parent) = record.parent {
            put(&mut self.children, (parent, id), present);
        }
        if !record.desc.name.is_empty() {
            put(&mut self.names, ((record.parent, digest(&record.desc.name)), id), present);
        }
        record.desc.tags.iter().for_each(|tag| put(&mut self.tags, (digest(tag), id), present));
    }

    pub fn children(&self, parent: EntityId) -> impl DoubleEndedIterator<Item = EntityId> {
        filed(&self.children, parent)
    }
}

/// A view of one entity. A destroyed one still answers until the end of the next tick.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub(crate) world: &'a World,
    pub(crate) id: EntityId,
    pub(crate) record: &'a EntityRecord,
}

impl<'a> Entity<'a> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Its name; empty if it has none.
    pub fn name(&self) -> &'a str {
        &self.record.desc.name
    }

    /// Its path from the top, such as `car/frontLeft`. A part with no name shows as `#id`.
    pub fn path(&self) -> String {
        let own = if self.name().is_empty() { self.id.to_string() } else { self.name().into() };
        match self.parent().and_then(|parent| self.world.entity(parent)) {
            Some(parent) => format!("{}/{own}", parent.path()),
            None => own,
        }
    }

    /// False once it is destroyed.
    pub fn is_alive(&self) -> bool {
        self.record.alive
    }

    /// Its parent.
    pub fn parent(&self) -> Option<EntityId> {
        self.record.parent
    }

    /// Its living children, in creation order.
    pub fn children(&self) -> impl Iterator<Item = EntityId> + use<'a> {
        self.world.state.lookup.children(self.id)
    }

    /// The descendant at a path of names.
    pub fn find(&self, path: &str) -> Option<EntityId> {
        self.world.find_under(Some(self.id), path)
    }

    /// Whether it has this tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.record.desc.tags.iter().any(|own| own == tag)
    }

    /// The path of its script, relative to the project root.
    pub fn script(&self) -> Option<&'a str> {
        self.record.desc.script.as_deref()
    }

    /// The entity that owns the body which this one is, or rides on.
    pub fn body_owner(&self) -> Option<EntityId> {
        self.record.body
    }

    /// Its pose in the world.
    #[inline(always)]
    pub fn pose(&self) -> crate::Pose {
        math::pose_outward(self.world.written_pose(self.id))
    }

    /// Its pose relative to its parent.
    pub fn local_pose(&self) -> crate::Pose {
        math::pose_outward(self.world.local_pose(self.id))
    }
}

impl World {
    /// The entity with this id; `None` from the end of the tick after its destruction.
    #[inline(always)]
    pub fn entity(&self, id: EntityId) -> Option<Entity<'_>> {
        self.state.entities.get(id).map(|record| Entity { world: self, id, record })
    }

    /// Every living entity, in creation order.
    pub fn entities(&self) -> impl Iterator<Item = Entity<'_>> {
        self.state.entities.iter().filter(|(_, record)| record.alive).map(|(id, record)| Entity {
            world: self,
            id,
            record,
        })
    }

    /// Whether the entity exists and has not been destroyed.
    pub fn is_alive(&self, id: EntityId) -> bool {
        self.state.is_alive(id)
    }

    /// The living entity at a path of names, such as `car/frontLeft`. Of several, the oldest.
    pub fn find(&self, path: &str) -> Option<EntityId> {
        self.find_under(None, path)
    }

    /// The living entities with this tag, in creation order.
    pub fn find_all<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = EntityId> + 'a {
        filed(&self.state.lookup.tags, digest(tag))
            .filter(move |&id| self.entity(id).is_some_and(|entity| entity.has_tag(tag)))
    }

    fn find_under(&self, parent: Option<EntityId>, path: &str) -> Option<EntityId> {
        let child = |parent: Option<EntityId>, name: &str| {
            let named = filed(&self.state.lookup.names, (parent, digest(name)))
                .find(|&id| self.state.entities[id].desc.name == name);
            let numbered = || name.strip_prefix('#')?.parse().ok().map(EntityId::from_raw);
            named.or_else(|| numbered().filter(|&id| self.is_alive(id) && self.state.entities[id].parent == parent))
        };
        path.split('/').try_fold(parent, |parent, name| child(parent, name).map(Some)).flatten()
    }

    /// An entity and all below it, parents first.
    pub(crate) fn subtree(&self, root: EntityId) -> smallvec::SmallVec<[EntityId; 4]> {
        let (mut found, mut waiting) = (smallvec::SmallVec::new(), smallvec::SmallVec::<[_; 4]>::from_slice(&[root]));
        while let Some(id) = waiting.pop() {
            found.push(id);
            waiting.extend(self.state.lookup.children(id).rev());
        }
        self.add_work(found.len());
        found
    }

    pub(crate) fn path_of(&self, id: EntityId) -> String {
        self.entity(id).map_or_else(|| id.to_string(), |entity| entity.path())
    }

    pub(crate) fn living(&self, id: EntityId) -> Result<&EntityRecord> {
        let gone =
            || Error::new(ErrorCode::EntityGone, format!("`{}` was destroyed; check `alive` first", self.path_of(id)));
        self.state.living_record(id).ok_or_else(gone)
    }

    /// What a description on `from` means: looked up among children, then siblings, then outwards.
    pub(crate) fn resolve(&self, from: EntityId, reference: &Reference) -> Result<EntityId, lunge_scene::Problem> {
        let refuse = |message: String| reference.place.problem(message).with_code(ErrorCode::Range);
        let path = match &reference.target {
            Target::Id(id) => return self.living(*id).map(|_| *id).map_err(|error| refuse(error.message().into())),
            Target::Path(path) => path,
        };
        let scopes = std::iter::successors(Some(Some(from)), |scope| scope.map(|id| self.state.entities[id].parent));
        scopes.into_iter().find_map(|scope| self.find_under(scope, path)).ok_or_else(|| {
            let paths: Vec<_> = self.entities().take(2000).map(|entity| entity.path()).collect();
            let nested = paths.iter().find(|known| known.ends_with(&format!("/{path}"))).map(String::as_str);
            let near = nested.or_else(|| did_you_mean(path, paths.iter().map(String::as_str)));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            refuse(format!("no entity named `{path}` among its children, its siblings or further out{hint}"))
        })
    }
}

impl Simulation {
    /// The description that an entity was made from.
    pub fn description(&self, id: EntityId) -> Option<&Arc<EntityDesc>> {
        self.state.entities.get(id).map(|record| &record.desc)
    }

    /// What a name in the description of `from` means.
    pub fn resolve_from(&self, from: EntityId, reference: &Reference) -> Result<EntityId, lunge_scene::Problem> {
        self.world.resolve(from, reference)
    }
}
