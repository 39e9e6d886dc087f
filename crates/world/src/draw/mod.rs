//! What there is to draw: shapes, poses between steps, and lines.

use std::sync::Arc;

use lunge_scene::{EntityDesc, Geometry, ShapeDesc};

use crate::core::Core;
use crate::engine::{ColliderKey, Moment};
use crate::entity::EntityRecord;
use crate::math::{self, Pose, Vector, from_glam};
use crate::{BodyKind, EntityId, Vec3};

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

/// Where two bodies pressed on each other, from [`World::contact_points`](crate::World::contact_points).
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

/// Equal for as long as a renderer would make the same of an entity.
#[doc(hidden)]
#[derive(Clone)]
pub struct Look {
    pub(crate) desc: Arc<EntityDesc>,
    pub(crate) parent: Option<EntityId>,
    pub(crate) kind: Option<BodyKind>,
}

impl Look {
    /// False for another entity with the same id, as there may be after a restore. One that was read from bytes, or
    /// spawned again, counts as the same if nothing tells them apart.
    pub fn is_of_same_entity(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.desc.identity, &other.desc.identity)
            || (self == other && self.desc.script == other.desc.script)
    }
}

impl PartialEq for Look {
    fn eq(&self, other: &Self) -> bool {
        (self.parent, self.kind) == (other.parent, other.kind)
            && (Arc::ptr_eq(&self.desc, &other.desc) || self.desc.looks_like(&other.desc))
    }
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
    /// The entity whose chain, joint or wheel it is.
    pub entity: EntityId,
}

impl DebugLine {
    pub(crate) fn new(entity: EntityId, from: Vector, to: Vector, kind: LineKind) -> Self {
        Self { from: from_glam(from), to: from_glam(to), radius: 0.0, kind, entity }
    }
}

/// An entity's own colliders, and its wheel if it is one.
pub(crate) fn shapes(core: &Core, id: EntityId, record: &EntityRecord) -> Vec<Shape> {
    let desc = &record.desc;
    let colliders = desc.colliders.iter().enumerate().filter(|_| record.alive).map(|(index, desc)| {
        let kind = match desc.shape {
            ShapeDesc::Box { size } => ShapeKind::Box { size },
            ShapeDesc::Sphere { radius } => ShapeKind::Sphere { radius },
            ShapeDesc::Capsule { radius, height } => ShapeKind::Capsule { radius, height },
            ShapeDesc::Cylinder { radius, height } => ShapeKind::Cylinder { radius, height },
            ShapeDesc::Mesh(ref geometry)
            | ShapeDesc::Hulls(ref geometry)
            | ShapeDesc::Heightfield { ref geometry, .. } => ShapeKind::Mesh(
                desc.scale.map_or_else(|| geometry.clone(), |scale| geometry.scaled(scale)).shared().clone(),
            ),
            ShapeDesc::Hull(_) => {
                let (vertices, triangles) = crate::body::shapes::faces_of(&**core.shape_of(id, index));
                ShapeKind::Mesh(
                    lunge_scene::SharedGeometry::new(vertices.iter().map(Vector::to_array).collect(), triangles)
                        .shared()
                        .clone(),
                )
            }
        };
        Shape { kind, pose: math::pose_from_glam(math::pose_from(desc.position, desc.rotation)), sensor: desc.sensor }
    });
    let wheel = desc.wheel.as_ref().map(|wheel| Shape {
        kind: ShapeKind::Wheel { radius: wheel.radius },
        pose: crate::Pose::identity(),
        sensor: false,
    });
    colliders.chain(wheel).collect()
}

pub(crate) fn contact_points(core: &Core) -> Vec<ContactPoint> {
    let mut points = Vec::new();
    for pair in core.engine.narrow_phase.contact_pairs().filter(|pair| core.engine.stands(pair)) {
        let colliders = [pair.collider1, pair.collider2].map(|handle| &core.engine.colliders[handle]);
        let [Some(first), Some(second)] = colliders.map(ColliderKey::of) else { continue };
        let Some(mover) = [first, second].iter().position(|key| core.is_awake(key.owner)) else { continue };
        let center = core.engine.bodies[core.state.bodies[[first, second][mover].owner].handle].center_of_mass();
        for manifold in pair.solver_manifolds().iter().filter(|manifold| !manifold.data.solver_contacts.is_empty()) {
            let pressed = manifold.points.iter().filter(|point| point.data.impulse > 0.0);
            let normal = manifold.data.normal * [-1.0, 1.0][mover];
            points.extend(pressed.map(|point| ContactPoint {
                point: from_glam(center + [point.data.solver_dp1, point.data.solver_dp2][mover]),
                normal: from_glam(normal),
            }));
        }
    }
    for contact in &core.engine.fine_contacts {
        let [own, other] = [contact.own.owner, contact.other.owner];
        if core.is_awake(own) && (own < other || !core.is_awake(other)) {
            points.push(ContactPoint { point: from_glam(contact.point), normal: from_glam(contact.normal) });
        }
    }
    points
}

/// Where a living entity was, `blend` of the way through the last step.
pub(crate) fn blended_pose(core: &Core, id: EntityId, blend: f32) -> Pose {
    if let Some(owner) = core.state.entities[id].body.filter(|_| blend < 1.0)
        && let Some(before) = core.previous_pose(owner)
    {
        let now = core.pose_at(owner, Moment::Actual);
        if before != now {
            let position = before.translation.lerp(now.translation, blend);
            return Pose::from_parts(position, before.rotation.lerp(now.rotation, blend)) * core.pose_in_body(id);
        }
    }
    core.pose_at(id, Moment::Actual)
}
