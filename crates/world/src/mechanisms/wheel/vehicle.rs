//! A vehicle: its controls, and which of its body's wheels get what.

use std::collections::BTreeSet;
use std::sync::Arc;

use lunge_scene::{Problem, Reference, VehicleDesc};

use crate::core::Core;
use crate::{EntityId, ErrorCode};

#[derive(Clone, Copy, Default)]
pub(crate) struct VehicleState {
    pub(super) throttle: f32,
    pub(super) brake: f32,
    pub(super) steer: f32,
}

impl VehicleState {
    pub fn is_valid(&self) -> bool {
        self.throttle.abs() <= 1.0 && (0.0..=1.0).contains(&self.brake) && self.steer.abs() <= 1.0
    }
}

fn is_wheel_of(core: &Core, body: EntityId, id: EntityId) -> bool {
    let record = core.state.entities.living_record(id);
    id != body && record.is_some_and(|record| record.desc.wheel.is_some() && record.body == Some(body))
}

/// A wheel that was listed `before` may since have been lost.
pub(super) fn check(
    core: &Core,
    id: EntityId,
    desc: &VehicleDesc,
    before: Option<&VehicleDesc>,
) -> Result<(), Problem> {
    let entities = &core.state.entities;
    if entities[id].desc.rigidbody.is_none() {
        return Err(entities.problem_with(
            id,
            "vehicle",
            "a vehicle goes on the body itself; add a `rigidbody` to this entity",
        ));
    }
    if before == Some(desc) {
        return Ok(());
    }
    let mut before = before.cloned();
    let known: Vec<_> = before.iter_mut().flat_map(VehicleDesc::references_mut).collect();
    let mut desc = desc.clone();
    for reference in desc.references_mut().filter(|reference| !known.iter().any(|known| **known == **reference)) {
        let named = entities.resolve(id, reference)?;
        if !is_wheel_of(core, id, named) {
            let why =
                format!("`{}` is not a wheel of this body; make it a child with a `wheel`", entities.path_of(named));
            return Err(reference.place.problem(why).with_code(ErrorCode::Range));
        }
        reference.target = lunge_scene::Target::Id(named);
    }
    match desc.anti_roll.iter().find(|bar| bar.wheels[0] == bar.wheels[1]) {
        Some(bar) => Err(bar.wheels[1].place.problem("a bar links two different wheels").with_code(ErrorCode::Range)),
        None => Ok(()),
    }
}

/// So that its wheels stay its own when they are renamed or moved.
pub(super) fn name_wheels_by_id(core: &mut Core, id: EntityId) {
    let entities = &mut core.state.entities;
    let Some(mut desc) = entities[id].desc.vehicle.clone() else { return };
    for reference in desc.references_mut() {
        if let Ok(named) = entities.resolve(id, reference) {
            *reference = named.into();
        }
    }
    Arc::make_mut(&mut entities[id].desc).vehicle = Some(desc);
}

pub(super) fn forget_lost_wheels(core: &Core, id: EntityId, desc: &mut VehicleDesc) {
    let is_there = |wheel: &Reference| wheel.id().is_some_and(|wheel| is_wheel_of(core, id, wheel));
    desc.drive_wheels.retain(is_there);
    desc.steer_wheels.retain(is_there);
    desc.anti_roll.retain(|bar| bar.wheels.iter().all(is_there));
}

/// A wheel's parts of its vehicle's motor torque, brake torque and steering angle.
pub(super) fn shares_of(core: &Core, body: EntityId, wheel: EntityId) -> [f32; 3] {
    let Some(desc) = &core.state.entities[body].desc.vehicle else { return [0.0; 3] };
    let [driven, steered] = [&desc.drive_wheels, &desc.steer_wheels]
        .map(|listed| listed.iter().filter_map(Reference::id).collect::<BTreeSet<_>>());
    let share = |among: &BTreeSet<_>, whole: f32| if among.contains(&wheel) { whole / among.len() as f32 } else { 0.0 };
    let steer = if steered.contains(&wheel) { desc.max_steer } else { 0.0 };
    [share(&driven, desc.motor_torque), share(&(&driven | &steered), desc.brake_torque), steer]
}
