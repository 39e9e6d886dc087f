//! Laying changes over the description of a living entity.

use super::Reader;
use super::collider::{self, FORM_KEYS, SHAPE_KEYS};
use super::entity::{entry, make_walker, read_key};
use super::fields::{Field, Problems};
use super::merge::merge;
use crate::keys::{self, Holds, Key};
use crate::problem::same_word;
use crate::{ColliderDesc, EntityDesc, Node, Place, Problem, Quat, ShapeDesc, Value, Vec3, write};

/// What an entity is to become.
#[derive(Clone, Debug)]
pub struct Edit {
    /// Its own pose and motion mean nothing: an entity keeps those unless they are given below.
    pub desc: EntityDesc,
    /// Relative to its parent.
    pub position: Option<Vec3>,
    /// The same.
    pub rotation: Option<Quat>,
    /// Its velocity and spin.
    pub motion: [Option<Vec3>; 2],
}

impl From<EntityDesc> for Edit {
    fn from(desc: EntityDesc) -> Self {
        Self { desc: EntityDesc { place: Place::default(), ..desc }, position: None, rotation: None, motion: [None; 2] }
    }
}

impl Reader {
    /// Validates `changes` to an entity that `now` describes.
    pub fn change(&self, now: EntityDesc, changes: &Node) -> Result<Edit, Problem> {
        let (problems, mut edit) = (Problems::default(), Edit::from(now));
        let Some(given) = Field::root(changes, &problems).object(keys::ENTITY) else { return problems.or(None) };
        for key in given.keys() {
            if let Some(field) = given.raw(key) {
                self.change_key(&mut edit, key, field);
            }
        }
        if edit.desc.character.is_some() {
            make_walker(&mut edit.desc, &given.field.child("character", changes), &given);
        }
        problems.or(Some(edit))
    }

    /// Validates `changes` to one of its colliders.
    pub fn change_collider(&self, now: EntityDesc, index: usize, changes: &Node) -> Result<Edit, Problem> {
        let (problems, mut edit, none) = (Problems::default(), Edit::from(now), Node::object([]));
        let root = Field::root(&none, &problems);
        if let Some(own) = edit.desc.colliders.get_mut(index) {
            self.merge_collider(own, root.child("collider", changes));
        }
        if let Some(given) = root.object(keys::ENTITY).filter(|_| edit.desc.character.is_some()) {
            make_walker(&mut edit.desc, &root.child("collider", changes), &given);
        }
        problems.or(Some(edit))
    }

    fn change_key(&self, edit: &mut Edit, key: &'static str, field: Field) -> Option<()> {
        let desc = &mut edit.desc;
        let is_partial =
            field.node.entries().is_some_and(|keys| !keys.is_empty()) && entry(field.node, "shape").is_none();
        match key {
            "script" | "prefab" => return field.refuse(format!("`{key}` cannot be set; spawn a new entity")),
            "children" => return field.refuse("`children` cannot be set; use `setParent`, or spawn with a `parent`"),
            "collider" if is_partial && !desc.colliders.is_empty() => {
                let count = desc.colliders.len();
                let [only] = &mut desc.colliders[..] else {
                    let fix = "change one with `setCollider`, or give a list to replace them all";
                    return field.refuse(format!("it has {count} colliders; {fix}"));
                };
                return self.merge_collider(only, field);
            }
            _ => {}
        }
        let laid = lay(&write::mergeable(desc, key), field.node, holds_of(keys::ENTITY, key));
        let given = field.node;
        read_key(self, desc, key, Some(&Field { node: &laid, ..field }).filter(|_| !laid.is_null()));
        match (key, &desc.rigidbody) {
            ("position", _) => edit.position = Some(desc.position),
            ("rotation", _) => edit.rotation = Some(desc.rotation),
            ("rigidbody", Some(body)) => {
                edit.motion[0] = entry(given, "velocity").map(|_| body.velocity);
                edit.motion[1] = entry(given, "angularVelocity").map(|_| body.angular_velocity);
            }
            _ => {}
        }
        Some(())
    }

    fn merge_collider(&self, own: &mut ColliderDesc, field: Field) -> Option<()> {
        let given = field.object(keys::COLLIDER)?;
        let shape = given.optional("shape", |shape| shape.keyword(keys::SHAPES));
        let changes_form = shape.is_some() || given.keys().any(|key| FORM_KEYS.contains(&key));
        // Of its old form it keeps what the new one takes, as a sphere's radius for a capsule.
        let is_stale = |key: &str| match shape {
            _ if FORM_KEYS.contains(&key) && given.get("file").is_some() => true,
            Some(shape) if key == "scale" => !SHAPE_KEYS[shape].contains(&"file"),
            Some(shape) => FORM_KEYS.contains(&key) && !SHAPE_KEYS[shape].contains(&key),
            None => false,
        };
        // A model serves as a hull, as hulls and as a mesh.
        let model = own.shape.geometry().filter(|model| !model.triangles.is_empty()).cloned();
        let mut known = own.clone();
        match shape.map(|shape| keys::SHAPES[shape]).zip(model) {
            Some(("hull", model)) => known.shape = ShapeDesc::Hull(model),
            Some(("mesh" | "hulls", model)) => known.shape = ShapeDesc::Mesh(model),
            _ => {}
        }
        let old = write::collider(&known, changes_form);
        let base = Node::object(old.entries()?.iter().filter(|(key, _)| !is_stale(key)).cloned());
        let laid = lay(&base, field.node, Holds::Object("collider"));
        *own = collider::read(self, Field { node: &laid, ..field }, (!changes_form).then_some(&own.shape))?;
        Some(())
    }
}

fn holds_of(known: &[Key], key: &str) -> Holds {
    let found = known.iter().find(|(name, ..)| *name == key);
    found.or_else(|| known.iter().find(|(name, ..)| same_word(name, key))).map_or(Holds::Any, |&(_, holds, _)| holds)
}

/// As [`merge`], but `false` takes away whatever is not a boolean.
fn lay(base: &Node, over: &Node, holds: Holds) -> Node {
    match (holds, over.entries()) {
        (Holds::Flag | Holds::Flags, _) => over.clone(),
        _ if over.value == Value::Bool(false) => Node::default(),
        (Holds::Object(name), Some(above)) => {
            let (known, under, none) = (keys::of(name), base.entries().unwrap_or_default(), Node::default());
            let kept = under.iter().filter(|(key, _)| !above.iter().any(|(other, _)| same_word(key, other))).cloned();
            let laid = above
                .iter()
                .map(|(key, node)| (key.clone(), lay(entry(base, key).unwrap_or(&none), node, holds_of(known, key))));
            Node::object(kept.chain(laid))
        }
        (Holds::Any | Holds::Map(_), _) => merge(base, over, true),
        _ => over.clone(),
    }
}
