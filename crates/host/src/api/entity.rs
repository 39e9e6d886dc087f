//! `Entity`: names, family, pose and components.

use lunge_scene::{ColliderDesc, ShapeDesc};

use super::{Call, Class, Handle, IntoLua, Member, Pushed};
use crate::errors::forgotten;
use crate::value::put;
use crate::{Entity, EntityId, Pose, Result, Vec3, World};
use lunge_luau::Lua;

#[rustfmt::skip]
pub const MEMBERS: &[Member] = &[
    get!("id": "number", "Never reused within a run.", |c| c.id.raw()),
    get!("name": "string", "Empty if it has none.", |c| c.entity()?.name()),
    get!("alive": "boolean", "False once it is destroyed.", |c| c.runtime.world.is_alive(c.id)),
    get!("parent": "Entity?", "Nil at the top level.", |c| c.entity()?.parent()),
    get!("children": "{ Entity }", "Its living children, in creation order.", |c| c.entity()?.children().collect::<Vec<_>>()),
    get!("props": "any", "Its props, read-only.", |c| c.runtime.state.behaviours.push_props(c.lua, &c.runtime.world, c.id).map(|_| Pushed)?),
    get!("state": "any", "The table that its script has as `ctx.state`.", |c| c.runtime.state.behaviours.push_state(c.lua, &c.runtime.world, c.id).map(|_| Pushed)?),
    get!("colliders": "{ Collider }", "Copies of its colliders' descriptions.", |c| c.runtime.description(c.id)?.colliders.iter().collect::<Vec<_>>()),
    get!("body": "RigidBody", "Its body, or the one that it rides on; nil with neither.", |c| c.entity()?.body_owner().map(|id| Handle(Class::Body, id))),
    get!("joint": "Joint", "Its joint, or nil.", |c| c.entity().map(|_| c.component(Class::Joint))?),
    get!("wheel": "Wheel", "Its wheel, or nil.", |c| c.entity().map(|_| c.component(Class::Wheel))?),
    get!("vehicle": "Vehicle", "Its vehicle, or nil.", |c| c.entity().map(|_| c.component(Class::Vehicle))?),
    get!("chain": "Chain", "Its chain, or nil.", |c| c.entity().map(|_| c.component(Class::Chain))?),
    get!("character": "Character", "Its character, or nil.", |c| c.entity().map(|_| c.component(Class::Character))?),
    get_set!("position": "vector", "In the world. Assigning drives a kinematic body there through the next step; anything else jumps.",
        |c| c.pose()?.translation.vector, c.write_pose(World::set_position, c.vector(3, "position")?)?),
    get_set!("rotation": "Quat", "In the world. Assigned as `position` is.",
        |c| c.pose()?.rotation, c.write_pose(World::set_rotation, c.rotation(3, "rotation")?)?),
    get_set!("localPosition": "vector", "Relative to its parent.",
        |c| c.entity()?.local_pose().translation.vector, c.write_pose(World::set_local_position, c.vector(3, "localPosition")?)?),
    get_set!("localRotation": "Quat", "Relative to its parent.",
        |c| c.entity()?.local_pose().rotation, c.write_pose(World::set_local_rotation, c.rotation(3, "localRotation")?)?),
    get!("forward": "vector", "Its -Z axis in the world.", |c| c.pose()?.rotation * Vec3::new(0.0, 0.0, -1.0)),
    get!("right": "vector", "Its +X axis in the world.", |c| c.pose()?.rotation * Vec3::x()),
    get!("up": "vector", "Its +Y axis in the world.", |c| c.pose()?.rotation * Vec3::y()),
    call!("toLocal" "(point: VectorLike): vector", "A world point in its own frame.", |c| c.pose()?.inverse_transform_point(&c.vector(2, "point")?.into()).coords),
    call!("toWorld" "(point: VectorLike): vector", "A point of its own frame in the world.", |c| c.pose()?.transform_point(&vector!(c, 2, "point").into()).coords),
    call!("toLocalAxis" "(direction: VectorLike): vector", "A world direction in its own axes.", |c| c.pose()?.inverse_transform_vector(&c.vector(2, "direction")?)),
    call!("toWorldAxis" "(direction: VectorLike): vector", "A direction of its own in world axes.", |c| c.pose()?.rotation * c.vector(2, "direction")?),
    call!("hasTag" "(tag: string): boolean", "Whether the tag is among its `tags`.", |c| c.entity()?.has_tag(&c.text(2, "tag")?)),
    call!("find" "(path: string): Entity?", "The descendant at a path of names, such as `\"turret/barrel\"`.", |c| c.entity()?.find(&c.text(2, "path")?)),
    call!("send" "(name: string, data: any?): ()", "Has its `onMessage` called next tick, with a copy of `data`.", |c| {
        let name = c.text(2, "name")?;
        c.runtime.send(c.lua, c.id, name, 3)?
    }),
    call!("teleport" "(position: VectorLike, rotation: RotationLike?): ()", "Jumps there and keeps its velocity, whatever its kind of body.", |c| {
        let pose = (c.vector(2, "position")?, c.optional(3, "rotation", Call::rotation)?);
        c.write_pose(|world, id, (position, rotation)| world.teleport(id, position, rotation), pose)?
    }),
    call!("destroy" "(): ()", "Removes it and its children at once. Twice is harmless.", |c| {
        c.runtime.world.destroy(c.id);
        c.charged(())
    }),
];

