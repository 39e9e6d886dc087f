//! Seeded runs that mix changes, reparenting and disabling with joints, holds, contacts and rollback.

use fastrand::Rng;
use lunge_host::{
    EntityId, ErrorCode, HoldTarget, Host, Json, Limits, MemoryFiles, QueryFilter, Result, Snapshot, Vec3, json,
};

use crate::support::{assert_clean, assert_same, load, seeds};

/// Fails if a touch ends that had not begun, or if it is called while disabled.
const WATCHER: &str = "local M = {}
    local function note(ctx, name, step)
        assert(ctx.entity.enabled)
        ctx.state[name] = (ctx.state[name] or 0) + step
        assert(ctx.state[name] >= 0, name)
    end
    function M.init(ctx) ctx:every(0.05, 'beat') end
    function M.beat(ctx) note(ctx, 'beats', 1) end
    function M.update(ctx) note(ctx, 'ticks', 1) if ctx.character then ctx.character:move(vec(1, -3, 0)) end end
    function M.onContactEnter(ctx) note(ctx, 'touches', 1) end
    function M.onContactExit(ctx) note(ctx, 'touches', -1) end
    function M.onTriggerEnter(ctx) note(ctx, 'visits', 1) end
    function M.onTriggerExit(ctx) note(ctx, 'visits', -1) end
    function M.onHit(ctx) note(ctx, 'hits', 1) end
    return M";

