//! When a moving shape first meets another.

use super::{Convex, DPose3, DVec3, Gap, Region, Solid};

/// Only a graze past a curved surface comes near this.
const MOST_ADVANCES: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// In metres: a gap this small is a touch.
    pub touch: f64,
    /// In metres: a pass that goes no deeper than this is a miss, so that a body slides over seams.
    pub graze: f64,
}

/// The share of its path, from 0 to 1, that `b` can go. `path` gives its pose in `a`'s frame, and must
/// turn little. A piece that it touches from the start stops it only once it has sunk further in.
pub(crate) fn sweep(a: Solid, b: Solid, path: impl Fn(f64) -> DPose3, tolerance: Tolerance) -> Option<f64> {
    first_hit(a, b, path, tolerance).map(|(share, _)| share)
}

/// The first hit of a shape moved by `travel` without turning: the share of that, and the gap there, in the world.
pub(crate) fn cast(
    a: Solid,
    a_pose: &DPose3,
    b: Solid,
    b_pose: &DPose3,
    travel: DVec3,
    tolerance: Tolerance,
) -> Option<(f64, Gap)> {
    let (start, travel) = (a_pose.inv_mul(b_pose), a_pose.rotation.inverse() * travel);
    let (share, gap) = first_hit(a, b, |share| start.append_translation(travel * share), tolerance)?;
    Some((share, Gap { normal: a_pose.rotation * gap.normal, point: a_pose * gap.point, ..gap }))
}

fn first_hit(a: Solid, b: Solid, path: impl Fn(f64) -> DPose3, tolerance: Tolerance) -> Option<(f64, Gap)> {
    let (start, end) = (path(0.0), path(1.0));
    // A turning point strays from the straight line between its ends, by less than this share of its arm.
    let stray = (1.0 - start.rotation.dot(end.rotation).abs()).max(0.0);
    let margin =
        tolerance.touch + if stray > 1e-12 && !b.is_ball() { 2.0 * stray * b.radius_about(DVec3::ZERO) } else { 0.0 };
    let mut first: Option<(f64, Gap)> = None;
    let everywhere = || b.bounds(&DPose3::IDENTITY);
    b.each_moving_piece(everywhere, |piece| {
        let thickened = piece.thick_enough().filter(|_| a.convex().is_none());
        let piece = thickened.as_ref().unwrap_or(piece);
        let (from, to) = (piece.at(&start), piece.at(&end));
        let region = Region::swept(from.bounds(), to.bounds(), margin);
        a.each_piece(&region, |fixed| {
            let pair = Pair { fixed, from: &from, to: &to, at: |share| piece.at(&path(share)), tolerance };
            if let Some(hit) = pair.first_hit(first.map_or(1.0, |(share, _)| share)) {
                first = Some(hit);
                // The path is not quite the region's straight line.
                region.share.set((1.25 * hit.0).min(1.0));
            }
        });
    });
    first
}

struct Pair<'a, At> {
    fixed: Convex<'a>,
    from: &'a Convex<'a>,
    to: &'a Convex<'a>,
    at: At,
    tolerance: Tolerance,
}

impl<'a, At: Fn(f64) -> Convex<'a>> Pair<'a, At> {
    /// Conservative advancement: the shapes cannot meet before they do along the axis that now parts them.
    fn first_hit(&self, before: f64) -> Option<(f64, Gap)> {
        let Tolerance { touch, graze } = self.tolerance;
        let stays_outside = |normal: &DVec3| {
            self.fixed.separation(self.to, *normal) >= -graze && self.fixed.separation(self.from, *normal) >= -graze
        };
        // A triangle whose plane is crossed mostly lies off to one side, or is the side of a tile underfoot.
        let is_aside = || {
            self.fixed.edge_normals().is_some_and(|mut edges| {
                stays_outside(&self.fixed.project(self.from.center).outward) || edges.any(|edge| stays_outside(&edge))
            })
        };
        if self.fixed.normals_towards(self.from.center).iter().any(stays_outside) || is_aside() {
            return None;
        }
        let (mut share, mut gap) = (0.0, Gap::between(&self.fixed, self.from, f64::MAX)?);
        // However many sweeps each let it a little further in, its middle stays outside.
        let to_middle = (-0.75 * self.from.thickness).min(gap.distance - touch);
        let deepest = (-graze).min(gap.distance - touch.max(graze / 2.0)).max(to_middle);
        for _ in 0..MOST_ADVANCES {
            let at_end = self.fixed.separation(self.to, gap.normal);
            if at_end >= deepest {
                return None;
            }
            let touches = gap.distance <= touch;
            if touches && share > 0.0 {
                break;
            }
            let target = if touches { deepest } else { touch / 2.0 };
            share = self.share_at(gap.normal, target, [(share, gap.distance), (1.0, at_end)]);
            if share >= before {
                return None;
            }
            gap = Gap::between(&self.fixed, &(self.at)(share), f64::MAX)?;
            if touches {
                break;
            }
        }
        Some((share, gap))
    }

    /// Where the separation along `axis` falls to `target`, between two shares at which it is above and below.
    fn share_at(&self, axis: DVec3, target: f64, [mut above, mut below]: [(f64, f64); 2]) -> f64 {
        for round in 0..24 {
            // Interpolation is exact for a straight path, and halving makes sure of the rest.
            let part = if round % 3 == 2 { 0.5 } else { (above.1 - target) / (above.1 - below.1) };
            let share = above.0 + (below.0 - above.0) * part.clamp(0.0, 1.0);
            let separation = self.fixed.separation(&(self.at)(share), axis);
            if (separation - target).abs() < 0.25 * self.tolerance.touch {
                return share;
            }
            *(if separation > target { &mut above } else { &mut below }) = (share, separation);
        }
        above.0
    }
}
