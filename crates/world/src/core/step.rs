//! The core's phases of a step.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};

use super::{Core, Scratch, State};
use crate::body::Body;
use crate::engine::{ColliderKey, Path, StepContext, StepSettings, owner_of};
use crate::math::{self, Vector};
use crate::prefetch::prefetch_ahead;
use crate::{BodyKind, EntityId};

impl State {
    fn step_settings<'a>(&'a self, scratch: &'a Scratch) -> StepSettings<'a> {
        let has_driven_bodies = !self.driven.is_empty();
        StepSettings {
            meta: &self.meta,
            number: self.steps,
            ignored: &self.ignored,
            riders: &scratch.riders,
            entities: &self.entities,
            has_driven_bodies,
        }
    }
}

impl Core {
    /// Hands the pushes to rapier, and has it step. Returns the bodies that went non-finite and were stopped.
    pub fn step_engine(&mut self) -> Vec<EntityId> {
        let extra = self.engine.firm_up(&mut self.pipeline.refined, self.state.steps, &self.state.meta);
        self.state.counters.extra_substeps += extra as u64;
        let mut halted = Vec::new();
        self.apply_pushes(&mut halted);
        for &id in &halted {
            self.halt(id);
        }
        self.state.pushed.clear();
        self.state.let_go.clear();

        self.forget_void_impulses();
        self.engine.update_scenery();
        self.engine.remove_pending(&mut self.pipeline);
        self.engine.note_moving_bodies(self.state.steps, self.dt());
        self.engine.choose_kept_contacts(self.state.steps, self.dt(), self.up());
        self.engine.stretch_leaves(self.state.steps, &self.state.meta);
        tracing::trace_span!("rapier")
            .in_scope(|| self.pipeline.step(&mut self.engine, self.state.step_settings(&self.scratch)));
        self.engine.moved.clear();
        self.scratch.fresh.clear();
        self.scratch.crowding.clear();
        self.halt_quarantined(&mut halted);
        halted
    }

    /// Rapier would start from the impulses of a step that was taken again. On joined bodies and rows of balls they are far off.
    fn forget_void_impulses(&mut self) {
        let retraced = self.engine.retraced.iter().filter_map(|&id| self.state.bodies.get(id));
        let is_ball = |body: &Body| {
            body.kind == BodyKind::Dynamic && self.engine.tracks.of(body.handle).extent.is_bouncing_ball()
        };
        for body in retraced.filter(|body| body.joints > 0 || is_ball(body)) {
            self.pipeline.refined.note_void(body.handle);
        }
    }

    /// Takes the step again for the bodies that rapier's did not serve. `strained` holds a body of each joint that it
    /// left past a limit. Returns the paths of fast bodies, if they are wanted.
    pub fn retrace(&mut self, mut strained: Vec<RigidBodyHandle>, wants_paths: impl FnOnce() -> bool) -> Vec<Path> {
        let _span = tracing::trace_span!("retrace").entered();
        self.engine.catch_woken(self.state.step_settings(&self.scratch), &mut strained);
        let moving = self.review_moving_bodies();
        let wants_paths = !(moving.is_empty() && self.state.driven.is_empty()) && wants_paths();
        let settings = self.state.step_settings(&self.scratch);
        let context = StepContext { engine: &self.engine, settings };
        let mut corrections = context.retrace(&mut self.pipeline.threads, &moving, &strained, wants_paths);
        if wants_paths {
            let driven = self.state.driven.iter().filter_map(|&id| self.state.bodies.get(id));
            let driven = driven.filter(|body| body.drive != [Vector::ZERO; 2]);
            corrections.paths.extend(driven.filter_map(|body| context.path_from_start(body.handle)));
        }
        for id in self.engine.correct(&mut corrections, settings) {
            self.wake(id);
        }
        self.engine.apply_backstops(&self.pipeline.backstops, &self.state.meta);
        self.state.counters.clamped_travels += corrections.unfinished;
        corrections.paths
    }

    /// The velocity and spin of a body as this step began.
    pub fn motion_before(&self, id: EntityId) -> [Vector; 2] {
        let body = &self.state.bodies[id];
        match body.kind {
            BodyKind::Dynamic => self.engine.tracks.of(body.handle).motion(self.state.steps),
            _ => body.drive,
        }
    }

    /// Whether a body has ended the step at `meta.maxSpeed`.
    #[inline]
    pub fn was_capped(&self, body: &RigidBody) -> bool {
        let cap = self.state.meta.max_speed * (1.0 - 1e-5);
        // Damping is applied after the cap.
        let undamped = if body.linear_damping() > 0.0 { 1.0 + self.dt() * body.linear_damping() } else { 1.0 };
        (body.linvel() * undamped).length_squared() >= cap * cap
    }

    /// Caps speeds and counts them, and keeps drifting bodies awake. Returns the bodies whose step needs a closer look.
    fn review_moving_bodies(&mut self) -> Vec<RigidBodyHandle> {
        let (mut capped, mut drifting, mut moving) = (Vec::new(), Vec::new(), Vec::new());
        let context = StepContext { engine: &self.engine, settings: self.state.step_settings(&self.scratch) };
        for handle in self.engine.islands.active_bodies() {
            let body = &self.engine.bodies[handle];
            prefetch_ahead(body);
            prefetch_ahead(self.engine.tracks.of(handle));
            if body.is_dynamic() && body.is_enabled() {
                if self.was_capped(body) {
                    capped.push(handle);
                }
                if self.would_sleep_unsupported(body) {
                    drifting.push(handle);
                }
                if context.needs_review(handle, body) {
                    moving.push(handle);
                }
            }
        }
        self.state.counters.clamped_speeds += capped.len() as u64;
        // A joint or contact has its last word after rapier's own cap.
        for handle in capped {
            let body = &mut self.engine.bodies[handle];
            body.set_linvel(math::at_most(body.linvel(), self.state.meta.max_speed), false);
        }
        for handle in drifting {
            self.engine.bodies[handle].wake_up(true);
        }
        moving
    }

    fn halt_quarantined(&mut self, halted: &mut Vec<EntityId>) {
        let quarantine = self.pipeline.physics.quarantine();
        let bodies = quarantine.bodies().iter().filter_map(|&handle| self.engine.bodies.get(handle)).map(owner_of);
        let colliders =
            quarantine.colliders().iter().filter_map(|&handle| ColliderKey::of(self.engine.colliders.get(handle)?));
        let mut found: Vec<_> = bodies.chain(colliders.map(|key| key.owner)).collect();
        found.sort_unstable();
        for id in found {
            if self.state.bodies.get(id).is_some_and(|body| !body.halted) {
                self.halt(id);
                halted.push(id);
            }
        }
    }

    /// Stops a body for good, where it last was.
    pub fn halt(&mut self, id: EntityId) {
        let body = &mut self.state.bodies[id];
        body.halted = true;
        let engine_body = &mut self.engine.bodies[body.handle];
        engine_body.set_linvel(Vector::ZERO, false);
        engine_body.set_angvel(Vector::ZERO, false);
        engine_body.set_enabled(false);
    }
}
