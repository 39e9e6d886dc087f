//! For every key of the scene format, an entity that is changed to a value behaves as one spawned with it.

use lunge_host::{ErrorCode, Host, Json, MemoryFiles, json, tools};

use crate::support::{assert_clean, id, load, refusal, run};

const WEDGE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4";
const TURNS: &str =
    "return { props = { gain = 1 }, update = function(ctx) ctx.body:addTorque(vec(0, ctx.props.gain, 0)) end }";
const DRIVES: &str = "return { update = function(ctx)
    if ctx.vehicle then ctx.vehicle.throttle, ctx.vehicle.steer, ctx.vehicle.brake = 1, 0.5, ctx.tick // 25 end
    if ctx.character then ctx.character:move(vec(4, -2, 0)) end
end }";

/// The entity to change, in the scene of [`world`].
fn base(kit: &str) -> Json {
    let body = json!({ "velocity": [3, -1, 0], "angularVelocity": [1, 2, 3] });
    let thrown = |collider: Json| json!({ "position": [0, 0.8, 0], "rigidbody": body, "collider": collider });
    let jointed = |joint: Json| {
        merged(thrown(json!({ "shape": "sphere", "radius": 0.3 })), &json!({ "position": [0, 3, 0], "joint": joint }))
    };
    let wheel = |name: &str, x: f32, z: f32| json!({ "name": name, "position": [x, -0.1, z], "wheel": {} });
    match kit {
        "box" => merged(thrown(json!({ "shape": "box", "size": [0.5, 0.7, 0.9] })), &json!({ "script": "turns.lua" })),
        "capsule" => thrown(json!({ "shape": "capsule", "radius": 0.2, "height": 0.8 })),
        "hull" => thrown(json!({ "shape": "hull", "points": [[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0, 0, 0.5]] })),
        "mesh" => thrown(json!({ "shape": "mesh", "vertices": [[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0, 0, 0.5]],
            "triangles": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]] })),
        "sensor" => thrown(json!({ "shape": "sphere", "radius": 0.3, "sensor": true })),
        "ground" => {
            json!({ "position": [5, 2, 0], "collider": { "shape": "heightfield", "size": [3, 1, 3], "heights": [[0, 0], [0, 0]] } })
        }
        "hinge" | "slider" | "ball" => jointed(json!({ "kind": kit, "a": "subject", "axis": [1, 0, 0] })),
        "servo" => jointed(json!({ "kind": "hinge", "a": "subject", "motor": { "target": 1 } })),
        "piston" => jointed(json!({ "kind": "slider", "a": "subject", "motor": { "speed": 1 } })),
        "spring" => jointed(json!({ "kind": "spring", "a": "subject", "anchorB": [0, 4, 0], "stiffness": 4000 })),
        "car" => json!({ "position": [-5, 0.6, 0], "script": "drives.lua", "rigidbody": { "mass": 200 },
            "collider": { "shape": "box", "size": [1, 0.2, 2] },
            "vehicle": { "driveWheels": ["c", "d"], "steerWheels": ["a", "b"], "motorTorque": 300,
                "antiRoll": [{ "wheels": ["c", "d"], "stiffness": 1000 }] },
            "children": [wheel("a", -0.5, -1.0), wheel("b", 0.5, -1.0), wheel("c", -0.5, 1.0), wheel("d", 0.5, 1.0)] }),
        "wheel" => json!({ "parent": "cart", "position": [0, -0.1, 0], "wheel": {} }),
        "chain" => json!({ "position": [0, 0.5, 0], "chain": { "to": [1, 0, 0] } }),
        "walker" => json!({ "position": [0, 0.91, 9], "script": "drives.lua", "character": {},
            "collider": { "shape": "capsule", "radius": 0.3, "height": 1.8 } }),
        _ => unreachable!("{kit}"),
    }
}

