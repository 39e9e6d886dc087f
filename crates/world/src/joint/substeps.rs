//! Extra substeps for the assemblies that need them.
//!
//! An iterative solver passes a load along one joint at a time, so the stretch that it leaves grows with
//! strain × length ÷ substeps², where strain is a load over the mass of the part that passes it on. A light
//! part that bears nothing has none. Motors and ropes close in on their loads more slowly still, and get
//! extra passes over the joints within each substep.

use std::collections::{BTreeMap, BTreeSet};

use lunge_scene::JointKind;
use serde::{Deserialize, Serialize};

use super::End;
use crate::engine::Tag;
use crate::entity::filed;
use crate::{EntityId, World};

/// Substeps at 60 Hz for each √(strain × joints), fitted to a swinging chain with a heavy load.
const SUBSTEPS_PER_STRAIN: f32 = 0.8;
const MOST_EXTRA_SUBSTEPS: usize = 252;
/// In metres: the link that this was fitted to. The same gaps are a larger share of shorter ones.
const FITTED_LINK: f32 = 0.25;
/// Passes in a sixtieth of a second, for each time that a motor's load outweighs the bodies that it pushes on.
const PASSES_PER_LOAD: f32 = 16.0;
/// In a step: for any assembly, and summed over the joints of a large one.
const MOST_PASSES: usize = 1024;
const MOST_JOINT_PASSES: usize = 4096;
/// Past this many joints an assembly is a net or a wall, whose load takes many paths.
const LONGEST_PATH: usize = 64;
/// In m/s²: a force counts as the mass that it would give this. A swinging load pulls with three times its weight.
const SWING: f32 = 30.0;
/// The substeps rise once the load asks for this many times as many.
const LEEWAY: f32 = 2.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Assembly {
    bodies: Vec<EntityId>,
    joints: Vec<EntityId>,
    /// From its masses alone, which is known before any load is.
    least_strain: f32,
    /// How much a strain matters: its number of joints, and more if they are short.
    length: f32,
    /// In a step.
    passes: usize,
    /// The substeps that its scene asks for.
    fixed: Option<usize>,
    /// Over `meta.substeps`, as rapier was last told.
    extra: usize,
}

impl World {
    /// Gives each awake assembly the substeps for the load that it bears now.
    pub(super) fn choose_substeps(&mut self) {
        if std::mem::take(&mut self.engine.assemblies_stale) {
            self.find_assemblies();
        }
        let mut assemblies = std::mem::take(&mut self.engine.assemblies);
        for assembly in &mut assemblies {
            if assembly.bodies.iter().any(|&id| self.is_awake(id)) {
                let extra = self.extra_substeps(assembly);
                if extra != assembly.extra {
                    assembly.extra = extra;
                    self.tell_rapier(assembly);
                }
                self.state.counters.extra_substeps += extra as u64;
            }
        }
        self.engine.assemblies = assemblies;
    }

    fn find_assemblies(&mut self) {
        for id in std::mem::take(&mut self.engine.assemblies).into_iter().flat_map(|assembly| assembly.bodies) {
            if self.state.bodies.get(id).is_some_and(|body| body.joints == 0) {
                self.set_iterations(id, [0, 0]);
            }
        }
        let mut seen = BTreeSet::new();
        let jointed: Vec<_> =
            self.state.joints.values().filter(|joint| !joint.broken).flat_map(|joint| joint.bodies()).collect();
        for first in jointed {
            if self.is_dynamic(first) && !seen.contains(&first) {
                let (bodies, joints) = self.assembly_of(first, &mut seen);
                self.mark_slender_links(&bodies, &joints);
                let mut assembly = self.plan_assembly(bodies, joints);
                assembly.extra = self.extra_substeps(&assembly);
                self.tell_rapier(&assembly);
                self.engine.assemblies.push(assembly);
            }
        }
    }

