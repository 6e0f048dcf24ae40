//! Child processes that cannot outlive muster.

use std::{ffi::OsStr, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::units::format_duration;

use tokio::{process::Command, time::timeout};

/// For a tool that is done in a moment on any host.
pub const BRIEF: Duration = Duration::from_secs(60);

const PROXY_VARIABLES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];

/// For a program that talks only to the lab, which no proxy can reach.
pub fn command(binary: impl AsRef<OsStr>) -> Command {
    let mut command = command_with_proxies(binary);
    for variable in PROXY_VARIABLES {
        command
            .env_remove(variable)
            .env_remove(variable.to_uppercase());
    }
    command
}

/// A command that is killed when its handle is dropped and, on Linux, when muster dies in any way.
///
/// Spawn it from async code: the kernel ties it to the spawning thread, and a thread of the
/// blocking pool ends when it is idle.
pub fn command_with_proxies(binary: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(binary);
    // In its own group, Ctrl-C leaves it running until the evidence has been saved.
    command
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .process_group(0);
    #[cfg(target_os = "linux")]
    die_with_parent(&mut command);
    command
}

#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let after_fork = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) {
            Ok(())
        } else {
            Err(std::io::ErrorKind::Interrupted.into())
        }
    };
    #[expect(
        unsafe_code,
        reason = "the parent-death signal can only be set after the fork"
    )]
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(after_fork);
    }
}

/// Runs a command to its end, or kills it at `limit`. Returns its output, or an error that quotes
/// its standard error.
pub async fn output(command: &mut Command, limit: Duration) -> Result<String> {
    let binary = std::path::Path::new(command.as_std().get_program());
    let name = binary.file_name().unwrap_or_default().display().to_string();
    tracing::debug!(binary = name, arguments = ?command.as_std().get_args().collect::<Vec<_>>(), "running");
    let output = timeout(limit, command.output())
        .await
        .map_err(|_| anyhow!("{name} did not end within {}", format_duration(limit)))?
        .with_context(|| format!("cannot start {name}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{name} failed ({}): {}",
        output.status,
        stderr.trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
