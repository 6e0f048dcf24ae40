//! `muster report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_core::Error;
use muster_report::Report;

use super::{Exit, Outcome, actions, print};
use crate::stored::{self, out::Out};

pub fn report(dirs: &[PathBuf], to: &Path) -> Outcome {
    Out::check(to).map_err(Error::bad_input)?;
    let report = gather(dirs, to).map_err(Error::bad_input)?;
    let out = Out::at(to)?;
    stored::report::write(&report, &out.dir)?;
    print(format!("{}: {}\n", report.tally(), out.dir.display()))?;
    actions::tell(&report)?;
    Ok(Exit::Passed)
}

fn gather(dirs: &[PathBuf], to: &Path) -> Result<Report> {
    let (first, others) = dirs.split_first().context("name a report")?;
    let mut all = read(first, to)?;
    for dir in others {
        (all.absorb(read(dir, to)?)).with_context(|| format!("cannot merge {}", dir.display()))?;
    }
    Ok(all)
}

fn read(path: &Path, to: &Path) -> Result<Report> {
    let mut report = stored::report::read(path)?;
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let mut dir = real(path);
    if !dir.is_dir() {
        dir.pop();
    }
    (report.scenarios.iter_mut()).for_each(|run| stored::look_up_quotes(run, &dir));
    report.relocate(&dir, &real(to));
    Ok(report)
}
