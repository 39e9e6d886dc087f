//! A ball joint's cone, twist limits and motor.

use lunge_scene::{JointDesc, Motor};
use rapier3d::math::Matrix;
use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, JointAxis};

use super::drive::MOTOR_RESPONSE;
use super::{JointState, twist_near};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Moment;
use crate::math::{self, Pose, Rotation, Vector};

/// In radians: how far past its limits a ball joint may end a step.
pub(super) const OVERSHOOT: f32 = 0.03;
/// Marks the `user_data` of the rapier joint that is a motor.
pub(super) const MOTOR_BIT: u128 = 1 << 32;
/// In radians: rapier cannot measure a narrower cone, which is locked instead.
const NARROWEST: f32 = 2e-3;
/// The share of its most torque that a motor at its limit keeps for the other two axes.
const SPARE_EFFORT: f32 = 0.05;
const TURNS: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

/// The limits of a ball joint that has any.
#[derive(Clone, Copy)]
pub(super) struct Cone {
    swing: Option<f32>,
    pub twist: Option<[f32; 2]>,
}

impl Cone {
    pub fn described(desc: &JointDesc) -> Option<Self> {
        let (swing, twist) = (desc.swing_limit, desc.twist_limits);
        (swing.is_some() || twist.is_some()).then_some(Self { swing, twist })
    }

    /// In radians: how far the frames of `a` and `b` are past it; negative within.
    pub fn excess(&self, frames: [Pose; 2]) -> f32 {
        let [swing, twist] = self.excesses(frames);
        swing.max(twist)
    }

    /// The same for its swing and its twist. One with no limit is endlessly far from it.
    pub fn excesses(&self, [a, b]: [Pose; 2]) -> [f32; 2] {
        let turn = b.rotation.inverse() * a.rotation;
        let swing = self.swing.map_or(f32::MIN, |most| libm::acosf((turn * Vector::X).x.clamp(-1.0, 1.0)) - most);
        let twist = self.twist.map_or(f32::MIN, |[min, max]| {
            (twist_near(turn, (min + max) / 2.0) - (min + max) / 2.0).abs() - (max - min) / 2.0
        });
        [swing, twist]
    }

    /// A rotation between the frames, brought within it.
    fn nearest(&self, turn: Rotation) -> Rotation {
        let swing = math::swing(Vector::X, turn * Vector::X);
        let [min, max] = self.twist.unwrap_or([-4.0, 4.0]);
        let twist = twist_near(swing.inverse() * turn, (min + max) / 2.0).clamp(min, max);
        let swing = math::turn_of(swing).clamp_length_max(self.swing.unwrap_or(f32::MAX));
        Rotation::from_scaled_axis(swing) * Rotation::from_rotation_x(twist)
    }

    pub fn limit_swing(&self, data: &mut GenericJoint) {
        let across = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
        match self.swing {
            Some(..NARROWEST) => data.locked_axes |= across,
            Some(swing) => data.set_limits(JointAxis::AngY, [-1.0, swing]).coupled_axes = across,
            None => {}
        }
    }
}

/// From a joint entity's axes to those of its frames, whose X is its axis.
fn to_frame(desc: &JointDesc) -> Rotation {
    math::swing(Vector::X, math::to_glam(desc.axis))
}

impl JointState {
    /// Of `a` against `b`, in the axes that the joint's entity had at creation.
    pub(super) fn rotation(&self, core: &Core, desc: &JointDesc) -> Rotation {
        let ([a, b], frame) = (self.frames(core), to_frame(desc));
        (frame * (b.rotation.inverse() * a.rotation) * frame.inverse()).normalize()
    }

    /// The torque that its motor put on `a` in the last substep, times that substep's length.
    pub(super) fn motor_impulse(&self, core: &Core) -> Vector {
        let about_axes = |motor: &ImpulseJoint| {
            let impulse = Vector::from_array(TURNS.map(|axis| -motor.data.motors[axis as usize].impulse));
            *core.engine.bodies[motor.body1()].rotation() * motor.data.local_frame1.rotation * impulse
        };
        self.motor_handle.and_then(|handle| core.engine.joints.get(handle)).map_or(Vector::ZERO, about_axes)
    }

