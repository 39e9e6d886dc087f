//! What a mover may meet, and when on its leg it first does.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, RigidBody, RigidBodyHandle};
use smallvec::SmallVec;

use super::StepContext;
use super::mover::{Mover, Part, Role};
use super::sides::Sides;
use super::stepper::{MARGIN, Stepper};
use crate::engine::broad_phase::LEAF_MARGIN;
use crate::engine::collide::{Convex, DPose3, Region, Solid, Tolerance, cast, nearest, sweep, widen};
use crate::engine::{ColliderKey, StepSettings, Traits};

/// In radians: the most that two shapes may turn against each other in one sweep.
const SWEEP_TURN: f64 = 0.25;
/// As a share of a bouncing ball's mass. A lighter body, such as a mat, is left to rapier.
const LEAST_DEFLECTING: f32 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Obstacle<'w> {
    pub part: Part<'w>,
    /// `None` if it is static.
    pub mover: Option<usize>,
}

/// How far a leg is known to be clear.
#[derive(Clone, Copy)]
pub(super) struct Clear {
    pub until: f64,
    /// Something is in the way there. Otherwise the leg only turns too much to tell.
    pub is_blocked: bool,
}

impl<'w> StepContext<'w> {
    /// Those that are wanted, and whose bounds meet a region where rapier left them.
    fn colliders_in(
        &self,
        region: &Region,
        is_wanted: impl Fn(&Collider) -> bool,
    ) -> impl Iterator<Item = ColliderHandle> {
        let (engine, leaf_meets, meets) = (self.engine, region.test(), region.test());
        let leaves = engine.tree().leaves(move |node| leaf_meets(&node.aabb()));
        leaves.filter_map(move |slot| {
            let (collider, handle) = engine.colliders.get_unknown_gen(slot)?;
            // How much larger a leaf is depends on its history.
            (is_wanted(collider) && meets(&collider.compute_aabb().loosened(LEAF_MARGIN))).then_some(handle)
        })
    }

    /// Whether a body that could deflect it ended rapier's step near to its path.
    pub(super) fn has_company(&self, handle: RigidBodyHandle) -> bool {
        let (bodies, track) = (&self.engine.bodies, self.engine.tracks.of(handle));
        let start = track.pose * bodies[handle].mass_properties().local_mprops.local_com;
        let [from, to] = [start, bodies[handle].center_of_mass()].map(|center| [center.as_dvec3(); 2]);
        let region = Region::swept(from, to, track.extent.radius.into());
        self.colliders_in(&region, |other| self.could_deflect(other, handle)).next().is_some()
    }

    /// A quick test that rapier's path goes through no scenery: a ball half as thick as each collider, at its
    /// middle, stays clear of all of it.
    pub(super) fn keeps_its_core_clear(&self, handle: RigidBodyHandle, body: &RigidBody) -> bool {
        let engine = self.engine;
        let track = engine.tracks.of(handle);
        let radius = f64::from(0.5 * track.extent.thickness);
        body.colliders().iter().map(|&own| &engine.colliders[own]).filter(|own| !own.is_sensor()).all(|own| {
            let middle =
                own.position_wrt_parent().copied().unwrap_or_default() * Solid::of(own.shape()).core().0.as_vec3();
            let [from, to] = [track.pose * middle, body.position() * middle].map(|at| at.as_dvec3());
            let region = Region::along([from, to], radius);
            let (core, start) = (Solid::Convex(Convex::ball(radius)), DPose3::from_translation(from));
            let tolerance = Tolerance { touch: 1e-3 * radius, graze: 0.0 };
            engine.scenery.near(&region, &engine.colliders).all(|(other, _)| {
                cast(Solid::of(other.shape()), &widen(other.position()), core, &start, to - from, tolerance).is_none()
            })
        })
    }

    /// Whether a collider is of another dynamic body that is heavy enough to turn this one aside.
    fn could_deflect(&self, other: &Collider, handle: RigidBodyHandle) -> bool {
        let bodies = &self.engine.bodies;
        let body = other.parent().filter(|&body| body != handle && !other.is_sensor()).map(|body| &bodies[body]);
        body.is_some_and(|body| body.is_dynamic() && body.mass() > LEAST_DEFLECTING * bodies[handle].mass())
    }
}

