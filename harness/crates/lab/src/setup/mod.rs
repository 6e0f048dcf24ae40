//! What all the labs of one run are made from.

pub mod accel;
mod extras;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use muster_core::Accel;
use muster_images::{
    Cache, ContainerImages, Tool,
    registry::{Upstream, digest_of_layouts},
};
use tokio::sync::Mutex;

use crate::{
    cache::fetch::{ensure, tool},
    guest::{GuestOptions, GuestOs},
    progress::Progress,
    vm::Qemu,
};

#[derive(Clone)]
pub struct Setup {
    pub cache: Cache,
    pub qemu: Qemu,
    pub accel: Accel,
    pub guest: Arc<dyn GuestOs>,
    /// The OCI layouts that the registry serves: muster's own, then the user's.
    pub layouts: Vec<PathBuf>,
    pub images_digest: String,
    /// What the registry may contact besides its built-in list.
    pub registries: Vec<Upstream>,
    pub helm: PathBuf,
    /// How far the lab's time server is ahead of the host.
    pub clock_ahead: Duration,
    /// Whether each node's packets are recorded.
    pub captures: bool,
    pub progress: Progress,
    /// Lets the labs that wait for room in, in the order in which they asked.
    pub queue: Arc<Mutex<()>>,
}

/// What the command line asks for. `None` leaves the choice to muster.
pub struct LabOptions {
    pub guest: GuestOptions,
    pub accel: Option<Accel>,

    pub layouts: Vec<PathBuf>,
    pub registries: Vec<Upstream>,
    pub clock_ahead: Duration,
    pub captures: bool,
}

impl Setup {
    /// Fetches and builds whatever the cache lacks.
    pub async fn prepare(cache: Cache, options: LabOptions, progress: Progress) -> Result<Setup> {
        muster_images::system::check_host()?;
        let qemu = Qemu::find().await?;
        let probe = options.guest.probe(&cache, &progress);
        let accel = accel::choose(options.accel, &cache, &qemu, probe, &progress).await?;
        let guest = options.guest.fetch(accel, &cache, &progress).await?;
        tracing::info!(guest = %guest.kind(), %accel, qemu = qemu.version, "set up");
        let images = ensure(&cache, &progress, ContainerImages::ensure).await?;
        Ok(Setup {
            helm: tool(Tool::Helm, &cache, &progress).await?,
            cache,
            qemu,
            accel,
            guest,
            images_digest: images.digest + &digest_of_layouts(&options.layouts)?,
            layouts: [vec![images.layout], options.layouts].concat(),
            registries: options.registries,
            clock_ahead: options.clock_ahead,
            captures: options.captures,
            queue: Arc::default(),
            progress,
        })
    }
}
