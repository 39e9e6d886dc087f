//! Creating entities, in two steps so that a refusal leaves nothing behind.
//!
//! Staging files the entities, so that names resolve, and works out all that can fail. Committing
//! cannot fail. In between, the host checks props and may abandon the lot.

use std::collections::BTreeMap;

use lunge_scene::{Placed, Problem};
use rapier3d::prelude::{ColliderHandle, SharedShape};
use rustc_hash::FxHashMap;

use crate::body::{Body, description_or_static};
use crate::chain::ChainState;
use crate::engine::Tag;
use crate::entity::EntityRecord;
use crate::joint::JointState;
use crate::mass::{self, Weight};
use crate::math::{self, Pose};
use crate::wheel::WheelState;
use crate::{EntityId, ErrorCode, Simulation, World, shapes};

/// Entities that have names and ids but no physics yet. Commit it or abandon it before anything else.
#[must_use]
#[derive(Default)]
pub struct Staged {
    /// In creation order.
    pub ids: Vec<EntityId>,
    /// Why it cannot be committed, if it cannot.
    pub problems: Vec<Problem>,
    layers_before: usize,
    shapes: Vec<smallvec::SmallVec<[SharedShape; 1]>>,
    bodies: Vec<(EntityId, Pose, Weight)>,
    joints: Vec<(EntityId, JointState)>,
    wheels: BTreeMap<EntityId, Vec<WheelState>>,
    chains: Vec<(EntityId, ChainState)>,
}

impl Staged {
    fn keep<T>(&mut self, outcome: Result<T, Problem>) -> Option<T> {
        outcome.map_err(|problem| self.problems.extend((self.problems.len() < 100).then_some(problem))).ok()
    }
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

impl Simulation {
    /// Files `placed` and checks all that the description alone could not tell.
    pub fn stage(&mut self, placed: &[Placed]) -> Staged {
        let world = &mut self.world;
        let mut staged = Staged { layers_before: world.state.layers.len(), ..Staged::default() };
        if placed.len() > (u32::MAX - 1 - world.state.last_id) as usize {
            staged
                .problems
                .push(Problem::new("this run has used up all 4 billion entity ids").with_code(ErrorCode::WorldLimit));
            return staged;
        }
        for Placed { parent, desc } in placed {
            world.state.last_id += 1;
            let (id, parent) = (EntityId::from_raw(world.state.last_id), parent.map(|index| staged.ids[index]));
            let above = parent.and_then(|parent| world.state.entities[parent].body);
            let carrier = above.filter(|&owner| world.state.entities[owner].desc.rigidbody.is_some());
            let body = if desc.rigidbody.is_some() {
                Some(id)
            } else {
                carrier.or((!desc.colliders.is_empty()).then_some(id))
            };
            let local = math::pose_from(desc.position, desc.rotation);
            let record =
                EntityRecord { desc: desc.clone(), parent, body, alive: true, local, colliders: Default::default() };
            world.state.lookup.set(id, &record, true);
            world.state.entities.insert(id, record);
            staged.ids.push(id);
        }
        world.state.living += placed.len();
        world.stage_shapes(&mut staged);
        if staged.problems.is_empty() {
            world.stage_bodies(&mut staged);
        }
        world.stage_mechanisms(&mut staged);
        staged
    }

    /// Takes staged entities out again, as if they had never been asked for.
    pub fn abandon(&mut self, staged: Staged) {
        let World { state, scratch, .. } = &mut self.world;
        for &id in &staged.ids {
            scratch.crowding.remove(id);
            if let Some(record) = state.entities.remove(id) {
                state.lookup.set(id, &record, false);
            }
        }
        state.living -= staged.ids.len();
        state.last_id -= staged.ids.len() as u32;
        state.layers.truncate(staged.layers_before);
    }