    /// The spin of `a` against `b` that the motor asks for, in world axes.
    fn wanted_spin(&self, core: &Core, desc: &JointDesc, motor: Motor) -> Vector {
        let ([a, b], frame) = (self.frames(core), to_frame(desc));
        let Some(target) = motor.rotation else { return a.rotation * Vector::X * motor.speed.unwrap_or(0.0) };
        let target = frame.inverse() * math::rotation_to_glam(target) * frame;
        let goal = b.rotation * self.bounds.cone.map_or(target, |cone| cone.nearest(target));
        let error = math::turn_of(goal * a.rotation.inverse());
        error.normalize_or_zero() * self.servo_speed(error.length(), 0.0, motor, core.dt())
    }

    /// The angular impulse that would change the spin of its load by so much, and the axis that `a` turns most easily about.
    fn momentum_for(&self, core: &Core, change: Vector) -> (Vector, Vector) {
        let Some(body) = self.a.body else { return (Vector::ZERO, Vector::X) };
        let (props, rotation) = (&core.state.bodies[body].mass_props, core.pose_at(body, Moment::Actual).rotation);
        let (axes, arm) = (rotation * props.frame, rotation * (props.center - self.a.frame.translation));
        let [x, y, z] = self.burden.inertia;
        let of_a = |spin: Vector| rotation * (Matrix::from_cols(x, y, z) * (rotation.inverse() * spin));
        let (judged, least) = (self.load_axis(core), axes * Vector::AXES[props.inertia.min_position()]);
        // Less is needed where `b` gives way too.
        let momentum = of_a(change) / (judged.dot(of_a(judged)) * self.mobility.unwrap_or(0.0));
        (if momentum.is_finite() { momentum } else { Vector::ZERO }, arm.normalize_or(least))
    }

    /// Rapier limits each axis alone. So the first is turned to where torque is needed, and the others get what that leaves.
    pub(super) fn sync_ball_motor(&mut self, core: &mut Core, id: EntityId, desc: &JointDesc) {
        let Some(motor) = self.motor else {
            return core.engine.pending_removal.joints.extend(self.motor_handle.take());
        };
        let (wanted, spin) = (self.wanted_spin(core, desc, motor), self.relative_spin(core));
        let (momentum, limb) = self.momentum_for(core, wanted - spin);
        let need = (self.motor_impulse(core) * self.substeps as f32 + momentum) / core.dt();
        let axes = math::swing(Vector::X, if motor.max_effort.is_some() { need.normalize_or(limb) } else { limb });
        // An axis that is partly along a limb would get its speed by twisting that, which is far easier than swinging it.
        let across = axes.inverse() * limb;
        let axes = axes * Rotation::from_rotation_x(libm::atan2f(across.z, across.y));

        let most = motor.max_effort.unwrap_or(1e18).min(1e18);
        let spare = most * ((1.0 - (need.length() / most).min(1.0).powi(2)) / 2.0).sqrt().max(SPARE_EFFORT);
        let [b, a] = [self.b, self.a].map(|end| end.engine_body(core));
        let mut data = GenericJoint::new(JointAxesMask::empty());
        data.local_frame1 =
            Pose::from_parts(self.b.frame.translation, core.engine.bodies[b].rotation().inverse() * axes);
        data.local_frame2 = self.a.frame;
        data.user_data = u128::from(id.raw()) | MOTOR_BIT;
        data.set_enabled(self.can_act(core));
        for ((axis, speed), most) in
            TURNS.into_iter().zip((axes.inverse() * wanted).to_array()).zip([most, spare, spare])
        {
            data.set_motor_velocity(axis, speed, MOTOR_RESPONSE).set_motor_max_force(axis, most);
        }
        match self.motor_handle.and_then(|handle| core.engine.joints.get_mut(handle, false)) {
            Some(known) => known.data = data,
            None => self.motor_handle = Some(core.engine.joints.insert(b, a, data, false)),
        }
        // A slow motor must not be put to sleep while it is getting somewhere.
        if wanted.length() > 2e-3 && spin.dot(wanted.normalize()) > 1e-4 {
            for body in self.bodies() {
                core.wake(body);
            }
        }
    }
}
