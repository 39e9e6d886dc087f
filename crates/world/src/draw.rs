//! What there is to draw: shapes, poses between steps, and lines.

use std::sync::Arc;

use lunge_scene::{Geometry, JointKind, ShapeDesc};

use crate::engine::{Tag, owner_of};
use crate::math::{self, Pose, Vector, outward};
use crate::pose::Moment;
use crate::{BodyKind, Entity, EntityId, Simulation, Vec3, World};

/// The form of a [`Shape`], in metres.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ShapeKind {
    /// A box.
    #[non_exhaustive]
    Box {
        /// Full extents.
        size: Vec3,
    },
    /// A sphere.
    #[non_exhaustive]
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A capsule along Y.
    #[non_exhaustive]
    Capsule {
        /// Its radius.
        radius: f32,
        /// End to end.
        height: f32,
    },
    /// A cylinder along Y.
    #[non_exhaustive]
    Cylinder {
        /// Its radius.
        radius: f32,
        /// End to end.
        height: f32,
    },
    /// The triangles of a hull, mesh or heightfield. Colliders with the same mesh share it.
    Mesh(Arc<Geometry>),
    /// A wheel with its axle along X.
    #[non_exhaustive]
    Wheel {
        /// Its radius.
        radius: f32,
    },
}

/// Where two bodies pressed on each other, from [`World::contact_points`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactPoint {
    /// In world metres.
    pub point: Vec3,
    /// A unit vector, towards a body that is awake.
    pub normal: Vec3,
}

/// One thing to draw on an entity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shape {
    /// Its form.
    pub kind: ShapeKind,
    /// Relative to the pose that the entity is drawn at.
    pub pose: crate::Pose,
    /// Whether it is a sensor, which a game would not usually show.
    pub sensor: bool,
}

/// What a [`DebugLine`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineKind {
    /// A link of a chain.
    ChainLink,
    /// From a joint's anchor to one of its bodies.
    JointArm,
    /// The axis of a hinge or slider.
    JointAxis,
    /// A rope.
    Rope,
    /// A spring.
    Spring,
    /// From a wheel's mount to its hub.
    Suspension,
}

/// A line that shows a mechanism.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// One end, in world metres.
    pub from: Vec3,
    /// The other end.
    pub to: Vec3,
    /// A chain's radius; 0 for the rest.
    pub radius: f32,
    /// What it stands for.
    pub kind: LineKind,
}

impl Entity<'_> {
    /// The colour that its description gives, as sRGB from 0 to 1.
    pub fn color(&self) -> Option<[f32; 3]> {
        self.record.desc.color
    }

    /// The kind of the body that it is or rides on.
    pub fn body_kind(&self) -> Option<BodyKind> {
        Some(self.world.state.bodies.get(self.record.body?)?.kind)
    }

    /// Its own colliders, and its wheel if it is one.
    pub fn shapes(&self) -> Vec<Shape> {
        let desc = &self.record.desc;
        let colliders = desc.colliders.iter().zip(&self.record.colliders).map(|(desc, &handle)| {
            let kind = match desc.shape {
                ShapeDesc::Box { size } => ShapeKind::Box { size },
                ShapeDesc::Sphere { radius } => ShapeKind::Sphere { radius },
                ShapeDesc::Capsule { radius, height } => ShapeKind::Capsule { radius, height },
                ShapeDesc::Cylinder { radius, height } => ShapeKind::Cylinder { radius, height },
                ShapeDesc::Mesh(ref geometry) | ShapeDesc::Heightfield { ref geometry, .. } => {
                    ShapeKind::Mesh(geometry.shared().clone())
                }
                ShapeDesc::Hull(_) => {
                    let hull = self.world.engine.colliders[handle].shape().as_convex_polyhedron();
                    let (vertices, triangles) = hull.map(|hull| hull.to_trimesh()).unwrap_or_default();
                    ShapeKind::Mesh(
                        lunge_scene::SharedGeometry::new(vertices.iter().map(Vector::to_array).collect(), triangles)
                            .shared()
                            .clone(),
                    )
                }
            };
            Shape { kind, pose: math::pose_outward(math::pose_from(desc.position, desc.rotation)), sensor: desc.sensor }
        });
        let wheel = desc.wheel.as_ref().map(|wheel| Shape {
            kind: ShapeKind::Wheel { radius: wheel.radius },
            pose: crate::Pose::identity(),
            sensor: false,
        });
        colliders.chain(wheel).collect()
    }
}

