//! What only the host may do to a world: step it, spawn in it, and save it.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use lunge_scene::{EntityDesc, Limits, Meta, Placed, Problem, Reference};

use super::World;
use crate::body::shapes::ShapeCache;
use crate::core::{Core, Counters, Problems, StagedCore, State};
use crate::engine::Pipeline;
use crate::mechanisms::Mechanisms;
use crate::persist::{self, WorldSnapshot};
use crate::touch::{Listeners, Listening, Passed, TouchEvent};
use crate::{EntityId, Result, draw, math};

/// A [`World`] as its host holds it.
pub struct Simulation {
    world: World,
}

/// What happened in a step, each list in a fixed order.
#[derive(Debug, Default)]
pub struct StepReport {
    /// Contacts that began or ended, and then triggers.
    pub touches: Vec<TouchEvent>,
    /// The touches of all bodies, once for each pair, after [`Simulation::witness_all`].
    pub witnessed: Vec<TouchEvent>,
    /// Joints that broke.
    pub broken_joints: Vec<EntityId>,
    /// Bodies that went non-finite and were stopped.
    pub halted: Vec<EntityId>,
}

/// Entities that have names and ids but no physics yet. Commit it or abandon it before anything else.
///
/// Staging works out all that can fail, and committing cannot, so that a refusal leaves nothing behind.
#[must_use]
pub struct Staged {
    /// Why it cannot be committed, if it cannot.
    pub problems: Vec<Problem>,
    core: StagedCore,
    mechanisms: Mechanisms,
}

impl Staged {
    /// In creation order.
    pub fn ids(&self) -> &[EntityId] {
        &self.core.ids
    }
}

impl Simulation {
    /// An empty world that steps on up to `threads` threads.
    pub fn new(meta: Meta, limits: Limits, threads: usize) -> Result<Self> {
        let core = Core::new(State { meta, ..State::default() }, Pipeline::new(threads)?, limits);
        Ok(Self {
            world: World { core, mechanisms: Mechanisms::default(), listeners: Listeners::default(), witness: None },
        })
    }

    /// Advances by one tick. Forces added since the last step act through all of this one.
    pub fn step(&mut self) -> StepReport {
        let World { core, mechanisms, listeners, witness } = &mut self.world;
        core.wake_if_rebuilt();
        core.weigh_pending();
        core.work_surfaces();
        core.state.steps += 1;
        core.engine.fine_contacts.clear();

        mechanisms.place_bodies(core);
        core.drive_kinematic_bodies();
        core.wake_bodies_under_scenery();
        mechanisms.before_step(core);

        listeners.before_step(core);
        let halted = core.step_engine();
        let awake = core.awake_assemblies();
        mechanisms.joints.read_impulses(core, &awake);
        core.pipeline.stand_ins.take_out(&mut core.engine);
        let strained = mechanisms.joints.strained_bodies(core, awake);
        let paths = core.retrace(strained, || witness.is_some() || listeners.hear_triggers());

        mechanisms.after_step(core);
        let passed = Passed::along(core, paths);
        let touches = listeners.poll(core, &passed);
        let witnessed = witness.as_mut().map(|witness| witness.poll(core, &passed)).unwrap_or_default();
        core.scratch.work.take();
        StepReport { touches, witnessed, broken_joints: mechanisms.joints.take_broken(), halted }
    }

    /// Files `placed`, under a living entity or at the top, and checks all that the description alone could not tell.
    pub fn stage(&mut self, placed: &[Placed], under: Option<EntityId>) -> Staged {
        let mut problems = Problems::default();
        let core = self.core.stage(placed, under, &mut problems);
        let mechanisms = Mechanisms::plan(&self.core, &core.ids, &mut problems);
        Staged { problems: problems.0, core, mechanisms }
    }

    /// Takes staged entities out again, as if they had never been asked for.
    pub fn abandon(&mut self, staged: Staged) {
        self.core.abandon(staged.core);
    }

    /// Gives staged entities that have no problems their bodies and mechanisms.
    pub fn commit(&mut self, staged: Staged) {
        let World { core, mechanisms, .. } = &mut self.world;
        core.commit(staged.core);
        mechanisms.add(core, staged.mechanisms);
    }

