//! Stamps events with the lab's one clock, writes them down, and wakes whoever waits on them.

use std::{
    fs::File,
    io::Write,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::{Event, NodeId, Timeline, recording, redact::Redactor};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// The sizes of the file beyond which these are left out: a guest can cause them without end.
const LOG_ERRORS_LIMIT: u64 = 32 << 20;
const REFUSALS_LIMIT: u64 = 48 << 20;
/// No verdict can do without the others, such as restarts, so beyond this the lab has failed.
const FILE_LIMIT: u64 = 64 << 20;

#[derive(Clone)]
pub struct Journal(Arc<Shared>);

type OnNews = dyn Fn(&Timeline, &Event) + Send + Sync;

struct Shared {
    began: Instant,
    file: File,
    redactor: Redactor,
    timeline: watch::Sender<Timeline>,
    on_news: Box<OnNews>,
    breakdown: OnceLock<String>,
    broken: CancellationToken,
}

impl Journal {
    /// `on_news` hears each event that is written, with the timeline that includes it.
    pub fn create(
        evidence: &Path,
        redactor: Redactor,
        on_news: impl Fn(&Timeline, &Event) + Send + Sync + 'static,
    ) -> Result<Journal> {
        let path = evidence.join(recording::FILE);
        Ok(Journal(Arc::new(Shared {
            began: Instant::now(),
            file: File::create(&path)
                .with_context(|| format!("cannot write {}", path.display()))?,
            redactor,
            timeline: watch::Sender::default(),
            on_news: Box::new(on_news),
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
            let is_routine = match event {
                Event::Heartbeat { node } => !timeline.is_silent(node),
                Event::Pods { .. } => true,
                _ => false,
            };
            let is_news = timeline.add(at, &event);
            if is_news && !is_routine {
                (self.0.on_news)(timeline, &event);
                self.write(at, &event);
                // The logs have their own files.
                if !matches!(event, Event::LogError { .. }) {
                    tracing::debug!(?event);
                }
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
        tracing::warn!("the lab has broken down: {error:#}");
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
                Event::LogError { .. } => LOG_ERRORS_LIMIT,
                Event::Refused { .. } | Event::PullFailed { .. } => REFUSALS_LIMIT,
                _ => u64::MAX,
            };
            let size = self.0.file.metadata()?.len();
            ensure!(size <= FILE_LIMIT, "a guest has flooded them");
            if size <= limit {
                let line = recording::line(at, event, &self.0.redactor)?;
                (&self.0.file).write_all(line.as_bytes())?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = append() {
            self.break_down(error.context("cannot write the observations"));
        }
    }
}

/// The time of day, for an event that begins a boot.
pub fn unix_s() -> f64 {
    muster_core::units::seconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        io::{Seek, SeekFrom},
    };

    use super::*;

    const NODE: NodeId = NodeId::worker(1);

    fn journal() -> (Journal, tempfile::TempDir) {
        let dir = tempfile::tempdir().unwrap();
        let journal = Journal::create(dir.path(), Redactor::new().unwrap(), |_, _| ()).unwrap();
        journal.record(Event::powered_on(NodeId::worker(1), "abcdef"));
        (journal, dir)
    }

    #[test]
    fn no_flood_makes_the_file_grow_without_end() {
        let (journal, _dir) = journal();
        let file = &journal.0.file;
        let grows_from = |size, event| {
            file.set_len(size).unwrap();
            (&*file).seek(SeekFrom::End(0)).unwrap();
            journal.record(event);
            file.metadata().unwrap().len() > size
        };
        let (image, cause) = ("a".into(), "b".into());
        let restart = Event::Rebooted {
            node: NODE,
            unix_s: 0.0,
        };
        assert!(!grows_from(
            33 << 20,
            Event::log_error(NODE, "a", "b".into())
        ));
        assert!(!grows_from(49 << 20, Event::PullFailed { image, cause }));
        assert!(grows_from(49 << 20, restart.clone()) && !journal.0.broken.is_cancelled());
        assert!(!grows_from(65 << 20, restart) && journal.0.broken.is_cancelled());
    }

    #[test]
    fn an_event_that_came_through_no_log_loses_its_secrets_too() {
        let (journal, dir) = journal();
        let refusal = "bad token abcdef.0123456789abcdef".into();
        journal.record(Event::log_error(NODE, "talosctl", refusal));
        let written = fs::read_to_string(dir.path().join(recording::FILE)).unwrap();
        assert!(written.contains("bad token abcdef.<secret:"), "{written}");
    }

    #[test]
    fn a_password_that_is_a_word_of_the_format_leaves_the_file_readable() {
        let (journal, dir) = journal();
        for password in ["worker-1", "complained"] {
            journal.0.redactor.learn(password);
        }
        journal.record(Event::log_error(NODE, "a", "it complained".into()));
        let mut last = None;
        crate::files::recorded_events(dir.path(), |_, event| last = Some(event)).unwrap();
        let Some(Event::LogError { node, text, .. }) = last else {
            panic!("{last:?}")
        };
        assert!(node == NODE && text.starts_with("it <secret:"), "{text}");
    }
}
