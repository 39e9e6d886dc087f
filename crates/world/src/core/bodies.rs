//! Keeping rapier's bodies and colliders in step with their records, and handing pushes over.

use rapier3d::prelude::{ActiveHooks, LockedAxes, RigidBodyBuilder, RigidBodySet, SharedShape};

use super::Core;
use crate::body::mass::{self, MassProps};
use crate::body::{Body, Wrench, description_or_static, shapes};
use crate::engine::ColliderKey;
use crate::math::{self, Pose, Rotation, Vector};
use crate::{BodyKind, EntityId, Error, ErrorCode, Result};

/// In rad/s. Much faster overflows within the solver, where it would take along all that the body touches.
const WILDEST_SPIN: f32 = 1e9;

impl Core {
    /// Makes the rapier body for a record that is already in the state.
    pub fn add_engine_body(&mut self, id: EntityId, pose: Pose) {
        let desc = description_or_static(self.state.entities[id].desc.rigidbody.as_deref());
        let builder = match desc.kind {
            BodyKind::Dynamic => RigidBodyBuilder::dynamic(),
            BodyKind::Kinematic => RigidBodyBuilder::kinematic_position_based(),
            _ => RigidBodyBuilder::fixed(),
        };
        let locks = desc
            .lock_position
            .iter()
            .chain(&desc.lock_rotation)
            .rev()
            .fold(0, |bits, &locked| bits << 1 | u8::from(locked));
        let free = |locked: [bool; 3]| Vector::from_array(locked.map(|locked| f32::from(!locked)));
        let can_sleep = desc.can_sleep && self.state.meta.sleep;
        let mut body = builder
            .pose(pose)
            .linvel(math::to_glam(desc.velocity) * free(desc.lock_position))
            .angvel(math::to_glam(desc.angular_velocity) * free(desc.lock_rotation))
            .linear_damping(desc.linear_damping)
            .angular_damping(desc.angular_damping)
            .gravity_scale(desc.gravity_scale)
            .locked_axes(LockedAxes::from_bits_truncate(locks))
            .ccd_enabled(desc.ccd)
            .allow_fast_rotation(true)
            .can_sleep(can_sleep)
            .user_data(id.raw().into())
            .build();
        if can_sleep {
            super::sleep::tune(body.activation_mut(), self.dt());
        }
        self.state.bodies[id].handle = self.engine.bodies.insert(body);
    }

    /// Gives the rapier body the weight in its record, at once.
    pub fn apply_mass_props(&mut self, id: EntityId) {
        let body = &self.state.bodies[id];
        let engine_body = &mut self.engine.bodies[body.handle];
        if body.kind == BodyKind::Static {
            return;
        }
        let MassProps { center, inertia, .. } = body.mass_props;
        let properties = match body.kind {
            BodyKind::Dynamic => body.mass_props.for_engine(),
            _ => MassProps { mass: 1.0, center, inertia: Vector::ONE, frame: Rotation::IDENTITY }.for_engine(),
        };
        engine_body.set_additional_mass_properties(properties, false);
        engine_body.recompute_mass_properties_from_colliders(&self.engine.colliders);
        // Equal moments have no gyroscopic torque, and a locked axis must not be turned about by one.
        let tumbles =
            inertia.min_element() != inertia.max_element() && !engine_body.is_rotation_locked().contains(&true);
        let is_gyroscopic = self.state.entities[id].desc.rigidbody.as_ref().is_none_or(|desc| desc.gyroscopic);
        engine_body.enable_gyroscopic_forces(tumbles && is_gyroscopic);
        self.engine.measure(body.handle);
    }

