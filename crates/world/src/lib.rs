//! Entities and physics: bodies, queries, events and mechanisms. Every rule of the simulation lives
//! here once, for Lua and Rust callers alike. Games use this crate through `lunge-host`.
//!
//! [`World`] is what a game may touch. [`Simulation`] wraps it with what only the host may do:
//! stepping, spawning, saving.

mod body;
mod chain;
mod character;
mod destroy;
mod draw;
mod engine;
mod entity;
mod error;
mod hold;
mod id_map;
mod joint;
mod mass;
mod math;
mod pose;
mod query;
mod rigid_body;
mod save;
mod shapes;
mod sleep;
mod soundness;
mod spawn;
mod step;
mod touch;
mod wheel;
mod world;

pub use chain::Chain;
pub use character::Character;
pub use draw::{ContactPoint, DebugLine, LineKind, Shape, ShapeKind};
pub use entity::Entity;
pub use error::{Error, Result};
pub use hold::{Hold, HoldId, HoldTarget};
pub use id_map::IdMap;
pub use joint::Joint;
pub use lunge_scene::{BodyKind, EntityId, ErrorCode, Quat, Vec3};
pub use query::{Hit, QueryFilter, QueryShape};
pub use rigid_body::{RigidBody, Space};
pub use save::{SavedWorld, WorldSnapshot};
pub use spawn::Staged;
pub use step::StepReport;
pub use touch::{Contact, Listening, Touch, TouchEvent};
pub use wheel::{Vehicle, Wheel};
pub use world::{Counters, Simulation, World};

/// A position in metres and a rotation.
pub type Pose = nalgebra::Isometry3<f32>;
