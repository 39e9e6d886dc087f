//! Reading and writing where entities are.

use smallvec::SmallVec;

use super::{Core, Jump};
use crate::engine::{Moment, body_pose, place_weightless};
use crate::math::{self, Pose, Vector};
use crate::{BodyKind, EntityId, Quat, Result, Vec3};

impl Core {
    #[inline(always)]
    pub fn pose_at(&self, id: EntityId, moment: Moment) -> Pose {
        // By reference, or a body's would be copied through memory too.
        let pose = match self.state.bodies.get(id) {
            Some(body) => body_pose(&self.engine.bodies[body.handle], moment),
            None => &self.pose_without_body(id, moment),
        };
        *pose
    }

    fn pose_without_body(&self, id: EntityId, moment: Moment) -> Pose {
        let record = &self.state.entities[id];
        match record.parent {
            Some(parent) if record.alive => self.pose_at(parent, moment) * record.local,
            _ => record.local,
        }
    }

    #[inline(always)]
    pub fn written_pose(&self, id: EntityId) -> Pose {
        self.pose_at(id, Moment::Written)
    }

    pub fn local_pose(&self, id: EntityId) -> Pose {
        let record = &self.state.entities[id];
        match record.parent.filter(|&parent| self.state.entities.records.contains(parent)) {
            _ if record.alive && !self.state.bodies.contains(id) => record.local,
            Some(parent) => self.written_pose(parent).inv_mul(&self.written_pose(id)),
            None => self.written_pose(id),
        }
    }

    /// The pose of a riding entity in the frame of its body.
    pub fn pose_in_body(&self, id: EntityId) -> Pose {
        let record = &self.state.entities[id];
        match record.parent {
            Some(parent) if record.body != Some(id) => self.pose_in_body(parent) * record.local,
            _ => Pose::IDENTITY,
        }
    }

    /// Returns the move that it made, in the world.
    pub fn teleport(&mut self, id: EntityId, position: Vec3, rotation: Option<Quat>) -> Result<Pose> {
        self.state.entities.living(id)?;
        let pose = math::changed_pose(self.written_pose(id), Some(position), rotation)?;
        self.place_if_room(id, pose, None, true)
    }

    /// Returns the same.
    pub fn write_pose(
        &mut self,
        id: EntityId,
        position: Option<Vec3>,
        rotation: Option<Quat>,
        relative: bool,
    ) -> Result<Pose> {
        match self.state.entities.living(id)?.parent.filter(|_| relative) {
            Some(parent) => {
                let local = math::changed_pose(self.local_pose(id), position, rotation)?;
                self.place_if_room(id, self.written_pose(parent) * local, Some(local), false)
            }
            None => self.place_if_room(id, math::changed_pose(self.written_pose(id), position, rotation)?, None, false),
        }
    }

    fn place_if_room(&mut self, id: EntityId, pose: Pose, local: Option<Pose>, jump: bool) -> Result<Pose> {
        let subtree = self.subtree(id);
        let shift = pose * self.written_pose(id).inverse();
        let arrival = |&id: &EntityId| {
            let from = self.written_pose(id);
            (id, Some(from), shift * from)
        };
        self.make_room(&subtree.iter().map(arrival).collect::<SmallVec<[_; 2]>>())?;
        self.place(&subtree, pose, local, jump);
        Ok(shift)
    }

    /// Puts the root of a subtree at a world pose, and the bodies below it with it.
    pub fn place(&mut self, subtree: &[EntityId], pose: Pose, local: Option<Pose>, jump: bool) {
        let id = subtree[0];
        let shift = pose * self.written_pose(id).inverse();
        let record = &self.state.entities[id];
        let (parent, carrier) = (record.parent, record.body);
        let kind = self.state.bodies.get(id).map(|body| body.kind);
        match (kind, carrier) {
            (Some(_), _) => self.place_body(id, pose, jump),
            (None, _) => {
                let from_world = || parent.map_or(pose, |parent| self.written_pose(parent).inv_mul(&pose));
                self.state.entities[id].local = local.unwrap_or_else(from_world);
            }
        }
        if let (None, Some(owner)) = (kind, carrier) {
            return self.move_attached(owner, subtree);
        }
        // A driven parent reaches its dynamic children through contacts and joints, as it does any body.
        let driven = kind == Some(BodyKind::Kinematic) && !jump;
        for &below in &subtree[1..] {
            if self.state.bodies.get(below).is_some_and(|body| !(driven && body.kind == BodyKind::Dynamic)) {
                let moved = shift * self.written_pose(below);
                self.place_body(below, Pose::from_parts(moved.translation, moved.rotation.normalize()), jump);
            }
        }
    }

