//! The core's part in creating entities: their records, shapes and bodies.

use std::collections::BTreeMap;

use lunge_scene::{Placed, Problem};
use rapier3d::prelude::{ColliderHandle, SharedShape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Core;
use crate::body::mass::{self, MassProps};
use crate::body::{Body, description_or_static};
use crate::entity::EntityRecord;
use crate::math::{self, Pose};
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
    shapes: Vec<SmallVec<[SharedShape; 1]>>,
    bodies: Vec<(EntityId, Pose, MassProps)>,
}

/// Counts bodies spawned into the same spot. Each such pair costs the step a contact, so a spawn
/// loop with no position would otherwise take memory by the square.
#[derive(Default)]
pub(crate) struct Crowding {
    spots: FxHashMap<[i64; 4], usize>,
    members: FxHashMap<EntityId, ([i64; 4], usize)>,
    pairs: usize,
}

impl Crowding {
    pub fn clear(&mut self) {
        if !self.spots.is_empty() {
            *self = Self::default();
        }
    }

    fn add(&mut self, id: EntityId, bounds: rapier3d::prelude::Aabb, colliders: usize) {
        let level = (bounds.extents().min_element().max(0.04).to_bits() >> 23) as i64;
        let [x, y, z] =
            (bounds.center() / f32::from_bits((level as u32) << 23)).floor().to_array().map(|cell| cell as i64);
        let present = self.spots.entry([x, y, z, level]).or_default();
        self.pairs += *present * colliders;
        *present += colliders;
        self.members.insert(id, ([x, y, z, level], colliders));
    }

    pub fn remove(&mut self, id: EntityId) {
        if let Some((spot, colliders)) = self.members.remove(&id) {
            let present = self.spots.entry(spot).or_default();
            *present -= colliders;
            self.pairs -= *present * colliders;
        }
    }
}

/// Rapier allocates a small list of colliders for each body, and reads them all in every step. Reading a
/// scene leaves holes that would scatter those over the heap, at a cache miss each, so the holes are filled first.
fn plug_heap_holes(bodies: usize) -> Vec<Vec<ColliderHandle>> {
    let plugs = if bodies < 1000 { 0 } else { 4 * bodies };
    std::hint::black_box((0..plugs).map(|_| Vec::with_capacity(4)).collect())
}

impl Core {
    /// Files `placed`, so that names resolve, and works out all that can fail.
    pub fn stage(&mut self, placed: &[Placed], problems: &mut Problems) -> StagedCore {
        let mut staged = StagedCore { layers_before: self.state.layers.0.len(), ..StagedCore::default() };
        let entities = &mut self.state.entities;
        if placed.len() > (u32::MAX - 1 - entities.last_id) as usize {
            let problem = Problem::new("this run has used up all 4 billion entity ids");
            problems.0.push(problem.with_code(ErrorCode::WorldLimit));
            return staged;
        }
        for Placed { parent, desc } in placed {
            let parent = parent.map(|index| staged.ids[index]);
            let above = parent.and_then(|parent| entities[parent].body);
            let carrier = above.filter(|&owner| entities[owner].desc.rigidbody.is_some());
            let local = math::pose_from(desc.position, desc.rotation);
            staged.ids.push(entities.create(|id| {
                let owns_body = desc.rigidbody.is_some() || (carrier.is_none() && !desc.colliders.is_empty());
                let body = if owns_body { Some(id) } else { carrier };
                EntityRecord { desc: desc.clone(), parent, body, alive: true, local, colliders: SmallVec::new() }
            }));
        }
        self.stage_shapes(&mut staged, problems);
        if problems.0.is_empty() {
            self.stage_bodies(&mut staged, problems);
        }
        staged
    }

    pub fn abandon(&mut self, staged: StagedCore) {
        for &id in &staged.ids {
            self.scratch.crowding.remove(id);
        }
        self.state.entities.uncreate(&staged.ids);
        self.state.layers.0.truncate(staged.layers_before);
    }

    pub fn commit(&mut self, staged: StagedCore) {
        for &(id, pose, mass_props) in &staged.bodies {
            let desc = description_or_static(self.state.entities[id].desc.rigidbody.as_deref());
            self.state.bodies.insert(id, Body { kind: desc.kind, mass_props, ..Body::default() });
            self.add_engine_body(id, pose);
            self.wake(id);
        }
        let _plugs = plug_heap_holes(staged.bodies.len());
        for (&id, shapes) in staged.ids.iter().zip(staged.shapes) {
            self.add_engine_colliders(id, shapes);
        }
        for &(id, ..) in &staged.bodies {
            self.apply_mass_props(id);
        }
    }

    fn stage_shapes(&mut self, staged: &mut StagedCore, problems: &mut Problems) {
        for id in staged.ids.clone() {
            let desc = self.state.entities[id].desc.clone();
            let mut shapes = SmallVec::new();
            for collider in &desc.colliders {
                self.add_work(8 + collider.shape.geometry().map_or(0, |geometry| 4 * geometry.vertices.len()));
                let shape = self
                    .scratch
                    .shapes
                    .shape(&collider.shape)
                    .map_err(|why| self.state.entities.problem_with(id, "collider", why));
                shapes.extend(problems.keep(shape));
                for name in collider.collides_with.iter().flatten().map(String::as_str).chain([&*collider.layer]) {
                    let added = self.state.layers.add(name, &self.limits).map_err(|why| {
                        self.state.entities.problem_with(id, "collider", why).with_code(ErrorCode::WorldLimit)
                    });
                    problems.keep(added);
                }
            }
            staged.shapes.push(shapes);
        }
    }

    fn stage_bodies(&mut self, staged: &mut StagedCore, problems: &mut Problems) {
        let mut parts_of: BTreeMap<EntityId, Vec<_>> = BTreeMap::new();
        for (&id, shapes) in staged.ids.iter().zip(&staged.shapes) {
            let record = &self.state.entities[id];
            let Some(owner) = record.body else { continue };
            let in_body = self.pose_in_body(id);
            let parts = record.desc.colliders.iter().zip(shapes);
            let placed =
                parts.map(|(desc, shape)| (desc, &**shape, in_body * math::pose_from(desc.position, desc.rotation)));
            parts_of.entry(owner).or_insert_with(|| Vec::with_capacity(shapes.len())).extend(placed);
        }
        let (mut outcomes, mut crowding) =
            (Vec::with_capacity(parts_of.len()), std::mem::take(&mut self.scratch.crowding));
        for (owner, parts) in parts_of {
            let desc = description_or_static(self.state.entities[owner].desc.rigidbody.as_deref());
            let pose = self.written_pose(owner);
            if let Some((_, shape, in_body)) = parts.first() {
                crowding.add(owner, shape.compute_aabb(&(pose * *in_body)), parts.len());
            }
            if crowding.pairs > self.limits.crowding {
                let why = format!(
                    "too many bodies start in the same spot, so give each its own position: {}",
                    self.limits.exceeded("crowding")
                );
                outcomes.push(Err(self
                    .state
                    .entities
                    .problem_with(owner, "position", why)
                    .with_code(ErrorCode::WorldLimit)));
                break;
            }
            let mass_props =
                mass::weigh(&desc, &parts).map_err(|why| self.state.entities.problem_with(owner, "rigidbody", why));
            outcomes.push(mass_props.map(|mass_props| (owner, pose, mass_props)));
        }
        self.scratch.crowding = crowding;
        staged.bodies = outcomes.into_iter().filter_map(|outcome| problems.keep(outcome)).collect();
    }
}
