//! Geometry between two shapes: gaps, contact patches, sweeps and rays.
//!
//! Every shape is a set of [`Convex`] pieces: itself, or its triangles. So one search serves all pairs,
//! with short cuts for the commonest, and terrain has one path. Gaps have 64 bits, which keeps a 1 cm body exact on a
//! 2 km floor. Shapes are taken in the frame of the first, `a`, and normals point from `a` to `b`.

mod advance;
mod convex;
mod corners;
mod cull;
mod curvature;
mod gap;
mod gjk;
mod manifold;
mod mesh_tree;
mod patch;
mod pieces;
mod prepared;
mod ray;
mod ridge;
mod seam;
mod sweep;
mod terrain;
#[cfg(test)]
mod tests;
mod triangle;

pub(crate) use convex::Convex;
pub(crate) use cull::are_apart;
pub(crate) use gap::{Gap, each_way_out, gap_between, nearest};
pub(crate) use glamx::{DMat3, DPose3, DQuat, DVec3};
pub(crate) use manifold::{Patches, Reach, find_patches};
pub(crate) use patch::Patch;
pub(crate) use pieces::{Region, Solid};
pub(crate) use prepared::{hull_triangles, prepare, prepare_hull, prepare_mesh};
pub(crate) use ray::{RayHit, Slabs, cast_ray};
pub(crate) use seam::Seam;
pub(crate) use sweep::{Tolerance, cast, sweep};

use crate::math::Pose;

#[inline]
pub(crate) fn widen(pose: &Pose) -> DPose3 {
    DPose3::from_parts(pose.translation.as_dvec3(), pose.rotation.as_dquat().normalize())
}

#[inline]
pub(crate) fn narrow(pose: &DPose3) -> Pose {
    Pose::from_parts(pose.translation.as_vec3(), pose.rotation.as_quat())
}
