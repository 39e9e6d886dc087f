//! Entities: their records, names, tags and family.

mod layers;
mod lookup;
mod saved;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use lunge_scene::{ColliderDesc, EntityDesc, Place, Problem, Reference, Target, did_you_mean};
use rapier3d::prelude::{ColliderHandle, SharedShape};
use smallvec::SmallVec;

pub(crate) use self::layers::Layers;
use self::lookup::Lookup;
pub(crate) use self::lookup::ids_under;
pub(crate) use self::saved::SavedEntity;
use crate::copy_on_write::CopyOnWrite;
use crate::math::Pose;
use crate::{EntityId, Error, ErrorCode, IdMap, Result};

#[derive(Clone)]
pub(crate) struct EntityRecord {
    pub desc: Arc<EntityDesc>,
    pub parent: Option<EntityId>,
    /// The owner of the body that it is, or rides on.
    pub body: Option<EntityId>,
    pub alive: bool,
    /// Relative to the parent. Unused while it owns a body, which holds the pose; once dead, its last world pose.
    pub local: Pose,
    /// It and all above it are enabled.
    pub is_active: bool,
    /// Empty unless it is active.
    pub colliders: SmallVec<[ColliderHandle; 2]>,
    /// Its colliders' shapes, while rapier does not hold them.
    pub parked: Option<Arc<[SharedShape]>>,
}

/// Every living entity, and those that were destroyed too lately to be forgotten.
#[derive(Clone, Default)]
pub(crate) struct Entities {
    pub records: CopyOnWrite<IdMap<EntityRecord>>,
    pub last_id: u32,
    pub living: usize,
    /// Within a spawn or a load: the first of those that are not yet committed.
    pub first_staged: Option<EntityId>,
    /// Dead entities that still answer, with the step count at their death.
    pub recently_destroyed: Vec<(EntityId, u64)>,
    /// Destroyed since the host last asked.
    pub destroyed: Vec<EntityId>,
    pub lookup: CopyOnWrite<Lookup>,
}

impl Entities {
    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&EntityRecord> {
        self.records.get(id)
    }

    #[inline]
    pub fn living_record(&self, id: EntityId) -> Option<&EntityRecord> {
        self.get(id).filter(|record| record.alive)
    }

    #[inline]
    pub fn is_alive(&self, id: EntityId) -> bool {
        self.living_record(id).is_some()
    }

    #[inline]
    pub fn is_active(&self, id: EntityId) -> bool {
        self.living_record(id).is_some_and(|record| record.is_active)
    }

    pub fn collider(&self, part: EntityId, index: u32) -> Option<&ColliderDesc> {
        self.get(part)?.desc.colliders.get(index as usize)
    }

    /// An entity and all above it, upwards.
    pub fn lineage(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        std::iter::successors(Some(id), |&id| self.get(id)?.parent)
    }

    /// The owner of the body that an entity so described has under `parent`, and whether it is active there.
    pub fn standing(&self, id: EntityId, desc: &EntityDesc, parent: Option<EntityId>) -> (Option<EntityId>, bool) {
        let above = parent.map(|parent| &self[parent]);
        let carrier = above.and_then(|above| above.body).filter(|&owner| self[owner].desc.rigidbody.is_some());
        let owns_body = desc.rigidbody.is_some() || (carrier.is_none() && !desc.colliders.is_empty());
        (if owns_body { Some(id) } else { carrier }, !desc.disabled && above.is_none_or(|above| above.is_active))
    }

    /// Gives an entity another description and parent, and returns the description that it had.
    pub fn refile(&mut self, id: EntityId, desc: Arc<EntityDesc>, parent: Option<EntityId>) -> Arc<EntityDesc> {
        let record = &mut self.records[id];
        let moves = (parent, &desc.name, &desc.tags) != (record.parent, &record.desc.name, &record.desc.tags);
        if moves {
            self.lookup.remove(id, record);
        }
        record.parent = parent;
        let before = std::mem::replace(&mut record.desc, desc);
        if moves {
            self.lookup.insert(id, record);
        }
        before
    }

    /// The record of an entity that a caller may change.
    pub fn living(&self, id: EntityId) -> Result<&EntityRecord> {
        let gone =
            || Error::new(ErrorCode::EntityGone, format!("`{}` was destroyed; check `alive` first", self.path_of(id)));
        self.living_record(id).ok_or_else(gone)
    }

    /// In creation order.
    pub fn all_living(&self) -> impl Iterator<Item = (EntityId, &EntityRecord)> {
        self.records.iter().filter(|(_, record)| record.alive)
    }

    /// Files a new entity under the next id.
    pub fn create(&mut self, desc: &Arc<EntityDesc>, parent: Option<EntityId>) -> EntityId {
        self.last_id += 1;
        let id = EntityId::from_raw(self.last_id);
        let (body, is_active) = self.standing(id, desc, parent);
        let record = EntityRecord {
            desc: desc.clone(),
            parent,
            body,
            alive: true,
            local: crate::math::pose_from(desc.position, desc.rotation),
            is_active,
            colliders: SmallVec::new(),
            parked: None,
        };
        self.lookup.insert(id, &record);
        self.records.insert(id, record);
        self.living += 1;
        id
    }

    /// Takes the newest entities out, as if they had never been made.
    pub fn uncreate(&mut self, ids: &[EntityId]) {
        for &id in ids {
            if let Some(record) = self.records.remove(id) {
                self.lookup.remove(id, &record);
            }
        }
        self.living -= ids.len();
        self.last_id -= ids.len() as u32;
    }

