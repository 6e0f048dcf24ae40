//! The record of an entry's files, by which a missing, truncated or altered one is noticed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::digest;

const FILE_NAME: &str = "muster-entry.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    files: BTreeMap<PathBuf, Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    size: u64,
    modified: SystemTime,
    sha256: String,
}

impl Manifest {
    pub fn read(entry: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(entry.join(FILE_NAME)).ok()?).ok()
    }

    pub fn write(entry: &Path) -> Result<Self> {
        let mut manifest = Self::default();
        manifest.record_folder(entry, Path::new(""))?;
        fs::write(entry.join(FILE_NAME), serde_json::to_vec(&manifest)?)
            .context("cannot write the list of files")?;
        Ok(manifest)
    }

    pub fn matches(&self, entry: &Path) -> bool {
        self.files
            .iter()
            .all(|(name, record)| record.matches(&entry.join(name)))
    }

    /// Depends on the files' names and contents alone.
    pub fn digest(&self) -> String {
        let files = self.files.iter();
        digest::of_listing(files.map(|(name, record)| (name.as_path(), record.sha256.as_str())))
    }

    fn record_folder(&mut self, entry: &Path, folder: &Path) -> Result<()> {
        for child in fs::read_dir(entry.join(folder))? {
            let child = child?;
            let name = folder.join(child.file_name());
            let metadata = child.metadata()?;
            if metadata.is_dir() {
                self.record_folder(entry, &name)?;
            } else if metadata.is_file() {
                let record = Record {
                    size: metadata.len(),
                    modified: metadata.modified()?,
                    sha256: digest::of_file(&child.path())?,
                };
                self.files.insert(name, record);
            }
        }
        Ok(())
    }
}

impl Record {
    /// Reads the file only if its time has changed, which keeps a warm start to a few `stat`s.
    fn matches(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| {
            file.len() == self.size
                && (file.modified().is_ok_and(|time| time == self.modified)
                    || digest::verify(path, &self.sha256).is_ok())
        })
    }
}
