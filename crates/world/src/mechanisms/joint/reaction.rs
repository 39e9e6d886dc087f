//! After each step: what each joint bore, and whether that broke it.

use lunge_scene::JointKind;
use rapier3d::prelude::{ImpulseJoint, RigidBody};

use super::ball::Cone;
use super::impact::Borne;
use super::{JointState, Joints, limits_of};
use crate::core::Core;
use crate::math::{Pose, Vector};

/// One constraint of a joint: how it pushes, and how it turns each body about its centre of mass.
#[derive(Clone, Copy, Default)]
struct Row {
    push: Vector,
    turn: [Vector; 2],
}

impl Row {
    fn plus(self, other: Row, times: f32) -> Row {
        Row { push: self.push + other.push * times, turn: [0, 1].map(|end| self.turn[end] + other.turn[end] * times) }
    }

    fn dot(&self, other: &Row) -> f32 {
        self.push.dot(other.push) + self.turn[0].dot(other.turn[0]) + self.turn[1].dot(other.turn[1])
    }

    /// The motion that a unit impulse along it gives the bodies.
    fn response(&self, bodies: [&RigidBody; 2]) -> Row {
        let [first, second] = bodies.map(RigidBody::mass_properties);
        Row {
            push: (first.effective_inv_mass + second.effective_inv_mass) * self.push,
            turn: [first.effective_world_inv_inertia * self.turn[0], second.effective_world_inv_inertia * self.turn[1]],
        }
    }
}

impl Joints {
    pub fn measure_joints(&mut self, core: &mut Core) {
        if self.all.is_empty() {
            return;
        }
        let assemblies = core.awake_assemblies();
        let ids = self.joints_in(core, &assemblies);
        let (raised, impacts) = (Self::raised_substeps(core, &assemblies), self.joint_impacts(core, &assemblies));

        let mut overloaded = Vec::new();
        for id in ids {
            let Some(joint) = self.all.get_mut(id) else { continue };
            if joint.kind == JointKind::Hinge {
                // Limits span less than a turn, so they tell which turn it is in.
                let turned_on = || joint.angle + joint.speed(core) * core.dt();
                let guess = limits_of(core, id).map_or_else(turned_on, |[min, max]| (min + max) / 2.0);
                joint.angle = joint.hinge_angle_near(core, guess);
            }
            let engine_joint = joint.handle.and_then(|handle| core.engine.joints.get(handle));
            let Some(engine_joint) = engine_joint.filter(|_| joint.bodies().any(|body| core.is_awake(body))) else {
                continue;
            };
            let substeps = raised.get(&id).copied().unwrap_or(joint.substeps);
            let ((impulse, turning), rate) =
                (joint.last_substep_impulses(core, engine_joint), substeps as f32 / core.dt());
            let (force, torque) = (impulse * rate, turning * rate);
            (joint.force, joint.torque, joint.steady_force) = (force, torque, force);
            if let Some(&Borne { force: [least, most], torque: [least_torque, likeliest] }) = impacts.get(&id) {
                joint.force = force.min(most).max(least);
                // Rapier's impulses were never given if the step was taken again, and on a cone's limits they are not even near.
                let is_void = joint.bodies().any(|body| core.engine.was_retraced(body)) && Cone::of(core, id).is_some();
                if is_void {
                    (joint.torque, joint.steady_force) = (likeliest, least);
                }
                joint.torque = joint.torque.max(least_torque);
            }
            let exceeds = |load: f32, limit: Option<f32>| limit.is_some_and(|limit| load > limit);
            let desc = core.state.entities[id].desc.joint.as_deref();
            if desc
                .is_some_and(|desc| exceeds(joint.force, desc.break_force) || exceeds(joint.torque, desc.break_torque))
            {
                overloaded.push(id);
            }
        }

        self.restore_slender_links(core);
        for id in overloaded {
            self.break_joint(core, id);
        }
    }
}

impl JointState {
    /// The magnitudes of the linear impulse, and of the angular one about the anchor.
    fn last_substep_impulses(&self, core: &Core, engine_joint: &ImpulseJoint) -> (f32, f32) {
        let data = &engine_joint.data;
        if matches!(self.kind, JointKind::Rope | JointKind::Spring) {
            return ((data.limits[0].impulse + data.motors[0].impulse).abs(), 0.0);
        }
        let (force, torque) = self.rigid_impulses(core, engine_joint);
        let sign = if engine_joint.body1() == self.a.engine_body(core) { -1.0 } else { 1.0 };
        (force.length(), (torque * sign + self.motor_impulse(core)).length())
    }

    /// What a rapier joint gave its second body: along, and about the anchor.
    ///
    /// Rapier reports impulses along rows that it made orthogonal to each other, so the same rows
    /// are built here, in its order, to get back to a force and a torque.
    fn rigid_impulses(&self, core: &Core, engine_joint: &ImpulseJoint) -> (Vector, Vector) {
        let data = &engine_joint.data;
        let bodies = [engine_joint.body1(), engine_joint.body2()].map(|handle| &core.engine.bodies[handle]);
        let [b, a]: [Pose; 2] = [bodies[0].position() * data.local_frame1, bodies[1].position() * data.local_frame2];
        let arms = bodies.map(|body| a.translation - body.center_of_mass());
        let linear = |axis: usize| {
            let push = b.rotation * Vector::AXES[axis];
            Row { push, turn: arms.map(|arm| arm.cross(push)) }
        };
        let angular = |about: Vector| Row { push: Vector::ZERO, turn: [about; 2] };
        // A locked angle is measured as half a quaternion, in the frame midway between the two.
        let midway = b.rotation.lerp(a.rotation, 0.5);
        let locked = [3, 4, 5, 0, 1, 2].into_iter().filter(|axis| data.locked_axes.bits() >> axis & 1 == 1);
        let locks = locked.map(|axis| match axis {
            0..3 => (linear(axis), engine_joint.impulses[axis]),
            _ => (angular(midway * Vector::AXES[axis - 3] * 0.5), engine_joint.impulses[axis]),
        });
        let (free, free_axis) =
            if self.kind == JointKind::Slider { (linear(0), 0) } else { (angular(b.rotation * Vector::X), 3) };

        let mut total = Row::default().plus(free, data.motors[free_axis].impulse);
        let cone = angular((b.rotation * Vector::X).cross(a.rotation * Vector::X).normalize_or_zero());
        let limits = [(free, data.limits[free_axis].impulse), (cone, data.limits[4].impulse)];
        let mut earlier = smallvec::SmallVec::<[(Row, Row, f32); 6]>::new();
        let apart_from = |earlier: &[(Row, Row, f32)], row: Row| {
            earlier.iter().fold(row, |row, (other, response, inverse)| row.plus(*other, -row.dot(response) * inverse))
        };
        for (row, impulse) in locks {
            let row = apart_from(&earlier, row);
            let response = row.response(bodies);
            let size = row.dot(&response);
            earlier.push((row, response, if size > 1e-20 { 1.0 / size } else { 0.0 }));
            total = total.plus(row, impulse);
        }
        for (row, impulse) in limits.into_iter().filter(|(_, impulse)| *impulse != 0.0) {
            total = total.plus(apart_from(&earlier, row), impulse);
        }
        (-total.push, arms[1].cross(total.push) - total.turn[1])
    }
}
