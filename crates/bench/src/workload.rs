//! The five workloads, which each engine builds from the same figures. See `README.md`.

use clap::{Args, ValueEnum};

use crate::{Result, ragdolls, terrain};

/// The length of a run, which the peers' drivers also use.
pub const TICKS: usize = 300;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// 10,000 quadcopters: the cost of calls into the host.
    Swarm,
    /// 2,000 balls in contact: the cost of the step.
    Crowd,
    /// 2,000 plates on four rays each: the cost of queries.
    Probes,
    /// 1,000 bodies of four shapes tumbling over a mesh: the cost of a real level.
    Rubble,
    /// 100 ragdolls of 11 bodies falling into a heap: the cost of joints with limits.
    Ragdolls,
}

pub enum Ground {
    /// A box 200 m square, with its top at y = 0.
    Floor,
    /// The mesh of [`terrain`].
    Terrain,
}

pub enum Form {
    /// Full extents in metres.
    Box([f32; 3]),
    /// The radius in metres.
    Sphere(f32),
    /// In metres; the height is from end to end, along Y.
    Capsule { radius: f32, height: f32 },
    /// The convex shape around these points.
    Hull(Vec<[f32; 3]>),
}

impl Workload {
    pub fn name(self) -> &'static str {
        match self {
            Self::Swarm => "swarm",
            Self::Crowd => "crowd",
            Self::Probes => "probes",
            Self::Rubble => "rubble",
            Self::Ragdolls => "ragdolls",
        }
    }

    pub fn bodies(self) -> usize {
        match self {
            Self::Swarm => 10_000,
            Self::Crowd | Self::Probes => 2_000,
            Self::Rubble => 1_000,
            Self::Ragdolls => 100 * ragdolls::BONES,
        }
    }

    pub fn ground(self) -> Option<Ground> {
        match self {
            Self::Swarm => None,
            Self::Crowd | Self::Probes | Self::Ragdolls => Some(Ground::Floor),
            Self::Rubble => Some(Ground::Terrain),
        }
    }

    /// The forms that the bodies take in turn. A ragdoll's are in its prefab.
    pub fn forms(self) -> Vec<Form> {
        match self {
            Self::Swarm => vec![Form::Box([0.6, 0.1, 0.6])],
            Self::Crowd => vec![Form::Sphere(0.25)],
            Self::Probes => vec![Form::Box([1.0, 0.2, 1.0])],
            Self::Ragdolls => Vec::new(),
            Self::Rubble => {
                let spiral = |k: f32| [0.45 * (2.4 * k).cos(), 0.06 * k - 0.33, 0.45 * (2.4 * k).sin()];
                vec![
                    Form::Sphere(0.4),
                    Form::Box([0.8, 0.5, 0.6]),
                    Form::Capsule { radius: 0.25, height: 1.1 },
                    Form::Hull((0..12_u8).map(f32::from).map(spiral).collect()),
                ]
            }
        }
    }

    /// Each body's mass in kilograms, or a whole ragdoll's.
    pub fn mass(self) -> f32 {
        match self {
            Self::Swarm => 1.2,
            Self::Crowd => 1.0,
            Self::Probes | Self::Rubble => 10.0,
            Self::Ragdolls => 72.0,
        }
    }

    /// Where a body, or a whole ragdoll, starts.
    pub fn place(self, index: usize) -> [f32; 3] {
        let (columns, gap, [x, y, z]) = match self {
            Self::Swarm => (100, 3.0, [0.0, 10.0, 0.0]),
            Self::Crowd => (50, 0.6, [-14.7, 0.25, -11.7]),
            Self::Probes => (50, 3.0, [-73.5, 1.0, -58.5]),
            Self::Rubble => (40, 1.5, [-29.3, 4.0, -18.1]),
            Self::Ragdolls => return ragdolls::place(index),
        };
        [x + gap * (index % columns) as f32, y, z + gap * (index / columns) as f32]
    }

    /// The mean height of the bodies or, for the crowd and rubble, their mean distance from the Y axis.
    pub fn outcome(self, positions: &[[f32; 3]]) -> f64 {
        let measure = |&[x, y, z]: &[f32; 3]| match self {
            Self::Swarm | Self::Probes | Self::Ragdolls => f64::from(y),
            Self::Crowd | Self::Rubble => f64::from(x.hypot(z)),
        };
        positions.iter().map(measure).sum::<f64>() / positions.len() as f64
    }

    /// How many bodies have fallen through the terrain, or been pressed into the floor by the heap.
    pub fn under_ground(self, positions: &[[f32; 3]]) -> usize {
        match self.ground() {
            Some(Ground::Terrain) => positions.iter().filter(|&&position| terrain::is_under(position)).count(),
            Some(Ground::Floor) if self == Self::Ragdolls => positions.iter().filter(|[_, y, _]| *y < 0.0).count(),
            Some(Ground::Floor) | None => 0,
        }
    }

    /// Refuses an outcome that shows that an engine did other work than was asked.
    pub fn check(self, engine: &str, outcome: f64) -> Result<()> {
        let (wanted, within) = match self {
            Self::Swarm => (10.0, 0.01),
            // Engines differ by a few percent in how tightly a rolling crowd packs.
            Self::Crowd => (8.45, 0.45),
            Self::Probes => (0.858, 0.01),
            Self::Rubble => (12.4, 1.24),
            // No two heaps are alike. Ragdolls that passed through each other would lie at 0.1 m.
            Self::Ragdolls => (0.4, 0.15),
        };
        if (outcome - wanted).abs() <= within {
            return Ok(());
        }
        Err(format!("{engine} ended {} at {outcome:.4}, not {wanted} ± {within}", self.name()).into())
    }
}

/// One run of a workload in Lunge or plain Rust.
#[derive(Args, Clone, Copy)]
pub struct Trial {
    pub workload: Workload,
    /// Replaces the workload's own number of bodies.
    #[arg(long)]
    pub bodies: Option<usize>,
    #[arg(long, default_value_t = TICKS)]
    pub ticks: usize,
    #[arg(long, default_value_t = 1)]
    pub threads: usize,
    /// Lunge's swarm only: writes vectors as tables.
    #[arg(long)]
    pub tables: bool,
    /// Lunge only: turns native code generation off.
    #[arg(long)]
    pub interpreted: bool,
}

impl Trial {
    pub fn of(workload: Workload) -> Self {
        Self { workload, bodies: None, ticks: TICKS, threads: 1, tables: false, interpreted: false }
    }

    pub fn bodies(&self) -> usize {
        self.bodies.unwrap_or(self.workload.bodies())
    }

    /// The command line that parses back to this trial.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![
            self.workload.name().into(),
            format!("--bodies={}", self.bodies()),
            format!("--ticks={}", self.ticks),
            format!("--threads={}", self.threads),
        ];
        arguments.extend(self.tables.then(|| "--tables".into()));
        arguments.extend(self.interpreted.then(|| "--interpreted".into()));
        arguments
    }
}
