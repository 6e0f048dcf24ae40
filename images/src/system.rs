//! What the host itself must provide.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::command;

/// Each program, and the apt package that holds it.
const PROGRAMS: [(&str, &str); 2] = [
    ("qemu-system-x86_64", "qemu-system-x86"),
    ("qemu-img", "qemu-utils"),
];

/// Chrome comes first: on Ubuntu, Chromium is a snap or lacks the right to its sandbox.
const BROWSERS: [&str; 3] = ["google-chrome", "chromium", "chromium-browser"];

const INSTALL: [&str; 3] = ["install", "-y", "--no-install-recommends"];

/// Fails on any host but Linux on x86-64, for which the guests and the pinned tools are built.
pub fn check_host() -> Result<()> {
    ensure!(
        (OS, ARCH) == ("linux", "x86_64"),
        "muster's labs and downloads need Linux on x86-64, and this host is {OS} on {ARCH}"
    );
    Ok(())
}

/// The apt packages whose programs are not on `PATH`.
pub fn missing() -> Vec<&'static str> {
    PROGRAMS
        .into_iter()
        .filter(|(binary, _)| command::find(binary).is_none())
        .map(|(_, package)| package)
        .collect()
}

/// The shell command with which this user can install these packages.
pub fn install_command(packages: &[&str]) -> String {
    let sudo = if is_root() { "" } else { "sudo " };
    let (install, packages) = (INSTALL.join(" "), packages.join(" "));
    format!("{sudo}apt-get update && {sudo}apt-get {install} {packages}")
}

/// Installs the [`missing`] packages, after asking if there is a terminal to ask at.
///
/// An error gives the command to run by hand.
pub fn install_missing() -> Result<()> {
    provide("muster needs QEMU", missing)
}

/// The browser in which muster's own tests open a report, if `PATH` has one.
pub fn browser() -> Option<PathBuf> {
    BROWSERS.into_iter().find_map(command::find)
}

/// As [`install_missing`], for a [`browser`].
pub fn install_browser() -> Result<()> {
    let missing = || Vec::from_iter(browser().is_none().then_some("chromium"));
    provide("muster's tests need a browser", missing)
}

fn provide(need: &str, missing: fn() -> Vec<&'static str>) -> Result<()> {
    let packages = missing();
    if packages.is_empty() {
        return Ok(());
    }
    let advice = || format!("{need}; run `{}`", install_command(&packages));
    install(need, &packages).with_context(advice)?;
    ensure!(missing().is_empty(), "{need}, and it is still not on PATH");
    Ok(())
}

fn install(need: &str, packages: &[&str]) -> Result<()> {
    ensure!(command::find("apt-get").is_some(), "this host has no apt");
    let interactive = io::stdin().is_terminal() && io::stderr().is_terminal();
    if interactive {
        ensure!(agrees_to(need, &install_command(packages))?, "you declined");
    } else {
        let _ = writeln!(io::stderr(), "installing {}", packages.join(" and "));
    }
    // One unreachable third-party source fails the update, yet need not fail the installation.
    let _ = apt_get(interactive).arg("update").status();
    let status = apt_get(interactive)
        .args(INSTALL)
        .args(packages)
        .status()
        .context("cannot run apt-get as root")?;
    ensure!(status.success(), "apt-get failed ({status})");
    Ok(())
}

fn agrees_to(need: &str, command: &str) -> Result<bool> {
    write!(io::stderr(), "{need}. Run `{command}`? [Y/n] ")?;
    let mut answer = String::new();
    let answered = io::stdin().read_line(&mut answer)? > 0;
    Ok(answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

/// Unlike muster's other programs it is never killed, as that would leave dpkg half done.
fn apt_get(interactive: bool) -> Command {
    let mut command = Command::new(if is_root() { "apt-get" } else { "sudo" });
    if !is_root() {
        command.args((!interactive).then_some("-n")).arg("apt-get");
    }
    command
        .arg("-qq")
        .env("DEBIAN_FRONTEND", "noninteractive")
        .stdin(Stdio::null())
        .stdout(io::stderr());
    command
}

fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}
