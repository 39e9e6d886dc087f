use std::fs;

use crate::support::{Project, assert_near, command, finish, repository};

const SCRIPT: &str = "local M = {}
    function M.init(ctx) print('starting') ctx.state.kicks = 0 ctx:every(0.1, 'kick') end
    function M.kick(ctx) ctx.state.kicks += 1 ctx.body:applyImpulse(vec(math.random(), 0, 0), vec(0, 1, 0)) end
    return M";

fn saved_at_tick_25() -> Project {
    let project = Project::with_script(SCRIPT);
    project.lunge("run scene.json --ticks 25 --save s.save").exits(0);
    project
}

#[test]
fn a_load_names_a_behaviour_that_had_stopped() {
    let project = Project::with_script("function update(ctx) assert(ctx.tick < 5) end");
    project.lunge("run scene.json --ticks 10 --save s.save").exits(1);
    project.lunge("run scene.json --load s.save").exits(0).notes("stopped the behaviour of `ball`");
    project.write("ball.lua", "function update() end");
    project.lunge("run scene.json --load s.save").exits(0).omits("stopped the behaviour");
}

#[test]
fn a_loaded_run_is_the_run_that_never_stopped() {
    let project = saved_at_tick_25();
    let whole = project.lunge("run scene.json --json").exits(0).json();
    assert!(whole["fullHash"].is_string());
    for more in ["", "--ticks 35"] {
        let resumed = project.lunge(&format!("run scene.json --load s.save --json {more}")).exits(0).omits("starting");
        assert_eq!(resumed.stderr, "");
        assert_eq!(
            (&resumed.json()["fullHash"], &resumed.json()["entities"]),
            (&whole["fullHash"], &whole["entities"])
        );
    }
}

#[test]
fn an_edited_script_still_loads() {
    let project = saved_at_tick_25();
    project.write("ball.lua", SCRIPT.replace("+= 1", "+= 100"));
    let result = project.lunge("run scene.json --load s.save --json").exits(0).json();
    assert_near(&result["entities"][0]["state"]["kicks"], 4.0 + 600.0, 0.0);
}

#[test]
fn damaged_and_foreign_saves_are_refused_by_name() {
    let project = saved_at_tick_25();
    let bytes = fs::read(project.path("s.save")).unwrap();
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    project.write("flipped.save", flipped).write("short.save", &bytes[..bytes.len() - 1]).write("empty.save", "");
    let mut newer = bytes.clone();
    newer[8] += 1;
    project
        .write("next.save", newer)
        .lunge("run scene.json --load next.save")
        .exits(2)
        .notes("next.save")
        .notes("newer");
    for file in ["flipped.save", "short.save", "empty.save", "missing.save", "ball.lua"] {
        project.lunge(&format!("run scene.json --load {file}")).exits(2).notes(file);
    }
    project.write("other.json", r#"{"entities": [{"name": "crate"}]}"#);
    project.lunge("run other.json --load s.save").exits(2).notes("s.save").notes("scene");
}

#[test]
fn an_edit_to_the_scene_is_named_or_patched() {
    let project = saved_at_tick_25();
    let line = "run scene.json --load s.save --ticks 0 --json --set ball.rigidbody.mass=7";
    project.lunge(line).exits(2).notes("`ball` has another rigidbody.mass").notes("--patch");
    let result = project.lunge(&format!("{line} --patch")).exits(0).notes("carried over").json();
    assert_eq!(result["entities"][0]["state"]["kicks"], 4);
    project.lunge(&format!("{line} --patch --trace mass.csv --watch ball.mass")).exits(0);
    assert!(fs::read_to_string(project.path("mass.csv")).unwrap().trim_end().ends_with(",7"));
    project.lunge("run scene.json --load s.save --seed 5").exits(0).notes("another seed");
    project.lunge("run scene.json --patch").exits(2).notes("--load");
}

#[test]
fn an_untrusted_save_names_what_it_drops() {
    let project = Project::with_script("function run(ctx) print('begun') ctx:start(ctx.wait, 9) ctx:wait(9) end");
    project.lunge("run scene.json --ticks 5 --save s.save").exits(0);
    let run = project.lunge("run scene.json --load s.save --untrusted").exits(0);
    run.notes("`run` of `ball` starts again").notes("task 1 of `ball` is dropped").notes("begun");
}

#[test]
fn a_save_without_the_engines_state_goes_on_and_says_so() {
    let project = Project::with_script(SCRIPT);
    let mut host = lunge_host::Host::builder().load(project.path("scene.json")).unwrap();
    (0..25).for_each(|_| host.tick().unwrap());
    project.write("s.save", host.snapshot().unwrap().to_portable_bytes());
    let resumed = project.lunge("run scene.json --load s.save --json").exits(0).notes("not bit for bit").json();
    let whole = project.lunge("run scene.json --json").json();
    for axis in 0..3 {
        assert_near(
            &resumed["entities"][0]["position"][axis],
            whole["entities"][0]["position"][axis].as_f64().unwrap(),
            1e-3,
        );
    }
}

/// If this fails, mend the reader. Players hold files like these, so they are never regenerated.
#[test]
fn the_version_1_saves_still_open_and_pass_their_scenes_checks() {
    for save in ["v1.save", "v1-portable.save"] {
        let line = format!("run v1.json --load {save} --json");
        let lunge = |line: &str| finish(&mut command(&repository().join("fixtures/saves"), line));
        assert_eq!(lunge(&format!("{line} --ticks 0")).json()["tick"], 100);
        let result = lunge(&line).exits(0).omits("differ").json();
        assert_eq!(result["tick"], 240);
        assert_eq!(result["checks"]["passed"], 8);
    }
}

#[test]
fn a_version_1_save_names_an_edit_that_it_cannot_take() {
    let project = Project::empty();
    for name in ["v1.json", "v1.lua", "v1.save"] {
        project.write(name, fs::read(repository().join("fixtures/saves").join(name)).unwrap());
    }
    project.write("v1.json", project.read("v1.json").replace("#3d8bd4", "red"));
    project.lunge("run v1.json --load v1.save --patch").exits(0).notes("`arm` has another color");
}

#[test]
fn a_version_1_save_of_changed_entities_still_resumes() {
    let lunge =
        finish(&mut command(&repository().join("fixtures/saves"), "run v1-changed.json --load v1-changed.save --json"));
    let result = lunge.exits(0).json();
    assert_eq!((&result["tick"], &result["checks"]["passed"]), (&200.into(), &8.into()));
}

#[test]
fn the_version_2_saves_go_on_with_their_tasks_closures_and_classes() {
    for save in ["v2.save", "v2-portable.save"] {
        let lunge = |line: &str| finish(&mut command(&repository().join("fixtures/saves"), line));
        assert_eq!(lunge(&format!("run v2.json --load {save} --json --ticks 0")).json()["tick"], 100);
        let result = lunge(&format!("run v2.json --load {save} --json")).exits(0).omits("edited").json();
        assert_eq!((&result["tick"], &result["checks"]["passed"]), (&240.into(), &8.into()));
    }
}
