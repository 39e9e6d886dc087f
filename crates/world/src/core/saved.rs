//! The core in a save. Every link that the crate follows without asking is checked as it is read, and every
//! number that rapier takes on trust.

use std::collections::BTreeMap;

use lunge_scene::{Limits, Meta};
use rapier3d::prelude::RigidBody;
use serde::{Deserialize, Serialize};

use super::{Counters, Jump, State};
use crate::body::SavedBody;
use crate::engine::{Moment, body_pose};
use crate::entity::{Entities, Layers, SavedEntity};
use crate::math::{FARTHEST, Vector, is_pose};
use crate::stored::{StoredPose, Validity, require};
use crate::{EntityId, IdMap, Stored, stored};

stored! {
    #[derive(Default)]
    #[serde(default)]
    struct SavedCounters for Counters {
        unwired_pushes: u64,
        clamped_speeds: u64,
        clamped_travels: u64,
        extra_substeps: u64,
    }
}

stored! {
    struct SavedJump for Jump {
        from: StoredPose,
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedCore {
    meta: Meta,
    steps: u64,
    last_id: u32,
    counters: SavedCounters,
    layers: Vec<String>,
    entities: Vec<(EntityId, SavedEntity)>,
    living: usize,
    lingering: Vec<(EntityId, u64)>,
    destroyed: Vec<EntityId>,
    bodies: Vec<(EntityId, SavedBody)>,
    pushed: Vec<EntityId>,
    driving: Vec<EntityId>,
    driven: Vec<EntityId>,
    ignored: Vec<(EntityId, EntityId)>,
    jumps: BTreeMap<EntityId, SavedJump>,
    unweighed: BTreeMap<EntityId, bool>,
    let_go: BTreeMap<EntityId, [[f32; 3]; 2]>,
}

impl Stored<State> for SavedCore {
    fn store(state: &State) -> Self {
        let State {
            meta,
            steps,
            counters,
            layers,
            entities,
            bodies,
            pushed,
            driving,
            driven,
            ignored,
            jumps,
            unweighed,
            let_go,
        } = state;
        let Entities { records, last_id, living, recently_destroyed, destroyed, lookup: _, first_staged: _ } = entities;
        Self {
            meta: meta.clone(),
            steps: *steps,
            last_id: *last_id,
            counters: Stored::store(counters),
            layers: layers.names.clone(),
            entities: Stored::<IdMap<_>>::store(records),
            living: *living,
            lingering: recently_destroyed.clone(),
            destroyed: destroyed.clone(),
            bodies: Stored::store(bodies),
            pushed: pushed.clone(),
            driving: driving.clone(),
            driven: driven.clone(),
            ignored: Stored::store(ignored),
            jumps: Stored::store(jumps),
            unweighed: unweighed.clone(),
            let_go: Stored::store(let_go),
        }
    }

    fn restore(self) -> State {
        State {
            meta: self.meta,
            steps: self.steps,
            counters: self.counters.restore(),
            layers: Layers::named(self.layers),
            entities: Entities {
                first_staged: None,
                records: Stored::<IdMap<_>>::restore(self.entities).into(),
                last_id: self.last_id,
                living: self.living,
                recently_destroyed: self.lingering,
                destroyed: self.destroyed,
                lookup: Default::default(),
            },
            bodies: self.bodies.restore(),
            pushed: self.pushed,
            driving: self.driving,
            driven: self.driven,
            ignored: self.ignored.restore(),
            jumps: self.jumps.restore(),
            unweighed: self.unweighed,
            let_go: self.let_go.restore(),
        }
    }
}

/// What a body needs of the engine's state to be built anew.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedMotion {
    pub(super) pose: StoredPose,
    /// Where a kinematic body is being driven to.
    pub(super) target: StoredPose,
    pub(super) velocity: [f32; 3],
    pub(super) spin: [f32; 3],
    pub(super) asleep: bool,
}

impl SavedMotion {
    pub fn of(body: &RigidBody) -> Self {
        let moves = body.is_dynamic();
        Self {
            pose: Stored::store(body.position()),
            target: Stored::store(body_pose(body, Moment::Written)),
            velocity: if moves { body.linvel() } else { Vector::ZERO }.into(),
            spin: if moves { body.angvel() } else { Vector::ZERO }.into(),
            asleep: moves && body.is_sleeping(),
        }
    }
}

impl State {
    /// Checks what was read from a save, and rebuilds what that leaves out.
    pub fn after_loading(&mut self, motions: &BTreeMap<EntityId, SavedMotion>, limits: &Limits) -> Validity {
        let meta = &self.meta;
        let in_limits =
            (1.0..=limits.tick_rate as f64).contains(&meta.tick_rate) && (1..=limits.substeps).contains(&meta.substeps);
        require(in_limits, "its tick rate or substeps")?;
        require(meta.gravity.iter().all(|part| part.abs() <= FARTHEST), "its gravity")?;
        require((1e-6..=1e12).contains(&meta.max_speed), "its top speed")?;
        require(self.layers.names.len() <= 32 && self.steps < 1 << 60, "its layers or its step count")?;
        let Counters { unwired_pushes, clamped_speeds, clamped_travels, extra_substeps } = self.counters;
        require((unwired_pushes | clamped_speeds | clamped_travels | extra_substeps) < 1 << 60, "its counters")?;
        self.entities.after_loading(limits)?;

        let has_owner = |owner| self.entities.is_alive(owner);
        require(self.entities.all_living().all(|(_, record)| record.body.is_none_or(has_owner)), "an entity's body")?;
        for (id, record) in self.entities.all_living() {
            let is_linked = record.body == self.entities.standing(id, &record.desc, record.parent).0
                && record.body.is_none_or(|owner| self.bodies.contains(owner))
                && self.bodies.contains(id) == (record.body == Some(id));
            require(is_linked, "an entity's body")?;
        }
        let is_placed = |motion: &SavedMotion| is_pose(motion.pose.restore()) && is_pose(motion.target.restore());
        for (id, body) in self.bodies.iter() {
            let is_valid = self.entities.is_alive(id) && motions.get(&id).is_some_and(is_placed);
            require(is_valid && body.mass_props.is_valid(), "a body")?;
        }
        for id in self.bodies.ids() {
            self.bodies[id].is_disabled = !self.entities.is_active(id);
        }
        require(self.jumps.iter().all(|(&id, jump)| self.bodies.contains(id) && is_pose(jump.from)), "a jump")
    }
}
