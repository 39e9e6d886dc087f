//! Saves in a scene or a level that has been edited since.

use lunge_host::{EntityId, ErrorCode, Host, Json, MemoryFiles, Result, Snapshot, Vec3, json};

use crate::support::*;

fn ball(name: &str, x: f64) -> Json {
    json!({ "name": name, "position": [x, 0, 0], "rigidbody": { "mass": 2, "velocity": [0, 0, 1] },
            "collider": { "shape": "sphere", "radius": 0.25 } })
}

/// The balls drift 0.5 m before the save, and the script has changed `a` and destroyed `gone`.
fn scene() -> Json {
    let script = json!({ "name": "hero", "script": "hero.lua", "props": { "speed": 1, "jump": 2 } });
    let unnamed = |x: f64| json!({ "position": [x, 9, 0], "tags": ["post"] });
    json!({ "meta": { "gravity": [0, 0, 0], "sleep": false },
            "prefabs": { "shot": { "tags": ["shot"] } },
            "entities": [ball("a", 0.0), ball("b", 2.0), ball("gone", 4.0), script, unnamed(1.0), unnamed(2.0)] })
}

fn project(scene: &Json, level: &Json) -> MemoryFiles {
    let hero = "function init(ctx)
            ctx.world:find('a'):set({ rigidbody = { linearDamping = 0, gravityScale = 3 }, tags = { 'mine' } })
            ctx.world:find('gone'):destroy()
            ctx.world:load('level.json', { name = 'level' })
            ctx.world:spawn({ prefab = 'shot' })
            ctx.state.lives = 3
        end
        function onLoad(ctx) ctx.state.loads = 1 end
        function destroy() error('it ran') end";
    let files = MemoryFiles::new().with("scene.json", scene.to_string()).with("level.json", level.to_string());
    files.with("hero.lua", hero).with("other.lua", "function init(ctx) ctx.state.began = ctx.tick end")
}

fn resumed(patch: bool, edit: impl FnOnce(&mut Json, &mut Json)) -> Result<Host> {
    let (mut scene, mut level) = (scene(), json!({ "entities": [ball("crate", 8.0)] }));
    let mut host = Host::builder().files(project(&scene, &level)).load("scene.json").unwrap();
    run(&mut host, 30);
    let save = Snapshot::from_bytes(&host.snapshot().unwrap().to_bytes(), host.limits()).unwrap();
    edit(&mut scene, &mut level);
    Host::builder().files(project(&scene, &level)).patch(patch).resume("scene.json", &save)
}

fn entities(file: &mut Json) -> &mut Vec<Json> {
    file["entities"].as_array_mut().unwrap()
}

#[track_caller]
fn assert_at(host: &Host, path: &str, wanted: [f32; 3]) {
    let position = host.world().entity(id(host, path)).unwrap().pose().translation.vector;
    assert!((position - Vec3::from(wanted)).norm() < 1e-4, "{path} is at {position}");
}

#[test]
fn an_edited_key_takes_its_new_value_and_all_else_is_as_saved() {
    let mut host = resumed(true, |scene, level| {
        scene["entities"][0]["rigidbody"]["mass"] = 5.into();
        scene["entities"][0]["collider"]["radius"] = 0.5.into();
        scene["entities"][1]["position"] = json!([7, 7, 7]);
        scene["entities"][2]["color"] = "red".into();
        scene["entities"][3]["props"] = json!({ "speed": 9, "dash": false });
        level["entities"][0]["collider"]["friction"] = 0.125.into();
    })
    .unwrap();
    let a = host.describe(id(&host, "a")).unwrap();
    assert_eq!(
        [&a["rigidbody"]["mass"], &a["rigidbody"]["gravityScale"], &a["collider"]["radius"]],
        [&json!(5), &json!(3), &json!(0.5)]
    );
    assert_eq!((&a["tags"], number(&mut host, "a.velocity.z")), (&json!(["mine"]), 1.0));
    assert_at(&host, "a", [0.0, 0.0, 0.5]);
    assert_at(&host, "b", [7.0, 7.0, 7.0]);
    assert_at(&host, "level/crate", [8.0, 0.0, 0.5]);
    assert_eq!(number(&mut host, "level/crate.colliders.1.friction"), 0.125);
    assert_eq!(host.value("hero.props").unwrap(), json!({ "dash": false, "speed": 9 }));
    assert_eq!(host.value("hero.state").unwrap(), json!({ "lives": 3, "loads": 1 }));
    assert_eq!(host.world().find("gone"), None);
}

