//! Splitting a concave mesh into convex parts, after V-HACD: its voxels choose the cuts, and its triangles give the parts.

use rapier3d::parry::transformation::voxelization::{FillMode, VoxelSet};
use rapier3d::prelude::{Aabb, ConvexPolyhedron};

use super::voxels::{Cell, Cut, air_among, best_cut};
use super::{convex_hull, thickness_of};
use crate::math::Vector;

const MOST_PARTS: usize = 32;
/// Voxels along the longest side, less one. The outermost have their centres on its ends, so with this many no face at a half,
/// a third or a tenth of it lies between two.
const RESOLUTION: f32 = 64.0;
/// The same along a short side, such as a tray's height.
const LEAST_RESOLUTION: f32 = 32.0;
/// The air that a part's hull may hold, as a share of the whole mesh's voxels.
const MOST_AIR: f32 = 2e-3;
/// In voxels: how far a cut stays clear of a face, which rounding may have tilted.
const CLEARANCE: f32 = 2e-3;
/// What a flat piece of a sheet gets on each side: a share of the mesh's length, and the most in metres.
const SKIN: [f32; 2] = [1e-3, 5e-3];

/// A mesh's voxels, which need not be cubes.
struct Grid {
    voxels: VoxelSet,
    /// The centre of the first, and the size of each.
    origin: Vector,
    size: Vector,
}

/// All of the mesh that is within a box.
#[derive(Clone)]
struct Part {
    bounds: Aabb,
    /// Those that may reach into it.
    triangles: Vec<[Vector; 3]>,
    /// Its least cell, and the one past its greatest.
    span: [Cell; 2],
    cells: Vec<Cell>,
    /// In voxels.
    air: usize,
}

pub(in crate::body) fn convex_parts(points: &[Vector], triangles: &[[u32; 3]]) -> Vec<ConvexPolyhedron> {
    let bounds = Aabb::from_points(points.iter().copied());
    let Some(grid) = Grid::of(points, triangles, bounds) else { return Vec::new() };
    let cells: Vec<_> = grid.voxels.voxels().iter().map(|voxel| voxel.coords.to_array()).collect();
    let most_air = (MOST_AIR * cells.len() as f32) as usize;
    let mut parts = vec![Part {
        bounds,
        triangles: triangles.iter().map(|triangle| triangle.map(|corner| points[corner as usize])).collect(),
        span: [[i32::MIN; 3], [i32::MAX; 3]],
        air: air_among(&cells),
        cells,
    }];
    while parts.len() < MOST_PARTS
        && let Some(worst) = parts.iter_mut().max_by_key(|part| part.air)
        && worst.air > most_air
        && let Some(cut) = best_cut(&worst.cells)
    {
        let plane = worst.plane_for(cut, &grid);
        let [first, second] = [0, 1].map(|side| worst.side(side, cut, plane));
        *worst = first;
        parts.push(second);
    }
    parts.iter().filter_map(|part| part.hull(&grid)).collect()
}

impl Grid {
    fn of(points: &[Vector], triangles: &[[u32; 3]], bounds: Aabb) -> Option<Self> {
        let size =
            (bounds.extents() / LEAST_RESOLUTION).min(Vector::splat(bounds.extents().max_element() / RESOLUTION));
        let in_voxels: Vec<_> = points.iter().map(|point| (point - bounds.mins) / size).collect();
        let fill = FillMode::FloodFill { detect_cavities: false };
        // It asserts that rounding leaves each point within its grid.
        let voxelize = || VoxelSet::voxelize(&in_voxels, triangles, RESOLUTION as u32 + 1, fill, false);
        Some(Self { voxels: std::panic::catch_unwind(voxelize).ok()?, origin: bounds.mins, size })
    }
}

impl Part {
    /// Where to cut the triangles. Between the voxels, a floor would keep stubs of its walls, and its hull would reach up to
    /// their tops. So the cut moves into the fuller layer, as far as the first vertex.
    fn plane_for(&self, Cut { axis, at }: Cut, grid: &Grid) -> f32 {
        let count = |layer: i32| self.cells.iter().filter(|cell| cell[axis] == layer).count();
        let inwards = if count(at) > count(at - 1) { grid.size[axis] } else { -grid.size[axis] };
        let between = grid.origin[axis] + (at as f32 - 0.5) * grid.size[axis];
        let depths = self.triangles.as_flattened().iter().map(|corner| (corner[axis] - between) / inwards);
        let depth = depths.filter(|depth| (0.0..1.0).contains(depth)).reduce(f32::min);
        let plane = between + depth.map_or(0.0, |depth| depth - CLEARANCE) * inwards;
        plane.max(self.bounds.mins[axis]).min(self.bounds.maxs[axis])
    }

    /// What is before a cut, for 0, or after it.
    fn side(&self, side: usize, Cut { axis, at }: Cut, plane: f32) -> Self {
        let (mut part, is_first) = (self.clone(), side == 0);
        (if is_first { &mut part.bounds.maxs } else { &mut part.bounds.mins })[axis] = plane;
        part.span[1 - side][axis] = at;
        part.triangles.retain(|triangle| triangle.iter().any(|corner| (corner[axis] < plane) == is_first));
        part.cells.retain(|cell| (cell[axis] < at) == is_first);
        Self { air: air_among(&part.cells), ..part }
    }

    fn hull(&self, grid: &Grid) -> Option<ConvexPolyhedron> {
        let (mut points, mut polygon, mut spare) = (Vec::new(), Vec::new(), Vec::new());
        for triangle in &self.triangles {
            polygon.clear();
            polygon.extend(triangle);
            self.bounds.clip_polygon_with_workspace(&mut polygon, &mut spare);
            points.extend(&polygon);
        }
        // No triangle gives the box's own corners, where those are inside the mesh.
        for voxel in grid.voxels.voxels().iter().filter(|voxel| !voxel.is_on_surface) {
            let [x, y, z] = [0, 1, 2].map(|axis| match voxel.coords[axis] {
                at if at == self.span[0][axis] => Some(self.bounds.mins[axis]),
                at => (at + 1 == self.span[1][axis]).then_some(self.bounds.maxs[axis]),
            });
            points.extend(x.zip(y).zip(z).map(|((x, y), z)| Vector::new(x, y, z)));
        }
        let voxel = grid.size.max_element();
        let skin = Vector::splat((SKIN[0] * RESOLUTION * voxel).min(SKIN[1]));
        let around = |&point: &Vector| Aabb::from_half_extents(point, skin).vertices();
        convex_hull(&points)
            .filter(|hull| thickness_of(hull) > f64::from(2.0 * CLEARANCE * voxel))
            .or_else(|| convex_hull(&points.iter().flat_map(around).collect::<Vec<_>>()))
    }
}