impl Call<'_, '_> {
    #[inline(always)]
    fn entity(&self) -> Result<Entity<'_>> {
        self.runtime.world.entity(self.id).ok_or_else(|| forgotten(self.id))
    }

    #[inline(always)]
    fn pose(&self) -> Result<Pose> {
        Ok(self.entity()?.pose())
    }

    #[inline]
    fn write_pose<T>(&mut self, write: impl FnOnce(&mut World, EntityId, T) -> Result<()>, value: T) -> Result<()> {
        let outcome = write(&mut self.runtime.world, self.id, value);
        self.charged(outcome)
    }
}

/// With the keys of a scene file, so that it can be handed to `spawn` or to a query.
impl IntoLua for &ColliderDesc {
    fn into_lua(self, lua: Lua) {
        let table = lua.push_table(0, 12);
        let points = |vertices: &[[f32; 3]]| vertices.iter().copied().map(Vec3::from).collect::<Vec<_>>();
        put(lua, table, "shape", self.shape.name());
        match &self.shape {
            ShapeDesc::Box { size } => put(lua, table, "size", *size),
            ShapeDesc::Sphere { radius } => put(lua, table, "radius", *radius),
            ShapeDesc::Capsule { radius, height } | ShapeDesc::Cylinder { radius, height } => {
                put(lua, table, "radius", *radius);
                put(lua, table, "height", *height);
            }
            ShapeDesc::Hull(geometry) => put(lua, table, "points", points(&geometry.vertices)),
            ShapeDesc::Mesh(geometry) => {
                put(lua, table, "vertices", points(&geometry.vertices));
                put(lua, table, "triangles", geometry.triangles.iter().map(Vec::from).collect::<Vec<Vec<u32>>>());
            }
            ShapeDesc::Heightfield { geometry, columns, size } => {
                let height = |vertex: &[f32; 3]| if size.y == 0.0 { 0.0 } else { vertex[1] / size.y };
                let rows = geometry.vertices.chunks((*columns).max(1)).map(|row| row.iter().map(height).collect());
                put(lua, table, "heights", rows.collect::<Vec<Vec<f32>>>());
                put(lua, table, "size", *size);
            }
        }
        put(lua, table, "position", self.position);
        put(lua, table, "rotation", self.rotation);
        put(lua, table, "density", self.density);
        put(lua, table, "friction", self.friction);
        put(lua, table, "restitution", self.restitution);
        put(lua, table, "sensor", self.sensor);
        put(lua, table, "layer", &*self.layer);
        put(lua, table, "collidesWith", self.collides_with.clone());
    }
}
