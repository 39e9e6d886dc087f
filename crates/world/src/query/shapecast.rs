//! Casts of a shape.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::prelude::Shape;

use super::{Candidate, Filter, Hit, QueryFilter, QueryShape, Search, check_ray, unit_ray};
use crate::engine::collide::{DVec3, Gap, Solid, Tolerance, cast, each_way_out, widen};
use crate::math::Pose;
use crate::{Result, Vec3};

/// A cast that only slides along a surface does not hit it.
const CAST: Tolerance = Tolerance { touch: 1e-6, graze: 1e-5 };
/// In metres: as deep as a body under a heavy load lies in the ground.
const RESTING_DEPTH: f64 = 0.04;
/// In metres: enough to meet a ramp on its face, and not on its foot.
const CLEARANCE: f64 = 1e-4;
/// In metres: a point that is no higher over a surface is on it.
const FLUSH: f64 = 5e-4;

/// A shape's way.
struct Sweep<'a> {
    shape: &'a dyn Shape,
    start: Pose,
    ray: Ray,
    reach: f32,
    filter: Filter<'a>,
}

impl<'w> Search<'w> {
    pub fn shapecast(
        &self,
        shape: &QueryShape,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        check_ray(origin, direction, max_distance)?;
        let (ray, reach) = unit_ray(origin, direction, max_distance);
        let sweep =
            Sweep { shape: &*shape.shape, start: shape.at(ray.origin), ray, reach, filter: self.filter_for(filter) };
        let (mut lift, mut nearest) = (DVec3::ZERO, self.first_met(&sweep, DVec3::ZERO));
        // From a floor and two walls.
        for _ in 0..3 {
            let Some(more) = nearest.and_then(|(.., met)| self.lift_over(&sweep, lift, &met)) else { break };
            lift += more;
            nearest = self.first_met(&sweep, lift);
        }
        Ok(nearest.map(|(distance, found, gap)| {
            self.hit(&found, [gap.point.as_vec3(), gap.normal.as_vec3()], distance, None)
        }))
    }

    /// For a sweep whose start is moved by `lift`. The distance counts from where it was.
    fn first_met(&self, sweep: &Sweep, lift: DVec3) -> Option<(f32, Candidate<'w>, Gap)> {
        let Sweep { shape, ray, .. } = sweep;
        let ahead = lift.dot(ray.dir.as_dvec3()).max(0.0);
        let bounds = shape.compute_aabb(&sweep.start.append_translation(lift.as_vec3()));
        let center_ray = Ray::new(bounds.center(), ray.dir);
        let reaches =
            |node: Aabb| node.add_half_extents(bounds.half_extents()).intersects_local_ray(&center_ray, sweep.reach);
        let (own, start) = (Solid::of(*shape), widen(&sweep.start).append_translation(lift));
        let mut nearest: Option<(f32, Candidate, Gap)> = None;
        self.each_candidate(&sweep.filter, reaches, |candidate @ Candidate { collider, key, pose }| {
            self.add_work(16);
            let (other, other_pose) = (Solid::of(collider.shape()), widen(&pose));
            // No further than it can be, which keeps shares of the travel precise.
            let beyond = other.radius_about(other_pose.inverse_transform_point(start.translation));
            let reach = (f64::from(sweep.reach) - ahead).max(0.0).min(beyond + own.radius_about(DVec3::ZERO));
            let Some((share, gap)) = cast(other, &other_pose, own, &start, ray.dir.as_dvec3() * reach, CAST) else {
                return;
            };
            let distance = (ahead + share * reach) as f32;
            let is_nearer = nearest.is_none_or(|(least, best, _)| (distance, key) < (least, best.key));
            if is_nearer && !(collider.shape().is_convex() && collider.shape().contains_point(&pose, ray.origin)) {
                nearest = Some((distance, candidate, gap));
            }
        });
        nearest
    }

    /// A shape that rests on the ground is a little way into it, and would meet the edge of each further triangle or tile. This is
    /// the move that takes it out of such ground, if what it `met` is no higher than that.
    fn lift_over(&self, sweep: &Sweep, lift: DVec3, met: &Gap) -> Option<DVec3> {
        let (start, mut deepest) = (widen(&sweep.start).append_translation(lift), None);
        let travel = sweep.ray.dir.as_dvec3() * f64::from(sweep.reach).min(met.point.distance(start.translation));
        self.each_near(sweep.shape.compute_aabb(&sweep.start), &sweep.filter, |Candidate { collider, key, pose }| {
            self.add_work(4);
            let is_ground = |gap: &Gap| {
                (-RESTING_DEPTH..-CAST.touch).contains(&gap.distance)
                    && gap.normal.dot(travel) > -CLEARANCE
                    && gap.normal.dot(met.point - gap.point) < FLUSH
            };
            each_way_out(Solid::of(collider.shape()), &widen(&pose), Solid::of(sweep.shape), &start, |gap| {
                if is_ground(&gap) && deepest.is_none_or(|(order, _)| (gap.distance, key) < order) {
                    deepest = Some(((gap.distance, key), gap.normal * (CLEARANCE - gap.distance)));
                }
            });
        });
        deepest.map(|(_, lift)| lift)
    }
}