    /// Gives staged entities that have no problems their bodies and mechanisms.
    pub fn commit(&mut self, staged: Staged) -> Vec<EntityId> {
        let world = &mut self.world;
        for &(id, pose, weight) in &staged.bodies {
            let desc = description_or_static(world.state.entities[id].desc.rigidbody.as_deref());
            world.state.bodies.insert(id, Body { kind: desc.kind, weight, ..Body::default() });
            world.add_engine_body(id, pose);
            world.wake(id);
        }
        let _plugs = plug_heap_holes(staged.bodies.len());
        for (&id, shapes) in staged.ids.iter().zip(staged.shapes) {
            world.add_engine_colliders(id, shapes);
            let desc = &world.state.entities[id].desc;
            world.state.vehicles.extend(desc.vehicle.as_ref().map(|_| (id, Default::default())));
            world.state.characters.extend(desc.character.map(|_| (id, Default::default())));
        }
        staged.bodies.iter().for_each(|&(id, ..)| world.apply_weight(id));
        staged.joints.into_iter().for_each(|(id, joint)| world.attach_joint(id, joint));
        world.state.wheels.extend(staged.wheels);
        world.state.chains.extend(staged.chains);
        staged.ids
    }
}

impl World {
    /// A problem with one component of an entity.
    pub(crate) fn problem_with(&self, id: EntityId, key: &str, message: impl std::fmt::Display) -> Problem {
        let desc = &self.state.entities[id].desc;
        let subject = if desc.name.is_empty() { String::new() } else { format!("`{}`: ", self.path_of(id)) };
        desc.place.key(key, &Default::default()).problem(format!("{subject}{message}")).with_code(ErrorCode::Range)
    }

    fn stage_shapes(&mut self, staged: &mut Staged) {
        for id in staged.ids.clone() {
            let desc = self.state.entities[id].desc.clone();
            let mut shapes = smallvec::SmallVec::new();
            for collider in &desc.colliders {
                self.add_work(8 + collider.shape.geometry().map_or(0, |geometry| 4 * geometry.vertices.len()));
                let shape =
                    self.scratch.shapes.shape(&collider.shape).map_err(|why| self.problem_with(id, "collider", why));
                shapes.extend(staged.keep(shape));
                for name in collider.collides_with.iter().flatten().map(String::as_str).chain([&*collider.layer]) {
                    let added = self
                        .add_layer(name)
                        .map_err(|why| self.problem_with(id, "collider", why).with_code(ErrorCode::WorldLimit));
                    staged.keep(added);
                }
            }
            staged.shapes.push(shapes);
        }
    }

    fn add_layer(&mut self, name: &str) -> Result<(), String> {
        if !self.state.layers.iter().any(|layer| layer == name) {
            if self.state.layers.len() >= self.limits.layers {
                let limit = self.limits.layers;
                return Err(format!(
                    "`{name}` is one layer too many: the limit `layers` is {limit}, and at most 32; merge some layers"
                ));
            }
            self.state.layers.push(name.into());
        }
        Ok(())
    }

    fn stage_bodies(&mut self, staged: &mut Staged) {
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
                outcomes.push(Err(self.problem_with(owner, "position", why).with_code(ErrorCode::WorldLimit)));
                break;
            }
            let weight = mass::weigh(&desc, &parts).map_err(|why| self.problem_with(owner, "rigidbody", why));
            outcomes.push(weight.map(|weight| (owner, pose, weight)));
        }
        self.scratch.crowding = crowding;
        staged.bodies = outcomes.into_iter().filter_map(|outcome| staged.keep(outcome)).collect();
    }

    fn stage_mechanisms(&self, staged: &mut Staged) {
        let ids = staged.ids.clone();
        for &id in &ids {
            let desc = &self.state.entities[id].desc;
            if let Some(joint) = desc.joint.as_ref().and_then(|joint| staged.keep(self.plan_joint(id, joint))) {
                staged.joints.push((id, joint));
            }
            if let Some((body, wheel)) = desc.wheel.as_ref().and_then(|wheel| staged.keep(self.plan_wheel(id, wheel))) {
                staged.wheels.entry(body).or_default().push(wheel);
            }
            if let Some(chain) = desc.chain.as_ref().and_then(|chain| staged.keep(self.plan_chain(id, chain))) {
                staged.chains.push((id, chain));
            }
        }
        for id in ids {
            if let Some(vehicle) = &self.state.entities[id].desc.vehicle {
                let planned =
                    self.plan_vehicle(id, vehicle, staged.wheels.get_mut(&id).map_or(&mut [], |wheels| wheels));
                staged.keep(planned);
            }
        }
    }

    pub(crate) fn add_engine_colliders(&mut self, id: EntityId, shapes: impl IntoIterator<Item = SharedShape>) {
        let in_body = self.pose_in_body(id);
        let record = &mut self.state.entities[id];
        let Some(owner) = record.body else { return };
        for (index, (desc, shape)) in record.desc.colliders.iter().zip(shapes).enumerate() {
            let collider = shapes::collider(
                desc,
                shape,
                in_body,
                Tag { owner, part: id, index: index as u32 },
                &self.state.layers,
                self.state.bodies[owner].kind != crate::BodyKind::Dynamic,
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
