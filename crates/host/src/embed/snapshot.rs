//! Snapshots and hashes of a host.

use super::Host;
use crate::persist::{self, Snapshot};
use crate::{Error, ErrorCode, FieldHash, Result};

impl Host {
    /// A copy of everything that the next tick depends on.
    ///
    /// What it cannot hold is refused by name as `snapshot.unsaveable`: a function or metatable in
    /// `state`, a timer holding a function, or a waiting `run` or `test`.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.guarded(|runtime, lua| {
            runtime.settle(lua);
            persist::capture(runtime, lua).map_err(|why| {
                Error::new(ErrorCode::Unsaveable, format!("cannot snapshot tick {}: {why}", runtime.state.tick))
            })
        })
    }

    /// Goes back, or forward, to a snapshot of the same scene, from this host or another.
    ///
    /// Scripts stay as they are now. Logs, errors and events that wait to be drained stay too. Ids
    /// made since the snapshot are issued again, so drop any that you hold.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.guarded(|runtime, lua| persist::restore(runtime, lua, snapshot))
    }

    /// A hash of the physics and of every `ctx.state`.
    ///
    /// The same build, scene, seed and inputs give the same hash at every tick, in any process and on
    /// any number of threads.
    pub fn hash(&self) -> u64 {
        persist::hash::hash(&self.runtime, self.vm.lua())
    }

    /// What [`Host::hash`] covers, split up so that a difference can be named.
    pub fn field_hashes(&self) -> Vec<FieldHash> {
        persist::hash::field_hashes(&self.runtime, self.vm.lua())
    }

    /// The variables that script files keep outside `ctx.state`. No snapshot holds them, so one that
    /// changes during a run breaks rollback.
    pub fn file_variables(&self) -> Vec<FieldHash> {
        persist::hash::file_variables(&self.runtime, self.vm.lua())
    }
}
