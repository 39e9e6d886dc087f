//! The scenes of this repository, found by folder.

use std::path::PathBuf;

use lunge_host::tools::is_scene_file;

use crate::support::{Finished, command, files_under, finish, repository};

fn lunge(line: &str) -> Finished {
    finish(&mut command(&repository(), line)).exits(0)
}

pub fn fixtures() -> Vec<PathBuf> {
    let scenes: Vec<_> = files_under("fixtures", "json").into_iter().filter(|path| is_scene_file(path)).collect();
    assert!(!scenes.is_empty());
    scenes.iter().map(|scene| scene.strip_prefix(repository()).unwrap().into()).collect()
}

/// Whether the checks hold is another test's question.
fn hash(scene: &std::path::Path, options: &str) -> serde_json::Value {
    finish(&mut command(&repository(), &format!("run {} --json {options}", scene.display()))).json()["hash"].take()
}

#[test]
fn every_fixture_passes_its_checks() {
    lunge("test fixtures");
}

#[test]
fn the_pinball_stays_on_its_table_whatever_the_seed() {
    for seed in 1..=8 {
        let line = format!("run fixtures/pinball.json --seed {seed} --ticks 3600 --json");
        let report = finish(&mut command(&repository(), &line)).json();
        assert_eq!((report["tick"].as_u64(), report["errors"].as_array().map(Vec::len)), (Some(3600), Some(0)));
        // It is luck whether both flippers get a shot within a minute.
        match report["checks"]["failed"].as_array().unwrap().as_slice() {
            [] => {}
            [idle] if idle["value"].as_str().is_some_and(|value| value.ends_with(".shots")) => {}
            failed => panic!("seed {seed}: {failed:?}"),
        }
    }
}

#[test]
fn every_test_scene_passes_its_checks() {
    lunge("test crates/cli/tests/scenes");
}

#[test]
fn every_fixture_and_script_is_valid() {
    lunge("check fixtures scripts");
}

#[test]
fn every_fixture_repeats_and_survives_rollback() {
    for scene in fixtures() {
        lunge(&format!("verify {} --rollbacks 12", scene.display())).omits("warning");
    }
}

#[test]
fn ten_processes_give_one_hash() {
    for scene in ["fixtures/hover.json", "fixtures/saves/v1.json"] {
        let hashes: Vec<_> = (0..10).map(|_| hash(scene.as_ref(), "")).collect();
        assert!(hashes.iter().all(|hash| hash.is_string() && *hash == hashes[0]), "{scene}: {hashes:?}");
    }
}
