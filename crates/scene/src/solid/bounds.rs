//! Axis-aligned boxes, and a hierarchy to search them.

use super::Point;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let empty = Self { min: Point::repeat(f64::INFINITY), max: Point::repeat(f64::NEG_INFINITY) };
        points
            .into_iter()
            .fold(empty, |bounds, point| Self { min: bounds.min.inf(&point), max: bounds.max.sup(&point) })
    }

    pub fn size(&self) -> Point {
        self.max - self.min
    }

    /// With a margin of `share` of the diagonal on every side.
    pub fn grown(&self, share: f64) -> Self {
        let margin = self.size().norm() * share;
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.min <= other.max && other.min <= self.max
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }
}

/// A bounding volume hierarchy, in depth-first order.
pub(super) struct Tree {
    nodes: Vec<Node>,
}

struct Node {
    bounds: Bounds,
    /// How many nodes its subtree has: 1 for a leaf.
    span: usize,
    item: usize,
}

impl Tree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let mut items: Vec<_> = boxes.into_iter().enumerate().collect();
        let mut nodes = Vec::new();
        let mut waiting = vec![&mut items[..]];
        while let Some(items) = waiting.pop() {
            let Some(&(item, _)) = items.first() else { continue };
            let bounds = Bounds::around(items.iter().flat_map(|(_, bounds)| [bounds.min, bounds.max]));
            nodes.push(Node { bounds, span: 2 * items.len() - 1, item });
            if items.len() > 1 {
                let axis = Bounds::around(items.iter().map(|(_, bounds)| bounds.min + bounds.max)).size().imax();
                let middle = |bounds: &Bounds| bounds.min[axis] + bounds.max[axis];
                let half = items.len() / 2;
                items.select_nth_unstable_by(half, |a, b| middle(&a.1).total_cmp(&middle(&b.1)).then(a.0.cmp(&b.0)));
                let (low, high) = items.split_at_mut(half);
                waiting.extend([high, low]);
            }
        }
        Self { nodes }
    }

    /// The indices of the boxes that pass `test`, which must also pass any box around one that does.
    pub fn search(&self, test: impl Fn(&Bounds) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let node = self.nodes.get(next)?;
                let passes = test(&node.bounds);
                next += if passes { 1 } else { node.span };
                if passes && node.span == 1 {
                    return Some(node.item);
                }
            }
        })
    }
}
