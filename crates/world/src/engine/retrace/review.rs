//! Judging rapier's step: which bodies it cannot have served with the contacts found at its start.
//!
//! Finer steps cost several times rapier's, so a body that merely tumbles along, by less than its own
//! thickness in a step, keeps rapier's answer. It may end a little way into something, but never through it.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, RigidBody, RigidBodyHandle};
use smallvec::SmallVec;

use super::StepContext;
use super::mover::acceleration_of;
use super::roll::Roll;
use super::stepper::{MARGIN, Stepper};
use super::stride::Stride;

/// In metres: how deep a step may take a body that is swept exactly.
const GRAZE: f32 = 2e-3;
/// In radians: the most that rapier's joints can follow in a step. They keep their levers through it.
const JOINT_TURN: f32 = 0.25;
/// In radians: a pendulum that swings less in a step keeps its energy in rapier.
const SWING: f32 = 0.01;
/// In m/s, over what its own forces would give: a change that is an impact.
const IMPACT: f32 = 0.25;
/// In metres: a contact across a wider gap is a guess at what will be hit, and when.
const GUESS: f32 = 2e-4;
/// The cosine between two normals that squeeze a body, and do not just steer it out sideways.
const OPPOSED: f32 = -0.9;
/// In radians: a wheel on a joint that rolls less in a step sinks by under a millimetre.
const SLOW_ROLL: f32 = 0.1;

/// What pressed on a body in rapier's step.
#[derive(Clone, Copy)]
pub(super) struct Pressure {
    /// The least gap, as the step began, of any point that pressed.
    gap: f32,
    bounces: bool,
}

impl Pressure {
    pub fn on(context: &StepContext, body: &RigidBody) -> Option<Self> {
        let pressures = context.engine.solved_manifolds(body).filter_map(|manifold| {
            let gaps = manifold.points.iter().filter(|point| point.data.impulse > 0.0).map(|point| point.dist);
            Some(Self { gap: gaps.reduce(f32::min)?, bounces: manifold.data.restitution > 0.0 })
        });
        pressures.reduce(|a, b| Self { gap: a.gap.min(b.gap), bounces: a.bounces || b.bounces })
    }
}

pub(super) enum Verdict {
    Done,
    /// Its fine step needed no stepper.
    Rolled(Roll),
    /// Nothing pressed on it, so only its rotation needs a look.
    Free,
    /// Its island is large.
    Crowded,
}

