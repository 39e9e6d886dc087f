//! Chains: light points on fixed-length links, which follow the world and never push it.

mod layout;
mod obstacle;
mod solver;

use std::sync::OnceLock;

use lunge_scene::{ChainDesc, Problem};
use serde::{Deserialize, Serialize};

pub(crate) use solver::Workspace;

use crate::math::{self, Pose, Rotation, Vector};
use crate::{EntityId, Error, Quat, Result, Vec3, World};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ChainState {
    pub points: Vec<Vector>,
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
    #[serde(skip)]
    rotations: OnceLock<Vec<Rotation>>,
}

impl ChainState {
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
    pub fn is_sound(&self) -> bool {
        let count = self.points.len();
        self.length > 0.0
            && count >= 2
            && self.velocities.len() == count
            && [0, count].contains(&self.accelerations.len())
    }
}

/// A handle to a chain, from [`World::chain`]. Points count from 0 here, and from 1 in Lua.
/// One that is gone has no points, ignores writes and reads as zeros.
#[derive(Debug)]
pub struct Chain<'a> {
    world: &'a mut World,
    id: EntityId,
}

impl Chain<'_> {
    fn parts(&self) -> Option<(&ChainState, &ChainDesc)> {
        self.world.state.chains.get(&self.id).zip(self.world.state.entities.get(self.id)?.desc.chain.as_deref())
    }

    fn read<T: Default>(&self, index: usize, get: impl FnOnce(&ChainState, &ChainDesc) -> T) -> Result<T> {
        match self.parts() {
            Some((chain, _)) if index >= chain.points.len() => {
                Err(Error::range(format!("this chain has {} points, and that is not one of them", chain.points.len())))
            }
            parts => Ok(parts.map(|(chain, desc)| get(chain, desc)).unwrap_or_default()),
        }
    }

    /// How many points it has.
    pub fn count(&self) -> usize {
        self.parts().map_or(0, |(chain, _)| chain.points.len())
    }

    /// In kg, shared equally by its points.
    pub fn mass(&self) -> f32 {
        self.parts().map_or(0.0, |(_, desc)| desc.mass)
    }

    /// In metres.
    pub fn length(&self) -> f32 {
        self.parts().map_or(0.0, |(chain, _)| chain.length)
    }

    /// Pays it out or reels it in, at once.
    pub fn set_length(&mut self, length: f32) -> Result<()> {
        if !(1e-6..=1e9).contains(&length) {
            return Err(Error::range(format!("a chain's length must be from 1e-6 to 1e9 metres, not {length}")));
        }
        self.world.add_work(40 * self.count());
        let down = math::inward(self.world.gravity());
        if let Some(chain) = self.world.state.chains.get_mut(&self.id).filter(|chain| chain.length != length) {
            chain.length = length;
            chain.rotations.take();
            layout::fit(&mut chain.points, length, chain.pin_end.is_some(), down);
        }
        Ok(())
    }

    /// Where a point is, in world metres.
    pub fn point(&self, index: usize) -> Result<Vec3> {
        self.read(index, |chain, _| math::outward(chain.points[index]))
    }

    /// A point's velocity in m/s.
    pub fn velocity(&self, index: usize) -> Result<Vec3> {
        self.read(index, |chain, desc| math::outward(chain.velocities[index] * desc.time_scale))
    }

    /// A world rotation for a bone at a point: its forward (-Z) runs to the next point, and it neither twists nor flips.
    pub fn rotation(&self, index: usize) -> Result<Quat> {
        self.read(index, |chain, _| {
            math::rotation_outward(
                chain.rotations.get_or_init(|| chain.carry_frames(self.world.written_pose(self.id).rotation))[index],
            )
        })
    }

    /// Adds a force in newtons to a point, for the next step.
    pub fn add_force(&mut self, index: usize, force: Vec3) -> Result<()> {
        let per_mass = self.parts().map_or(0.0, |(chain, desc)| chain.points.len() as f32 / desc.mass);
        self.accelerate(index, math::at_most(math::finite(force, "force")?, 1e12) * per_mass)
    }

    /// Adds an acceleration in m/s² to a point, for the next step.
    pub fn add_acceleration(&mut self, index: usize, acceleration: Vec3) -> Result<()> {
        self.accelerate(index, math::finite(acceleration, "acceleration")?)
    }

    fn accelerate(&mut self, index: usize, acceleration: Vector) -> Result<()> {
        self.read(index, |_, _| ())?;
        match self.world.state.chains.get_mut(&self.id) {
            Some(chain) => {
                chain.accelerations.resize(chain.points.len(), Vector::ZERO);
                chain.accelerations[index] =
                    math::at_most(chain.accelerations[index] + math::at_most(acceleration, 1e9), 1e9);
            }
            None => self.world.state.counters.unwired_pushes += 1,
        }
        Ok(())
    }
}

