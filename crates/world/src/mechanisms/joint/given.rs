//! The momentum that joints gave to bodies over a step: whatever they gained that was neither a push nor a contact.

use rapier3d::prelude::RigidBody;

use crate::core::Core;
use crate::engine::{Press, unlocked};
use crate::math::{Rotation, Vector};
use crate::{BodyKind, EntityId};

/// The share of a body's momentum, and of each impulse on it, that rounding may lose.
const ROUNDING: f32 = 1e-5;
/// Past this many, friction is taken to have acted in any direction, which keeps a long chain's cost linear.
const MOST_RUBS: usize = 32;

#[derive(Default)]
pub(super) struct Given {
    linear: Vector,
    /// About the pivot.
    angular: Vector,
    pivot: Pivot,
    /// How far off `linear` and `angular` may be, besides the rubs.
    doubt: [f32; 2],
    rubs: Vec<Rub>,
    /// For `linear` and `angular`: 1 on each world axis where no body's locks take up an unknown share, else 0.
    known: [Vector; 2],
}

/// A point as the step ended, and how far it moved in that.
#[derive(Clone, Copy, Default)]
pub(super) struct Pivot {
    pub at: Vector,
    pub travel: Vector,
}

/// A contact of rapier's, which does not tell its friction: up to `most` N·s, across the normal.
struct Rub {
    at: Vector,
    normal: Vector,
    most: f32,
}

impl Rub {
    /// The most that it adds to the product of an impulse there with `direction`.
    fn most_along(&self, direction: Vector) -> f32 {
        self.most * direction.cross(self.normal).length()
    }
}

impl Given {
    /// Becomes what one body was given, about its centre of mass. False where the cap on speed takes up an unknown share.
    pub fn find(&mut self, core: &Core, id: EntityId, presses: &[Press]) -> bool {
        let record = &core.state.bodies[id];
        let body = &core.engine.bodies[record.handle];
        self.rubs.clear();
        if record.kind != BodyKind::Dynamic || core.was_capped(body) {
            return false;
        }
        *self = Self { rubs: std::mem::take(&mut self.rubs), ..Self::gained_by(core, id, body) };
        presses.iter().for_each(|press| self.take_out(press));
        for contact in core.engine.fine_contacts_of(id) {
            let (impulse, arm) = (contact.normal * contact.impulse + contact.friction, contact.point - self.pivot.at);
            let size = impulse.length();
            // A character's shove is among its pushes, and only a finer step can have added to it.
            if core.state.bodies.get(contact.other.owner).is_some_and(|other| other.skin > 0.0) {
                self.add_doubt(if core.engine.was_retraced(id) { size } else { 0.0 }, arm);
                continue;
            }
            self.linear -= impulse;
            self.angular -= arm.cross(impulse);
            // Its points, from any time in the step, were merged into one, which also loses their friction against twisting.
            self.doubt[1] += contact.friction.length() * arm.length() + size * self.pivot.travel.length();
        }
        true
    }

    /// All but what gravity, pushes and damping did.
    fn gained_by(core: &Core, id: EntityId, body: &RigidBody) -> Self {
        // As it was stepped, which for a slender link or a held body is heavier than its record.
        let weight = &body.mass_properties().local_mprops;
        let [moves, turns] = [0, 3].map(|first_bit| unlocked(body, Vector::ONE, first_bit));
        let momentum_of = |rotation: Rotation, spin: Vector| {
            if turns.element_sum() == 1.0 {
                // Rapier strikes the locked axes out of the inverse inertia, and not out of the inertia.
                return spin / turns.dot(body.mass_properties().effective_world_inv_inertia * turns);
            }
            let axes = rotation * weight.principal_inertia_local_frame;
            axes * (weight.principal_inertia() * (axes.inverse() * spin))
        };
        let ([velocity, spin], dt) = (core.motion_before(id), core.dt());
        let gravity = core.gravity() * body.gravity_scale();
        let sped_up = body.linvel() * (1.0 + dt * body.linear_damping()) - velocity - gravity * dt;
        let momentum = (velocity.length() + gravity.length() * dt) * body.mass() + body.user_force().length() * dt;
        let before = momentum_of(core.previous_pose(id).map_or(*body.rotation(), |pose| pose.rotation), spin);
        let after = momentum_of(*body.rotation(), body.angvel() * (1.0 + dt * body.angular_damping()));
        Self {
            linear: sped_up * body.mass() - body.user_force() * dt,
            angular: after - before - body.user_torque() * dt,
            pivot: Pivot { at: body.center_of_mass(), travel: body.linvel() * dt },
            // One that is not gyroscopic keeps its spin, and not its momentum.
            doubt: [ROUNDING * momentum, spin.cross(before).length() * dt],
            rubs: Vec::new(),
            known: [moves, if turns.element_sum() == 2.0 { Vector::ZERO } else { turns * across(moves) }],
        }
    }

