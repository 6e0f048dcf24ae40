//! Unpacks Debian's packages into a directory, with the host's apt but without root.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use super::output;

const KEYS: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const ARCHIVE: &str = "http://deb.debian.org/debian";

/// The host's update hooks would touch its real state.
const CONFIGURATION: &str = "
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
APT::Install-Recommends false;
Dir::Etc::SourceParts /nonexistent;
";

/// Returns a directory in `dir`, which holds the packages and all that they depend on.
pub fn unpack(dir: &Path, suite: &str, packages: &str) -> Result<PathBuf> {
    let unpacked = dir.join(format!("{suite}-{}", packages.replace(' ', "-")));
    if unpacked.exists() {
        return Ok(unpacked);
    }
    ensure!(
        Path::new(KEYS).exists(),
        "Debian's keys are missing: install the package debian-archive-keyring"
    );
    crate::report(&format!("fetching {packages} from Debian {suite}"));
    let state = tempfile::tempdir_in(dir)?;
    let state = state.path();
    for part in ["lists/partial", "archives/partial", "root"] {
        fs::create_dir_all(state.join(part))?;
    }
    let source = format!("deb [arch=amd64 signed-by={KEYS}] {ARCHIVE} {suite} main\n");
    fs::write(state.join("sources.list"), source)?;
    fs::write(state.join("apt.conf"), CONFIGURATION)?;
    fs::write(state.join("status"), "")?;
    output(apt(state).arg("update"))?;
    output(
        apt(state)
            .args(["install", "--download-only"])
            .args(packages.split(' ')),
    )?;

    let root = state.join("root");
    for entry in fs::read_dir(state.join("archives"))? {
        let file = entry?.path();
        if file.extension().is_some_and(|it| it == "deb") {
            output(
                Command::new("dpkg-deb")
                    .arg("--extract")
                    .args([&file, &root]),
            )?;
        }
    }
    fs::rename(root, &unpacked).context("cannot keep the unpacked packages")?;
    Ok(unpacked)
}

fn apt(state: &Path) -> Command {
    let mut apt = Command::new("apt-get");
    apt.args(["-qq", "-c"]).arg(state.join("apt.conf"));
    for (option, path) in [
        ("State", ""),
        ("State::lists", "lists"),
        ("State::status", "status"),
        ("Cache", ""),
        ("Etc::SourceList", "sources.list"),
    ] {
        apt.arg(format!("-oDir::{option}={}", state.join(path).display()));
    }
    apt
}
