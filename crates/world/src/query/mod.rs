//! Ray casts, shape casts and overlaps, of the world as it is at the call.

mod candidates;
mod saved;
mod shapecast;
mod work;

use std::cell::Cell;

use lunge_scene::ColliderDesc;
use rapier3d::parry::query::{PointQueryWithLocation, Ray, RayCast};
use rapier3d::prelude::{Collider, Shape, SharedShape, TypedShape};
use serde::{Deserialize, Serialize};

pub(crate) use candidates::{Candidate, Filter, Search, SharedFreshTree};
pub(crate) use saved::SavedHit;
pub(crate) use work::Work;

use crate::engine::collide::{self, RayHit, gap_between};
use crate::engine::{ColliderKey, Moment, Surface};
use crate::math::{self, Pose, Vector, from_glam};
use crate::{EntityId, Error, Result, Vec3};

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
    /// Which of `part`'s colliders, from 0. [`Entity::collider_name`](crate::Entity::collider_name) takes it.
    #[serde(default)]
    pub collider: u32,
    /// On a mesh: which of its triangles, from 0.
    #[serde(default)]
    pub triangle: Option<u32>,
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
        if !desc.shape.is_convex() {
            let name = desc.shape.noun();
            return Err(Error::range(format!("a query's shape must be convex, and a {name} is not; use a hull")));
        }
        let shape = crate::body::shapes::build(desc).map_err(Error::range)?;
        Ok(Self { shape, offset: math::pose_from(desc.position, desc.rotation) })
    }

    fn at(&self, position: Vector) -> Pose {
        self.offset.append_translation(position)
    }
}

/// Apart from [`unit_ray`], since a vector in a `Result` goes through memory.
#[inline(always)]
fn check_ray(origin: Vec3, direction: Vec3, max_distance: f32) -> Result<()> {
    math::require_place(origin, "origin")?;
    math::require_finite(direction, "direction")?;
    if direction.x == 0.0 && direction.y == 0.0 && direction.z == 0.0 {
        Err(Error::range("direction cannot be zero"))
    } else if max_distance >= 0.0 {
        Ok(())
    } else {
        Err(Error::range(format!("maxDistance must be 0 or more, not {max_distance}")))
    }
}

/// With its reach. Call [`check_ray`] first.
#[inline(always)]
fn unit_ray(origin: Vec3, direction: Vec3, max_distance: f32) -> (Ray, f32) {
    let direction = math::to_glam(direction);
    let direction = match direction.length_squared() {
        1.0 => direction,
        squared if squared.is_normal() => direction / squared.sqrt(),
        _ => (direction / direction.abs().max_element()).normalize(),
    };
    (Ray::new(math::to_glam(origin), direction), max_distance.min(1e13))
}

/// A convex shape that contains the origin answers zero, and is skipped.
#[inline(always)]
fn ray_distance(candidate: &Candidate, ray: &Ray, reach: f32) -> Option<RayHit> {
    collide::cast_ray(candidate.collider.shape(), &candidate.pose, ray, reach).filter(|found| found.distance > 0.0)
}

impl<'w> Search<'w> {
    /// Where a unit ray meets a collider within `reach`.
    pub fn ray_against(&self, candidate: &Candidate, ray: &Ray, reach: f32) -> Option<Hit> {
        ray_distance(candidate, ray, reach).map(|found| self.ray_hit(candidate, ray, found))
    }

    fn ray_hit(&self, candidate: &Candidate, ray: &Ray, RayHit { distance, normal, triangle }: RayHit) -> Hit {
        let (shape, beyond) = (candidate.collider.shape(), distance * 1.001 + 1e-3);
        let normal = normal.or_else(|| Some(shape.cast_ray_and_get_normal(&candidate.pose, ray, beyond, true)?.normal));
        let normal = normal.and_then(Vector::try_normalize).unwrap_or(-ray.dir);
        let normal = if normal.dot(ray.dir) > 0.0 { -normal } else { normal };
        self.hit(candidate, [ray.point_at(distance), normal], distance, Some(triangle))
    }

