//! The ground of the rubble workload: a bowl with bumps, as a mesh of 100 × 100 cells of 1 m.

/// Cells along each side.
const CELLS: u32 = 100;

fn height(x: f32, z: f32) -> f32 {
    0.002 * (x * x + z * z) + 0.15 * x.sin() * z.cos()
}

/// Rows from -Z to +Z, each from -X to +X, centred on the Y axis.
pub fn vertices() -> Vec<[f32; 3]> {
    let lines = || (0..=CELLS).map(|line| line as f32 - CELLS as f32 / 2.0);
    lines().flat_map(|z| lines().map(move |x| [x, height(x, z), z])).collect()
}

/// Two for each cell, facing up.
pub fn triangles() -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for row in 0..CELLS {
        for column in 0..CELLS {
            let corner = row * (CELLS + 1) + column;
            let next_row = corner + CELLS + 1;
            triangles.push([corner, next_row, corner + 1]);
            triangles.push([corner + 1, next_row, next_row + 1]);
        }
    }
    triangles
}

/// Whether a body's centre is under the ground. The mesh strays from the formula by far less than a body's thickness.
pub fn is_under([x, y, z]: [f32; 3]) -> bool {
    y < height(x, z)
}
