//! Changing a living entity: its description, its parent, and whether it is enabled.
//!
//! As with a spawn, the records are edited first, so that the checks see the world as it would be. A refusal puts
//! them back. Only then is rapier told, which cannot fail.

use std::sync::Arc;

use lunge_scene::{BodyDesc, Edit, EntityDesc, Problem};
use rapier3d::prelude::SharedShape;
use smallvec::{SmallVec, smallvec};

use super::Core;
use crate::body::mass::MassProps;
use crate::body::{Body, description_or_static};
use crate::engine::{set_free_spin, set_free_velocity};
use crate::math::{self, Pose, Vector};
use crate::{BodyKind, EntityId, Vec3};

/// How an entity stood before a change.
#[derive(Clone, Copy)]
pub(crate) struct Former {
    pub id: EntityId,
    pub body: Option<EntityId>,
    pub is_active: bool,
    /// In that body's frame.
    pub in_body: Pose,
    pose: Pose,
    local: Pose,
    /// The velocity of its origin, and its spin.
    motion: [Vector; 2],
}

pub(crate) struct Change {
    pub id: EntityId,
    pub before: Arc<EntityDesc>,
    parent_before: Option<EntityId>,
    parked_before: Option<Arc<[SharedShape]>>,
    layers_before: usize,
    /// The entity and, if they may be affected, all below it, parents first.
    pub parts: SmallVec<[Former; 1]>,
    /// The owners of the bodies that rapier gets anew.
    pub renewed: SmallVec<[EntityId; 2]>,
    /// Whether its own colliders differ.
    pub refits: bool,
    weights: SmallVec<[(EntityId, MassProps); 1]>,
    /// Where it jumps to, relative to its parent.
    jump: Option<Pose>,
    motion: [Option<Vec3>; 2],
}

impl Change {
    /// Whether it sets the entity's position or rotation.
    pub fn has_jump(&self) -> bool {
        self.jump.is_some()
    }

    /// The parts that have another body than they had, or were enabled or disabled.
    pub fn shifted<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = &'a Former> {
        self.parts.iter().filter(|was| core.has_shifted(was))
    }
}

/// What rapier cannot change in a body that it has, without a trace of the old.
fn nature(desc: Option<&BodyDesc>) -> impl PartialEq + use<> {
    let BodyDesc { kind, can_sleep, lock_position, lock_rotation, .. } = description_or_static(desc);
    (kind, can_sleep, lock_position, lock_rotation)
}

impl Core {
    fn has_shifted(&self, was: &Former) -> bool {
        let record = &self.state.entities[was.id];
        (record.body, record.is_active) != (was.body, was.is_active)
    }

    fn former(&self, id: EntityId) -> Former {
        let (record, pose) = (&self.state.entities[id], self.written_pose(id));
        let on_body = record
            .body
            .map(|owner| [self.velocity_at(owner, pose.translation), self.motion_of(&self.state.bodies[owner])[1]]);
        Former {
            id,
            body: record.body,
            is_active: record.is_active,
            in_body: self.pose_in_body(id),
            pose,
            local: record.local,
            motion: self.state.let_go.get(&id).copied().or(on_body).unwrap_or_default(),
        }
    }

    /// Edits the records of a living entity. Check the change, and then commit or abandon it before anything else.
    pub fn stage_change(&mut self, id: EntityId, edit: Edit, parent: Option<EntityId>) -> Change {
        let Edit { desc, position, rotation, motion } = edit;
        let record = &self.state.entities[id];
        let standing = |desc: &EntityDesc| (desc.disabled, desc.rigidbody.is_some(), desc.colliders.is_empty());
        let is_local = parent == record.parent
            && standing(&desc) == standing(&record.desc)
            && position.is_none()
            && rotation.is_none();
        let ids = if is_local { smallvec![id] } else { self.subtree(id) };
        let parts: SmallVec<[_; 1]> = ids.iter().map(|&id| self.former(id)).collect();
        let (parent_before, parked_before) = (record.parent, record.parked.clone());
        let refits = desc.colliders != record.desc.colliders;

        // A body's pose is in rapier, and one that comes to ride needs it in its record.
        for was in parts.iter().filter(|was| !is_local && was.body == Some(was.id)) {
            self.state.entities[was.id].local = self.local_pose(was.id);
        }
        if parent != parent_before {
            let pose = parts[0].pose;
            self.state.entities[id].local = parent.map_or(pose, |parent| self.written_pose(parent).inv_mul(&pose));
        }
        let entities = &mut self.state.entities;
        let before = entities.refile(id, Arc::new(desc), parent);
        for &id in &ids {
            (entities[id].body, entities[id].is_active) =
                entities.standing(id, &entities[id].desc, entities[id].parent);
        }
        let local = entities[id].local;
        let jump = (position.is_some() || rotation.is_some()).then(|| {
            Pose::from_parts(
                position.map_or(local.translation, math::to_glam),
                rotation.map_or(local.rotation, math::rotation_to_glam),
            )
        });

        let is_renewed = |was: &&Former| {
            let record = &entities[was.id];
            let is_other_kind =
                || was.id == id && nature(record.desc.rigidbody.as_deref()) != nature(before.rigidbody.as_deref());
            record.body == Some(was.id)
                && ((record.body, record.is_active) != (was.body, was.is_active) || is_other_kind())
        };
        let renewed = parts.iter().filter(is_renewed).map(|was| was.id).collect();
        let (layers_before, weights) = (self.state.layers.names.len(), SmallVec::new());
        self.add_work(20 * parts.len());
        Change {
            id,
            before,
            parent_before,
            parked_before,
            layers_before,
            parts,
            renewed,
            refits,
            weights,
            jump,
            motion,
        }
    }

