//! Carrying the impulses of a pair's contact points over to those that are found anew, for the solver to start from.

use rapier3d::geometry::{ContactData, ContactManifold};
use rapier3d::parry::query::TrackedContact;
use smallvec::SmallVec;

use crate::math::Vector;

/// A contact whose normal has turned by less than this cosine starts from the last step's impulse.
const SAME_CONTACT: f32 = 0.95;

/// What the solver remembers of one point. It is known by its place on the smaller shape.
pub(super) struct Memory {
    normal: Vector,
    at: Vector,
    data: ContactData,
    /// How many points shared its patch's friction.
    sharers: f32,
}

pub(super) type Memories = SmallVec<[Memory; 8]>;

/// Empties the manifolds, and notes what their points bore.
#[inline]
pub(super) fn take_memories(manifolds: &mut [ContactManifold], is_flipped: bool, memories: &mut Memories) {
    for manifold in manifolds {
        let normal = if is_flipped { manifold.local_n2 } else { manifold.local_n1 };
        let (was_solved, sharers) = (!manifold.data.solver_contacts.is_empty(), manifold.points.len() as f32);
        for point in manifold.points.drain(..).filter(|_| was_solved) {
            memories.push(Memory {
                normal,
                at: if is_flipped { point.local_p1 } else { point.local_p2 },
                data: point.data,
                sharers,
            });
        }
    }
}

impl Memory {
    /// Adds its load to the nearest new point, so that the whole load lasts however the points change.
    #[inline]
    pub fn pass_on(&self, manifolds: &mut [ContactManifold], is_flipped: bool) {
        let agreement = |manifold: &ContactManifold| self.agreement(manifold, is_flipped);
        let likest = manifolds.iter_mut().max_by(|a, b| agreement(a).total_cmp(&agreement(b)));
        let Some(manifold) = likest.filter(|manifold| agreement(manifold) > SAME_CONTACT) else { return };
        // Friction belongs to the patch, and rapier averages it over the points.
        for point in &mut manifold.points {
            point.data.warmstart_tangent_world = self.data.warmstart_tangent_world;
            point.data.warmstart_twist_impulse = self.data.warmstart_twist_impulse;
        }
        if let Some(nearest) = self.nearest(manifold.points.iter_mut(), is_flipped) {
            nearest.impulse += self.data.impulse;
            nearest.warmstart_impulse += self.data.warmstart_impulse;
        }
    }

    /// The same for manifolds of one point each, which have their own friction.
    pub fn pass_to_point(&self, manifolds: &mut [ContactManifold], is_flipped: bool) {
        let alike = manifolds.iter_mut().filter(|manifold| self.agreement(manifold, is_flipped) > SAME_CONTACT);
        if let Some(nearest) = self.nearest(alike.flat_map(|manifold| &mut manifold.points), is_flipped) {
            nearest.impulse += self.data.impulse;
            nearest.warmstart_impulse += self.data.warmstart_impulse;
            nearest.warmstart_tangent_world += self.data.warmstart_tangent_world / self.sharers;
        }
    }

    #[inline]
    fn agreement(&self, manifold: &ContactManifold, is_flipped: bool) -> f32 {
        self.normal.dot(if is_flipped { manifold.local_n2 } else { manifold.local_n1 })
    }

    #[inline]
    fn nearest<'a>(
        &self,
        points: impl Iterator<Item = &'a mut TrackedContact<ContactData>>,
        is_flipped: bool,
    ) -> Option<&'a mut ContactData> {
        let distance = |point: &TrackedContact<_>| {
            self.at.distance_squared(if is_flipped { point.local_p1 } else { point.local_p2 })
        };
        points.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|point| &mut point.data)
    }
}
