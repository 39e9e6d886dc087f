//! What a body weighs and how it resists turning.
//!
//! Summed here in 64 bits, because rapier returns a compound's principal moments in any order.

use lunge_scene::{BodyDesc, BodyKind, ColliderDesc, ShapeDesc};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};
use rapier3d::prelude::{MassProperties, Shape};
use serde::{Deserialize, Serialize};

use crate::math::{self, Pose, Rotation, Vector};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Weight {
    pub mass: f32,
    /// In the body's frame.
    pub center: Vector,
    /// Principal moments, about the axes of `frame`.
    pub inertia: Vector,
    pub frame: Rotation,
}

impl Weight {
    pub fn is_sound(&self) -> bool {
        self.mass >= 0.0 && self.inertia.cmpge(Vector::ZERO).all() && self.center.is_finite()
    }

    pub fn for_engine(&self) -> MassProperties {
        MassProperties::with_principal_inertia_frame(self.center, self.mass, self.inertia, self.frame)
    }
}

/// A solid, in the body's frame; `inertia` is about its own centre.
#[derive(Clone, Copy, Default)]
struct Lump {
    mass: f64,
    center: Vector3<f64>,
    inertia: Matrix3<f64>,
}

impl Lump {
    fn cuboid(mass: f64, center: Vector3<f64>, size: Vector3<f64>) -> Self {
        let squares = size.component_mul(&size);
        Self {
            mass,
            center,
            inertia: Matrix3::from_diagonal(&squares.map(|square| (squares.sum() - square) * mass / 12.0)),
        }
    }

    fn scaled(self, factor: f64) -> Self {
        Self { mass: self.mass * factor, inertia: self.inertia * factor, ..self }
    }

    fn moved(self, pose: &Pose) -> Self {
        let turn = math::rotation_outward(pose.rotation).cast::<f64>();
        let turn = UnitQuaternion::new_normalize(*turn).to_rotation_matrix().into_inner();
        Self {
            center: wide(pose.translation) + turn * self.center,
            inertia: turn * self.inertia * turn.transpose(),
            ..self
        }
    }

    fn sum(lumps: &[Lump]) -> Self {
        let mass: f64 = lumps.iter().map(|lump| lump.mass).sum();
        let center = lumps.iter().map(|lump| lump.center * (lump.mass / mass)).sum();
        let about_center = |lump: &Lump| {
            let arm: Vector3<f64> = lump.center - center;
            lump.inertia + (Matrix3::identity() * arm.norm_squared() - arm * arm.transpose()) * lump.mass
        };
        Self { mass, center, inertia: lumps.iter().map(about_center).sum() }
    }
}

fn wide(vector: Vector) -> Vector3<f64> {
    math::outward(vector).cast()
}

/// A shape at a density of 1, in its own frame. `None` for a heightfield, which has no inside.
fn solid(desc: &ShapeDesc, shape: &dyn Shape) -> Option<Lump> {
    match desc {
        ShapeDesc::Box { size } => Some(Lump::cuboid(size.cast::<f64>().product(), Vector3::zeros(), size.cast())),
        ShapeDesc::Heightfield { .. } => None,
        ShapeDesc::Mesh(geometry) => {
            let lunge_scene::Solid { volume, center, inertia } = geometry.solid();
            Some(Lump { mass: volume, center, inertia })
        }
        _ => {
            let unit = shape.mass_properties(1.0);
            let lump = Lump {
                mass: unit.mass().into(),
                center: Vector3::zeros(),
                inertia: Matrix3::from_diagonal(&wide(unit.principal_inertia())),
            };
            (lump.mass > 0.0).then(|| lump.moved(&Pose::from_parts(unit.local_com, unit.principal_inertia_local_frame)))
        }
    }
}

