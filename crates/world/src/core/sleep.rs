//! Who may fall asleep.
//!
//! Rapier stops whatever is slow for long enough. That is right only for a body that something holds
//! up, so the others have their timers reset.

use rapier3d::prelude::{ImpulseJoint, JointAxesMask, RigidBody, RigidBodyActivation, Vector};

use super::Core;
use crate::engine::{Assembly, ColliderKey, LENGTH_UNIT, owner_of, swept_bounds};
use crate::{BodyKind, EntityId};

/// Below this speed and spin a body that touches nothing counts as still.
const STILL: f32 = 1e-6;
/// The same for a jointed body, which the solver never leaves perfectly still.
const STILL_ON_JOINTS: f32 = 1e-3;
/// The speed and spin for one whose assembly lies on something, or on a cone: both yield a little, and so stir it.
const STILL_IN_A_HEAP: [f32; 2] = [0.035, 0.3];

pub(crate) fn tune(activation: &mut RigidBodyActivation, dt: f32) {
    // Rapier compares this with half the speed, so supported bodies sleep below 4 cm/s.
    activation.normalized_linear_threshold = 0.02 / LENGTH_UNIT;
    // At low tick rates the default half second could pass within the step that a push woke it for.
    activation.time_until_sleep = (8.0 * dt).max(0.5);
}

impl Core {
    /// Call when `meta.sleep` has changed.
    pub fn renew_sleep_thresholds(&mut self) {
        let dt = self.dt();
        for (id, body) in self.state.bodies.iter() {
            let can_sleep = self.state.entities[id].desc.rigidbody.as_ref().is_none_or(|desc| desc.can_sleep);
            let body = &mut self.engine.bodies[body.handle];
            body.wake_up(true);
            *body.activation_mut() = RigidBodyActivation::cannot_sleep();
            if can_sleep && self.state.meta.sleep {
                *body.activation_mut() = RigidBodyActivation::active();
                tune(body.activation_mut(), dt);
            }
        }
    }

    /// Whether rapier is about to stop a body that nothing is stopping.
    #[inline]
    pub fn would_sleep_unsupported(&self, body: &RigidBody) -> bool {
        let activation = body.activation();
        activation.time_since_can_sleep >= 0.7 * activation.time_until_sleep && self.moves_unsupported(body)
    }

    /// Wakes the sleepers that a static or kinematic collider was spawned, teleported or driven into.
    /// Rapier would wake them too late in the step, and never push them out.
    pub fn wake_bodies_under_scenery(&mut self) {
        if self.state.steps == 1 || self.engine.moved.is_empty() {
            return;
        }
        let mut sleepers = Vec::new();
        for collider in self.engine.moved.iter().map(|&handle| &self.engine.colliders[handle]) {
            let is_scenery = |key: ColliderKey| self.state.bodies[key.owner].kind != BodyKind::Dynamic;
            if !collider.is_sensor() && ColliderKey::of(collider).is_some_and(is_scenery) {
                let Some(body) = collider.parent() else { continue };
                let bounds = swept_bounds(collider, &self.engine.bodies[body]);
                self.search().each_stepped_near(bounds, |owner| {
                    if !self.is_awake(owner) {
                        sleepers.push(owner);
                    }
                });
            }
        }
        sleepers.sort_unstable();
        for id in sleepers {
            self.wake(id);
        }
    }

    fn moves_unsupported(&self, body: &RigidBody) -> bool {
        let id = owner_of(body);
        let is_under = |[speed, spin]: [f32; 2]| body.linvel().length() < speed && body.angvel().length() < spin;
        let is_jointed = self.state.bodies[id].joints > 0;
        let still = if is_jointed { STILL_ON_JOINTS } else { STILL };
        let is_still = is_under([still, 4.0 * still]);
        !(is_still || self.is_borne(body) || (is_jointed && is_under(STILL_IN_A_HEAP) && self.has_borne_limb(id)))
    }

    /// Whether contacts or wheels held it up in the last step.
    pub fn is_borne(&self, body: &RigidBody) -> bool {
        let mut pairs =
            body.colliders().iter().flat_map(|&collider| self.engine.narrow_phase.contact_pairs_with(collider));
        // A car that still rolls is kept awake by its wheels.
        self.state.bodies[owner_of(body)].rests_on_wheels || pairs.any(|pair| pair.total_impulse_magnitude() > 0.0)
    }

    /// Whether something bears a body that this one is joined to, directly or not, or it lies on a cone.
    fn has_borne_limb(&self, id: EntityId) -> bool {
        let (mut limbs, mut next) = (vec![self.state.bodies[id].handle], 0);
        while let Some(&limb) = limbs.get(next).filter(|_| next < Assembly::MOST_LIMBS) {
            for other in self.engine.joints.attached_joints(limb).flat_map(|(first, second, ..)| [first, second]) {
                if self.engine.bodies[other].is_dynamic() && !limbs.contains(&other) {
                    limbs.push(other);
                }
            }
            next += 1;
        }
        let is_on_cone = |joint: &ImpulseJoint| {
            joint.data.coupled_axes.contains(JointAxesMask::ANG_Y)
                && (self.engine.turn_across(joint) * Vector::X).x < libm::cosf(joint.data.limits[4].max - 1e-3)
        };
        limbs.iter().any(|&limb| self.is_borne(&self.engine.bodies[limb]))
            || self.engine.joints.attached_joints(limbs[0]).any(|(.., joint)| is_on_cone(joint))
    }
}
