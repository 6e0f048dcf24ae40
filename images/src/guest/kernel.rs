//! The kernel and its modules, as Debian's package has them.

use std::fs;

use anyhow::{Context, Result};

use crate::debian::Debian;
use crate::format::{bzimage, elf};
use crate::tree::Tree;

pub struct Kernel<'a> {
    debian: &'a Debian,
    release: String,
    /// `modules.order`: the path of each module, one to a line.
    module_paths: String,
}

struct Module {
    name: String,
    bytes: Vec<u8>,
}

impl<'a> Kernel<'a> {
    pub fn find(debian: &'a Debian) -> Result<Self> {
        let dir = fs::read_dir(debian.path("lib/modules"))?.next();
        let release = dir.context("no package holds a kernel")??.file_name();
        let release = release.to_string_lossy().into_owned();
        let module_paths = debian.read(&format!("lib/modules/{release}/modules.order"))?;
        Ok(Self {
            debian,
            release,
            module_paths: String::from_utf8(module_paths)?,
        })
    }

    pub fn vmlinux(&self) -> Result<Vec<u8>> {
        bzimage::vmlinux(
            &self
                .debian
                .read(&format!("boot/vmlinuz-{}", self.release))?,
        )
    }

    /// Adds these modules and their dependencies, numbered so that a glob gives the order to load.
    pub fn add_modules(&self, tree: &mut Tree, dir: &str, names: &[&str]) -> Result<()> {
        let mut ordered = Vec::new();
        for name in names {
            self.collect(name, &mut ordered)?;
        }
        for (number, Module { name, bytes }) in ordered.into_iter().enumerate() {
            tree.file(&format!("{dir}/{number:02}-{name}.ko"), bytes);
        }
        Ok(())
    }

    fn collect(&self, name: &str, ordered: &mut Vec<Module>) -> Result<()> {
        if ordered.iter().any(|module| module.name == name) {
            return Ok(());
        }
        let bytes = self
            .read_module(name)
            .with_context(|| format!("cannot read the kernel module {name}"))?;
        for dependency in elf::module_dependencies(&bytes)? {
            self.collect(&dependency, ordered)?;
        }
        let name = name.to_owned();
        ordered.push(Module { name, bytes });
        Ok(())
    }

    fn read_module(&self, name: &str) -> Result<Vec<u8>> {
        let file = format!("/{name}.ko");
        let path = self.module_paths.lines().find(|path| path.ends_with(&file));
        let path = path.context("the kernel has no such module")?;
        let packed = self
            .debian
            .read(&format!("lib/modules/{}/{path}.xz", self.release))?;
        Ok(liblzma::decode_all(packed.as_slice())?)
    }
}
