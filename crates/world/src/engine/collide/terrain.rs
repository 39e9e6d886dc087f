//! The patches between one convex shape and the triangles about it, with the seams between those left out.

use smallvec::SmallVec;

use super::corners::Corners;
use super::patch::exactness;
use super::seam::{ACROSS, is_inner_edge_of_mesh, is_inner_face};
use super::triangle::Triangle;
use super::{Convex, DVec3, Gap, Patch, Reach};

/// The cosine of a gentle bend in the ground, of about 18°.
const GENTLE: f64 = 0.95;

#[inline]
pub(super) fn ball_patches(triangles: &[Triangle], ball: &Convex, reach: Reach, mut add: impl FnMut(&Patch)) {
    let mut near = SmallVec::<[_; 8]>::new();
    for triangle in triangles {
        let within = ball.rounding + reach.margin;
        if triangle.nearest_to(ball.center).distance_squared(ball.center) <= within * within {
            near.extend(Gap::between(&Convex::triangle(*triangle), ball, reach.margin).map(|gap| (triangle, gap)));
        }
    }
    for &(triangle, gap) in &near {
        let nearer = near.iter().filter(|(_, other)| other.distance < gap.distance).map(|(other, _)| *other);
        if !is_inner_edge_of_mesh(triangle, nearer, &gap, ball.center) {
            add(&Patch::at(gap));
        }
    }
}

/// A triangle is first met along its own normal, which is all that most need. Only where that misses
/// the nearest point is an edge or corner met, and then only if it stands out from its neighbours.
pub(super) fn triangle_patches(triangles: &[Triangle], b: &Convex, reach: Reach, mut add: impl FnMut(&Patch)) {
    let (mut faces, mut corners) = (SmallVec::<[_; 8]>::new(), Corners::about(b.center));
    corners.add(b);
    // Whether any stands across the first.
    let (mut first_normal, mut has_corners) = (None, false);
    for triangle in triangles {
        let normal = triangle.normal_towards(b.center);
        has_corners = has_corners || first_normal.get_or_insert(normal).dot(normal) < ACROSS;
        if !corners.are_clear_of(triangle, reach.margin) {
            let separation = triangle.separation(b, normal);
            if separation <= reach.margin {
                let patch = Patch::over(triangle, b, normal, reach.keep);
                faces.push((triangle, patch.is_true(separation, b), patch));
            }
        }
    }
    let is_covered = |triangle: &Triangle, patch: &Patch| {
        has_corners
            && patch.points.iter().all(|point| {
                let neighbours =
                    triangles.iter().filter(|other| other.normal_towards(b.center).dot(patch.normal) < ACROSS);
                let neighbours = neighbours.map(|&other| Convex::triangle(other));
                is_inner_face(&Convex::triangle(*triangle), neighbours, point.at, patch.normal, b.center)
            })
    };
    let floors = faces.iter().filter(|(triangle, is_true, patch)| *is_true && !is_covered(triangle, patch));
    let floors: SmallVec<[_; 8]> = floors.map(|(floor, _, patch)| (patch.normal, floor.reach(patch.normal))).collect();
    for &(triangle, is_true, ref face) in &faces {
        // What lies under a plane that `b` rests on cannot be nearer than that, and what rises gently from it has no edge to meet.
        let needs_no_edge = |&(normal, height): &(DVec3, f64)| {
            let is_gentle = normal.dot(face.normal) > GENTLE && -triangle.reach(-normal) <= height + 0.05 * b.thickness;
            is_gentle || triangle.reach(normal) <= height + exactness(b)
        };
        if !is_true && !floors.iter().any(needs_no_edge) {
            let piece = Convex::triangle(*triangle);
            let Some(gap) = face.ridge(triangle, b).or_else(|| gap_to_rim(&piece, b, reach.margin)) else { continue };
            if gap.distance > reach.margin {
                continue;
            }
            let faces_it = gap.normal.dot(face.normal) > 1.0 - 1e-9;
            if faces_it || !is_inner_edge_of_mesh(triangle, triangles.iter(), &gap, b.center) {
                let patch = Patch::about(&piece, b, gap, reach.keep);
                if !faces_it || !is_covered(triangle, &patch) {
                    add(&patch);
                }
                continue;
            }
        }
        if face.gap() <= reach.margin && !is_covered(triangle, face) {
            add(face);
        }
    }
}

/// [`Gap::between`] for a triangle that is most likely far off, though its plane is not.
fn gap_to_rim(triangle: &Convex, b: &Convex, margin: f64) -> Option<Gap> {
    let is_apart = |normal: DVec3| b.separation(triangle, normal) > margin;
    // A capsule's gap costs no more than these proofs.
    let is_far = b.segment().is_none()
        && (is_apart(-triangle.project(b.center).outward)
            || b.normals_towards(triangle.center).into_iter().any(is_apart));
    if is_far { None } else { Gap::between(triangle, b, margin) }
}
