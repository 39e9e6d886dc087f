//! A block of voxels, and where a cut across it would leave the least air in the hulls of its two sides.

use super::quickhull::{Corners, quickhull};
use super::{area_vector, corners_of, volume_within};
use crate::engine::collide::DVec3;

/// A voxel reaches from its cell to one more along each axis.
pub(super) type Cell = [i32; 3];

/// In layers: how far apart cuts are tried at first.
const STRIDE: usize = 4;
/// The share of its cost that counts for a cut along the face of a wall. Others only make a crate's corners smaller.
const AT_WALL: f64 = 0.5;
/// In voxels: under the least height of a lattice point above a face.
const TOLERANCE: f64 = 1e-6;

/// Cells from `at` on along an axis go to the second side.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub axis: usize,
    pub at: i32,
}

/// The voxels that have one coordinate in common.
struct Layer {
    at: i32,
    count: usize,
    /// The corners of their hull.
    outline: Vec<DVec3>,
}

/// How many voxels the hull of these holds whole, besides themselves. For those of a convex shape, none.
pub(super) fn air_among(cells: &[Cell]) -> usize {
    let points: Vec<_> = layers(cells, 0).into_iter().flat_map(|layer| layer.outline).collect();
    // A voxel is under a face if its farthest corner is. These are all whole numbers, and so exact.
    let plane = |face: &Corners| {
        let normal = area_vector(&points, face);
        (normal, normal.dot(points[face[0]]) - normal.max(DVec3::ZERO).element_sum())
    };
    let planes: Vec<_> = quickhull(&points, TOLERANCE).iter().flatten().map(plane).collect();
    let [least, most] = bounds_of(&points);
    let held = |x: i32, y: i32| {
        let (mut first, mut last) = (least.z, most.z);
        for &(normal, level) in &planes {
            let room = level - normal.x * f64::from(x) - normal.y * f64::from(y);
            match normal.z {
                0.0 if room < 0.0 => return 0,
                0.0 => {}
                ..0.0 => first = first.max((room / normal.z).ceil()),
                _ => last = last.min((room / normal.z).floor()),
            }
        }
        (last - first + 1.0) as usize
    };
    let columns = (least.x as i32..most.x as i32).flat_map(|x| (least.y as i32..most.y as i32).map(move |y| (x, y)));
    columns.map(|(x, y)| held(x, y)).sum::<usize>().saturating_sub(cells.len())
}

fn bounds_of(points: &[DVec3]) -> [DVec3; 2] {
    points.iter().fold([DVec3::MAX, DVec3::MIN], |[least, most], &at| [least.min(at), most.max(at)])
}

/// `None` for a single voxel.
pub(super) fn best_cut(cells: &[Cell]) -> Option<Cut> {
    let along = |axis: usize| {
        let layers = layers(cells, axis);
        let fullest = layers.iter().map(|layer| layer.count).max()?;
        let ends_wall = |&place: &usize| {
            let [a, b] = [layers[place - 1].count, layers[place].count];
            a.abs_diff(b) > a.min(b).max(fullest / 4)
        };
        let at_wall = cheapest(&layers, (1..layers.len()).filter(ends_wall)).map(|(cost, at)| (AT_WALL * cost, at));
        let (_, rough) = cheapest(&layers, (1..layers.len()).step_by(STRIDE))?;
        let anywhere = cheapest(&layers, (rough.max(STRIDE) - STRIDE + 1)..layers.len().min(rough + STRIDE));
        let (cost, place) = at_wall.into_iter().chain(anywhere).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((cost, Cut { axis, at: layers[place].at }))
    };
    (0..3).filter_map(along).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cut)| cut)
}

/// Of cuts before the layers at these places, in rising order: the least cost, and its place.
fn cheapest(layers: &[Layer], places: impl Iterator<Item = usize>) -> Option<(f64, usize)> {
    let bounds: Vec<_> = [0].into_iter().chain(places).chain([layers.len()]).collect();
    let slabs: Vec<_> = bounds.windows(2).map(|pair| &layers[pair[0]..pair[1]]).collect();
    let before = growing_costs(slabs[..slabs.len() - 1].iter().copied());
    let after = growing_costs(slabs[1..].iter().rev().copied());
    let costs = before.iter().zip(after.iter().rev()).map(|(before, after)| before + after);
    costs.zip(bounds[1..].iter().copied()).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// For the first slab, the first two, and so on: the air in their hull, times its size. No one cut takes much air out of a
/// ring or a bowl, so by air alone they would be peeled in slices.
fn growing_costs<'l>(slabs: impl Iterator<Item = &'l [Layer]>) -> Vec<f64> {
    let grow = |(corners, count): &mut (Vec<DVec3>, usize), slab: &[Layer]| {
        corners.extend(slab.iter().flat_map(|layer| &layer.outline));
        *count += slab.iter().map(|layer| layer.count).sum::<usize>();
        let volume;
        (*corners, volume) = wrap(corners);
        let [least, most] = bounds_of(corners);
        Some((volume - *count as f64) * least.distance(most))
    };
    slabs.scan(Default::default(), grow).collect()
}

fn wrap(points: &[DVec3]) -> (Vec<DVec3>, f64) {
    let faces = quickhull(points, TOLERANCE).unwrap_or_default();
    (corners_of(&faces).into_iter().map(|corner| points[corner]).collect(), volume_within(points, &faces))
}

/// Those that have voxels, in order along an axis.
fn layers(cells: &[Cell], axis: usize) -> Vec<Layer> {
    let mut turned: Vec<Cell> = cells.iter().map(|cell| [0, 1, 2].map(|step| cell[(axis + step) % 3])).collect();
    turned.sort_unstable();
    let layer = |cells: &[Cell]| {
        let (at, rows) = (cells[0][0], || cells.chunk_by(|a, b| a[1] == b[1]));
        let low = rows().map(|row| row[0]).flat_map(|[_, y, z]| [[y, z], [y + 1, z]]);
        let high = rows().rev().map(|row| row[row.len() - 1]).flat_map(|[_, y, z]| [[y + 1, z + 1], [y, z + 1]]);
        let corners = [left_turns(low), left_turns(high)].concat().into_iter();
        let turn_back = |point: Cell| DVec3::from_array([0, 1, 2].map(|step| point[(3 + step - axis) % 3].into()));
        let outline = corners.flat_map(|[y, z]| [[at, y, z], [at + 1, y, z]]).map(turn_back).collect();
        Layer { at, count: cells.len(), outline }
    };
    turned.chunk_by(|a, b| a[0] == b[0]).map(layer).collect()
}

/// Half of a flat hull, from points in order along their first coordinate.
fn left_turns(points: impl Iterator<Item = [i32; 2]>) -> Vec<[i32; 2]> {
    let mut chain: Vec<[i32; 2]> = Vec::new();
    for point in points {
        while let [.., a, b] = chain[..]
            && (b[0] - a[0]) * (point[1] - a[1]) <= (b[1] - a[1]) * (point[0] - a[0])
        {
            chain.pop();
        }
        chain.push(point);
    }
    chain
}
