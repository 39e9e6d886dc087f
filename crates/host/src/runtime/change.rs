//! Changing a living entity, and keeping its behaviour in step.

use lunge_luau::Lua;
use lunge_scene::{Edit, EntityDesc, Node, Place, did_you_mean, write_tree};
use lunge_world::Shifted;

use super::Runtime;
use super::behaviours::Props;
use super::behaviours::Status;
use crate::scripts::props::with_found;
use crate::{EntityId, Error, ErrorCode, Result};

/// In budget units. A refused change may have written a whole mesh out, and this is enough to have the clock looked at.
const REFUSAL: u64 = 1100;

/// One of an entity's colliders.
pub enum WhichCollider {
    /// Counted from `first`, which is 1 in Lua.
    Numbered {
        number: f64,
        first: usize,
    },
    Named(String),
}

impl Runtime {
    /// `entity:set`.
    pub fn set(&mut self, lua: Lua, id: EntityId, changes: &Node) -> Result<()> {
        let mass = only(changes, "rigidbody").and_then(|body| only(body, "mass")?.as_number());
        if mass.is_some_and(|mass| self.world.try_set_mass(id, mass as f32)) {
            return Ok(());
        }
        let edit =
            self.callers_reader()?.change(self.describe_own(id)?, changes).inspect_err(|_| lua.charge(REFUSAL))?;
        self.apply(lua, id, edit)
    }

    /// `entity:setCollider`.
    pub fn set_collider(&mut self, lua: Lua, id: EntityId, which: &WhichCollider, changes: &Node) -> Result<()> {
        let now = self.describe_own(id)?;
        let missing = |why| Error::new(ErrorCode::Range, format!("`{}` has {why}", self.world.entity_path(id)));
        let index = which.index_in(&now).map_err(missing)?;
        let edit = self.callers_reader()?.change_collider(now, index, changes).inspect_err(|_| lua.charge(REFUSAL))?;
        self.apply(lua, id, edit)
    }

    pub fn set_enabled(&mut self, lua: Lua, id: EntityId, enabled: bool) -> Result<()> {
        let now = self.describe_own(id)?;
        if now.disabled != enabled {
            return Ok(());
        }
        self.apply(lua, id, EntityDesc { disabled: !enabled, ..now }.into())
    }

    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>, keeps_local: bool) -> Result<()> {
        self.world.set_parent(id, parent, keeps_local).map(|shifted| self.follow(shifted))
    }

    /// `entity:describe`.
    pub fn describe(&self, id: EntityId) -> Result<Node> {
        let (reader, placed) = (self.callers_reader()?, self.world.describe(id, |id| self.given_props(id).cloned())?);
        Ok(write_tree(&placed, |script| reader.relative(script)))
    }

    fn given_props(&self, id: EntityId) -> Option<&Node> {
        self.state.behaviours.props.get(&id).map(|props| &props.given)
    }

    pub fn describe_own(&self, id: EntityId) -> Result<EntityDesc> {
        let desc = self.world.describe_own(id)?;
        Ok(EntityDesc { props: self.given_props(id).cloned().unwrap_or(desc.props), ..desc })
    }

    pub fn apply(&mut self, lua: Lua, id: EntityId, edit: Edit) -> Result<()> {
        let given =
            Some(edit.desc.props.clone()).filter(|given| self.given_props(id).is_some_and(|old| !old.is_same(given)));
        let props = given.as_ref().map(|given| self.refitted(id, given)).transpose()?;
        let shifted = self.world.change(id, edit)?;
        if let Some((given, fitted)) = given.zip(props) {
            self.state.behaviours.set_props(lua, id, Props { given, fitted });
        }
        self.follow(shifted);
        Ok(())
    }

    /// The props that a script would see. Those that stay keep the entities that they found, which may since have gone.
    fn refitted(&self, id: EntityId, given: &Node) -> Result<Node> {
        let old = &self.state.behaviours.props[&id];
        let Some(script) = self.state.behaviours.script_of(id) else { return Ok(given.clone()) };
        let entries = given.entries().unwrap_or_default().iter().map(|(name, value)| {
            let earlier = old.given.get(name).zip(old.fitted.get(name));
            (name.clone(), earlier.map_or_else(|| value.clone(), |(before, found)| with_found(value, before, found)))
        });
        let is_default = |name: &str| given.get(name).is_none() && old.given.get(name).is_none();
        let defaults = old.fitted.entries().unwrap_or_default().iter().filter(|(name, _)| is_default(name));
        let mut problems = Vec::new();
        let all = Node::object(entries.chain(defaults.cloned()));
        let props = self.fitted_props(script, id, &all, &Place::default(), &mut problems);
        problems.into_iter().next().map_or(Ok(props), |problem| Err(problem.into()))
    }

    fn follow(&mut self, shifted: Shifted) {
        for (id, was_active) in shifted {
            if !self.state.behaviours.all.contains(id) {
                continue;
            }
            let (is_active, state) = (self.is_active(id), &mut self.state);
            if state.behaviours.is_stopped(id) {
                // It has no tasks, and its timers stay paused.
            } else if was_active && !is_active {
                state.timers.pause(id, state.tick);
                state.tasks.pause(id, state.tick);
            } else if is_active && !was_active {
                state.timers.unpause(id, state.tick);
                state.tasks.unpause(id, state.tick);
                state.behaviours.awaiting_init.extend(state.behaviours.script_if(id, Status::AwaitingInit).map(|_| id));
            }
            self.subscribe(id);
        }
        self.current = self.current_entity().map(|id| self.current_for(id));
    }
}

/// The value of an object that has this key and no other.
fn only<'a>(object: &'a Node, key: &str) -> Option<&'a Node> {
    object.get(key).filter(|_| object.entries().is_some_and(|entries| entries.len() == 1))
}

impl WhichCollider {
    /// The error ends the sentence "it has ...".
    fn index_in(&self, desc: &EntityDesc) -> Result<usize, String> {
        let (count, names) = (desc.colliders.len(), || desc.colliders.iter().map(|collider| collider.name.as_deref()));
        match self {
            _ if count == 0 => Err("no collider; give it one with `set`".into()),
            &Self::Numbered { number, first } => {
                (0..count).find(|index| (index + first) as f64 == number).ok_or_else(|| {
                    format!("colliders numbered {first} to {}, so there is no collider {number}", first + count - 1)
                })
            }
            Self::Named(name) => names().position(|own| own == Some(name)).ok_or_else(|| {
                let hint = did_you_mean(name, names().flatten()).map(|near| format!("did you mean `{near}`?"));
                format!(
                    "no collider named `{name}`; {}",
                    hint.as_deref().unwrap_or("give one a `name`, or use its number")
                )
            }),
        }
    }
}