    /// Works out all that can fail in the core, but for room.
    pub fn check_change(&mut self, change: &mut Change) -> Result<(), Problem> {
        let id = change.id;
        if self.state.entities[id].parent != change.parent_before {
            self.check_depth(id)?;
        }
        if change.refits {
            self.stage_shapes(id, &change.before.colliders)?;
        }
        let entities = &self.state.entities;
        let is_reweighed = change.refits || entities[id].desc.rigidbody != change.before.rigidbody;
        for was in change.parts.iter().filter(|was| entities[was.id].body == Some(was.id)) {
            if was.body != Some(was.id) || (was.id == id && is_reweighed) {
                let mass_props = self.weigh(was.id).map_err(|why| entities.problem_with(was.id, "rigidbody", why))?;
                change.weights.push((was.id, mass_props));
            }
        }
        Ok(())
    }

    /// The last check, since it counts the entities in.
    pub fn make_room_for(&mut self, change: &Change) -> Result<(), Problem> {
        let shift = self.jump_of(change).map(|pose| pose * change.parts[0].pose.inverse());
        let arrival = |was: &Former| {
            let is_new = !was.is_active || (was.id == change.id && change.refits);
            (is_new || shift.is_some())
                .then(|| (was.id, (!is_new).then_some(was.pose), shift.map_or(was.pose, |shift| shift * was.pose)))
        };
        self.make_room(&change.parts.iter().filter_map(arrival).collect::<SmallVec<[_; 2]>>())
    }

    /// Where it jumps to, in the world.
    fn jump_of(&self, change: &Change) -> Option<Pose> {
        let (local, parent) = (change.jump?, self.state.entities[change.id].parent);
        Some(parent.map_or(local, |parent| self.written_pose(parent) * local))
    }

    pub fn abandon_change(&mut self, change: Change) {
        let entities = &mut self.state.entities;
        entities.refile(change.id, change.before, change.parent_before);
        entities[change.id].parked = change.parked_before;
        for was in change.parts {
            let record = &mut entities[was.id];
            (record.body, record.is_active, record.local) = (was.body, was.is_active, was.local);
        }
        self.state.layers.names.truncate(change.layers_before);
    }

    /// Brings rapier up to the records. Returns the move that the entity jumped by, if it did.
    pub fn commit_change(&mut self, change: &Change) -> Option<Pose> {
        let id = change.id;
        let mut leaving: SmallVec<[_; 4]> = change.shifted(self).map(|was| was.id).collect();
        let is_moved_on_body =
            self.state.entities[id].parent != change.parent_before && change.parts[0].body != Some(id);
        if is_moved_on_body {
            leaving.extend(change.parts.iter().filter(|was| was.body == change.parts[0].body).map(|was| was.id));
        }
        leaving.extend(change.renewed.iter().flat_map(|&owner| self.state.entities.with_attached(owner)));
        for &id in &leaving {
            self.park(id);
        }
        for was in &change.parts {
            self.settle_body(was, change);
        }
        for &id in &leaving {
            self.unpark(id);
        }
        if change.refits && self.state.entities[id].is_active {
            self.refit_colliders(id, &change.before.colliders);
        }
        for &owner in &change.renewed {
            self.apply_mass_props(owner);
        }
        self.settle_weights(change, is_moved_on_body);
        self.settle_settings(change);

        let pose = self.jump_of(change)?;
        let subtree: SmallVec<[_; 4]> = change.parts.iter().map(|was| was.id).collect();
        self.place(&subtree, pose, change.jump, true);
        Some(pose * change.parts[0].pose.inverse())
    }

