//! Hands our contact patches to rapier in place of parry's.

use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion, PersistentQueryDispatcher,
    QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection, TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{PackedFeatureId, Shape, ShapeType};

use super::collide::{Convex, DPose3, DVec3, Patch, Patches, Reach, Solid, are_apart, find_patches, widen};
use super::copies::{copies_in, copy_patches, lies_flat};
use super::refined::Refined;
use super::warm_start::{Memories, take_memories};
use crate::math::{Pose, Vector};
use crate::prefetch::prefetch;

/// Patches within about 2.5° of each other are solved as one.
const MERGE: f64 = 0.999;

#[derive(Default)]
pub(super) struct Dispatcher {
    pub refined: Refined,
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        second_in_first: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        _: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        self.refined.rescale(manifolds);
        let types = [first.shape_type(), second.shape_type()];
        // A ball's gap costs no more than the proof that it is wide, unless it is to a hull.
        let is_quick = types.contains(&ShapeType::Ball) && !types.contains(&ShapeType::ConvexPolyhedron);
        if !is_quick && are_apart(first, second, second_in_first, prediction) {
            clear(manifolds);
            return Ok(());
        }
        let wanted = self.refined.copies_for(manifolds);
        if manifolds.len() < 2
            && wanted.is_none()
            && let Some(gap) = ball_gap(second_in_first, first, second)
        {
            fill_one(manifolds, (gap.distance <= prediction).then_some(gap), second_in_first);
            self.refined.slacken(manifolds);
            return Ok(());
        }
        for manifold in manifolds.iter() {
            prefetch(&manifold.points);
            prefetch(&manifold.data.solver_contacts);
        }
        let (first, second, pose) = (Solid::of(first), Solid::of(second), widen(second_in_first));
        let is_flipped = !first.is_ground_for(&second);
        let (a, b, b_in_a) = if is_flipped { (&second, &first, pose.inverse()) } else { (&first, &second, pose) };
        let reach = Reach { margin: prediction.into(), keep: prediction.into(), merge: MERGE };
        let mut patches = Patches::new();
        find_patches(a, b, &b_in_a, reach, &mut patches);

        let is_pointwise = self.refined.is_pointwise(manifolds);
        if is_pointwise {
            patches = patches.iter().flat_map(Patch::split).collect();
        }

        let before = copies_in(manifolds);
        let is_flat = || patches.iter().any(|patch| lies_flat(patch.points.iter().map(|point| point.gap)));
        let bears = || !is_pointwise && (is_flat() || self.refined.has_link(manifolds));
        let copies = Some(wanted.unwrap_or(before)).filter(|&copies| copies > 1 && bears()).unwrap_or(1);

        let mut memories = Memories::new();
        take_memories(manifolds, is_flipped, &mut memories);
        shrink_to(manifolds, patches.len() * usize::from(copies));
        grow_to(manifolds, patches.len() * usize::from(copies));
        for (manifold, patch) in manifolds.iter_mut().zip(&patches) {
            fill(manifold, patch, &b_in_a, is_flipped);
        }
        for memory in &memories {
            match is_pointwise {
                true => memory.pass_to_point(&mut manifolds[..patches.len()], is_flipped),
                false => memory.pass_on(&mut manifolds[..patches.len()], is_flipped),
            }
        }
        if before > 1 || copies > 1 {
            copy_patches(manifolds, patches.len(), [before, copies]);
        }
        self.refined.slacken(manifolds);
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        _: &Pose,
        _: &dyn Shape,
        _: &dyn Shape,
        _: Option<&dyn NormalConstraints>,
        _: Option<&dyn NormalConstraints>,
        _: f32,
        _: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        Err(Unsupported)
    }
}

/// In the first shape's frame.
struct BallGap {
    distance: f32,
    normal: Vector,
    on_first: Vector,
}

/// A ball meets a convex shape at one point, which needs none of the general search. `None` for other pairs.
#[inline]
fn ball_gap(second_in_first: &Pose, first: &dyn Shape, second: &dyn Shape) -> Option<BallGap> {
    let radius = |shape: &dyn Shape| shape.as_ball().map(|ball| ball.radius);
    match (radius(first), radius(second)) {
        (Some(first), Some(second)) => {
            let apart = second_in_first.translation.length();
            let normal = if apart > 0.0 { second_in_first.translation / apart } else { Vector::Y };
            Some(BallGap { distance: apart - first - second, normal, on_first: normal * first })
        }
        (None, Some(radius)) => {
            let over_face =
                first.as_cuboid().and_then(|cuboid| gap_to_face(cuboid.half_extents, second_in_first.translation));
            if let Some(gap) = over_face {
                return Some(BallGap { distance: gap.distance - radius, ..gap });
            }
            let nearest = Convex::of(first)?.project(second_in_first.translation.as_dvec3());
            let (normal, on_first) = (nearest.outward.as_vec3(), nearest.point.as_vec3());
            Some(BallGap { distance: nearest.distance as f32 - radius, normal, on_first })
        }
        (Some(radius), None) => {
            let pose = widen(second_in_first);
            let nearest = Convex::of(second)?.project(pose.inverse_transform_point(DVec3::ZERO));
            let normal = (pose.rotation * -nearest.outward).as_vec3();
            Some(BallGap { distance: nearest.distance as f32 - radius, normal, on_first: normal * radius })
        }
        (None, None) => None,
    }
}

