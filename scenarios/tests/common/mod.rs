//! A built-in scenario as a test.

use std::{path::Path, process::ExitCode};

use libtest_mimic::Trial;

/// Before nextest's own limit, so that the evidence is saved.
const DEADLINE: &str = "25m";

/// The test `GUEST::NAME`, which leaves its report and evidence in the directory `NAME` of `out`.
pub fn trial(name: &str, guest: &str, flags: &[&str], out: &Path) -> Trial {
    let out = out.join(name).display().to_string();
    let fixed = [
        "run",
        name,
        "--guest",
        guest,
        "--deadline",
        DEADLINE,
        "--out",
        &out,
    ];
    let arguments: Vec<_> = fixed.iter().chain(flags).map(ToString::to_string).collect();
    Trial::test(
        format!("{guest}::{name}"),
        move || match muster::run_command(arguments) {
            ExitCode::SUCCESS => Ok(()),
            _ => Err(format!("did not pass; the report and the evidence are in {out}").into()),
        },
    )
}
