//! What all the labs of one run are made from.

pub mod accel;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use muster_collect::talos::Talosctl;
use muster_core::{Accel, Guest};
use muster_images::{
    Cache, ContainerImages, DebianGuest, TalosFiles, TalosVersion, Tool,
    registry::{Upstream, digest_of_layouts},
};

use crate::{
    guest::{
        System, debian,
        talos::{self, Configurer, Patches, Talos},
    },
    progress::Progress,
    vm::Qemu,
};

pub struct Setup {
    pub cache: Cache,
    pub qemu: Qemu,
    pub accel: Accel,
    pub guest: Arc<System>,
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
}

/// What the command line asks for. `None` leaves the choice to muster.
pub struct LabOptions {
    pub guest: Option<Guest>,
    pub accel: Option<Accel>,
    pub talos: TalosOptions,
    pub layouts: Vec<PathBuf>,
    pub registries: Vec<Upstream>,
    pub clock_ahead: Duration,
    pub captures: bool,
}

pub struct TalosOptions {
    pub version: TalosVersion,
    /// The user's own, in place of a release.
    pub files: Option<TalosFiles>,
    pub releases: String,
    pub patches: Patches,
}

impl Setup {
    /// Fetches and builds whatever the cache lacks.
    pub async fn prepare(cache: Cache, options: LabOptions, progress: Progress) -> Result<Setup> {
        muster_images::system::check_host()?;
        let qemu = Qemu::find().await?;
        let talos = options.talos;
        let debian = || ensure(&cache, &progress, DebianGuest::ensure);
        let probe = async {
            if options.guest == Some(Guest::Talos)
                || (options.guest.is_none() && talos.is_here(&cache))
            {
                return Ok(talos::boot(
                    &talos.files(&cache, &progress).await?,
                    Accel::Kvm,
                ));
            }
            Ok(debian::probe(&debian().await?))
        };
        let accel = accel::choose(options.accel, &cache, &qemu, probe, &progress).await?;
        let files = match options.guest {
            Some(Guest::Debian) => None,
            Some(Guest::Talos) => Some(talos.files(&cache, &progress).await?),
            None => talos.files_if_worthwhile(accel, &cache, &progress).await,
        };
        let guest = match files {
            None => System::Debian(debian().await?),
            Some(files) => System::Talos(Talos {
                configurer: Configurer {
                    talosctl: talosctl(Some(&files), &cache, &progress).await?,
                    version: talos.version,
                    patches: talos.patches,
                },
                files,
            }),
        };
        let images = ensure(&cache, &progress, ContainerImages::ensure).await?;
        Ok(Setup {
            helm: tool(Tool::Helm, &cache, &progress).await?,
            cache,
            qemu,
            accel,
            guest: Arc::new(guest),
            images_digest: images.digest + &digest_of_layouts(&options.layouts)?,
            layouts: [vec![images.layout], options.layouts].concat(),
            registries: options.registries,
            clock_ahead: options.clock_ahead,
            captures: options.captures,
            progress,
        })
    }
}

impl TalosOptions {
    pub async fn files(&self, cache: &Cache, progress: &Progress) -> Result<TalosFiles> {
        if let Some(files) = &self.files {
            return Ok(files.clone());
        }
        let (version, releases) = (self.version, self.releases.clone());
        let download = move |cache: &Cache, say: muster_images::Progress| {
            TalosFiles::ensure(cache, version, &releases, say)
        };
        ensure(cache, progress, download).await
    }

    fn is_here(&self, cache: &Cache) -> bool {
        TalosFiles::installed(cache, self.version).is_some()
    }

    /// Talos is slow to emulate, so without KVM it is only used by those who have got its files.
    async fn files_if_worthwhile(
        &self,
        accel: Accel,
        cache: &Cache,
        progress: &Progress,
    ) -> Option<TalosFiles> {
        let why = if self.is_here(cache) || accel == Accel::Kvm {
            match self.files(cache, progress).await {
                Ok(files) => return Some(files),
                Err(error) => format!("Talos cannot be had ({error:#}); pass --talos-assets DIR"),
            }
        } else {
            "Talos is slow without KVM; pass --guest talos".to_owned()
        };
        progress.say(format!("using the debian guest, as {why} to use Talos"));
        None
    }
}

/// The one that came with `files`, or else the pinned one.
pub async fn talosctl(
    files: Option<&TalosFiles>,
    cache: &Cache,
    progress: &Progress,
) -> Result<Talosctl> {
    Ok(Talosctl(match files.and_then(TalosFiles::talosctl) {
        Some(own) => own,
        None => tool(Tool::Talosctl, cache, progress).await?,
    }))
}

pub async fn tool(tool: Tool, cache: &Cache, progress: &Progress) -> Result<PathBuf> {
    ensure(cache, progress, move |cache, say| tool.ensure(cache, say)).await
}

/// Builds block, so they get a thread of their own.
async fn ensure<T: Send + 'static>(
    cache: &Cache,
    progress: &Progress,
    build: impl FnOnce(&Cache, muster_images::Progress) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (cache, progress) = (cache.clone(), progress.clone());
    tokio::task::spawn_blocking(move || build(&cache, &|step| progress.doing(step))).await?
}
