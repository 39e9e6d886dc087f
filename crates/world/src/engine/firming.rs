//! Stiffer contacts for a stack that sinks into itself.
//!
//! Rapier's contacts are springs that give about half a millimetre for each time that their load outweighs the lighter body, at any
//! size. That is most of a poker chip, or of a plank under a crate. Its stiffness is one setting for the whole world, but a patch that
//! it is given several times is so many times as stiff. The island then needs more substeps, or it would rock itself apart.

use lunge_scene::Meta;
use rapier3d::prelude::{ContactPair, RigidBodyHandle, SpringCoefficients};

use super::copies::{copies_in, lies_flat};
use super::refined::{Refined, bodies_of};
use super::retrace::{Islands, SUNK};
use super::{Engine, mobility_at};
use crate::math::Vector;

/// In steps. A stack has sunk half of its way by then.
const LOOK_EVERY: u64 = 4;
/// In metres: half the least extent of what may have sunk right through its neighbour by then, and is looked at in every step.
const THIN: f32 = 0.01;
/// What a contact may give: as a share of the thinner body's least extent, and in metres.
const GIVE: f32 = 0.02;
const LEAST_GIVE: f32 = 4e-4;
/// As many times that as are worth the cost.
const WORTH_IT: f32 = 2.0;
/// In m/s, for a body that bears a steady load: how fast its spin may move its corners, and how much a step may change its velocity.
const SLOW: f32 = 0.5;
const STEADY: f32 = 0.1;
/// These bound the cost. What is stiff stays so in a larger island, since it would be seen to sink.
const MOST_BODIES: usize = 64;
const MOST_TO_STAY: usize = 128;
const MOST_JOINTED: usize = 8;
const MOST_COPIES: u8 = 12;
/// Pairs × copies × substeps, in a sixtieth of a second.
const MOST_WORK: f32 = 12_000.0;

impl Engine {
    /// Stiffens the islands that sink, and softens those that no longer would. Call before the moving bodies are noted for `step`.
    /// Returns the extra substeps of all that are awake.
    pub fn firm_up(&mut self, refined: &mut Refined, step: u64, meta: &Meta) -> usize {
        let has_pairs = self.narrow_phase.contact_pairs().next().is_some();
        if !(has_pairs || self.has_firmed) {
            return 0;
        }
        let (dt, mut islands, mut extra) = ((1.0 / meta.tick_rate) as f32, Islands::default(), 0);
        let is_firm = |handle| self.tracks.of(handle).copies > 1;
        let concerns = |&handle: &_| {
            is_firm(handle) || (has_pairs && self.is_due(handle, step) && self.is_sinking(handle, step, dt))
        };
        for first in self.islands.active_bodies().filter(concerns).collect::<Vec<_>>() {
            if islands.has_given(first) {
                continue;
            }
            let island =
                self.bodies[first].is_dynamic().then(|| islands.of_at_most(self, first, MOST_TO_STAY)).flatten();
            let Some(island) = island else {
                if self.tracks.of(first).copies > 1 {
                    self.set_copies(&[first], 1, [meta.substeps; 2], refined);
                }
                continue;
            };
            // A joint has given its bodies substeps of its own choosing.
            let is_joined_up =
                island.iter().any(|&handle| self.tracks.of(handle).copies > 1 && self.is_jointed(handle));
            let is_due = island.iter().any(|&handle| self.is_due(handle, step));
            let copies =
                if is_joined_up { Some(1) } else { is_due.then(|| self.copies_for(&island, step, dt)).flatten() };
            if let Some(copies) = copies {
                let substeps = if copies > 1 { substeps_for(copies, dt).max(meta.substeps) } else { meta.substeps };
                self.set_copies(&island, copies, [meta.substeps, substeps], refined);
            }
            let firm = island.iter().filter(|&&handle| self.tracks.of(handle).copies > 1);
            extra += firm.map(|&handle| self.bodies[handle].additional_solver_iterations()).max().unwrap_or(0);
        }
        extra
    }

    #[inline]
    fn is_due(&self, handle: RigidBodyHandle, step: u64) -> bool {
        step.is_multiple_of(LOOK_EVERY) || self.tracks.of(handle).extent.thickness < THIN
    }

