//! Behaviours: an entity's script, props and state, from its creation to its end.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_luau::{Lua, Ref};
use lunge_scene::Node;
use lunge_world::{IdMap, Simulation};

use crate::errors::forgotten;
use crate::random::Stream;
use crate::value::held::{Convert, TABLE};
use crate::{EntityId, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Its `init` has not finished.
    #[default]
    AwaitingInit,
    Running,
    /// By an error, before or after its `init` finished.
    StoppedBeforeInit,
    Stopped,
}

/// The plain part of a behaviour.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub status: Status,
    pub random: Stream,
    /// Seeds the streams of what it spawns.
    pub seed: u64,
    pub spawns: u64,
    /// The game wants its contacts, and its hits.
    pub watched: bool,
    pub hits_watched: bool,
}

#[derive(Clone, Default)]
pub struct Props {
    /// By the scene or the game.
    pub given: Node,
    /// As the script sees them.
    pub fitted: Node,
}

/// They seldom change, so snapshots share them until they do.
pub type SharedProps = Arc<BTreeMap<EntityId, Props>>;

/// An entity with no script gets one too, when its props or state are first asked for.
pub struct Behaviour<R = Ref> {
    pub script: Option<usize>,
    pub record: Record,
    pub props: Option<R>,
    pub state: Option<R>,
}

impl<R> Behaviour<R> {
    pub fn convert<'a, S>(&'a self, convert: &mut impl Convert<'a, R, S>) -> Behaviour<S> {
        let Self { script, record, props, state } = self;
        let [props, state] = [props, state].map(|table| table.as_ref().map(|table| convert(table, TABLE)));
        Behaviour { script: *script, record: *record, props, state }
    }
}

impl Behaviour {
    pub fn release(self, lua: Lua) {
        lua.release_any(self.props);
        lua.release_any(self.state);
    }
}

/// The behaviour whose hook is running.
#[derive(Clone, Copy)]
pub struct Current {
    pub entity: EntityId,
    /// The owner of the body that it is or rides on.
    pub body: Option<EntityId>,
}

/// All that the update loop reads, packed together.
#[derive(Clone, Copy)]
pub struct Updater {
    pub current: Current,
    /// `None` once it is stopped or destroyed, until the list is next closed up.
    pub script: Option<u32>,
}

/// The behaviours with an `update`, in creation order.
#[derive(Default)]
pub struct Updaters {
    pub list: Vec<Updater>,
    has_gaps: bool,
    /// Those that are not in the list yet.
    late: BTreeMap<EntityId, Updater>,
}

impl Updaters {
    /// From those of all behaviours, in creation order.
    pub fn new(all: impl Iterator<Item = Updater>) -> Self {
        Self { list: all.filter(|updater| updater.script.is_some()).collect(), ..Self::default() }
    }

    /// Puts an entity in the update loop or, with no script, leaves a gap in its place.
    pub fn set(&mut self, updater: Updater) {
        match self.list.binary_search_by_key(&updater.current.entity, |updater| updater.current.entity) {
            Ok(at) => {
                self.list[at] = updater;
                self.has_gaps |= updater.script.is_none();
            }
            Err(_) => _ = self.late.insert(updater.current.entity, updater),
        }
    }

    /// Takes in the newcomers and closes the gaps. Call before the loop.
    pub fn tidy(&mut self) {
        let known = self.list.len();
        self.list.extend(std::mem::take(&mut self.late).into_values().filter(|updater| updater.script.is_some()));
        if !self.list[known.saturating_sub(1)..].is_sorted_by_key(|updater| updater.current.entity) {
            self.list.sort_by_key(|updater| updater.current.entity);
        }
        if std::mem::take(&mut self.has_gaps) {
            self.list.retain(|updater| updater.script.is_some());
        }
    }
}

#[derive(Default)]
pub struct Behaviours {
    pub all: IdMap<Behaviour>,
    /// Of each of those.
    pub props: SharedProps,
    pub updaters: Updaters,
    pub awaiting_init: Vec<EntityId>,
    pub awaiting_destroy: Vec<EntityId>,
    pub settling_round: usize,
    /// Those whose `init` is running, outermost first.
    pub in_init: Vec<EntityId>,
    /// How many entities the game has spawned, which seeds their streams.
    pub game_spawns: u64,
}

