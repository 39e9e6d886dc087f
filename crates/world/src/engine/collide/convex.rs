//! A convex shape at a pose: its extreme points, its faces, and the nearest point of it.

use rapier3d::parry::shape::{ConvexPolyhedron, Shape, TypedShape};
use smallvec::{SmallVec, smallvec};

use super::prepared::{HullNotes, notes_of};
use super::triangle::Triangle;
use super::{DMat3, DPose3, DVec3, gjk};

/// Corners in order round a face; two for an edge, and one for a point.
pub(super) type Polygon = SmallVec<[DVec3; 24]>;

/// A cylinder's cap is taken as a polygon with this many corners: cosine and sine of each.
const RIM: [(f64, f64); 8] = {
    const D: f64 = std::f64::consts::FRAC_1_SQRT_2;
    [(1.0, 0.0), (D, D), (0.0, 1.0), (-D, D), (-1.0, 0.0), (-D, -D), (0.0, -1.0), (D, -D)]
};
/// A cap that tilts less than this, in radians, keeps the same corners from step to step.
const LEVEL_CAP: f64 = 2e-3;
/// In metres: half the least extent that anything has against a mesh.
const THINNEST: f64 = 3e-4;

#[derive(Clone, Copy)]
pub(super) enum Core<'a> {
    Point,
    /// Half its length, along Y.
    Segment(f64),
    /// Half extents.
    Box(DVec3),
    Cylinder {
        half_height: f64,
        radius: f64,
    },
    Hull(&'a ConvexPolyhedron),
    /// Already placed.
    Triangle(Triangle),
}

/// A core grown by `rounding`: a ball is a point, and a capsule a segment.
#[derive(Clone, Copy)]
pub(crate) struct Convex<'a> {
    pub(super) core: Core<'a>,
    pub(super) rounding: f64,
    pub(super) axes: DMat3,
    pub(super) origin: DVec3,
    /// Inside it. It decides on which side of a thin thing the shape is.
    pub center: DVec3,
    /// Half its least extent.
    pub thickness: f64,
}

/// The point of a surface that is nearest to another.
pub(crate) struct Projection {
    pub point: DVec3,
    pub outward: DVec3,
    /// Negative inside.
    pub distance: f64,
}

impl<'a> Convex<'a> {
    /// The shape in its own frame; `None` for a mesh or heightfield.
    #[inline]
    pub fn of(shape: &'a dyn Shape) -> Option<Self> {
        let (core, rounding, thickness) = match shape.as_typed_shape() {
            TypedShape::Ball(ball) => (Core::Point, ball.radius, ball.radius),
            TypedShape::Capsule(capsule) => (Core::Segment(capsule.segment.b.y.into()), capsule.radius, capsule.radius),
            TypedShape::Cuboid(cuboid) => {
                (Core::Box(cuboid.half_extents.as_dvec3()), 0.0, cuboid.half_extents.min_element())
            }
            TypedShape::Cylinder(cylinder) => (
                Core::Cylinder { half_height: cylinder.half_height.into(), radius: cylinder.radius.into() },
                0.0,
                cylinder.half_height.min(cylinder.radius),
            ),
            TypedShape::ConvexPolyhedron(hull) => {
                let Middle { center, thickness } =
                    notes_of(shape, HullNotes::of).map_or_else(|| Middle::of(hull), |known| known.middle);
                return Some(Self::new(Core::Hull(hull), 0.0, center, thickness));
            }
            _ => return None,
        };
        Some(Self::new(core, rounding.into(), DVec3::ZERO, thickness.into()))
    }

    #[inline]
    fn new(core: Core<'a>, rounding: f64, center: DVec3, thickness: f64) -> Self {
        Self { core, rounding, axes: DMat3::IDENTITY, origin: DVec3::ZERO, center, thickness }
    }

    pub fn ball(radius: f64) -> Self {
        Self::new(Core::Point, radius, DVec3::ZERO, radius)
    }

    #[inline]
    pub(super) fn triangle(triangle: Triangle) -> Self {
        let [a, b, c] = triangle.corners;
        Self::new(Core::Triangle(triangle), 0.0, (a + b + c) * (1.0 / 3.0), 0.0)
    }

    /// Takes a shape that is in its own frame to `pose`.
    #[inline]
    pub fn at(&self, pose: &DPose3) -> Self {
        let (axes, origin) = (DMat3::from_quat(pose.rotation), pose.translation);
        let core = match self.core {
            Core::Triangle(Triangle { corners, normal }) => Core::Triangle(Triangle {
                corners: corners.map(|corner| origin + axes * corner),
                normal: axes * normal,
            }),
            core => core,
        };
        Self { core, axes, origin, center: origin + axes * self.center, ..*self }
    }

