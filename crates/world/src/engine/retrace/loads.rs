//! What the joints and contacts of a mechanism bore in one leg, as a start for the next.
//!
//! From nothing, a car's tyres take a thousand iterations to share its load out, and the answer hardly changes from leg to leg.

use smallvec::SmallVec;

use super::solver::{ContactRows, Effort, Row, SolverBody};
use crate::engine::collide::DVec3;

/// In iterations. An easier answer is found anew, since what tyres scrub against each other adds up in one that is carried on.
pub(super) const WORTH_KEEPING: usize = 256;

/// In newtons, or N·m.
pub(super) struct Loads {
    /// The movers that they were for.
    pub members: SmallVec<[usize; 4]>,
    joints: Vec<f64>,
    contacts: Vec<DVec3>,
    /// For a leg of one second.
    effort: Effort,
}

impl Loads {
    /// Gives them to the rows of a leg of this length, if those seem to be the same.
    pub fn give(&self, all: &mut [SolverBody], joints: &mut [Row], contacts: &mut [ContactRows], time: f64) -> Effort {
        if (joints.len(), contacts.len()) != (self.joints.len(), self.contacts.len()) {
            return Effort::default();
        }
        joints.iter_mut().zip(&self.joints).for_each(|(row, load)| row.start_from(load * time, all));
        contacts.iter_mut().zip(&self.contacts).for_each(|(rows, load)| rows.start_from(*load * time, all));
        Effort { first: self.effort.first * time, ..self.effort }
    }

    pub fn of(
        members: SmallVec<[usize; 4]>,
        joints: &[Row],
        contacts: &[ContactRows],
        effort: Effort,
        time: f64,
    ) -> Self {
        Self {
            members,
            joints: joints.iter().map(|row| row.impulse / time).collect(),
            contacts: contacts.iter().map(|rows| rows.impulse() / time).collect(),
            effort: Effort { first: effort.first / time, ..effort },
        }
    }
}
