//! Changes and levels as a game meets them: drawing, events, and memory.

use std::sync::Arc;

use lunge_host::{
    ErrorCode, Host, Limits, MemoryFiles, Motor, Quat, QueryFilter, ShapeKind, Snapshot, Touch, Vec3, json,
};

use crate::support::{assert_clean, id, load, refusal, run};

fn crates() -> Host {
    let cube = json!({ "shape": "box", "size": [1, 1, 1], "name": "lid", "material": "oak" });
    let scene = json!({ "entities": [
        { "name": "low", "collider": cube, "data": { "model": "crate", "id": 7 } },
        { "name": "high", "position": [0, 2, 0], "rigidbody": {}, "collider": cube, "children": [{ "name": "label" }] },
    ] });
    load(Host::builder(), &scene)
}

#[test]
fn a_new_look_is_drawn_as_a_change() {
    let mut host = crates();
    let (low, high, label) = (id(&host, "low"), id(&host, "high"), id(&host, "high/label"));
    let (before, _) = (host.snapshot().unwrap(), host.draw_changes());
    let lists = |host: &mut Host| {
        let changes = host.draw_changes();
        [changes.added, changes.changed, changes.removed]
    };
    host.set(high, &json!({ "rigidbody": { "mass": 3 }, "collider": { "friction": 0 } })).unwrap();
    assert_eq!(lists(&mut host), [[]; 3]);
    host.set_collider(low, 0, &json!({ "size": [2, 2, 2] })).unwrap();
    host.set(high, &json!({ "color": "teal" })).unwrap();
    assert_eq!(lists(&mut host), [vec![], vec![low, high], vec![]]);
    assert!(matches!(host.world().entity(low).unwrap().shapes()[0].kind, ShapeKind::Box { size, .. } if size.x == 2.0));
    host.restore(&before).unwrap();
    assert_eq!(lists(&mut host), [vec![], vec![low, high], vec![]]);

    host.set_parent(low, Some(label), false).unwrap();
    host.set_enabled(high, false).unwrap();
    assert_eq!(lists(&mut host), [vec![], vec![], vec![low, high, label]]);
    host.set_enabled(high, true).unwrap();
    assert_eq!(lists(&mut host), [vec![high, label, low], vec![], vec![]]);
}

#[test]
fn a_game_hears_of_blows_and_reads_names() {
    let mut host = crates();
    let (low, high) = (id(&host, "low"), id(&host, "high"));
    assert_eq!(host.data::<lunge_host::Json>(low).unwrap(), json!({ "model": "crate", "id": 7 }));
    host.watch_hits(high, true);
    run(&mut host, 90);
    let events = host.drain_contacts();
    let [Touch::Hit(contact)] = events.iter().map(|event| event.touch).collect::<Vec<_>>()[..] else {
        panic!("{events:?}")
    };
    // It falls a metre, and gains 0.16 m/s in a tick.
    assert!((contact.speed - (2.0 * 9.81_f32).sqrt()).abs() < 0.17, "{contact:?}");
    let part = host.world().entity(contact.part).unwrap();
    assert_eq!(
        (part.id(), part.collider_name(contact.collider), part.collider_material(contact.collider)),
        (low, Some("lid"), Some("oak"))
    );
    refusal(host.set_collider(low, 1, &json!({})), ErrorCode::Range, &["numbered 0 to 0"]);
}

#[test]
fn a_ball_joint_takes_a_rotation_and_no_angle() {
    let mut host = crates();
    let (joint, target) = (id(&host, "high"), Quat::from_euler_angles(0.3, 0.5, -0.2));
    host.set(joint, &json!({ "joint": { "kind": "ball", "a": "high" } })).unwrap();
    refusal(host.world_mut().joint(joint).set_motor(Some(Motor::target(1.0))), ErrorCode::Type, &["rotation"]);
    host.world_mut().joint(joint).set_motor(Some(Motor::rotation(target))).unwrap();
    run(&mut host, 30);
    assert!(host.world_mut().joint(joint).rotation().angle_to(&target) < 1e-3);
}

fn levels() -> Host {
    // Larger than what is kept for later.
    let strip: String = (0..20_000).map(|at| format!("v {} 0 {}\n", at / 2, at % 2)).collect();
    let faces: String = (1..19_999).map(|at| format!("f {at} {} {}\n", at + 1, at + 2)).collect();
    let level = json!({ "prefabs": { "shot": { "tags": ["theirs"] } }, "entities": [
        { "name": "ground", "collider": { "shape": "mesh", "file": "ground.obj" } },
        { "name": "gun", "script": "gun.lua" },
    ] });
    let files = MemoryFiles::new()
        .with("levels/one.json", level.to_string())
        .with("levels/ground.obj", strip + &faces)
        .with("levels/gun.lua", "return { update = function(ctx) ctx.world:spawn({ prefab = 'shot' }) end }");
    load(Host::builder().files(files), &json!({ "prefabs": { "shot": { "tags": ["ours"] } } }))
}

#[test]
fn unloading_a_level_frees_its_mesh() {
    let mut host = levels();
    let root = host.load_level("levels/one.json", &json!({ "name": "level", "position": [0, 2, 0] })).unwrap();
    let hit =
        host.world().raycast(Vec3::new(3.2, 5.0, 0.1), -Vec3::y(), 9.0, &QueryFilter::default()).unwrap().unwrap();
    assert_eq!((hit.distance, hit.triangle), (3.0, Some(6)));
    let mesh = match &host.world().entity(hit.entity).unwrap().shapes()[0].kind {
        ShapeKind::Mesh(mesh) => Arc::downgrade(mesh),
        other => panic!("{other:?}"),
    };
    host.world_mut().destroy(root);
    run(&mut host, 2);
    assert!(mesh.upgrade().is_none());
}

#[test]
fn a_level_keeps_its_own_prefabs_through_a_save() {
    let mut host = levels();
    host.load_level("levels/one.json", &json!({})).unwrap();
    let (bytes, mut other) = (host.snapshot().unwrap().to_bytes(), levels());
    other.restore(&Snapshot::from_bytes(&bytes, &Limits::default()).unwrap()).unwrap();
    run(&mut other, 3);
    other.spawn(&json!({ "prefab": "shot" })).unwrap();
    assert_clean(&mut other);
    assert_eq!(["theirs", "ours"].map(|tag| other.world().find_all(tag).count()), [3, 1]);
}
