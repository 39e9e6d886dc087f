//! Every key of the scene format, declared once for the validator, its hints and the JSON Schema.

/// What a key holds, as far as an editor can check it.
#[derive(Clone, Copy)]
pub(crate) enum Holds {
    Any,
    Flag,
    Flags,
    Number,
    Text,
    Vector,
    Angle,
    Rotation,
    Keyword(&'static [&'static str]),
    List(&'static Holds),
    Map(&'static Holds),
    Either(&'static Holds, &'static Holds),
    /// An object with the keys of that name in [`OBJECTS`].
    Object(&'static str),
}

/// A key's name, type and meaning.
pub(crate) type Key = (&'static str, Holds, &'static str);

use Holds::{Angle, Any, Either, Flag, Flags, Keyword, List, Map, Number, Object, Rotation, Text, Vector};

pub(crate) const BODY_KINDS: &[&str] = &["dynamic", "kinematic", "static"];
pub(crate) const SHAPES: &[&str] = &["box", "sphere", "capsule", "cylinder", "hull", "mesh", "heightfield", "hulls"];
pub(crate) const JOINT_KINDS: &[&str] = &["fixed", "hinge", "slider", "ball", "rope", "spring"];
pub(crate) const WHENS: &[&str] = &["end", "always", "eventually"];

pub(crate) const OBJECTS: &[(&str, &[Key])] = &[
    ("scene", SCENE),
    ("meta", META),
    ("entity", ENTITY),
    ("rigidbody", RIGIDBODY),
    ("collider", COLLIDER),
    ("joint", JOINT),
    ("motor", MOTOR),
    ("wheel", WHEEL),
    ("vehicle", VEHICLE),
    ("antiRoll", ANTI_ROLL),
    ("chain", CHAIN),
    ("character", CHARACTER),
    ("input", INPUT),
    ("expectation", EXPECTATION),
    ("euler", EULER),
];

pub(crate) const SCENE: &[Key] = &[
    ("$schema", Text, "The JSON Schema, for editors."),
    ("version", Number, "The format's version: 1."),
    ("description", Text, "What the scene shows."),
    ("meta", Object("meta"), "Settings of the whole run."),
    (
        "prefabs",
        Map(&Either(&Object("entity"), &Text)),
        "Entities to reuse, by name: inline, or the path of a file holding one.",
    ),
    ("entities", List(&Object("entity")), "The entities, in creation order."),
    ("inputs", List(&Object("input")), "What `ctx.input` holds from given ticks on."),
    ("expect", List(&Object("expectation")), "Checks on the run."),
];

pub(crate) const META: &[Key] = &[
    ("gravity", Vector, "m/s². Default [0, -9.81, 0]."),
    ("tickRate", Number, "Ticks a second. Default 60."),
    ("substeps", Number, "Solver substeps in a tick. Default 4."),
    ("ticks", Number, "How many ticks a run lasts. Default 600."),
    ("seed", Number, "Seeds `math.random`. Default 0."),
    ("sleep", Flag, "Whether bodies at rest may sleep. Default true."),
    ("maxSpeed", Number, "The only cap on speed, m/s. Default 2000."),
];

pub(crate) const ENTITY: &[Key] = &[
    ("name", Text, "Unique among its siblings in a file."),
    ("prefab", Text, "What this entity's keys are merged over: a prefab's name, or a path ending in .json."),
    ("tags", List(&Text), "For `hasTag` and `findAll`."),
    ("position", Vector, "Metres, relative to the parent."),
    ("rotation", Rotation, "[x, y, z, w] or {yaw, pitch, roll}, relative to the parent."),
    ("color", Either(&Text, &List(&Number)), "A CSS colour such as \"#e0592a\" or \"teal\", or [r, g, b] from 0 to 1."),
    ("script", Text, "The behaviour's file."),
    ("props", Map(&Any), "What the script reads as `ctx.props`."),
    ("data", Any, "Free-form and read-only, for the game: a model's name, an id."),
    ("enabled", Flag, "Default true. While false, it and all below it are out of physics and their scripts wait."),
    ("children", List(&Object("entity")), "Entities posed relative to this one."),
    ("rigidbody", Object("rigidbody"), "Makes it a body."),
    ("collider", Either(&Object("collider"), &List(&Object("collider"))), "Its shape or shapes; alone, a static body."),
    ("joint", Object("joint"), "Joins two bodies, or one to the world."),
    ("wheel", Object("wheel"), "A ray-cast wheel, on a child of a body."),
    ("vehicle", Object("vehicle"), "Throttle, brake and steering over a body's wheels."),
    ("chain", Object("chain"), "Light points on fixed-length links."),
    ("character", Object("character"), "Makes its collider a kinematic walker."),
];

pub(crate) const RIGIDBODY: &[Key] = &[
    ("kind", Keyword(BODY_KINDS), "What moves it. Default dynamic."),
    ("mass", Number, "kg; overrides density."),
    ("centerOfMass", Vector, "Metres from the body's origin, in its own axes."),
    ("inertia", Vector, "kg·m² about the body's own x, y and z."),
    ("velocity", Vector, "m/s at first, world axes."),
    ("angularVelocity", Vector, "rad/s at first, world axes."),
    ("linearDamping", Number, "1/s. Default 0."),
    ("angularDamping", Number, "1/s. Default 0."),
    ("gravityScale", Number, "Multiplies gravity. Default 1."),
    ("ccd", Flag, "Sweeps it against moving bodies too, for bullets. Default false."),
    ("canSleep", Flag, "Default true."),
    ("gyroscopic", Flag, "Default true. If false it keeps its spin, not its angular momentum, and never wobbles."),
    ("lockPosition", Flags, "No motion along world x, y, z."),
    ("lockRotation", Flags, "No turning about world x, y, z."),
];

pub(crate) const COLLIDER: &[Key] = &[
    ("shape", Keyword(SHAPES), "The kind of shape."),
    ("size", Either(&Vector, &List(&Number)), "A box's full extents; a heightfield's width, height scale and depth."),
    ("radius", Number, "Of a sphere, capsule or cylinder."),
    ("height", Number, "Of a capsule or cylinder, end to end along Y."),
    ("points", List(&Vector), "What a hull wraps."),
    ("vertices", List(&Vector), "Of a mesh."),
    ("triangles", List(&Any), "Of a mesh: three vertex indices each, from 0."),
    ("file", Text, "An OBJ, glTF or GLB file, for a hull, hulls or mesh."),
    ("scale", Either(&Number, &Vector), "Of a hull, hulls or mesh. Default 1."),
    ("heights", List(&List(&Number)), "Of a heightfield: rows from -Z to +Z, each from -X to +X."),
    ("position", Vector, "Metres, in the entity's frame."),
    ("rotation", Rotation, "In the entity's frame."),
    ("density", Number, "kg/m³. Default 1000."),
    ("friction", Number, "A pair uses the geometric mean. Default 0.5."),
    ("restitution", Number, "0 to 1; a pair uses the larger. Default 0."),
    ("sensor", Flag, "Reports visitors instead of colliding, and weighs nothing."),
    ("layer", Text, "Default \"default\"."),
    ("collidesWith", List(&Text), "Layers; all if omitted. Both sides must agree."),
    ("name", Text, "Carried by hits, contacts and triggers, and taken by `setCollider`."),
    ("material", Text, "A word of your own, carried by hits and contacts."),
    ("surfaceVelocity", Vector, "m/s in the collider's frame: a conveyor."),
    ("oneWay", Vector, "A direction in the collider's frame. It is solid only to what comes from that side."),
    ("rollingFriction", Number, "A share of the normal force; a pair uses the larger. Default 0."),
    ("detectSensors", Flag, "On a sensor: it and other sensors notice each other. Default false."),
];

pub(crate) const JOINT: &[Key] = &[
    ("kind", Keyword(JOINT_KINDS), "The kind of joint."),
    ("a", Text, "The entity that the joint moves."),
    ("b", Text, "The entity that it is joined to; the world if omitted."),
    ("axis", Vector, "Of a hinge, slider or ball, in the joint entity's frame. Default [0, 1, 0]."),
    ("limits", List(&Angle), "[min, max] of a hinge (under a full turn) or slider."),
    ("swingLimit", Angle, "The half angle of a ball joint's cone about `axis`."),
    ("twistLimits", List(&Angle), "[min, max] of a ball joint about `axis` (under a full turn)."),
    ("motor", Object("motor"), "Drives a hinge, slider or ball."),
    ("breakForce", Number, "N."),
    ("breakTorque", Number, "N·m."),
    ("collide", Flag, "Whether a and b still collide. Default false."),
    ("substeps", Number, "Solver substeps in a tick for its assembly. Default: as many as its load needs."),
    ("anchorA", Vector, "Where a rope or spring holds a, in a's frame."),
    ("anchorB", Vector, "Where it holds b, in b's frame; in world coordinates with no b."),
    ("length", Number, "Of a rope or spring, metres. Default: the distance between its anchors."),
    ("stiffness", Number, "Of a spring, N/m."),
    ("damping", Number, "Of a spring, N·s/m. Default 0."),
];

pub(crate) const MOTOR: &[Key] = &[
    ("speed", Angle, "Per second: the speed to run at or, with a target, the top speed."),
    ("target", Either(&Angle, &Rotation), "The position, or a ball joint's rotation, to reach and hold."),
    ("maxTorque", Number, "Of a hinge's or ball joint's motor, N·m; unlimited if omitted."),
    ("maxForce", Number, "Of a slider's motor, N; unlimited if omitted."),
];

pub(crate) const WHEEL: &[Key] = &[
    ("radius", Number, "Metres. Default 0.3."),
    ("restLength", Number, "Of the unloaded suspension, metres. Default 0.3."),
    ("frequency", Number, "At which the body bounces on its wheels, Hz. Default 1.5."),
    ("dampingRatio", Number, "Of that bounce. Default 0.7."),
    ("grip", Number, "The tyre's friction coefficient. Default 1."),
    ("mass", Number, "kg, for its spin only. Default: a hundredth of the body's."),
];

pub(crate) const VEHICLE: &[Key] = &[
    ("driveWheels", List(&Text), "The wheels that share the motor's torque."),
    ("steerWheels", List(&Text), "The wheels that steer."),
    ("motorTorque", Number, "N·m in all at full throttle. Default 0."),
    ("brakeTorque", Number, "N·m in all, shared by every listed wheel. Default 0."),
    ("maxSteer", Angle, "At full steer. Default \"30deg\"."),
    ("antiRoll", List(&Object("antiRoll")), "Bars that move load between two tyres."),
];

pub(crate) const ANTI_ROLL: &[Key] = &[
    ("wheels", List(&Text), "The two wheels that it links."),
    ("stiffness", Number, "N for each metre by which their suspensions differ."),
];

pub(crate) const CHAIN: &[Key] = &[
    ("count", Number, "Points, 2 to 1000. Default 10."),
    ("to", Vector, "The last point at first, in the entity's frame. Default: at pinEnd, else straight down."),
    ("length", Number, "Metres. Default: the distance to the last point."),
    ("radius", Number, "Of each point, metres. Default 0.02."),
    ("mass", Number, "kg in all. Default 1."),
    ("damping", Number, "1/s. Default 1."),
    ("timeScale", Number, "Slows or quickens its own motion, 0 to 10. Default 1."),
    ("pinEnd", Text, "The entity that the last point follows."),
    ("collide", Flag, "Whether unpinned points stay outside colliders. Default true."),
];

pub(crate) const CHARACTER: &[Key] = &[
    ("stepHeight", Number, "The highest step that it climbs, metres. Default 0.3."),
    ("maxSlope", Angle, "The steepest slope that it climbs. Default \"45deg\"."),
];

pub(crate) const INPUT: &[Key] = &[
    ("tick", Number, "The first tick on which scripts see these values."),
    ("set", Map(&Any), "Inputs by name; null clears one."),
];

pub(crate) const EXPECTATION: &[Key] = &[
    ("value", Text, "A path such as drone.position.y."),
    ("near", Any, "The number, vector or rotation that it should be near."),
    ("within", Angle, "How far from `near` it may be."),
    ("equals", Any, "What it should equal."),
    ("min", Angle, "The least that it may be."),
    ("max", Angle, "The most that it may be."),
    ("when", Either(&Keyword(WHENS), &Number), "end (default), always, eventually, or a tick."),
    ("from", Number, "The first tick of always or eventually."),
    ("to", Number, "The last tick of always or eventually."),
];

pub(crate) const EULER: &[Key] = &[
    ("yaw", Angle, "About Y, first; positive turns left."),
    ("pitch", Angle, "About the new X; positive looks up."),
    ("roll", Angle, "About the new Z, last."),
];

/// The keys of the object with this name.
pub(crate) fn of(object: &str) -> &'static [Key] {
    OBJECTS.iter().find(|(name, _)| *name == object).map_or(&[], |(_, keys)| keys)
}
