//! Value paths such as `car/frontLeft.wheel.load`: an entity, and then whatever Lua could read of it.

use lunge_scene::{Node, Value, did_you_mean};

use crate::api::{Call, Class, Give, dispatch};
use crate::luau::{Kind, Lua};
use crate::runtime::Runtime;
use crate::{EntityId, Error, ErrorCode, Result, Vec3};

/// The entity that a path starts with, and how many bytes of the path name it.
pub type Subject = (EntityId, usize);

fn nothing(path: &str, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Range, format!("`{path}` names nothing: {why}"))
}

impl Runtime {
    /// Names may hold dots, so the longest one that exists wins.
    pub fn subject_of(&self, path: &str) -> Option<Subject> {
        let ends = path.match_indices('.').map(|(at, _)| at).take(64).chain([path.len()]);
        ends.filter_map(|end| Some((self.world.find(&path[..end])?, end))).last()
    }

    /// `known` stands in for an entity that has since been destroyed.
    pub fn value_at(&mut self, lua: Lua, path: &str, known: Option<Subject>) -> Result<Node> {
        let top = lua.top();
        let value = self.push_path(lua, path, known).map(|()| crate::data::view_node(lua, lua.top(), &self.limits));
        lua.truncate(top);
        value
    }

    fn push_path(&mut self, lua: Lua, path: &str, known: Option<Subject>) -> Result<()> {
        let keys = match (self.subject_of(path).or(known), path.strip_prefix("perf.")) {
            (_, Some(keys))
                if ["ticks", "entities", "unwired", "clamped", "extraSubsteps", "msPerTick"]
                    .iter()
                    .any(|key| keys.starts_with(key))
                    || self.world.find("perf").is_none() =>
            {
                lunge_scene::to_node(&self.perf())?.give(lua);
                keys
            }
            (Some((id, end)), _) => {
                id.give(lua);
                path.get(end..).unwrap_or_default()
            }
            (None, _) => {
                let (name, paths) = (
                    path.split('.').next().unwrap_or(path),
                    self.world.entities().take(500).map(|entity| entity.path()).collect::<Vec<_>>(),
                );
                let hint = did_you_mean(name, paths.iter().map(String::as_str))
                    .map(|near| format!("; did you mean `{near}`?"));
                return Err(nothing(path, format!("there is no entity `{name}`{}", hint.unwrap_or_default())));
            }
        };
        let at = lua.top();
        for key in keys.split(['.', '[', ']']).filter(|key| !key.is_empty()) {
            self.push_key(lua, at, key).map_err(|error| nothing(path, error.message()))?;
            lua.keep_last_at(at);
            if lua.kind(at) == Kind::Nil {
                return Err(nothing(path, format!("`{key}` is nil")));
            }
        }
        Ok(())
    }

    /// Pushes what `key` names in the value at `at`.
    fn push_key(&mut self, lua: Lua, at: i32, key: &str) -> Result<()> {
        let part = ["x", "y", "z", "w"]
            .iter()
            .position(|name| *name == key)
            .or(key.parse::<usize>().ok().and_then(|number| number.checked_sub(1)));
        if let Some((kind, id)) = lua.handle(at) {
            let id = EntityId::from_raw(id);
            let field = |class: usize| dispatch::member_named(class, key).filter(|member| member.is_field);
            // An entity answers for its body too, as it does in `--json`.
            let of_body = || {
                field(Class::Body as usize)
                    .filter(|_| kind == Class::Entity as u8)
                    .zip(self.world.entity(id)?.body_owner())
            };
            match field(kind.into()).map(|member| (member, id)).or_else(of_body) {
                Some((member, id)) => (member.run)(&mut Call { runtime: self, lua, id })?,
                None if key == "path" => self.path_of(id).give(lua),
                None => return Err(dispatch::unknown(kind.into(), key)),
            }
        } else if let Some(vector) = lua.vector(at) {
            let length = || matches!(key, "length" | "magnitude").then(|| Vec3::from(vector).norm());
            part.and_then(|part| vector.get(part).copied())
                .or_else(length)
                .ok_or_else(|| dispatch::unknown(Class::Vector as usize, key))?
                .give(lua);
        } else if let Some(quat) = lua.quat(at) {
            part.and_then(|part| quat.get(part).copied())
                .ok_or_else(|| dispatch::unknown(Class::Quat as usize, key))?
                .give(lua);
        } else if lua.kind(at) != Kind::Table {
            return Err(Error::new(ErrorCode::Type, format!("a {:?} has no `{key}`", lua.kind(at)).to_lowercase()));
        } else if lua.kind(lua.push_field(at, key)) == Kind::Nil {
            match key.parse::<f64>() {
                Ok(number) => {
                    Node::from(Value::Number(number)).give(lua);
                    lua.swap_key_for_value(at);
                }
                Err(_) if matches!(key, "length" | "count") => lua.length(at).give(lua),
                Err(_) => {}
            }
        }
        Ok(())
    }
}
