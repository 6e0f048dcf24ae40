//! Runs each scenario of the catalogue, and each cell of a matrix, on real VMs as a test of its own.

mod common;

use std::{path::Path, process::ExitCode};

use libtest_mimic::Arguments;
use muster::BuiltIn;

/// Together these take longer than CI has, so they run on request: `--run-ignored all`.
const ON_REQUEST: &str = "slow";

fn main() -> Result<ExitCode, String> {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("catalogue");
    let trial = |BuiltIn { name, tags, .. }| {
        common::trial(&name, "debian", &[], &out)
            .with_ignored_flag(tags.iter().any(|tag| tag == ON_REQUEST))
    };
    let scenarios = muster::built_in_scenarios()?.into_iter();
    let trials = scenarios.filter(|it| !it.needs_talos).map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
