//! Which contacts rapier may keep from one step to the next.
//!
//! It keeps a pair's until they have moved by [`KEPT_WITHIN`], which is too far for a small or round body. Yet its
//! contacts are soft, and a tall stack stands only while their levers stay as they were found. So a small
//! body keeps those that it has with others for as long as they do not slip.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::collide::Convex;

/// In metres, against each other. Rapier's 5 cm is the thickness of a limb.
pub(super) const KEPT_WITHIN: f32 = 0.01;
/// In metres: half the least extent of a collider whose contacts may always be kept.
const BULKY: f64 = 0.2;
/// Any callback has rapier find a pair's contacts anew in each step, and it never calls this one for solids.
pub(super) const FIND_ANEW: ActiveHooks = ActiveHooks::FILTER_INTERSECTION_PAIR;
/// How far kept points may part, as a share of a body's thickness.
const SLIP: f32 = 0.25;
/// In metres: a body that moves more in a step is not settling.
const SETTLING: f32 = 8e-3;
/// In rad/s, about the vertical. Kept levers do not turn, so a stack on a turntable would rock itself apart.
const GOING_ROUND: f32 = 0.1;
/// The cosine between its axle and the vertical at which a round body, such as a can, stands and does not roll.
const ON_END: f32 = 0.99;

pub(crate) fn callbacks_for(shape: &dyn Shape, is_scenery: bool) -> ActiveHooks {
    match Convex::of(shape) {
        _ if is_scenery => ActiveHooks::MODIFY_SOLVER_CONTACTS,
        Some(convex) if convex.thickness >= BULKY && convex.axle().is_none() => ActiveHooks::empty(),
        _ => FIND_ANEW,
    }
}

/// What becomes of a body's contacts from one step to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Recycling {
    /// As [`callbacks_for`] each of its colliders has it.
    #[default]
    Usual,
    /// They are kept, though it is small or round.
    Always,
    /// They are found anew, though it is large.
    Never,
}

impl Engine {
    /// Call once the moving bodies are noted for `step`. `up` is a unit vector, or zero.
    pub fn choose_kept_contacts(&mut self, step: u64, dt: f32, up: Vector) {
        let has_pairs = self.narrow_phase.contact_pairs().next().is_some();
        let change = |handle: RigidBodyHandle| {
            let track = self.tracks.of(handle);
            let ([velocity, spin], extent) = (track.motion(step), track.extent);
            let is_settling = || {
                (extent.is_round || f64::from(extent.thickness) < BULKY)
                    && (velocity.length() + spin.length() * extent.radius) * dt < SETTLING
                    && self.slip_of(handle).is_some_and(|slip| slip < SLIP * extent.thickness)
            };
            let stands_on_end = || (track.pose.rotation * extent.axle).dot(up).abs() > ON_END;
            let wanted = match () {
                _ if track.is_in_heap && SLIP * extent.thickness >= KEPT_WITHIN => Recycling::Always,
                _ if !has_pairs || (extent.is_round && !stands_on_end()) => Recycling::Usual,
                _ if spin.dot(up).abs() > GOING_ROUND => Recycling::Never,
                _ if is_settling() => Recycling::Always,
                _ => Recycling::Usual,
            };
            (wanted != track.recycling).then_some((handle, wanted))
        };
        for (handle, wanted) in self.islands.active_bodies().filter_map(change).collect::<Vec<_>>() {
            self.recycle_contacts(handle, wanted);
        }
    }

    pub(super) fn recycle_contacts(&mut self, handle: RigidBodyHandle, recycling: Recycling) {
        self.tracks.note_recycling(handle, recycling);
        for &collider in self.bodies[handle].colliders() {
            let collider = &mut self.colliders[collider];
            let needed = match recycling {
                Recycling::Usual => callbacks_for(collider.shape(), false),
                Recycling::Always => ActiveHooks::empty(),
                Recycling::Never => FIND_ANEW,
            };
            collider.set_active_hooks((collider.active_hooks() - FIND_ANEW) | needed);
        }
    }

    /// In metres: the most that the two sides of a contact with another dynamic body have parted since it was found.
    fn slip_of(&self, handle: RigidBodyHandle) -> Option<f32> {
        let is_dynamic = |collider: &Collider| collider.parent().is_some_and(|body| self.bodies[body].is_dynamic());
        let pairs = self.pairs_of(handle);
        let near = pairs.filter(|pair| pair.solver_manifolds().iter().any(|found| !found.points.is_empty()));
        let slips = near.filter_map(|pair| {
            let (first, second) = (self.colliders.get(pair.collider1)?, self.colliders.get(pair.collider2)?);
            let in_first =
                (is_dynamic(first) && is_dynamic(second)).then(|| first.position().inv_mul(second.position()))?;
            let points = pair
                .solver_manifolds()
                .iter()
                .flat_map(|found| found.points.iter().map(|point| (point, found.local_n1)));
            let slips = points.map(|(point, normal)| {
                let offset = in_first * point.local_p2 - point.local_p1;
                // Sinking in is no slip.
                offset.distance(normal * offset.dot(normal).min(point.dist.max(0.0)))
            });
            slips.reduce(f32::max)
        });
        slips.reduce(f32::max)
    }
}