    /// Leaves out what one of rapier's contacts gave a body, whose centre of mass is the pivot.
    fn take_out(&mut self, &Press { impulse, normal, arm, friction }: &Press) {
        self.linear -= normal * impulse;
        self.angular -= arm.cross(normal * impulse);
        self.add_doubt(ROUNDING * impulse, arm);
        self.add_rub(Rub { at: self.pivot.at + arm, normal, most: friction * impulse });
    }

    /// For an impulse of this size in any direction.
    fn add_doubt(&mut self, size: f32, arm: Vector) {
        self.doubt = [self.doubt[0] + size, self.doubt[1] + size * arm.length()];
    }

    fn add_rub(&mut self, rub: Rub) {
        if self.rubs.len() < MOST_RUBS { self.rubs.push(rub) } else { self.add_doubt(rub.most, rub.at - self.pivot.at) }
    }

    pub fn move_pivot(&mut self, pivot: Pivot) {
        // When in the step the momentum was given is not known, so the arm is taken halfway.
        let half_change = (self.pivot.travel - pivot.travel) / 2.0;
        let arm = self.pivot.at - pivot.at - half_change;
        self.doubt[1] += self.doubt[0] * arm.length() + half_change.length() * self.linear.length();
        self.angular += arm.cross(self.linear);
        self.pivot = pivot;
    }

    /// Adds what was given to bodies beyond this one.
    pub fn absorb(&mut self, more: &mut Self) {
        more.move_pivot(self.pivot);
        self.linear += more.linear;
        self.angular += more.angular;
        self.doubt = [0, 1].map(|part| self.doubt[part] + more.doubt[part]);
        self.known = [0, 1].map(|part| self.known[part] * more.known[part]);
        more.rubs.drain(..).for_each(|rub| self.add_rub(rub));
    }

    /// In N·s: the least and the most. `locks_bear` says that they alone hold the bodies along their locked axes.
    pub fn impulse(&self, locks_bear: bool) -> [f32; 2] {
        let (direction, size) = (self.linear * self.known[0]).normalize_and_length();
        let against: f32 = self.rubs.iter().map(|rub| rub.most_along(direction)).sum();
        let friction: f32 = self.rubs.iter().map(|rub| rub.most).sum();
        let most =
            if locks_bear || self.known[0] == Vector::ONE { size + self.doubt[0] + friction } else { f32::INFINITY };
        [(size - self.doubt[0] - against).max(0.0), most]
    }

    /// In N·m·s: the least, the likeliest and the most.
    pub fn angular_impulse(&self) -> [f32; 3] {
        let (axis, size) = (self.angular * self.known[1]).normalize_and_length();
        let against: f32 = self.rubs.iter().map(|rub| rub.most_along(axis.cross(rub.at - self.pivot.at))).sum();
        let friction: f32 = self.rubs.iter().map(|rub| rub.most * rub.at.distance(self.pivot.at)).sum();
        let most = if self.known[1] == Vector::ONE { size + self.doubt[1] + friction } else { f32::INFINITY };
        [size - self.doubt[1] - against, size, most]
    }
}

/// Of a vector of ones and zeros: 1 for each axis whose other two are 1. A force along those has a moment about it.
fn across(axes: Vector) -> Vector {
    Vector::new(axes.y * axes.z, axes.z * axes.x, axes.x * axes.y)
}

/// Whether all these bodies have the same locks, which keep every point of them from moving along the locked axes.
pub(super) fn is_flat(core: &Core, bodies: &[EntityId]) -> bool {
    let body = |id: EntityId| &core.engine.bodies[core.state.bodies[id].handle];
    let first = body(bodies[0]);
    let [moves, turns] = [0, 3].map(|first_bit| unlocked(first, Vector::ONE, first_bit));
    moves != Vector::ONE
        && turns.cmple(across(moves)).all()
        && bodies.iter().all(|&id| body(id).locked_axes() == first.locked_axes())
}
