//! Extra passes over the joints within each substep, for motors and ropes. Those close in on their loads slowly.

use std::collections::BTreeSet;

use lunge_scene::JointKind;

use super::Joints;
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, mobility_at};

/// Passes in a sixtieth of a second, for a motor of whose work each leaves 1/e. Four substeps then leave 2% each.
const PASSES_PER_LOAD: f32 = 16.0;
/// In a step: for any assembly, and summed over the joints of a large one.
pub(super) const MOST_PASSES: usize = 1024;
const MOST_JOINT_PASSES: usize = 4096;
/// In m/s or rad/s: a motor that [slips](super::slip) faster is too slow to answer.
const SLIPPING: f32 = 0.03;

impl Joints {
    /// In a step, going by its masses.
    pub(super) fn passes_needed(&self, core: &Core, mass: f32, joints: &BTreeSet<EntityId>) -> usize {
        let needed = |&id: &EntityId| {
            let joint = &self.all[id];
            if joint.kind == JointKind::Rope && joints.len() > 1 {
                // Rapier takes up a rope's stretch at a capped speed, so a pass pulls no harder than its lighter end allows.
                mass * joint.a.most_inverse_mass(core).max(joint.b.most_inverse_mass(core))
            } else if joint.motor.is_some() {
                // A pass of a motor moves its two bodies as if nothing were joined to them, not even each other, and so
                // leaves a share of its work to the next.
                let (axis, anchor) = (joint.load_axis(core), joint.thrust_point(core));
                let alone = |body: EntityId| {
                    let body = &core.engine.bodies[core.state.bodies[body].handle];
                    let props = body.mass_properties();
                    match joint.kind {
                        JointKind::Hinge | JointKind::Ball => axis.dot(props.effective_world_inv_inertia * axis),
                        _ => mobility_at(body, anchor - props.world_com, axis),
                    }
                };
                let left = 1.0 - self.mobility_of(core, id) / joint.bodies().map(alone).sum::<f32>();
                if left > 0.0 { -PASSES_PER_LOAD / libm::logf(left.min(1.0 - f32::EPSILON)) } else { 0.0 }
            } else {
                0.0
            }
        };
        let wanted = (joints.iter().map(needed).fold(0.0, f32::max) * core.dt() * 60.0) as usize;
        wanted.min(most_passes(joints.len()))
    }

    /// In a step. In a loop the masses do not tell a motor's load, as for a ram that lifts a boom by a short lever.
    pub(super) fn passes_for_slip(&self, core: &Core, assembly: &Assembly) -> usize {
        let slips = || self.listed(&assembly.joints).any(|(_, joint)| joint.slip.speed.abs() > SLIPPING);
        let doubled = 2 * assembly.passes.max(core.state.meta.substeps + assembly.extra);
        if assembly.has_loop() && slips() { doubled.min(most_passes(assembly.joints.len())) } else { assembly.passes }
    }
}

fn most_passes(joints: usize) -> usize {
    MOST_PASSES.min(MOST_JOINT_PASSES / joints.max(1))
}
