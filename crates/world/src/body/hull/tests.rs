use std::f32::consts::{PI, TAU};

use rapier3d::prelude::Cuboid;

use super::*;
use crate::math::Rotation;

type Mesh = (Vec<Vector>, Vec<[u32; 3]>);

fn turn(seed: usize) -> Rotation {
    Rotation::from_scaled_axis(Vector::new(0.37, 0.91, -0.53) * seed as f32 + Vector::X * (seed * seed) as f32)
}

/// Each corner of a lattice that fills a box.
fn lattice(size: Vector, steps: usize) -> impl Iterator<Item = Vector> {
    let side = steps + 1;
    let place = move |at: usize| [at % side, at / side % side, at / side / side].map(|at| at as f32 / steps as f32);
    (0..side.pow(3)).map(move |at| (Vector::from_array(place(at)) - 0.5) * size)
}

/// A closed outline of radii and heights, turned about Y.
fn lathed(outline: &[[f32; 2]], sides: usize) -> Mesh {
    let spun = |side: usize| Rotation::from_rotation_y(TAU * side as f32 / sides as f32);
    let points = (0..sides).flat_map(|side| outline.iter().map(move |&[r, y]| spun(side) * Vector::new(r, y, 0.0)));
    let index = |side: usize, at: usize| (side % sides * outline.len() + at % outline.len()) as u32;
    let quads = (0..sides).flat_map(|side| (0..outline.len()).map(move |at| (side, at)));
    let halves = |(side, at)| {
        let [a, b, c, d] = [index(side, at), index(side + 1, at), index(side + 1, at + 1), index(side, at + 1)];
        [[a, b, c], [a, c, d]]
    };
    (points.collect(), quads.flat_map(halves).collect())
}

/// From their centres and sizes.
fn boxes(boxes: &[[[f32; 3]; 2]]) -> Mesh {
    let mut all = Mesh::default();
    for [center, size] in boxes.iter().map(|parts| parts.map(Vector::from_array)) {
        let ((points, triangles), first) = (Cuboid::new(size / 2.0).to_trimesh(), all.0.len() as u32);
        all.0.extend(points.iter().map(|point| point + center));
        all.1.extend(triangles.iter().map(|triangle| triangle.map(|corner| corner + first)));
    }
    all
}

fn ring() -> Mesh {
    let section = (0..16).map(|at| Rotation::from_rotation_z(TAU * at as f32 / 16.0) * Vector::X * 0.25);
    lathed(&section.map(|at| [1.0 + at.x, at.y]).collect::<Vec<_>>(), 48)
}

fn mug() -> Mesh {
    lathed(&[[0.0, 0.0], [0.5, 0.0], [0.5, 1.0], [0.42, 1.0], [0.42, 0.1], [0.0, 0.1]], 32)
}

fn chair() -> Mesh {
    let leg = |x: f32, z: f32| [[x, 0.21, z], [0.04, 0.42, 0.04]];
    let (seat, back) = ([[0.0, 0.44, 0.0], [0.44, 0.04, 0.44]], [[0.0, 0.68, 0.2], [0.44, 0.44, 0.04]]);
    boxes(&[seat, back, leg(0.2, 0.2), leg(0.2, -0.2), leg(-0.2, 0.2), leg(-0.2, -0.2)])
}

fn solid_of(hull: &ConvexPolyhedron) -> Solid {
    solid_within(hull.points(), &triangles_of(hull.points()))
}

/// By the planes of their faces. Negative inside.
fn distance_from(parts: &[ConvexPolyhedron], point: Vector) -> f32 {
    let from = |part: &ConvexPolyhedron| {
        let corner = |first: u32| part.points()[part.vertices_adj_to_face()[first as usize] as usize];
        let heights = part.faces().iter().map(|face| face.normal.dot(point - corner(face.first_vertex_or_edge)));
        heights.fold(f32::MIN, f32::max)
    };
    parts.iter().map(from).fold(f32::MAX, f32::min)
}

#[test]
fn a_box_has_eight_corners_however_it_is_turned_and_rounded() {
    for size in [Vector::new(1.0, 2.0, 3.0), Vector::new(2.0, 0.01, 2.0), Vector::new(0.05, 0.05, 4.0)] {
        for seed in 0..40 {
            let as_in_a_file = |point: Vector| (turn(seed) * point * 1e6).round() / 1e6;
            let hull = convex_hull(&lattice(size, 8).map(as_in_a_file).collect::<Vec<_>>()).unwrap();
            assert_eq!((hull.points().len(), hull.faces().len()), (8, 6), "{size}, turn {seed}");
            assert!((solid_of(&hull).volume / f64::from(size.element_product()) - 1.0).abs() < 1e-3);
        }
    }
}

#[test]
fn a_fine_ball_keeps_its_points_and_weighs_as_a_ball() {
    let arc = (0..=48).map(|at| Rotation::from_rotation_z(PI * at as f32 / 48.0) * -Vector::Y);
    let (points, _) = lathed(&arc.map(|at| [at.x.abs(), at.y]).collect::<Vec<_>>(), 96);
    let hull = convex_hull(&points).unwrap();
    assert_eq!(hull.points().len(), 47 * 96 + 2);
    let Solid { volume, center, inertia } = solid_of(&hull);
    assert!((volume / f64::from(4.0 / 3.0 * PI) - 1.0).abs() < 3e-3 && center.norm() < 1e-5);
    assert!(
        (inertia / volume - inertia.map_with_location(|row, column, _| if row == column { 0.4 } else { 0.0 })).norm()
            < 2e-3
    );
}

