//! Finding the colliders that a query may concern.
//!
//! Rapier's tree knows a collider only as of the last step, and refreshing it would change the
//! simulation. So colliders added or moved since then go in a second tree, built only when asked for.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy, BvhNode};
use rapier3d::parry::query::{DefaultQueryDispatcher, Ray};
use rapier3d::prelude::{Collider, InteractionGroups, QueryFilter};
use rustc_hash::FxHashMap;

use super::Work;
use crate::EntityId;
use crate::engine::collide::Slabs;
use crate::engine::{ColliderKey, Engine, Moment, swept_bounds};
use crate::entity::{Entities, Layers};
use crate::math::Pose;

/// In metres: the bounds of a ray no longer than this hold few colliders, and are much quicker to test than it is.
const SHORT_RAY: f32 = 3.0;

/// The colliders in `Engine::moved`.
#[derive(Default)]
struct FreshTree {
    tree: Bvh,
    /// Each leaf's collider slot and bounds.
    leaves: Vec<(u32, Aabb)>,
    leaf_of_slot: FxHashMap<u32, u32>,
    /// How much of `Engine::moved` it has taken in, and how much it had when last built whole.
    taken: usize,
    taken_at_build: usize,
}

/// The first query after a move brings it up to date, on whichever thread that is.
#[derive(Default)]
pub(crate) struct SharedFreshTree(RwLock<FreshTree>);

impl SharedFreshTree {
    pub fn clear(&mut self) {
        if self.0.get_mut().is_ok_and(|tree| tree.taken > 0) || self.0.is_poisoned() {
            *self = Self::default();
        }
    }
}

/// The world's colliders as they are now, to be searched.
#[derive(Clone, Copy)]
pub(crate) struct Search<'w> {
    pub engine: &'w Engine,
    pub entities: &'w Entities,
    pub layers: &'w Layers,
    pub fresh: &'w SharedFreshTree,
    pub work: &'w Work,
}

/// Which colliders a search accepts.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    pub moment: Moment,
    pub own_body: Option<EntityId>,
    pub ignore: &'a [EntityId],
    pub layers: u32,
    pub solids: bool,
    pub sensors: bool,
    /// Only those that a collider in these groups would meet.
    pub groups: Option<InteractionGroups>,
}

impl Filter<'_> {
    pub const SOLID: Self = Self {
        moment: Moment::Actual,
        own_body: None,
        ignore: &[],
        layers: u32::MAX,
        solids: true,
        sensors: false,
        groups: None,
    };

    #[inline(always)]
    fn accepts(&self, collider: &Collider, key: ColliderKey) -> bool {
        let groups = collider.collision_groups();
        self.own_body != Some(key.owner)
            && if collider.is_sensor() { self.sensors } else { self.solids }
            && groups.memberships.bits() & self.layers != 0
            && self.groups.is_none_or(|own| own.test(groups))
            && !self.ignore.iter().any(|&id| id == key.owner || id == key.part)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub collider: &'a Collider,
    pub key: ColliderKey,
    pub pose: Pose,
}

impl<'w> Search<'w> {
    #[inline(always)]
    pub fn add_work(&self, units: usize) {
        self.work.add(units);
    }

    fn fresh_tree(&self) -> RwLockReadGuard<'w, FreshTree> {
        let lock = &self.fresh.0;
        let fresh = lock.read().unwrap_or_else(PoisonError::into_inner);
        if fresh.taken >= self.engine.moved.len() {
            return fresh;
        }
        drop(fresh);
        self.refresh(&mut lock.write().unwrap_or_else(PoisonError::into_inner));
        lock.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn refresh(&self, fresh: &mut FreshTree) {
        let moved = &self.engine.moved;
        // Insertions wear a tree down, so it is built anew each time they have doubled it.
        let rebuild = moved.len() > 2 * fresh.taken_at_build;
        for &handle in &moved[fresh.taken..] {
            let Some(collider) = self.engine.colliders.get(handle) else { continue };
            let at = |moment| self.engine.collider_bounds(collider, moment);
            let (slot, bounds) =
                (handle.into_raw_parts().0, at(Moment::Written).merged(&at(Moment::Actual)).loosened(0.01));
            let leaf = *fresh.leaf_of_slot.entry(slot).or_insert(fresh.leaves.len() as u32);
            match fresh.leaves.get_mut(leaf as usize) {
                Some(known) => known.1 = bounds,
                None => fresh.leaves.push((slot, bounds)),
            }
            if !rebuild {
                fresh.tree.reinsert_or_update_with_change_detection(bounds, leaf, 0.0);
            }
        }
        fresh.taken = moved.len();
        if rebuild {
            fresh.tree =
                Bvh::from_iter(BvhBuildStrategy::Binned, fresh.leaves.iter().map(|(_, bounds)| *bounds).enumerate());
            fresh.taken_at_build = moved.len();
        }
    }

    /// Calls `visit` with each tree, and the way from one of its leaves to a candidate.
    #[inline(always)]
    fn each_tree(&self, filter: &Filter, mut visit: impl FnMut(&Bvh, Leaves<'w, '_>)) {
        let (engine, stepped) = (self.engine, self.engine.tree());
        if engine.moved.is_empty() {
            return visit(stepped, Leaves { search: self, filter, fresh: None, in_fresh_tree: false });
        }
        let fresh = self.fresh_tree();
        visit(stepped, Leaves { search: self, filter, fresh: Some(&fresh), in_fresh_tree: false });
        visit(&fresh.tree, Leaves { search: self, filter, fresh: Some(&fresh), in_fresh_tree: true });
    }

