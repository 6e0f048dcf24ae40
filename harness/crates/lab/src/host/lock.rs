//! File locks between muster processes. The kernel releases them when their holder dies.

use std::{
    fs::{File, TryLockError},
    os::unix::fs::MetadataExt,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Held until dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// `None` if another holder is in the way.
    pub fn try_take(path: &Path, access: Access) -> Result<Option<Lock>> {
        let failed = || format!("cannot lock {}", path.display());
        let file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .with_context(failed)?;
        let attempt = match access {
            Access::Shared => file.try_lock_shared(),
            Access::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(is_at(&file, path).then_some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(failed),
        }
    }

    /// Polls, because a blocked thread could not be interrupted. Calls `on_wait` at most once.
    pub async fn take(path: &Path, access: Access, on_wait: impl FnOnce()) -> Result<Lock> {
        let mut on_wait = Some(on_wait);
        loop {
            if let Some(lock) = Lock::try_take(path, access)? {
                return Ok(lock);
            }
            if let Some(announce) = on_wait.take() {
                announce();
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

/// The last holder may have removed the file since it was opened, and then it guards nothing.
fn is_at(file: &File, path: &Path) -> bool {
    let both = file.metadata().ok().zip(path.metadata().ok());
    both.is_some_and(|(open, named)| open.ino() == named.ino())
}
