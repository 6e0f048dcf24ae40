//! What all the labs of one run are made from.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use muster_images::{Cache, ContainerImages, DebianGuest, Tool};

use crate::{host::accel, progress::Progress, terms::Accel, vm::Qemu};

pub struct Setup {
    pub cache: Cache,
    pub qemu: Qemu,
    pub accel: Accel,
    pub guest: DebianGuest,
    pub images: ContainerImages,
    pub helm: PathBuf,
    /// How far the lab's time server is ahead of the host.
    pub clock_ahead: Duration,
    pub progress: Progress,
}

impl Setup {
    /// Fetches and builds whatever the cache lacks.
    pub async fn prepare(
        cache: Cache,
        accel: Option<Accel>,
        clock_ahead: Duration,
        progress: Progress,
    ) -> Result<Setup> {
        muster_images::system::check_host()?;
        let qemu = Qemu::find().await?;
        let guest = ensure(&cache, &progress, DebianGuest::ensure).await?;
        // Before the large downloads, which are wasted if KVM was asked for and fails.
        let accel = accel::choose(accel, &cache, &qemu, &guest, &progress).await?;
        let images = ensure(&cache, &progress, ContainerImages::ensure).await?;
        let helm = ensure(&cache, &progress, |cache, say| {
            Tool::Helm.ensure(cache, say)
        })
        .await?;
        Ok(Setup {
            cache,
            qemu,
            accel,
            guest,
            images,
            helm,
            clock_ahead,
            progress,
        })
    }
}

/// Builds block, so they get a thread of their own.
pub async fn ensure<T: Send + 'static>(
    cache: &Cache,
    progress: &Progress,
    build: fn(&Cache, muster_images::Progress) -> Result<T>,
) -> Result<T> {
    let (cache, progress) = (cache.clone(), progress.clone());
    tokio::task::spawn_blocking(move || build(&cache, &|step| progress.doing(step))).await?
}
