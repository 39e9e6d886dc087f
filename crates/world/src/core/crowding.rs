//! Refusing to put too many colliders in one spot. Each pair costs the step a contact, so memory goes by the square.

use lunge_scene::Problem;
use rapier3d::prelude::Aabb;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Core;
use crate::math::{self, Pose};
use crate::query::Filter;
use crate::{EntityId, ErrorCode};

/// Pairs for each collider that a pile or a level has anyway.
const USUAL_PAIRS: usize = 16;

/// A cell of a grid, and the grid's scale.
type Spot = [i64; 4];

/// The colliders that arrived since the last step.
#[derive(Default)]
pub(crate) struct Crowding {
    spots: FxHashMap<Spot, usize>,
    /// Each entity's spot, and how many colliders it brought.
    members: FxHashMap<EntityId, (Spot, usize)>,
    pairs: usize,
}

fn spot_of(bounds: Aabb) -> Spot {
    let level = bounds.extents().min_element().max(0.04).to_bits() >> 23;
    let [x, y, z] = (bounds.center() / f32::from_bits(level << 23)).floor().to_array().map(|cell| cell as i64);
    [x, y, z, level.into()]
}

impl Crowding {
    pub fn clear(&mut self) {
        if !self.spots.is_empty() {
            *self = Self::default();
        }
    }

    /// Returns how many were there.
    fn add(&mut self, id: EntityId, (spot, colliders): (Spot, usize)) -> usize {
        let present = self.spots.entry(spot).or_default();
        self.pairs += *present * colliders;
        self.members.insert(id, (spot, colliders));
        std::mem::replace(present, *present + colliders)
    }

    pub fn remove(&mut self, id: EntityId) -> Option<(Spot, usize)> {
        let (spot, colliders) = self.members.remove(&id)?;
        let present = self.spots.entry(spot).or_default();
        *present -= colliders;
        self.pairs -= *present * colliders;
        if *present == 0 {
            self.spots.remove(&spot);
        }
        Some((spot, colliders))
    }
}

impl Core {
    /// Counts entities in at new poses, each with the pose that it leaves, if any. All or none.
    pub(super) fn make_room(&mut self, arrivals: &[(EntityId, Option<Pose>, Pose)]) -> Result<(), Problem> {
        let mut undo = SmallVec::<[_; 2]>::new();
        for &(id, from, to) in arrivals {
            let record = &self.state.entities[id];
            let Some(first) = record.desc.colliders.first().filter(|_| record.is_active) else { continue };
            let in_entity = math::pose_from(first.position, first.rotation);
            let bounds_at = |pose: Pose| self.shape_of(id, 0).compute_aabb(&(pose * in_entity));
            let (bounds, colliders) = (bounds_at(to), record.desc.colliders.len());
            if from.is_some_and(|from| spot_of(bounds_at(from)) == spot_of(bounds)) {
                continue;
            }
            undo.push((id, self.scratch.crowding.remove(id)));
            let newcomers = self.scratch.crowding.add(id, (spot_of(bounds), colliders));
            if self.is_overcrowded(bounds, newcomers) {
                for (id, before) in undo.into_iter().rev() {
                    self.scratch.crowding.remove(id);
                    before.map(|before| self.scratch.crowding.add(id, before));
                }
                let fix = "give each its own position, or park spare ones with `enabled = false`";
                let why =
                    format!("too many bodies are in the same spot, so {fix}: {}", self.limits.exceeded("crowding"));
                return Err(self.state.entities.problem_with(id, "position", why).with_code(ErrorCode::WorldLimit));
            }
        }
        Ok(())
    }

    /// A crowd that gathers over many steps shows in the pairs that rapier has.
    fn is_overcrowded(&self, bounds: Aabb, newcomers: usize) -> bool {
        let phase = &self.engine.narrow_phase;
        let known = phase.contact_pairs().size_hint().0 + phase.intersection_pairs().size_hint().0;
        let (new, excess) =
            (self.scratch.crowding.pairs, known.saturating_sub(USUAL_PAIRS * self.engine.colliders.len()));
        if new > self.limits.crowding {
            return newcomers > 0;
        }
        let mut present = 0;
        if new + excess > self.limits.crowding {
            self.search().each_near(bounds, &Filter { sensors: true, ..Filter::SOLID }, |_| present += 1);
        }
        present > 4 * USUAL_PAIRS
    }
}
