//! Ray-cast wheels, and the vehicle that shares its controls among them.

mod handles;
mod roll;
mod saved;
mod tyre;

use std::collections::BTreeMap;

use lunge_scene::{Problem, Reference, VehicleDesc, WheelDesc};

use super::{HashFields, Mechanism};
use crate::core::{Core, Problems, State};
use crate::draw::{DebugLine, LineKind};
use crate::engine::Moment;
use crate::math::{self, Pose, Rotation, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, ErrorCode, Hit, Stored};

pub use handles::{Vehicle, Wheel};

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
}

#[derive(Clone, Copy, Default)]
pub(crate) struct VehicleState {
    throttle: f32,
    brake: f32,
    steer: f32,
}

impl WheelState {
    pub fn plan(core: &Core, id: EntityId, desc: &WheelDesc) -> Result<(EntityId, WheelState), Problem> {
        let why = "a wheel needs a body above it: make it a child of an entity with a `rigidbody`, and give it none of its own";
        let body = core.state.entities[id]
            .body
            .filter(|&owner| owner != id)
            .ok_or_else(|| core.state.entities.problem_with(id, "wheel", why))?;
        // A body that starts out moving starts with its wheels rolling.
        let velocity =
            core.state.entities[body].desc.rigidbody.as_ref().map_or(Vector::ZERO, |body| math::to_glam(body.velocity));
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
        };
        Ok((body, wheel))
    }

    pub fn is_valid(&self) -> bool {
        self.brake_torque >= 0.0 && self.grip >= 0.0 && self.shares.iter().all(|&share| share >= 0.0)
    }
}

impl VehicleState {
    pub fn is_valid(&self) -> bool {
        self.throttle.abs() <= 1.0 && (0.0..=1.0).contains(&self.brake) && self.steer.abs() <= 1.0
    }
}

fn plan_vehicle(core: &Core, id: EntityId, desc: &VehicleDesc, wheels: &mut [WheelState]) -> Result<(), Problem> {
    if core.state.entities[id].desc.rigidbody.is_none() {
        return Err(core.state.entities.problem_with(
            id,
            "vehicle",
            "a vehicle goes on the body itself; add a `rigidbody` to this entity",
        ));
    }
    let listed = |references: &[Reference]| {
        let mut indices = std::collections::BTreeSet::new();
        for reference in references {
            let named = core.state.entities.resolve(id, reference)?;
            let why = || {
                format!(
                    "`{}` is not a wheel of this body; make it a child with a `wheel`",
                    core.state.entities.path_of(named)
                )
            };
            let index = wheels.iter().position(|wheel| wheel.entity == named);
            indices.insert(index.ok_or_else(|| reference.place.problem(why()).with_code(ErrorCode::Range))?);
        }
        Ok::<_, Problem>(indices)
    };
    let (driven, steered) = (listed(&desc.drive_wheels)?, listed(&desc.steer_wheels)?);
    let braked = &driven | &steered;
    for &index in &driven {
        wheels[index].shares[0] = desc.motor_torque / driven.len() as f32;
    }
    for &index in &braked {
        wheels[index].shares[1] = desc.brake_torque / braked.len() as f32;
    }
    for &index in &steered {
        wheels[index].shares[2] = desc.max_steer;
    }
    Ok(())
}

#[derive(Clone, Default)]
pub(crate) struct Wheels {
    /// In creation order, for each body that has any.
    by_body: BTreeMap<EntityId, Vec<WheelState>>,
    vehicles: BTreeMap<EntityId, VehicleState>,
}

impl Wheels {
    /// The entities of the wheels on a body.
    pub fn on(&self, body: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_body.get(&body).into_iter().flatten().map(|wheel| wheel.entity)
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
    let body = &mut core.state.bodies[body];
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
                let wheels = planned.by_body.get_mut(&id).map_or(&mut [][..], |wheels| wheels);
                problems.keep(plan_vehicle(core, id, desc, wheels));
                planned.vehicles.insert(id, VehicleState::default());
            }
        }
        planned
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        for (body, wheels) in planned.by_body {
            note_wheels(core, body, &wheels);
            self.by_body.insert(body, wheels);
        }
        self.vehicles.extend(planned.vehicles);
    }

    fn remove(&mut self, core: &mut Core, id: EntityId) {
        self.vehicles.remove(&id);
        self.by_body.remove(&id);
        let record = &core.state.entities[id];
        if let Some(body) = record.body.filter(|_| record.desc.wheel.is_some())
            && let Some(wheels) = self.by_body.get_mut(&body)
        {
            wheels.retain(|wheel| wheel.entity != id);
            note_wheels(core, body, wheels);
            if wheels.is_empty() {
                self.by_body.remove(&body);
            }
            core.wake(body);
        }
    }

    fn before_step(&mut self, core: &mut Core) {
        let mut tyres = Vec::new();
        for (&body, wheels) in &mut self.by_body {
            roll::roll(core, body, wheels, self.vehicles.get(&body).copied().unwrap_or_default(), &mut tyres);
            note_wheels(core, body, wheels);
        }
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
            lines.push(DebugLine::new(mount.translation, hub, LineKind::Suspension));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        let is_wheel = |id| state.entities.living_record(id).is_some_and(|record| record.desc.wheel.is_some());
        for (&body, wheels) in &self.by_body {
            let are_valid = wheels.iter().all(|wheel| is_wheel(wheel.entity) && wheel.is_valid());
            require(state.bodies.contains(body) && are_valid, "a wheel")?;
        }
        require(self.vehicles.values().all(VehicleState::is_valid), "a vehicle")
    }

    fn after_loading(&mut self, core: &mut Core, _: bool) {
        for (&body, wheels) in &self.by_body {
            note_wheels(core, body, wheels);
        }
    }
}