impl Behaviours {
    pub fn insert(&mut self, id: EntityId, behaviour: Behaviour, props: Props) {
        self.all.insert(id, behaviour);
        Arc::make_mut(&mut self.props).insert(id, props);
    }

    pub fn remove(&mut self, id: EntityId) -> Option<Behaviour> {
        self.all.remove(id).inspect(|_| _ = Arc::make_mut(&mut self.props).remove(&id))
    }

    /// Its script gets a new table of them.
    pub fn set_props(&mut self, lua: Lua, id: EntityId, props: Props) {
        lua.release_any(self.all[id].props.take());
        Arc::make_mut(&mut self.props).insert(id, props);
    }

    /// The same, leaving what was given.
    pub fn set_fitted_props(&mut self, lua: Lua, id: EntityId, fitted: Node) {
        self.set_props(lua, id, Props { given: self.props[&id].given.clone(), fitted });
    }

    pub fn script_of(&self, id: EntityId) -> Option<usize> {
        self.all.get(id)?.script
    }

    /// The same, if it has this status.
    pub fn script_if(&self, id: EntityId, status: Status) -> Option<usize> {
        self.all.get(id).filter(|behaviour| behaviour.record.status == status)?.script
    }

    /// The same, unless an error has stopped it.
    pub fn script_unless_stopped(&self, id: EntityId) -> Option<usize> {
        self.script_if(id, Status::Running).or_else(|| self.script_if(id, Status::AwaitingInit))
    }

    /// By an error, after its `init`.
    pub fn is_stopped(&self, id: EntityId) -> bool {
        self.script_if(id, Status::Stopped).is_some()
    }

    pub fn state_of(&self, id: EntityId) -> Option<&Ref> {
        self.all.get(id)?.state.as_ref()
    }

    pub fn is_watched(&self, id: EntityId, for_hits: bool) -> bool {
        self.all
            .get(id)
            .is_some_and(|Behaviour { record, .. }| if for_hits { record.hits_watched } else { record.watched })
    }

    pub fn users_of(&self, script: usize) -> Vec<EntityId> {
        self.all.iter().filter(|(_, behaviour)| behaviour.script == Some(script)).map(|(id, _)| id).collect()
    }

    pub fn free_state(&mut self, lua: Lua, id: EntityId) {
        lua.release_any(self.all.get_mut(id).and_then(|behaviour| behaviour.state.take()));
    }

    pub fn get_or_make(&mut self, world: &Simulation, id: EntityId) -> Result<&mut Behaviour> {
        if !self.all.contains(id) {
            let props = world.description(id).ok_or_else(|| forgotten(id))?.props.clone();
            let behaviour = Behaviour { script: None, record: Record::default(), props: None, state: None };
            self.insert(id, behaviour, Props { given: props.clone(), fitted: props });
        }
        Ok(&mut self.all[id])
    }

    #[inline]
    pub fn push_props(&mut self, lua: Lua, world: &Simulation, id: EntityId) -> Result<i32> {
        if let Some(props) = self.all.get(id).and_then(|behaviour| behaviour.props.as_ref()) {
            return Ok(lua.push_ref(props));
        }
        self.get_or_make(world, id)?;
        let (fitted, none) = (&self.props[&id].fitted, Node::object([]));
        crate::value::push_node(lua, if fitted.is_null() { &none } else { fitted }, true);
        Ok(lua.push_ref(self.all[id].props.insert(lua.keep_last())))
    }

    #[inline]
    pub fn push_state(&mut self, lua: Lua, world: &Simulation, id: EntityId) -> Result<i32> {
        if let Some(state) = self.all.get(id).and_then(|behaviour| behaviour.state.as_ref()) {
            return Ok(lua.push_ref(state));
        }
        let behaviour = self.get_or_make(world, id)?;
        behaviour.state = Some(lua.keep(lua.push_table(0, 0)));
        Ok(lua.top())
    }

    pub fn replace_state(&mut self, lua: Lua, world: &Simulation, id: EntityId, table: i32) -> Result<()> {
        lua.release_any(self.get_or_make(world, id)?.state.replace(lua.keep(table)));
        Ok(())
    }
}