    /// With a skin of this many metres all round.
    pub fn grown(&self, skin: f64) -> Self {
        Self { rounding: self.rounding + skin, ..*self }
    }

    /// With a skin if it is so thin that a resting contact would sink its middle through a triangle.
    #[inline]
    pub(super) fn thick_enough(&self) -> Option<Self> {
        (self.thickness < THINNEST && !self.is_ball())
            .then(|| Self { thickness: THINNEST, ..self.grown(THINNEST - self.thickness) })
    }

    pub fn is_ball(&self) -> bool {
        matches!(self.core, Core::Point)
    }

    /// The ends of a capsule's core.
    #[inline]
    pub(super) fn segment(&self) -> Option<[DVec3; 2]> {
        let Core::Segment(half) = self.core else { return None };
        Some([self.origin - self.axes.y_axis * half, self.origin + self.axes.y_axis * half])
    }

    /// For a triangle: in its plane, the outward normal of each edge.
    pub(super) fn edge_normals(&self) -> Option<impl Iterator<Item = DVec3>> {
        let Core::Triangle(Triangle { normal, .. }) = self.core else { return None };
        Some(self.edges()?.into_iter().filter_map(move |edge| edge.cross(normal).try_normalize()))
    }

    /// For a triangle.
    pub(super) fn edges(&self) -> Option<[DVec3; 3]> {
        let Core::Triangle(triangle) = &self.core else { return None };
        Some(triangle.edges().map(|[from, to]| to - from))
    }

    /// The axis about which it can turn without moving its surface.
    pub fn axle(&self) -> Option<DVec3> {
        matches!(self.core, Core::Segment(_) | Core::Cylinder { .. }).then_some(self.axes.y_axis)
    }

    #[inline]
    fn unturned(&self, direction: DVec3) -> DVec3 {
        self.axes.mul_transpose_vec3(direction)
    }

