//! Giving a chain's links their length by moving points alone. They pass through no obstacle, unless it is snagged.

use super::layout;
use super::obstacle::Obstacle;
use super::solver::{SNAGGED, TOLERANCE, stretch};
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
        let is_snagged = |link: &[Vector]| link[0].distance(link[1]) > (1.0 + SNAGGED) * self.link;
        for round in 0..16 {
            if stretch(points, self.link) < 2.0 * TOLERANCE {
                return;
            }
            let pulls_free = round >= 8 && points.windows(2).any(is_snagged);
            if self.end_is_fixed {
                // Evening out is slow to spread along a long chain.
                self.even_out(points, round % 4 == 3 && stretch(points, self.link) > 4.0 * TOLERANCE, pulls_free);
            } else {
                (1..points.len())
                    .for_each(|index| points[index] = self.draw(index, points[index - 1], points[index], pulls_free));
            }
        }
    }

    fn even_out(&self, points: &mut [Vector], fits_anew: bool, pulls_free: bool) {
        let mut before = points.to_vec();
        if fits_anew {
            layout::fit(points, self.link * (points.len() - 1) as f32, true, self.down);
            if !pulls_free {
                self.stop_sag(points, &before);
                before.copy_from_slice(points);
            }
        }
        layout::even_out(points, self.link);
        for (index, point) in points.iter_mut().enumerate() {
            self.stop(index, if pulls_free { *point } else { before[index] }, point);
        }
    }

    pub fn eject_all(&self, points: &mut [Vector]) {
        for (index, point) in points.iter_mut().enumerate() {
            self.stop(index, *point, point);
        }
    }

    /// For points that were laid out with no regard to obstacles, and that could be where they were `before`.
    pub fn clear(&self, points: &mut [Vector], before: &[Vector]) {
        let has_met = if self.end_is_fixed {
            self.stop_sag(points, before)
        } else {
            (1..points.len()).filter_map(|index| self.stop(index, before[index], &mut points[index])).count() > 0
        };
        if has_met {
            self.mend(points);
        }
    }

    /// Keeps a point out of what it met on the way `from` somewhere. Returns the normal of the last such thing.
    fn stop(&self, index: usize, from: Vector, point: &mut Vector) -> Option<Vector> {
        let obstacles = || self.obstacles.iter().filter(|obstacle| obstacle.points.contains(&index));
        let mut round = || obstacles().filter_map(|obstacle| obstacle.stop(from, point)).last();
        // Sliding along one face may take it through another.
        (0..3).map_while(|_| round()).last()
    }

    /// The sag that an obstacle has no room for goes sideways along it. Says whether there was any.
    fn stop_sag(&self, points: &mut [Vector], before: &[Vector]) -> bool {
        let (start, chord, mut has_met) = (points[0], points[points.len() - 1] - points[0], false);
        for (index, (point, &from)) in points.iter_mut().zip(before).enumerate() {
            let wanted = *point;
            let Some(normal) = self.stop(index, from, point) else { continue };
            let (stopped, side) = (*point, normal.cross(chord).normalize_or_zero());
            *point += side * wanted.distance(stopped).copysign(side.dot(from - start) + 1e-3 * self.link);
            self.stop(index, stopped, point);
            has_met = true;
        }
        has_met
    }

    /// Brings a point to a link's length from the one before it. What a surface leaves short, it slides along that.
    fn draw(&self, index: usize, leader: Vector, from: Vector, pulls_free: bool) -> Vector {
        let mut point = layout::drawn_to(leader, from, self.link);
        let from = if pulls_free { point } else { from };
        if let Some(normal) = self.stop(index, from, &mut point).filter(|_| point.distance(leader) < self.link) {
            let (stopped, height) = (point, (point - leader).dot(normal));
            let across = point - leader - normal * height;
            let way = if across.length() > TOLERANCE * self.link {
                across.normalize()
            } else {
                normal.any_orthonormal_vector()
            };
            point = leader + normal * height + way * (self.link * self.link - height * height).max(0.0).sqrt();
            self.stop(index, stopped, &mut point);
        }
        point
    }
}
