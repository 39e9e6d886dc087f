//! Contacts between the parts of one assembly, as it turns.
//!
//! Rapier keeps a contact's levers through the step while the parts' velocities turn, so that those that go round together seem to
//! close. The contact then pushes against the joints, which brakes the whole. A gap as wide as that closes in a substep prevents it.

use crate::EntityId;
use crate::core::Core;
use crate::engine::owner_of;

/// In radians a step. What turns less loses under a thousandth of its energy in a second.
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
            let (body, spin) = (&engine.bodies[handle], engine.bodies[handle].angvel());
            if spin.length() * dt < LEAST_TURN {
                continue;
            }
            for (other_handle, ..) in engine.touches_of(handle) {
                let Some(other) = engine.bodies.get(other_handle) else { continue };
                // What the other turns more is rolling.
                if other.angvel().length_squared() >= spin.length_squared()
                    && engine.assemblies.key_of(owner_of(other)) == Some(key)
                {
                    let closing = spin.cross(spin.cross(other.center_of_mass() - body.center_of_mass())).length() * dt;
                    self.pipeline.refined.note_slack([handle, other_handle], (2.0 * closing * substep).min(MOST_SLACK));
                }
            }
        }
    }
}
