//! How finely rapier solves each set of jointed bodies. The joints work it out.

use std::collections::BTreeMap;
use std::ops::Index;

use rapier3d::prelude::RigidBodyHandle;
use serde::{Deserialize, Serialize, Serializer};

use super::{Engine, owner_of};
use crate::math::Pose;
use crate::{EntityId, IdMap};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Assembly {
    /// The first is its key in [`Assemblies`].
    pub bodies: Vec<EntityId>,
    pub joints: Vec<EntityId>,
    /// For each joint, the places of its `a` and `b` among the bodies, if they are dynamic.
    pub ends: Vec<[Option<u32>; 2]>,
    /// From its masses alone, which is known before any load is.
    pub least_strain: f32,
    /// How much a strain matters: its number of joints, and more if they are short or eased.
    pub length: f32,
    /// Its rods and the joints on its hubs, each with the share of its error that it takes out in a substep.
    pub eased: Vec<(EntityId, f32)>,
    /// The substeps that its springs ask for.
    pub for_springs: f32,
    /// The sum of damping × step ÷ mass over the springs on a body, for that on which it is greatest.
    pub coupling: f32,
    /// In a step.
    pub passes: usize,
    /// The substeps that its scene asks for.
    pub fixed: Option<usize>,
    /// Over `meta.substeps`, as rapier was last told.
    pub extra: usize,
    /// A third of its joints are ball joints with limits, and none leads to anything fixed.
    pub is_ragdoll: bool,
    /// Some of it hangs nearly straight between two fixed places.
    pub has_span: bool,
    /// It is a ragdoll in an island of very many bodies.
    pub is_in_heap: bool,
    /// For how many steps in a row it has had more than it needs.
    pub steps_to_spare: u32,
    pub rest: Rest,
}

/// Where a ragdoll's limbs have lain, give or take a tremble.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rest {
    /// One for each body, or none as yet.
    pub poses: Vec<Pose>,
    /// A step's number.
    pub since: u64,
}

impl Assembly {
    /// With more bodies it is no ragdoll but a tail or a net, whose loads go a long way.
    pub const MOST_LIMBS: usize = 32;
    /// With more bodies, a few that touch it make an island too large for the finer steps.
    const LONG: usize = 24;

    /// `None` for a joint that is not [eased](Self::eased).
    pub fn share_of(&self, joint: EntityId) -> Option<f32> {
        self.eased.binary_search_by_key(&joint, |&(id, _)| id).ok().map(|place| self.eased[place].1)
    }

    /// Whether it has so many bodies as a long chain has.
    pub fn is_long(&self) -> bool {
        self.bodies.len() > Self::LONG
    }

    /// Whether it surely closes on itself or is held at two places, as a bridge is.
    pub fn has_loop(&self) -> bool {
        self.joints.len() > self.bodies.len()
    }
}

/// No two share a body.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "BTreeMap<EntityId, Assembly>")]
pub(crate) struct Assemblies {
    all: IdMap<Assembly>,
    key_by_body: IdMap<EntityId>,
}

impl Serialize for Assemblies {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
    }
}

impl From<BTreeMap<EntityId, Assembly>> for Assemblies {
    fn from(all: BTreeMap<EntityId, Assembly>) -> Self {
        let mut found = Self::default();
        for (key, assembly) in all {
            assembly.bodies.iter().for_each(|&body| found.key_by_body.insert(body, key));
            found.all.insert(key, assembly);
        }
        found
    }
}

impl Assemblies {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = EntityId> {
        self.all.iter().map(|(key, _)| key)
    }

    /// The key of the one that a body is in.
    pub fn key_of(&self, body: EntityId) -> Option<EntityId> {
        self.key_by_body.get(body).copied()
    }

    /// Takes out the one that a body is in.
    pub fn remove(&mut self, body: EntityId) -> Option<Assembly> {
        let assembly = self.all.remove(self.key_of(body)?)?;
        for &body in &assembly.bodies {
            self.key_by_body.remove(body);
        }
        Some(assembly)
    }

    /// Says whether that is news.
    pub fn note_in_heap(&mut self, key: EntityId, is_in_heap: bool) -> bool {
        self.all.get_mut(key).is_some_and(|known| std::mem::replace(&mut known.is_in_heap, is_in_heap) != is_in_heap)
    }

    pub fn note_steps_to_spare(&mut self, key: EntityId, steps: u32) {
        if let Some(assembly) = self.all.get_mut(key) {
            assembly.steps_to_spare = steps;
        }
    }

    pub fn begin_rest(&mut self, key: EntityId, step: u64, pose_of: impl Fn(EntityId) -> Pose) {
        if let Some(Assembly { bodies, rest, .. }) = self.all.get_mut(key) {
            rest.since = step;
            rest.poses.clear();
            rest.poses.extend(bodies.iter().copied().map(pose_of));
        }
    }

    /// In place of any that its bodies were in.
    pub fn insert(&mut self, assembly: Assembly) {
        for &body in &assembly.bodies {
            self.remove(body);
            self.key_by_body.insert(body, assembly.bodies[0]);
        }
        self.all.insert(assembly.bodies[0], assembly);
    }
}

impl Engine {
    fn assembly_key_of(&self, handle: RigidBodyHandle) -> Option<EntityId> {
        self.assemblies.key_of(owner_of(self.bodies.get(handle)?))
    }

    pub fn share_assembly(&self, a: RigidBodyHandle, b: RigidBodyHandle) -> bool {
        self.assembly_key_of(a).is_some_and(|key| self.assembly_key_of(b) == Some(key))
    }

    /// Whether a body is in an assembly that [has a span](Assembly::has_span).
    pub(super) fn is_on_span(&self, handle: RigidBodyHandle) -> bool {
        self.assembly_key_of(handle).is_some_and(|key| self.assemblies[key].has_span)
    }
}

impl Index<EntityId> for Assemblies {
    type Output = Assembly;

    fn index(&self, key: EntityId) -> &Assembly {
        &self.all[key]
    }
}