/// From a box to a point that lies straight out from one of its faces, as a ball on a floor does.
#[inline]
fn gap_to_face(half_extents: Vector, point: Vector) -> Option<BallGap> {
    let heights = point.abs() - half_extents;
    let is_beyond = heights.cmpgt(Vector::ZERO);
    is_beyond.bitmask().is_power_of_two().then(|| BallGap {
        distance: heights.max_element(),
        normal: Vector::select(is_beyond, Vector::ONE.copysign(point), Vector::ZERO),
        on_first: point.max(-half_extents).min(half_extents),
    })
}

#[inline]
fn clear(manifolds: &mut [ContactManifold]) {
    manifolds.iter_mut().for_each(|manifold| manifold.points.clear());
}

/// Rapier works on empty manifolds too. But one that was solved in the last step must stay, since it holds its place in the solver.
#[inline]
fn shrink_to(manifolds: &mut Vec<ContactManifold>, count: usize) {
    while manifolds.len() > count.max(1) && manifolds.pop_if(|last| last.data.solver_contacts.is_empty()).is_some() {}
}

/// Most pairs only ever have one, and a `Vec` by itself would make room for four.
#[inline]
fn grow_to(manifolds: &mut Vec<ContactManifold>, count: usize) {
    if manifolds.len() < count {
        manifolds.reserve_exact(count - manifolds.len());
        manifolds.resize_with(count, ContactManifold::new);
    }
}

#[inline]
fn fill_one(manifolds: &mut Vec<ContactManifold>, gap: Option<BallGap>, second_in_first: &Pose) {
    let Some(BallGap { distance, normal, on_first }) = gap else { return clear(manifolds) };
    grow_to(manifolds, 1);
    let manifold = &mut manifolds[0];
    manifold.subshape2 = 0;
    (manifold.local_n1, manifold.local_n2) = (normal, second_in_first.rotation.inverse() * -normal);
    let point = tracked([on_first, second_in_first.inverse_transform_point(on_first + normal * distance)], distance);
    match manifold.points.first_mut() {
        Some(known) => known.copy_geometry_from(point),
        None => {
            manifold.points.reserve_exact(1);
            manifold.data.solver_contacts.reserve_exact(1);
            manifold.points.push(point);
        }
    }
}

#[inline]
fn tracked([on_first, on_second]: [Vector; 2], gap: f32) -> TrackedContact<ContactData> {
    TrackedContact::new(on_first, on_second, PackedFeatureId::UNKNOWN, PackedFeatureId::UNKNOWN, gap)
}

#[inline]
fn fill(manifold: &mut ContactManifold, patch: &Patch, b_in_a: &DPose3, is_flipped: bool) {
    manifold.subshape2 = 0;
    let in_order = |on_a, on_b| if is_flipped { [on_b, on_a] } else { [on_a, on_b] };
    [manifold.local_n1, manifold.local_n2] =
        in_order(patch.normal.as_vec3(), (b_in_a.rotation.inverse() * -patch.normal).as_vec3());
    manifold.points.extend(patch.points.iter().map(|point| {
        let on_b = b_in_a.inverse_transform_point(point.at + patch.normal * point.gap);
        tracked(in_order(point.at.as_vec3(), on_b.as_vec3()), point.gap as f32)
    }));
}

/// Rapier asks none of these while its sweeps are off, but for the overlaps of sensors, which `touch` finds itself.
impl QueryDispatcher for Dispatcher {
    fn intersection_test(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeIntersection, Unsupported> {
        Err(Unsupported)
    }

    fn distance(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeDistance, Unsupported> {
        Err(Unsupported)
    }

    fn contact(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<Option<Contact>, Unsupported> {
        Err(Unsupported)
    }

    fn closest_points(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<ClosestPoints, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes(
        &self,
        _: &Pose,
        _: Vector,
        _: &dyn Shape,
        _: &dyn Shape,
        _: ShapeCastOptions,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes_nonlinear(
        &self,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: f32,
        _: f32,
        _: bool,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }
}

#[cfg(test)]
mod tests {
    use rapier3d::parry::shape::{Ball, Cuboid};

    use super::*;

    #[test]
    fn a_ball_meets_a_box_on_any_face_at_an_edge_and_from_inside() {
        let (cuboid, ball) = (Cuboid::new(Vector::new(1.0, 2.0, 3.0)), Ball::new(0.5));
        for (center, distance, normal, on_box) in [
            ([0.5, 2.75, -1.0], 0.25, [0.0, 1.0, 0.0], [0.5, 2.0, -1.0]),
            ([-1.25, 1.0, 3.0], -0.25, [-1.0, 0.0, 0.0], [-1.0, 1.0, 3.0]),
            ([0.0, 0.0, -4.0], 0.5, [0.0, 0.0, -1.0], [0.0, 0.0, -3.0]),
            ([1.3, -2.4, 0.0], 0.0, [0.6, -0.8, 0.0], [1.0, -2.0, 0.0]),
            ([0.75, 0.0, 0.0], -0.75, [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]),
        ] {
            let gap = ball_gap(&Pose::from_translation(center.into()), &cuboid, &ball).unwrap();
            assert!((gap.distance - distance).abs() < 1e-6, "{center:?}");
            assert!(gap.normal.abs_diff_eq(normal.into(), 1e-6), "{center:?}");
            assert!(gap.on_first.abs_diff_eq(on_box.into(), 1e-6), "{center:?}");
        }
    }
}
