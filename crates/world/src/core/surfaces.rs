//! Before each step: keeping what lies on a conveyor awake, and slowing what rolls.

use rapier3d::prelude::Collider;
use smallvec::SmallVec;

use super::Core;
use crate::EntityId;
use crate::engine::{ColliderKey, Surface, Traits, owner_of};
use crate::math::Vector;

/// What one body bore from another in the last step, where their surfaces resist rolling.
struct Bearing {
    other: EntityId,
    /// From the body's centre of mass.
    arm: Vector,
    normal: Vector,
    /// The normal force times the rolling friction, in newtons.
    resistance: f32,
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
            let (bearings, is_conveyed) = self.bearings_of(id);
            if is_conveyed {
                self.wake(id);
            }
            for bearing in bearings {
                self.resist_rolling(id, &bearing);
            }
        }
    }

    /// Also says whether a moving conveyor touches it.
    fn bearings_of(&self, id: EntityId) -> (SmallVec<[Bearing; 2]>, bool) {
        let (engine, entities) = (&self.engine, &self.state.entities);
        let body = &engine.bodies[self.state.bodies[id].handle];
        let (mut bearings, mut is_conveyed) = (SmallVec::new(), false);
        let mut add = |pair: [&Collider; 2], arm: Vector, normal: Vector, impulse: f32| {
            let surfaces = pair.map(|collider| Surface::of(entities, collider, collider.position().rotation));
            is_conveyed |= surfaces[0].velocity(normal) != surfaces[1].velocity(normal);
            let resistance = surfaces[0].rolling_friction().max(surfaces[1].rolling_friction()) * impulse / self.dt();
            if let Some(other) = ColliderKey::of(pair[1]).filter(|_| resistance > 0.0) {
                bearings.push(Bearing { other: other.owner, arm, normal, resistance });
            }
        };
        for &own in body.colliders() {
            for pair in engine.narrow_phase.contact_pairs_with(own).filter(|pair| engine.stands(pair)) {
                let is_first = pair.collider1 == own;
                let colliders = [own, if is_first { pair.collider2 } else { pair.collider1 }]
                    .map(|handle| &engine.colliders[handle]);
                let is_lively = colliders.iter().any(|collider| Traits::OF_STEPS.on(collider));
                for manifold in
                    pair.solver_manifolds().iter().filter(|found| is_lively && !found.data.solver_contacts.is_empty())
                {
                    let (mut impulse, mut moment) = (0.0, Vector::ZERO);
                    for point in manifold.points.iter().map(|point| &point.data).filter(|point| point.impulse > 0.0) {
                        impulse += point.impulse;
                        moment += if is_first { point.solver_dp1 } else { point.solver_dp2 } * point.impulse;
                    }
                    add(colliders, moment / impulse.max(f32::MIN_POSITIVE), manifold.data.normal, impulse);
                }
            }
        }
        for contact in engine.fine_contacts_of(id) {
            if let Some((own, other)) = self.collider_at(contact.own).zip(self.collider_at(contact.other)) {
                // Its point is of some moment in the step, and the body has moved on along the surface since.
                let arm = (contact.point - body.center_of_mass()).project_onto_normalized(contact.normal);
                add([own, other], arm, contact.normal, contact.impulse);
            }
        }
        (bearings, is_conveyed)
    }

    /// The collider with this key, unless it has gone since.
    pub fn collider_at(&self, key: ColliderKey) -> Option<&Collider> {
        let handle = *self.state.entities.get(key.part)?.colliders.get(key.index as usize)?;
        Some(&self.engine.colliders[handle]).filter(|collider| ColliderKey::of(collider) == Some(key))
    }

    /// Adds the torque that would stop it rolling by the end of the step, or as much of that as the surface gives.
    fn resist_rolling(&mut self, id: EntityId, &Bearing { other, arm, normal, resistance }: &Bearing) {
        let [body, ground] = [id, other].map(|id| &self.engine.bodies[self.state.bodies[id].handle]);
        let point = body.center_of_mass() + arm;
        // Of two that move, the smaller rolls on the larger.
        if ground.is_dynamic() && (point.distance(ground.center_of_mass()), other) < (arm.length(), id) {
            return;
        }
        let rolling = body.angvel() - self.motion_of(&self.state.bodies[other])[1];
        let (gravity, dt, record) = (self.gravity() * body.gravity_scale(), self.dt(), &mut self.state.bodies[id]);
        record.fix_pushes_in_world(*body.rotation());
        let (props, axes) = (&record.mass_props, *body.rotation() * record.mass_props.frame);
        // About the point that it turns on.
        let momentum = axes * (props.inertia * (axes.inverse() * rolling)) + arm.cross(rolling.cross(arm)) * props.mass;
        let driving = record.pushes.torque - arm.cross(record.pushes.force + gravity * props.mass);
        let torque =
            -(momentum / dt + driving).reject_from_normalized(normal).clamp_length_max(resistance * arm.length());
        self.load(id, Vector::ZERO, point, torque);
        self.load(other, Vector::ZERO, point, -torque);
    }
}
