//! The points at which two convex shapes meet along one normal.

use smallvec::{SmallVec, smallvec};

use super::convex::Polygon;
use super::triangle::Triangle;
use super::{Convex, DPose3, DVec3, Gap};

/// A face that looks along the normal by less than this cosine meets the other shape with its top edge.
const EDGE_ON: f64 = 0.3;
/// Two edges at less than this sine meet along a line.
const PARALLEL: f64 = 0.05;

#[derive(Clone, Copy)]
pub(crate) struct PatchPoint {
    /// On `a`. The point on `b` is `gap` further along the normal.
    pub at: DVec3,
    pub gap: f64,
}

#[derive(Clone)]
pub(crate) struct Patch {
    pub normal: DVec3,
    pub points: SmallVec<[PatchPoint; 8]>,
}

impl Patch {
    /// Where the features that face each other along `normal` overlap, leaving out gaps over `keep`.
    pub(super) fn clip(a: &Convex, b: &Convex, normal: DVec3, keep: f64) -> Self {
        let (mut on_a, mut on_b, mut spare) = (Polygon::new(), Polygon::new(), Polygon::new());
        let (a_normal, b_normal) = (facing(a, normal, &mut on_a), facing(b, -normal, &mut on_b));
        let mut points = SmallVec::new();
        let mut add = |at: DVec3, gap: f64| {
            if gap <= keep {
                points.push(PatchPoint { at, gap });
            }
        };
        if on_a.len() > 2 {
            let up = a_normal / normal.dot(a_normal);
            for &point in clip_to_prism([&mut on_b, &mut spare], &on_a, normal) {
                let gap = (point - on_a[0]).dot(up);
                add(point - normal * gap, gap);
            }
        } else if on_b.len() > 2 {
            for &point in clip_to_prism([&mut on_a, &mut spare], &on_b, normal) {
                add(point, (on_b[0] - point).dot(b_normal) / normal.dot(b_normal));
            }
        } else if let (&[from, to], &[other_from, other_to]) = (&on_a[..], &on_b[..]) {
            let along = (to - from).normalize_or_zero();
            if along.cross((other_to - other_from).normalize_or(normal)).length() < PARALLEL {
                clip_to_plane(&on_b, from, along, &mut spare);
                clip_to_plane(&spare, to, -along, &mut on_b);
                for &point in &on_b {
                    let at = from + along * (point - from).dot(along);
                    add(at, (point - at).dot(normal));
                }
            }
        }
        Self { normal, points }
    }

    /// The same for a triangle, along a normal of its own.
    #[inline]
    pub(super) fn over(triangle: &Triangle, b: &Convex, normal: DVec3, keep: f64) -> Self {
        let Some([from, to]) = b.segment() else { return Self::clip(&Convex::triangle(*triangle), b, normal, keep) };
        let mut points = SmallVec::new();
        if let Some(shares) = triangle.span_under([from, to]) {
            for on_core in shares.map(|share| from.lerp(to, share)) {
                let height = (on_core - triangle.corners[0]).dot(normal);
                if height - b.rounding <= keep {
                    points.push(PatchPoint { at: on_core - normal * height, gap: height - b.rounding });
                }
            }
        }
        Self { normal, points }
    }

    /// The patch about a known gap, which always holds its nearest point.
    #[inline]
    pub(super) fn about(a: &Convex, b: &Convex, gap: Gap, keep: f64) -> Self {
        if a.is_ball() || b.is_ball() {
            return Self::at(gap);
        }
        let mut patch = Self::clip(a, b, gap.normal, keep);
        patch.points.iter_mut().for_each(|point| point.gap = point.gap.max(gap.distance));
        if patch.gap() > gap.distance + exactness(b) {
            patch.points.push(PatchPoint { at: gap.point, gap: gap.distance });
        }
        patch
    }

    /// The nearest point alone.
    #[inline]
    pub(super) fn at(gap: Gap) -> Self {
        Self { normal: gap.normal, points: smallvec![PatchPoint { at: gap.point, gap: gap.distance }] }
    }

    /// Whether a patch along a face's normal is the true contact: it reaches as near as the face's plane
    /// does, and is too shallow to be a part of `b` that hooks round the face's edge.
    #[inline]
    pub(super) fn is_true(&self, separation: f64, b: &Convex) -> bool {
        self.gap() <= separation + exactness(b) && separation > -0.5 * b.thickness.max(2e-3)
    }

    /// A patch for each of its points.
    pub fn split(&self) -> impl Iterator<Item = Self> {
        self.points.iter().map(|&point| Self { normal: self.normal, points: smallvec![point] })
    }

    pub fn move_by(&mut self, pose: &DPose3) {
        self.normal = pose.rotation * self.normal;
        self.points.iter_mut().for_each(|point| point.at = pose * point.at);
    }

