//! Chains: light points on fixed-length links, which follow the world and never push it.

mod handle;
mod layout;
mod mend;
mod obstacle;
mod saved;
mod solver;
mod state;

use std::collections::BTreeMap;

use lunge_scene::{ChainDesc, EntityDesc, Problem};

use self::state::ChainState;
use super::{HashFields, Mechanism, file};
use crate::core::{Change, Core, Problems, State};
use crate::draw::{DebugLine, LineKind};
use crate::math::{Pose, Vector};
use crate::stored::{Validity, require};
use crate::{EntityId, Stored};

pub use self::handle::{Chain, ChainRef};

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