#[test]
fn new_entities_appear_and_removed_ones_go() {
    let mut host = resumed(true, |scene, level| {
        scene["entities"][0]["children"] = json!([{ "name": "hat", "position": [0, 1, 0], "script": "other.lua" }]);
        entities(scene).insert(4, json!({ "position": [0, 9, 0], "tags": ["post"] }));
        entities(scene).remove(3);
        entities(scene).push(json!({ "name": "tie", "joint": { "kind": "ball", "a": "b", "b": "c" } }));
        entities(scene).push(ball("c", 3.0));
        *entities(level) = vec![ball("barrel", 9.0)];
    })
    .unwrap();
    assert_at(&host, "a/hat", [0.0, 1.0, 0.5]);
    assert_at(&host, "level/barrel", [9.0, 0.0, 0.0]);
    assert_eq!((number(&mut host, "a/hat.state.began"), host.world().find_all("post").count()), (30.0, 3));
    assert_eq!(["hero", "level/crate"].map(|path| host.world().find(path)), [None; 2]);
    let notes = host.drain_notes().concat();
    assert_says(&notes, &["`hero` is removed", "`tie` is new", "`barrel` in level.json is new", "`(4)` is new"]);
    assert!(!notes.contains("another"), "{notes}");
    run(&mut host, 2);
    assert_clean(&mut host);

    let save = Snapshot::from_bytes(&host.snapshot().unwrap().to_bytes(), host.limits()).unwrap();
    host.restore(&save).unwrap();
    assert_eq!(host.drain_notes(), [""; 0], "a patched run saves as one of the edited scene");
}

#[test]
fn settings_and_scripts_can_be_patched() {
    let mut host = resumed(true, |scene, _| {
        scene["meta"] = json!({ "gravity": [0, -6, 0], "ticks": 77 });
        scene["entities"][3]["script"] = "other.lua".into();
    })
    .unwrap();
    run(&mut host, 10);
    assert!((number(&mut host, "b.velocity.y") + 1.0).abs() < 1e-5);
    assert_eq!((host.value("hero.state").unwrap(), host.planned_ticks()), (json!({ "began": 30, "lives": 3 }), 77));
    refusal(resumed(true, |scene, _| scene["meta"]["tickRate"] = 30.into()), ErrorCode::InvalidSave, &["tickRate"]);
}

#[test]
fn without_a_patch_a_refusal_or_a_note_names_every_edit() {
    let soft_edits = |scene: &mut Json, level: &mut Json| {
        scene["entities"][0]["collider"]["friction"] = 0.into();
        scene["entities"][3]["props"]["speed"] = 9.into();
        scene["meta"]["substeps"] = 2.into();
        scene["prefabs"]["shot"]["color"] = "red".into();
        level["entities"][0]["position"] = json!([1, 1, 1]);
    };
    let named = [
        "`a` has another collider.friction",
        "props.speed",
        "substeps",
        "`crate` in level.json has another position",
        "--patch",
    ];
    let mut host = resumed(false, soft_edits).unwrap();
    let notes = host.drain_notes().concat();
    assert_says(&notes, &named);
    assert_says(&notes, &["the prefab `shot`"]);
    assert_eq!(host.value("hero.state").unwrap(), json!({ "lives": 3 }));

    let refused = resumed(false, |scene, level| {
        soft_edits(scene, level);
        scene["entities"][1]["rigidbody"]["mass"] = 5.into();
    });
    assert_says(refusal(refused, ErrorCode::InvalidSave, &named), &["`b` has another rigidbody.mass"]);
    assert_eq!(resumed(false, |_, _| {}).unwrap().drain_notes(), [""; 0]);
}

