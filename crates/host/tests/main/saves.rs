//! Save files: the lasting part alone, and files that must be refused.

use lunge_host::{ErrorCode, Host, Limits, Snapshot, json};

use crate::support::*;

const VERSION_AT: usize = 8;
const LENGTHS_AT: usize = 12;
const HEADER: usize = 28;

/// A save with its lasting part and its cache edited, and its lengths and checksum made right again.
pub fn resealed(save: &[u8], edit: impl FnOnce(&mut Vec<u8>, &mut Vec<u8>)) -> Vec<u8> {
    let length = u64::from_le_bytes(save[LENGTHS_AT..][..8].try_into().unwrap());
    let (lasting, cache) = save[HEADER..save.len() - 8].split_at(length as usize);
    let (mut lasting, mut cache) = (lasting.to_vec(), cache.to_vec());
    edit(&mut lasting, &mut cache);
    let lengths = [&lasting, &cache].map(|part| (part.len() as u64).to_le_bytes());
    let mut bytes = [&save[..LENGTHS_AT], lengths.as_flattened(), &lasting, &cache].concat();
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn read(bytes: &[u8]) -> lunge_host::Result<Snapshot> {
    Snapshot::from_bytes(bytes, &Limits::default())
}

fn small_save() -> Vec<u8> {
    init("ctx.state.score = 3", &[]).snapshot().unwrap().to_bytes()
}

pub fn portable(host: &mut Host) -> Snapshot {
    let snapshot = read(&host.snapshot().unwrap().to_portable_bytes()).unwrap();
    assert!(!snapshot.is_exact());
    snapshot
}

#[test]
fn without_the_cache_the_world_is_rebuilt_as_it_stood() {
    for seed in seeds(4) {
        let (mut original, mut rebuilt, mut again) = (busy(seed), busy(seed), busy(seed));
        run(&mut original, 70 + seed % 50);
        let snapshot = portable(&mut original);
        rebuilt.restore(&snapshot).unwrap();
        let ids: Vec<_> = original.world().entities().map(|entity| entity.id()).collect();
        assert_eq!(ids, rebuilt.world().entities().map(|entity| entity.id()).collect::<Vec<_>>());
        for &id in &ids {
            let [a, b] = [&original, &rebuilt].map(|host| host.world().entity(id).unwrap().pose().translation.vector);
            assert!((a - b).norm() < 1e-4, "seed {seed}: {id:?} was at {a} and is at {b}");
            assert!((original.body(id).velocity() - rebuilt.body(id).velocity()).norm() < 1e-4);
        }
        for path in ["door/hinge.joint.position", "car/c.wheel.angularVelocity", "car.vehicle.throttle"] {
            assert!((number(&mut original, path) - number(&mut rebuilt, path)).abs() < 1e-4, "{path}");
        }
        again.restore(&snapshot).unwrap();
        [&mut original, &mut rebuilt, &mut again].into_iter().for_each(|host| run(host, 60));
        assert_clean(&mut rebuilt);
        assert_same(&mut rebuilt, &mut again, "two loads of one portable save");
        assert!((number(&mut original, "car.position.z") - number(&mut rebuilt, "car.position.z")).abs() < 0.05);
    }
}

#[test]
fn without_the_cache_a_resting_contact_does_not_begin_again() {
    let scene = json!({ "entities": [
        { "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [9, 1, 9] } },
        { "name": "box", "position": [0, 0.6, 0], "script": "subject.lua", "rigidbody": {},
          "collider": { "shape": "box", "size": [1, 1, 1] } } ] });
    let script = hook("onContactEnter", "ctx.state.hits = (ctx.state.hits or 0) + 1");
    for ticks in [25, 300] {
        let mut host = load(builder(&script, &[]), &scene);
        run(&mut host, ticks);
        let (snapshot, hits) = (portable(&mut host), number(&mut host, "box.state.hits"));
        host.restore(&snapshot).unwrap();
        run(&mut host, 60);
        assert_eq!(number(&mut host, "box.state.hits"), hits);
        assert!((number(&mut host, "box.position.y") - 0.5).abs() < 0.01);
    }
}

#[test]
fn the_cache_of_another_engine_version_is_set_aside() {
    let save = resealed(&small_save(), |lasting, _| {
        let at = lasting.windows(7).position(|window| window == b"rapier ").unwrap();
        lasting[at + 7] = b'9';
    });
    let (snapshot, mut host) = (read(&save).unwrap(), init("", &[]));
    assert!(!snapshot.is_exact());
    host.restore(&snapshot).unwrap();
    assert_eq!(number(&mut host, "subject.state.score"), 3.0);
}

#[test]
fn a_save_cut_short_anywhere_is_refused() {
    let bytes = small_save();
    for length in 0..bytes.len() {
        refusal(read(&bytes[..length]), ErrorCode::InvalidSave, &[]);
    }
    refusal(read(&bytes[..bytes.len() / 2]), ErrorCode::InvalidSave, &["truncated"]);
}

#[test]
fn a_save_with_any_byte_changed_or_added_is_refused() {
    let bytes = small_save();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        refusal(read(&damaged), ErrorCode::InvalidSave, if at == bytes.len() / 2 { &["damaged"] } else { &[] });
    }
    refusal(read(&[&bytes[..], b"\n"].concat()), ErrorCode::InvalidSave, &[]);
}

#[test]
fn a_newer_save_is_refused_as_newer() {
    let mut bytes = small_save();
    bytes[VERSION_AT] += 1;
    refusal(read(&bytes), ErrorCode::InvalidSave, &["newer"]);
}

#[test]
fn another_kind_of_file_is_refused() {
    refusal(read(BUSY_SCENE.as_bytes()), ErrorCode::InvalidSave, &["not a Lunge save"]);
}

#[test]
fn a_save_of_another_scene_is_refused_and_changes_nothing() {
    let (mut host, mut twin) = (busy(0), busy(0));
    refusal(host.restore(&read(&small_save()).unwrap()), ErrorCode::InvalidSave, &["scene"]);
    run(&mut host, 30);
    run(&mut twin, 30);
    assert_same(&mut host, &mut twin, "after a refused restore");
}

#[test]
fn an_edited_script_does_not_prevent_loading() {
    let mut host = pair(&hook("update", "ctx.state.score += 10"), &[]);
    host.restore(&read(&small_save()).unwrap()).unwrap();
    run(&mut host, 1);
    assert_eq!(number(&mut host, "subject.state.score"), 13.0);
}

#[test]
fn saving_replaces_the_file_whole_and_leaves_nothing_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut host) = (folder.path().join("partie réussie.save"), busy(0));
    for tick in [0, 1] {
        host.snapshot().unwrap().save(&path).unwrap();
        assert_eq!(Snapshot::open(&path, host.limits()).unwrap().tick(), tick);
        run(&mut host, 1);
    }
    let occupied = folder.path().join("folder");
    std::fs::create_dir(&occupied).unwrap();
    assert!(host.snapshot().unwrap().save(&occupied).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    std::fs::write(&path, &small_save()[..100]).unwrap();
    refusal(Snapshot::open(&path, host.limits()), ErrorCode::InvalidSave, &["partie réussie.save"]);
    refusal(Snapshot::open(folder.path().join("absent.save"), host.limits()), ErrorCode::InvalidSave, &["absent.save"]);
}

