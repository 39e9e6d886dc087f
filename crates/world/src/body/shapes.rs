//! From collider descriptions to rapier's shapes and colliders.

use std::sync::{Arc, Weak};

use lunge_scene::{ColliderDesc, Geometry, ShapeDesc};
use rapier3d::parry::transformation::try_convex_hull;
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;

use crate::engine::{ColliderKey, callbacks_for, place_weightless};
use crate::entity::Layers;
use crate::math::{self, Pose, Vector};

/// Colliders of one form share a shape while any of them lives: meshes are slow to build, and even a
/// box of its own costs each body a cache miss a step.
#[derive(Default)]
pub(crate) struct ShapeCache {
    built: rustc_hash::FxHashMap<(u128, &'static str), Weak<dyn Shape>>,
}

impl ShapeCache {
    pub fn shape(&mut self, desc: &ShapeDesc) -> Result<SharedShape, String> {
        let bits = |sizes: &[f32]| sizes.iter().fold(0, |bits, size| bits << 32 | u128::from(size.to_bits()));
        let form = match desc {
            ShapeDesc::Box { size } => bits(size.as_slice()),
            ShapeDesc::Sphere { radius } => bits(&[*radius]),
            ShapeDesc::Capsule { radius, height } | ShapeDesc::Cylinder { radius, height } => bits(&[*radius, *height]),
            ShapeDesc::Hull(geometry) | ShapeDesc::Mesh(geometry) | ShapeDesc::Heightfield { geometry, .. } => {
                geometry.digest().into()
            }
        };
        let key = (form, desc.name());
        if let Some(shape) = self.built.get(&key).and_then(Weak::upgrade) {
            return Ok(SharedShape(shape));
        }
        let shape = build(desc)?;
        if self.built.len() == self.built.capacity() {
            self.built.retain(|_, shape| shape.strong_count() > 0);
            self.built.reserve(self.built.len());
        }
        self.built.insert(key, Arc::downgrade(&shape.0));
        Ok(shape)
    }
}

fn points(geometry: &Geometry) -> Vec<Vector> {
    geometry.vertices.iter().copied().map(Vector::from_array).collect()
}

pub(crate) fn build(desc: &ShapeDesc) -> Result<SharedShape, String> {
    Ok(match *desc {
        ShapeDesc::Box { size } => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        ShapeDesc::Sphere { radius } => SharedShape::ball(radius),
        ShapeDesc::Capsule { radius, height } if height <= 2.0 * radius => SharedShape::ball(radius),
        ShapeDesc::Capsule { radius, height } => SharedShape::capsule_y(height / 2.0 - radius, radius),
        ShapeDesc::Cylinder { radius, height } => SharedShape::cylinder(height / 2.0, radius),
        ShapeDesc::Hull(ref geometry) => {
            // The hull builder's tolerance goes by the longest side, and would flatten a wide slab. So each axis is
            // scaled to about one, by a power of two, which is exact.
            let extents = Aabb::from_points(points(geometry)).extents();
            let scale = extents.map(|extent| f32::from_bits(extent.max(1e-6).to_bits() >> 23 << 23));
            let scaled: Vec<_> = points(geometry).into_iter().map(|point| point / scale).collect();
            // It asserts on some nearly flat clouds instead of refusing them.
            let hull = std::panic::catch_unwind(|| try_convex_hull(&scaled).ok()).ok().flatten();
            let shape = hull.and_then(|(vertices, triangles)| {
                SharedShape::convex_mesh(vertices.into_iter().map(|vertex| vertex * scale).collect(), &triangles)
            });
            shape.ok_or("these points are too nearly flat to make a hull; thicken it, or use a box")?
        }
        ShapeDesc::Mesh(ref geometry) => {
            let triangles =
                geometry.triangles.iter().copied().filter(|&triangle| geometry.has_area(triangle)).collect();
            SharedShape::trimesh(points(geometry), triangles).map_err(|error| format!("not a usable mesh: {error}"))?
        }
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
    let hooks = callbacks_for(&*shape, is_scenery);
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
        .user_data(key.pack())
        .build();
    if !is_scenery && in_body != Pose::IDENTITY {
        place_weightless(&mut collider, in_body);
    }
    collider
}