#[test]
fn a_patch_that_cannot_be_made_is_refused_by_name() {
    let tie = json!({ "name": "tie", "joint": { "kind": "ball", "a": "gone" } });
    refusal(
        resumed(true, |scene, _| entities(scene).push(tie)),
        ErrorCode::InvalidSave,
        &["cannot be patched", "gone"],
    );
}

/// Saves `scene` after 30 ticks in which `script` has run, and loads that into it as edited.
fn patched(mut scene: Json, script: &str, edit: impl FnOnce(&mut Json)) -> Host {
    entities(&mut scene).push(json!({ "script": "subject.lua" }));
    let mut host = load(builder(&hook("init", script), &[]), &scene);
    run(&mut host, 30);
    edit(&mut scene);
    let mut edited = load(builder(&hook("init", script), &[]).patch(true), &scene);
    edited.restore(&host.snapshot().unwrap()).unwrap();
    edited
}

#[test]
fn a_pendulum_swings_about_its_moved_hinge() {
    let bob = json!({ "name": "bob", "position": [1, 0, 0], "rigidbody": {}, "collider": { "shape": "sphere", "radius": 0.1 } });
    let scene =
        json!({ "entities": [bob, { "name": "hinge", "joint": { "kind": "hinge", "a": "bob", "axis": [0, 0, 1] } }] });
    for (bob, hinge) in [(11.0, 10.0), (3.0, 0.0), (1.0, -1.0)] {
        let mut host = patched(scene.clone(), "", |scene| {
            scene["entities"][0]["position"][0] = bob.into();
            scene["entities"][1]["position"] = json!([hinge, 0, 0]);
        });
        run(&mut host, 20);
        let arm = (number(&mut host, "bob.position.x") - hinge).hypot(number(&mut host, "bob.position.y"));
        assert!(
            (arm - (bob - hinge)).abs() < 0.01,
            "the arm is {arm} m long with the bob at {bob} and the hinge at {hinge}"
        );
    }
}

#[test]
fn unnamed_entities_are_told_apart_by_their_keys() {
    let coin =
        |x: u8| json!({ "position": [x, 0, 0], "tags": ["coin"], "collider": { "shape": "sphere", "radius": 0.1 } });
    let host = patched(
        json!({ "entities": [coin(1), coin(2), coin(3)] }),
        "ctx.world:findAll('coin')[1]:destroy()",
        |scene| {
            scene["entities"][0] =
                json!({ "position": [9, 0, 0], "tags": ["wall"], "collider": { "shape": "box", "size": [1, 1, 1] } });
            scene["entities"][1]["color"] = "red".into();
            scene["entities"][2]["position"][1] = 5.into();
        },
    );
    let found = |tag| host.world().find_all(tag).map(EntityId::raw).collect::<Vec<_>>();
    assert_eq!((found("coin"), found("wall").len()), (vec![2, 3], 1));
}

#[test]
fn what_the_run_did_to_colliders_and_children_lasts() {
    let part = |name: &str| json!({ "name": name, "shape": "sphere", "radius": 0.1 });
    let scene = json!({ "entities": [{ "name": "crate", "collider": [part("x"), part("y")] }, { "name": "shelf" }] });
    let script = "ctx.world:find('crate'):setCollider('x', { sensor = true }) ctx.world:spawn({ name = 'loot', parent = 'shelf' })";
    let mut host = patched(scene, script, |scene| {
        scene["entities"][0]["collider"] = json!([part("z"), part("y"), part("x")]);
        entities(scene).remove(1);
    });
    let colliders = host.value("crate.colliders").unwrap();
    let sensors: Vec<_> =
        colliders.as_array().unwrap().iter().map(|collider| json!([collider["name"], collider["sensor"]])).collect();
    assert_eq!(json!(sensors), json!([["z", false], ["y", false], ["x", true]]));
    assert!(host.world().find("loot").is_some());
    assert_says(host.drain_notes().concat(), &["`shelf/loot` has lost its parent"]);
}

