//! One `muster run` of scenarios that a test writes.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::common::{muster, workspace};

pub const JOIN: &str = "{start: workers}, {expect: {reach: ready, within: 2m}}";

/// The least that boots a VM. It needs one core, and no snapshot.
pub const ONE_BOOT: &str = "from: nothing
controlPlanes: {cpus: 1, memory: 2GiB}
workers: {count: 0}
steps: [start: controlPlanes, expect: {reach: time-synced, nodes: controlPlanes, within: 2m}]";

pub struct Run {
    pub dir: PathBuf,
    pub command: Command,
}

impl Run {
    /// Each of `scenarios` is a scenario's text, without its name.
    pub fn of(test: &str, scenarios: &[&str]) -> Result<Run> {
        Run::in_dir(workspace(test)?, test, scenarios)
    }

    pub fn in_dir(dir: PathBuf, test: &str, scenarios: &[&str]) -> Result<Run> {
        let mut command = muster();
        command
            .args(["run", "--guest", "debian", "--deadline", "25m", "--out"])
            .arg(dir.join("out"));
        for (n, text) in scenarios.iter().enumerate() {
            let file = dir.join(format!("{n}.yaml"));
            fs::write(&file, format!("name: {test}-{n}\n{text}"))?;
            command.arg(file);
        }
        Ok(Run { dir, command })
    }

    /// Puts a shell script before the real `binary`, which the script can call by its name.
    pub fn shadow(&mut self, binary: &str, script: &str) -> Result<()> {
        let file = self.dir.join(binary);
        fs::write(&file, format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\n"))?;
        fs::set_permissions(file, fs::Permissions::from_mode(0o755))?;
        let path = format!("{}:{}", self.dir.display(), std::env::var("PATH")?);
        self.command.env("PATH", path);
        Ok(())
    }

    pub fn report(&self, n: usize) -> Result<Value> {
        let report: Value = serde_json::from_slice(&fs::read(self.dir.join("out/report.json"))?)?;
        Ok(report["scenarios"][n].clone())
    }

    pub fn start(&mut self) -> Result<Child> {
        let command = self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command.spawn()?)
    }

    /// Starts it, and returns once its progress shows `phrase`.
    pub fn until(&mut self, phrase: &str) -> Result<Child> {
        let mut child = self.start()?;
        read_until(child.stderr.as_mut().context("no pipe")?, phrase)?;
        Ok(child)
    }
}

pub fn read_until(pipe: impl Read, phrase: &str) -> Result<()> {
    let mut lines = BufReader::new(pipe)
        .lines()
        .map_while(Result::ok)
        .inspect(|line| eprintln!("{line}"));
    ensure!(
        lines.any(|line| line.contains(phrase)),
        "it ended without saying {phrase:?}"
    );
    Ok(())
}
