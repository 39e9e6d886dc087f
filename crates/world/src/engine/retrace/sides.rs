//! A pair of colliders of which one is a conveyor or one-way, as the finer steps see it.

use rapier3d::prelude::{Collider, ContactPair};

use super::StepContext;
use super::mover::Part;
use crate::engine::collide::{DPose3, DVec3};
use crate::engine::{Engine, Ledge, Surface, Traits};

pub(super) struct Sides<'w> {
    engine: &'w Engine,
    surfaces: [Surface<'w>; 2],
    colliders: [&'w Collider; 2],
    poses: [DPose3; 2],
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
            Self {
                engine: context.engine,
                surfaces: [surface(0), surface(1)],
                colliders: parts.map(|part| part.collider),
                poses: poses.map(|pose| *pose),
                is_borne: pair.is_some_and(ContactPair::has_any_active_contact),
            }
        })
    }

    /// Whether they are solid to each other across a gap at a point. The normal points from the first to the second.
    pub fn meet(&self, point: DVec3, normal: DVec3, gap: f64) -> bool {
        [(0, normal), (1, -normal)].into_iter().all(|(side, outwards)| {
            let ledge = Ledge::new(self.colliders[side], self.poses[side], point, outwards).filter(|_| !self.is_borne);
            let Engine { bodies, colliders, .. } = self.engine;
            let depth = ledge.map_or(0.0, |ledge| {
                ledge.depth_of_body(bodies, colliders, self.colliders[1 - side], &self.poses[1 - side]).max(-gap)
            });
            self.surfaces[side].stops(outwards.as_vec3(), depth as f32)
        })
    }

    /// The velocity against the first at which the second does not slip.
    pub fn velocity(&self, normal: DVec3) -> DVec3 {
        (self.surfaces[0].velocity(normal.as_vec3()) - self.surfaces[1].velocity(normal.as_vec3())).as_dvec3()
    }
}
