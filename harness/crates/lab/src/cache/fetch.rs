//! Gets what the cache lacks, and says so meanwhile.

use std::path::PathBuf;

use anyhow::Result;
use muster_images::{Cache, Tool};

use crate::progress::Progress;

pub async fn tool(tool: Tool, cache: &Cache, progress: &Progress) -> Result<PathBuf> {
    ensure(cache, progress, move |cache, say| tool.ensure(cache, say)).await
}

/// Builds block, so they get a thread of their own.
pub async fn ensure<T: Send + 'static>(
    cache: &Cache,
    progress: &Progress,
    build: impl FnOnce(&Cache, muster_images::Progress) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (cache, progress) = (cache.clone(), progress.clone());
    tokio::task::spawn_blocking(move || build(&cache, &|step| progress.doing(step))).await?
}
