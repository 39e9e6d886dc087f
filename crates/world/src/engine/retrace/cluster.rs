//! Gathering the bodies that touch or are joined at one moment, and the rows between them.

use std::collections::BTreeMap;

use rapier3d::prelude::RigidBodyHandle;
use smallvec::{SmallVec, smallvec};

use super::FineContact;
use super::leg::Motion;
use super::link::Link;
use super::mover::{Part, Role};
use super::obstacles::Obstacle;
use super::row::{ContactRows, SolverBodies, SolverBody};
use super::sides::Sides;
use super::stepper::{MARGIN, Stepper};
use crate::engine::ColliderKey;
use crate::engine::Redundant;
use crate::engine::collide::{DPose3, DQuat, DVec3, Patches, Reach, Seam, find_patches};
use crate::engine::rotor::turned;
use crate::engine::scenery::Meeting;

/// Only patches in one plane are merged: at speed, a slightly wrong normal is a bump.
const MERGE: f64 = 1.0 - 1e-7;

/// A body of a cluster.
pub(super) struct Seat {
    /// `None` for all that is static.
    pub mover: Option<usize>,
    pub motion: Motion,
    /// It gets a new leg. The others only bear on it.
    pub is_member: bool,
}

/// What is known of a contact point besides its rows. The normal points from the first collider to the second.
pub(super) struct Point {
    keys: [ColliderKey; 2],
    pub seats: [usize; 2],
    at: DVec3,
    normal: DVec3,
    /// From each body's centre.
    arms: [DVec3; 2],
    /// Whether each side is curved, so that the contact moves over it as it turns.
    is_curved: [bool; 2],
    pub gap: f64,
    /// The velocity of the second against the first at which it does not slip.
    pub conveyed: DVec3,
    pub restitution: f64,
    /// How many of its two sides are balls that are free to bounce.
    pub bouncing_balls: usize,
    /// In m/s: as the bodies are about to be stopped together, and the most at any time.
    pub closing: f64,
    pub hardest: f64,
    /// On the second body: in N·s at once, and in newtons through the leg.
    pub impact: DVec3,
    pub load: DVec3,
}

impl Point {
    /// Its rows in the middle of a leg, as the joints' are, if both its bodies turn. Otherwise parts that go round together would
    /// seem to close on each other. `rows` and `start` are those of the leg's start.
    pub fn rows_halfway(&self, rows: &ContactRows, [start, halfway]: [&[SolverBody]; 2], time: f64) -> ContactRows {
        let turns = self.seats.map(|seat| start[seat].spin * (time / 2.0));
        let shared = turns[usize::from(turns[1].length_squared() < turns[0].length_squared())];
        let are_meshed = self.is_curved == [true; 2] && turns[0].dot(turns[1]) < 0.0;
        if shared == DVec3::ZERO || are_meshed || self.seats.iter().any(|&seat| start[seat].mass == 0.0) {
            return rows.clone();
        }
        // One point for both, so that it cannot turn the whole. It goes with a curved side, or else with the smaller.
        let rank = |side: usize| (!self.is_curved[side], self.arms[side].length_squared());
        let (lead, rotation) = (usize::from(rank(1) < rank(0)), turned(DQuat::IDENTITY, shared));
        // What a curved side turns more than the other is rolling.
        let turn = if self.is_curved[lead] { shared } else { turns[lead] };
        let at = halfway[self.seats[lead]].center + turned(DQuat::IDENTITY, turn) * self.arms[lead];
        let arms = self.seats.map(|seat| at - halfway[seat].center);
        let slip = |all: &[SolverBody], arms: [DVec3; 2]| {
            let [first, second] = [0, 1].map(|side| all[self.seats[side]].velocity_at(arms[side]));
            second - first
        };
        let drift = slip(halfway, arms) - rotation * slip(start, self.arms);
        let mut moved = ContactRows::new(halfway, self.seats, [at; 2], rotation * self.normal, rows.friction);
        moved.restart(rows.normal.target - drift.dot(moved.normal.push));
        moved.convey(rotation * self.conveyed - drift);
        moved
    }
}

