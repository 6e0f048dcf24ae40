//! The lock on one cache entry, and the temporary folder in which it is built.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Slot;
use crate::Progress;

/// The folder `<id>.<random>`, which is in use for as long as `<id>.lock` is locked.
pub struct Workshop {
    // Fields drop in order: the folder goes while the lock is still held.
    folder: TempDir,
    _lock: File,
}

impl Workshop {
    /// Waits for any other build of this entry to end.
    pub fn enter(parent: &Path, slot: &Slot, progress: Progress) -> Result<Self> {
        fs::create_dir_all(parent)?;
        remove_abandoned(parent);

        let id = format!("{}-{}", slot.shelf, slot.name);
        let lock = File::create(parent.join(format!("{id}.lock")))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                progress(&format!("waiting for another run to prepare {id}"));
                lock.lock()
            }
            other => other.map_err(Into::into),
        }
        .context("cannot lock it")?;
        Ok(Self {
            folder: TempDir::with_prefix_in(format!("{id}."), parent)?,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Clears up after killed builds. What cannot be removed only wastes space, so is no error.
fn remove_abandoned(parent: &Path) {
    for child in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = child.path();
        if folder.is_dir()
            && let Ok(lock) = File::open(folder.with_extension("lock"))
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
