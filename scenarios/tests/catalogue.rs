//! Runs each scenario of the catalogue, and each cell of a matrix, on real VMs as a test of its own.

use std::{path::Path, process::ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use muster::BuiltIn;

/// Before nextest's own limit, so that the evidence is saved.
const DEADLINE: &str = "25m";
const GUEST: &str = "debian";
/// Together these take longer than CI has, so they run on request: `--run-ignored all`.
const ON_REQUEST: &str = "slow";

fn main() -> Result<ExitCode, String> {
    let trial = |BuiltIn { name, tags, .. }| {
        Trial::test(format!("{GUEST}::{name}"), move || run(&name))
            .with_ignored_flag(tags.iter().any(|tag| tag == ON_REQUEST))
    };
    let scenarios = muster::built_in_scenarios()?.into_iter();
    let trials = scenarios.filter(|it| !it.needs_talos).map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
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
