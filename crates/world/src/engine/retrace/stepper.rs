//! The finer steps. Each body has a clock of its own, and the one that is furthest behind goes next.
//!
//! At the end of a leg, a body and all that it touches get their impulses together and set out on new
//! legs, each of which lasts until something is in its way. So the cost goes by what happens, not by speed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::RigidBodyHandle;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::island::Islands;
use super::leg::Leg;
use super::mover::{Mover, Role, motion_at};
use super::obstacles::leg_bounds;
use super::traffic::Traffic;
use super::{Corrections, FineContact, StepContext};
use crate::EntityId;
use crate::engine::ColliderKey;
use crate::engine::collide::{DVec3, Tolerance};
use crate::engine::scenery::upsert_leaves;

/// For one body in one tick. Past this it waits where it is for the next tick, and that is counted.
pub(super) const MOST_STEPS: u32 = 1024;
/// Each takes out some of what the last leg of a violent step left. Most need three.
const MOST_SETTLING_ROUNDS: usize = 64;
/// In metres or radians: a cluster that a round moves by less is on its joints.
const SETTLED: f64 = 1e-4;
/// In metres: a sweep stops this far short.
const TOUCH: f64 = 5e-5;
/// In metres: what is this near is in contact.
pub(super) const MARGIN: f64 = 2e-4;
/// In metres: an overlap that is left alone.
pub(super) const SLOP: f64 = MARGIN / 4.0;
/// A pass that goes no deeper than this share of a body's thickness is a miss.
const GRAZE: f64 = 0.01;

/// For the sweep of a body that has taken so many steps in this tick. One that keeps being stopped is let further
/// in, up to a safe share of its thickness.
pub(super) fn tolerance_for(thickness: f64, steps: u32) -> Tolerance {
    let graze = (MARGIN.max(GRAZE * thickness) * f64::from(1 + steps / 8)).min(0.25 * thickness);
    Tolerance { touch: TOUCH, graze: graze.max(TOUCH) }
}

pub(super) struct Stepper<'w> {
    pub context: &'w StepContext<'w>,
    pub traffic: &'w Traffic,
    pub dt: f64,
    pub movers: Vec<Mover<'w>>,
    mover_of: FxHashMap<RigidBodyHandle, usize>,
    known_islands: Islands,
    /// Lists of movers.
    pub islands: Vec<SmallVec<[usize; 2]>>,
    /// The legs of the movers that are stepped here, and of the traffic's targets, if one of them is a bullet.
    pub legs: Option<Bvh>,
    /// The bits of when each leg ends. Ties go by creation order.
    queue: BinaryHeap<Reverse<(u64, EntityId, usize)>>,
    contacts: BTreeMap<(ColliderKey, ColliderKey), FineContact>,
}

impl<'w> Stepper<'w> {
    pub fn new(context: &'w StepContext<'w>, traffic: &'w Traffic) -> Self {
        Self {
            context,
            traffic,
            dt: context.dt().into(),
            movers: Vec::new(),
            mover_of: FxHashMap::default(),
            known_islands: Islands::default(),
            islands: Vec::new(),
            legs: None,
            queue: BinaryHeap::new(),
            contacts: BTreeMap::new(),
        }
    }

    pub fn mover_for(&mut self, handle: RigidBodyHandle) -> usize {
        *self.mover_of.entry(handle).or_insert_with(|| {
            self.movers.push(Mover::following(self.context, handle));
            self.movers.len() - 1
        })
    }

    /// How much faster than its velocity a free body travels in rapier, whose substeps move at the velocity that they end with.
    pub fn lead(&self, acceleration: DVec3) -> DVec3 {
        acceleration * (0.5 * self.dt / self.context.settings.meta.substeps as f64)
    }

    /// Whether a body has taken a step here.
    pub fn has_stepped(&self, handle: RigidBodyHandle) -> bool {
        self.mover_of.get(&handle).is_some_and(|&index| self.movers[index].steps > 0)
    }

    /// Whether a contact or joint here has taken a body off its path.
    pub fn has_pushed(&self, handle: RigidBodyHandle) -> bool {
        self.mover_of.get(&handle).is_some_and(|&index| self.movers[index].was_pushed)
    }

