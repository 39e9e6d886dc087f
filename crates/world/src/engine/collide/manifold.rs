//! All the patches between two shapes, with the seams inside a mesh left out.

use smallvec::SmallVec;

use super::patch::exactness;
use super::pieces::each_placed_piece;
use super::terrain::{ball_patches, triangle_patches};
use super::{Convex, DPose3, DVec3, Gap, Patch, Region, Solid};

/// Bounds the solver's work for a large body on a fine mesh. The deepest are kept.
const MOST_PATCHES: usize = 16;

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
    each_placed_piece(a, b, b_in_a, reach.margin, |other| {
        let mut add = |patch: &Patch| merge(found, patch, reach.merge);
        let mut meet = |piece: &Convex| {
            if let Some(patch) = &convex_patch(piece, other, reach) {
                add(patch);
            }
        };
        let region = || Region::around(other.bounds(), reach.margin);
        match a {
            Solid::Convex(whole) => meet(whole),
            Solid::Hulls(_) => a.each_piece(&region(), |part| meet(&part)),
            Solid::Mesh(..) | Solid::Heightfield(_) => {
                let mut triangles = SmallVec::<[_; 16]>::new();
                a.each_triangle(&region(), |triangle| triangles.push(triangle));
                match other.is_ball() {
                    _ if triangles.is_empty() => {}
                    true => ball_patches(&triangles, other, reach, add),
                    false => triangle_patches(&triangles, other, reach, add),
                }
            }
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
fn merge(found: &mut Patches, patch: &Patch, cosine: f64) {
    let place = found.iter().position(|known| known.normal.dot(patch.normal) >= cosine).unwrap_or_else(|| {
        found.push(Patch { normal: patch.normal, points: SmallVec::new() });
        found.len() - 1
    });
    let known = &mut found[place];
    if patch.gap() < known.gap() {
        known.normal = patch.normal;
    }
    patch.points.iter().for_each(|&point| known.points.push(point));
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
            if patch.is_true(separation, b) {
                return Some(patch);
            }
        }
    }
    Some(Patch::about(a, b, Gap::between(a, b, reach.margin)?, reach.keep))
}
