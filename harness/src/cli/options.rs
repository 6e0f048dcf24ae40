//! Turns the flags of `muster run` into what set-up needs, reading the files that they name.

use anyhow::{Context, Result, ensure};
use muster_core::Guest;
use muster_images::{TalosFiles, registry::layouts_in};
use muster_lab::setup::{LabOptions, TalosOptions};

use super::args::RunArgs;

/// Every error is the input's fault.
pub fn read(arguments: &RunArgs) -> Result<LabOptions> {
    let patches = arguments.patches.read()?;
    let files = arguments.talos_assets.as_deref().map(TalosFiles::in_dir);
    let files = files.transpose().context("--talos-assets")?;
    let mut guest = arguments.guest.wanted();
    // A run that ignored them would pass without testing what was asked for.
    if files.is_some() || !patches.is_empty() {
        ensure!(
            guest != Some(Guest::Debian),
            "--talos-assets and the --talos-patch flags need --guest talos"
        );
        guest = Some(Guest::Talos);
    }
    let layouts = arguments.images.iter().map(|dir| layouts_in(dir));
    let layouts = layouts.collect::<Result<Vec<_>>>().context("--images")?;
    Ok(LabOptions {
        guest,
        accel: arguments.accel.wanted(),
        talos: TalosOptions {
            version: arguments.release.talos_version,
            files,
            releases: arguments.source.talos_url.clone(),
            patches,
        },
        layouts: layouts.concat(),
        registries: Vec::from_iter(arguments.registries.iter().map(|it| it.upstream.clone())),
        clock_ahead: arguments.clock_ahead.unwrap_or_default(),
        captures: arguments.pcap,
    })
}
