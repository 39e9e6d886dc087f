//! What scripts draw and plot. A call costs a hook the same, and throws the same, whether or not anyone records it.

use lunge_luau::Kind;
use lunge_scene::{Value, read_color};

use super::Call;
use super::arguments::range_error;
use crate::{Drawing, Figure, Result, Vec3};

/// These bound the memory that a tick's drawings take.
const MOST_DRAWINGS: usize = 100_000;
const TEXT_BYTES: usize = 200;

impl Call<'_, '_> {
    /// `figure` is asked for only if it is to be kept.
    #[inline]
    pub(super) fn draw(&mut self, at: Vec3, color: i32, figure: impl FnOnce(&Self) -> Figure) -> Result<()> {
        if !matches!(self.lua.kind(color), Kind::Nil | Kind::String | Kind::Vector | Kind::Table) {
            return Err(self.expected(color, "color", "a colour, as \"#e0592a\", \"teal\" or { r, g, b }"));
        }
        if self.runtime.outbox.drawings.is_some() {
            self.lua.on_own_budget(|| {
                let drawing = Drawing { entity: self.id, at, figure: figure(self), color: None };
                self.record_drawing(drawing, color);
            });
        }
        Ok(())
    }

    pub(super) fn draw_text(&mut self) -> Result<()> {
        let at = self.vector(2, "at")?;
        if !matches!(self.lua.kind(3), Kind::String | Kind::Number) {
            return Err(self.expected(3, "text", "a string or a number"));
        }
        self.draw(at, 4, |call| {
            let number = call.lua.number(3).map(|number| crate::value::show(&Value::Number(number).into()));
            Figure::Text(number.or_else(|| call.lua.text_up_to(3, TEXT_BYTES)).unwrap_or_default())
        })
    }

    #[cold]
    fn record_drawing(&mut self, mut drawing: Drawing, color: i32) {
        if !self.is_nil(color) {
            let read = self.node(color, "color").and_then(|node| Ok(read_color(&node)?));
            drawing.color = read.inspect_err(|error| self.warn(&format!("`color`: {}", error.message()))).ok();
        }
        let end = match drawing.figure {
            Figure::Line(end) | Figure::Arrow(end) => end,
            _ => drawing.at,
        };
        if !drawing.at.iter().chain(&end).all(|part| part.is_finite()) {
            self.warn("this is not drawn, because a part of it is NaN or infinite");
        } else if self.runtime.outbox.drawings.as_ref().is_some_and(|drawings| drawings.len() >= MOST_DRAWINGS) {
            self.warn(&format!("this is not drawn, because a tick may have {MOST_DRAWINGS} drawings"));
        } else {
            self.runtime.outbox.drawings.get_or_insert_default().push(drawing);
        }
    }

    pub(super) fn plot(&mut self) -> Result<()> {
        if self.lua.length(self.of_kind(2, "name", Kind::String)?) > TEXT_BYTES {
            return Err(range_error(format!("`name` may have at most {TEXT_BYTES} bytes")));
        }
        let value = match (self.lua.number(3), self.lua.vector(3)) {
            (Some(number), _) => Value::Number(number),
            (_, Some(parts)) => Value::Vector(parts),
            _ if self.lua.kind(3) == Kind::Boolean => Value::Bool(self.lua.is_truthy(3)),
            _ => return Err(self.expected(3, "value", "a number, a vector or a boolean")),
        };
        self.runtime.description(self.id)?;
        let (name, state) = (self.text(2, "name")?, &mut self.runtime.state);
        state.checks.tally.plots.set(self.id, name, state.tick, value.into())
    }
}