    fn turns_slowly(&self, handle: RigidBodyHandle) -> bool {
        self.bodies[handle].angvel().length() * self.tracks.of(handle).extent.radius < SLOW
    }

    fn is_steady(&self, handle: RigidBodyHandle, step: u64) -> bool {
        let [velocity, _] = self.tracks.of(handle).motion(step - 1);
        self.turns_slowly(handle) && self.bodies[handle].linvel().distance(velocity) < STEADY
    }

    /// Whether it is given a velocity in each step that it cannot keep, as by a hold. Stiff contacts would throw it back.
    fn is_forced(&self, handle: RigidBodyHandle, step: u64, dt: f32) -> bool {
        let (track, body) = (self.tracks.of(handle), &self.bodies[handle]);
        let kept = (body.translation() - track.pose.translation) / dt;
        let is_lost = |given: Vector| given.length() > STEADY && kept.dot(given) < 0.5 * given.length_squared();
        is_lost(track.motion(step - 1)[0]) && is_lost(body.linvel())
    }

    fn is_sinking(&self, handle: RigidBodyHandle, step: u64, dt: f32) -> bool {
        let (track, body) = (self.tracks.of(handle), &self.bodies[handle]);
        let sinks_at = |pair: &ContactPair| {
            // No patch is softer than this, for its mass.
            let stiffness =
                0.1 * body.mass() * SpringCoefficients::<f32>::contact_defaults().angular_frequency().powi(2);
            pair.total_impulse_magnitude() > WORTH_IT * stiffness * allowed_give(track.extent.thickness) * dt
                && is_flat(pair)
                && self.copies_needed(pair, dt) > WORTH_IT
        };
        !(track.is_in_heap || track.extent.is_ball)
            && self.is_steady(handle, step)
            && body.is_dynamic()
            && !self.is_jointed(handle)
            && self.pairs_of(handle).any(sinks_at)
    }

    /// `None` if those that it has will do. Each change has rapier find the contacts anew, which a tall stack does not like.
    fn copies_for(&self, island: &[RigidBodyHandle], step: u64, dt: f32) -> Option<u8> {
        let (mut needed, mut shortfall, mut pairs) = (0.0_f32, 0.0_f32, 0.0);
        let has = island.iter().map(|&handle| self.tracks.of(handle).copies).max()?.max(1);
        let (mut lags, mut is_pinched) = (false, false);
        let loose = || island.iter().filter(|&&handle| !self.is_jointed(handle));
        let jointed = island.len() - loose().count();
        let each_pair = loose().flat_map(|&handle| self.pairs_of(handle).map(move |pair| (handle, pair)));
        for (handle, pair) in each_pair.filter(|(_, pair)| pair.total_impulse_magnitude() > 0.0) {
            let (own, copies) = (self.copies_needed(pair, dt), copies_in(pair.solver_manifolds()));
            is_pinched |= own > 1.0 && (!is_flat(pair) || self.is_forced(handle, step, dt));
            (needed, shortfall) = (needed.max(own), shortfall.max(own / f32::from(copies)));
            lags |= copies < has && own > WORTH_IT * f32::from(copies);
            // Most are met from both sides.
            pairs += 0.5;
        }
        let is_affordable = |&copies: &u8| {
            (pairs * f32::from(copies) + jointed as f32) * substeps_for(copies, 1.0 / 60.0) as f32 <= MOST_WORK
        };
        let wanted = (1..=(needed.ceil() as u8).clamp(1, MOST_COPIES)).rfind(is_affordable).unwrap_or(1);
        let steady = island.iter().filter(|&&handle| self.is_steady(handle, step)).count();
        let is_short = f32::from(wanted) > 1.25 * f32::from(has) && shortfall > 1.25;
        match () {
            _ if needed < 1.0 || is_pinched => (has > 1).then_some(1),
            _ if island.len() > MOST_BODIES || jointed > MOST_JOINTED => None,
            _ if is_short && steady > 0 && island.iter().all(|&handle| self.turns_slowly(handle)) => Some(wanted),
            _ => ((lags || 2 * wanted < has) && steady == island.len()).then_some(wanted),
        }
    }

