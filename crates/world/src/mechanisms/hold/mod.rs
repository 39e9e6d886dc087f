//! Holds: a body's velocity set before each step so that it follows a target and still collides.

mod handle;
mod load;
mod saved;

use std::collections::BTreeMap;

use lunge_scene::{EntityDesc, Problem};
use serde::{Deserialize, Serialize};

pub use self::handle::{Hold, HoldRef};
use self::load::Load;
use super::joint::Joints;
use super::{HashFields, Mechanism};
use crate::body::description_or_static;
use crate::core::{Change, Core, Problems, State};
use crate::engine::{set_free_spin, set_free_velocity};
use crate::math::{self, Rotation, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, Error, ErrorCode, Quat, Result, Stored, Vec3};

/// Names a hold, from [`World::start_hold`](crate::World::start_hold).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HoldId(#[doc(hidden)] pub u32);

/// Where a hold takes its body, and how fast.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HoldTarget {
    /// Where the body's origin goes, in world metres.
    pub position: Vec3,
    /// The world rotation to take; with `None` the body turns freely.
    pub rotation: Option<Quat>,
    /// In m/s; 50 at first.
    pub max_speed: f32,
    /// The seconds in which it would close the gap; two ticks if `None`.
    pub arrive_time: Option<f32>,
    /// The entity whose death or script error ends the hold.
    pub holder: Option<EntityId>,
}

impl HoldTarget {
    /// A target at a world position, with the usual settings.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: None, max_speed: 50.0, arrive_time: None, holder: None }
    }
}

#[derive(Clone)]
pub(crate) struct HoldState {
    pub body: EntityId,
    holder: Option<EntityId>,
    position: Vector,
    rotation: Option<Rotation>,
    max_speed: f32,
    arrive_time: f32,
    /// What bears the bodies that are joined to it: a force in newtons against gravity, and a torque.
    lift: f32,
    counter_torque: Vector,
    /// Within a step: those bodies.
    load: Option<Load>,
}

impl HoldState {
    fn is_active(&self, core: &Core) -> bool {
        self.holder.is_none_or(|holder| core.state.entities.is_alive(holder))
    }

    /// It waits while its body is disabled or not dynamic.
    fn has_grip(&self, core: &Core) -> bool {
        core.is_dynamic(self.body) && !core.state.bodies[self.body].is_disabled
    }

    fn steer(&self, core: &mut Core) {
        if !self.has_grip(core) {
            return;
        }
        let body = &mut core.engine.bodies[core.state.bodies[self.body].handle];
        if let Some(rotation) = self.rotation {
            set_free_spin(body, math::turn_of(rotation * body.rotation().inverse()) / self.arrive_time);
        }
        let of_origin = math::at_most((self.position - body.translation()) / self.arrive_time, self.max_speed);
        set_free_velocity(body, of_origin + body.angvel().cross(body.center_of_mass() - body.translation()));
        core.wake(self.body);
    }

