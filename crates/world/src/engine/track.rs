//! How each moving body stood as the step began, and its size: what it takes to judge a step, and to take it again.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};
use serde::{Deserialize, Serialize};

use super::collide::{Solid, widen};
use super::{Engine, Tag};
use crate::math::{Pose, Vector};

/// The size of a body's solid colliders, in metres.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// Half the least extent of its thinnest collider.
    pub thickness: f32,
    /// From its centre of mass to its farthest point; 0 if it has no solid collider.
    pub radius: f32,
    /// It has a round collider.
    pub rolls: bool,
    /// It is one ball about its centre of mass, so turning moves no surface.
    pub is_ball: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Track {
    /// A sleeper keeps the one that it fell asleep at.
    pub pose: Pose,
    velocity: Vector,
    spin: Vector,
    /// The step that the velocities were noted for.
    step: u64,
    pub extent: Extent,
}

impl Track {
    /// The velocity and spin as a step began. A body that was not noted for it was asleep.
    #[inline]
    pub fn motion(&self, step: u64) -> [Vector; 2] {
        if self.step == step { [self.velocity, self.spin] } else { [Vector::ZERO; 2] }
    }
}

/// By body slot. Static bodies have none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tracks(Vec<Track>);

impl Tracks {
    #[inline]
    pub fn of(&self, handle: RigidBodyHandle) -> &Track {
        &self.0[handle.into_raw_parts().0 as usize]
    }

    /// Notes a body that will move in `step`.
    #[inline]
    pub fn note(&mut self, handle: RigidBodyHandle, body: &RigidBody, step: u64) {
        let track = &mut self.0[handle.into_raw_parts().0 as usize];
        (track.pose, track.velocity, track.spin, track.step) = (*body.position(), body.linvel(), body.angvel(), step);
    }
}

impl Engine {
    /// Notes the awake bodies that were not noted as their pushes were handed over.
    pub fn note_moving_bodies(&mut self, step: u64) {
        for handle in self.islands.active_bodies() {
            if self.tracks.of(handle).step != step {
                self.tracks.note(handle, &self.bodies[handle], step);
            }
        }
    }

    /// Call when a body that can move is made, or its colliders or centre of mass change.
    pub fn measure(&mut self, handle: RigidBodyHandle) {
        let body = &self.bodies[handle];
        let center = body.mass_properties().local_mprops.local_com.as_dvec3();
        let mut extent = Extent { thickness: f32::MAX, is_ball: true, ..Extent::default() };
        for collider in body.colliders().iter().map(|&collider| &self.colliders[collider]) {
            let Some(in_body) = collider.position_wrt_parent().filter(|_| !collider.is_sensor()) else { continue };
            if Tag::of(collider).is_some() {
                let (solid, center) = (Solid::of(collider.shape()), widen(in_body).inverse_transform_point(center));
                let thickness = solid.core().1;
                extent.thickness = extent.thickness.min(thickness as f32);
                extent.radius = extent.radius.max(solid.radius_about(center) as f32);
                extent.rolls |= solid.is_ball() || solid.convex().is_some_and(|convex| convex.axle().is_some());
                extent.is_ball &= solid.is_ball() && center.length() < 1e-4 * thickness;
            }
        }
        let slot = handle.into_raw_parts().0 as usize;
        if self.tracks.0.len() <= slot {
            self.tracks.0.resize(slot + 1, Track::default());
        }
        let track = &mut self.tracks.0[slot];
        track.extent = extent;
        track.pose = *body.position();
    }
}
