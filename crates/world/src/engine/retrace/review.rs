//! Judging rapier's step: which bodies it cannot have served with the contacts found at its start.
//!
//! Finer steps cost several times rapier's, so a body that merely tumbles along, by less than its own
//! thickness in a step, keeps rapier's answer. It may end a little way into something, but never through it.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, RigidBody, RigidBodyHandle};
use smallvec::SmallVec;

use super::StepContext;
use super::findings::Findings;
use super::island::{Island, Islands};
use super::mover::acceleration_of;
use super::stepper::{MARGIN, Stepper};
use super::stride::Stride;
use super::traffic::Traffic;
use crate::engine::owner_of;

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
/// How many times as deep as other bodies a link that looks ahead may go, which is still short of its middle.
const MORE_LEEWAY: f32 = 1.6;
/// In radians: a wheel on a joint that rolls less in a step sinks by under a millimetre.
pub(crate) const SLOW_ROLL: f32 = 0.1;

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

/// What it finds for a body does not depend on which others it has seen.
pub(super) struct Reviewer<'w> {
    context: &'w StepContext<'w>,
    /// The small islands that it has given are judged.
    islands: Islands,
    /// Those that it has given are among the findings.
    islands_in_need: Islands,
    /// Only for sweeps along rapier's path.
    sweeper: Stepper<'w>,
    found: Findings,
}

impl<'w> Reviewer<'w> {
    pub fn new(context: &'w StepContext<'w>, traffic: &'w Traffic) -> Self {
        Self {
            context,
            islands: Islands::default(),
            islands_in_need: Islands::default(),
            sweeper: Stepper::new(context, traffic),
            found: Findings::default(),
        }
    }

    /// Given a body of each joint that ended past its limits.
    pub fn review_limits(mut self, strained: &[RigidBodyHandle]) -> Findings {
        for &handle in strained {
            if !self.islands_in_need.has_given(handle) && self.retrace_in_need(handle) {
                self.note_strained(handle);
            }
        }
        self.found
    }

    /// Those that a fast body would pass through leave rapier's path as they are hit.
    pub fn review_targets(mut self) -> Findings {
        for &handle in &self.sweeper.traffic.targets {
            let hit = self.sweeper.breach(handle, self.context.stride_of(handle).leeway().into());
            self.found.diverted.extend(hit.map(|time| (handle, time)));
        }
        self.found
    }

    pub fn review_bodies(mut self, moving: &[RigidBodyHandle]) -> Findings {
        moving.iter().for_each(|&handle| self.review(handle));
        self.found
    }

    /// Has a body's island stepped again, unless it is too large even for that.
    fn retrace_in_need(&mut self, handle: RigidBodyHandle) -> bool {
        self.found.retrace(&mut self.islands_in_need, Islands::around_in_need, self.context.engine, handle)
    }

    fn note_strained(&mut self, handle: RigidBodyHandle) {
        self.found.strained.push(owner_of(&self.context.engine.bodies[handle]));
    }

    fn review(&mut self, handle: RigidBodyHandle) {
        let (context, body) = (self.context, &self.context.engine.bodies[handle]);
        let (track, stride) = (context.engine.tracks.of(handle), Stride::of(context, handle, body));
        if track.crowded_until > context.settings.number || track.is_in_heap {
            return self.review_in_crowd(handle, stride);
        }
        // A ball that bounces meets the dynamic bodies on its way, as a bullet does, since how deep it got into one
        // would decide where both go.
        let is_heading_in = stride.extent.is_bouncing_ball()
            && !stride.is_slow()
            && context.has_company(handle)
            && !is_crushed(context, handle);
        let mut retrace =
            || self.found.retrace(&mut self.islands_in_need, Islands::around_ball, context.engine, handle);
        if (is_heading_in && retrace()) || self.islands.has_given(handle) {
            return;
        }
        if let Some(roll) = (stride.extent.is_ball && stride.rolls()).then(|| context.roll(handle, body)).flatten() {
            return self.found.rolls.push(roll);
        }
        match self.islands.around(context.engine, handle) {
            Some(island) => self.review_island(island),
            None => {
                self.review_in_crowd(handle, stride);
                self.found.crowded.push(handle);
            }
        }
    }

    /// For a body of a large island.
    fn review_in_crowd(&mut self, handle: RigidBodyHandle, stride: Stride) {
        let Some(time) = self.guard(handle, stride) else { return };
        // Stopped alone, it would be torn from its joints.
        if self.context.engine.is_jointed(handle)
            && !self.context.engine.looks_ahead(handle)
            && self.retrace_in_need(handle)
        {
            self.note_strained(handle);
        } else {
            self.found.diverted.push((handle, time));
        }
    }

