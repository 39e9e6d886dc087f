//! A pair of colliders of which one is a conveyor or one-way, as the finer steps see it.

use rapier3d::prelude::ContactPair;

use super::StepContext;
use super::mover::Part;
use crate::engine::collide::{DPose3, DVec3, Solid};
use crate::engine::{Surface, Traits};

pub(super) struct Sides<'w> {
    surfaces: [Surface<'w>; 2],
    /// For a one-way side: the other's shape and pose.
    arrivals: [Option<(Solid<'w>, DPose3)>; 2],
    /// Rapier held them apart in its step, so depth says nothing of where either came from.
    is_borne: bool,
}

impl<'w> Sides<'w> {
    /// `None` for two plain colliders.
    #[inline]
    pub fn new(context: &StepContext<'w>, parts: [&Part<'w>; 2], poses: [&DPose3; 2]) -> Option<Self> {
        parts.iter().any(|part| Traits::OF_CONTACTS.on(part.collider)).then(|| {
            let surface = |side: usize| {
                Surface::of(context.settings.entities, parts[side].collider, poses[side].rotation.as_quat())
            };
            let pair = context.engine.narrow_phase.contact_pair(parts[0].handle, parts[1].handle);
            let arrivals = [0, 1].map(|side| {
                Traits::ONE_WAY.on(parts[side].collider).then_some((parts[1 - side].solid, *poses[1 - side]))
            });
            Self {
                surfaces: [surface(0), surface(1)],
                arrivals,
                is_borne: pair.is_some_and(ContactPair::has_any_active_contact),
            }
        })
    }

    /// Whether they are solid to each other across a gap at a point. The normal points from the first to the second.
    pub fn meet(&self, point: DVec3, normal: DVec3, gap: f64) -> bool {
        [(0, normal), (1, -normal)].into_iter().all(|(side, outwards)| {
            let arrival = self.arrivals[side].filter(|_| !self.is_borne);
            let depth = arrival.map_or(0.0, |(solid, pose)| solid.overhang(&pose, point, outwards).max(-gap));
            self.surfaces[side].stops(outwards.as_vec3(), depth as f32)
        })
    }

    /// The velocity against the first at which the second does not slip.
    pub fn velocity(&self, normal: DVec3) -> DVec3 {
        (self.surfaces[0].velocity(normal.as_vec3()) - self.surfaces[1].velocity(normal.as_vec3())).as_dvec3()
    }
}
