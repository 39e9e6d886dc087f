//! After each step: what each joint bore, and whether that broke it.

use lunge_scene::JointKind;
use rapier3d::prelude::ImpulseJoint;

use super::drive::TWIST;
use super::impact::{Borne, Impacts};
use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Colouring, Extra, rigid_impulses};

impl Joints {
    /// Reads what rapier's joints bore as its step ended. Call before any body is moved or woken.
    pub fn read_impulses(&mut self, core: &Core, awake: &[EntityId]) {
        let assemblies: Vec<_> = awake.iter().map(|&key| &core.engine.assemblies[key]).collect();
        let firsts: Vec<_> = assemblies.iter().map(|assembly| core.state.bodies[assembly.bodies[0]].handle).collect();
        let groups = core.engine.solve_groups_of(&firsts);
        let awake = || {
            assemblies
                .iter()
                .zip(&groups)
                .flat_map(|(assembly, &group)| assembly.joints.iter().map(move |&id| (id, group)))
        };
        let engine_joints = awake().flat_map(|(id, group)| {
            let handles = [self.all[id].handle, self.all[id].motor_handle].into_iter().flatten();
            handles.filter_map(move |handle| Some((core.engine.joints.get(handle)?, group)))
        });
        let colouring = Colouring::of(&core.engine, engine_joints);
        for (id, group) in awake() {
            self.all[id].read_impulses(core, group, &colouring);
        }
    }

    /// Adds impacts to the readings, and breaks what they overload.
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
        for (assembly, may_be_hit) in assemblies.into_iter().zip(may_be_hit) {
            let mut borne = &[][..];
            if may_be_hit {
                borne = impacts.on(core, self, assembly, |body| presses.on(first + body));
                first += assembly.bodies.len();
            }
            self.ease_torn_links(core, assembly);
            for (joint, &id) in assembly.joints.iter().enumerate() {
                let borne = borne.get(joint).copied().flatten();
                overloaded.extend(self.all[id].measure(core, id, borne).then_some(id));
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

    fn read_impulses(&mut self, core: &Core, group: Extra, colouring: &Colouring) {
        let Some(engine_joint) = self.handle.and_then(|handle| core.engine.joints.get(handle)) else { return };
        if self.bodies().any(|body| core.is_awake(body)) {
            let was_in_fours = colouring.was_in_fours(engine_joint, group);
            let (impulse, turning) = self.last_substep_impulses(core, engine_joint, was_in_fours);
            let rate = (core.state.meta.substeps + group.substeps) as f32 / core.dt();
            (self.force, self.torque, self.steady_force) = (impulse * rate, turning * rate, impulse * rate);
            if let Some(motor) = self.motor {
                let axis = if self.kind == JointKind::Slider { 0 } else { TWIST };
                self.measure_slip(core, motor, engine_joint.data.motors[axis].impulse * rate);
            }
        }
    }

    /// Completes its readings. Says whether they break it.
    fn measure(&mut self, core: &Core, id: EntityId, borne: Option<Borne>) -> bool {
        self.count_turns(core);
        if self.handle.is_none() || !self.bodies().any(|body| core.is_awake(body)) {
            return false;
        }
        if self.is_followed(core)
            && let Some(desc) = &core.state.entities[id].desc.joint
        {
            self.measure_spring(core, desc, borne.map_or([0.0, f32::MAX], |borne| borne.force));
        } else if let Some(Borne { force: [least, most], torque: [least_torque, likeliest, most_torque] }) = borne {
            self.force = self.force.min(most).max(least);
            // Rapier's impulses were never given if the step was taken again, and on a cone's limits they are not even near.
            if self.bounds.cone.is_some() && self.bodies().any(|body| core.engine.was_retraced(body)) {
                (self.torque, self.steady_force) = (likeliest, least);
            }
            self.torque = self.torque.min(most_torque).max(least_torque);
        }
        let exceeds = |load: f32, limit: Option<f32>| limit.is_some_and(|limit| load > limit);
        exceeds(self.force, self.bounds.break_force) || exceeds(self.torque, self.bounds.break_torque)
    }

    /// The magnitudes of the linear impulse, and of the angular one about the anchor.
    fn last_substep_impulses(&self, core: &Core, engine_joint: &ImpulseJoint, was_in_fours: bool) -> (f32, f32) {
        let data = &engine_joint.data;
        if self.is_tether() {
            return ((data.limits[0].impulse + data.motors[0].impulse).abs(), 0.0);
        }
        let is_slider = self.kind == JointKind::Slider;
        let (force, mut torque) = rigid_impulses(&core.engine, engine_joint, is_slider, was_in_fours);
        if is_slider {
            // Rapier's anchor may be [another](super::thrust).
            let shift = data.local_frame2.translation - self.a.frame.translation;
            torque += (core.engine.bodies[engine_joint.body2()].rotation() * shift).cross(force);
        }
        let sign = if engine_joint.body1() == self.a.engine_body(core) { -1.0 } else { 1.0 };
        (force.length(), (torque * sign + self.motor_impulse(core)).length())
    }
}
