//! The pinned Debian packages, unpacked side by side in one cache entry.

mod apt;
mod fetch;
mod pin;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use liblzma::read::XzDecoder;
pub use pin::{NFTABLES_PINS, PINS};

use crate::cache::Slot;
use crate::format::elf;
use crate::tree::Tree;
use crate::{Cache, Progress, command, digest};

/// Raise this when a change to the code changes what is unpacked.
const RECIPE: &str = "1";
const BUSYBOX: &str = "bin/busybox";
const LOADER: &str = "ld-linux-x86-64.so.2";

pub struct Debian {
    root: PathBuf,
    /// Further packages, which have an entry of their own.
    extra: Option<PathBuf>,
}

impl Debian {
    pub fn ensure(cache: &Cache, progress: Progress) -> Result<Self> {
        let root = unpacked(PINS, "the guest's", cache, progress)?;
        Ok(Self { root, extra: None })
    }

    pub fn with_nftables(self, cache: &Cache, progress: Progress) -> Result<Self> {
        let extra = Some(unpacked(NFTABLES_PINS, "nftables'", cache, progress)?);
        Ok(Self { extra, ..self })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        let extra = self.extra.as_ref().map(|root| root.join(file));
        extra
            .filter(|it| it.exists())
            .unwrap_or_else(|| self.root.join(file))
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        fs::read(self.path(file)).with_context(|| format!("cannot read Debian's /{file}"))
    }

    /// Adds busybox to a directory of the tree, with a link for each of its applets.
    pub fn add_busybox(&self, tree: &mut Tree, dir: &str) -> Result<()> {
        let mut busybox = Command::new(self.path(BUSYBOX));
        for applet in command::output(busybox.arg("--list"), command::BRIEF)?.lines() {
            tree.symlink(&format!("{dir}/{applet}"), "busybox");
        }
        tree.binary(&format!("{dir}/busybox"), self.read(BUSYBOX)?);
        Ok(())
    }

    /// Adds a program to the tree, with the loader and every shared library that it needs.
    pub fn add_program(&self, tree: &mut Tree, path: &str, binary: Vec<u8>) -> Result<()> {
        let needs = elf::needs(&binary).with_context(|| format!("cannot make sense of {path}"))?;
        tree.binary(path, binary);
        if needs.loader {
            tree.symlink("lib64", "usr/lib64");
            tree.binary(&format!("usr/lib64/{LOADER}"), self.library(LOADER)?);
        }
        for name in needs.libraries.iter().filter(|name| *name != LOADER) {
            let destination = format!("usr/lib/x86_64-linux-gnu/{name}");
            if !tree.contains(&destination) {
                let library = self
                    .library(name)
                    .with_context(|| format!("{path} needs {name}"))?;
                self.add_program(tree, &destination, library)?;
            }
        }
        Ok(())
    }

    fn library(&self, name: &str) -> Result<Vec<u8>> {
        self.read(&format!("lib/x86_64-linux-gnu/{name}"))
            .or_else(|_| self.read(&format!("usr/lib/x86_64-linux-gnu/{name}")))
    }
}

fn unpacked(pins: &str, whose: &str, cache: &Cache, progress: Progress) -> Result<PathBuf> {
    let slot = Slot {
        section: "downloads",
        name: format!("debian-{}", digest::key([RECIPE, pins].map(str::as_bytes))),
    };
    let entry = cache.ensure(&slot, progress, |build| {
        progress(&format!("fetching {whose} Debian packages"));
        let packages = fetch::all(&pin::all(pins)?, &build.scratch)?;
        progress(&format!("unpacking {whose} Debian packages"));
        packages.iter().try_for_each(|package| {
            unpack(package, &build.output)
                .with_context(|| format!("cannot unpack {}", package.display()))
        })
    })?;
    Ok(entry.path)
}

fn unpack(package: &Path, destination: &Path) -> Result<()> {
    let mut members = ar::Archive::new(File::open(package)?);
    while let Some(member) = members.next_entry() {
        let member = member?;
        if member.header().identifier() != b"data.tar.xz" {
            continue;
        }
        for file in tar::Archive::new(XzDecoder::new(member)).entries()? {
            let mut file = file?;
            if !file.path()?.starts_with("./usr/share") {
                file.unpack_in(destination)?;
            }
        }
        return Ok(());
    }
    bail!("it has no data.tar.xz")
}
