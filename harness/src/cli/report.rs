//! `muster report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Exit, Outcome, actions, bad_input, out::Out, print};
use crate::report::Report;

pub fn report(folders: &[PathBuf], to: &Path) -> Outcome {
    Out::check(to).map_err(bad_input)?;
    let report = gather(folders, to).map_err(bad_input)?;
    let out = Out::at(to)?;
    out.write(&report)?;
    print(format!("{}: {}\n", report.tally(), out.folder.display()))?;
    actions::tell(&report)?;
    Ok(Exit::Passed)
}

fn gather(folders: &[PathBuf], to: &Path) -> Result<Report> {
    let (first, others) = folders.split_first().context("name a report")?;
    let mut all = read(first, to)?;
    for folder in others {
        (all.absorb(read(folder, to)?))
            .with_context(|| format!("cannot merge {}", folder.display()))?;
    }
    Ok(all)
}

fn read(path: &Path, to: &Path) -> Result<Report> {
    let mut report = Report::read(path)?;
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let mut folder = real(path);
    if !folder.is_dir() {
        folder.pop();
    }
    (report.scenarios.iter_mut()).for_each(|run| run.look_up_quotes(&folder));
    report.relocate(&folder, &real(to));
    Ok(report)
}
