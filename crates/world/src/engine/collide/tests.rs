//! The quick ways, against the general search that they stand in for.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::{Ray, RayCast, contact};
use rapier3d::prelude::{SharedShape, TriMesh};

use super::corners::Corners;
use super::triangle::Triangle;
use super::*;
use crate::math::{Pose, Vector};

/// Each part from -1 to 1, and unrelated from one `step` or `stream` to the next.
fn scatter(step: u32, stream: u32) -> DVec3 {
    let bits = xxhash_rust::xxh3::xxh3_64_with_seed(&step.to_le_bytes(), stream.into());
    DVec3::from_array([0, 21, 42].map(|shift| (bits >> shift & 0x1F_FFFF) as f64 / f64::from(0x10_0000) - 1.0))
}

fn turn(step: u32, stream: u32) -> DQuat {
    DQuat::from_scaled_axis(scatter(step, stream) * 3.0)
}

/// About a metre wide, near the origin, and sloping by up to a third.
fn ground(step: u32) -> Triangle {
    let corners = [DVec3::new(-0.5, 0.0, -0.5), DVec3::new(-0.5, 0.0, 0.5), DVec3::new(0.5, 0.0, 0.0)];
    Triangle::new([0, 1, 2].map(|corner| corners[corner] + scatter(step, 10 + corner as u32) * 0.15))
}

/// A box and a hull.
fn polyhedra() -> [SharedShape; 2] {
    let points: Vec<_> = (0..14).map(|step| scatter(step, 20).normalize().as_vec3() * 0.4).collect();
    [SharedShape::cuboid(0.4, 0.25, 0.3), SharedShape::convex_hull(&points).unwrap()]
}

fn distance(a: &Convex, b: &Convex) -> f64 {
    Gap::between(a, b, f64::MAX).unwrap().distance
}

/// Turned anyhow, and then let down from above until it is about `height` from `a`.
fn pose_over(a: &Convex, b: &Convex, step: u32, height: f64) -> Option<DPose3> {
    let start = DPose3::from_parts((scatter(step, 1) * 0.8).with_y(1.5), turn(step, 2));
    let (tolerance, travel) = (Tolerance { touch: 1e-6, graze: 0.0 }, DVec3::NEG_Y * 3.0);
    let (share, _) = cast(Solid::Convex(*a), &DPose3::IDENTITY, Solid::Convex(*b), &start, travel, tolerance)?;
    Some(start.append_translation(travel * share + DVec3::Y * height))
}

#[test]
fn a_triangle_is_as_near_to_a_point_or_a_segment_as_the_search_finds() {
    let (stick, speck) = (SharedShape::cuboid(0.0, 0.4, 0.0), SharedShape::cuboid(0.0, 0.0, 0.0));
    let mut crossings = 0;
    for step in 0..4000 {
        // One in four lies level, like the triangle.
        let (triangle, rotation) = match step % 4 {
            0 => (
                Triangle::new(ground(step).corners.map(|corner| corner.with_y(0.0))),
                DQuat::from_xyzw(0.5, 0.5, 0.5, 0.5),
            ),
            _ => (ground(step), turn(step, 2)),
        };
        let pose = DPose3::from_parts(scatter(step, 1) * 0.7, rotation);
        let search = |shape: &SharedShape| {
            let (a, b) = (Convex::triangle(triangle), Convex::of(&**shape).unwrap().at(&pose));
            gjk::nearest_points(&a, &b, DVec3::ZERO, f64::MAX).map_or(0.0, |[a, b]| a.distance(b))
        };
        let nearest = triangle
            .nearest_to_segment([pose * (DVec3::Y * f64::from(-0.4_f32)), pose * (DVec3::Y * f64::from(0.4_f32))]);
        crossings += u32::from(nearest.is_none());
        assert!((nearest.map_or(0.0, |[a, b]| a.distance(b)) - search(&stick)).abs() < 1e-8, "step {step}");
        let to_point = triangle.nearest_to(pose.translation).distance(pose.translation);
        assert!((to_point - search(&speck)).abs() < 1e-8, "step {step}");
    }
    assert!(crossings > 100);
}

