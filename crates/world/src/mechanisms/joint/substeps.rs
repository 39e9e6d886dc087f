//! Extra substeps for the assemblies that need them.
//!
//! An iterative solver passes a load along one joint at a time, so the stretch that it leaves grows with
//! strain × length ÷ substeps², where strain is a load over the mass of the part that passes it on. A light
//! part that bears nothing has none.

use std::collections::BTreeSet;

use lunge_scene::JointKind;
use rustc_hash::FxHashMap;

use super::give::as_stiff_as;
use super::passes::MOST_PASSES;
use super::wrap::set_looks_ahead;
use super::{End, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, Extra, Islands, Rest};

/// Substeps at 60 Hz for each √(strain × joints), fitted to a swinging chain with a heavy load.
const SUBSTEPS_PER_STRAIN: f32 = 0.8;
const MOST_EXTRA_SUBSTEPS: usize = 252;
/// For a ragdoll, since nothing hangs from its joints for long.
const MOST_FOR_A_RAGDOLL: usize = 8;
/// In metres: the link that this was fitted to. The same gaps are a larger share of shorter ones.
const FITTED_LINK: f32 = 0.25;
/// Past this many joints an assembly is a net or a wall, whose load takes many paths.
const LONGEST_PATH: usize = 64;
/// In m/s²: a force counts as the mass that it would give this. A swinging load pulls with three times its weight.
const SWING: f32 = 30.0;
/// The substeps rise once a push asks for this many times as many, and once the load that is borne does.
const LEEWAY: f32 = 2.0;
const LAG: f32 = 1.2;
/// In seconds: how long they outlast the load. Softening at each bounce and stiffening at each landing would throw it higher.
const LINGER: f32 = 2.0;

/// How an assembly is to be solved in the coming step.
#[derive(Default)]
struct Choice {
    extra: usize,
    steps_to_spare: u32,
    /// Its joints have more give than its load allows.
    is_too_soft: bool,
}

impl Assembly {
    /// The most that its extra substeps may become by themselves.
    pub(super) fn most_extra(&self) -> usize {
        if self.is_ragdoll { MOST_FOR_A_RAGDOLL } else { MOST_EXTRA_SUBSTEPS }
    }
}

impl Joints {
    /// Gives each awake assembly the substeps for the load that it bears now. Returns their keys, and those of new ones.
    pub(super) fn choose_substeps(&mut self, core: &mut Core) -> Vec<EntityId> {
        let renewed = self.renew_assemblies(core, Self::extra_kept);
        let awake = core.awake_assemblies();
        let mut islands = Islands::default();
        for &key in &awake {
            let is_in_heap = core.is_in_heap(&core.engine.assemblies[key], &mut islands);
            let has_moved = core.engine.assemblies.note_in_heap(key, is_in_heap);
            let Choice { extra, steps_to_spare, is_too_soft } = self.extra_substeps(core, &core.engine.assemblies[key]);
            self.fade_give(core, key, is_too_soft);
            core.engine.assemblies.note_steps_to_spare(key, steps_to_spare);
            let known = &core.engine.assemblies[key];
            let passes = self.passes_for_slip(core, known);
            if (has_moved || (extra, passes) != (known.extra, known.passes))
                && let Some(assembly) = core.engine.assemblies.remove(key)
            {
                self.install(core, Assembly { extra, passes, ..assembly });
            }
            core.state.counters.extra_substeps += extra as u64;
        }
        [awake, renewed].concat()
    }

    /// For an engine that was built anew. With fewer substeps than it was saved with, a beam would whip.
    pub(super) fn restore_assemblies(&mut self, core: &mut Core) {
        self.renew_assemblies(core, |joints, core, assembly| {
            let saved = joints.listed(&assembly.joints).map(|(_, joint)| joint.substeps as usize).max().unwrap_or(0);
            saved.saturating_sub(core.state.meta.substeps).min(assembly.most_extra())
        });
    }

    /// Works out again those that have changed, and returns their keys. The rest must not notice: each keeps the
    /// substeps that its load has won.
    fn renew_assemblies(&mut self, core: &mut Core, kept: fn(&Self, &Core, &Assembly) -> usize) -> Vec<EntityId> {
        let mut stale = std::mem::take(&mut core.engine.stale_in_assemblies);
        let broken_up: Vec<_> = stale.iter().filter_map(|&body| core.engine.assemblies.remove(body)).collect();
        for id in broken_up.into_iter().flat_map(|assembly| assembly.bodies) {
            if core.state.bodies.get(id).is_some_and(|body| body.joints == 0) {
                set_extra(core, id, Extra::default());
                set_looks_ahead(core, id, false);
            }
            if let Some(body) = core.state.bodies.get(id) {
                core.engine.tracks.note_in_heap(body.handle, false);
            }
            stale.insert(id);
        }
        let (mut seen, mut renewed) = (BTreeSet::new(), Vec::new());
        for start in stale {
            if core.is_dynamic(start) && !seen.contains(&start) {
                // From a body of its oldest joint, so that the outcome does not depend on what was changed.
                let oldest = self.assembly_of(core, start, &mut seen).1.first().map(|&id| &self.all[id]);
                let Some(first) = oldest.and_then(|joint| joint.bodies().find(|&body| core.is_dynamic(body))) else {
                    continue;
                };
                let (bodies, joints) = self.assembly_of(core, first, &mut BTreeSet::new());
                self.mark_slender_links(core, &bodies, &joints);
                let mut assembly = self.plan_assembly(core, bodies, joints);
                assembly.extra = kept(self, core, &assembly);
                assembly.extra = self.extra_substeps(core, &assembly).extra;
                for &id in &assembly.joints {
                    // Its damping goes by the masses and joints about it.
                    self.all[id].stale |= self.all[id].kind == JointKind::Spring;
                }
                self.install(core, assembly);
                renewed.push(first);
            }
        }
        renewed
    }

