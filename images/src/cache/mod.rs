//! The cache: folders that are built once, checked before each use and shared between processes.

mod manifest;
mod partial;
mod workshop;

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::Progress;
use manifest::Manifest;
pub(crate) use partial::Partial;
use workshop::Workshop;

const BUILDING: &str = "building";

/// The folder that holds everything muster has downloaded or built.
///
/// Entries are the folders in `tools/`, `downloads/`, `guests/`, `images/` and `registry/`; the
/// modification time of each is its last use. `building/` holds locks and unfinished work, and
/// `partial/` the downloads that a later build can resume.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

/// Where an entry lives: `<shelf>/<name>`.
pub(crate) struct Slot {
    pub shelf: &'static str,
    pub name: String,
}

/// A complete entry, whose files are as they were built.
pub(crate) struct Entry {
    pub path: PathBuf,
    pub digest: String,
}

/// The two empty folders that a build is given.
pub(crate) struct Build {
    /// Becomes the entry.
    pub output: PathBuf,
    /// Is thrown away.
    pub scratch: PathBuf,
}

impl Cache {
    /// Opens `MUSTER_CACHE`, else `$XDG_CACHE_HOME/muster`, else `~/.cache/muster`.
    pub fn from_env() -> Result<Self> {
        let root = default_root(|name| env::var_os(name));
        Self::at(root.context("no folder for the cache: set MUSTER_CACHE or HOME")?)
    }

    /// Opens the cache in this folder, and clears what killed builds left there.
    ///
    /// If the folder has to be created, it is private to the user.
    pub fn at(root: PathBuf) -> Result<Self> {
        let root = path::absolute(root).context("cannot resolve the cache's path")?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&root)
            .with_context(|| format!("cannot create the cache at {}", root.display()))?;
        Workshop::clear_abandoned(&root.join(BUILDING));
        Ok(Self { root })
    }

    /// The cache's absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn find(&self, slot: &Slot) -> Option<Entry> {
        let path = self.path(slot);
        let digest = Manifest::check(&path)?.digest();
        Some(Entry { path, digest })
    }

    /// Returns the entry, after calling `build` if it is absent or damaged.
    pub(crate) fn ensure(
        &self,
        slot: &Slot,
        progress: Progress,
        build: impl FnOnce(&Build) -> Result<()>,
    ) -> Result<Entry> {
        self.find_or_build(slot, progress, build)
            .with_context(|| format!("cannot prepare {}", self.path(slot).display()))
    }

    /// As [`Self::ensure`], for a caller that has a better name for the entry than its path.
    pub(crate) fn find_or_build(
        &self,
        slot: &Slot,
        progress: Progress,
        build: impl FnOnce(&Build) -> Result<()>,
    ) -> Result<Entry> {
        let entry = match self.find(slot) {
            Some(entry) => entry,
            None => self.build(slot, progress, build)?,
        };
        mark_used(&entry.path);
        Ok(entry)
    }

    fn build(
        &self,
        slot: &Slot,
        progress: Progress,
        build: impl FnOnce(&Build) -> Result<()>,
    ) -> Result<Entry> {
        let building = self.root.join(BUILDING);
        let workshop = Workshop::enter(&building, slot, workshop::PATIENCE, progress)?;
        if let Some(built_meanwhile) = self.find(slot) {
            return Ok(built_meanwhile);
        }
        let unwritable = |folder: &Path| format!("cannot write to {}", folder.display());
        let folders = Build::within(&workshop).with_context(|| unwritable(&building))?;
        build(&folders)?;
        let digest = Manifest::write(&folders.output)?.digest();

        let (shelf, path) = (self.root.join(slot.shelf), self.path(slot));
        let publish = || {
            fs::create_dir_all(&shelf)?;
            if path.symlink_metadata().is_ok() {
                fs::rename(&path, folders.output.with_file_name("damaged"))?;
            }
            fs::rename(&folders.output, &path)
        };
        publish().with_context(|| unwritable(&shelf))?;
        Ok(Entry { path, digest })
    }

    fn path(&self, slot: &Slot) -> PathBuf {
        self.root.join(slot.shelf).join(&slot.name)
    }
}

impl Build {
    fn within(workshop: &Workshop) -> io::Result<Self> {
        let folder = workshop.folder()?;
        let (output, scratch) = (folder.join("output"), folder.join("scratch"));
        fs::create_dir(&output)?;
        fs::create_dir(&scratch)?;
        Ok(Self { output, scratch })
    }
}

/// Only eviction reads this time, so a read-only cache is still of use.
fn mark_used(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

fn default_root(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let folder = |name| variable(name).filter(|v| !v.is_empty()).map(PathBuf::from);
    folder("MUSTER_CACHE").or_else(|| {
        // The XDG specification says to ignore a relative path.
        let xdg = folder("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let caches = xdg.or_else(|| Some(folder("HOME")?.join(".cache")))?;
        Some(caches.join("muster"))
    })
}

#[cfg(test)]
mod tests;
