//! The scripts of the GitHub Action. A stand-in takes the place of `muster run`, which boots VMs.

use std::fs;

use anyhow::Result;

use crate::{
    common::assert_ends,
    sample::{pass, save},
    scripts::Runner,
};

#[test]
fn caches_are_shared_only_by_runs_with_one_name_and_the_same_flags() -> Result<()> {
    let runner = Runner::new("action-plan")?;
    let plan = |name, arguments| {
        let outputs = runner.0.join("outputs");
        fs::write(&outputs, "")?;
        let mut plan = runner.command("", "action/plan");
        plan.envs([
            ("NAME", name),
            ("ARGUMENTS", arguments),
            ("RUNNER_TEMP", "/temp"),
        ]);
        assert_ends(&plan.env("GITHUB_OUTPUT", outputs).output()?, 0, &[]);
        anyhow::Ok(runner.read("outputs"))
    };
    let first = plan("a", "--guest talos")?;
    assert!(first.contains("\nwork=/temp/muster-"), "{first}");
    assert_eq!(first, plan("a", "--guest talos")?);
    for other in [plan("b", "--guest talos")?, plan("a", "--guest debian")?] {
        assert!(other != first && other.lines().next() == first.lines().next());
    }
    Ok(())
}

#[test]
fn muster_is_built_only_if_the_cache_lacks_it() -> Result<()> {
    let runner = Runner::new("action-install")?;
    let (root, log) = (runner.0.join("program"), runner.0.join("log"));
    let (bin, log_name) = (root.join("bin"), log.display());
    let build = format!(
        "#!/bin/sh\necho \"$@\" >>{log_name}\nmkdir -p {0}\ncp -n \"$0\" {0}/muster || true",
        bin.display()
    );
    fs::write(runner.0.join("bin/rustup"), build)?;
    for _ in 0..2 {
        let mut install = runner.command("", "action/install");
        install.arg(&root).env("GITHUB_PATH", runner.0.join("path"));
        assert_ends(&install.output()?, 0, &[]);
    }
    let log = runner.read("log");
    let counts =
        ["cargo install --locked --path harness", "setup\n"].map(|it| log.matches(it).count());
    assert_eq!(counts, [1, 2], "{log}");
    assert!(runner.read("path").ends_with("program/bin\n"));
    Ok(())
}

#[test]
fn a_run_becomes_the_standard_unless_the_job_fails() -> Result<()> {
    let runner = Runner::new("action-run")?;
    fs::remove_file(runner.0.join("bin/muster"))?;
    let real = env!("CARGO_BIN_EXE_muster");
    let script =
        format!("[ $1 = run ] || exec {real} \"$@\"\nprintf '<%s>' \"$@\" >words\nexit $CODE");
    runner.stand_in("muster", &script)?;
    let run = |seconds, code, is_strict| {
        save(&runner.0.join("work/out"), &[pass("a", 1, seconds)])?;
        let mut run = runner.command("", "action/run");
        run.arg("work").envs([
            ("SCENARIOS", " my cases/*\r\n\n$(b)\n"),
            ("ARGUMENTS", "--guest talos\n--repeat 1"),
            ("FAIL_ON_REGRESSION", is_strict),
            ("CODE", code),
        ]);
        anyhow::Ok(run.output()?)
    };
    let is_standard =
        || runner.read("work/good/report.json") == runner.read("work/out/report.json");

    assert_ends(&run(10.0, "0", "true")?, 0, &["no earlier good run"]);
    let words = "<run><--out><work/out><--guest><talos><--repeat><1><--><my cases/*><$(b)>";
    assert!(
        runner.read("words") == words && is_standard(),
        "{}",
        runner.read("words")
    );
    assert_ends(&run(11.0, "3", "true")?, 3, &[]);
    assert!(!is_standard());
    assert_ends(&run(30.0, "0", "true")?, 1, &["::error::slower"]);
    assert!(!is_standard() && runner.read("summary").contains("regressed: 1"));
    assert_ends(&run(30.0, "0", "false")?, 0, &["::warning::slower"]);
    assert!(is_standard());
    assert_ends(&run(30.0, "0", "yes")?, 2, &["true or false"]);
    Ok(())
}
