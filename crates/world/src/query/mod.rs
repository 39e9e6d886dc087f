//! Ray casts, shape casts and overlaps, of the world as it is at the call.

mod candidates;
mod saved;

use std::cell::Cell;

use lunge_scene::ColliderDesc;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::prelude::{Shape, SharedShape};
use serde::{Deserialize, Serialize};

pub(crate) use candidates::{Candidate, Filter, FreshTree, Search};
pub(crate) use saved::SavedHit;

use crate::engine::collide::{self, DVec3, Solid, Tolerance, cast, gap_between, widen};
use crate::engine::{ColliderKey, Moment};
use crate::math::{self, Pose, Vector, from_glam};
use crate::{EntityId, Error, Result, Vec3};

/// A cast that only slides along a surface does not hit it.
const CAST: Tolerance = Tolerance { touch: 1e-6, graze: 1e-5 };

/// Where a ray or a shape met a collider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The entity that owns the body.
    pub entity: EntityId,
    /// The entity whose collider it was.
    pub part: EntityId,
    /// On the collider's surface, in world metres.
    pub point: Vec3,
    /// Of that surface, facing the cast.
    pub normal: Vec3,
    /// How far the ray or shape travelled, in metres.
    pub distance: f32,
}

/// What a query sees. By default: every solid collider.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct QueryFilter<'a> {
    /// Skips the body that this entity owns, as a script's queries skip its own.
    pub own_body: Option<EntityId>,
    /// Skips these entities' colliders, and the whole of any body that they own.
    pub ignore: &'a [EntityId],
    /// Sees only these layers.
    pub layers: Option<&'a [&'a str]>,
    /// Sees sensors too.
    pub sensors: bool,
}

impl<'a> QueryFilter<'a> {
    /// A filter that skips these entities.
    pub fn ignoring(ignore: &'a [EntityId]) -> Self {
        Self { ignore, ..Self::default() }
    }
}

/// A shape to cast or overlap, made once and used as often as needed.
#[derive(Clone, Debug)]
pub struct QueryShape {
    shape: SharedShape,
    offset: Pose,
}

impl QueryShape {
    /// A sphere of this radius in metres.
    pub fn sphere(radius: f32) -> Result<Self> {
        let radius = math::not_negative(radius, "radius")?.min(1e13);
        Ok(Self { shape: SharedShape::ball(radius), offset: Pose::IDENTITY })
    }

    #[doc(hidden)]
    pub fn from_collider(desc: &ColliderDesc) -> Result<Self> {
        let shape = crate::body::shapes::build(&desc.shape).map_err(Error::range)?;
        if !shape.is_convex() {
            return Err(Error::range(format!(
                "a query's shape must be convex, and a {} is not; use a hull",
                desc.shape.name()
            )));
        }
        Ok(Self { shape, offset: math::pose_from(desc.position, desc.rotation) })
    }

    fn at(&self, position: Vector) -> Pose {
        self.offset.append_translation(position)
    }
}

#[inline(always)]
fn ray(origin: Vec3, direction: Vec3, max_distance: f32) -> Result<(Ray, f32)> {
    let (origin, direction) = (math::place(origin, "origin")?, math::finite(direction, "direction")?);
    let squared = direction.length_squared();
    let direction = match squared {
        1.0 => direction,
        _ if squared.is_normal() => direction / squared.sqrt(),
        _ => (direction / direction.abs().max_element())
            .try_normalize()
            .ok_or_else(|| Error::range("direction cannot be zero"))?,
    };
    if max_distance >= 0.0 {
        Ok((Ray::new(origin, direction), max_distance.min(1e13)))
    } else {
        Err(Error::range(format!("maxDistance must be 0 or more, not {max_distance}")))
    }
}

/// A convex shape that contains the origin answers zero, and is skipped.
#[inline(always)]
fn ray_distance(candidate: &Candidate, ray: &Ray, reach: f32) -> Option<(f32, Option<Vector>)> {
    collide::cast_ray(candidate.collider.shape(), &candidate.pose, ray, reach).filter(|&(distance, _)| distance > 0.0)
}

fn ray_hit(candidate: &Candidate, ray: &Ray, (distance, normal): (f32, Option<Vector>)) -> Hit {
    let (shape, beyond) = (candidate.collider.shape(), distance * 1.001 + 1e-3);
    let normal = normal.or_else(|| Some(shape.cast_ray_and_get_normal(&candidate.pose, ray, beyond, true)?.normal));
    let normal = normal.and_then(Vector::try_normalize).unwrap_or(-ray.dir);
    hit(candidate.key, ray.point_at(distance), if normal.dot(ray.dir) > 0.0 { -normal } else { normal }, distance)
}

impl Candidate<'_> {
    /// Where a unit ray meets it within `reach`.
    pub fn ray_hit(&self, ray: &Ray, reach: f32) -> Option<(ColliderKey, Hit)> {
        ray_distance(self, ray, reach).map(|found| (self.key, ray_hit(self, ray, found)))
    }
}

fn hit(key: ColliderKey, point: Vector, normal: Vector, distance: f32) -> Hit {
    Hit { entity: key.owner, part: key.part, point: from_glam(point), normal: from_glam(normal), distance }
}

