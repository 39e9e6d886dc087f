//! Reading a call's arguments. Each reader takes the argument's name for its error, and on success
//! leaves the stack as it found it.

use std::borrow::Cow;
use std::ops::Deref;

use lunge_scene::{Node, did_you_mean, euler, unit_quat};

use super::{Access, CLASSES, Call, Class, dispatch};
use crate::runtime::Runtime;
use crate::{EntityId, Error, ErrorCode, Quat, Result, Space, Vec3};
use lunge_luau::{Kind, Lua};

#[cold]
pub(super) fn type_error(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Type, message)
}

#[cold]
pub(super) fn range_error(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Range, message)
}

/// A few words about a value, for an error.
pub(super) fn describe(lua: Lua, index: i32) -> String {
    match lua.kind(index) {
        Kind::Nil => "nil".into(),
        Kind::Boolean => lua.is_truthy(index).to_string(),
        Kind::Number => format!("the number {}", lua.number(index).unwrap_or_default()),
        Kind::String => format!("the string {:?}", lua.text_up_to(index, 60).unwrap_or_default()),
        Kind::Handle => {
            let class = lua.handle(index).and_then(|(kind, _)| CLASSES.get(usize::from(kind)));
            format!("a handle of type {}", class.map_or("?", |class| class.0))
        }
        kind => format!("a {kind:?}").to_lowercase(),
    }
}

impl<R: Deref<Target = Runtime>> Access<'_, R> {
    #[cold]
    pub(super) fn expected(&self, index: i32, name: &str, wanted: &str) -> Error {
        type_error(format!("`{name}` must be {wanted}, not {}", describe(self.lua, index)))
    }

    #[inline]
    pub(super) fn is_nil(&self, index: i32) -> bool {
        self.lua.kind(index) == Kind::Nil
    }

    /// Reads an argument that may be nil.
    #[inline]
    pub(super) fn optional<T>(
        &self,
        index: i32,
        name: &str,
        read: impl FnOnce(&Self, i32, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.is_nil(index) { Ok(None) } else { read(self, index, name).map(Some) }
    }

    /// `index`, if it holds a value of this kind.
    pub(super) fn of_kind(&self, index: i32, name: &str, kind: Kind) -> Result<i32> {
        let wrong = || self.expected(index, name, &format!("a {kind:?}").to_lowercase());
        if self.lua.kind(index) == kind { Ok(index) } else { Err(wrong()) }
    }

    #[inline]
    pub(super) fn number(&self, index: i32, name: &str) -> Result<f64> {
        self.lua.number(index).ok_or_else(|| self.expected(index, name, "a number"))
    }

    /// A number for the world, which checks its range.
    #[inline]
    pub(super) fn float(&self, index: i32, name: &str) -> Result<f32> {
        self.number(index, name).map(|number| number as f32)
    }

    #[inline]
    pub(super) fn finite(&self, index: i32, name: &str) -> Result<f64> {
        let number = self.number(index, name)?;
        if number.is_finite() { Ok(number) } else { Err(range_error(format!("`{name}` must be finite, not {number}"))) }
    }

    pub(super) fn flag(&self, index: i32, name: &str) -> Result<bool> {
        self.of_kind(index, name, Kind::Boolean).map(|_| self.lua.is_truthy(index))
    }

    pub(super) fn text(&self, index: i32, name: &str) -> Result<String> {
        self.lua.text(index).ok_or_else(|| self.expected(index, name, "a string"))
    }

    /// An entity; a body stands for its owner.
    pub(super) fn entity_id(&self, index: i32, name: &str) -> Result<EntityId> {
        match self.lua.handle(index) {
            Some((kind, id)) if kind == Class::Entity as u8 || kind == Class::Body as u8 => Ok(EntityId::from_raw(id)),
            _ => Err(self.expected(index, name, "an entity")),
        }
    }

    /// A copy of plain data.
    pub(super) fn node(&self, index: i32, name: &str) -> Result<Node> {
        crate::value::read_node(self.lua, index, &self.runtime.limits, name)
    }

    /// The same, of a table.
    pub(super) fn table(&self, index: i32, name: &str) -> Result<Node> {
        self.node(self.of_kind(index, name, Kind::Table)?, name)
    }

    #[inline(always)]
    pub(super) fn vector(&self, index: i32, name: &str) -> Result<Vec3> {
        Ok(vector!(self, index, name))
    }

    #[inline(never)]
    pub(super) fn fill_from_table(&self, index: i32, name: &str, parts: &mut [f32; 3]) -> Result<()> {
        if self.lua.kind(index) != Kind::Table {
            return Err(self.expected(index, name, "a vector, such as `vec(0, 1, 0)`"));
        }
        self.parts(index, name, ["x", "y", "z"]).map(|read| *parts = read)
    }

    /// The numbers of a table written as a list or with these keys.
    fn parts<const N: usize>(&self, table: i32, name: &str, keys: [&str; N]) -> Result<[f32; N]> {
        let (lua, listed) = (self.lua, self.lua.length(table));
        if listed > N {
            return Err(type_error(format!("`{name}` must have {N} numbers, not {listed}")));
        }
        let mut parts = [0.0; N];
        for (index, key) in keys.into_iter().enumerate() {
            let at = if listed > 0 { lua.push_item(table, index + 1) } else { lua.push_field(table, key) };
            let missing = || type_error(format!("`{name}` needs a number for `{key}`, not {}", describe(lua, at)));
            parts[index] = lua.number(at).ok_or_else(missing)? as f32;
            lua.pop();
        }
        Ok(parts)
    }

    #[inline]
    pub(super) fn rotation(&self, index: i32, name: &str) -> Result<Quat> {
        match self.lua.quat(index) {
            Some(parts) => Ok(Quat::new_unchecked(parts.into())),
            None => self.rotation_from_table(index, name),
        }
    }

    #[inline(never)]
    fn rotation_from_table(&self, index: i32, name: &str) -> Result<Quat> {
        let lua = self.lua;
        if lua.kind(index) != Kind::Table {
            return Err(self.expected(index, name, "a rotation, such as `quat.euler(yaw, pitch, roll)`"));
        }
        let has = |key: &str| {
            let found = lua.kind(lua.push_field(index, key)) != Kind::Nil;
            lua.pop();
            found
        };
        if lua.length(index) > 0 || has("x") || has("w") {
            return unit(self.parts(index, name, ["x", "y", "z", "w"])?, name);
        }
        let mut angles = [0.0; 3];
        self.options(index, name, &["yaw", "pitch", "roll"], |key, at| {
            angles[usize::from(key == "pitch") + 2 * usize::from(key == "roll")] = self.finite(at, key)? as f32;
            Ok(())
        })?;
        unit(euler(angles[0], angles[1], angles[2]).coords.into(), name)
    }

    #[inline(always)]
    pub(super) fn space(&self, index: i32) -> Result<Space> {
        if self.is_nil(index) {
            return Ok(Space::World);
        }
        match self.lua.atom(index) {
            Some(dispatch::WORLD) => Ok(Space::World),
            Some(dispatch::LOCAL) => Ok(Space::Local),
            _ => Err(self.wrong_space(index)),
        }
    }

    #[cold]
    fn wrong_space(&self, index: i32) -> crate::Error {
        range_error(format!("`space` must be \"world\" or \"local\", not {}", describe(self.lua, index)))
    }

    /// Visits each key of an optional table, and the index of its value. A key that is not `known` is an error.
    pub(super) fn options(
        &self,
        table: i32,
        name: &str,
        known: &[&str],
        mut visit: impl FnMut(&str, i32) -> Result<()>,
    ) -> Result<()> {
        if self.is_nil(table) {
            return Ok(());
        }
        self.of_kind(table, name, Kind::Table)?;
        let (lua, top, mut position) = (self.lua, self.lua.top(), 0);
        while let Some(next) = lua.push_entry(table, position) {
            let word = lua.atom(top + 1).and_then(dispatch::word).map(Cow::Borrowed);
            let key = word.or_else(|| lua.text_up_to(top + 1, 80).map(Cow::Owned));
            match key.as_deref() {
                Some(key) if known.contains(&key) => visit(key, top + 2)?,
                key => return Err(unknown_option(name, key, known)),
            }
            position = next;
            lua.truncate(top);
        }
        Ok(())
    }

    /// Visits the index of each item of a list, or of a lone value that stands for a list of one.
    pub(super) fn each(&self, index: i32, name: &str, mut visit: impl FnMut(i32) -> Result<()>) -> Result<()> {
        let (lua, top, mut position) = (self.lua, self.lua.top(), 0);
        if lua.kind(index) != Kind::Table {
            return visit(index);
        }
        // By entry and not by length, so that a nil in `{ a, b, c }` hides nothing after it.
        while let Some(next) = lua.push_entry(index, position) {
            if lua.number(top + 1).is_none() {
                return Err(type_error(format!("`{name}` must be a list, but has a key: {}", describe(lua, top + 1))));
            }
            visit(top + 2)?;
            lua.charge(1);
            position = next;
            lua.truncate(top);
        }
        Ok(())
    }

    /// Charges the running hook for the work that the world has just done for it.
    #[inline]
    pub(super) fn charged<T>(&self, outcome: T) -> T {
        self.lua.charge(self.runtime.world.take_work() + 4);
        outcome
    }

    /// `file:line` of the script code that made this call.
    pub(super) fn place(&self) -> String {
        self.lua.frames(1).first().map(|frame| format!("{}:{}", frame.file, frame.line)).unwrap_or_default()
    }
}

