//! Quickhull. Which side of a face a point is on is decided exactly, so the surface is always closed and convex.

use robust::{Coord3D, orient3d};

use super::area_vector;
use crate::engine::collide::DVec3;

/// Indices of points, anticlockwise from outside.
pub(super) type Corners = [usize; 3];

struct Face {
    corners: Corners,
    /// The face beyond the edge that starts at each corner.
    neighbours: [usize; 3],
    normal: DVec3,
    /// Points above it. Each point is in one such list at most.
    above: Vec<usize>,
    is_buried: bool,
}

struct Hull<'p> {
    points: &'p [DVec3],
    faces: Vec<Face>,
    /// For each point on the latest horizon: the new face whose first corner it is.
    rising_from: Vec<usize>,
}

/// The triangles of a hull that leaves no point above a face by more than `tolerance`. `None` if it is no thicker than that.
pub(super) fn quickhull(points: &[DVec3], tolerance: f64) -> Option<Vec<Corners>> {
    let mut hull = Hull::tetrahedron(points, widest_four(points, tolerance)?);
    let mut next = 0;
    while let Some(face) = hull.faces.get(next) {
        let heights = face.above.iter().map(|&point| (hull.height(face, point), point));
        if let Some((height, eye)) = heights.max_by(|a, b| a.0.total_cmp(&b.0))
            && height > tolerance
            && hull.sees(eye, face)
        {
            hull.grow_to(eye, next);
        }
        next += 1;
    }
    Some(hull.faces.into_iter().filter(|face| !face.is_buried).map(|face| face.corners).collect())
}

/// Each is the farthest from what those before it span.
fn widest_four(points: &[DVec3], tolerance: f64) -> Option<[usize; 4]> {
    let farthest = |distance: &dyn Fn(DVec3) -> f64| {
        let distances = points.iter().map(|&point| distance(point)).zip(0..);
        distances.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|found| found.0 > tolerance).map(|found| found.1)
    };
    let a = farthest(&|point| point.distance(points[0]))?;
    let b = farthest(&|point| point.distance(points[a]))?;
    let along = (points[b] - points[a]).normalize();
    let c = farthest(&|point| along.cross(point - points[a]).length())?;
    let normal = along.cross(points[c] - points[a]).normalize();
    let d = farthest(&|point| normal.dot(point - points[a]).abs())?;
    Some(if normal.dot(points[d] - points[a]) < 0.0 { [a, b, c, d] } else { [a, c, b, d] })
}

impl<'p> Hull<'p> {
    /// `d` is under the face of the others.
    fn tetrahedron(points: &'p [DVec3], [a, b, c, d]: [usize; 4]) -> Self {
        let mut hull = Self { points, faces: Vec::new(), rising_from: vec![0; points.len()] };
        hull.add_face([a, b, c], [1, 2, 3]);
        hull.add_face([b, a, d], [0, 3, 2]);
        hull.add_face([c, b, d], [0, 1, 3]);
        hull.add_face([a, c, d], [0, 2, 1]);
        hull.share_out((0..points.len()).filter(|point| ![a, b, c, d].contains(point)), 0);
        hull
    }

    fn add_face(&mut self, corners: Corners, neighbours: [usize; 3]) {
        let normal = area_vector(self.points, &corners).normalize_or_zero();
        self.faces.push(Face { corners, neighbours, normal, above: Vec::new(), is_buried: false });
    }

    fn height(&self, face: &Face, point: usize) -> f64 {
        face.normal.dot(self.points[point] - self.points[face.corners[0]])
    }

    fn sees(&self, eye: usize, face: &Face) -> bool {
        let [a, b, c] = face.corners;
        let [a, b, c, eye] =
            [a, b, c, eye].map(|point| self.points[point]).map(|DVec3 { x, y, z }| Coord3D { x, y, z });
        orient3d(a, b, c, eye) < 0.0
    }

    /// Gives each point to the face that it is highest above, of those from `first` on.
    fn share_out(&mut self, points: impl Iterator<Item = usize>, first: usize) {
        for point in points {
            let heights = self.faces[first..].iter().map(|face| self.height(face, point)).zip(first..);
            if let Some((_, face)) = heights.filter(|found| found.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)) {
                self.faces[face].above.push(point);
            }
        }
    }

    /// Replaces the faces that a point sees, of which `seen` is one, by a cone from their horizon to it.
    fn grow_to(&mut self, eye: usize, seen: usize) {
        let (first, mut burying, mut loose) = (self.faces.len(), vec![seen], Vec::new());
        self.faces[seen].is_buried = true;
        while let Some(buried) = burying.pop() {
            loose.append(&mut std::mem::take(&mut self.faces[buried].above));
            let Face { corners, neighbours, .. } = self.faces[buried];
            for (edge, neighbour) in neighbours.into_iter().enumerate() {
                if self.faces[neighbour].is_buried {
                    continue;
                }
                if self.sees(eye, &self.faces[neighbour]) {
                    self.faces[neighbour].is_buried = true;
                    burying.push(neighbour);
                    continue;
                }
                let (from, to, new) = (corners[edge], corners[(edge + 1) % 3], self.faces.len());
                let Face { corners, neighbours, .. } = &mut self.faces[neighbour];
                corners.iter().zip(neighbours).filter(|(corner, _)| **corner == to).for_each(|(_, back)| *back = new);
                self.rising_from[from] = new;
                self.add_face([from, to, eye], [neighbour; 3]);
            }
        }
        for new in first..self.faces.len() {
            let next = self.rising_from[self.faces[new].corners[1]];
            self.faces[new].neighbours[1] = next;
            self.faces[next].neighbours[2] = new;
        }
        self.share_out(loose.into_iter().filter(|&point| point != eye), first);
    }
}
