//! Turns the flags of a lab into what set-up needs, reading the files that they name.

use anyhow::{Context, Result};
use muster_core::Guest;
use muster_images::{TalosFiles, registry::layouts_in};
use muster_lab::{
    guest::{GuestOptions, talos::TalosOptions},
    setup::LabOptions,
};

use super::args::LabArgs;

/// Every error is the input's fault. `recorded` is the guest of the evidence that is replayed.
pub fn read(arguments: &LabArgs, recorded: Option<Guest>) -> Result<LabOptions> {
    let patches = arguments.patches.read()?;
    let files = arguments.talos_assets.as_deref().map(TalosFiles::in_dir);
    let files = files.transpose().context("--talos-assets")?;
    let talos = TalosOptions {
        version: arguments.release.talos_version,
        files,
        releases: arguments.source.talos_url.clone(),
        patches,
    };
    let guest = GuestOptions::new(arguments.guest, recorded, talos)?;
    let layouts = arguments.images.iter().map(|dir| layouts_in(dir));
    let layouts = layouts.collect::<Result<Vec<_>>>().context("--images")?;
    Ok(LabOptions {
        guest,
        accel: arguments.accel.wanted(),

        layouts: layouts.concat(),
        registries: arguments
            .registries
            .iter()
            .map(|it| it.upstream.clone())
            .collect::<Vec<_>>(),
        clock_ahead: arguments.clock_ahead.unwrap_or_default(),
        captures: arguments.pcap,
    })
}
