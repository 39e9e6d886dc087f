//! The small world that one character sees, and its shape's sweeps through that.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::Ray;
use rapier3d::prelude::Collider;

use super::SKIN;
use crate::core::Core;
use crate::engine::ColliderKey;
use crate::engine::Moment;
use crate::engine::collide::{self, Convex, Region, Solid, Tolerance, nearest, widen};
use crate::entity::ids_under;
use crate::math::{Pose, Vector};
use crate::query::{Candidate, Filter};
use crate::{BodyKind, EntityId};

/// In metres: the gap that it slides at. It stands a little higher, so that level ground is never in the way.
pub(super) const SLIDING_GAP: f32 = 0.8 * SKIN;
const SWEEP: Tolerance = Tolerance { touch: 1e-5, graze: 1e-4 };

/// Where the character's shape met something.
#[derive(Clone, Copy)]
pub(super) struct Bump {
    pub collider: ColliderKey,
    pub point: Vector,
    /// Towards the character.
    pub normal: Vector,
    /// How far it had moved, in metres.
    pub distance: f32,
}

#[derive(Clone, Copy)]
struct Obstacle<'a> {
    found: Candidate<'a>,
    solid: Solid<'a>,
    bounds: Aabb,
    kind: BodyKind,
}

pub(super) struct Surroundings<'a> {
    pub shape: Convex<'a>,
    /// In the order of their tags.
    obstacles: Vec<Obstacle<'a>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(core: &'a Core, id: EntityId, own: &'a Collider, reach: Aabb) -> Option<Self> {
        let ignored: Vec<_> = ids_under(&core.state.ignored, id).collect();
        let groups = Some(own.collision_groups());
        let filter = Filter { moment: Moment::Written, own_body: Some(id), ignore: &ignored, groups, ..Filter::SOLID };
        let mut obstacles = Vec::new();
        core.search().each_near(reach, &filter, |found| {
            let (shape, kind) = (found.collider.shape(), core.state.bodies[found.key.owner].kind);
            obstacles.push(Obstacle { found, solid: Solid::of(shape), bounds: shape.compute_aabb(&found.pose), kind });
        });
        obstacles.sort_unstable_by_key(|obstacle| obstacle.found.key);
        Some(Self { shape: Convex::of(own.shape())?, obstacles })
    }

    pub fn without(&self, owner: EntityId) -> Self {
        let others = self.obstacles.iter().filter(|obstacle| obstacle.found.key.owner != owner);
        Self { shape: self.shape, obstacles: others.copied().collect() }
    }

    /// The first thing that the shape comes within `gap` of, moved by `travel`.
    pub fn cast(&self, from: &Pose, travel: Vector, gap: f32) -> Option<Bump> {
        let (shape, from) = (Solid::Convex(self.shape.grown(gap.into())), widen(from));
        let (bounds, length, mut travel) = (shape.bounds(&from), travel.length(), travel.as_dvec3());
        let region = Region::swept(bounds, bounds.map(|corner| corner + travel), 1e-3);
        let (meets, mut first) = (region.test(), None::<Bump>);
        for Obstacle { found, solid, .. } in self.obstacles.iter().filter(|obstacle| meets(&obstacle.bounds)) {
            if let Some((share, gap)) = collide::cast(*solid, &widen(&found.pose), shape, &from, travel, SWEEP) {
                // It does not creep further into what it already touches.
                let share = if gap.distance < 0.0 { 0.0 } else { share };
                let distance = share as f32 * first.map_or(length, |first| first.distance);
                first = Some(Bump {
                    collider: found.key,
                    point: gap.point.as_vec3(),
                    normal: gap.normal.as_vec3(),
                    distance,
                });
                travel *= share;
            }
        }
        first
    }

    /// What is below a point within `depth`: the collider, its height there, and its normal.
    pub fn ground_below(&self, from: Vector, depth: f32) -> Option<(ColliderKey, f32, Vector)> {
        let ray = Ray::new(from, Vector::NEG_Y);
        let hits = self.obstacles.iter().filter_map(|obstacle| obstacle.found.ray_hit(&ray, depth));
        let (key, hit) = hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))?;
        Some((key, hit.point.y, crate::math::to_glam(hit.normal)))
    }

    /// Steps out of what has moved into it. Dynamic bodies do not push it, and static ones have the last word.
    pub fn free(&self, mut pose: Pose) -> Pose {
        let shape = Solid::Convex(self.shape.grown(SLIDING_GAP.into()));
        for _ in 0..4 {
            let before = pose;
            for kind in [BodyKind::Kinematic, BodyKind::Static] {
                for Obstacle { found, solid, .. } in self.obstacles.iter().filter(|obstacle| obstacle.kind == kind) {
                    if let Some(gap) = nearest(*solid, &widen(&found.pose), shape, &widen(&pose), -5.0 * SWEEP.graze) {
                        pose.translation -= (gap.normal * gap.distance).as_vec3();
                    }
                }
            }
            if pose == before {
                break;
            }
        }
        pose
    }
}
