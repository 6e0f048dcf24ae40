//! Finding and running the host's programs.

use std::env;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// For a program that only reads local files.
pub const BRIEF: Duration = Duration::from_secs(60);
/// For one that downloads. It has a timeout of its own for a silent server, so this is a backstop.
pub const LENGTHY: Duration = Duration::from_secs(20 * 60);

const POLL: Duration = Duration::from_millis(10);
/// A daemon that has left the group may hold the output open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// A process group that is killed when this is dropped or muster dies, however it dies.
///
/// Its leader waits for the end of a pipe that only muster holds. Unlike a parent-death signal,
/// that also reaches the programs that apt and conda start.
struct Group {
    leader: Child,
}

pub fn find(binary: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|dir| path::absolute(dir.join(binary)).ok())
        .find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Runs the command for at most `limit`, and returns what it printed. A failure quotes its last words.
pub fn output(command: &mut Command, limit: Duration) -> Result<String> {
    let binary = command.get_program().display().to_string();
    let (status, stdout, stderr) =
        run(command, limit).with_context(|| format!("cannot run {binary}"))?;
    let last_words = last_lines(&format!("{stdout}\n{stderr}"));
    let Some(status) = status else {
        bail!("{binary} did not end within {limit:?}: {last_words}");
    };
    ensure!(status.success(), "{binary} failed ({status}): {last_words}");
    Ok(stdout)
}

/// There is no status if the time ran out.
fn run(command: &mut Command, limit: Duration) -> Result<(Option<ExitStatus>, String, String)> {
    let group = Group::new()?;
    let mut child = command
        .process_group(group.leader.id().try_into()?)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let outputs = [collect(child.stdout.take())?, collect(child.stderr.take())?];
    let began = Instant::now();
    while child.try_wait()?.is_none() && began.elapsed() < limit {
        thread::sleep(POLL);
    }
    let status = child.try_wait()?;
    drop(group);
    // It may have left the group.
    child.kill()?;
    child.wait()?;
    let [stdout, stderr] = outputs.map(|text| text.recv_timeout(LAST_OUTPUT));
    let stdout = stdout.context("something that it started has not ended")?;
    Ok((status, stdout, stderr.unwrap_or_default()))
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> io::Result<Receiver<String>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        }
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    })?;
    Ok(receiver)
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(8)..].join("\n")
}

impl Group {
    fn new() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "read -r _; kill -s KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { leader })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe.
        let _ = self.leader.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_process::{eventually, is_alive};

    fn shell(script: &str, limit: Duration) -> Result<String> {
        output(Command::new("sh").args(["-c", script]), limit)
    }

    #[test]
    fn a_program_that_hangs_is_named_and_killed_with_its_children() {
        let limit = Duration::from_secs(5);
        let error = shell("sleep 100 & echo $!; wait", limit).unwrap_err();
        let error = error.to_string();
        let child = error.strip_prefix("sh did not end within 5s: ");
        eventually(|| !is_alive(child.expect(&error)));
    }

    #[test]
    fn what_a_program_leaves_running_neither_lasts_nor_delays_its_output() {
        let child = shell("sleep 100 & echo $!", BRIEF).unwrap();
        eventually(|| !is_alive(&child));
    }

    #[test]
    fn a_failure_quotes_the_end_of_a_long_complaint() {
        let error = shell("seq 100000 >&2; exit 7", BRIEF).unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with("sh failed (exit status: 7): 99993\n"));
        assert!(error.ends_with("\n100000"));
    }
}
