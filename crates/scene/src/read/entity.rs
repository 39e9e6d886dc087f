//! Entities, their children and their bodies.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fields::{Field, Object};
use super::merge::merge;
use super::{Override, Reader, collider, mechanism};
use crate::problem::same_word;
use crate::{BodyDesc, BodyKind, EntityDesc, ErrorCode, Node, Placed, Vec3, keys};

/// The value under `key` in any spelling, before the object has been checked.
pub(super) fn entry<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.entries()?.iter().find(|(name, _)| same_word(name, key)).map(|(_, node)| node)
}

/// Flattens entities into creation order.
pub(super) struct Tree<'a> {
    reader: &'a Reader,
    overrides: &'a [Override],
    room: usize,
    /// Set once the tree is too large or endless, so that one problem is not found a million times.
    abandoned: bool,
    /// The prefabs whose own children are being read, outermost first.
    expanding: Vec<Arc<str>>,
    pub placed: Vec<Placed>,
}

impl<'a> Tree<'a> {
    pub fn new(reader: &'a Reader, overrides: &'a [Override], room: usize) -> Self {
        Self { reader, overrides, room, abandoned: false, expanding: Vec::new(), placed: Vec::new() }
    }

    pub fn add_siblings(&mut self, list: &Field, parent: Option<usize>, parent_path: &str, depth: usize) {
        let mut names = BTreeSet::new();
        for sibling in list.list() {
            let index = self.placed.len();
            self.add(sibling.clone(), parent, parent_path, depth);
            let name = self.placed.get(index).map_or("", |placed| &placed.desc.name);
            if sibling.node.origin.is_some() && !name.is_empty() && !names.insert(name.to_owned()) {
                let field = entry(sibling.node, "name").map_or(sibling.clone(), |node| sibling.child("name", node));
                field.refuse::<()>(format!("a sibling is already named `{name}`; names must be unique, so rename one"));
            }
        }
    }

    fn abandon(&mut self, field: &Field, why: String) -> Option<()> {
        self.abandoned = true;
        field.refuse_as(ErrorCode::WorldLimit, why)
    }

    pub fn add(&mut self, written: Field, parent: Option<usize>, parent_path: &str, depth: usize) -> Option<()> {
        let limits = &self.reader.limits;
        if self.abandoned || written.problems.is_full() {
            return None;
        } else if self.placed.len() >= self.room {
            return self.abandon(&written, format!("too many entities: {}", limits.exceeded("entities")));
        } else if depth > limits.nesting {
            return self.abandon(&written, format!("children are nested too deeply: {}", limits.exceeded("nesting")));
        }

        let mut node = written.node.clone();
        let outer = self.expanding.len();
        if let Some(prefab) = entry(written.node, "prefab").filter(|prefab| !prefab.is_null()) {
            let prefab = written.child("prefab", prefab);
            let (name, base) = self.reader.prefab(&prefab)?;
            node = merge(&base, written.node, false);
            if entry(written.node, "children").is_none() {
                if self.expanding.contains(&name) {
                    let links = self.expanding.join(" -> ");
                    return self
                        .abandon(&prefab, format!("prefabs form a cycle through their children: {links} -> {name}"));
                }
                self.expanding.push(name);
            }
        }
        let name = entry(&node, "name").and_then(Node::as_text).unwrap_or("");
        let path = if parent.is_some() { format!("{parent_path}/{name}") } else { name.into() };
        let node = Override::apply_all(self.overrides, &path, node);

        if let Some(object) = (Field { node: &node, ..written }).object(keys::ENTITY) {
            let index = self.placed.len();
            self.placed.push(Placed { parent, desc: Arc::new(read_entity(self.reader, &object)) });
            if let Some(children) = object.get("children") {
                self.add_siblings(&children, Some(index), &path, depth + 1);
            }
        }
        self.expanding.truncate(outer);
        Some(())
    }
}

fn read_entity(reader: &Reader, entity: &Object) -> EntityDesc {
    let mut desc =
        EntityDesc { level: reader.level.clone(), place: entity.field.place.clone(), ..EntityDesc::default() };
    for &(key, ..) in keys::ENTITY {
        if let Some(field) = entity.get(key) {
            read_key(reader, &mut desc, key, Some(&field));
        }
    }
    if let Some(character) = entity.get("character") {
        make_walker(&mut desc, &character, entity);
    }
    desc
}

