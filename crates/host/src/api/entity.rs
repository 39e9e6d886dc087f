//! `Entity`: names, family, pose and components.

use std::ops::Deref;

use lunge_luau::Kind;
use lunge_scene::{Node, write_collider};

use super::{Access, Call, Class, Handle, Member, Pushed};
use crate::errors::forgotten;
use crate::runtime::Runtime;
use crate::runtime::change::WhichCollider;
use crate::value::push_node;
use crate::{Entity, EntityId, Result, Vec3, World};

#[rustfmt::skip]
pub const MEMBERS: &[Member] = &[
    get!("id": "number", "Never reused within a run.", |c| c.id.raw()),
    get!("name": "string", "Empty if it has none.", |c| c.entity()?.name()),
    get!("alive": "boolean", "False once it is destroyed.", |c| c.runtime.world.is_alive(c.id)),
    get!("parent": "Entity?", "Nil at the top level.", |c| c.entity()?.parent()),
    get!("children": "{ Entity }", "Its living children, in creation order.", |c| c.entity()?.children().collect::<Vec<_>>()),
    get_set!("enabled": "boolean", "While false, it and all below it are out of physics, queries and drawing, and their scripts wait.", |c| c.entity()?.is_enabled(), {
        let outcome = c.runtime.set_enabled(c.lua, c.id, c.flag(3, "enabled")?);
        c.charged(outcome)?
    }),
    get!("tags": "{ string }", "A copy of its tags.", |c| c.entity()?.tags().collect::<Vec<_>>()),
    get!("data": "any", "Its `data`, read-only.", |c| push_node(c.lua, &c.runtime.description(c.id)?.data, true)),
    get!("props": "any", "Its props, read-only.", |c| c.props()?),
    get!("state": "any", "The table that its script has as `ctx.state`.", |c| c.state()?),
    get!("colliders": "{ Collider }", "Copies of its colliders' descriptions.", |c| c.runtime.description(c.id)?.colliders.iter().map(write_collider).collect::<Vec<_>>()),
    get!("body": "RigidBody", "Its body, or the one that it is attached to; nil with neither.", |c| c.entity()?.body_owner().map(|id| Handle(Class::Body, id))),
    get!("joint": "Joint", "Its joint, or nil.", |c| c.entity().map(|_| c.component(Class::Joint))?),
    get!("wheel": "Wheel", "Its wheel, or nil.", |c| c.entity().map(|_| c.component(Class::Wheel))?),
    get!("vehicle": "Vehicle", "Its vehicle, or nil.", |c| c.entity().map(|_| c.component(Class::Vehicle))?),
    get!("chain": "Chain", "Its chain, or nil.", |c| c.entity().map(|_| c.component(Class::Chain))?),
    get!("character": "Character", "Its character, or nil.", |c| c.entity().map(|_| c.component(Class::Character))?),
    get_set!("position": "vector", "In the world. Assigning drives a kinematic body there through the next step; anything else jumps.",
        |c| c.entity()?.pose().translation.vector, c.write_pose(World::set_position, c.vector(3, "position")?)?),
    get_set!("rotation": "Quat", "In the world. Assigned as `position` is.",
        |c| c.entity()?.pose().rotation, c.write_pose(World::set_rotation, c.rotation(3, "rotation")?)?),
    get_set!("localPosition": "vector", "Relative to its parent.",
        |c| c.entity()?.local_pose().translation.vector, c.write_pose(World::set_local_position, c.vector(3, "localPosition")?)?),
    get_set!("localRotation": "Quat", "Relative to its parent.",
        |c| c.entity()?.local_pose().rotation, c.write_pose(World::set_local_rotation, c.rotation(3, "localRotation")?)?),
    get!("forward": "vector", "Its -Z axis in the world.", |c| c.entity()?.pose().rotation * Vec3::new(0.0, 0.0, -1.0)),
    get!("right": "vector", "Its +X axis in the world.", |c| c.entity()?.pose().rotation * Vec3::x()),
    get!("up": "vector", "Its +Y axis in the world.", |c| c.entity()?.pose().rotation * Vec3::y()),
    call!("toLocal" "(point: VectorLike): vector", "A world point in its own frame.", |c| c.entity()?.pose().inverse_transform_point(&c.vector(2, "point")?.into()).coords),
    call!("toWorld" "(point: VectorLike): vector", "A point of its own frame in the world.", |c| c.entity()?.pose().transform_point(&vector!(c, 2, "point").into()).coords),
    call!("toLocalAxis" "(direction: VectorLike): vector", "A world direction in its own axes.", |c| c.entity()?.pose().inverse_transform_vector(&c.vector(2, "direction")?)),
    call!("toWorldAxis" "(direction: VectorLike): vector", "A direction of its own in world axes.", |c| c.entity()?.pose().rotation * c.vector(2, "direction")?),
    call!("hasTag" "(tag: string): boolean", "Whether the tag is among its `tags`.", |c| c.entity()?.has_tag(&c.text(2, "tag")?)),
    call!("find" "(path: string): Entity?", "The descendant at a path of names, such as `\"turret/barrel\"`.", |c| c.entity()?.find(&c.text(2, "path")?)),
    call!("send" "(name: string, data: any?): ()", "Has its `onMessage` called next tick, with a copy of `data`.", |c| {
        let (name, data) = (c.text(2, "name")?, c.data(3));
        c.runtime.send(c.lua, c.id, name, data)?
    }),
    call!("call" "(name: string, ...: any): ...any", "Calls `name(ctx, ...)` in its script now, as that entity, and returns the results. It may not wait.", |c| {
        let name = c.lua.text_up_to(c.of_kind(2, "name", Kind::String)?, 200).unwrap_or_default();
        c.runtime.call_function(c.lua, c.id, &name, 3)?
    }),
    call!("teleport" "(position: VectorLike, rotation: RotationLike?): ()", "Jumps there and keeps its velocity, whatever its kind of body.", |c| {
        let pose = (c.vector(2, "position")?, c.optional(3, "rotation", Call::rotation)?);
        c.write_pose(|world, id, (position, rotation)| world.teleport(id, position, rotation), pose)?
    }),
    call!("set" "(changes: { [string]: any }): ()", "Lays keys of a scene file over its description, all or none. `false` removes what is not a boolean.", |c| {
        let outcome = c.runtime.set(c.lua, c.id, &c.table(2, "changes")?);
        c.charged(outcome)?
    }),
    call!("setCollider" "(which: number | string, keys: { [string]: any }): ()", "Merges keys into the collider with that name, or that number from 1.", |c| c.set_collider()?),
    call!("setParent" "(parent: Entity?, options: { keepLocal: boolean? }?): ()", "Moves it under another entity, or to the top. It keeps its world pose, or with `keepLocal` its local one.", |c| c.set_parent()?),
    call!("describe" "(): any", "A copy of its description now, with its pose, velocity and children, that `world:spawn` takes.", |c| c.charged(c.runtime.describe(c.id))?),
    call!("bounds" "(): (vector?, vector?)", "The least and greatest corner of its own solid colliders, in the world; nil with none.", |c| c.charged(c.entity()?.bounds().unzip())),
    call!("destroy" "(): ()", "Removes it and its children at once. Twice is harmless.", |c| {
        c.runtime.world.destroy(c.id);
        c.charged(())
    }),
];

