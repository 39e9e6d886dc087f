//! Characters: kinematic walkers.
//!
//! Each sees a small world of its own, holding the colliders within reach where they will
//! be after the step. That keeps it fresh after a spawn or teleport, and lets platforms carry exactly.

mod bumps;
mod fall;
mod ride;
mod slide;
mod step;
mod surroundings;
mod walk;

use std::collections::BTreeMap;

use lunge_scene::{EntityDesc, Problem};

use super::{HashFields, Mechanism, debug_by_id, file};
use crate::body::SKIN;
use crate::core::{Change, Core, Problems, State, Tread};
use crate::math::{self, Vector};
use crate::query::SavedHit;
use crate::readings::readings;
use crate::stored::{Validity, require};
use crate::{About, EntityId, Hit, Result, Vec3, stored};

#[derive(Clone, Copy, Default)]
pub(crate) struct CharacterState {
    /// The velocity asked for the next step.
    intent: Vector,
    /// The owner of the body that it stands on.
    ground: Option<EntityId>,
    /// Where on that. A save may not say.
    footing: Option<Hit>,
    /// Its colliders have changed since the last step, so it may be deep in what it stands on.
    is_reshaped: bool,
}

impl CharacterState {
    pub fn is_valid(&self) -> bool {
        self.intent.length() <= 2e12
    }
}

/// A handle to a character, from [`World::character`](crate::World::character). One that is gone ignores moves and reads as zeros.
pub struct Character<'a> {
    core: &'a mut Core,
    characters: &'a mut Characters,
    id: EntityId,
}

/// The readings of a [`Character`], from [`World::character_ref`](crate::World::character_ref).
pub struct CharacterRef<'a> {
    core: &'a Core,
    characters: &'a Characters,
    id: EntityId,
}

readings! {
    impl Character, CharacterRef {
        /// Whether it ended the last step standing on something that it can climb.
        pub fn is_grounded(&self) -> bool {
            self.characters.all.get(&self.id).is_some_and(|character| character.ground.is_some())
        }

        /// What it stands on, as of the last step. The hit's `distance` is 0.
        pub fn ground(&self) -> Option<Hit> {
            self.characters.all.get(&self.id)?.footing
        }

        /// How it really moved in the last step, in m/s, a platform's motion included.
        pub fn velocity(&self) -> Vec3 {
            math::from_glam(self.core.state.bodies.get(self.id).map_or(Vector::ZERO, |body| body.drive[0]))
        }
    }
}

impl Character<'_> {
    /// Moves it at this velocity, in m/s, through the next step, as far as the world allows. Gravity is the caller's to add.
    pub fn move_at(&mut self, velocity: Vec3) -> Result<()> {
        let velocity =
            math::at_most(math::finite(velocity, "velocity").about(self.id)?, self.core.state.meta.max_speed);
        match self.characters.all.get_mut(&self.id) {
            Some(character) => character.intent = velocity,
            None => self.core.state.counters.unwired_pushes += 1,
        }
        Ok(())
    }
}

debug_by_id!(Character, CharacterRef);

#[derive(Clone, Default)]
pub(crate) struct Characters {
    all: BTreeMap<EntityId, CharacterState>,
    waiting: BTreeMap<EntityId, CharacterState>,
}

