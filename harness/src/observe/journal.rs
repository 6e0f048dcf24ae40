//! Stamps events with the lab's one clock, writes them down, and wakes whoever waits on them.

use std::{
    fs::File,
    io::Write,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Event, Timeline, recording};
use crate::{
    evidence::{Evidence, Redactor},
    progress::Progress,
    terms::NodeId,
};

/// The sizes of the file beyond which these are left out: a guest can cause them without end.
const COMPLAINTS_LIMIT: u64 = 32 << 20;
const REFUSALS_LIMIT: u64 = 48 << 20;

#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    began: Instant,
    file: File,
    redactor: Redactor,
    timeline: watch::Sender<Timeline>,
    progress: Progress,
    breakdown: OnceLock<String>,
    broken: CancellationToken,
}

impl Journal {
    pub fn create(evidence: &Evidence, progress: Progress) -> Result<Journal> {
        let path = evidence.folder.join(recording::FILE);
        Ok(Journal(Arc::new(Shared {
            began: Instant::now(),
            file: File::create(&path)
                .with_context(|| format!("cannot write {}", path.display()))?,
            redactor: evidence.redactor.clone(),
            timeline: watch::Sender::default(),
            progress,
            breakdown: OnceLock::new(),
            broken: CancellationToken::new(),
        })))
    }

    /// To the millisecond, as the recording has it.
    pub fn now(&self) -> Duration {
        Duration::from_millis(self.0.began.elapsed().as_millis() as u64)
    }

    pub fn record(&self, event: Event) {
        self.0.timeline.send_if_modified(|timeline| {
            let at = self.now();
            let is_news = timeline.add(at, &event);
            if is_news {
                self.announce(timeline, &event);
                self.write(at, &event);
            }
            is_news
        });
    }

    /// Has these nodes diagnosed as they stand in `_now`. While that is borrowed, no event can
    /// come between.
    pub fn mark(&self, _now: &Timeline, nodes: impl IntoIterator<Item = NodeId>) {
        let nodes = Vec::from_iter(nodes);
        self.write(self.now(), &Event::Diagnosed { nodes, last: false });
    }

    /// As [`Self::mark`], at the verdict.
    pub fn mark_end(&self, _now: &Timeline, nodes: impl IntoIterator<Item = NodeId>) {
        let nodes = Vec::from_iter(nodes);
        self.write(self.now(), &Event::Diagnosed { nodes, last: true });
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

    fn write(&self, at: Duration, event: &Event) {
        let append = || {
            let limit = match event {
                Event::Complained { .. } => COMPLAINTS_LIMIT,
                Event::Refused { .. } => REFUSALS_LIMIT,
                _ => u64::MAX,
            };
            if self.0.file.metadata()?.len() <= limit {
                let line = self.0.redactor.text(&recording::line(at, event)?);
                (&self.0.file).write_all(line.as_bytes())?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = append() {
            self.break_down(error.context("cannot write the observations"));
        }
    }

    fn announce(&self, timeline: &Timeline, event: &Event) {
        let (Event::Reached { node, .. }
        | Event::PoweredOn { node, .. }
        | Event::Rebooted { node, .. }) = event
        else {
            return;
        };
        let Some(boot) = timeline.boot(*node) else {
            return;
        };
        let reached = match event {
            Event::Reached { stage, .. } => boot.stages.get(stage).map(|at| (*stage, *at)),
            _ => None,
        };
        (self.0.progress).node(*node, reached, timeline.stuck_at(*node));
    }
}
