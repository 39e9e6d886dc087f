//! Who may fall asleep.
//!
//! Rapier stops whatever is slow for long enough. That is right only for a body that something holds
//! up, so the others have their timers reset.

use rapier3d::prelude::{RigidBody, RigidBodyActivation};

use super::Core;
use crate::BodyKind;
use crate::engine::{ColliderKey, owner_of, swept_bounds};

/// Below this speed and spin a body that touches nothing counts as still.
const STILL: f32 = 1e-6;
/// The same for a jointed body, which the solver never leaves perfectly still.
const STILL_ON_JOINTS: f32 = 1e-3;

pub(crate) fn tune(activation: &mut RigidBodyActivation, dt: f32) {
    // Rapier compares this with half the speed, so supported bodies sleep below 4 cm/s.
    activation.normalized_linear_threshold = 0.02;
    // At low tick rates the default half second could pass within the step that a push woke it for.
    activation.time_until_sleep = (8.0 * dt).max(0.5);
}

impl Core {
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
        let still = if self.state.bodies[id].joints > 0 { STILL_ON_JOINTS } else { STILL };
        if body.linvel().length() < still && body.angvel().length() < 4.0 * still {
            return false;
        }
        let mut pairs =
            body.colliders().iter().flat_map(|&collider| self.engine.narrow_phase.contact_pairs_with(collider));
        // A car that still rolls is kept awake by its wheels.
        !(self.state.bodies[id].rests_on_wheels || pairs.any(|pair| pair.total_impulse_magnitude() > 0.0))
    }
}
