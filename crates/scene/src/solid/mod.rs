//! The solid that a mesh stands for, however its faces are wound and whatever holes it has.
//!
//! The surface is welded and cut into shells, each shell is capped, loose panels that surround a space
//! become one shell, and shells inside others become cavities. Parts that overlap each count in full,
//! as the colliders of a compound do.

mod bounds;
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
    /// Stretched along each axis.
    pub fn scaled(self, scale: Vector3<f64>) -> Self {
        let (stretch, growth) = (Matrix3::from_diagonal(&scale), scale.product().abs());
        let spread = stretch * (Matrix3::identity() * self.inertia.trace() / 2.0 - self.inertia) * stretch * growth;
        let inertia = Matrix3::identity() * spread.trace() - spread;
        Self { volume: self.volume * growth, center: stretch * self.center, inertia }
    }
}

impl Geometry {
    /// What a mesh that passes `check_mesh` encloses; the volume is positive and finite.
    #[doc(hidden)]
    pub fn solid(&self) -> Solid {
        *self.solid.get_or_init(|| self.enclosed())
    }

    /// The closed surface of [`Geometry::solid`], facing out. A sheet is the plate that it is weighed as.
    #[doc(hidden)]
    pub fn enclosure(&self) -> &[[[f32; 3]; 3]] {
        self.enclosure.get_or_init(|| {
            let (shells, mut closed) = (self.shells().1, Vec::new());
            for (shell, sign) in shells.iter().zip(nesting::signs(&shells)) {
                match shell.is_sheet {
                    _ if sign == 0.0 => {}
                    true => closed.extend(shell.surface().iter().flat_map(plate)),
                    false if sign < 0.0 => closed.extend(shell.triangles.iter().copied().map(reversed)),
                    false => closed.extend(&shell.triangles),
                }
            }
            closed.iter().map(|triangle| triangle.map(|corner| corner.cast::<f32>().into())).collect()
        })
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

    fn enclosed(&self) -> Solid {
        let (triangles, shells) = self.shells();
        let signs = nesting::signs(&shells);
        let mut parts: Vec<_> = shells.iter().zip(signs).map(|(shell, sign)| shell.moments.scaled(sign)).collect();
        let mut whole = Moments::sum(&parts);
        if !whole.is_physical() {
            // Cavities that overlap each other can take away more than there is.
            parts.retain(|part| part.volume > 0.0);
            whole = Moments::sum(&parts);
        }
        if parts.is_empty() {
            // Specks far apart for their size are lost in welding.
            whole = Moments::of_plate(&triangles);
        }
        let inertia = Matrix3::identity() * whole.spread.trace() - whole.spread;
        Solid { volume: whole.volume, center: whole.center, inertia }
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