pub(super) struct Cluster<'w> {
    pub seats: SmallVec<[Seat; 4]>,
    /// One for each seat.
    pub bodies: SolverBodies,
    pub points: SmallVec<[Point; 4]>,
    /// One for each point.
    pub contacts: SmallVec<[ContactRows; 4]>,
    pub links: Vec<Link<'w>>,
}

impl Cluster<'_> {
    pub fn members(&self) -> SmallVec<[usize; 4]> {
        self.seats.iter().filter(|seat| seat.is_member).filter_map(|seat| seat.mover).collect()
    }

    pub fn touches(&self, mover: usize) -> bool {
        self.seats.iter().any(|seat| seat.mover == Some(mover))
    }

    /// Once it is solved: if a body is still closing on the path of a tied one, the velocity of that path there.
    pub fn outruns_tied(&self, stepper: &Stepper) -> Option<DVec3> {
        let tied = |seat: usize| Some(&stepper.movers[self.seats[seat].mover?]).filter(|own| own.role == Role::Tied);
        self.points.iter().find_map(|point| {
            let [first, second] = point.seats.map(tied);
            let (side, path) = first.map(|own| (0, own.leg.start)).xor(second.map(|own| (1, own.leg.start)))?;
            let (seat, away) = (point.seats[1 - side], if side == 0 { point.normal } else { -point.normal });
            let own = path.velocity + path.spin.cross(point.arms[side]);
            let closing = (own - self.bodies[seat].velocity_at(point.arms[1 - side])).dot(away);
            (self.seats[seat].is_member && closing * stepper.dt > MARGIN).then_some(own)
        })
    }

    /// Adds what each pair of colliders bore, in a leg that lasted this long.
    pub fn record(&self, duration: f64, contacts: &mut BTreeMap<(ColliderKey, ColliderKey), FineContact>) {
        for point in &self.points {
            let (given, [other, own]) = (point.impact + point.load * duration, point.keys);
            let impulse = given.dot(point.normal);
            if impulse > 0.0 {
                let (at, normal) = (point.at.as_vec3(), point.normal.as_vec3());
                let found = FineContact {
                    own,
                    other,
                    point: at,
                    normal,
                    impulse: impulse as f32,
                    friction: (given - point.normal * impulse).as_vec3(),
                    speed: point.hardest.max(0.0) as f32,
                };
                let found = if own < other { found } else { found.reversed() };
                contacts.entry((found.own, found.other)).and_modify(|known| known.absorb(&found)).or_insert(found);
            }
        }
    }
}

