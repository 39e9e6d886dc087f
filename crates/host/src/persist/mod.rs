//! Snapshots, save files and hashes: everything that the next tick depends on.

pub mod content;
mod edits;
mod file;
mod fingerprint;
mod format;
mod format1;
pub mod hash;
mod patch;
mod rejoin;
mod restore;
mod state;

use std::sync::Arc;

use lunge_luau::Lua;
use lunge_world::WorldSnapshot;

use self::format1::PlainState;
use self::state::ScriptState;
use crate::Result;
use crate::output::Cursor;
use crate::runtime::Runtime;

pub use self::fingerprint::fingerprint;
pub use self::restore::restore;

/// A run at one moment, from [`Host::snapshot`](crate::Host::snapshot). Cloning one is cheap.
///
/// ```
/// # let mut host = lunge_host::Host::builder().load_str(r#"{ "entities": [{ "rigidbody": {} }] }"#)?;
/// let before = host.snapshot()?;
/// host.tick()?;
/// let first_time = host.hash();
/// host.restore(&before)?;
/// host.tick()?;
/// assert_eq!(host.hash(), first_time);
/// # Ok::<(), lunge_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    world: Arc<WorldSnapshot>,
    scripts: Arc<Scripts>,
    exact: bool,
    cursor: Cursor,
    game_data: Option<Arc<[u8]>>,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("tick", &self.tick()).field("exact", &self.exact).finish_non_exhaustive()
    }
}

impl Snapshot {
    /// The tick that it was taken after.
    pub fn tick(&self) -> u64 {
        match &*self.scripts {
            Scripts::Whole(state) => state.schedule.tick,
            Scripts::Plain(state) => state.tick,
        }
    }

    /// The same snapshot, carrying bytes of the game's own. They go into its save file, and no hash covers them.
    #[must_use]
    pub fn with_game_data(self, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { game_data: Some(bytes.into()), ..self }
    }

    /// What [`Snapshot::with_game_data`] gave it, or nothing.
    pub fn game_data(&self) -> &[u8] {
        self.game_data.as_deref().unwrap_or_default()
    }

    /// Whether it lacks what scripts keep outside `ctx.state`, so that their `init` must have run.
    pub(crate) fn needs_init(&self) -> bool {
        matches!(*self.scripts, Scripts::Plain(_))
    }

    /// Whether a run goes on from it bit for bit. False for a portable or untrusted save, or one from another build,
    /// whose physics is built anew.
    pub fn is_exact(&self) -> bool {
        self.exact
    }
}

/// The host's half of a snapshot.
enum Scripts {
    Whole(Box<ScriptState>),
    /// From a save of format 1.
    Plain(Box<PlainState>),
}

/// It changes nothing in the run.
pub fn capture(runtime: &Runtime, lua: Lua) -> Snapshot {
    let state = || ScriptState::of(runtime, lua);
    // A debugger shows a waiting task's locals, also those that it will not read again.
    let scripts =
        Scripts::Whole(Box::new(if runtime.probing.probe.is_some() { lua.keeping_locals(state) } else { state() }));
    Snapshot {
        world: Arc::new(runtime.world.snapshot()),
        scripts: Arc::new(scripts),
        exact: true,
        cursor: runtime.outbox.timeline.cursor.clone(),
        game_data: None,
    }
}

/// Reloads a file or, if that is refused, undoes all that the attempt did.
pub fn reload(runtime: &mut Runtime, lua: Lua, path: &str) -> Result<()> {
    let (before, sources) = (ScriptState::of(runtime, lua), runtime.scripts.sources.clone());
    runtime.reload(lua, path).or_else(|error| {
        runtime.scripts.sources.go_back_to(sources);
        let roots = before.push_heap(runtime, lua)?;
        before.put_back(runtime, lua, roots);
        Err(error)
    })
}
