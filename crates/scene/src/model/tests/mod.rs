mod gltf;
mod obj;

use crate::{Limits, SharedGeometry};

/// Loads a model that has no other files beside it.
fn load(path: &str, bytes: &[u8]) -> Result<SharedGeometry, String> {
    let limits = Limits { file_size: 1 << 20, ..Limits::default() };
    super::load(path, &limits, &|asked| if asked == path { Ok(bytes.into()) } else { Err(format!("no file {asked}")) })
}

fn corners(geometry: &SharedGeometry) -> Vec<[[f32; 3]; 3]> {
    geometry.triangles.iter().map(|triangle| triangle.map(|index| geometry.vertices[index as usize])).collect()
}

#[track_caller]
fn is_refused(outcome: Result<SharedGeometry, String>, words: &[&str]) {
    let why = outcome.expect_err("it loaded");
    assert!(words.iter().all(|word| why.contains(word)) && !why.contains('\n'), "{why}");
}

/// Changes each byte in turn, and cuts the file short there.
fn survives_damage(path: &str, bytes: &[u8]) {
    for at in 0..bytes.len() {
        let _ = load(path, &bytes[..at]);
        for byte in [0, b'0', b'9', b'-', b'\\', 0xFF, bytes[at] ^ 1] {
            let mut damaged = bytes.to_vec();
            damaged[at] = byte;
            let _ = load(path, &damaged);
        }
    }
}

const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
