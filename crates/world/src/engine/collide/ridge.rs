//! The gap of a box or hull at a triangle's edge or corner, without a search.

use super::convex::{Core, Polygon};
use super::patch::exactness;
use super::seam::ACROSS;
use super::triangle::Triangle;
use super::{Convex, DVec3, Gap, Patch};

/// As a share of a shape's thickness: the way out of a deeper overlap is searched for.
const SHALLOW: f64 = 0.1;

impl Patch {
    /// For a triangle's patch that is not true: the gap of a box or hull that lies across its edge or on its corner. That
    /// is at the lowest point, which shows the features that meet. `None` if it needs a search after all.
    pub(super) fn ridge(&self, triangle: &Triangle, b: &Convex) -> Option<Gap> {
        let lowest = self.points.iter().reduce(|lowest, point| if point.gap < lowest.gap { point } else { lowest })?;
        if !matches!(b.core, Core::Box(_) | Core::Hull(_)) || lowest.gap < -SHALLOW * b.thickness {
            return None;
        }
        let (on_b, mut face) = (lowest.at + self.normal * lowest.gap, Polygon::new());
        let face_normal = b.feature(-self.normal, &mut face);
        let edge = edge_through(&triangle.corners, lowest.at);
        let crossing = edge.cross(edge_through(&face, on_b));
        let gap_along = |axis: DVec3| {
            let normal = (axis * axis.dot(self.normal)).try_normalize()?;
            let (cosine, slack) = (normal.dot(self.normal), 0.02 * exactness(b));
            let parts_them = cosine > ACROSS
                && triangle.reach(normal) <= lowest.at.dot(normal) + slack
                && b.reach(-normal) <= slack - on_b.dot(normal);
            parts_them.then_some(Gap { distance: lowest.gap * cosine, normal, point: lowest.at })
        };
        let gap = gap_along(crossing).or_else(|| gap_along(face_normal))?;
        // What stands against a step may reach a little way under it, and is not to be lifted onto it.
        let parts_sooner = |axis: DVec3| triangle.separation(b, axis) > gap.distance + exactness(b);
        let is_beside = || {
            let rim = triangle.normal.cross(edge).normalize();
            parts_sooner(rim * 1_f64.copysign(rim.dot(b.center - lowest.at)))
                || b.normals_towards(lowest.at).into_iter().any(|normal| parts_sooner(-normal))
        };
        (gap.distance >= 0.0 || !is_beside()).then_some(gap)
    }
}

/// Along the edge of a polygon that passes nearest to a point.
#[inline]
fn edge_through(corners: &[DVec3], point: DVec3) -> DVec3 {
    let (mut best, mut least) = (DVec3::ZERO, f64::MAX);
    let mut from = corners.last().copied().unwrap_or(point);
    for &to in corners {
        let distance = (to - from).cross(point - from).length_squared() / from.distance_squared(to);
        if distance < least {
            (best, least) = (to - from, distance);
        }
        from = to;
    }
    best
}