    fn plan_assembly(&self, bodies: Vec<EntityId>, joints: BTreeSet<EntityId>) -> Assembly {
        let mass = self.mass_of(&bodies);
        let beyond = self.masses_beyond(bodies[0], mass);
        let is_rigid = |id: &EntityId| self.state.joints[id].kind != JointKind::Spring;
        // A body passes on what is beyond its second heaviest joint to its heaviest.
        let strain_on = |&body: &EntityId| {
            let (mut loads, mut flimsiest) = ([0.0_f32; 2], 0.0_f32);
            for id in filed(&self.state.lookup.joints, body) {
                let joint = &self.state.joints[&id];
                let side = usize::from(joint.a.body != Some(body));
                loads = [loads[0].max(beyond[&id][side]), loads[1].max(loads[0].min(beyond[&id][side]))];
                if is_rigid(&id) {
                    flimsiest = flimsiest.max(self.most_inverse_mass(&[joint.a, joint.b][side]));
                }
            }
            (loads[1] + self.state.bodies[body].weight.mass).min(mass) * flimsiest
        };
        let rigid = || joints.iter().filter(|id| is_rigid(id)).map(|id| &self.state.joints[id]);
        let arm = |end: End| Some(end.frame.translation.distance(self.state.bodies[end.body?].weight.center));
        let link =
            rigid().flat_map(|joint| [joint.a, joint.b]).filter_map(arm).sum::<f32>() / rigid().count().max(1) as f32;
        Assembly {
            least_strain: bodies.iter().map(strain_on).fold(0.0, f32::max),
            length: rigid().count().min(LONGEST_PATH) as f32 * (FITTED_LINK / link).clamp(1.0, 4.0),
            passes: self.passes_needed(mass, &joints),
            fixed: joints.iter().filter_map(|&id| self.state.entities[id].desc.joint.as_ref()?.substeps).max(),
            extra: 0,
            bodies,
            joints: joints.into_iter().collect(),
        }
    }

    fn extra_substeps(&self, assembly: &Assembly) -> usize {
        if let Some(fixed) = assembly.fixed {
            return fixed.saturating_sub(self.state.meta.substeps);
        }
        // Rapier solves a lone joint exactly.
        if assembly.joints.len() == 1 {
            return 0;
        }
        // What each joint bore in the last step, and the pushes for this one, in m/s².
        let borne = assembly
            .joints
            .iter()
            .map(|id| &self.state.joints[id])
            .map(|joint| joint.force * self.most_inverse_mass(&joint.a).max(self.most_inverse_mass(&joint.b)));
        let pushed = assembly.bodies.iter().map(|&id| &self.state.bodies[id]).map(|body| {
            let [force, torque] = [
                body.pushes.force.length() + body.local_pushes.force.length(),
                body.pushes.torque.length() + body.local_pushes.torque.length(),
            ];
            force / body.weight.mass + FITTED_LINK * torque / body.weight.inertia.max_element()
        });
        let base = self.state.meta.substeps;
        let substeps_for = |strain: f32| SUBSTEPS_PER_STRAIN * (strain * assembly.length).sqrt() * self.dt() * 60.0;
        let (least, loaded) =
            (substeps_for(assembly.least_strain), substeps_for(borne.chain(pushed).fold(0.0, f32::max) / SWING));
        // Its joints' stretch is what bears the load, so each change in the number jolts it.
        let now = (base + assembly.extra) as f32;
        let wanted = match loaded {
            _ if loaded > LEEWAY * now.max(least) => loaded,
            _ if loaded < now / (LEEWAY * LEEWAY) => now - 4.0,
            _ => now,
        };
        // In fours, so that like assemblies are solved together.
        (wanted.max(least).round() as usize).saturating_sub(base).min(MOST_EXTRA_SUBSTEPS).next_multiple_of(4)
    }

    fn tell_rapier(&mut self, assembly: &Assembly) {
        let substeps = self.state.meta.substeps + assembly.extra;
        for &id in &assembly.bodies {
            self.set_iterations(id, [assembly.extra, (assembly.passes / substeps).saturating_sub(1)]);
        }
        for id in &assembly.joints {
            if let Some(joint) = self.state.joints.get_mut(id) {
                joint.stale |= std::mem::replace(&mut joint.substeps, substeps as u32) != substeps as u32;
            }
        }
    }

