//! Motors with a target.

use lunge_scene::{JointKind, Motor};
use rapier3d::math::Matrix;

use super::{End, JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Moment;
use crate::math::{Rotation, Vector};

/// A servo closes this much of its remaining error in a step.
pub(super) const SERVO_GAIN: f32 = 0.8;
/// A load changes slowly as an arm folds, so it is weighed only once in this many steps.
const STEPS_PER_WEIGHING: u64 = 8;
/// Bounds the work for each servo in a large assembly.
const MOST_BODIES_WEIGHED: usize = 32;

/// What a servo has to move, besides its [`JointState::mobility`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Burden {
    /// In rad/s² or m/s²: how its load alone would speed a hinge or slider up.
    pub sag: f32,
    /// In kg·m²: the columns of the inertia of `a`'s side about the anchor, in `a`'s own axes.
    pub inertia: [Vector; 3],
}

impl JointState {
    /// A servo is a speed motor steered from here, because rapier's own target wraps at a turn and has no top speed.
    pub(super) fn motor_speed(&self, core: &Core, motor: Motor, error: Option<f32>) -> f32 {
        let Some(error) = error else { return motor.speed.unwrap_or(0.0) };
        self.servo_speed(error.abs(), self.burden.sag * error.signum(), motor, core.dt()).copysign(error)
    }

    /// How far a hinge or slider has to go, if it has a target.
    pub(super) fn servo_error(&self, core: &Core, motor: Motor) -> Option<f32> {
        let target = motor.target?;
        Some(self.bounds.limits.map_or(target, |[min, max]| target.clamp(min, max)) - self.position(core))
    }

    /// The axis that a motor's load is judged about. A ball joint's is across its limb.
    pub(super) fn load_axis(&self, core: &Core) -> Vector {
        let arm = self.a.body.map(|body| {
            core.written_pose(body) * core.state.bodies[body].mass_props.center - self.frames(core)[0].translation
        });
        match arm.filter(|_| self.kind == JointKind::Ball).and_then(Vector::try_normalize) {
            Some(along) => along.any_orthonormal_vector(),
            None => self.axis(core),
        }
    }

    /// The force that a rope or spring put on one of its bodies as the last step ended, and where.
    fn pull_on(&self, core: &Core, body: EntityId) -> (Vector, Vector) {
        let [a, b] = self.frames(core).map(|frame| frame.translation);
        let (own, other) = if self.a.body == Some(body) { (a, b) } else { (b, a) };
        let is_squeezed = self.kind == JointKind::Spring && a.distance(b) < self.length;
        ((other - own).normalize_or_zero() * if is_squeezed { -self.steady_force } else { self.steady_force }, own)
    }

    /// How fast to close an error, which `sag` helps along: no faster than it could still stop from, with effort to spare.
    pub(super) fn servo_speed(&self, error: f32, sag: f32, motor: Motor, dt: f32) -> f32 {
        let can_stop = motor.max_effort.map_or(f32::MAX, |effort| {
            let most = effort * self.mobility.unwrap_or(0.0);
            // More than it could hold must be borne by something else, such as a contact.
            let braking = if sag < most { (0.7 * (most - sag)).min(0.3 * most).max(0.03 * most) } else { 0.3 * most };
            (2.0 * braking * error).sqrt()
        });
        (error * SERVO_GAIN / dt).min(motor.speed.map_or(can_stop, |speed| speed.abs().min(can_stop)))
    }
}

/// The body at one end of a joint, all that is rigidly joined beyond it, and perhaps their cargo.
struct Side {
    mass: f32,
    /// In kg·m², about the anchor, in world axes.
    inertia: Matrix,
    /// The force of gravity, pushes, ropes and springs, and their torque about the anchor.
    load: [Vector; 2],
}

impl Side {
    fn add_load(&mut self, force: Vector, arm: Vector, torque: Vector) {
        self.load = [self.load[0] + force, self.load[1] + arm.cross(force) + torque];
    }

    /// How readily it moves along or about an axis, and how its load speeds it up there.
    fn response(&self, kind: JointKind, axis: Vector) -> [f32; 2] {
        let (inertia, load) = match kind {
            JointKind::Hinge | JointKind::Ball => (axis.dot(self.inertia * axis), self.load[1]),
            _ => (self.mass, self.load[0]),
        };
        if self.mass > 0.0 { [1.0 / inertia, load.dot(axis) / inertia] } else { [0.0; 2] }
    }
}