    /// A hit at a point, with a normal. On a mesh, the triangle is looked for unless it is given.
    pub fn hit(
        &self,
        candidate: &Candidate,
        [point, normal]: [Vector; 2],
        distance: f32,
        triangle: Option<u32>,
    ) -> Hit {
        let ColliderKey { owner, part, index } = candidate.key;
        let find_triangle = || {
            let TypedShape::TriMesh(mesh) = candidate.collider.shape().as_typed_shape() else { return None };
            let nearest = || mesh.project_point_and_get_location(&candidate.pose, point, false).1.0;
            Some(
                self.entities
                    .collider(part, index)?
                    .shape
                    .geometry()?
                    .index_with_area(triangle.unwrap_or_else(nearest)),
            )
        };
        Hit {
            entity: owner,
            part,
            point: from_glam(point),
            normal: from_glam(normal),
            distance,
            collider: index,
            triangle: find_triangle(),
        }
    }

    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<Hit>> {
        check_ray(origin, direction, max_distance)?;
        let (ray, reach) = unit_ray(origin, direction, max_distance);
        Ok(self.cast_ray(&ray, reach, &self.filter_for(filter), |_, _| true).map(|(hit, _)| hit))
    }

    #[inline(always)]
    pub fn raycast_distance(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Option<f32>> {
        check_ray(origin, direction, max_distance)?;
        let (ray, reach) = unit_ray(origin, direction, max_distance);
        let nearest = Cell::new(f32::MAX);
        self.along_ray(
            &ray,
            reach,
            &self.filter_for(filter),
            #[inline(always)]
            |candidate| {
                let distance = ray_distance(&candidate, &ray, reach)?.distance;
                nearest.set(nearest.get().min(distance));
                Some(distance)
            },
        );
        Ok(Some(nearest.get()).filter(|&distance| distance < f32::MAX))
    }

    pub fn raycast_all(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter,
    ) -> Result<Vec<Hit>> {
        check_ray(origin, direction, max_distance)?;
        let (ray, reach) = unit_ray(origin, direction, max_distance);
        let mut hits = Vec::new();
        self.each_candidate(
            &self.filter_for(filter),
            |bounds| bounds.intersects_local_ray(&ray, reach),
            |candidate| hits.extend(self.ray_against(&candidate, &ray, reach).map(|hit| (candidate.key, hit))),
        );
        hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(&b.0)));
        Ok(hits.into_iter().map(|(_, hit)| hit).collect())
    }

    pub fn overlap(&self, shape: &QueryShape, position: Vec3, filter: &QueryFilter) -> Result<Vec<EntityId>> {
        let pose = shape.at(math::place(position, "position")?);
        let mut owners = Vec::new();
        self.each_overlap(
            &*shape.shape,
            &pose,
            &self.filter_for(filter),
            |_| true,
            |candidate| owners.push(candidate.key.owner),
        );
        owners.sort_unstable();
        owners.dedup();
        Ok(owners)
    }

    pub fn each_overlap(
        &self,
        shape: &dyn Shape,
        pose: &Pose,
        filter: &Filter,
        accepts: impl Fn(&Collider) -> bool,
        mut visit: impl FnMut(Candidate),
    ) {
        self.each_near(shape.compute_aabb(pose), filter, |candidate| {
            self.add_work(4);
            if accepts(candidate.collider)
                && gap_between(candidate.collider.shape(), &candidate.pose, shape, pose, 0.0).is_some()
            {
                visit(candidate);
            }
        });
    }

    /// The nearest hit on a collider that it `accepts` at that distance, and that collider.
    pub fn cast_ray(
        &self,
        ray: &Ray,
        reach: f32,
        filter: &Filter,
        accepts: impl Fn(&Candidate, f32) -> bool,
    ) -> Option<(Hit, Candidate<'w>)> {
        let nearest: Cell<Option<(RayHit, Candidate)>> = Cell::new(None);
        self.along_ray(ray, reach, filter, |candidate| {
            let found = ray_distance(&candidate, ray, reach).filter(|found| accepts(&candidate, found.distance))?;
            // Ties go to the oldest entity, so the shape of the trees never shows.
            if nearest.get().is_none_or(|(best, other)| (found.distance, candidate.key) < (best.distance, other.key)) {
                nearest.set(Some((found, candidate)));
            }
            Some(found.distance)
        });
        let (found, candidate) = nearest.get()?;
        Some((self.ray_hit(&candidate, ray, found), candidate))
    }

    pub fn surface(&self, candidate: &Candidate) -> Surface<'w> {
        Surface::of(self.entities, candidate.collider, candidate.pose.rotation)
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