impl<'w> Search<'w> {
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        let (ray, reach) = ray(origin, direction, max_distance)?;
        Ok(self.cast_ray(&ray, reach, &self.filter_for(filter)).map(|(hit, _)| hit))
    }

    #[inline(always)]
    pub fn raycast_distance(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<f32>> {
        let (ray, reach) = ray(origin, direction, max_distance)?;
        let nearest = Cell::new(f32::MAX);
        self.along_ray(&ray, reach, &self.filter_for(filter), |candidate| {
            let (distance, _) = ray_distance(&candidate, &ray, reach)?;
            nearest.set(nearest.get().min(distance));
            Some(distance)
        });
        Ok(Some(nearest.get()).filter(|&distance| distance < f32::MAX))
    }

    pub fn raycast_all(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Vec<Hit>> {
        let (ray, reach) = ray(origin, direction, max_distance)?;
        let mut hits = Vec::new();
        self.each_candidate(
            &self.filter_for(filter),
            |bounds| bounds.intersects_local_ray(&ray, reach),
            |candidate| hits.extend(candidate.ray_hit(&ray, reach)),
        );
        hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(&b.0)));
        Ok(hits.into_iter().map(|(_, hit)| hit).collect())
    }

    pub fn shapecast(
        &self,
        shape: &QueryShape,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        let (ray, reach) = ray(origin, direction, max_distance)?;
        let start = shape.at(ray.origin);
        let bounds = shape.shape.compute_aabb(&start);
        let center_ray = Ray::new(bounds.center(), ray.dir);
        let reaches =
            |node: Aabb| node.add_half_extents(bounds.half_extents()).intersects_local_ray(&center_ray, reach);
        let (own, start) = (Solid::of(&*shape.shape), widen(&start));
        let mut nearest: Option<(ColliderKey, Hit)> = None;
        self.each_candidate(&self.filter_for(filter), reaches, |Candidate { collider, key, pose }| {
            self.add_work(16);
            let (other, other_pose) = (Solid::of(collider.shape()), widen(&pose));
            // No further than it can be, which keeps shares of the travel precise.
            let beyond = other.radius_about(other_pose.inverse_transform_point(start.translation));
            let reach = f64::from(reach).min(beyond + own.radius_about(DVec3::ZERO));
            let Some((share, gap)) = cast(other, &other_pose, own, &start, ray.dir.as_dvec3() * reach, CAST) else {
                return;
            };
            let distance = (share * reach) as f32;
            let is_nearer = nearest.is_none_or(|(best_key, best)| (distance, key) < (best.distance, best_key));
            if is_nearer && !(collider.shape().is_convex() && collider.shape().contains_point(&pose, ray.origin)) {
                nearest = Some((key, hit(key, gap.point.as_vec3(), gap.normal.as_vec3(), distance)));
            }
        });
        Ok(nearest.map(|(_, hit)| hit))
    }

    pub fn overlap(&self, shape: &QueryShape, position: Vec3, filter: &QueryFilter) -> Result<Vec<EntityId>> {
        let pose = shape.at(math::place(position, "position")?);
        let mut owners = Vec::new();
        self.each_overlap(&*shape.shape, &pose, &self.filter_for(filter), |candidate| owners.push(candidate.key.owner));
        owners.sort_unstable();
        owners.dedup();
        Ok(owners)
    }

    pub fn each_overlap(&self, shape: &dyn Shape, pose: &Pose, filter: &Filter, mut visit: impl FnMut(Candidate)) {
        self.each_near(shape.compute_aabb(pose), filter, |candidate| {
            self.add_work(4);
            if gap_between(candidate.collider.shape(), &candidate.pose, shape, pose, 0.0).is_some() {
                visit(candidate);
            }
        });
    }

    /// The nearest hit, and the friction of what it met.
    pub fn cast_ray(&self, ray: &Ray, reach: f32, filter: &Filter) -> Option<(Hit, f32)> {
        let nearest: Cell<Option<(f32, Option<Vector>, Candidate)>> = Cell::new(None);
        self.along_ray(ray, reach, filter, |candidate| {
            let (distance, normal) = ray_distance(&candidate, ray, reach)?;
            // Ties go to the oldest entity, so the shape of the trees never shows.
            if nearest.get().is_none_or(|(best, _, other)| (distance, candidate.key) < (best, other.key)) {
                nearest.set(Some((distance, normal, candidate)));
            }
            Some(distance)
        });
        let (distance, normal, candidate) = nearest.get()?;
        Some((ray_hit(&candidate, ray, (distance, normal)), candidate.collider.friction()))
    }

    #[inline(always)]
    fn filter_for<'a>(&self, filter: &QueryFilter<'a>) -> Filter<'a> {
        let layers = filter.layers.map_or(u32::MAX, |names| self.layers.mask(names));
        Filter {
            moment: Moment::Written,
            own_body: filter.own_body,
            ignore: filter.ignore,
            layers,
            sensors: filter.sensors,
            ..Filter::SOLID
        }
    }
}
