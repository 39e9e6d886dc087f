//! Hubs: bodies with three or more joints, to parts that are harder to move than they are.
//!
//! Rapier solves joints one after another, and each takes out all of its error in every substep. On a hub each undoes the last,
//! so the error goes round and grows until the parts fly apart. Joints that take out only a share of it do not let it grow.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use lunge_scene::JointKind;

use super::spring::ROD_SHARE;
use super::{JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::Moment;
use crate::math::Vector;

/// The share, times a hub's burden. For like parts in one dimension, the error begins to grow at 56 to 75.
const STEADY: f32 = 40.0;
/// With springs it begins at 9 to 35, since they keep the speed with which they take it out.
const STEADY_ON_SPRINGS: f32 = 8.0;
/// Parts that together outweigh a hub no more times than this are steady, however many they are.
const HARMLESS: f32 = 3.0;
/// How much of a burden counts where a joint to the scenery holds the hub. The error then cannot go round, but still swells
/// from each part to the next, from the fifth on: with this, by under ten times in all.
const HELD: f32 = 0.2;

impl Joints {
    /// Each rod and each joint on a hub among these bodies, with the share of its error that it may take out in a substep. Sorted.
    pub(super) fn eased_joints(
        &self,
        core: &Core,
        bodies: &[EntityId],
        rods: &BTreeSet<EntityId>,
    ) -> Vec<(EntityId, f32)> {
        let is_linked = bodies.iter().any(|&id| core.state.bodies[id].joints > 1);
        let mut eased: Vec<_> = rods.iter().filter(|_| is_linked).map(|&id| (id, ROD_SHARE)).collect();
        for &hub in bodies.iter().filter(|&&id| core.state.bodies[id].joints > 2) {
            let rigid: Vec<_> =
                self.attached_to(hub).filter(|id| !self.all[*id].is_tether() || rods.contains(id)).collect();
            let burden = self.burden_on(core, hub, &rigid);
            let steady = if rigid.iter().any(|id| rods.contains(id)) { STEADY_ON_SPRINGS } else { STEADY };
            if burden > steady {
                eased.extend(rigid.into_iter().map(|id| (id, steady / burden)));
            }
        }
        eased.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        eased.dedup_by_key(|&mut (id, _)| id);
        eased
    }

    /// For `n` like parts that each outweigh it `r` times, about `n (n - 2) r`: for the worst of its ways to move.
    fn burden_on(&self, core: &Core, hub: EntityId, rigid: &[EntityId]) -> f32 {
        let (own, joints) = (&core.state.bodies[hub].mass_props, || rigid.iter().map(|&id| &self.all[id]));
        // A velocity of its centre and a spin, in its own frame.
        let burden = |motion: [Vector; 2], is_held: bool| {
            let ratios =
                joints().filter_map(|joint| Some(joint.energy_to_follow(core, hub, motion)? / own.energy(motion)));
            let (sum, roots) = ratios.fold((0.0, 0.0), |(sum, roots), ratio| (sum + ratio, roots + ratio.sqrt()));
            let (count, excess) = (roots * roots / sum.max(HARMLESS), (sum - HARMLESS).max(0.0));
            excess * if is_held { HELD * (count - 4.0) } else { count - 2.0 }
        };
        let worst = |is_held: bool| {
            let axes = Vector::AXES.into_iter().map(|axis| own.frame * axis);
            let motions = axes.flat_map(|axis| [[axis, Vector::ZERO], [Vector::ZERO, axis]]);
            motions.map(|motion| burden(motion, is_held)).fold(0.0, f32::max)
        };
        let with_mount = |joint: &JointState| {
            let [near, far] = joint.ends_from(hub);
            let (axis, arm) = (near.frame.rotation * Vector::X, own.center - near.frame.translation);
            match joint.kind {
                _ if far.body.is_some_and(|id| core.is_dynamic(id)) => None,
                JointKind::Fixed => Some(worst(true)),
                JointKind::Hinge => Some(worst(true).max(burden([axis.cross(arm), axis], false))),
                JointKind::Slider => Some(worst(true).max(burden([axis, Vector::ZERO], false))),
                _ => None,
            }
        };
        joints().find_map(with_mount).unwrap_or_else(|| worst(false))
    }
}

impl JointState {
    /// What the part at its other end takes to keep up with a hub. `None` if that is not dynamic, or need not.
    fn energy_to_follow(&self, core: &Core, hub: EntityId, [velocity, spin]: [Vector; 2]) -> Option<f32> {
        let [near, far] = self.ends_from(hub);
        let part = far.body.filter(|&id| core.is_dynamic(id) && near.body == Some(hub))?;
        let [own, other] = [hub, part].map(|id| &core.state.bodies[id].mass_props);
        let in_part = core.pose_at(part, Moment::Actual).inv_mul(&core.pose_at(hub, Moment::Actual));
        let at_anchor = in_part.rotation * (velocity + spin.cross(near.frame.translation - own.center));
        let (spin, arm) = (in_part.rotation * spin, other.center - far.frame.translation);
        Some(if self.kind == JointKind::Spring {
            let way = core.pose_at(part, Moment::Actual).rotation.inverse() * self.axis(core);
            0.5 * other.mass * at_anchor.dot(way).powi(2)
        } else if self.kind == JointKind::Ball {
            // Across its arm it can give way by turning.
            let along = arm.try_normalize().map_or(at_anchor, |way| at_anchor.project_onto_normalized(way));
            let lever = other.frame.inverse() * arm.cross((at_anchor - along).normalize_or_zero());
            let mass_across = 1.0 / (1.0 / other.mass + lever.dot(lever / other.inertia));
            0.5 * (other.mass * along.length_squared() + mass_across * at_anchor.distance_squared(along))
        } else {
            other.energy([at_anchor + spin.cross(arm), spin])
        })
    }

    /// For the coming step. A spring is eased by its damping instead.
    pub(super) fn ease(&self, core: &mut Core, share: f32) {
        let substep = core.dt() / self.substeps as f32;
        let Some(handle) = self.handle.filter(|_| self.kind != JointKind::Spring) else { return };
        core.pipeline.stand_ins.put(&mut core.engine, handle, |data| {
            let ratio = 0.5 * substep * TAU * data.softness.natural_frequency * (1.0 / share - 1.0);
            data.softness.damping_ratio = data.softness.damping_ratio.max(ratio);
        });
    }
}
