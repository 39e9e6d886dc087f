//! The first steps after a load that builds the physics anew.

use lunge_host::{Host, Json, json};

use crate::saves::portable;
use crate::support::*;

const GRAVITY: f64 = 9.81;

fn reloaded_after(ticks: u64, scene: &Json) -> Host {
    let mut host = load(builder("", &[]), scene);
    run(&mut host, ticks);
    let snapshot = portable(&mut host);
    host.restore(&snapshot).unwrap();
    host
}

fn block(name: String, position: [f64; 3], size: [f64; 3]) -> Json {
    json!({ "name": name, "position": position, "collider": { "shape": "box", "size": size }, "rigidbody": { "mass": 2 } })
}

#[test]
fn what_is_stepped_finely_keeps_its_speed() {
    let ball = json!({ "shape": "sphere", "radius": 0.1 });
    let swinging = json!({ "velocity": [0, 3, 0], "angularVelocity": [0, 0, 3] });
    let scene = json!({ "meta": { "gravity": [0, 0, 0] }, "entities": [
        { "name": "bob", "position": [1, 0, 0], "collider": ball, "rigidbody": swinging },
        { "joint": { "kind": "hinge", "a": "bob", "axis": [0, 0, 1] } },
        { "name": "bullet", "position": [0, 0, 5], "collider": ball, "rigidbody": { "velocity": [3, 0, 0], "ccd": true } },
    ] });
    let mut host = reloaded_after(10, &scene);
    run(&mut host, 2);
    for name in ["bob", "bullet"] {
        let speed = number(&mut host, &format!("{name}.velocity.length"));
        assert!((speed - 3.0).abs() < 0.01, "{name} goes at {speed}");
    }
}

#[test]
fn the_top_of_a_sleeping_stack_does_not_fall() {
    let floor = json!({ "position": [0, -0.5, 0], "collider": { "shape": "box", "size": [9, 1, 9] } });
    let blocks = (0..6).map(|at| block(format!("b{at}"), [0.0, 0.5 + f64::from(at), 0.0], [1.0; 3]));
    let mut host = reloaded_after(240, &json!({ "entities": blocks.chain([floor]).collect::<Vec<_>>() }));
    let top = id(&host, "b5");
    assert!(host.body(top).is_sleeping());
    for tick in 1..=120 {
        run(&mut host, 1);
        let speed = number(&mut host, "b5.velocity.length");
        assert!(speed < GRAVITY / 60.0, "{speed} at tick {tick}, more than a tick's fall gives");
    }
    assert!(host.body(top).is_sleeping());
}

#[test]
fn a_beam_goes_on_bearing_its_weight() {
    let parts = (0..7).flat_map(|at: i32| {
        let (start, held) = (0.3 * f64::from(at), (at > 0).then(|| format!("b{}", at - 1)));
        let mut joint = json!({ "kind": "fixed", "a": format!("b{at}") });
        held.into_iter().for_each(|held| joint["b"] = held.into());
        let joint = json!({ "name": format!("j{at}"), "position": [start, 0, 0], "joint": joint });
        [block(format!("b{at}"), [start + 0.15, 0.0, 0.0], [0.3, 0.1, 0.1]), joint]
    });
    let mut host = reloaded_after(400, &json!({ "entities": parts.collect::<Vec<_>>() }));
    let moment = 14.0 * GRAVITY * 1.05;
    for tick in 1..=30 {
        run(&mut host, 1);
        let torque = number(&mut host, "j0.joint.torque");
        assert!((torque / moment - 1.0).abs() < 0.1, "{torque} at tick {tick}");
    }
}
