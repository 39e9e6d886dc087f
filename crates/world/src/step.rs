//! One step of the world, phase by phase.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};

use crate::engine::{Tag, owner_of};
use crate::math::{self, Vector};
use crate::{BodyKind, EntityId, Simulation, TouchEvent, World};

/// What happened in a step, each list in a fixed order.
#[derive(Debug, Default)]
pub struct StepReport {
    /// Contacts that began or ended, and then triggers.
    pub touches: Vec<TouchEvent>,
    /// Joints that broke.
    pub broken_joints: Vec<EntityId>,
    /// Bodies that went non-finite and were stopped.
    pub halted: Vec<EntityId>,
}

impl Simulation {
    /// Advances by one tick. Forces added since the last step act through all of this one.
    pub fn step(&mut self) -> StepReport {
        let world = &mut self.world;
        let mut report = StepReport::default();
        world.state.steps += 1;

        world.engine.fine_contacts.clear();
        world.carry_jumps();
        world.move_characters();
        world.drive_kinematic_bodies();
        world.wake_the_run_over();
        world.apply_holds();
        world.drive_joints();
        world.roll_wheels();
        world.hand_over_pushes(&mut report.halted);
        report.halted.iter().for_each(|&id| world.halt(id));
        world.state.pushed.clear();

        world.engine.file_scenery();
        world.engine.remove_doomed(&mut world.pipeline);
        world.engine.note_moving_bodies(world.state.steps);
        world.engine.choose_kept_contacts(world.state.steps, world.dt());
        {
            let _span = tracing::trace_span!("rapier").entered();
            world.pipeline.step(&mut world.engine, &world.state);
        }
        world.forget_moved();
        world.scratch.crowding.clear();

        world.halt_quarantined(&mut report.halted);
        let moving = world.review_moving_bodies();
        let passages = tracing::trace_span!("retrace").in_scope(|| world.retrace(&moving));
        world.measure_joints();
        world.weigh_held_loads();
        world.follow_with_chains();
        world.update_listeners(&passages, &mut report.touches);
        report.broken_joints = std::mem::take(&mut world.state.broken);
        report.broken_joints.sort_unstable();
        world.scratch.query_work.set(0);
        report
    }
}

impl World {
    /// The velocity and spin of a body as this step began.
    pub(crate) fn motion_before(&self, id: EntityId) -> [Vector; 2] {
        let body = &self.state.bodies[id];
        match body.kind {
            BodyKind::Dynamic => self.engine.tracks.of(body.handle).motion(self.state.steps),
            _ => body.drive,
        }
    }

    /// Caps speeds and counts them, and keeps drifting bodies awake. Returns the bodies whose step needs a closer look.
    fn review_moving_bodies(&mut self) -> Vec<RigidBodyHandle> {
        let (dt, max_speed) = (self.dt(), self.state.meta.max_speed);
        let cap = max_speed * (1.0 - 1e-5);
        // Damping is applied after the cap.
        let was_capped =
            |body: &RigidBody| (body.linvel() * (1.0 + dt * body.linear_damping())).length_squared() >= cap * cap;
        let (mut capped, mut drifting, mut moving) = (Vec::new(), Vec::new(), Vec::new());
        for handle in self.engine.islands.active_bodies() {
            let body = &self.engine.bodies[handle];
            if body.is_dynamic() && body.is_enabled() {
                capped.extend(was_capped(body).then_some(handle));
                drifting.extend(self.would_sleep_unsupported(body).then_some(handle));
                moving.extend(self.needs_review(handle, body).then_some(handle));
            }
        }
        self.state.counters.clamped_speeds += capped.len() as u64;
        // A joint or contact has its last word after rapier's own cap.
        for handle in capped {
            let body = &mut self.engine.bodies[handle];
            body.set_linvel(math::at_most(body.linvel(), max_speed), false);
        }
        drifting.into_iter().for_each(|handle| self.engine.bodies[handle].wake_up(true));
        moving
    }

    fn halt_quarantined(&mut self, halted: &mut Vec<EntityId>) {
        let quarantine = self.pipeline.physics.quarantine();
        let bodies = quarantine.bodies().iter().filter_map(|&handle| self.engine.bodies.get(handle)).map(owner_of);
        let colliders = quarantine.colliders().iter().filter_map(|&handle| Tag::of(self.engine.colliders.get(handle)?));
        let mut found: Vec<_> = bodies.chain(colliders.map(|tag| tag.owner)).collect();
        found.sort_unstable();
        for id in found {
            if self.state.bodies.get(id).is_some_and(|body| !body.halted) {
                self.halt(id);
                halted.push(id);
            }
        }
    }

    /// Stops a body for good, where it last was.
    pub(crate) fn halt(&mut self, id: EntityId) {
        let body = &mut self.state.bodies[id];
        body.halted = true;
        let engine_body = &mut self.engine.bodies[body.handle];
        engine_body.set_linvel(Vector::ZERO, false);
        engine_body.set_angvel(Vector::ZERO, false);
        engine_body.set_enabled(false);
    }
}
