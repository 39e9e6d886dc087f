//! Chains: light points on fixed-length links, which follow the world and never push it.

mod handle;
mod layout;
mod mend;
mod obstacle;
mod saved;
mod solver;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use lunge_scene::{ChainDesc, EntityDesc, Problem};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use self::mend::Mender;
use self::obstacle::Obstacle;
use super::{HashFields, Mechanism, file};
use crate::core::{Change, Core, Problems, State};
use crate::draw::{DebugLine, LineKind};
use crate::math::{self, Pose, Rotation, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, Stored};

pub use self::handle::{Chain, ChainRef};

/// In metres.
const SHORTEST: f32 = 1e-6;

#[derive(Clone)]
pub(crate) struct ChainState {
    /// In the world, near the chain. Far from what they are measured from, rounding would shake fine links.
    origin: Vector,
    /// From `origin`.
    points: Vec<Vector>,
    /// In the chain's own time.
    velocities: Vec<Vector>,
    /// For the next step; empty if there are none.
    accelerations: Vec<Vector>,
    length: f32,
    pub pin_end: Option<EntityId>,
    /// The greatest pull in any link in the last substep, per unit of a point's mass.
    tension: f32,
    /// The first link's rotation in the entity's frame: as it was made, and now.
    first_rest: Rotation,
    first: Rotation,
    /// Every link's world rotation, worked out when first asked for.
    rotations: OnceLock<Vec<Rotation>>,
}

impl ChainState {
    pub fn plan(core: &Core, id: EntityId, desc: &ChainDesc) -> Result<ChainState, Problem> {
        let pin_end = desc.pin_end.as_ref().map(|reference| core.state.entities.resolve(id, reference)).transpose()?;
        let why = "it ends where it starts; move `to` or give it a `length`";
        let chain = Some(Self::laid_out(core, id, desc, pin_end))
            .filter(|chain| desc.length.is_some() || chain.length > SHORTEST);
        chain.ok_or_else(|| core.state.entities.problem_with(id, "chain", why))
    }