impl<R: Deref<Target = Runtime>> Access<'_, R> {
    #[inline(always)]
    fn entity(&self) -> Result<Entity<'_>> {
        self.runtime.world.entity(self.id).ok_or_else(|| forgotten(self.id))
    }
}

impl Call<'_, '_> {
    #[inline]
    pub(super) fn props(&mut self) -> Result<Pushed> {
        self.runtime.state.behaviours.push_props(self.lua, &self.runtime.world, self.id).map(|_| Pushed)
    }

    #[inline]
    pub(super) fn state(&mut self) -> Result<Pushed> {
        self.runtime.state.behaviours.push_state(self.lua, &self.runtime.world, self.id).map(|_| Pushed)
    }

    /// `component:set(keys)`.
    pub(super) fn set_component(&mut self, key: &str) -> Result<()> {
        let changes = Node::object([(key.into(), self.table(2, "keys")?)]);
        let outcome = self.runtime.set(self.lua, self.id, &changes);
        self.charged(outcome)
    }

    fn set_collider(&mut self) -> Result<()> {
        let which = match (self.lua.number(2), self.lua.text(2)) {
            (Some(number), _) => WhichCollider::Numbered { number, first: 1 },
            (_, Some(name)) => WhichCollider::Named(name),
            _ => return Err(self.expected(2, "which", "a collider's name or number")),
        };
        let outcome = self.runtime.set_collider(self.lua, self.id, &which, &self.table(3, "keys")?);
        self.charged(outcome)
    }

    fn set_parent(&mut self) -> Result<()> {
        let (parent, mut keeps_local) = (self.optional(2, "parent", Call::entity_id)?, false);
        self.options(3, "options", &["keepLocal"], |key, at| self.flag(at, key).map(|on| keeps_local = on))?;
        let outcome = self.runtime.set_parent(self.id, parent, keeps_local);
        self.charged(outcome)
    }

    #[inline]
    fn write_pose<T>(&mut self, write: impl FnOnce(&mut World, EntityId, T) -> Result<()>, value: T) -> Result<()> {
        let outcome = write(&mut self.runtime.world, self.id, value);
        self.charged(outcome)
    }
}