    /// Weighs a body again after a riding collider moved or went.
    pub fn update_mass_props(&mut self, owner: EntityId) {
        let mut parts = Vec::new();
        for &handle in self.engine.bodies[self.state.bodies[owner].handle].colliders() {
            let collider = &self.engine.colliders[handle];
            if let Some((key, pose)) = ColliderKey::of(collider).zip(collider.position_wrt_parent()) {
                parts.push((
                    &self.state.entities[key.part].desc.colliders[key.index as usize],
                    collider.shape(),
                    *pose,
                ));
            }
        }
        self.add_work(
            parts
                .iter()
                .map(|(desc, ..)| 8 + desc.shape.geometry().map_or(0, |geometry| geometry.vertices.len()))
                .sum(),
        );
        let desc = description_or_static(self.state.entities[owner].desc.rigidbody.as_deref());
        // If what is left cannot be simulated, the body keeps the weight that it had.
        if let Ok(mass_props) = mass::weigh(&desc, &parts) {
            self.state.bodies[owner].mass_props = mass_props;
            self.apply_mass_props(owner);
        }
        self.engine.assemblies_stale |= self.state.bodies[owner].joints > 0;
        self.wake(owner);
    }

    /// Wakes the body, if it is dynamic, at the next step. It reads as awake at once.
    pub fn wake(&mut self, id: EntityId) {
        if let Some(body) = self.state.bodies.get_mut(id).filter(|body| body.kind == BodyKind::Dynamic) {
            body.woken = true;
            body.mark_pushed(id, &mut self.state.pushed);
        }
    }

    /// Lets `apply` push a body if it can be pushed, and counts the push if not.
    #[inline(always)]
    pub fn push(&mut self, id: EntityId, apply: impl FnOnce(&mut Body, &mut RigidBodySet)) {
        let state = &mut self.state;
        match state.bodies.get_mut(id) {
            Some(body) if body.kind == BodyKind::Dynamic && !body.halted => {
                body.woken = true;
                body.mark_pushed(id, &mut state.pushed);
                apply(body, &mut self.engine.bodies);
            }
            _ => state.counters.unwired_pushes += 1,
        }
    }

    /// Adds a mechanism's force at a world point, and a torque, without waking the body.
    pub fn load(&mut self, id: EntityId, force: Vector, point: Vector, torque: Vector) {
        if let Some(body) = self.state.bodies.get_mut(id).filter(|body| body.kind == BodyKind::Dynamic) {
            body.pushes.add_at(force, point - self.engine.bodies[body.handle].center_of_mass());
            body.pushes.torque += torque;
            body.mark_pushed(id, &mut self.state.pushed);
        }
    }

    /// Whether the body is dynamic and will move in the coming step.
    pub fn is_awake(&self, id: EntityId) -> bool {
        let awake = |body: &Body| body.woken || !self.engine.bodies[body.handle].is_sleeping();
        self.state.bodies.get(id).is_some_and(|body| body.kind == BodyKind::Dynamic && !body.halted && awake(body))
    }

    /// The velocity and spin that callers see.
    #[inline]
    pub fn motion_of(&self, body: &Body) -> [Vector; 2] {
        match body.kind {
            BodyKind::Dynamic => {
                let engine_body = &self.engine.bodies[body.handle];
                [engine_body.linvel(), engine_body.angvel()]
            }
            _ => body.drive,
        }
    }

    /// The velocity of the point of a body that is at `point`; zero if it is gone.
    ///
    /// Mechanisms ask before the step has capped or stopped a body that an impulse overflowed, so it is capped here too.
    pub fn velocity_at(&self, id: EntityId, point: Vector) -> Vector {
        let velocity = self.state.bodies.get(id).map(|body| {
            let [velocity, spin] = self.motion_of(body);
            velocity + spin.cross(point - self.engine.bodies[body.handle].position() * body.mass_props.center)
        });
        let capped = |velocity| math::at_most(velocity, 2.0 * self.state.meta.max_speed);
        velocity.filter(|velocity| velocity.is_finite()).map_or(Vector::ZERO, capped)
    }

