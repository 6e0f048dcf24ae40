//! Runs `talosctl` apart from the user's own settings and clusters.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use tokio::process::Command;

use crate::process;

#[derive(Clone)]
pub struct Talosctl(pub PathBuf);

impl Talosctl {
    /// `dir` is its home and its working directory, so arguments name files without a path.
    pub fn command(&self, dir: &Path) -> Command {
        let mut command = process::command(&self.0);
        command.env_clear().env("HOME", dir).current_dir(dir);
        command
    }

    /// Returns what it printed. No argument may hold a space.
    pub async fn run(&self, dir: &Path, arguments: &str) -> Result<String> {
        self.run_within(process::BRIEF, dir, arguments).await
    }

    pub async fn run_within(&self, limit: Duration, dir: &Path, arguments: &str) -> Result<String> {
        let mut command = self.command(dir);
        process::output(command.args(arguments.split_whitespace()), limit).await
    }
}
