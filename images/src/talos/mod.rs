//! The kernel and initramfs of a Talos release.

mod iso;
mod meter;
mod version;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::cache::{Partial, Slot};
use crate::{Cache, Progress, digest, download};
pub use iso::{Schematic, TalosIso};
use meter::Meter;
pub use version::TalosVersion;

const KERNEL: &str = "vmlinuz-amd64";
const INITRAMFS: &str = "initramfs-amd64.xz";
const TALOSCTL: &str = "talosctl-linux-amd64";
const CHECKSUMS: &str = "sha256sum.txt";

/// What a Talos node boots from.
#[derive(Clone, Debug)]
pub struct TalosFiles {
    /// The kernel.
    pub kernel: PathBuf,
    /// The initramfs, which holds all of the system.
    pub initramfs: PathBuf,
    /// A SHA-256 of the two files' contents, in hexadecimal, wherever they are kept.
    pub digest: String,
}

impl TalosFiles {
    /// Where Talos is published, in a directory per version.
    pub const RELEASES: &str = "https://github.com/siderolabs/talos/releases/download";

    /// The files, if the cache holds them intact.
    pub fn installed(cache: &Cache, version: TalosVersion) -> Option<Self> {
        let entry = cache.find(&slot(version))?;
        Some(Self::at(&entry.path, entry.digest))
    }

    /// The files, which are first downloaded from `<base_url>/<version>/` if need be.
    pub fn ensure(
        cache: &Cache,
        version: TalosVersion,
        base_url: &str,
        progress: Progress,
    ) -> Result<Self> {
        let slot = slot(version);
        let url = |name: &str| format!("{}/{version}/{name}", base_url.trim_end_matches('/'));
        let entry = cache.ensure(&slot, progress, |build| {
            progress(&format!("downloading Talos {version}"));
            let checksums = download::text(&url(CHECKSUMS))?;
            let partial = Partial::open(cache, &slot)?;
            let meter = Meter::new(progress);
            for name in files(version) {
                let sha256 = listed(name, &checksums, &url(CHECKSUMS))?;
                let file = partial.path().join(name);
                download::resumed(&url(name), sha256, &file, &|done, total| {
                    meter.show(name, done, total);
                    Ok(())
                })?;
            }
            // Only now, so that a failure of one file does not cost those before it.
            for name in files(version) {
                fs::rename(partial.path().join(name), build.output.join(name))?;
                if *name == TALOSCTL {
                    fs::set_permissions(build.output.join(name), Permissions::from_mode(0o755))?;
                }
            }
            Ok(())
        })?;
        Ok(Self::at(&entry.path, entry.digest))
    }

    /// The files in a directory of the user's, checked against its `sha256sum.txt` if it has one.
    pub fn in_dir(dir: &Path) -> Result<Self> {
        let dir = path::absolute(dir).context("cannot resolve the directory of Talos files")?;

        let digest = digest::of_listing([
            (Path::new(KERNEL), checked_in(&dir, KERNEL)?.as_str()),
            (Path::new(INITRAMFS), checked_in(&dir, INITRAMFS)?.as_str()),
        ]);
        Ok(Self::at(&dir, digest))
    }

    /// The release's own `talosctl`, if it came with the files. From v1.14 a download brings it.
    pub fn talosctl(&self) -> Option<PathBuf> {
        Some(self.kernel.with_file_name(TALOSCTL)).filter(|binary| binary.is_file())
    }

    fn at(dir: &Path, digest: String) -> Self {
        Self {
            kernel: dir.join(KERNEL),
            initramfs: dir.join(INITRAMFS),
            digest,
        }
    }
}

/// The SHA-256 of a file of the user's, which must be as listed if the directory has a list.
fn checked_in(dir: &Path, name: &str) -> Result<String> {
    let (list, file) = (dir.join(CHECKSUMS), dir.join(name));
    let checksums = match fs::read_to_string(&list) {
        Ok(text) => Some(text),
        Err(error) if is_absent(&error) => None,
        Err(error) => return Err(error).context(format!("cannot read {}", list.display())),
    };
    ensure!(file.is_file(), "there is no file {}", file.display());
    let actual = digest::of_file(&file)?;
    if let Some(checksums) = &checksums {
        let expected = listed(name, checksums, &list.to_string_lossy())?;
        ensure!(
            actual.eq_ignore_ascii_case(expected),
            "the SHA-256 of {} is {actual}, but {CHECKSUMS} says {expected}",
            file.display()
        );
    }
    Ok(actual)
}

/// v1.14 has many documents that the pinned `talosctl` does not know.
fn files(version: TalosVersion) -> &'static [&'static str] {
    match version.minor() {
        ..=13 => &[KERNEL, INITRAMFS],
        14.. => &[KERNEL, INITRAMFS, TALOSCTL],
    }
}

fn slot(version: TalosVersion) -> Slot {
    Slot {
        section: "guests",
        name: format!("talos-{version}"),
    }
}

fn listed<'a>(name: &str, checksums: &'a str, source: &str) -> Result<&'a str> {
    digest::checksum_of(name, checksums)
        .with_context(|| format!("{source} has no checksum of {name}"))
}

fn is_absent(error: &io::Error) -> bool {
    [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory].contains(&error.kind())
}

#[cfg(test)]
mod tests;
