//! Runs muster under real KVM on a host that has none, inside a machine that QEMU emulates with AMD-V.

mod machine;
mod packages;

use std::{
    ffi::OsString,
    fs,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use machine::Machine;
use muster_images::{Cache, ContainerImages, DebianGuest, Tool};
use serde_json::Value;

/// One CPU each, as the emulated machine has no more.
const LAB: &str = "from: management
controlPlanes: {cpus: 1, memory: 3GiB}
workers: {join: management, cpus: 1}";

/// The first boots the lab and takes its snapshot, and the second restores it.
const RUNS: [(&str, &str); 2] = [
    (
        "cold",
        "expect: {reach: ready, nodes: controlPlanes, within: 1m}",
    ),
    ("warm", "start: workers, expect: {reach: ready, within: 2m}"),
];

const FLAGS: &str = "run --accel kvm --time-scale 8";

/// `arguments` go to `muster run`, in place of `--guest debian`.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let cache = Cache::from_env()?;
    // The machine has no network, and what it writes to the cache is lost.
    DebianGuest::ensure(&cache, &crate::report)?;
    ContainerImages::ensure(&cache, &crate::report)?;
    Tool::Helm.ensure(&cache, &crate::report)?;
    Tool::Talosctl.ensure(&cache, &crate::report)?;
    let muster = build_muster()?;

    let dir = crate::root().canonicalize()?.join("target/kvm-check");
    let machine = Machine::prepare(&dir)?;
    let results = dir.join("results");
    if results.exists() {
        fs::remove_dir_all(&results)?;
    }
    fs::create_dir(&results)?;

    let mut words = vec![OsString::from(muster)];
    words.extend(FLAGS.split(' ').map(OsString::from));
    words.extend(["--out".into(), results.join("out").into()]);
    for (start, steps) in RUNS {
        let file = results.join(format!("{start}.yaml"));
        fs::write(&file, format!("name: {start}\n{LAB}\nsteps: [{steps}]\n"))?;
        words.push(file.into());
    }
    match arguments {
        [] => words.extend(["--guest".into(), "debian".into()]),
        _ => words.extend_from_slice(arguments),
    }
    machine.run(&words, cache.root(), &results)?;
    Ok(match check(&read_report(&results.join("out"))?) {
        Ok(()) => {
            println!("PASSED under KVM: a cold lab, its snapshot, a warm restore and a join");
            ExitCode::SUCCESS
        }
        Err(why) => {
            println!("FAILED under KVM: {why}; see {}", results.display());
            ExitCode::FAILURE
        }
    })
}

fn build_muster() -> Result<String> {
    let mut cargo = crate::cargo();
    cargo.args([
        "build",
        "--quiet",
        "--package",
        "muster",
        "--message-format=json",
    ]);
    let messages = output(&mut cargo)?;
    let mut programs = (messages.lines().flat_map(serde_json::from_str::<Value>))
        .filter_map(|message| Some(message["executable"].as_str()?.to_owned()));
    programs.next_back().context("cargo built no program")
}

fn read_report(out: &Path) -> Result<Value> {
    let text = fs::read(out.join("report.json"));
    let text =
        text.context("muster left no report in the emulated machine; its console is above")?;
    Ok(serde_json::from_slice(&text)?)
}

fn check(report: &Value) -> Result<()> {
    ensure!(report["accel"] == "kvm", "muster did not use KVM");
    for (run, (start, _)) in RUNS.into_iter().enumerate() {
        let run = &report["scenarios"][run];
        let why = run["reason"].as_str().unwrap_or_default();
        ensure!(
            run["verdict"] == "passed",
            "the {start} run did not pass: {why}"
        );
        ensure!(
            run["start"] == start,
            "the run that was to be {start} was not"
        );
    }
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let ended = command
        .output()
        .with_context(|| format!("cannot run {name}"))?;
    let said = String::from_utf8_lossy(&ended.stderr);
    ensure!(ended.status.success(), "{name} failed: {}", said.trim());
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_cold_and_then_a_warm_pass_under_kvm_counts() {
        let passes = |accel, verdict, start| {
            let first = json!({"verdict": "passed", "start": "cold"});
            let second = json!({"verdict": verdict, "start": start});
            check(&json!({"accel": accel, "scenarios": [first, second]})).is_ok()
        };
        assert!(passes("kvm", "passed", "warm"));
        assert!(!passes("tcg", "passed", "warm"));
        assert!(!passes("kvm", "inconclusive", "warm"));
        assert!(!passes("kvm", "passed", "cold"));
    }
}
