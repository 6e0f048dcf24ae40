//! `muster check`.

use std::path::PathBuf;

use muster_core::Error;
use muster_lab::progress::Progress;

use super::{Exit, Outcome, print, select};

pub fn check(names: &[PathBuf], chart_dirs: &[PathBuf]) -> Outcome {
    let scenarios = select::named(names, chart_dirs).map_err(Error::bad_input)?;
    for scenario in &scenarios {
        for warning in scenario.warnings() {
            Progress::default().say(format!("warning: {}: {warning}", scenario.name));
        }
    }
    print(
        scenarios
            .iter()
            .map(|scenario| scenario.to_yaml())
            .collect::<Vec<_>>()
            .join("---\n"),
    )?;
    Ok(Exit::Passed)
}
