//! `Context`: what a hook is handed, with its timers and waits.

use std::ops::Deref;

use super::arguments::{range_error, type_error};
use super::{Access, Call, Class, Handle, Member, Pushed};
use crate::runtime::Runtime;
use crate::schedule::tasks::TaskName;
use crate::{EntityId, Figure, Result};
use lunge_luau::Kind;

#[rustfmt::skip]
pub const MEMBERS: &[Member] = &[
    get!("entity": "Entity", "The entity that runs this script.", |c| c.id),
    get!("body": "RigidBody", "Its body, or the one that it is attached to; nil with neither.", |c| c.own_body().map(|id| Handle(Class::Body, id))),
    get!("world": "World", "Queries, spawning and gravity.", |c| Handle(Class::World, EntityId::from_raw(0))),
    get!("props": "any", "The scene's `props` for this entity, read-only.", |c| c.props()?),
    get_set!("state": "any", "The entity's own table, kept across ticks, reloads and snapshots.",
        |c| c.state()?, {
        let table = c.of_kind(3, "ctx.state", Kind::Table)?;
        c.runtime.state.behaviours.replace_state(c.lua, &c.runtime.world, c.id, table)?
    }),
    get!("input": "any", "What the game or the scene's `inputs` last set, by name.", |c| {
        c.lua.push_ref(&c.runtime.state.inputs.table);
        Pushed
    }),
    get!("dt": "number", "Seconds in a tick.", |c| c.runtime.dt()),
    get!("time": "number", "Simulated seconds since the start.", |c| c.runtime.time()),
    get!("tick": "number", "The current tick; 0 while the scene loads.", |c| c.runtime.state.tick),
    get!("joint": "Joint", "The entity's joint, or nil.", |c| c.component(Class::Joint)),
    get!("wheel": "Wheel", "The entity's wheel, or nil.", |c| c.component(Class::Wheel)),
    get!("vehicle": "Vehicle", "The entity's vehicle, or nil.", |c| c.component(Class::Vehicle)),
    get!("chain": "Chain", "The entity's chain, or nil.", |c| c.component(Class::Chain)),
    get!("character": "Character", "The entity's character, or nil.", |c| c.component(Class::Character)),
    call!("after" "(seconds: number, what: string | (Context, any) -> ...any, data: any?): number",
        "Calls `what(ctx, data)` once, later, and returns the timer's id. A name is looked up in the script's table.",
        |c| c.start_timer(false)?),
    call!("every" "(seconds: number, what: string | (Context, any) -> ...any, data: any?): number", "As `after`, but again and again.", |c| c.start_timer(true)?),
    call!("cancel" "(id: number?): ()", "Stops a timer or a task. One that has ended, or nil, is ignored.", |c| {
        if let Some(timer) = c.optional(2, "id", Call::number)?.filter(|id| *id >= 0.0 && id.fract() == 0.0) {
            c.runtime.state.timers.cancel(c.lua, (c.id, timer as u64));
            c.runtime.state.tasks.cancel(c.lua, (c.id, TaskName::Started(timer as u64)));
        }
    }),
    call!("start" "(what: string | (...any) -> ...any, ...: any): number",
        "Runs `what(ctx, ...)` as a task until its first wait, and returns its id. A name is looked up in the script's table.",
        |c| c.runtime.start_task(c.lua, c.id, c.action(2)?)?),
    call!("subscribe" "(name: string): ()", "Has `onMessage` called for each `world:broadcast` of this name.", |c| c.runtime.join_topic(c.id, &c.text(2, "name")?)?),
    call!("unsubscribe" "(name: string): ()", "Ends that.", |c| c.runtime.leave_topic(c.id, &c.text(2, "name")?)),
    call!("wait" "(seconds: number): ()", "In `run`, `test` or a task: goes on after so long, rounded to whole ticks, at least one.", |c| {
        let ticks = c.seconds_as_ticks(2, "seconds")?;
        c.wait(ticks)?
    }),
    call!("waitTicks" "(ticks: number): ()", "In `run`, `test` or a task: goes on after so many ticks, at least one.", |c| {
        let ticks = c.ticks(2, "ticks", 1.0)?;
        c.wait(ticks)?
    }),
    call!("waitUntil" "(condition: () -> any, timeoutSeconds: number?): ()", "In `run`, `test` or a task: goes on once `condition()` is true. Throws `script.timeout` if the time runs out first.", |c| {
        let condition = c.of_kind(2, "condition", Kind::Function)?;
        let timeout = c.optional(3, "timeoutSeconds", Call::seconds_as_ticks)?;
        c.runtime.wait_until(c.lua, condition, timeout)?
    }),
    call!("setInput" "(name: string, value: any): ()", "In `test` or a task that it started: sets `ctx.input[name]` for every script, as the scene's `inputs` would. Nil clears it.", |c| c.set_input()?),
    call!("drawLine" "(from: VectorLike, to: VectorLike, color: ColorLike?): ()", "Shows a line between two world points, for this tick.", |c| {
        let (from, to) = (c.vector(2, "from")?, c.vector(3, "to")?);
        c.draw(from, 4, |_| Figure::Line(to))?
    }),
    call!("drawArrow" "(from: VectorLike, direction: VectorLike, color: ColorLike?): ()", "Shows an arrow from a world point to `from + direction`, for this tick.", |c| {
        let (from, direction) = (c.vector(2, "from")?, c.vector(3, "direction")?);
        c.draw(from, 4, |_| Figure::Arrow(from + direction))?
    }),
    call!("drawPoint" "(at: VectorLike, color: ColorLike?): ()", "Shows a dot at a world point, for this tick.", |c| c.draw(c.vector(2, "at")?, 3, |_| Figure::Point)?),
    call!("drawText" "(at: VectorLike, text: string | number, color: ColorLike?): ()", "Shows a label at a world point, for this tick.", |c| c.draw_text()?),
    call!("plot" "(name: string, value: number | vector | boolean): ()", "Adds a sample to a plot. The last is at the value path `ENTITY.plots.NAME`.", |c| c.plot()?),
];

