//! Contacts with the joins in a surface, which a body passing over must not feel.
//!
//! Pieces are judged by where they lie, not by shared vertices, so one rule serves welded triangles,
//! T-junctions, tiles, and a mesh laid flush with a box.

use super::convex::Polygon;
use super::gjk::PRECISION;
use super::triangle::Triangle;
use super::{Convex, DVec3, Gap};

/// In metres: surfaces that are this near to each other are joined.
const FLUSH: f64 = 5e-4;
/// A normal within this cosine of a face's is that face's.
const SAME_NORMAL: f64 = 1.0 - 1e-5;
/// A neighbour is nearer if it is within this share of the distance, which a normal that is off by 0.03° makes it.
const NEARER: f64 = 1.0 - 1e-7;
/// Faces whose normals agree to less than this cosine stand across each other.
pub(super) const ACROSS: f64 = 0.9;
/// A normal within this cosine of a floor's may be that of a patch that was merged from it.
const NEARLY_UP: f64 = 0.998;

/// A point over a contact, about as far off as the middle of the body.
fn lookout(point: DVec3, normal: DVec3, center: DVec3) -> DVec3 {
    point + normal * (center - point).dot(normal).max(1e-3)
}

/// Whether the contact is with an edge of `own` that a neighbour carries on from. Seen from along
/// the normal, that neighbour is then nearer; a real edge is the nearest thing there.
fn is_inner_edge<'a>(own: &Convex, mut neighbours: impl Iterator<Item = Convex<'a>>, gap: &Gap, center: DVec3) -> bool {
    let lookout = lookout(gap.point, gap.normal, center);
    let mut own_distance = None;
    neighbours.any(|neighbour| {
        let [least, most] = neighbour.bounds();
        gap.point.cmpge(least - FLUSH).all()
            && gap.point.cmple(most + FLUSH).all()
            && neighbour.project(gap.point).distance <= FLUSH
            && neighbour.project(lookout).distance
                < NEARER * *own_distance.get_or_insert_with(|| own.project(lookout).distance)
    })
}

/// The same within a mesh. Only a triangle that rises above the contact can be nearer, and at a real edge few do.
#[inline]
pub(super) fn is_inner_edge_of_mesh<'a>(
    own: &Triangle,
    neighbours: impl Iterator<Item = &'a Triangle>,
    gap: &Gap,
    center: DVec3,
) -> bool {
    let height = gap.point.dot(gap.normal) + PRECISION;
    let higher = neighbours.filter(|neighbour| neighbour.reach(gap.normal) > height);
    is_inner_edge(&Convex::triangle(*own), higher.map(|&neighbour| Convex::triangle(neighbour)), gap, center)
}

/// Whether the contact is with a face of `own` that a neighbour covers up to its top, as the next tile
/// covers a tile's side. A wall goes on above the floor.
pub(super) fn is_inner_face<'a>(
    own: &Convex,
    mut neighbours: impl Iterator<Item = Convex<'a>>,
    point: DVec3,
    normal: DVec3,
    center: DVec3,
) -> bool {
    let mut face = Polygon::new();
    own.feature(normal, &mut face);
    let covers = |neighbour: &Convex, up: DVec3| {
        let height = neighbour.reach(up);
        let on_top = point + up * (height - point.dot(up));
        center.dot(up) > height
            && face.iter().all(|corner| corner.dot(up) <= height + FLUSH)
            && neighbour.project(on_top + normal.reject_from_normalized(up) * 4.0 * FLUSH).distance <= FLUSH
    };
    neighbours.any(|neighbour| {
        neighbour.normals_towards(center).into_iter().any(|up| up.dot(normal) < ACROSS && covers(&neighbour, up))
    })
}

/// The pieces of scenery about one contact point, all in one frame.
pub(crate) struct Seam<'a> {
    /// Of the collider that was met.
    pub own: &'a [Convex<'a>],
    /// Of the others.
    pub neighbours: &'a [Convex<'a>],
}

impl Seam<'_> {
    /// In metres: how far from the point to look for pieces. One under a floor may be as deep as contacts look ahead.
    pub const REACH: f64 = 0.012;

    /// Whether a body whose middle is at `center` cannot really meet this point along this normal. `depth_below`
    /// gives how far a concave body reaches under a plane, from a point on that and its normal.
    pub fn hides(&self, point: DVec3, normal: DVec3, center: DVec3, depth_below: impl Fn(DVec3, DVec3) -> f64) -> bool {
        let touched = || self.own.iter().filter(|piece| piece.project(point).distance <= FLUSH);
        let pieces = || self.own.iter().chain(self.neighbours);
        // Whatever way it faces, nothing at or under a floor can be met from where that goes on.
        let is_under = |floor: &Convex, up: DVec3| {
            let height = floor.reach(up);
            let on_top = point + up * (height - point.dot(up));
            let in_front = on_top + normal.reject_from_normalized(up).normalize_or_zero() * 4.0 * FLUSH;
            center.dot(up) > height
                && floor.project(in_front).distance <= FLUSH
                && touched().map(|piece| piece.reach(up)).reduce(f64::max).is_some_and(|top| top <= height + FLUSH)
                // The side of a tile is no floor: the next tile lies against it.
                && pieces().all(|piece| piece.project(in_front + up * 8.0 * FLUSH).distance > 6.0 * FLUSH)
                && depth_below(on_top, up) < Self::REACH
        };
        let is_floor = |floor: &Convex| {
            floor.normals_towards(center).into_iter().any(|up| up.dot(normal) < NEARLY_UP && is_under(floor, up))
        };
        self.is_joined_on(point, normal, center) || pieces().any(is_floor)
    }

    /// Whether a neighbour covers the face or edge that is met.
    fn is_joined_on(&self, point: DVec3, normal: DVec3, center: DVec3) -> bool {
        let lookout = lookout(point, normal, center);
        let distance = |piece: &Convex| piece.project(lookout).distance;
        let near = self.own.iter().filter(|piece| piece.project(point).distance <= 10.0 * FLUSH);
        let Some(own) = near.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return false };
        let mut face = Polygon::new();
        let face_normal = own.feature(normal, &mut face);
        if face.len() > 2 && face_normal.dot(normal).abs() >= SAME_NORMAL {
            is_inner_face(own, self.neighbours.iter().copied(), point, normal, center)
        } else {
            let neighbours = self.neighbours.iter().filter(|floor| !self.is_foot_on(own, floor, point, normal, center));
            is_inner_edge(own, neighbours.copied(), &Gap { distance: 0.0, normal, point }, center)
        }
    }

    /// Whether the edge is the foot of a wall. That points into the floor, which goes on in front with air above it.
    fn is_foot_on(&self, wall: &Convex, floor: &Convex, point: DVec3, normal: DVec3, center: DVec3) -> bool {
        let is_solid = |at: DVec3| self.neighbours.iter().any(|piece| piece.project(at).distance <= FLUSH);
        floor.normals_towards(center).into_iter().any(|up| {
            let in_front = || point + normal.reject_from_normalized(up).normalize_or_zero() * 4.0 * FLUSH;
            up.dot(normal) < 0.0
                && wall.reach(up) > floor.reach(up) + FLUSH
                && is_solid(in_front())
                && !is_solid(in_front() + up * 4.0 * FLUSH)
        })
    }
}
