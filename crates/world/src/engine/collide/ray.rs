//! Rays. Parry's slip between triangles, are coarse on large rounded shapes, and take a box one axis at a time.

use std::cell::Cell;

use rapier3d::parry::partitioning::BvhNode;
use rapier3d::parry::query::Ray;
use rapier3d::parry::shape::{Shape, TypedShape};
use wide::f32x4;

use super::corners::greatest;
use super::pieces::{corners, each_cell_triangle};
use super::{Convex, DPose3, DVec3, Region, Solid, Tolerance, cast, widen};
use crate::math::{Pose, Rotation, Vector};

/// A ray this near to a triangle, as a share of its size, hits it, so that none passes between two.
const OVERLAP: f64 = 1e-7;

/// Where a ray meets a shape.
#[derive(Clone, Copy)]
pub(crate) struct RayHit {
    pub distance: f32,
    /// If it came at no cost.
    pub normal: Option<Vector>,
    /// Which of a mesh's.
    pub triangle: u32,
}

/// A ray, made ready to meet many boxes that lie along the axes.
#[derive(Clone, Copy)]
pub(crate) struct Slabs {
    origin: f32x4,
    /// One over its direction.
    pace: f32x4,
}

impl Slabs {
    #[inline(always)]
    pub fn new(origin: Vector, direction: Vector) -> Self {
        Self { origin: lanes(origin), pace: f32x4::ONE / lanes(direction) }
    }

    /// How far along it enters a box, which is zero from inside, unless that is beyond `reach`.
    #[inline(always)]
    pub fn entry(&self, least: Vector, most: Vector, reach: f32) -> Option<f32> {
        let (least, most) = (lanes(least) - self.origin, lanes(most) - self.origin);
        let is_level = self.pace.abs().simd_eq(f32x4::INFINITY);
        let is_outside = is_level & (least.simd_gt(f32x4::ZERO) | most.simd_lt(f32x4::ZERO));
        let (first, second) = (least * self.pace, most * self.pace);
        let enters = greatest(first.fast_min(second).fast_max(f32x4::ZERO) & !is_level);
        let has_left = first.fast_max(second).simd_lt(f32x4::splat(enters)) & !is_level;
        (enters <= reach && (is_outside | has_left).none()).then_some(enters)
    }
}

/// The last lane repeats the third.
#[inline(always)]
fn lanes(vector: Vector) -> f32x4 {
    f32x4::from_array([vector.x, vector.y, vector.z, vector.z])
}

/// For a unit ray. A convex shape that contains the origin is at zero.
#[inline(always)]
pub(crate) fn cast_ray(shape: &dyn Shape, pose: &Pose, ray: &Ray, reach: f32) -> Option<RayHit> {
    let at = |distance| RayHit { distance, normal: None, triangle: 0 };
    match shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) if ray.dir == Vector::NEG_Y && pose.rotation == Rotation::IDENTITY => {
            drop_onto_box(ray.origin - pose.translation, cuboid.half_extents, reach).map(at)
        }
        TypedShape::Cuboid(cuboid) => {
            let slabs = match pose.rotation == Rotation::IDENTITY {
                true => Slabs::new(ray.origin - pose.translation, ray.dir),
                false => Slabs::new(pose.inverse_transform_point(ray.origin), pose.rotation.inverse() * ray.dir),
            };
            slabs.entry(-cuboid.half_extents, cuboid.half_extents, reach).map(at)
        }
        TypedShape::Ball(ball) => hit_ball(pose.translation, ball.radius.into(), ray, reach),
        _ => {
            let pose = widen(pose);
            let origin = pose.inverse_transform_point(ray.origin.as_dvec3());
            let direction = pose.rotation.inverse() * ray.dir.as_dvec3();
            let (distance, normal, triangle) = cast_local_ray(Solid::of(shape), origin, direction, reach.into())?;
            Some(RayHit { distance: distance as f32, normal: Some((pose.rotation * normal).as_vec3()), triangle })
        }
    }
}

