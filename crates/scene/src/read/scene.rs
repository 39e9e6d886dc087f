//! The top level of a scene file: `meta` and `inputs`.

use super::entity::Tree;
use super::fields::{Field, Object};
use super::{Override, Reader, expect};
use crate::{ErrorCode, InputDesc, Limits, Meta, Problem, SceneDesc, keys};

pub(super) fn read(reader: &mut Reader, field: Field, overrides: &[Override]) -> SceneDesc {
    let Some(top) = field.object(keys::SCENE) else { return SceneDesc::default() };
    read_header(&top);

    let meta = top.get("meta").map(|meta| meta.node.clone()).unwrap_or_default();
    let meta = Override::apply_all(overrides, "meta", meta);
    let meta = (!meta.is_null()).then(|| field.child("meta", &meta).object(keys::META)).flatten();
    let meta = meta.map(|meta| read_meta(&meta, &reader.limits)).unwrap_or_default();

    if let Some(prefabs) = top.get("prefabs") {
        reader.read_prefabs(&prefabs);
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

pub(super) fn read_header(top: &Object) {
    top.optional("version", |version| {
        version.require((), version.whole()? == 1, "this Lunge reads version 1 (a newer scene needs a newer Lunge)")
    });
    top.optional("description", Field::text);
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
