//! Before each step: joints into rapier, direct pushes, and servos.

use lunge_scene::{JointDesc, JointKind};
use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis, MotorModel};

use super::JointState;
use crate::math::Vector;
use crate::{EntityId, World};

/// In 1/s. So high that a motor is limited by its most effort alone.
pub(super) const MOTOR_RESPONSE: f32 = 1e6;

impl World {
    pub(crate) fn drive_joints(&mut self) {
        self.choose_substeps();
        self.weigh_servo_loads();
        let mut joints = std::mem::take(&mut self.state.joints);
        for (&id, joint) in joints.iter_mut().filter(|(_, joint)| !joint.broken) {
            self.push_joint(joint);
            let is_running =
                (joint.motor.is_some() || joint.reel_speed != 0.0) && joint.bodies().any(|body| self.is_awake(body));
            if std::mem::take(&mut joint.stale) || is_running {
                self.sync_joint(id, joint);
            }
        }
        self.state.joints = joints;
        self.thicken_slender_links();
    }

    fn push_joint(&mut self, joint: &mut JointState) {
        let push = std::mem::take(&mut joint.push);
        if push == 0.0 {
            return;
        }
        let (along, point) = (self.joint_axis(joint) * push, self.joint_frames(joint)[0].translation);
        let (force, torque) =
            if joint.kind == JointKind::Hinge { (Vector::ZERO, along) } else { (along, Vector::ZERO) };
        for (end, sign) in [(joint.a, 1.0), (joint.b, -1.0)] {
            if let Some(body) = end.body {
                self.load(body, force * sign, point, torque * sign);
            }
        }
    }

    fn sync_joint(&mut self, id: EntityId, joint: &mut JointState) {
        let entity = self.state.entities[id].desc.clone();
        let Some(desc) = &entity.joint else { return };
        let known = joint.handle.and_then(|handle| self.engine.joints.get(handle));
        let mut data = known.map_or_else(|| blank(id, joint, desc), |known| known.data);
        match joint.kind {
            JointKind::Rope => self.set_rope(&mut data, joint),
            JointKind::Spring => {
                data.set_motor_model(JointAxis::LinX, MotorModel::ForceBased);
                data.set_motor(JointAxis::LinX, joint.length, 0.0, desc.stiffness, self.spring_damping(joint, desc));
            }
            JointKind::Hinge | JointKind::Slider => self.set_motor(&mut data, joint, desc),
            JointKind::Fixed | JointKind::Ball => {}
        }
        match joint.handle.and_then(|handle| self.engine.joints.get_mut(handle, false)) {
            Some(known) => known.data = data,
            None => {
                // Rapier cannot link a body that it has switched off.
                data.set_enabled(!joint.bodies().any(|body| self.state.bodies[body].halted));
                // Rapier measures its second body against its first.
                let [b, a] = [joint.b, joint.a]
                    .map(|end| end.body.map_or(self.engine.ground, |body| self.state.bodies[body].handle));
                joint.handle = Some(self.engine.joints.insert(b, a, data, false));
            }
        }
    }

    /// Rapier's spring is implicit, which damps it by stiffness × substep. That is taken back out
    /// wherever the spring is soft enough to stay stable without it.
    fn spring_damping(&self, joint: &JointState, desc: &JointDesc) -> f32 {
        let substep = self.dt() / joint.substeps as f32;
        let inverse_mass: f32 = [joint.a, joint.b].iter().map(|end| self.most_inverse_mass(end)).sum();
        let is_soft = desc.stiffness * inverse_mass * substep * substep < 0.25;
        desc.damping - if is_soft { 0.995 * desc.stiffness * substep } else { 0.0 }
    }

    fn set_motor(&mut self, data: &mut GenericJoint, joint: &JointState, desc: &JointDesc) {
        let axis = if joint.kind == JointKind::Hinge { JointAxis::AngX } else { JointAxis::LinX };
        let Some(motor) = joint.motor else {
            data.motor_axes = JointAxesMask::empty();
            data.motors[axis as usize].impulse = 0.0;
            return;
        };
        let speed = self.motor_speed(joint, desc, motor);
        data.set_motor_velocity(axis, speed, MOTOR_RESPONSE)
            .set_motor_max_force(axis, motor.max_effort.unwrap_or(1e30));
        // A slow motor must not be put to sleep while it is getting somewhere.
        if speed.abs() > 2e-3 && self.joint_speed(joint) * speed.signum() > 1e-4 {
            joint.bodies().for_each(|body| self.wake(body));
        }
    }
}

/// The parts of rapier's joint that never change.
fn blank(id: EntityId, joint: &JointState, desc: &JointDesc) -> GenericJoint {
    let mut data = GenericJoint::new(match joint.kind {
        JointKind::Fixed => JointAxesMask::LOCKED_FIXED_AXES,
        JointKind::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
        JointKind::Slider => JointAxesMask::LOCKED_PRISMATIC_AXES,
        JointKind::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
        JointKind::Rope | JointKind::Spring => JointAxesMask::empty(),
    });
    (data.local_frame1, data.local_frame2) = (joint.b.frame, joint.a.frame);
    (data.contacts_enabled, data.user_data) = (desc.collide, id.raw().into());
    if matches!(joint.kind, JointKind::Rope | JointKind::Spring) {
        data.coupled_axes = JointAxesMask::LIN_AXES;
    }
    if let Some(limits) = desc.limits {
        data.set_limits(if joint.kind == JointKind::Hinge { JointAxis::AngX } else { JointAxis::LinX }, limits);
    }
    data
}
