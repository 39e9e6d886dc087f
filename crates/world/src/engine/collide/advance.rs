//! When one convex piece, on its path, first meets another.
//!
//! By conservative advancement: two cannot meet before they do along the axis that now parts them. For a piece that turns, that
//! comes far too soon, since its distant corners cross the plane without meeting anything. So it leaps ahead, wherever an axis
//! that turns too shows the way to be clear.

use super::convex::Core;
use super::{Convex, DVec3, Gap, Tolerance};

/// Only a graze past a curved surface comes near this.
const MOST_ADVANCES: usize = 32;
const MOST_TRIES_AT_A_LEAP: usize = 3;
/// The cosine of the most that the axis may turn in a leap.
const LEAP_TURN: f64 = 0.7;

pub(super) struct Pair<'a, At> {
    pub fixed: Convex<'a>,
    pub from: &'a Convex<'a>,
    pub to: &'a Convex<'a>,
    /// The moving piece at a share of its path.
    pub at: At,
    pub tolerance: Tolerance,
}

/// The moving piece at one share of its path.
struct Stop<'a> {
    share: f64,
    moved: Convex<'a>,
    gap: Gap,
}

impl<'a, At: Fn(f64) -> Convex<'a>> Pair<'a, At> {
    /// The share of the path, if that is less than `before`, and the gap there.
    #[inline]
    pub fn first_hit(&self, before: f64) -> Option<(f64, Gap)> {
        if self.is_plainly_clear() { None } else { self.advance(before).map(|stop| (stop.share, stop.gap)) }
    }

    #[inline]
    fn is_plainly_clear(&self) -> bool {
        let stays_outside = |normal: &DVec3| {
            let least = -self.tolerance.graze;
            self.fixed.separation(self.to, *normal) >= least && self.fixed.separation(self.from, *normal) >= least
        };
        // The gap of a ball or capsule costs no more than these proofs, and the others have had a better one.
        let is_aside = || {
            matches!(self.from.core, Core::Cylinder { .. } | Core::Triangle(_))
                && self.fixed.edge_normals().is_some_and(|mut edges| {
                    stays_outside(&self.fixed.project(self.from.center).outward)
                        || edges.any(|edge| stays_outside(&edge))
                })
        };
        self.fixed.normals_towards(self.from.center).iter().any(stays_outside) || is_aside()
    }

    fn stop_at(&self, share: f64, moved: Convex<'a>) -> Option<Stop<'a>> {
        Some(Stop { share, gap: Gap::between(&self.fixed, &moved, f64::MAX)?, moved })
    }

    fn advance(&self, before: f64) -> Option<Stop<'a>> {
        let (Tolerance { touch, graze }, mut stop) = (self.tolerance, self.stop_at(0.0, *self.from)?);
        let first = stop.gap.distance;
        // However many sweeps each let it a little further in, its middle stays outside.
        let to_middle = (-0.75 * self.from.thickness).min(first - touch);
        let deepest = (-graze).min(first - touch.max(graze / 2.0)).max(to_middle);
        // The gap that it heads for, and the widest that counts as there. What touches from the start may sink first.
        let (target, arrival) = if first <= touch { (deepest, first.midpoint(deepest)) } else { (touch / 2.0, touch) };
        let turns = !self.from.is_ball() && self.from.axes != self.to.axes;
        for _ in 0..MOST_ADVANCES {
            let at_end = self.fixed.separation(self.to, stop.gap.normal);
            if at_end >= deepest {
                return None;
            } else if stop.gap.distance <= arrival {
                break;
            }
            let last = (stop.share, stop.gap.distance);
            let (share, moved) = self.share_at(stop.gap.normal, target, [last, (1.0, at_end)]);
            if share >= before {
                return None;
            }
            stop = self.stop_at(share, moved)?;
            if turns && stop.gap.distance > arrival {
                stop = self.leap(stop, last, [target, deepest]);
                if stop.share >= before {
                    return None;
                }
            } else if first <= touch {
                break;
            }
        }
        Some(stop)
    }

    /// Goes on to where the gap should reach `target`, by how it has closed since `last`, or as near to there as is sure.
    fn leap(&self, from: Stop<'a>, last: (f64, f64), [target, deepest]: [f64; 2]) -> Stop<'a> {
        let share_at_target = |(share, distance): (f64, f64)| {
            let pace = (from.gap.distance - distance) / (share - from.share);
            if pace > 0.0 { (from.share + (from.gap.distance - target) / pace).min(1.0) } else { 1.0 }
        };
        let mut share = share_at_target(last);
        for _ in 0..MOST_TRIES_AT_A_LEAP {
            let Some(to) = self.stop_at(share, if share < 1.0 { (self.at)(share) } else { *self.to }) else { break };
            if to.gap.distance < target - 0.5 * self.tolerance.touch {
                share = share_at_target((share, to.gap.distance));
            } else if self.stays_apart(&from, &to, deepest) {
                return to;
            } else {
                share = share.midpoint(from.share);
            }
        }
        from
    }

    /// Whether the separation stays over `least`, along an axis that goes evenly from one stop's normal to the other's. As the
    /// points go evenly too, it is a Bézier curve for each pair of them, and this finds the lowest middle control point.
    fn stays_apart(&self, from: &Stop, to: &Stop, least: f64) -> bool {
        let (first, last) = (from.gap.normal, to.gap.normal);
        let turned_back = from.moved.axes * to.moved.axes.mul_transpose_vec3(first);
        let on_moved = from.moved.support(-(turned_back + last));
        let of_moved =
            on_moved.dot(last) + (on_moved - from.moved.origin).dot(turned_back) + to.moved.origin.dot(first);
        let of_fixed = self.fixed.support(first + last).dot(first + last);
        let middle = 0.5 * (of_moved - of_fixed) - self.fixed.rounding - from.moved.rounding - least;
        let ends = (from.gap.distance - least) * (to.gap.distance - least);
        first.dot(last) > LEAP_TURN && (middle >= 0.0 || middle * middle <= ends)
    }

    /// Where the separation along `axis` falls to `target`, between two shares at which it is above and below, and the
    /// piece there.
    fn share_at(&self, axis: DVec3, target: f64, [mut above, mut below]: [(f64, f64); 2]) -> (f64, Convex<'a>) {
        for round in 0..24 {
            // Interpolation is exact for a straight path, and halving makes sure of the rest.
            let part = if round % 3 == 2 { 0.5 } else { (above.1 - target) / (above.1 - below.1) };
            let share = above.0 + (below.0 - above.0) * part.clamp(0.0, 1.0);
            let moved = (self.at)(share);
            let separation = self.fixed.separation(&moved, axis);
            if (separation - target).abs() < 0.25 * self.tolerance.touch {
                return (share, moved);
            }
            *(if separation > target { &mut above } else { &mut below }) = (share, separation);
        }
        (above.0, (self.at)(above.0))
    }
}
