//! Before each step: which of a joint's limits on turning rapier solves, and how softly.

use std::cell::LazyCell;

use lunge_scene::JointKind;
use rapier3d::prelude::{GenericJoint, JointAxesMask, SpringCoefficients};

use super::JointState;
use super::ball::OVERSHOOT;
use super::tangent::Tangent;
use crate::core::Core;
use crate::math::{Pose, Vector};

/// These stop a limb as rigidly as any joint, but take out two thirds of its error in a tick at 60 Hz, or none.
const EASING: SpringCoefficients<f32> = SpringCoefficients { natural_frequency: 1e6, damping_ratio: 4.5e4 };
const RESTING: SpringCoefficients<f32> = SpringCoefficients { natural_frequency: 1e6, damping_ratio: 1e9 };
/// In radians from a limit, and metres at the anchor: errors that are left alone.
const SLOP: [f32; 2] = [2e-3, 2e-4];
/// A limit is near within this many radians, and as far again as the joint would turn in so many steps.
const NEAR: f32 = 0.05;
const STEPS_AHEAD: f32 = 2.0;

/// Where a ragdoll is that nothing pushes. There rapier is told only of the limits that are near, since it builds each anew in
/// every substep, reached or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Left {
    InHeap,
    /// It touches nothing. If it lands in this step and passes a limit, the finer steps have them all.
    InFlight,
}

impl JointState {
    pub(super) fn tune_limits(&self, core: &mut Core, left: Option<Left>) {
        let is_in_heap = left == Some(Left::InHeap);
        let frames = LazyCell::new(|| self.frames(core));
        let [swing, twist] = match (self.bounds.cone, self.bounds.limits) {
            (Some(cone), _) => cone.excesses(*frames),
            (_, Some([min, max])) if self.kind == JointKind::Hinge => {
                [f32::MIN, (min - self.angle).max(self.angle - max)]
            }
            _ => return self.brace_limit(core, f32::MIN),
        };
        let Some(handle) = self.handle else { return };
        let Some(known) = core.engine.joints.get(handle) else { return };
        let within = |reach: f32| {
            let mut axes = JointAxesMask::empty();
            axes.set(JointAxesMask::ANG_X, twist > -reach);
            axes.set(JointAxesMask::ANG_Y, swing > -reach && !known.data.coupled_axes.is_empty());
            axes
        };
        let turn = left.map(|_| core.dt() * self.relative_spin(core).length());
        let all = within(f32::MAX / 2.0);
        let near = turn.map_or(all, |turn| within(NEAR + STEPS_AHEAD * turn));
        let axes = if is_in_heap { near } else { all };
        let softness = match swing.max(twist) {
            // Under the weight of a heap, a joint that eases gives way.
            excess if is_in_heap && excess > 2.0 * SLOP[0] => SpringCoefficients::joint_defaults(),
            excess if is_in_heap || self.bounds.cone.is_some() => self.softness(excess, || *frames),
            _ => SpringCoefficients::joint_defaults(),
        };
        // A joint that is giving way keeps its cone, with which it is solved after the others.
        let is_holding = swing.max(twist) <= OVERSHOOT && known.data.motor_axes.is_empty();
        let is_on_cone = is_in_heap && is_holding && axes.contains(JointAxesMask::ANG_Y);
        let tangent = turn.filter(|_| is_on_cone).and_then(|turn| Tangent::of(&core.engine, known, turn));
        // Any write has rapier lay out all its joints again.
        if (axes, softness) != (known.data.limit_axes, known.data.softness)
            && let Some(known) = core.engine.joints.get_mut(handle, false)
        {
            limit_to(&mut known.data, axes);
            known.data.softness = softness;
        }
        self.brace_limit(core, twist);
        if let Some(tangent) = tangent {
            core.pipeline.stand_ins.put(&mut core.engine, handle, |data| tangent.replace_cone(data));
        } else if near != axes {
            core.pipeline.stand_ins.put(&mut core.engine, handle, |data| limit_to(data, near));
        }
    }

    /// A limit acts only once it is passed, so a limb that is put right back on it chatters. `excess` is in radians.
    fn softness(&self, excess: f32, frames: impl Fn() -> [Pose; 2]) -> SpringCoefficients<f32> {
        let is_closed = |[a, b]: [Pose; 2]| {
            let is_bent = || (a.rotation * Vector::X).distance(b.rotation * Vector::X) > SLOP[0];
            a.translation.distance(b.translation) < SLOP[1] && !(self.kind == JointKind::Hinge && is_bent())
        };
        match excess {
            _ if !(-SLOP[0]..=OVERSHOOT).contains(&excess) => SpringCoefficients::joint_defaults(),
            _ if excess < SLOP[0] && is_closed(frames()) => RESTING,
            _ => EASING,
        }
    }
}

/// Rapier leaves the last impulse on a limit that it no longer has.
fn limit_to(data: &mut GenericJoint, axes: JointAxesMask) {
    if std::mem::replace(&mut data.limit_axes, axes) != axes {
        data.limits.iter_mut().for_each(|limit| limit.impulse = 0.0);
    }
}
