//! The host's apt, with its proxies and mirrors, but with a state of its own that needs no root.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::pin::{Archive, Pin};
use crate::command;

/// The host's update hooks would touch its real state. Without the package cache, which container
/// images turn off, every download would parse the lists again.
const CONFIGURATION: &str = r#"
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
#clear APT::Architectures;
Dir::Cache::pkgcache "pkgcache.bin";
"#;

pub struct Apt {
    state: PathBuf,
}

impl Apt {
    /// Fetches the package lists into a new directory.
    pub fn update(state: PathBuf) -> Result<Self> {
        for dir in ["lists/partial", "archives/partial", "empty"] {
            fs::create_dir_all(state.join(dir))?;
        }
        let sources = [Archive::Main, Archive::Security].map(source_line).concat();
        fs::write(state.join("sources.list"), sources)?;
        fs::write(state.join("apt.conf"), CONFIGURATION)?;
        fs::write(state.join("status"), "")?;
        let apt = Self { state };
        command::output(apt.command().arg("update"), command::LENGTHY)?;
        Ok(apt)
    }

    pub fn download(&self, pin: &Pin, destination: &Path) -> Result<()> {
        let dir = tempfile::tempdir_in(&self.state)?;
        command::output(
            self.command()
                .arg("download")
                .arg(format!("{}={}", pin.name, pin.version))
                .current_dir(&dir),
            command::LENGTHY,
        )?;
        let file = fs::read_dir(&dir)?.next();
        let file = file.context("apt-get downloaded nothing")??;
        Ok(fs::rename(file.path(), destination)?)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("apt-get");
        command
            .arg("-qq")
            .arg("-c")
            .arg(self.state.join("apt.conf"));
        for (option, path) in [
            ("Dir::State=", ""),
            ("Dir::State::lists=", "lists"),
            ("Dir::State::status=", "status"),
            ("Dir::Cache=", ""),
            ("Dir::Etc::SourceList=", "sources.list"),
            ("Dir::Etc::SourceParts=", "empty"),
        ] {
            let mut setting = OsString::from(option);
            setting.push(self.state.join(path));
            command.arg("-o").arg(setting);
        }
        command
    }
}

/// `trusted`, because Ubuntu lacks Debian's keys. Trust comes from the pinned digests instead.
fn source_line(archive: Archive) -> String {
    let url = host_mirror(archive).unwrap_or_else(|| archive.url().to_owned());
    let suite = archive.suite();
    format!("deb [arch=amd64 trusted=yes target=Packages] {url} {suite} main\n")
}

fn host_mirror(archive: Archive) -> Option<String> {
    let mirrors = command::output(
        Command::new("apt-get")
            .args(["indextargets", "--format", "$(REPO_URI)", "Origin: Debian"])
            .arg(format!("Label: {}", archive.label())),
        command::BRIEF,
    );
    mirrors.ok()?.lines().next().map(str::to_owned)
}