    /// Swaps `a` and `b`, given the pose of `a` in `b`'s frame.
    pub fn reverse_into(&mut self, a_in_b: &DPose3) {
        self.points.iter_mut().for_each(|point| point.at += self.normal * point.gap);
        self.normal = -self.normal;
        self.move_by(a_in_b);
    }

    /// The least of its gaps.
    #[inline]
    pub fn gap(&self) -> f64 {
        self.points.iter().fold(f64::MAX, |least, point| least.min(point.gap))
    }

    /// Keeps the four points or fewer that span most of it, the deepest among them, and none nearer to
    /// another than `spacing`. A point must lie `steepness` times further out than it lies higher.
    pub(super) fn reduce(&mut self, spacing: f64, steepness: f64) {
        if self.points.len() < 2 {
            return;
        }
        // Of points that are about as deep, the same corner is taken in every step.
        let (slant, origin) = (DVec3::new(0.83, 0.47, 0.29) * 2e-3, self.points[0].at);
        let (first, _) = self.best_by(|point| (point.at - origin).dot(slant) - point.gap);
        let rise = |point: &PatchPoint| steepness * (point.gap - first.gap);
        let (second, length) = self.best_by(|point| point.at.distance(first.at) - rise(point));
        let others = (length > spacing).then(|| {
            let across = self.normal.cross(second.at - first.at).normalize_or_zero();
            let beside = |across: DVec3| {
                let (point, width) = self.best_by(|point| (point.at - first.at).dot(across) - rise(point));
                (width > spacing).then_some(point)
            };
            [Some(second), beside(across), beside(-across)]
        });
        self.points.clear();
        self.points.push(first);
        others.iter().flatten().flatten().for_each(|&point| self.points.push(point));
    }

    /// The first of its points with the highest score, and that score.
    #[inline]
    fn best_by(&self, score: impl Fn(&PatchPoint) -> f64) -> (PatchPoint, f64) {
        let (mut best, mut most) = (0, score(&self.points[0]));
        for (place, point) in self.points.iter().enumerate().skip(1) {
            let score = score(point);
            (best, most) = std::hint::select_unpredictable(score > most, (place, score), (best, most));
        }
        (self.points[best], most)
    }
}

/// In metres: gaps that differ by less are the same, for a shape of this size.
#[inline]
pub(super) fn exactness(shape: &Convex) -> f64 {
    (1e-3 * shape.thickness).clamp(1e-6, 5e-5)
}

/// [`Convex::feature`], but only the top edge of a face that is edge on.
#[inline]
fn facing(shape: &Convex, direction: DVec3, corners: &mut Polygon) -> DVec3 {
    let normal = shape.feature(direction, corners);
    let count = corners.len();
    if count > 2 && normal.dot(direction).abs() < EDGE_ON {
        let height = |index: usize| corners[index % count].dot(direction);
        let top = (1..count).fold(0, |top, index| if height(index) > height(top) { index } else { top });
        let next = if height(top + 1) > height(top + count - 1) { top + 1 } else { top + count - 1 };
        (corners[0], corners[1]) = (corners[top], corners[next % count]);
        corners.truncate(2);
    }
    normal
}

/// The part of `subject` that lies over `face`, seen along `direction`. It is left in that or in `spare`.
#[inline]
fn clip_to_prism<'a>([mut subject, mut spare]: [&'a mut Polygon; 2], face: &[DVec3], direction: DVec3) -> &'a [DVec3] {
    let third = face[2 * face.len() / 3];
    let winding = (face[face.len() / 3] - face[0]).cross(third - face[0]).dot(direction);
    let up = direction * 1_f64.copysign(winding);
    let mut from = face[face.len() - 1];
    for &to in face {
        clip_to_plane(subject, from, up.cross(to - from), spare);
        (subject, spare, from) = (spare, subject, to);
    }
    subject
}

/// Fills `kept` with the part of a convex `subject` that is on the inner side of a plane.
#[inline]
fn clip_to_plane(subject: &[DVec3], origin: DVec3, inwards: DVec3, kept: &mut Polygon) {
    kept.clear();
    let height = |point: DVec3| (point - origin).dot(inwards);
    let Some((mut from, mut from_height)) = subject.last().map(|&last| (last, height(last))) else { return };
    for (index, &to) in subject.iter().enumerate() {
        let to_height = height(to);
        // An edge, unlike a face, has no way back to its start.
        if (from_height < 0.0) != (to_height < 0.0) && (index > 0 || subject.len() > 2) {
            kept.push(from.lerp(to, from_height / (from_height - to_height)));
        }
        if to_height >= 0.0 {
            kept.push(to);
        }
        (from, from_height) = (to, to_height);
    }
}