/// Weighs a body from its colliders, each with its shape and its pose in the body.
pub(crate) fn weigh(body: &BodyDesc, parts: &[(&ColliderDesc, &dyn Shape, Pose)]) -> Result<Weight, String> {
    let solids = || parts.iter().filter(|(desc, ..)| !desc.sensor);
    let by_density = |(desc, shape, pose): &(&ColliderDesc, &dyn Shape, Pose)| {
        Some(solid(&desc.shape, *shape)?.scaled(desc.density.into()).moved(pose)).filter(|lump| lump.mass > 0.0)
    };
    let mut lumps: smallvec::SmallVec<[Lump; 2]> = solids().filter_map(by_density).collect();
    if lumps.is_empty() {
        if body.kind != BodyKind::Dynamic && body.mass.is_none() && !parts.is_empty() {
            return Ok(Weight::default());
        }
        // Nothing has a weight of its own: one kilogram fills the colliders' bounds, or else a metre cube.
        let share = 1.0 / solids().count() as f64;
        lumps.extend(solids().map(|(desc, shape, pose)| {
            let bounds = shape.compute_local_aabb();
            let fill = || Lump::cuboid(1.0, wide(bounds.center()), wide(bounds.extents()));
            let lump = solid(&desc.shape, *shape).unwrap_or_else(fill);
            lump.scaled(share / lump.mass).moved(pose)
        }));
        if lumps.is_empty() {
            lumps.push(Lump::cuboid(1.0, Vector3::zeros(), Vector3::repeat(1.0)));
        }
    }
    let whole = Lump::sum(&lumps);
    let whole = body.mass.map_or(whole, |mass| whole.scaled(f64::from(mass) / whole.mass));
    let (moments, frame) =
        body.inertia.map_or_else(|| principal(whole.inertia), |inertia| (inertia.cast(), UnitQuaternion::identity()));

    let usable = |value: f64| (1e-18..=1e18).contains(&value);
    if body.kind == BodyKind::Dynamic && !(usable(whole.mass) && moments.iter().copied().all(usable)) {
        let figures = format!(
            "a mass of {:.3e} kg and moments from {:.3e} to {:.3e} kg·m²",
            whole.mass,
            moments.min(),
            moments.max()
        );
        return Err(format!(
            "{figures} are beyond 32-bit physics (1e-18 to 1e18); change its size, density, mass or inertia"
        ));
    }
    Ok(Weight {
        mass: body.mass.unwrap_or(whole.mass.min(1e38) as f32),
        center: math::inward(body.center_of_mass.unwrap_or_else(|| whole.center.cast())),
        inertia: math::inward(moments.map(|moment| moment.min(1e38)).cast()),
        frame: math::rotation_inward(frame.cast()),
    })
}

/// The principal moments, and the rotation to their axes that is nearest to none.
fn principal(inertia: Matrix3<f64>) -> (Vector3<f64>, UnitQuaternion<f64>) {
    let moments = inertia.diagonal();
    let negligible =
        |(row, column): (usize, usize)| inertia[(row, column)].abs() <= 1e-5 * (moments[row] * moments[column]).sqrt();
    let eigen = (![(0, 1), (0, 2), (1, 2)].into_iter().all(negligible))
        .then(|| inertia.try_symmetric_eigen(f64::EPSILON, 200))
        .flatten();
    let Some(eigen) = eigen else { return (moments, UnitQuaternion::identity()) };

    let alignment = |order: &[usize; 3]| (0..3).map(|axis| eigen.eigenvectors[(axis, order[axis])].abs()).sum::<f64>();
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let order = orders.into_iter().max_by(|a, b| alignment(a).total_cmp(&alignment(b))).unwrap_or([0, 1, 2]);
    let axis =
        |axis: usize| eigen.eigenvectors.column(order[axis]) * 1_f64.copysign(eigen.eigenvectors[(axis, order[axis])]);
    let axes = Rotation3::from_basis_unchecked(&[axis(0), axis(1), axis(0).cross(&axis(1))]);
    (order.map(|index| eigen.eigenvalues[index]).into(), UnitQuaternion::from_rotation_matrix(&axes))
}
