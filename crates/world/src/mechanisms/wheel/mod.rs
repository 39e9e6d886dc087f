//! Ray-cast wheels, and the vehicle that shares its controls among them.

mod ballast;
mod handles;
mod roll;
mod saved;
mod tyre;
mod vehicle;

use std::collections::BTreeMap;

use lunge_scene::{EntityDesc, Problem, WheelDesc};

use super::{HashFields, Mechanism};
use crate::core::{Change, Core, Problems, State};
use crate::draw::{DebugLine, LineKind};
use crate::engine::Moment;
use crate::math::{self, Pose, Rotation, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, Hit, Stored};

pub use handles::{Vehicle, VehicleRef, Wheel, WheelRef};
use vehicle::VehicleState;

#[derive(Clone)]
pub(crate) struct WheelState {
    pub entity: EntityId,
    /// Its parts of the vehicle's motor torque, brake torque and steering angle.
    shares: [f32; 3],
    motor_torque: f32,
    brake_torque: f32,
    steer_angle: f32,
    grip: f32,
    /// In rad/s, positive rolling forward.
    spin: f32,
    /// How far it has turned, for drawing.
    roll: f32,
    suspension_length: f32,
    pub contact: Option<Hit>,
    /// Where the ground's body was, to notice it move under a sleeping car.
    ground_pose: Option<(Vector, Rotation)>,
    /// Over the last step along the normal, forwards and to the right, in N·s.
    impulses: [f32; 3],
    /// Of the hub over the ground, forwards and to the right.
    ground_speed: [f32; 2],
    /// How far a tyre that should be still has crept, forwards and to the right.
    creep: [f32; 2],
    /// In newtons, for the next step.
    strut_force: f32,
    /// Of its force in the last step, by the body that it stood on. What lay under that bore the rest.
    share_borne: f32,
}

impl WheelState {
    pub fn plan(core: &Core, id: EntityId, desc: &WheelDesc) -> Result<(EntityId, WheelState), Problem> {
        let why = "a wheel needs a body above it: make it a child of an entity with a `rigidbody`, and give it none of its own";
        let body = core.state.entities[id]
            .body
            .filter(|&owner| owner != id)
            .ok_or_else(|| core.state.entities.problem_with(id, "wheel", why))?;
        // A body that starts out moving starts with its wheels rolling.
        let at_first =
            core.state.entities[body].desc.rigidbody.as_ref().map_or(Vector::ZERO, |body| math::to_glam(body.velocity));
        let velocity = core.state.bodies.get(body).map_or(at_first, |body| core.motion_of(body)[0]);
        let speed = velocity.dot(core.written_pose(id).rotation * Vector::NEG_Z);
        let wheel = WheelState {
            entity: id,
            shares: [0.0; 3],
            motor_torque: 0.0,
            brake_torque: 0.0,
            steer_angle: 0.0,
            grip: desc.grip,
            spin: speed / desc.radius,
            roll: 0.0,
            suspension_length: desc.rest_length,
            contact: None,
            ground_pose: None,
            impulses: [0.0; 3],
            ground_speed: [speed, 0.0],
            creep: [0.0; 2],
            strut_force: 0.0,
            share_borne: 0.0,
        };
        Ok((body, wheel))
    }

