//! Text from outside stays text, and a stranger's directory opens no other file. No VM boots.

#[path = "../common/mod.rs"]
mod common;
mod dirs;
mod patches;
mod printed;
mod remedies;

use std::{fs, path::Path, process::Output};

use anyhow::Result;

const SCENARIO: &str = "name: a\nsteps: [start: workers]";
const REPORT: &str = r#"{"format": 1, "guest": "debian", "accel": "tcg", "time_scale": 1,
    "scenarios": [{"name": "a", "verdict": "passed", "start": "warm", "duration_s": 1}]}"#;

/// In `dir`, and as if outside CI.
fn run_in(dir: &Path, words: &[&str]) -> Result<Output> {
    let mut muster = common::muster();
    muster.args(words).env_remove("GITHUB_ACTIONS");
    Ok(muster.current_dir(dir).output()?)
}

fn write(dir: &Path, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = dir.join(name);
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(fs::write(path, contents)?)
}

/// The observations of a real run of this scenario.
fn recording(name: &str) -> Result<String> {
    let path = format!("tests/data/recordings/debian/{name}/observations.jsonl");
    Ok(fs::read_to_string(path)?)
}
