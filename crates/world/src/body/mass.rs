//! What a body weighs and how it resists turning.
//!
//! Summed here in 64 bits, because rapier returns a compound's principal moments in any order.

use lunge_scene::{BodyDesc, BodyKind, ColliderDesc, ShapeDesc, Solid};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};
use rapier3d::prelude::{MassProperties, Shape};

use super::hull::solid_within;
use super::shapes::faces_of;
use crate::math::{self, Pose, Rotation, Vector};

#[derive(Clone, Copy, Default)]
pub(crate) struct MassProps {
    pub mass: f32,
    /// In the body's frame.
    pub center: Vector,
    /// Principal moments, about the axes of `frame`.
    pub inertia: Vector,
    pub frame: Rotation,
}

impl MassProps {
    pub fn is_valid(&self) -> bool {
        self.mass >= 0.0 && self.inertia.cmpge(Vector::ZERO).all() && self.center.is_finite()
    }

    /// In joules, for a velocity and a spin in the body's frame.
    pub fn energy(&self, [velocity, spin]: [Vector; 2]) -> f32 {
        let spin = self.frame.inverse() * spin;
        0.5 * (self.mass * velocity.length_squared() + spin.dot(self.inertia * spin))
    }

    pub fn for_engine(&self) -> MassProperties {
        MassProperties::with_principal_inertia_frame(self.center, self.mass, self.inertia, self.frame)
    }
}

/// A solid, in the body's frame; `inertia` is about its own centre.
#[derive(Clone, Copy, Default)]
struct MassDistribution {
    mass: f64,
    center: Vector3<f64>,
    inertia: Matrix3<f64>,
}

impl From<Solid> for MassDistribution {
    fn from(Solid { volume, center, inertia }: Solid) -> Self {
        Self { mass: volume, center, inertia }
    }
}

impl MassDistribution {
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
        let turn = math::rotation_from_glam(pose.rotation).cast::<f64>();
        let turn = UnitQuaternion::new_normalize(*turn).to_rotation_matrix().into_inner();
        Self {
            center: wide(pose.translation) + turn * self.center,
            inertia: turn * self.inertia * turn.transpose(),
            ..self
        }
    }

    fn sum(distributions: &[MassDistribution]) -> Self {
        let mass: f64 = distributions.iter().map(|part| part.mass).sum();
        let center = distributions.iter().map(|part| part.center * (part.mass / mass)).sum();
        let about_center = |part: &MassDistribution| {
            let arm: Vector3<f64> = part.center - center;
            part.inertia + (Matrix3::identity() * arm.norm_squared() - arm * arm.transpose()) * part.mass
        };
        Self { mass, center, inertia: distributions.iter().map(about_center).sum() }
    }
}

fn wide(vector: Vector) -> Vector3<f64> {
    math::from_glam(vector).cast()
}

pub(super) fn scale_of(desc: &ColliderDesc) -> Vector3<f64> {
    desc.scale.map_or(Vector3::repeat(1.0), |scale| scale.cast())
}

/// A shape at a density of 1, in its own frame. `None` for a heightfield, which has no inside.
fn solid(desc: &ColliderDesc, shape: &dyn Shape) -> Option<MassDistribution> {
    match &desc.shape {
        ShapeDesc::Box { size } => {
            Some(MassDistribution::cuboid(size.cast::<f64>().product(), Vector3::zeros(), size.cast()))
        }
        ShapeDesc::Heightfield { .. } => None,
        ShapeDesc::Mesh(geometry) | ShapeDesc::Hulls(geometry) => Some(geometry.solid(scale_of(desc)).into()),
        ShapeDesc::Hull(_) => {
            let (points, triangles) = faces_of(shape);
            Some(solid_within(&points, &triangles)).filter(|solid| solid.volume > 0.0).map(Into::into)
        }
        _ => {
            let unit = shape.mass_properties(1.0);
            let part = MassDistribution {
                mass: unit.mass().into(),
                center: Vector3::zeros(),
                inertia: Matrix3::from_diagonal(&wide(unit.principal_inertia())),
            };
            (part.mass > 0.0).then(|| part.moved(&Pose::from_parts(unit.local_com, unit.principal_inertia_local_frame)))
        }
    }
}

/// A collider with its shape, and its pose in its body.
pub(crate) type Part<'a> = (&'a ColliderDesc, &'a dyn Shape, Pose);

/// In m³. Colliders that overlap each count in full, as they do in its mass.
pub(crate) fn volume(parts: &[Part]) -> f64 {
    let solids = parts.iter().filter(|(desc, ..)| !desc.sensor);
    solids.filter_map(|(desc, shape, _)| solid(desc, *shape)).fold(0.0, |sum, part| sum + part.mass)
}

/// Weighs a body from its colliders.
pub(crate) fn weigh(body: &BodyDesc, parts: &[Part]) -> Result<MassProps, String> {
    let solids = || parts.iter().filter(|(desc, ..)| !desc.sensor);
    let by_density = |(desc, shape, pose): &Part| {
        Some(solid(desc, *shape)?.scaled(desc.density.into()).moved(pose)).filter(|part| part.mass > 0.0)
    };
    let mut distributions: smallvec::SmallVec<[MassDistribution; 2]> = solids().filter_map(by_density).collect();
    if distributions.is_empty() {
        if body.kind != BodyKind::Dynamic && body.mass.is_none() && !parts.is_empty() {
            return Ok(MassProps::default());
        }
        // Nothing has a weight of its own: one kilogram fills the colliders' bounds, or else a metre cube.
        let share = 1.0 / solids().count() as f64;
        distributions.extend(solids().map(|(desc, shape, pose)| {
            let bounds = shape.compute_local_aabb();
            let fill = || MassDistribution::cuboid(1.0, wide(bounds.center()), wide(bounds.extents()));
            let part = solid(desc, *shape).unwrap_or_else(fill);
            part.scaled(share / part.mass).moved(pose)
        }));
        if distributions.is_empty() {
            distributions.push(MassDistribution::cuboid(1.0, Vector3::zeros(), Vector3::repeat(1.0)));
        }
    }
    let whole = MassDistribution::sum(&distributions);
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
    Ok(MassProps {
        mass: body.mass.unwrap_or(whole.mass.min(1e38) as f32),
        center: math::to_glam(body.center_of_mass.unwrap_or_else(|| whole.center.cast())),
        inertia: math::to_glam(moments.map(|moment| moment.min(1e38)).cast()),
        frame: math::rotation_to_glam(frame.cast()),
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
