//! Rapier's tree of all colliders' bounds.
//!
//! Rapier moves a leaf when its collider comes out of it. Thousands of bodies that hover and drift alike would all do so in one
//! step, which would then take twice as long. So their leaves are moved beforehand, a few in each step.

use lunge_scene::Meta;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::DefaultQueryDispatcher;
use rapier3d::prelude::{Aabb, ColliderHandle, IntegrationParameters, QueryFilter, RigidBody, RigidBodyHandle};

use super::{Engine, pipeline};
use crate::math::Vector;

/// In metres: the least that a leaf stands out from its collider's bounds.
pub(super) const LEAF_MARGIN: f32 = 0.5 * pipeline::PREDICTION;
/// Each body is looked at once in so many steps.
const TURNS: usize = 32;
/// A body's turn goes by where it is, and not by its place in a list: its leaf decides whom rapier pairs it with and wakes,
/// which must not depend on distant bodies. With these, the rows of a grid come out evenly.
const TURNS_PER_METRE: Vector = Vector::new(7.39, 4.67, 11.09);
/// In metres: the most that a leaf is stretched by. Queries and other bodies meet a larger one for nothing.
const MOST_STRETCH: f32 = 0.03;

impl Engine {
    /// By collider slot, as of the last step.
    #[inline]
    pub fn tree(&self) -> &Bvh {
        self.broad_phase
            .as_query_pipeline(&DefaultQueryDispatcher, &self.bodies, &self.colliders, QueryFilter::default())
            .bvh
    }

    /// Whether a limb in a heap is within a step's travel of the bounds of some bodies, by their leaves.
    pub fn nears_heap(&self, handles: impl Iterator<Item = RigidBodyHandle>, dt: f32) -> bool {
        let tree = self.tree();
        let reaches = handles.map(|handle| &self.bodies[handle]).flat_map(|body| {
            let leaves = body.colliders().iter().filter_map(|collider| tree.leaf_node(collider.into_raw_parts().0));
            leaves.map(move |leaf| leaf.aabb().loosened(body.linvel().length() * dt))
        });
        let is_in_heap = |slot: u32| {
            let parent = self.colliders.get_unknown_gen(slot).and_then(|(collider, _)| collider.parent());
            parent.is_some_and(|other| self.bodies[other].is_dynamic() && self.tracks.of(other).is_in_heap)
        };
        reaches.reduce(|all, own| all.merged(&own)).is_some_and(|all| tree.intersect_aabb(&all).any(is_in_heap))
    }

    /// For each body whose turn it is, and that would drift out of its leaf before its next, stretches that over two turns' way.
    /// Call once the moving bodies are noted for `step`.
    pub fn stretch_leaves(&mut self, step: u64, meta: &Meta) {
        let parameters = pipeline::parameters(meta);
        let turn_of = |handle| self.tracks.of(handle).pose.translation.dot(TURNS_PER_METRE) as i64 as u64;
        let has_turn = |&handle: &_| turn_of(handle).wrapping_add(step).is_multiple_of(TURNS as u64);
        for handle in self.islands.active_bodies().filter(has_turn) {
            let body = &self.bodies[handle];
            let is_slow = body.linvel().length() * TURNS as f32 * parameters.dt < MOST_STRETCH;
            if is_slow && body.is_dynamic() && !self.touches_anything(handle) {
                for &collider in body.colliders() {
                    if let Some(bounds) = self.stretched_leaf(collider, body, &parameters) {
                        self.broad_phase.set_aabb(&parameters, collider, bounds);
                    }
                }
            }
        }
    }

    /// `None` if the one that it has will do, or if it moves too fast for any.
    fn stretched_leaf(
        &self,
        handle: ColliderHandle,
        body: &RigidBody,
        parameters: &IntegrationParameters,
    ) -> Option<Aabb> {
        let collider = Some(&self.colliders[handle]).filter(|collider| collider.is_enabled())?;
        let (leaf, in_body) = (self.tree().leaf_node(handle.into_raw_parts().0)?, collider.position_wrt_parent()?);
        let after = |steps: usize| {
            let pose = body.predict_position_using_velocity(steps as f32 * parameters.dt) * in_body;
            collider.shape().compute_aabb(&pose).loosened(LEAF_MARGIN)
        };
        let [now, last] = (!leaf.aabb().contains(&after(TURNS))).then(|| [0, 2 * TURNS].map(after))?;
        now.loosened(MOST_STRETCH).contains(&last).then(|| now.merged(&last))
    }
}

#[cfg(test)]
mod tests {
    use rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder};

    use super::*;
    use crate::engine::{IgnoredPairs, Pipeline, StepSettings};
    use crate::entity::Entities;

    #[test]
    fn bodies_that_drift_alike_move_their_leaves_in_turn() {
        let (mut engine, mut pipeline) = (Engine::new(), Pipeline::new(1).unwrap());
        let meta = Meta { gravity: crate::Vec3::zeros(), ..Meta::default() };
        let count = 4 * TURNS as u32;
        for index in 0..count {
            let body = RigidBodyBuilder::dynamic().translation(Vector::Z * index as f32).linvel(Vector::X * 0.02);
            let body = engine.bodies.insert(body.can_sleep(false));
            engine.colliders.insert_with_parent(ColliderBuilder::ball(0.2), body, &mut engine.bodies);
            engine.measure(body, false, 0);
        }
        let (ignored, entities) = (&IgnoredPairs::new(), &Entities::default());
        let (mut leaves, mut moves) = (Vec::new(), Vec::new());
        for number in 1..=300 {
            engine.note_moving_bodies(number, 1.0 / 60.0);
            engine.stretch_leaves(number, &meta);
            let settings =
                StepSettings { meta: &meta, number, ignored, riders: ignored, entities, has_driven_bodies: false };
            pipeline.step(&mut engine, settings);
            let now: Vec<_> = (0..count).map(|slot| engine.tree().leaf_node(slot).unwrap().aabb()).collect();
            moves.push(now.iter().zip(&leaves).filter(|(now, before)| now != before).count());
            leaves = now;
        }
        // They come out of the leaves that they began in before all have had a turn.
        let most = moves[2 * TURNS..].iter().max().unwrap();
        assert!((4..=8).contains(most), "{most} in one step, where an even share is 4");
    }
}
