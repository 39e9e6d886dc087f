//! What a renderer needs to keep up with the world.

use std::sync::Arc;

use lunge_scene::EntityDesc;
use lunge_world::IdMap;

use crate::{EntityId, Host, Pose};

/// What changed since the last [`Host::draw_changes`]. Apply `removed` first: after a restore, an id
/// can be in both lists.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DrawChanges {
    /// New entities, parents first. [`Entity::shapes`](crate::Entity::shapes) and its `color` say how they look.
    pub added: Vec<EntityId>,
    /// Entities that are gone.
    pub removed: Vec<EntityId>,
    /// Where to draw each entity that is new or has moved.
    pub moved: Vec<(EntityId, Pose)>,
}

/// What the renderer was last told. The description tells an entity from a later one with its id.
pub type Drawn = IdMap<(Arc<EntityDesc>, Pose)>;

impl Host {
    /// Where to draw a living entity.
    ///
    /// After [`Host::advance`] this is blended between the last two ticks; a teleport is not blended.
    /// A wheel is drawn at its hub, steered and rolled.
    pub fn draw_pose(&self, entity: EntityId) -> Option<Pose> {
        let blend = self.owed.map_or(1.0, |owed| owed.clamp(0.0, 1.0) as f32);
        self.world().is_alive(entity).then(|| self.runtime.world.draw_pose(entity, blend))
    }

    /// What was added, removed or moved since the last call. The first call adds everything.
    pub fn draw_changes(&mut self) -> DrawChanges {
        let (mut drawn, world) = (std::mem::take(&mut self.drawn), &self.runtime.world);
        let is_same = |id: EntityId, desc: &Arc<EntityDesc>| {
            world.is_alive(id) && world.description(id).is_some_and(|now| Arc::ptr_eq(now, desc))
        };
        let removed: Vec<_> = drawn.iter().filter(|(id, (desc, _))| !is_same(*id, desc)).map(|(id, _)| id).collect();
        for &id in &removed {
            drawn.remove(id);
        }
        let mut changes = DrawChanges { removed, ..DrawChanges::default() };
        for id in world.entities().map(|entity| entity.id()) {
            let Some((pose, desc)) = self.draw_pose(id).zip(world.description(id)) else { continue };
            match drawn.get_mut(id) {
                Some((_, was)) if *was == pose => continue,
                Some((_, was)) => *was = pose,
                None => {
                    drawn.insert(id, (desc.clone(), pose));
                    changes.added.push(id);
                }
            }
            changes.moved.push((id, pose));
        }
        self.drawn = drawn;
        changes
    }
}