    /// It still answers, from `last_pose`, until [`Entities::forget_dead`] of a later step.
    pub fn mark_destroyed(&mut self, id: EntityId, last_pose: Pose, step: u64) {
        let record = &mut self.records[id];
        self.lookup.remove(id, record);
        record.alive = false;
        record.local = last_pose;
        record.parked = None;
        self.recently_destroyed.push((id, step));
        self.destroyed.push(id);
        self.living -= 1;
    }

    /// Forgets those destroyed before `step`, and returns them.
    pub fn forget_dead(&mut self, step: u64) -> Vec<EntityId> {
        let expired = self.recently_destroyed.partition_point(|&(_, died)| died < step);
        let forgotten: Vec<_> = self.recently_destroyed.drain(..expired).map(|(id, _)| id).collect();
        for &id in &forgotten {
            self.records.remove(id);
        }
        forgotten
    }

    /// Its living children, in creation order.
    pub fn children(&self, parent: EntityId) -> impl DoubleEndedIterator<Item = EntityId> {
        self.lookup.children(parent)
    }

    /// An entity and all below it, parents first.
    pub fn subtree(&self, root: EntityId) -> SmallVec<[EntityId; 4]> {
        let (mut found, mut waiting) = (SmallVec::new(), SmallVec::<[_; 4]>::from_slice(&[root]));
        while let Some(id) = waiting.pop() {
            found.push(id);
            waiting.extend(self.children(id).rev());
        }
        found
    }

    /// An owner, and the entities that weigh on its body: those attached to it, but for those that are disabled on it.
    pub fn with_attached(&self, owner: EntityId) -> SmallVec<[EntityId; 4]> {
        let (mut found, mut waiting) = (SmallVec::new(), SmallVec::<[_; 4]>::from_slice(&[owner]));
        while let Some(id) = waiting.pop() {
            found.push(id);
            waiting.extend(
                self.children(id).rev().filter(|&child| self[child].body == Some(owner) && !self[child].desc.disabled),
            );
        }
        found
    }

    /// How many levels an entity and all below it have.
    pub fn height(&self, root: EntityId) -> usize {
        1 + self.children(root).map(|child| self.height(child)).max().unwrap_or(0)
    }

    /// A part with no name shows as `#id`.
    pub fn path_of(&self, id: EntityId) -> String {
        let Some(record) = self.get(id) else { return id.to_string() };
        let own = if record.desc.name.is_empty() { id.to_string() } else { record.desc.name.clone() };
        match record.parent.filter(|&parent| self.records.contains(parent)) {
            Some(parent) => format!("{}/{own}", self.path_of(parent)),
            None => own,
        }
    }

    pub fn with_tag<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = EntityId> + 'a {
        self.lookup.tagged(tag).filter(move |&id| self[id].desc.tags.iter().any(|own| own == tag))
    }

    /// The entity at a path of names below `parent`, or from the top. Of several, the oldest. `..` goes up.
    pub fn find_under(&self, parent: Option<EntityId>, path: &str) -> Option<EntityId> {
        let child = |parent: Option<EntityId>, name: &str| {
            let named = self.lookup.named(parent, name).find(|&id| self[id].desc.name == name);
            let numbered = || name.strip_prefix('#')?.parse().ok().map(EntityId::from_raw);
            let found = named.or_else(|| numbered().filter(|&id| self.is_alive(id) && self[id].parent == parent));
            // The outer `None` is a miss, and the inner one the top.
            match name {
                _ if found.is_some() => Some(found),
                "." => Some(parent),
                ".." => Some(self.living_record(parent?)?.parent),
                _ => None,
            }
        };
        path.split('/').try_fold(parent, child).flatten()
    }

    /// What a description on `from` means: looked up among children, then siblings, then outwards.
    pub fn resolve(&self, from: EntityId, reference: &Reference) -> Result<EntityId, Problem> {
        self.resolve_from(Some(from), reference)
    }

    pub fn resolve_from(&self, from: Option<EntityId>, reference: &Reference) -> Result<EntityId, Problem> {
        let refuse = |message: String| reference.place.problem(message).with_code(ErrorCode::Range);
        let path = match &reference.target {
            Target::Id(id) => return self.living(*id).map(|_| *id).map_err(|error| refuse(error.message().into())),
            Target::Path(path) => path,
        };
        let scopes = std::iter::successors(Some(from), |scope| scope.map(|id| self[id].parent));
        scopes.into_iter().find_map(|scope| self.find_under(scope, path)).ok_or_else(|| {
            let paths: Vec<_> = self.all_living().take(2000).map(|(id, _)| self.path_of(id)).collect();
            let nested = paths.iter().find(|known| known.ends_with(&format!("/{path}"))).map(String::as_str);
            let near = nested.or_else(|| did_you_mean(path, paths.iter().map(String::as_str)));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            refuse(format!("no entity named `{path}` among its children, its siblings or further out{hint}"))
        })
    }

    /// A problem with one component of an entity. Only one that is being made is placed in its description: a save does not
    /// keep places, and a script that catches an error must read the same text after a load.
    pub fn problem_with(&self, id: EntityId, key: &str, message: impl std::fmt::Display) -> Problem {
        let desc = &self[id].desc;
        let subject = if desc.name.is_empty() { String::new() } else { format!("`{}`: ", self.path_of(id)) };
        let place = if self.first_staged.is_some_and(|first| first <= id) { &desc.place } else { &Place::default() };
        place.key(key, &Default::default()).problem(format!("{subject}{message}")).with_code(ErrorCode::Range)
    }
}

impl Index<EntityId> for Entities {
    type Output = EntityRecord;

    #[inline]
    fn index(&self, id: EntityId) -> &EntityRecord {
        &self.records[id]
    }
}

impl IndexMut<EntityId> for Entities {
    #[inline]
    fn index_mut(&mut self, id: EntityId) -> &mut EntityRecord {
        &mut self.records[id]
    }
}
