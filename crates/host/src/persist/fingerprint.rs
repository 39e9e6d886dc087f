//! Telling one scene from another.

use lunge_scene::{SceneDesc, ShapeDesc, file_name};

/// Tells one scene from another by its entities and their bodies. Scripts' contents, props, checks and
/// the seed are left out. Saves hold it, so what goes into it can never change.
pub fn fingerprint(scene: &SceneDesc) -> u64 {
    let mut bytes = scene.meta.tick_rate.to_le_bytes().to_vec();
    let mut add = |words: &[&str], numbers: &[f32]| {
        bytes.extend(
            words
                .iter()
                .flat_map(|word| word.bytes().chain([0]))
                .chain(numbers.iter().flat_map(|number| number.to_le_bytes())),
        );
    };
    add(&[], scene.meta.gravity.as_slice());
    for placed in &scene.entities {
        let desc = &placed.desc;
        add(&[&desc.name, desc.script.as_deref().map_or("", file_name)], desc.position.as_slice());
        let (body, joint) = (desc.rigidbody.as_ref(), desc.joint.as_ref());
        add(
            &[body.map_or("", |body| body.kind.name()), joint.map_or("", |joint| joint.kind.name())],
            &[placed.parent.map_or(-1.0, |parent| parent as f32), body.and_then(|body| body.mass).unwrap_or(0.0)],
        );
        for shape in desc.colliders.iter().map(|collider| &collider.shape) {
            match *shape {
                ShapeDesc::Box { size } | ShapeDesc::Heightfield { size, .. } => add(&[shape.name()], size.as_slice()),
                ShapeDesc::Sphere { radius } => add(&[shape.name()], &[radius]),
                ShapeDesc::Capsule { radius, height } | ShapeDesc::Cylinder { radius, height } => {
                    add(&[shape.name()], &[radius, height])
                }
                ShapeDesc::Hull(_) | ShapeDesc::Hulls(_) | ShapeDesc::Mesh(_) => add(&[shape.name()], &[]),
            }
        }
    }
    xxhash_rust::xxh3::xxh3_64(&bytes)
}
