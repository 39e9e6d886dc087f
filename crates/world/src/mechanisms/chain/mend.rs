//! Giving a chain's links their length by moving points alone, with none passing through an obstacle.

use super::layout;
use super::obstacle::Obstacle;
use super::solver::{TOLERANCE, stretch};
use crate::math::Vector;

pub(super) struct Mender<'a> {
    pub obstacles: &'a [Obstacle<'a>],
    /// The length that each should have.
    pub link: f32,
    pub end_is_fixed: bool,
    pub down: Vector,
}

impl Mender<'_> {
    pub fn mend(&self, points: &mut [Vector]) {
        for round in 0..16 {
            if stretch(points, self.link) < 2.0 * TOLERANCE {
                return;
            }
            if !self.end_is_fixed {
                (1..points.len()).for_each(|index| points[index] = self.draw(points[index - 1], points[index]));
                continue;
            }
            let mut before = points.to_vec();
            // Evening out is slow to spread along a long chain.
            if round % 4 == 3 && stretch(points, self.link) > 4.0 * TOLERANCE {
                layout::fit(points, self.link * (points.len() - 1) as f32, true, self.down);
                self.stop_sag(points, &before);
                before.copy_from_slice(points);
            }
            layout::even_out(points, self.link);
            for index in 1..points.len() - 1 {
                self.stop(before[index], &mut points[index]);
            }
        }
    }

    /// For points that were laid out with no regard to obstacles, and that could be where they were `before`.
    pub fn clear(&self, points: &mut [Vector], before: &[Vector]) {
        let has_met = if self.end_is_fixed {
            self.stop_sag(points, before)
        } else {
            (1..points.len()).filter_map(|index| self.stop(before[index], &mut points[index])).count() > 0
        };
        if has_met {
            self.mend(points);
        }
    }

    /// Keeps a point out of what it met on the way `from` somewhere. Returns the normal of the last such thing.
    fn stop(&self, from: Vector, point: &mut Vector) -> Option<Vector> {
        let mut round = || self.obstacles.iter().filter_map(|obstacle| obstacle.stop(from, point)).last();
        // Sliding along one face may take it through another.
        (0..3).map_while(|_| round()).last()
    }

    /// The sag that an obstacle has no room for goes sideways along it. Says whether there was any.
    fn stop_sag(&self, points: &mut [Vector], before: &[Vector]) -> bool {
        let (start, last, mut has_met) = (points[0], points.len() - 1, false);
        let chord = points[last] - start;
        for (point, &from) in points[1..last].iter_mut().zip(&before[1..]) {
            let wanted = *point;
            let Some(normal) = self.stop(from, point) else { continue };
            let (stopped, side) = (*point, normal.cross(chord).normalize_or_zero());
            *point += side * wanted.distance(stopped).copysign(side.dot(from - start) + 1e-3 * self.link);
            self.stop(stopped, point);
            has_met = true;
        }
        has_met
    }

    /// Brings a point to a link's length from the one before it. What a surface leaves short, it slides along that.
    fn draw(&self, leader: Vector, from: Vector) -> Vector {
        let mut point = layout::drawn_to(leader, from, self.link);
        if let Some(normal) = self.stop(from, &mut point).filter(|_| point.distance(leader) < self.link) {
            let (stopped, height) = (point, (point - leader).dot(normal));
            let across = point - leader - normal * height;
            let way = if across.length() > TOLERANCE * self.link {
                across.normalize()
            } else {
                normal.any_orthonormal_vector()
            };
            point = leader + normal * height + way * (self.link * self.link - height * height).max(0.0).sqrt();
            self.stop(stopped, &mut point);
        }
        point
    }
}