    /// Hands the gathered pushes to rapier for one step, and takes the last step's back.
    /// Bodies whose pushes add up to more than can be computed with are added to `broken`.
    pub fn apply_pushes(&mut self, broken: &mut Vec<EntityId>) {
        let (dt, max_speed) = (self.dt(), self.state.meta.max_speed);
        let (state, engine) = (&mut self.state, &mut self.engine);
        // Usually the same bodies are pushed again, and one pass over them is enough.
        if engine.loaded == state.pushed {
            engine.loaded.clear();
        }
        engine.loaded.retain(|&id| {
            let Some(body) = state.bodies.get(id).filter(|body| !body.listed) else { return false };
            // Only wheels leave a sleeping body loaded, and it needs them on the step that a collision wakes it.
            let asleep = engine.bodies[body.handle].is_sleeping();
            if !asleep {
                let engine_body = &mut engine.bodies[body.handle];
                engine_body.reset_forces(false);
                engine_body.reset_torques(false);
            }
            asleep
        });
        for &id in &state.pushed {
            let Some(body) = state.bodies.get_mut(id) else { continue };
            let engine_body = &mut engine.bodies[body.handle];
            body.fix_pushes_in_world(*engine_body.rotation());
            let (Wrench { force, torque }, velocity) = (std::mem::take(&mut body.pushes), engine_body.linvel());
            body.listed = false;
            if std::mem::take(&mut body.woken) {
                engine_body.wake_up(true);
            }
            engine_body.reset_forces(false);
            engine_body.reset_torques(false);
            let spin_is_bearable = engine_body.angvel().length_squared() <= WILDEST_SPIN * WILDEST_SPIN
                && torque.abs().max_element() * dt <= WILDEST_SPIN * body.mass_props.inertia.max_element();
            if !(force.is_finite() && torque.is_finite() && velocity.is_finite() && spin_is_bearable) {
                broken.push(id);
                continue;
            }
            // Rapier's own cap squares the speed, and would turn one that overflows into zero.
            if velocity.length_squared() > max_speed * max_speed {
                engine_body.set_linvel(math::at_most(velocity, max_speed), false);
            }
            engine_body.add_force(math::at_most(force, (body.mass_props.mass * 1e15 / dt).min(1e18)), false);
            engine_body.add_torque(torque, false);
            engine.tracks.note(body.handle, engine_body, state.steps);
            engine.loaded.push(id);
        }
    }

    pub fn is_dynamic(&self, id: EntityId) -> bool {
        self.state.bodies.get(id).is_some_and(|body| body.kind == BodyKind::Dynamic)
    }

    pub fn mass_of(&self, bodies: &[EntityId]) -> f32 {
        bodies.iter().map(|&id| self.state.bodies[id].mass_props.mass).sum()
    }

    pub fn require_dynamic(&self, id: EntityId, action: &str) -> Result<()> {
        match self.state.bodies.get(id).map(|body| body.kind) {
            None | Some(BodyKind::Dynamic) => Ok(()),
            Some(kind) => {
                let what = format!("cannot {action} `{}`, which is {}", self.state.entities.path_of(id), kind.name());
                Err(Error::new(
                    ErrorCode::VelocityNotDynamic,
                    format!("{what}; write its entity's position or rotation, or make it dynamic"),
                ))
            }
        }
    }

    /// Makes rapier ask about this body's pairs, from the next step on, if it ignores any.
    pub fn filter_contacts(&mut self, id: EntityId) {
        let ignores_any = crate::entity::ids_under(&self.state.ignored, id).next().is_some();
        let Some(body) = self.state.bodies.get(id) else { return };
        for &handle in self.engine.bodies[body.handle].colliders() {
            let collider = &mut self.engine.colliders[handle];
            let mut hooks = collider.active_hooks();
            hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, ignores_any);
            collider.set_active_hooks(hooks);
        }
    }

    pub fn add_engine_colliders(&mut self, id: EntityId, shapes: impl IntoIterator<Item = SharedShape>) {
        let in_body = self.pose_in_body(id);
        let record = &mut self.state.entities[id];
        let Some(owner) = record.body else { return };
        for (index, (desc, shape)) in record.desc.colliders.iter().zip(shapes).enumerate() {
            let collider = shapes::collider(
                desc,
                shape,
                in_body,
                ColliderKey { owner, part: id, index: index as u32 },
                &self.state.layers,
                self.state.bodies[owner].kind != BodyKind::Dynamic,
            );
            let handle = self.engine.colliders.insert_with_parent(
                collider,
                self.state.bodies[owner].handle,
                &mut self.engine.bodies,
            );
            record.colliders.push(handle);
            self.engine.moved.push(handle);
        }
    }
}
