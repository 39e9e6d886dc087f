//! An entity and all below it, as descriptions that make a copy.

use std::sync::Arc;

use lunge_scene::{EntityDesc, Placed, Target};
use rustc_hash::FxHashMap;

use super::Core;
use crate::EntityId;
use crate::math::{Pose, from_glam, pose_from, rotation_from_glam};

impl Core {
    /// `describe` gives each one's description as its mechanisms stand. Entities within the copy name each other by path.
    pub fn describe_subtree(&self, root: EntityId, describe: impl Fn(EntityId) -> EntityDesc) -> Vec<Placed> {
        let (ids, entities) = (self.subtree(root), &self.state.entities);
        let index_of: FxHashMap<_, _> = ids.iter().copied().zip(0..).collect();
        let mut descs: Vec<_> = ids.iter().map(|&id| describe(id)).collect();
        let mut numbered = Vec::new();
        for (&id, desc) in ids.iter().zip(&mut descs) {
            for reference in desc.references_mut() {
                if let Some(target) = reference.id().filter(|target| index_of.contains_key(target)) {
                    reference.target = Target::Path(self.path_between(id, target, &mut numbered));
                }
            }
        }
        for id in numbered {
            descs[index_of[&id]].name = id.to_string();
        }
        let parent_of = |id: EntityId| index_of.get(&entities[id].parent?).copied();
        ids.iter().zip(descs).map(|(&id, desc)| Placed { parent: parent_of(id), desc: Arc::new(desc) }).collect()
    }

    /// A description with the pose and velocity that its entity has now.
    pub fn with_motion(&self, id: EntityId, mut desc: EntityDesc) -> EntityDesc {
        let pose = self.local_pose(id);
        (desc.position, desc.rotation) = (from_glam(pose.translation), rotation_from_glam(pose.rotation));
        if let Some(body) = &mut desc.rigidbody {
            let motion = self.is_dynamic(id).then(|| self.weighed_motion(id));
            [body.velocity, body.angular_velocity] = motion.unwrap_or_default().map(from_glam);
        }
        desc
    }

    /// Gives a description the pose that it would have if its entity and that one's parent had each made a move in the world.
    pub fn shift_description(&self, id: EntityId, desc: &mut EntityDesc, shift_of: impl Fn(EntityId) -> Option<Pose>) {
        let parent = self.state.entities[id].parent;
        let [own, parents] = [Some(id), parent].map(|id| id.and_then(&shift_of));
        if own != parents {
            let frame = parent.map_or(Pose::IDENTITY, |parent| self.written_pose(parent));
            let moved = own.unwrap_or_default() * frame * pose_from(desc.position, desc.rotation);
            let local = (parents.unwrap_or_default() * frame).inv_mul(&moved);
            (desc.position, desc.rotation) =
                (from_glam(local.translation), rotation_from_glam(local.rotation.normalize()));
        }
    }

    /// Adds to `numbered` those on the way that their names do not find, and that it calls `#id`.
    fn path_between(&self, from: EntityId, to: EntityId, numbered: &mut Vec<EntityId>) -> String {
        let entities = &self.state.entities;
        let above: Vec<_> = entities.lineage(from).collect();
        let down: Vec<_> = entities.lineage(to).take_while(|id| !above.contains(id)).collect();
        let fork = down.last().map_or(Some(to), |&highest| entities[highest].parent);
        let mut path: Vec<_> = above.iter().take_while(|&&id| Some(id) != fork).map(|_| "..".to_owned()).collect();
        for &id in down.iter().rev() {
            let (name, parent) = (&entities[id].desc.name, entities[id].parent);
            if entities.find_under(parent, name) == Some(id) {
                path.push(name.clone());
            } else {
                numbered.push(id);
                path.push(id.to_string());
            }
        }
        if path.is_empty() { ".".into() } else { path.join("/") }
    }
}
