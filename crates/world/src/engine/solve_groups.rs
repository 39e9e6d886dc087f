//! Rapier solves each island as finely as any of its bodies asks, and all islands that are alike in that as one *solve group*.
//! It does not tell which group a body was in, so that is worked out again here.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::Engine;

/// What a body or a solve group has beyond the usual.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Extra {
    pub substeps: usize,
    /// In each substep.
    pub passes: usize,
}

impl Extra {
    pub fn of(body: &RigidBody) -> Self {
        Self { substeps: body.additional_solver_iterations(), passes: body.additional_pgs_iterations() }
    }

    fn with(self, other: Self) -> Self {
        Self { substeps: self.substeps.max(other.substeps), passes: self.passes.max(other.passes) }
    }

    fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }
}

impl Engine {
    /// The groups that the last step solved some bodies in. Give one of each awake assembly.
    pub fn solve_groups_of(&self, bodies: &[RigidBodyHandle]) -> Vec<Extra> {
        let own = |handle: RigidBodyHandle| Extra::of(&self.bodies[handle]);
        // Walking islands is slow, so those that ask for what most do only see whether a finer one came by.
        let mut all: Vec<_> = bodies.iter().copied().map(own).collect();
        all.sort_unstable();
        let (usual, mut known) = (all.get(all.len() / 2).copied().unwrap_or_default(), FxHashMap::default());
        let firm = (!bodies.is_empty()).then(|| self.firm_bodies()).into_iter().flatten();
        for finer in bodies.iter().copied().chain(firm).filter(|&body| !usual.covers(own(body))) {
            self.extra_in_island(finer, None, &mut known);
        }
        let group_of = |&body: &RigidBodyHandle| match own(body) == usual {
            true => known.get(&body).copied().unwrap_or(usual),
            false => self.extra_in_island(body, Some(usual), &mut known),
        };
        bodies.iter().map(group_of).collect()
    }

    /// The most of any body in the island of `first`. The walk ends once that covers `finest`, which in a heap is soon.
    fn extra_in_island(
        &self,
        first: RigidBodyHandle,
        finest: Option<Extra>,
        known: &mut FxHashMap<RigidBodyHandle, Extra>,
    ) -> Extra {
        if let Some(&extra) = known.get(&first) {
            return extra;
        }
        let (mut walked, mut extra, mut next) = (vec![first], Extra::of(&self.bodies[first]), 0);
        known.insert(first, extra);
        while let Some(&handle) = walked.get(next).filter(|_| !finest.is_some_and(|finest| extra.covers(finest))) {
            next += 1;
            for other in self.neighbours(handle).filter(|&other| self.bodies[other].is_dynamic()) {
                let own = known.entry(other).or_insert_with(|| {
                    walked.push(other);
                    Extra::of(&self.bodies[other])
                });
                extra = extra.with(*own);
            }
        }
        known.extend(walked.into_iter().map(|handle| (handle, extra)));
        extra
    }
}
