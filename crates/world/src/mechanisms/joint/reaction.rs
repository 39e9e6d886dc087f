//! After each step: what each joint bore, and whether that broke it.

use lunge_scene::JointKind;
use rapier3d::prelude::ImpulseJoint;

use super::impact::{Borne, Impacts};
use super::rows::rigid_impulses;
use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;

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
        let (force, torque) = rigid_impulses(&core.engine, engine_joint, self.kind == JointKind::Slider);
        let sign = if engine_joint.body1() == self.a.engine_body(core) { -1.0 } else { 1.0 };
        (force.length(), (torque * sign + self.motor_impulse(core)).length())
    }
}
