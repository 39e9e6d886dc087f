//! Spans: parts that hang in a nearly straight line between two fixed places, as a bridge's planks do.
//!
//! A span sags far more than its joints stretch, and so bears its load like a spring. Whatever stiffens or closes
//! them while it is loaded gives it energy.

use std::collections::{BTreeMap, VecDeque};

use lunge_scene::JointKind;

use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Islands;

/// The most that a span's length is over the distance between its ends. It then sags by a quarter of that.
const MOST_LENGTH: f32 = 1.15;

impl JointState {
    /// In metres: what it adds to a span's length. `None` if it would not let that sag freely.
    fn length_in_span(&self) -> Option<f32> {
        match self.kind {
            JointKind::Rope => Some(self.length),
            JointKind::Hinge | JointKind::Ball if self.motor.is_none() => Some(0.0),
            _ => None,
        }
    }
}

impl Joints {
    /// Whether an assembly of these bodies has one. It does not matter in one that is too large for the finer steps, whose length
    /// alone gives it many substeps.
    pub(super) fn has_span(&self, core: &Core, bodies: &[EntityId]) -> bool {
        let starts = |&body: &EntityId| self.attached_to(body).any(|id| self.starts_span(core, id, body));
        (2..=Islands::MOST_BODIES_IN_NEED).contains(&bodies.len()) && bodies.iter().any(starts)
    }

    /// Whether a joint of a dynamic body holds one end of a span.
    fn starts_span(&self, core: &Core, start: EntityId, first: EntityId) -> bool {
        let (joint, moves) = (&self.all[start], |body: &EntityId| core.is_dynamic(*body));
        let [_, anchor] = joint.ends_from(first);
        let Some(length) = joint.length_in_span().filter(|_| anchor.body.filter(moves).is_none()) else { return false };
        let from = anchor.world_frame(core).translation;
        // The shortest way to each body by each of its joints.
        let (mut shortest, mut ahead) = (BTreeMap::from([((start, first), length)]), VecDeque::from([(start, first)]));
        while let Some((entry, body)) = ahead.pop_front() {
            let [inward, _] = self.all[entry].ends_from(body);
            for id in self.attached_to(body).filter(|&id| id != entry) {
                let Some(own) = self.all[id].length_in_span() else { continue };
                let [outward, beyond] = self.all[id].ends_from(body);
                let length =
                    shortest[&(entry, body)] + inward.frame.translation.distance(outward.frame.translation) + own;
                if let Some(next) = beyond.body.filter(moves) {
                    if shortest.get(&(id, next)).is_none_or(|&known| length < known) {
                        shortest.insert((id, next), length);
                        ahead.push_back((id, next));
                    }
                } else if body != first && length < MOST_LENGTH * from.distance(beyond.world_frame(core).translation) {
                    return true;
                }
            }
        }
        false
    }
}
