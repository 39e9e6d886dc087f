//! Impacts on joints.
//!
//! Rapier keeps a joint's impulse for the last substep only, and an impact is over by then. But whatever
//! changed the momentum of a body at the end of an assembly, and was neither a push nor a contact,
//! came through its joint. Working inwards from the ends gives each joint that is not in a loop.

use std::collections::VecDeque;

use lunge_scene::JointKind;
use rustc_hash::FxHashMap;

use super::Joints;
use super::ball::Cone;
use super::given::{Given, Pivot};
use crate::EntityId;
use crate::core::Core;

/// What a joint can have borne, as a mean over the step.
#[derive(Clone, Copy)]
pub(super) struct Borne {
    /// In newtons: the least and the most.
    pub force: [f32; 2],
    /// In N·m: the least, and the likeliest.
    pub torque: [f32; 2],
}

impl Joints {
    /// For the joints of some assemblies, as far as that can be told.
    pub(super) fn joint_impacts(&self, core: &Core, assemblies: &[EntityId]) -> FxHashMap<EntityId, Borne> {
        let bodies = assemblies.iter().flat_map(|&key| &core.engine.assemblies[key].bodies).copied();
        let mut bodies: Vec<_> = bodies.collect();
        // The lightest end goes first, since the least is in doubt there.
        bodies.sort_by_key(|&id| core.state.bodies[id].mass_props.mass.to_bits());
        let mut waiting = VecDeque::from(bodies);
        let mut given: FxHashMap<_, _> = waiting.iter().filter_map(|&id| Some((id, Given::to(core, id)?))).collect();
        let mut impacts = FxHashMap::with_capacity_and_hasher(waiting.len(), Default::default());
        while let Some(id) = waiting.pop_front() {
            let mut open = self.attached_to(id).filter(|joint| !impacts.contains_key(joint));
            let (Some(last), None) = (open.next(), open.next()) else { continue };
            let Some(mut carried) = given.remove(&id) else { continue };
            let at = self.all[last].frames(core)[0].translation;
            carried.move_pivot(Pivot { at, travel: core.velocity_at(id, at) * core.dt() });
            impacts.insert(last, self.borne_by(core, last, &carried, steadiness(core, id)));
            let inner = self.all[last].bodies().find(|&other| other != id);
            if let Some((inner, sum)) = inner.and_then(|inner| Some((inner, given.get_mut(&inner)?))) {
                sum.absorb(carried);
                waiting.push_back(inner);
            }
        }
        impacts
    }

    fn borne_by(&self, core: &Core, id: EntityId, given: &Given, steadiness: f32) -> Borne {
        let (joint, [least, most]) = (&self.all[id], given.impulse());
        // These take no impacts, so rapier's own figure stands.
        let is_soft = joint.kind == JointKind::Spring || joint.is_slack(core);
        let turns_freely = matches!(joint.kind, JointKind::Ball | JointKind::Rope | JointKind::Spring)
            && joint.motor.is_none()
            && Cone::of(core, id).is_none();
        Borne {
            force: if is_soft {
                [0.0, f32::MAX]
            } else {
                [least, most / steadiness].map(|impulse| impulse / core.dt())
            },
            torque: if turns_freely { [0.0; 2] } else { given.angular_impulse().map(|impulse| impulse / core.dt()) },
        }
    }
}

/// The share of a force that is left in its mean over the step, if it turned with a body or with the body's path.
fn steadiness(core: &Core, id: EntityId) -> f32 {
    let ([before, _], [velocity, spin]) = (core.motion_before(id), core.motion_of(&core.state.bodies[id]));
    let bend = before.normalize_or_zero().distance(velocity.normalize_or_zero());
    let turn = bend.max(spin.length() * core.dt());
    // This is just under sin(x) / x, of half the turn.
    (1.0 - turn * turn / 24.0).max(f32::MIN_POSITIVE)
}
