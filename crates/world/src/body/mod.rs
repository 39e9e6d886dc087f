//! The record that the world keeps beside each rapier body, its mass and its shapes.

mod hull;
pub(crate) mod mass;
mod saved;
pub(crate) mod shapes;
pub(crate) mod volume;

use lunge_scene::BodyDesc;
use rapier3d::prelude::RigidBodyHandle;

use self::mass::MassProps;
pub(crate) use self::saved::{SavedBody, SavedWrench};
use crate::math::{Rotation, Vector};
use crate::{BodyKind, EntityId};

/// The gap, in metres, that a character keeps around itself.
pub(crate) const SKIN: f32 = 0.01;

/// A force at the centre of mass and a torque about it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Wrench {
    pub force: Vector,
    pub torque: Vector,
}

impl Wrench {
    #[inline]
    pub fn add_at(&mut self, force: Vector, arm: Vector) {
        self.force += force;
        self.torque += arm.cross(force);
    }
}

/// Pushes are gathered here and handed over once a step, so a push touches none of rapier's memory.
#[derive(Clone, Default)]
pub(crate) struct Body {
    pub handle: RigidBodyHandle,
    pub kind: BodyKind,
    /// It is in `State::pushed`.
    pub listed: bool,
    /// It wakes at the next step.
    pub woken: bool,
    /// It is in `State::driving`.
    pub driving: bool,
    /// Its state went non-finite, and it takes no further part.
    pub halted: bool,
    /// Its entity is not active.
    pub is_disabled: bool,
    /// How many unbroken joints hold it, and how many more would if all were enabled.
    pub joints: u32,
    pub waiting_joints: u32,
    /// The number of the hold on it.
    pub hold: Option<u32>,
    /// How many wheels ride on it, and whether any of them stands on something.
    pub wheels: u32,
    pub rests_on_wheels: bool,
    /// In metres: how far from what it touches it keeps itself, as a character does.
    pub skin: f32,
    /// For the next step, in world axes.
    pub pushes: Wrench,
    /// For the next step, in its own axes: turned into the world's once, not at every push.
    pub local_pushes: Wrench,
    pub mass_props: MassProps,
    /// The velocity and spin that a kinematic body was driven at in the last step.
    pub drive: [Vector; 2],
}

impl Body {
    /// Call before its rotation changes: a push acts as the body stood when it was made.
    #[inline(always)]
    pub fn fix_pushes_in_world(&mut self, rotation: Rotation) {
        if self.local_pushes != Wrench::default() {
            let local = std::mem::take(&mut self.local_pushes);
            self.pushes.force += rotation * local.force;
            self.pushes.torque += rotation * local.torque;
        }
    }

    #[inline]
    pub fn mark_pushed(&mut self, id: EntityId, pushed: &mut Vec<EntityId>) {
        if !self.listed {
            self.listed = true;
            pushed.push(id);
        }
    }
}

/// The body of an entity with only a `collider`.
pub(crate) fn description_or_static(desc: Option<&BodyDesc>) -> BodyDesc {
    desc.cloned().unwrap_or(BodyDesc { kind: BodyKind::Static, ..BodyDesc::default() })
}
