//! A node's own disk: a sparse qcow2 file in its directory.

use std::{path::Path, time::Duration};

use anyhow::Result;
use muster_collect::process;
use muster_core::units::Size;

pub const FILE: &str = "disk.qcow2";
const BASE: &str = "base.qcow2";
const FIRST: &str = "first.raw";
/// A control plane's disk holds gigabytes.
const COPY_LIMIT: Duration = Duration::from_secs(10 * 60);

/// Makes a disk, blank or from the raw image `first`, or keeps the one from an earlier boot and
/// grows it to `size`.
pub async fn provide(dir: &Path, size: Size, first: Option<&Path>) -> Result<()> {
    let bytes = size.bytes().next_multiple_of(512).to_string();
    let has = |name| dir.join(name).exists();
    // One that was too small for the image has stayed blank, and is made anew.
    let is_kept = has(FILE) && (first.is_none() || has(FIRST) || has(BASE));
    match (is_kept, first) {
        (true, _) => qemu_img(dir, &["resize", "-f", "qcow2", FILE, &bytes]).await,
        (false, None) => qemu_img(dir, &["create", "-f", "qcow2", FILE, &bytes]).await,
        (false, Some(image)) => {
            super::link(image, &dir.join(FIRST))?;
            qemu_img(dir, &["convert", "-f", "raw", "-O", "qcow2", FIRST, FILE]).await
        }
    }
}

/// Makes a disk that reads from `base` and never writes to it.
pub async fn overlay(dir: &Path, base: &Path) -> Result<()> {
    super::link(base, &dir.join(BASE))?;
    qemu_img(
        dir,
        &["create", "-f", "qcow2", "-F", "qcow2", "-b", BASE, FILE],
    )
    .await
}

/// Copies the disk of a paused VM into a file that stands alone.
pub async fn flatten(dir: &Path, copy: &Path) -> Result<()> {
    let mut command = process::command("qemu-img");
    command
        .current_dir(dir)
        .args(["convert", "--force-share", "-O", "qcow2", FILE])
        .arg(copy);
    process::output(&mut command, COPY_LIMIT).await.map(drop)
}

async fn qemu_img(dir: &Path, arguments: &[&str]) -> Result<()> {
    process::output(
        process::command("qemu-img")
            .current_dir(dir)
            .args(arguments),
        process::BRIEF,
    )
    .await
    .map(drop)
}
