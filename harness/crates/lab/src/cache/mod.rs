//! The parts of the cache that labs add: snapshots, and the limit on the whole.

pub mod fetch;
pub mod inventory;
pub mod key;
pub mod snapshot;

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use muster_core::units::Size;

use crate::{
    host::lock::{Access, Lock},
    progress::Progress,
};

/// Where reports go when no directory is given for them.
pub const RUNS: &str = "runs";

const USE_LOCK: &str = "in-use.lock";

/// One run's use of the cache. While it lasts, nothing is evicted or cleaned.
pub struct CacheGuard {
    root: PathBuf,
    began: SystemTime,
    lock: Lock,
}

impl CacheGuard {
    pub async fn begin(root: &Path) -> Result<CacheGuard> {
        // File times come from a coarser clock, which lags.
        let began = SystemTime::now() - Duration::from_millis(50);
        let lock = hold(root).await?;
        snapshot::clear_abandoned(root);
        let root = root.to_owned();
        Ok(CacheGuard { root, began, lock })
    }

    /// The last run to leave trims the cache. Its verdict stands without that.
    pub fn end(self, limit: Size, progress: &Progress) {
        drop(self.lock);
        let trim = || {
            let alone = take_over(&self.root)?;
            let left = alone.map(|_alone| inventory::trim(&self.root, limit, self.began));
            left.transpose()
        };
        match trim() {
            Ok(Some(left)) if left > limit => progress.say(format!(
                "the cache stays above its limit of {limit}: this run alone used {} MiB of it",
                left.as_mib()
            )),
            Ok(_) => {}
            Err(error) => progress.say(format!("cannot trim the cache: {error:#}")),
        }
    }
}

/// While this is held, nothing is evicted or cleaned.
pub async fn hold(root: &Path) -> Result<Lock> {
    Lock::take(&root.join(USE_LOCK), Access::Shared, || ()).await
}

/// The right to remove entries; `None` while any run holds the cache.
pub fn take_over(root: &Path) -> Result<Option<Lock>> {
    Lock::try_take(&root.join(USE_LOCK), Access::Exclusive)
}
