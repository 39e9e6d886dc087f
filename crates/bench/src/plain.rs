//! The workloads in Rust written directly on rapier, with the settings that Lunge gives it: the cost with no host at all.

use rapier3d::prelude::*;

use crate::sample::{Sample, timed};
use crate::workload::{Form, Ground, Trial, Workload};
use crate::{Result, terrain};

const CORNERS: [[f32; 2]; 4] = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];

pub fn run(trial: &Trial) -> Result<Sample> {
    let (built, load_ms) = timed(|| build(trial));
    let (mut world, bodies) = built?;
    let mut script_ms = 0.0;
    let sample = Sample::measure(trial.ticks, load_ms, || {
        world.step();
        script_ms += timed(|| behave(trial.workload, &mut world, &bodies)).1;
        Ok(())
    })?;
    let script_ms = script_ms / trial.ticks as f64;
    let positions: Vec<_> = bodies.iter().map(|&body| world.bodies[body].translation().to_array()).collect();
    let outcome = trial.workload.outcome(&positions);
    let under_ground = trial.workload.under_ground(&positions);
    Ok(Sample { physics_ms: sample.ms_per_tick - script_ms, script_ms, outcome, under_ground, ..sample })
}

fn build(trial: &Trial) -> Result<(PhysicsWorld, Vec<RigidBodyHandle>)> {
    let workload = trial.workload;
    if workload == Workload::Ragdolls {
        return Err("plain Rust has no ragdolls".into());
    }
    let mut world = PhysicsWorld::new();
    // It keeps rapier's merging of a mesh's contacts, for which Lunge has its own.
    let settings = &mut world.integration_parameters;
    (settings.max_ccd_substeps, settings.normalized_prediction_distance) = (0, 0.01);
    settings.normalized_contact_recycle_distance = 0.01;
    // As in Lunge, the smaller unit narrows the broad phase's margin and leaves every other length as it was.
    settings.length_unit = 0.125;
    for length in [
        &mut settings.normalized_allowed_linear_error,
        &mut settings.normalized_max_corrective_velocity,
        &mut settings.normalized_contact_recycle_distance,
        &mut settings.normalized_max_linear_velocity,
        &mut settings.normalized_prediction_distance,
    ] {
        *length /= settings.length_unit;
    }
    if let Some(ground) = workload.ground() {
        world.insert_collider(ground_collider(ground)?, None);
    }
    let colliders = workload.forms().into_iter().map(body_collider).collect::<Result<Vec<_>>>()?;
    let collider = |index: usize| colliders[index % colliders.len()].clone().mass(workload.mass());
    // Lunge leaves the gyroscopic term out for what does not wobble, and a program written by hand knows that beforehand.
    let wobbles = |index: usize| workload == Workload::Rubble && collider(index).shape.as_ball().is_none();
    let body = |index| {
        let body = RigidBodyBuilder::dynamic().translation(workload.place(index).into());
        body.can_sleep(false).gyroscopic_forces_enabled(wobbles(index))
    };
    let bodies: Vec<_> = (0..trial.bodies()).map(|index| world.insert(body(index), collider(index)).0).collect();
    if workload == Workload::Probes {
        // Rays see nothing until a step has run, and a step of no length moves nothing.
        let dt = std::mem::take(&mut world.integration_parameters.dt);
        world.step();
        world.integration_parameters.dt = dt;
    }
    behave(workload, &mut world, &bodies);
    Ok((world, bodies))
}

fn ground_collider(ground: Ground) -> Result<ColliderBuilder> {
    Ok(match ground {
        Ground::Floor => ColliderBuilder::cuboid(100.0, 0.5, 100.0).translation(Vector::Y * -0.5),
        Ground::Terrain => {
            let vertices = terrain::vertices().into_iter().map(Vector::from).collect();
            ColliderBuilder::trimesh_with_flags(vertices, terrain::triangles(), TriMeshFlags::FIX_INTERNAL_EDGES)?
        }
    })
}

fn body_collider(form: Form) -> Result<ColliderBuilder> {
    Ok(match form {
        Form::Box([x, y, z]) => ColliderBuilder::cuboid(x / 2.0, y / 2.0, z / 2.0),
        Form::Sphere(radius) => ColliderBuilder::ball(radius),
        Form::Capsule { radius, height } => ColliderBuilder::capsule_y(height / 2.0 - radius, radius),
        Form::Hull(points) => {
            let points: Vec<_> = points.into_iter().map(Vector::from).collect();
            ColliderBuilder::convex_hull(&points).ok_or("the points have no convex hull")?
        }
    })
}

// Rapier keeps forces from step to step, so each behaviour first clears those that it added.
fn behave(workload: Workload, world: &mut PhysicsWorld, bodies: &[RigidBodyHandle]) {
    match workload {
        Workload::Swarm => bodies.iter().for_each(|&body| swarm(&mut world.bodies[body])),
        Workload::Crowd => bodies.iter().for_each(|&body| crowd(&mut world.bodies[body])),
        Workload::Probes => bodies.iter().for_each(|&body| probes(world, body)),
        Workload::Rubble => bodies.iter().for_each(|&body| rubble(&mut world.bodies[body])),
        Workload::Ragdolls => {}
    }
}

fn swarm(body: &mut RigidBody) {
    body.reset_forces(false);
    body.reset_torques(false);
    let pose = *body.position();
    let lift = pose.rotation * Vector::new(0.0, body.mass() * 9.81 / 4.0, 0.0);
    for [x, z] in CORNERS {
        body.add_force_at_point(lift, pose * Vector::new(0.3 * x, 0.0, 0.3 * z), false);
    }
    body.add_torque(pose.rotation * Vector::new(0.0, 0.001, 0.0), false);
}

fn crowd(body: &mut RigidBody) {
    body.reset_forces(false);
    let outward = body.translation().with_y(0.0).normalize_or_zero();
    body.add_force(outward * -3.0 + Vector::new(outward.z, 0.0, -outward.x) * 2.0 - body.linvel() * 0.5, false);
}

fn rubble(body: &mut RigidBody) {
    body.reset_forces(false);
    let outward = body.translation().with_y(0.0).normalize_or_zero();
    body.add_force(outward * -40.0 + Vector::new(outward.z, 0.0, -outward.x) * 80.0 - body.linvel() * 5.0, false);
}

fn probes(world: &mut PhysicsWorld, handle: RigidBodyHandle) {
    let pose = *world.bodies[handle].position();
    let hits = CORNERS.map(|[x, z]| {
        let point = pose * Vector::new(0.4 * x, -0.15, 0.4 * z);
        let (_, distance) = world.cast_ray(&Ray::new(point, Vector::NEG_Y), 2.0, true, QueryFilter::default())?;
        Some((point, distance))
    });
    let body = &mut world.bodies[handle];
    body.reset_forces(false);
    body.reset_torques(false);
    let damping = 5.0 * body.linvel().y;
    for (point, distance) in hits.into_iter().flatten() {
        body.add_force_at_point(Vector::Y * (50.0 * (1.2 - distance) - damping), point, false);
    }
}
