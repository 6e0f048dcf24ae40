//! The lock on one cache entry, and the temporary directory in which it is built.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Slot;
use crate::Progress;

/// The extensions show that a file is muster's own, and so may be removed.
const LOCK: &str = "muster-lock";
const WORK: &str = "muster-work";

const POLL: Duration = Duration::from_millis(20);
/// A build's own steps time out, but not while its process is suspended.
pub const PATIENCE: Duration = Duration::from_secs(60 * 60);

/// The right to build an entry. The kernel withdraws it if its holder dies.
pub struct BuildLock {
    lock_path: PathBuf,
    _lock: File,
}

impl BuildLock {
    /// Waits for any other build of this entry to end.
    pub fn enter(
        parent: &Path,
        slot: &Slot,
        patience: Duration,
        progress: Progress,
    ) -> Result<Self> {
        let id = format!("{}-{}", slot.section, slot.name);
        let lock_path = parent.join(format!("{id}.{LOCK}"));
        let attempt = || {
            fs::create_dir_all(parent)
                .and_then(|()| Self::try_enter(&lock_path))
                .with_context(|| format!("cannot write to {}", parent.display()))
        };
        if let Some(build_lock) = attempt()? {
            return Ok(build_lock);
        }
        progress(&format!("waiting for another run to prepare {id}"));
        let began = Instant::now();
        loop {
            thread::sleep(POLL);
            if let Some(build_lock) = attempt()? {
                return Ok(build_lock);
            }
            ensure!(
                began.elapsed() < patience,
                "another run has held {} for {patience:?}, and may be suspended",
                lock_path.display()
            );
        }
    }

    /// Clears up after killed builds. What cannot be removed only wastes space, so is no error.
    pub fn clear_abandoned(parent: &Path) {
        for child in fs::read_dir(parent).into_iter().flatten().flatten() {
            let path = child.path();
            if path.extension().is_some_and(|it| it == LOCK) {
                drop(Self::try_enter(&path));
            }
        }
    }

    /// A new, empty directory, which goes when this does.
    pub fn dir(&self) -> io::Result<PathBuf> {
        let work = self.lock_path.with_extension(WORK);
        fs::create_dir_all(&work)?;
        Ok(TempDir::new_in(work)?.keep())
    }

    fn try_enter(lock_path: &Path) -> io::Result<Option<Self>> {
        let lock = File::create(lock_path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other?,
        }
        // The last holder may have removed the file since it was opened, and then it guards nothing.
        let inode = lock.metadata()?.ino();
        let is_current = lock_path.metadata().is_ok_and(|file| file.ino() == inode);
        Ok(is_current.then(|| Self {
            lock_path: lock_path.to_owned(),
            _lock: lock,
        }))
    }
}

impl Drop for BuildLock {
    /// The lock's file goes last, as it is by that file that leftovers are found.
    fn drop(&mut self) {
        let removed = fs::remove_dir_all(self.lock_path.with_extension(WORK));
        if removed
            .err()
            .is_none_or(|it| it.kind() == ErrorKind::NotFound)
        {
            let _ = fs::remove_file(&self.lock_path);
        }
    }
}