    fn plan_assembly(&self, core: &Core, bodies: Vec<EntityId>, joints: BTreeSet<EntityId>) -> Assembly {
        let mass = core.mass_of(&bodies);
        let beyond = self.masses_beyond(core, bodies[0], mass);
        let springs = self.plan_springs(core, &bodies, mass, MOST_EXTRA_SUBSTEPS);
        let is_rigid = |id: &EntityId| self.all[*id].kind != JointKind::Spring || springs.rods.contains(id);
        // A body passes on what is beyond its second heaviest joint to its heaviest.
        let strain_on = |&body: &EntityId| {
            let (mut loads, mut flimsiest) = ([0.0_f32; 2], 0.0_f32);
            for id in self.attached_to(body) {
                let joint = &self.all[id];
                let side = usize::from(joint.a.body != Some(body));
                loads = [loads[0].max(beyond[&id][side]), loads[1].max(loads[0].min(beyond[&id][side]))];
                if is_rigid(&id) {
                    flimsiest = flimsiest.max([joint.a, joint.b][side].most_inverse_mass(core));
                }
            }
            (loads[1] + core.state.bodies[body].mass_props.mass).min(mass) * flimsiest
        };
        let rigid = || joints.iter().filter(|id| is_rigid(id)).map(|&id| &self.all[id]);
        let arm = |end: End| Some(end.frame.translation.distance(core.state.bodies[end.body?].mass_props.center));
        let link =
            rigid().flat_map(|joint| [joint.a, joint.b]).filter_map(arm).sum::<f32>() / rigid().count().max(1) as f32;
        let is_loose =
            joints.iter().all(|&id| self.all[id].bodies().filter(|&body| core.is_dynamic(body)).count() == 2);
        // A lorry's hitch may have a cone too.
        let cones = joints.iter().filter(|&&id| self.all[id].bounds.cone.is_some()).count();
        let places: FxHashMap<_, _> = bodies.iter().copied().zip(0_u32..).collect();
        let place_of = |end: End| places.get(&end.body?).copied();
        let eased = self.eased_joints(core, &bodies, &springs.rods);
        let least_share = eased.iter().map(|&(_, share)| share).fold(1.0, f32::min);
        Assembly {
            has_span: joints.len() > bodies.len() && self.has_span(core, &bodies),
            is_ragdoll: is_loose && 3 * cones >= joints.len(),
            ends: joints.iter().map(|&id| [self.all[id].a, self.all[id].b].map(place_of)).collect(),
            least_strain: bodies.iter().map(strain_on).fold(0.0, f32::max),
            length: rigid().count().min(LONGEST_PATH) as f32 * (FITTED_LINK / link).clamp(1.0, 4.0) / least_share,
            eased,
            for_springs: springs.substeps,
            coupling: springs.coupling,
            passes: self.passes_needed(core, mass, &joints),
            fixed: joints.iter().filter_map(|&id| core.state.entities[id].desc.joint.as_ref()?.substeps).max(),
            is_in_heap: false,
            extra: 0,
            steps_to_spare: 0,
            rest: Rest::default(),
            bodies,
            joints: joints.into_iter().collect(),
        }
    }

    /// For a renewed assembly: as many of its bodies' extra substeps as its load still asks for.
    fn extra_kept(&self, core: &Core, assembly: &Assembly) -> usize {
        let engine_bodies = assembly.bodies.iter().map(|&id| &core.engine.bodies[core.state.bodies[id].handle]);
        let had = engine_bodies.map(|body| body.additional_solver_iterations()).max().unwrap_or(0);
        let [.., borne] = self.substeps_for_strain(core, assembly);
        // A bridge would sag with fewer.
        let most = if assembly.has_loop() { LEEWAY * LEEWAY * borne } else { borne };
        (had.min(most as usize) / 4 * 4).min(assembly.most_extra())
    }

