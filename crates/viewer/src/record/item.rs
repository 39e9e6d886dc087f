//! How an entity looks. One whose look changes gets a new item, under a new key.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use lunge_host::{BodyKind, Entity, Geometry, Look, ShapeKind};
use serde::Serialize;

use super::to_json;

pub(crate) struct Item {
    pub key: u32,
    pub id: u32,
    pub path: String,
    pub look: Look,
    pub json: String,
    pub meshes: Vec<(u64, Arc<Geometry>)>,
}

#[derive(Serialize)]
struct Description<'a> {
    key: u32,
    id: u32,
    path: &'a str,
    script: Option<&'a str>,
    color: Option<[f32; 3]>,
    kind: Option<BodyKind>,
    shapes: Vec<PlacedForm>,
}

#[derive(Serialize)]
struct PlacedForm {
    position: [f32; 3],
    rotation: [f32; 4],
    sensor: bool,
    #[serde(flatten)]
    form: Form,
}

#[derive(Serialize)]
#[serde(tag = "shape", rename_all = "lowercase")]
enum Form {
    Box { size: [f32; 3] },
    Sphere { radius: f32 },
    Capsule { radius: f32, height: f32 },
    Cylinder { radius: f32, height: f32 },
    Mesh { geometry: u64 },
    Wheel { radius: f32 },
}

/// Names meshes by their contents, reading each shared one once.
#[derive(Default)]
pub(super) struct MeshKeys {
    /// Holds each mesh, so that its address is not used again.
    by_address: HashMap<*const Geometry, (u64, Arc<Geometry>)>,
}

impl MeshKeys {
    fn key_of(&mut self, mesh: &Arc<Geometry>) -> u64 {
        let digest = || {
            let mut hasher = DefaultHasher::new();
            mesh.vertices.iter().for_each(|vertex| vertex.map(f32::to_bits).hash(&mut hasher));
            mesh.triangles.hash(&mut hasher);
            // A JavaScript number holds 53 bits.
            (hasher.finish() >> 11, mesh.clone())
        };
        self.by_address.entry(Arc::as_ptr(mesh)).or_insert_with(digest).0
    }
}

impl Item {
    pub(super) fn of(entity: Entity, key: u32, mesh_keys: &mut MeshKeys) -> Self {
        let (mut shapes, mut meshes) = (Vec::new(), Vec::new());
        for shape in entity.shapes() {
            let form = match shape.kind {
                ShapeKind::Box { size, .. } => Form::Box { size: size.into() },
                ShapeKind::Sphere { radius, .. } => Form::Sphere { radius },
                ShapeKind::Capsule { radius, height, .. } => Form::Capsule { radius, height },
                ShapeKind::Cylinder { radius, height, .. } => Form::Cylinder { radius, height },
                ShapeKind::Wheel { radius, .. } => Form::Wheel { radius },
                ShapeKind::Mesh(mesh) => {
                    let geometry = mesh_keys.key_of(&mesh);
                    meshes.push((geometry, mesh));
                    Form::Mesh { geometry }
                }
                _ => continue,
            };
            let (position, rotation) = (shape.pose.translation.vector.into(), shape.pose.rotation.coords.into());
            shapes.push(PlacedForm { position, rotation, sensor: shape.sensor, form });
        }
        let kind = entity.body_kind();
        let (id, path, script, color) = (entity.id().raw(), entity.path(), entity.script(), entity.color());
        let json = to_json(&Description { key, id, path: &path, script, color, kind, shapes });
        Self { key, id, path, look: entity.look(), json, meshes }
    }
}
