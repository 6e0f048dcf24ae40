//! Other processes, for the tests that kill one or need an environment of their own.

use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::Result;

const ARGUMENT: &str = "MUSTER_TEST_ARGUMENT";

/// The current test, run again in a process that is killed when this is dropped.
pub struct Twin(Child);

/// In a twin, does `work` with its argument and exits. Elsewhere, does nothing.
pub fn in_twin(work: impl FnOnce(&str) -> Result<()>) {
    if let Ok(argument) = env::var(ARGUMENT) {
        let outcome = work(&argument).inspect_err(|error| eprintln!("{error:#}"));
        std::process::exit(outcome.is_err().into());
    }
}

impl Twin {
    /// The shell commands in `prelude` come first. Only `variables` and `PATH` are in its environment.
    pub fn start(argument: &str, prelude: &str, variables: &[(&str, &OsStr)]) -> Self {
        let child = Command::new("/bin/sh")
            .args(["-c", &format!("{prelude}\nexec \"$0\" \"$@\"")])
            .arg(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", thread::current().name().unwrap()])
            .env_clear()
            .envs([(ARGUMENT, argument), ("PATH", "/usr/bin:/bin")])
            .envs(variables.iter().copied())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn();
        Self(child.unwrap())
    }

    /// The error of its work, if any.
    pub fn outcome(mut self) -> Result<(), String> {
        let complaint = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        let is_success = self.0.wait().unwrap().success();
        is_success.then_some(()).ok_or(complaint)
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A zombie is not.
pub fn is_alive(pid: &str) -> bool {
    let pid: u32 = pid.trim().parse().unwrap();
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(30), "it never held");
        thread::sleep(Duration::from_millis(10));
    }
}
