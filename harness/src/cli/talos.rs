//! The flags that concern Talos, and the checks that they need before anything boots.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Result, bail};
use clap::Args;
use muster_collect::files;
use muster_core::{units::Size, yaml};
use muster_images::{Cache, TalosFiles, TalosVersion, registry::Upstream};
use muster_lab::{
    guest::talos::{Patch, Patches, Talos, TalosOptions},
    progress::Progress,
};
use serde_json::Value;

use super::{Exit, Outcome, print};

/// It leaves room for inline manifests.
const PATCH_LIMIT: Size = Size::mib(4);

#[derive(Args)]
#[command(next_help_heading = "Talos")]
pub struct Release {
    /// The release, from v1.9 to v1.14
    #[arg(long, value_name = "V", default_value_t = TalosVersion::DEFAULT)]
    pub talos_version: TalosVersion,
}

#[derive(Args)]
#[command(next_help_heading = "Talos")]
pub struct Source {
    /// Where releases are downloaded from; it has a directory per version
    #[arg(long, value_name = "URL", default_value = TalosFiles::RELEASES)]
    pub talos_url: String,
}

#[derive(Args)]
#[command(next_help_heading = "Talos")]
pub struct PatchFiles {
    /// Patch every node's machine configuration
    #[arg(long, value_name = "FILE")]
    pub talos_patch: Vec<PathBuf>,
    /// Patch the control planes' only
    #[arg(long, value_name = "FILE")]
    pub talos_patch_control_plane: Vec<PathBuf>,
    /// Patch the workers' only
    #[arg(long, value_name = "FILE")]
    pub talos_patch_worker: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Registry {
    pub upstream: Upstream,
    pub as_typed: String,
}

impl FromStr for Registry {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Registry {
            upstream: text.parse()?,
            as_typed: text.to_owned(),
        })
    }
}

impl PatchFiles {
    pub fn read(&self) -> Result<Patches> {
        let with = |own: &[PathBuf]| {
            let files = self.talos_patch.iter().chain(own);
            files.map(|path| read_patch(path)).collect::<Result<_>>()
        };
        Ok(Patches {
            control_planes: with(&self.talos_patch_control_plane)?,
            workers: with(&self.talos_patch_worker)?,
        })
    }
}

fn read_patch(path: &Path) -> Result<Patch> {
    let label = format!("the patch {}", path.display());
    let text = files::read(path, &label, PATCH_LIMIT)?;
    // All else is for talosctl to judge, which gets the text as it is written.
    let limits = yaml::within(yaml::MAX_NODES, PATCH_LIMIT.bytes() as usize);
    let parsed = serde_saphyr::from_multiple_with_options::<Value>(&text, limits);
    if let Some(limit) = parsed.err().as_ref().and_then(yaml::broken_limit) {
        bail!("{label}: {limit}");
    }
    Ok(Patch { label, text })
}

/// `muster fetch talos`.
pub async fn fetch(release: Release, source: Source) -> Outcome {
    let (cache, progress) = (Cache::from_env()?, Progress::new());
    let _hold = muster_lab::cache::hold(cache.root()).await?;
    let options = TalosOptions {
        version: release.talos_version,
        releases: source.talos_url,
        ..TalosOptions::default()
    };
    let Talos {
        files, configurer, ..
    } = Talos::fetch(options, &cache, &progress).await?;
    for path in [files.kernel, files.initramfs, configurer.talosctl.0] {
        progress.pause(|| print(format!("{}\n", path.display())))?;
    }
    Ok(Exit::Passed)
}
