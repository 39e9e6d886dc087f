//! What no passing scene can show: refused scenes, script errors, and how one run compares with another.

use std::process::{Command, Output};

use serde_json::{Value, json};

/// Runs `scene.json` with `--json` in a project of its own, beside `files`.
fn run(scene: &str, files: &[(&str, &str)]) -> Output {
    let project = tempfile::tempdir().unwrap();
    for (name, text) in [(".luaurc", "{}"), ("scene.json", scene)].iter().chain(files) {
        std::fs::write(project.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_lunge"));
    command.current_dir(project.path()).args(["run", "scene.json", "--json"]).output().unwrap()
}

fn summary(scene: &Value, files: &[(&str, &str)], status: i32) -> Value {
    let output = run(&scene.to_string(), files);
    assert_eq!(output.status.code(), Some(status), "{files:?}\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn entity<'a>(summary: &'a Value, path: &str) -> &'a Value {
    summary["entities"].as_array().unwrap().iter().find(|entity| entity["path"] == path).unwrap()
}

#[track_caller]
fn assert_refused(scene: &str, files: &[(&str, &str)], words: &[&str]) {
    let output = run(scene, files);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{scene} {files:?}\n{message}");
    assert!(output.stdout.is_empty(), "a refusal prints no result");
    // The quoted line of input must not be what satisfies the test.
    let said: String = message.lines().filter(|line| !line.contains(" | ")).collect();
    assert!(words.iter().all(|word| said.contains(word)), "wanted {words:?} in:\n{message}");
}

#[test]
fn a_bad_entity_is_refused_with_its_line_path_and_fix() {
    let cases = [
        (r#""positon": [0, 1, 0]"#, "positon", "`position`"),
        (r#""position": [0, 1]"#, "position", "[x, y, z]"),
        (r#""position": [0, 1e39, 0]"#, "position", "32 bits"),
        (r#""rotation": [0, 90, 0]"#, "rotation", "yaw"),
        (r#""rotation": [0, 0, 0, 0]"#, "rotation", "[0, 0, 0, 1]"),
        (r#""rotation": {"yaw": "left"}"#, "rotation.yaw", "30deg"),
        (r#""name": "first""#, "name", "unique"),
        (r#""mass": 2"#, "mass", "`rigidbody`"),
        (r#""rigidbody": {}, "rigid_body": {}"#, "rigid_body", "twice"),
        (r#""props": {"a": 1, "a": 2}"#, "props.a", "twice"),
        (r#""rigidbody": {"mass": 0}"#, "rigidbody.mass", "greater than 0"),
        (r#""rigidbody": {"kind": "fixed"}"#, "rigidbody.kind", "\"static\"?"),
        (r#""rigidbody": {"kind": "kinematic", "velocity": [1, 0, 0]}"#, "rigidbody.velocity", "pose"),
        (r#""rigidbody": {"inertia": [1, 0, 1]}"#, "rigidbody.inertia", "greater than 0"),
        (r#""collider": {"shape": "sphere", "radius": -1}"#, "collider.radius", "greater than 0"),
        (r#""collider": {"shape": "sphere", "size": [1, 1, 1]}"#, "collider.size", "`radius`"),
        (r#""collider": [{"shape": "cube", "size": [1, 1, 1]}]"#, "collider[0].shape", "\"box\"?"),
        (r#""collider": {"shape": "capsule", "radius": 1, "height": 1}"#, "collider.height", "end to end"),
        (r#""collider": {"shape": "hull", "points": [[0, 0, 0]]}"#, "collider.points", "four points"),
        (r#""collider": {"shape": "mesh", "vertices": [[0, 0, 0]], "triangles": [[0, 1, 2]]}"#, "collider", "from 0"),
        (r#""collider": {"shape": "mesh", "file": "bad.obj"}"#, "collider.file", "out of range"),
        (r#""collider": {"shape": "mesh", "file": "bad.glb"}"#, "collider.file", "glTF"),
        (r#""collider": {"shape": "heightfield", "size": [1, 1, 1], "heights": [[0, 0], [0]]}"#, "collider", "equal"),
        (r#""prefab": "crat""#, "prefab", "`crate`"),
        (r#""script": "missing.lua""#, "script", "missing.lua"),
        (r#""script": "gain""#, "script", ".lua"),
        (r#""script": ["gain.lua"]"#, "script", "child"),
        (r#""rigidbody": true"#, "rigidbody", "{}"),
        (r#""rigidbody": {"useGravity": false}"#, "rigidbody.useGravity", "gravityScale"),
        (r#""collider": {"shape": "box", "halfExtents": [1, 1, 1]}"#, "collider.halfExtents", "twice"),
        (r#""script": "gain.lua""#, "", "gain"),
        (r#""script": "gain.lua", "props": {"gain": -1}"#, "props.gain", "0"),
        (r#""script": "gain.lua", "props": {"gain": 1, "gian": 1}"#, "props.gian", "`gain`"),
    ];
    let files = [
        ("bad.obj", "v 0 0 0\nv 1 0 0\nf 1 2 9\n"),
        ("bad.glb", "glTF cut short"),
        ("gain.lua", "return { props = { gain = prop.number { min = 0 } }, init = function() end }"),
    ];
    for (keys, path, fix) in cases {
        let scene =
            format!("{{\"prefabs\": {{\"crate\": {{}}}},\n\"entities\": [{{\"name\": \"first\"}},\n{{{keys}}}]}}");
        assert_refused(&scene, &files, &["scene.json:3", format!("entities[1].{path}").trim_end_matches('.'), fix]);
    }
}

#[test]
fn a_bad_scene_is_refused() {
    let cases = [
        ("", "{}"),
        (r#"{"meta": {} "entities": []}"#, "comma"),
        (r#"{"version": 2}"#, "version 1"),
        (r#"{"gravity": [0, 0, 0]}"#, "`meta`"),
        (r#"{"meta": {"ticks": 1.5}}"#, "whole number"),
        (r#"{"meta": {"tickRate": 0}}"#, "meta.tickRate"),
        (r#"{"meta": {"substeps": 257}}"#, "256"),
        (r#"{"inputs": [{"tick": -1, "set": {}}]}"#, "inputs[0].tick"),
        (r#"{"expect": [{"value": "a.position.y", "near": 1}]}"#, "within"),
        (r#"{"prefabs": {"a": {"prefab": "b"}, "b": {"prefab": "a"}}}"#, "a -> b -> a"),
        (r#"{"prefabs": {"a": {"children": [{"prefab": "a"}]}}, "entities": [{"prefab": "a"}]}"#, "a -> a"),
    ];
    for (scene, fix) in cases {
        assert_refused(scene, &[], &["scene.json:1", fix]);
    }
}

#[test]
fn a_script_that_cannot_load_is_refused_with_what_to_write() {
    let cases = [
        ("goto done", ["case.lua:2", "continue"]),
        ("local mask = 6 & 3", ["case.lua:2", "bit32.band"]),
        ("local mask = 6 | 3", ["case.lua:2", "bit32.bor"]),
        ("local mask = 1 << 3", ["case.lua:2", "bit32.lshift"]),
        ("local limit <const> = 3", ["case.lua:2", "<const>"]),
        ("local unused = 1", ["case.lua", "update"]),
        ("function Update(ctx) end", ["case.lua", "`update`"]),
        ("return { init = function() end, onUpdate = function() end }", ["case.lua", "`update`"]),
        ("return { onCollisionEnter = function() end }", ["case.lua", "`onContactEnter`"]),
        ("return { update = 5 }", ["case.lua", "function"]),
        ("require('./ping') function init() end", ["ping.lua -> pong.lua -> ping.lua", "cycle"]),
    ];
    for (source, words) in cases {
        let source = format!("-- The fault is on line 2.\n{source}");
        let files = [
            ("case.lua", &*source),
            ("ping.lua", "return require('./pong')"),
            ("pong.lua", "return require('./ping')"),
        ];
        assert_refused(r#"{"entities": [{"script": "case.lua"}]}"#, &files, &words);
    }
}

#[test]
fn an_error_stops_one_behaviour_and_is_reported_once() {
    let cases = [
        ("error('broken')", "script.error", "broken"),
        ("error({})", "script.error", ""),
        ("error({ why = 'no ammo', slot = 2, [{}] = 1 })", "script.error", "with slot = 2, why = no ammo;"),
        ("local sum = ctx.state.missing + 1", "script.error", "nil"),
        ("ctx.body:addForce({ 0 / 0, 0, 0 })", "RangeError", "finite"),
        ("ctx.body.addForce({ 0, 1, 0 })", "TypeError", ":addForce"),
        ("ctx.speed = 1", "TypeError", "ctx.state"),
        ("ctx.world:find('wall').body.velocity = { 1, 0, 0 }", "body.velocity-not-dynamic", "wall"),
        ("while true do pcall(function() while true do end end) end", "script.budget", "--limit"),
    ];
    let scene = json!({"meta": {"ticks": 60}, "entities": [
        {"name": "faulty", "script": "case.lua", "rigidbody": {}},
        {"name": "sound", "script": "case.lua", "rigidbody": {}},
        {"name": "wall", "collider": {"shape": "sphere", "radius": 1}},
    ]});
    for (fault, code, word) in cases {
        let source = format!(
            "local function fail(ctx) {fault} end
            function init(ctx) ctx.world:hold(ctx.entity, {{ position = {{ 0, 0, 0 }} }}) ctx:every(0.1, 'mark') end
            function run(ctx) ctx:waitTicks(10) mark(ctx) end
            function mark(ctx) ctx.state.last = ctx.tick end
            function update(ctx) mark(ctx) if ctx.tick >= 3 and ctx.entity.name == 'faulty' then fail(ctx) end end"
        );
        let summary = summary(&scene, &[("case.lua", &source)], 1);
        let [error] = &summary["errors"].as_array().unwrap()[..] else { panic!("{fault}: {}", summary["errors"]) };
        let place = json!([error["tick"], error["entity"], error["script"], error["line"], error["code"]]);
        assert_eq!(place, json!([3, "faulty", "case.lua", 1, code]), "{fault}");
        assert!(error["message"].as_str().unwrap().contains(word), "{error}");
        assert!(error["traceback"].as_str().unwrap().contains("case.lua:5"), "{error}");

        let (faulty, sound) = (entity(&summary, "faulty"), entity(&summary, "sound"));
        assert_eq!(json!([faulty["state"]["last"], sound["state"]["last"]]), json!([3, 60]));
        let fallen = faulty["velocity"][1].as_f64().unwrap();
        assert!((fallen + 9.81 * 57.0 / 60.0).abs() < 0.01, "its hold ends and its body goes on: {fallen}");
        assert_eq!(sound["velocity"][1], 0.0);
    }
}

#[test]
fn waiting_hooks_fail_in_their_own_ways() {
    let scene = json!({"meta": {"ticks": 60}, "entities": [{"name": "waiter", "script": "case.lua"}]});
    let checks = |source, status| summary(&scene, &[("case.lua", source)], status)["checks"].clone();
    assert_eq!(checks("function test(ctx) ctx:waitTicks(60) end", 0)["passed"], 1);
    assert_eq!(checks("function test(ctx) ctx:waitTicks(61) end", 1)["failed"].as_array().unwrap().len(), 1);
    assert_eq!(checks("function test(ctx) ctx.entity:destroy() ctx:wait(0.1) end", 1)["passed"], 0);
    assert_eq!(checks("function run(ctx) ctx:waitTicks(61) end", 0)["passed"], 0);

    let source = "function run(ctx)\n ctx:waitUntil(function() return false end, 0.5)\n end";
    let error = &summary(&scene, &[("case.lua", source)], 1)["errors"][0];
    assert_eq!(json!([error["tick"], error["line"], error["code"]]), json!([30, 2, "script.timeout"]));
}

#[test]
fn a_body_that_goes_non_finite_is_stopped_and_named() {
    let scene = json!({"meta": {"ticks": 60}, "entities": [
        {"name": "doomed", "script": "case.lua", "rigidbody": {}}, {"name": "bystander", "rigidbody": {}},
    ]});
    for push in ["addForce", "addTorque", "applyImpulse", "applyTorqueImpulse"] {
        let source = format!("function init(ctx) for _ = 1, 3 do ctx.body:{push}({{ 3e38, 0, 0 }}) end end");
        let summary = summary(&scene, &[("case.lua", &source)], 1);
        assert_eq!(summary["errors"].as_array().unwrap().len(), 1, "{push}");
        assert_eq!(summary["errors"][0]["entity"], "doomed");
        let doomed = entity(&summary, "doomed");
        let motion = ["position", "rotation", "velocity", "angularVelocity"].map(|key| doomed[key].as_array().unwrap());
        assert!(motion.into_iter().flatten().all(Value::is_number), "{push}: {doomed}");
        assert!((entity(&summary, "bystander")["velocity"][1].as_f64().unwrap() + 9.81).abs() < 0.01);
    }
}

#[test]
fn prints_and_events_carry_their_tick_and_entity() {
    let scene = json!({"meta": {"ticks": 2}, "entities": [{"name": "drone", "script": "case.lua"}]});
    let source = "function update(ctx) if ctx.tick < 2 then return end
        local data = { at = vec(1, 2, 3) } ctx.world:emit('landed', data) data.at = nil print('fuel', 3) end";
    let summary = summary(&scene, &[("case.lua", source)], 0);
    assert_eq!(summary["log"], json!([{"tick": 2, "entity": "drone", "message": "fuel\t3"}]));
    let event = &summary["events"][0];
    assert_eq!(json!([event["tick"], event["entity"], event["name"]]), json!([2, "drone", "landed"]));
    assert_eq!(event["data"]["at"][2], 3.0);
}

#[test]
fn a_random_stream_follows_the_seed_and_not_the_other_entities() {
    let draws = |seed: u64, names: &[&str]| {
        let entities: Vec<_> = names.iter().map(|name| json!({"name": name, "script": "case.lua"})).collect();
        let scene = json!({"meta": {"ticks": 3, "seed": seed}, "entities": entities});
        let summary = summary(&scene, &[("case.lua", "function update(ctx) ctx.state.n = math.random() end")], 0);
        entity(&summary, "die")["state"]["n"].as_f64().unwrap()
    };
    assert_eq!(draws(1, &["die"]), draws(1, &["before", "die", "after"]));
    assert_ne!(draws(1, &["die"]), draws(2, &["die"]));
}

#[test]
fn queries_and_listening_change_nothing() {
    let cube = json!({"shape": "box", "size": [1, 1, 1]});
    let scene = json!({"meta": {"ticks": 120}, "prefabs": {"crate": {"rigidbody": {}, "collider": cube}}, "entities": [
        {"position": [0, -1, 0], "collider": {"shape": "box", "size": [50, 1, 50]}, "script": "case.lua"},
    ]});
    let pile = |look: &str, hooks: &str| {
        let source = format!(
            "function update(ctx) if ctx.tick % 5 ~= 0 then return end
                local crate = ctx.world:spawn({{ prefab = 'crate', position = {{ math.random(), 6, math.random() }} }})
                {look} crate.position += vec(0, ctx.tick / 10, 0) {look}
            end {hooks}"
        );
        summary(&scene, &[("case.lua", &source)], 0)["entities"].clone()
    };
    let look = "ctx.world:raycastAll({ 0.5, 50, 0.5 }, { 0, -1, 0 }, 99) ctx.world:overlapSphere({ 0, 0, 0 }, 9)
        ctx.world:shapecast({ shape = 'sphere', radius = 1 }, { 0, 50, 0 }, { 0, -1, 0 }, 99) ctx.body:contacts()";
    assert_eq!(pile("", ""), pile(look, "function onContactEnter() end function onTriggerEnter() end"));
}
