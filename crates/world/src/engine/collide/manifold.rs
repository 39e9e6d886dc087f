//! All the patches between two shapes, with the seams inside a mesh left out.

use smallvec::SmallVec;

use super::convex::Core;
use super::patch::exactness;
use super::pieces::each_pair;
use super::seam::{ACROSS, is_inner_edge, is_inner_face};
use super::{Convex, DPose3, DVec3, Gap, Patch, Solid};

/// Bounds the solver's work for a large body on a fine mesh. The deepest are kept.
const MOST_PATCHES: usize = 16;
/// The cosine of a gentle bend in the ground, of about 18°.
const GENTLE: f64 = 0.95;

pub(crate) type Patches = SmallVec<[Patch; 4]>;

/// Which contacts are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// In metres: pieces that are further apart have no patch.
    pub margin: f64,
    /// In metres: a patch's points that are further apart are left out.
    pub keep: f64,
    /// Patches whose normals agree to this cosine become one.
    pub merge: f64,
}

/// Fills `found` with the patches between `a` and `b`, in `a`'s frame, each of at most four points.
#[inline]
pub(crate) fn find_patches(a: &Solid, b: &Solid, b_in_a: &DPose3, reach: Reach, found: &mut Patches) {
    found.clear();
    each_pair(a, b, b_in_a, reach.margin, |pieces, other| {
        let mut add = |patch: Patch| merge(found, patch, reach.merge);
        match pieces {
            [first, ..] if !matches!(first.core, Core::Triangle(..)) => {
                for patch in pieces.iter().filter_map(|piece| convex_patch(piece, other, reach)) {
                    add(patch);
                }
            }
            _ if other.is_ball() => ball_patches(pieces, other, reach, add),
            _ => triangle_patches(pieces, other, reach, add),
        }
    });
    if found.len() > MOST_PATCHES {
        found.sort_by(|a, b| a.gap().total_cmp(&b.gap()));
        found.truncate(MOST_PATCHES);
    }
    // Of points above each other it is the lower that bears. Those of a concave shape are from many faces, and it lies on the lowest.
    let steepness = if b.convex().is_some() { 0.01 } else { 8.0 };
    // A ball has one point for each normal. More would resist its turning.
    for patch in found.iter_mut().filter(|patch| patch.points.len() > 1) {
        patch.reduce(if b.is_ball() { f64::INFINITY } else { (0.02 * b.core().1).clamp(1e-6, 2e-3) }, steepness);
    }
}

#[inline]
fn merge(found: &mut Patches, patch: Patch, cosine: f64) {
    match found.iter_mut().find(|known| known.normal.dot(patch.normal) >= cosine) {
        Some(known) => {
            if patch.gap() < known.gap() {
                known.normal = patch.normal;
            }
            known.points.extend(patch.points);
        }
        None => found.push(patch),
    }
}

/// Whether a patch along a face's normal is the true contact: it reaches as near as the face's plane
/// does, and is too shallow to be a part of `b` that hooks round the face's edge.
fn is_true(patch: &Patch, separation: f64, b: &Convex) -> bool {
    patch.gap() <= separation + exactness(b) && separation > -0.5 * b.thickness.max(2e-3)
}

/// The face of either shape along which they are furthest apart, and how far.
fn best_face(a: &Convex, b: &Convex, margin: f64) -> Option<(DVec3, f64)> {
    let mut best = (DVec3::ZERO, f64::MIN);
    // A face of `b` must be clearly better, so that the normal on a floor is the floor's.
    for (own, other, sign, lead) in [(a, b, 1.0, 0.0), (b, a, -1.0, exactness(b))] {
        for normal in own.normals_towards(other.center) {
            let separation = own.separation(other, normal);
            if separation > margin {
                return None;
            } else if separation > best.1 + lead {
                best = (normal * sign, separation);
            }
        }
    }
    Some(best)
}

#[inline]
fn convex_patch(a: &Convex, b: &Convex, reach: Reach) -> Option<Patch> {
    if !a.is_ball() && !b.is_ball() {
        let (normal, separation) = best_face(a, b, reach.margin)?;
        if separation > -0.5 * b.thickness.max(2e-3) {
            let patch = Patch::clip(a, b, normal, reach.keep);
            if is_true(&patch, separation, b) {
                return Some(patch);
            }
        }
    }
    Some(Patch::about(a, b, Gap::between(a, b, reach.margin)?, reach.keep))
}

fn ball_patches(triangles: &[Convex], ball: &Convex, reach: Reach, mut add: impl FnMut(Patch)) {
    let gaps = triangles.iter().filter_map(|triangle| Some((triangle, Gap::between(triangle, ball, reach.margin)?)));
    let near: SmallVec<[_; 8]> = gaps.collect();
    for &(triangle, gap) in &near {
        let nearer = near.iter().filter(|(_, other)| other.distance < gap.distance).map(|(other, _)| *other);
        if !is_inner_edge(triangle, nearer, &gap, ball.center) {
            add(Patch::about(triangle, ball, gap, reach.keep));
        }
    }
}

/// A triangle is first met along its own normal, which is all that most need. Only where that misses
/// the nearest point is an edge or corner met, and then only if it stands out from its neighbours.
fn triangle_patches(triangles: &[Convex], b: &Convex, reach: Reach, mut add: impl FnMut(Patch)) {
    let mut faces = SmallVec::<[_; 8]>::new();
    for triangle in triangles {
        let normal = triangle.normals_towards(b.center)[0];
        let separation = triangle.separation(b, normal);

        if separation <= reach.margin {
            let patch = Patch::clip(triangle, b, normal, reach.keep);
            faces.push((triangle, is_true(&patch, separation, b), patch));
        }
    }
    let has_corners = faces.iter().any(|(.., patch)| patch.normal.dot(faces[0].2.normal) < ACROSS);
    let is_covered = |triangle: &Convex, patch: &Patch| {
        has_corners
            && patch.points.iter().all(|point| is_inner_face(triangle, triangles, point.at, patch.normal, b.center))
    };
    let floors = faces.iter().filter(|(triangle, is_true, patch)| *is_true && !is_covered(triangle, patch));
    let floors: SmallVec<[_; 8]> = floors.map(|(floor, _, patch)| (patch.normal, floor.reach(patch.normal))).collect();
    for (triangle, is_true, face) in faces {
        // What lies under a plane that `b` rests on cannot be nearer than that, and what rises gently from it has no edge to meet.
        let needs_no_edge = |&(normal, height): &(DVec3, f64)| {
            let is_gentle = normal.dot(face.normal) > GENTLE && -triangle.reach(-normal) <= height + 0.05 * b.thickness;
            is_gentle || triangle.reach(normal) <= height + exactness(b)
        };
        if !is_true && !floors.iter().any(needs_no_edge) {
            let is_apart = |normal: DVec3| b.separation(triangle, normal) > reach.margin;
            if is_apart(-triangle.project(b.center).outward)
                || b.normals_towards(triangle.center).into_iter().any(is_apart)
            {
                continue;
            }
            let Some(gap) = Gap::between(triangle, b, reach.margin) else { continue };
            let faces_it = gap.normal.dot(face.normal) > 1.0 - 1e-9;
            if faces_it || !is_inner_edge(triangle, triangles.iter(), &gap, b.center) {
                let patch = Patch::about(triangle, b, gap, reach.keep);
                if !faces_it || !is_covered(triangle, &patch) {
                    add(patch);
                }
                continue;
            }
        }
        if face.gap() <= reach.margin && !is_covered(triangle, &face) {
            add(face);
        }
    }
}