    fn form_island(&mut self, bodies: &[RigidBodyHandle]) -> SmallVec<[usize; 2]> {
        let members: SmallVec<[usize; 2]> = bodies.iter().map(|&handle| self.mover_for(handle)).collect();
        for &index in &members {
            self.movers[index].island = Some(self.islands.len());
        }
        self.islands.push(members.clone());
        members
    }

    fn schedule(&mut self, index: usize, time: f64) {
        if time < self.dt {
            self.queue.push(Reverse((time.to_bits(), self.movers[index].id, index)));
        }
    }

    /// Has an island's whole step taken again.
    pub fn retrace(&mut self, island: &[RigidBodyHandle]) {
        for index in self.form_island(island) {
            let mover = &mut self.movers[index];
            let track = self.context.engine.tracks.of(mover.handle);
            let start = motion_at(mover.body, &track.pose, track.motion(self.context.settings.number));
            mover.take_over(self.context, Role::Retraced, 0.0, start);
            self.schedule(index, 0.0);
        }
    }

    /// Has a body leave rapier's path at a time.
    pub fn divert_at(&mut self, handle: RigidBodyHandle, time: f64) {
        let index = self.mover_for(handle);
        self.movers[index].until = time;
        self.movers[index].was_pushed = true;
        self.schedule(index, time);
    }

    /// Takes over a body that follows rapier's path, with its island if that is small.
    pub fn divert(&mut self, first: usize, now: f64) {
        let Mover { handle, extent, .. } = self.movers[first];
        let island = match extent.is_bouncing_ball() {
            true => self.known_islands.around_ball(self.context.engine, handle),
            false => self.known_islands.around(self.context.engine, handle),
        };
        // Otherwise its own path goes through something. A body that can give way must not tear it from a long chain.
        let was_struck = self.movers[first].until == self.dt
            || self.context.stride_of(handle).is_slow()
            || (self.context.engine.looks_ahead(handle) && !self.is_at_scenery(first, now));
        if island.is_none() && self.movers[first].is_jointed && was_struck {
            return self.movers[first].tie(self.context);
        }
        for index in island.map_or(SmallVec::from_elem(first, 1), |island| self.form_island(&island)) {
            let mover = &mut self.movers[index];
            let mut start = mover.at(now);
            // A mechanism may have come to its stop by the end of the step, and was still moving now.
            if !mover.is_jointed || mover.island.is_none() {
                (start.velocity, start.spin) = (mover.body.linvel().as_dvec3(), mover.body.angvel().as_dvec3());
            }
            mover.take_over(self.context, Role::Diverted, now, start);
            self.schedule(index, now);
        }
    }

    fn is_at_scenery(&self, index: usize, now: f64) -> bool {
        let region = self.movers[index].region(now, now, MARGIN);
        self.context.engine.scenery.near(&region, &self.context.engine.colliders).next().is_some()
    }

    /// When a body, on rapier's path, first goes deeper into something than `graze` metres.
    /// It forgets all other bodies.
    pub fn breach(&mut self, handle: RigidBodyHandle, graze: f64) -> Option<f64> {
        self.clear();
        let index = self.mover_for(handle);
        self.movers[index].find_parts(self.context);
        self.first_block(index, [0.0, self.dt], Tolerance { touch: TOUCH, graze }, |_| false)
    }

    /// When something is first in a mover's way, however many sweeps that takes.
    fn first_block(
        &mut self,
        index: usize,
        [mut from, to]: [f64; 2],
        tolerance: Tolerance,
        skips: impl Fn(usize) -> bool,
    ) -> Option<f64> {
        // The path turns by half a turn at most, so this ends soon.
        while from < to {
            let clear = self.sweep_leg(index, [from, to], tolerance, &skips);
            if clear.is_blocked {
                return Some(clear.until);
            }
            from = clear.until.max(from + 1e-3 * self.dt);
        }
        None
    }

