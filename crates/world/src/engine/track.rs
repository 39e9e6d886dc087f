//! How each moving body stood as the step began, and its size: what it takes to judge a step, to take it again, and to draw
//! part of the way through it.

use rapier3d::prelude::{RigidBody, RigidBodyHandle};
use serde::{Deserialize, Serialize};

use super::collide::{Solid, widen};
use super::recycling::Recycling;
use super::{ColliderKey, Engine, may_wobble};
use crate::math::{Pose, Rotation, Vector};
use crate::prefetch::prefetch_ahead;

/// Walking a crowd's contacts in every step would cost it a twentieth of its time.
const CROWDED_STEPS: u64 = 16;

/// The size of a body's solid colliders, in metres.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// Half the least extent of its thinnest collider.
    pub thickness: f32,
    /// From its centre of mass to its farthest point; 0 if it has no solid collider.
    pub radius: f32,
    /// It is a ball, or it has an axle.
    pub is_round: bool,
    /// In its own frame, a unit axis that all its colliders are round about; else zero.
    pub axle: Vector,
    /// One of its colliders has some restitution.
    pub bounces: bool,
    /// It is one ball about its centre of mass, so turning moves no surface.
    pub is_ball: bool,
}

impl Extent {
    pub fn is_bouncing_ball(&self) -> bool {
        self.is_ball && self.bounces
    }

    /// For a body that turns about a point this far from its centre of mass.
    pub fn about(self, shift: Vector) -> Self {
        if shift == Vector::ZERO || self.radius == 0.0 {
            return self;
        }
        Self { radius: self.radius + shift.length(), is_round: false, axle: Vector::ZERO, is_ball: false, ..self }
    }

    /// In rad/s: a spin, leaving out what only turns a round body on its axle.
    #[inline(always)]
    pub fn tilting(&self, spin: Vector, rotation: Rotation) -> f32 {
        match self.axle {
            _ if self.is_ball => 0.0,
            Vector::ZERO => spin.length(),
            axle => spin.cross(rotation * axle).length(),
        }
    }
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
    /// Until this step it is taken to be in a large island still, without looking.
    pub crowded_until: u64,
    pub recycling: Recycling,
    /// How many times rapier is given each of its patches, if that is more than once.
    pub copies: u8,
    /// It is a limb of a ragdoll in a heap.
    pub is_in_heap: bool,
    /// It keeps its angular momentum; otherwise, its spin.
    pub tumbles: bool,
    /// Since it was noted.
    has_jumped: bool,
}

impl Track {
    pub fn is_of(&self, step: u64) -> bool {
        self.step == step
    }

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

    /// A body's pose as `step` began, if it was noted for that and has not jumped since.
    pub fn start_of(&self, handle: RigidBodyHandle, step: u64) -> Option<Pose> {
        let track = self.0.get(handle.into_raw_parts().0 as usize)?;
        (step > 0 && track.is_of(step) && !track.has_jumped).then_some(track.pose)
    }

    pub fn note_jump(&mut self, handle: RigidBodyHandle) {
        if let Some(track) = self.0.get_mut(handle.into_raw_parts().0 as usize) {
            track.has_jumped = true;
        }
    }

    pub fn note_recycling(&mut self, handle: RigidBodyHandle, recycling: Recycling) {
        self.0[handle.into_raw_parts().0 as usize].recycling = recycling;
    }

    pub fn note_copies(&mut self, handle: RigidBodyHandle, copies: u8) {
        self.0[handle.into_raw_parts().0 as usize].copies = copies;
    }

    pub fn note_crowded(&mut self, handle: RigidBodyHandle, step: u64) {
        self.0[handle.into_raw_parts().0 as usize].crowded_until = step + CROWDED_STEPS;
    }

    pub fn note_in_heap(&mut self, handle: RigidBodyHandle, is_in_heap: bool) {
        if let Some(track) = self.0.get_mut(handle.into_raw_parts().0 as usize) {
            track.is_in_heap = is_in_heap;
        }
    }

    /// Notes a body that will move in `step`.
    #[inline]
    pub fn note(&mut self, handle: RigidBodyHandle, body: &RigidBody, step: u64) {
        let track = &mut self.0[handle.into_raw_parts().0 as usize];
        (track.pose, track.velocity, track.spin, track.step) = (*body.position(), body.linvel(), body.angvel(), step);
        track.has_jumped = false;
    }
}

impl Engine {
    /// Notes the awake bodies that were not noted as their pushes were handed over.
    pub fn note_moving_bodies(&mut self, step: u64, dt: f32) {
        for handle in self.islands.active_bodies() {
            if self.tracks.of(handle).step != step {
                let body = &self.bodies[handle];
                prefetch_ahead(body);
                self.tracks.note(handle, body, step);
                // Rapier has more to do for a body that was written to.
                let is_gyroscopic = self.tracks.of(handle).tumbles && may_wobble(handle, body, &self.joints, dt);
                if is_gyroscopic != body.gyroscopic_forces_enabled() {
                    self.bodies[handle].enable_gyroscopic_forces(is_gyroscopic);
                }
            }
        }
    }

    /// Call when a body that can move is made, or its colliders or centre of mass change.
    pub fn measure(&mut self, handle: RigidBodyHandle, tumbles: bool, last_step: u64) {
        let body = &self.bodies[handle];
        let center = body.mass_properties().local_mprops.local_com.as_dvec3();
        let mut extent = Extent { thickness: f32::MAX, is_ball: true, is_round: true, ..Extent::default() };
        let mut axle = None;
        for collider in body.colliders().iter().map(|&collider| &self.colliders[collider]) {
            let is_solid = !collider.is_sensor() && ColliderKey::of(collider).is_some();
            let Some(in_body) = collider.position_wrt_parent().filter(|_| is_solid).map(widen) else { continue };
            let (solid, arm) = (Solid::of(collider.shape()), in_body.translation - center);
            let thickness = solid.core().1;
            extent.thickness = extent.thickness.min(thickness as f32);
            extent.radius = extent.radius.max(solid.radius_about(in_body.inverse_transform_point(center)) as f32);
            extent.bounces |= collider.restitution() > 0.0;
            let is_centred_ball = solid.is_ball() && arm.length() < 1e-4 * thickness;
            extent.is_ball &= is_centred_ball;
            if !is_centred_ball {
                let own = solid.convex().and_then(|convex| convex.axle()).map(|axle| in_body.rotation * axle);
                let own = own.or(arm.try_normalize().filter(|_| solid.is_ball())).unwrap_or_default();
                let is_in_line = own.dot(*axle.get_or_insert(own)).abs() > 1.0 - 1e-6;
                extent.is_round &= is_in_line && arm.cross(own).length() < 1e-3 * thickness;
            }
        }
        extent.axle = axle.filter(|_| extent.is_round).unwrap_or_default().as_vec3();
        let slot = handle.into_raw_parts().0 as usize;
        if self.tracks.0.len() <= slot {
            self.tracks.0.resize(slot + 1, Track::default());
        }
        // One that is weighed in every tick is still drawn between them.
        let pose = self.tracks.start_of(handle, last_step).unwrap_or(*body.position());
        let track = &mut self.tracks.0[slot];
        (track.extent, track.pose, track.crowded_until, track.is_in_heap) = (extent, pose, 0, false);
        track.tumbles = tumbles;
        // A new body may have the slot of one that was stiffened.
        if body.additional_solver_iterations() == 0 {
            track.copies = 1;
        }
        if track.recycling != Recycling::Usual {
            self.recycle_contacts(handle, Recycling::Usual);
        }
    }
}
