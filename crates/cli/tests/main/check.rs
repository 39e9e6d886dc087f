use crate::support::Project;

#[test]
fn no_hook_is_run() {
    let project = Project::with_script("function init() error('boom') end");
    project.lunge("check scene.json ball.lua").exits(0).says("2 files: 0 problems");
}

#[test]
fn every_problem_is_shown_at_once_with_its_line() {
    let project = Project::with_script("local a = 1\nlocal b = = 2");
    let entities = r#"{"script": "ball.lua"},
        {"rigidbody": {"mas": 1}},
        {"collider": {"shape": "sphere", "radius": -1}}"#;
    project.write("scene.json", format!(r#"{{"entities": [{entities}]}}"#));
    let run = project.lunge("check scene.json").exits(2).notes("scene.json:2").notes("`mass`").notes(r#"{"mas": 1}"#);
    run.notes("entities[2].collider.radius").notes("ball.lua:2").notes("local b = = 2").says("3 problems");
}

#[test]
fn a_folder_reports_a_shared_script_once_and_accepts_modules() {
    let project = Project::with_script("function update(");
    project
        .scene("other.json", serde_json::json!([]))
        .write("maths.lua", "return { half = function(n) return n / 2 end }");
    project.lunge("check .").exits(2).says("4 files: 1 problem");
    project.lunge("check missing.lua").exits(2).notes("missing.lua");
}

#[test]
fn a_script_is_known_by_its_ending_in_any_case() {
    Project::empty().write("BALL.LUA", "return { update = print }").lunge("check BALL.LUA").exits(0).says("0 problems");
}

#[test]
fn hooks_that_can_never_be_called_get_a_warning() {
    let project = Project::with_script("function start() end\nfunction update() end\nfunction onContactEnter() end");
    project.lunge("check scene.json").exits(0).notes("`start` is not a hook").notes("`init`");
    project.write("scene.json", r#"{"entities": [{"name": "ghost", "script": "ball.lua"}]}"#);
    project.lunge("run scene.json --ticks 1").exits(0).notes("`onContactEnter` is never called for `ghost`");
    project.write("ball.lua", "local function update() end\nfunction init() end");
    project.lunge("check scene.json").exits(0).notes("ball.lua: `update` is local");
}

#[test]
fn a_layer_that_is_one_slip_from_another_gets_a_warning() {
    let project = Project::with_script(
        "function update(ctx) ctx.world:overlapSphere(vector.zero, 1, { layers = { 'Default' } }) end",
    );
    project.lunge("run scene.json").exits(0).notes("`Default`, which no collider has; did you mean `default`?");
    let meeting = |layers: &str| {
        let collider = format!(r#"{{"shape": "sphere", "radius": 1, "collidesWith": [{layers}]}}"#);
        project
            .write("scene.json", format!(r#"{{"entities": [{{"collider": {collider}}}]}}"#))
            .lunge("check scene.json")
            .exits(0)
    };
    meeting(r#""defualt""#).notes("`defualt` and `default` are two different layers");
    assert_eq!(meeting(r#""walls", "balls", "team1", "team2", "player", "players""#).stderr, "");
}

#[test]
fn data_that_is_dropped_gets_a_warning() {
    for call in
        ["ctx:after(1, print, 1", "ctx.entity:send('hit', 1", "ctx.world:broadcast('hit', 1", "ctx.world:emit('hit', 1"]
    {
        let run = |rest: &str| {
            Project::with_script(&format!("function init(ctx) {call}{rest}) end"))
                .lunge("run scene.json --ticks 1")
                .exits(0)
        };
        run(", 2").notes("ball.lua:1: only one value is passed on");
        assert_eq!(run("").stderr, "");
    }
}

#[test]
fn a_module_that_is_named_with_dots_or_returns_nothing_gets_its_fix() {
    let project = Project::with_script("function init() require('lib.bag') end");
    project.write("lib/bag.lua", "local bag = {}");
    project.lunge("run scene.json").notes(r#"write "./lib/bag""#);
    project.write("ball.lua", "function init() require('./lib/bag').open() end");
    project.lunge("run scene.json").notes("a module that returns nothing");
}