    /// The point of the core that is farthest along `direction`.
    #[inline]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let local = match self.core {
            Core::Point => return self.origin,
            Core::Triangle(Triangle { ref corners, .. }) => {
                // Choosing between copies of the corners stalls the processor.
                let [a, b, c] = corners.each_ref().map(|corner| corner.dot(direction));
                return corners[if c > greater(a, b) { 2 } else { usize::from(b > a) }];
            }
            Core::Segment(half) => {
                return self.origin + self.axes.y_axis * half.copysign(self.axes.y_axis.dot(direction));
            }
            Core::Box(half) => half.copysign(self.unturned(direction)),
            Core::Cylinder { half_height, radius } => {
                let local = self.unturned(direction);
                (local.with_y(0.0).normalize_or_zero() * radius).with_y(half_height.copysign(local.y))
            }
            Core::Hull(hull) => hull.points()[farthest_vertex(hull, self.unturned(direction))].as_dvec3(),
        };
        self.origin + self.axes * local
    }

    /// How far its surface reaches along a unit direction.
    #[inline]
    pub fn reach(&self, direction: DVec3) -> f64 {
        let of_core = match &self.core {
            Core::Triangle(triangle) => triangle.reach(direction),
            Core::Segment(half) => self.origin.dot(direction) + (half * self.axes.y_axis.dot(direction)).abs(),
            Core::Box(half) => self.origin.dot(direction) + half.dot(self.unturned(direction).abs()),
            Core::Hull(hull) => {
                let local = self.unturned(direction);
                let heights = hull.points().iter().map(|point| point.as_dvec3().dot(local));
                self.origin.dot(direction) + heights.fold(f64::MIN, greater)
            }
            Core::Point | Core::Cylinder { .. } => self.support(direction).dot(direction),
        };
        of_core + self.rounding
    }

    /// The gap to `other` along a unit axis that points towards it. The true gap is never less.
    #[inline]
    pub(super) fn separation(&self, other: &Convex, axis: DVec3) -> f64 {
        -other.reach(-axis) - self.reach(axis)
    }

    /// The least and greatest corner of its bounds.
    #[inline]
    pub fn bounds(&self) -> [DVec3; 2] {
        let half = match self.core {
            Core::Point => DVec3::ZERO,
            Core::Segment(half) => self.axes.y_axis.abs() * half,
            Core::Box(half) => self.axes.abs() * half,
            Core::Triangle(ref triangle) => {
                let [least, most] = triangle.bounds();
                return [least - self.rounding, most + self.rounding];
            }
            Core::Cylinder { half_height, radius } => {
                let axis = self.axes.y_axis;
                axis.abs() * half_height + (1.0 - axis * axis).max(DVec3::ZERO).map(f64::sqrt) * radius
            }
            Core::Hull(hull) => {
                let points = hull.points().iter().map(|point| self.origin + self.axes * point.as_dvec3());
                return points.fold([DVec3::MAX, DVec3::MIN], |[least, most], at| [least.min(at), most.max(at)]);
            }
        };
        [self.origin - half - self.rounding, self.origin + half + self.rounding]
    }

    /// The outward normals of the few faces that look most towards `point`.
    #[inline]
    pub(super) fn normals_towards(&self, point: DVec3) -> SmallVec<[DVec3; 3]> {
        let towards = |axis: DVec3| if axis.dot(point - self.origin) < 0.0 { -axis } else { axis };
        match self.core {
            Core::Point | Core::Segment(_) => SmallVec::new(),
            Core::Box(_) => SmallVec::from_buf([self.axes.x_axis, self.axes.y_axis, self.axes.z_axis].map(towards)),
            Core::Cylinder { .. } => smallvec![towards(self.axes.y_axis)],
            Core::Triangle(ref triangle) => smallvec![triangle.normal_towards(point)],
            Core::Hull(hull) => {
                let mut best = [(DVec3::Y, f64::MIN); 3];
                for mut plane in hull_planes(hull, self.unturned(point - self.origin)) {
                    for place in &mut best {
                        if plane.1 > place.1 {
                            std::mem::swap(place, &mut plane);
                        }
                    }
                }
                SmallVec::from_buf(best.map(|(normal, _)| (self.axes * normal).normalize()))
            }
        }
    }

    /// Adds the corners of the face, edge or point that looks along a unit direction. Returns a face's normal.
    #[inline]
    pub(super) fn feature(&self, direction: DVec3, corners: &mut Polygon) -> DVec3 {
        let normal = self.core_feature(direction, corners);
        if self.rounding > 0.0 && !matches!(self.core, Core::Point | Core::Segment(_)) {
            corners.iter_mut().for_each(|corner| *corner += direction * self.rounding);
        }
        normal
    }

    /// The same, with the rounding of a ball or capsule but no other skin.
    #[inline]
    fn core_feature(&self, direction: DVec3, corners: &mut Polygon) -> DVec3 {
        let place = |local: DVec3| self.origin + self.axes * local;
        match self.core {
            Core::Point => corners.push(self.origin + direction * self.rounding),
            Core::Segment(half) => {
                let (middle, along) = (self.origin + direction * self.rounding, self.axes.y_axis * half);
                add_all(corners, [middle - along, middle + along]);
            }
            Core::Triangle(ref triangle) => {
                add_all(corners, triangle.corners);
                return triangle.normal;
            }
            Core::Box(half) => {
                let local = self.unturned(direction);
                let axis = local.abs().max_position();
                let [out, u, v] = [0, 1, 2].map(|next| self.axes.col((axis + next) % 3) * half[(axis + next) % 3]);
                let middle = self.origin + out * 1_f64.copysign(local[axis]);
                add_all(corners, [middle + u + v, middle - u + v, middle - u - v, middle + u - v]);
                return self.axes.col(axis);
            }
            Core::Cylinder { half_height, radius } => {
                let local = self.unturned(direction);
                let radial = local.with_y(0.0);
                if local.y * local.y >= 0.5 {
                    let first = if radial.length() > LEVEL_CAP { radial.normalize() } else { DVec3::X } * radius;
                    let (second, middle) = (DVec3::Y.cross(first), DVec3::Y * half_height.copysign(local.y));
                    corners.extend(RIM.iter().map(|&(cos, sin)| place(middle + first * cos + second * sin)));
                    return self.axes.y_axis;
                }
                let side = radial.normalize() * radius;
                corners.extend([place(side.with_y(-half_height)), place(side.with_y(half_height))]);
            }
            Core::Hull(hull) => {
                let (indices, normal) = hull_face(hull, self.unturned(direction));
                corners.extend(indices.iter().map(|&index| place(hull.points()[index as usize].as_dvec3())));
                return self.axes * normal;
            }
        }
        direction
    }

    #[inline]
    pub fn project(&self, point: DVec3) -> Projection {
        let local = || self.unturned(point - self.origin);
        let place = |local: DVec3| self.origin + self.axes * local;
        let on_core = match self.core {
            Core::Point => self.origin,
            Core::Segment(half) => place(DVec3::Y * local().y.clamp(-half, half)),
            Core::Triangle(ref triangle) => triangle.nearest_to(point),
            Core::Box(half) => {
                let local = local();
                let depths = half - local.abs();
                if depths.min_element() >= 0.0 {
                    let axis = depths.min_position();
                    return Projection::inside(point, self.axes.col(axis) * 1_f64.copysign(local[axis]), depths[axis]);
                }
                place(local.max(-half).min(half))
            }
            Core::Cylinder { half_height, radius } => {
                let local = local();
                let (radial, under_cap) = (local.with_y(0.0), half_height - local.y.abs());
                let under_side = radius - radial.length();
                if under_cap >= 0.0 && under_side >= under_cap {
                    return Projection::inside(point, self.axes.y_axis * 1_f64.copysign(local.y), under_cap);
                } else if under_cap >= 0.0 && under_side >= 0.0 {
                    return Projection::inside(point, self.axes * radial.normalize_or(DVec3::X), under_side);
                }
                place(radial.clamp_length_max(radius).with_y(local.y.clamp(-half_height, half_height)))
            }
            Core::Hull(_) => {
                let dot = Self { origin: point, ..Self::new(Core::Point, 0.0, point, 0.0) };
                let Some([nearest, _]) = gjk::nearest_points(self, &dot, DVec3::ZERO, f64::MAX) else {
                    let outward = self.normals_towards(point)[0];
                    return Projection::inside(point, outward, self.reach(outward) - point.dot(outward));
                };
                nearest
            }
        };
        let distance = point.distance(on_core);
        let outward = match distance > 1e-12 {
            true => (point - on_core) * distance.recip(),
            false => self.normals_towards(point).first().copied().unwrap_or(self.axes.x_axis),
        };
        Projection { point: on_core + outward * self.rounding, outward, distance: distance - self.rounding }
    }
}

