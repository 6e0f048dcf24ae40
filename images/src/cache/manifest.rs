//! The record of an entry's files, by which a missing, truncated or altered one is noticed.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::digest;

const FILE_NAME: &str = "muster-entry.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    files: BTreeMap<PathBuf, Record>,
    /// Each symbolic link, and its target.
    #[serde(default)]
    links: BTreeMap<PathBuf, PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    size: u64,
    sha256: String,
    #[serde(default)]
    is_program: bool,
    /// As they were when the contents last proved right.
    #[serde(flatten)]
    times: Times,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Times {
    modified: SystemTime,
    /// The inode's change time, which no program can put back after writing.
    #[serde(default)]
    changed: (i64, i64),
}

impl Manifest {
    /// `None` unless the entry's files are as they were built.
    ///
    /// A file is read only if its times have changed, which keeps a warm start to a few `stat`s.
    pub fn check(entry: &Path) -> Option<Self> {
        let text = fs::read(entry.join(FILE_NAME)).ok()?;
        let mut manifest: Self = serde_json::from_slice(&text).ok()?;
        let mut is_outdated = false;
        for (name, record) in &mut manifest.files {
            let path = entry.join(name);
            let file = path.metadata().ok()?;
            if file.len() != record.size || (record.is_program && !is_program(&file)) {
                return None;
            }
            let times = Times::of(&file).ok()?;
            if times != record.times {
                digest::verify(&path, &record.sha256).ok()?;
                (record.times, is_outdated) = (times, true);
            }
        }
        for (name, target) in &manifest.links {
            if fs::read_link(entry.join(name)).ok()? != *target {
                return None;
            }
        }
        if is_outdated {
            // So that a copied cache is read once. A read-only one is merely slower.
            let _ = manifest.save(entry);
        }
        Some(manifest)
    }

    pub fn write(entry: &Path) -> Result<Self> {
        let mut manifest = Self::default();
        manifest.record_dir(entry, Path::new(""))?;
        manifest
            .save(entry)
            .context("cannot write the list of files")?;
        Ok(manifest)
    }

    /// Depends on the files' names and contents alone.
    pub fn digest(&self) -> String {
        let files = self.files.iter();
        digest::of_listing(files.map(|(name, record)| (name.as_path(), record.sha256.as_str())))
    }

    /// In one step, as other runs may be reading it.
    fn save(&self, entry: &Path) -> Result<()> {
        let mut file = NamedTempFile::new_in(entry)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        // A temporary file is private, and other users may share the cache.
        let mode = entry.metadata()?.mode() & 0o666;
        fs::set_permissions(&file, fs::Permissions::from_mode(mode))?;
        file.persist(entry.join(FILE_NAME))?;
        Ok(())
    }

    fn record_dir(&mut self, entry: &Path, dir: &Path) -> Result<()> {
        for child in fs::read_dir(entry.join(dir))? {
            let child = child?;
            let name = dir.join(child.file_name());
            let metadata = child.metadata()?;
            if metadata.is_dir() {
                self.record_dir(entry, &name)?;
            } else if metadata.is_symlink() {
                self.links.insert(name, fs::read_link(child.path())?);
            } else if metadata.is_file() {
                let record = Record {
                    size: metadata.len(),
                    sha256: digest::of_file(&child.path())?,
                    is_program: is_program(&metadata),
                    times: Times::of(&metadata)?,
                };
                self.files.insert(name, record);
            }
        }
        Ok(())
    }
}

impl Times {
    fn of(file: &Metadata) -> Result<Self> {
        Ok(Self {
            modified: file.modified()?,
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

fn is_program(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}
