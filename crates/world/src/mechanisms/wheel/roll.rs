//! Before each step: what each wheel stands on, and the forces between the two.

use lunge_scene::WheelDesc;
use rapier3d::parry::query::Ray;
use rapier3d::prelude::Aabb;

use super::tyre::{self, Controls, Ground, Tyre};
use super::{VehicleState, WheelState};
use crate::core::Core;
use crate::engine::{ColliderKey, Moment};
use crate::entity::ids_under;
use crate::math::{self, Pose, Rotation, Vector};
use crate::mechanisms::WEIGHT;
use crate::query::{Filter, Hit};
use crate::{BodyKind, EntityId};

/// Below this rim speed, in m/s, a wheel lets its body sleep.
const PARKED: f32 = 0.005;
/// A body that is pinned under a tyre feels at most this many times its own weight of the vehicle's.
const MOST_LOAD_RATIO: f32 = 10.0;
/// In metres: what is this near to the thing beneath is pinned against it.
const PINNED: f32 = 0.02;
const MOST_LAYERS: usize = 4;
/// In radians: normals that differ by less are of one plane.
const FLAT: f32 = 1e-4;

/// Rolls all the wheels of one body. `tyres` is only a buffer.
pub(super) fn roll(
    core: &mut Core,
    body: EntityId,
    wheels: &mut [WheelState],
    vehicle: VehicleState,
    tyres: &mut Vec<Tyre>,
) {
    let record = &core.state.bodies[body];
    if record.halted {
        return;
    }
    if record.kind == BodyKind::Dynamic && !core.is_awake(body) {
        if !wheels.iter().any(|wheel| wheel.ground_has_moved(core) || wheel.has_new_ground(core)) {
            return;
        }
        core.wake(body);
    }
    let (ignored, count) = (ids_under(&core.state.ignored, body).collect::<Vec<_>>(), wheels.len());
    // A force along the present normal would lean ahead of the car's path through a dip, and drive it.
    let lead = spin_with_ground(core, body, wheels) * (core.dt() / 2.0);
    tyres.clear();
    tyres.extend(wheels.iter_mut().filter_map(|wheel| wheel.find_ground(core, body, vehicle, count, &ignored, lead)));
    for bar in core.state.entities[body].desc.vehicle.iter().flat_map(|desc| &desc.anti_roll) {
        let place = |side: usize| wheels.iter().position(|wheel| Some(wheel.entity) == bar.wheels[side].id());
        if let Some((left, right)) = place(0).zip(place(1)) {
            tyres[left].bars.push((right, bar.stiffness));
            tyres[right].bars.push((left, bar.stiffness));
        }
    }
    roll_body(core, body, wheels, tyres);
}

impl WheelState {
    pub(super) fn controls(&self, vehicle: VehicleState) -> Controls {
        Controls {
            motor: self.motor_torque + vehicle.throttle * self.shares[0],
            brake: self.brake_torque + vehicle.brake * self.shares[1],
            steer: self.steer_angle + vehicle.steer * self.shares[2],
        }
    }

    /// The top of the suspension, turned as the wheel is steered.
    fn mount(&self, core: &Core, steer: f32) -> Pose {
        core.pose_at(self.entity, Moment::Actual) * Pose::from_rotation(Rotation::from_rotation_y(steer))
    }

    fn ground_has_moved(&self, core: &Core) -> bool {
        self.contact.is_some_and(|hit| ground_pose(core, &hit) != self.ground_pose)
    }

    /// Such as a jack, which may not reach the body.
    fn has_new_ground(&self, core: &Core) -> bool {
        let has_come = |desc: &WheelDesc| {
            let mount = core.pose_at(self.entity, Moment::Actual);
            let ray = [Vector::ZERO, Vector::NEG_Y * (self.suspension_length + desc.radius)].map(|point| mount * point);
            let old = self.contact.map(|hit| hit.part);
            core.search().has_scenery_come(Aabb::from_points(ray), &Filter { ignore: old.as_slice(), ..Filter::SOLID })
        };
        !core.engine.moved.is_empty() && core.state.entities[self.entity].desc.wheel.as_deref().is_some_and(has_come)
    }

    /// Casts the wheel's ray, and sets its tyre up for the solver. `lead` turns the normal that it pushes along.
    fn find_ground(
        &mut self,
        core: &Core,
        body: EntityId,
        vehicle: VehicleState,
        count: usize,
        ignored: &[EntityId],
        lead: Vector,
    ) -> Option<Tyre> {
        let desc = core.state.entities[self.entity].desc.wheel.as_deref()?;
        let controls = self.controls(vehicle);
        let mount = self.mount(core, controls.steer);
        // Wheels meet what the body's first collider meets.
        let colliders = core.engine.bodies[core.state.bodies[body].handle].colliders();
        let groups = colliders
            .iter()
            .map(|&handle| &core.engine.colliders[handle])
            .filter(|own| !own.is_sensor() && ColliderKey::of(own).is_some())
            .min_by_key(|own| ColliderKey::of(own))
            .map(|own| own.collision_groups());
        let filter = Filter { own_body: Some(body), ignore: ignored, groups, ..Filter::SOLID };
        let (search, ray) = (core.search(), Ray::new(mount.translation, mount.rotation * Vector::NEG_Y));
        // How far the tyre, fully compressed, was in something before its last step.
        let depth_before = |distance: f32| match self.contact {
            Some(_) => 0.0,
            None => desc.radius - distance - core.velocity_at(body, ray.origin).dot(ray.dir).max(0.0) * core.dt(),
        };
        let found = search.cast_ray(&ray, desc.rest_length + desc.radius, &filter, |found, distance| {
            search.surface(found).stops(-ray.dir, depth_before(distance))
        });
        let last = std::mem::replace(&mut self.contact, found.map(|(hit, _)| hit));
        self.ground_pose = self.contact.and_then(|hit| ground_pose(core, &hit));
        self.suspension_length = self.contact.map_or(desc.rest_length, |hit| (hit.distance - desc.radius).max(0.0));
        let load = core.state.bodies[body].mass_props.mass / count as f32;
        let ground = found.map(|(hit, found)| Ground {
            hit,
            normal: Rotation::from_scaled_axis(lead) * math::to_glam(hit.normal),
            borne: if last.is_some_and(|last| last.entity == hit.entity) { self.share_borne } else { 0.0 },
            friction: found.collider.friction(),
            conveyed: search.surface(&found).velocity(math::to_glam(hit.normal)),
            bearers: bearers(core, &hit, ray.dir, load, &filter),
        });
        Some(Tyre::new(core, body, self, desc, &controls, mount, ground, count))
    }
}

