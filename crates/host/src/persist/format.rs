//! The host's part of save format 2.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use lunge_luau::{Abort, Frame, SavedImage, Thrown, Trust};
use lunge_scene::{EntityDesc, Meta, Node, Placed};
use lunge_world::{Stored, stored};
use serde::{Deserialize, Serialize};

use super::state::{KeptBehaviours, Provenance, Schedule, ScriptState};
use crate::checks::SavedTally;
use crate::runtime::behaviours::{Behaviour, Props, Record, Status};
use crate::runtime::origins::{Layout, Origins};
use crate::schedule::mail::SavedMessage;
use crate::schedule::tasks::{Task, TaskName, Wait};
use crate::schedule::timers::{Action, Timer};
use crate::schedule::topics::Topics;
use crate::scripts::props::{DeclaredProps, declare};
use crate::scripts::{Answers, Code, Edition, HOOKS, MOST_RUNAWAYS, Module, Script};
use crate::value::held::Root;
use crate::{EntityId, ErrorCode, Limits};

/// Declares an enum of the save format whose variants are the runtime's, each with at most one value.
macro_rules! stored_enum {
    (enum $name:ident for $runtime:ty { $($variant:ident $(($value:ident: $type:ty))?,)+ }) => {
        #[derive(Serialize, Deserialize)]
        enum $name {
            $($variant $(($type))?,)+
        }

        impl Stored<$runtime> for $name {
            fn store(value: &$runtime) -> Self {
                type Runtime = $runtime;
                match value {
                    $(Runtime::$variant $(($value))? => Self::$variant $((Stored::store($value)))?,)+
                }
            }

            fn restore(self) -> $runtime {
                type Runtime = $runtime;
                match self {
                    $(Self::$variant $(($value))? => Runtime::$variant $(($value.restore()))?,)+
                }
            }
        }
    };
}

#[derive(Default, Serialize, Deserialize)]
pub(super) enum SavedStatus {
    #[default]
    Unborn,
    Running,
    StoppedUnborn,
    Stopped,
}

impl Stored<Status> for SavedStatus {
    fn store(status: &Status) -> Self {
        match status {
            Status::AwaitingInit => Self::Unborn,
            Status::Running => Self::Running,
            Status::StoppedBeforeInit => Self::StoppedUnborn,
            Status::Stopped => Self::Stopped,
        }
    }