impl<'w> Stepper<'w> {
    /// The cluster of a mover. Any dynamic body that it touches is taken over too.
    pub(super) fn gather(&mut self, first: usize, now: f64) -> Cluster<'w> {
        let still =
            Motion { center: DVec3::ZERO, rotation: Default::default(), velocity: DVec3::ZERO, spin: DVec3::ZERO };
        let mut cluster = Cluster {
            seats: smallvec![Seat { mover: None, motion: still, is_member: false }],
            bodies: smallvec![SolverBody::STATIC],
            points: SmallVec::new(),
            contacts: SmallVec::new(),
            links: Vec::new(),
        };
        let mut next = self.seat(&mut cluster, Some(first), now);
        while let Some(seat) = cluster.seats.get(next) {
            if let Some(index) = seat.mover.filter(|_| seat.is_member) {
                self.add_contacts(&mut cluster, next, index, now);
                self.add_links(&mut cluster, next, index, now);
            }
            next += 1;
        }
        cluster
    }

    fn seat(&mut self, cluster: &mut Cluster, mover: Option<usize>, now: f64) -> usize {
        if let Some(seat) = cluster.seats.iter().position(|seat| seat.mover == mover) {
            return seat;
        }
        let index = mover.unwrap_or_default();
        if self.movers[index].role == Role::Follows && self.movers[index].body.is_dynamic() {
            self.divert(index, now);
        }
        let (seated, mut motion) = (&self.movers[index], self.movers[index].at(now));
        let is_member = seated.role != Role::Follows && !seated.is_waiting();
        if let Some(kept) = seated.kept.filter(|_| is_member) {
            [motion.velocity, motion.spin] = kept;
        }
        let mut body =
            SolverBody { center: motion.center, velocity: motion.velocity, spin: motion.spin, ..SolverBody::STATIC };
        if is_member {
            (body.inverse_mass, body.inverse_inertia) =
                (seated.inverse_mass, seated.rotor.inverse_inertia(motion.rotation));
            (body.mass, body.inertia) = (seated.body.mass().into(), seated.rotor.greatest_moment());
        }
        cluster.seats.push(Seat { mover, motion, is_member });
        cluster.bodies.push(body);
        cluster.seats.len() - 1
    }

    fn add_contacts(&mut self, cluster: &mut Cluster, seat: usize, index: usize, now: f64) {
        let pose = cluster.seats[seat].motion.pose(self.movers[index].offset);
        let region = self.movers[index].region(now, now, MARGIN);
        let (engine, mut patches) = (self.context.engine, Patches::new());
        for obstacle in self.obstacles(index, &region) {
            // A member before this one has found what they share.
            if cluster.points.iter().any(|point| {
                point.seats.contains(&seat)
                    && point.seats.iter().any(|&other| {
                        other < seat && cluster.seats[other].is_member && cluster.seats[other].mover == obstacle.mover
                    })
            }) {
                continue;
            }
            let carrier = obstacle.mover.map(|other| self.movers[other].pose_at(now));
            let other_pose = carrier.map_or(obstacle.part.pose, |carrier| carrier * obstacle.part.pose);
            for part in 0..self.movers[index].parts.len() {
                let part = self.movers[index].parts[part];
                let began_apart = || obstacle.mover.is_none() && !engine.were_near(part.handle, obstacle.part.handle);
                if part.meets(&obstacle.part) && !(now == 0.0 && began_apart()) {
                    let own_pose = pose * part.pose;
                    self.find_patches(&obstacle, &other_pose, &part, &own_pose, &mut patches);
                    let sides = Sides::new(self.context, [&obstacle.part, &part], [&other_pose, &own_pose]);
                    if let Some(sides) = &sides {
                        patches.retain(|patch| {
                            patch.points.first().is_some_and(|first| sides.meet(first.at, patch.normal, patch.gap()))
                        });
                    }
                    if !patches.is_empty() {
                        let seats = [self.seat(cluster, obstacle.mover, now), seat];
                        cluster.add_patches(&patches, seats, [&obstacle.part, &part], sides.as_ref());
                    }
                }
            }
        }
    }

    /// Fills `found` with patches in the world, from the obstacle to the part.
    fn find_patches(&self, obstacle: &Obstacle, ground_pose: &DPose3, part: &Part, pose: &DPose3, found: &mut Patches) {
        let ground = &obstacle.part;
        // A patch's far points stop a body from rocking. A bounce must wait until they really touch.
        let bounces = ground.collider.restitution().max(part.collider.restitution()) > 0.0;
        let reach = Reach { margin: MARGIN, keep: if bounces { MARGIN } else { f64::MAX }, merge: MERGE };
        let in_ground = ground_pose.inv_mul(pose);
        if ground.solid.is_ground_for(&part.solid) {
            find_patches(&ground.solid, &part.solid, &in_ground, reach, found);
        } else {
            find_patches(&part.solid, &ground.solid, &in_ground.inverse(), reach, found);
            found.iter_mut().for_each(|patch| patch.reverse_into(&in_ground));
        }
        if obstacle.mover.is_none_or(|other| !self.movers[other].body.is_dynamic()) {
            let (engine, ignored) = (self.context.engine, self.context.settings.ignored);
            let (bodies, colliders) = (&engine.bodies, &engine.colliders);
            let meeting = Meeting { bodies, colliders, ignored, ground: ground.handle, mover: part.handle };
            let hides = |at, normal| engine.scenery.hides(&meeting, at, normal, || in_ground);
            found.retain(|patch| {
                let mut near = patch.points.iter().filter(|point| point.gap < patch.gap().max(0.0) + Seam::REACH);
                !near.all(|point| hides(point.at, patch.normal))
            });
        }
        found.iter_mut().for_each(|patch| patch.move_by(ground_pose));
    }

    fn add_links(&mut self, cluster: &mut Cluster<'w>, seat: usize, index: usize, now: f64) {
        // One body of a large assembly leaves its joints to rapier's next step.
        if !self.movers[index].is_jointed || self.movers[index].island.is_none() {
            return;
        }
        let engine = self.context.engine;
        let mut joints: SmallVec<[_; 4]> = engine.joints.attached_joints(self.movers[index].handle).collect();
        joints.sort_unstable_by_key(|(.., joint)| joint.data.user_data);
        for (first, second, _, joint) in joints.into_iter().filter(|(.., joint)| joint.data.is_enabled()) {
            let mut end = |handle: RigidBodyHandle| {
                let body = &engine.bodies[handle];
                let mover = (!body.is_fixed() && body.is_enabled()).then(|| self.mover_for(handle));
                let seat = self.seat(cluster, mover, now);
                let moving = mover.map(|mover| cluster.seats[seat].motion.pose(self.movers[mover].offset));
                (seat, moving.unwrap_or_else(|| crate::engine::collide::widen(body.position())))
            };
            let ((first, first_pose), (second, second_pose)) = (end(first), end(second));
            if ![first, second].iter().any(|&end| end < seat && cluster.seats[end].is_member) {
                cluster.links.push(Link {
                    joint: &joint.data,
                    redundant: Redundant::in_finer_steps(engine, joint),
                    bodies: [first, second],
                    poses: [first_pose, second_pose],
                });
            }
        }
    }
}