stored! {
    struct SavedCharacter for CharacterState {
        intent: [f32; 3],
        ground: Option<EntityId>,
        #[serde(default)]
        footing: Option<SavedHit>,
        #[serde(default)]
        is_reshaped: bool,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct SavedCharacters for Characters {
        characters: BTreeMap<EntityId, SavedCharacter> = all,
        waiting_characters: BTreeMap<EntityId, SavedCharacter> = waiting,
    }
}

impl Characters {
    pub fn handle<'a>(&'a mut self, core: &'a mut Core, id: EntityId) -> Character<'a> {
        Character { core, characters: self, id }
    }

    pub fn handle_ref<'a>(&'a self, core: &'a Core, id: EntityId) -> CharacterRef<'a> {
        CharacterRef { core, characters: self, id }
    }

    fn give_skins(&self, core: &mut Core) {
        for &id in self.all.keys().chain(self.waiting.keys()) {
            core.state.bodies[id].skin = SKIN;
        }
    }
}

/// Refuses a solid collider on a character that it could not sweep.
fn check_part(core: &Core, id: EntityId) -> Result<(), Problem> {
    let entities = &core.state.entities;
    let concave = entities[id].desc.colliders.iter().find(|collider| !collider.sensor && !collider.shape.is_convex());
    match concave.filter(|_| entities[id].body.is_some_and(|owner| entities[owner].desc.character.is_some())) {
        Some(collider) => {
            let why =
                format!("a character cannot carry a solid {}; use a hull, or make it a sensor", collider.shape.noun());
            Err(entities.problem_with(id, "collider", why))
        }
        None => Ok(()),
    }
}

impl Mechanism for Characters {
    type Saved = SavedCharacters;

    fn plan(core: &Core, ids: &[EntityId], problems: &mut Problems) -> Self {
        for &id in ids {
            problems.keep(check_part(core, id));
        }
        let walkers = ids.iter().filter(|&&id| core.state.entities[id].desc.character.is_some());
        Self { all: walkers.map(|&id| (id, CharacterState::default())).collect(), ..Self::default() }
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        planned.give_skins(core);
        for (id, character) in planned.all {
            file(core, [&mut self.all, &mut self.waiting], id, character);
        }
    }

    fn remove(&mut self, _: &mut Core, id: EntityId) {
        self.all.remove(&id);
        self.waiting.remove(&id);
    }

    fn describe(&self, _: &Core, _: EntityId, _: &mut EntityDesc, _: bool) {}

    fn check(&self, core: &Core, change: &Change) -> Result<(), Problem> {
        let is_new = core.state.entities[change.id].desc.character.is_some() && change.before.character.is_none();
        let below = if is_new { core.subtree(change.id) } else { Default::default() };
        let moved = change.shifted(core).map(|was| was.id).chain(change.refits.then_some(change.id));
        moved.chain(below).try_for_each(|id| check_part(core, id))
    }

    fn follow(&mut self, core: &mut Core, change: &Change) {
        for was in &change.parts {
            let old = self.all.remove(&was.id).or_else(|| self.waiting.remove(&was.id));
            let walks = core.state.entities[was.id].desc.character.is_some();
            if let Some(body) = core.state.bodies.get_mut(was.id) {
                body.skin = if walks { SKIN } else { 0.0 };
            }
            if walks {
                let mut character = old.filter(|_| was.is_active).unwrap_or_default();
                character.is_reshaped |= was.id == change.id && change.refits;
                file(core, [&mut self.all, &mut self.waiting], was.id, character);
            }
        }
    }

    fn place_bodies(&mut self, core: &mut Core) {
        core.scratch.treads.clear();
        core.scratch.riders.clear();
        for (&id, character) in &mut self.all {
            let footing = step::move_character(core, id, *character);
            if let Some((before, after)) = character.footing.zip(footing) {
                let height = before.point.y.max(after.point.y);
                core.scratch.treads.push(Tread { character: id, ground: before.entity, height });
            }
            *character = CharacterState { ground: footing.map(|hit| hit.entity), footing, ..CharacterState::default() };
        }
    }

    fn hash(&self, _: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(character) = self.all.get(&id) {
            fields.add("character", (character.intent.to_array(), character.ground));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        require(
            self.all
                .iter()
                .chain(&self.waiting)
                .all(|(&id, character)| state.bodies.contains(id) && character.is_valid()),
            "a character",
        )
    }

    fn after_loading(&mut self, core: &mut Core, _: bool) {
        self.give_skins(core);
    }
}
