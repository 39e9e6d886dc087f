//! One triangle of a mesh or heightfield, and its nearest points in closed form.

use super::convex::greater;
use super::gjk::{PRECISION, nearest_on_segments, share_along};
use super::{Convex, DVec3};

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// Anticlockwise about the normal.
    pub corners: [DVec3; 3],
    /// Of unit length.
    pub normal: DVec3,
}

impl Triangle {
    #[inline]
    pub fn new(corners: [DVec3; 3]) -> Self {
        Self { corners, normal: (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or(DVec3::Y) }
    }

    /// The ends of each edge.
    #[inline]
    pub fn edges(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    /// The normal of the side that a point is on.
    #[inline]
    pub fn normal_towards(&self, point: DVec3) -> DVec3 {
        self.normal * if self.height_of(point) < 0.0 { -1.0 } else { 1.0 }
    }

    #[inline]
    fn height_of(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// For each edge, how far outside it a point is, times the edge's length.
    #[inline]
    fn overhangs(&self, point: DVec3) -> [f64; 3] {
        let overhang = |[from, to]: [DVec3; 2]| (to - from).cross(self.normal).dot(point - from);
        let [first, second, third] = self.edges();
        [overhang(first), overhang(second), overhang(third)]
    }

    /// The shares of a segment between which it lies over this.
    #[inline]
    pub fn span_under(&self, [from, to]: [DVec3; 2]) -> Option<[f64; 2]> {
        let (mut enters, mut leaves) = (0.0, 1.0);
        for (from, to) in self.overhangs(from).into_iter().zip(self.overhangs(to)) {
            let crossing = from / (from - to);
            enters = greater(enters, if from > 0.0 { if to > 0.0 { 2.0 } else { crossing } } else { 0.0 });
            leaves = -greater(-leaves, if to > 0.0 { -crossing } else { -1.0 });
        }
        (enters <= leaves).then_some([enters, leaves])
    }

    /// How far it reaches along a unit direction.
    #[inline]
    pub fn reach(&self, direction: DVec3) -> f64 {
        let [a, b, c] = &self.corners;
        greater(greater(a.dot(direction), b.dot(direction)), c.dot(direction))
    }

    /// As [`Convex::separation`].
    #[inline]
    pub fn separation(&self, other: &Convex, axis: DVec3) -> f64 {
        -other.reach(-axis) - self.reach(axis)
    }

    #[inline]
    pub fn bounds(&self) -> [DVec3; 2] {
        let [a, b, c] = self.corners;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    #[inline]
    pub fn nearest_to(&self, point: DVec3) -> DVec3 {
        let (mut best, mut least) = (point - self.normal * self.height_of(point), f64::MAX);
        for (&[from, to], &overhang) in self.edges().iter().zip(&self.overhangs(point)) {
            if overhang >= 0.0 {
                let on_edge = from + (to - from) * share_along(from - point, to - point);
                if on_edge.distance_squared(point) < least {
                    (best, least) = (on_edge, on_edge.distance_squared(point));
                }
            }
        }
        best
    }

    /// Whether all of a segment is over `margin` away.
    #[inline]
    pub fn is_clear_of_segment(&self, ends: [DVec3; 2], margin: f64) -> bool {
        let [from, to] = [self.height_of(ends[0]), self.height_of(ends[1])];
        (from * to > 0.0 && from.abs() > margin && to.abs() > margin)
            || self.nearest_to_segment(ends).is_some_and(|[own, other]| own.distance_squared(other) > margin * margin)
    }

    /// Its point that is nearest to a segment, and the segment's. `None` if they meet.
    pub fn nearest_to_segment(&self, ends: [DVec3; 2]) -> Option<[DVec3; 2]> {
        let heights = [self.height_of(ends[0]), self.height_of(ends[1])];
        let [first, second] = [self.overhangs(ends[0]), self.overhangs(ends[1])];
        // Where it comes nearest to the plane.
        let share = match heights {
            [from, to] if from * to < 0.0 => from / (from - to),
            [from, to] => f64::from(to.abs() < from.abs()),
        };
        if (0..3).all(|edge| first[edge] + (second[edge] - first[edge]) * share < 0.0) {
            let on_segment = ends[0].lerp(ends[1], share);
            let height = self.height_of(on_segment);
            return (height.abs() >= PRECISION).then(|| [on_segment - self.normal * height, on_segment]);
        }
        let (mut best, mut least) = (None, f64::MAX);
        for (index, &edge) in self.edges().iter().enumerate() {
            if first[index] >= 0.0 || second[index] >= 0.0 {
                let [on_edge, on_segment] = nearest_on_segments(edge, ends)?;
                if on_edge.distance_squared(on_segment) < least {
                    (best, least) = (Some([on_edge, on_segment]), on_edge.distance_squared(on_segment));
                }
            }
        }
        best
    }
}