fn arena() -> Host {
    let floor = json!({ "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [40, 1, 40] } });
    load(Host::builder().files(MemoryFiles::new().with("watcher.lua", WATCHER)), &json!({ "entities": [floor] }))
}

fn point(random: &mut Rng) -> [f32; 3] {
    [4.0 * random.f32() - 2.0, 2.0 * random.f32(), 4.0 * random.f32() - 2.0]
}

fn collider(random: &mut Rng) -> Json {
    match random.u8(..6) {
        0 => {
            json!({ "shape": "sphere", "radius": 0.9, "sensor": true, "name": "zone", "detectSensors": random.bool() })
        }
        1 => json!({ "shape": "sphere", "radius": 0.3, "rollingFriction": 0.1 }),
        2 => json!({ "shape": "box", "size": [1.5, 0.2, 1.5], "oneWay": [0, 1, 0], "surfaceVelocity": [1, 0, 0] }),
        3 => {
            json!([{ "shape": "capsule", "radius": 0.2, "height": 1 }, { "shape": "sphere", "radius": 0.2, "position": [0.4, 0, 0] }])
        }
        _ => json!({ "shape": "box", "size": [0.3 + random.f32(), 0.5, 0.6] }),
    }
}

fn changes(random: &mut Rng, own: EntityId, other: EntityId) -> Json {
    let kind = ["dynamic", "dynamic", "kinematic", "static"][random.usize(..4)];
    let joint = ["fixed", "hinge", "slider", "ball", "rope"][random.usize(..5)];
    match random.u8(..18) {
        0 | 1 => json!({ "rigidbody": { "kind": kind } }),
        2 => json!({ "rigidbody": { "mass": 20.0 + 200.0 * random.f32(), "lockRotation": random.bool() } }),
        3 => json!({ "rigidbody": false }),
        4 | 5 => json!({ "collider": collider(random) }),
        6 => json!({ "collider": if random.bool() { json!(false) } else { json!({ "friction": random.f32() }) } }),
        7 => json!({ "position": point(random), "enabled": true }),
        8 | 9 => {
            json!({ "joint": { "kind": joint, "a": own.raw(), "b": other.raw(), "swingLimit": false, "motor": false } })
        }
        10 => {
            json!({ "joint": { "kind": "ball", "a": own.raw(), "swingLimit": 0.5, "motor": { "speed": 0, "maxTorque": 20 } } })
        }
        11 => json!({ "joint": false, "wheel": false, "chain": false, "character": false, "vehicle": false }),
        12 => json!({ "wheel": {} }),
        13 => json!({ "vehicle": { "driveWheels": [other.raw()], "motorTorque": 50 } }),
        14 => json!({ "chain": { "length": 1.0 + random.f32(), "count": random.u8(2..6), "pinEnd": other.raw() } }),
        15 => json!({ "character": {} }),
        16 => json!({ "name": format!("n{}", random.u8(..4)), "tags": [kind], "rigidbody": { "mass": 1e-30 } }),
        _ => json!({ "name": format!("n{}", random.u8(..4)), "tags": [kind] }),
    }
}

/// One thing that a game might do. What is refused must have changed nothing.
fn act(host: &mut Host, random: &mut Rng) {
    let all: Vec<_> = host.world().entities().skip(1).map(|entity| entity.id()).collect();
    let mut pick = || random.choice(all.iter().copied());
    let (Some(own), Some(other), true) = (pick(), pick(), all.len() >= 10) else {
        let body = if random.u8(..3) > 0 { json!({}) } else { Json::Null };
        let parent = random.choice(all).filter(|_| random.bool()).map(EntityId::raw);
        let (position, collider, enabled) = (point(random), collider(random), random.u8(..8) > 0);
        let entity = json!({ "position": position, "rigidbody": body, "collider": collider, "script": "watcher.lua", "parent": parent, "enabled": enabled });
        host.spawn(&entity).unwrap();
        return;
    };
    let state = |host: &Host| (host.hash(), all.iter().map(|&id| host.describe(id).unwrap()).collect::<Vec<_>>());
    let before = state(host);
    let outcome: Result<()> = match random.u8(..16) {
        0..=6 => host.set(own, &changes(random, own, other)),
        7 | 8 => host.set_parent(own, Some(other).filter(|_| random.u8(..3) > 0), random.bool()),
        9..=11 => host.set_enabled(own, random.u8(..3) > 0),
        12 => host.world_mut().start_hold(own, HoldTarget::at(point(random).into())).map(drop),
        13 => host.world_mut().set_position(own, point(random).into()),
        14 if all.len() < 20 => {
            let mut copy = host.describe(own).unwrap();
            copy["parent"] = json!(host.world().entity(own).unwrap().parent().map(EntityId::raw));
            copy["position"] = json!(point(random));
            host.spawn(&copy).unwrap_or_else(|error| panic!("{error}: {copy}"));
            Ok(())
        }
        _ => {
            host.world_mut().destroy(own);
            Ok(())
        }
    };
    if let Err(error) = outcome {
        assert!(matches!(error.code(), ErrorCode::Range | ErrorCode::Type | ErrorCode::VelocityNotDynamic), "{error}");
        assert!(state(host) == before, "a refusal changed the world: {error}");
    }
}

/// Queries see exactly the solid colliders of what is active.
fn assert_queries_agree(host: &Host) {
    let (world, everywhere) = (host.world(), host.query_shape(&json!({ "shape": "sphere", "radius": 1e5 })).unwrap());
    let solid = world.entities().filter(|entity| entity.is_active() && entity.bounds().is_some());
    let owners: std::collections::BTreeSet<_> = solid.map(|entity| entity.body_owner().unwrap()).collect();
    assert_eq!(world.overlap(&everywhere, Vec3::zeros(), &QueryFilter::default()).unwrap(), Vec::from_iter(owners));
}

fn play(host: &mut Host, seed: u64, rounds: std::ops::Range<u64>) {
    for round in rounds {
        let mut random = Rng::with_seed(seed << 32 | round);
        host.tick().unwrap();
        assert_clean(host);
        for _ in 0..random.u8(..4) {
            act(host, &mut random);
        }
        assert_queries_agree(host);
    }
}

#[test]
fn a_run_of_changes_resumes_exactly_from_any_tick() {
    for seed in seeds(30) {
        println!("seed {seed}");
        let (mut host, mut other) = (arena(), arena());
        for start in (0..160).step_by(20) {
            let snapshot = host.snapshot().unwrap();
            play(&mut host, seed, start..start + 20);

            let through_bytes = Snapshot::from_bytes(&snapshot.to_bytes(), &Limits::default()).unwrap();
            assert!(through_bytes.is_exact());
            for snapshot in [&snapshot, &through_bytes] {
                other.restore(snapshot).unwrap();
                play(&mut other, seed, start..start + 20);
                assert_same(&mut host, &mut other, &format!("seed {seed}"));
            }

            other.restore(&snapshot).unwrap();
            let describe_all = |host: &Host| {
                host.world().entities().map(|entity| host.describe(entity.id()).unwrap()).collect::<Vec<_>>()
            };
            let described = describe_all(&other);
            other.restore(&Snapshot::from_bytes(&snapshot.to_portable_bytes(), &Limits::default()).unwrap()).unwrap();
            assert!(describe_all(&other) == described, "seed {seed}: a portable save lost something");
            play(&mut other, seed, start..start + 5);
        }
    }
}
