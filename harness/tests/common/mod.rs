//! Drives the `muster` program as a user does.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use anyhow::Result;

pub fn muster() -> Command {
    Command::new(env!("CARGO_BIN_EXE_muster"))
}

/// An empty directory that stays after the test, so that a failure's evidence can be read.
pub fn workspace(test: &str) -> Result<PathBuf> {
    let dir = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(test);
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir_all(&dir)?;
    Ok(dir)
}

/// Checks the exit code, and that each of `phrases` was printed.
#[track_caller]
pub fn assert_ends(output: &Output, code: i32, phrases: &[&str]) {
    let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(code), "{said}");
    for phrase in phrases {
        assert!(said.contains(phrase), "no {phrase:?} in:\n{said}");
    }
}
