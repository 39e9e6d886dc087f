//! The call that steps rapier.

use std::sync::Mutex;

use lunge_scene::Meta;
use rapier3d::prelude::*;

use super::contact_filter::ContactFilter;
use super::recycling::KEPT_WITHIN;
use super::refined::Refined;
use super::retrace::Backstop;
use super::stand_ins::StandIns;
use super::threads::Threads;
use super::{ColliderKey, Engine, IgnoredPairs};
use crate::Result;
use crate::entity::Entities;
use crate::math::to_glam;

/// What steps an [`Engine`]. It holds only caches, and is made anew whenever the engine is replaced.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub physics: PhysicsPipeline,
    ccd: CCDSolver,
    pub(super) multibodies: MultibodyJointSet,
    pub(super) soft_bodies: SoftBodySet,
    pub threads: Threads,
    /// For the bodies that were deep in the scenery as the last step began, in creation order. Static ground comes
    /// last, so that a press does not push a body through it.
    pub backstops: Vec<Backstop>,
    /// For the coming step.
    pub refined: Refined,
    pub stand_ins: StandIns,
}

/// What a step takes besides the [`Engine`].
#[derive(Clone, Copy)]
pub(crate) struct StepSettings<'a> {
    pub meta: &'a Meta,
    /// From 1.
    pub number: u64,
    pub ignored: &'a IgnoredPairs,
    /// Characters and what they stand on, which touch but do not push. A character would weigh without end.
    pub riders: &'a IgnoredPairs,
    pub entities: &'a Entities,
    /// A kinematic body moves in it.
    pub has_driven_bodies: bool,
}

/// In metres. Rapier pairs colliders that are within 8% of its unit, and has no other setting for that. With a metre, half the
/// pairs in a heap of limbs never touch. A power of two, so that dividing its other lengths by it leaves them as they were.
pub(crate) const LENGTH_UNIT: f32 = 0.125;
/// In metres: the widest gap that has a contact. Half of rapier's, since what moves further in a step is swept.
pub(super) const PREDICTION: f32 = 0.01;

pub(super) fn parameters(meta: &Meta) -> IntegrationParameters {
    let usual = IntegrationParameters::default();
    IntegrationParameters {
        length_unit: LENGTH_UNIT,
        normalized_allowed_linear_error: usual.normalized_allowed_linear_error / LENGTH_UNIT,
        normalized_max_corrective_velocity: usual.normalized_max_corrective_velocity / LENGTH_UNIT,
        normalized_contact_recycle_distance: KEPT_WITHIN / LENGTH_UNIT,
        dt: (1.0 / meta.tick_rate) as f32,
        num_solver_iterations: meta.substeps,
        normalized_max_linear_velocity: meta.max_speed / LENGTH_UNIT,
        // Its sweeps throw away the rest of the step.
        max_ccd_substeps: 0,
        // The dispatcher merges patches itself.
        contact_clustering: false,
        normalized_prediction_distance: PREDICTION / LENGTH_UNIT,
        ..usual
    }
}

impl Pipeline {
    pub fn new(threads: usize) -> Result<Self> {
        Ok(Self { threads: Threads::new(threads)?, ..Self::default() })
    }

    pub fn forget(&mut self) {
        *self = Self { threads: std::mem::take(&mut self.threads), ..Self::default() };
    }

    pub fn step(&mut self, engine: &mut Engine, settings: StepSettings) {
        engine.reaching_for_links(settings, |engine| {
            engine.rescaling(std::mem::take(&mut self.refined), |engine| self.step_rapier(engine, settings));
        });
    }

    fn step_rapier(&mut self, engine: &mut Engine, settings: StepSettings) {
        let Self { physics, ccd, multibodies, soft_bodies, threads, backstops, refined: _, stand_ins: _ } = self;
        let Engine { islands, broad_phase, narrow_phase, bodies, colliders, joints, scenery, tracks, borne, .. } =
            engine;
        let parameters = parameters(settings.meta);
        let filter = ContactFilter {
            ignored: settings.ignored,
            riders: settings.riders,
            entities: settings.entities,
            scenery,
            tracks,
            borne,
            dt: parameters.dt,
            backstops: Mutex::default(),
        };
        let gravity = to_glam(settings.meta.gravity);
        // Counting walks every contact.
        physics.counters.disable();
        threads.run(|| {
            physics.step(
                gravity,
                &parameters,
                islands,
                broad_phase,
                narrow_phase,
                bodies,
                colliders,
                joints,
                multibodies,
                soft_bodies,
                ccd,
                &filter,
                &(),
            );
        });
        *backstops = filter.backstops.into_inner().unwrap_or_default();
        let is_static = |ground: ColliderHandle| colliders[ground].parent().is_some_and(|body| bodies[body].is_fixed());
        backstops.sort_by_key(|&Backstop { mover, ground, .. }| {
            (is_static(ground), [mover, ground].map(|handle| ColliderKey::of(&colliders[handle])))
        });
        borne.clear();
    }
}
