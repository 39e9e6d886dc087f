//! Extra substeps for what forces do not tell of: a beam that bends, and wheels that spin.

use rapier3d::prelude::RigidBodyHandle;

use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, SLOW_ROLL};

/// In radians: the bend that a steady load may leave in a joint.
const MOST_BEND: f32 = 3e-3;
/// Substeps at 60 Hz for each √(rad/s² × joints) that a part passes on, fitted to beams of 3 to 15 parts.
const SUBSTEPS_PER_MOMENT: f32 = 0.2;
/// The radians that it may turn in a substep, and the most substeps for that at 60 Hz. With fewer a cart sinks and veers, and
/// with more it runs no straighter.
const WHEEL: [f32; 2] = [0.05, 24.0];
/// A rotor loses a share of its turns: a twelfth of that angle squared.
const ROTOR: [f32; 2] = [0.12, 64.0];

impl Joints {
    pub(super) fn substeps_for_turning(&self, core: &Core, assembly: &Assembly) -> f32 {
        if assembly.is_ragdoll {
            return 0.0;
        }
        let needed = |joint: &JointState| joint.substeps_for_bend(core, assembly).max(joint.substeps_for_spin(core));
        self.listed(&assembly.joints).map(|(_, joint)| needed(joint)).fold(0.0, f32::max)
    }

    /// A wheel on springs that rolled fast in rapier's step. That takes the point of its rim that touched to be the lowest still,
    /// so the springs press it into the ground, much faster than a rigid cart could fall.
    pub(super) fn sunk_wheel(&self, core: &Core, assembly: &Assembly) -> Option<RigidBodyHandle> {
        // The two ways of stepping give ride heights that differ by a millimetre, so it must not go to and fro.
        let least_turn = if core.engine.was_retraced(assembly.bodies[0]) { 0.8 * SLOW_ROLL } else { SLOW_ROLL };
        let has_sunk = |&handle: &RigidBodyHandle| {
            core.engine.tracks.of(handle).extent.is_round
                && core.engine.bodies[handle].angvel().length() * core.dt() > least_turn
                && core.engine.touches_anything(handle)
        };
        let axles = self.listed(&assembly.joints).filter(|(_, joint)| joint.is_free_hinge());
        let parts = axles.flat_map(|(_, joint)| joint.bodies()).filter(|&id| core.is_awake(id));
        let mut handles = parts.map(|id| core.state.bodies[id].handle);
        (assembly.for_springs > 0.0 && assembly.fixed.is_none()).then(|| handles.find(has_sunk)).flatten()
    }
}

impl JointState {
    /// A moment passes along a beam far more slowly than a force does, and leaves a bend that goes by 1 ÷ substeps². A knock
    /// leaves one that does not, so the moment sets a bound.
    fn substeps_for_bend(&self, core: &Core, assembly: &Assembly) -> f32 {
        let passing = self.bodies().filter(|&id| core.is_dynamic(id) && core.state.bodies[id].joints > 1);
        let inertia = |id: EntityId| core.state.bodies[id].mass_props.inertia.max_element();
        let acceleration = passing.map(|id| self.torque / inertia(id)).fold(0.0, f32::max);
        let most = SUBSTEPS_PER_MOMENT * (acceleration * assembly.length).sqrt() * core.dt() * 60.0;
        most.min(self.substeps as f32 * (self.bend(|| self.frames(core)) / MOST_BEND).sqrt())
    }

    /// In a small island, the finer steps see to that.
    fn substeps_for_spin(&self, core: &Core) -> f32 {
        let handles = || self.bodies().filter(|&id| core.is_dynamic(id)).map(|id| core.state.bodies[id].handle);
        let is_crowded = |handle| core.engine.tracks.of(handle).crowded_until >= core.state.steps;
        if !(self.is_free_hinge() && handles().any(is_crowded)) {
            return 0.0;
        }
        let rolls = |handle| core.engine.tracks.of(handle).extent.is_round && core.engine.touches_anything(handle);
        let [turn, most] = if handles().any(rolls) { WHEEL } else { ROTOR };
        (self.relative_spin(core).length() / turn).min(most * 60.0) * core.dt()
    }
}
