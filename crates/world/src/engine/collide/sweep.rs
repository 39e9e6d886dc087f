//! When a moving shape first meets another.

use super::advance::Pair;
use super::convex::Core;
use super::corners::Corners;
use super::{DPose3, DVec3, Gap, Region, Solid};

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
        let (mut corners, mut has_corners) = (Corners::about(from.center), false);
        a.each_piece(&region, |fixed| {
            // A triangle whose plane is crossed mostly lies off to one side, or is the side of a tile underfoot.
            if let Core::Triangle(triangle) = &fixed.core {
                if !std::mem::replace(&mut has_corners, true) {
                    corners.add(&from);
                    corners.add(&to);
                }
                if corners.are_clear_of(triangle, -Corners::OF_AN_OVERLAP * tolerance.graze) {
                    return;
                }
            }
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