    pub fn is_valid(&self) -> bool {
        self.position.is_finite()
            && self.rotation.is_none_or(math::is_unit)
            && self.max_speed >= 0.0
            && self.arrive_time > 0.0
            && self.lift >= 0.0
            && self.counter_torque.is_finite()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Holds {
    all: BTreeMap<HoldId, HoldState>,
    last_id: u32,
}

impl Holds {
    pub fn start(&mut self, core: &mut Core, joints: &Joints, entity: EntityId, target: HoldTarget) -> Result<HoldId> {
        let no_body = || {
            Error::new(
                ErrorCode::Type,
                format!(
                    "cannot hold `{}`, which has no body; give it a rigidbody",
                    core.state.entities.path_of(entity)
                ),
            )
        };
        let body = core.state.entities.living(entity)?.body.ok_or_else(no_body)?;
        core.require_dynamic(body, "hold")?;
        let arrive_time =
            target.arrive_time.map_or(Ok(2.0 * core.dt()), |time| math::not_negative(time, "arriveTime"))?;
        let hold = HoldState {
            body,
            holder: target.holder,
            position: math::place(target.position, "a hold's position")?,
            rotation: target.rotation.map(math::unit_rotation).transpose()?,
            max_speed: math::not_negative(target.max_speed, "maxSpeed")?,
            // In less than a step it would overshoot.
            arrive_time: arrive_time.max(core.dt()),
            // What already hangs from it must not drop for a step.
            lift: joints.force_on(body),
            counter_torque: Vector::ZERO,
            load: None,
        };
        let used_up = || {
            Error::new(
                ErrorCode::WorldLimit,
                "this run has used up all 4 billion holds; keep one and move its position",
            )
        };
        self.last_id = self.last_id.checked_add(1).ok_or_else(used_up)?;
        let id = HoldId(self.last_id);
        if let Some(older) = core.state.bodies[body].hold {
            self.all.remove(&HoldId(older));
        }
        self.all.insert(id, hold);
        set_held(core, body, Some(id));
        core.wake(body);
        Ok(id)
    }

    fn release(&mut self, core: &mut Core, id: HoldId) {
        if let Some(hold) = self.all.remove(&id) {
            set_held(core, hold.body, None);
            core.wake(hold.body);
        }
    }

    pub fn release_those_of(&mut self, core: &mut Core, holder: EntityId) {
        let held: Vec<_> = self.all.iter().filter(|(_, hold)| hold.holder == Some(holder)).map(|(&id, _)| id).collect();
        for id in held {
            self.release(core, id);
        }
    }
}

/// A held body has no weight to sag under, and is swept so that it cannot be dragged through things.
fn set_held(core: &mut Core, id: EntityId, hold: Option<HoldId>) {
    let desc = description_or_static(core.state.entities[id].desc.rigidbody.as_deref());
    let body = &mut core.state.bodies[id];
    body.hold = hold.map(|hold| hold.0);
    let engine_body = &mut core.engine.bodies[body.handle];
    engine_body.set_gravity_scale(if hold.is_some() { 0.0 } else { desc.gravity_scale }, false);
    core.engine.set_ccd(body.handle, hold.is_some() || desc.ccd);
}

fn hold_on(core: &Core, body: EntityId) -> Option<HoldId> {
    core.state.bodies.get(body)?.hold.map(HoldId)
}

impl Mechanism for Holds {
    type Saved = saved::SavedHolds;

    /// No description has any.
    fn plan(_: &Core, _: &[EntityId], _: &mut Problems) -> Self {
        Self::default()
    }

    fn add(&mut self, _: &mut Core, _: Self) {}

    fn remove(&mut self, core: &mut Core, id: EntityId) {
        if let Some(hold) = hold_on(core, id) {
            self.all.remove(&hold);
        }
    }

    fn describe(&self, _: &Core, _: EntityId, _: &mut EntityDesc, _: bool) {}

    fn check(&self, _: &Core, _: &Change) -> Result<(), Problem> {
        Ok(())
    }

    fn follow(&mut self, core: &mut Core, change: &Change) {
        if change.shifted(core).any(|was| was.body == Some(was.id)) {
            self.all.retain(|_, hold| core.state.bodies.contains(hold.body));
        }
        for &id in change.renewed.iter().chain([&change.id]) {
            if let Some(hold) = hold_on(core, id) {
                set_held(core, id, Some(hold));
            }
        }
    }

    fn before_step(&mut self, core: &mut Core) {
        self.all.retain(|_, hold| {
            if hold.is_active(core) {
                hold.steer(core);
                return true;
            }
            set_held(core, hold.body, None);
            core.wake(hold.body);
            false
        });
    }

    fn hash(&self, core: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(hold) = hold_on(core, id) {
            fields.add("hold", self.all.get(&hold).map(saved::SavedHold::store));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        for (id, body) in state.bodies.iter() {
            let is_mutual = |hold| self.all.get(&HoldId(hold)).is_some_and(|hold| hold.body == id);
            require(body.hold.is_none_or(is_mutual), "a body")?;
        }
        for (&id, hold) in &self.all {
            let is_mutual = state.bodies.get(hold.body).is_some_and(|body| body.hold == Some(id.0));
            require(is_mutual && id.0 <= self.last_id && hold.is_valid(), "a hold")?;
        }
        Ok(())
    }

    fn after_loading(&mut self, core: &mut Core, is_exact: bool) {
        if !is_exact {
            for (&id, hold) in &self.all {
                set_held(core, hold.body, Some(id));
            }
        }
    }
}
