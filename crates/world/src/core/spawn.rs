//! The core's part in creating entities: their records, shapes and bodies.

use lunge_scene::{Placed, Problem};
use rapier3d::prelude::ColliderHandle;

use super::Core;
use crate::body::mass::MassProps;
use crate::body::{Body, description_or_static};
use crate::math::Pose;
use crate::{EntityId, ErrorCode};

/// Why something cannot be made. Only the first hundred are kept.
#[derive(Default)]
pub(crate) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn keep<T>(&mut self, outcome: Result<T, Problem>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            Err(problem) if self.0.len() < 100 => self.0.push(problem),
            Err(_) => {}
        }
        None
    }
}

/// Entities that have names and ids but no physics yet.
#[derive(Default)]
pub(crate) struct StagedCore {
    /// In creation order.
    pub ids: Vec<EntityId>,
    layers_before: usize,
    bodies: Vec<(EntityId, Pose, MassProps)>,
}

/// Rapier allocates a small list of colliders for each body, and reads them all in every step. Reading a
/// scene leaves holes that would scatter those over the heap, at a cache miss each, so the holes are filled first.
fn plug_heap_holes(bodies: usize) -> Vec<Vec<ColliderHandle>> {
    let plugs = if bodies < 1000 { 0 } else { 4 * bodies };
    std::hint::black_box((0..plugs).map(|_| Vec::with_capacity(4)).collect())
}

impl Core {
    /// Files `placed` under a living entity or at the top, so that names resolve, and works out all that can fail.
    pub fn stage(&mut self, placed: &[Placed], under: Option<EntityId>, problems: &mut Problems) -> StagedCore {
        let mut staged = StagedCore { layers_before: self.state.layers.names.len(), ..StagedCore::default() };
        let entities = &mut self.state.entities;
        if placed.len() > (u32::MAX - 1 - entities.last_id) as usize {
            let problem = Problem::new("this run has used up all 4 billion entity ids");
            problems.0.push(problem.with_code(ErrorCode::WorldLimit));
            return staged;
        }
        for Placed { parent, desc } in placed {
            staged.ids.push(entities.create(desc, parent.map(|index| staged.ids[index]).or(under)));
        }
        entities.first_staged = staged.ids.first().copied();
        if let Some(&root) = staged.ids.first().filter(|_| under.is_some()) {
            problems.keep(self.check_depth(root));
        }
        for &id in &staged.ids {
            if !self.state.entities[id].desc.colliders.is_empty() {
                problems.keep(self.stage_shapes(id, &[]));
            }
        }
        if problems.0.is_empty() {
            self.stage_bodies(&mut staged, problems);
        }
        staged
    }

    pub fn abandon(&mut self, staged: StagedCore) {
        for &id in &staged.ids {
            self.scratch.crowding.remove(id);
        }
        self.state.entities.first_staged = None;
        self.state.entities.uncreate(&staged.ids);
        self.state.layers.names.truncate(staged.layers_before);
    }

    pub fn commit(&mut self, staged: StagedCore) {
        self.state.entities.first_staged = None;
        for &(id, pose, mass_props) in &staged.bodies {
            let desc = description_or_static(self.state.entities[id].desc.rigidbody.as_deref());
            let is_disabled = !self.state.entities[id].is_active;
            self.state.bodies.insert(id, Body { kind: desc.kind, mass_props, is_disabled, ..Body::default() });
            self.add_engine_body(id, pose);
            self.wake(id);
        }
        let _plugs = plug_heap_holes(staged.bodies.len());
        for &id in &staged.ids {
            self.unpark(id);
            let record = &self.state.entities[id];
            if let Some(older) = record.body.filter(|&owner| owner < staged.ids[0] && !record.desc.colliders.is_empty())
            {
                self.weigh_later(older, true);
            }
        }
        for &(id, ..) in &staged.bodies {
            self.apply_mass_props(id);
        }
    }

    fn stage_bodies(&mut self, staged: &mut StagedCore, problems: &mut Problems) {
        for &id in &staged.ids {
            let record = &self.state.entities[id];
            let (owns_body, pose) = (record.body == Some(id), self.written_pose(id));
            if problems.keep(self.make_room(&[(id, None, pose)])).is_none() {
                return;
            }
            if owns_body {
                let mass_props = self.weigh(id).map_err(|why| self.state.entities.problem_with(id, "rigidbody", why));
                staged.bodies.extend(problems.keep(mass_props).map(|mass_props| (id, pose, mass_props)));
            }
        }
    }

    /// Refuses an entity whose descendants would lie too deep.
    pub(super) fn check_depth(&self, id: EntityId) -> Result<(), Problem> {
        let entities = &self.state.entities;
        if entities.lineage(id).count() - 1 + entities.height(id) <= self.limits.nesting {
            return Ok(());
        }
        let why = format!("children are nested too deeply: {}", self.limits.exceeded("nesting"));
        Err(entities.problem_with(id, "parent", why).with_code(ErrorCode::WorldLimit))
    }
}
