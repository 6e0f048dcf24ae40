//! A node's own disk: a sparse qcow2 file in its folder.

use std::path::Path;

use anyhow::Result;

use crate::{host::process, units::Size};

pub const FILE: &str = "disk.qcow2";
const BASE: &str = "base.qcow2";

/// Makes a blank disk, or keeps the one from an earlier boot and grows it to `size`.
pub async fn provide(folder: &Path, size: Size) -> Result<()> {
    let verb = if folder.join(FILE).exists() {
        "resize"
    } else {
        "create"
    };
    let bytes = size.bytes().next_multiple_of(512).to_string();
    qemu_img(folder, &[verb, "-f", "qcow2", FILE, &bytes]).await
}

/// Makes a disk that reads from `base` and never writes to it.
pub async fn overlay(folder: &Path, base: &Path) -> Result<()> {
    super::link(base, &folder.join(BASE))?;
    qemu_img(
        folder,
        &["create", "-f", "qcow2", "-F", "qcow2", "-b", BASE, FILE],
    )
    .await
}

/// Copies the disk of a paused VM into a file that stands alone.
pub async fn flatten(folder: &Path, copy: &Path) -> Result<()> {
    let mut command = process::command("qemu-img");
    command
        .current_dir(folder)
        .args(["convert", "--force-share", "-O", "qcow2", FILE])
        .arg(copy);
    process::output(&mut command).await.map(drop)
}

async fn qemu_img(folder: &Path, arguments: &[&str]) -> Result<()> {
    process::output(
        process::command("qemu-img")
            .current_dir(folder)
            .args(arguments),
    )
    .await
    .map(drop)
}
