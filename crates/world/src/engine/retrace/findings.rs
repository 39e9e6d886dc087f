//! What a review of rapier's step leaves to be done.

use rapier3d::prelude::RigidBodyHandle;

use super::Ending;
use super::island::{Island, Islands};
use super::roll::Roll;
use crate::EntityId;
use crate::engine::{Engine, owner_of};

#[derive(Default)]
pub(super) struct Findings {
    /// To be stepped again from the start.
    pub islands: Vec<Island>,
    /// The owners of all their bodies.
    pub retraced: Vec<EntityId>,
    /// Those of them that may end past a joint's limits.
    pub strained: Vec<EntityId>,
    /// To leave rapier's path, so many seconds into the step.
    pub diverted: Vec<(RigidBodyHandle, f64)>,
    /// Of bodies that nothing pressed on, unless a bullet hits them.
    pub free: Vec<Ending>,
    /// The same, of balls whose fine step needed no stepper.
    pub rolls: Vec<Roll>,
    /// Their islands are large.
    pub crowded: Vec<RigidBodyHandle>,
}

/// A way to find a body's island, unless that is too large.
type Around = fn(&mut Islands, &Engine, RigidBodyHandle) -> Option<Island>;

impl Findings {
    /// Has a body's island stepped again, and says whether it will be. Those that `known` has given must be among these.
    pub fn retrace(&mut self, known: &mut Islands, around: Around, engine: &Engine, handle: RigidBodyHandle) -> bool {
        known.has_given(handle) || around(known, engine, handle).map(|island| self.islands.push(island)).is_some()
    }

    /// With those for other bodies.
    pub fn with(mut self, more: Self) -> Self {
        self.islands.extend(more.islands);
        self.strained.extend(more.strained);
        self.diverted.extend(more.diverted);
        self.free.extend(more.free);
        self.rolls.extend(more.rolls);
        self.crowded.extend(more.crowded);
        self
    }

    /// Call once all are in. An island may have been found from several of its bodies, and is kept once.
    pub fn sorted(mut self, engine: &Engine) -> Self {
        self.islands.sort_by_key(|island| island[0].into_raw_parts());
        self.islands.dedup_by_key(|island| island[0]);
        self.strained.sort_unstable();

        let owner = |handle: RigidBodyHandle| owner_of(&engine.bodies[handle]);
        self.retraced = self.islands.iter().flatten().copied().map(owner).collect();
        self.retraced.sort_unstable();
        let is_left = |handle| self.retraced.binary_search(&owner(handle)).is_err();
        self.diverted.retain(|&(handle, _)| is_left(handle));
        self.crowded.retain(|&handle| is_left(handle));
        self
    }

    /// Whether a body that is to be stepped may meet one of another island.
    pub fn has_bullets(&self, engine: &Engine) -> bool {
        let is_bullet = |&handle: &RigidBodyHandle| {
            engine.bodies[handle].is_ccd_enabled() || engine.tracks.of(handle).extent.is_bouncing_ball()
        };
        let mut known = Islands::default();
        let mut takes_one_along = |handle| known.around(engine, handle).is_some_and(|all| all.iter().any(is_bullet));
        self.islands.iter().flatten().any(is_bullet)
            || self.diverted.iter().any(|(handle, _)| is_bullet(handle) || takes_one_along(*handle))
    }
}
