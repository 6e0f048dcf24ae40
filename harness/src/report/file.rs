//! `report.json` on disk, and the files beside it.

use std::{
    fs::{self, Permissions},
    io::{Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, de::DeserializeOwned};

use super::{FORMAT, Report, html, junit};
use crate::{
    host::{text, within},
    terms::printable,
    units::Size,
};

const SIZE_LIMIT: Size = Size::mib(256);

/// A file that is made from a report, and lies beside it.
pub struct View {
    pub name: &'static str,
    /// What tells muster's own from a stranger's file of that name.
    opening: &'static str,
    pub render: fn(&Report) -> String,
}

pub const VIEWS: [View; 2] = [
    View {
        name: "report.html",
        opening: html::OPENING,
        render: html::render,
    },
    View {
        name: "junit.xml",
        opening: junit::OPENING,
        render: junit::render,
    },
];

impl View {
    pub fn write(&self, report: &Report, dir: &Path) -> Result<()> {
        let path = dir.join(self.name);
        replace(&path, (self.render)(report).as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether muster wrote this file.
    pub fn is_at(&self, path: &Path) -> bool {
        let mut start = vec![0; self.opening.len()];
        let mut read = || fs::File::open(path)?.read_exact(&mut start);
        path.is_file() && read().is_ok() && start == self.opening.as_bytes()
    }
}

impl Report {
    /// Its name in an `--out` directory.
    pub const FILE: &str = "report.json";

    /// Replaces the file in one step, so that a reader or a crash never meets half a report.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let json = serde_json::to_string_pretty(self)? + "\n";
        replace(path, json.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes `report.json` and each of [`VIEWS`] into the directory.
    pub fn write_with_views(&self, dir: &Path) -> Result<()> {
        self.write(dir.join(Self::FILE))?;
        VIEWS.iter().try_for_each(|view| view.write(self, dir))
    }

    /// Reads a report, given its file or the `--out` directory that holds it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let path = path.as_ref();
        let file = if path.is_dir() {
            within::file(path, path.join(Self::FILE))?
        } else {
            path.into()
        };
        let json = text::whole(&file, file.display(), SIZE_LIMIT)?;
        // The format comes first, as a newer one may not parse at all.
        let Header { format } = parse(&json, &file)?;
        ensure!(
            format <= FORMAT,
            "{} is in report format {format}, and this muster reads up to {FORMAT}; upgrade muster",
            file.display()
        );
        parse(&json, &file)
    }
}

fn parse<T: DeserializeOwned>(json: &[u8], file: &Path) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| {
        anyhow!(
            "{} is not a muster report: {}",
            file.display(),
            printable(&error.to_string())
        )
    })
}

fn replace(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let dir = path.parent().unwrap_or(Path::new("."));
    // A report is for sharing, so the umask decides who reads it, not tempfile's private default.
    let permissions = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(dir)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
