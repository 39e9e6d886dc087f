//! Checks in a save.

use lunge_world::stored;

use super::{Progress, Tally};
use crate::output::Recent;
use crate::{EntityId, Failure, Worst};

stored! {
    #[derive(Default)]
    #[serde(default)]
    struct SavedProgress for Progress {
        digest: Option<u64>,
        subject: Option<(EntityId, usize)>,
        has_run: bool,
        has_held: bool,
        first: Option<(u64, String)>,
        worst: Option<(u64, String, f64)>,
    }
}

stored! {
    struct SavedWorst for Worst {
        tick: u64,
        got: String,
    }
}

stored! {
    struct SavedFailure for Failure {
        tick: u64,
        value: String,
        wanted: String,
        got: String,
        worst: Option<SavedWorst>,
        place: String,
    }
}

stored! {
    #[derive(Default)]
    struct SavedFailures for Recent<Failure> {
        lines: Vec<SavedFailure>,
        dropped: u64,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub struct SavedTally for Tally {
        passed: u64,
        failed: SavedFailures,
        progress: Vec<SavedProgress>,
    }
}
