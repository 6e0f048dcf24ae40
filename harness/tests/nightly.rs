//! The whole catalogue on Talos under KVM, a test per scenario or cell, for `cargo xtask nightly`.
//! Without its variables this has only a test of itself, which boots nothing.

use std::{
    env,
    path::Path,
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Failed, Trial};

const TALOS: &str = "MUSTER_NIGHTLY_TALOS";
const OUT: &str = "MUSTER_NIGHTLY_OUT";
/// Neither may fall back. The deadline is before nextest's own, so that the evidence is saved.
const FLAGS: [&str; 3] = ["--guest=talos", "--accel=kvm", "--deadline=25m"];

fn main() -> Result<ExitCode, String> {
    let trials = match (env::var(TALOS), env::var(OUT)) {
        (Ok(talos), Ok(out)) => {
            let trial = |scenario: muster::BuiltIn| {
                let (name, talos, out) = (scenario.name, talos.clone(), out.clone());
                Trial::test(format!("talos::{name}"), move || run(&name, &talos, &out))
            };
            muster::built_in_scenarios()?
                .into_iter()
                .map(trial)
                .collect()
        }
        _ => vec![Trial::test(
            "a_night_has_every_scenario_and_can_fail",
            check,
        )],
    };
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn run(name: &str, talos: &str, out: &str) -> Result<(), Failed> {
    let out = Path::new(out).join(name).display().to_string();
    let arguments = ["run", name, "--talos-version", talos, "--out", &out];
    match muster::run_command(arguments.into_iter().chain(FLAGS)) {
        ExitCode::SUCCESS => Ok(()),
        _ => Err(format!("did not pass; see {out}").into()),
    }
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