    /// What a single patch would give under the last step's load, over what it may.
    fn copies_needed(&self, pair: &ContactPair, dt: f32) -> f32 {
        let manifolds = pair.solver_manifolds();
        let sides = bodies_of(manifolds);
        let Some([Some(first), Some(second)]) = sides.map(|sides| sides.map(|handle| self.bodies.get(handle))) else {
            return 0.0;
        };
        // A press pushes as hard as it is resisted.
        if first.is_kinematic() || second.is_kinematic() {
            return 0.0;
        }
        let (mut impulse, mut mass) = (0.0, 0.0);
        for found in manifolds.iter().filter(|found| !found.data.solver_contacts.is_empty()) {
            for point in found.points.iter().map(|point| &point.data).filter(|point| point.impulse > 0.0) {
                let ends = [(first, point.solver_dp1), (second, point.solver_dp2)];
                let moving = ends.into_iter().filter(|(body, _)| body.is_dynamic());
                let mobility: f32 = moving.map(|(body, arm)| mobility_at(body, arm, found.data.normal)).sum();
                (impulse, mass) = (impulse + point.impulse, mass + 1.0 / mobility);
            }
        }
        let spring = if first.is_fixed() || second.is_fixed() {
            SpringCoefficients::contact_static_defaults()
        } else {
            SpringCoefficients::<f32>::contact_defaults()
        };
        let stiffness = mass / f32::from(copies_in(manifolds)) * spring.angular_frequency().powi(2);
        let moving = sides.into_iter().flatten().filter(|&handle| self.bodies[handle].is_dynamic());
        let thickness = moving.map(|handle| self.tracks.of(handle).extent.thickness).fold(f32::MAX, f32::min);
        if impulse > 0.0 { impulse / dt / stiffness / allowed_give(thickness) } else { 0.0 }
    }

    /// How many copies a patch of the scenery needs, so that a force in newtons does not sink a body far enough for a backstop.
    pub fn copies_to_bear(&self, handle: RigidBodyHandle, force: f32) -> f32 {
        let frequency = SpringCoefficients::<f32>::contact_static_defaults().angular_frequency();
        // Off its middle, a point moves about half of its mass.
        let stiffness = 0.5 * self.bodies[handle].mass() * frequency * frequency;
        force / stiffness / (SUNK * self.tracks.of(handle).extent.thickness).max(LEAST_GIVE)
    }

    /// The awake bodies that may have extra substeps for this.
    pub(super) fn firm_bodies(&self) -> impl Iterator<Item = RigidBodyHandle> {
        let awake = self.has_firmed.then(|| self.islands.active_bodies());
        awake.into_iter().flatten().filter(|&handle| self.tracks.of(handle).copies > 1)
    }

    /// Given the usual substeps, and those that it is to have. Its jointed bodies keep their own, and are only stiff against the rest.
    fn set_copies(
        &mut self,
        island: &[RigidBodyHandle],
        copies: u8,
        [usual, substeps]: [usize; 2],
        refined: &mut Refined,
    ) {
        let own = |handle: &RigidBodyHandle| usual + self.bodies[*handle].additional_solver_iterations();
        let for_joints = island.iter().filter(|&&handle| self.is_jointed(handle)).map(own).fold(usual, usize::max);
        let change = [island.iter().map(own).fold(usual, usize::max), substeps.max(for_joints)];
        self.has_firmed |= copies > 1;
        for &handle in island {
            refined.note(handle, change);
            let is_loose = !self.is_jointed(handle);
            if is_loose || self.tracks.of(handle).copies > 1 {
                self.tracks.note_copies(handle, if is_loose { copies } else { 1 });
                refined.note_copies(handle, if is_loose { copies } else { 1 });
            }
            if is_loose {
                self.bodies[handle].set_additional_solver_iterations(substeps - usual);
            }
        }
    }
}

fn is_flat(pair: &ContactPair) -> bool {
    pair.solver_manifolds().iter().any(|found| lies_flat(found.points.iter().map(|point| point.dist.into())))
}

/// In metres, for a body of which this is half the least extent.
fn allowed_give(thickness: f32) -> f32 {
    (2.0 * thickness * GIVE).max(LEAST_GIVE)
}

/// Four for each at 60 Hz, with which a stack is as steady as any. With half of that, ten books buzz and walk.
fn substeps_for(copies: u8, dt: f32) -> usize {
    ((f32::from(copies) * dt * 240.0).round() as usize).next_multiple_of(4).min(256)
}
