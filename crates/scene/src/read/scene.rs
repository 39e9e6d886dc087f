//! The top level of a scene file: `meta`, `prefabs` and `inputs`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entity::{Tree, entry, unknown_prefab};
use super::fields::{Field, Object};
use super::merge::merge;
use super::{Override, Reader, expect};
use crate::{ErrorCode, InputDesc, Limits, Meta, Node, Problem, SceneDesc, keys};

pub(super) fn read(reader: &mut Reader, field: Field, overrides: &[Override]) -> SceneDesc {
    let Some(top) = field.object(keys::SCENE) else { return SceneDesc::default() };
    top.optional("version", |version| {
        version.require((), version.whole()? == 1, "this Lunge reads version 1 (a newer scene needs a newer Lunge)")
    });
    top.optional("description", Field::text);

    let meta = top.get("meta").map(|meta| meta.node.clone()).unwrap_or_default();
    let meta = Override::apply_all(overrides, "meta", meta);
    let meta = (!meta.is_null()).then(|| field.child("meta", &meta).object(keys::META)).flatten();
    let meta = meta.map(|meta| read_meta(&meta, &reader.limits)).unwrap_or_default();

    if let Some(prefabs) = top.get("prefabs") {
        read_prefabs(reader, &prefabs);
    }
    let mut tree = Tree::new(reader, overrides, reader.limits.entities);
    if let Some(entities) = top.get("entities") {
        tree.add_siblings(&entities, None, "", 1);
    }
    for unused in overrides.iter().filter(|change| !change.used.get()) {
        let advice = "start with an entity's path or `meta`, as in drone.props.gain";
        field
            .problems
            .add(|| Problem::new(format!("cannot set `{}`: it names nothing in the scene; {advice}", unused.path)));
    }

    let mut inputs: Vec<_> =
        top.get("inputs").map(|list| list.list().filter_map(read_input).collect()).unwrap_or_default();
    inputs.sort_by_key(|input| input.tick);
    let expect = top.get("expect").map(|list| list.one_or_more().into_iter().filter_map(expect::read).collect());
    SceneDesc { meta, entities: tree.placed, inputs, expect: expect.unwrap_or_default() }
}

/// A number from 1 to `most`, which is the limit of this name.
fn limited(field: &Field, number: f64, most: usize, limit: &str, limits: &Limits) -> Option<f64> {
    if number > most as f64 {
        return field.refuse_as(ErrorCode::Range, format!("{number} is too many: {}", limits.exceeded(limit)));
    }
    field.require(number, number >= 1.0, "must be 1 or more")
}

pub(super) fn read_substeps(field: &Field, limits: &Limits) -> Option<usize> {
    limited(field, field.whole()? as f64, limits.substeps, "substeps", limits).map(|count| count as usize)
}

fn read_meta(meta: &Object, limits: &Limits) -> Meta {
    let default = Meta::default();
    // Any whole number seeds; a negative one is kept as its two's complement.
    let seed = |field: &Field| match field.node.as_text().and_then(|text| text.parse().ok()) {
        Some(seed) => Some(seed),
        None => field
            .double()
            .and_then(|seed| field.require(seed as i64 as u64, seed.fract() == 0.0, "must be a whole number")),
    };
    Meta {
        gravity: meta.or("gravity", Field::point, default.gravity),
        tick_rate: meta.or(
            "tickRate",
            |field| limited(field, field.double()?, limits.tick_rate, "tick-rate", limits),
            default.tick_rate,
        ),
        substeps: meta.or("substeps", |field| read_substeps(field, limits), default.substeps),
        ticks: meta.or("ticks", Field::whole, default.ticks),
        seed: meta.or("seed", seed, default.seed),
        sleep: meta.or("sleep", Field::flag, default.sleep),
        max_speed: meta.or("maxSpeed", |field| field.between(1e-6, 1e12), default.max_speed),
    }
}

fn read_input(field: Field) -> Option<InputDesc> {
    let input = field.object(keys::INPUT)?;
    let set = input.required("set", "{\"throttle\": 1}", |set| Some(set.map().to_vec()));
    Some(InputDesc { tick: input.or("tick", Field::whole, 0), set: set? })
}

/// Loads every prefab, merges each over the one it builds on, and validates those too that no entity uses.
fn read_prefabs(reader: &mut Reader, field: &Field) {
    let mut written = BTreeMap::new();
    for (name, node) in field.map() {
        let prefab = field.child(name, node);
        let loaded = match node.as_text().and_then(|_| reader.path(&prefab)) {
            Some(path) => reader.json_file(&path).map_err(|problem| match problem.file {
                Some(_) => problem,
                None => prefab.place.problem(problem.message),
            }),
            None => Ok(node.clone()),
        };
        let loaded = loaded.unwrap_or_else(|problem| {
            field.problems.add(|| problem);
            Node::object([])
        });
        let entries = loaded.entries().map(|entries| entries.iter().filter(|(key, _)| &**key != "$schema").cloned());
        let without_schema = entries.map(|entries| Node { origin: loaded.origin.clone(), ..Node::object(entries) });
        written.insert(name.clone(), without_schema.unwrap_or(loaded));
    }
    for (name, node) in &written {
        let flat = flatten(name, &written, &reader.limits).or_else(|why| field.child(name, node).refuse(why).ok_or(()));
        reader.prefabs.insert(name.clone(), flat.unwrap_or_else(|()| Node::object([])));
    }
    for (name, node) in &reader.prefabs {
        // A prefab may be partial, so only the spelling of its keys is judged here; the rest where it is used.
        let prefab = field.child(name, node).object(keys::ENTITY);
        for (component, known) in keys::OBJECTS {
            if let Some(part) = prefab.as_ref().and_then(|prefab| prefab.get(component)) {
                part.one_or_more().iter().for_each(|part| drop(part.object(known)));
            }
        }
    }
}

fn flatten(name: &str, written: &BTreeMap<Arc<str>, Node>, limits: &Limits) -> Result<Node, String> {
    let mut links = vec![name];
    while let Some(base) = links.last().and_then(|last| entry(&written[*last], "prefab")).and_then(Node::as_text) {
        if links.contains(&base) {
            return Err(format!("prefabs form a cycle: {} -> {base}", links.join(" -> ")));
        }
        if !written.contains_key(base) {
            return Err(unknown_prefab(base, written));
        }
        if links.len() >= limits.nesting {
            return Err(format!("prefabs build on each other too deeply: {}", limits.exceeded("nesting")));
        }
        links.push(base);
    }
    Ok(links.iter().rev().fold(Node::default(), |base, link| merge(&base, &written[*link], false)))
}
