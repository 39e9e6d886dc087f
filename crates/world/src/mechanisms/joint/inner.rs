//! Contacts between the parts of one assembly, as it turns.
//!
//! Rapier keeps a contact's levers through the step while the parts' velocities turn, so that those that go round together seem to
//! close. The contact then pushes against the joints, which brakes the whole. A gap as wide as that closes in a substep prevents it.

use rapier3d::prelude::{ContactManifold, RigidBodyHandle};

use crate::EntityId;
use crate::core::Core;
use crate::engine::Engine;
use crate::math::Vector;

/// In radians a step. The braking goes by its square, and does not show below this.
const LEAST_TURN: f32 = 2e-3;
/// In metres: so that the contact is not lost. What would need more is stepped again, or has more substeps.
const MOST_SLACK: f32 = 8e-3;

impl Core {
    /// For the coming step. A ragdoll's limbs give way instead.
    pub(super) fn slacken_inner_contacts(&mut self, key: EntityId) {
        let (engine, dt) = (&self.engine, self.dt());
        let assembly = &engine.assemblies[key];
        if assembly.is_ragdoll {
            return;
        }
        let substep = dt / (self.state.meta.substeps + assembly.extra) as f32;
        for handle in assembly.bodies.iter().map(|&id| self.state.bodies[id].handle) {
            if engine.bodies[handle].angvel().length() * dt < LEAST_TURN {
                continue;
            }
            for (other, _, found) in
                engine.touches_of(handle).filter(|&(other, ..)| engine.share_assembly(handle, other))
            {
                let sides = if found.data.rigid_body1 == Some(handle) { [handle, other] } else { [other, handle] };
                let closing = engine.false_acceleration(sides, found) * dt;
                self.pipeline.refined.note_slack(sides, (2.0 * closing * substep).min(MOST_SLACK));
            }
        }
    }
}

impl Engine {
    /// In m/s²: the most at which the two sides of a contact seem to close or part, for want of their levers' turning.
    fn false_acceleration(&self, sides: [RigidBodyHandle; 2], found: &ContactManifold) -> f32 {
        let spins = sides.map(|handle| self.bodies[handle].angvel());
        let inwards = |side: usize, arm: Vector| {
            // What a round body turns more than the other is rolling, which leaves its lever as it is.
            let rolls = self.tracks.of(sides[side]).extent.is_round && spins[side].length() > spins[1 - side].length();
            let spin = spins[if rolls { 1 - side } else { side }];
            spin.cross(spin.cross(arm))
        };
        let points = found.points.iter().map(|point| &point.data);
        points.map(|point| inwards(0, point.solver_dp1).distance(inwards(1, point.solver_dp2))).fold(0.0, f32::max)
    }
}
