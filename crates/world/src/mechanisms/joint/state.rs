//! One joint: its ends, how it is made, and how it stands.

use lunge_scene::{EntityDesc, JointDesc, JointKind, Motor, Problem, Reference};
use rapier3d::prelude::ImpulseJointHandle;

use super::ball::Cone;
use super::servo::Burden;
use super::slip::Slip;
use crate::core::Core;
use crate::engine::Moment;
use crate::math::{self, Pose, Vector};
use crate::{EntityId, ErrorCode, Result, Vec3};

/// One end of a joint.
#[derive(Clone, Copy)]
pub(crate) struct End {
    /// The entity that was named, and the owner of its body. `None` is the world.
    pub named: Option<EntityId>,
    pub body: Option<EntityId>,
    /// In that body's frame; its X is the joint's axis.
    pub frame: Pose,
    /// Set at one of the ends that hold a slender link.
    pub is_slender: bool,
}

impl End {
    #[inline]
    pub fn world_frame(&self, core: &Core) -> Pose {
        self.body.map_or(self.frame, |body| core.pose_at(body, Moment::Actual) * self.frame)
    }

    /// Of its body, at a point in the world.
    pub fn velocity_at(&self, core: &Core, point: Vector) -> Vector {
        self.body.map_or(Vector::ZERO, |body| core.velocity_at(body, point))
    }

    /// Where the entity of a joint so described would stand, to make it where this end is now.
    pub fn entity_pose(&self, core: &Core, desc: &JointDesc) -> Pose {
        let frame = self.body.map_or(self.frame, |body| core.written_pose(body) * self.frame);
        frame * Pose::from_rotation(math::swing(Vector::X, math::to_glam(desc.axis)).inverse())
    }
}

/// How far a joint may move, and what it may bear. Each step asks, and its description is far off in memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    /// Of a hinge or slider.
    pub limits: Option<[f32; 2]>,
    pub(super) cone: Option<Cone>,
    pub break_force: Option<f32>,
    pub break_torque: Option<f32>,
}

impl Bounds {
    pub fn described(desc: &JointDesc) -> Self {
        let JointDesc { limits, break_force, break_torque, .. } = *desc;
        Self { limits, cone: Cone::described(desc), break_force, break_torque }
    }
}

#[derive(Clone)]
pub(crate) struct JointState {
    pub kind: JointKind,
    pub bounds: Bounds,
    pub a: End,
    pub b: End,
    pub broken: bool,
    pub motor: Option<Motor>,
    /// Of a rope or spring.
    pub length: f32,
    /// Its length in the last step, and how fast a rope's had grown.
    pub last_length: f32,
    pub reel_speed: f32,
    /// How readily a servo's two sides move along it, as last worked out: 1/kg, or 1/(kg·m²) for a hinge.
    pub mobility: Option<f32>,
    pub burden: Burden,
    pub slip: Slip,
    /// The distance between a rope's or spring's anchors at creation.
    pub first_distance: f32,
    /// A hinge's angle after the last step, counting whole turns.
    pub angle: f32,
    /// The direct torque or force for the next step.
    pub push: f32,
    pub force: f32,
    pub torque: f32,
    /// The force as the last step ended, without its impacts. It tells how the next must be solved.
    pub steady_force: f32,
    /// Rapier's joint is missing, or no longer says what this does.
    pub stale: bool,
    /// Of its assembly, extra ones included.
    pub substeps: u32,
    /// The share of its stretch that it [leaves alone](super::give) in a step.
    pub give: f32,
    pub handle: Option<ImpulseJointHandle>,
    /// A ball joint's motor is a joint of its own in rapier, which has none for the axes of a cone.
    pub motor_handle: Option<ImpulseJointHandle>,
}

impl JointState {
    pub fn is_valid(&self) -> bool {
        let effort = self.motor.and_then(|motor| motor.max_effort).unwrap_or(0.0);
        [self.a.frame, self.b.frame].into_iter().all(math::is_pose)
            && self.length >= 0.0
            && effort >= 0.0
            && (0.0..=1.0).contains(&self.give)
    }

