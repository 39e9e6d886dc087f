//! Before each step: joints into rapier, direct pushes, and servos.

use std::collections::BTreeMap;

use lunge_scene::{JointDesc, JointKind};
use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis, RigidBodyHandle};

use super::limit::Left;
use super::servo::SERVO_GAIN;
use super::{End, JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Redundant;
use crate::math::{Rotation, Vector};

pub(super) const TWIST: usize = JointAxis::AngX as usize;
/// In 1/s. So high that a motor is limited by its most effort alone.
pub(super) const MOTOR_RESPONSE: f32 = 1e6;
/// In metres or radians. A loaded servo that holds still has a speed all the same, which makes up for what the solver lets it sink.
const ARRIVED: f32 = 1e-3;
/// The cosine of 45°, past which nothing would stay on a deck.
pub(super) const UPRIGHT: f32 = 0.7;

impl Joints {
    pub fn drive_joints(&mut self, core: &mut Core) {
        let assemblies = self.choose_substeps(core);
        let ids = self.joints_in(core, &assemblies);
        let left = |&key: &EntityId| Some((key, core.where_left(&core.engine.assemblies[key])?));
        let left_alone: BTreeMap<_, _> = assemblies.iter().filter_map(left).collect();
        self.weigh_servo_loads(core, &ids);

        for &id in &ids {
            let Some(joint) = self.all.get_mut(id) else { continue };
            joint.apply_push(core);
            let is_awake = joint.bodies().any(|body| core.is_awake(body));
            if std::mem::take(&mut joint.stale) || (is_awake && (joint.motor.is_some() || joint.reel_speed != 0.0)) {
                joint.sync(core, id);
            }
            if is_awake {
                let key = joint.a.body.and_then(|body| core.engine.assemblies.key_of(body));
                joint.tune_limits(core, key.and_then(|key| left_alone.get(&key).copied()));
                joint.centre_thrust(core);
                joint.drop_redundant_rows(core);
                joint.note_turntable(core);
                joint.allow_for_swing(core, id);
                joint.give_way(core);
            }
        }

        self.thicken_slender_links(core, &ids);
        for key in assemblies {
            for (id, share) in core.engine.assemblies[key].eased.clone() {
                self.all[id].ease(core, share);
            }
            self.stiffen_wrapped_links(core, key);
            core.let_trembling_sleep(key);
            core.slacken_inner_contacts(key);
        }
        for (key, _) in left_alone.into_iter().filter(|&(_, left)| left == Left::InHeap) {
            self.colour_ragdoll(core, key);
        }
    }
}

impl End {
    pub(super) fn engine_body(&self, core: &Core) -> RigidBodyHandle {
        self.body.map_or(core.engine.ground, |body| core.state.bodies[body].handle)
    }
}

impl JointState {
    fn apply_push(&mut self, core: &mut Core) {
        let push = std::mem::take(&mut self.push);
        if push == 0.0 {
            return;
        }
        let (along, point) = (self.axis(core) * push, self.frames(core)[0].translation);
        let (force, torque) = if self.kind == JointKind::Hinge { (Vector::ZERO, along) } else { (along, Vector::ZERO) };
        for (end, sign) in [(self.a, 1.0), (self.b, -1.0)] {
            if let Some(body) = end.body {
                core.load(body, force * sign, point, torque * sign);
            }
        }
    }

    /// Call once rapier's joints are otherwise ready for the step.
    fn drop_redundant_rows(&self, core: &mut Core) {
        for handle in [self.handle, self.motor_handle].into_iter().flatten() {
            if let Some(redundant) = core.engine.joints.get(handle).and_then(|joint| Redundant::of(&core.engine, joint))
            {
                core.pipeline.stand_ins.put(&mut core.engine, handle, |data| redundant.drop_from(data));
            }
        }
    }

    /// A motor that turns without end about an upright axis may carry things round. With none, the correction for that
    /// would itself drive the deck.
    fn note_turntable(&self, core: &mut Core) {
        let is_upright = || self.axis(core).dot(core.up()).abs() > UPRIGHT;
        if self.kind == JointKind::Hinge && self.motor.is_some() && self.bounds.limits.is_none() && is_upright() {
            self.bodies().for_each(|body| core.engine.treat_as_turntable(core.state.bodies[body].handle));
        }
    }

    /// Whether rapier is to solve it. It cannot link a body that it has switched off.
    pub(super) fn can_act(&self, core: &Core) -> bool {
        self.bodies().any(|body| core.is_dynamic(body)) && !self.bodies().any(|body| core.state.bodies[body].halted)
    }

    /// `b` and then `a`, but for a ball joint with limits: rapier twists about its first body's axis, and a limb about its own.
    pub(super) fn in_engine_order(&self) -> [End; 2] {
        if self.bounds.cone.is_some() { [self.a, self.b] } else { [self.b, self.a] }
    }

    /// About its axis, of rapier's second body against its first.
    fn twist_limits(&self) -> Option<[f32; 2]> {
        match self.bounds.cone {
            Some(cone) => cone.twist.map(|[min, max]| [-max, -min]),
            None => self.bounds.limits.filter(|_| self.kind == JointKind::Hinge),
        }
    }

    fn sync(&mut self, core: &mut Core, id: EntityId) {
        let entity = core.state.entities[id].desc.clone();
        let Some(desc) = &entity.joint else { return };
        let known = self.handle.and_then(|handle| core.engine.joints.get(handle));
        let mut data = known.map_or_else(|| blank(id, self, desc), |known| known.data);
        [data.local_frame1, data.local_frame2] = self.in_engine_order().map(|end| end.frame);
        if let Some([min, max]) = self.twist_limits() {
            // Rapier takes the sine of their middle from the system, and those differ in the last bit. So it gets even ones.
            data.local_frame2.rotation *= Rotation::from_rotation_x(-(min + max) / 2.0);
            [data.limits[TWIST].min, data.limits[TWIST].max] = [(min - max) / 2.0, (max - min) / 2.0];
        }
        match self.kind {
            JointKind::Rope => self.sync_rope(core, &mut data),
            JointKind::Spring => self.sync_spring(core, id, desc, &mut data),
            JointKind::Hinge | JointKind::Slider => self.sync_motor(core, &mut data),
            JointKind::Ball => self.sync_ball_motor(core, id, desc),
            JointKind::Fixed => {}
        }
        match self.handle.and_then(|handle| core.engine.joints.get_mut(handle, false)) {
            Some(known) => known.data = data,
            None => {
                data.set_enabled(self.can_act(core));
                // Rapier measures its second body against its first.
                let [first, second] = self.in_engine_order().map(|end| end.engine_body(core));
                self.handle = Some(core.engine.joints.insert(first, second, data, false));
            }
        }
    }

    fn sync_motor(&mut self, core: &mut Core, data: &mut GenericJoint) {
        let axis = if self.kind == JointKind::Hinge { JointAxis::AngX } else { JointAxis::LinX };
        let Some(motor) = self.motor else {
            data.motor_axes = JointAxesMask::empty();
            (data.motors[axis as usize].impulse, self.slip) = Default::default();
            return;
        };
        let error = self.servo_error(core, motor);
        let (speed, error) = (self.motor_speed(core, motor, error), error.map_or(f32::INFINITY, f32::abs));
        let is_closing_in = speed.abs() * core.dt() >= 0.99 * SERVO_GAIN * error;
        data.set_motor_velocity(axis, self.allow_for_slip(core, speed, is_closing_in), MOTOR_RESPONSE)
            .set_motor_max_force(axis, motor.max_effort.unwrap_or(1e30));
        // A slow motor must not be put to sleep while it is getting somewhere.
        if speed.abs() > 2e-3 && self.speed(core) * speed.signum() > 1e-4 && error > ARRIVED {
            self.bodies().for_each(|body| core.wake(body));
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
    if let Some(cone) = joint.bounds.cone {
        cone.limit_swing(&mut data);
    }
    (data.contacts_enabled, data.user_data) = (desc.collide, id.raw().into());
    if joint.is_tether() {
        data.coupled_axes = JointAxesMask::LIN_AXES;
    }
    data.limit_axes.set(JointAxesMask::ANG_X, joint.twist_limits().is_some());
    if let Some(limits) = desc.limits.filter(|_| joint.kind != JointKind::Hinge) {
        data.set_limits(JointAxis::LinX, limits);
    }
    data
}
