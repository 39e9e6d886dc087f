//! Extreme but finite values give an error that names the entity, or just work.

use lunge_host::{ErrorCode, Json, json};

use crate::support::*;

const EXTREMES: [f64; 7] = [1e-30, 1e-9, 1e9, -1e9, 1e19, 1e30, 3e38];

/// Runs `subject` on a floor beside a falling bystander, which must not notice.
fn works_or_is_named(subject: Json, script: &str) {
    let ball = json!({ "shape": "sphere", "radius": 0.5 });
    let mut entity = json!({ "name": "subject", "script": "subject.lua", "position": [0, 0.5, 0], "rigidbody": {}, "collider": ball });
    entity.as_object_mut().unwrap().extend(subject.as_object().unwrap().clone());
    let scene = json!({ "entities": [entity,
        { "name": "floor", "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [20, 1, 20] } },
        { "name": "bystander", "position": [100, 0, 0], "rigidbody": {} } ] });
    let case = format!("{subject} {script}");
    let mut host = match builder(&hook("update", script), &[]).load_description(&scene) {
        Ok(host) => host,
        Err(error) => {
            let named = ["subject", "entities[0]"].iter().any(|name| error.message().contains(name));
            return assert!(named && error.code() == ErrorCode::InvalidScene, "{case}: {error}");
        }
    };
    (0..20).for_each(|_| host.tick().unwrap_or_else(|error| panic!("{case}: {error}")));
    for error in host.drain_errors() {
        assert!(error.code != ErrorCode::Internal && error.entity_path.starts_with("subject"), "{case}: {error}");
    }
    let (subject, bystander) = (id(&host, "subject"), id(&host, "bystander"));
    let (pose, velocity) = (host.world().entity(subject).unwrap().pose(), host.body(subject).velocity());
    assert!(pose.to_matrix().iter().chain(&velocity).all(|part| part.is_finite()), "{case}: {pose} {velocity}");
    assert!((host.body(bystander).velocity().y + 9.81 / 3.0).abs() < 1e-3, "{case}");
}

#[test]
fn in_descriptions() {
    for x in EXTREMES {
        let mut subjects = vec![
            json!({ "position": [x, x, x] }),
            json!({ "rotation": { "yaw": x } }),
            json!({ "rotation": [x, x, x, x] }),
            json!({ "collider": { "shape": "box", "size": [x, x, x] } }),
            json!({ "collider": { "shape": "box", "size": [x, 1, 1] } }),
            json!({ "collider": { "shape": "sphere", "radius": x } }),
            json!({ "collider": { "shape": "cylinder", "radius": x, "height": 1 } }),
            json!({ "collider": { "shape": "capsule", "radius": 0.1, "height": x }, "rigidbody": null, "character": {} }),
            json!({ "collider": { "shape": "hull", "points": [[0, 0, 0], [x, 0, 0], [0, 1, 0], [0, 0, 1]] } }),
            json!({ "collider": { "shape": "mesh", "vertices": [[0, 0, 0], [x, 0, 0], [0, 0, x]], "triangles": [[0, 1, 2]] }, "rigidbody": null }),
            json!({ "collider": { "shape": "heightfield", "size": [x, 1, x], "heights": [[0, x], [0, 0]] }, "rigidbody": null }),
            json!({ "joint": { "kind": "spring", "a": "subject", "stiffness": x, "damping": x, "length": 3 } }),
            json!({ "joint": { "kind": "rope", "a": "subject", "anchorB": [x, 0, 0], "length": 1 } }),
            json!({ "joint": { "kind": "hinge", "a": "subject", "motor": { "speed": x } } }),
            json!({ "joint": { "kind": "slider", "a": "subject", "motor": { "target": x } } }),
        ];
        let scalars = ["mass", "linearDamping", "angularDamping", "gravityScale"];
        subjects.extend(scalars.map(|key| json!({ "rigidbody": { key: x } })));
        let vectors = ["velocity", "angularVelocity", "centerOfMass", "inertia"];
        subjects.extend(vectors.map(|key| json!({ "rigidbody": { key: [x, x, x], "ccd": true } })));
        subjects.extend(
            ["density", "friction"].map(|key| json!({ "collider": { "shape": "sphere", "radius": 1, key: x } })),
        );
        subjects
            .extend(["length", "radius", "mass", "damping"].map(|key| json!({ "chain": { "to": [1, 0, 0], key: x } })));
        let wheel_keys = ["radius", "restLength", "frequency", "dampingRatio", "grip", "mass"];
        subjects.extend(wheel_keys.map(|key| json!({ "children": [{ "name": "w", "wheel": { key: x } }] })));
        subjects.into_iter().for_each(|subject| works_or_is_named(subject, ""));
    }
}

#[test]
fn in_calls() {
    let wheeled = json!({ "children": [{ "name": "w", "wheel": {} }] });
    let hinged = json!({ "joint": { "kind": "hinge", "a": "subject" } });
    let calls = [
        (json!({}), "ctx.body:addForce(v)"),
        (json!({ "rigidbody": { "ccd": true } }), "ctx.body:addForce(-v)"),
        (json!({}), "ctx.body:addForce(v) ctx.body:addForce(v)"),
        (json!({}), "ctx.body:addTorque(v)"),
        (json!({}), "ctx.body:addForceAtPoint(v, vec(x, 0, 0))"),
        (json!({}), "ctx.body:applyImpulse(v, vec(x, 0, 0))"),
        (json!({ "rigidbody": { "mass": 1e-6 } }), "ctx.body:applyTorqueImpulse(v)"),
        (json!({}), "ctx.body.velocity = v"),
        (json!({}), "ctx.body:setAngularVelocity(v)"),
        (json!({}), "ctx.entity:teleport(v)"),
        (json!({ "rigidbody": { "kind": "kinematic" } }), "ctx.entity.position = v * (ctx.tick % 2)"),
        (json!({}), "ctx.world:hold(ctx.entity, { position = v, maxSpeed = x, arriveTime = 1 / x })"),
        (json!({}), "ctx.world:raycastAll(v, -v, x) ctx.world:overlapSphere(v, x)"),
        (json!({}), "ctx.world:shapecast({ shape = 'box', size = v }, vec(0, 5, 0), -v, x)"),
        (json!({ "rigidbody": null, "character": {} }), "ctx.character:move(v)"),
        (json!({ "chain": {} }), "ctx.chain:addForce(5, v) ctx.chain.length = x"),
        (hinged.clone(), "ctx.joint:addTorque(x)"),
        (hinged, "ctx.joint:setMotor({ target = x, speed = x })"),
        (wheeled.clone(), "ctx.body.wheels[1].motorTorque = x"),
        (wheeled, "local w = ctx.body.wheels[1] w.steerAngle = x w.grip = x w.brakeTorque = x"),
    ];
    for x in EXTREMES {
        for (subject, call) in &calls {
            works_or_is_named(subject.clone(), &format!("local x = {x:e} local v = vec(x, x, x) {call}"));
        }
    }
}

#[test]
fn a_stopped_body_can_still_be_used() {
    let halt = "if ctx.tick == 1 then for _ = 1, 9 do ctx.body:addTorque(vec(3e38, 3e38, 0)) end end";
    for use_of_it in [
        "ctx.world:spawn({ joint = { kind = 'hinge', a = ctx.entity, motor = { speed = 1 } } })",
        "ctx.world:spawn({ joint = { kind = 'fixed', a = ctx.entity, b = 'floor' } })",
        "ctx.world:hold(ctx.entity, { position = vec(0, 3, 0) })",
        "ctx.entity:teleport(vec(0, 3, 0)) ctx.body.velocity = vec(1, 0, 0)",
    ] {
        works_or_is_named(json!({}), &format!("{halt} if ctx.tick == 3 then {use_of_it} end"));
    }
    let hinged = json!({ "joint": { "kind": "hinge", "a": "subject" } });
    works_or_is_named(hinged, &format!("{halt} ctx.joint:setMotor({{ speed = ctx.tick }})"));
}

#[test]
fn a_stopped_body_hears_its_contacts_end() {
    let script = "return { update = function(ctx)
            if ctx.tick == 9 then for _ = 1, 9 do ctx.body:addTorque(vec(3e38, 3e38, 0)) end end
            ctx.state.touching = #ctx.body:contacts()
        end,
        onContactEnter = function(ctx) ctx.state.begun = (ctx.state.begun or 0) + 1 end,
        onContactExit = function(ctx) ctx.state.ended = (ctx.state.ended or 0) + 1 end }";
    let scene = json!({ "entities": [
        { "name": "subject", "script": "subject.lua", "position": [0, 0.5, 0], "rigidbody": {},
          "collider": { "shape": "box", "size": [1, 1, 1] } },
        { "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [20, 1, 20] } } ] });
    let mut host = load(builder(script, &[]), &scene);
    run(&mut host, 20);
    assert_says(only_error(&mut host), &["body.non-finite"]);
    let counts = ["begun", "ended", "touching"].map(|name| number(&mut host, &format!("subject.state.{name}")));
    assert_eq!(counts, [1.0, 1.0, 0.0]);
}

/// Rapier looks at every joint only while most bodies are awake.
#[test]
fn a_joint_on_a_stopped_body_among_moving_ones() {
    let script = "if ctx.tick == 1 then
            for _ = 1, 9 do ctx.body:addTorque(vec(3e38, 3e38, 0)) ctx.world:spawn({ rigidbody = {} }) end
        elseif ctx.tick == 3 then ctx.world:spawn({ joint = { kind = 'hinge', a = ctx.entity } }) end";
    works_or_is_named(json!({}), script);
}

#[test]
fn under_a_character_and_a_wheel() {
    let scene = json!({ "entities": [
        { "name": "subject", "script": "subject.lua", "rigidbody": { "mass": 1, "lockPosition": [false, true, false] },
          "collider": { "shape": "box", "size": [20, 1, 20] } },
        { "name": "walker", "position": [0, 1.52, 0], "script": "walker.lua", "character": {},
          "collider": { "shape": "capsule", "radius": 0.3, "height": 2 } },
        { "name": "cart", "position": [3, 1, 0], "rigidbody": { "mass": 0.01 }, "children": [{ "wheel": {} }] } ] });
    let walk = hook("update", "ctx.character:move(vec(0, -1, 0))");
    for (push, x) in ["applyImpulse", "applyTorqueImpulse"].into_iter().flat_map(|push| EXTREMES.map(|x| (push, x))) {
        let script = format!("if ctx.tick == 5 then for _ = 1, 2 do ctx.body:{push}(vec({x}, {x}, {x})) end end");
        let files = files(&hook("update", &script)).with("walker.lua", &walk);
        let mut host = load(lunge_host::Host::builder().files(files), &scene);
        run(&mut host, 5);
        assert_eq!(host.value("walker.character.grounded").unwrap(), true);
        (0..10).for_each(|_| host.tick().unwrap_or_else(|error| panic!("{script}: {error}")));
        let errors = host.drain_errors();
        assert!(errors.iter().all(|error| error.entity_path == "subject"), "{script}: {errors:?}");
    }
}
