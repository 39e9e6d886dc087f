//! Colliders and their shapes.

use super::Reader;
use super::fields::{Field, Object};
use crate::{ColliderDesc, Quat, ShapeDesc, SharedGeometry, Vec3, keys};

/// The keys that give each of [`keys::SHAPES`] its form.
pub(super) const SHAPE_KEYS: [&[&str]; 8] = [
    &["size"],
    &["radius"],
    &["radius", "height"],
    &["radius", "height"],
    &["points", "file"],
    &["vertices", "triangles", "file"],
    &["heights", "size"],
    &["vertices", "triangles", "file"],
];

/// All of those.
pub(super) const FORM_KEYS: [&str; 8] =
    ["size", "radius", "height", "points", "vertices", "triangles", "file", "heights"];

/// `known` is its shape, if a change left that alone.
pub(super) fn read(reader: &Reader, field: Field, known: Option<&ShapeDesc>) -> Option<ColliderDesc> {
    if field.node.entries().is_none() {
        return field.wrong_type("an object, as {\"shape\": \"box\", \"size\": [1, 1, 1]}");
    }
    let collider = field.object(keys::COLLIDER)?;
    let shape = known.cloned().or_else(|| read_shape(reader, &collider));
    let position = collider.or("position", Field::point, Vec3::zeros());
    let rotation = collider.or("rotation", Field::rotation, Quat::identity());
    let density = collider.or("density", Field::not_negative, 1000.0);
    let friction = collider.or("friction", |field| field.between(0.0, 1e6), 0.5);
    let restitution = collider.or("restitution", |field| field.between(0.0, 1.0), 0.0);
    let sensor = collider.or("sensor", Field::flag, false);
    let layer = collider.optional("layer", Field::text).map_or_else(|| reader.default_layer.clone(), Into::into);
    let collides_with = collider.optional("collidesWith", Field::texts);
    let detects = |field: &Field| match field.flag()? {
        true if !sensor => field.refuse("only a sensor detects sensors; add \"sensor\": true"),
        detects => Some(detects),
    };
    Some(ColliderDesc {
        name: collider.optional("name", Field::text).map(Into::into),
        material: collider.optional("material", Field::text).map(Into::into),
        surface_velocity: collider.optional("surfaceVelocity", Field::point),
        one_way: collider.optional("oneWay", |field| field.direction("a direction")),
        rolling_friction: collider.or("rollingFriction", |field| field.between(0.0, 1e6), 0.0),
        detect_sensors: collider.or("detectSensors", detects, false),
        scale: collider.optional("scale", |field| read_scale(field, shape.as_ref()?)),
        shape: shape?,
        position,
        rotation,
        density,
        friction,
        restitution,
        sensor,
        layer,
        collides_with,
    })
}

fn read_scale(field: &Field, shape: &ShapeDesc) -> Option<Vec3> {
    let (ShapeDesc::Hull(geometry) | ShapeDesc::Hulls(geometry) | ShapeDesc::Mesh(geometry)) = shape else {
        return field.refuse(format!("`scale` applies to a hull, hulls or mesh; give a {} its size", shape.name()));
    };
    let scale = if field.node.as_number().is_some() { Vec3::repeat(field.number()?) } else { field.vector()? };
    field.check(geometry.check_scale(scale).map(|()| scale))
}

fn read_shape(reader: &Reader, collider: &Object) -> Option<ShapeDesc> {
    let index = collider.required("shape", "\"box\"", |shape| shape.keyword(keys::SHAPES))?;
    let (name, own) = (keys::SHAPES[index], SHAPE_KEYS[index]);
    let noun = if name == "hulls" { "set of hulls" } else { name };
    for key in FORM_KEYS {
        if !own.contains(&key) {
            collider.forbid(&[key], || format!("does not apply to a {noun}, which takes `{}`", own.join("`, `")));
        }
    }
    let radius = || collider.required("radius", "0.5", Field::length);
    let height = || collider.required("height", "2", Field::length);
    Some(match name {
        "box" => ShapeDesc::Box { size: collider.required("size", "[1, 1, 1]", extents)? },
        "sphere" => ShapeDesc::Sphere { radius: radius()? },
        "cylinder" => radius().zip(height()).map(|(radius, height)| ShapeDesc::Cylinder { radius, height })?,
        "capsule" => {
            let (radius, height) = radius().zip(height())?;
            let rule = "a capsule's height is end to end, so it must be at least twice its radius";
            collider.get("height")?.require(ShapeDesc::Capsule { radius, height }, height >= 2.0 * radius, rule)?
        }
        "hull" => ShapeDesc::Hull(read_geometry(reader, collider, true)?),
        "mesh" => ShapeDesc::Mesh(read_geometry(reader, collider, false)?),
        "hulls" => {
            let geometry = read_geometry(reader, collider, false)?;
            let flat = |_| "this is flat, so it cannot be split into hulls; thicken it, or use a mesh".into();
            collider.field.check(geometry.check_hull().map_err(flat).map(|()| ShapeDesc::Hulls(geometry)))?
        }
        _ => read_heightfield(collider)?,
    })
}