/// Found by the fuzzer. Sets the value after each occurrence of `key` in turn, and runs what is accepted.
fn survives_a_forged(key: &[u8], value: &[u8]) {
    let mut host = busy(0);
    run(&mut host, 45);
    let (save, mut forgeries) = (host.snapshot().unwrap().to_bytes(), 0);
    for at in (HEADER..save.len()).filter(|&at| save[at..].starts_with(key)).take(40) {
        let forged =
            resealed(&save, |lasting, _| lasting[at - HEADER + key.len()..][..value.len()].copy_from_slice(value));
        match Snapshot::from_untrusted_bytes(&forged, host.limits()).and_then(|snapshot| host.restore(&snapshot)) {
            Ok(()) => {
                host.hash();
                run(&mut host, 2);
            }
            Err(error) => assert_eq!(error.code(), ErrorCode::InvalidSave),
        }
        forgeries += 1;
    }
    assert!(forgeries > 0, "the save holds no such key");
}

// In MessagePack, 0xa0 + n starts n bytes of text and 0xca a big-endian float.
cases!(survives_a_forged {
    object_that_does_not_exist: b"\xa1o", &[127];
    negative_length: b"\xa6length\xca", &(-50_f32).to_be_bytes();
    negative_radius: b"\xa6radius\xca", &(-50_f32).to_be_bytes();
    negative_step_height: b"step_height\xca", &(-50_f32).to_be_bytes();
    negative_height: b"\xa6height\xca", &(-50_f32).to_be_bytes();
    negative_top_speed: b"max_speed\xca", &(-50_f32).to_be_bytes();
    top_speed_that_is_no_number: b"max_speed\xca", &f32::NAN.to_be_bytes();
    negative_brake: b"brake_torque\xca", &(-50_f32).to_be_bytes();
    body_that_forgot_its_hold: b"\xa4hold", &[0xc0];
});

#[test]
fn an_untrusted_save_is_read_without_its_cache() {
    let (mut host, mut twin) = (busy(0), busy(0));
    run(&mut host, 45);
    let snapshot = host.snapshot().unwrap();
    let untrusted = Snapshot::from_untrusted_bytes(&snapshot.to_bytes(), host.limits()).unwrap();
    assert!(!untrusted.is_exact());
    host.restore(&untrusted).unwrap();
    twin.restore(&read(&snapshot.to_portable_bytes()).unwrap()).unwrap();
    run(&mut host, 30);
    run(&mut twin, 30);
    assert_eq!(host.hash(), twin.hash());
}