    /// Visits, in no fixed order, the colliders under every box that `reaches` accepts.
    pub fn each_candidate(
        &self,
        filter: &Filter,
        reaches: impl Fn(Aabb) -> bool,
        mut visit: impl FnMut(Candidate<'w>),
    ) {
        self.each_tree(filter, |tree, leaves| {
            tree.leaves(|node| reaches(node.aabb())).filter_map(|leaf| leaves.candidate(leaf)).for_each(&mut visit);
        });
    }

    /// Visits, in no fixed order, the colliders whose own bounds meet `bounds`.
    pub fn each_near(&self, bounds: Aabb, filter: &Filter, mut visit: impl FnMut(Candidate<'w>)) {
        self.each_candidate(
            filter,
            |node| node.intersects(&bounds),
            |candidate| {
                // The trees' boxes carry margins that depend on their history.
                if candidate.collider.shape().compute_aabb(&candidate.pose).intersects(&bounds) {
                    visit(candidate);
                }
            },
        );
    }

    /// Whether a static or kinematic collider was added or moved within `bounds` since the last step.
    pub fn has_scenery_come(&self, bounds: Aabb, filter: &Filter) -> bool {
        let fresh = self.fresh_tree();
        let leaves = Leaves { search: self, filter, fresh: Some(&fresh), in_fresh_tree: true };
        fresh.tree.intersect_aabb(&bounds).filter_map(|leaf| leaves.candidate(leaf)).any(
            |Candidate { collider, .. }| {
                let body = collider.parent().map(|body| &self.engine.bodies[body]);
                body.is_some_and(|body| !body.is_dynamic() && swept_bounds(collider, body).intersects(&bounds))
            },
        )
    }

    /// Visits the owners of the colliders that met `bounds` after the last step. It needs no second tree.
    pub fn each_stepped_near(&self, bounds: Aabb, mut visit: impl FnMut(EntityId)) {
        let engine = self.engine;
        let queries = engine.broad_phase.as_query_pipeline(
            &DefaultQueryDispatcher,
            &engine.bodies,
            &engine.colliders,
            QueryFilter::only_dynamic(),
        );
        let near = queries
            .intersect_aabb_conservative(bounds)
            .filter(|(_, collider)| collider.compute_aabb().intersects(&bounds));
        near.filter_map(|(_, collider)| ColliderKey::of(collider)).for_each(|key| visit(key.owner));
    }

    /// Visits colliders along a ray, leaving out most that are beyond the least distance that `measure` returned.
    #[inline(always)]
    pub fn along_ray(&self, ray: &Ray, reach: f32, filter: &Filter, measure: impl Fn(Candidate<'w>) -> Option<f32>) {
        let (end, rounding) = (ray.point_at(reach), 1e-6 * (reach + ray.origin.abs().element_sum()));
        let bounds = BvhNode::leaf(Aabb::new(ray.origin.min(end) - rounding, ray.origin.max(end) + rounding), 0);
        let is_short = reach <= SHORT_RAY;
        // One that looks for the ground is its own bounds.
        if is_short && ray.dir.x == 0.0 && ray.dir.z == 0.0 {
            return self.each_tree(filter, |tree, leaves| {
                let met = tree.leaves(|node| node.intersects(&bounds));
                met.filter_map(|leaf| leaves.candidate(leaf)).for_each(|candidate| _ = measure(candidate));
            });
        }
        let slabs = Slabs::new(ray.origin, ray.dir);
        let entry = |node: &BvhNode, nearest| match node.intersects(&bounds) {
            false => f32::MAX,
            true if is_short && !node.is_leaf() => 0.0,
            true => slabs.entry(node.mins(), node.maxs(), nearest).unwrap_or(f32::MAX),
        };
        self.each_tree(filter, |tree, leaves| {
            // Just beyond, so that an equally near collider is still visited.
            tree.find_best(reach.next_up(), entry, |leaf, _| measure(leaves.candidate(leaf)?).map(f32::next_up));
        });
    }
}

struct Leaves<'w, 'a> {
    search: &'a Search<'w>,
    filter: &'a Filter<'a>,
    fresh: Option<&'a FreshTree>,
    in_fresh_tree: bool,
}

impl<'w> Leaves<'w, '_> {
    #[inline(always)]
    fn candidate(&self, leaf: u32) -> Option<Candidate<'w>> {
        let slot = match self.fresh {
            Some(fresh) if self.in_fresh_tree => fresh.leaves[leaf as usize].0,
            Some(fresh) if fresh.leaf_of_slot.contains_key(&leaf) => return None,
            _ => leaf,
        };
        self.search.add_work(1 + self.filter.ignore.len() / 16);
        let (collider, _) = self.search.engine.colliders.get_unknown_gen(slot)?;
        let key = ColliderKey::of(collider).filter(|&key| self.filter.accepts(collider, key))?;
        let pose = if self.in_fresh_tree {
            self.search.engine.collider_pose(collider, self.filter.moment)
        } else {
            *collider.position()
        };
        Some(Candidate { collider, key, pose })
    }
}
