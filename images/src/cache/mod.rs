//! The cache: folders that are built once, checked before each use and shared between processes.

mod manifest;
mod partial;
mod workshop;

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::Progress;
use manifest::Manifest;
pub(crate) use partial::Partial;
use workshop::Workshop;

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

    /// Opens the cache in this folder. If it has to be created, it is private to the user.
    pub fn at(root: PathBuf) -> Result<Self> {
        let root = path::absolute(root).context("cannot resolve the cache's path")?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&root)
            .with_context(|| format!("cannot create the cache at {}", root.display()))?;
        Ok(Self { root })
    }

    /// The cache's absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn find(&self, slot: &Slot) -> Option<Entry> {
        let path = self.path(slot);
        let manifest = Manifest::read(&path).filter(|manifest| manifest.matches(&path))?;
        let digest = manifest.digest();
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
        let workshop = Workshop::enter(&self.root.join("building"), slot, progress)?;
        if let Some(built_meanwhile) = self.find(slot) {
            return Ok(built_meanwhile);
        }
        let folders = Build {
            output: workshop.path().join("output"),
            scratch: workshop.path().join("scratch"),
        };
        fs::create_dir(&folders.output)?;
        fs::create_dir(&folders.scratch)?;
        build(&folders)?;
        let digest = Manifest::write(&folders.output)?.digest();

        let path = self.path(slot);
        fs::create_dir_all(self.root.join(slot.shelf))?;
        if path.exists() {
            fs::rename(&path, workshop.path().join("damaged"))?;
        }
        fs::rename(&folders.output, &path)?;
        Ok(Entry { path, digest })
    }

    fn path(&self, slot: &Slot) -> PathBuf {
        self.root.join(slot.shelf).join(&slot.name)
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
