//! The small world that one character sees, and its shape's sweeps through that.

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::Ray;
use rapier3d::prelude::{Collider, InteractionGroups};

use super::SKIN;
use crate::body::Body;
use crate::core::Core;
use crate::engine::collide::{self, Convex, DPose3, Gap, Region, Solid, Tolerance, nearest, widen};
use crate::engine::{ColliderKey, Ledge, Moment, Surface, Traits};
use crate::entity::ids_under;
use crate::math::{Pose, Vector, to_glam};
use crate::query::{Candidate, Filter, Search};
use crate::{BodyKind, EntityId, Hit};

/// In metres: the gap that it slides at. It stands a little higher, so that level ground is never in the way.
pub(super) const SLIDING_GAP: f32 = 0.8 * SKIN;
/// In metres: a body that only leans on the character goes less far into it.
const WEDGED: f32 = 2e-3;
/// In radians: the arc of a body that turns less in a step is as good as its chord.
const SLIGHT_TURN: f32 = 0.1;
/// In metres: a body that is driven further in a step is taken to have been put there, as a platform that wraps round is.
const FARTHEST_DRIVE: f32 = 1.0;
pub(super) const SWEEP: Tolerance = Tolerance { touch: 1e-5, graze: 1e-4 };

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
    surface: Surface<'a>,
    /// How far it is driven in this step, where the character is.
    travel: Vector,
    goes_straight: bool,
    /// The character stood on it, and has since changed shape.
    has_borne: bool,
    is_litter: bool,
}

/// Whether a body is loose, lighter than a character and smaller across, as a ball or a can is. Its motion is no ride.
pub(super) fn is_litter(core: &Core, other: EntityId, character: EntityId) -> bool {
    let [other, own] = [other, character].map(|id| &core.state.bodies[id]);
    let extent_of = |body: &Body| core.engine.tracks.of(body.handle).extent;
    other.kind == BodyKind::Dynamic
        && other.joints == 0
        && other.mass_props.mass < own.mass_props.mass
        && extent_of(other).radius < extent_of(own).thickness
}

pub(super) struct Surroundings<'a> {
    pub shape: Convex<'a>,
    /// What it carries, each with its pose against `shape`, and its layers.
    carried: Vec<(Convex<'a>, Pose, InteractionGroups)>,
    groups: InteractionGroups,
    search: Search<'a>,
    /// In the order of their tags.
    obstacles: Vec<Obstacle<'a>>,
}

impl<'a> Surroundings<'a> {
    /// `reach` is how far it may get, in metres. `grown_into` is the body that it stood on before it changed shape.
    pub fn new(
        core: &'a Core,
        id: EntityId,
        own: &'a Collider,
        reach: f32,
        grown_into: Option<EntityId>,
    ) -> Option<Self> {
        let (search, start) = (core.search(), core.engine.collider_pose(own, Moment::Written));
        let (mut carried, mut bounds) = (Vec::new(), own.shape().compute_aabb(&start));
        let colliders =
            core.engine.bodies[own.parent()?].colliders().iter().map(|&handle| &core.engine.colliders[handle]);
        let mut riding: Vec<_> = colliders
            .filter(|other| !other.is_sensor() && ColliderKey::of(other).is_some_and(|key| key.part != id))
            .collect();
        riding.sort_unstable_by_key(|other| ColliderKey::of(other));
        for other in riding {
            let pose = core.engine.collider_pose(other, Moment::Written);
            bounds.merge(&other.shape().compute_aabb(&pose));
            carried
                .extend(Convex::of(other.shape()).map(|shape| (shape, start.inv_mul(&pose), other.collision_groups())));
        }

        let goes_along = |&below: &EntityId| core.state.bodies.contains(below) && !core.is_dynamic(below);
        let ignored: Vec<_> =
            ids_under(&core.state.ignored, id).chain(core.subtree(id).into_iter().skip(1).filter(goes_along)).collect();
        let groups = own.collision_groups();
        let filter = Filter {
            moment: Moment::Written,
            own_body: Some(id),
            ignore: &ignored,
            groups: carried.is_empty().then_some(groups),
            ..Filter::SOLID
        };
        let mut obstacles = Vec::new();
        search.each_near(bounds.loosened(reach), &filter, |found| {
            let (shape, kind) = (found.collider.shape(), core.state.bodies[found.key.owner].kind);
            let before = core.engine.collider_pose(found.collider, Moment::Actual);
            obstacles.push(Obstacle {
                found,
                solid: Solid::of(shape),
                bounds: shape.compute_aabb(&found.pose),
                kind,
                surface: search.surface(&found),
                travel: found.pose * before.inverse_transform_point(start.translation) - start.translation,
                goes_straight: (found.pose.rotation * before.rotation.inverse()).xyz().length() < SLIGHT_TURN / 2.0,
                has_borne: grown_into == Some(found.key.owner),
                is_litter: is_litter(core, found.key.owner, id),
            });
        });
        obstacles.sort_unstable_by_key(|obstacle| obstacle.found.key);
        Some(Self { shape: Convex::of(own.shape())?, carried, groups, search, obstacles })
    }

