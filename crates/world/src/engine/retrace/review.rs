//! Judging rapier's step: which bodies moved too far, or turned too much, for the contacts found at its start.

use rapier3d::prelude::{ContactPair, ImpulseJoint, JointAxesMask, RigidBody, RigidBodyHandle};

use super::mover::acceleration_of;
use super::stepper::Stepper;
use crate::World;
use crate::engine::collide::Region;
use crate::engine::track::Extent;

/// In metres and radians: less than this in a step is no motion at all.
const STILL: [f32; 2] = [1e-3, 2e-3];
/// In metres: a body that moves less in a step is served by rapier's contacts across a gap.
const SLOW: f32 = 8e-3;
/// In metres: how deep a step may take a body of a small island into something.
const GRAZE: f32 = 2e-3;
/// In radians: the most that rapier's contacts and joints, which keep their levers through a step, can follow.
const FAST_TURN: f32 = 0.25;
/// In radians: a pendulum that swings less in a step keeps its energy in rapier.
const SWING: f32 = 0.01;
/// In metres: how far the touching point of a rolling body may rise in a step. Rapier lets it sink by as much.
const ROLL_ERROR: f32 = 2e-5;
/// In m/s, over what its own forces would give: a change that is a blow.
const BLOW: f32 = 0.25;
/// In metres: a contact across a wider gap is a guess at what will be hit, and when.
const GUESS: f32 = 2e-4;
/// In radians or metres: how far past its limit a joint may end a step.
const OVERSHOOT: f32 = 2e-3;

/// How far a body went in rapier's step, or would have gone if nothing had stopped it.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub travel: f32,
    pub turn: f32,
    pub extent: Extent,
}

impl Stride {
    #[inline]
    pub fn of(world: &World, handle: RigidBodyHandle, body: &RigidBody) -> Self {
        let (track, dt) = (world.engine.tracks.of(handle), world.dt());
        let [velocity, spin] = track.motion(world.state.steps);
        let speed_squared = velocity.length_squared().max(body.linvel().length_squared());
        Self {
            travel: (speed_squared * dt * dt).max(track.pose.translation.distance_squared(body.translation())).sqrt(),
            turn: spin.length_squared().max(body.angvel().length_squared()).sqrt() * dt,
            extent: track.extent,
        }
    }

    #[inline]
    pub fn is_still(&self) -> bool {
        self.travel < STILL[0] && self.turn < STILL[1]
    }

    /// The farthest that any of its surface moved.
    pub fn reach(&self) -> f32 {
        self.travel + if self.extent.is_ball { 0.0 } else { self.turn.min(2.0) * self.extent.radius }
    }

    fn is_slow(&self) -> bool {
        self.extent.radius == 0.0 || self.reach() < SLOW.min(0.25 * self.extent.thickness)
    }
}

fn pairs_of<'a>(world: &'a World, body: &'a RigidBody) -> impl Iterator<Item = &'a ContactPair> {
    body.colliders().iter().flat_map(|&collider| world.engine.narrow_phase.contact_pairs_with(collider))
}

/// The widest gap across which a patch of the body was pressed; `None` if nothing pressed on it.
pub(super) fn pressed_gap(world: &World, body: &RigidBody) -> Option<f32> {
    let manifolds = pairs_of(world, body).flat_map(ContactPair::solver_manifolds);
    let pressed = manifolds.filter(|manifold| manifold.points.iter().any(|point| point.data.impulse > 0.0));
    pressed.map(|manifold| manifold.points.iter().fold(f32::MAX, |gap, point| gap.min(point.dist))).reduce(f32::max)
}

/// What to do about a body's step.
#[derive(PartialEq)]
pub(super) enum Verdict {
    Done,
    /// Nothing was near, so only its rotation needs a look.
    Free,
}