    /// For a small one.
    fn review_island(&mut self, island: Island) {
        let engine = self.context.engine;
        if island.iter().any(|&member| engine.is_jointed(member)) {
            return self.review_jointed(island);
        }
        let (first, body) = (island[0], &engine.bodies[island[0]]);
        let pressure = Pressure::on(self.context, body);
        let is_free = island.len() == 1 && pressure.is_none();
        let is_in_doubt = if is_free { self.may_have_hit(first) } else { self.any_has_slipped(&island, pressure) };
        if is_in_doubt {
            self.found.islands.push(island);
        } else if is_free {
            self.found.free.extend(self.context.turned_freely(first, body));
        }
    }

    fn review_jointed(&mut self, island: Island) {
        if !(swings_freely(self.context, &island) || island.iter().any(|&member| self.may_have_strayed(member))) {
            return;
        }
        // A limb may reach a ball joint's limits from any side within a leg, and its neighbours theirs.
        let is_limited_ball = |data: &GenericJoint| {
            data.locked_axes == JointAxesMask::LOCKED_SPHERICAL_AXES && !data.limit_axes.is_empty()
        };
        let joints = &self.context.engine.joints;
        let is_limb =
            |&member: &RigidBodyHandle| joints.attached_joints(member).any(|(.., joint)| is_limited_ball(&joint.data));
        if let Some(limb) = island.iter().copied().find(is_limb) {
            self.note_strained(limb);
        }
        self.found.islands.push(island);
    }

    /// For an island with no joints, given what pressed on its first body.
    fn any_has_slipped(&mut self, island: &[RigidBodyHandle], on_first: Option<Pressure>) -> bool {
        let context = self.context;
        let on_others = island[1..].iter().map(|&member| Pressure::on(context, &context.engine.bodies[member]));
        let mut pressed = island.iter().zip(std::iter::once(on_first).chain(on_others));
        pressed.any(|(&member, pressure)| self.may_have_slipped(member, pressure, island))
            && (!island.iter().any(|&member| is_crushed(context, member))
                || island.iter().any(|&member| self.guard(member, context.stride_of(member)).is_some()))
    }

    /// For a body in flight.
    fn may_have_hit(&mut self, handle: RigidBodyHandle) -> bool {
        let stride = self.context.stride_of(handle);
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
    fn may_have_slipped(
        &mut self,
        handle: RigidBodyHandle,
        pressure: Option<Pressure>,
        island: &[RigidBodyHandle],
    ) -> bool {
        let (context, body) = (self.context, &self.context.engine.bodies[handle]);
        let stride = Stride::of(context, handle, body);
        if stride.tilts_fast() || (body.is_ccd_enabled() && !stride.is_slow()) {
            return true;
        }
        if let Some(pressure) = pressure {
            let [velocity, _] = context.engine.tracks.of(handle).motion(context.settings.number);
            let was_struck =
                body.linvel().distance(velocity) > acceleration_of(context, body).length() * context.dt() + IMPACT;
            let is_steady = |&member: &RigidBodyHandle| context.stride_of(member).is_steady();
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
        let stride = self.context.stride_of(handle);
        stride.turn > JOINT_TURN || (stride.turn > SLOW_ROLL && stride.rolls()) || self.is_breaching(handle, stride)
    }

    /// Whether rapier's path takes a body of a small island too far into something.
    fn is_breaching(&mut self, handle: RigidBodyHandle, stride: Stride) -> bool {
        let is_bullet = self.context.engine.bodies[handle].is_ccd_enabled();
        if is_bullet || (!stride.is_slow() && (stride.is_swift() || stride.extent.bounces)) {
            return self.sweeper.breach(handle, GRAZE.min(0.25 * stride.extent.thickness).max(GUESS).into()).is_some();
        }
        self.guard(handle, stride).is_some()
    }

    /// In metres: how deep the last guard lets it go.
    fn leeway_of(&self, handle: RigidBodyHandle, stride: Stride) -> f32 {
        stride.leeway() * if self.context.engine.looks_ahead(handle) { MORE_LEEWAY } else { 1.0 }
    }

    /// The last guard: the time at which rapier's path is about to take it through something.
    fn guard(&mut self, handle: RigidBodyHandle, stride: Stride) -> Option<f64> {
        let (body, graze) = (&self.context.engine.bodies[handle], self.leeway_of(handle, stride));
        let is_exposed = stride.is_swift() || body.is_ccd_enabled();
        if !is_exposed && (stride.reach() < graze || self.context.keeps_its_core_clear(handle, body)) {
            return None;
        }
        self.sweeper.breach(handle, graze.into())
    }
}

/// Whether scenery squeezes it from two sides, so that the finer steps would find no answer. Its backstops do.
fn is_crushed(context: &StepContext, handle: RigidBodyHandle) -> bool {
    let walls = context.engine.touches_of(handle).filter(|&(other, ..)| !context.engine.bodies[other].is_dynamic());
    let walls = walls.filter_map(|(_, normal, found)| Some((normal, found.find_deepest_contact()?.dist)));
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