/// By the schema's object and key: what to start from, and the key's new value.
fn cases() -> Json {
    json!({
        "entity": {
            "name": ["box", "other"], "tags": ["box", ["a"]], "position": ["box", [1, 2, 3]], "rotation": ["box", { "yaw": 1 }],
            "color": ["box", "teal"], "props": ["box", { "gain": 90 }], "data": ["box", { "model": "crate" }], "enabled": ["box", false],
            "rigidbody": ["ground", {}], "collider": ["box", [{ "shape": "sphere", "radius": 0.4 }, { "shape": "sphere", "radius": 0.2 }]],
            "joint": ["box", { "kind": "ball", "a": "subject" }], "vehicle": ["box", {}], "chain": ["box", { "length": 1 }],
            "wheel": ["wheel", false], "character": ["walker", false],
        },
        "rigidbody": {
            "kind": ["car", "kinematic"], "mass": ["box", 3], "centerOfMass": ["car", [0, -0.2, 0.3]], "inertia": ["box", [9, 8, 7]],
            "velocity": ["box", [0, 4, 1]], "angularVelocity": ["box", [0, 9, 0]], "linearDamping": ["box", 2], "angularDamping": ["box", 2],
            "gravityScale": ["box", 0.1], "ccd": ["box", true], "canSleep": ["box", false], "gyroscopic": ["box", false],
            "lockPosition": ["box", [true, false, false]], "lockRotation": ["box", [true, false, true]],
        },
        "collider": {
            "shape": ["capsule", "cylinder"], "size": ["box", [1, 0.2, 1]], "radius": ["capsule", 0.3], "height": ["capsule", 1.2],
            "points": ["hull", [[0, 0, 0], [1, 0, 0], [0, 0.3, 0], [0, 0, 1]]], "vertices": ["mesh", [[0, 0, 0], [1, 0, 0], [0, 0.3, 0], [0, 0, 1]]],
            "triangles": ["mesh", [[0, 2, 1], [0, 1, 3], [0, 3, 2]]], "file": ["hull", "wedge.obj"], "scale": ["hull", [2, 1, 1]],
            "heights": ["ground", [[0, 0], [0.5, 1]]], "position": ["ground", [0, -1, 0]], "rotation": ["ground", { "roll": 0.3 }],
            "density": ["box", 20], "friction": ["box", 0], "restitution": ["box", 0.9], "sensor": ["box", true], "layer": ["box", "ghost"],
            "collidesWith": ["box", ["none"]], "name": ["box", "lid"], "material": ["box", "oak"], "surfaceVelocity": ["ground", [2, 0, 0]],
            "oneWay": ["ground", [0, -1, 0]], "rollingFriction": ["ground", 0.3], "detectSensors": ["sensor", true],
        },
        "joint": {
            "kind": ["hinge", "fixed"], "a": ["hinge", "ball"], "b": ["hinge", "ball"], "axis": ["hinge", [0, 0, 1]], "limits": ["hinge", [-0.1, 0.1]],
            "swingLimit": ["ball", 0.2], "twistLimits": ["ball", [-0.1, 0.1]], "motor": ["ball", { "target": { "yaw": 1 }, "maxTorque": 90 }],
            "breakForce": ["hinge", 10], "breakTorque": ["servo", 1], "collide": ["hinge", true], "substeps": ["hinge", 12],
            "anchorA": ["spring", [0.2, 0, 0]], "anchorB": ["spring", [1, 4, 0]], "length": ["spring", 2], "stiffness": ["spring", 500],
            "damping": ["spring", 300],
        },
        "motor": { "speed": ["servo", 0.5], "target": ["servo", -1], "maxTorque": ["servo", 5], "maxForce": ["piston", 100] },
        "wheel": {
            "radius": ["wheel", 0.4], "restLength": ["wheel", 0.4], "frequency": ["wheel", 3], "dampingRatio": ["wheel", 0.1],
            "grip": ["wheel", 0.1], "mass": ["wheel", 30],
        },
        "vehicle": {
            "driveWheels": ["car", ["a"]], "steerWheels": ["car", ["c", "d"]], "motorTorque": ["car", 50], "brakeTorque": ["car", 900],
            "maxSteer": ["car", 0.1], "antiRoll": ["car", []],
        },
        "antiRoll": { "wheels": ["car", ["a", "d"]], "stiffness": ["car", 50000] },
        "chain": {
            "count": ["chain", 4], "to": ["chain", [0, 0, 2]], "length": ["chain", 0.5], "radius": ["chain", 0.2], "mass": ["chain", 5],
            "damping": ["chain", 9], "timeScale": ["chain", 0.2], "pinEnd": ["chain", "ball"], "collide": ["chain", false],
        },
        "character": { "stepHeight": ["walker", 0.05], "maxSlope": ["walker", 0.1] },
    })
}

fn merged(mut base: Json, over: &Json) -> Json {
    let Some(entries) = over.as_object().filter(|_| base.is_object()) else { return over.clone() };
    for (key, value) in entries {
        let removes = *value == json!(false) && base[key].is_object();
        base[key] = if removes { Json::Null } else { merged(base[key].take(), value) };
    }
    if entries.contains_key("file") {
        base["points"] = Json::Null;
    }
    base
}

