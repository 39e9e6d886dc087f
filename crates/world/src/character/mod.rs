//! Characters: kinematic walkers.
//!
//! Each sees a small world of its own, holding the colliders within reach where they will
//! be after the step. That keeps it fresh after a spawn or teleport, and lets platforms carry exactly.

mod slide;
mod surroundings;
mod walk;

use rapier3d::parry::bounding_volume::BoundingVolume;
use serde::{Deserialize, Serialize};

use self::surroundings::{Bump, Surroundings};
use self::walk::Walker;
use crate::engine::{FineContact, Tag};
use crate::math::{self, Vector};
use crate::pose::Moment;
use crate::{BodyKind, EntityId, Result, Space, Vec3, World};

/// The gap, in metres, that a character keeps around itself.
pub(crate) const SKIN: f32 = 0.01;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct CharacterState {
    /// The velocity asked for the next step.
    intent: Vector,
    /// The owner of the body that it stands on.
    ground: Option<EntityId>,
}

impl CharacterState {
    pub fn is_sound(&self) -> bool {
        self.intent.length() <= 2e12
    }
}

/// A handle to a character, from [`World::character`]. One that is gone ignores moves and reads as zeros.
#[derive(Debug)]
pub struct Character<'a> {
    world: &'a mut World,
    id: EntityId,
}

impl Character<'_> {
    /// Moves it at this velocity, in m/s, through the next step, as far as the world allows. Gravity is the caller's to add.
    pub fn move_at(&mut self, velocity: Vec3) -> Result<()> {
        let velocity = math::at_most(math::finite(velocity, "velocity")?, self.world.state.meta.max_speed);
        match self.world.state.characters.get_mut(&self.id) {
            Some(character) => character.intent = velocity,
            None => self.world.state.counters.unwired_pushes += 1,
        }
        Ok(())
    }

    /// Whether it ended the last step standing on something that it can climb.
    pub fn is_grounded(&self) -> bool {
        self.world.state.characters.get(&self.id).is_some_and(|character| character.ground.is_some())
    }

    /// How it really moved in the last step, in m/s, a platform's motion included.
    pub fn velocity(&self) -> Vec3 {
        math::outward(self.world.state.bodies.get(self.id).map_or(Vector::ZERO, |body| body.drive[0]))
    }
}

impl World {
    /// The character on an entity.
    pub fn character(&mut self, entity: EntityId) -> Character<'_> {
        Character { world: self, id: entity }
    }

    pub(crate) fn move_characters(&mut self) {
        for id in self.state.characters.keys().copied().collect::<Vec<_>>() {
            let ground = self.move_character(id, self.state.characters[&id]);
            self.state.characters.insert(id, CharacterState { intent: Vector::ZERO, ground });
        }
    }

    /// Returns what it ends up standing on.
    fn move_character(&mut self, id: EntityId, state: CharacterState) -> Option<EntityId> {
        let (record, dt) = (&self.state.entities[id], self.dt());
        let desc = record.desc.character?;
        let collider = record
            .colliders
            .iter()
            .map(|&handle| &self.engine.colliders[handle])
            .find(|collider| !collider.is_sensor())?;
        let (shape, start) = (collider.shape(), self.collider_pose(collider, Moment::Written));
        let (ride, walk) = (state.ground.map_or(Vector::ZERO, |ground| self.ride_on(ground, id)), state.intent * dt);
        let bounds = shape.compute_aabb(&start);
        let reach = ride.length() + 3.0 * walk.length() + desc.step_height + bounds.extents().max_element() / 2.0;
        let (own, around) = (Tag::of(collider)?, Surroundings::new(self, id, collider, bounds.loosened(reach))?);

        let walker = Walker { around: &around, desc };
        let (mut pose, mut bumps) = (start, Vec::new());
        if let Some(ground) = state.ground.filter(|_| ride != Vector::ZERO) {
            pose = Walker { around: &around.without(ground), desc }.slide(pose, ride, &mut bumps);
        }
        pose = around.free(pose);

        // What is lighter than the character is pushed, not climbed.
        let may_step_on = |tag: Tag| {
            let other = &self.state.bodies[tag.owner];
            other.kind != BodyKind::Dynamic
                || other.joints > 0
                || other.weight.mass >= self.state.bodies[id].weight.mass
        };
        let (stride, mut footing) = (walk.with_y(0.0), walker.footing(pose, 2.0 * SKIN));
        match footing.filter(|_| walk.y <= 0.0 && state.ground.is_some()) {
            Some(stood) if stride.length() > 1e-5 => {
                (pose, footing) = walker.walk(stood, stride, may_step_on, &mut bumps)
            }
            Some(stood) if walk.y < 0.0 && pose.translation.y - stood.pose.translation.y > 0.4 * SKIN => {
                pose = stood.pose
            }
            Some(_) => {}
            None => {
                let before = pose.translation.y;
                pose = walker.slide(pose, walk, &mut bumps);
                let is_leaving = walk.y > 0.0 && pose.translation.y > before;
                footing = walker.footing(pose, SKIN).filter(|_| !is_leaving);
            }
        }
        let ground = footing.map(|footing| footing.collider.owner);
        drop(around);
        bumps.iter().for_each(|bump| self.shove(own, state.intent, bump));
        if pose.translation != start.translation && pose.translation.is_finite() {
            self.place_body(id, self.written_pose(id).append_translation(pose.translation - start.translation), false);
        }
        ground
    }

    /// How far the ground will carry the character in this step.
    fn ride_on(&self, ground: EntityId, id: EntityId) -> Vector {
        let at = self.written_pose(id).translation;
        match self.state.bodies.get(ground).map(|body| (body.kind, body.driving)) {
            Some((BodyKind::Kinematic, true)) => {
                self.written_pose(ground) * self.pose_at(ground, Moment::Actual).inverse_transform_point(at) - at
            }
            Some((BodyKind::Dynamic, _)) => self.velocity_at(ground, at) * self.dt(),
            _ => Vector::ZERO,
        }
    }

    /// Walking into a dynamic body shares the character's momentum with it, along the ground.
    fn shove(&mut self, own: Tag, intent: Vector, bump: &Bump) {
        let (into, other) = (-bump.normal.with_y(0.0), bump.collider.owner);
        if self.state.bodies[other].kind != BodyKind::Dynamic || into.length() < 0.5 {
            return;
        }
        let into = into.normalize();
        let speed = (intent - self.motion_of(&self.state.bodies[other])[0]).dot(into);
        let [own_mass, other_mass] = [own.owner, other].map(|id| self.state.bodies[id].weight.mass);
        let impulse = speed * own_mass * (other_mass / (own_mass + other_mass));
        // It can only be refused for overflowing, and then there is nothing sensible to give.
        if speed > 0.0 && self.body(other).apply_impulse(math::outward(into * impulse), None, Space::World).is_ok() {
            let contact = FineContact { own, other: bump.collider, point: bump.point, normal: -into, impulse, speed };
            self.engine.fine_contacts.extend([contact, contact.reversed()]);
        }
    }
}
