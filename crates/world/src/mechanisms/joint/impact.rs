//! Impacts on joints.
//!
//! Rapier keeps a joint's impulse for the last substep only, and an impact is over by then. But whatever
//! changed the momentum of a body at the end of an assembly, and was neither a push nor a contact,
//! came through its joint. Working inwards from the ends gives each joint that is not in a loop.

use lunge_scene::JointKind;

use super::given::{Given, Pivot, is_flat};
use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, Press};

/// What a joint can have borne, as a mean over the step.
#[derive(Clone, Copy)]
pub(super) struct Borne {
    /// In newtons: the least and the most.
    pub force: [f32; 2],
    /// In N·m: the least, the likeliest and the most.
    pub torque: [f32; 3],
}

/// A body on the way inwards.
#[derive(Default)]
struct Node {
    /// To it, and to all that is known to be beyond it.
    given: Given,
    is_known: bool,
    /// How many of its joints are still to be worked out, and the sum of their places: with one left, that one's.
    open: usize,
    places: usize,
}

/// Works out one assembly after another, in the same memory.
#[derive(Default)]
pub(super) struct Impacts {
    nodes: Vec<Node>,
    waiting: Vec<usize>,
    borne: Vec<Option<Borne>>,
}

impl Impacts {
    /// For each joint of an assembly, as far as that can be told. `presses` gives those on each of its bodies, by place.
    pub fn on<'a>(
        &mut self,
        core: &Core,
        joints: &Joints,
        assembly: &Assembly,
        presses: impl Fn(usize) -> &'a [Press],
    ) -> &[Option<Borne>] {
        let Self { nodes, waiting, borne } = self;
        nodes.resize_with(nodes.len().max(assembly.bodies.len()), Node::default);
        for (place, (node, &id)) in nodes.iter_mut().zip(&assembly.bodies).enumerate() {
            (node.is_known, node.open, node.places) = (node.given.find(core, id, presses(place)), 0, 0);
        }
        for (place, ends) in assembly.ends.iter().enumerate() {
            for &end in ends.iter().flatten() {
                nodes[end as usize].open += 1;
                nodes[end as usize].places += place;
            }
        }
        borne.clear();
        borne.resize(assembly.joints.len(), None);
        waiting.clear();
        waiting.extend(0..assembly.bodies.len());
        // The lightest end goes first, since the least is in doubt there.
        waiting.sort_by_key(|&body| core.state.bodies[assembly.bodies[body]].mass_props.mass.to_bits());

        let (is_flat, mut next) = (is_flat(core, &assembly.bodies), 0);
        while let Some(&outer) = waiting.get(next) {
            next += 1;
            let node = &mut nodes[outer];
            if node.open != 1 || !node.is_known {
                continue;
            }
            let (id, place) = (assembly.bodies[outer], node.places);
            let joint = &joints.all[assembly.joints[place]];
            let at = joint.a.world_frame(core).translation;
            node.open = 0;
            node.given.move_pivot(Pivot { at, travel: core.velocity_at(id, at) * core.dt() });
            // Rapier's figure for a step that was taken again is void, and a worse guess than that the locks bore the rest.
            let locks_bear = is_flat || core.engine.was_retraced(id);
            borne[place] = Some(joint.borne(core, &node.given, steadiness(core, id), locks_bear));

            let inner = assembly.ends[place].into_iter().flatten().map(|end| end as usize).find(|&end| end != outer);
            if let Some(inner) = inner
                && let Ok([carried, sum]) = nodes.get_disjoint_mut([outer, inner])
            {
                (sum.open, sum.places) = (sum.open - 1, sum.places - place);
                sum.given.absorb(&mut carried.given);
                waiting.push(inner);
            }
        }
        borne
    }
}

impl JointState {
    fn borne(&self, core: &Core, given: &Given, steadiness: f32, locks_bear: bool) -> Borne {
        let [least, most] = given.impulse(locks_bear);
        // It takes no impacts, so rapier's own figure stands.
        let is_soft = self.is_slack(core);
        let turns_freely = matches!(self.kind, JointKind::Ball | JointKind::Rope | JointKind::Spring)
            && self.motor.is_none()
            && self.bounds.cone.is_none();
        Borne {
            force: if is_soft {
                [0.0, f32::MAX]
            } else {
                [least, most / steadiness].map(|impulse| impulse / core.dt())
            },
            torque: if turns_freely {
                [0.0, 0.0, f32::MAX]
            } else {
                let [least, likeliest, most] = given.angular_impulse();
                [least, likeliest, most / steadiness].map(|impulse| impulse / core.dt())
            },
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
