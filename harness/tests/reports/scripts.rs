//! The workflows' scripts, with the real muster and stand-ins for what only GitHub has.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use anyhow::Result;

use crate::{
    common::{assert_ends, workspace},
    sample::{failure, pass, save},
};

pub struct Runner(pub PathBuf);

impl Runner {
    /// The programs that would change the host or call GitHub only note how they were called.
    pub fn new(test: &str) -> Result<Runner> {
        let runner = Runner(workspace(test)?);
        fs::create_dir(runner.0.join("bin"))?;
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_muster"), runner.0.join("bin/muster"))?;
        for binary in ["sudo", "rustup", "gh"] {
            runner.stand_in(binary, "")?;
        }
        Ok(runner)
    }

    pub fn stand_in(&self, binary: &str, script: &str) -> Result<()> {
        let path = self.0.join("bin").join(binary);
        fs::write(
            &path,
            format!("#!/bin/sh\necho {binary} \"$@\" >>calls\n{script}\n"),
        )?;
        Ok(fs::set_permissions(
            path,
            fs::Permissions::from_mode(0o755),
        )?)
    }

    fn run(&self, environment: &str, script: &str, arguments: &[&str]) -> Result<Output> {
        Ok(self.command(environment, script).args(arguments).output()?)
    }

    pub fn command(&self, environment: &str, script: &str) -> Command {
        let script = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../ci")
            .join(script);
        let mut command = Command::new(script);
        command
            .current_dir(&self.0)
            .env_clear()
            .env("PATH", format!("{}/bin:/usr/bin:/bin", self.0.display()))
            .envs([("MUSTER", "muster"), ("RUNNER_ENVIRONMENT", environment)])
            .envs([
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_STEP_SUMMARY", "summary"),
            ]);
        command
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap_or_default()
    }
}

#[test]
fn only_a_throwaway_runner_is_changed() -> Result<()> {
    let runner = Runner::new("ci-prepare")?;
    assert_ends(
        &runner.run("self-hosted", "prepare-runner", &[])?,
        0,
        &["left as it is"],
    );
    assert_eq!(runner.read("calls"), "");
    assert_ends(&runner.run("github-hosted", "prepare-runner", &[])?, 0, &[]);
    let calls = runner.read("calls");
    let rust = format!("rustup default {}\n", env!("CARGO_PKG_RUST_VERSION"));
    assert!(
        calls.contains(&rust) && calls.contains("sudo udevadm trigger"),
        "{calls}"
    );
    Ok(())
}

#[test]
fn a_night_is_merged_and_a_scenario_without_a_report_fails_it() -> Result<()> {
    let runner = Runner::new("ci-merge")?;
    let merge = || runner.run("", "merge-night", &["night"]);
    assert_ends(&merge()?, 1, &["::error::0 scenarios left a report"]);

    save(&runner.0.join("night/runs/a"), &[pass("a", 1, 10.0)])?;
    save(&runner.0.join("night/runs/broken"), &[failure()])?;
    assert_ends(&merge()?, 0, &["::error title=broken failed"]);
    assert!(runner.read("summary").contains("1 passed, 1 failed"));
    assert!(
        runner
            .read("night/report.html")
            .contains("./runs/broken/broken/")
    );

    fs::create_dir(runner.0.join("night/runs/silent"))?;
    assert_ends(&merge()?, 1, &["2 scenarios left a report and 1 left none"]);
    Ok(())
}

#[test]
fn a_night_without_earlier_timings_says_so_and_leaves_its_own() -> Result<()> {
    let runner = Runner::new("ci-first-night")?;
    save(&runner.0.join("night/runs/a"), &[pass("a", 1, 11.0)])?;
    for (gh, phrase) in [
        ("", "::notice::timings were not compared"),
        ("exit 1", "cannot list"),
        ("[ $2 = list ] && echo 42", "no earlier night has any"),
    ] {
        runner.stand_in("gh", gh)?;
        let compared = runner.run("", "compare-night", &["night", "timings-1"])?;
        assert_ends(&compared, 0, &[phrase]);
        assert!(runner.read("night/good/a/report.json").contains("passed"));
    }
    Ok(())
}

#[test]
fn each_scenario_is_compared_with_its_last_good_run_though_another_failed() -> Result<()> {
    let runner = Runner::new("ci-compare")?;
    let compare = || runner.run("", "compare-night", &["night", "timings-1"]);
    save(&runner.0.join("earlier/a"), &[pass("a", 1, 10.0)])?;
    save(&runner.0.join("earlier/broken"), &[pass("broken", 1, 10.0)])?;
    save(&runner.0.join("night/runs/a"), &[pass("a", 1, 11.0)])?;
    // The latest night was cancelled before it left anything.
    let gh = "[ $2 != list ] || exec echo 43 42\n[ $3 = 42 ] && cp -r earlier/* \"$7\"";
    runner.stand_in("gh", gh)?;
    assert_eq!(compare()?.stdout, b"");
    let summary = runner.read("summary");
    assert!(summary.ends_with("\n    scenarios compared: 1; regressed: 0\n"));

    save(&runner.0.join("night/runs/a"), &[pass("a", 1, 30.0)])?;
    save(&runner.0.join("night/runs/broken"), &[failure()])?;
    let warnings = ["::warning::a regressed", "::warning::broken regressed"];
    assert_ends(&compare()?, 0, &warnings);
    for (name, source) in [("a", "night/runs"), ("broken", "earlier")] {
        let report = |dir| runner.read(&format!("{dir}/{name}/report.json"));
        assert_eq!(report("night/good"), report(source), "{name}");
    }
    Ok(())
}
