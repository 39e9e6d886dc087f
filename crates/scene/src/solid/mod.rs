//! The solid that a mesh stands for, however its faces are wound and whatever holes it has.
//!
//! The surface is welded and cut into shells, each shell is capped, loose panels that surround a space
//! become one shell, and shells inside others become cavities. Parts that overlap each count in full,
//! as the colliders of a compound do.

mod bounds;
mod cells;
mod folds;
mod moments;
mod nesting;
mod panels;
mod sets;
mod shell;
mod surface;
#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Vector3};

use crate::Geometry;
use moments::Moments;
use shell::Shell;

type Point = Vector3<f64>;
type Triangle = [Point; 3];

/// Mass properties at a density of 1, in the geometry's frame.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub volume: f64,
    pub center: Vector3<f64>,
    /// About `center`.
    pub inertia: Matrix3<f64>,
}

impl Solid {
    /// What a closed surface that faces out encloses.
    pub fn within(triangles: &[Triangle]) -> Self {
        Self::with(Moments::of_cones(triangles, triangles.first().map_or_else(Point::zeros, |first| first[0])))
    }

    fn with(Moments { volume, center, spread }: Moments) -> Self {
        Self { volume, center, inertia: Matrix3::identity() * spread.trace() - spread }
    }
}

/// What a mesh is made of. A sheet keeps its thickness when the mesh is scaled, so those are summed apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matter {
    bulk: Moments,
    sheets: Moments,
    /// The mean of n nᵀ over the sheets.
    facing: Matrix3<f64>,
}

/// The surface of that, facing out.
#[derive(Debug, Default)]
pub(crate) struct Enclosure {
    closed: Vec<[[f32; 3]; 3]>,
    sheets: Vec<[[f32; 3]; 3]>,
}

impl Geometry {
    /// What a mesh that passes `check_mesh` encloses, stretched along each axis; the volume is positive and finite.
    #[doc(hidden)]
    pub fn solid(&self, scale: Vector3<f64>) -> Solid {
        let Matter { bulk, sheets, facing } = *self.matter.get_or_init(|| self.enclosed());
        let across = Point::new(scale.y * scale.z, scale.x * scale.z, scale.x * scale.y);
        let spreading = across.component_mul(&across).dot(&facing.diagonal()).sqrt();
        let parts = [bulk.stretched(scale).scaled(scale.product().abs()), sheets.stretched(scale).scaled(spreading)];
        Solid::with(Moments::sum(&parts))
    }

    /// The closed surface of [`Geometry::solid`], facing out. A sheet is the plate that it is weighed as.
    #[doc(hidden)]
    pub fn enclosure(&self, scale: Vector3<f64>) -> impl Iterator<Item = Triangle> + Clone {
        let Enclosure { closed, sheets } = self.enclosure.get_or_init(|| {
            let (shells, mut found) = (self.shells().1, Enclosure::default());
            let narrow = |triangle: &Triangle| triangle.map(|corner| corner.cast::<f32>().into());
            for (shell, sign) in shells.iter().zip(nesting::signs(&shells)) {
                match shell.is_sheet {
                    _ if sign == 0.0 => {}
                    true => found.sheets.extend(shell.surface().iter().map(narrow)),
                    false if sign < 0.0 => found.closed.extend(shell.triangles.iter().map(narrow).map(reversed)),
                    false => found.closed.extend(shell.triangles.iter().map(narrow)),
                }
            }
            found
        });
        let stretched = move |triangle: &[[f32; 3]; 3]| {
            let triangle = triangle.map(|corner| Vector3::from(corner).cast::<f64>().component_mul(&scale));
            if scale.product() < 0.0 { reversed(triangle) } else { triangle }
        };
        closed.iter().map(stretched).chain(sheets.iter().map(stretched).flat_map(|triangle| plate(&triangle)))
    }

    fn shells(&self) -> (Vec<Triangle>, Vec<Shell>) {
        let corners = |triangle: &[u32; 3]| triangle.map(|index| Vector3::from(self.vertices[index as usize]).cast());
        let triangles: Vec<Triangle> = self.triangles.iter().map(corners).collect();
        let (points, faces) = surface::weld(&triangles);
        let shells = surface::split(&points, &faces).into_iter().map(|faces| Shell::capped(&points, &faces));
        // Faces whose corners are in a line weigh nothing.
        let shells = panels::join(shells.filter(|shell| shell.moments.volume > 0.0).collect());
        (triangles, shells)
    }

    fn enclosed(&self) -> Matter {
        let (triangles, shells) = self.shells();
        let (mut parts, mut sheets) = (Vec::new(), Vec::new());
        for (shell, sign) in shells.iter().zip(nesting::signs(&shells)).filter(|(_, sign)| *sign != 0.0) {
            if shell.is_sheet { sheets.extend(shell.surface()) } else { parts.push(shell.moments.scaled(sign)) }
        }
        let mut bulk = Moments::sum(&parts);
        if !bulk.is_physical() {
            // Cavities that overlap each other can take away more than there is.
            parts.retain(|part| part.volume > 0.0);
            bulk = Moments::sum(&parts);
        }
        if parts.is_empty() && sheets.is_empty() {
            // Specks far apart for their size are lost in welding.
            sheets = triangles;
        }
        let total = area(&sheets);
        let share = |triangle| {
            let normal: Point = area_vector(triangle);
            normal * normal.try_normalize(0.0).unwrap_or_default().transpose() / total
        };
        Matter { bulk, sheets: Moments::of_plate(&sheets), facing: sheets.iter().map(share).sum() }
    }
}

/// The faces of a thin prism about a triangle.
fn plate(triangle: &Triangle) -> [Triangle; 8] {
    let half = area_vector(triangle).try_normalize(0.0).unwrap_or_default() * (moments::PLATE_THICKNESS / 2.0);
    let ([a, b, c], [d, e, f]) = (triangle.map(|corner| corner + half), triangle.map(|corner| corner - half));
    [[a, b, c], [d, f, e], [a, d, e], [a, e, b], [b, e, f], [b, f, c], [c, f, d], [c, d, a]]
}

/// The triangle's normal, as long as its area.
fn area_vector([a, b, c]: &Triangle) -> Point {
    (b - a).cross(&(c - a)) / 2.0
}

fn area(triangles: &[Triangle]) -> f64 {
    triangles.iter().map(|triangle| area_vector(triangle).norm()).sum()
}

/// The signed volume of the cone from `apex` to the triangle.
fn cone_volume(triangle: &Triangle, apex: Point) -> f64 {
    area_vector(triangle).dot(&(triangle[0] - apex)) / 3.0
}

fn reversed<T>([a, b, c]: [T; 3]) -> [T; 3] {
    [a, c, b]
}