impl<'w> Stepper<'w> {
    /// The colliders in a region that a mover collides with, in the order of their tags.
    pub(super) fn obstacles(&mut self, index: usize, region: &Region) -> SmallVec<[Obstacle<'w>; 2]> {
        let (engine, mover) = (self.context.engine, &self.movers[index]);
        let mut found: SmallVec<[ColliderHandle; 8]> =
            engine.scenery.near(region, &engine.colliders).map(|(_, handle)| handle).collect();
        let meets = region.test();
        let companions = mover.island.map_or(&[][..], |island| &self.islands[island]).iter().copied();
        let crossing =
            self.legs.iter().flat_map(|legs| legs.leaves(|node| meets(&node.aabb()))).map(|leaf| leaf as usize);
        for other in companions.chain(crossing.filter(|&other| mover.is_bullet || self.movers[other].is_bullet)) {
            found.extend_from_slice(if other == index { &[] } else { self.movers[other].body.colliders() });
        }
        if mover.body.is_ccd_enabled() {
            self.traffic.near(region).for_each(|fast| found.extend_from_slice(engine.bodies[fast].colliders()));
        }
        if mover.is_bullet {
            let is_met =
                |other: &Collider| mover.body.is_ccd_enabled() || self.context.could_deflect(other, mover.handle);
            found.extend(self.context.colliders_in(region, is_met));
        }
        found.sort_unstable_by_key(|&handle| ColliderKey::of(&engine.colliders[handle]));
        found.dedup();

        let (id, own, is_jointed) = (mover.id, mover.handle, mover.is_jointed);
        // Stopped alone by other links, each would be torn from its joints, and the chain would fly apart.
        let is_lone_link = is_jointed && mover.island.is_none() && engine.looks_ahead(own);
        let is_left_to_rapier = mover.role == Role::Follows && engine.looks_ahead(own);
        let obstacle = |handle: ColliderHandle| {
            let collider = &engine.colliders[handle];
            let body = collider.parent().filter(|&body| body != own && engine.bodies[body].is_enabled())?;
            let is_static = engine.bodies[body].is_fixed();
            let part = Part::new(handle, collider, is_static)?;
            let StepSettings { ignored, riders, .. } = self.context.settings;
            let passes = [ignored, riders].iter().any(|pairs| pairs.contains(&(id, part.key.owner)))
                || (is_jointed && engine.joint_lets_pass(own, body))
                || (is_lone_link && engine.share_assembly(own, body))
                || (is_left_to_rapier && engine.has_kept_off(own, handle, is_static));
            (!passes).then(|| Obstacle { part, mover: (!is_static).then(|| self.mover_for(body)) })
        };
        found.into_iter().filter_map(obstacle).collect()
    }

    /// Sweeps a mover along its leg from `from` to `to`, past all but the movers that `skips` names.
    pub(super) fn sweep_leg(
        &mut self,
        index: usize,
        [from, to]: [f64; 2],
        tolerance: Tolerance,
        skips: impl Fn(usize) -> bool,
    ) -> Clear {
        let region = self.movers[index].region(from, to, tolerance.touch);
        let (obstacles, mover) = (self.obstacles(index, &region), &self.movers[index]);
        let mut clear = Clear { until: to, is_blocked: false };
        for obstacle in obstacles.iter().filter(|obstacle| !obstacle.mover.is_some_and(&skips)) {
            let other = Side { part: &obstacle.part, mover: obstacle.mover.map(|other| &self.movers[other]) };
            for part in mover.parts.iter().filter(|part| part.meets(&obstacle.part)) {
                // Past the end of its leg, the other will sweep against this one.
                let end = other.mover.map_or(clear.until, |other| other.until.min(clear.until));
                let own = Side { part, mover: Some(mover) };
                if end > from && !self.is_passing_through([other, own], from) {
                    clear = sweep_pair(other, own, [from, end], tolerance).unwrap_or(clear);
                }
            }
        }
        clear
    }