#[test]
fn corners_clear_most_triangles_that_are_apart_and_none_that_are_near() {
    let (shapes, mut apart, mut cleared) = (polyhedra(), 0, 0);
    for step in 0..20_000 {
        let pose = DPose3::from_parts((scatter(step, 1) * 0.9).with_y(0.3 + 0.1 * scatter(step, 3).y), turn(step, 2));
        let (triangle, b) = (ground(step), Convex::of(&*shapes[step as usize % 2]).unwrap().at(&pose));
        let is_near = distance(&Convex::triangle(triangle), &b) <= 0.01;
        let mut corners = Corners::about(b.center);
        corners.add(&b);
        let is_cleared = corners.are_clear_of(&triangle, 0.01);
        assert!(!(is_near && is_cleared), "step {step}");
        if b.reach(-triangle.normal) + triangle.reach(triangle.normal) > 0.0 {
            apart += u32::from(!is_near);
            cleared += u32::from(is_cleared);
        }
    }
    assert!(apart > 1000 && 2 * cleared > apart, "{cleared} of {apart}");
}

#[test]
fn a_ridge_has_the_gap_that_the_search_finds() {
    let (shapes, mut ridges) = (polyhedra(), 0);
    for step in 0..6000 {
        let (triangle, shape) = (ground(step), Convex::of(&*shapes[step as usize % 2]).unwrap());
        let a = Convex::triangle(triangle);
        let Some(pose) = pose_over(&a, &shape, step, 1e-3 * scatter(step, 3).y) else { continue };
        let b = shape.at(&pose);
        let face = Patch::over(&triangle, &b, triangle.normal_towards(b.center), 0.01);
        if let Some(gap) = face.ridge(&triangle, &b) {
            // No true gap is less than a separation. This one is at the lowest point, whose normal may be tilted by 26°.
            assert!(distance(&a, &b) - gap.distance < 2e-6 + 0.12 * gap.distance.abs(), "step {step}");
            assert!((gap.distance - a.separation(&b, gap.normal)).abs() < 3e-6, "step {step}");
            ridges += 1;
        }
    }
    assert!(ridges > 500, "{ridges}");
}

/// The path is checked at 200 points. Between its ends a turning point strays from a straight line, which a sweep leaves out.
#[test]
fn a_turning_shape_is_stopped_where_it_touches_and_only_there() {
    let ([cuboid, hull], capsule) = (polyhedra(), SharedShape::capsule_y(0.3, 0.1));
    let (shapes, tolerance) = ([cuboid, hull, capsule], Tolerance { touch: 5e-5, graze: 2e-3 });
    let (mut hits, mut misses, mut early) = (0, 0, 0);
    for step in 0..3000 {
        let shape = Convex::of(&*shapes[step as usize % 3]).unwrap();
        let [first, second, third] = ground(step).corners.map(DVec3::as_vec3);
        let (a, in_parry) = match step % 2 {
            0 => (Convex::triangle(ground(step)), SharedShape::triangle(first, second, third)),
            _ => (Convex::of(&*shapes[0]).unwrap(), shapes[0].clone()),
        };
        let Some(start) = pose_over(&a, &shape, step, 3e-3 + 2e-3 * scatter(step, 3).y) else { continue };
        let (travel, spin) = (scatter(step, 4) * DVec3::new(0.1, 0.02, 0.1), scatter(step, 5) * 0.14);
        let path = |share: f64| {
            DPose3::from_parts(
                start.translation + travel * share,
                DQuat::from_scaled_axis(spin * share) * start.rotation,
            )
        };
        let gap_at = |share: f64| distance(&a, &shape.at(&path(share)));
        if gap_at(0.0) <= tolerance.touch {
            continue;
        }
        let hit = sweep(Solid::Convex(a), Solid::Convex(shape), path, tolerance);
        // Our own depth of an overlap may be too great.
        let gap_by_parry = |share: f64| {
            let found = contact(&Pose::IDENTITY, &*in_parry, &narrow(&path(share)), &*shapes[step as usize % 3], 0.0);
            found.unwrap().map_or(0.0, |found| f64::from(found.dist))
        };
        let least =
            (0..=200).map(|part| gap_by_parry(hit.unwrap_or(1.0) * f64::from(part) / 200.0)).fold(f64::MAX, f64::min);
        let stray = spin.length_squared() / 8.0 * Solid::Convex(shape).radius_about(DVec3::ZERO);
        assert!(least >= -(1.1 * tolerance.graze + stray), "step {step} goes {least} deep");
        hits += u32::from(hit.is_some());
        misses += u32::from(hit.is_none());
        early += u32::from(hit.is_some_and(|share| gap_at(share) > tolerance.touch));
    }
    assert!(hits > 500 && misses > 500, "{hits} and {misses}");
    assert_eq!(early, 0);
}

