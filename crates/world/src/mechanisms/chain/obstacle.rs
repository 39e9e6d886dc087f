//! The colliders near a chain, and keeping its points out of them.

use std::ops::Range;

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::Ray;
use rapier3d::prelude::Shape;

use super::ChainState;
use crate::BodyKind;
use crate::core::Core;
use crate::engine::collide::{RayHit, cast_ray};
use crate::engine::{ColliderKey, Surface};
use crate::math::{Pose, Vector};
use crate::query::Filter;

pub(super) struct Obstacle<'a> {
    key: ColliderKey,
    shape: &'a dyn Shape,
    surface: Surface<'a>,
    /// At the end of the step.
    pose: Pose,
    /// Where a point's centre could touch it.
    bounds: Aabb,
    /// How far it moved in the step.
    travel: Vector,
    /// The square of a move in which a point could get past its middle. Below zero if it is thin, or has no inside to be found in.
    leap: f32,
    is_static: bool,
    friction: f32,
    dt: f32,
    clearance: f32,
    /// The centre and squared radius of a ball outside which no point is too near.
    ball: (Vector, f32),
    /// The points that it keeps out: not those next to a pin within it, whose links could not reach its surface.
    pub points: Range<usize>,
}

/// Links that are this many times a pin's depth can come out of an obstacle without lying straight.
const SPARE: f32 = 1.2;

/// All is measured from the chain's origin, as its points are. `pins` are where its first and last points will be, if they are pinned.
pub(super) fn gather<'a>(
    core: &'a Core,
    chain: &ChainState,
    pins: [Option<Vector>; 2],
    reach: Aabb,
    radius: f32,
    found: &mut Vec<Obstacle<'a>>,
) {
    let (origin, count) = (chain.origin, chain.points.len());
    // A little over the radius, so that rounding never leaves a point inside.
    let clearance = radius + 1e-4;
    core.search().each_near(reach.translated(origin), &Filter::SOLID, |candidate| {
        let (shape, pose) = (candidate.collider.shape(), candidate.pose.append_translation(-origin));
        let travel = core.velocity_at(candidate.key.owner, candidate.pose.translation) * core.dt();
        let (bounds, is_thin) =
            (shape.compute_aabb(&pose).loosened(clearance), !shape.is_convex() || shape.ccd_thickness() < 0.05);
        let ball = (!is_thin).then(|| shape.compute_bounding_sphere(&pose));
        let ball =
            ball.map_or((Vector::ZERO, f32::INFINITY), |ball| (ball.center, (1.001 * ball.radius + clearance).powi(2)));
        found.push(Obstacle {
            key: candidate.key,
            surface: core.search().surface(&candidate),
            shape,
            pose,
            bounds,
            travel,
            leap: if is_thin { -1.0 } else { shape.ccd_thickness().powi(2) },
            is_static: core.state.bodies.get(candidate.key.owner).is_some_and(|body| body.kind == BodyKind::Static),
            friction: candidate.collider.friction(),
            dt: core.dt(),
            clearance,
            ball,
            points: 0..count,
        });
    });
    for obstacle in found.iter_mut() {
        let spared = |pin: Vector| {
            (1 + (SPARE * obstacle.depth_of(pin) / chain.link_length()).min(count as f32) as usize).min(count)
        };
        let [first, last] = pins.map(|pin| pin.map_or(0, spared));
        obstacle.points = first..(count - last).max(first);
    }
    found.sort_unstable_by_key(|obstacle| obstacle.key);
}