impl<R: Deref<Target = Runtime>> Access<'_, R> {
    #[inline]
    fn own_body(&self) -> Option<EntityId> {
        match self.runtime.current {
            Some(current) if current.entity == self.id => current.body,
            _ => self.runtime.world.entity(self.id)?.body_owner(),
        }
    }

    /// The handle of one of the receiver's mechanisms, if it has that one.
    pub(super) fn component(&self, class: Class) -> Option<Handle> {
        let description = self.runtime.world.description(self.id)?;
        let present = match class {
            Class::Joint => description.joint.is_some(),
            Class::Wheel => description.wheel.is_some(),
            Class::Vehicle => description.vehicle.is_some(),
            Class::Chain => description.chain.is_some(),
            Class::Character => description.character.is_some(),
            _ => false,
        };
        present.then_some(Handle(class, self.id))
    }
}

impl Call<'_, '_> {
    /// A duration in whole ticks, where a tick is `tick_length` of the argument's unit.
    fn ticks(&self, index: i32, name: &str, tick_length: f64) -> Result<u64> {
        let duration = self.number(index, name)?;
        if duration.is_nan() || duration < 0.0 {
            return Err(range_error(format!("`{name}` must be 0 or more, not {duration}")));
        }
        Ok((duration / tick_length).round().clamp(1.0, 1e18) as u64)
    }

    fn seconds_as_ticks(&self, index: i32, name: &str) -> Result<u64> {
        self.ticks(index, name, self.runtime.dt())
    }

    fn set_input(&mut self) -> Result<()> {
        if !self.runtime.state.tasks.is_in_test() {
            return Err(type_error(
                "only a `test` hook and its tasks can set an input; elsewhere use `send` or `broadcast`",
            ));
        }
        let (name, value) = (self.text(2, "name")?, self.node(3, "value")?);
        if let Some(path) = value.path_to_nan() {
            return Err(range_error(format!("the input {name}{path} is NaN; pass a number, or nil")));
        }
        let inputs = &mut self.runtime.state.inputs;
        crate::errors::require_room(inputs.values.len(), "inputs", &self.runtime.limits)?;
        inputs.set(self.lua, name.into(), value);
        Ok(())
    }

    fn wait(&mut self, ticks: u64) -> Result<()> {
        let state = &mut self.runtime.state;
        state.tasks.suspend(self.lua, state.tick.saturating_add(ticks), None)
    }

    /// `index`, if it holds a function or a name.
    fn action(&self, index: i32) -> Result<i32> {
        let wrong = || self.expected(index, "what", "a function, or the name of one in the script's table");
        matches!(self.lua.kind(index), Kind::Function | Kind::String).then_some(index).ok_or_else(wrong)
    }

    fn start_timer(&mut self, repeats: bool) -> Result<u64> {
        let (ticks, action) = (self.seconds_as_ticks(2, "seconds")?, self.action(3)?);
        self.data(action + 1);
        self.runtime.start_timer(self.lua, self.id, ticks, repeats, action)
    }
}
