//! Entities and physics: bodies, queries, events and mechanisms. Every rule of the simulation lives
//! here once, for Lua and Rust callers alike. Games use this crate through `lunge-host`.
//!
//! [`World`] is what a game may touch. [`Simulation`] wraps it with what only the host may do:
//! stepping, spawning, saving.

mod body;
mod copy_on_write;
mod core;
mod draw;
mod engine;
mod entity;
mod error;
mod id_map;
mod math;
mod mechanisms;
mod persist;
mod prefetch;
mod query;
mod readings;
mod stored;
mod touch;
mod world;

pub use lunge_scene::{BodyKind, EntityId, ErrorCode, Quat, Vec3};

pub use self::body::shapes::{BuiltShapes, ShapeCache};
pub use self::core::Counters;
pub use self::draw::{ContactPoint, DebugLine, LineKind, Look, Shape, ShapeKind};
pub use self::error::{About, Error, Result};
pub use self::id_map::IdMap;
pub use self::mechanisms::{
    Chain, ChainRef, Character, CharacterRef, Hold, HoldId, HoldRef, HoldTarget, Joint, JointRef, Vehicle, VehicleRef,
    Wheel, WheelRef,
};
pub use self::persist::{SavedWorld, WorldSnapshot};
pub use self::query::{Hit, QueryFilter, QueryShape};
pub use self::stored::Stored;
pub use self::touch::{Contact, Listening, Overlap, Touch, TouchEvent};
pub use self::world::{BodyRef, Entity, RigidBody, Shifted, Simulation, Space, Staged, StepReport, World};

/// A position in metres and a rotation.
pub type Pose = nalgebra::Isometry3<f32>;