impl Stepper<'_> {
    /// Hands a moving body, with its island, to the finer steps if it needs them.
    pub(super) fn review(&mut self, handle: RigidBodyHandle, stride: Stride) -> Verdict {
        let (world, body) = (self.world, &self.world.engine.bodies[handle]);
        if self.known_islands.has_given(handle) {
            return Verdict::Done;
        }
        let Some(island) = self.known_islands.around(&world.engine, handle) else {
            self.guard(handle, stride);
            return Verdict::Done;
        };
        let is_jointed = island.iter().any(|&member| world.engine.joints.attached_joints(member).next().is_some());
        if island.len() == 1 && !is_jointed && pressed_gap(world, body).is_none() {
            if !self.may_meet_something(handle, stride) {
                return Verdict::Free;
            }
            self.retrace(&island);
        } else if (is_jointed && swings_freely(world, &island)) || island.iter().any(|&member| self.is_in_doubt(member, is_jointed)) {
            self.retrace(&island);
        }
        Verdict::Done
    }

    fn may_meet_something(&self, handle: RigidBodyHandle, stride: Stride) -> bool {
        let (engine, body) = (&self.world.engine, &self.world.engine.bodies[handle]);
        if body.is_ccd_enabled() || stride.is_slow() {
            return body.is_ccd_enabled() && stride.extent.radius > 0.0;
        }
        let start = engine.tracks.of(handle).pose * body.mass_properties().local_mprops.local_com;
        let bow = acceleration_of(self.world, body).length() * self.world.dt().powi(2) / 8.0;
        let [from, to] = [start, body.center_of_mass()].map(|center| [center.as_dvec3(); 2]);
        let region = Region::swept(from, to, (stride.extent.radius + bow).into());
        engine.scenery.near(&region, &engine.colliders).next().is_some()
    }

    /// Whether a body of a small island may have gone wrong.
    fn is_in_doubt(&mut self, handle: RigidBodyHandle, is_jointed: bool) -> bool {
        let (world, body) = (self.world, &self.world.engine.bodies[handle]);
        let stride = Stride::of(world, handle, body);
        if stride.turn > FAST_TURN || (is_jointed && has_overshot(world, handle)) {
            return true;
        }
        if let Some(gap) = pressed_gap(world, body).filter(|_| !is_jointed) {
            let [velocity, _] = world.engine.tracks.of(handle).motion(world.state.steps);
            let pushed = acceleration_of(world, body).length() * world.dt();
            let was_struck = gap > GUESS || body.linvel().distance(velocity) > pushed + BLOW;
            let rolls = stride.extent.rolls && 0.5 * stride.extent.radius * stride.turn * stride.turn > ROLL_ERROR;
            if rolls || (was_struck && !stride.is_slow()) {
                return true;
            }
        }
        if body.is_ccd_enabled() && !is_jointed && !stride.is_slow() {
            return true;
        }
        (body.is_ccd_enabled() || !stride.is_slow()) && {
            let index = self.mover_for(handle);
            self.breach(index, GRAZE.min(0.25 * stride.extent.thickness).max(GUESS).into()).is_some()
        }
    }

    /// A body of a large island keeps rapier's answer, up to where that would take it through something.
    fn guard(&mut self, handle: RigidBodyHandle, stride: Stride) {
        let graze = (0.5 * stride.extent.thickness).max(GUESS);
        if stride.reach() > graze || self.world.engine.bodies[handle].is_ccd_enabled() {
            let index = self.mover_for(handle);
            if let Some(time) = self.breach(index, graze.into()) {
                self.divert_at(index, time);
            }
        }
    }
}

/// Whether it is a pendulum of one or two bodies, which nothing drives or touches. Rapier's joints would
/// drain its energy by the square of its turn in each substep.
fn swings_freely(world: &World, island: &[RigidBodyHandle]) -> bool {
    let bodies = || island.iter().map(|&handle| (handle, &world.engine.bodies[handle]));
    let joints = || island.iter().flat_map(|&handle| world.engine.joints.attached_joints(handle));
    let swings = |(handle, body)| {
        let stride = Stride::of(world, handle, body);
        let swung = |(.., joint): (_, _, _, &ImpulseJoint)| stride.travel > SWING * joint.data.limits[0].max;
        stride.turn > SWING || joints().filter(|(.., joint)| !joint.data.coupled_axes.is_empty()).any(swung)
    };
    island.len() <= 2
        && joints().all(|(.., joint)| joint.data.motor_axes.is_empty())
        && bodies().any(swings)
        && bodies().all(|(_, body)| pressed_gap(world, body).is_none())
}

/// Whether a hinge or slider of the body ended past a limit. Rapier's limits act only once they are passed.
fn has_overshot(world: &World, handle: RigidBodyHandle) -> bool {
    let is_limited = |axes: JointAxesMask, coupled: JointAxesMask| !axes.is_empty() && coupled.is_empty();
    let joints = world.engine.joints.attached_joints(handle).map(|(.., joint)| &joint.data);
    joints
        .filter(|joint| is_limited(joint.limit_axes, joint.coupled_axes))
        .any(|joint| world.overshoot(crate::EntityId::from_raw(joint.user_data as u32)) > OVERSHOOT)
}