impl Call<'_, '_> {
    /// Once for each line. It is for what a throw would make worse: a recorded run would differ, or a working script stop.
    pub(super) fn warn(&mut self, why: &str) {
        let place = self.place();
        if !self.runtime.scripts.warned.contains(&place) {
            tracing::warn!("{place}: {why}");
            self.runtime.scripts.warned.insert(place);
        }
    }

    /// `index`, which is that of a call's one value of data.
    pub(super) fn data(&mut self, index: i32) -> i32 {
        if !self.is_nil(index + 1) {
            self.warn("only one value is passed on as `data`, and the rest are dropped; put them in a table");
        }
        index
    }
}

/// The rotation that `[x, y, z, w]` points at.
pub(super) fn unit(parts: [f32; 4], name: &str) -> Result<Quat> {
    unit_quat(parts).ok_or_else(|| range_error(format!("`{name}` must be finite and not all zeros, not {parts:?}")))
}

#[cold]
fn unknown_option(name: &str, key: Option<&str>, known: &[&str]) -> Error {
    let all = known.join(", ");
    type_error(match key.map(|key| (key, did_you_mean(key, known.iter().copied()))) {
        Some((key, Some(near))) => format!("`{name}` has no key `{key}`; did you mean `{near}`?"),
        Some((key, None)) => format!("`{name}` has no key `{key}`; its keys are {all}"),
        None => format!("`{name}` must be a table with named keys ({all}), not a list"),
    })
}
