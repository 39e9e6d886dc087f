//! Listeners in a save.

use std::collections::BTreeMap;

use super::{Listener, Listeners, Listening};
use crate::entity::Entities;
use crate::stored::{Validity, require};
use crate::{EntityId, stored};

stored! {
    struct SavedListening for Listening {
        contacts: bool,
        triggers: bool,
    }
}

stored! {
    struct SavedListener for Listener {
        hears: SavedListening,
        touching: Vec<EntityId>,
        overlapping: Vec<EntityId>,
    }
}

stored! {
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct SavedListeners for Listeners {
        listeners: BTreeMap<EntityId, SavedListener> = all,
    }
}

impl Listeners {
    pub fn validate(&self, entities: &Entities) -> Validity {
        require(self.all.keys().all(|&id| entities.is_alive(id)), "a listener")
    }
}
