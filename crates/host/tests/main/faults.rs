//! What the host makes of errors: it acts on what happened, never on what a script says happened.

use std::io::{self, Read};

use lunge_host::{ErrorCode, Files, Host, MemoryFiles, json};

use crate::support::{assert_clean, assert_says, files, hook, limits, load, number, only_error, pair, pair_scene, run};

/// Panics inside whichever binding asks for `trap.lua`.
struct Trapped(MemoryFiles);

impl Files for Trapped {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        assert!(path != "trap.lua", "the archive is broken");
        self.0.open(path)
    }
}

#[test]
fn a_panic_in_a_binding_ends_the_run_whatever_catches_it() {
    for name in ["update", "run"] {
        let script = hook(name, "if ctx.tick == 0 then ctx:waitTicks(1) end pcall(require, './trap') ctx.state.on = 1");
        let mut host = load(Host::builder().files(Trapped(files(&script))), &pair_scene());
        let start = host.snapshot();
        assert_eq!(host.tick().unwrap_err().code(), ErrorCode::Internal);
        assert_says(only_error(&mut host), &["the run ends", "the archive is broken"]);
        assert_eq!(host.tick().unwrap_err().code(), ErrorCode::Internal);
        assert!(host.value("subject.state.on").is_err() && host.value("healthy.state.ticks").is_err());
        if let Ok(start) = start {
            host.restore(&start).unwrap();
            host.spawn(&json!({ "script": "healthy.lua" })).unwrap();
            assert_clean(&mut host);
        }
    }
}

#[test]
fn a_script_cannot_forge_the_hosts_codes() {
    for word in ["script.memory", "host.internal", "script.budget", "script.syntax"] {
        let mut host = pair(&hook("update", &format!("ctx.state.kept = 5 error('{word}: x')")), &[]);
        run(&mut host, 1);
        let error = only_error(&mut host);
        assert_eq!((error.code, error.message), (ErrorCode::Script, format!("{word}: x")));
        assert_eq!(number(&mut host, "subject.state.kept"), 5.0);
    }
}

#[test]
fn a_code_survives_being_caught_and_thrown_again() {
    let body = "local e = ctx.world:spawn({}) e:destroy() error(select(2, pcall(e.teleport, e, vector.zero)))";
    assert_eq!(only_error(&mut pair(&hook("init", body), &[])).code, ErrorCode::EntityGone);
    assert_eq!(only_error(&mut pair(&hook("init", "error('RangeError: no')"), &[])).code, ErrorCode::Range);
}

#[test]
fn saying_stack_overflow_is_no_runaway() {
    let script =
        hook("update", "if ctx.entity.name ~= 'last' then error('stack overflow') end ctx.state.at = ctx.tick");
    let entities = ["a", "b", "c", "last"].map(|name| json!({ "name": name, "script": "subject.lua" }));
    let mut host = load(Host::builder().files(files(&script)), &json!({ "entities": entities }));
    run(&mut host, 3);
    assert_eq!(number(&mut host, "last.state.at"), 3.0);
}

#[test]
fn only_a_nil_equals_null() {
    let expect = ["subject.state.absent", "nobody.state.x", "subject.x is nil"]
        .map(|path| json!({ "value": path, "equals": null }));
    let scene = json!({ "entities": pair_scene()["entities"], "expect": expect });
    let checks = load(Host::builder().files(files(&hook("init", ""))), &scene).checks();
    assert_eq!((checks.passed, checks.failed_count), (1, 2));
}

#[test]
fn a_module_that_cannot_be_read_is_not_passed_over() {
    let files = files(&hook("init", "require('./cannot find')")).with("cannot find.lua", "x".repeat(2000));
    let builder =
        Host::builder().files(files.with("cannot find.luau", "return 1")).limits(limits(&[("script-size", 1000)]));
    assert_says(only_error(&mut load(builder, &pair_scene())), &["cannot find.lua is too large"]);
}

#[test]
fn a_coroutine_that_loads_a_script_still_pays_for_its_own_memory() {
    let script = "local hoard = {}
        return { run = function(ctx)
            ctx.world:spawn({ name = 'guest', script = 'healthy.lua' })
            while true do table.insert(hoard, buffer.create(100000)) ctx:waitTicks(1) end
        end }";
    let builder = Host::builder().files(files(script)).limits(limits(&[("memory", 4 << 20)]));
    let mut host = load(builder, &json!({ "entities": [{ "name": "subject", "script": "subject.lua" }] }));
    run(&mut host, 80);
    let error = only_error(&mut host);
    assert_eq!((error.code, &*error.entity_path), (ErrorCode::ScriptMemory, "subject"));
    assert_eq!(number(&mut host, "guest.state.ticks"), 80.0);
}

#[test]
fn a_directive_does_not_move_an_errors_line() {
    let script =
        "--!optimize 2\nlocal function check() error('bad', 2) end\nreturn { init = function()\ncheck()\nend }";
    assert_eq!(only_error(&mut pair(script, &[])).line, Some(4));
}
