//! The `debian` guest: a kernel, an initramfs and a read-only root file system.

mod contents;
mod kernel;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use kernel::Kernel;

use crate::cache::{Entry, Slot};
use crate::debian::{self, Debian};
use crate::format::{cpio, squashfs};
use crate::{Cache, KubernetesVersion, Progress, Tool, digest};

/// Raise this when a change to the code changes the guest.
const RECIPE: &str = "2";

const KERNEL: &str = "vmlinux";
const INITRAMFS: &str = "initramfs.cpio";
const ROOTFS: &str = "rootfs.squashfs";

/// The files that QEMU boots. None is compressed, as unpacking is slow under emulation.
#[derive(Clone, Debug)]
pub struct DebianGuest {
    /// An ELF kernel, which boots by PVH.
    pub kernel: PathBuf,
    /// Loads the disk drivers and mounts the root file system.
    pub initramfs: PathBuf,
    /// A squashfs, to be attached read-only as the second disk.
    pub rootfs: PathBuf,
    /// A SHA-256 of the contents of all three, in hexadecimal.
    pub digest: String,
}

impl DebianGuest {
    /// What the guest has at `/etc/containerd/config.toml`.
    pub const CONTAINERD_CONFIG: &str =
        include_str!("../../guest/rootfs/etc/containerd/config.toml");

    /// The guest, if the cache holds it intact.
    pub fn installed(cache: &Cache) -> Option<Self> {
        cache
            .find(&slot(KubernetesVersion::DEFAULT))
            .map(Self::in_entry)
    }

    /// The guest, which is first built if need be.
    pub fn ensure(cache: &Cache, progress: Progress) -> Result<Self> {
        Self::with_kubelet(KubernetesVersion::DEFAULT, cache, progress)
    }

    /// As [`Self::ensure`], with the kubelet of this release.
    pub fn with_kubelet(
        version: KubernetesVersion,
        cache: &Cache,
        progress: Progress,
    ) -> Result<Self> {
        let entry = cache.ensure(&slot(version), progress, |build| {
            let debian = Debian::ensure(cache, progress)?;
            let kubelet = Tool::Kubelet.ensure_for(version, cache, progress)?;
            progress("building the debian guest");
            let kernel = Kernel::find(&debian)?;
            fs::write(build.output.join(KERNEL), kernel.vmlinux()?)
                .context("cannot write the kernel")?;
            let initramfs = cpio::initramfs(&contents::initramfs(&debian, &kernel)?)?;
            fs::write(build.output.join(INITRAMFS), initramfs)
                .context("cannot write the initramfs")?;
            let rootfs = contents::rootfs(&debian, &kernel, &kubelet)?;
            squashfs::write(&rootfs, &build.output.join(ROOTFS))
                .context("cannot write the root file system")
        })?;
        Ok(Self::in_entry(entry))
    }

    fn in_entry(entry: Entry) -> Self {
        Self {
            kernel: entry.path.join(KERNEL),
            initramfs: entry.path.join(INITRAMFS),
            rootfs: entry.path.join(ROOTFS),
            digest: entry.digest,
        }
    }
}

fn slot(kubelet: KubernetesVersion) -> Slot {
    let pins = [RECIPE, debian::PINS, kubelet.number()].map(str::as_bytes);
    Slot {
        section: "guests",
        name: digest::key(pins.into_iter().chain(contents::embedded())),
    }
}
