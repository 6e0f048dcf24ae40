//! Runs again what a directory of evidence recorded.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use muster_core::Guest;
use muster_lab::setup::Setup;
use muster_report::Report;

use crate::stored::{self, Versions};

/// The directory if it is evidence, or the evidence in an `--out` directory. Nothing for any other.
pub fn evidence_at(dir: &Path) -> Vec<PathBuf> {
    let mut dirs = stored::dirs_at(dir).unwrap_or_default();
    if !dir.join(Report::FILE).is_file() {
        dirs.retain(|it| it == dir);
    }
    dirs
}

/// What the replayed runs were made with, as far as their directories say.
pub struct Recorded(Vec<Versions>);

impl Recorded {
    pub fn in_dirs<'a>(evidence: impl Iterator<Item = &'a PathBuf>) -> Recorded {
        Recorded(evidence.filter_map(|it| Versions::read(it)).collect())
    }

    pub fn guest(&self) -> Option<Guest> {
        self.0.iter().find_map(Versions::guest)
    }

    /// A replay that ends otherwise than its recording may have its reason here.
    pub fn tell_changes(&self, setup: &Setup, time_scale: f64) {
        let now = Versions::of(setup, time_scale);
        for change in self
            .0
            .iter()
            .flat_map(|then| then.changes_to(&now))
            .collect::<BTreeSet<_>>()
        {
            setup
                .progress
                .say(format!("unlike the recorded run: {change}"));
        }
    }
}
