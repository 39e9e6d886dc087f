//! Taking a step again, in finer steps, for the bodies that rapier's did not serve.
//!
//! Rapier finds contacts once, and keeps their normals and levers through the step. That is right for what
//! rests, slides or moves slowly, which is most things. After each step, [`review`] picks out the rest:
//!
//! - A small island with a body that rolls, turns fast, was struck, or went into something is stepped again
//!   from the start by [`stepper`], from one contact to the next, and that answer replaces rapier's.
//!   A lone ball on one face takes the shorter way of [`roll`].
//! - A fast body in a large island is only swept. If it would go through something, it is stepped on from there. A link
//!   of a long chain seldom would, since rapier [looks ahead](super::look_ahead) for it.
//! - A body with `ccd` also meets the fast bodies of other islands, which it finds in [`traffic`].
//! - One that a load presses slowly into the scenery gets a [`backstop`].
//! - A sleeper that a touch woke has its fall taken back, by [`waking`].
//! - A body that nothing was near only has its rotation worked out exactly.
//!
//! Each choice is made from the island's own motion, so nothing else in the world changes its path, and
//! threads can share the work.

mod amounts;
mod backstop;
mod cannon;
mod cluster;
mod corrections;
mod findings;
mod freedoms;
mod island;
mod leg;
mod link;
mod mover;
mod obstacles;
mod plan;
mod review;
mod roll;
mod row;
mod sides;
mod solver;
mod stepper;
mod stride;
mod traffic;
mod waking;

use rapier3d::prelude::{RigidBody, RigidBodyHandle};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub(super) use self::backstop::{Backstop, SUNK};
use self::corrections::{Corrections, Ending};
pub(crate) use self::corrections::{FineContact, Path};
use self::findings::Findings;
use self::island::Island;
pub(crate) use self::island::Islands;
use self::leg::Motion;
pub(crate) use self::link::FOLLOWED_BIT;
use self::mover::{Mover, Role, motion_at};
pub(crate) use self::review::SLOW_ROLL;
use self::review::{Pressure, Reviewer};
use self::roll::Roll;
use self::stepper::Stepper;
use self::stride::Stride;
use self::traffic::Traffic;
use super::collide::widen;
use super::rotor::{LAGGING_TURN, Rotor};
use super::threads::Threads;
use super::{Engine, StepSettings};
use crate::EntityId;
use crate::math::Vector;

/// In radians: a body that turns more in a step may swing a long collider right through something.
const SWINGING_TURN: f32 = 0.1;
/// So many bodies to review, or islands to step, take about as long as waking a thread.
const LEAST_BODIES: usize = 64;
const LEAST_ISLANDS: usize = 12;

/// The engine straight after rapier's step.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<'a> {
    pub engine: &'a Engine,
    pub settings: StepSettings<'a>,
}