impl Stepper<'_> {
    /// Hands over the islands of the joints that ended past their limits.
    pub(super) fn review_limits(&mut self, strained: &[RigidBodyHandle]) {
        let context = self.context;
        for &handle in strained {
            if !self.known_islands.has_given(handle)
                && let Some(island) = self.known_islands.around_in_need(context.engine, handle)
            {
                self.retrace(&island);
                let index = self.mover_for(handle);
                self.strained.push(index);
            }
        }
    }

    /// Hands a moving body, with its island, to the finer steps if it needs them.
    pub(super) fn review(&mut self, handle: RigidBodyHandle, stride: Stride) -> Verdict {
        let (context, body) = (self.context, &self.context.engine.bodies[handle]);
        if self.known_islands.has_given(handle) {
            return Verdict::Done;
        }
        let track = context.engine.tracks.of(handle);
        let was_crowded = track.crowded_until > context.settings.number || track.is_in_heap;
        if !was_crowded && self.review_bouncing_ball(handle, stride) {
            return Verdict::Done;
        }
        let may_roll = !was_crowded && stride.extent.is_ball && stride.rolls();
        if let Some(roll) = may_roll.then(|| context.roll(handle, body)).flatten() {
            return Verdict::Rolled(roll);
        }
        let Some(island) = (!was_crowded).then(|| self.known_islands.around(context.engine, handle)).flatten() else {
            if let Some((index, time)) = self.guard(handle, stride) {
                // Stopped alone, it would be torn from its joints.
                let is_jointed = self.movers[index].is_jointed;
                match is_jointed.then(|| self.known_islands.around_in_need(context.engine, handle)).flatten() {
                    Some(island) => {
                        self.retrace(&island);
                        self.strained.push(index);
                    }
                    None => self.divert_at(index, time),
                }
            }
            return if was_crowded { Verdict::Done } else { Verdict::Crowded };
        };
        let is_jointed = island.iter().any(|&member| context.engine.joints.attached_joints(member).next().is_some());
        let is_free = island.len() == 1 && !is_jointed && Pressure::on(context, body).is_none();
        let is_in_doubt = match (is_free, is_jointed) {
            (false, false) if is_crushed(context, handle) => self.guard(handle, stride).is_some(),
            (true, _) => self.may_have_hit(handle, stride),
            (_, true) => swings_freely(context, &island) || island.iter().any(|&member| self.may_have_strayed(member)),
            _ => island.iter().any(|&member| self.may_have_slipped(member, &island)),
        };
        if is_in_doubt {
            self.retrace(&island);
            // A limb may reach a ball joint's limits from any side within a leg, and its neighbours theirs.
            let mut joints = island.iter().flat_map(|&member| context.engine.joints.attached_joints(member));
            let is_limited_ball = |data: &GenericJoint| {
                data.locked_axes == JointAxesMask::LOCKED_SPHERICAL_AXES && !data.limit_axes.is_empty()
            };
            if joints.any(|(.., joint)| is_limited_ball(&joint.data)) {
                let index = self.mover_for(handle);
                self.strained.push(index);
            }
        }
        if is_free && !is_in_doubt { Verdict::Free } else { Verdict::Done }
    }

    /// Has a ball that bounces meet the dynamic bodies on its way, as a bullet does, since how deep it got into one
    /// would decide where both go. Says whether there were any.
    fn review_bouncing_ball(&mut self, handle: RigidBodyHandle, stride: Stride) -> bool {
        let engine = self.context.engine;
        let is_heading_in = stride.extent.is_bouncing_ball()
            && !stride.is_slow()
            && self.context.has_company(handle)
            && !is_crushed(self.context, handle);
        let Some(island) = is_heading_in.then(|| self.known_islands.around_in_need(engine, handle)).flatten() else {
            return false;
        };
        self.retrace(&island);
        true
    }

    /// For a body in flight.
    fn may_have_hit(&mut self, handle: RigidBodyHandle, stride: Stride) -> bool {
        let (engine, body) = (self.context.engine, &self.context.engine.bodies[handle]);
        if body.is_ccd_enabled() || stride.is_slow() {
            return body.is_ccd_enabled() && stride.extent.radius > 0.0;
        }
        let start = engine.tracks.of(handle).pose * body.mass_properties().local_mprops.local_com;
        let bow = acceleration_of(self.context, body).length() * self.context.dt().powi(2) / 8.0;
        let path = [start, body.center_of_mass()].map(|center| center.as_dvec3());
        let radius = f64::from(stride.extent.radius + bow) + MARGIN;
        let is_near = || engine.scenery.lies_along(path, radius, &engine.bodies, &engine.colliders);
        match stride.is_steady() || stride.is_swift() {
            true => is_near(),
            false => stride.reach() >= stride.leeway() && is_near() && self.guard(handle, stride).is_some(),
        }
    }

    /// For a body that touches something, in a small island with no joints.
    fn may_have_slipped(&mut self, handle: RigidBodyHandle, island: &[RigidBodyHandle]) -> bool {
        let (context, body) = (self.context, &self.context.engine.bodies[handle]);
        let stride = Stride::of(context, handle, body);
        if stride.tilts_fast() || (body.is_ccd_enabled() && !stride.is_slow()) {
            return true;
        }
        if let Some(pressure) = Pressure::on(context, body) {
            let [velocity, _] = context.engine.tracks.of(handle).motion(context.settings.number);
            let was_struck =
                body.linvel().distance(velocity) > acceleration_of(context, body).length() * context.dt() + IMPACT;
            let is_steady =
                |&member: &RigidBodyHandle| Stride::of(context, member, &context.engine.bodies[member]).is_steady();
            // Among bodies that already tumble, a slightly wrong hit does not show.
            let shows = pressure.bounces || stride.is_swift() || island.iter().all(is_steady);
            let is_hit = (was_struck || pressure.gap > GUESS) && shows;
            if (island.len() == 1 && stride.rolls()) || (is_hit && (pressure.bounces || !stride.is_slow())) {
                return true;
            }
        }
        self.is_breaching(handle, stride)
    }

    /// For a body of a small island with joints.
    fn may_have_strayed(&mut self, handle: RigidBodyHandle) -> bool {
        let stride = Stride::of(self.context, handle, &self.context.engine.bodies[handle]);
        stride.turn > JOINT_TURN || (stride.turn > SLOW_ROLL && stride.rolls()) || self.is_breaching(handle, stride)
    }

    /// Whether rapier's path takes a body of a small island too far into something.
    fn is_breaching(&mut self, handle: RigidBodyHandle, stride: Stride) -> bool {
        let is_bullet = self.context.engine.bodies[handle].is_ccd_enabled();
        if is_bullet || (!stride.is_slow() && (stride.is_swift() || stride.extent.bounces)) {
            let index = self.mover_for(handle);
            return self.breach(index, GRAZE.min(0.25 * stride.extent.thickness).max(GUESS).into()).is_some();
        }
        self.guard(handle, stride).is_some()
    }

    /// The last guard: the mover and the time at which rapier's path is about to take it through something.
    fn guard(&mut self, handle: RigidBodyHandle, stride: Stride) -> Option<(usize, f64)> {
        let (body, graze) = (&self.context.engine.bodies[handle], stride.leeway());
        let is_exposed = stride.is_swift() || body.is_ccd_enabled();
        if !is_exposed && (stride.reach() < graze || self.keeps_its_core_clear(handle, body)) {
            return None;
        }
        let index = self.mover_for(handle);
        Some((index, self.breach(index, graze.into())?))
    }
}

