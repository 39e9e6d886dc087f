//! Where things are: the node hierarchy, joints and instances.

use nalgebra::{Matrix3, Matrix4, Vector3, Vector4};

use super::File;
use super::document::{Node, Scene, Whole, damaged, find};
use crate::model::reserve;

pub(super) type Transform = Matrix4<f32>;

impl File<'_> {
    /// The nodes of a scene, each with its transform in the world.
    pub(super) fn walk(&self, scene: &Scene) -> Result<Vec<(usize, Transform)>, String> {
        let (mut placed, mut seen) = (Vec::new(), vec![false; self.document.nodes.len()]);
        let mut waiting: Vec<_> = scene.nodes.iter().map(|&root| (root, Transform::identity())).collect();
        while let Some((index, parent)) = waiting.pop() {
            let node = find(&self.document.nodes, "node", index)?;
            if std::mem::replace(&mut seen[index.0], true) {
                return Err(damaged(format!("node {} has more than one parent", index.0)));
            }
            let transform = parent * local(node);
            placed.push((index.0, transform));
            waiting.extend(node.children.iter().flatten().map(|&child| (child, transform)));
        }
        Ok(placed)
    }

    /// For each joint of a skin, the transform from the bind pose to the world.
    pub(super) fn joints(&self, skin: Whole) -> Result<Vec<Transform>, String> {
        let skin = find(&self.document.skins, "skin", skin)?;
        let inverse_binds = skin.inverse_bind_matrices.map(|accessor| self.floats::<16>(accessor)).transpose()?;
        // A matrix takes the room of about five vertices.
        reserve(self.limits, 5 * skin.joints.len())?;
        let joint = |(at, &node): (usize, &Whole)| match inverse_binds.as_ref().map(|all| all.get(at)) {
            None => self.world(node),
            Some(Some(inverse_bind)) => Ok(self.world(node)? * Transform::from_column_slice(inverse_bind)),
            Some(None) => Err(damaged("its skin has fewer inverse bind matrices than joints")),
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    /// Climbs from the node, since a skeleton need not be in the scene.
    fn world(&self, index: Whole) -> Result<Transform, String> {
        let nodes = &self.document.nodes;
        let (mut transform, mut at) = (local(find(nodes, "node", index)?), index.0);
        for _ in 0..nodes.len() {
            self.work.spend(4)?;
            let Some(parent) = self.parents[at] else { return Ok(transform) };
            (transform, at) = (local(&nodes[parent]) * transform, parent);
        }
        Err(damaged(format!("the ancestors of node {} form a loop", index.0)))
    }

    /// The transforms, within a node, of its `EXT_mesh_gpu_instancing` copies; `None` if it has just the one.
    pub(super) fn instances(&self, node: &Node) -> Result<Option<impl Iterator<Item = Transform>>, String> {
        let Some(instancing) = node.extensions.as_ref().and_then(|all| all.instancing.as_ref()) else {
            return Ok(None);
        };
        let attribute = |name: &str| instancing.attributes.get(name).copied();
        let translations = attribute("TRANSLATION").map(|accessor| self.floats::<3>(accessor)).transpose()?;
        let rotations = attribute("ROTATION").map(|accessor| self.floats::<4>(accessor)).transpose()?;
        let scales = attribute("SCALE").map(|accessor| self.floats::<3>(accessor)).transpose()?;
        let counts =
            [translations.as_ref().map(Vec::len), rotations.as_ref().map(Vec::len), scales.as_ref().map(Vec::len)];
        let Some(&count) = counts.iter().flatten().next() else { return Ok(None) };
        if counts.iter().flatten().any(|&other| other != count) {
            return Err(damaged("its instance attributes differ in count"));
        }
        Ok(Some((0..count).map(move |at| {
            // Quantising leaves a rotation a little off unit length.
            let rotation = rotations.as_ref().and_then(|all| Vector4::from(all[at]).try_normalize(0.0));
            compose(
                translations.as_ref().map(|all| all[at]),
                rotation.map(Into::into),
                scales.as_ref().map(|all| all[at]),
            )
        })))
    }
}

pub(super) fn parents(nodes: &[Node]) -> Vec<Option<usize>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in node.children.iter().flatten().filter(|child| child.0 < nodes.len()) {
            parents[child.0] = Some(index);
        }
    }
    parents
}

fn local(node: &Node) -> Transform {
    match &node.matrix {
        Some(columns) => Transform::from_column_slice(columns),
        None => compose(node.translation, node.rotation, node.scale),
    }
}

fn compose(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Transform {
    let [x, y, z, w] = rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
    let [x2, y2, z2] = [x + x, y + y, z + z];
    // The form that renderers use. nalgebra's would also scale by a quaternion that was written with few digits.
    let rotation = Matrix3::from([
        [1.0 - y2 * y - z2 * z, x2 * y + z2 * w, x2 * z - y2 * w],
        [x2 * y - z2 * w, 1.0 - x2 * x - z2 * z, y2 * z + x2 * w],
        [x2 * z + y2 * w, y2 * z - x2 * w, 1.0 - x2 * x - y2 * y],
    ]);
    Transform::new_translation(&Vector3::from(translation.unwrap_or_default()))
        * rotation.to_homogeneous()
        * Transform::new_nonuniform_scaling(&Vector3::from(scale.unwrap_or([1.0; 3])))
}
