//! Sleepers that a touch woke in the middle of rapier's step.
//!
//! By then it has chosen which contacts to solve. So they get gravity, their joints and the new contact, but none of those that
//! they lay on: a pile would fall freely for a step, and land with twice its weight.

use std::collections::BTreeSet;

use rapier3d::prelude::{ContactManifold, RigidBodyHandle, SolverFlags};

use super::mover::{acceleration_of, motion_at};
use super::{Ending, StepContext};
use crate::engine::{Engine, StepSettings, owner_of};
use crate::math::Vector;

/// In m/s: a touch that gives a body less is as good as none.
const UNFELT: f32 = 0.01;
/// In metres: one that a touch moves further may have been driven into what it lay on.
const DRIVEN_IN: f64 = 5e-3;

impl Engine {
    /// Takes their fall back. Adds those that must be stepped again for that to `strained`.
    pub fn catch_woken(&mut self, settings: StepSettings, strained: &mut Vec<RigidBodyHandle>) {
        for ending in (StepContext { engine: self, settings }).endings_for_woken(strained) {
            self.end_step_at(&ending, settings.meta);
        }
    }
}

impl StepContext<'_> {
    fn endings_for_woken(&self, strained: &mut Vec<RigidBodyHandle>) -> Vec<Ending> {
        let engine = self.engine;
        let is_new = |&handle: &RigidBodyHandle| {
            !engine.tracks.of(handle).is_of(self.settings.number) && engine.bodies[handle].is_dynamic()
        };
        let woken: Vec<_> = engine.islands.active_bodies().filter(is_new).collect();
        // Each assembly goes by its key, and a lone body by itself.
        let unit_of = |handle: RigidBodyHandle| {
            let owner = owner_of(&engine.bodies[handle]);
            engine.assemblies.key_of(owner).unwrap_or(owner)
        };
        let (mut dropped, mut touched) = (BTreeSet::new(), BTreeSet::new());
        for &handle in &woken {
            for manifold in engine.solved_manifolds(&engine.bodies[handle]) {
                let impulse: f32 = manifold.points.iter().map(|point| point.data.impulse).sum();
                if was_left_out(manifold) {
                    dropped.insert(unit_of(handle));
                } else if impulse > UNFELT * engine.bodies[handle].mass() {
                    touched.insert(unit_of(handle));
                }
            }
        }

        let mut endings = Vec::new();
        for handle in woken.into_iter().filter(|&handle| dropped.contains(&unit_of(handle))) {
            if !touched.contains(&unit_of(handle)) {
                let motion = motion_at(&engine.bodies[handle], &engine.tracks.of(handle).pose, [Vector::ZERO; 2]);
                endings.push(Ending { handle, motion });
            } else if engine.is_jointed(handle) {
                strained.push(handle);
            } else {
                let ending = self.without_steady_loads(handle);
                strained.extend((ending.motion.velocity.length() * f64::from(self.dt()) > DRIVEN_IN).then_some(handle));
                endings.push(ending);
            }
        }
        endings
    }

    /// With only what the touch did. The contacts that were left out had balanced all else.
    fn without_steady_loads(&self, handle: RigidBodyHandle) -> Ending {
        let (body, substeps) = (&self.engine.bodies[handle], self.settings.meta.substeps as f32);
        let fall = acceleration_of(self, body) * self.dt();
        // What lifted it has borne its weight already.
        let share = (body.linvel().dot(fall) / fall.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let gained = fall * share;
        let spun_up = body.mass_properties().effective_world_inv_inertia * body.user_torque() * (share * self.dt());
        let mut motion = motion_at(body, body.position(), [body.linvel() - gained, body.angvel() - spun_up]);
        motion.center -= (gained * self.dt() * (substeps + 1.0) / (2.0 * substeps)).as_dvec3();
        Ending { handle, motion }
    }
}

/// Whether it has no place among the solver's contacts. That is a private field, read here from its serialised form.
fn was_left_out(manifold: &ContactManifold) -> bool {
    type UpToPlace = ([Option<RigidBodyHandle>; 2], SolverFlags, u8, [u32; 2], u32);
    let fields = bincode::serialize(&manifold.data).and_then(|bytes| bincode::deserialize::<UpToPlace>(&bytes));
    fields.is_ok_and(|(.., place)| place == u32::MAX)
}
