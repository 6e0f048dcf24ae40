//! The whole catalogue on Talos under KVM, a test per scenario or cell, for `cargo xtask nightly`.
//! Without its variables this has only a test of itself, which boots nothing.

mod common;

use std::{
    env,
    path::Path,
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Failed, Trial};
use muster::BuiltIn;

const TALOS: &str = "MUSTER_NIGHTLY_TALOS";
const OUT: &str = "MUSTER_NIGHTLY_OUT";

fn main() -> Result<ExitCode, String> {
    let trials = match (env::var(TALOS), env::var(OUT)) {
        (Ok(talos), Ok(out)) => {
            // It may not fall back to emulation.
            let flags = ["--accel", "kvm", "--talos-version", &talos];
            let trial = |it: &BuiltIn| common::trial(&it.name, "talos", &flags, Path::new(&out));
            muster::built_in_scenarios()?.iter().map(trial).collect()
        }
        _ => vec![Trial::test(
            "a_night_has_every_scenario_and_can_fail",
            check,
        )],
    };
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check() -> Result<(), Failed> {
    // muster refuses this version before it does anything.
    let night = Command::new(env::current_exe()?)
        .envs([(TALOS, "none"), (OUT, env!("CARGO_TARGET_TMPDIR"))])
        .output()?;
    let said = String::from_utf8(night.stdout)?;
    let tally = format!(
        "0 passed; {} failed; 0 ignored",
        muster::built_in_scenarios()?.len()
    );
    assert!(!night.status.success() && said.contains(&tally), "{said}");
    assert!(said.contains("talos::vip-failover"), "{said}");
    Ok(())
}