    fn extra_substeps(&self, core: &Core, assembly: &Assembly) -> Choice {
        let base = core.state.meta.substeps;
        if let Some(fixed) = assembly.fixed {
            return Choice { extra: fixed.saturating_sub(base), ..Choice::default() };
        }
        if assembly.is_in_heap || core.is_about_to_join_heap(assembly) {
            return Choice { is_too_soft: true, ..Choice::default() };
        }
        let ([least, pushed, borne], most) = (self.substeps_for_strain(core, assembly), assembly.most_extra());
        let can_rise = least < (base + most) as f32;
        let least = if can_rise { least.max(self.substeps_for_pinches(core, assembly)) } else { least };
        // In fours, so that like assemblies are solved together.
        let extra_for =
            |wanted: f32| (wanted.max(least).round() as usize).saturating_sub(base).min(most).next_multiple_of(4);

        // Its joints' stretch is what bears the load, so each change in the number jolts it.
        let now = (base + assembly.extra) as f32;
        // But substeps that only make a damper can go with no change in its stiffness. Any give that is left then fades.
        let (give, can_fall) = (self.give_in(assembly), extra_for(now - 4.0) < assembly.extra);
        let firm = as_stiff_as(now, give);
        let has_spare = assembly.has_loop() && can_fall && now - 4.0 >= firm;
        let is_too_soft = give > 0.0 && (least > firm || borne > LAG * firm || !has_spare);
        let is_wanted = if give > 0.0 { is_too_soft } else { pushed.max(borne) >= now / (LEEWAY * LEEWAY) };
        let (extra, steps_to_spare) = if pushed > LEEWAY * now.max(least) {
            (extra_for(pushed), 0)
        } else if borne > LAG * now {
            // Stiffening joints that are already stretched gives them energy, so that is done slowly: in a loop, by their give.
            (extra_for(if assembly.has_loop() { borne } else { now + 4.0 }), 0)
        } else if is_wanted || !can_fall {
            (extra_for(now), 0)
        } else if assembly.steps_to_spare as f32 * core.dt() < LINGER {
            (assembly.extra, assembly.steps_to_spare + 1)
        } else {
            (extra_for(now - 4.0), assembly.steps_to_spare)
        };
        Choice { extra, steps_to_spare, is_too_soft }
    }

    /// The substeps that an assembly's masses and springs ask for, those for this step's pushes, and those for the last step's load.
    fn substeps_for_strain(&self, core: &Core, assembly: &Assembly) -> [f32; 3] {
        // Rapier solves a lone joint's load exactly.
        if assembly.joints.len() == 1 {
            return [assembly.for_springs, 0.0, 0.0];
        }
        // What each joint bore in the last step, and the pushes for this one, in m/s².
        let borne = assembly
            .joints
            .iter()
            .map(|&id| &self.all[id])
            .map(|joint| joint.steady_force * joint.a.most_inverse_mass(core).max(joint.b.most_inverse_mass(core)));
        let pushed = assembly.bodies.iter().map(|&id| &core.state.bodies[id]).map(|body| {
            let [force, torque] = [
                body.pushes.force.length() + body.local_pushes.force.length(),
                body.pushes.torque.length() + body.local_pushes.torque.length(),
            ];
            force / body.mass_props.mass + FITTED_LINK * torque / body.mass_props.inertia.max_element()
        });
        let strains = [assembly.least_strain, pushed.fold(0.0, f32::max) / SWING, borne.fold(0.0, f32::max) / SWING];
        let [least, pushed, borne] =
            strains.map(|strain| SUBSTEPS_PER_STRAIN * (strain * assembly.length).sqrt() * core.dt() * 60.0);
        [least.max(assembly.for_springs), pushed, borne.max(self.substeps_for_turning(core, assembly))]
    }

    /// Files an assembly, and tells rapier how finely to solve it.
    fn install(&mut self, core: &mut Core, assembly: Assembly) {
        let substeps = core.state.meta.substeps + assembly.extra;
        let passes = (assembly.passes / substeps).max(assembly.passes_for_springs(substeps, MOST_PASSES / substeps));
        let passes = passes.saturating_sub(1).max(usize::from(assembly.is_in_heap));
        for &id in &assembly.bodies {
            set_extra(core, id, Extra { substeps: assembly.extra, passes });
            core.engine.tracks.note_in_heap(core.state.bodies[id].handle, assembly.is_in_heap);
            set_looks_ahead(core, id, assembly.looks_ahead());
        }
        for &id in &assembly.joints {
            if let Some(joint) = self.all.get_mut(id) {
                joint.stale |= joint.substeps != substeps as u32;
                joint.keep_stiffness(&assembly, substeps);
                joint.substeps = substeps as u32;
            }
        }
        core.engine.assemblies.insert(assembly);
    }
}

fn set_extra(core: &mut Core, id: EntityId, extra: Extra) {
    let handle = core.state.bodies[id].handle;
    let before = Extra::of(&core.engine.bodies[handle]);
    if before != extra {
        core.pipeline.refined.note(handle, [before, extra].map(|extra| core.state.meta.substeps + extra.substeps));
        core.engine.bodies[handle].set_additional_solver_iterations(extra.substeps);
        core.engine.bodies[handle].set_additional_pgs_iterations(extra.passes);
    }
}
