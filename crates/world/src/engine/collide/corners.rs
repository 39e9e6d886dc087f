//! A quick proof that a box or hull is clear of a triangle. Most of those within its bounds are, though it crosses their planes.

use smallvec::SmallVec;
use wide::f32x4;

use super::convex::Core;
use super::triangle::Triangle;
use super::{Convex, DVec3};

/// As a share of a shape's size: more than 32 bits can be wrong by.
const ROUNDING_ERROR: f64 = 1e-5;

/// The corners of a placed shape, four at a time.
pub(super) struct Corners {
    /// Their X, Y and Z from `center`.
    fours: SmallVec<[[f32x4; 3]; 4]>,
    center: DVec3,
    /// In metres: how far the shape may stand out from them.
    skin: f64,
}

impl Corners {
    /// The share of an overlap to allow in [`Self::are_clear_of`], which takes a negative margin both down and sideways.
    pub const OF_AN_OVERLAP: f64 = 0.7;

    /// None yet, so that it proves nothing.
    #[inline]
    pub fn about(center: DVec3) -> Self {
        Self { fours: SmallVec::new(), center, skin: 0.0 }
    }

    /// Adds those of a shape at one pose, or at one end of a path. One with round parts, or no inside, has none.
    #[inline]
    pub fn add(&mut self, shape: &Convex) {
        let Self { fours, center, skin } = self;
        let (axes, origin) = (shape.axes.as_mat3(), (shape.origin - *center).as_vec3());
        let place = |[x, y, z]: [f32x4; 3]| {
            let along =
                |axis: usize| x * axes.x_axis[axis] + y * axes.y_axis[axis] + z * axes.z_axis[axis] + origin[axis];
            [along(0), along(1), along(2)]
        };
        match shape.core {
            Core::Box(half) => {
                let [x, y, z] = half.as_vec3().to_array();
                for z in [z, -z] {
                    fours.push(place([[x, -x, x, -x].into(), [y, y, -y, -y].into(), f32x4::splat(z)]));
                }
            }
            Core::Hull(hull) => {
                for points in hull.points().chunks(4) {
                    let along = |axis: usize| {
                        f32x4::from_array(std::array::from_fn(|at| points[at.min(points.len() - 1)][axis]))
                    };
                    fours.push(place([along(0), along(1), along(2)]));
                }
            }
            _ => return,
        }
        let extents = fours.iter().map(|[x, y, z]: &[f32x4; 3]| x.abs() + y.abs() + z.abs());
        let size = greatest(extents.fold(f32x4::ZERO, f32x4::fast_max)) + origin.abs().element_sum();
        *skin = skin.max(shape.rounding + ROUNDING_ERROR * f64::from(size));
    }

    /// True only if the gap is over `margin`: all that comes so near to the plane is that far outside one edge.
    #[inline]
    pub fn are_clear_of(&self, triangle: &Triangle, margin: f64) -> bool {
        match &self.fours[..] {
            [] => false,
            // With a known count the loops unroll.
            fours @ [_, _] => self.are_clear(fours, triangle, margin),
            fours @ [_, _, _] => self.are_clear(fours, triangle, margin),
            fours => self.are_clear(fours, triangle, margin),
        }
    }

    #[inline(always)]
    fn are_clear(&self, fours: &[[f32x4; 3]], triangle: &Triangle, margin: f64) -> bool {
        let (margin, normal) = (margin + self.skin, triangle.normal_towards(self.center));
        let heights = self.beyond(triangle.corners[0], normal, margin);
        if fours.iter().map(heights).fold(f32x4::splat(f32::MAX), f32x4::fast_min).simd_gt(f32x4::ZERO).all() {
            return true;
        }
        let mut is_clear = false;
        for &[from, to] in &triangle.edges() {
            let overhangs = self.beyond(from, (to - from).cross(triangle.normal), margin * from.distance(to));
            // The least slope of a plane through the edge that passes under the corners outside it.
            let slopes =
                fours.iter().map(|four| (-heights(four) / overhangs(four)) & overhangs(four).simd_gt(f32x4::ZERO));
            let slope = greatest(slopes.fold(f32x4::ZERO, f32x4::fast_max));
            let passes = |four| {
                overhangs(four).simd_gt(f32x4::ZERO) | (heights(four) + overhangs(four) * slope).simd_gt(f32x4::ZERO)
            };
            is_clear |= fours.iter().map(passes).reduce(|all, four| all & four).is_some_and(f32x4::all);
        }
        is_clear
    }

    /// How far four corners are along a direction from a point, less `margin`.
    #[inline]
    fn beyond(&self, point: DVec3, direction: DVec3, margin: f64) -> impl Fn(&[f32x4; 3]) -> f32x4 + Copy {
        let (of_center, direction) = (((self.center - point).dot(direction) - margin) as f32, direction.as_vec3());
        move |&[x, y, z]| x * direction.x + y * direction.y + (z * direction.z + of_center)
    }
}

#[inline]
pub(super) fn greatest(four: f32x4) -> f32 {
    let [a, b, c, d] = four.to_array();
    let greater = |a: f32, b: f32| if b > a { b } else { a };
    greater(greater(a, c), greater(b, d))
}
