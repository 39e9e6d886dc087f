//! What a valid scene says, in SI units with every default filled in.
//!
//! Save files store these types by field name: never rename a field, and give a new one a default.
//! The fields are the scene format's keys, documented once in `keys.rs`.
#![allow(missing_docs)]

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Level, Node, Place, Quat, SharedGeometry, Vec3};

/// Names an entity. Ids rise in creation order and are never used again within a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename = "lunge::EntityId")]
pub struct EntityId(u32);

impl EntityId {
    /// The id with this number, as `entity.id` gives it in Lua.
    pub const fn from_raw(raw: u32) -> Self {
        Self(raw)
    }

    /// The number, as `entity.id` gives it in Lua.
    pub const fn raw(self) -> u32 {
        self.0
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SceneDesc {
    pub meta: Meta,
    pub entities: Vec<Placed>,
    /// Sorted by tick.
    pub inputs: Vec<InputDesc>,
    pub expect: Vec<Expectation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub gravity: Vec3,
    pub tick_rate: f64,
    pub substeps: usize,
    pub ticks: u64,
    pub seed: u64,
    pub sleep: bool,
    pub max_speed: f32,
}

impl Default for Meta {
    fn default() -> Self {
        Self {
            gravity: Vec3::new(0.0, -9.81, 0.0),
            tick_rate: 60.0,
            substeps: 4,
            ticks: 600,
            seed: 0,
            sleep: true,
            max_speed: 2000.0,
        }
    }
}

/// An entity in a list that is in creation order.
#[derive(Clone, Debug)]
pub struct Placed {
    /// The index of its parent in the same list.
    pub parent: Option<usize>,
    pub desc: Arc<EntityDesc>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EntityDesc {
    /// Empty if it has none.
    pub name: String,
    pub tags: Vec<String>,
    pub position: Vec3,
    pub rotation: Quat,
    pub color: Option<[f32; 3]>,
    /// Relative to the project root.
    pub script: Option<String>,
    pub props: Node,
    pub rigidbody: Option<Box<BodyDesc>>,
    pub colliders: Vec<ColliderDesc>,
    pub joint: Option<Box<JointDesc>>,
    pub wheel: Option<Box<WheelDesc>>,
    pub vehicle: Option<Box<VehicleDesc>>,
    pub chain: Option<Box<ChainDesc>>,
    pub character: Option<CharacterDesc>,
    /// The opposite of the key `enabled`.
    pub disabled: bool,
    pub data: Node,
    /// The loaded scene whose prefabs and paths its script's spawns use.
    pub level: Option<Arc<Level>>,
    #[serde(skip)]
    pub place: Place,
    /// Shared by all the descriptions that one entity has in its life, and by no other.
    #[serde(skip)]
    pub identity: Arc<()>,
}

impl EntityDesc {
    /// Whether a renderer would make the same of both.
    pub fn looks_like(&self, other: &Self) -> bool {
        let radius = |desc: &Self| desc.wheel.as_ref().map(|wheel| wheel.radius);
        let same = |(a, b): (&ColliderDesc, &ColliderDesc)| a.is_placed_like(b) && a.material == b.material;
        (&self.name, &self.tags, self.color, &self.data) == (&other.name, &other.tags, other.color, &other.data)
            && radius(self) == radius(other)
            && self.colliders.len() == other.colliders.len()
            && self.colliders.iter().zip(&other.colliders).all(same)
    }

    /// Every other entity that its components name.
    pub fn references_mut(&mut self) -> impl Iterator<Item = &mut Reference> {
        let ends = self.joint.iter_mut().flat_map(|joint| std::iter::once(&mut joint.a).chain(&mut joint.b));
        let wheels = self.vehicle.iter_mut().flat_map(|vehicle| vehicle.references_mut());
        ends.chain(wheels).chain(self.chain.iter_mut().flat_map(|chain| &mut chain.pin_end))
    }
}

/// What moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BodyKind {
    /// Forces, impulses and contacts.
    #[default]
    Dynamic,
    /// Writes to its pose.
    Kinematic,
    /// Nothing.
    Static,
}

impl BodyKind {
    /// As scenes and scripts spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            Self::Kinematic => "kinematic",
            Self::Static => "static",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BodyDesc {
    pub kind: BodyKind,
    pub mass: Option<f32>,
    pub center_of_mass: Option<Vec3>,
    pub inertia: Option<Vec3>,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    pub ccd: bool,
    pub can_sleep: bool,
    pub gyroscopic: bool,
    pub lock_position: [bool; 3],
    pub lock_rotation: [bool; 3],
}

impl Default for BodyDesc {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            mass: None,
            center_of_mass: None,
            inertia: None,
            velocity: Vec3::zeros(),
            angular_velocity: Vec3::zeros(),
            linear_damping: 0.0,
            angular_damping: 0.0,
            gravity_scale: 1.0,
            ccd: false,
            can_sleep: true,
            gyroscopic: true,
            lock_position: [false; 3],
            lock_rotation: [false; 3],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColliderDesc {
    pub shape: ShapeDesc,
    pub position: Vec3,
    pub rotation: Quat,
    pub density: f32,
    pub friction: f32,
    pub restitution: f32,
    pub sensor: bool,
    pub layer: Arc<str>,
    pub collides_with: Option<Vec<String>>,
    #[serde(default)]
    pub name: Option<Arc<str>>,
    #[serde(default)]
    pub material: Option<Arc<str>>,
    #[serde(default)]
    pub surface_velocity: Option<Vec3>,
    /// A unit vector.
    #[serde(default)]
    pub one_way: Option<Vec3>,
    #[serde(default)]
    pub rolling_friction: f32,
    #[serde(default)]
    pub detect_sensors: bool,
    #[serde(default)]
    pub scale: Option<Vec3>,
}

impl ColliderDesc {
    /// Whether both fill the same space, in the same way.
    pub fn is_placed_like(&self, other: &Self) -> bool {
        (&self.shape, self.scale, self.position, self.rotation, self.sensor)
            == (&other.shape, other.scale, other.position, other.rotation, other.sensor)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeDesc {
    Box {
        size: Vec3,
    },
    Sphere {
        radius: f32,
    },
    Capsule {
        radius: f32,
        height: f32,
    },
    Cylinder {
        radius: f32,
        height: f32,
    },
    Hull(SharedGeometry),
    Mesh(SharedGeometry),
    /// A concave mesh, to be split into convex parts.
    Hulls(SharedGeometry),
    /// The geometry's vertices are the grid, row by row, already scaled by `size`.
    Heightfield {
        geometry: SharedGeometry,
        columns: usize,
        size: Vec3,
    },
}

impl ShapeDesc {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Box { .. } => "box",
            Self::Sphere { .. } => "sphere",
            Self::Capsule { .. } => "capsule",
            Self::Cylinder { .. } => "cylinder",
            Self::Hull(_) => "hull",
            Self::Mesh(_) => "mesh",
            Self::Hulls(_) => "hulls",
            Self::Heightfield { .. } => "heightfield",
        }
    }

    /// Its name as it reads after "a".
    pub fn noun(&self) -> &'static str {
        if let Self::Hulls(_) = self { "set of hulls" } else { self.name() }
    }

    pub fn is_convex(&self) -> bool {
        !matches!(self, Self::Hulls(_) | Self::Mesh(_) | Self::Heightfield { .. })
    }

    pub fn geometry(&self) -> Option<&SharedGeometry> {
        match self {
            Self::Hull(geometry)
            | Self::Hulls(geometry)
            | Self::Mesh(geometry)
            | Self::Heightfield { geometry, .. } => Some(geometry),
            _ => None,
        }
    }

    pub fn geometry_mut(&mut self) -> Option<&mut SharedGeometry> {
        match self {
            Self::Hull(geometry)
            | Self::Hulls(geometry)
            | Self::Mesh(geometry)
            | Self::Heightfield { geometry, .. } => Some(geometry),
            _ => None,
        }
    }
}

/// Another entity, as a description names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reference {
    pub target: Target,
    #[serde(skip)]
    pub place: Place,
}

impl From<EntityId> for Reference {
    fn from(id: EntityId) -> Self {
        Self { target: Target::Id(id), place: Place::default() }
    }
}

impl Reference {
    /// The entity, if it is named by its id.
    pub fn id(&self) -> Option<EntityId> {
        if let Target::Id(id) = self.target { Some(id) } else { None }
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Path(String),
    Id(EntityId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JointKind {
    Fixed,
    Hinge,
    Slider,
    Ball,
    Rope,
    Spring,
}

impl JointKind {
    pub fn name(self) -> &'static str {
        crate::keys::JOINT_KINDS[self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointDesc {
    pub kind: JointKind,
    pub a: Reference,
    pub b: Option<Reference>,
    /// A unit vector.
    pub axis: Vec3,
    pub limits: Option<[f32; 2]>,
    pub motor: Option<Motor>,
    pub break_force: Option<f32>,
    pub break_torque: Option<f32>,
    pub collide: bool,
    #[serde(default)]
    pub substeps: Option<usize>,
    pub anchor_a: Option<Vec3>,
    pub anchor_b: Option<Vec3>,
    pub length: Option<f32>,
    pub stiffness: f32,
    pub damping: f32,
    #[serde(default)]
    pub swing_limit: Option<f32>,
    #[serde(default)]
    pub twist_limits: Option<[f32; 2]>,
}

/// Drives a hinge or a ball joint (radians, N·m), or a slider (metres, N).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Motor {
    /// The position to reach and hold; without one it runs at `speed`.
    pub target: Option<f32>,
    /// Per second: the speed to run at or, with a `target`, the top speed.
    pub speed: Option<f32>,
    /// The most torque or force that it gives; unlimited if `None`.
    pub max_effort: Option<f32>,
    /// What a ball joint has in place of `target`: the rotation of `a` against `b` to reach and hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Quat>,
}

impl Motor {
    /// Runs at `speed`, in rad/s or m/s.
    pub fn speed(speed: f32) -> Self {
        Self { target: None, speed: Some(speed), max_effort: None, rotation: None }
    }

    /// Goes to `target`, in radians or metres, and holds it.
    pub fn target(target: f32) -> Self {
        Self { target: Some(target), speed: None, max_effort: None, rotation: None }
    }

    /// Turns a ball joint to `rotation`, and holds it.
    pub fn rotation(rotation: Quat) -> Self {
        Self { target: None, speed: None, max_effort: None, rotation: Some(rotation) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WheelDesc {
    pub radius: f32,
    pub rest_length: f32,
    pub frequency: f32,
    pub damping_ratio: f32,
    pub grip: f32,
    pub mass: Option<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VehicleDesc {
    pub drive_wheels: Vec<Reference>,
    pub steer_wheels: Vec<Reference>,
    pub motor_torque: f32,
    pub brake_torque: f32,
    pub max_steer: f32,
    #[serde(default)]
    pub anti_roll: Vec<AntiRollDesc>,
}

impl VehicleDesc {
    pub fn references_mut(&mut self) -> impl Iterator<Item = &mut Reference> {
        let linked = self.anti_roll.iter_mut().flat_map(|bar| &mut bar.wheels);
        self.drive_wheels.iter_mut().chain(&mut self.steer_wheels).chain(linked)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AntiRollDesc {
    pub wheels: [Reference; 2],
    pub stiffness: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainDesc {
    pub count: usize,
    pub to: Option<Vec3>,
    pub length: Option<f32>,
    pub radius: f32,
    pub mass: f32,
    pub damping: f32,
    pub time_scale: f32,
    pub pin_end: Option<Reference>,
    pub collide: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CharacterDesc {
    pub step_height: f32,
    pub max_slope: f32,
}

#[derive(Clone, Debug)]
pub struct InputDesc {
    pub tick: u64,
    pub set: Vec<(Arc<str>, Node)>,
}

#[derive(Clone, Debug)]
pub struct Expectation {
    pub value: String,
    pub wanted: Wanted,
    pub when: When,
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Wanted {
    /// A number, a vector or a rotation, and how far off it may be.
    Near(Node, f64),
    Equals(Node),
    Between(Option<f64>, Option<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    End,
    Always,
    Eventually,
    Tick(u64),
}
