//! A shape as convex pieces, and finding those in a region.

use std::cell::Cell;

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::shape::{Compound, HeightField, Shape, TriMesh, TypedShape};

use super::convex::Core;
use super::mesh_tree::MeshTree;
use super::prepared::notes_of;
use super::triangle::Triangle;
use super::{Convex, DPose3, DVec3};

/// Any collider's shape, in its own frame.
#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "most are convex, and none may cost an allocation")]
pub(crate) enum Solid<'a> {
    Convex(Convex<'a>),
    /// Its parts are all in its own frame.
    Hulls(&'a Compound),
    /// One that changed just before a save has no tree of ours after it.
    Mesh(&'a TriMesh, Option<&'a MeshTree>),
    Heightfield(&'a HeightField),
}

/// The space that a box covers as it moves along a line.
pub(crate) struct Region {
    center: DVec3,
    half_extents: DVec3,
    travel: DVec3,
    /// How much of the travel is still of interest. A search lowers it as it finds things.
    pub share: Cell<f64>,
}

impl Region {
    #[inline]
    pub fn around([least, most]: [DVec3; 2], margin: f64) -> Self {
        Self::swept([least, most], [least, most], margin)
    }

    /// What a ball of this radius covers between two points.
    #[inline]
    pub fn along([from, to]: [DVec3; 2], radius: f64) -> Self {
        Self::swept([from; 2], [to; 2], radius)
    }

    #[inline]
    pub fn swept(from: [DVec3; 2], to: [DVec3; 2], margin: f64) -> Self {
        let middle = |[least, most]: [DVec3; 2]| (least + most) * 0.5;
        let half_extents = (from[1] - from[0]).max(to[1] - to[0]) * 0.5 + margin;
        Self { center: middle(from), half_extents, travel: middle(to) - middle(from), share: Cell::new(1.0) }
    }

    /// The shares of the travel between which it overlaps `least..most` along one axis.
    #[inline]
    fn span(&self, axis: usize, least: f64, most: f64) -> [f64; 2] {
        let (center, half, travel) = (self.center[axis], self.half_extents[axis], self.travel[axis]);
        let (low, high) = (least - half - center, most + half - center);
        if travel > 0.0 {
            [low / travel, high / travel]
        } else if travel < 0.0 {
            [high / travel, low / travel]
        } else if low <= 0.0 && high >= 0.0 {
            [0.0, 1.0]
        } else {
            [f64::MAX, f64::MIN]
        }
    }

    /// The share of the travel at which it first meets a box.
    #[inline]
    pub(super) fn entry(&self, bounds: &Aabb) -> Option<f64> {
        let (least, most) = (bounds.mins.as_dvec3(), bounds.maxs.as_dvec3());
        let (mut enters, mut leaves) = (0.0_f64, self.share.get());
        for axis in 0..3 {
            let [from, to] = self.span(axis, least[axis], most[axis]);
            (enters, leaves) = (enters.max(from), leaves.min(to));
        }
        (enters <= leaves).then_some(enters)
    }

    pub fn bounds(&self) -> [DVec3; 2] {
        self.bounds_between(0.0, 1.0)
    }

    /// Its bounds between two shares of the travel.
    #[inline]
    fn bounds_between(&self, from: f64, to: f64) -> [DVec3; 2] {
        let (from, to) = (self.center + self.travel * from, self.center + self.travel * to);
        [from.min(to) - self.half_extents, from.max(to) + self.half_extents]
    }

    #[inline]
    pub fn narrow_bounds(&self) -> Aabb {
        let [least, most] = self.bounds();
        Aabb::new(least.as_vec3(), most.as_vec3())
    }

    /// A short region is taken as its bounds, which is much quicker.
    #[inline]
    fn is_short(&self) -> bool {
        self.travel.abs().cmple(self.half_extents * 2.0).all()
    }

    /// A test of boxes against it.
    #[inline]
    pub fn test(&self) -> impl Fn(&Aabb) -> bool {
        let (Aabb { mins: least, maxs: most }, is_short) = (self.narrow_bounds(), self.is_short());
        move |bounds| {
            (bounds.mins.cmple(most) & bounds.maxs.cmpge(least)).all() && (is_short || self.entry(bounds).is_some())
        }
    }
}

#[inline]
pub(super) fn corners(mesh: &TriMesh, index: u32) -> [DVec3; 3] {
    let (vertices, [a, b, c]) = (mesh.vertices(), mesh.indices()[index as usize]);
    [vertices[a as usize].as_dvec3(), vertices[b as usize].as_dvec3(), vertices[c as usize].as_dvec3()]
}

/// The bounds of a box that is turned and moved.
fn moved_bounds([least, most]: [DVec3; 2], pose: &DPose3) -> [DVec3; 2] {
    let half = super::DMat3::from_quat(pose.rotation).abs() * ((most - least) * 0.5);
    let center = pose * ((least + most) * 0.5);
    [center - half, center + half]
}

impl<'a> Solid<'a> {
    #[inline]
    pub fn of(shape: &'a dyn Shape) -> Self {
        match Convex::of(shape) {
            Some(convex) => Self::Convex(convex),
            None => match shape.as_typed_shape() {
                TypedShape::Compound(hulls) => Self::Hulls(hulls),
                TypedShape::TriMesh(mesh) => Self::Mesh(mesh, notes_of(shape, MeshTree::of)),
                TypedShape::HeightField(field) => Self::Heightfield(field),
                _ => unreachable!("`shapes::build` makes no other shape"),
            },
        }
    }

    pub fn convex(&self) -> Option<&Convex<'a>> {
        if let Self::Convex(convex) = self { Some(convex) } else { None }
    }

    #[inline]
    pub fn is_ball(&self) -> bool {
        self.convex().is_some_and(Convex::is_ball)
    }

    fn local_bounds(&self) -> [DVec3; 2] {
        let bounds = match self {
            Self::Convex(convex) => return convex.bounds(),
            Self::Hulls(hulls) => *hulls.local_aabb(),
            Self::Mesh(mesh, _) => mesh.local_aabb(),
            Self::Heightfield(field) => *field.root_aabb(),
        };
        [bounds.mins.as_dvec3(), bounds.maxs.as_dvec3()]
    }

    /// The least and greatest corner of its bounds at a pose.
    pub fn bounds(&self, pose: &DPose3) -> [DVec3; 2] {
        self.convex().map_or_else(|| moved_bounds(self.local_bounds(), pose), |convex| convex.at(pose).bounds())
    }

    /// The same, but exact for a mesh too, at the cost of a pass over it.
    pub fn tight_bounds(&self, pose: &DPose3) -> [DVec3; 2] {
        let mut all = [DVec3::MAX, DVec3::MIN];
        self.each_piece(&Region::around(self.local_bounds(), 1e-3), |piece| {
            let [least, most] = piece.at(pose).bounds();
            all = [all[0].min(least), all[1].max(most)];
        });
        all
    }

    /// For a concave shape, how far all of it reaches below a plane. One that is convex has its contacts to tell, and gives 0.
    pub fn overhang(&self, pose: &DPose3, point: DVec3, normal: DVec3) -> f64 {
        if self.convex().is_some() { 0.0 } else { self.depth_below(pose, point, normal) }
    }

    /// How far it reaches below a plane.
    pub fn depth_below(&self, pose: &DPose3, point: DVec3, normal: DVec3) -> f64 {
        if let Some(convex) = self.convex() {
            return point.dot(normal) + convex.at(pose).reach(-normal);
        }
        let plane = DPose3::from_parts(point, super::DQuat::from_rotation_arc(DVec3::Y, normal.normalize()));
        -self.tight_bounds(&plane.inv_mul(pose))[0].y
    }

    /// A point in the middle of it, and half its least extent.
    pub fn core(&self) -> (DVec3, f64) {
        match self {
            Self::Convex(convex) => (convex.center, convex.thickness),
            Self::Hulls(hulls) => {
                let thickest = hulls
                    .shapes()
                    .iter()
                    .filter_map(|(_, part)| Convex::of(&**part))
                    .max_by(|a, b| a.thickness.total_cmp(&b.thickness));
                // Thinner parts stand out from that one.
                thickest.map_or((DVec3::ZERO, 0.0), |part| (part.center, 0.5 * part.thickness))
            }
            _ => {
                let [least, most] = self.local_bounds();
                ((least + most) * 0.5, (most - least).min_element() * 0.5)
            }
        }
    }

    /// How far its farthest point can be from a point in its own frame.
    pub fn radius_about(&self, point: DVec3) -> f64 {
        match self {
            Self::Convex(ball) if ball.is_ball() => point.length() + ball.rounding,
            _ => {
                let [least, most] = self.local_bounds();
                (least - point).abs().max((most - point).abs()).length()
            }
        }
    }

    /// Whether it should be `a` rather than `b` against `other`: the ground, not the body on it.
    #[inline]
    pub fn is_ground_for(&self, other: &Self) -> bool {
        let size = |solid: &Self| {
            let [least, most] = solid.local_bounds();
            least.distance_squared(most)
        };
        other.is_ball() || (!self.is_ball() && size(self) >= size(other))
    }

    /// Visits the pieces that may be in a region of its own frame, in a fixed order.
    #[inline]
    pub fn each_piece(&self, region: &Region, mut visit: impl FnMut(Convex<'a>)) {
        match self {
            Self::Convex(convex) => visit(*convex),
            Self::Hulls(hulls) => {
                let meets = region.test();
                let near = hulls.shapes().iter().zip(hulls.aabbs()).filter(|(_, bounds)| meets(bounds));
                near.filter_map(|((_, part), _)| Convex::of(&**part)).for_each(visit);
            }
            Self::Mesh(..) | Self::Heightfield(_) => {
                self.each_triangle(region, |triangle| visit(Convex::triangle(triangle)))
            }
        }
    }

    /// The same for a mesh or heightfield. Other shapes have none.
    #[inline]
    pub(super) fn each_triangle(&self, region: &Region, mut visit: impl FnMut(Triangle)) {
        match self {
            Self::Mesh(mesh, Some(tree)) if region.is_short() => {
                tree.each_within(mesh, &region.narrow_bounds(), |[a, b, c]| {
                    visit(Triangle::new([a.as_dvec3(), b.as_dvec3(), c.as_dvec3()]));
                });
            }
            Self::Mesh(mesh, _) => {
                let meets = region.test();
                mesh.bvh()
                    .leaves(|node| meets(&node.aabb()))
                    .for_each(|index| visit(Triangle::new(corners(mesh, index))));
            }
            Self::Heightfield(field) => each_cell_triangle(field, region, |corners| visit(Triangle::new(corners))),
            Self::Convex(_) | Self::Hulls(_) => {}
        }
    }

    /// Whether any of it may be within `radius` of a segment in its own frame. Only triangles are looked at closely.
    pub fn lies_along(&self, [from, to]: [DVec3; 2], radius: f64) -> bool {
        let mut is_near = false;
        self.each_piece(&Region::along([from, to], radius), |piece| {
            is_near = is_near
                || !matches!(&piece.core, Core::Triangle(triangle) if triangle.is_clear_of_segment([from, to], radius));
        });
        is_near
    }

    /// The same for the moving shape `b`, in a region of `a`'s frame that `b` has a pose in.
    /// A mesh is on one side of a floor as a whole, so its pieces take its centre.
    #[inline]
    pub(super) fn each_moving_piece(&self, bounds: impl FnOnce() -> [DVec3; 2], mut visit: impl FnMut(&Convex<'a>)) {
        if let Self::Convex(convex) = self {
            return visit(convex);
        }
        if let Self::Hulls(_) = self {
            return self.each_piece(&Region::around(bounds(), 0.0), |piece| visit(&piece));
        }
        let (center, thickness) = self.core();
        self.each_piece(&Region::around(bounds(), 0.0), |mut piece| {
            (piece.center, piece.thickness) = (center, thickness);
            visit(&piece);
        });
    }
}

/// Visits the cells row by row in the direction of travel, so that a search can end early.
pub(super) fn each_cell_triangle(field: &HeightField, region: &Region, mut visit: impl FnMut([DVec3; 3])) {
    let (size, (rows, columns)) = (field.scale().as_dvec3(), field.num_cells_ij());
    let (width, depth) = (size.x / columns as f64, size.z / rows as f64);
    let x_at = |column: usize| column as f64 * width - size.x / 2.0;
    let z_at = |row: usize| row as f64 * depth - size.z / 2.0;
    let cells = |axis: usize, [least, most]: [DVec3; 2], cell: f64, count: usize| {
        let index = |at: f64| (at + size[axis] / 2.0) / cell;
        let (first, end) = (index(least[axis]) as usize, ((index(most[axis]) + 1.0) as usize).min(count));
        let is_backwards = region.travel[axis] < 0.0;
        (first..end).map(move |at| if is_backwards { end - 1 - (at - first) } else { at })
    };
    let Some(enters) = region.entry(field.root_aabb()) else { return };
    for row in cells(2, region.bounds_between(enters, region.share.get()), depth, rows) {
        let [from, to] = region.span(2, z_at(row), z_at(row + 1));
        if from > region.share.get() {
            return;
        }
        let bounds = region.bounds_between(from.max(enters), to.min(region.share.get()));
        for column in cells(0, bounds, width, columns) {
            if region.span(0, x_at(column), x_at(column + 1))[0] > region.share.get() {
                break;
            }
            let corner = |(row, column)| DVec3::new(x_at(column), f64::from(field.heights()[(row, column)]), z_at(row));
            let [near, far, beside, across] =
                [(row, column), (row + 1, column), (row, column + 1), (row + 1, column + 1)].map(corner);
            for triangle in [[near, far, beside], [far, across, beside]] {
                let heights = DVec3::from_array(triangle.map(|corner| corner.y));
                if heights.max_element() >= bounds[0].y && heights.min_element() <= bounds[1].y {
                    visit(triangle);
                }
            }
        }
    }
}

/// Visits each piece of `b` that may be within `margin` of `a`, placed in that one's frame.
#[inline]
pub(super) fn each_placed_piece<'a>(
    a: &Solid,
    b: &Solid<'a>,
    b_in_a: &DPose3,
    margin: f64,
    mut visit: impl FnMut(&Convex<'a>),
) {
    let near_a = || {
        let [least, most] = a.local_bounds();
        moved_bounds([least - margin, most + margin], &b_in_a.inverse())
    };
    b.each_moving_piece(near_a, |piece| {
        let thickened = piece.thick_enough().filter(|_| a.convex().is_none());
        visit(&thickened.as_ref().unwrap_or(piece).at(b_in_a));
    });
}