    /// Whether anything was destroyed since [`Simulation::take_destroyed`].
    #[inline]
    pub fn has_destroyed(&self) -> bool {
        !self.core.state.entities.destroyed.is_empty()
    }

    /// The entities destroyed since the last call, in the order of their destruction.
    pub fn take_destroyed(&mut self) -> Vec<EntityId> {
        std::mem::take(&mut self.core.state.entities.destroyed)
    }

    /// Forgets the entities destroyed before the last step, and returns them.
    pub fn forget_dead(&mut self) -> Vec<EntityId> {
        let state = &mut self.core.state;
        state.entities.forget_dead(state.steps)
    }

    /// Sets which events an entity hears of: its whole body's if it owns one, else its own colliders'.
    pub fn listen(&mut self, id: EntityId, hears: Listening) {
        self.world.listeners.set(&self.world.core, id, hears);
    }

    /// Starts or stops filling [`StepReport::witnessed`]. It is no part of the run: a restore keeps it, and no hash covers it.
    pub fn witness_all(&mut self, on: bool) {
        self.world.witness = on.then(|| self.world.witness.take().unwrap_or_default());
    }

    /// Where its colliders' shapes come from.
    pub fn shape_cache(&self) -> ShapeCache {
        self.core.scratch.shapes.clone()
    }

    /// Whether [`Simulation::take_work`] counts what is done from now on.
    pub fn count_work(&mut self, on: bool) {
        self.core.scratch.work.is_free = !on;
    }

    /// Ends the holds of an entity whose behaviour has stopped.
    pub fn release_holds_of(&mut self, holder: EntityId) {
        self.world.mechanisms.holds.release_those_of(&mut self.world.core, holder);
    }

    /// The settings of the run.
    pub fn meta(&self) -> &Meta {
        &self.core.state.meta
    }

    /// What was refused or limited so far.
    pub fn counters(&self) -> Counters {
        self.core.state.counters
    }

    /// How many entities live.
    pub fn living(&self) -> usize {
        self.core.state.entities.living
    }

    /// The work that queries and bulk changes did since the last call, in budget units.
    #[inline]
    pub fn take_work(&self) -> u64 {
        self.core.scratch.work.take()
    }

    /// An entity's description. Its pose and motion are those that it was made or last set with.
    pub fn description(&self, id: EntityId) -> Option<&Arc<EntityDesc>> {
        self.core.state.entities.get(id).map(|record| &record.desc)
    }

    /// An entity's path, or `#id` once it is forgotten.
    pub fn entity_path(&self, id: EntityId) -> String {
        self.core.state.entities.path_of(id)
    }

    /// What a name in the description of `from` means, or from the top.
    pub fn resolve_from(&self, from: Option<EntityId>, reference: &Reference) -> Result<EntityId, Problem> {
        self.core.state.entities.resolve_from(from, reference)
    }

    /// Where to draw a living entity, `blend` of the way through the last step. A wheel is drawn at its hub.
    pub fn draw_pose(&self, id: EntityId, blend: f32) -> crate::Pose {
        let pose = draw::blended_pose(&self.core, id, blend);
        math::pose_from_glam(self.mechanisms.wheels.hub_of(&self.core, id).map_or(pose, |hub| pose * hub))
    }

    /// A copy of the whole world.
    pub fn snapshot(&self) -> WorldSnapshot {
        let World { core, mechanisms, listeners, witness } = &self.world;
        WorldSnapshot::of(core, mechanisms, listeners, witness)
    }

    /// Goes back, or forward, to a snapshot.
    pub fn restore(&mut self, snapshot: &WorldSnapshot) {
        let World { core, mechanisms, listeners, witness } = &mut self.world;
        snapshot.restore(core, mechanisms, listeners, witness);
    }

    /// All that the next step depends on, for a hash.
    pub fn outline(&self) -> impl serde::Serialize {
        persist::outline(&self.core, &self.mechanisms, &self.listeners)
    }

    /// Hands over all of an entity's physics that the hash covers, as named fields.
    pub fn describe_physics(&self, id: EntityId, field: &mut dyn FnMut(&'static str, &[u8])) {
        persist::hash_entity(&self.core, &self.mechanisms, id, field);
    }
}

impl Deref for Simulation {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Simulation {
    #[inline]
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}
