//! Ray-cast wheels, and the vehicle that shares its controls among them.

mod handles;
mod tyre;

use lunge_scene::{Problem, Reference, VehicleDesc, WheelDesc};
use rapier3d::parry::query::Ray;
use serde::{Deserialize, Serialize};

pub use handles::{Vehicle, Wheel};
pub(crate) use tyre::Tyre;

use crate::entity::filed;
use crate::math::{self, Pose, Rotation, Vector};
use crate::pose::Moment;
use crate::query::Sieve;
use crate::{BodyKind, EntityId, ErrorCode, Hit, World};

#[derive(Clone, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct VehicleState {
    throttle: f32,
    brake: f32,
    steer: f32,
}

impl WheelState {
    pub fn is_sound(&self) -> bool {
        self.brake_torque >= 0.0 && self.grip >= 0.0 && self.shares.iter().all(|&share| share >= 0.0)
    }
}

impl VehicleState {
    pub fn is_sound(&self) -> bool {
        self.throttle.abs() <= 1.0 && (0.0..=1.0).contains(&self.brake) && self.steer.abs() <= 1.0
    }
}

/// A wheel's own controls plus its vehicle's.
struct Controls {
    motor: f32,
    brake: f32,
    steer: f32,
}

/// What a tyre stands on.
#[derive(Clone, Copy)]
struct Ground {
    hit: Hit,
    friction: f32,
    bearers: [(EntityId, f32); 2],
}

/// Below this rim speed, in m/s, a wheel lets its body sleep.
const PARKED: f32 = 0.005;
/// A body that is pinned under a tyre feels at most this many times its own weight of the vehicle's.
const MOST_LOAD_RATIO: f32 = 10.0;
/// In metres: what is this near to the thing beneath is pinned against it.
const PINNED: f32 = 0.02;
const MOST_LAYERS: usize = 4;

