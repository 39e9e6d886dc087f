//! From collider descriptions to rapier's shapes and colliders.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use lunge_scene::{ColliderDesc, Geometry, Placed, Problem, ShapeDesc};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;

use super::hull::{convex_hull, convex_parts, is_surface_of, triangles_of};
use super::mass::scale_of;
use crate::engine::collide::{hull_triangles, prepare_hull, prepare_mesh};
use crate::engine::{ColliderKey, Traits, callbacks_for, place_weightless};
use crate::entity::Layers;
use crate::math::{self, Pose, Vector};

/// In budget units.
const SPLITTING_WORK: usize = 2000;
const KEPT_SPLITS: usize = 8;

/// A shape's sizes or its mesh's digest, its kind, and its scale.
type Form = (u128, &'static str, Option<[u32; 3]>);

/// Colliders of one form share a shape while any of them lives: meshes are slow to build, and even a
/// box of its own costs each body a cache miss a step.
///
/// Its clones are the same cache, so another thread can fill it.
#[derive(Clone, Default)]
pub struct ShapeCache(Arc<Mutex<Known>>);

/// Shapes that stay in their cache for as long as this lives.
pub struct BuiltShapes {
    _held: Vec<SharedShape>,
}

#[derive(Default)]
struct Known {
    built: rustc_hash::FxHashMap<Form, Weak<dyn Shape>>,
    /// The last few that were split into hulls, which are small and take long to make.
    split: std::collections::VecDeque<SharedShape>,
}

impl ShapeCache {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does all the slow work for these entities' colliders.
    pub fn build_ahead(&self, placed: &[Placed]) -> Result<BuiltShapes, Problem> {
        let mut held = Vec::new();
        for Placed { desc, .. } in placed {
            for collider in &desc.colliders {
                let refuse = |why| desc.place.key("collider", &Default::default()).problem(why);
                held.push(self.shape(collider).map_err(refuse)?);
                if let ShapeDesc::Mesh(geometry) | ShapeDesc::Hulls(geometry) = &collider.shape {
                    // The geometry keeps both: for weighing, and for naming the triangle that a ray hit.
                    geometry.solid(scale_of(collider));
                    geometry.index_with_area(0);
                }
            }
        }
        Ok(BuiltShapes { _held: held })
    }

    pub(crate) fn shape(&self, desc: &ColliderDesc) -> Result<SharedShape, String> {
        let bits = |sizes: &[f32]| sizes.iter().fold(0, |bits, size| bits << 32 | u128::from(size.to_bits()));
        let form = match &desc.shape {
            ShapeDesc::Box { size } => bits(size.as_slice()),
            ShapeDesc::Sphere { radius } => bits(&[*radius]),
            ShapeDesc::Capsule { radius, height } | ShapeDesc::Cylinder { radius, height } => bits(&[*radius, *height]),
            ShapeDesc::Hull(geometry)
            | ShapeDesc::Hulls(geometry)
            | ShapeDesc::Mesh(geometry)
            | ShapeDesc::Heightfield { geometry, .. } => geometry.digest().into(),
        };
        let key = (form, desc.shape.name(), desc.scale.map(|scale| scale.map(f32::to_bits).into()));
        let find = |known: &Known| known.built.get(&key).and_then(Weak::upgrade).map(SharedShape);
        if let Some(shape) = find(&self.known()) {
            return Ok(shape);
        }
        // Not under the lock, which a tick must not wait for.
        let shape = build(desc)?;
        let known = &mut *self.known();
        if let Some(sooner) = find(known) {
            return Ok(sooner);
        } else if known.built.len() == known.built.capacity() {
            known.built.retain(|_, shape| shape.strong_count() > 0);
            known.built.reserve(known.built.len());
        }
        if let ShapeDesc::Hulls(_) = desc.shape {
            known.split.truncate(KEPT_SPLITS - 1);
            known.split.push_front(shape.clone());
        }
        known.built.insert(key, Arc::downgrade(&shape.0));
        Ok(shape)
    }
}

/// In budget units. It is the same whether or not the shape is at hand, since a restore changes that.
pub(crate) fn work_to_build(desc: &ColliderDesc) -> usize {
    let splitting = if let ShapeDesc::Hulls(_) = desc.shape { SPLITTING_WORK } else { 0 };
    8 + splitting + desc.shape.geometry().map_or(0, |geometry| 4 * geometry.vertices.len())
}

/// The corners and triangles of a box or a hull.
pub(crate) fn faces_of(shape: &dyn Shape) -> (Vec<Vector>, Vec<[u32; 3]>) {
    match shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) => cuboid.to_trimesh(),
        TypedShape::ConvexPolyhedron(hull) => {
            let work_out = || triangles_of(hull.points());
            (hull.points().to_vec(), hull_triangles(shape, work_out).map_or_else(work_out, <[_]>::to_vec))
        }
        _ => Default::default(),
    }
}