fn ground_pose(core: &Core, hit: &Hit) -> Option<(Vector, Rotation)> {
    let pose = core.state.entities.is_active(hit.part).then(|| core.written_pose(hit.part))?;
    Some((pose.translation, pose.rotation))
}

/// The spin with which a car follows a bend in the scenery. On a plane, its spin is only its own rocking.
fn spin_with_ground(core: &Core, body: EntityId, wheels: &[WheelState]) -> Vector {
    let contacts = wheels.iter().filter_map(|wheel| wheel.contact).filter(|hit| !core.is_dynamic(hit.entity));
    let mut normals = contacts.map(|hit| math::to_glam(hit.normal));
    let is_bent = normals.next().is_some_and(|first| normals.any(|normal| normal.distance(first) > FLAT));
    if is_bent { core.motion_of(&core.state.bodies[body])[1] } else { Vector::ZERO }
}

/// What takes a tyre's force, and its share of that. Something light that is pinned under the tyre passes
/// nearly all of it on: given the whole, it would be flung before the solver had found what holds it.
fn bearers(core: &Core, hit: &Hit, down: Vector, load: f32, filter: &Filter) -> [(EntityId, f32); 2] {
    let share_of = |id: EntityId| {
        let body = &core.state.bodies[id];
        if body.kind == BodyKind::Dynamic { (MOST_LOAD_RATIO * body.mass_props.mass / load).min(1.0) } else { 1.0 }
    };
    let whole = [(hit.entity, 1.0), (hit.entity, 0.0)];
    if share_of(hit.entity) == 1.0 {
        return whole;
    }
    let (mut ignore, mut top) = (filter.ignore.to_vec(), *hit);
    for _ in 0..MOST_LAYERS {
        ignore.push(top.entity);
        let depth = 2.0 * core.engine.tracks.of(core.state.bodies[top.entity].handle).extent.thickness + PINNED;
        let down = Ray::new(math::to_glam(top.point) - down * PINNED, down);
        let Some((below, _)) =
            core.search().cast_ray(&down, depth + PINNED, &Filter { ignore: &ignore, ..*filter }, |_, _| true)
        else {
            break;
        };
        if share_of(below.entity) == 1.0 {
            return [(hit.entity, share_of(hit.entity)), (below.entity, 1.0 - share_of(hit.entity))];
        }
        top = below;
    }
    whole
}

/// The shares of a force of `overload` times the tyre's part of the vehicle's weight. What is pinned feels no more for it.
fn spare_what_is_pinned([(top, share), (below, _)]: [(EntityId, f32); 2], overload: f32) -> [(EntityId, f32); 2] {
    let share = if top == below { share } else { share / overload.max(1.0) };
    [(top, share), (below, 1.0 - share)]
}

fn roll_body(core: &mut Core, body: EntityId, wheels: &mut [WheelState], tyres: &mut [Tyre]) {
    let (dt, gravity) = (core.dt(), core.gravity());
    let record = &mut core.state.bodies[body];
    let engine_body = &core.engine.bodies[record.handle];
    record.fix_pushes_in_world(*engine_body.rotation());
    let props = engine_body.mass_properties();
    let gravity = gravity * record.mass_props.mass * engine_body.gravity_scale();
    let gained = [
        (record.pushes.force + gravity) * props.effective_inv_mass * dt,
        props.effective_world_inv_inertia * record.pushes.torque * dt,
    ];
    let [velocity, spin] = core.motion_of(&core.state.bodies[body]);
    tyre::solve(tyres, [velocity + gained[0], spin + gained[1]], dt);

    let static_load = core.state.bodies[body].mass_props.mass * WEIGHT / wheels.len() as f32;
    let mut keep_awake = false;
    for (wheel, tyre) in wheels.iter_mut().zip(tyres.iter()) {
        let (force, axle_torque) = tyre.finish(wheel, dt);
        core.load(body, force, tyre.point, axle_torque);
        keep_awake |= (wheel.spin * tyre.radius).abs() > PARKED || tyre.is_conveyed;
        let bearers = tyre.bearers.map(|bearers| spare_what_is_pinned(bearers, force.length() / static_load));
        wheel.share_borne = bearers.map_or(0.0, |[(_, share), _]| share);
        for (ground, share) in bearers.into_iter().flatten() {
            if core.state.bodies[ground].kind == BodyKind::Dynamic {
                // Nothing links the two in rapier, so neither may sleep while the other could move.
                core.load(ground, -force * share, tyre.point, Vector::ZERO);
                core.wake(ground);
                keep_awake = true;
            }
        }
        keep_awake |= wheel.contact.is_some_and(|hit| core.state.bodies[hit.entity].drive != [Vector::ZERO; 2]);
    }
    if keep_awake {
        core.wake(body);
    }
}
