//! What runs leave on disk: reports, and directories of evidence.

mod excerpts;
pub mod out;
pub mod report;
pub mod versions;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use muster_collect::files;
use muster_core::{Finding, recording};

pub use excerpts::look_up_quotes;
pub use versions::Versions;

/// The findings of a directory of evidence.
pub fn findings_in(evidence: &Path) -> Result<Vec<Finding>> {
    muster_diagnose::replay(|hear| files::recorded_events(evidence, hear))
}

/// The directory itself if it is a run's evidence, or else those in it that are.
pub fn dirs_at(dir: &Path) -> Result<Vec<PathBuf>> {
    let is_evidence = |dir: &Path| dir.join(recording::FILE).is_file();
    if is_evidence(dir) {
        return Ok(vec![dir.to_owned()]);
    }
    let listing = fs::read_dir(dir)
        .with_context(|| format!("cannot read the directory {}", dir.display()))?;
    let mut dirs: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    dirs.retain(|dir| is_evidence(dir));
    dirs.sort();
    Ok(dirs)
}
