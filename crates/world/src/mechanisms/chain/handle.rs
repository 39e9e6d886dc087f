//! The `Chain` handle.

use lunge_scene::ChainDesc;

use super::{ChainState, Chains};
use crate::core::Core;
use crate::math::{self, Vector};
use crate::mechanisms::debug_by_id;
use crate::readings::readings;
use crate::{About, EntityId, Error, Quat, Result, Vec3};

/// A handle to a chain, from [`World::chain`](crate::World::chain). Points count from 0 here, and from 1 in Lua.
/// One that is gone has no points, ignores writes and reads as zeros.
pub struct Chain<'a> {
    core: &'a mut Core,
    chains: &'a mut Chains,
    id: EntityId,
}

/// The readings of a [`Chain`], from [`World::chain_ref`](crate::World::chain_ref).
pub struct ChainRef<'a> {
    core: &'a Core,
    chains: &'a Chains,
    id: EntityId,
}

readings! {
    impl Chain, ChainRef {
        fn parts(&self) -> Option<(&ChainState, &ChainDesc)> {
            self.chains.get(self.id).zip(self.core.state.entities.get(self.id)?.desc.chain.as_deref())
        }

        fn read<T: Default>(&self, index: usize, get: impl FnOnce(&ChainState, &ChainDesc) -> T) -> Result<T> {
            match self.parts() {
                Some((chain, _)) if index >= chain.points.len() => {
                    Err(Error::range(format!("this chain has {} points, and that is not one of them", chain.points.len())).about(self.id))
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

        /// Where a point is, in world metres.
        pub fn point(&self, index: usize) -> Result<Vec3> {
            self.read(index, |chain, _| math::from_glam(chain.origin + chain.points[index]))
        }

        /// A point's velocity in m/s.
        pub fn velocity(&self, index: usize) -> Result<Vec3> {
            self.read(index, |chain, desc| math::from_glam(chain.velocities[index] * desc.time_scale))
        }

        /// A world rotation for a bone at a point: its forward (-Z) runs to the next point, and it neither twists nor flips.
        pub fn rotation(&self, index: usize) -> Result<Quat> {
            self.read(index, |chain, _| {
                math::rotation_from_glam(
                    chain.rotations.get_or_init(|| chain.carry_frames(self.core.written_pose(self.id).rotation))[index],
                )
            })
        }
    }
}

impl Chain<'_> {
    /// Pays it out or reels it in, at once.
    pub fn set_length(&mut self, length: f32) -> Result<()> {
        if !(1e-6..=1e9).contains(&length) {
            return Err(
                Error::range(format!("a chain's length must be from 1e-6 to 1e9 metres, not {length}")).about(self.id)
            );
        }
        if let Some(chain) = self.chains.get_mut(self.id)
            && let Some(desc) = &self.core.state.entities[self.id].desc.chain
        {
            chain.set_length(self.core, desc, length);
            // From now on its length no longer follows from its ends.
            let desc = &mut self.core.state.entities[self.id].desc;
            if desc.chain.as_ref().is_some_and(|desc| desc.length.is_none())
                && let Some(desc) = &mut std::sync::Arc::make_mut(desc).chain
            {
                desc.length = Some(length);
            }
        }
        Ok(())
    }

    /// Adds a force in newtons to a point, for the next step.
    pub fn add_force(&mut self, index: usize, force: Vec3) -> Result<()> {
        let per_mass = self.parts().map_or(0.0, |(chain, desc)| chain.points.len() as f32 / desc.mass);
        self.accelerate(index, math::at_most(math::finite(force, "force").about(self.id)?, 1e12) * per_mass)
    }

    /// Adds an acceleration in m/s² to a point, for the next step.
    pub fn add_acceleration(&mut self, index: usize, acceleration: Vec3) -> Result<()> {
        self.accelerate(index, math::finite(acceleration, "acceleration").about(self.id)?)
    }

    fn accelerate(&mut self, index: usize, acceleration: Vector) -> Result<()> {
        self.read(index, |_, _| ())?;
        match self.chains.all.get_mut(&self.id) {
            Some(chain) => {
                chain.accelerations.resize(chain.points.len(), Vector::ZERO);
                chain.accelerations[index] =
                    math::at_most(chain.accelerations[index] + math::at_most(acceleration, 1e9), 1e9);
            }
            None => self.core.state.counters.unwired_pushes += 1,
        }
        Ok(())
    }
}

debug_by_id!(Chain, ChainRef);

impl Chains {
    pub fn handle<'a>(&'a mut self, core: &'a mut Core, id: EntityId) -> Chain<'a> {
        Chain { core, chains: self, id }
    }

    pub fn handle_ref<'a>(&'a self, core: &'a Core, id: EntityId) -> ChainRef<'a> {
        ChainRef { core, chains: self, id }
    }
}