    /// Whether it is a rope or a spring.
    pub fn is_tether(&self) -> bool {
        matches!(self.kind, JointKind::Rope | JointKind::Spring)
    }

    pub fn bodies(&self) -> impl Iterator<Item = EntityId> + use<> {
        [self.a.body, self.b.body].into_iter().flatten()
    }

    /// The end on one of its bodies, and the other.
    pub fn ends_from(&self, body: EntityId) -> [End; 2] {
        if self.a.body == Some(body) { [self.a, self.b] } else { [self.b, self.a] }
    }

    /// The entities that take it with them when they go.
    pub fn ends(&self) -> impl Iterator<Item = EntityId> + use<> {
        [self.a.named, self.b.named, self.a.body, self.b.body].into_iter().flatten()
    }

    /// Call before its motor is replaced. Whether it has one decides how its assembly is solved.
    pub fn expect_motor(&self, core: &mut Core, motor: Option<Motor>) {
        if !self.broken && self.motor.is_some() != motor.is_some() {
            core.engine.stale_in_assemblies.extend(self.bodies());
        }
    }

    /// At the world pose `own`, which is usually that of its entity.
    pub fn plan(core: &Core, id: EntityId, desc: &JointDesc, own: Pose) -> Result<JointState, Problem> {
        let is_tether = matches!(desc.kind, JointKind::Rope | JointKind::Spring);
        let shared = Pose::from_parts(own.translation, own.rotation * math::swing(Vector::X, math::to_glam(desc.axis)));
        let end = |reference: Option<&Reference>, anchor: Option<Vec3>| {
            let Some(reference) = reference else {
                let frame = anchor.map_or(shared, |anchor| Pose::from_translation(math::to_glam(anchor)));
                return Ok((End { named: None, body: None, frame, is_slender: false }, frame.translation));
            };
            let named = core.state.entities.resolve(id, reference)?;
            let no_body = || {
                format!(
                    "`{}` has no body to join; give it a `rigidbody` or a `collider`",
                    core.state.entities.path_of(named)
                )
            };
            let body = core.state.entities[named]
                .body
                .ok_or_else(|| reference.place.problem(no_body()).with_code(ErrorCode::Range))?;
            let frame = if is_tether {
                core.written_pose(named).prepend_translation(math::to_glam(anchor.unwrap_or_default()))
            } else {
                shared
            };
            Ok::<_, Problem>((
                End {
                    named: Some(named),
                    body: Some(body),
                    frame: core.written_pose(body).inv_mul(&frame),
                    is_slender: false,
                },
                frame.translation,
            ))
        };
        let ((a, at_a), (b, at_b)) = (end(Some(&desc.a), desc.anchor_a)?, end(desc.b.as_ref(), desc.anchor_b)?);
        if a.body == b.body {
            let why = "`a` and `b` are the same body, which cannot be joined to itself (a child without a `rigidbody` is part of its parent)";
            return Err(core.state.entities.problem_with(id, "joint", why));
        }
        let first_distance = at_a.distance(at_b);
        Ok(JointState {
            kind: desc.kind,
            bounds: Bounds::described(desc),
            a,
            b,
            broken: false,
            motor: desc.motor,
            length: desc.length.unwrap_or(first_distance),
            last_length: desc.length.unwrap_or(first_distance),
            reel_speed: 0.0,
            mobility: None,
            burden: Burden::default(),
            slip: Slip::default(),
            first_distance,
            angle: 0.0,
            push: 0.0,
            force: 0.0,
            steady_force: 0.0,
            torque: 0.0,
            stale: true,
            substeps: core.state.meta.substeps as u32,
            give: 0.0,
            handle: None,
            motor_handle: None,
        })
    }

    /// Brings its description up to date.
    pub fn describe(&self, desc: &mut JointDesc) {
        desc.a = self.a.named.map_or_else(|| desc.a.clone(), Into::into);
        desc.b = self.b.named.map(Into::into);
        desc.motor = self.motor;
        if self.is_tether() && (desc.length.is_some() || self.length != self.first_distance) {
            desc.length = Some(self.length.min(1e9));
        }
    }

