//! How a body turns when nothing touches it.
//!
//! Its energy is split into three parts, whose motions are each a plain rotation: about its angular
//! momentum, and about two of its own axes. Taking them in turn keeps the momentum exactly, and a last
//! small turn gives back the energy. For a body with two equal moments it is exact at any step.

use rapier3d::prelude::{ImpulseJointSet, RigidBody, RigidBodyHandle};

use super::collide::{DMat3, DQuat, DVec3};
use crate::math::Vector;

/// In radians: the longest step of a body with three unequal moments, or under a torque.
const STEP: f64 = 0.15;
const MOST_STEPS: f64 = 1024.0;
/// In radians: a steady turn of more than this in a step is turned exactly. Rapier's lags by its square.
pub(super) const LAGGING_TURN: f32 = 0.03;
/// In radians: what rounding makes of a rotation in a step.
const ROUNDING: f32 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Rotor {
    /// Of the principal axes, in the body.
    frame: DQuat,
    moments: DVec3,
    /// 1 for each world axis that it may turn about, else 0.
    free: DVec3,
    /// It keeps its angular momentum; otherwise, its spin.
    tumbles: bool,
}

#[inline]
pub(super) fn turned(rotation: DQuat, turn: DVec3) -> DQuat {
    if turn == DVec3::ZERO { rotation } else { rotation_by(turn) * rotation }
}

/// About a vector, by its length. Up to half a radian a series is as exact, with no root or division to wait for.
#[inline]
fn rotation_by(turn: DVec3) -> DQuat {
    let square = 0.25 * turn.length_squared();
    if square > 0.0625 {
        return DQuat::from_scaled_axis(turn);
    }
    let series = |factorials: [f64; 6]| {
        let [a, b, c, d, e, f] = factorials.map(f64::recip);
        (a - b * square) + square * square * ((c - d * square) + square * square * (e - f * square))
    };
    let sine_over_angle = series([1.0, 6.0, 120.0, 5040.0, 362_880.0, 39_916_800.0]);
    let cosine = series([1.0, 2.0, 24.0, 720.0, 40_320.0, 3_628_800.0]);
    DQuat::from_vec4((turn * (0.5 * sine_over_angle)).extend(cosine))
}

/// Whether a body needs rapier's gyroscopic term in the coming step, which is half of what a free one costs. It does not if
/// no joint can turn it, and its spin halfway through is slow and about a principal axis, or too slow for 32 bits.
#[inline(always)]
pub(crate) fn may_wobble(handle: RigidBodyHandle, body: &RigidBody, joints: &ImpulseJointSet, dt: f32) -> bool {
    let inverse_inertia = body.mass_properties().effective_world_inv_inertia;
    let turn = (body.angvel() + inverse_inertia * body.user_torque() * (0.5 * dt)) * dt;
    let (mapped, size) = (inverse_inertia * turn, |vector: Vector| vector.abs().element_sum());
    size(turn) > LAGGING_TURN
        || (size(turn) > ROUNDING && size(turn.cross(mapped)) > ROUNDING * size(turn) * size(mapped))
        || joints.attached_joints(handle).next().is_some()
}

impl Rotor {
    /// One that nothing can speed up or slow down.
    pub const DRIVEN: Self = Self { frame: DQuat::IDENTITY, moments: DVec3::ONE, free: DVec3::ZERO, tumbles: false };

    pub fn of(body: &RigidBody, tumbles: bool) -> Self {
        let weight = &body.mass_properties().local_mprops;
        Self {
            frame: weight.principal_inertia_local_frame.as_dquat().normalize(),
            moments: weight.principal_inertia().as_dvec3(),
            free: DVec3::from_array(body.is_rotation_locked().map(|locked| f64::from(!locked))),
            tumbles,
        }
    }

    /// In world axes.
    pub fn inverse_inertia(&self, rotation: DQuat) -> DMat3 {
        let axes = DMat3::from_diagonal(self.free) * DMat3::from_quat(rotation * self.frame);
        axes * DMat3::from_diagonal(self.moments.recip()) * axes.transpose()
    }

    /// In kg·m².
    pub fn greatest_moment(&self) -> f64 {
        self.moments.max_element()
    }

