//! Characters: kinematic walkers.
//!
//! Each sees a small world of its own, holding the colliders within reach where they will
//! be after the step. That keeps it fresh after a spawn or teleport, and lets platforms carry exactly.

mod slide;
mod step;
mod surroundings;
mod walk;

use std::collections::BTreeMap;

use super::{HashFields, Mechanism, debug_by_id};
use crate::body::SKIN;
use crate::core::{Core, Problems, State};
use crate::math::{self, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, Result, Stored, Vec3, stored};

#[derive(Clone, Copy, Default)]
pub(crate) struct CharacterState {
    /// The velocity asked for the next step.
    intent: Vector,
    /// The owner of the body that it stands on.
    ground: Option<EntityId>,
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

impl Character<'_> {
    /// Moves it at this velocity, in m/s, through the next step, as far as the world allows. Gravity is the caller's to add.
    pub fn move_at(&mut self, velocity: Vec3) -> Result<()> {
        let velocity = math::at_most(math::finite(velocity, "velocity")?, self.core.state.meta.max_speed);
        match self.characters.all.get_mut(&self.id) {
            Some(character) => character.intent = velocity,
            None => self.core.state.counters.unwired_pushes += 1,
        }
        Ok(())
    }

    /// Whether it ended the last step standing on something that it can climb.
    pub fn is_grounded(&self) -> bool {
        self.characters.all.get(&self.id).is_some_and(|character| character.ground.is_some())
    }

    /// How it really moved in the last step, in m/s, a platform's motion included.
    pub fn velocity(&self) -> Vec3 {
        math::from_glam(self.core.state.bodies.get(self.id).map_or(Vector::ZERO, |body| body.drive[0]))
    }
}

debug_by_id!(Character);

#[derive(Clone, Default)]
pub(crate) struct Characters {
    all: BTreeMap<EntityId, CharacterState>,
}

stored! {
    struct SavedCharacter for CharacterState {
        intent: [f32; 3],
        ground: Option<EntityId>,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct SavedCharacters for Characters {
        characters: BTreeMap<EntityId, SavedCharacter> = all,
    }
}

impl Characters {
    pub fn handle<'a>(&'a mut self, core: &'a mut Core, id: EntityId) -> Character<'a> {
        Character { core, characters: self, id }
    }

    fn give_skins(&self, core: &mut Core) {
        for &id in self.all.keys() {
            core.state.bodies[id].skin = SKIN;
        }
    }
}

impl Mechanism for Characters {
    type Saved = SavedCharacters;

    fn plan(core: &Core, ids: &[EntityId], _: &mut Problems) -> Self {
        let walkers = ids.iter().filter(|&&id| core.state.entities[id].desc.character.is_some());
        Self { all: walkers.map(|&id| (id, CharacterState::default())).collect() }
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        planned.give_skins(core);
        self.all.extend(planned.all);
    }

    fn remove(&mut self, _: &mut Core, id: EntityId) {
        self.all.remove(&id);
    }

    fn place_bodies(&mut self, core: &mut Core) {
        for (&id, character) in &mut self.all {
            *character = CharacterState { intent: Vector::ZERO, ground: step::move_character(core, id, *character) };
        }
    }

    fn hash(&self, _: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(character) = self.all.get(&id) {
            fields.add("character", SavedCharacter::store(character));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        require(
            self.all.iter().all(|(&id, character)| state.bodies.contains(id) && character.is_valid()),
            "a character",
        )
    }

    fn after_loading(&mut self, core: &mut Core, _: bool) {
        self.give_skins(core);
    }
}
