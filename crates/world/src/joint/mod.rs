//! Joints: their state, how they are made and broken, and the handle that drives them.

mod assembly;
mod drive;
mod impact;
mod jump;
mod reaction;
mod servo;
mod slender;
mod substeps;
mod winch;

use lunge_scene::{JointDesc, JointKind, Motor, Problem, Reference};
use rapier3d::prelude::ImpulseJointHandle;
use serde::{Deserialize, Serialize};

pub(crate) use self::jump::Jump;
pub(crate) use self::substeps::Assembly;
use crate::math::{self, Pose, Vector, stored_pose};
use crate::pose::Moment;
use crate::{EntityId, Error, ErrorCode, Result, Vec3, World};

/// One end of a joint.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct End {
    /// The entity that was named, and the owner of its body. `None` is the world.
    pub named: Option<EntityId>,
    pub body: Option<EntityId>,
    /// In that body's frame; its X is the joint's axis.
    #[serde(with = "stored_pose")]
    pub frame: Pose,
    /// Set at one of the ends that hold a slender link.
    is_slender: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JointState {
    pub kind: JointKind,
    pub a: End,
    pub b: End,
    pub broken: bool,
    motor: Option<Motor>,
    /// Of a rope or spring.
    length: f32,
    /// A rope's length in the last step, and how fast that had grown.
    last_length: f32,
    reel_speed: f32,
    /// How readily a servo's two sides move along it, as last worked out: 1/kg, or 1/(kg·m²) for a hinge.
    mobility: Option<f32>,
    /// The distance between a rope's or spring's anchors at creation.
    first_distance: f32,
    /// A hinge's angle after the last step, counting whole turns.
    angle: f32,
    /// The direct torque or force for the next step.
    push: f32,
    force: f32,
    torque: f32,
    /// The steady part of that force on `a`, in world axes.
    #[serde(default)]
    pull: Vector,
    /// Rapier's joint is missing, or no longer says what this does.
    pub stale: bool,
    /// Of its assembly, extra ones included.
    substeps: u32,
    #[serde(skip)]
    pub handle: Option<ImpulseJointHandle>,
}

impl JointState {
    pub fn is_sound(&self) -> bool {
        let effort = self.motor.and_then(|motor| motor.max_effort).unwrap_or(0.0);
        [self.a.frame, self.b.frame].into_iter().all(crate::soundness::is_pose) && self.length >= 0.0 && effort >= 0.0
    }

    pub fn bodies(&self) -> impl Iterator<Item = EntityId> + use<> {
        [self.a.body, self.b.body].into_iter().flatten()
    }

    /// The force that it put on one of its bodies as the last step ended.
    pub fn pull_on(&self, body: EntityId) -> Vector {
        if self.a.body == Some(body) { self.pull } else { -self.pull }
    }

    /// What the hash covers: all but the bookkeeping towards rapier.
    pub fn essence(&self) -> impl Serialize {
        (self.broken, self.motor, self.length, self.angle, self.push)
    }
}

/// A handle to a joint, from [`World::joint`]. One that is gone counts as broken and reads as zeros.
#[derive(Debug)]
pub struct Joint<'a> {
    world: &'a mut World,
    id: EntityId,
}