impl World {
    pub(crate) fn plan_wheel(&self, id: EntityId, desc: &WheelDesc) -> Result<(EntityId, WheelState), Problem> {
        let why = "a wheel needs a body above it: make it a child of an entity with a `rigidbody`, and give it none of its own";
        let body = self.state.entities[id]
            .body
            .filter(|&owner| owner != id)
            .ok_or_else(|| self.problem_with(id, "wheel", why))?;
        // A body that starts out moving starts with its wheels rolling.
        let velocity =
            self.state.entities[body].desc.rigidbody.as_ref().map_or(Vector::ZERO, |body| math::inward(body.velocity));
        let speed = velocity.dot(self.written_pose(id).rotation * Vector::NEG_Z);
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

    pub(crate) fn plan_vehicle(
        &self,
        id: EntityId,
        desc: &VehicleDesc,
        wheels: &mut [WheelState],
    ) -> Result<(), Problem> {
        if self.state.entities[id].desc.rigidbody.is_none() {
            return Err(self.problem_with(
                id,
                "vehicle",
                "a vehicle goes on the body itself; add a `rigidbody` to this entity",
            ));
        }
        let listed = |references: &[Reference]| {
            let mut indices = std::collections::BTreeSet::new();
            for reference in references {
                let named = self.resolve(id, reference)?;
                let why =
                    || format!("`{}` is not a wheel of this body; make it a child with a `wheel`", self.path_of(named));
                let index = wheels.iter().position(|wheel| wheel.entity == named);
                indices.insert(index.ok_or_else(|| reference.place.problem(why()).with_code(ErrorCode::Range))?);
            }
            Ok::<_, Problem>(indices)
        };
        let (driven, steered) = (listed(&desc.drive_wheels)?, listed(&desc.steer_wheels)?);
        let braked = &driven | &steered;
        driven.iter().for_each(|&index| wheels[index].shares[0] = desc.motor_torque / driven.len() as f32);
        braked.iter().for_each(|&index| wheels[index].shares[1] = desc.brake_torque / braked.len() as f32);
        steered.iter().for_each(|&index| wheels[index].shares[2] = desc.max_steer);
        Ok(())
    }

    pub(crate) fn remove_wheel(&mut self, id: EntityId) {
        let record = &self.state.entities[id];
        let Some(body) = record.body.filter(|_| record.desc.wheel.is_some()) else { return };
        if let Some(wheels) = self.state.wheels.get_mut(&body) {
            wheels.retain(|wheel| wheel.entity != id);
            if wheels.is_empty() {
                self.state.wheels.remove(&body);
            }
            self.wake(body);
        }
    }

    fn controls(&self, body: EntityId, wheel: &WheelState) -> Controls {
        let vehicle = self.state.vehicles.get(&body).copied().unwrap_or_default();
        Controls {
            motor: wheel.motor_torque + vehicle.throttle * wheel.shares[0],
            brake: wheel.brake_torque + vehicle.brake * wheel.shares[1],
            steer: wheel.steer_angle + vehicle.steer * wheel.shares[2],
        }
    }

    /// The top of the suspension, turned as the wheel is steered.
    fn mount(&self, wheel: &WheelState, steer: f32) -> Pose {
        self.pose_at(wheel.entity, Moment::Actual) * Pose::from_rotation(Rotation::from_rotation_y(steer))
    }

    /// The hub in the frame of the wheel's entity: lowered, steered and rolled.
    pub(crate) fn hub_of(&self, id: EntityId) -> Option<Pose> {
        let body = self.state.entities.get(id)?.body?;
        let wheel = self.state.wheels.get(&body)?.iter().find(|wheel| wheel.entity == id)?;
        let turned =
            Rotation::from_rotation_y(self.controls(body, wheel).steer) * Rotation::from_rotation_x(-wheel.roll);
        Some(Pose::from_parts(Vector::NEG_Y * wheel.suspension_length, turned))
    }

    pub(crate) fn roll_wheels(&mut self) {
        let mut all = std::mem::take(&mut self.state.wheels);
        let mut tyres = std::mem::take(&mut self.scratch.tyres);
        for (&body, wheels) in &mut all {
            let record = &self.state.bodies[body];
            if record.halted {
                continue;
            } else if record.kind == BodyKind::Dynamic && !self.is_awake(body) {
                if !wheels.iter().any(|wheel| self.ground_has_moved(wheel)) {
                    continue;
                }
                self.wake(body);
            }
            let ignored: Vec<_> = filed(&self.state.ignored, body).collect();
            tyres.clear();
            let count = wheels.len();
            tyres.extend(wheels.iter_mut().filter_map(|wheel| self.find_ground(body, wheel, count, &ignored)));
            self.roll_body(body, wheels, &mut tyres);
        }
        (self.state.wheels, self.scratch.tyres) = (all, tyres);
    }

    fn ground_pose(&self, hit: &Hit) -> Option<(Vector, Rotation)> {
        let pose = self.is_alive(hit.part).then(|| self.written_pose(hit.part))?;
        Some((pose.translation, pose.rotation))
    }

    fn ground_has_moved(&self, wheel: &WheelState) -> bool {
        wheel.contact.is_some_and(|hit| self.ground_pose(&hit) != wheel.ground_pose)
    }

    /// Casts the wheel's ray, and sets its tyre up for the solver.
    fn find_ground(&self, body: EntityId, wheel: &mut WheelState, count: usize, ignored: &[EntityId]) -> Option<Tyre> {
        let desc = self.state.entities[wheel.entity].desc.wheel.as_deref()?;
        let controls = self.controls(body, wheel);
        let mount = self.mount(wheel, controls.steer);
        // Wheels meet what the body's first collider meets.
        let colliders = self.engine.bodies[self.state.bodies[body].handle].colliders();
        let groups = colliders
            .iter()
            .map(|&handle| &self.engine.colliders[handle])
            .find(|own| !own.is_sensor())
            .map(|own| own.collision_groups());
        let sieve = Sieve { own_body: Some(body), ignore: ignored, groups, ..Sieve::SOLID };
        let found = self.cast_ray(
            &Ray::new(mount.translation, mount.rotation * Vector::NEG_Y),
            desc.rest_length + desc.radius,
            &sieve,
        );
        wheel.contact = found.map(|(hit, _)| hit);
        wheel.ground_pose = wheel.contact.and_then(|hit| self.ground_pose(&hit));
        wheel.suspension_length = wheel.contact.map_or(desc.rest_length, |hit| (hit.distance - desc.radius).max(0.0));
        let load = self.state.bodies[body].weight.mass / count as f32;
        let ground = found.map(|(hit, friction)| Ground { hit, friction, bearers: self.bearers(&hit, load, &sieve) });
        Some(Tyre::new(self, body, wheel, desc, &controls, mount, ground, count))
    }

    /// What takes a tyre's force, and its share of that. Something light that is pinned under the tyre passes
    /// nearly all of it on: given the whole, it would be flung before the solver had found what holds it.
    fn bearers(&self, hit: &Hit, load: f32, sieve: &Sieve) -> [(EntityId, f32); 2] {
        let share_of = |id: EntityId| {
            let body = &self.state.bodies[id];
            if body.kind == BodyKind::Dynamic { (MOST_LOAD_RATIO * body.weight.mass / load).min(1.0) } else { 1.0 }
        };
        let whole = [(hit.entity, 1.0), (hit.entity, 0.0)];
        if share_of(hit.entity) == 1.0 {
            return whole;
        }
        let (mut ignore, mut top) = (sieve.ignore.to_vec(), *hit);
        for _ in 0..MOST_LAYERS {
            ignore.push(top.entity);
            let depth = 2.0 * self.engine.tracks.of(self.state.bodies[top.entity].handle).extent.thickness + PINNED;
            let down = Ray::new(math::inward(top.point + top.normal * PINNED), -math::inward(top.normal));
            let Some((below, _)) = self.cast_ray(&down, depth + PINNED, &Sieve { ignore: &ignore, ..*sieve }) else {
                break;
            };
            if share_of(below.entity) == 1.0 {
                return [(hit.entity, share_of(hit.entity)), (below.entity, 1.0 - share_of(hit.entity))];
            }
            top = below;
        }
        whole
    }

    fn roll_body(&mut self, body: EntityId, wheels: &mut [WheelState], tyres: &mut [Tyre]) {
        let dt = self.dt();
        let record = &mut self.state.bodies[body];
        let engine_body = &self.engine.bodies[record.handle];
        record.fix_pushes_in_world(*engine_body.rotation());
        let weight = engine_body.mass_properties();
        let gravity = math::inward(self.state.meta.gravity) * record.weight.mass * engine_body.gravity_scale();
        let gained = [
            (record.pushes.force + gravity) * weight.effective_inv_mass * dt,
            weight.effective_world_inv_inertia * record.pushes.torque * dt,
        ];
        let [velocity, spin] = self.motion_of(&self.state.bodies[body]);
        tyre::solve(tyres, [velocity + gained[0], spin + gained[1]], dt);

        let mut keep_awake = false;
        for (wheel, tyre) in wheels.iter_mut().zip(tyres.iter()) {
            let (force, axle_torque) = tyre.finish(wheel, dt);
            self.load(body, force, tyre.point, axle_torque);
            keep_awake |= (wheel.spin * tyre.radius).abs() > PARKED;
            for (ground, share) in tyre.bearers.into_iter().flatten() {
                if self.state.bodies[ground].kind == BodyKind::Dynamic {
                    // Nothing links the two in rapier, so neither may sleep while the other could move.
                    self.load(ground, -force * share, tyre.point, Vector::ZERO);
                    self.wake(ground);
                    keep_awake = true;
                }
            }
            keep_awake |= wheel.contact.is_some_and(|hit| self.state.bodies[hit.entity].drive != [Vector::ZERO; 2]);
        }
        if keep_awake {
            self.wake(body);
        }
    }
}
