//! Joints on bodies with locked axes.
//!
//! Where the locks already forbid what a row of the joint does, all that is left of that row is rounding. Rapier divides by it,
//! which jams the joint or reads as a load of billions of newtons. So such rows are left out, and the locks bear their load.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, RigidBodyHandle};

use super::joint_rows::{Basis, Mobility, Row, Rows, axes_in};
use super::{Engine, unlocked};
use crate::math::Vector;

/// In radians: a row that is this near to what is forbidden anyway was meant to be in line with it.
const IN_LINE: f32 = 1e-3;
/// In metres: the size of a body that has no collider.
const LEAST_SIZE: f32 = 0.01;

/// The axes of a joint's rows that its bodies' locks make redundant.
#[derive(Clone, Copy, Default)]
pub(crate) struct Redundant {
    pub locks: JointAxesMask,
    pub limits: JointAxesMask,
    pub motors: JointAxesMask,
}

impl Redundant {
    /// Of rapier's rows, as the bodies stand now. `None` if they have no locks.
    #[inline]
    pub fn of(engine: &Engine, joint: &ImpulseJoint) -> Option<Self> {
        has_locks(engine, joint).then(|| Self::find(engine, joint, Rows::midway))
    }

    /// The same for the finer steps, which measure all angles in the first frame.
    pub(super) fn in_finer_steps(engine: &Engine, joint: &ImpulseJoint) -> Self {
        if has_locks(engine, joint) { Self::find(engine, joint, Rows::free) } else { Self::default() }
    }

    fn find(engine: &Engine, joint: &ImpulseJoint, lock: impl Fn(&Rows, usize) -> Row) -> Self {
        let (data, ends) = (&joint.data, [joint.body1(), joint.body2()]);
        let rows = Rows::of(ends.map(|body| &engine.bodies[body]), data);
        let (mobility, size) = freedom(engine, ends, rows.arms);
        let mut basis = Basis::new(mobility);
        // As a share of a row that is wholly free.
        let share = |basis: &Basis, row: Row, axis: usize| {
            basis.size_of_rest(row).max(0.0).sqrt() * if axis < 3 { 1.0 } else { size }
        };
        let idle = |basis: &Basis, mask: JointAxesMask| {
            let idle = axes_in(mask - data.coupled_axes).filter(|&axis| share(basis, rows.free(axis), axis) < IN_LINE);
            idle.map(mask_of).collect()
        };

        let (motors, mut locks) = (idle(&basis, data.motor_axes), data.locked_axes);
        // The largest first, so that those that are kept are far from in line with each other.
        loop {
            let shares = axes_in(locks).map(|axis| (share(&basis, lock(&rows, axis), axis), axis));
            let Some((IN_LINE.., axis)) = shares.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            basis.add(lock(&rows, axis));
            locks.remove(mask_of(axis));
        }
        Self { locks, limits: idle(&basis, data.limit_axes), motors }
    }

    pub fn drop_from(&self, data: &mut GenericJoint) {
        data.locked_axes.remove(self.locks);
        data.limit_axes.remove(self.limits);
        data.motor_axes.remove(self.motors);
        axes_in(self.limits).for_each(|axis| data.limits[axis].impulse = 0.0);
        axes_in(self.motors).for_each(|axis| data.motors[axis].impulse = 0.0);
    }
}

#[inline]
fn has_locks(engine: &Engine, joint: &ImpulseJoint) -> bool {
    [joint.body1(), joint.body2()].iter().any(|&body| !engine.bodies[body].locked_axes().is_empty())
}

fn mask_of(axis: usize) -> JointAxesMask {
    JointAxesMask::from_bits_retain(1 << axis)
}

/// How two bodies can move, as if each had one kilogram at the returned distance from its centre. Their real masses would hide
/// a heavy body's freedom in a light one's rounding.
fn freedom(engine: &Engine, ends: [RigidBodyHandle; 2], arms: [Vector; 2]) -> (Mobility, f32) {
    let free = |end: usize, first_bit: usize| match &engine.bodies[ends[end]] {
        body if body.is_dynamic() => unlocked(body, Vector::ONE, first_bit),
        _ => Vector::ZERO,
    };
    // The smaller one's, against which its levers do not pass for rounding.
    let reach = |end: usize| arms[end].length().max(engine.tracks.of(ends[end]).extent.radius);
    let size = (0..2).filter(|&end| free(end, 3) != Vector::ZERO).map(reach).reduce(f32::min);
    let size = size.unwrap_or_default().max(LEAST_SIZE);
    (Mobility::along_axes(free(0, 0) + free(1, 0), [0, 1].map(|end| free(end, 3) / (size * size))), size)
}
