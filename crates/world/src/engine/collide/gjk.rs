//! The nearest points of two convex cores, by the algorithm of Gilbert, Johnson and Keerthi.
//!
//! Parry's has 32 bits and a tolerance that grows with the shapes: centimetres on a large floor.

use super::convex::Core;
use super::{Convex, DVec3};

/// In metres: how near to the true distance is near enough.
pub(super) const PRECISION: f64 = 1e-9;
/// A blend that is this much shorter than its parts has lost its direction to rounding.
const CANCELLED: f64 = 1e-5;
/// Only curved shapes come near this.
const MOST_ITERATIONS: usize = 40;

/// Up to four points of `b` - `a`, each with the point of `a` that made it and its share of the nearest point.
#[derive(Default)]
struct Simplex {
    points: [DVec3; 4],
    on_a: [DVec3; 4],
    weights: [f64; 4],
    len: usize,
}

/// The nearest points on the cores of `a` and of `b` moved by `shift`, or `None` if those overlap.
/// Once they are known to be over `enough` apart, the points are only that far apart, not the nearest.
pub(super) fn nearest_points(a: &Convex, b: &Convex, shift: DVec3, enough: f64) -> Option<[DVec3; 2]> {
    if let Some([from, to]) = b.segment() {
        if let Some(ends) = a.segment() {
            return nearest_on_segments(ends, [from + shift, to + shift]);
        } else if let Core::Triangle(triangle) = &a.core {
            return triangle.nearest_to_segment([from + shift, to + shift]);
        }
    }
    let mut simplex = Simplex::default();
    let mut across = Some(b.center + shift - a.center).filter(|across| *across != DVec3::ZERO).unwrap_or(DVec3::Y);
    let (mut distance, mut on_a) = (f64::INFINITY, a.center);
    for _ in 0..MOST_ITERATIONS {
        let from = a.support(across);
        let point = b.support(-across) + shift - from;
        let at_least = point.dot(across) / distance;
        if distance - at_least < PRECISION || at_least > enough {
            break;
        }
        simplex.add(point, from)?;
        let nearer = simplex.nearest();
        let length = nearer.length();
        if length < PRECISION {
            return None;
        } else if length >= distance {
            break;
        }
        (across, distance, on_a) = (nearer, length, simplex.blend(&simplex.on_a));
    }
    Some([on_a, on_a + across])
}

/// The cores of two capsules need no search.
#[inline]
pub(super) fn nearest_on_segments(a: [DVec3; 2], b: [DVec3; 2]) -> Option<[DVec3; 2]> {
    let nearest = |[from, to]: [DVec3; 2], point: DVec3| from.lerp(to, share_along(from - point, to - point));
    // Seen along `b`, that is a point.
    let seen = |end: DVec3| (end - b[0]).cross(b[1] - b[0]);
    let on_b = nearest(b, a[0].lerp(a[1], share_along(seen(a[0]), seen(a[1]))));
    let on_a = nearest(a, on_b);
    (on_a.distance(on_b) >= PRECISION).then_some([on_a, on_b])
}

impl Simplex {
    fn blend(&self, points: &[DVec3; 4]) -> DVec3 {
        (0..self.len).map(|index| points[index] * self.weights[index]).sum()
    }

    /// Its point that is nearest to the origin.
    fn nearest(&self) -> DVec3 {
        let (nearest, [a, b, c, _]) = (self.blend(&self.points), self.points);
        // Between far corners, rounding tilts it. Across a triangle of a kilometre, that is a false gap of centimetres.
        match self.len {
            _ if nearest.length_squared() > CANCELLED * CANCELLED * a.length_squared().max(b.length_squared()) => {
                nearest
            }
            2 => nearest.reject_from(b - a),
            3 => nearest.project_onto((b - a).cross(c - a)),
            _ => nearest,
        }
    }

    /// Adds a point, and keeps only those that the nearest point lies between. `None` if they enclose the origin.
    fn add(&mut self, point: DVec3, on_a: DVec3) -> Option<()> {
        (self.points[self.len], self.on_a[self.len]) = (point, on_a);
        let [a, b, c, _] = self.points;
        let weights = match self.len {
            0 => [1.0, 0.0, 0.0, 0.0],
            1 => {
                let share = share_along(a, b);
                [1.0 - share, share, 0.0, 0.0]
            }
            2 => triangle_weights([a, b, c]).extend(0.0).to_array(),
            _ => tetrahedron_weights(self.points)?,
        };
        self.len = 0;
        for (index, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0) {
            self.points[self.len] = self.points[index];
            self.on_a[self.len] = self.on_a[index];
            self.weights[self.len] = weight;
            self.len += 1;
        }
        Some(())
    }
}

/// How far from `a` to `b` the point nearest to the origin is, from 0 to 1.
#[inline]
pub(super) fn share_along(a: DVec3, b: DVec3) -> f64 {
    let (along, length_squared) = (a.dot(a - b), a.distance_squared(b));
    if along <= 0.0 { 0.0 } else { (along / length_squared).min(1.0) }
}

/// Each corner's share of the point nearest to the origin.
#[inline]
fn triangle_weights([a, b, c]: [DVec3; 3]) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let areas = DVec3::new(b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal));
    if areas.min_element() > 0.0 {
        return areas / areas.element_sum();
    }
    let (corners, mut best, mut least) = ([a, b, c], DVec3::X, f64::MAX);
    for opposite in (0..3).filter(|&corner| areas[corner] <= 0.0) {
        let (from, to) = ((opposite + 1) % 3, (opposite + 2) % 3);
        let share = share_along(corners[from], corners[to]);
        let distance = corners[from].lerp(corners[to], share).length_squared();
        if distance < least {
            (best, least) = (DVec3::AXES[from] * (1.0 - share) + DVec3::AXES[to] * share, distance);
        }
    }
    best
}

/// The last point is the newest, so the nearest point is on one of its three faces, unless the origin is inside.
fn tetrahedron_weights(points: [DVec3; 4]) -> Option<[f64; 4]> {
    let (mut best, mut least, apex) = (None, f64::MAX, points[3]);
    for [first, second, opposite] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
        let normal = (points[first] - apex).cross(points[second] - apex);
        let inwards = normal.dot(points[opposite] - apex);
        let is_flat = inwards * inwards <= 1e-22 * normal.length_squared() * apex.distance_squared(points[opposite]);
        if is_flat || normal.dot(apex) * inwards > 0.0 {
            let shares = triangle_weights([points[first], points[second], apex]);
            let distance = (points[first] * shares.x + points[second] * shares.y + apex * shares.z).length_squared();
            if distance < least {
                let mut weights = [0.0, 0.0, 0.0, shares.z];
                (weights[first], weights[second]) = (shares.x, shares.y);
                (best, least) = (Some(weights), distance);
            }
        }
    }
    best
}