    fn set_iterations(&mut self, id: EntityId, [substeps, passes]: [usize; 2]) {
        let handle = self.state.bodies[id].handle;
        let body = &self.engine.bodies[handle];
        if [body.additional_solver_iterations(), body.additional_pgs_iterations()] != [substeps, passes] {
            self.engine.bodies[handle].set_additional_solver_iterations(substeps);
            self.engine.bodies[handle].set_additional_pgs_iterations(passes);
        }
    }

    /// In a step.
    fn passes_needed(&self, mass: f32, joints: &BTreeSet<EntityId>) -> usize {
        let needed = |&id: &EntityId| {
            let joint = &self.state.joints[&id];
            if joint.kind == JointKind::Rope && joints.len() > 1 {
                // Rapier takes up a rope's stretch at a capped speed, so a pass pulls no harder than its lighter end allows.
                mass * self.most_inverse_mass(&joint.a).max(self.most_inverse_mass(&joint.b))
            } else if joint.motor.is_some() {
                // A pass of a motor moves its two bodies as if nothing were joined to them, not even each other.
                let (axis, anchor) = (self.joint_axis(joint), self.joint_frames(joint)[0].translation);
                let alone = |body: EntityId| {
                    let weight = self.engine.bodies[self.state.bodies[body].handle].mass_properties();
                    let lever = (anchor - weight.world_com).cross(axis);
                    match joint.kind {
                        JointKind::Hinge => axis.dot(weight.effective_world_inv_inertia * axis),
                        _ => {
                            axis.dot(weight.effective_inv_mass * axis)
                                + lever.dot(weight.effective_world_inv_inertia * lever)
                        }
                    }
                };
                PASSES_PER_LOAD * (joint.bodies().map(alone).sum::<f32>() / self.mobility_of(id) - 1.0)
            } else {
                0.0
            }
        };
        let wanted = (joints.iter().map(needed).fold(0.0, f32::max) * self.dt() * 60.0) as usize;
        wanted.min(MOST_PASSES).min(MOST_JOINT_PASSES / joints.len().max(1))
    }

    /// The substeps that bodies really took, where touching a finer assembly raised them.
    pub(super) fn raised_substeps(&self) -> BTreeMap<EntityId, u32> {
        let mut raised = BTreeMap::new();
        let coarsest = self
            .state
            .joints
            .values()
            .filter(|joint| !joint.broken)
            .map(|joint| joint.substeps)
            .min()
            .unwrap_or(u32::MAX);
        let substeps = |id: EntityId| {
            (self.state.meta.substeps + self.engine.bodies[self.state.bodies[id].handle].additional_solver_iterations())
                as u32
        };
        let reinforced = self.engine.assemblies.iter().filter(|assembly| assembly.extra > 0);
        let mut sources: Vec<_> = reinforced
            .flat_map(|assembly| &assembly.bodies)
            .filter(|&&id| self.is_awake(id))
            .map(|&id| (substeps(id), id))
            .collect();
        sources.retain(|(substeps, _)| *substeps > coarsest);
        sources.sort_unstable();
        // The finest is last, and spreads first.
        while let Some((substeps, id)) = sources.pop() {
            if raised.contains_key(&id) || !self.is_dynamic(id) {
                continue;
            }
            raised.insert(id, substeps);
            let colliders = self.engine.bodies[self.state.bodies[id].handle].colliders();
            let pairs = colliders
                .iter()
                .flat_map(|&own| self.engine.narrow_phase.contact_pairs_with(own))
                .filter(|pair| pair.has_any_active_contact());
            let touched = pairs
                .flat_map(|pair| [pair.collider1, pair.collider2])
                .filter_map(|handle| Tag::of(&self.engine.colliders[handle]));
            let joined = filed(&self.state.lookup.joints, id).flat_map(|joint| self.state.joints[&joint].bodies());
            sources.extend(touched.map(|tag| tag.owner).chain(joined).map(|other| (substeps, other)));
        }
        raised
    }
}
