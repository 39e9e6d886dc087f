//! Light parts that are pinched between a joint and a contact, such as a hook on a ledge, a wheel under a lorry, or a shelf
//! under a crate. The contact answers only for the part's own mass, so with few substeps the load bounces higher and higher.

use lunge_scene::JointKind;
use rapier3d::prelude::RigidBodyHandle;

use super::Joints;
use crate::BodyKind;
use crate::core::Core;
use crate::engine::Assembly;
use crate::mechanisms::WEIGHT;

/// Substeps at 60 Hz.
const FOR_A_PINCH: f32 = 24.0;
/// In the part's own weights: the load that needs them, which is less on a rope that goes slack at each bounce; and the load
/// that needs twice as many.
const PINCHED: f32 = 3.0;
const PINCHED_BY_A_ROPE: f32 = 1.5;
const CRUSHED: f32 = 16.0;
/// While a load settles, a joint may bear so many times what the contact does.
const SURGE: f32 = 2.0;

impl Joints {
    /// For the loads of the last step.
    pub(super) fn substeps_for_pinches(&self, core: &Core, assembly: &Assembly) -> f32 {
        // It has them all the time, since any more only stiffen it [slowly](super::give).
        if assembly.has_span {
            return FOR_A_PINCH * core.dt() * 60.0;
        }
        let mut most = 0.0_f32;
        for (_, joint) in self.listed(&assembly.joints) {
            let least_load = if joint.kind == JointKind::Rope { PINCHED_BY_A_ROPE } else { PINCHED };
            for body in joint.bodies().map(|id| &core.state.bodies[id]).filter(|body| body.kind == BodyKind::Dynamic) {
                let wanted_for = |force: f32| match force / (body.mass_props.mass * WEIGHT) {
                    load if load > CRUSHED => 2.0 * FOR_A_PINCH,
                    load if load > least_load => FOR_A_PINCH,
                    _ => 0.0,
                };
                if wanted_for(joint.steady_force) > most {
                    most = most.max(wanted_for(joint.steady_force.min(most_pinch(core, body.handle))));
                }
            }
        }
        most * core.dt() * 60.0
    }
}

/// In newtons: the most of a joint's load that a part's contacts can account for. A link in tension that is only brushed is not
/// pinched, and more substeps at once would jolt it.
fn most_pinch(core: &Core, part: RigidBodyHandle) -> f32 {
    let engine = &core.engine;
    if engine.touches_of(part).any(|(other, ..)| engine.share_assembly(part, other)) {
        return f32::MAX;
    }
    SURGE * engine.contact_impulse_on(part).length() / core.dt()
}

/// A part that rapier's step crushed, with too few substeps for that. With more, the next would snap it back and throw its load.
pub(super) fn crushed_part(core: &Core, assembly: &Assembly) -> Option<RigidBodyHandle> {
    let [now, most] = [assembly.extra, assembly.most_extra()].map(|extra| (core.state.meta.substeps + extra) as f32);
    let wanted = (2.0 * FOR_A_PINCH * core.dt() * 60.0).round();
    // A taut bridge needs some give, without which the finer steps find no answer.
    if assembly.fixed.is_some() || assembly.has_loop() || now >= wanted || most < wanted {
        return None;
    }
    let mut parts = assembly.bodies.iter().filter(|&&id| core.is_awake(id)).map(|&id| &core.state.bodies[id]);
    let crushed = parts.find(|part| {
        core.engine.contact_impulse_on(part.handle).length() > CRUSHED * part.mass_props.mass * WEIGHT * core.dt()
    });
    crushed.map(|part| part.handle)
}
