//! OBJ, glTF and GLB files, flattened to one list of triangles.
//!
//! Only what shapes a collider is read, so nothing else in a file can refuse it.

mod gltf;
mod obj;
mod polygon;
#[cfg(test)]
mod tests;

use crate::{Limits, SharedGeometry, resolve_path};

/// Fetches a file by its path.
type Read<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// Reads the model at `path`; `read` fetches it and the buffers that it names.
pub(crate) fn load(path: &str, limits: &Limits, read: Read) -> Result<SharedGeometry, String> {
    let extension = path.rsplit('.').next().unwrap_or("").to_ascii_lowercase();
    let buffer = |uri: &str| read(&resolve_path(path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy()));
    let soup = match extension.as_str() {
        "obj" => obj::read(&text(&read(path)?), limits),
        "gltf" | "glb" => gltf::read(&read(path)?, limits, &buffer),
        _ => Err("a mesh file must be .obj, .gltf or .glb".into()),
    };
    let soup = soup.map_err(|why| format!("{path}: {why}"))?;
    Ok(SharedGeometry::new(soup.vertices, soup.triangles))
}

/// Lossy, since exporters write names and comments in any code page. Zero bytes mean nothing in either format.
fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace('\0', "")
}

#[derive(Default)]
struct Soup {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Soup {
    fn len(&self) -> usize {
        self.vertices.len() + self.triangles.len()
    }
}

/// Instancing and compression let a small file describe a huge mesh, so its count of vertices and triangles is
/// limited as if they were a file.
fn reserve(limits: &Limits, items: usize) -> Result<(), String> {
    if items > (limits.file_size / 12).min(u32::MAX as usize) { Err(too_large(limits)) } else { Ok(()) }
}

fn too_large(limits: &Limits) -> String {
    format!("it unpacks to too large a mesh: {}", limits.exceeded("file-size"))
}
