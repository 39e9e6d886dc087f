//! Letting a ragdoll sleep that only trembles.
//!
//! A limit acts once it is passed, so in a pile some limb twitches every few steps. Each twitch would restart rapier's wait for
//! sleep. So a ragdoll is judged by where its limbs get to, and not only by how fast they go.

use rapier3d::prelude::RigidBodyHandle;

use crate::EntityId;
use crate::core::Core;
use crate::engine::Assembly;
use crate::math::{Pose, Vector, small_angle_between};

/// In metres: the farthest that any point of a limb strays from where it came to rest. A body that is just slow enough to sleep
/// goes as far while it waits.
const TREMBLE: f32 = 0.02;
/// In rad/s: rapier keeps a body awake that spins faster, whether it turns or not.
const WAKEFUL_SPIN: f32 = std::f32::consts::FRAC_PI_2;

impl Core {
    /// Call before a step, for an awake assembly.
    pub(super) fn let_trembling_sleep(&mut self, key: EntityId) {
        let (assembly, step) = (&self.engine.assemblies[key], self.state.steps);
        if !(self.state.meta.sleep && assembly.is_ragdoll) {
            return;
        }
        if !self.stays_at_rest(assembly) {
            let pose_of = |id: EntityId| *self.engine.bodies[self.state.bodies[id].handle].position();
            return self.engine.assemblies.begin_rest(key, step, pose_of);
        }
        let handles = || assembly.bodies.iter().map(|&id| self.state.bodies[id].handle);
        let wait = self.engine.bodies[self.state.bodies[key].handle].activation().time_until_sleep;
        let has_waited = (step - assembly.rest.since) as f32 * self.dt() >= wait;
        if has_waited && handles().any(|handle| self.is_borne(&self.engine.bodies[handle])) {
            for handle in handles().collect::<Vec<_>>() {
                self.engine.bodies[handle].activation_mut().time_since_can_sleep = wait;
                self.stop_false_spin(handle);
            }
        }
    }

    /// A limb that is wedged may end every step with a spin that the next takes back.
    fn stop_false_spin(&mut self, handle: RigidBodyHandle) {
        let (track, body) = (self.engine.tracks.of(handle), &self.engine.bodies[handle]);
        let [_, spin_before] = track.motion(self.state.steps - 1);
        let spin = body.angvel().length().min(spin_before.length());
        let turn = small_angle_between(*body.rotation(), track.pose.rotation);
        if spin > WAKEFUL_SPIN && turn < 0.5 * WAKEFUL_SPIN * self.dt() {
            self.engine.bodies[handle].set_angvel(Vector::ZERO, false);
        }
    }

    /// Whether each limb is still where its rest began, and was neither pushed nor woken since the last step.
    fn stays_at_rest(&self, assembly: &Assembly) -> bool {
        let stays = |(&id, rested): (&EntityId, &Pose)| {
            let body = &self.state.bodies[id];
            let (track, pose) = (self.engine.tracks.of(body.handle), self.engine.bodies[body.handle].position());
            let turn = small_angle_between(pose.rotation, rested.rotation);
            !body.listed
                && track.is_of(self.state.steps - 1)
                && pose.translation.distance(rested.translation) + turn * track.extent.radius < TREMBLE
        };
        !assembly.rest.poses.is_empty() && assembly.bodies.iter().zip(&assembly.rest.poses).all(stays)
    }
}
