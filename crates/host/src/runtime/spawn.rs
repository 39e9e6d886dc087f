//! Creating entities together with their behaviours, from a scene or a `spawn`.

use std::collections::BTreeMap;
use std::sync::Arc;

use lunge_luau::Lua;
use lunge_scene::{LoadedLevel, Node, Place, Placed, Reference, Spawn};

use super::Runtime;
use super::behaviours::{Behaviour, Props, Record};
use super::origins::Layout;
use crate::errors::forgotten;
use crate::random::{Stream, derive};
use crate::{EntityId, Error, ErrorCode, Problem, Result};

impl Runtime {
    /// `world:spawn`, and the game's.
    pub fn spawn(&mut self, lua: Lua, description: &Node) -> Result<EntityId> {
        let spawn = self.callers_reader()?.entity(description, self.room()?)?;
        Ok(self.add(lua, &spawn)?[0])
    }

    /// The same, of a description that has been read already.
    pub fn spawn_read(&mut self, lua: Lua, spawn: &Spawn) -> Result<EntityId> {
        if spawn.placed.len() > self.room()? {
            let why = format!("too many entities: {}", self.limits.exceeded("entities"));
            return Err(Error::new(ErrorCode::WorldLimit, why));
        }
        Ok(self.add(lua, spawn)?[0])
    }

    /// `world:load`, and the game's.
    pub fn load_level(&mut self, lua: Lua, path: &str, root: &Node) -> Result<EntityId> {
        lua.charge(2000);
        let LoadedLevel { spawn, first, path } =
            self.reader.level(&*self.callers_reader()?, path, root, self.room()?)?;
        let ids = self.add(lua, &spawn)?;
        let layout = Layout::new(path, &spawn.placed, &ids, first);
        Arc::make_mut(&mut self.state.origins).levels.insert(ids[0], Arc::new(layout));
        Ok(ids[0])
    }

    /// How many entities may be made now.
    fn room(&self) -> Result<usize> {
        if self.state.behaviours.settling_round >= self.limits.settling_rounds {
            let why = "each `init` or `destroy` spawns again, without end";
            return Err(Error::new(
                ErrorCode::WorldLimit,
                format!("{why}: {}", self.limits.exceeded("settling-rounds")),
            ));
        }
        Ok(self.limits.entities.saturating_sub(self.world.living()))
    }

    /// Gives at least one id.
    fn add(&mut self, lua: Lua, Spawn { placed, parent }: &Spawn) -> Result<Vec<EntityId>> {
        lua.charge(25 * placed.len() as u64);
        let spawner = self.current_entity().filter(|&id| self.state.behaviours.all.contains(id));
        let (seed, count) = spawner.map_or((self.world.meta().seed, self.state.behaviours.game_spawns), |id| {
            (self.state.behaviours.all[id].record.seed, self.state.behaviours.all[id].record.spawns)
        });
        let ids = self
            .create(lua, placed, parent.as_ref(), derive(seed, &count.to_le_bytes()), false)
            .map_err(|mut problems| problems.swap_remove(0))?;
        match spawner {
            Some(id) => self.state.behaviours.all[id].record.spawns += 1,
            None => self.state.behaviours.game_spawns += 1,
        }
        if ids.is_empty() { Err(forgotten(EntityId::from_raw(0))) } else { Ok(ids) }
    }

    /// Creates entities and their behaviours, or finds why not and changes nothing.
    ///
    /// With `tolerant`, a script that threw as it loaded stops its entities instead of refusing them all.
    pub fn create(
        &mut self,
        lua: Lua,
        placed: &[Placed],
        under: Option<&Reference>,
        seed: u64,
        tolerant: bool,
    ) -> Result<Vec<EntityId>, Vec<Problem>> {
        let (mut problems, mut scripts) = (Vec::new(), BTreeMap::new());
        for desc in placed.iter().map(|placed| &placed.desc) {
            let Some(path) = desc.script.as_deref().filter(|path| !scripts.contains_key(path)) else { continue };
            let place = || desc.place.key("script", &Node::default());
            let loaded = self.load_script(lua, path).map_err(|error| match error.problems() {
                [problem, ..] if problem.file.is_some() => problem.clone(),
                _ => place().problem(error.message()).with_code(error.code()),
            });
            let thrown =
                loaded.as_ref().ok().filter(|_| !tolerant).and_then(|&script| self.scripts.load_problem(script));
            problems.extend(thrown.or(loaded.as_ref().err().cloned()));
            scripts.insert(path, loaded.ok());
        }

        // Only now, since a script's file may have run.
        let under =
            under.map(|parent| self.world.resolve_from(None, parent)).transpose().map_err(|problem| vec![problem])?;
        let mut staged = self.world.stage(placed, under);
        problems.append(&mut staged.problems);
        let (mut behaviours, mut seeds, mut namesakes) =
            (Vec::new(), Vec::with_capacity(placed.len()), rustc_hash::FxHashMap::default());
        for (Placed { parent, desc }, &id) in placed.iter().zip(staged.ids()) {
            // By name and not by id, so that adding an entity changes no other's stream.
            let label = Some(desc.name.as_str())
                .filter(|name| !name.is_empty())
                .or(desc.script.as_deref().map(lunge_scene::file_name));
            let named = derive(parent.map_or(seed, |parent| seeds[parent]), label.unwrap_or_default().as_bytes());
            let ordinal: &mut u64 = namesakes.entry(named).and_modify(|count| *count += 1).or_default();
            let seed = derive(named, &ordinal.to_le_bytes());
            seeds.push(seed);
            if let Some(script) = desc.script.as_deref().and_then(|path| scripts[path]) {
                let fitted = self.fitted_props(script, id, &desc.props, &desc.place, &mut problems);
                let record = Record { random: Stream::new(seed), seed, ..Record::default() };
                let behaviour = Behaviour { script: Some(script), record, props: None, state: None };
                behaviours.push((id, behaviour, Props { given: desc.props.clone(), fitted }));
            }
        }
        if !problems.is_empty() {
            self.world.abandon(staged);
            return Err(problems);
        }
        let ids = staged.ids().to_vec();
        self.world.commit(staged);
        for (id, behaviour, props) in behaviours {
            self.state.behaviours.insert(id, behaviour, props);
            self.state.behaviours.awaiting_init.push(id);
        }
        Ok(ids)
    }

    pub fn fitted_props(
        &self,
        script: usize,
        id: EntityId,
        given: &Node,
        described_at: &Place,
        problems: &mut Vec<Problem>,
    ) -> Node {
        match self.scripts.declared_props(script) {
            Some(specs) => crate::scripts::props::fit(specs, given, described_at, id, &self.world, problems),
            None => given.clone(),
        }
    }
}