#[test]
fn flat_points_have_no_hull_but_a_wide_slab_has() {
    for size in [Vector::ZERO, Vector::X, Vector::new(1.0, 0.0, 1.0)] {
        for seed in 0..10 {
            assert!(convex_hull(&lattice(size, 3).map(|point| turn(seed) * point).collect::<Vec<_>>()).is_none());
        }
    }
    let slab = convex_hull(&lattice(Vector::new(1e4, 0.1, 1e4), 2).collect::<Vec<_>>()).unwrap();
    assert!((solid_of(&slab).volume / 1e7 - 1.0).abs() < 1e-6);
}

#[test]
fn parts_cover_a_mesh_and_leave_its_hollows() {
    let bowl = lathed(&[[0.0, 0.0], [0.3, 0.0], [0.8, 0.5], [0.75, 0.5], [0.28, 0.04], [0.0, 0.04]], 32);
    let hollows = [
        (bowl, Vector::Y * 0.4, 0.25),
        (ring(), Vector::ZERO, 0.75),
        (mug(), Vector::Y * 0.6, 0.42),
        (chair(), Vector::Y * 0.2, 0.22),
    ];
    for ((points, triangles), hollow, room) in hollows {
        for seed in 0..2 {
            let points: Vec<_> = points.iter().map(|&point| turn(seed) * point).collect();
            let parts = convex_parts(&points, &triangles);
            assert!(parts.len() <= 32);
            for way in lattice(Vector::ONE, 6).filter_map(Vector::try_normalize) {
                let point = hollow + way * 0.85 * room;
                assert!(distance_from(&parts, turn(seed) * point) > 0.0, "{point}, turn {seed}");
            }
            for triangle in &triangles {
                let middle = triangle.iter().map(|&corner| points[corner as usize]).sum::<Vector>() / 3.0;
                assert!(distance_from(&parts, middle) < 2e-3, "{middle}, turn {seed}");
            }
        }
    }
}

#[test]
fn a_gentle_curve_is_many_faces() {
    let cylinder = (lathed(&[[0.5, 0.0], [0.5, 1.0]], 512), PI / 4.0);
    let shield = (lathed(&[[0.5, 0.0], [0.0, 0.005]], 128), PI / 4.0 * 0.005 / 3.0);
    for ((points, _), volume) in [cylinder, shield] {
        let hull = convex_hull(&points).unwrap();
        assert!((solid_of(&hull).volume / f64::from(volume) - 1.0).abs() < 2e-3, "{volume}");
        assert!(hull.faces().len() > 20, "{volume}");
        // Each point is in a face, and each face is a closed outline.
        assert_eq!(hull.vertices().len(), hull.points().len());
        assert_eq!(hull.edges().len() * 2, hull.vertices_adj_to_face().len());
    }
}

#[test]
fn a_crate_has_its_own_floor_and_corners() {
    for [x, y, z, wall] in [
        [2.0, 0.5, 1.5, 0.04],
        [1.2, 0.8, 0.8, 0.03],
        [0.5, 0.02, 0.3, 0.004],
        [6.0, 2.5, 2.4, 0.05],
        [10.0, 0.2, 10.0, 0.1],
        [1.0, 0.03, 1.0, 0.01],
    ] {
        let end = |side: f32| [[side * (x - wall) / 2.0, y / 2.0, 0.0], [wall, y, z]];
        let side = |side: f32| [[0.0, y / 2.0, side * (z - wall) / 2.0], [x, y, wall]];
        let floor = [[0.0, wall / 2.0, 0.0], [x, wall, z]];
        let (points, triangles) = boxes(&[floor, end(1.0), end(-1.0), side(1.0), side(-1.0)]);
        let parts = convex_parts(&points, &triangles);
        let inside = Vector::new(x - 2.0 * wall, y - wall, z - 2.0 * wall) - 2e-4 * x;
        for point in lattice(inside, 10).map(|point| point + Vector::Y * (y + wall) / 2.0) {
            assert!(distance_from(&parts, point) > 0.0, "{point} in {x} by {y} by {z}");
        }
    }
}

#[test]
fn a_convex_mesh_is_one_part_however_it_is_turned() {
    let (points, triangles) = lathed(&[[0.0, 0.0], [0.5, 0.0], [0.2, 1.0], [0.0, 1.0]], 12);
    for seed in 0..3 {
        assert_eq!(convex_parts(&points.iter().map(|&at| turn(seed) * at).collect::<Vec<_>>(), &triangles).len(), 1);
    }
}

#[test]
fn pieces_that_lie_far_apart_keep_their_size() {
    let (points, triangles) = boxes(&[[0.0, 0.0, 0.0], [50.0, 0.0, 0.0], [0.0, 30.0, 30.0]].map(|at| [at, [0.2; 3]]));
    let volume: f64 = convex_parts(&points, &triangles).iter().map(|part| solid_of(part).volume).sum();
    assert!((volume / (3.0 * 0.008) - 1.0).abs() < 1e-3, "{volume}");
}
