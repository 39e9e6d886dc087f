//! From a hull's triangles to parry's shape, which has polygons.
//!
//! Parry would join any two neighbours that are nearly in one plane, and so make one face of a smooth cylinder's whole side.
//! Here a face stays near the plane of its largest triangle.

use rapier3d::prelude::ConvexPolyhedron;
use rustc_hash::FxHashMap;

use super::quickhull::Corners;
use super::{area_vector, thickness_within};
use crate::engine::collide::DVec3;

/// How far a triangle may be from that plane: the cosine of 1.5°, a share of the hull's thickness, and metres.
const LEAST_COSINE: f64 = 0.999_657;
const MOST_SAG: [f64; 2] = [0.01, 5e-4];

#[derive(Default)]
struct Polygon {
    /// Anticlockwise from outside.
    outline: Vec<usize>,
    /// The corners of its triangles that the outline passes by.
    inner: Vec<usize>,
    area_vector: DVec3,
}

/// Each point must be a corner.
pub(super) fn polyhedron(points: &[DVec3], triangles: &[Corners]) -> Option<ConvexPolyhedron> {
    let (mut faces, mut edges, mut edge_ids) = (Vec::new(), Vec::new(), FxHashMap::default());
    let (mut face_corners, mut face_edges) = (Vec::new(), Vec::new());
    // A point, a face that it is in, and an edge of that.
    let mut meetings = Vec::new();
    for (polygon, face) in polygons(points, triangles).into_iter().zip(0_u32..) {
        let first = face_corners.len();
        faces.push((first as u32, polygon.outline.len() as u32, polygon.area_vector.normalize_or_zero().as_vec3()));
        for (&from, &to) in polygon.outline.iter().zip(polygon.outline.iter().cycle().skip(1)) {
            let edge = *edge_ids.entry([from.min(to), from.max(to)]).or_insert_with(|| {
                let direction = (points[to] - points[from]).normalize_or_zero().as_vec3();
                edges.push(([from as u32, to as u32], [face; 2], direction, false));
                edges.len() as u32 - 1
            });
            edges[edge as usize].1[1] = face;
            face_corners.push(from as u32);
            face_edges.push(edge);
            meetings.push((from, face, edge));
        }
        meetings.extend(polygon.inner.iter().map(|&point| (point, face, face_edges[first])));
    }
    meetings.sort_unstable();
    let counts = meetings.chunk_by(|a, b| a.0 == b.0).map(|at_point| at_point.len() as u32);
    let spans: Vec<_> = counts.scan(0, |next, count| Some((std::mem::replace(next, *next + count), count))).collect();
    let (point_faces, point_edges): (Vec<_>, Vec<_>) = meetings.iter().map(|&(_, face, edge)| (face, edge)).unzip();
    let points: Vec<_> = points.iter().map(|point| point.as_vec3()).collect();

    // Its fields are private, so they are given in its serialised form.
    let fields = (points, spans, faces, edges, point_faces, point_edges, face_edges, face_corners);
    bincode::deserialize(&bincode::serialize(&fields).ok()?).ok()
}

/// Each grows from the largest triangle that is left, and keeps one outline that does not touch itself.
fn polygons(points: &[DVec3], triangles: &[Corners]) -> Vec<Polygon> {
    let areas: Vec<_> = triangles.iter().map(|triangle| area_vector(points, triangle)).collect();
    let thickness = thickness_within(points, triangles);
    // For each edge, from its end to its start: the triangle, and the corner that faces it.
    let sides = triangles
        .iter()
        .zip(0..)
        .flat_map(|(&[a, b, c], at)| [([b, a], (at, c)), ([c, b], (at, a)), ([a, c], (at, b))]);
    let beyond: FxHashMap<[usize; 2], (usize, usize)> = sides.collect();
    let mut seeds: Vec<_> = (0..triangles.len()).collect();
    seeds.sort_by(|&a, &b| areas[b].length_squared().total_cmp(&areas[a].length_squared()));

    let (mut is_taken, mut found) = (vec![false; triangles.len()], Vec::new());
    for seed in seeds {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let ([a, b, c], normal) = (triangles[seed], areas[seed].normalize_or_zero());
        let (mut open, mut start) = (vec![[a, b], [b, c], [c, a]], a);
        let mut next: FxHashMap<usize, usize> = open.iter().map(|&[from, to]| (from, to)).collect();
        let mut polygon = Polygon { area_vector: areas[seed], ..Polygon::default() };
        while let Some([from, to]) = open.pop() {
            let Some(&(triangle, apex)) = beyond.get(&[from, to]) else { continue };
            let is_in_plane = areas[triangle].dot(normal) >= LEAST_COSINE * areas[triangle].length()
                && normal.dot(points[a] - points[apex]) <= (MOST_SAG[0] * thickness).min(MOST_SAG[1]);
            if is_taken[triangle] || !is_in_plane {
                continue;
            }
            // It adds a corner, or fills a notch.
            let (new_edges, passed) = match next.get(&apex) {
                None => (&[[from, apex], [apex, to]][..], None),
                Some(_) if next[&to] == apex => (&[[from, apex]][..], Some(to)),
                Some(&after) if after == from => (&[[apex, to]][..], Some(from)),
                Some(_) => continue,
            };
            next.extend(new_edges.iter().map(|&[from, to]| (from, to)));
            open.extend(new_edges);
            polygon.inner.extend(passed);
            polygon.area_vector += areas[triangle];
            (is_taken[triangle], start) = (true, apex);
        }
        polygon.outline = std::iter::successors(Some(start), |at| Some(next[at]).filter(|&at| at != start)).collect();
        found.push(polygon);
    }
    found
}
