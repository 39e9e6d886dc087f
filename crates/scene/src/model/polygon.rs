//! Cutting a face into triangles.

use earcut::utils3d::project3d_to_2d;
use nalgebra::Vector2;

/// Cutting a concave face takes time by the square of its corners.
const MOST_CONCAVE_CORNERS: usize = 2000;

/// Adds the triangles of one face, wound as it is. A fan would fill in the notches of a concave one.
pub(super) fn triangulate(face: &[u32], vertices: &[[f32; 3]], triangles: &mut Vec<[u32; 3]>) -> Result<(), String> {
    let fan = (2..face.len()).map(|last| [0, last - 1, last]);
    let corner = |&index: &u32| Some(vertices.get(index as usize)?.map(f64::from));
    let corners: Vec<_> = face.iter().filter_map(corner).filter(|at| at.iter().all(|part| part.is_finite())).collect();
    // A face with a bad corner is refused later, by name. The projection winds a good one anticlockwise.
    let mut flat = Vec::new();
    let is_flat = face.len() > 3 && corners.len() == face.len() && project3d_to_2d(&corners, face.len(), &mut flat);
    let is_backwards = |triangle: [usize; 3]| {
        let [a, b, c] = triangle.map(|at| Vector2::from(flat[at]));
        (b - a).perp(&(c - a)) < -1e-6 * (b - a).norm() * (c - a).norm()
    };
    if !is_flat || !fan.clone().any(is_backwards) {
        triangles.extend(fan.map(|triangle| triangle.map(|at| face[at])));
    } else if face.len() <= MOST_CONCAVE_CORNERS {
        let mut cut: Vec<usize> = Vec::new();
        earcut::Earcut::new().earcut_slice(&flat, &[], &mut cut);
        let wound = |&[a, b, c]: &[usize; 3]| if is_backwards([a, b, c]) { [a, c, b] } else { [a, b, c] };
        triangles.extend(cut.as_chunks().0.iter().map(wound).map(|triangle| triangle.map(|at| face[at])));
    } else {
        return Err(format!("a concave face has over {MOST_CONCAVE_CORNERS} corners; export the model as triangles"));
    }
    Ok(())
}
