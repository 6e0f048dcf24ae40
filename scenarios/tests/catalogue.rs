//! Runs each file of the catalogue on real VMs, as a test of its own.

use std::{path::Path, process::ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use muster_scenarios::CATALOGUE;

/// Before nextest's own limit, so that the evidence is saved.
const DEADLINE: &str = "25m";
const GUEST: &str = "debian";

fn main() -> ExitCode {
    let trial = |(name, _): &'static (&str, &str)| {
        Trial::test(format!("{GUEST}::{name}"), move || run(name))
    };
    libtest_mimic::run(
        &Arguments::from_args(),
        CATALOGUE.iter().map(trial).collect(),
    )
    .exit_code()
}

fn run(name: &str) -> Result<(), Failed> {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("catalogue")
        .join(name);
    let out = out.to_string_lossy();
    match muster::run_command([
        "run",
        name,
        "--guest",
        GUEST,
        "--deadline",
        DEADLINE,
        "--out",
        &out,
    ]) {
        ExitCode::SUCCESS => Ok(()),
        _ => Err(format!("did not pass; the report and the evidence are in {out}").into()),
    }
}
