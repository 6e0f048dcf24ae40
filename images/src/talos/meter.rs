//! Progress lines for a download, few enough for a log.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::Progress;

const INTERVAL: Duration = Duration::from_secs(1);

pub struct Meter<'a> {
    progress: Progress<'a>,
    shown: Cell<Option<Instant>>,
}

impl<'a> Meter<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        let shown = Cell::new(None);
        Self { progress, shown }
    }

    pub fn show(&self, name: &str, done: u64, total: Option<u64>) {
        if self.shown.get().is_some_and(|at| at.elapsed() < INTERVAL) {
            return;
        }
        self.shown.set(Some(Instant::now()));
        let mib = |bytes: u64| format!("{:.1}", bytes as f64 / f64::from(1 << 20));
        let of_total = total.map_or_else(String::new, |total| format!(" of {}", mib(total)));
        (self.progress)(&format!("downloading {name}: {}{of_total} MiB", mib(done)));
    }
}