/// Whether scenery squeezes it from two sides, so that the finer steps would find no answer. Its backstops do.
fn is_crushed(context: &StepContext, handle: RigidBodyHandle) -> bool {
    let walls = context.engine.solved_manifolds(&context.engine.bodies[handle]).filter_map(|found| {
        let is_first = found.data.rigid_body1 == Some(handle);
        let (other, sign) = if is_first { (found.data.rigid_body2?, -1.0) } else { (found.data.rigid_body1?, 1.0) };
        (!context.engine.bodies[other].is_dynamic())
            .then_some((found.data.normal * sign, found.find_deepest_contact()?.dist))
    });
    let walls: SmallVec<[_; 4]> = walls.collect();
    walls
        .iter()
        .any(|(normal, gap)| walls.iter().any(|(other, more)| normal.dot(*other) < OPPOSED && gap + more < -GRAZE))
}

/// Whether it is a pendulum of one or two bodies, which nothing drives or touches. Rapier's joints would
/// drain its energy by the square of its turn in each substep.
fn swings_freely(context: &StepContext, island: &[RigidBodyHandle]) -> bool {
    let bodies = || island.iter().map(|&handle| (handle, &context.engine.bodies[handle]));
    let joints =
        || island.iter().flat_map(|&handle| context.engine.joints.attached_joints(handle)).map(|(.., joint)| joint);
    let swings = |(handle, body)| {
        let stride = Stride::of(context, handle, body);
        let swings_on = |rope: &ImpulseJoint| stride.travel > SWING * rope.data.limits[0].max;
        stride.turn > SWING
            || joints().filter(|joint| joint.data.coupled_axes.intersects(JointAxesMask::LIN_AXES)).any(swings_on)
    };
    island.len() <= 2
        && joints().all(|joint| joint.data.motor_axes.is_empty())
        && bodies().any(swings)
        && bodies().all(|(_, body)| Pressure::on(context, body).is_none())
}