/// What [`Slabs`] would give for a ray straight down, as most are, but sooner.
#[inline(always)]
fn drop_onto_box(origin: Vector, half: Vector, reach: f32) -> Option<f32> {
    let (is_over, height) = (origin.x.abs() <= half.x && origin.z.abs() <= half.z, origin.y - half.y);
    (is_over && origin.y >= -half.y && height <= reach).then_some(if height > 0.0 { height } else { 0.0 })
}

/// By how near the ray passes, which stays exact however far away it starts.
#[inline]
fn hit_ball(center: Vector, radius: f64, ray: &Ray, reach: f32) -> Option<RayHit> {
    let (offset, direction) = (ray.origin.as_dvec3() - center.as_dvec3(), ray.dir.as_dvec3().normalize());
    if offset.length_squared() <= radius * radius {
        return Some(RayHit { distance: 0.0, normal: None, triangle: 0 });
    }
    let along = -offset.dot(direction);
    let distance = along - (radius * radius - (offset + direction * along).length_squared()).sqrt();
    let normal = || ((offset + direction * distance) / radius).as_vec3();
    // That of a miss is NaN.
    (0.0..=reach.into()).contains(&distance).then(|| RayHit {
        distance: distance as f32,
        normal: Some(normal()),
        triangle: 0,
    })
}

#[inline(never)]
fn cast_local_ray(solid: Solid, origin: DVec3, direction: DVec3, reach: f64) -> Option<(f64, DVec3, u32)> {
    // No longer than it need be, which keeps shares of it precise.
    let reach = reach.min(1.01 * solid.radius_about(origin));
    let end = origin + direction * reach;
    let region = Region::along([origin, end], 1e-6 * (1.0 + origin.abs().max_element()));
    let nearest = Cell::new(None);
    let meet = |corners, index| {
        let hit = hit_triangle(corners, origin, direction).filter(|hit| hit.0 <= reach * region.share.get())?;
        nearest.set(Some((hit, index)));
        region.share.set(hit.0 / reach);
        Some(region.share.get() as f32)
    };
    match solid {
        Solid::Convex(convex) if convex.project(origin).distance <= 0.0 => return Some((0.0, -direction, 0)),
        Solid::Hulls(hulls) => {
            let mut hits = Vec::new();
            Solid::Hulls(hulls)
                .each_piece(&region, |part| hits.extend(cast_local_ray(Solid::Convex(part), origin, direction, reach)));
            return hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        }
        Solid::Convex(_) => {
            let (point, start) = (Solid::Convex(Convex::ball(0.0)), DPose3::from_translation(origin));
            let tolerance = Tolerance { touch: 1e-7, graze: 0.0 };
            let (share, gap) = cast(solid, &DPose3::IDENTITY, point, &start, direction * reach, tolerance)?;
            return Some((share * reach, gap.normal, 0));
        }
        Solid::Mesh(mesh, _) => {
            let bounds = BvhNode::leaf(region.narrow_bounds(), 0);
            let entry = |node: &BvhNode, _| {
                let share = node.intersects(&bounds).then(|| region.entry(&node.aabb())).flatten();
                share.map_or(f32::MAX, |share| share as f32)
            };
            mesh.bvh().find_best(2.0, entry, |index, _| meet(corners(mesh, index), index));
        }
        Solid::Heightfield(field) => each_cell_triangle(field, &region, |corners| _ = meet(corners, 0)),
    }
    nearest.get().map(|((distance, normal), index)| (distance, normal.normalize(), index))
}

/// The distance, if it is over zero, and a normal of any length.
fn hit_triangle([a, b, c]: [DVec3; 3], origin: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
    let normal = (b - a).cross(c - a);
    let (facing, offset) = (direction.dot(normal), a - origin);
    let (distance, lever) = (offset.dot(normal) / facing, direction.cross(offset));
    let (towards_b, towards_c) = (-lever.dot(c - a) / facing, lever.dot(b - a) / facing);
    let is_inside = towards_b >= -OVERLAP && towards_c >= -OVERLAP && towards_b + towards_c <= 1.0 + OVERLAP;
    (is_inside && distance > 0.0).then_some((distance, normal))
}