impl Joints {
    /// Works out what each servo of limited effort has to stop.
    pub(super) fn weigh_servo_loads(&mut self, core: &Core, ids: &[EntityId]) {
        let is_due = core.state.steps.is_multiple_of(STEPS_PER_WEIGHING);
        let needs_it = |joint: &JointState| {
            joint.motor.is_some_and(|motor| {
                (motor.target.is_some() || joint.kind == JointKind::Ball) && motor.max_effort.is_some()
            }) && (is_due || joint.mobility.is_none())
                && joint.bodies().any(|body| core.is_awake(body))
        };
        let servos = self.listed(ids).filter(|(_, joint)| needs_it(joint));
        let weighed: Vec<_> = servos.map(|(id, _)| (id, self.weigh(core, id, true))).collect();
        for (id, (mobility, burden)) in weighed {
            let joint = &mut self.all[id];
            (joint.mobility, joint.burden) = (Some(mobility), burden);
        }
    }

    /// How readily a hinge's or slider's two sides move along it: 1/(kg·m²) or 1/kg.
    pub(super) fn mobility_of(&self, core: &Core, id: EntityId) -> f32 {
        self.weigh(core, id, false).0
    }

    fn weigh(&self, core: &Core, id: EntityId, with_cargo: bool) -> (f32, Burden) {
        let joint = &self.all[id];
        let (sides, axis) = ([joint.a, joint.b].map(|end| self.side(core, id, end, with_cargo)), joint.load_axis(core));
        let [a, b] = sides.each_ref().map(|side| side.response(joint.kind, axis));
        let turn = joint.a.body.map_or(Rotation::IDENTITY, |body| core.pose_at(body, Moment::Actual).rotation);
        let inertia = Vector::AXES.map(|own| turn.inverse() * (sides[0].inertia * (turn * own)));
        (a[0] + b[0], Burden { sag: a[1] - b[1], inertia })
    }

    fn side(&self, core: &Core, id: EntityId, end: End, with_cargo: bool) -> Side {
        let anchor = self.all[id].frames(core)[0].translation;
        let mut side = Side { mass: 0.0, inertia: Matrix::ZERO, load: [Vector::ZERO; 2] };
        let own = end.body.and_then(|body| core.engine.assemblies.key_of(body));
        let is_own = |body: EntityId| core.engine.assemblies.key_of(body) == own;
        let (mut bodies, mut next) = (Vec::from_iter(end.body.filter(|&body| core.is_dynamic(body))), 0);
        while let Some(&body) = bodies.get(next) {
            next += 1;
            let record = &core.state.bodies[body];
            let (props, engine_body) = (&record.mass_props, &core.engine.bodies[record.handle]);
            let (axes, arm) = (*engine_body.rotation() * props.frame, engine_body.center_of_mass() - anchor);
            let [x, y, z] = Vector::AXES
                .map(|spin| axes * (props.inertia * (axes.inverse() * spin)) + arm.cross(spin.cross(arm)) * props.mass);
            let force = core.gravity() * (engine_body.gravity_scale() * props.mass) + engine_body.user_force();
            side.mass += props.mass;
            side.inertia += Matrix::from_cols(x, y, z);
            side.add_load(force, arm, engine_body.user_torque());

            for other in self.attached_to(body).filter(|&other| other != id).take(MOST_BODIES_WEIGHED) {
                let other = &self.all[other];
                if other.is_tether() {
                    let (force, at) = other.pull_on(core, body);
                    side.add_load(force, at - anchor, Vector::ZERO);
                    continue;
                }
                for beyond in other.bodies() {
                    if core.is_dynamic(beyond) && bodies.len() < MOST_BODIES_WEIGHED && !bodies.contains(&beyond) {
                        bodies.push(beyond);
                    }
                }
            }
            for cargo in if with_cargo { self.all[id].cargo_on(core, body) } else { Vec::new() } {
                if bodies.len() < MOST_BODIES_WEIGHED && !bodies.contains(&cargo) && !is_own(cargo) {
                    bodies.push(cargo);
                }
            }
        }
        side
    }
}