impl Joint<'_> {
    fn state(&self) -> Option<&JointState> {
        self.world.state.joints.get(&self.id)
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

    /// The angle in radians, counting whole turns, or the offset in metres, of `a` against `b`; 0 at creation.
    pub fn position(&self) -> f32 {
        self.whole().map_or(0.0, |joint| self.world.joint_position(joint))
    }

    /// How fast [`Joint::position`] changes, per second.
    pub fn speed(&self) -> f32 {
        self.whole().map_or(0.0, |joint| self.world.joint_speed(joint))
    }

    /// In world axes. For a rope or spring, from `b`'s anchor towards `a`'s.
    pub fn axis(&self) -> Vec3 {
        math::outward(self.whole().map_or(Vector::ZERO, |joint| self.world.joint_axis(joint)))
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

    /// Winches a rope or spring to a length in metres.
    pub fn set_length(&mut self, length: f32) -> Result<()> {
        let length = math::not_negative(length, "length")?.min(1e12);
        self.edit(&[JointKind::Rope, JointKind::Spring], "a length", |joint| {
            std::mem::replace(&mut joint.length, length) != length
        })
    }

    /// Sets or removes the motor of a hinge or slider.
    pub fn set_motor(&mut self, motor: Option<Motor>) -> Result<()> {
        if let Some(Motor { target, speed, max_effort, .. }) = motor {
            target
                .into_iter()
                .chain(speed)
                .try_for_each(|value| math::finite_number(value, "a motor's setting").map(drop))?;
            math::not_negative(max_effort.unwrap_or(0.0), "a motor's most effort")?;
        }
        self.world.engine.assemblies_stale |=
            self.whole().is_some_and(|joint| joint.motor.is_some() != motor.is_some());
        self.edit(&[JointKind::Hinge, JointKind::Slider], "a motor", |joint| {
            std::mem::replace(&mut joint.motor, motor) != motor
        })
    }

    /// Turns a hinge for one step, in N·m: on `a` about the axis, and equally against `b`. Positive raises the position.
    pub fn add_torque(&mut self, torque: f32) -> Result<()> {
        self.push(JointKind::Hinge, "addTorque", math::finite_number(torque, "torque")?)
    }

    /// Pushes a slider for one step, in newtons: on `a` along the axis, and equally against `b`.
    pub fn add_force(&mut self, force: f32) -> Result<()> {
        self.push(JointKind::Slider, "addForce", math::finite_number(force, "force")?)
    }

    fn push(&mut self, kind: JointKind, what: &str, amount: f32) -> Result<()> {
        self.edit(&[kind], what, |joint| {
            joint.push += amount;
            true
        })?;
        self.world.state.counters.unwired_pushes += u64::from(self.is_broken());
        Ok(())
    }

    /// Applies `change` to an unbroken joint of one of `kinds`, and wakes its bodies if that changed anything.
    fn edit(&mut self, kinds: &[JointKind], what: &str, change: impl FnOnce(&mut JointState) -> bool) -> Result<()> {
        let Some(joint) = self.world.state.joints.get_mut(&self.id) else { return Ok(()) };
        if !kinds.contains(&joint.kind) {
            let wanted = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ");
            return Err(Error::new(
                ErrorCode::Type,
                format!("only a {wanted} has {what}, and this is a {} joint", joint.kind.name()),
            ));
        }
        if !joint.broken && change(joint) {
            joint.stale = true;
            joint.bodies().for_each(|body| self.world.wake(body));
        }
        Ok(())
    }
}

impl World {
    /// The joint on an entity.
    pub fn joint(&mut self, entity: EntityId) -> Joint<'_> {
        Joint { world: self, id: entity }
    }

    pub(crate) fn plan_joint(&self, id: EntityId, desc: &JointDesc) -> Result<JointState, Problem> {
        let own = self.written_pose(id);
        let is_tether = matches!(desc.kind, JointKind::Rope | JointKind::Spring);
        let shared = Pose::from_parts(own.translation, own.rotation * math::swing(Vector::X, math::inward(desc.axis)));
        let end = |reference: Option<&Reference>, anchor: Option<Vec3>| {
            let Some(reference) = reference else {
                let frame = anchor.map_or(shared, |anchor| Pose::from_translation(math::inward(anchor)));
                return Ok((End { named: None, body: None, frame, is_slender: false }, frame.translation));
            };
            let named = self.resolve(id, reference)?;
            let no_body =
                || format!("`{}` has no body to join; give it a `rigidbody` or a `collider`", self.path_of(named));
            let body = self.state.entities[named]
                .body
                .ok_or_else(|| reference.place.problem(no_body()).with_code(ErrorCode::Range))?;
            let frame = if is_tether {
                self.written_pose(named).prepend_translation(math::inward(anchor.unwrap_or_default()))
            } else {
                shared
            };
            Ok::<_, Problem>((
                End {
                    named: Some(named),
                    body: Some(body),
                    frame: self.written_pose(body).inv_mul(&frame),
                    is_slender: false,
                },
                frame.translation,
            ))
        };
        let ((a, at_a), (b, at_b)) = (end(Some(&desc.a), desc.anchor_a)?, end(desc.b.as_ref(), desc.anchor_b)?);
        if a.body == b.body {
            let why = "`a` and `b` are the same body, which cannot be joined to itself (a child without a `rigidbody` is part of its parent)";
            return Err(self.problem_with(id, "joint", why));
        }
        let first_distance = at_a.distance(at_b);
        Ok(JointState {
            kind: desc.kind,
            a,
            b,
            broken: false,
            motor: desc.motor,
            length: desc.length.unwrap_or(first_distance),
            last_length: desc.length.unwrap_or(first_distance),
            reel_speed: 0.0,
            mobility: None,
            first_distance,
            angle: 0.0,
            push: 0.0,
            force: 0.0,
            torque: 0.0,
            pull: Vector::ZERO,
            stale: true,
            substeps: self.state.meta.substeps as u32,
            handle: None,
        })
    }

    pub(crate) fn attach_joint(&mut self, id: EntityId, joint: JointState) {
        self.file_joint(id, &joint);
        for body in joint.bodies() {
            self.state.bodies[body].joints += 1;
            self.wake(body);
        }
        self.state.joints.insert(id, joint);
        self.engine.assemblies_stale = true;
    }

    /// Notes which entities take the joint with them when they go.
    pub(crate) fn file_joint(&mut self, id: EntityId, joint: &JointState) {
        self.state.lookup.joints.extend(
            [joint.a.named, joint.b.named, joint.a.body, joint.b.body].into_iter().flatten().map(|end| (end, id)),
        );
    }

    pub(crate) fn break_joint(&mut self, id: EntityId) {
        let Some(joint) = self.state.joints.get_mut(&id).filter(|joint| !joint.broken) else { return };
        (joint.broken, joint.push) = (true, 0.0);
        self.engine.doomed_joints.extend(joint.handle.take());
        self.engine.assemblies_stale = true;
        self.state.broken.push(id);
        for end in [joint.a.named, joint.b.named, joint.a.body, joint.b.body].into_iter().flatten() {
            self.state.lookup.joints.remove(&(end, id));
        }
        for body in joint.bodies() {
            self.state.bodies[body].joints -= 1;
            self.wake(body);
        }
    }

    /// The world frames of `a`'s end and `b`'s.
    pub(crate) fn joint_frames(&self, joint: &JointState) -> [Pose; 2] {
        [joint.a, joint.b].map(|end| end.body.map_or(end.frame, |body| self.pose_at(body, Moment::Actual) * end.frame))
    }

    fn joint_axis(&self, joint: &JointState) -> Vector {
        let [a, b] = self.joint_frames(joint);
        match joint.kind {
            JointKind::Rope | JointKind::Spring => (a.translation - b.translation).normalize_or_zero(),
            _ => b.rotation * Vector::X,
        }
    }

    fn joint_position(&self, joint: &JointState) -> f32 {
        let [a, b] = self.joint_frames(joint);
        match joint.kind {
            JointKind::Hinge => self.hinge_angle_near(joint, joint.angle),
            JointKind::Slider => (a.translation - b.translation).dot(b.rotation * Vector::X),
            JointKind::Rope | JointKind::Spring => a.translation.distance(b.translation) - joint.first_distance,
            JointKind::Ball => math::turn_of(b.rotation.inverse() * a.rotation).length(),
            JointKind::Fixed => 0.0,
        }
    }

    /// An awake body of each hinge or slider that is past its limits by more than this many radians or metres.
    pub(crate) fn bodies_past_limits(&self, by: f32) -> impl Iterator<Item = EntityId> {
        self.state.joints.iter().filter(|(_, joint)| !joint.broken).filter_map(move |(&id, joint)| {
            let ([min, max], body) = (self.limits_of(id)?, joint.bodies().find(|&body| self.is_awake(body))?);
            let position = match joint.kind {
                JointKind::Hinge => self.hinge_angle_near(joint, (min + max) / 2.0),
                _ => self.joint_position(joint),
            };
            (position < min - by || position > max + by).then_some(body)
        })
    }

    fn limits_of(&self, id: EntityId) -> Option<[f32; 2]> {
        self.state.entities.get(id)?.desc.joint.as_ref()?.limits
    }

    fn hinge_angle_near(&self, joint: &JointState, guess: f32) -> f32 {
        let [a, b] = self.joint_frames(joint);
        twist_near(b.rotation.inverse() * a.rotation, guess)
    }

    fn joint_speed(&self, joint: &JointState) -> f32 {
        let [a, b] = self.joint_frames(joint);
        let spin = |end: End| end.body.map_or(Vector::ZERO, |body| self.motion_of(&self.state.bodies[body])[1]);
        let velocity =
            |end: End, at: Pose| end.body.map_or(Vector::ZERO, |body| self.velocity_at(body, at.translation));
        let axis = self.joint_axis(joint);
        match joint.kind {
            JointKind::Hinge => (spin(joint.a) - spin(joint.b)).dot(axis),
            JointKind::Slider => (velocity(joint.a, a) - velocity(joint.b, a)).dot(axis),
            JointKind::Rope | JointKind::Spring => (velocity(joint.a, a) - velocity(joint.b, b)).dot(axis),
            JointKind::Ball => (spin(joint.a) - spin(joint.b)).length(),
            JointKind::Fixed => 0.0,
        }
    }
}

/// A rotation's angle about X, plus the whole turns that bring it nearest to `guess`.
fn twist_near(rotation: math::Rotation, guess: f32) -> f32 {
    use std::f32::consts::TAU;
    let angle = 2.0 * libm::atan2f(rotation.x, rotation.w);
    angle + ((guess - angle) / TAU).round() * TAU
}
