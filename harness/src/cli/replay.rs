//! Runs again what a folder of evidence recorded.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    evidence::{self, SCENARIO, Versions},
    lab::Setup,
    terms::Guest,
};

/// The scenario files of an evidence folder, or of those in an `--out` folder. None for any other.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut folders = evidence::folders_at(folder).unwrap_or_default();
    if !folder.join("report.json").is_file() {
        folders.retain(|it| it == folder);
    }
    Vec::from_iter(folders.into_iter().map(|it| it.join(SCENARIO)))
}

/// What the replayed runs were made with, as far as their folders say.
pub struct Recorded(Vec<Versions>);

impl Recorded {
    pub fn in_folders(names: &[PathBuf]) -> Recorded {
        let files = names.iter().flat_map(|name| files_in(name));
        Recorded(Vec::from_iter(
            files.filter_map(|file| Versions::read(file.parent()?)),
        ))
    }

    pub fn guest(&self) -> Option<Guest> {
        self.0.iter().find_map(Versions::guest)
    }

    /// A replay that ends otherwise than its recording may have its reason here.
    pub fn tell_changes(&self, setup: &Setup, time_scale: f64) {
        let now = Versions::of(setup, time_scale);
        for change in BTreeSet::from_iter(self.0.iter().flat_map(|then| then.changes_to(&now))) {
            setup
                .progress
                .say(format!("unlike the recorded run: {change}"));
        }
    }
}
