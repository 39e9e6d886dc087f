//! Colliders that do more than push back: conveyors, one-way colliders, and those that slow what rolls.

use lunge_scene::ColliderDesc;
use rapier3d::prelude::{ActiveHooks, Collider};

use super::ColliderKey;
use crate::entity::Entities;
use crate::math::{Rotation, Vector, to_glam};

/// The least cosine between a one-way collider's direction and a normal that it pushes along: about 84°.
const FACING: f32 = 0.1;
/// In metres: what is no deeper than this in a one-way collider has come from its solid side.
pub(super) const SHALLOW: f32 = 0.01;

/// What is special about a collider. It is in its `user_data`, so that a plain one needs no look at its description.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Traits(u8);

impl Traits {
    pub const ONE_WAY: Self = Self(1);
    pub const CONVEYS: Self = Self(2);
    pub const RESISTS_ROLLING: Self = Self(4);
    pub const DETECTS_SENSORS: Self = Self(8);
    /// Those that change contacts, and those that need a look before each step.
    pub const OF_CONTACTS: Self = Self(Self::ONE_WAY.0 | Self::CONVEYS.0);
    pub const OF_STEPS: Self = Self(Self::CONVEYS.0 | Self::RESISTS_ROLLING.0);

    pub fn described(desc: &ColliderDesc) -> Self {
        let solid = [desc.one_way.is_some(), desc.surface_velocity.is_some(), desc.rolling_friction > 0.0];
        let all = solid.map(|has| has && !desc.sensor).into_iter().chain([desc.detect_sensors]);
        Self(all.rev().fold(0, |bits, has| bits << 1 | u8::from(has)))
    }

    #[inline]
    pub fn of(collider: &Collider) -> Self {
        Self((collider.user_data >> 96) as u8)
    }

    pub fn pack(self) -> u128 {
        u128::from(self.0) << 96
    }

    pub fn callbacks(self) -> ActiveHooks {
        if self.0 & Self::OF_CONTACTS.0 != 0 { ActiveHooks::MODIFY_SOLVER_CONTACTS } else { ActiveHooks::empty() }
    }

    /// Whether a collider has any of these.
    #[inline]
    pub fn on(self, collider: &Collider) -> bool {
        Self::of(collider).0 & self.0 != 0
    }
}

/// A collider as it is turned at some moment.
#[derive(Clone, Copy)]
pub(crate) struct Surface<'a> {
    desc: Option<&'a ColliderDesc>,
    rotation: Rotation,
}

impl<'a> Surface<'a> {
    #[inline]
    pub fn of(entities: &'a Entities, collider: &Collider, rotation: Rotation) -> Self {
        let key =
            ColliderKey::of(collider).filter(|_| Traits::OF_CONTACTS.on(collider) || Traits::OF_STEPS.on(collider));
        Self { desc: key.and_then(|key| entities.collider(key.part, key.index)), rotation }
    }

    /// How it slides over its own body, where it has this normal.
    #[inline]
    pub fn velocity(&self, normal: Vector) -> Vector {
        let velocity = self.desc.and_then(|desc| desc.surface_velocity);
        velocity.map_or(Vector::ZERO, |velocity| (self.rotation * to_glam(velocity)).reject_from_normalized(normal))
    }

    pub fn rolling_friction(&self) -> f32 {
        self.desc.map_or(0.0, |desc| desc.rolling_friction)
    }

    /// Whether it stops what lies `depth` metres within it, along its outward `normal`.
    #[inline]
    pub fn stops(&self, normal: Vector, depth: f32) -> bool {
        let way = self.desc.and_then(|desc| desc.one_way);
        way.is_none_or(|way| depth <= SHALLOW && normal.dot(self.rotation * to_glam(way)) > FACING)
    }
}
