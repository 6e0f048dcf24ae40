//! The cache: directories that are built once, checked before each use and shared between processes.

mod build_lock;
mod manifest;
mod partial;

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::Progress;
use build_lock::BuildLock;
use manifest::Manifest;
pub(crate) use partial::Partial;

const BUILDING: &str = "building";

/// The directory that holds everything muster has downloaded or built.
///
/// Entries are the directories in `tools/`, `downloads/`, `guests/`, `images/` and `registry/`; the
/// modification time of each is its last use. `building/` holds locks and unfinished work, and
/// `partial/` the downloads that a later build can resume.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

/// Where an entry lives: `<section>/<name>`.
pub(crate) struct Slot {
    pub section: &'static str,
    pub name: String,
}

/// A complete entry, whose files are as they were built.
pub(crate) struct Entry {
    pub path: PathBuf,
    pub digest: String,
}

/// The two empty directories that a build is given.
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
        Self::at(root.context("no directory for the cache: set MUSTER_CACHE or HOME")?)
    }

    /// Opens the cache in this directory, and clears what killed builds left there.
    ///
    /// If the directory has to be created, it is private to the user.
    pub fn at(root: PathBuf) -> Result<Self> {
        let root = path::absolute(root).context("cannot resolve the cache's path")?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&root)
            .with_context(|| format!("cannot create the cache at {}", root.display()))?;
        BuildLock::clear_abandoned(&root.join(BUILDING));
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
        let build_lock = BuildLock::enter(&building, slot, build_lock::PATIENCE, progress)?;
        if let Some(built_meanwhile) = self.find(slot) {
            return Ok(built_meanwhile);
        }
        let unwritable = |dir: &Path| format!("cannot write to {}", dir.display());
        let dirs = Build::within(&build_lock).with_context(|| unwritable(&building))?;
        build(&dirs)?;
        let digest = Manifest::write(&dirs.output)?.digest();

        let (section, path) = (self.root.join(slot.section), self.path(slot));
        let publish = || {
            fs::create_dir_all(&section)?;
            if path.symlink_metadata().is_ok() {
                fs::rename(&path, dirs.output.with_file_name("damaged"))?;
            }
            fs::rename(&dirs.output, &path)
        };
        publish().with_context(|| unwritable(&section))?;
        Ok(Entry { path, digest })
    }

    fn path(&self, slot: &Slot) -> PathBuf {
        self.root.join(slot.section).join(&slot.name)
    }
}

impl Build {
    fn within(build_lock: &BuildLock) -> io::Result<Self> {
        let dir = build_lock.dir()?;
        let (output, scratch) = (dir.join("output"), dir.join("scratch"));
        fs::create_dir(&output)?;
        fs::create_dir(&scratch)?;
        Ok(Self { output, scratch })
    }
}

/// Only eviction reads this time, so a read-only cache is still of use.
fn mark_used(dir: &Path) {
    let _ = File::open(dir).and_then(|dir| dir.set_modified(SystemTime::now()));
}

fn default_root(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let dir = |name| variable(name).filter(|v| !v.is_empty()).map(PathBuf::from);
    dir("MUSTER_CACHE").or_else(|| {
        // The XDG specification says to ignore a relative path.
        let xdg = dir("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let caches = xdg.or_else(|| Some(dir("HOME")?.join(".cache")))?;
        Some(caches.join("muster"))
    })
}

#[cfg(test)]
mod tests;
