//! The host's part of save format 1.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_scene::Node;
use lunge_world::{Stored, stored};
use serde::{Deserialize, Serialize};

use super::{NamedTimer, ScriptState};
use crate::EntityId;
use crate::checks::SavedTally;
use crate::runtime::behaviours::{Record, Status};
use crate::schedule::mail::SavedMessage;
use crate::value::{SavedGraph, SavedItem};

#[derive(Default, Serialize, Deserialize)]
enum SavedStatus {
    #[default]
    Unborn,
    Running,
    StoppedUnborn,
    Stopped,
}

impl Stored<Status> for SavedStatus {
    fn store(status: &Status) -> Self {
        match status {
            Status::AwaitingInit => Self::Unborn,
            Status::Running => Self::Running,
            Status::StoppedBeforeInit => Self::StoppedUnborn,
            Status::Stopped => Self::Stopped,
        }
    }

    fn restore(self) -> Status {
        match self {
            Self::Unborn => Status::AwaitingInit,
            Self::Running => Status::Running,
            Self::StoppedUnborn => Status::StoppedBeforeInit,
            Self::Stopped => Status::Stopped,
        }
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    struct SavedRecord for Record {
        status: SavedStatus,
        given: Node,
        props: Node,
        random: u64,
        seed: u64,
        spawns: u64,
        watched: bool,
        hits_watched: bool,
    }
}

stored! {
    struct SavedTimer for NamedTimer {
        entity: EntityId,
        id: u64,
        due: u64,
        period: Option<u64>,
        function: Arc<str>,
        data: SavedItem,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct SavedScripts for ScriptState {
        fingerprint: u64,
        tick: u64,
        game_spawns: u64,
        graph: SavedGraph,
        behaviours: Vec<(EntityId, SavedRecord, SavedItem)>,
        timers: Vec<SavedTimer>,
        last_timer: u64,
        messages: Vec<SavedMessage>,
        inputs: BTreeMap<Arc<str>, Node>,
        strikes: BTreeMap<String, u32> = runaways,
        scene_folder: String,
        checks: SavedTally,
    }
}
