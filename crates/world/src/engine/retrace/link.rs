//! A joint, as the finer steps see it: rapier's description of it, turned into rows.

use std::f64::consts::{PI, TAU};

use rapier3d::prelude::{GenericJoint, JointAxesMask};

use super::row::{Row, SolverBody};
use crate::engine::Redundant;
use crate::engine::collide::{DPose3, DVec3, widen};
use crate::engine::joint_rows::axes_in;

/// Marks the `user_data` of a spring whose swing rapier's substeps follow. Another's stretch is partly their error, and no energy.
pub(crate) const FOLLOWED_BIT: u128 = 1 << 33;

/// What a solve is for.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    /// Moving bodies out of where they should not be, in a tick of this length: speeds stand for distances.
    Shift(f64),
    /// The same, leaving joints as stretched as they are.
    ShiftTaut(f64),
    /// Sudden changes of velocity, before a step of this length.
    Impact(f64),
    /// The velocities at the end of a step of this length. The rows are those of its middle.
    Load(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Link<'w> {
    pub joint: &'w GenericJoint,
    pub redundant: Redundant,
    /// The solver's bodies, in rapier's order, and their poses.
    pub bodies: [usize; 2],
    pub poses: [DPose3; 2],
}

impl Link<'_> {
    fn frames(&self) -> [DPose3; 2] {
        [self.poses[0] * widen(&self.joint.local_frame1), self.poses[1] * widen(&self.joint.local_frame2)]
    }

    fn is_tether(&self) -> bool {
        self.joint.coupled_axes.intersects(JointAxesMask::LIN_AXES)
    }

    /// Whether this axis stands for the angle between the frames' X axes.
    fn is_cone(&self, axis: usize) -> bool {
        axis == 4 && self.joint.coupled_axes.contains(JointAxesMask::ANG_Y)
    }

    /// Where the second frame is in the first: along its axes, then about them. A rope or spring has only a length.
    fn offsets(&self) -> [f64; 6] {
        let [first, second] = self.frames();
        let DPose3 { translation: along, rotation, .. } = first.inv_mul(&second);
        if self.is_tether() {
            return [along.length(), 0.0, 0.0, 0.0, 0.0, 0.0];
        }
        let swing = DVec3::X.cross(rotation * DVec3::X);
        let twist = (2.0 * libm::atan2(rotation.x, rotation.w) + PI).rem_euclid(TAU) - PI;
        let about_y = if self.is_cone(4) { libm::atan2(swing.length(), (rotation * DVec3::X).x) } else { swing.y };
        [along.x, along.y, along.z, twist, about_y, swing.z]
    }

    /// In metres: how far it has come apart, or a rope is past its length.
    pub fn stretch(&self) -> f64 {
        let offsets = self.offsets();
        if self.is_tether() && !self.joint.limit_axes.is_empty() {
            return offsets[0] - f64::from(self.joint.limits[0].max);
        }
        axes_in(self.joint.locked_axes & JointAxesMask::LIN_AXES).map(|axis| offsets[axis].abs()).fold(0.0, f64::max)
    }

    fn row(&self, [first, second]: &[DPose3; 2], axis: usize, all: &[SolverBody]) -> Row {
        let direction = first.rotation * DVec3::AXES[axis % 3];
        if self.is_tether() {
            let apart = (second.translation - first.translation).normalize_or(direction);
            Row::linear(all, self.bodies, [first.translation, second.translation], apart)
        } else if axis < 3 {
            Row::linear(all, self.bodies, [second.translation; 2], direction)
        } else if axis == 3
            && self.joint.limit_axes.contains(JointAxesMask::ANG_X)
            && !self.joint.locked_axes.contains(JointAxesMask::ANG_Y)
        {
            // Once a ball joint has swung, its twist grows by the spin about the line midway between the two axes.
            let (own, other) = (direction, second.rotation * DVec3::X);
            Row::angular(all, self.bodies, (own + other) / (1.0 + own.dot(other)).max(0.05))
        } else if self.is_cone(axis) {
            Row::angular(
                all,
                self.bodies,
                (first.rotation * DVec3::X).cross(second.rotation * DVec3::X).normalize_or(direction),
            )
        } else {
            Row::angular(all, self.bodies, direction)
        }
    }

    /// `halfway` is the link as it will be in the middle of the step, for [`Phase::Load`]; otherwise, itself.
    pub fn add_rows(&self, halfway: &Link, phase: Phase, all: &[SolverBody], rows: &mut Vec<Row>) {
        let (offsets, frames) = (self.offsets(), halfway.frames());
        for axis in axes_in(self.joint.locked_axes - self.redundant.locks) {
            let mut row = self.row(&frames, axis, all);
            row.target = match phase {
                Phase::ShiftTaut(_) if axis < 3 => 0.0,
                Phase::Shift(_) | Phase::ShiftTaut(_) => -offsets[axis],
                Phase::Impact(_) => 0.0,
                // The mean of the speeds before and after is zero.
                Phase::Load(_) => -row.speed(all),
            };
            rows.push(row);
        }
        match phase {
            Phase::Load(time) => {
                // A spring about the axis only braces a limit, which is exact here.
                let is_brace = |axis: usize| axis == 3 && self.joint.motors[axis].stiffness > 0.0;
                for axis in axes_in(self.joint.motor_axes - self.redundant.motors).filter(|&axis| !is_brace(axis)) {
                    rows.push(self.motor(axis, offsets[axis], time, self.row(&frames, axis, all), all));
                }
            }
            Phase::Impact(_) if self.is_followed() => {}
            // A stiff spring that a shift stretched would have gained energy, and one that a hit set ringing would ring on.
            Phase::Shift(time) | Phase::ShiftTaut(time) | Phase::Impact(time) => {
                let stiffness = f64::from(self.joint.motors[0].stiffness);
                if self.is_tether() && stiffness > 0.0 {
                    rows.push(Row { softness: 1.0 / (stiffness * time * time), ..self.row(&frames, 0, all) });
                }
            }
        }
        for axis in axes_in(self.joint.limit_axes - self.redundant.limits) {
            let (limits, row) = (&self.joint.limits[axis], self.row(&frames, axis, all));
            let least =
                (!self.is_tether() && !self.is_cone(axis)).then_some((row, offsets[axis] - f64::from(limits.min)));
            for (row, room) in least.into_iter().chain([(row.reversed(all), f64::from(limits.max) - offsets[axis])]) {
                let target = match phase {
                    Phase::ShiftTaut(_) if self.is_tether() => -room.max(0.0),
                    Phase::Shift(_) | Phase::ShiftTaut(_) => -room,
                    Phase::Impact(time) => -room.max(0.0) / time,
                    Phase::Load(time) => -2.0 * room.max(0.0) / time - row.speed(all),
                };
                rows.push(Row { target, bounds: Row::PUSHES, ..row });
            }
        }
    }

    /// A motor of limited effort, or a spring.
    fn motor(&self, axis: usize, offset: f64, time: f64, row: Row, all: &[SolverBody]) -> Row {
        let motor = &self.joint.motors[axis];
        let (stiffness, most) = (f64::from(motor.stiffness), f64::from(motor.max_force) * time);
        if stiffness == 0.0 && !(self.is_tether() && self.joint.limit_axes.is_empty()) {
            return Row { target: motor.target_vel.into(), bounds: [-most, most], ..row };
        }
        // Pulling by its mean stretch keeps its energy, and by its last one closes its error.
        let by_stretch = stiffness * time * if self.is_followed() { 0.25 } else { 0.5 };
        // A damper goes by the mean speed, unless that would turn the speed round.
        let damping = f64::from(motor.damping).max(0.0);
        let at_start =
            if self.is_followed() { (0.5 * damping).min(1.0 / (row.mobility * time)) } else { 0.5 * damping };
        let resistance = (by_stretch + damping - at_start).max(1e-30);
        let pull = stiffness * (f64::from(motor.target_pos) - offset) - (by_stretch + at_start) * row.speed(all);
        let target = pull / resistance;
        Row { target, softness: 1.0 / (resistance * time), ..row }
    }

    fn is_followed(&self) -> bool {
        self.joint.user_data & FOLLOWED_BIT != 0
    }

    /// In rad/s: how fast a spring swings, if that is followed.
    pub fn swing_rate(&self, all: &[SolverBody]) -> f64 {
        if self.is_followed() {
            (f64::from(self.joint.motors[0].stiffness) * self.row(&self.frames(), 0, all).mobility).sqrt()
        } else {
            0.0
        }
    }
}
