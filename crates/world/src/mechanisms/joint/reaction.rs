//! After each step: what each joint bore, and whether that broke it.

use lunge_scene::JointKind;
use rapier3d::prelude::{ImpulseJoint, RigidBody};

use super::impact::{Borne, Impacts};
use super::{JointState, Joints};
use crate::EntityId;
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
        let keys = core.awake_assemblies();
        let assemblies: Vec<_> = keys.iter().map(|&key| &core.engine.assemblies[key]).collect();
        // A calm one took no impact, and in a heap the search for one is a tenth of the step.
        let may_be_hit: Vec<_> = assemblies.iter().map(|assembly| !core.lies_calm(assembly)).collect();
        let bodies = assemblies.iter().zip(&may_be_hit).filter(|(_, is_so)| **is_so).flat_map(|(hit, _)| &hit.bodies);
        let presses = core.engine.presses_on(&bodies.map(|&id| core.state.bodies[id].handle).collect::<Vec<_>>());
        let (mut impacts, mut overloaded, mut first) = (Impacts::default(), Vec::new(), 0);
        for (place, substeps) in Self::substeps_taken(core, &assemblies).into_iter().enumerate() {
            let (assembly, mut borne) = (assemblies[place], &[][..]);
            if may_be_hit[place] {
                borne = impacts.on(core, self, assembly, |body| presses.on(first + body));
                first += assembly.bodies.len();
            }
            for (joint, &id) in assembly.joints.iter().enumerate() {
                let borne = borne.get(joint).copied().flatten();
                overloaded.extend(self.all[id].measure(core, substeps, borne).then_some(id));
            }
        }
        // A kinematic body may turn a hinge that nothing awake is on.
        for id in self.joints_in(core, &[]) {
            let joint = &mut self.all[id];
            let is_measured = |key: EntityId| keys.binary_search(&key).is_ok();
            if !joint.bodies().filter_map(|body| core.engine.assemblies.key_of(body)).any(is_measured) {
                joint.count_turns(core);
            }
        }

        overloaded.sort_unstable();
        self.restore_slender_links(core);
        for id in overloaded {
            self.break_joint(core, id);
        }
    }
}

impl JointState {
    fn count_turns(&mut self, core: &Core) {
        if self.kind == JointKind::Hinge {
            // Limits span less than a turn, so they tell which turn it is in.
            let turned_on = || self.angle + self.speed(core) * core.dt();
            let guess = self.bounds.limits.map_or_else(turned_on, |[min, max]| (min + max) / 2.0);
            self.angle = self.hinge_angle_near(core, guess);
        }
    }

    /// Takes its readings after a step of so many substeps. Says whether they break it.
    fn measure(&mut self, core: &Core, substeps: usize, borne: Option<Borne>) -> bool {
        self.count_turns(core);
        let engine_joint = self.handle.and_then(|handle| core.engine.joints.get(handle));
        let Some(engine_joint) = engine_joint.filter(|_| self.bodies().any(|body| core.is_awake(body))) else {
            return false;
        };
        let ((impulse, turning), rate) = (self.last_substep_impulses(core, engine_joint), substeps as f32 / core.dt());
        let (force, torque) = (impulse * rate, turning * rate);
        (self.force, self.torque, self.steady_force) = (force, torque, force);
        if let Some(Borne { force: [least, most], torque: [least_torque, likeliest] }) = borne {
            self.force = force.min(most).max(least);
            // Rapier's impulses were never given if the step was taken again, and on a cone's limits they are not even near.
            if self.bounds.cone.is_some() && self.bodies().any(|body| core.engine.was_retraced(body)) {
                (self.torque, self.steady_force) = (likeliest, least);
            }
            self.torque = self.torque.max(least_torque);
        }
        let exceeds = |load: f32, limit: Option<f32>| limit.is_some_and(|limit| load > limit);
        exceeds(self.force, self.bounds.break_force) || exceeds(self.torque, self.bounds.break_torque)
    }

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
