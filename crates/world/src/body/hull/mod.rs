//! Convex hulls, and concave meshes split into them.
//!
//! Parry has both, but they call the system's `acosf` and `cosf`, so one model would give other shapes on other machines.

mod polyhedron;
mod quickhull;
mod split;
#[cfg(test)]
mod tests;
mod voxels;

use lunge_scene::Solid;
use rapier3d::prelude::{Aabb, ConvexPolyhedron};

use self::polyhedron::polyhedron;
use self::quickhull::{Corners, quickhull};
pub(super) use self::split::convex_parts;
use crate::engine::collide::DVec3;
use crate::math::{self, Vector};

/// As a share of a hull's size: bumps that are taken for a model file's rounding.
const TOLERANCE: f64 = 4e-6;
/// Along an axis where it is thin, its size counts as so many times its thickness.
const THIN: f32 = 32.0;
/// Each may shave the hull by the tolerance.
const MOST_PRUNINGS: usize = 8;

/// `None` if the points are too nearly flat.
pub(super) fn convex_hull(points: &[Vector]) -> Option<ConvexPolyhedron> {
    if points.len() < 4 {
        return None;
    }
    // So that a wide slab keeps its thickness. By a power of two, which is exact.
    let extents = Aabb::from_points(points.iter().copied()).extents();
    let extents = (extents * THIN).min(Vector::splat(extents.max_element()));
    let scale = extents.map(|extent| f32::from_bits(extent.max(1e-6).to_bits() >> 23 << 23)).as_dvec3();
    let mut points: Vec<_> = points.iter().map(|point| point.as_dvec3() / scale).collect();
    let mut faces = quickhull(&points, TOLERANCE)?;
    for _ in 0..MOST_PRUNINGS {
        let Some(fewer) = true_corners(&points, &faces) else { break };
        let Some(plainer) = quickhull(&fewer, TOLERANCE) else { break };
        (points, faces) = (fewer, plainer);
    }

    let used = corners_of(&faces);
    let renumbered = |corner: usize| used.partition_point(|&other| other < corner);
    let triangles: Vec<_> = faces.iter().map(|face| face.map(renumbered)).collect();
    polyhedron(&used.iter().map(|&corner| points[corner] * scale).collect::<Vec<_>>(), &triangles)
}

/// The triangles between a hull's corners. Its own faces are only nearly flat.
pub(super) fn triangles_of(corners: &[Vector]) -> Vec<[u32; 3]> {
    let triangles = quickhull(&corners.iter().map(|corner| corner.as_dvec3()).collect::<Vec<_>>(), 0.0);
    triangles.into_iter().flatten().map(|triangle| triangle.map(|corner| corner as u32)).collect()
}

fn thickness_of(hull: &ConvexPolyhedron) -> f64 {
    let points: Vec<_> = hull.points().iter().map(|point| point.as_dvec3()).collect();
    quickhull(&points, 0.0).map_or(0.0, |faces| thickness_within(&points, &faces))
}

/// Whether a mesh that holds this volume is all of a hull's surface, and nothing else. A bowl holds as much as its hull.
pub(super) fn is_surface_of(hull: &ConvexPolyhedron, points: &[Vector], triangles: &[[u32; 3]], volume: f64) -> bool {
    let (corners, own) = (hull.points(), triangles_of(hull.points()));
    let ratios = [solid_within(corners, &own).volume / volume, area_of(corners, &own) / area_of(points, triangles)];
    ratios.iter().all(|ratio| (ratio - 1.0).abs() < 1e-3)
}

fn area_of(points: &[Vector], triangles: &[[u32; 3]]) -> f64 {
    let corners = triangles.iter().map(|triangle| triangle.map(|corner| points[corner as usize].as_dvec3()));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// At a density of 1. Parry's own weighing calls the system's maths too.
pub(super) fn solid_within(points: &[Vector], triangles: &[[u32; 3]]) -> Solid {
    let corner = |index: u32| math::from_glam(points[index as usize]).cast();
    Solid::within(&triangles.iter().map(|triangle| triangle.map(corner)).collect::<Vec<_>>())
}

/// Sorted.
fn corners_of(faces: &[Corners]) -> Vec<usize> {
    let mut corners = faces.concat();
    corners.sort_unstable();
    corners.dedup();
    corners
}

/// Along the normal, and twice the area.
fn area_vector(points: &[DVec3], &[a, b, c]: &Corners) -> DVec3 {
    (points[b] - points[a]).cross(points[c] - points[a])
}

fn volume_within(points: &[DVec3], faces: &[Corners]) -> f64 {
    faces.iter().map(|face| area_vector(points, face).dot(points[face[0]] - points[0])).sum::<f64>() / 6.0
}

/// If they are a plate's; otherwise less.
fn thickness_within(points: &[DVec3], faces: &[Corners]) -> f64 {
    4.0 * volume_within(points, faces) / faces.iter().map(|face| area_vector(points, face).length()).sum::<f64>()
}

/// A hull's corners without those that only rounding lifts out of an edge or a face, if it has such. They leave slivers, whose
/// normals point anywhere.
fn true_corners(points: &[DVec3], faces: &[Corners]) -> Option<Vec<DVec3>> {
    let mut fans: Vec<Corners> = faces.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]).collect();
    fans.sort_unstable();
    let (mut kept, mut is_needed, mut has_dropped) = (Vec::new(), vec![false; points.len()], false);
    for fan in fans.chunk_by(|a, b| a[0] == b[0]) {
        let hub = fan[0][0];
        if is_needed[hub] || !is_needless(points, fan) {
            kept.push(points[hub]);
        } else {
            // It is needless only while they stay.
            fan.iter().for_each(|face| is_needed[face[1]] = true);
            has_dropped = true;
        }
    }
    has_dropped.then_some(kept)
}

/// Whether the corner that these faces start at lies in the plane of its neighbours, or between two of them.
fn is_needless(points: &[DVec3], fan: &[Corners]) -> bool {
    let spokes: Vec<_> = fan.iter().map(|face| points[face[1]] - points[face[0]]).collect();
    let normal = fan.iter().map(|face| area_vector(points, face)).sum::<DVec3>().normalize();
    let is_between = |a: DVec3, b: DVec3| a.dot(b) <= 0.0 && a.cross(b).length() <= TOLERANCE * a.distance(b);
    spokes.iter().all(|spoke| spoke.dot(normal).abs() <= TOLERANCE)
        || spokes.iter().enumerate().any(|(place, &a)| spokes[..place].iter().any(|&b| is_between(a, b)))
}