    /// Gives an entity the rapier body that it should have, or takes it away.
    fn settle_body(&mut self, was: &Former, change: &Change) {
        let (id, record) = (was.id, &self.state.entities[was.id]);
        if !record.is_active {
            self.scratch.crowding.remove(id);
        }
        if record.body != Some(id) {
            match (was.body, record.body) {
                // A group whose colliders are all on its children is left with no body.
                (Some(owner), None) if owner != id => _ = self.state.let_go.insert(id, was.motion),
                (None, None) => {}
                _ => _ = self.state.let_go.remove(&id),
            }
            return self.remove_body(id);
        }
        let is_renewed = was.body != Some(id)
            || record.is_active != was.is_active
            || (id == change.id && change.renewed.first() == Some(&id));
        if !is_renewed {
            return;
        }
        let (kind, is_disabled) = (description_or_static(record.desc.rigidbody.as_deref()).kind, !record.is_active);
        let exact =
            self.state.bodies.get(id).filter(|body| body.kind != BodyKind::Static).map(|body| self.motion_of(body));
        let old = self.state.bodies.get(id).cloned();
        if let Some(old) = &old {
            self.remove_engine_body(old.handle);
        }
        // One that stays kinematic goes on being driven, from where it is.
        let driven = old.as_ref().filter(|old| old.kind == kind && !old.is_disabled && !is_disabled);
        let start = driven.filter(|old| old.driving).map(|old| *self.engine.bodies[old.handle].position());
        let (driving, drive) = (start.is_some(), driven.map_or([Vector::ZERO; 2], |old| old.drive));
        let body = Body { kind, is_disabled, driving, drive, ..old.unwrap_or_default() };
        // A force is for the next step, which a disabled body does not take.
        let body = if was.is_active {
            body
        } else {
            Body { pushes: Default::default(), local_pushes: Default::default(), ..body }
        };
        let [at_origin, spin] = was.motion;
        let [velocity, spin] =
            exact.unwrap_or([at_origin + spin.cross(was.pose.rotation * body.mass_props.center), spin]);
        self.state.bodies.insert(id, body);
        self.add_engine_body(id, start.unwrap_or(was.pose));
        let engine_body = &mut self.engine.bodies[self.state.bodies[id].handle];
        if kind == BodyKind::Dynamic {
            set_free_velocity(engine_body, velocity);
            set_free_spin(engine_body, spin);
            self.state.let_go.remove(&id);
        } else if driving {
            engine_body.set_next_kinematic_position(was.pose);
        } else if was.body != Some(id) {
            self.state.let_go.insert(id, was.motion);
        }
        if self.state.bodies[id].halted {
            self.halt(id);
        }
        self.wake(id);
    }

    fn settle_weights(&mut self, change: &Change, is_moved_on_body: bool) {
        for &(owner, mass_props) in &change.weights {
            let keeps_points = self.state.unweighed.remove(&owner).unwrap_or(true);
            self.set_mass_props(owner, mass_props, keeps_points);
        }
        let is_weighed = |owner: &EntityId| change.weights.iter().any(|(id, _)| id == owner);
        let is_toggled = self.state.entities[change.id].desc.disabled != change.before.disabled;
        for was in &change.parts {
            let record = &self.state.entities[was.id];
            let is_refitted = was.id == change.id && change.refits;
            let has_weight = is_refitted || !record.desc.colliders.is_empty();
            if has_weight && (is_refitted || is_toggled || is_moved_on_body || record.body != was.body) {
                for carrier in
                    [was.body, record.body].into_iter().flatten().filter(|owner| *owner != was.id && !is_weighed(owner))
                {
                    self.weigh_later(carrier, true);
                }
            }
        }
    }

    /// Hands over what rapier can change in a body that it has, and any velocity that was given.
    fn settle_settings(&mut self, change: &Change) {
        let record = &self.state.entities[change.id];
        let (Some(desc), Some(body)) = (&record.desc.rigidbody, self.state.bodies.get(change.id)) else { return };
        if record.desc.rigidbody == change.before.rigidbody && change.motion == [None; 2] {
            return;
        }
        self.engine.set_ccd(body.handle, desc.ccd);
        let engine_body = &mut self.engine.bodies[body.handle];
        engine_body.set_linear_damping(desc.linear_damping);
        engine_body.set_angular_damping(desc.angular_damping);
        engine_body.set_gravity_scale(desc.gravity_scale, false);
        if body.kind == BodyKind::Dynamic && !body.halted {
            if let Some(velocity) = change.motion[0] {
                set_free_velocity(engine_body, math::to_glam(velocity));
            }
            if let Some(spin) = change.motion[1] {
                set_free_spin(engine_body, math::to_glam(spin));
            }
        }
        self.wake(change.id);
    }
}
