//! One fine step of a cluster: out of any overlap, then the impacts, then the steady loads of the next leg.

use smallvec::SmallVec;

use super::cluster::Cluster;
use super::leg::{Leg, Motion, Turning};
use super::link::{Link, Phase};
use super::mover::Mover;
use super::row::{Row, SolverBodies};
use super::solver::solve;
use super::stepper::{MARGIN, MOST_STEPS, SLOP, Stepper};
use crate::engine::collide::{DQuat, DVec3};
use crate::engine::rotor::turned;

/// In radians: how far a body may turn on one set of contacts, and on one set of joint rows.
const CONTACT_TURN: f64 = 0.25;
const JOINT_TURN: f64 = 0.15;
/// In radians of its phase: how far a spring may swing in a leg.
const SPRING_SWING: f64 = 0.4;
/// In m/s: the fastest that an overlap is undone, as in rapier.
const EASE_OUT: f64 = 3.0;
/// How many times the stretch of a joint a bridge must rise by, as they are closed, to count as taut.
const TAUT: f64 = 8.0;
/// A hinge with limits and a motor has so many.
const ROWS_PER_JOINT: usize = 8;

pub(super) struct Plan {
    /// One for each member.
    pub legs: SmallVec<[Leg; 2]>,
    pub until: f64,
    /// Whether a contact or joint did anything.
    pub pushed: bool,
    pub settled: bool,
}

