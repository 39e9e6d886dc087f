//! How a character is moved by what it stands on, or is about to.

use super::CharacterState;
use super::fall::{expected_travel, is_falling};
use super::surroundings::{Bump, Surroundings, is_litter};
use super::walk::Walker;
use crate::core::Core;
use crate::engine::{ColliderKey, Moment, Surface};
use crate::math::{Pose, Vector, to_glam};
use crate::{BodyKind, EntityId, Hit};

/// In metres. A greater difference comes from an impact, which a rider that was not yet aboard had no part in.
const MOST_CORRECTION: f32 = 0.05;

/// What bears a character in one step.
pub(super) struct Ride {
    /// What it stood on as the step began, and how far that will carry it.
    ground: Option<EntityId>,
    pub carried: Vector,
    /// The dynamic body that it stands on or lands on, and how far that is expected to go. `carried` also makes up for the last step.
    bearer: Option<(EntityId, Vector)>,
}

impl Ride {
    pub fn of(core: &Core, id: EntityId, state: &CharacterState) -> Self {
        let (ground, feet) = (state.ground, underfoot(core, id, state.footing));
        match ground.filter(|&ground| core.is_dynamic(ground) && !is_litter(core, ground, id)) {
            Some(body) => {
                let travel = expected_travel(core, body, feet);
                Self { ground, carried: travel + correction(core, body, feet), bearer: Some((body, travel)) }
            }
            None => {
                let carried = ground.map_or(Vector::ZERO, |ground| carried_by_kinematic(core, ground, id));
                Self { ground, carried, bearer: None }
            }
        }
    }

    /// For a character in the air: looks for a moving body that it will land on.
    pub fn find_landing(&mut self, core: &Core, walker: &Walker, pose: Pose, feet: Vector, walk: Vector) {
        let travel_of = |body: EntityId| core.velocity_at(body, feet) * core.dt();
        // A joint may stop a falling body in this step, and the character must not then be past its middle.
        let is_safe = |&(body, travel): &(EntityId, Vector)| {
            let body = &core.state.bodies[body];
            body.joints == 0 || -travel.y < 0.75 * core.engine.tracks.of(body.handle).extent.thickness
        };
        let landing = walker.landing(pose, walk, travel_of);
        self.bearer = landing.map(|body| (body, expected_travel(core, body, feet))).filter(is_safe);
    }

    /// The dynamic body that it stood on as the step began.
    pub fn carrier(&self) -> Option<EntityId> {
        self.ground.and(self.bearer).map(|(body, _)| body)
    }

    /// The dynamic body that it is coming down on.
    pub fn landing(&self) -> Option<EntityId> {
        self.bearer.filter(|_| self.ground.is_none()).map(|(body, _)| body)
    }

    /// Puts the bearer where it is expected to be after the step.
    pub fn advance(&self, around: &mut Surroundings) {
        if let Some((body, travel)) = self.bearer {
            around.advance(body, travel);
        }
    }

    /// Moves loose bodies as far as they go along with it, on a conveyor too. Seen where they were, crates that its ground brings
    /// towards it would be walked into, and pushed whatever their mass.
    pub fn advance_cargo(&self, core: &Core, around: &mut Surroundings, conveyed: Vector) {
        let (way, most) = (self.carried + conveyed).with_y(0.0).normalize_and_length();
        let cargo = around.loose_bodies().filter(|&body| most > 0.0 && Some(body) != self.ground);
        for body in cargo.collect::<Vec<_>>() {
            let travel = core.motion_of(&core.state.bodies[body])[0].dot(way) * core.dt();
            around.advance(body, way * travel.max(0.0).min(most));
        }
    }

    /// Where it takes the character. Call after [`Ride::advance`].
    pub fn carry(&self, walker: &Walker, mut pose: Pose, bumps: &mut Vec<Bump>) -> Pose {
        let around = walker.around;
        if let Some(ground) = self.ground.filter(|_| self.carried != Vector::ZERO) {
            pose = Walker { around: &around.without(ground), ..*walker }.slide(pose, self.carried, bumps);
        }
        let Some((body, travel)) = self.bearer else { return pose };
        // Nothing else parts the two, if it did not go where it was expected to.
        let out = match self.ground {
            Some(_) => around.part_of(body).clear_of(BodyKind::Dynamic, pose).translation - pose.translation,
            None => around.part_of(body).swept(pose, -travel),
        };
        Walker { around: &around.without(body), ..*walker }.slide(pose, out, bumps)
    }
}

/// The level part of the velocity of a conveyor underfoot. Walking at that follows its slope.
pub(super) fn conveyed(core: &Core, state: &CharacterState) -> Vector {
    let velocity = state.footing.and_then(|hit| {
        let collider = core.collider_at(ColliderKey { owner: hit.entity, part: hit.part, index: hit.collider })?;
        Some(Surface::of(&core.state.entities, collider, collider.position().rotation).velocity(to_glam(hit.normal)))
    });
    crate::math::at_most(velocity.unwrap_or_default().with_y(0.0), core.state.meta.max_speed)
}

fn underfoot(core: &Core, id: EntityId, footing: Option<Hit>) -> Vector {
    let at = core.written_pose(id).translation;
    footing.map_or(at, |footing| at.with_y(footing.point.y))
}

/// How far a driven body will carry the character in this step, less what that has been taken along already, as its child
/// or a child of what moved both.
fn carried_by_kinematic(core: &Core, ground: EntityId, id: EntityId) -> Vector {
    if !core.state.bodies.get(ground).is_some_and(|body| body.kind == BodyKind::Kinematic && body.driving) {
        return Vector::ZERO;
    }
    let carry = |point| core.written_pose(ground) * core.pose_at(ground, Moment::Actual).inverse_transform_point(point);
    let [before, at] = [Moment::Actual, Moment::Written].map(|moment| core.pose_at(id, moment).translation);
    let is_driven = |above: EntityId| core.state.bodies.get(above).is_some_and(|body| body.driving);
    let was_taken =
        core.state.entities.lineage(id).skip(1).any(is_driven) || (at != before && at.distance(carry(before)) < 1e-3);
    carry(if was_taken { before } else { at }) - at
}

/// How much further the body took a point in the last step than its velocity said. Going by that alone would add up every
/// difference between the two, and a load on taut ropes has some velocity while it stays where it is.
fn correction(core: &Core, ground: EntityId, at: Vector) -> Vector {
    let (handle, last_step) = (core.state.bodies[ground].handle, core.state.steps - 1);
    let Some(start) = core.engine.tracks.start_of(handle, last_step) else { return Vector::ZERO };
    let (body, [velocity, spin]) = (&core.engine.bodies[handle], core.engine.tracks.of(handle).motion(last_step));
    let expected = (velocity + spin.cross(at - body.center_of_mass())) * core.dt();
    let surplus = body.position() * start.inverse_transform_point(at) - at - expected;
    // A fall that was cut short was foreseen, or else the character is now pushed out of the body.
    let has_landed = is_falling(expected) && is_falling(-surplus);
    crate::math::at_most(if has_landed { surplus.with_y(0.0) } else { surplus }, MOST_CORRECTION)
}