    /// Puts a dynamic body where it is expected to be after the step, as the others are.
    pub fn advance(&mut self, owner: EntityId, by: Vector) {
        for obstacle in self.obstacles.iter_mut().filter(|obstacle| obstacle.found.key.owner == owner) {
            obstacle.found.pose.translation += by;
            obstacle.bounds = obstacle.bounds.translated(by);
        }
    }

    /// The owners of the dynamic bodies.
    pub fn loose_bodies(&self) -> impl Iterator<Item = EntityId> {
        self.dynamic_bodies().map(|body| body.found.key.owner)
    }

    /// Those of them that could carry it.
    pub fn carriers(&self) -> impl Iterator<Item = EntityId> {
        self.dynamic_bodies().filter(|body| !body.is_litter).map(|body| body.found.key.owner)
    }

    /// One collider of each.
    fn dynamic_bodies(&self) -> impl Iterator<Item = &Obstacle<'a>> {
        let bodies = self.obstacles.chunk_by(|a, b| a.found.key.owner == b.found.key.owner);
        bodies.map(|colliders| &colliders[0]).filter(|body| body.kind == BodyKind::Dynamic)
    }

    /// Each driven collider that goes straight, and so far against a character that has `moved` that it might end up past its
    /// middle. It comes alone, with the character's travel against it.
    pub fn fast_drivers(&self, moved: Vector) -> impl Iterator<Item = (Self, Vector)> {
        let least = 0.5 * self.shape.thickness as f32;
        let is_fast = move |obstacle: &&Obstacle| {
            (least..=FARTHEST_DRIVE).contains(&obstacle.travel.length()) && obstacle.travel.distance(moved) > least
        };
        let driven =
            self.obstacles.iter().filter(|obstacle| obstacle.kind == BodyKind::Kinematic && obstacle.goes_straight);
        let alone = |obstacle: &Obstacle| self.only(|other| other.found.key == obstacle.found.key);
        driven.filter(is_fast).map(move |obstacle| (alone(obstacle), moved - obstacle.travel))
    }

    /// The push that keeps it on the near side of the obstacles, having come to `pose` by `travel` against them.
    pub fn swept(&self, pose: Pose, travel: Vector) -> Vector {
        let bump = self.cast(&pose.append_translation(-travel), travel, SLIDING_GAP);
        bump.map_or(Vector::ZERO, |bump| {
            let left = travel - travel.normalize_or_zero() * bump.distance;
            bump.normal * (-left.dot(bump.normal)).max(0.0)
        })
    }

    pub fn part_of(&self, owner: EntityId) -> Self {
        self.only(|obstacle| obstacle.found.key.owner == owner)
    }

    pub fn without(&self, owner: EntityId) -> Self {
        self.only(|obstacle| obstacle.found.key.owner != owner)
    }

    pub fn without_litter(&self) -> Self {
        self.only(|obstacle| !obstacle.is_litter)
    }

    pub fn is_litter(&self, bump: &Bump) -> bool {
        self.obstacles.iter().any(|obstacle| obstacle.is_litter && obstacle.found.key == bump.collider)
    }

    pub fn static_part(&self) -> Self {
        self.only(|obstacle| obstacle.kind == BodyKind::Static)
    }

    /// The same, without what is one-way.
    pub fn solid_static_part(&self) -> Self {
        self.only(|obstacle| obstacle.kind == BodyKind::Static && !Traits::ONE_WAY.on(obstacle.found.collider))
    }

    fn only(&self, keeps: impl Fn(&Obstacle) -> bool) -> Self {
        Self {
            carried: self.carried.clone(),
            obstacles: self.obstacles.iter().copied().filter(keeps).collect(),
            ..*self
        }
    }

    /// Each of its shapes, grown by `gap`, with its pose and the obstacles that it meets.
    fn shapes(
        &self,
        at: Pose,
        gap: f32,
    ) -> impl Iterator<Item = (Solid<'a>, DPose3, impl Iterator<Item = &Obstacle<'a>>)> {
        let carried = self.carried.iter().map(move |&(shape, offset, groups)| (shape, at * offset, groups));
        std::iter::once((self.shape, at, self.groups)).chain(carried).map(move |(shape, pose, groups)| {
            let met =
                self.obstacles.iter().filter(move |obstacle| groups.test(obstacle.found.collider.collision_groups()));
            (Solid::Convex(shape.grown(gap.into())), widen(&pose), met)
        })
    }

    /// Whether an obstacle is solid to it at a pose. The gap is that of one of its shapes, grown by its skin.
    fn is_stopped_by(&self, obstacle: &Obstacle, gap: &Gap, at: Pose) -> bool {
        let (normal, mut depth) = (gap.normal.as_vec3(), -gap.distance);
        let ledge = Ledge::new(obstacle.found.collider, widen(&obstacle.found.pose), gap.point, gap.normal);
        // What it carries does not land on a ledge that it is still passing through.
        if let Some(ledge) = ledge.filter(|_| !self.carried.is_empty()) {
            for (shape, pose, mut met) in self.shapes(at, 0.0) {
                if met.any(|met| met.found.key == obstacle.found.key) {
                    depth = depth.max(ledge.depth_of(shape, &pose));
                }
            }
        }
        let depth_before = depth as f32 - SKIN - obstacle.travel.dot(normal).max(0.0);
        obstacle.surface.stops(normal, if obstacle.has_borne { 0.0 } else { depth_before })
    }

    /// The first thing that it comes within `gap` of, moved by `travel`.
    pub fn cast(&self, from: &Pose, travel: Vector, gap: f32) -> Option<Bump> {
        let (length, mut travel, mut first) = (travel.length(), travel.as_dvec3(), None::<Bump>);
        let start = *from;
        for (shape, from, obstacles) in self.shapes(start, gap) {
            let bounds = shape.bounds(&from);
            let region = Region::swept(bounds, bounds.map(|corner| corner + travel), 1e-3);
            let meets = region.test();
            for obstacle @ Obstacle { found, solid, .. } in obstacles.filter(|obstacle| meets(&obstacle.bounds)) {
                let hit = collide::cast(*solid, &widen(&found.pose), shape, &from, travel, SWEEP);
                let pose_at = |share: f64| start.append_translation((travel * share).as_vec3());
                if let Some((share, gap)) =
                    hit.filter(|(share, gap)| self.is_stopped_by(obstacle, gap, pose_at(*share)))
                {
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
        }
        first
    }

    /// What is below a point within `depth`.
    pub fn ground_below(&self, from: Vector, depth: f32) -> Option<Bump> {
        let ray = Ray::new(from, Vector::NEG_Y);
        let met = self.obstacles.iter().filter(|obstacle| self.groups.test(obstacle.found.collider.collision_groups()));
        let bumps = met.filter_map(|Obstacle { found, surface, .. }| {
            let Hit { point, normal, distance, .. } = self.search.ray_against(found, &ray, depth)?;
            let bump = Bump { collider: found.key, point: to_glam(point), normal: to_glam(normal), distance };
            surface.stops(bump.normal, 0.0).then_some(bump)
        });
        bumps.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    pub fn hit(&self, bump: &Bump) -> Option<Hit> {
        let obstacle = self.obstacles.iter().find(|obstacle| obstacle.found.key == bump.collider)?;
        Some(self.search.hit(&obstacle.found, [bump.point, bump.normal], 0.0, None))
    }

    /// Backs out of the dynamic bodies that it is wedged into, along `heading`. A crate dips into the wall that it is pushed
    /// against, and the character that followed it there would squeeze it out sideways.
    pub fn give_way(&self, mut pose: Pose, heading: Vector) -> Pose {
        for (shape, at, obstacles) in self.shapes(pose, 0.0) {
            for obstacle in obstacles.filter(|obstacle| obstacle.kind == BodyKind::Dynamic) {
                let gap = nearest(obstacle.solid, &widen(&obstacle.found.pose), shape, &at, (-WEDGED).into());
                let Some(gap) = gap.filter(|gap| self.is_stopped_by(obstacle, gap, pose)) else { continue };
                let back = gap.normal.as_vec3().with_y(0.0);
                if back.length() > 0.5 && back.dot(heading) < 0.0 {
                    let way = back * (SLIDING_GAP - gap.distance as f32);
                    let behind = self.without(obstacle.found.key.owner).cast(&pose, way, SLIDING_GAP);
                    pose.translation += behind.map_or(way, |bump| way.clamp_length_max(bump.distance));
                    return pose;
                }
            }
        }
        pose
    }

    /// Whether it cannot give way to the dynamic body that it stands on: it is under a ceiling, or that body is inside it.
    pub fn pins(&self, ground: &Bump, at: Pose) -> bool {
        let owner = ground.collider.owner;
        let above = self.without(owner).cast(&at, ground.normal * SKIN, SLIDING_GAP);
        above.is_some_and(|above| above.normal.dot(ground.normal) < -0.5)
            || self.part_of(owner).clear_of(BodyKind::Dynamic, at).translation.distance(at.translation) > SLIDING_GAP
    }

    /// Where it is clear of the obstacles of one kind, each in turn.
    pub fn clear_of(&self, kind: BodyKind, mut pose: Pose) -> Pose {
        for (shape, mut at, obstacles) in self.shapes(pose, SLIDING_GAP) {
            for obstacle @ Obstacle { found, solid, .. } in obstacles.filter(|obstacle| obstacle.kind == kind) {
                let gap = nearest(*solid, &widen(&found.pose), shape, &at, -5.0 * SWEEP.graze);
                if let Some(gap) = gap.filter(|gap| self.is_stopped_by(obstacle, gap, pose)) {
                    pose.translation -= (gap.normal * gap.distance).as_vec3();
                    at.translation -= gap.normal * gap.distance;
                }
            }
        }
        pose
    }
}