    fn laid_out(core: &Core, id: EntityId, desc: &ChainDesc, pin_end: Option<EntityId>) -> ChainState {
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
    fn clear_layout(&mut self, core: &Core, desc: &ChainDesc) {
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

    fn set_length(&mut self, core: &Core, desc: &ChainDesc, length: f32) {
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

    fn mender<'a>(&self, obstacles: &'a [Obstacle<'a>], down: Vector) -> Mender<'a> {
        Mender { obstacles, link: self.link_length(), end_is_fixed: self.pin_end.is_some(), down }
    }

    /// Brings `origin` to its root, once that has strayed.
    fn recentre(&mut self, root: Vector) {
        let shift = root - self.origin;
        if shift.length() > self.length {
            self.origin = root;
            self.points.iter_mut().for_each(|point| *point -= shift);
        }
    }

    fn link_length(&self) -> f32 {
        self.length / (self.points.len() - 1) as f32
    }

    fn link(&self, index: usize) -> Option<Vector> {
        (self.points[index + 1] - self.points[index]).try_normalize()
    }

    /// Swings the first link's frame along with it, so that it never flips, and lets any twist that
    /// this gathers unwind wherever "no twist" is well defined.
    fn follow_first_link(&mut self, entity: Rotation, dt: f32) {
        let Some(direction) = self.link(0).map(|link| entity.inverse() * link) else { return };
        let swung = |frame: Rotation| math::swing(frame * Vector::NEG_Z, direction) * frame;
        let well_defined = (1.0 + direction.dot(self.first_rest * Vector::NEG_Z)).clamp(0.0, 1.0);
        self.first =
            swung(swung(self.first).lerp(swung(self.first_rest), (10.0 * dt).min(1.0) * well_defined * well_defined))
                .normalize();
    }

    /// Each frame is the one before, swung the shortest way onto its own link: none twists against its neighbour.
    fn carry_frames(&self, entity: Rotation) -> Vec<Rotation> {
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

#[derive(Clone, Default)]
pub(crate) struct Chains {
    all: BTreeMap<EntityId, ChainState>,
    waiting: BTreeMap<EntityId, ChainState>,
}

impl Chains {
    fn get(&self, id: EntityId) -> Option<&ChainState> {
        self.all.get(&id).or_else(|| self.waiting.get(&id))
    }

    fn get_mut(&mut self, id: EntityId) -> Option<&mut ChainState> {
        self.all.get_mut(&id).or_else(|| self.waiting.get_mut(&id))
    }

    fn take(&mut self, id: EntityId) -> Option<ChainState> {
        self.all.remove(&id).or_else(|| self.waiting.remove(&id))
    }

    /// The changed entity's chain, if it must be laid out anew.
    fn to_lay_out<'a>(&self, core: &'a Core, change: &Change) -> Option<&'a ChainDesc> {
        let desc = core.state.entities[change.id].desc.chain.as_deref()?;
        let stands = self.get(change.id).zip(change.before.chain.as_deref()).is_some_and(|(chain, before)| {
            let pin_end = chain.pin_end.filter(|&end| core.state.entities.is_alive(end));
            (desc.count, desc.to) == (before.count, before.to)
                && desc.pin_end == pin_end.map(Into::into)
                && (desc.length.is_some() || before.length.is_none())
        });
        (!stands).then_some(desc)
    }
}

impl Mechanism for Chains {
    type Saved = saved::SavedChains;

    fn plan(core: &Core, ids: &[EntityId], problems: &mut Problems) -> Self {
        let mut planned = Self::default();
        for &id in ids {
            if let Some(desc) = &core.state.entities[id].desc.chain
                && let Some(chain) = problems.keep(ChainState::plan(core, id, desc))
            {
                planned.all.insert(id, chain);
            }
        }
        planned
    }

    fn add(&mut self, core: &mut Core, planned: Self) {
        for (id, mut chain) in planned.all {
            if let Some(desc) = &core.state.entities[id].desc.chain {
                chain.clear_layout(core, desc);
            }
            file(core, [&mut self.all, &mut self.waiting], id, chain);
        }
    }

    fn remove(&mut self, _: &mut Core, id: EntityId) {
        self.take(id);
    }

    fn describe(&self, core: &Core, id: EntityId, desc: &mut EntityDesc, is_copy: bool) {
        let Some((desc, chain)) = desc.chain.as_mut().and_then(|desc| Some((desc, self.get(id)?))) else { return };
        desc.pin_end = chain.pin_end.filter(|&end| core.state.entities.is_alive(end)).map(Into::into);
        if is_copy || desc.length.is_some() || (desc.to.is_none() && desc.pin_end.is_none()) {
            desc.length = Some(chain.length);
        }
    }

    fn check(&self, core: &Core, change: &Change) -> Result<(), Problem> {
        self.to_lay_out(core, change).map_or(Ok(()), |desc| ChainState::plan(core, change.id, desc).map(drop))
    }

    fn follow(&mut self, core: &mut Core, change: &Change) {
        for was in &change.parts {
            let Some(desc) = core.state.entities[was.id].desc.chain.as_deref() else {
                self.take(was.id);
                continue;
            };
            let is_changed = was.id == change.id;
            let is_new = is_changed && self.to_lay_out(core, change).is_some();
            let mut chain = self.take(was.id).filter(|_| !is_new).unwrap_or_else(|| {
                let pin_end = desc.pin_end.as_ref().and_then(|end| core.state.entities.resolve(was.id, end).ok());
                let mut chain = ChainState::laid_out(core, was.id, desc, pin_end);
                chain.clear_layout(core, desc);
                chain
            });
            if let Some(length) = desc.length.filter(|_| is_changed) {
                chain.set_length(core, desc, length);
            }
            file(core, [&mut self.all, &mut self.waiting], was.id, chain);
        }
    }

    /// It arrives as it hung.
    fn carry(&mut self, id: EntityId, shift: Pose) {
        let Some(chain) = self.get_mut(id) else { return };
        chain.origin = shift * chain.origin;
        for (point, velocity) in chain.points.iter_mut().zip(&mut chain.velocities) {
            *point = shift.rotation * *point;
            *velocity = shift.rotation * *velocity;
        }
        chain.rotations.take();
    }

    fn after_step(&mut self, core: &mut Core) {
        let (mut workspace, mut obstacles) = (solver::Workspace::default(), Vec::new());
        for (&id, chain) in &mut self.all {
            let Some(desc) = core.state.entities[id].desc.chain.as_deref() else { continue };
            let own = core.written_pose(id);
            chain.pin_end = chain.pin_end.filter(|&end| core.state.entities.is_alive(end));
            chain.recentre(own.translation);
            let step = solver::Step {
                desc,
                start: own.translation - chain.origin,
                end: chain.pin_end.map(|end| core.written_pose(end).translation - chain.origin),
                gravity: core.gravity(),
                dt: core.dt(),
                max_speed: core.state.meta.max_speed,
            };
            obstacles.clear();
            if desc.collide {
                obstacle::gather(
                    core,
                    chain,
                    [Some(step.start), step.end],
                    step.reach(chain),
                    desc.radius,
                    &mut obstacles,
                );
            }
            step.run(chain, &obstacles, &mut workspace);
            chain.follow_first_link(own.rotation, core.dt());
            chain.rotations.take();
        }
    }

    fn hash(&self, _: &Core, id: EntityId, fields: &mut HashFields) {
        if let Some(chain) = self.get(id) {
            fields.add("chain", saved::SavedChain::store(chain));
        }
    }

    fn draw(&self, core: &Core, lines: &mut Vec<DebugLine>) {
        for (&id, chain) in &self.all {
            let radius = core.state.entities[id].desc.chain.as_ref().map_or(0.0, |desc| desc.radius);
            let link = |ends: &[Vector]| {
                let [from, to] = [ends[0], ends[1]].map(|end| chain.origin + end);
                DebugLine { radius, ..DebugLine::new(id, from, to, LineKind::ChainLink) }
            };
            lines.extend(chain.points.windows(2).map(link));
        }
    }

    fn validate(&self, state: &State) -> Validity {
        require(
            self.all.iter().chain(&self.waiting).all(|(&id, chain)| state.entities.is_alive(id) && chain.is_valid()),
            "a chain",
        )
    }

    fn after_loading(&mut self, _: &mut Core, _: bool) {}
}