impl Cluster<'_> {
    fn add_patches(&mut self, patches: &Patches, seats: [usize; 2], parts: [&Part; 2], sides: Option<&Sides>) {
        let [first, second] = parts.map(|part| part.collider);
        let friction = (f64::from(first.friction()) * f64::from(second.friction())).sqrt();
        let (keys, restitution) =
            (parts.map(|part| part.key), f64::from(first.restitution().max(second.restitution())));
        let is_curved = parts.map(|part| part.solid.convex().is_some_and(|own| own.is_ball() || own.axle().is_some()));
        let is_free_ball = |side: usize| parts[side].solid.is_ball() && self.seats[seats[side]].is_member;
        let bouncing_balls = (0..2).filter(|&side| restitution > 0.0 && is_free_ball(side)).count();
        for patch in patches {
            for point in &patch.points {
                let (at, gap, normal) = (point.at, point.gap, patch.normal);
                let ends = [at, at + normal * gap];
                let mut rows = ContactRows::new(&self.bodies, seats, ends, normal, friction);
                let conveyed = sides.map_or(DVec3::ZERO, |sides| sides.velocity(normal));
                rows.convey(conveyed);
                let closing = -rows.normal.speed(&self.bodies);
                // What cannot be moved comes last, so that a crushed body stays out of it.
                let place = if seats[0] == 0 { self.points.len() } else { 0 };
                self.points.insert(
                    place,
                    Point {
                        keys,
                        seats,
                        at,
                        normal,
                        arms: [0, 1].map(|side| ends[side] - self.bodies[seats[side]].center),
                        is_curved,
                        gap,
                        conveyed,
                        restitution,
                        bouncing_balls,
                        closing,
                        hardest: closing,
                        impact: DVec3::ZERO,
                        load: DVec3::ZERO,
                    },
                );
                self.contacts.insert(place, rows);
            }
        }
    }
}
