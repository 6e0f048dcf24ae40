//! Stamps events with the lab's one clock, writes them down, and wakes whoever waits on them.

use std::{
    fs::File,
    io::Write,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Event, Timeline};
use crate::{progress::Progress, report::seconds};

/// Beyond this, only stages are still written: a guest can complain without end.
const FILE_LIMIT: u64 = 32 << 20;

#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    began: Instant,
    file: File,
    timeline: watch::Sender<Timeline>,
    progress: Progress,
    breakdown: OnceLock<String>,
    broken: CancellationToken,
}

#[derive(Serialize)]
struct Line<'a> {
    at_s: f64,
    #[serde(flatten)]
    event: &'a Event,
}

impl Journal {
    pub fn create(evidence: &Path, progress: Progress) -> Result<Journal> {
        let path = evidence.join("observations.jsonl");
        Ok(Journal(Arc::new(Shared {
            began: Instant::now(),
            file: File::create(&path)
                .with_context(|| format!("cannot write {}", path.display()))?,
            timeline: watch::Sender::default(),
            progress,
            breakdown: OnceLock::new(),
            broken: CancellationToken::new(),
        })))
    }

    pub fn now(&self) -> Duration {
        self.0.began.elapsed()
    }

    pub fn record(&self, event: Event) {
        self.0.timeline.send_if_modified(|timeline| {
            let at = self.now();
            let is_news = timeline.add(at, &event);
            if is_news {
                self.announce(timeline, &event);
                if let Err(error) = self.write(at, &event) {
                    self.break_down(error.context("cannot write the observations"));
                }
            }
            is_news
        });
    }

    pub fn read<T>(&self, look: impl FnOnce(&Timeline) -> T) -> T {
        look(&self.0.timeline.borrow())
    }

    /// Waits until `look` finds what it is after.
    pub async fn until<T>(&self, mut look: impl FnMut(&Timeline) -> Option<T>) -> T {
        let mut changes = self.0.timeline.subscribe();
        loop {
            if let Some(found) = self.read(&mut look) {
                return found;
            }
            // It cannot fail while `self` holds the sender.
            drop(changes.changed().await);
        }
    }

    /// Says that the lab itself has failed, so that no verdict can rest on it. The first wins.
    pub fn break_down(&self, error: anyhow::Error) {
        self.0.breakdown.get_or_init(|| format!("{error:#}"));
        self.0.broken.cancel();
    }

    pub async fn breakdown(&self) -> anyhow::Error {
        self.0.broken.cancelled().await;
        anyhow!(self.0.breakdown.get().cloned().unwrap_or_default())
    }

    fn write(&self, at: Duration, event: &Event) -> Result<()> {
        let repeats = matches!(event, Event::Complained { .. } | Event::Refused { .. });
        if repeats && self.0.file.metadata()?.len() > FILE_LIMIT {
            return Ok(());
        }
        let line = serde_json::to_string(&Line {
            at_s: seconds(at),
            event,
        })? + "\n";
        Ok((&self.0.file).write_all(line.as_bytes())?)
    }

    fn announce(&self, timeline: &Timeline, event: &Event) {
        if let Event::Reached { node, stage, .. } = event
            && let Some(at) = timeline.boot(*node).and_then(|boot| boot.stages.get(stage))
        {
            self.0
                .progress
                .say(format!("    {node} {:6.1} s  {stage}", at.as_secs_f64()));
        }
    }
}
