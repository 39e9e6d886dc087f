//! The border between the public nalgebra types and the glam types that rapier computes in.
//! Values are checked as they cross it inwards.

pub(crate) use rapier3d::math::{Pose, Rotation, Vector};

use crate::{Error, Quat, Result, Vec3};

/// Beyond this many metres, the volumes in the broad phase overflow 32 bits.
pub(crate) const FARTHEST: f32 = 1e12;

#[inline]
pub(crate) fn to_glam(vector: Vec3) -> Vector {
    Vector::new(vector.x, vector.y, vector.z)
}

#[inline]
pub(crate) fn from_glam(vector: Vector) -> Vec3 {
    Vec3::new(vector.x, vector.y, vector.z)
}

#[inline]
pub(crate) fn rotation_to_glam(rotation: Quat) -> Rotation {
    Rotation::from_array(rotation.coords.into())
}

#[inline]
pub(crate) fn rotation_from_glam(rotation: Rotation) -> Quat {
    Quat::new_unchecked(rotation.to_array().into())
}

pub(crate) fn pose_from(position: Vec3, rotation: Quat) -> Pose {
    Pose::from_parts(to_glam(position), rotation_to_glam(rotation))
}

#[inline]
pub(crate) fn pose_from_glam(pose: Pose) -> crate::Pose {
    crate::Pose::from_parts(from_glam(pose.translation).into(), rotation_from_glam(pose.rotation))
}

#[inline(always)]
pub(crate) fn finite(vector: Vec3, what: &str) -> Result<Vector> {
    require_finite(vector, what).map(|()| to_glam(vector))
}

/// The check of [`finite`] alone, for the hottest calls: a vector in a `Result` goes through memory.
#[inline(always)]
pub(crate) fn require_finite(vector: Vec3, what: &str) -> Result<()> {
    // Zero times a NaN or an infinity is a NaN, so one comparison covers all three parts.
    if vector.x * 0.0 + vector.y * 0.0 + vector.z * 0.0 == 0.0 {
        Ok(())
    } else {
        Err(not_finite(vector.x, vector.y, vector.z, what))
    }
}

#[cold]
fn not_finite(x: f32, y: f32, z: f32, what: &str) -> Error {
    Error::range(format!("{what} must be finite and fit 32 bits, not ({x}, {y}, {z}); look for a division by zero"))
}

#[cold]
fn too_far(x: f32, y: f32, z: f32, what: &str) -> Error {
    Error::range(format!("{what} must be within 1e12, not ({x}, {y}, {z})"))
}

pub(crate) fn finite_number(number: f32, what: &str) -> Result<f32> {
    if number.is_finite() {
        Ok(number)
    } else {
        Err(Error::range(format!("{what} must be finite and fit 32 bits, not {number}")))
    }
}

pub(crate) fn not_negative(number: f32, what: &str) -> Result<f32> {
    if finite_number(number, what)? >= 0.0 {
        Ok(number)
    } else {
        Err(Error::range(format!("{what} must be 0 or more, not {number}")))
    }
}

#[inline(always)]
pub(crate) fn place(point: Vec3, what: &str) -> Result<Vector> {
    require_place(point, what).map(|()| to_glam(point))
}

/// The check of [`place`] alone.
#[inline(always)]
pub(crate) fn require_place(point: Vec3, what: &str) -> Result<()> {
    if point.x.abs() <= FARTHEST && point.y.abs() <= FARTHEST && point.z.abs() <= FARTHEST {
        return Ok(());
    }
    require_finite(point, what)?;
    Err(too_far(point.x, point.y, point.z, what))
}

pub(crate) fn unit_rotation(rotation: Quat) -> Result<Rotation> {
    let unit = lunge_scene::unit_quat(rotation.coords.into());
    unit.map(rotation_to_glam)
        .ok_or_else(|| Error::range("a rotation must be finite and not zero; no turn at all is quat.identity"))
}

/// `vector`, shortened to `most` if it is longer, without overflowing on the way.
pub(crate) fn at_most(vector: Vector, most: f32) -> Vector {
    if vector.length_squared() <= most * most {
        return vector;
    }
    (vector / vector.abs().max_element()).normalize() * most
}

/// The axis times the angle of a rotation, the short way round, accurate for small angles too.
pub(crate) fn turn_of(rotation: Rotation) -> Vector {
    let sine = rotation.xyz().length();
    if sine == 0.0 {
        return Vector::ZERO;
    }
    rotation.xyz() * (2.0 * libm::atan2f(sine, rotation.w.abs()) / sine).copysign(rotation.w)
}

/// In radians, if that is small: the angle between two rotations.
pub(crate) fn small_angle_between(a: Rotation, b: Rotation) -> f32 {
    2.0 * (a * b.inverse()).xyz().length()
}

/// The shortest rotation between two unit vectors, accurate for small angles too.
pub(crate) fn swing(from: Vector, to: Vector) -> Rotation {
    let (axis, cosine) = (from.cross(to), from.dot(to));
    let (axis, w) = if cosine < -0.999_999 { (from.any_orthonormal_vector(), 0.0) } else { (axis, 1.0 + cosine) };
    Rotation::from_xyzw(axis.x, axis.y, axis.z, w).normalize()
}

pub(crate) fn is_unit(rotation: Rotation) -> bool {
    (rotation.length_squared() - 1.0).abs() < 0.1
}

pub(crate) fn is_pose(pose: Pose) -> bool {
    pose.translation.is_finite() && is_unit(pose.rotation)
}

/// `pose` with the parts that are given, once they are checked.
pub(crate) fn changed_pose(pose: Pose, position: Option<Vec3>, rotation: Option<Quat>) -> Result<Pose> {
    let position = position.map_or(Ok(pose.translation), |position| place(position, "a position"))?;
    Ok(Pose::from_parts(position, rotation.map_or(Ok(pose.rotation), unit_rotation)?))
}