#[test]
fn each_check_keeps_its_own_past_when_the_list_is_edited() {
    let with_checks = |expect| {
        let mut scene = pair_scene();
        scene["expect"] = expect;
        load(builder(&hook("update", ""), &[]), &scene)
    };
    let once_held = json!({ "value": "healthy.state.ticks", "equals": 2, "when": "eventually" });
    let never_holds = json!({ "value": "healthy.state.ticks", "equals": -1, "when": "eventually" });
    let mut host = with_checks(json!([once_held]));
    run(&mut host, 5);
    let mut edited = with_checks(json!([never_holds, once_held]));
    edited.restore(&read(&host.snapshot().unwrap().to_bytes()).unwrap()).unwrap();
    let checks = edited.checks();
    assert_eq!((checks.passed, checks.failed_count), (1, 1));
    assert_says(&checks.failed[0], &["wanted -1"]);
}

#[test]
fn a_mesh_that_many_colliders_share_is_stored_once() {
    let side = 40;
    let vertices: Vec<_> =
        (0..side * side).map(|at| [at % side, at * 7 % 2, at / side].map(|part| f64::from(part) / 40.0)).collect();
    let corners = (0..side * (side - 1)).filter(|at| at % side < side - 1);
    let triangles: Vec<_> =
        corners.flat_map(|at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]).collect();
    let scene = |copies: u32| {
        let tile = |at: u32| {
            let ball = json!({ "position": [0.5, 0.3, 0.5], "rigidbody": {}, "collider": { "shape": "sphere", "radius": 0.2 } });
            json!({ "name": format!("tile{at}"), "prefab": "tile", "position": [2 * at, 0, 0], "children": Vec::from_iter((at < 2).then_some(ball)) })
        };
        let prefab = json!({ "collider": { "shape": "mesh", "vertices": vertices, "triangles": triangles } });
        json!({ "prefabs": { "tile": prefab }, "entities": (0..copies).map(tile).collect::<Vec<_>>() })
    };
    let (mut host, mut loaded) = (load(Host::builder(), &scene(100)), load(Host::builder(), &scene(100)));
    let one = load(Host::builder(), &scene(1)).snapshot().unwrap().to_bytes().len();
    for ticks in [0, 20, 5] {
        run(&mut host, ticks);
        let tile = id(&host, "tile1");
        if ticks == 5 {
            host.world_mut().set_position(tile, [2.0, 0.01, 0.0].into()).unwrap();
        }
        let bytes = host.snapshot().unwrap().to_bytes();
        assert!(bytes.len() < 3 * one, "{} bytes, against {one} for one copy", bytes.len());
        loaded.restore(&read(&bytes).unwrap()).unwrap();
        run(&mut host, 10);
        run(&mut loaded, 10);
        assert_same(&mut host, &mut loaded, "after a load");
    }
}

#[test]
fn a_refused_change_reads_the_same_after_a_load() {
    let refused = [
        "ctx.entity:set({ props = { speed = 'fast' } })",
        "ctx.entity:set({ props = { sped = 2 } })",
        "ctx.entity:set({ props = { target = 'nobody' } })",
        "find('rock'):setParent(find('hero'))",
        "find('cart/tyre'):setParent(nil)",
        "find('cart'):set({ rigidbody = false })",
        "find('gate'):set({ rigidbody = false, collider = false })",
        "find('gate/hinge'):set({ joint = { b = 'gate' } })",
    ];
    let calls = refused.map(|call| format!("function() {call} end")).join(", ");
    let script = format!(
        "return {{ props = {{ speed = 1, target = prop.entity({{ optional = true }}) }}, update = function(ctx)
            local function find(path) return ctx.world:find(path) end
            for at, call in {{ {calls} }} do ctx.state[at] = {{ pcall(call) }} end
        end }}"
    );
    let solid = json!({ "shape": "box", "size": [1, 1, 1] });
    let mesh = json!({ "shape": "mesh", "vertices": [[0, 0, 0], [1, 0, 0], [0, 0, 1]], "triangles": [[0, 1, 2]] });
    let scene = json!({ "entities": [
        { "name": "subject", "script": "subject.lua", "props": { "speed": 2 } },
        { "name": "hero", "position": [5, 0, 0], "character": {}, "collider": solid },
        { "name": "rock", "position": [10, 0, 0], "collider": mesh },
        { "name": "cart", "position": [15, 0, 0], "rigidbody": {}, "collider": solid, "children": [{ "name": "tyre", "wheel": { "radius": 0.3 } }] },
        { "name": "gate", "position": [20, 0, 0], "rigidbody": {}, "collider": solid,
          "children": [{ "name": "hinge", "joint": { "kind": "hinge", "a": "gate" } }] } ] });
    let [mut unbroken, mut loaded] = [(); 2].map(|()| builder(&script, &[]).load_str(&scene.to_string()).unwrap());
    loaded.restore(&read(&unbroken.snapshot().unwrap().to_bytes()).unwrap()).unwrap();
    let [first, second] = [&mut unbroken, &mut loaded].map(|host| {
        run(host, 1);
        assert_clean(host);
        host.value("subject.state").unwrap()
    });
    assert_eq!(first, second);
    for (call, outcome) in refused.iter().zip(first.as_array().unwrap()) {
        assert_eq!(outcome[0], false, "{call}");
        assert!(!outcome[1].to_string().contains("entities["), "{call}: {outcome}");
    }
}
