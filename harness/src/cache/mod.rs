//! The parts of the cache that labs add: snapshots, and the limit on the whole.

pub mod inventory;
pub mod snapshot;

use std::path::Path;

use anyhow::Result;

use crate::host::lock::{Access, Lock};

/// Where reports go when no folder is given for them.
pub const RUNS: &str = "runs";

const USE_LOCK: &str = "in-use.lock";

/// While this is held, nothing is evicted or cleaned.
pub async fn hold(root: &Path) -> Result<Lock> {
    Lock::take(&root.join(USE_LOCK), Access::Shared, || ()).await
}

/// The right to remove entries; `None` while any run holds the cache.
pub fn take_over(root: &Path) -> Result<Option<Lock>> {
    Lock::try_take(&root.join(USE_LOCK), Access::Exclusive)
}