impl Obstacle<'_> {
    /// How far it would move a point.
    fn depth_of(&self, point: Vector) -> f32 {
        let mut ejected = point;
        self.eject(point, &mut ejected, 0.0).map_or(0.0, |_| ejected.distance(point))
    }

    /// Moves a point that came from `from` out to the surface, and returns the surface's normal.
    /// `early` is the share of the step that is still to come.
    #[inline(always)]
    pub fn eject(&self, from: Vector, point: &mut Vector, early: f32) -> Option<Vector> {
        let lag = self.travel * early;
        let (from, to) = (from + lag, *point + lag);
        if to.distance_squared(self.ball.0) > self.ball.1 {
            return None;
        }
        self.push_out([from, to], from.distance_squared(to) > self.leap, point)
    }

    /// How far its surface moved in the step, where it has this normal.
    pub fn carry(&self, normal: Vector) -> Vector {
        self.travel + self.surface.velocity(normal) * self.dt
    }

    /// What friction takes back of a point's `slip` over it, as it pushes the point out by `push` metres.
    pub fn grip(&self, slip: Vector, normal: Vector, push: f32) -> Vector {
        -slip.reject_from_normalized(normal).clamp_length_max(self.friction * push)
    }

    /// The same as [`Self::eject`] as the step ends, for a point that may have come a long way.
    pub fn stop(&self, from: Vector, point: &mut Vector) -> Option<Vector> {
        self.push_out([from, *point], true, point)
    }

    /// Whether it is static, and a line goes into it: for a mesh, through the front of a triangle.
    pub fn bars(&self, from: Vector, to: Vector) -> bool {
        let (direction, length) = (to - from).normalize_and_length();
        let hit = || cast_ray(self.shape, &self.pose, &Ray::new(from, direction), length + self.clearance);
        let enters = |hit: RayHit| hit.distance > 0.0 && hit.normal.is_none_or(|normal| normal.dot(direction) < 0.0);
        self.is_static && length > 0.0 && hit().is_some_and(|hit| enters(hit) && self.surface.stops(-direction, 0.0))
    }

    #[inline(always)]
    fn push_out(&self, [from, to]: [Vector; 2], is_swept: bool, point: &mut Vector) -> Option<Vector> {
        let (least, most) = if is_swept { (from.min(to), from.max(to)) } else { (to, to) };
        if !self.bounds.intersects(&Aabb::new(least, most)) {
            return None;
        }
        let inside = self.pose.inverse_transform_point(to);
        let (surface, normal) = is_swept
            .then(|| self.crossing(self.pose.inverse_transform_point(from), inside))
            .flatten()
            .or_else(|| self.touch(inside))?;
        let outwards = self.pose.rotation * normal;
        self.surface.stops(outwards, (self.pose * surface - from).dot(outwards)).then(|| {
            // Only along the normal, since the obstacle's frame may be too coarse to say where else it is.
            *point += outwards * ((surface - inside).dot(normal) + self.clearance);
            outwards
        })
    }

    /// Where a path first meets the surface, and the normal that faces it there, in the obstacle's frame.
    #[inline(never)]
    fn crossing(&self, from: Vector, to: Vector) -> Option<(Vector, Vector)> {
        let (direction, length) = Some((to - from).normalize_and_length()).filter(|&(_, length)| length > 0.0)?;
        let ray = Ray::new(from, direction);
        let (distance, normal) = if self.shape.is_convex() {
            self.shape.cast_local_ray_and_get_normal(&ray, length, true).map(|hit| (hit.time_of_impact, hit.normal))?
        } else {
            cast_ray(self.shape, &Pose::IDENTITY, &ray, length).and_then(|hit| Some((hit.distance, hit.normal?)))?
        };
        (distance > 0.0).then(|| (ray.point_at(distance), normal * -normal.dot(direction).signum()))
    }

    /// The nearest surface point and its normal, in the obstacle's frame, if the point is too near or inside.
    #[inline(never)]
    fn touch(&self, to: Vector) -> Option<(Vector, Vector)> {
        let nearest = self.shape.project_local_point(to, false);
        let inside = nearest.is_inside && self.shape.is_convex();
        let away = if inside { nearest.point - to } else { to - nearest.point };
        if !nearest.point.is_finite() {
            // The very centre of a ball is equally near all of it.
            return Some((Vector::Y * self.shape.compute_local_aabb().maxs.y, Vector::Y));
        }
        (inside || away.length_squared() < self.clearance * self.clearance)
            .then(|| (nearest.point, away.normalize_or(to.normalize_or(Vector::Y))))
    }
}