#[test]
fn slabs_meet_a_box_where_parry_does() {
    let bounds = Aabb::new(Vector::new(-0.5, -0.25, 0.0), Vector::new(0.5, 0.25, 1.0));
    for step in 0..20_000 {
        // Rounding makes rays that run along faces and edges.
        let part = |stream| {
            let exact = scatter(step, stream).as_vec3();
            if step % 2 == 0 { (exact * 4.0).round() / 4.0 } else { exact }
        };
        let Some(direction) = part(2).try_normalize() else { continue };
        let found = Slabs::new(part(1), direction).entry(bounds.mins, bounds.maxs, 1.0);
        assert_eq!(found, bounds.cast_local_ray(&Ray::new(part(1), direction), 1.0, true), "step {step}");
    }
}

#[test]
fn a_ray_straight_down_meets_a_box_where_slabs_do() {
    let (half, mut hits) = (Vector::new(0.5, 0.25, 0.75), 0);
    for step in 0..4000 {
        let exact = scatter(step, 1).as_vec3();
        let origin = if step % 2 == 0 { (exact * 4.0).round() / 4.0 } else { exact };
        let shape = SharedShape::cuboid(half.x, half.y, half.z);
        let found = cast_ray(&*shape, &Pose::IDENTITY, &Ray::new(origin, Vector::NEG_Y), 0.5).map(|hit| hit.distance);
        assert_eq!(found, Slabs::new(origin, Vector::NEG_Y).entry(-half, half, 0.5), "step {step}");
        hits += u32::from(found.is_some_and(|distance| distance > 0.0));
    }
    assert!(hits > 200, "{hits}");
}

#[test]
fn our_tree_gives_the_triangles_that_parrys_does_and_in_its_order() {
    // Few and many; flat; far away, where 32 bits are coarse; and so wide that many share a cell.
    let layouts =
        [(1, 1.0, 0.0, 1.0), (2, 1.0, 0.0, 0.0), (9, 2.0, 0.0, 1.0), (900, 5.0, 3e5, 1.0), (900, 1e5, 0.0, 0.0)];
    for (count, spread, far, height) in layouts {
        let place = |index: u32| scatter(index / 30, 1) * spread * DVec3::new(1.0, height, 1.0) + far;
        let corner = |index: u32| (place(index) + scatter(index, 2) * DVec3::new(1.0, height, 1.0)).as_vec3();
        let triangles = (0..count).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
        let mesh = TriMesh::new((0..3 * count).map(corner).collect(), triangles).unwrap();
        let (ours, mut total) = (prepare_mesh(mesh.clone()), 0);
        assert!(matches!(Solid::of(&*ours), Solid::Mesh(_, Some(_))));
        for step in 0..2000 {
            // Every other one only touches a corner.
            let at = corner(step % (3 * count)).as_dvec3() + scatter(step, 3) * 2.0 * f64::from(step % 2);
            let region = Region::around([at; 2], 0.5 * f64::from(step % 2));
            let [by_ours, by_parrys] = [Solid::of(&*ours), Solid::of(&mesh)].map(|solid| {
                let mut found = Vec::new();
                solid.each_triangle(&region, |triangle| found.push(triangle.corners));
                found
            });
            assert_eq!(by_ours, by_parrys, "step {step} of {count}");
            total += by_ours.len();
        }
        assert!(total > 1000, "{total}");
    }
}

#[test]
fn a_small_box_just_over_a_vast_triangle_is_straight_above_it() {
    let corners = [[-5e3, 0.0, -5e3], [-5e3, 0.0, 5e3], [5e3, 0.0, 0.0]].map(DVec3::from);
    let (ground, shape) = (Convex::triangle(Triangle::new(corners)), SharedShape::cuboid(0.015, 0.015, 0.015));
    let solid = Solid::of(&*shape);
    for step in 0..2000 {
        let at = |place: DVec3| solid.convex().unwrap().at(&DPose3::from_parts(place, turn(step, 2)));
        let depth = at(DVec3::ZERO).reach(DVec3::NEG_Y);
        let placed = at(scatter(step, 1).with_y(depth + 1e-4));
        // Sweeps go by the separation along the normal, which its least tilt would shrink.
        let gap = Gap::between(&ground, &placed, 1.0).unwrap();
        assert!((ground.separation(&placed, gap.normal) - 1e-4).abs() < 1e-6, "step {step}: {}", gap.normal);
    }
}
