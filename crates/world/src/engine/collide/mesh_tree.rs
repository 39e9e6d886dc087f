//! Finding a mesh's triangles within small bounds.
//!
//! It is parry's tree with three levels in one: eight boxes of 16 bits are tested at once. It gives the same triangles in the same order.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhNode, BvhNodeIndex, TraversalAction};
use rapier3d::parry::shape::{TriMesh, Triangle};
use smallvec::SmallVec;
use wide::i16x8;

use crate::math::Vector;

const WIDTH: usize = 8;
/// Marks a child that is a triangle, and not a node.
const LEAF: u32 = 1 << 31;
/// A box's corners are from 0 to this, so that one from `i16::MAX` meets nothing.
const CELLS: f32 = 32_766.0;

#[repr(align(64))]
struct Node {
    least: [i16x8; 3],
    most: [i16x8; 3],
    children: [u32; WIDTH],
}

pub(crate) struct MeshTree {
    /// The first is the root.
    nodes: Vec<Node>,
    origin: Vector,
    cells_per_metre: Vector,
}

/// A node of parry's tree.
struct Branch {
    index: BvhNodeIndex,
    node: BvhNode,
    /// As [`count_few`] gives it.
    leaves: usize,
}

/// Those of the root, if there is no parent.
fn children(tree: &Bvh, parent: Option<BvhNodeIndex>) -> SmallVec<[Branch; WIDTH]> {
    let mut found = SmallVec::new();
    tree.traverse_indexed(parent, |node, index| {
        if Some(index) == parent {
            return TraversalAction::Continue;
        }
        found.push(Branch { index, node: *node, leaves: count_few(tree, index) });
        TraversalAction::Prune
    });
    found
}

/// How many leaves are under a branch, or some number over [`WIDTH`].
fn count_few(tree: &Bvh, branch: BvhNodeIndex) -> usize {
    let mut count = 0;
    tree.traverse_indexed(Some(branch), |node, _| {
        count += usize::from(node.is_leaf());
        if count > WIDTH { TraversalAction::EarlyExit } else { TraversalAction::Continue }
    });
    count
}

/// Up to [`WIDTH`] descendants that hold all of a parent's leaves, in order. The largest are split first, but never
/// so as to leave two nodes where one would do.
fn descendants(tree: &Bvh, parent: Option<BvhNodeIndex>) -> SmallVec<[Branch; WIDTH]> {
    let mut found = children(tree, parent);
    while found.len() < WIDTH {
        let size = |place: &usize| found[*place].node.aabb().extents().element_sum();
        let is_worth_it = |count: usize| count > WIDTH || (count > 1 && found.len() - 1 + count <= WIDTH);
        let inner = (0..found.len()).filter(|&place| is_worth_it(found[place].leaves));
        let Some(largest) = inner.max_by(|a, b| size(a).total_cmp(&size(b))) else { break };
        let split = found.remove(largest);
        found.insert_many(largest, children(tree, Some(split.index)));
    }
    found
}

impl MeshTree {
    pub(super) fn of(mesh: &TriMesh) -> Self {
        let bounds = mesh.local_aabb();
        let mut tree = Self {
            nodes: Vec::new(),
            origin: bounds.mins,
            cells_per_metre: CELLS / bounds.extents().max(Vector::splat(1e-3)),
        };
        let mut parents = vec![None];
        while let Some(&parent) = parents.get(tree.nodes.len()) {
            let (mut least, mut most, mut children) = ([[i16::MAX; WIDTH]; 3], [[0; WIDTH]; 3], [0; WIDTH]);
            for (place, Branch { index, node, .. }) in descendants(mesh.bvh(), parent).into_iter().enumerate() {
                let (from, to) = (tree.cell_of(node.mins()), tree.cell_of(node.maxs()));
                for axis in 0..3 {
                    (least[axis][place], most[axis][place]) = (from[axis], to[axis]);
                }
                children[place] = if let Some(triangle) = node.leaf_data() {
                    triangle | LEAF
                } else {
                    parents.push(Some(index));
                    (parents.len() - 1) as u32
                };
            }
            tree.nodes.push(Node { least: least.map(i16x8::from), most: most.map(i16x8::from), children });
        }
        tree.nodes.shrink_to_fit();
        tree
    }

    /// It never falls as the point rises, so boxes that meet have cells that meet.
    #[inline]
    fn cell_of(&self, point: Vector) -> [i16; 3] {
        let cell = ((point - self.origin) * self.cells_per_metre).max(Vector::ZERO).min(Vector::splat(CELLS));
        [cell.x as i16, cell.y as i16, cell.z as i16]
    }

    /// Visits the triangles of its mesh whose own bounds meet these.
    #[inline]
    pub(super) fn each_within(&self, mesh: &TriMesh, bounds: &Aabb, mut visit: impl FnMut([Vector; 3])) {
        let [from, to] = [bounds.mins, bounds.maxs].map(|corner| self.cell_of(corner).map(i16x8::splat));
        // One level after another, so that the loads of a level's nodes overlap.
        let (mut met, mut level) = (SmallVec::from_buf([0; 64]), 0..1);
        while met[level.clone()].iter().any(|child| child & LEAF == 0) {
            let mut end = level.end;
            for place in level.clone() {
                if met.len() < end + WIDTH {
                    met.resize(2 * end, 0);
                }
                let (child, room) = (met[place], &mut met[end..end + WIDTH]);
                room[0] = child;
                end += if child & LEAF == 0 { self.nodes[child as usize].list_meeting(from, to, room) } else { 1 };
            }
            level = level.end..end;
        }
        for leaf in &met[level] {
            let Triangle { a, b, c } = mesh.triangle(leaf & !LEAF);
            if (a.min(b).min(c).cmple(bounds.maxs) & a.max(b).max(c).cmpge(bounds.mins)).all() {
                visit([a, b, c]);
            }
        }
    }
}

impl Node {
    /// Lists the children whose boxes meet one, and returns their number. No branch depends on which they are.
    #[inline]
    fn list_meeting(&self, from: [i16x8; 3], to: [i16x8; 3], list: &mut [u32]) -> usize {
        let misses = |axis: usize| self.least[axis].simd_gt(to[axis]) | from[axis].simd_gt(self.most[axis]);
        let (met, mut count) = (!(misses(0) | misses(1) | misses(2)).to_bitmask() as usize, 0);
        for (place, &child) in self.children.iter().enumerate() {
            list[count % WIDTH] = child;
            count += met >> place & 1;
        }
        count
    }
}
