//! How far apart two shapes are, or how deep in each other.

use rapier3d::parry::shape::Shape;

use super::pieces::each_placed_piece;
use super::{Convex, DPose3, DVec3, Region, Solid, gjk, widen};
use crate::math::Pose;

/// In metres: how far past touching two overlapping cores are pulled, to find the normal between them.
const CLEARANCE: f64 = 1e-5;

#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// Negative when they overlap.
    pub distance: f64,
    pub normal: DVec3,
    /// On `a`'s surface.
    pub point: DVec3,
}

impl Gap {
    /// The gap between two convex shapes, unless it is over `margin`.
    #[inline]
    pub(super) fn between(a: &Convex, b: &Convex, margin: f64) -> Option<Self> {
        let gap = if b.is_ball() {
            let on_a = a.project(b.center);
            Self { distance: on_a.distance - b.rounding, normal: on_a.outward, point: on_a.point }
        } else if a.is_ball() {
            let on_b = b.project(a.center);
            let normal = -on_b.outward;
            Self { distance: on_b.distance - a.rounding, normal, point: a.center + normal * a.rounding }
        } else {
            match gjk::nearest_points(a, b, DVec3::ZERO, margin + a.rounding + b.rounding) {
                Some([on_a, on_b]) => {
                    let normal = (on_b - on_a).normalize();
                    let distance = on_a.distance(on_b) - a.rounding - b.rounding;
                    Self { distance, normal, point: on_a + normal * a.rounding }
                }
                None => Self::overlap(a, b),
            }
        };
        (gap.distance <= margin).then_some(gap)
    }

    /// The way out of an overlap. The shapes are pulled apart along the best axis known, and the normal
    /// between them there is a better axis, until it no longer changes.
    fn overlap(a: &Convex, b: &Convex) -> Self {
        let across = |own: &Convex, other: &Convex| {
            let towards = other.project(own.center).point - own.center;
            towards.reject_from_normalized(own.axle()?).try_normalize()
        };
        let from_a = a.normals_towards(b.center).into_iter().chain(a.axle().and_then(|_| across(a, b)));
        let from_b = b.normals_towards(a.center).into_iter().chain(b.axle().and_then(|_| across(b, a)));
        // Two triangles that stand on edge on each other are far from parting along either's normal.
        let edges =
            a.edges().zip(b.edges()).into_iter().flat_map(|(a, b)| a.into_iter().flat_map(move |a| b.map(|b| (a, b))));
        let crossing = a.axle().zip(b.axle()).into_iter().chain(edges).filter_map(|(a, b)| a.cross(b).try_normalize());
        let crossing = crossing.map(|axis| axis * 1_f64.copysign(axis.dot(b.center - a.center)));

        let along = |normal: DVec3| Self { distance: a.separation(b, normal), normal, point: a.center };
        let axes = from_a.chain(from_b.map(|axis| -axis)).chain(crossing).map(along);
        let best = axes.reduce(|best, other| if other.distance > best.distance { other } else { best });
        let mut best = best.unwrap_or_else(|| along(a.axle().unwrap_or(DVec3::X).any_orthonormal_vector()));
        for _ in 0..8 {
            let shift = best.normal * (CLEARANCE - best.distance - a.rounding - b.rounding);
            let Some([on_a, on_b]) = gjk::nearest_points(a, b, shift, f64::MAX) else { break };
            let found = along((on_b - on_a).normalize());
            let improves = found.distance > best.distance + 1e-7;
            if improves {
                best = found;
            }
            best.point = on_a + best.normal * a.rounding;
            if !improves {
                break;
            }
        }
        best
    }
}

/// The least gap between two shapes at world poses, in the world, unless it is over `margin`.
pub(crate) fn nearest(a: Solid, a_pose: &DPose3, b: Solid, b_pose: &DPose3, margin: f64) -> Option<Gap> {
    let mut least: Option<Gap> = None;
    each_placed_piece(&a, &b, &a_pose.inv_mul(b_pose), margin, |other| {
        let mut meet = |piece: &Convex| {
            least = Gap::between(piece, other, least.map_or(margin, |least| least.distance)).or(least);
        };
        match a.convex() {
            Some(whole) => meet(whole),
            None => a.each_piece(&Region::around(other.bounds(), margin), |piece| meet(&piece)),
        }
    });
    least.map(|gap| Gap { normal: a_pose.rotation * gap.normal, point: a_pose * gap.point, ..gap })
}

/// For each piece of `a` that `b` overlaps: the shortest way out of it, and the ways out through its faces. In the world.
pub(crate) fn each_way_out(a: Solid, a_pose: &DPose3, b: Solid, b_pose: &DPose3, mut visit: impl FnMut(Gap)) {
    each_placed_piece(&a, &b, &a_pose.inv_mul(b_pose), 0.0, |other| {
        a.each_piece(&Region::around(other.bounds(), 0.0), |piece| {
            let Some(shortest) = Gap::between(&piece, other, 0.0) else { return };
            for normal in piece.normals_towards(other.center).into_iter().chain([shortest.normal]) {
                let point = a_pose * (shortest.point + normal * (piece.reach(normal) - shortest.point.dot(normal)));
                visit(Gap { distance: piece.separation(other, normal), normal: a_pose.rotation * normal, point });
            }
        });
    });
}

/// [`nearest`] for two colliders' shapes.
pub(crate) fn gap_between(a: &dyn Shape, a_pose: &Pose, b: &dyn Shape, b_pose: &Pose, margin: f32) -> Option<Gap> {
    nearest(Solid::of(a), &widen(a_pose), Solid::of(b), &widen(b_pose), margin.into())
}