/// Convex parts that together follow a concave surface.
fn hulls(points: &[Vector], triangles: &[[u32; 3]], volume: f64) -> Option<SharedShape> {
    let whole = convex_hull(points)?;
    let is_convex = is_surface_of(&whole, points, triangles, volume);
    let parts = if is_convex { vec![whole] } else { convex_parts(points, triangles) };
    let parts: Vec<_> = parts.into_iter().map(|part| (Pose::IDENTITY, prepare_hull(part))).collect();
    (!parts.is_empty()).then(|| SharedShape::compound(parts))
}

pub(crate) fn build(desc: &ColliderDesc) -> Result<SharedShape, String> {
    let _span = desc.shape.geometry().map(|_| tracing::debug_span!("build_mesh").entered());
    let scale = desc.scale.map_or(Vector::ONE, math::to_glam);
    let points = |geometry: &Geometry| {
        geometry.vertices.iter().map(|&vertex| Vector::from_array(vertex) * scale).collect::<Vec<_>>()
    };
    let triangles = |geometry: &Geometry| {
        geometry.triangles.iter().copied().filter(|&triangle| geometry.has_area(triangle)).collect::<Vec<_>>()
    };
    Ok(match desc.shape {
        ShapeDesc::Box { size } => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        ShapeDesc::Sphere { radius } => SharedShape::ball(radius),
        ShapeDesc::Capsule { radius, height } if height <= 2.0 * radius => SharedShape::ball(radius),
        ShapeDesc::Capsule { radius, height } => SharedShape::capsule_y(height / 2.0 - radius, radius),
        ShapeDesc::Cylinder { radius, height } => SharedShape::cylinder(height / 2.0, radius),
        ShapeDesc::Hull(ref geometry) => convex_hull(&points(geometry))
            .map(prepare_hull)
            .ok_or("these points are too nearly flat to make a hull; thicken it, or use a box")?,
        ShapeDesc::Hulls(ref geometry) => {
            hulls(&points(geometry), &triangles(geometry), geometry.solid(scale_of(desc)).volume)
                .ok_or("this is too thin to split into hulls; thicken it, or use a mesh")?
        }
        ShapeDesc::Mesh(ref geometry) => TriMesh::new(points(geometry), triangles(geometry))
            .map(prepare_mesh)
            .map_err(|error| format!("not a usable mesh: {error}"))?,
        ShapeDesc::Heightfield { ref geometry, columns, size } => {
            let rows = geometry.vertices.len() / columns;
            let heights = Array2::from_fn(rows, columns, |row, column| geometry.vertices[row * columns + column][1]);
            SharedShape::heightfield(heights, Vector::new(size.x, 1.0, size.z))
        }
    })
}

/// A weightless collider: the body's weight is set as a whole by `mass.rs`.
pub(crate) fn collider(
    desc: &ColliderDesc,
    shape: SharedShape,
    in_body: Pose,
    key: ColliderKey,
    layers: &Layers,
    is_scenery: bool,
) -> Collider {
    let member = layers.mask(&[&desc.layer]);
    let meets = desc.collides_with.as_ref().map_or(u32::MAX, |names| layers.mask(names));
    let traits = Traits::described(desc);
    let hooks = callbacks_for(&*shape, is_scenery) | traits.callbacks();
    let in_body = in_body * math::pose_from(desc.position, desc.rotation);
    let mut collider = ColliderBuilder::new(shape)
        .active_hooks(hooks)
        .position(in_body)
        .density(0.0)
        .friction(desc.friction)
        .friction_combine_rule(CoefficientCombineRule::GeometricMean)
        .restitution(desc.restitution)
        .restitution_combine_rule(CoefficientCombineRule::Max)
        .sensor(desc.sensor)
        .collision_groups(InteractionGroups::new(
            Group::from_bits_retain(member),
            Group::from_bits_retain(meets),
            InteractionTestMode::And,
        ))
        .user_data(key.pack() | traits.pack())
        .build();
    if !is_scenery && in_body != Pose::IDENTITY {
        place_weightless(&mut collider, in_body);
    }
    collider
}