    /// Where a body was before the last step; `None` if it was at rest, or has jumped since.
    pub fn previous_pose(&self, owner: EntityId) -> Option<Pose> {
        self.engine.tracks.start_of(self.state.bodies.get(owner)?.handle, self.state.steps)
    }

    pub fn place_body(&mut self, id: EntityId, pose: Pose, jump: bool) {
        let body = &mut self.state.bodies[id];
        let engine_body = &mut self.engine.bodies[body.handle];
        if body.kind == BodyKind::Kinematic && !jump && !body.is_disabled {
            engine_body.set_next_kinematic_position(pose);
            if !std::mem::replace(&mut body.driving, true) {
                self.state.driving.push(id);
            }
        } else {
            if body.joints + body.waiting_joints > 0 {
                self.state.jumps.entry(id).or_insert(Jump { from: *engine_body.position() });
            }
            body.fix_pushes_in_world(*engine_body.rotation());
            engine_body.set_position(pose, !body.is_disabled);
            self.engine.tracks.note_jump(body.handle);
        }
        self.engine.moved.extend_from_slice(engine_body.colliders());
        self.add_work(self.engine.bodies[self.state.bodies[id].handle].colliders().len());
        self.wake(id);
        self.bound_moved();
    }

    /// Refits the colliders of entities that moved on the body of `owner`.
    fn move_attached(&mut self, owner: EntityId, moved: &[EntityId]) {
        let (is_dynamic, mut has_weight) = (self.is_dynamic(owner), false);
        for &id in moved {
            let (record, in_body) = (&self.state.entities[id], self.pose_in_body(id));
            if record.body != Some(owner) {
                continue;
            }
            for (desc, &handle) in record.desc.colliders.iter().zip(&record.colliders) {
                let pose = in_body * math::pose_from(desc.position, desc.rotation);
                match is_dynamic {
                    true => place_weightless(&mut self.engine.colliders[handle], pose),
                    false => self.engine.colliders[handle].set_position_wrt_parent(pose),
                }
                self.engine.moved.push(handle);
            }
            has_weight |= record.desc.colliders.iter().any(|desc| !desc.sensor);
        }
        if has_weight {
            self.weigh_later(owner, false);
        } else if self.state.bodies[owner].wheels > 0 {
            self.wake(owner);
        }
        self.bound_moved();
    }

    /// Turns the pose writes since the last step into the velocities that kinematic bodies report.
    pub fn drive_kinematic_bodies(&mut self) {
        let (rate, state, earlier) = (1.0 / self.dt(), &mut self.state, &mut self.scratch.earlier_driven);
        earlier.clear();
        for id in state.driven.drain(..) {
            if let Some(body) = state.bodies.get_mut(id) {
                earlier.push((id, std::mem::take(&mut body.drive)[0]));
            }
        }
        earlier.sort_by_key(|(id, _)| *id);
        std::mem::swap(&mut state.driving, &mut state.driven);
        for &id in &state.driven {
            let Some(body) = state.bodies.get_mut(id).filter(|body| body.driving) else { continue };
            let engine_body = &self.engine.bodies[body.handle];
            let (from, to, center) = (engine_body.position(), engine_body.next_position(), body.mass_props.center);
            let turn = if from.rotation == to.rotation {
                Vector::ZERO
            } else {
                math::turn_of(to.rotation * from.rotation.inverse())
            };
            body.drive = [(to * center - from * center) * rate, turn * rate];
            body.driving = false;
            self.engine.tracks.note(body.handle, engine_body, state.steps);
        }
    }
}
