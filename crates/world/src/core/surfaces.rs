//! Before each step: looking after what lies on a conveyor, and slowing what rolls.

use rapier3d::prelude::Collider;
use smallvec::SmallVec;

use super::Core;
use crate::EntityId;
use crate::engine::collide::{Solid, widen};
use crate::engine::{ColliderKey, Moment, Surface, owner_of};
use crate::math::Vector;

/// The cosine between the normals of two contacts that bear a body side by side.
const SIDE_BY_SIDE: f32 = 0.9;
/// The share by which their conveyors must differ to turn it.
const SHEAR: f32 = 0.01;

/// What one body bore from another in the last step.
struct Bearing {
    /// Its own, and the other's.
    colliders: [ColliderKey; 2],
    /// From the body's centre of mass.
    arm: Vector,
    /// Towards the other.
    normal: Vector,
    /// The normal force times the rolling friction, in newtons.
    resistance: f32,
    /// How fast conveyors slide the one surface over the other.
    drag: Vector,
}

impl Core {
    pub fn work_surfaces(&mut self) {
        if self.engine.lively_surfaces == 0 {
            return;
        }
        let active = self.engine.islands.active_bodies().map(|handle| owner_of(&self.engine.bodies[handle]));
        let mut awake: Vec<_> = active.filter(|&id| self.is_awake(id)).collect();
        awake.sort_unstable();
        for id in awake {
            let bearings = self.bearings_of(id);
            if let Some(conveyed) = bearings.iter().find(|bearing| bearing.drag != Vector::ZERO) {
                self.wake(id);
                self.let_conveyors_twist(id, conveyed, &bearings);
            }
            for bearing in bearings.iter().filter(|bearing| bearing.resistance > 0.0) {
                self.resist_rolling(id, bearing);
            }
        }
    }

    /// For a body that is dragged at two velocities, as a tank is on its tracks.
    fn let_conveyors_twist(&mut self, id: EntityId, conveyed: &Bearing, all: &[Bearing]) {
        let beside = || all.iter().filter(|other| other.normal.dot(conveyed.normal) > SIDE_BY_SIDE);
        if beside().any(|other| other.drag.distance(conveyed.drag) > SHEAR * conveyed.drag.length()) {
            for other in beside().map(|bearing| bearing.colliders[1].owner) {
                self.pipeline.refined.note_pointwise([id, other].map(|id| self.state.bodies[id].handle));
            }
        }
    }

    fn bearings_of(&self, id: EntityId) -> SmallVec<[Bearing; 8]> {
        let (engine, entities) = (&self.engine, &self.state.entities);
        let (body, mut bearings) = (&engine.bodies[self.state.bodies[id].handle], SmallVec::new());
        let mut add = |pair: [&Collider; 2], arm: Vector, normal: Vector, impulse: f32| {
            let [Some(own), Some(other)] = pair.map(ColliderKey::of) else { return };
            let surfaces = pair.map(|collider| Surface::of(entities, collider, collider.position().rotation));
            let resistance = surfaces[0].rolling_friction().max(surfaces[1].rolling_friction()) * impulse / self.dt();
            let drag = surfaces[1].velocity(normal) - surfaces[0].velocity(normal);
            bearings.push(Bearing { colliders: [own, other], arm, normal, resistance, drag });
        };
        for &own in body.colliders() {
            for pair in engine.narrow_phase.contact_pairs_with(own).filter(|pair| engine.stands(pair)) {
                let is_first = pair.collider1 == own;
                let colliders = [own, if is_first { pair.collider2 } else { pair.collider1 }]
                    .map(|handle| &engine.colliders[handle]);
                for manifold in pair.solver_manifolds().iter().filter(|found| !found.data.solver_contacts.is_empty()) {
                    let (mut impulse, mut moment) = (0.0, Vector::ZERO);
                    for point in manifold.points.iter().map(|point| &point.data).filter(|point| point.impulse > 0.0) {
                        impulse += point.impulse;
                        moment += if is_first { point.solver_dp1 } else { point.solver_dp2 } * point.impulse;
                    }
                    let normal = if is_first { manifold.data.normal } else { -manifold.data.normal };
                    add(colliders, moment / impulse.max(f32::MIN_POSITIVE), normal, impulse);
                }
            }
        }
        for contact in engine.fine_contacts_of(id) {
            if let Some((own, other)) = self.collider_at(contact.own).zip(self.collider_at(contact.other)) {
                // Its point is of some moment in the step, and the body has moved on along the surface since.
                let arm = (contact.point - body.center_of_mass()).project_onto_normalized(contact.normal);
                add([own, other], arm, -contact.normal, contact.impulse);
            }
        }
        bearings
    }

    /// The collider with this key, unless it has gone since.
    pub fn collider_at(&self, key: ColliderKey) -> Option<&Collider> {
        let handle = *self.state.entities.get(key.part)?.colliders.get(key.index as usize)?;
        Some(&self.engine.colliders[handle]).filter(|collider| ColliderKey::of(collider) == Some(key))
    }

    /// Adds the torque that would stop it rolling by the end of the step, or as much of that as the surface gives.
    fn resist_rolling(&mut self, id: EntityId, &Bearing { colliders, arm, normal, resistance, drag: _ }: &Bearing) {
        let other = colliders[1].owner;
        let [body, ground] = [id, other].map(|id| &self.engine.bodies[self.state.bodies[id].handle]);
        let point = body.center_of_mass() + arm;
        let rolling = body.angvel() - self.motion_of(&self.state.bodies[other])[1];
        let (gravity, dt, record) = (self.gravity() * body.gravity_scale(), self.dt(), &mut self.state.bodies[id]);
        record.fix_pushes_in_world(*body.rotation());
        let (props, axes) = (&record.mass_props, *body.rotation() * record.mass_props.frame);
        // About the point that it turns on.
        let momentum = axes * (props.inertia * (axes.inverse() * rolling)) + arm.cross(rolling.cross(arm)) * props.mass;
        let driving = record.pushes.torque - arm.cross(record.pushes.force + gravity * props.mass);
        let stopping = -(momentum / dt + driving).reject_from_normalized(normal);
        let radius_of = |side: usize, outwards: Vector, most: f32| {
            let Some(collider) = self.collider_at(colliders[side]) else { return 0.0 };
            let pose = widen(&self.engine.collider_pose(collider, Moment::Actual));
            let directions = [outwards, stopping.normalize_or_zero()].map(|direction| direction.as_dvec3());
            Solid::of(collider.shape()).rolling_radius(&pose, point.as_dvec3(), directions, most.into()) as f32
        };
        // Of two round ones that move, the smaller rolls on the larger.
        let other_arm = point.distance(ground.center_of_mass());
        if ground.is_dynamic() && (other_arm, other) < (arm.length(), id) && radius_of(1, -normal, other_arm) > 0.0 {
            return;
        }
        let torque = stopping.clamp_length_max(resistance * radius_of(0, normal, arm.length()));
        self.load(id, Vector::ZERO, point, torque);
        self.load(other, Vector::ZERO, point, -torque);
    }
}