    /// Leaves a broken joint out. An entity that is only a joint is put where that is now.
    pub fn describe_for_copy(&self, core: &Core, id: EntityId, entity: &mut EntityDesc) {
        entity.joint.take_if(|_| self.broken);
        let Some(desc) = &mut entity.joint else { return };
        let entities = &core.state.entities;
        if self.is_tether() {
            desc.length = Some(self.length.min(1e9));
            // One that hangs from its own entity must not be tied to this place.
            let is_at_own =
                desc.anchor_b.is_none() && core.written_pose(id).translation.distance(self.b.frame.translation) < 1e-3;
            if self.b.body.is_none() && !is_at_own {
                desc.anchor_b = Some(math::from_glam(self.b.frame.translation));
            }
        } else if is_only_a_joint(core, id) {
            let pose = self.b.entity_pose(core, desc);
            let local = entities[id].parent.map_or(pose, |parent| core.written_pose(parent).inv_mul(&pose));
            (entity.position, entity.rotation) =
                (math::from_glam(local.translation), math::rotation_from_glam(local.rotation));
        }
    }

    /// The world frames of `a`'s end and `b`'s.
    pub fn frames(&self, core: &Core) -> [Pose; 2] {
        [self.a.world_frame(core), self.b.world_frame(core)]
    }

    /// Of `a` against `b`, in the world's frame.
    pub fn relative_spin(&self, core: &Core) -> Vector {
        let spin_of =
            |body: Option<EntityId>| body.map_or(Vector::ZERO, |body| core.motion_of(&core.state.bodies[body])[1]);
        spin_of(self.a.body) - spin_of(self.b.body)
    }

    pub fn axis(&self, core: &Core) -> Vector {
        let [a, b] = self.frames(core);
        match self.kind {
            JointKind::Rope | JointKind::Spring => (a.translation - b.translation).normalize_or_zero(),
            _ => b.rotation * Vector::X,
        }
    }

    pub fn position(&self, core: &Core) -> f32 {
        let [a, b] = self.frames(core);
        match self.kind {
            JointKind::Hinge => self.hinge_angle_near(core, self.angle),
            JointKind::Slider => (a.translation - b.translation).dot(b.rotation * Vector::X),
            JointKind::Rope | JointKind::Spring => a.translation.distance(b.translation) - self.first_distance,
            JointKind::Ball => math::turn_of(b.rotation.inverse() * a.rotation).length(),
            JointKind::Fixed => 0.0,
        }
    }

    pub fn hinge_angle_near(&self, core: &Core, guess: f32) -> f32 {
        let [a, b] = self.frames(core);
        twist_near(b.rotation.inverse() * a.rotation, guess)
    }

    pub fn speed(&self, core: &Core) -> f32 {
        let [a, b] = self.frames(core);
        let velocity = |end: End, at: Pose| end.velocity_at(core, at.translation);
        let axis = self.axis(core);
        match self.kind {
            JointKind::Hinge => self.relative_spin(core).dot(axis),
            JointKind::Slider => (velocity(self.a, a) - velocity(self.b, a)).dot(axis),
            JointKind::Rope | JointKind::Spring => (velocity(self.a, a) - velocity(self.b, b)).dot(axis),
            JointKind::Ball => self.relative_spin(core).length(),
            JointKind::Fixed => 0.0,
        }
    }
}

pub(super) fn is_only_a_joint(core: &Core, id: EntityId) -> bool {
    let desc = &core.state.entities[id].desc;
    let has_parts =
        desc.rigidbody.is_some() || !desc.colliders.is_empty() || desc.wheel.is_some() || desc.chain.is_some();
    !has_parts && core.state.entities.children(id).next().is_none()
}

/// A rotation's angle about X, plus the whole turns that bring it nearest to `guess`.
pub(super) fn twist_near(rotation: math::Rotation, guess: f32) -> f32 {
    use std::f32::consts::TAU;
    let angle = 2.0 * libm::atan2f(rotation.x, rotation.w);
    angle + ((guess - angle) / TAU).round() * TAU
}
