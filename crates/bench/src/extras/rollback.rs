//! What a game with rollback pays in a frame: a restore, then several ticks with a snapshot after each.

use lunge_host::{Host, Json, Snapshot, json};

use super::scenes::{run_ticks, unit_box};
use crate::Result;
use crate::sample::{heap_bytes, median, timed};
use crate::scene::{Scene, square};

const TICKS: usize = 8;

/// A static mesh of 100,000 triangles, below the floor.
fn terrain() -> Json {
    const COLUMNS: u32 = 250;
    const ROWS: u32 = 200;
    let vertices: Vec<_> = (0..=ROWS).flat_map(|z| (0..=COLUMNS).map(move |x| [x, (x + z) % 2, z])).collect();
    let corners = (0..ROWS).flat_map(|z| (0..COLUMNS).map(move |x| z * (COLUMNS + 1) + x));
    let triangles: Vec<_> =
        corners.flat_map(|at| [[at, at + COLUMNS + 1, at + 1], [at + 1, at + COLUMNS + 1, at + COLUMNS + 2]]).collect();
    json!({ "position": [-125, -5, -100], "collider": { "shape": "mesh", "vertices": vertices, "triangles": triangles } })
}

/// Stacks of four boxes, each with a task that waits.
fn stacks(bodies: usize) -> Scene {
    let body = json!({ "rigidbody": { "mass": 1 }, "collider": unit_box(), "script": "sentry.lua" });
    let places = (0..4).flat_map(|level| square(bodies / 4, 1.5, 0.5 + level as f32));
    Scene::new(json!({ "sleep": false })).with_floor().with_copies("box", body, places)
}

/// Balls that press inwards on each other as they circle, each with a task that waits.
fn crowd(bodies: usize) -> Scene {
    let ball = json!({ "shape": "sphere", "radius": 0.25 });
    let body = json!({ "rigidbody": { "mass": 1 }, "collider": ball, "script": "marcher.lua" });
    Scene::new(json!({ "sleep": false })).with_floor().with_copies("ball", body, square(bodies, 0.5, 0.25))
}

struct Frame {
    alone_ms: f64,
    with_rollback_ms: f64,
    snapshot_ms: f64,
    restore_ms: f64,
}

/// Runs the same ticks twice: alone, and as a rollback, in which each snapshot replaces an older one in `ring`.
/// `digest` must give the same after both.
fn frame(host: &mut Host, ring: &mut [Snapshot], digest: fn(&Host) -> u64) -> Result<Frame> {
    let start = host.snapshot()?;
    let (ticked, alone_ms) = timed(|| (0..TICKS).try_for_each(|_| host.tick()));
    ticked?;
    let (hash, mut snapshot_ms, mut restore_ms) = (digest(host), 0.0, 0.0);
    let (outcome, with_rollback_ms) = timed(|| -> Result<()> {
        let (restored, ms) = timed(|| host.restore(&start));
        restored?;
        restore_ms = ms;
        for kept in ring {
            host.tick()?;
            let (taken, ms) = timed(|| host.snapshot().map(|snapshot| *kept = snapshot));
            taken?;
            snapshot_ms += ms / TICKS as f64;
        }
        Ok(())
    });
    outcome?;
    if digest(host) != hash {
        return Err("a restored run has another hash".into());
    }
    Ok(Frame { alone_ms, with_rollback_ms, snapshot_ms, restore_ms })
}

/// What one more snapshot adds to the heap. The first may only take over the memory of one that was dropped.
fn snapshot_bytes(host: &mut Host) -> Result<f64> {
    let _first = host.snapshot()?;
    let held = heap_bytes();
    let _second = host.snapshot()?;
    Ok(heap_bytes() - held)
}

pub fn run() -> Result<()> {
    let scenes = [
        ("500 in a crowd", crowd(500)),
        ("500 in stacks", stacks(500)),
        ("and a mesh", stacks(500).with(terrain())),
        ("and frozen data", stacks(500).with(json!({ "script": "almanac.lua" }))),
        ("5,000 in stacks", stacks(5_000)),
    ];
    println!("{:<16}tick, ms  snapshot  restore  snapshot, kB  rollback ÷ {TICKS} ticks", "");
    for (name, scene) in scenes {
        let mut host = scene.load()?;
        run_ticks(&mut host, 60)?;
        let mut ring = vec![host.snapshot()?; TICKS];
        // The full hash reads all frozen data too, which would empty the processor's cache before each timed restore.
        let frames = &(0..31).map(|_| frame(&mut host, &mut ring, Host::hash)).collect::<Result<Vec<_>>>()?;
        frame(&mut host, &mut ring, Host::full_hash)?;
        println!(
            "{name:<16}{:>8.2}{:>10.2}{:>9.2}{:>14.0}{:>20.2}",
            median(frames, |frame| frame.alone_ms) / TICKS as f64,
            median(frames, |frame| frame.snapshot_ms),
            median(frames, |frame| frame.restore_ms),
            snapshot_bytes(&mut host)? / 1000.0,
            median(frames, |frame| frame.with_rollback_ms / frame.alone_ms),
        );
    }
    Ok(())
}
