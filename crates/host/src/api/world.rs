//! `World`: finding, spawning and queries; and the `Hold` that it hands out.

use super::arguments::type_error;
use super::{Call, Class, Handle, Member};
use crate::{EntityId, Hold, HoldId, HoldTarget, QueryShape, Result, Vec3, World};
use lunge_luau::Kind;

#[rustfmt::skip]
pub const MEMBERS: &[Member] = &[
    get_set!("gravity": "vector", "m/s². Changing it wakes every body.", |c| c.runtime.world.gravity(), {
        let gravity = c.vector(3, "gravity")?;
        c.runtime.world.set_gravity(gravity)?;
        c.charged(())
    }),
    call!("find" "(path: string): Entity?", "The entity at a path of names, such as `\"car/frontLeft\"`.", |c| c.runtime.world.find(&c.text(2, "path")?)),
    call!("findAll" "(tag: string): { Entity }", "The entities with a tag, in creation order.", |c| c.runtime.world.find_all(&c.text(2, "tag")?).collect::<Vec<_>>()),
    call!("spawn" "(description: { [string]: any }): Entity", "Makes an entity, written as in a scene file, under any `parent`. Its body can be pushed at once.", |c| {
        let description = c.node(c.of_kind(2, "description", Kind::Table)?, "the description")?;
        let spawned = c.runtime.spawn(c.lua, &description);
        c.charged(spawned)?
    }),
    call!("load" "(path: string, root: { [string]: any }?): Entity", "Adds a scene's entities under a new root, which has these keys. Destroying the root unloads it.", |c| {
        let (path, root) = (c.text(2, "path")?, c.optional(3, "root", Call::table)?);
        let loaded = c.runtime.load_level(c.lua, &path, &root.unwrap_or_else(|| lunge_scene::Node::object([])));
        c.charged(loaded)?
    }),
    call!("raycast" "(origin: VectorLike, direction: VectorLike, maxDistance: number, options: QueryOptions?): Hit?",
        "The nearest hit. Skips the caller's own body, sensors, and colliders that contain `origin`.", |c| c.named(c.cast(2, World::raycast)?)),
    call!("raycastAll" "(origin: VectorLike, direction: VectorLike, maxDistance: number, options: QueryOptions?): { Hit }",
        "Every hit, nearest first.", |c| c.all_named(c.cast(2, World::raycast_all)?)),
    call!("raycastDistance" "(origin: VectorLike, direction: VectorLike, maxDistance: number, options: QueryOptions?): number?",
        "The distance to the nearest hit, without making a table.", |c| {
        // An `f32` would be written as half a word and read back as a whole one, which stalls.
        c.cast(2, #[inline(always)] |world, origin, direction, reach, filter| Ok(world.raycast_distance(origin, direction, reach, filter)?.map(f64::from)))?
    }),
    call!("shapecast" "(shape: { [string]: any }, origin: VectorLike, direction: VectorLike, maxDistance: number, options: QueryOptions?): Hit?",
        "The first thing that a shape, written as a collider, meets on its way.", |c| {
        let shape = c.shape(2)?;
        c.named(c.cast(3, |world, origin, direction, reach, filter| world.shapecast(&shape, origin, direction, reach, filter))?)
    }),
    call!("overlapSphere" "(center: VectorLike, radius: number, options: QueryOptions?): { Entity }", "The entities that reach into a sphere, in creation order.", |c| {
        let (center, sphere) = (c.vector(2, "center")?, QueryShape::sphere(c.float(3, "radius")?)?);
        c.query(4, |world, filter| world.overlap(&sphere, center, filter))?
    }),
    call!("overlap" "(shape: { [string]: any }, position: VectorLike, options: QueryOptions?): { Entity }", "The entities that reach into a shape, written as a collider.", |c| {
        let (shape, position) = (c.shape(2)?, c.vector(3, "position")?);
        c.query(4, |world, filter| world.overlap(&shape, position, filter))?
    }),
    call!("hold" "(entity: Entity, target: HoldTarget): Hold", "Carries a dynamic body to a target, with no sag, while it still collides.", |c| c.start_hold()?),
    call!("broadcast" "(name: string, data: any?): ()", "Has `onMessage` called next tick on each subscriber to `name`, in creation order, with a copy of `data`.", |c| {
        let (name, data) = (c.text(2, "name")?, c.data(3));
        c.runtime.broadcast(c.lua, name, data)?
    }),
    call!("emit" "(name: string, data: any?): ()", "An event for the embedding game.", |c| {
        let (name, data) = (c.text(2, "name")?, c.data(3));
        let data = c.node(data, "the event's data")?;
        c.runtime.emit(name, &data)?
    }),
    call!("perf" "(): any", "The run's counters, such as `unwired.body_push`; no timings.", |c| lunge_scene::to_node(&c.runtime.counters())?),
];

#[rustfmt::skip]
pub const HOLD: &[Member] = &[
    get_set!("position": "vector", "Where the body's origin is taken.", |c| c.hold().position(), set!(c.hold().set_position(vector "position"))),
    get_set!("rotation": "Quat?", "What it is turned to; nil leaves it free to turn.", |c| c.hold().rotation(), {
        let rotation = c.optional(3, "rotation", Call::rotation)?;
        c.hold().set_rotation(rotation)?
    }),
    get!("active": "boolean", "False once it is released or replaced, or its body or holder is gone.", |c| c.hold().is_active()),
    call!("release" "(): ()", "Lets go. The body keeps its velocity.", |c| c.hold().release()),
];

impl Call<'_, '_> {
    fn hold(&mut self) -> Hold<'_> {
        self.runtime.world.hold(HoldId(self.id.raw()))
    }

    fn start_hold(&mut self) -> Result<Handle> {
        let entity = self.entity_id(2, "entity")?;
        let (mut target, mut position) = (HoldTarget::at(Vec3::zeros()), None);
        self.options(3, "target", &["position", "rotation", "maxSpeed", "arriveTime"], |key, at| {
            match key {
                "position" => position = Some(self.vector(at, key)?),
                "rotation" => target.rotation = Some(self.rotation(at, key)?),
                "maxSpeed" => target.max_speed = self.float(at, key)?,
                _ => target.arrive_time = Some(self.float(at, key)?),
            }
            Ok(())
        })?;
        target.position = position.ok_or_else(|| type_error("a hold needs `{ position = ... }` to go to"))?;
        target.holder = self.runtime.current_entity();
        let hold = self.runtime.world.start_hold(entity, target)?;
        Ok(Handle(Class::Hold, EntityId::from_raw(hold.0)))
    }
}