impl Cluster<'_> {
    fn each_member<'a, 'w>(&self, stepper: &'a Stepper<'w>) -> SmallVec<[(usize, &'a Mover<'w>); 4]> {
        let members = self.seats.iter().enumerate().filter(|(_, seat)| seat.is_member);
        members.filter_map(|(place, seat)| Some((place, &stepper.movers[seat.mover?]))).collect()
    }

    pub fn solve(&mut self, stepper: &Stepper, now: f64) -> Plan {
        let members = self.each_member(stepper);
        if self.points.is_empty() && self.links.is_empty() {
            let legs = members.iter().map(|&(seat, mover)| free_leg(stepper, mover, now, self.seats[seat].motion));
            return Plan { legs: legs.collect(), until: stepper.dt, pushed: false, settled: true };
        }
        let left = stepper.dt - now;
        let shifted = self.shift(&members, now, stepper);
        let time = self.longest_leg(&members, left, 1.0);
        let struck = self.strike(&members, time, stepper);

        let (start, mut time) = (self.bodies.clone(), self.longest_leg(&members, time, 1.0));
        let (settled, unloaded) = loop {
            let (settled, unloaded) = self.load(stepper, &members, &start, time);
            // The loads may have set it spinning.
            let shorter = self.longest_leg(&members, time, 2.0);
            if shorter == time || time < left / f64::from(MOST_STEPS) {
                break (settled, unloaded);
            }
            time = (shorter * time).sqrt().min(time / 2.0);
        };
        let turning = if self.links.is_empty() { Turning::OnContacts } else { Turning::OnJoints };
        let leg = |&(seat, _): &(usize, &Mover)| {
            let (from, to) = (&unloaded[seat], &self.bodies[seat]);
            let velocity = to.velocity.clamp_length_max(stepper.context.settings.meta.max_speed.into());
            Leg {
                acceleration: (velocity - from.velocity) / time,
                turning: turning((to.spin - from.spin) / time),
                ..Leg::coasting(now, self.motion(seat, &start))
            }
        };
        let pushed = shifted
            || !self.links.is_empty()
            || self.points.iter().any(|point| point.impact + point.load != DVec3::ZERO);
        let until = if time < left { now + time } else { stepper.dt };
        Plan { legs: members.iter().map(leg).collect(), until, pushed, settled: struck && settled }
    }

    /// The members, moved onto their joints at the end of the step.
    pub fn settle(&mut self, stepper: &Stepper) -> SmallVec<[Motion; 2]> {
        let members = self.each_member(stepper);
        self.shift(&members, stepper.dt, stepper);
        members.iter().map(|&(seat, _)| self.motion(seat, &self.bodies)).collect()
    }

    /// At most `time`, and short enough that no member turns, and no spring swings, more than `leeway` times what it should.
    fn longest_leg(&self, members: &[(usize, &Mover)], time: f64, leeway: f64) -> f64 {
        let turn = leeway * if self.links.is_empty() { CONTACT_TURN } else { JOINT_TURN };
        let rate = |&(seat, mover): &(usize, &Mover)| mover.tilt_rate(&self.motion(seat, &self.bodies));
        let swing = self.links.iter().map(|link| link.swing_rate(&self.bodies)).fold(0.0, f64::max);
        let for_turns = members.iter().map(rate).fold(0.0, f64::max) * time / turn;
        let steps = for_turns.max(swing * time / (leeway * SPRING_SWING)).ceil();
        if steps > 1.0 { time / steps } else { time }
    }

    fn motion(&self, seat: usize, bodies: &SolverBodies) -> Motion {
        Motion { velocity: bodies[seat].velocity, spin: bodies[seat].spin, ..self.seats[seat].motion }
    }

    pub(super) fn joint_rows(&self, phase: Phase, bodies: &SolverBodies) -> Vec<Row> {
        let mut rows = Vec::with_capacity(ROWS_PER_JOINT * self.links.len());
        self.links.iter().for_each(|link| link.add_rows(link, phase, bodies, &mut rows));
        rows
    }

    /// For a shift: each body's move in place of its velocity and spin. It undoes `most` metres of an overlap.
    fn moves(&mut self, phase: Phase, most: f64) -> SolverBodies {
        let mut moves = self.bodies.clone();
        moves.iter_mut().for_each(|body| (body.velocity, body.spin) = (DVec3::ZERO, DVec3::ZERO));
        for (rows, point) in self.contacts.iter_mut().zip(&self.points) {
            rows.restart((-point.gap).min(most));
        }
        let mut joints = self.joint_rows(phase, &moves);
        solve(&mut moves, &mut joints, &mut self.contacts, false);
        moves
    }

    /// Whether these moves would raise a bridge by far more than its joints are open. In rapier it hangs by their stretch, so it
    /// would drop back.
    fn lifts_span(&self, members: &[(usize, &Mover)], moves: &SolverBodies, stepper: &Stepper) -> bool {
        let planks = members.iter().filter(|(_, own)| own.is_jointed && stepper.context.engine.is_on_span(own.handle));
        let lifts = planks.map(|&(seat, plank)| -plank.acceleration.normalize_or_zero().dot(moves[seat].velocity));
        let stretch = || self.links.iter().map(Link::stretch).fold(0.0, f64::max);
        lifts.reduce(f64::max).is_some_and(|lift| lift > TAUT * stretch())
    }

    /// Moves the members out of overlaps and back onto their joints. Says whether it did.
    fn shift(&mut self, members: &[(usize, &Mover)], now: f64, stepper: &Stepper) -> bool {
        if self.links.is_empty() && self.points.iter().all(|point| point.gap > -SLOP) {
            return false;
        }
        // Never far enough to take a body's middle through anything.
        let reach = |mover: &Mover| {
            let elapsed = if mover.steps == 0 { stepper.dt } else { now - mover.leg.from };
            (EASE_OUT * elapsed).max(MARGIN).min(0.25 * f64::from(mover.extent.thickness).max(MARGIN))
        };
        let most = members.iter().map(|(_, mover)| reach(mover)).fold(f64::MAX, f64::min);
        let mut moves = self.moves(Phase::Shift(stepper.dt), most);
        // Settling, at the end of the step, is there to close joints.
        if now < stepper.dt && self.lifts_span(members, &moves, stepper) {
            moves = self.moves(Phase::ShiftTaut(stepper.dt), most);
        }
        let excess = |&(seat, mover): &(usize, &Mover)| {
            let bearable = 0.5 * f64::from(mover.extent.thickness).max(MARGIN);
            (moves[seat].velocity.length() / bearable).max(moves[seat].spin.length() / CONTACT_TURN)
        };
        let share = members.iter().map(excess).fold(1.0, f64::max).recip();
        for (rows, point) in self.contacts.iter().zip(&mut self.points) {
            point.gap += rows.normal.speed(&moves) * share;
        }
        for &(seat, mover) in members {
            let motion = &mut self.seats[seat].motion;
            motion.center += moves[seat].velocity * share;
            // Its spin turns with it, which keeps its energy.
            let (turn, body) = (turned(DQuat::IDENTITY, moves[seat].spin * share), &mut self.bodies[seat]);
            motion.rotation = turn * motion.rotation;
            (body.center, body.spin) = (motion.center, turn * body.spin);
            body.inverse_inertia = mover.rotor.inverse_inertia(motion.rotation);
            // A leg that cut into a curved floor was spared a climb, which it pays for now. Rapier's springs gave it nothing.
            let was_on_legs = mover.steps > 0 || stepper.context.engine.was_retraced(mover.id);
            let climb = -mover.acceleration.dot(moves[seat].velocity * share);
            if self.links.is_empty() && was_on_legs && climb > 0.0 {
                let turning = mover.rotor.energy(motion.rotation, body.spin) / f64::from(mover.body.mass());
                let kept = (1.0 - climb / (0.5 * body.velocity.length_squared() + turning)).max(0.0).sqrt();
                (body.velocity, body.spin) = (body.velocity * kept, body.spin * kept);
            }
            for link in &mut self.links {
                if let Some(end) = link.bodies.iter().position(|&end| end == seat) {
                    link.poses[end] = motion.pose(mover.offset);
                }
            }
        }
        self.contacts.iter_mut().for_each(|rows| rows.update_inertia(&self.bodies));
        true
    }

    /// Stops all that is closing, and then gives back the share of those impulses that bounces.
    fn strike(&mut self, members: &[(usize, &Mover)], time: f64, stepper: &Stepper) -> bool {
        // What a tick or two of falling would give is settling, not an impact.
        let pull = members.iter().map(|(_, mover)| mover.acceleration.length()).fold(0.0, f64::max);
        let settling = 2.0 * pull * stepper.dt + 1e-3;
        self.pass_hit_along(settling, time);
        let bounces = |point: &super::cluster::Point| point.restitution > 0.0 && point.closing > settling;
        for (rows, point) in self.contacts.iter_mut().zip(&self.points) {
            rows.restart(if bounces(point) { 0.0 } else { -point.gap.max(0.0) / time });
        }
        // A body in flight travels with its lead, so that is part of what bounces.
        let is_in_flight = self.links.is_empty() && self.points.iter().all(bounces);
        let lead = |mover: &Mover| if is_in_flight { stepper.lead(mover.acceleration) } else { DVec3::ZERO };
        members.iter().for_each(|&(seat, mover)| self.bodies[seat].velocity += lead(mover));
        let mut joints = self.joint_rows(Phase::Impact(time), &self.bodies);
        let settled = solve(&mut self.bodies, &mut joints, &mut self.contacts, true);
        for (rows, point) in self.contacts.iter().zip(&mut self.points) {
            point.impact += rows.impulse();
        }
        if settled && self.points.iter().any(bounces) {
            // Iteration leaves some points a little too hard hit, which thousands of bounces would add up.
            let (mut excess, mut work) = (0.0, 0.0);
            for (rows, point) in self.contacts.iter().zip(&self.points) {
                excess += rows.normal.impulse * rows.normal.speed(&self.bodies);
                work += rows.normal.impulse * (rows.normal.speed(&self.bodies) + point.closing);
            }
            let share = if excess > 0.0 && work > 0.0 { (1.0 - 2.0 * excess / work).max(0.0) } else { 1.0 };
            for (rows, point) in self.contacts.iter_mut().zip(&self.points) {
                let bounce = share * point.restitution * rows.normal.impulse;
                rows.restart(rows.normal.target);
                rows.normal.bounds[0] = bounce;
            }
            joints.iter_mut().for_each(|row| row.impulse = 0.0);
            solve(&mut self.bodies, &mut joints, &mut self.contacts, true);
            for (rows, point) in self.contacts.iter().zip(&mut self.points) {
                point.impact += rows.impulse();
            }
        }
        for &(seat, mover) in members {
            let velocity = &mut self.bodies[seat].velocity;
            *velocity = (*velocity - lead(mover)).clamp_length_max(stepper.context.settings.meta.max_speed.into());
        }
        settled
    }

    /// Finds the velocities after a leg of this length. Returns whether they settled, and what they would be with no loads.
    fn load(
        &mut self,
        stepper: &Stepper,
        members: &[(usize, &Mover)],
        start: &SolverBodies,
        time: f64,
    ) -> (bool, SolverBodies) {
        self.bodies.clone_from(start);
        for (rows, point) in self.contacts.iter_mut().zip(&self.points) {
            // What is leaving may fall back as far.
            rows.restart(-point.gap.max(0.0) / time - rows.normal.speed(start).max(0.0));
            // By the end of the leg it is on a part of a turning deck that moves otherwise. Lagging behind that, it would creep outwards.
            for (deck, rider, sign) in [(point.seats[0], point.seats[1], 1.0), (point.seats[1], point.seats[0], -1.0)] {
                if !self.seats[deck].is_member && start[deck].spin != DVec3::ZERO {
                    let travel = (start[rider].velocity - start[deck].velocity) * time;
                    rows.convey(point.conveyed + start[deck].spin.cross(travel) * sign);
                }
            }
        }
        let (mut joints, mut halfway) = (Vec::new(), Vec::new());
        if !self.links.is_empty() {
            joints = self.joint_rows_halfway(stepper, time);
            let contacts = self.points.iter().zip(&self.contacts);
            halfway.extend(contacts.map(|(point, rows)| point.rows_halfway(rows, [start, &self.bodies], time)));
        }
        let contacts = if self.links.is_empty() { &mut self.contacts[..] } else { &mut halfway };
        let unloaded = self.bodies.clone();
        for &(seat, mover) in members {
            let body = &mut self.bodies[seat];
            body.velocity += mover.acceleration * time;
            body.spin += body.inverse_inertia * mover.torque * time;
        }
        let settled = solve(&mut self.bodies, &mut joints, contacts, true);
        for (rows, point) in contacts.iter().zip(&mut self.points) {
            point.load = rows.impulse() / time;
        }
        (settled, unloaded)
    }

    /// Lets the bodies coast to the middle of the leg, and returns their joints' rows there.
    fn joint_rows_halfway(&mut self, stepper: &Stepper, time: f64) -> Vec<Row> {
        let mut poses = SmallVec::<[_; 4]>::new();
        for seat in 0..self.seats.len() {
            let mover = self.seats[seat].mover.map(|mover| &stepper.movers[mover]);
            poses.push(mover.map(|mover| {
                let motion = Leg::coasting(0.0, self.motion(seat, &self.bodies)).at(time / 2.0, &mover.rotor);
                let body = &mut self.bodies[seat];
                (body.center, body.spin) = (motion.center, motion.spin);
                if self.seats[seat].is_member {
                    body.inverse_inertia = mover.rotor.inverse_inertia(motion.rotation);
                }
                motion.pose(mover.offset)
            }));
        }
        self.contacts.iter_mut().for_each(|rows| rows.update_inertia(&self.bodies));
        let mut rows = Vec::with_capacity(ROWS_PER_JOINT * self.links.len());
        for link in &self.links {
            let halfway = Link { poses: [0, 1].map(|end| poses[link.bodies[end]].unwrap_or(link.poses[end])), ..*link };
            link.add_rows(&halfway, Phase::Load(time), &self.bodies, &mut rows);
        }
        rows
    }
}

/// The rest of the step for a body that touches nothing, along the very path that rapier would take it.
fn free_leg(stepper: &Stepper, mover: &Mover, now: f64, start: Motion) -> Leg {
    let (meta, left) = (&stepper.context.settings.meta, stepper.dt - now);
    let end_velocity = (start.velocity + mover.acceleration * left).clamp_length_max(meta.max_speed.into());
    let acceleration = (end_velocity - start.velocity) / left;
    Leg {
        acceleration,
        lead: stepper.lead(acceleration),
        turning: Turning::Free(mover.torque),
        ..Leg::coasting(now, start)
    }
}
