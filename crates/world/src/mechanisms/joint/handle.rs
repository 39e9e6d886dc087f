//! The `Joint` handle.

use lunge_scene::{JointKind, Motor};

use super::{JointState, Joints};
use crate::core::Core;
use crate::math::{self, Vector};
use crate::mechanisms::debug_by_id;
use crate::readings::readings;
use crate::{About, EntityId, Error, ErrorCode, Quat, Result, Vec3};

/// A handle to a joint, from [`World::joint`](crate::World::joint). One that is gone counts as broken and reads as zeros.
pub struct Joint<'a> {
    core: &'a mut Core,
    joints: &'a mut Joints,
    id: EntityId,
}

/// The readings of a [`Joint`], from [`World::joint_ref`](crate::World::joint_ref).
pub struct JointRef<'a> {
    core: &'a Core,
    joints: &'a Joints,
    id: EntityId,
}

readings! {
    impl Joint, JointRef {
        fn state(&self) -> Option<&JointState> {
            self.joints.get(self.id)
        }

        fn whole(&self) -> Option<&JointState> {
            self.state().filter(|joint| !joint.broken)
        }

        /// The entity that it moves.
        pub fn a(&self) -> Option<EntityId> {
            self.state()?.a.named
        }

        /// The entity that `a` is joined to; `None` is the world.
        pub fn b(&self) -> Option<EntityId> {
            self.state()?.b.named
        }

        /// Whether it broke, or it or one of its bodies was destroyed.
        pub fn is_broken(&self) -> bool {
            self.whole().is_none()
        }

        /// The angle in radians, counting whole turns, or the offset in metres, of `a` relative to `b`; 0 at creation.
        pub fn position(&self) -> f32 {
            self.whole().map_or(0.0, |joint| joint.position(self.core))
        }

        /// The rotation of `a` relative to `b`, in the axes that the joint's entity had at creation; the identity then.
        pub fn rotation(&self) -> Quat {
            let desc = self.core.state.entities.get(self.id).and_then(|record| record.desc.joint.as_deref());
            let rotation = self.whole().zip(desc).map(|(joint, desc)| joint.rotation(self.core, desc));
            math::rotation_from_glam(rotation.unwrap_or_default())
        }

        /// How fast [`Joint::position`] changes, per second.
        pub fn speed(&self) -> f32 {
            self.whole().map_or(0.0, |joint| joint.speed(self.core))
        }

        /// In world axes. For a rope or spring, from `b`'s anchor towards `a`'s.
        pub fn axis(&self) -> Vec3 {
            math::from_glam(self.whole().map_or(Vector::ZERO, |joint| joint.axis(self.core)))
        }

        /// The magnitude, in newtons, of the force that it bore in the last step, or that broke it.
        pub fn force(&self) -> f32 {
            self.state().map_or(0.0, |joint| joint.force)
        }

        /// The magnitude, in N·m, of the torque that it bore in the last step, its motor's included.
        pub fn torque(&self) -> f32 {
            self.state().map_or(0.0, |joint| joint.torque)
        }

        /// Of a rope or spring, in metres.
        pub fn length(&self) -> f32 {
            self.state().map_or(0.0, |joint| joint.length)
        }
    }
}

impl Joint<'_> {
    /// Winches a rope or spring to a length in metres.
    pub fn set_length(&mut self, length: f32) -> Result<()> {
        let length = math::not_negative(length, "length").about(self.id)?.min(1e12);
        self.edit(&[JointKind::Rope, JointKind::Spring], "a length", |joint| {
            std::mem::replace(&mut joint.length, length) != length
        })
    }

    /// Sets or removes the motor of a hinge, slider or ball joint.
    pub fn set_motor(&mut self, mut motor: Option<Motor>) -> Result<()> {
        if let Some((motor, joint)) = motor.as_mut().zip(self.state()) {
            if if joint.kind == JointKind::Ball { motor.target.is_some() } else { motor.rotation.is_some() } {
                return Err(Error::new(
                    ErrorCode::Type,
                    "a motor's target is a rotation for a ball joint, and for no other",
                )
                .about(self.id));
            }
            motor.rotation =
                motor.rotation.map(math::unit_rotation).transpose().about(self.id)?.map(math::rotation_from_glam);
        }
        if let Some(Motor { target, speed, max_effort, .. }) = motor {
            target
                .into_iter()
                .chain(speed)
                .try_for_each(|value| math::finite_number(value, "a motor's setting").map(drop))
                .about(self.id)?;
            math::not_negative(max_effort.unwrap_or(0.0), "a motor's most effort").about(self.id)?;
        }
        if let Some(joint) = self.joints.get(self.id) {
            joint.expect_motor(self.core, motor);
        }
        self.edit(&[JointKind::Hinge, JointKind::Slider, JointKind::Ball], "a motor", |joint| {
            std::mem::replace(&mut joint.motor, motor) != motor
        })
    }

    /// Turns a hinge for one step, in N·m: on `a` about the axis, and equally against `b`. Positive raises the position.
    pub fn add_torque(&mut self, torque: f32) -> Result<()> {
        self.push(JointKind::Hinge, "addTorque", math::finite_number(torque, "torque").about(self.id)?)
    }

    /// Pushes a slider for one step, in newtons: on `a` along the axis, and equally against `b`.
    pub fn add_force(&mut self, force: f32) -> Result<()> {
        self.push(JointKind::Slider, "addForce", math::finite_number(force, "force").about(self.id)?)
    }

    fn push(&mut self, kind: JointKind, what: &str, amount: f32) -> Result<()> {
        let can_move = |body| self.core.is_dynamic(body) && !self.core.state.bodies[body].halted;
        let has_effect = self.joints.all.get(self.id).is_some_and(|joint| joint.bodies().any(can_move));
        self.edit(&[kind], what, |joint| {
            joint.push += if has_effect { amount } else { 0.0 };
            true
        })?;
        self.core.state.counters.unwired_pushes += u64::from(self.is_broken());
        Ok(())
    }

    /// Applies `change` to an unbroken joint of one of `kinds`, and wakes its bodies if that changed anything.
    fn edit(&mut self, kinds: &[JointKind], what: &str, change: impl FnOnce(&mut JointState) -> bool) -> Result<()> {
        let Some(joint) = self.joints.get_mut(self.id) else { return Ok(()) };
        if !kinds.contains(&joint.kind) {
            let wanted = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ");
            return Err(Error::new(
                ErrorCode::Type,
                format!("only a {wanted} has {what}, and this is a {} joint", joint.kind.name()),
            )
            .about(self.id));
        }
        if !joint.broken && change(joint) {
            joint.stale = true;
            joint.bodies().for_each(|body| self.core.wake(body));
        }
        Ok(())
    }
}

debug_by_id!(Joint, JointRef);

impl Joints {
    pub fn handle<'a>(&'a mut self, core: &'a mut Core, id: EntityId) -> Joint<'a> {
        Joint { core, joints: self, id }
    }

    pub fn handle_ref<'a>(&'a self, core: &'a Core, id: EntityId) -> JointRef<'a> {
        JointRef { core, joints: self, id }
    }
}
