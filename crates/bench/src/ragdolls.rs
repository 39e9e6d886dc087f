//! The ragdolls workload: its prefab, its places, and how well an engine kept its joints.

use std::f32::consts::{PI, TAU};
use std::fmt;

use lunge_host::nalgebra::{Quaternion, UnitQuaternion, Vector3};
use lunge_host::{Json, json};
use serde::Deserialize;

use crate::Result;
use crate::sample::Placement;

/// The bodies of one ragdoll, which are the first children of its prefab.
pub const BONES: usize = 11;

/// Radians about X, so that none lands standing.
const LEAN: f32 = 0.3;

/// The most that joints may be open (m) and past their limits (rad), on average.
const MEAN_GAP: f32 = 0.01;
const MEAN_EXCESS: f32 = 0.05;

/// Jolt's driver reads the same file. No child has a rotation of its own, and angles are in radians.
const PREFAB: &str = include_str!("../scenes/ragdoll.prefab.json");

pub fn prefab() -> Result<Json> {
    let mut prefab: Json = serde_json::from_str(PREFAB)?;
    prefab["rotation"] = json!({ "pitch": LEAN });
    Ok(prefab)
}

/// Layers of 5 × 5, each a little aside from the one below.
pub fn place(index: usize) -> [f32; 3] {
    let [column, row, layer] = [index % 5, index / 5 % 5, index / 25].map(|count| count as f32);
    [0.7 * column + 0.13 * layer - 1.6, 0.2 + 1.9 * layer, 0.45 * row - 0.17 * layer - 0.9]
}

#[derive(Deserialize)]
struct Prefab {
    children: Vec<Child>,
}

#[derive(Deserialize)]
struct Child {
    name: Option<String>,
    position: [f32; 3],
    joint: Option<Joint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Joint {
    a: String,
    b: String,
    axis: [f32; 3],
    /// A hinge is judged as a ball joint that may not swing.
    #[serde(default)]
    swing_limit: f32,
    #[serde(alias = "limits")]
    twist_limits: [f32; 2],
}

impl Joint {
    /// How far `turn`, of `a` against `b`, is past the limits.
    fn excess(&self, turn: UnitQuaternion<f32>) -> f32 {
        let axis = Vector3::from(self.axis);
        let swing = (turn * axis).angle(&axis);
        let twist = 2.0 * turn.imag().dot(&axis).atan2(turn.w);
        let [min, max] = self.twist_limits;
        let off_centre = (twist - (min + max) / 2.0 + PI).rem_euclid(TAU) - PI;
        (swing - self.swing_limit).max(off_centre.abs() - (max - min) / 2.0).max(0.0)
    }
}

/// For each joint at the end of a run: how far it is open (m), and how far past its limits (rad).
#[derive(Default)]
pub struct Strain {
    gaps: Vec<f32>,
    excesses: Vec<f32>,
}

impl Strain {
    /// `poses` holds each ragdoll's bodies in the prefab's order.
    pub fn of(poses: &[Placement]) -> Result<Self> {
        let Prefab { children } = serde_json::from_str(PREFAB)?;
        let bone = |name: &str| {
            let found = children.iter().position(|child| child.name.as_deref() == Some(name));
            found.ok_or_else(|| format!("the ragdoll has no {name}"))
        };
        let mut strain = Self::default();
        for child in &children {
            let Some(joint) = &child.joint else { continue };
            let ends = [bone(&joint.a)?, bone(&joint.b)?];
            for ragdoll in poses.as_chunks::<BONES>().0 {
                let [(at_a, turn_a), (at_b, turn_b)] = ends.map(|end| {
                    let (position, rotation) = ragdoll[end];
                    let rotation = UnitQuaternion::from_quaternion(Quaternion::from(rotation));
                    let anchor = Vector3::from(child.position) - Vector3::from(children[end].position);
                    (Vector3::from(position) + rotation * anchor, rotation)
                });
                strain.gaps.push((at_a - at_b).norm());
                strain.excesses.push(joint.excess(turn_b.inverse() * turn_a));
            }
        }
        Ok(strain)
    }

    /// Refuses a heap whose joints were not solved. With no poses the means are NaN, which is refused too.
    pub fn check(&self, engine: &str) -> Result<()> {
        if mean(&self.gaps) <= MEAN_GAP && mean(&self.excesses) <= MEAN_EXCESS {
            return Ok(());
        }
        Err(format!("{engine} ended ragdolls with {self}; the means may be {MEAN_GAP} m and {MEAN_EXCESS} rad").into())
    }
}

impl fmt::Display for Strain {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let worst = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
        write!(out, "joints open {:.4} m, at worst {:.4}; ", mean(&self.gaps), worst(&self.gaps))?;
        write!(out, "past limits {:.3} rad, at worst {:.3}", mean(&self.excesses), worst(&self.excesses))
    }
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}
