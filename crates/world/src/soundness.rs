//! Checks on a [`State`] that was read from a file: every link that the rest of the crate follows
//! without asking, and every number that rapier takes on trust.

use lunge_scene::Limits;

use crate::math::{FARTHEST, Pose, Rotation};
use crate::world::State;
use crate::{Counters, EntityId};

/// The error names what is wrong.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, what: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(what) }
}

pub(crate) fn is_unit(rotation: Rotation) -> bool {
    (rotation.length_squared() - 1.0).abs() < 0.1
}

pub(crate) fn is_pose(pose: Pose) -> bool {
    pose.translation.is_finite() && is_unit(pose.rotation)
}

/// `is_placed` says whether the file gives a body a pose.
pub(crate) fn check(state: &State, limits: &Limits, is_placed: impl Fn(EntityId) -> bool) -> Verdict {
    let meta = &state.meta;
    let in_limits =
        (1.0..=limits.tick_rate as f64).contains(&meta.tick_rate) && (1..=limits.substeps).contains(&meta.substeps);
    require(in_limits, "its tick rate or substeps")?;
    require(meta.gravity.iter().all(|part| part.abs() <= FARTHEST), "its gravity")?;
    require((1e-6..=1e12).contains(&meta.max_speed), "its top speed")?;
    require(state.layers.len() <= 32 && state.steps < 1 << 60, "its layers or its step count")?;
    let Counters { unwired_pushes, clamped_speeds, clamped_travels, extra_substeps } = state.counters;
    require((unwired_pushes | clamped_speeds | clamped_travels | extra_substeps) < 1 << 60, "its counters")?;
    state.check_entities(limits)?;
    state.check_bodies(is_placed)?;
    state.check_mechanisms()
}

impl State {
    fn check_entities(&self, limits: &Limits) -> Verdict {
        let living = self.entities.iter().filter(|(_, record)| record.alive).count();
        require(self.living == living, "the count of entities")?;
        for (id, record) in self.entities.iter() {
            let above = std::iter::successors(record.parent, |&above| self.entities.get(above)?.parent);
            let shallow = above.take(limits.nesting).count() < limits.nesting;
            require(id.raw() <= self.last_id && record.parent < Some(id) && shallow, "an entity's id or parent")?;
            let linked = record.parent.is_none_or(|parent| self.is_alive(parent))
                && record.body.is_none_or(|owner| self.bodies.contains(owner))
                && self.bodies.contains(id) == (record.body == Some(id));
            require(if record.alive { linked } else { !self.bodies.contains(id) }, "an entity's parent or body")?;
            require(!record.alive || is_pose(record.local), "an entity's pose")?;
            let substeps = record.desc.joint.as_ref().and_then(|joint| joint.substeps);
            require(substeps.is_none_or(|substeps| substeps <= limits.substeps), "a joint's substeps")?;
            record.desc.implausible_part().map_or(Ok(()), Err)?;
        }
        require(self.lingering.iter().all(|&(id, _)| !self.is_alive(id)), "a dead entity")?;
        require(self.listeners.keys().all(|&id| self.is_alive(id)), "a listener")
    }

    fn check_bodies(&self, is_placed: impl Fn(EntityId) -> bool) -> Verdict {
        for (id, body) in self.bodies.iter() {
            let held = body.hold.is_none_or(|hold| self.holds.get(&hold).is_some_and(|hold| hold.body == id));
            require(self.is_alive(id) && held && is_placed(id) && body.weight.is_sound(), "a body")?;
        }
        for (&id, hold) in &self.holds {
            let mutual = self.bodies.get(hold.body).is_some_and(|body| body.hold == Some(id));
            require(mutual && id.0 <= self.last_hold && hold.is_sound(), "a hold")?;
        }
        require(self.jumps.iter().all(|(&id, jump)| self.bodies.contains(id) && is_pose(jump.from)), "a jump")
    }

    fn check_mechanisms(&self) -> Verdict {
        let is_body = |id: EntityId| self.bodies.contains(id);
        let described = |id: EntityId| self.living_record(id).map(|record| &record.desc);
        for (&id, joint) in &self.joints {
            let linked = joint.broken || joint.bodies().all(is_body);
            require(described(id).is_some_and(|desc| desc.joint.is_some()) && linked && joint.is_sound(), "a joint")?;
        }
        for (&id, wheels) in &self.wheels {
            let is_wheel = |id| described(id).is_some_and(|desc| desc.wheel.is_some());
            require(is_body(id) && wheels.iter().all(|wheel| is_wheel(wheel.entity) && wheel.is_sound()), "a wheel")?;
        }
        require(self.vehicles.values().all(|vehicle| vehicle.is_sound()), "a vehicle")?;
        require(self.chains.iter().all(|(&id, chain)| self.is_alive(id) && chain.is_sound()), "a chain")?;
        require(self.characters.iter().all(|(&id, character)| is_body(id) && character.is_sound()), "a character")
    }
}