impl World {
    /// The chain on an entity.
    pub fn chain(&mut self, entity: EntityId) -> Chain<'_> {
        Chain { world: self, id: entity }
    }

    pub(crate) fn plan_chain(&self, id: EntityId, desc: &ChainDesc) -> Result<ChainState, Problem> {
        let own = self.written_pose(id);
        let pin_end = desc.pin_end.as_ref().map(|reference| self.resolve(id, reference)).transpose()?;
        let pinned_at = pin_end.map(|end| self.written_pose(end).translation);
        let hanging = own.translation + Vector::NEG_Y * desc.length.unwrap_or(0.0);
        let written_end = desc.to.map(|to| own * math::inward(to)).or(pinned_at).unwrap_or(hanging);
        let length = desc.length.unwrap_or(own.translation.distance(written_end));
        if length < 1e-6 {
            return Err(self.problem_with(id, "chain", "it ends where it starts; move `to` or give it a `length`"));
        }
        self.add_work(40 * desc.count);
        let end = pinned_at.unwrap_or(written_end);
        let mut points: Vec<_> =
            (0..desc.count).map(|index| own.translation.lerp(end, index as f32 / (desc.count - 1) as f32)).collect();
        let has_slack = length > own.translation.distance(end) * 1.0001 && desc.count > 2;
        layout::fit(&mut points, length, pin_end.is_some() || has_slack, math::inward(self.gravity()));

        let direction = (own.rotation.inverse() * (points[1] - points[0])).normalize_or(Vector::NEG_Z);
        let first = math::swing(Vector::NEG_Z, direction);
        let velocities = vec![Vector::ZERO; desc.count];
        Ok(ChainState {
            points,
            velocities,
            accelerations: Vec::new(),
            length,
            pin_end,
            tension: 0.0,
            first_rest: first,
            first,
            rotations: OnceLock::new(),
        })
    }

    /// Takes the chains at and below a teleported entity along, as they hang.
    pub(crate) fn carry_chains(&mut self, root: EntityId, shift: Pose) {
        self.subtree(root).into_iter().for_each(|id| self.carry_chain(id, shift));
    }

    /// The same for the chains that ride on one body.
    pub(crate) fn carry_chains_on(&mut self, owner: EntityId, shift: Pose) {
        for id in self.subtree(owner) {
            if self.state.entities[id].body == Some(owner) {
                self.carry_chain(id, shift);
            }
        }
    }

    fn carry_chain(&mut self, id: EntityId, shift: Pose) {
        if let Some(chain) = self.state.chains.get_mut(&id) {
            chain.points.iter_mut().for_each(|point| *point = shift * *point);
            chain.velocities.iter_mut().for_each(|velocity| *velocity = shift.rotation * *velocity);
            chain.rotations.take();
        }
    }

    pub(crate) fn follow_with_chains(&mut self) {
        let mut chains = std::mem::take(&mut self.state.chains);
        let mut workspace = std::mem::take(&mut self.scratch.chain);
        let mut obstacles = Vec::new();
        for (&id, chain) in &mut chains {
            let Some(desc) = self.state.entities[id].desc.chain.as_deref() else { continue };
            let own = self.written_pose(id);
            chain.pin_end = chain.pin_end.filter(|&end| self.is_alive(end));
            let step = solver::Step {
                desc,
                start: own.translation,
                end: chain.pin_end.map(|end| self.written_pose(end).translation),
                gravity: math::inward(self.gravity()),
                dt: self.dt(),
                max_speed: self.state.meta.max_speed,
            };
            obstacles.clear();
            if desc.collide {
                obstacle::gather(self, step.reach(chain), desc.radius, &mut obstacles);
            }
            step.run(chain, &obstacles, &mut workspace);
            chain.follow_first_link(own.rotation, self.dt());
            chain.rotations.take();
        }
        (self.state.chains, self.scratch.chain) = (chains, workspace);
    }
}
