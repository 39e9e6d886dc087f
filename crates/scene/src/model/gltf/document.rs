//! The parts of a glTF document that shape its meshes, and the GLB container.
//!
//! Every field has a default, so that an object is judged only when it is used.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The document, and a GLB's binary chunk.
pub(super) fn parse(bytes: &[u8]) -> Result<(Document, Option<&[u8]>), String> {
    let (json, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    // JSON forbids control characters, but they turn up in names and as a chunk's padding.
    let json = crate::model::text(json).replace(|letter| letter < ' ' && letter != '\n', " ");
    let document: Document = serde_json::from_str(&json)
        .map_err(|error| format!("not a valid glTF file: {error}; export it as glTF 2.0"))?;
    Ok((document, binary))
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let chunk = |at: usize, kind: &[u8]| bytes.get(at + 4..)?.strip_prefix(kind)?.get(..word(at)?);
    let json = chunk(12, b"JSON").filter(|_| word(4) == Some(2));
    let json = json.ok_or("not a valid glTF file: it is cut short or not GLB version 2; export it as glTF 2.0")?;
    Ok((json, chunk(20 + json.len(), b"BIN\0")))
}

/// The item that an index names.
pub(super) fn find<'a, T>(items: &'a [T], kind: &str, Whole(index): Whole) -> Result<&'a T, String> {
    items.get(index).ok_or_else(|| damaged(format!("there is no {kind} {index}")))
}

pub(super) fn damaged(what: impl std::fmt::Display) -> String {
    format!("{what}; export the model again")
}

/// An index, count or offset, which glTF lets a file write as `8` or `8.0`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let is_whole = number >= 0.0 && number.fract() == 0.0;
        is_whole.then_some(Self(number as usize)).ok_or_else(|| format!("{number:?} is not a whole number from 0"))
    }
}

pub(super) type Attributes = BTreeMap<String, Whole>;

macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty,)+ })+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$meta])* pub $field: $kind,)+ }
    )+};
}

objects! {
    Document {
        scene: Option<Whole>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
    }
    Scene {
        nodes: Vec<Whole>,
    }
    Node {
        children: Option<Vec<Whole>>,
        mesh: Option<Whole>,
        skin: Option<Whole>,
        weights: Option<Vec<f32>>,
        matrix: Option<[f32; 16]>,
        translation: Option<[f32; 3]>,
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        extensions: Option<NodeExtensions>,
    }
    NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<Instancing>,
    }
    Instancing {
        attributes: Attributes,
    }
    Mesh {
        primitives: Vec<Primitive>,
        weights: Option<Vec<f32>>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        mode: Option<Whole>,
        targets: Option<Vec<Target>>,
        extensions: Option<PrimitiveExtensions>,
    }
    Target {
        #[serde(rename = "POSITION")]
        position: Option<Whole>,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<IgnoredAny>,
    }
    Skin {
        joints: Vec<Whole>,
        inverse_bind_matrices: Option<Whole>,
    }
    Accessor {
        buffer_view: Option<Whole>,
        byte_offset: Option<Whole>,
        component_type: Whole,
        normalized: bool,
        count: Whole,
        #[serde(rename = "type")]
        kind: String,
        sparse: Option<Sparse>,
    }
    Sparse {
        count: Whole,
        indices: SparsePart,
        values: SparsePart,
    }
    SparsePart {
        buffer_view: Whole,
        byte_offset: Whole,
        component_type: Whole,
    }
    View {
        buffer: Whole,
        byte_offset: Option<Whole>,
        byte_length: Whole,
        byte_stride: Option<Whole>,
        extensions: Option<ViewExtensions>,
    }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression")]
        ext_meshopt: Option<Meshopt>,
        #[serde(rename = "KHR_meshopt_compression")]
        khr_meshopt: Option<Meshopt>,
    }
    Meshopt {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    Buffer {
        uri: Option<String>,
    }
}