    /// Whether one of the two is one-way, and the other is at or in its open side.
    #[inline]
    fn is_passing_through(&self, sides: [Side<'_, 'w>; 2], time: f64) -> bool {
        sides.iter().any(|side| Traits::ONE_WAY.on(side.part.collider)) && {
            let [first, second] = sides.map(|side| side.part);
            let poses =
                sides.map(|side| side.mover.map_or(side.part.pose, |mover| mover.pose_at(time) * side.part.pose));
            let gap = nearest(first.solid, &poses[0], second.solid, &poses[1], 5.0 * MARGIN);
            let sides = Sides::new(self.context, [first, second], [&poses[0], &poses[1]]);
            gap.zip(sides).is_some_and(|(gap, sides)| !sides.meet(gap.point, gap.normal, gap.distance))
        }
    }
}

impl Part<'_> {
    pub fn meets(&self, other: &Part) -> bool {
        self.collider.collision_groups().test(other.collider.collision_groups())
    }
}

/// A collider, and what carries it.
#[derive(Clone, Copy)]
struct Side<'a, 'w> {
    part: &'a Part<'w>,
    mover: Option<&'a Mover<'w>>,
}

impl<'w> Side<'_, 'w> {
    /// As itself, or as the ball that it stays within however it turns.
    fn solid(&self, as_ball: bool) -> Solid<'w> {
        match self.mover.filter(|_| as_ball) {
            Some(mover) => {
                let radius = self.part.solid.radius_about(self.part.pose.inverse_transform_point(mover.offset));
                Solid::Convex(Convex::ball(radius))
            }
            None => self.part.solid,
        }
    }

    #[inline]
    fn pose_at(&self, time: f64, as_ball: bool) -> DPose3 {
        match self.mover {
            None => self.part.pose,
            Some(mover) if as_ball || mover.extent.is_ball => DPose3::from_translation(mover.leg.center_at(time)),
            Some(mover) => mover.pose_at(time) * self.part.pose,
        }
    }

    /// In rad/s. The ground's frame turns with all of its spin.
    fn turn_rate(&self, until: f64, is_ground: bool) -> f64 {
        match self.mover.filter(|mover| !mover.extent.is_ball) {
            Some(mover) if is_ground => {
                mover.tilt_rate_until(until).max(mover.leg.mean_spin(until, &mover.rotor).length())
            }
            Some(mover) => mover.tilt_rate_until(until),
            None => 0.0,
        }
    }
}

/// `None` if the two are clear of each other for the whole span.
fn sweep_pair<'w>(other: Side<'_, 'w>, own: Side<'_, 'w>, [from, to]: [f64; 2], tolerance: Tolerance) -> Option<Clear> {
    let (a, b) = if other.part.solid.is_ground_for(&own.part.solid) { (other, own) } else { (own, other) };
    let first_hit = |[from, to]: [f64; 2], [a_as_ball, b_as_ball]: [bool; 2], tolerance| {
        let path = |share: f64| {
            let time = from + (to - from) * share;
            a.pose_at(time, a_as_ball).inv_mul(&b.pose_at(time, b_as_ball))
        };
        sweep(a.solid(a_as_ball), b.solid(b_as_ball), path, tolerance).map(|share| from + (to - from) * share)
    };
    let rates = [a.turn_rate(to, true), b.turn_rate(to, false)];
    let (mut start, longest) = (from, SWEEP_TURN / (rates[0] + rates[1]));
    if to - from > longest {
        // Skip ahead to where the turning can matter.
        let as_balls = rates.map(|rate| rate * (to - from) > SWEEP_TURN / 2.0);
        let [a_pose, b_pose] = [a.pose_at(from, as_balls[0]), b.pose_at(from, as_balls[1])];
        if nearest(a.solid(as_balls[0]), &a_pose, b.solid(as_balls[1]), &b_pose, tolerance.touch).is_none() {
            start = first_hit([from, to], as_balls, tolerance)?;
        }
    }
    let end = to.min(start + longest);
    match first_hit([start, end], [false; 2], tolerance) {
        Some(until) => Some(Clear { until, is_blocked: true }),
        None => (end < to).then_some(Clear { until: end, is_blocked: false }),
    }
}

/// The bounds of all that a mover may touch from `from` to the end of its leg.
pub(super) fn leg_bounds(mover: &Mover, from: f64, to: f64) -> Aabb {
    mover.region(from, to, 0.0).narrow_bounds()
}
