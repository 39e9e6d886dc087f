//! The pinned hashes, which guard against any change in what is simulated, and the build id that stands for them.

use std::fs;

use crate::fixtures::fixtures;
use crate::support::{command, finish, repository};

const PINS: &str = "crates/cli/tests/hashes.txt";
const BUILD_ID: &str = "crates/host/build-id.txt";
pub const LIBRARIES: &str = "crates/cli/tests/scenes/portable/libraries.json";

/// Each scene with its `fullHash` at the last tick.
pub fn pins() -> Vec<(String, String)> {
    let pin = |line: &str| line.split_once("  ").map(|(hash, scene)| (scene.into(), hash.into())).unwrap();
    fs::read_to_string(repository().join(PINS)).unwrap().lines().map(pin).collect()
}

fn listed(options: &str) -> String {
    let scenes = fixtures().into_iter().map(|scene| scene.to_string_lossy().replace('\\', "/"));
    let line = |scene: String| {
        let result = finish(&mut command(&repository(), &format!("run {scene} --json {options}"))).json();
        format!("{}  {scene}\n", result["fullHash"].as_str().unwrap())
    };
    scenes.chain([LIBRARIES.into()]).map(line).collect()
}

#[test]
fn the_pinned_hashes_hold() {
    let (native, root) = (listed(""), repository());
    let id = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(native.as_bytes()));
    if std::env::var_os("LUNGE_PIN").is_some() {
        fs::write(root.join(PINS), &native).unwrap();
        return fs::write(root.join(BUILD_ID), id + "\n").unwrap();
    }
    let pinned = fs::read_to_string(root.join(PINS)).unwrap().replace('\r', "");
    assert_eq!(native, pinned, "if the change is intended, run: LUNGE_PIN=1 cargo test --workspace pinned_hashes");
    assert_eq!(listed("--no-native"), pinned, "interpreted");
    if cfg!(feature = "parallel") {
        assert_eq!(listed("--threads 2"), pinned, "on two threads");
    }
    assert_eq!(lunge_host::BUILD_ID, id);
    finish(&mut command(&root, "--version")).exits(0).says(&id);
}

#[test]
#[cfg(target_env = "gnu")]
fn a_processor_without_fused_operations_agrees() {
    let mut plain = command(&repository(), &format!("run {LIBRARIES} --json"));
    plain.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2");
    assert!(pins().contains(&(LIBRARIES.into(), finish(&mut plain).json()["fullHash"].as_str().unwrap().into())));
}

/// Rounds each result the wrong way, which a system's maths library is free to do.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const OTHER_MATHS: &str = r#"
#include <math.h>
#define WRONG(type, next) (type) exact == exact ? exact : next((type) exact, exact > (type) exact ? INFINITY : -INFINITY)
static float wrongf(long double exact) { return WRONG(float, nextafterf); }
static double wrong(long double exact) { return WRONG(double, nextafter); }
#define ONE(f) float f##f(float x) { return wrongf(f##l(x)); } double f(double x) { return wrong(f##l(x)); }
#define TWO(f) float f##f(float x, float y) { return wrongf(f##l(x, y)); } double f(double x, double y) { return wrong(f##l(x, y)); }
ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh) ONE(cbrt)
ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) TWO(pow) TWO(atan2) TWO(hypot)
void sincosf(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
void sincos(double x, double *s, double *c) { *s = sin(x), *c = cos(x); }
"#;

/// Rapier and parry call the system's here and there, whatever their features say.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_system_with_other_maths_agrees() {
    let (project, root) = (crate::support::Project::empty(), repository());
    project.write("maths.c", OTHER_MATHS);
    let mut compile = std::process::Command::new("cc");
    finish(compile.args("-shared -fPIC -fno-builtin maths.c -o maths.so -lm".split(' ')).current_dir(project.path("")))
        .exits(0);
    let hash = |scene: &str, library: &std::path::Path| {
        let ran = finish(command(&root, &format!("run {scene} --json")).env("LD_PRELOAD", library));
        assert!(!ran.stderr.contains("LD_PRELOAD"), "{}", ran.stderr);
        ran.json()["fullHash"].as_str().unwrap().to_owned()
    };
    let split = "crates/cli/tests/scenes/parts/hulls.json";
    for (scene, usual) in pins().into_iter().chain([(split.into(), hash(split, "".as_ref()))]) {
        assert_eq!(hash(&scene, &project.path("maths.so")), usual, "{scene}");
    }
}
