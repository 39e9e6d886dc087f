//! Springs: their damping, and the substeps and passes with which they keep to Hooke's law.
//!
//! Rapier solves each spring as if it alone moved its ends. Those that share a body undo part of each other's work, and so give
//! too much or too little. That goes by their *coupling*: the sum of damping × time ÷ mass. Rapier's springs are
//! implicit, which adds stiffness × substep to their damping. That is taken back out of those that are stable without it.

use std::collections::BTreeSet;

use lunge_scene::{JointDesc, JointKind};
use rapier3d::prelude::{GenericJoint, JointAxis, MotorModel};

use super::{End, JointState, Joints};
use crate::EntityId;
use crate::core::Core;
use crate::engine::{Assembly, FOLLOWED_BIT};

/// As a share of a spring's stretch.
const MOST_ERROR: f32 = 0.005;
/// Of [`End::yielding`] × stiffness × substep², at each end: half of that at which springs with no damping turn unstable.
const STABLE: f32 = 1.0;
/// A body's contacts push back on it too, so it is taken to have at least this many joints.
const FEWEST_SHARERS: u32 = 8;
/// A spring is a rod if it asks for more substeps a second than this, and has more N/m than this for each kilogram of its assembly,
/// whose whole weight would stretch it by half a millimetre. If that were followed, any nudge to a position would be an explosion.
const FASTEST: f32 = 32.0 * 60.0;
const STIFFEST: f32 = 2e4;
/// The most of its error that a rod takes out in a substep. It keeps the speed with which it does, so more would pump up a chain.
pub(super) const ROD_SHARE: f32 = 0.25;
/// In N·s/m, the implicit part included. Rapier takes a spring with none for rigid.
const LEAST_DAMPING: f32 = 1e-12;
/// In radians a step.
const MOST_TURN: f32 = 0.5;

/// What an assembly's springs ask of the solver.
#[derive(Default)]
pub(super) struct Springs {
    /// Those too stiff for their swing to be followed. They count as rigid joints.
    pub rods: BTreeSet<EntityId>,
    /// In a step, for the others.
    pub substeps: f32,
    /// The most on any body, over a step.
    pub coupling: f32,
}

impl Joints {
    /// For the bodies of an assembly, which weighs `mass` and can have `most` substeps.
    pub(super) fn plan_springs(&self, core: &Core, bodies: &[EntityId], mass: f32, most: usize) -> Springs {
        let (mut springs, stiffest) = (Springs::default(), STIFFEST * mass);
        for &body in bodies {
            let mut coupling = 0.0;
            for id in self.attached_to(body).filter(|&id| self.all[id].kind == JointKind::Spring) {
                let Some(desc) = &core.state.entities[id].desc.joint else { continue };
                let [end, _] = self.all[id].ends_from(body);
                let for_stiffness = (desc.stiffness * end.yielding(core) / STABLE).sqrt() * core.dt();
                let is_hard = desc.stiffness > stiffest && for_stiffness > FASTEST * core.dt();
                if is_hard || for_stiffness > most as f32 {
                    springs.rods.insert(id);
                } else {
                    coupling += desc.damping * end.most_inverse_mass(core) * core.dt();
                    springs.substeps = springs.substeps.max(for_stiffness.ceil());
                }
            }
            if core.state.bodies[body].joints > 1 {
                springs.coupling = springs.coupling.max(coupling);
            }
        }
        springs
    }
}

impl Assembly {
    /// In each of so many substeps, and at most `most`.
    pub(super) fn passes_for_springs(&self, substeps: usize, most: usize) -> usize {
        let coupling = self.coupling / substeps as f32;
        // The share of the error that a pass leaves, in a row of springs.
        let left = (coupling / (1.0 + coupling)).powi(2);
        let errors = std::iter::successors(Some(1.0 + coupling), |error| Some(error * left));
        errors.take(most).take_while(|&error| error > MOST_ERROR).count()
    }
}

impl End {
    /// The most that one newton from each of its body's joints can accelerate it, in 1/kg.
    fn yielding(&self, core: &Core) -> f32 {
        let sharers = self.body.map_or(0, |id| core.state.bodies[id].joints.max(FEWEST_SHARERS));
        sharers as f32 * self.most_inverse_mass(core)
    }
}

impl JointState {
    /// Whether it is a spring whose stretch tells its force.
    pub(super) fn is_followed(&self, core: &Core) -> bool {
        let known = || core.engine.joints.get(self.handle?);
        self.kind == JointKind::Spring && known().is_some_and(|known| known.data.user_data & FOLLOWED_BIT != 0)
    }

    /// Completes the reading of one that is followed, given the least and the most that it bore over the step.
    pub(super) fn measure_spring(&mut self, core: &Core, desc: &JointDesc, [least, most]: [f32; 2]) {
        let was_retraced = self.bodies().any(|body| core.engine.was_retraced(body));
        if was_retraced {
            let stretch = self.position(core) + self.first_distance - self.length;
            self.force = (desc.stiffness * stretch + desc.damping * self.speed(core)).abs();
        }
        // A new length is taken up over the step, at whose end the force is not the mean.
        if std::mem::replace(&mut self.last_length, self.length) != self.length || was_retraced {
            self.force = self.force.min(most).max(least);
        }
    }

    pub(super) fn sync_spring(&self, core: &Core, id: EntityId, desc: &JointDesc, data: &mut GenericJoint) {
        let substep = core.dt() / self.substeps as f32;
        let implicit = desc.stiffness * substep;
        let share = self.assembly(core).and_then(|assembly| assembly.share_of(id));
        let is_followed =
            share.is_none() && implicit * substep * (self.a.yielding(core) + self.b.yielding(core)) < 2.0 * STABLE;
        let damping = match share {
            Some(share) => desc.damping.max(implicit * (1.0 / share - 1.0)),
            None if is_followed => desc.damping - 0.995 * implicit,
            None => desc.damping,
        };
        data.user_data = u128::from(id.raw()) | if is_followed { FOLLOWED_BIT } else { 0 };
        data.set_motor_model(JointAxis::LinX, MotorModel::ForceBased);
        data.set_motor(JointAxis::LinX, self.length, 0.0, desc.stiffness, damping.max(LEAST_DAMPING - implicit));
    }

    /// For the coming step. Rapier moves a body straight through each substep, so to go round it must head a little inwards,
    /// which a damper would take for a change of length.
    pub(super) fn allow_for_swing(&self, core: &mut Core, id: EntityId) {
        let is_damped = || core.state.entities[id].desc.joint.as_ref().is_some_and(|desc| desc.damping > 0.0);
        let Some(handle) = self.handle.filter(|_| self.is_followed(core) && is_damped()) else { return };
        let [a, b] = self.frames(core).map(|frame| frame.translation);
        let (axis, length) = (a - b).normalize_and_length();
        let across = (self.a.velocity_at(core, a) - self.b.velocity_at(core, b)).reject_from_normalized(axis).length();
        // Ends that pass close by each other are not going round.
        let is_steady = across * core.dt() < MOST_TURN * length;
        let inwards = if is_steady { 0.5 * across * across / length * core.dt() / self.substeps as f32 } else { 0.0 };
        core.pipeline.stand_ins.put(&mut core.engine, handle, |data| data.motors[0].target_vel = -inwards);
    }
}