    /// In joules.
    pub fn energy(&self, rotation: DQuat, spin: DVec3) -> f64 {
        let spin = (rotation * self.frame).inverse() * spin;
        0.5 * spin.dot(self.moments * spin)
    }

    /// Its rotation and spin after `time`, under a torque that is steady in the world.
    pub fn advance(&self, rotation: DQuat, spin: DVec3, torque: DVec3, time: f64) -> (DQuat, DVec3) {
        if time == 0.0 {
            return (rotation, spin);
        }
        let gained = if torque == DVec3::ZERO { torque } else { self.inverse_inertia(rotation) * torque * time };
        if !self.tumbles {
            return (turned(rotation, (spin + gained * 0.5) * time), spin + gained);
        }
        let (least, most) = (self.moments.min_position(), self.moments.max_position());
        let middle = self.moments[(3 - least - most).min(2)];
        // How much faster it turns about each axis than a ball with the middle moment.
        let excess = self.moments.recip() - middle.recip();
        if torque == DVec3::ZERO && (excess[least] == 0.0 || excess[most] == 0.0) {
            let odd = if excess[least] == 0.0 { most } else { least };
            let axle = rotation * (self.frame * DVec3::AXES[odd]);
            // It turns about its axle, and that about its momentum.
            let twist = axle * (spin.dot(axle) * (1.0 - self.moments[odd] / middle));
            let precession = rotation_by((spin - twist) * time);
            return (precession * turned(rotation, twist * time), precession * spin);
        }
        let steps = ((spin.length() + gained.length()) * time / STEP).ceil().clamp(1.0, MOST_STEPS);

        let (step, mut axes) = (time / steps, (rotation * self.frame).normalize());
        let mut momentum = axes * (self.moments * (axes.inverse() * spin));
        let about_own = |axes: DQuat, axis: usize, momentum: DVec3, time: f64| {
            let rate = momentum.dot(axes * DVec3::AXES[axis]) * excess[axis];
            if rate == 0.0 { axes } else { axes * rotation_by(DVec3::AXES[axis] * (rate * time)) }
        };
        for _ in 0..steps as u32 {
            momentum += torque * (step / 2.0);
            axes = about_own(axes, most, momentum, step / 2.0);
            axes = about_own(axes, least, momentum, step);
            axes = about_own(axes, most, momentum, step / 2.0);
            axes = turned(axes, momentum * (step / middle));
            momentum += torque * (step / 2.0);
        }
        let spin_at = |axes: DQuat| axes * ((axes.inverse() * momentum) / self.moments);
        let mut axes = axes.normalize();
        if torque == DVec3::ZERO {
            // Turning it about this axis changes its energy fastest.
            let steepest = momentum.cross(spin_at(axes));
            let turn = steepest * (0.5 * momentum.dot(spin_at(axes) - spin) / steepest.length_squared());
            // About a principal axis there is nothing to give back, and that quotient is only of roundings.
            let wobble = steepest.length() / momentum.dot(spin);
            if turn.length() < wobble.min(STEP * STEP) {
                axes = (DQuat::from_vec4((turn / 2.0).extend(1.0)) * axes).normalize();
            }
        }
        (axes * self.frame.inverse(), spin_at(axes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spin_almost_about_a_principal_axis_turns_only_about_that() {
        let rotor = Rotor { moments: DVec3::new(1.0, 2.0, 2.5), free: DVec3::ONE, tumbles: true, ..Rotor::DRIVEN };
        for (case, axis) in (0..600).zip(DVec3::AXES.into_iter().cycle()) {
            // As rapier keeps it.
            let rotation = DQuat::from_scaled_axis(DVec3::new(0.3, 0.5, 0.7) * f64::from(case)).as_quat().as_dquat();
            let spin = rotation * (axis + DVec3::splat(10.0_f64.powi(-5 - case % 13)));
            let (after, _) = rotor.advance(rotation, spin, DVec3::ZERO, 0.01);
            let off = 2.0 * (after * turned(rotation, spin * 0.01).inverse()).xyz().length();
            assert!(off < 1e-6, "{off} rad in case {case}");
        }
    }
}
