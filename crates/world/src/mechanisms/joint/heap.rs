//! Ragdolls in heaps: islands so large that cost goes by the number of limbs.
//!
//! Such a ragdoll gets a second pass in place of extra substeps, since the whole heap takes as many as any. Its limbs keep
//! their contacts while they lie still, and rapier is told only of the limits that they are near.

use super::Joints;
use super::limit::Left;
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, Islands};

/// In bodies: a dozen ragdolls. Fewer can afford the substeps, with which they lie stiller.
const SHORT_OF_A_HEAP: usize = 128;
/// In steps: how often a ragdoll is asked whether it has left its heap. One that bounces on it would give it all more substeps.
const LOOK_EVERY: u64 = 16;
/// In m/s²: twice a free fall.
const JOLT: f32 = 20.0;

impl Joints {
    /// Call before a step, for a ragdoll in a heap.
    pub(super) fn colour_ragdoll(&self, core: &mut Core, key: EntityId) {
        let handles = core.engine.assemblies[key].joints.iter().filter_map(|&id| self.all[id].handle);
        if handles.clone().next_back().is_some_and(|newest| !core.engine.has_own_colour(newest)) {
            let handles: Vec<_> = handles.collect();
            core.engine.give_own_colours(&handles);
        }
    }
}

impl Core {
    /// Whether an awake assembly is a ragdoll in a heap.
    pub(super) fn is_in_heap(&self, assembly: &Assembly, islands: &mut Islands) -> bool {
        if assembly.is_in_heap && !self.state.steps.is_multiple_of(LOOK_EVERY) {
            return true;
        }
        let first = self.state.bodies[assembly.bodies[0]].handle;
        is_plain_ragdoll(assembly)
            && !islands.has_given(first)
            && islands.of_at_most(&self.engine, first, SHORT_OF_A_HEAP).is_none()
    }

    /// `None` for all but a ragdoll in a heap or in flight, and for one that is pushed: it may reach any limit within a step.
    pub(super) fn where_left(&self, assembly: &Assembly) -> Option<Left> {
        let is_pushed = |&id: &EntityId| self.state.bodies[id].listed;
        let touches = |&id: &EntityId| self.engine.touches_anything(self.state.bodies[id].handle);
        if !is_plain_ragdoll(assembly) || assembly.bodies.iter().any(is_pushed) {
            None
        } else if assembly.is_in_heap {
            Some(Left::InHeap)
        } else {
            (!assembly.bodies.iter().any(touches)).then_some(Left::InFlight)
        }
    }

    /// Whether it is a ragdoll that may land on a heap in the coming step, and give all of that its substeps.
    pub(super) fn is_about_to_join_heap(&self, assembly: &Assembly) -> bool {
        let limbs = assembly.bodies.iter().map(|&id| self.state.bodies[id].handle);
        self.where_left(assembly) == Some(Left::InFlight) && self.engine.nears_heap(limbs, self.dt())
    }

    /// Whether it is in a heap, and the last step jolted none of its limbs.
    pub(super) fn lies_calm(&self, assembly: &Assembly) -> bool {
        let is_calm = |&id: &EntityId| {
            let handle = self.state.bodies[id].handle;
            let (track, body) = (self.engine.tracks.of(handle), &self.engine.bodies[handle]);
            let [velocity, spin] = track.motion(self.state.steps);
            velocity.distance(body.linvel()) + spin.distance(body.angvel()) * track.extent.thickness < JOLT * self.dt()
        };
        assembly.is_in_heap && assembly.bodies.iter().all(is_calm)
    }
}

/// Whether it may be solved more coarsely.
fn is_plain_ragdoll(assembly: &Assembly) -> bool {
    assembly.is_ragdoll && assembly.fixed.is_none() && assembly.bodies.len() <= Assembly::MOST_LIMBS
}
