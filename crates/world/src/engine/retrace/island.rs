//! Sets of dynamic bodies that touch or are joined, as far as they are small enough to step finely.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};
use smallvec::{SmallVec, smallvec};

use crate::engine::{Engine, owner_of};

/// Iteration from nothing settles slowly for masses further apart than this.
const MOST_MASS_RATIO: f32 = 50.0;
/// In rad/s: a spin at which rapier tears a light link from its joints.
const RACING: f32 = 20.0;

pub(crate) type Island = SmallVec<[RigidBodyHandle; Islands::MOST_BODIES]>;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    #[default]
    Unseen,
    Small,
    Large,
    /// Too large even in need.
    Huge,
}

/// What is known of this step's islands, by body slot, so that none is walked twice.
#[derive(Default)]
pub(crate) struct Islands(Vec<Mark>);

impl Islands {
    /// In a small one. Iteration from nothing settles slowly for more.
    pub const MOST_BODIES: usize = 8;
    /// In one that rapier has already got wrong.
    pub const MOST_BODIES_IN_NEED: usize = 32;

    fn mark(&self, handle: RigidBodyHandle) -> Mark {
        self.0.get(handle.into_raw_parts().0 as usize).copied().unwrap_or_default()
    }

    /// Whether [`Islands::around`] has already returned this body.
    pub fn has_given(&self, handle: RigidBodyHandle) -> bool {
        self.mark(handle) == Mark::Small
    }

    /// The island of a dynamic body in creation order, or `None` if it is large.
    pub fn around(&mut self, engine: &Engine, first: RigidBodyHandle) -> Option<Island> {
        let mut island: Island = smallvec![first];
        let is_small = self.grow(engine, &mut island, Self::MOST_BODIES, Mark::Large) && is_even(engine, &island);
        self.conclude(engine, island, if is_small { Mark::Small } else { Mark::Large })
    }

    /// The same, with more leeway.
    pub fn around_in_need(&mut self, engine: &Engine, first: RigidBodyHandle) -> Option<Island> {
        self.of_at_most(engine, first, Self::MOST_BODIES_IN_NEED)
    }

    /// The same for a ball that bounces, unless it is on a long bridge. The finer steps are rigid, and would whip one that is
    /// bouncing on the stretch of its joints.
    pub fn around_ball(&mut self, engine: &Engine, first: RigidBodyHandle) -> Option<Island> {
        let mut island: Island = smallvec![first];
        let mark = match self.grow(engine, &mut island, Self::MOST_BODIES_IN_NEED, Mark::Huge) {
            false => Mark::Huge,
            true if island.len() > Self::MOST_BODIES && island.iter().any(|&handle| engine.is_on_span(handle)) => {
                Mark::Large
            }
            true => Mark::Small,
        };
        self.conclude(engine, island, mark)
    }

    /// `most` must be the same in every call.
    pub fn of_at_most(&mut self, engine: &Engine, first: RigidBodyHandle, most: usize) -> Option<Island> {
        let mut island: Island = smallvec![first];
        let is_small = self.grow(engine, &mut island, most, Mark::Huge);
        self.conclude(engine, island, if is_small { Mark::Small } else { Mark::Huge })
    }

    fn conclude(&mut self, engine: &Engine, mut island: Island, mark: Mark) -> Option<Island> {
        let is_small = mark == Mark::Small;
        for handle in &island {
            let slot = handle.into_raw_parts().0 as usize;
            if self.0.len() <= slot {
                self.0.resize(slot + 1, Mark::Unseen);
            }
            self.0[slot] = if is_small { mark } else { mark.max(self.0[slot]) };
        }
        if is_small {
            island.sort_unstable_by_key(|&handle| owner_of(&engine.bodies[handle]));
        }
        is_small.then_some(island)
    }

    /// Returns whether it came to an end, without meeting a body that is marked `too_large` or worse.
    fn grow(&self, engine: &Engine, island: &mut Island, most: usize, too_large: Mark) -> bool {
        if self.mark(island[0]) >= too_large {
            return false;
        }
        let mut next = 0;
        while let Some(&handle) = island.get(next) {
            next += 1;
            for other in engine.neighbours(handle) {
                if self.mark(other) >= too_large {
                    return false;
                }
                let moves = |body: &RigidBody| body.is_dynamic() && body.is_enabled();
                if !island.contains(&other) && engine.bodies.get(other).is_some_and(moves) {
                    if island.len() == most {
                        return false;
                    }
                    island.push(other);
                }
            }
        }
        true
    }
}

/// Whether no light body can be caught between heavy ones. A wheel passes its load to its axle at once, but a link between two
/// joints shivers under one faster than the finer steps follow. It is left to rapier's substeps, until those are worse.
fn is_even(engine: &Engine, island: &[RigidBodyHandle]) -> bool {
    let bodies = || island.iter().map(|&handle| (handle, &engine.bodies[handle]));
    let most = bodies().map(|(_, body)| body.mass()).fold(0.0, f32::max);
    let is_light = |body: &RigidBody| body.mass() * MOST_MASS_RATIO < most;
    let is_racing = || bodies().any(|(_, body)| !is_light(body) && body.angvel().length() > RACING);
    let is_caught = |handle: RigidBodyHandle| {
        let contacts = engine.pairs_of(handle).filter(|pair| pair.has_any_active_contact()).count();
        let joints = || engine.joints.attached_joints(handle).map(|(.., joint)| &joint.data);
        let only_locks = joints().all(|joint| (joint.limit_axes | joint.motor_axes).is_empty());
        match (contacts, joints().count()) {
            (0, 0 | 1) | (1, 0) => false,
            (1, 1) => !only_locks,
            (0, _) => !(only_locks && is_racing()),
            _ => true,
        }
    };
    !bodies().any(|(handle, body)| is_light(body) && is_caught(handle))
}