fn extents(field: &Field) -> Option<Vec3> {
    let size = field.vector()?;
    field.require((), size.min() > 0.0, "each extent must be greater than 0")?;
    field.require(size, size.min() >= 1e-6 && size.max() <= 1e9, "each extent must be from 1e-6 to 1e9 metres")
}

fn points(field: &Field) -> Option<Vec<[f32; 3]>> {
    field.list().map(|point| point.vector().map(Into::into)).collect()
}

fn triangles(field: &Field) -> Option<Vec<[u32; 3]>> {
    let index = |field: &Field| field.whole().map(|index| index.min(u32::MAX.into()) as u32);
    let flat = field.node.items().and_then(<[_]>::first).is_some_and(|first| first.as_number().is_some());
    if !flat {
        return field
            .list()
            .map(|triangle| triangle.parts(["a", "b", "c"], "three indices, as [0, 1, 2]", index))
            .collect();
    }
    let indices: Vec<u32> = field.list().map(|item| index(&item)).collect::<Option<_>>()?;
    match indices.as_chunks() {
        (whole, []) => Some(whole.to_vec()),
        _ => field.refuse(format!("{} indices do not make whole triangles; each takes three", indices.len())),
    }
}

fn read_geometry(reader: &Reader, collider: &Object, hull: bool) -> Option<SharedGeometry> {
    let (geometry, blamed) = match collider.get("file") {
        Some(file) => {
            collider.forbid(&["points", "vertices", "triangles"], || {
                "cannot stand beside `file`; give one or the other".into()
            });
            (reader.mesh(&file)?, file)
        }
        None if hull => {
            let points = collider.required("points", "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]", points)?;
            (SharedGeometry::new(points, Vec::new()), collider.get("points")?)
        }
        None if collider.get("vertices").is_none() && collider.get("triangles").is_none() => {
            return collider.field.refuse("`vertices` is missing; give it a `file`, or `vertices` and `triangles`");
        }
        None => {
            let vertices = collider.required("vertices", "[[0, 0, 0], [0, 0, 1], [1, 0, 0]]", points);
            let triangles = collider.required("triangles", "[[0, 1, 2]]", triangles);
            (SharedGeometry::new(vertices?, triangles?), collider.get("triangles")?)
        }
    };
    blamed.check(if hull { geometry.check_hull() } else { geometry.check_mesh() })?;
    Some(geometry)
}

fn read_heightfield(collider: &Object) -> Option<ShapeDesc> {
    let size = collider.required("size", "[100, 1, 100]", |size| match size.node.items() {
        Some([_, _]) => size.parts(["x", "z"], "[width, depth]", Field::length).map(|[x, z]| Vec3::new(x, 1.0, z)),
        _ => extents(size),
    });
    let rows: Vec<Vec<f32>> = collider.required("heights", "[[0, 0], [0, 1]]", |heights| {
        let row = |row: Field| match row.node.items() {
            Some(_) => row.list().map(|height| height.between(-1e9, 1e9)).collect(),
            None => row.wrong_type("a row of heights; `heights` is a list of lists"),
        };
        let rows: Vec<Vec<f32>> = heights.list().map(row).collect::<Option<_>>()?;
        match rows.iter().position(|row| row.len() != rows[0].len()) {
            Some(odd) => heights.refuse(format!(
                "row {odd} has {} heights but row 0 has {}; make them equal",
                rows[odd].len(),
                rows[0].len()
            )),
            None if rows.len() < 2 || rows[0].len() < 2 => {
                heights.refuse("a heightfield needs at least 2 rows of 2 heights")
            }
            None => Some(rows),
        }
    })?;
    let (size, columns) = (size?, rows[0].len());
    let across = |index: usize, count: usize| index as f32 / (count - 1) as f32 - 0.5;
    let vertex = |at: usize| {
        let (row, column) = (at / columns, at % columns);
        [across(column, columns) * size.x, rows[row][column] * size.y, across(row, rows.len()) * size.z]
    };
    let cells = (0..(rows.len() - 1) * columns)
        .filter(|at| at % columns != columns - 1)
        .map(|at| (at as u32, (at + columns) as u32));
    let triangles = cells.flat_map(|(near, far)| [[near, far, near + 1], [far, far + 1, near + 1]]).collect();
    let geometry = SharedGeometry::new((0..rows.len() * columns).map(vertex).collect(), triangles);
    collider.get("heights")?.check(geometry.check_mesh())?;
    Some(ShapeDesc::Heightfield { geometry, columns, size })
}
