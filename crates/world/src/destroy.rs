//! Destroying entities, and forgetting them a tick later.

use crate::entity::filed;
use crate::{EntityId, Simulation, World};

impl World {
    /// Destroys an entity and its children at once. Joints to them break. Twice is harmless.
    pub fn destroy(&mut self, root: EntityId) {
        if !self.is_alive(root) {
            return;
        }
        let subtree = self.subtree(root);
        let last_poses: smallvec::SmallVec<[_; 2]> = subtree.iter().map(|&id| self.written_pose(id)).collect();
        let carrier = self.state.entities[root].body.filter(|&owner| owner != root);
        let mut lost_weight = false;

        for (&id, pose) in subtree.iter().zip(last_poses) {
            self.remove_mechanisms(id);
            let record = &mut self.state.entities[id];
            self.state.lookup.set(id, record, false);
            (record.alive, record.local) = (false, pose);
            for handle in std::mem::take(&mut record.colliders) {
                self.engine.colliders[handle].user_data = 0;
                self.engine.doomed_colliders.push(handle);
                lost_weight |= record.body == carrier;
            }
            self.remove_body(id);
            self.state.listeners.remove(&id);
            self.state.lingering.push((id, self.state.steps));
            self.state.destroyed.push(id);
        }
        self.state.living -= subtree.len();
        if let Some(owner) = carrier.filter(|_| lost_weight) {
            self.reweigh(owner);
        }
    }

    fn remove_mechanisms(&mut self, id: EntityId) {
        for joint in filed(&self.state.lookup.joints, id).collect::<Vec<_>>() {
            self.break_joint(joint);
        }
        if self.state.joints.contains_key(&id) {
            self.break_joint(id);
            self.state.joints.remove(&id);
        }
        self.remove_wheel(id);
        self.state.vehicles.remove(&id);
        self.state.chains.remove(&id);
        self.state.characters.remove(&id);
    }

    fn remove_body(&mut self, id: EntityId) {
        let Some(body) = self.state.bodies.remove(id) else { return };
        self.engine.bodies[body.handle].user_data = 0;
        self.engine.doomed_bodies.push(body.handle);
        if let Some(hold) = body.hold {
            self.state.holds.remove(&hold);
        }
        self.state.jumps.remove(&id);
        self.state.wheels.remove(&id);
        self.scratch.crowding.remove(id);
        for other in filed(&self.state.ignored, id).collect::<Vec<_>>() {
            self.state.ignored.remove(&(id, other));
            self.state.ignored.remove(&(other, id));
        }
    }
}

impl Simulation {
    /// Whether anything was destroyed since [`Simulation::take_destroyed`].
    #[inline]
    pub fn has_destroyed(&self) -> bool {
        !self.state.destroyed.is_empty()
    }

    /// The entities destroyed since the last call, in the order of their destruction.
    pub fn take_destroyed(&mut self) -> Vec<EntityId> {
        std::mem::take(&mut self.state.destroyed)
    }

    /// Forgets the entities destroyed before the last step, and returns them.
    pub fn forget_dead(&mut self) -> Vec<EntityId> {
        let state = &mut self.world.state;
        let expired = state.lingering.partition_point(|&(_, died)| died < state.steps);
        let forgotten: Vec<_> = state.lingering.drain(..expired).map(|(id, _)| id).collect();
        forgotten.iter().for_each(|&id| drop(state.entities.remove(id)));
        forgotten
    }
}
