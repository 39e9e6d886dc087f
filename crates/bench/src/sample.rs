//! What one run measures, and the clocks and counters that measure it.

use std::alloc::System;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::Result;

/// Luau allocates through Rust's allocator, so this also counts the pages that scripts take.
#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// A position, and a rotation as `[x, y, z, w]`.
pub type Placement = ([f32; 3], [f32; 4]);

/// One run, as every engine prints it. Times are in milliseconds, and means over its ticks.
#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    pub ms_per_tick: f64,
    pub physics_ms: f64,
    pub script_ms: f64,
    pub outcome: f64,
    /// Bodies that ended under the terrain. Peers with no terrain leave this out.
    #[serde(default)]
    pub under_ground: usize,
    /// Ragdolls only: where each body ended, from which its joints are judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub poses: Vec<Placement>,
    /// Peers leave this out.
    #[serde(default)]
    pub detail: Detail,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Detail {
    pub load_ms: f64,
    pub median_ms: f64,
    pub p99_ms: f64,
    /// Over the second half of the run, when buffers have reached their size.
    pub allocations_per_tick: f64,
    /// The most that the process had resident, where the system tells.
    pub peak_mib: Option<f64>,
}

impl Sample {
    /// Times `ticks` calls of `tick`. The split and the outcome are left to the caller.
    pub fn measure(ticks: usize, load_ms: f64, mut tick: impl FnMut() -> Result<()>) -> Result<Self> {
        if ticks == 0 {
            return Err("a run needs at least one tick".into());
        }
        let mut times = Vec::with_capacity(ticks);
        let mut allocations_halfway = 0;
        for index in 0..ticks {
            if index == ticks / 2 {
                allocations_halfway = allocations();
            }
            let (result, ms) = timed(&mut tick);
            result?;
            times.push(ms);
        }
        let allocations_per_tick = (allocations() - allocations_halfway) as f64 / ticks.div_ceil(2) as f64;
        times.sort_by(f64::total_cmp);
        let (median_ms, p99_ms) = (times[ticks / 2], times[(ticks * 99).div_ceil(100) - 1]);
        let detail = Detail { load_ms, median_ms, p99_ms, allocations_per_tick, peak_mib: peak_mib() };
        Ok(Self { ms_per_tick: times.iter().sum::<f64>() / ticks as f64, detail, ..Self::default() })
    }
}

/// What `work` returns, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1000.0)
}

/// The median of `figure` over some runs, of which there is at least one.
pub fn median<T>(runs: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    let mut values: Vec<f64> = runs.iter().map(figure).collect();
    values.sort_by(f64::total_cmp);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

/// The bytes that are allocated and not yet freed.
pub fn heap_bytes() -> f64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

fn allocations() -> usize {
    let stats = ALLOCATOR.stats();
    stats.allocations + stats.reallocations
}

fn peak_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}