impl StepContext<'_> {
    fn dt(&self) -> f32 {
        (1.0 / self.settings.meta.tick_rate) as f32
    }

    /// `strained` holds a body of each joint that rapier left past a limit.
    pub fn retrace(
        &self,
        threads: &mut Threads,
        moving: &[RigidBodyHandle],
        strained: &[RigidBodyHandle],
        wants_paths: bool,
    ) -> Corrections {
        let traffic = &Traffic::of(self, moving);
        let reviewer = || Reviewer::new(self, traffic);
        let findings = threads.share_out(moving, LEAST_BODIES, |share| reviewer().review_bodies(share), Findings::with);
        let findings = findings.with(reviewer().review_targets()).with(reviewer().review_limits(strained));
        let findings = findings.sorted(self.engine);

        // Only a bullet reaches from one island into another.
        let has_bullets = !traffic.targets.is_empty() || findings.has_bullets(self.engine);
        let (apart, together) = findings.islands.split_at(if has_bullets { 0 } else { findings.islands.len() });
        let step = |share: &[Island]| self.step_each(share, traffic, &findings.strained);
        let mut found = threads.share_out(apart, LEAST_ISLANDS, step, Corrections::with);

        let mut stepper = Stepper::new(self, traffic);
        together.iter().for_each(|island| stepper.retrace(island));
        findings.diverted.iter().for_each(|&(handle, time)| stepper.divert_at(handle, time));
        stepper.run(&findings.strained);

        (found.retraced, found.crowded) = (findings.retraced, findings.crowded);
        found.endings.reserve(findings.free.len() + findings.rolls.len());
        found.contacts.reserve(findings.rolls.len());
        found.endings.extend(findings.free.into_iter().filter(|ending| !stepper.has_stepped(ending.handle)));
        for Roll { ending, contact } in
            findings.rolls.into_iter().filter(|roll| !stepper.has_pushed(roll.ending.handle))
        {
            found.endings.push(ending);
            found.retraced.push(contact.own.owner);
            found.contacts.push(contact);
        }
        stepper.finish(&mut found);
        found.retraced.sort();
        if wants_paths {
            found.paths = self.paths_of(moving, std::mem::take(&mut found.corners));
        }
        found
    }

    /// Steps islands that cannot meet, one after another.
    fn step_each(&self, islands: &[Island], traffic: &Traffic, strained: &[EntityId]) -> Corrections {
        let (mut stepper, mut found) = (Stepper::new(self, traffic), Corrections::default());
        for island in islands {
            stepper.retrace(island);
            stepper.run(strained);
            stepper.finish(&mut found);
        }
        found
    }

    fn paths_of(&self, moving: &[RigidBodyHandle], corners: Vec<Path>) -> Vec<Path> {
        let mut corners: FxHashMap<_, _> = corners.into_iter().collect();
        let mut paths: Vec<_> = moving.iter().filter_map(|&handle| self.path_from_start(handle)).collect();
        for (handle, path) in &mut paths {
            path.extend(corners.remove(handle).unwrap_or_default());
        }
        paths
    }

    /// The start of a body's path, if it moved or was driven far enough to pass right through something.
    pub fn path_from_start(&self, handle: RigidBodyHandle) -> Option<Path> {
        let stride = self.stride_of(handle);
        let may_pass =
            stride.travel > 0.5 * stride.extent.thickness || stride.turn > SWINGING_TURN || stride.extent.radius == 0.0;
        may_pass.then(|| (handle, smallvec![widen(&self.engine.tracks.of(handle).pose)]))
    }

    /// Whether [`Self::retrace`] needs to look at an awake dynamic body.
    #[inline]
    pub fn needs_review(&self, handle: RigidBodyHandle, body: &RigidBody) -> bool {
        if Stride::is_still(self, handle, body) {
            return body.is_ccd_enabled() && self.settings.has_driven_bodies;
        }
        let stride = Stride::of(self, handle, body);
        let is_served = if self.engine.tracks.of(handle).crowded_until > self.settings.number {
            stride.reach() < stride.leeway()
        } else {
            self.drifts_alone(handle, body, stride)
        };
        body.is_ccd_enabled() || !is_served
    }

    /// Whether it is near nothing, and too slow to hit anything or to need its rotation worked out.
    #[inline]
    fn drifts_alone(&self, handle: RigidBodyHandle, body: &RigidBody, stride: Stride) -> bool {
        stride.is_slow()
            && stride.extent.radius > 0.0
            && stride.turn < LAGGING_TURN
            && !body.gyroscopic_forces_enabled()
            && self.engine.pairs_of(handle).next().is_none()
            && !self.engine.is_jointed(handle)
    }

    /// Rapier's position and velocity, with an exact rotation if its own is not good enough.
    fn turned_freely(&self, handle: RigidBodyHandle, body: &RigidBody) -> Option<Ending> {
        let turn = Stride::of(self, handle, body).turn;
        // It has the gyroscopic term only if it may wobble.
        if turn == 0.0 || (turn < LAGGING_TURN && !body.gyroscopic_forces_enabled()) {
            return None;
        }
        let (track, dt) = (self.engine.tracks.of(handle), self.dt());
        let rotor = Rotor::of(body, track.tumbles);
        let start = motion_at(body, &track.pose, track.motion(self.settings.number));
        let (rotation, spin) = rotor.advance(start.rotation, start.spin, body.user_torque().as_dvec3(), dt.into());
        let (center, velocity) = (body.center_of_mass().as_dvec3(), body.linvel().as_dvec3());
        let spin = spin / f64::from(1.0 + dt * body.angular_damping());
        Some(Ending { handle, motion: Motion { center, rotation, velocity, spin } })
    }

    fn ending_of(&self, mover: &Mover, dt: f64) -> Option<Ending> {
        let (handle, body) = (mover.handle, mover.body);
        // What came near to things but met none ends exactly as if they had not been there.
        if !mover.was_pushed && mover.kept.is_none() {
            if mover.role == Role::Diverted {
                return None;
            } else if Pressure::on(self, body).is_none() {
                return self.turned_freely(handle, body);
            }
        }
        let mut motion =
            if mover.role == Role::Tied { motion_at(body, body.position(), [Vector::ZERO; 2]) } else { mover.at(dt) };
        [motion.velocity, motion.spin] = mover.kept.unwrap_or([motion.velocity, motion.spin]);
        Some(Ending { handle, motion: if mover.role == Role::Retraced { motion.damped(body, dt) } else { motion } })
    }
}
