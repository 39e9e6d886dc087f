//! Keeping rapier's bodies in step with their records, and handing pushes over.

use rapier3d::prelude::{ColliderHandle, LockedAxes, RigidBodyBuilder, RigidBodyHandle, RigidBodySet};

use super::Core;
use crate::body::{Body, Wrench, description_or_static};
use crate::engine::may_wobble;
use crate::math::{self, Pose, Vector};
use crate::prefetch::prefetch_ahead;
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
        let record = &self.state.bodies[id];
        let can_sleep = desc.can_sleep && self.state.meta.sleep;
        let mut body = builder
            .pose(pose)
            .linvel(math::to_glam(desc.velocity) * free(desc.lock_position))
            .angvel(math::to_glam(desc.angular_velocity) * free(desc.lock_rotation))
            .linear_damping(desc.linear_damping)
            .angular_damping(desc.angular_damping)
            .gravity_scale(desc.gravity_scale)
            .locked_axes(LockedAxes::from_bits_truncate(locks))
            .allow_fast_rotation(true)
            .can_sleep(can_sleep)
            .enabled(!record.is_disabled)
            .user_data(id.raw().into())
            .build();
        if can_sleep {
            super::sleep::tune(body.activation_mut(), self.dt());
        }
        let handle = self.engine.bodies.insert(body);
        self.engine.set_ccd(handle, desc.ccd);
        self.state.bodies[id].handle = handle;
    }

    pub(super) fn remove_engine_body(&mut self, handle: RigidBodyHandle) {
        self.engine.bodies[handle].user_data = 0;
        self.engine.set_ccd(handle, false);
        self.engine.pending_removal.bodies.push(handle);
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
        self.state
            .bodies
            .get(id)
            .is_some_and(|body| body.kind == BodyKind::Dynamic && !body.halted && !body.is_disabled && awake(body))
    }

    /// The colliders that were added or moved since the engine stepped, and those of bodies that are awake or pushed. A
    /// sleeper that a finer step has moved is among the pushed. Some come twice.
    pub fn colliders_in_motion(&self) -> impl Iterator<Item = ColliderHandle> {
        let engine = &self.engine;
        let pushed = self.state.pushed.iter().filter_map(|&id| Some(self.state.bodies.get(id)?.handle));
        let of_bodies = engine.islands.active_bodies().chain(pushed).filter_map(|body| engine.bodies.get(body));
        engine.moved.iter().chain(of_bodies.flat_map(|body| body.colliders())).copied()
    }

    /// About how many those are.
    pub fn count_in_motion(&self) -> usize {
        self.engine.moved.len() + self.engine.islands.num_active_bodies() + self.state.pushed.len()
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
            let Some(body) = state.bodies.get_mut(id).filter(|body| body.listed) else { continue };
            let engine_body = &mut engine.bodies[body.handle];
            prefetch_ahead(body);
            prefetch_ahead(engine_body);
            body.fix_pushes_in_world(*engine_body.rotation());
            let (Wrench { force, torque }, velocity) = (std::mem::take(&mut body.pushes), engine_body.linvel());
            body.listed = false;
            let is_woken = std::mem::take(&mut body.woken);
            if body.is_disabled || body.kind != BodyKind::Dynamic {
                continue;
            }
            if is_woken {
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
            let track = engine.tracks.of(body.handle);
            prefetch_ahead(track);
            engine_body
                .enable_gyroscopic_forces(track.tumbles && may_wobble(body.handle, engine_body, &engine.joints, dt));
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
                let fix = match self.state.entities[id].desc.character {
                    Some(_) => "a character goes by `character:move`",
                    None => "write its entity's position or rotation, or make it dynamic",
                };
                Err(Error::new(ErrorCode::VelocityNotDynamic, format!("{what}; {fix}")))
            }
        }
    }
}
