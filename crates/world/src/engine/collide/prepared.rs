//! Parry's shapes, each with what is worked out of it once.
//!
//! To rapier it is the shape itself, and is saved as that. So what is worked out must change no result.

use std::sync::OnceLock;

use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, ShapeType, SharedShape, SupportMap, TriMesh, TypedShape};
use rapier3d::prelude::{ConvexPolyhedron, MassProperties};

use super::convex::Middle;
use super::mesh_tree::MeshTree;
use crate::math::{Pose, Vector};

struct Prepared<S, N> {
    shape: S,
    notes: OnceLock<N>,
}

/// It works nothing out yet, so a damaged save can be read.
pub(crate) fn prepare(shape: &SharedShape) -> SharedShape {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => {
            SharedShape::new(Prepared { shape: mesh.clone(), notes: OnceLock::<MeshTree>::new() })
        }
        TypedShape::ConvexPolyhedron(hull) => prepare_hull(hull.clone()),
        _ => shape.clone(),
    }
}

pub(crate) fn prepare_hull(shape: ConvexPolyhedron) -> SharedShape {
    SharedShape::new(Prepared { shape, notes: OnceLock::<HullNotes>::new() })
}

pub(super) struct HullNotes {
    pub middle: Middle,
    triangles: OnceLock<Vec<[u32; 3]>>,
}

impl HullNotes {
    pub fn of(hull: &ConvexPolyhedron) -> Self {
        Self { middle: Middle::of(hull), triangles: OnceLock::new() }
    }
}

/// What `work_out` gives for a hull's points; `None` if it was not prepared.
pub(crate) fn hull_triangles(shape: &dyn Shape, work_out: impl FnOnce() -> Vec<[u32; 3]>) -> Option<&[[u32; 3]]> {
    Some(notes_of(shape, HullNotes::of)?.triangles.get_or_init(work_out))
}

/// It builds the tree at once, since a game may do this on another thread.
pub(crate) fn prepare_mesh(shape: TriMesh) -> SharedShape {
    SharedShape::new(Prepared { notes: OnceLock::from(MeshTree::of(&shape)), shape })
}

/// What `work_out` gives for a shape; `None` if that was not prepared.
#[inline]
pub(super) fn notes_of<S: Shape, N: Send + Sync + 'static>(shape: &dyn Shape, work_out: fn(&S) -> N) -> Option<&N> {
    let Prepared { shape, notes } = shape.as_shape::<Prepared<S, N>>()?;
    Some(notes.get_or_init(|| work_out(shape)))
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> $result {
            self.shape.$name($($argument),*)
        })*
    };
}

impl<S: Shape, N: Send + Sync + 'static> Shape for Prepared<S, N> {
    forward! {
        fn as_typed_shape() -> TypedShape<'_>;
        fn shape_type() -> ShapeType;
        fn is_convex() -> bool;
        fn as_support_map() -> Option<&dyn SupportMap>;
        fn compute_aabb(pose: &Pose) -> Aabb;
        fn compute_local_aabb() -> Aabb;
        fn compute_local_bounding_sphere() -> BoundingSphere;
        fn mass_properties(density: f32) -> MassProperties;
        fn ccd_thickness() -> f32;
        fn ccd_angular_thickness() -> f32;
        fn clone_dyn() -> Box<dyn Shape>;
        fn scale_dyn(scale: Vector, subdivisions: u32) -> Option<Box<dyn Shape>>;
    }
}

impl<S: Shape, N> RayCast for Prepared<S, N> {
    forward! {
        fn cast_local_ray_and_get_normal(ray: &Ray, reach: f32, is_solid: bool) -> Option<RayIntersection>;
    }
}

impl<S: Shape, N> PointQuery for Prepared<S, N> {
    forward! {
        fn project_local_point(point: Vector, is_solid: bool) -> PointProjection;
        fn project_local_point_and_get_feature(point: Vector) -> (PointProjection, FeatureId);
        fn contains_local_point(point: Vector) -> bool;
    }
}
