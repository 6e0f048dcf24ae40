//! Reads a chart from the disk, following only those links that stay within bounds.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use muster_core::text;

use super::{
    bounds::Bounds,
    files::{Files, MANIFEST, Tally},
};

/// A loop of links ends here too.
const MAX_DEPTH: usize = 32;

pub fn read(path: &str, bounds: &Bounds, tally: &mut Tally) -> Result<Files> {
    let top = bounds.admit(&bounds.dir.join(path))?;
    // Before the walk, as a mistaken path may hold a great deal.
    ensure!(
        !top.is_dir() || top.join(MANIFEST).exists(),
        "it has no {MANIFEST}"
    );
    let mut files = Files::new();
    let mut pending = vec![(top, PathBuf::new())];
    while let Some((real, name)) = pending.pop() {
        let unreadable = || format!("cannot read {}", real.display());
        let metadata = fs::metadata(&real).with_context(unreadable)?;
        tally.add(metadata.len())?;
        if metadata.is_file() {
            let bytes =
                File::open(&real).and_then(|file| text::start_of(file, metadata.len() as usize));
            files.insert(name, bytes.with_context(unreadable)?);
            continue;
        }
        // A pipe or a device might never end.
        ensure!(
            metadata.is_dir(),
            "{} is neither a file nor a directory",
            real.display()
        );
        ensure!(
            name.components().count() < MAX_DEPTH,
            "its directories nest more than {MAX_DEPTH} deep, or its links form a loop"
        );
        for entry in fs::read_dir(&real).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            if entry.file_name() != Path::new(".git") {
                pending.push((bounds.admit(&entry.path())?, name.join(entry.file_name())));
            }
        }
    }
    Ok(files)
}