    fn restore(self) -> Status {
        match self {
            Self::Unborn => Status::AwaitingInit,
            Self::Running => Status::Running,
            Self::StoppedUnborn => Status::StoppedBeforeInit,
            Self::Stopped => Status::Stopped,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedRecord {
    status: SavedStatus,
    given: Node,
    props: Node,
    random: u64,
    seed: u64,
    spawns: u64,
    watched: bool,
    hits_watched: bool,
}

impl Stored<(Record, Props)> for SavedRecord {
    fn store(whole: &(Record, Props)) -> Self {
        let (Record { status, random, seed, spawns, watched, hits_watched }, Props { given, fitted }) = whole.clone();
        let (status, random) = (Stored::store(&status), Stored::store(&random));
        Self { status, given, props: fitted, random, seed, spawns, watched, hits_watched }
    }

    fn restore(self) -> (Record, Props) {
        let Self { status, given, props, random, seed, spawns, watched, hits_watched } = self;
        let (status, random) = (status.restore(), random.restore());
        (Record { status, random, seed, spawns, watched, hits_watched }, Props { given, fitted: props })
    }
}

#[derive(Serialize, Deserialize)]
struct SavedBehaviour {
    script: Option<usize>,
    record: SavedRecord,
    props: Option<Root>,
    state: Option<Root>,
}

impl Stored<KeptBehaviours> for Vec<(EntityId, SavedBehaviour)> {
    fn store(kept: &KeptBehaviours) -> Self {
        let saved = |&(id, Behaviour { script, record, props, state }): &(EntityId, Behaviour<Root>)| {
            (id, SavedBehaviour { script, record: Stored::store(&(record, kept.props[&id].clone())), props, state })
        };
        kept.all.iter().map(saved).collect()
    }

    fn restore(self) -> KeptBehaviours {
        let parts = self.into_iter().map(|(id, SavedBehaviour { script, record, props: table, state })| {
            let (record, props) = record.restore();
            ((id, Behaviour { script, record, props: table, state }), (id, props))
        });
        let (all, props) = parts.unzip();
        KeptBehaviours { all, props: Arc::new(props) }
    }
}

stored_enum! {
    enum SavedAction for Action<Root> {
        Named(name: Arc<str>),
        Function(function: Root),
    }
}

stored! {
    struct SavedTimer for Timer<Root> {
        due: u64,
        period: Option<u64>,
        action: SavedAction,
        data: Option<Root>,
    }
}

stored_enum! {
    enum SavedTaskName for TaskName {
        Run,
        Test,
        Started(id: u64),
    }
}

stored! {
    struct SavedWait for Wait<Root> {
        until: u64,
        condition: Option<Root>,
    }
}

stored! {
    struct SavedTask for Task<Root> {
        order: u64,
        thread: Root,
        wait: SavedWait,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_from_test: bool,
    }
}

#[derive(Serialize, Deserialize)]
struct SavedTopics(Vec<(EntityId, Arc<str>)>);

impl Stored<Arc<Topics>> for SavedTopics {
    fn store(topics: &Arc<Topics>) -> Self {
        Self(topics.subscriptions().iter().cloned().collect())
    }

    fn restore(self) -> Arc<Topics> {
        let mut topics = Topics::default();
        for (id, topic) in self.0 {
            topics.subscribe(id, &topic);
        }
        Arc::new(topics)
    }
}

#[derive(Serialize, Deserialize)]
struct SavedEdition {
    source: Arc<str>,
    answers: Arc<Answers>,
}

impl Stored<Edition> for SavedEdition {
    fn store(Edition { digest: _, source, answers }: &Edition) -> Self {
        Self { source: source.clone(), answers: answers.clone() }
    }

    fn restore(self) -> Edition {
        Edition { digest: lunge_luau::Code::digest_of(&self.source), source: self.source, answers: self.answers }
    }
}

/// By name, so that there may be more of them.
#[derive(Serialize, Deserialize)]
struct SavedHooks(BTreeMap<String, Root>);

impl Stored<[Option<Root>; HOOKS.len()]> for SavedHooks {
    fn store(hooks: &[Option<Root>; HOOKS.len()]) -> Self {
        Self(HOOKS.iter().zip(hooks).filter_map(|((name, ..), hook)| Some(((*name).into(), (*hook)?))).collect())
    }

    fn restore(self) -> [Option<Root>; HOOKS.len()] {
        std::array::from_fn(|hook| self.0.get(HOOKS[hook].0).copied())
    }
}

#[derive(Serialize, Deserialize)]
struct SavedProps(Option<Node>);

impl Stored<Option<Arc<DeclaredProps>>> for SavedProps {
    fn store(props: &Option<Arc<DeclaredProps>>) -> Self {
        Self(props.as_ref().map(|props| props.table.clone()))
    }

    fn restore(self) -> Option<Arc<DeclaredProps>> {
        declare(&self.0?).ok().map(Arc::new)
    }
}

stored_enum! {
    enum SavedAbort for Abort {
        Budget,
        Clock,
        Memory,
    }
}

stored! {
    struct SavedFrame for Frame {
        file: String,
        line: u32,
        function: Option<String>,
    }
}

#[derive(Serialize, Deserialize)]
struct SavedThrown {
    text: String,
    frames: Vec<SavedFrame>,
    abort: Option<SavedAbort>,
    codes: Vec<ErrorCode>,
    overflowed: bool,
}

impl Stored<Box<Thrown>> for SavedThrown {
    fn store(thrown: &Box<Thrown>) -> Self {
        let Thrown { text, frames, abort, codes, overflowed } = &**thrown;
        let codes = codes.iter().filter_map(|code| ErrorCode::parse(code)).collect();
        Self {
            text: text.clone(),
            frames: Stored::store(frames),
            abort: Stored::store(abort),
            codes,
            overflowed: *overflowed,
        }
    }

    fn restore(self) -> Box<Thrown> {
        let Self { text, frames, abort, codes, overflowed } = self;
        let codes = codes.into_iter().map(ErrorCode::as_str).collect();
        Box::new(Thrown { text, frames: frames.restore(), abort: abort.restore(), codes, overflowed })
    }
}

stored! {
    struct SavedCode for Code<Root> {
        edition: SavedEdition,
        table: Option<Root>,
        globals: Option<Root>,
        hooks: SavedHooks,
        props: SavedProps,
        thrown: Option<SavedThrown>,
    }
}

stored! {
    struct SavedModule for Module<Root> {
        edition: SavedEdition,
        name: Arc<str>,
        value: Root,
        globals: Root,
    }
}

stored! {
    struct SavedScript for Script<Root> {
        path: String,
        name: String,
        code: Option<SavedCode>,
        module: Option<SavedModule>,
        required_by: Vec<usize>,
        runaways: u32,
    }
}

stored! {
    pub(super) struct SavedSchedule for Schedule {
        tick: u64,
        game_spawns: u64,
        behaviours: Vec<(EntityId, SavedBehaviour)>,
        awaiting_init: Vec<EntityId>,
        awaiting_destroy: Vec<EntityId>,
        timers: Vec<((EntityId, u64), SavedTimer)>,
        last_timer: u64,
        tasks: Vec<((EntityId, SavedTaskName), SavedTask)>,
        last_task: u64,
        messages: Vec<SavedMessage>,
        topics: SavedTopics,
        inputs: BTreeMap<Arc<str>, Node>,
        input_table: Root,
        files: Vec<SavedScript>,
    }
}

stored! {
    struct SavedPlaced for Placed {
        parent: Option<usize>,
        desc: Arc<EntityDesc>,
    }
}

stored! {
    struct SavedLayout for Layout {
        path: String,
        placed: Vec<SavedPlaced>,
        ids: Vec<Option<EntityId>>,
    }
}

#[derive(Serialize, Deserialize)]
struct SavedProvenance {
    fingerprint: u64,
    scene_folder: String,
    meta: Meta,
    scene: SavedLayout,
    levels: BTreeMap<EntityId, SavedLayout>,
    digests: Arc<BTreeMap<String, u64>>,
}

impl Stored<Provenance> for SavedProvenance {
    fn store(Provenance { fingerprint, scene_folder, origins, digests, host: _ }: &Provenance) -> Self {
        let Origins { meta, scene, levels } = &**origins;
        Self {
            fingerprint: *fingerprint,
            scene_folder: scene_folder.clone(),
            meta: meta.clone(),
            scene: Stored::store(&**scene),
            levels: levels.iter().map(|(root, layout)| (*root, Stored::store(&**layout))).collect(),
            digests: digests.clone(),
        }
    }

    fn restore(self) -> Provenance {
        let Self { fingerprint, scene_folder, meta, scene, levels, digests } = self;
        let levels = levels.into_iter().map(|(root, layout)| (root, Arc::new(layout.restore()))).collect();
        let origins = Arc::new(Origins { meta, scene: Arc::new(scene.restore()), levels });
        Provenance { fingerprint, scene_folder, origins, digests, host: Weak::new() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedScripts {
    schedule: SavedSchedule,
    heap: SavedImage,
    checks: SavedTally,
    provenance: SavedProvenance,
    ended_coroutines: Option<usize>,
}

impl SavedScripts {
    pub fn of(ScriptState { schedule, heap, checks, provenance, ended_coroutines }: &ScriptState) -> Self {
        Self {
            schedule: Stored::store(schedule),
            heap: heap.to_saved(),
            checks: Stored::store(checks),
            provenance: Stored::store(provenance),
            ended_coroutines: *ended_coroutines,
        }
    }

    /// Checks every number that the host follows without asking.
    pub fn check(self, trust: Trust, limits: &Limits) -> Result<ScriptState, String> {
        let (heap, ended) = self.heap.to_image(trust, limits.script_size, limits.memory.saturating_mul(2))?;
        let ended_coroutines = (!heap.is_trusted()).then(|| ended.saturating_add(self.ended_coroutines.unwrap_or(0)));
        let (schedule, provenance): (Schedule, Provenance) = (self.schedule.restore(), self.provenance.restore());
        let Schedule { tick, game_spawns, last_timer, last_task, behaviours, files, .. } = &schedule;
        let counters = [*tick, *game_spawns, *last_timer, *last_task]
            .into_iter()
            .chain(behaviours.all.iter().map(|(_, own)| own.record.spawns));
        if counters.max() > Some(1 << 60) || files.iter().any(|script| script.runaways > MOST_RUNAWAYS << 20) {
            return Err("its counters are out of range".into());
        }
        let mut scripts = behaviours
            .all
            .iter()
            .filter_map(|(_, own)| own.script)
            .chain(files.iter().flat_map(|script| script.required_by.iter().copied()));
        if scripts.any(|script| script >= files.len()) {
            return Err("it refers to a script that is not there".into());
        }
        if files.iter().flat_map(Script::editions).any(|edition| edition.source.len() > limits.script_size) {
            return Err(format!("a script in it is too large: {}", limits.exceeded("script-size")));
        }
        let is_sound = |layout: &Arc<Layout>| {
            layout.ids.len() == layout.placed.len()
                && layout.placed.iter().enumerate().all(|(index, placed)| placed.parent < Some(index))
        };
        if !provenance.origins.levels.values().chain([&provenance.origins.scene]).all(is_sound) {
            return Err("its record of the scene is inconsistent".into());
        }
        Ok(ScriptState { schedule, heap, checks: self.checks.restore(), provenance, ended_coroutines })
    }
}