    pub fn is_valid(&self) -> bool {
        self.strut_force.is_finite()
            && self.brake_torque >= 0.0
            && self.grip >= 0.0
            && self.shares.iter().all(|&share| share >= 0.0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Wheels {
    /// In creation order, for each body that has any.
    by_body: BTreeMap<EntityId, Vec<WheelState>>,
    /// Those that are not active, by their own entities.
    waiting: BTreeMap<EntityId, WheelState>,
    vehicles: BTreeMap<EntityId, VehicleState>,
    /// Within a step: the decks that rapier takes to be heavier than they are.
    ballasted: Vec<EntityId>,
}

impl Wheels {
    /// The entities of the wheels on a body.
    pub fn on(&self, body: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_body.get(&body).into_iter().flatten().map(|wheel| wheel.entity)
    }

    fn get(&self, core: &Core, id: EntityId) -> Option<&WheelState> {
        let rolling = || self.by_body.get(&core.state.entities.get(id)?.body?)?.iter().find(|wheel| wheel.entity == id);
        rolling().or_else(|| self.waiting.get(&id))
    }

    fn get_mut(&mut self, core: &Core, id: EntityId) -> Option<&mut WheelState> {
        let wheels = self.by_body.get_mut(&core.state.entities.get(id)?.body?);
        wheels.into_iter().flatten().find(|wheel| wheel.entity == id).or_else(|| self.waiting.get_mut(&id))
    }

    /// Takes a wheel off the body that it was on.
    fn take(&mut self, core: &mut Core, id: EntityId, body: Option<EntityId>) -> Option<WheelState> {
        self.waiting.remove(&id).or_else(|| {
            let (body, wheels) = (body?, self.by_body.get_mut(&body?)?);
            let wheel = wheels.remove(wheels.iter().position(|wheel| wheel.entity == id)?);
            note_wheels(core, body, wheels);
            if wheels.is_empty() {
                self.by_body.remove(&body);
            }
            core.wake(body);
            Some(wheel)
        })
    }

    /// Puts a wheel on the body that it rides on, with its share of that one's vehicle.
    fn put(&mut self, core: &mut Core, mut wheel: WheelState) {
        let Some(body) = core.state.entities[wheel.entity].body else { return };
        wheel.shares = vehicle::shares_of(core, body, wheel.entity);
        if !core.state.entities.is_active(wheel.entity) {
            self.waiting
                .insert(wheel.entity, WheelState { contact: None, impulses: [0.0; 3], strut_force: 0.0, ..wheel });
            return;
        }
        let wheels = self.by_body.entry(body).or_default();
        core.add_work(wheels.len() / 8);
        wheels.insert(wheels.partition_point(|other| other.entity < wheel.entity), wheel);
        note_wheels(core, body, wheels);
        core.wake(body);
    }

    /// The hub in the frame of the wheel's entity: lowered, steered and rolled.
    pub fn hub_of(&self, core: &Core, id: EntityId) -> Option<Pose> {
        let body = core.state.entities.get(id).filter(|record| record.desc.wheel.is_some())?.body?;
        let wheel = self.by_body.get(&body)?.iter().find(|wheel| wheel.entity == id)?;
        let steer = wheel.controls(self.vehicles.get(&body).copied().unwrap_or_default()).steer;
        let turned = Rotation::from_rotation_y(steer) * Rotation::from_rotation_x(-wheel.roll);
        Some(Pose::from_parts(Vector::NEG_Y * wheel.suspension_length, turned))
    }
}

/// Tells a body what the core needs to know of its wheels.
fn note_wheels(core: &mut Core, body: EntityId, wheels: &[WheelState]) {
    let Some(body) = core.state.bodies.get_mut(body) else { return };
    body.wheels = wheels.len() as u32;
    body.rests_on_wheels = wheels.iter().any(|wheel| wheel.contact.is_some());
}

impl Mechanism for Wheels {
    type Saved = saved::SavedWheels;

    fn plan(core: &Core, ids: &[EntityId], problems: &mut Problems) -> Self {
        let mut planned = Self::default();
        for &id in ids {
            if let Some(desc) = &core.state.entities[id].desc.wheel
                && let Some((body, wheel)) = problems.keep(WheelState::plan(core, id, desc))
            {
                planned.by_body.entry(body).or_default().push(wheel);
            }
        }
        for &id in ids {
            if let Some(desc) = &core.state.entities[id].desc.vehicle {
                problems.keep(vehicle::check(core, id, desc, None));
                planned.vehicles.insert(id, VehicleState::default());
            }
        }
        planned
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        for (id, state) in planned.vehicles {
            vehicle::name_wheels_by_id(core, id);
            self.vehicles.insert(id, state);
        }
        for wheel in planned.by_body.into_values().flatten() {
            self.put(core, wheel);
        }
    }

    fn remove(&mut self, core: &mut Core, id: EntityId) {
        self.vehicles.remove(&id);
        self.by_body.remove(&id);
        let record = &core.state.entities[id];
        if record.desc.wheel.is_some() {
            self.take(core, id, record.body);
        }
    }

    fn describe(&self, core: &Core, id: EntityId, desc: &mut EntityDesc, is_copy: bool) {
        if let Some(desc) = &mut desc.wheel {
            desc.grip = self.get(core, id).map_or(desc.grip, |wheel| wheel.grip.min(1e6));
        }
        if let Some(desc) = desc.vehicle.as_mut().filter(|_| is_copy) {
            vehicle::forget_lost_wheels(core, id, desc);
        }
    }

    fn check(&self, core: &Core, change: &Change) -> Result<(), Problem> {
        for was in &change.parts {
            if let Some(desc) = &core.state.entities[was.id].desc.wheel {
                WheelState::plan(core, was.id, desc)?;
            }
        }
        let desc = core.state.entities[change.id].desc.vehicle.as_deref();
        desc.map_or(Ok(()), |desc| vehicle::check(core, change.id, desc, change.before.vehicle.as_deref()))
    }

    fn follow(&mut self, core: &mut Core, change: &Change) {
        let (id, desc) = (change.id, core.state.entities[change.id].desc.clone());
        if desc.vehicle != change.before.vehicle {
            let controls = self.vehicles.remove(&id).unwrap_or_default();
            self.vehicles.extend(desc.vehicle.as_ref().map(|_| (id, controls)));
            vehicle::name_wheels_by_id(core, id);
            for wheel in self.by_body.get_mut(&id).into_iter().flatten() {
                wheel.shares = vehicle::shares_of(core, id, wheel.entity);
            }
            core.wake(id);
        }
        for was in &change.parts {
            let (desc, is_changed) = (core.state.entities[was.id].desc.clone(), was.id == id);
            let had_one = if is_changed { change.before.wheel.is_some() } else { desc.wheel.is_some() };
            let old = had_one.then(|| self.take(core, was.id, was.body)).flatten();
            if let Some(desc) = &desc.wheel
                && let Some(wheel) = old.or_else(|| Some(WheelState::plan(core, was.id, desc).ok()?.1))
            {
                self.put(core, WheelState { grip: if is_changed { desc.grip } else { wheel.grip }, ..wheel });
            }
        }
        // Rapier does not know what a parked car stands on.
        if change.refits || !change.renewed.is_empty() {
            let is_changed = |hit: Hit| hit.part == id || change.renewed.contains(&hit.entity);
            let stands_on_it = |wheels: &[WheelState]| wheels.iter().any(|wheel| wheel.contact.is_some_and(is_changed));
            for (&body, _) in self.by_body.iter().filter(|(_, wheels)| stands_on_it(wheels)) {
                core.wake(body);
            }
        }
    }

    fn before_step(&mut self, core: &mut Core) {
        let mut tyres = Vec::new();
        for (&body, wheels) in &mut self.by_body {
            roll::roll(core, body, wheels, self.vehicles.get(&body).copied().unwrap_or_default(), &mut tyres);
            note_wheels(core, body, wheels);
        }
        self.add_ballast(core);
    }

    fn after_step(&mut self, core: &mut Core) {
        self.remove_ballast(core);
    }

    fn hash(&self, _: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(wheels) = self.by_body.get(&id) {
            fields.add("wheels", Vec::<saved::SavedWheel>::store(wheels));
        }
        if let Some(vehicle) = self.vehicles.get(&id) {
            fields.add("vehicle", saved::SavedVehicle::store(vehicle));
        }
    }

    fn draw(&self, core: &Core, lines: &mut Vec<DebugLine>) {
        for wheel in self.by_body.values().flatten() {
            let mount = core.pose_at(wheel.entity, Moment::Actual);
            let hub = mount * (Vector::NEG_Y * wheel.suspension_length);
            lines.push(DebugLine::new(wheel.entity, mount.translation, hub, LineKind::Suspension));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        let is_wheel = |id| state.entities.living_record(id).is_some_and(|record| record.desc.wheel.is_some());
        for (&body, wheels) in &self.by_body {
            let are_valid = wheels.iter().all(|wheel| is_wheel(wheel.entity) && wheel.is_valid());
            require(state.bodies.contains(body) && are_valid, "a wheel")?;
        }
        require(
            self.waiting.iter().all(|(&id, wheel)| id == wheel.entity && is_wheel(id) && wheel.is_valid()),
            "a wheel",
        )?;
        require(self.vehicles.keys().all(|&id| state.entities.is_alive(id)), "a vehicle")?;
        require(self.vehicles.values().all(VehicleState::is_valid), "a vehicle")
    }

    fn after_loading(&mut self, core: &mut Core, _: bool) {
        for &id in self.vehicles.keys() {
            vehicle::name_wheels_by_id(core, id);
        }
        for (&body, wheels) in &self.by_body {
            note_wheels(core, body, wheels);
        }
    }
}