#[test]
fn an_entity_that_the_run_gave_another_parent_goes_where_the_scene_puts_it() {
    let scene = json!({ "entities": [{ "name": "key" }, { "name": "hand", "position": [5, 1, 0] }] });
    let host = patched(scene, "ctx.world:find('key'):setParent(ctx.world:find('hand'))", |scene| {
        scene["entities"][0]["position"] = json!([0, 0, 3]);
    });
    assert_at(&host, "hand/key", [0.0, 0.0, 3.0]);
}

#[test]
fn another_seed_gives_other_random_numbers() {
    let [same, again, other] = [1, 1, 2].map(|seed| {
        let scene = json!({ "meta": { "seed": 1 }, "entities": [] });
        let script = "ctx:after(31 / 60, function() print(math.random()) end)";
        let mut host = patched(scene, script, |scene| scene["meta"]["seed"] = seed.into());
        run(&mut host, 1);
        host.drain_logs().remove(0).message
    });
    assert_eq!(same, again);
    assert_ne!(same, other);
}

#[test]
fn a_prop_finds_the_entity_that_the_patched_scene_gives_its_name() {
    let script = "return { props = { target = prop.entity(), all = prop.list({ of = 'entity' }) },
        update = function(ctx) ctx.state.seen = { ctx.props.target.position.x, ctx.props.all[1].position.x } end }";
    let files = |scene: &Json| MemoryFiles::new().with("scene.json", scene.to_string()).with("seeker.lua", script);
    let mark = |x: f64| json!({ "name": "mark", "position": [x, 0, 0] });
    for keeps_the_old in [false, true] {
        let seeker =
            json!({ "name": "seeker", "script": "seeker.lua", "props": { "target": "mark", "all": ["mark"] } });
        let mut scene = json!({ "entities": [seeker, mark(1.0)] });
        let mut host = Host::builder().files(files(&scene)).load("scene.json").unwrap();
        run(&mut host, 2);
        scene["entities"][0]["children"] = json!([mark(9.0)]);
        entities(&mut scene).truncate(1 + usize::from(keeps_the_old));
        let edited = Host::builder().files(files(&scene)).patch(true);
        let mut host = edited.resume("scene.json", &host.snapshot().unwrap()).unwrap();
        run(&mut host, 1);
        assert_clean(&mut host);
        assert_eq!(host.value("seeker.state.seen").unwrap(), json!([9, 9]));
    }
}

#[test]
fn a_list_of_entities_is_patched_item_by_item() {
    let script = "return { props = { all = prop.list({ of = 'entity' }) }, init = function(ctx) ctx.props.all[1]:destroy() end,
        update = function(ctx) ctx.state.seen = {} for i, each in ctx.props.all do ctx.state.seen[i] = each.alive and each.position.x end end }";
    let files = |scene: &Json| MemoryFiles::new().with("scene.json", scene.to_string()).with("wave.lua", script);
    let mark = |name: &str, x: f64| json!({ "name": name, "position": [x, 0, 0] });
    let wave = json!({ "name": "wave", "script": "wave.lua", "props": { "all": ["a", "b"] } });
    let mut scene = json!({ "entities": [wave, mark("a", 1.0), mark("b", 2.0)] });
    let mut host = Host::builder().files(files(&scene)).load("scene.json").unwrap();
    run(&mut host, 2);
    entities(&mut scene).pop();
    scene["entities"][0]["children"] = json!([mark("b", 8.0), mark("c", 9.0)]);
    scene["entities"][0]["props"]["all"] = json!(["a", "b", "c"]);
    let edited = Host::builder().files(files(&scene)).patch(true);
    let mut host = edited.resume("scene.json", &host.snapshot().unwrap()).unwrap();
    run(&mut host, 1);
    assert_clean(&mut host);
    assert_eq!(host.value("wave.state.seen").unwrap(), json!([false, 8, 9]));
}