    /// Steps all that it was given. `strained` is sorted, and those of its bodies are put back within their joints' limits.
    pub fn run(&mut self, strained: &[EntityId]) {
        // So far all are to be stepped.
        for &target in &self.traffic.targets {
            self.mover_for(target);
        }
        if self.movers.iter().any(|mover| mover.is_bullet) {
            let leaves = (0..).zip(self.movers.iter().map(|mover| leg_bounds(mover, 0.0, self.dt))).collect();
            upsert_leaves(self.legs.insert(Bvh::new()), leaves);
        }
        while let Some(Reverse((time, _, index))) = self.queue.pop() {
            let now = f64::from_bits(time);
            // A leg that was cut short has left its end in the queue.
            if self.movers[index].until == now {
                if self.movers[index].role == Role::Follows {
                    self.divert(index, now);
                }
                self.step(index, now);
            }
        }
        for index in 0..self.movers.len() {
            if strained.binary_search(&self.movers[index].id).is_ok() {
                _ = (0..MOST_SETTLING_ROUNDS).any(|_| self.settle(index) < SETTLED);
            }
        }
    }

    /// Hands over what it found, and is ready for other bodies.
    pub fn finish(&mut self, found: &mut Corrections) {
        for mover in self.movers.iter_mut().filter(|mover| mover.role != Role::Follows) {
            found.endings.extend(self.context.ending_of(mover, self.dt));
            found.unfinished += u64::from(mover.is_waiting());
            found.corners.push((mover.handle, std::mem::take(&mut mover.corners)));
        }
        found.contacts.extend(std::mem::take(&mut self.contacts).into_values());
        self.clear();
    }

    fn clear(&mut self) {
        self.movers.clear();
        self.mover_of.clear();
        self.islands.clear();
        self.legs = None;
    }

    /// Moves a cluster back onto its joints and within their limits, as it ends the step. Returns the largest move.
    fn settle(&mut self, first: usize) -> f64 {
        let (mut cluster, mut largest) = (self.gather(first, self.dt), 0.0_f64);
        for (index, motion) in cluster.members().into_iter().zip(cluster.settle(self)) {
            let before = self.movers[index].at(self.dt);
            let turn = 2.0 * (motion.rotation * before.rotation.inverse()).xyz().length();
            largest = largest.max(motion.center.distance(before.center)).max(turn);
            self.movers[index].leg = Leg::coasting(self.dt, motion);
        }
        largest
    }

    fn step(&mut self, first: usize, now: f64) {
        let mut cluster = self.gather(first, now);
        let plan = cluster.solve(self, now);
        let (mut members, outruns) = (cluster.members(), cluster.outruns_tied(self));
        for (&index, leg) in members.iter().zip(&plan.legs) {
            let mover = &mut self.movers[index];
            if mover.role == Role::Tied {
                mover.kept = Some([leg.start.velocity, leg.start.spin]);
                continue;
            }
            mover.corners.push(leg.start.pose(mover.offset));
            mover.leg = *leg;
            mover.until = plan.until;
            mover.steps += 1;
            mover.was_pushed |= plan.pushed;
        }
        members.retain(|index| self.movers[*index].role != Role::Tied);
        if let Some(velocity) = outruns {
            cluster.record(0.0, &mut self.contacts);
            return members.into_iter().for_each(|index| self.movers[index].wait(velocity, self.dt));
        }
        let mut until = plan.until;
        for &index in &members {
            let tolerance = tolerance_for(self.movers[index].extent.thickness.into(), self.movers[index].steps);
            let is_crushing = |other: usize| !plan.settled && cluster.touches(other);
            until = match cluster.links.is_empty() {
                true => self.sweep_leg(index, [now, until], tolerance, is_crushing).until,
                // Parts of a joined leg lie on a chord, so that one which is cut short loses speed.
                false => self.first_block(index, [now, until], tolerance, is_crushing).unwrap_or(until),
            };
        }
        cluster.record(until - now, &mut self.contacts);
        for index in members {
            self.set_out(index, now, until);
        }
    }

    fn set_out(&mut self, index: usize, now: f64, until: f64) {
        let mover = &mut self.movers[index];
        mover.until = until.max(now.next_up());
        if mover.steps >= MOST_STEPS {
            mover.wait(DVec3::ZERO, self.dt);
        }
        if let Some(legs) = &mut self.legs {
            legs.reinsert_or_update_with_change_detection(leg_bounds(mover, now, mover.until), index as u32, 0.0);
        }
        self.schedule(index, self.movers[index].until);
    }
}