fn changes(object: &str, key: &str, value: &Json) -> Json {
    match object {
        "entity" => json!({ key: value }),
        "collider" if key == "shape" => json!({ "collider": { "shape": value, "radius": 0.2, "height": 0.8 } }),
        "motor" => json!({ "joint": { "motor": { key: value } } }),
        "antiRoll" => {
            json!({ "vehicle": { "antiRoll": [merged(json!({ "wheels": ["c", "d"], "stiffness": 1000 }), &json!({ key: value }))] } })
        }
        _ => json!({ object: { key: value } }),
    }
}

/// A floor with a step, a ball that drops on the `ground` kit, and a cart that stands on the `wheel` kit.
fn world() -> Host {
    let files = MemoryFiles::new().with("turns.lua", TURNS).with("drives.lua", DRIVES).with("wedge.obj", WEDGE);
    let scene = json!({ "entities": [
        { "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [60, 1, 60] } },
        { "position": [2, 0.1, 9], "collider": { "shape": "box", "size": [2, 0.2, 2] } },
        { "name": "ball", "position": [5, 2.9, 0], "rigidbody": { "velocity": [0, 0, 1] }, "collider": { "shape": "sphere", "radius": 0.3 } },
        { "name": "cart", "position": [0, 0.6, -9], "rigidbody": { "mass": 50, "velocity": [1, 0, 0], "lockRotation": true } },
    ] });
    load(Host::builder().files(files), &scene)
}

/// Where everything ends up, and the subject's description.
fn outcome(spawned: &Json, changes: Option<&Json>) -> (Vec<f32>, Json) {
    let mut host = world();
    let subject = host.spawn(&merged(json!({ "name": "subject" }), spawned)).unwrap();
    if let Some(changes) = changes {
        host.set(subject, changes).unwrap();
    }
    // A change of shape or mass keeps the velocity of each point, where a description gives that of the centre.
    if let Some(velocity) = spawned["rigidbody"]
        .get("velocity")
        .filter(|_| changes.is_none_or(|changes| changes["rigidbody"].get("velocity").is_none()))
    {
        host.set(subject, &json!({ "rigidbody": { "velocity": velocity } })).unwrap();
    }
    let description = host.describe(subject).unwrap();
    run(&mut host, 45);
    assert_clean(&mut host);
    let poses = host.world().entities().map(|entity| entity.pose());
    let mut numbers: Vec<_> =
        poses.flat_map(|pose| [pose * point(1.0, 0.0), pose * point(0.0, 1.0)]).flat_map(<[f32; 3]>::from).collect();
    numbers.extend(host.world().debug_lines().iter().flat_map(|line| <[f32; 3]>::from(line.to)));
    (numbers, description)
}

fn point(x: f32, y: f32) -> lunge_host::nalgebra::Point3<f32> {
    [x, y, 0.0].into()
}

#[test]
fn a_changed_entity_behaves_as_one_spawned_that_way() {
    let (schema, cases, mut faults) = (tools::scene_schema(), cases(), Vec::new());
    let not_of_an_entity = ["scene", "meta", "input", "expectation", "euler"];
    for (object, definition) in schema["definitions"].as_object().unwrap() {
        for key in
            definition["properties"].as_object().unwrap().keys().filter(|_| !not_of_an_entity.contains(&&**object))
        {
            if object == "entity" && ["script", "prefab", "children"].contains(&&**key) {
                let mut host = world();
                refusal(host.set(id(&host, "ball"), &json!({ key: "x" })), ErrorCode::Type, &[key, "cannot be set"]);
                continue;
            }
            let kit = cases[object][key][0].as_str().unwrap_or_else(|| panic!("{object}.{key} needs a case here"));
            let (base, changes) = (base(kit), changes(object, key, &cases[object][key][1]));
            let mut whole = merged(base.clone(), &changes);
            if key == "character" {
                whole["rigidbody"] = json!({ "kind": "kinematic" });
            }
            let (changed, spawned) = (outcome(&base, Some(&changes)), outcome(&whole, None));
            let gap = changed.0.iter().zip(&spawned.0).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            if gap > 1e-4 || changed.0.len() != spawned.0.len() || changed.1 != spawned.1 {
                faults.push(format!("{object}.{key}: {gap} m apart\n{}\n{}", changed.1, spawned.1));
            }
            assert_ne!(changed.1, outcome(&base, None).1, "{object}.{key}: the case changes nothing");
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
