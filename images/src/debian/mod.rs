//! The pinned Debian packages, unpacked side by side in one cache entry.

mod apt;
mod fetch;
mod pin;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use liblzma::read::XzDecoder;

use crate::cache::Slot;
use crate::format::elf;
use crate::tree::Tree;
use crate::{Cache, Progress, command, digest};
pub use pin::PINS;

/// Raise this when a change to the code changes what is unpacked.
const RECIPE: &str = "1";
const BUSYBOX: &str = "bin/busybox";
const LOADER: &str = "ld-linux-x86-64.so.2";

pub struct Debian {
    root: PathBuf,
}

impl Debian {
    pub fn ensure(cache: &Cache, progress: Progress) -> Result<Self> {
        let slot = Slot {
            section: "downloads",
            name: format!("debian-{}", digest::key([RECIPE, PINS].map(str::as_bytes))),
        };
        let entry = cache.ensure(&slot, progress, |build| {
            progress("fetching the guest's Debian packages");
            let packages = fetch::all(&pin::all()?, &build.scratch)?;
            progress("unpacking the guest's Debian packages");
            packages.iter().try_for_each(|package| {
                unpack(package, &build.output)
                    .with_context(|| format!("cannot unpack {}", package.display()))
            })
        })?;
        Ok(Self { root: entry.path })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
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
