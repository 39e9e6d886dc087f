//! A scene running live. Everything here happens on the scene's thread, between ticks.

mod checkpoints;
mod control;
mod history;
mod reload;
mod watcher;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lunge_host::{Builder, EntityId, Host, Json, Result, json};

use crate::record::{Mark, MarkKind};
use crate::{News, Transcript};
use checkpoints::Checkpoints;
pub(crate) use control::Control;
use control::Edits;
use history::History;
pub(crate) use history::{Cursor, Update};
use reload::{Broken, Target};
use watcher::Watcher;

/// Work that a client's thread hands to the scene's.
pub(crate) type Job = Box<dyn FnOnce(&mut Session) + Send>;

/// What a restart replaces.
struct Run {
    host: Host,
    transcript: Transcript,
    history: History,
    checkpoints: Checkpoints,
    edits: Edits,
    /// Why it cannot tick any more.
    ended: Option<String>,
}

impl Run {
    fn load(builder: &Builder, scene: &Path, watch: &[String]) -> Result<Self> {
        let mut host = builder.load(scene)?;
        let (transcript, history) = (Transcript::new(host.limits()), History::new(&mut host, watch));
        Ok(Self {
            host,
            transcript,
            history,
            checkpoints: Checkpoints::default(),
            edits: Edits::default(),
            ended: None,
        })
    }
}

pub(crate) struct Session {
    builder: Builder,
    scene: PathBuf,
    title: String,
    watch: Vec<String>,
    run: Run,
    /// Changes whenever the past that pages hold stops being true.
    epoch: u64,
    paused: bool,
    watcher: Watcher,
    broken: BTreeMap<Target, Broken>,
    news: Vec<News>,
}

impl Session {
    pub fn load(builder: Builder, scene: &Path, watch: &[String]) -> Result<Self> {
        let started = SystemTime::now();
        let mut session = Self {
            run: Run::load(&builder, scene, watch)?,
            builder,
            scene: scene.into(),
            title: scene.file_name().unwrap_or_default().to_string_lossy().into(),
            watch: watch.into(),
            // From the clock, so that a page left open cannot take a new server for the old one.
            epoch: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as u64),
            paused: false,
            watcher: Watcher::default(),
            broken: BTreeMap::new(),
            news: Vec::new(),
        };
        session.watcher.adopt(&session.run.host, started);
        session.record();
        Ok(session)
    }

    fn restart(&mut self) -> Result<()> {
        self.run = Run::load(&self.builder, &self.scene, &self.watch)?;
        self.epoch += 1;
        self.broken.clear();
        self.record();
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        !self.paused && self.run.ended.is_none()
    }

    pub fn tick_length(&self) -> Duration {
        Duration::from_secs_f64(self.run.host.dt())
    }

    pub fn tick(&mut self) {
        self.run.ended = self.run.host.tick().err().map(|error| format!("The run has ended. {error}"));
        self.record();
    }

    fn record(&mut self) {
        self.collect();
        let Run { host, history, checkpoints, edits, ended, .. } = &mut self.run;
        history.capture(host, self.paused);
        if ended.is_none() {
            checkpoints.capture(host, edits.count, history.first_tick());
        }
    }

    fn collect(&mut self) {
        let news = self.run.transcript.collect(&mut self.run.host);
        self.run.history.marks.add_news(&news);
        self.run.history.marks.add_failures(&news.failures);
        if news.logs.len() + news.errors.len() + news.events.len() + news.failures.len() > 0 {
            self.news.push(news);
        }
    }

    /// Tells both the timeline and the terminal.
    fn announce(&mut self, kind: MarkKind, text: String) {
        self.run.history.marks.add(Mark { tick: self.run.host.current_tick(), kind, entity: "", text: &text });
        let mut news = News::default();
        news.notices.push(text);
        self.news.push(news);
    }

    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    pub fn state(&mut self) -> Json {
        let mut state = self.run.transcript.summary(&mut self.run.host);
        if let Some(errors) = state["errors"].as_array_mut() {
            errors.extend(self.broken.values().map(Broken::as_error));
        }
        state
    }

    pub fn perf(&mut self) -> Json {
        json!(self.run.host.perf())
    }

    pub fn inspect(&mut self, id: EntityId) -> Option<Json> {
        let host = &mut self.run.host;
        let entity = host.world().entity(id).filter(|entity| entity.is_alive())?;
        let (path, script, has_body) = (entity.path(), entity.script().map(String::from), entity.body_kind().is_some());
        let (mass, state) = (has_body.then(|| host.body(id).mass()), script.is_some().then(|| host.shown_state(id)));
        let props = host.declared_props(id);
        Some(json!({ "id": id.raw(), "path": path, "script": script, "mass": mass, "state": state, "props": props }))
    }

    pub fn update(&self, cursor: Option<Cursor>) -> Update {
        let cursor = cursor.filter(|cursor| cursor.epoch == self.epoch);
        let mut update = self.run.history.update(cursor, &self.title, self.run.host.dt().recip());
        let problems = self.broken.values().map(Broken::text).chain(self.run.ended.clone());
        update.status["epoch"] = self.epoch.into();
        update.status["paused"] = (!self.is_running()).into();
        update.status["problem"] = problems.reduce(|all, next| all + "\n\n" + &next).into();
        update.status["rewindFrom"] = self.run.checkpoints.first_tick().into();
        update
    }
}
