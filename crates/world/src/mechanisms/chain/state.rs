//! One chain: its points, how it is laid out, and the frames of its links.

use std::sync::OnceLock;

use lunge_scene::{ChainDesc, Problem};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::layout;
use super::mend::Mender;
use super::obstacle::{self, Obstacle};
use crate::EntityId;
use crate::core::Core;
use crate::math::{self, Rotation, Vector};

/// In metres.
const SHORTEST: f32 = 1e-6;

#[derive(Clone)]
pub(crate) struct ChainState {
    /// In the world, near the chain. Far from what they are measured from, rounding would shake fine links.
    pub(super) origin: Vector,
    /// From `origin`.
    pub(super) points: Vec<Vector>,
    /// In the chain's own time.
    pub(super) velocities: Vec<Vector>,
    /// For the next step; empty if there are none.
    pub(super) accelerations: Vec<Vector>,
    pub(super) length: f32,
    pub pin_end: Option<EntityId>,
    /// The greatest pull in any link in the last substep, per unit of a point's mass.
    pub(super) tension: f32,
    /// The first link's rotation in the entity's frame: as it was made, and now.
    pub(super) first_rest: Rotation,
    pub(super) first: Rotation,
    /// Every link's world rotation, worked out when first asked for.
    pub(super) rotations: OnceLock<Vec<Rotation>>,
}

impl ChainState {
    pub fn plan(core: &Core, id: EntityId, desc: &ChainDesc) -> Result<ChainState, Problem> {
        let pin_end = desc.pin_end.as_ref().map(|reference| core.state.entities.resolve(id, reference)).transpose()?;
        let why = "it ends where it starts; move `to` or give it a `length`";
        let chain = Some(Self::laid_out(core, id, desc, pin_end))
            .filter(|chain| desc.length.is_some() || chain.length > SHORTEST);
        chain.ok_or_else(|| core.state.entities.problem_with(id, "chain", why))
    }

    pub(super) fn laid_out(core: &Core, id: EntityId, desc: &ChainDesc, pin_end: Option<EntityId>) -> ChainState {
        let own = core.written_pose(id);
        let pinned_at = pin_end.map(|end| core.written_pose(end).translation - own.translation);
        let hanging = Vector::NEG_Y * desc.length.unwrap_or(0.0);
        let written_end = desc.to.map(|to| own.rotation * math::to_glam(to)).or(pinned_at).unwrap_or(hanging);
        let length = desc.length.unwrap_or(written_end.length()).max(SHORTEST);
        core.add_work(40 * desc.count);
        let end = pinned_at.unwrap_or(written_end);
        let mut points: Vec<_> = (0..desc.count).map(|index| end * (index as f32 / (desc.count - 1) as f32)).collect();
        let has_slack = length > end.length() * 1.0001 && desc.count > 2;
        layout::fit(&mut points, length, pin_end.is_some() || has_slack, core.gravity());

        let direction = (own.rotation.inverse() * (points[1] - points[0])).normalize_or(Vector::NEG_Z);
        let first = math::swing(Vector::NEG_Z, direction);
        let velocities = vec![Vector::ZERO; desc.count];
        ChainState {
            origin: own.translation,
            points,
            velocities,
            accelerations: Vec::new(),
            length,
            pin_end,
            tension: 0.0,
            first_rest: first,
            first,
            rotations: OnceLock::new(),
        }
    }

    /// Call once it is laid out and the colliders are in place. Its slack sagged from the line between its ends, and one with
    /// no end given was let down from its start.
    pub(super) fn clear_layout(&mut self, core: &Core, desc: &ChainDesc) {
        let (obstacles, mut before) = (self.obstacles_about(core, desc, &[]), self.points.clone());
        layout::straighten(&mut before);
        let is_barred = |link: &[Vector]| obstacles.iter().any(|obstacle| obstacle.bars(link[0], link[1]));
        if desc.to.is_none()
            && self.pin_end.is_none()
            && let Some(last_free) = before.windows(2).position(is_barred)
        {
            before[last_free..].fill(self.points[last_free]);
        }
        self.mender(&obstacles, core.gravity()).clear(&mut self.points, &before);
    }

    pub(super) fn set_length(&mut self, core: &Core, desc: &ChainDesc, length: f32) {
        core.add_work(40 * desc.count);
        if std::mem::replace(&mut self.length, length) != length {
            self.rotations.take();
            let before = self.points.clone();
            layout::fit(&mut self.points, length, self.pin_end.is_some(), core.gravity());
            self.mender(&self.obstacles_about(core, desc, &before), core.gravity()).clear(&mut self.points, &before);
        }
    }

    /// Those that its points, which were at `before`, could meet as they are mended.
    fn obstacles_about<'a>(&self, core: &'a Core, desc: &ChainDesc, before: &[Vector]) -> Vec<Obstacle<'a>> {
        let (bounds, mut found) = (Aabb::from_points(self.points.iter().chain(before).copied()), Vec::new());
        if desc.collide {
            let pins = [self.points.first().copied(), self.pin_end.and(self.points.last().copied())];
            obstacle::gather(core, self, pins, bounds.loosened(self.length + desc.radius), desc.radius, &mut found);
            core.add_work(desc.count * found.len());
        }
        found
    }

    pub(super) fn mender<'a>(&self, obstacles: &'a [Obstacle<'a>], down: Vector) -> Mender<'a> {
        Mender { obstacles, link: self.link_length(), end_is_fixed: self.pin_end.is_some(), down }
    }

    /// Brings `origin` to its root, once that has strayed.
    pub(super) fn recentre(&mut self, root: Vector) {
        let shift = root - self.origin;
        if shift.length() > self.length {
            self.origin = root;
            self.points.iter_mut().for_each(|point| *point -= shift);
        }
    }

    pub(super) fn link_length(&self) -> f32 {
        self.length / (self.points.len() - 1) as f32
    }

    fn link(&self, index: usize) -> Option<Vector> {
        (self.points[index + 1] - self.points[index]).try_normalize()
    }

    /// Swings the first link's frame along with it, so that it never flips, and lets any twist that
    /// this gathers unwind wherever "no twist" is well defined.
    pub(super) fn follow_first_link(&mut self, entity: Rotation, dt: f32) {
        let Some(direction) = self.link(0).map(|link| entity.inverse() * link) else { return };
        let swung = |frame: Rotation| math::swing(frame * Vector::NEG_Z, direction) * frame;
        let well_defined = (1.0 + direction.dot(self.first_rest * Vector::NEG_Z)).clamp(0.0, 1.0);
        self.first =
            swung(swung(self.first).lerp(swung(self.first_rest), (10.0 * dt).min(1.0) * well_defined * well_defined))
                .normalize();
    }

    /// Each frame is the one before, swung the shortest way onto its own link: none twists against its neighbour.
    pub(super) fn carry_frames(&self, entity: Rotation) -> Vec<Rotation> {
        let mut frame = entity * self.first;
        let mut onto = |index: usize| {
            if let Some(link) = self.link(index.min(self.points.len() - 2)) {
                frame = (math::swing(frame * Vector::NEG_Z, link) * frame).normalize();
            }
            frame
        };
        (0..self.points.len()).map(&mut onto).collect()
    }

    /// Whether a saved chain has the shape that the solver relies on.
    pub fn is_valid(&self) -> bool {
        let count = self.points.len();
        self.length > 0.0
            && self.origin.is_finite()
            && count >= 2
            && self.velocities.len() == count
            && [0, count].contains(&self.accelerations.len())
    }
}