/// Reads one of an entity's keys into its description. With no field, the key takes its default.
pub(super) fn read_key(reader: &Reader, desc: &mut EntityDesc, key: &str, field: Option<&Field>) {
    let name = |field: &Field| {
        let name = field.text()?;
        field.require(
            name.to_owned(),
            !name.contains('/'),
            "a name cannot hold `/`, which separates the parts of a path",
        )
    };
    let props = |field: &Field| Node { origin: field.node.origin.clone(), ..Node::object(field.map().to_vec()) };
    let script = |field: &Field| match field.node.items() {
        Some(_) => field.refuse("an entity has one script, not a list; put each further one on a child"),
        None => reader.path(field),
    };
    match key {
        "name" => desc.name = field.and_then(name).unwrap_or_default(),
        "tags" => desc.tags = field.and_then(Field::texts).unwrap_or_default(),
        "position" => desc.position = field.and_then(Field::point).unwrap_or_default(),
        "rotation" => desc.rotation = field.and_then(Field::rotation).unwrap_or_default(),
        "color" => desc.color = field.and_then(Field::color),
        "script" => desc.script = field.and_then(script),
        "props" => desc.props = field.map(props).unwrap_or_default(),
        "data" => desc.data = field.map(Field::data).unwrap_or_default(),
        "enabled" => desc.disabled = field.and_then(Field::flag) == Some(false),
        "rigidbody" => desc.rigidbody = field.and_then(read_body).map(Box::new),
        "collider" => {
            let fields = field.map(Field::one_or_more).unwrap_or_default();
            desc.colliders = fields.into_iter().filter_map(|one| collider::read(reader, one, None)).collect();
            desc.colliders.shrink_to_fit();
        }
        "joint" => desc.joint = field.and_then(|joint| mechanism::read_joint(joint, &reader.limits)).map(Box::new),
        "wheel" => desc.wheel = field.and_then(mechanism::read_wheel).map(Box::new),
        "vehicle" => desc.vehicle = field.and_then(mechanism::read_vehicle).map(Box::new),
        "chain" => desc.chain = field.and_then(mechanism::read_chain).map(Box::new),
        "character" => desc.character = field.and_then(mechanism::read_character),
        _ => debug_assert!(matches!(key, "prefab" | "children"), "`{key}` has no reader"),
    }
}

/// A character is a kinematic body with one convex collider to sweep.
pub(super) fn make_walker(desc: &mut EntityDesc, character: &Field, entity: &Object) {
    let solid: Vec<_> = desc.colliders.iter().filter(|collider| !collider.sensor).collect();
    if !matches!(solid[..], [only] if only.shape.is_convex()) {
        character.refuse::<()>(
            "a character needs exactly one solid, convex `collider` on its own entity, such as a capsule",
        );
    }
    let body = desc.rigidbody.get_or_insert_default();
    let kind_given = entity.get("rigidbody").is_some_and(|body| entry(body.node, "kind").is_some());
    if kind_given && body.kind != BodyKind::Kinematic {
        character.refuse::<()>("a character is kinematic; remove `rigidbody.kind`");
    }
    body.kind = BodyKind::Kinematic;
}

fn read_body(field: &Field) -> Option<BodyDesc> {
    if field.node.entries().is_none() {
        return field.wrong_type("an object, as {} or {\"kind\": \"kinematic\"}");
    }
    let body = field.object(keys::RIGIDBODY)?;
    let kinds = [BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static];
    let kind = kinds[body.or("kind", |kind| kind.keyword(keys::BODY_KINDS), 0)];
    let motion = |field: &Field| {
        let motion = field.vector()?;
        if kind == BodyKind::Dynamic || motion == Vec3::zeros() {
            return Some(motion);
        }
        field.refuse(
            "only a dynamic body can start with a velocity; drive a kinematic one by writing its pose in a script",
        )
    };
    let inertia = |field: &Field| {
        field
            .vector()
            .and_then(|moments| field.require(moments, moments.min() > 0.0, "each moment must be greater than 0"))
    };
    Some(BodyDesc {
        kind,
        mass: body.optional("mass", Field::positive),
        center_of_mass: body.optional("centerOfMass", Field::point),
        inertia: body.optional("inertia", inertia),
        velocity: body.or("velocity", motion, Vec3::zeros()),
        angular_velocity: body.or("angularVelocity", motion, Vec3::zeros()),
        linear_damping: body.or("linearDamping", Field::not_negative, 0.0),
        angular_damping: body.or("angularDamping", Field::not_negative, 0.0),
        gravity_scale: body.or("gravityScale", |field| field.between(-1e9, 1e9), 1.0),
        ccd: body.or("ccd", Field::flag, false),
        can_sleep: body.or("canSleep", Field::flag, true),
        gyroscopic: body.or("gyroscopic", Field::flag, true),
        lock_position: body.or("lockPosition", Field::flags, [false; 3]),
        lock_rotation: body.or("lockRotation", Field::flags, [false; 3]),
    })
}