impl World {
    /// Lines that show every chain, joint and suspension.
    pub fn debug_lines(&self) -> Vec<DebugLine> {
        let mut lines = Vec::new();
        let mut add = |from: Vector, to: Vector, radius: f32, kind| {
            lines.push(DebugLine { from: outward(from), to: outward(to), radius, kind })
        };
        for (&id, chain) in &self.state.chains {
            let radius = self.state.entities[id].desc.chain.as_ref().map_or(0.0, |desc| desc.radius);
            chain.points.windows(2).for_each(|pair| add(pair[0], pair[1], radius, LineKind::ChainLink));
        }
        for joint in self.state.joints.values().filter(|joint| !joint.broken) {
            let [a, b] = self.joint_frames(joint);
            match joint.kind {
                JointKind::Rope => add(a.translation, b.translation, 0.0, LineKind::Rope),
                JointKind::Spring => add(a.translation, b.translation, 0.0, LineKind::Spring),
                kind => {
                    joint.bodies().for_each(|body| {
                        add(a.translation, self.pose_at(body, Moment::Actual).translation, 0.0, LineKind::JointArm)
                    });
                    if matches!(kind, JointKind::Hinge | JointKind::Slider) {
                        add(b * (Vector::X * -0.2), b * (Vector::X * 0.2), 0.0, LineKind::JointAxis);
                    }
                }
            }
        }
        for wheel in self.state.wheels.values().flatten() {
            let mount = self.pose_at(wheel.entity, Moment::Actual);
            add(
                mount.translation,
                mount * self.hub_of(wheel.entity).unwrap_or_default().translation,
                0.0,
                LineKind::Suspension,
            );
        }
        lines
    }

    /// Every point at which two moving bodies, or one and the scenery, pressed on each other in the last step.
    pub fn contact_points(&self) -> Vec<ContactPoint> {
        let mut points = Vec::new();
        for pair in self.engine.narrow_phase.contact_pairs().filter(|pair| self.engine.stands(pair)) {
            let colliders = [pair.collider1, pair.collider2].map(|handle| &self.engine.colliders[handle]);
            let [Some(first), Some(second)] = colliders.map(Tag::of) else { continue };
            let Some(mover) = [first, second].iter().position(|tag| self.is_awake(tag.owner)) else { continue };
            let center = self.engine.bodies[self.state.bodies[[first, second][mover].owner].handle].center_of_mass();
            for manifold in pair.solver_manifolds().iter().filter(|manifold| !manifold.data.solver_contacts.is_empty())
            {
                let pressed = manifold.points.iter().filter(|point| point.data.impulse > 0.0);
                let normal = manifold.data.normal * [-1.0, 1.0][mover];
                points.extend(pressed.map(|point| ContactPoint {
                    point: outward(center + [point.data.solver_dp1, point.data.solver_dp2][mover]),
                    normal: outward(normal),
                }));
            }
        }
        for contact in &self.engine.fine_contacts {
            let [own, other] = [contact.own.owner, contact.other.owner];
            if self.is_awake(own) && (own < other || !self.is_awake(other)) {
                points.push(ContactPoint { point: outward(contact.point), normal: outward(contact.normal) });
            }
        }
        points
    }
}

impl Simulation {
    /// Notes where moving bodies are, so that [`Simulation::draw_pose`] can blend from here after the next step.
    pub fn remember_poses(&mut self) {
        let World { state, engine, scratch, .. } = &mut self.world;
        let starting = state.pushed.iter().chain(&state.driving).filter_map(|&id| Some(state.bodies.get(id)?.handle));
        let bodies = engine.islands.active_bodies().chain(starting).map(|handle| &engine.bodies[handle]);
        scratch.previous.clear();
        scratch.previous.extend(bodies.map(|body| (owner_of(body), *body.position())));
    }

    /// Drops the poses noted by [`Simulation::remember_poses`].
    pub fn forget_poses(&mut self) {
        self.scratch.previous.clear();
    }

    /// Where to draw a living entity, `blend` of the way through the last step. A wheel is drawn at its hub.
    pub fn draw_pose(&self, id: EntityId, blend: f32) -> crate::Pose {
        let record = &self.state.entities[id];
        let pose = match record.body.and_then(|owner| Some((owner, self.scratch.previous.get(&owner)?))) {
            Some((owner, before)) => {
                let now = self.pose_at(owner, Moment::Actual);
                let body = Pose::from_parts(
                    before.translation.lerp(now.translation, blend),
                    before.rotation.lerp(now.rotation, blend),
                );
                if *before == now { self.pose_at(id, Moment::Actual) } else { body * self.pose_in_body(id) }
            }
            None => self.pose_at(id, Moment::Actual),
        };
        let hub = record.desc.wheel.as_ref().and_then(|_| self.hub_of(id));
        math::pose_outward(hub.map_or(pose, |hub| pose * hub))
    }
}