/// A hull's [`Convex::center`] and [`Convex::thickness`].
#[derive(Clone, Copy)]
pub(super) struct Middle {
    center: DVec3,
    thickness: f64,
}

impl Middle {
    #[inline(never)]
    pub fn of(hull: &ConvexPolyhedron) -> Self {
        let center = hull.points().iter().map(|point| point.as_dvec3()).sum::<DVec3>() / hull.points().len() as f64;
        let thickness = hull_planes(hull, center).map(|(_, height)| -height).fold(f64::MAX, f64::min);
        Self { center, thickness: thickness.max(0.0) }
    }
}

impl Projection {
    fn inside(point: DVec3, outward: DVec3, depth: f64) -> Self {
        Self { point: point + outward * depth, outward, distance: -depth }
    }
}

/// `extend` and `extend_from_slice` are slower for so few.
#[inline(always)]
fn add_all<const N: usize>(polygon: &mut Polygon, corners: [DVec3; N]) {
    corners.iter().for_each(|&corner| polygon.push(corner));
}

/// One instruction, unlike `f64::max`, which takes care of NaN.
#[inline(always)]
pub(super) fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// Each face's normal, and how far a point in the hull's frame is above it.
fn hull_planes(hull: &ConvexPolyhedron, point: DVec3) -> impl Iterator<Item = (DVec3, f64)> {
    hull.faces().iter().map(move |face| {
        let corner = hull.points()[hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize] as usize];
        let normal = face.normal.as_dvec3();
        (normal, normal.dot(point - corner.as_dvec3()))
    })
}

/// The corners and normal of the face that looks most along a direction, of those at its farthest vertex.
fn hull_face(hull: &ConvexPolyhedron, direction: DVec3) -> (&[u32], DVec3) {
    let vertex = hull.vertices()[farthest_vertex(hull, direction)];
    let adjacent =
        &hull.faces_adj_to_vertex()[vertex.first_adj_face_or_edge as usize..][..vertex.num_adj_faces_or_edge as usize];
    let (mut best, mut most) = ((&[][..], direction), f64::MIN);
    for face in adjacent.iter().map(|&face| &hull.faces()[face as usize]) {
        let (normal, first) = (face.normal.as_dvec3(), face.first_vertex_or_edge as usize);
        if normal.dot(direction) > most {
            most = normal.dot(direction);
            best = (&hull.vertices_adj_to_face()[first..][..face.num_vertices_or_edges as usize], normal);
        }
    }
    best
}

#[inline]
fn farthest_vertex(hull: &ConvexPolyhedron, direction: DVec3) -> usize {
    let (mut best, mut farthest) = (0, f64::MIN);
    for (index, point) in hull.points().iter().enumerate() {
        let along = point.as_dvec3().dot(direction);
        best = std::hint::select_unpredictable(along > farthest, index, best);
        farthest = greater(farthest, along);
    }
    best
}
