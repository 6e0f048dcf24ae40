//! The container images that a lab's registry serves, assembled from the pinned tools.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cache::{Entry, Slot};
use crate::debian::{self, Debian};
use crate::format::elf;
use crate::format::oci::{Layout, Start};
use crate::tree::Tree;
use crate::{Cache, KubernetesVersion, Progress, Tool, digest};

/// Raise this when a change to the code changes the images.
const RECIPE: &str = "1";

/// Process 1 ignores a signal that it has no handler for, and only `wait` lets a trap run at once.
const PAUSE: &str = "trap 'exit 0' TERM INT; while :; do sleep 2147483647 & wait; done";

/// nft names protocols by this file.
const PROTOCOLS: &str = "tcp 6 TCP\nudp 17 UDP\nsctp 132 SCTP\n";

/// Images that are built together. A tool's image has its name, and is tagged `v<version>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImageSet {
    /// `kube-apiserver`, `kube-controller-manager`, `kube-scheduler`, `etcd` and `kubectl`; and
    /// `busybox` and `pause`, tagged `latest`.
    ControlPlane(KubernetesVersion),
    /// `kube-proxy`, with the `nft` that it calls.
    KubeProxy(KubernetesVersion),
    /// `coredns`.
    CoreDns,
}

/// A set of images in the cache.
#[derive(Clone, Debug)]
pub struct ContainerImages {
    /// An OCI image layout, whose index names each image as `NAME:TAG`.
    pub layout: PathBuf,
    /// A SHA-256 of the contents, in hexadecimal.
    pub digest: String,
}

impl ContainerImages {
    /// The images that every lab has, if the cache holds them intact.
    pub fn installed(cache: &Cache) -> Option<Self> {
        cache.find(&ImageSet::BASE.slot()).map(Self::in_entry)
    }

    /// The images that every lab has, which are first built if need be.
    pub fn ensure(cache: &Cache, progress: Progress) -> Result<Self> {
        ImageSet::BASE.ensure(cache, progress)
    }

    fn in_entry(entry: Entry) -> Self {
        Self {
            layout: entry.path,
            digest: entry.digest,
        }
    }
}

impl ImageSet {
    /// What every lab has.
    pub const BASE: Self = Self::ControlPlane(KubernetesVersion::DEFAULT);

    /// The images, which are first built if need be.
    pub fn ensure(self, cache: &Cache, progress: Progress) -> Result<ContainerImages> {
        let entry = cache.ensure(&self.slot(), progress, |build| {
            let mut debian = Debian::ensure(cache, progress)?;
            if matches!(self, Self::KubeProxy(_)) {
                debian = debian.with_nftables(cache, progress)?;
            }
            let programs = (self.tools().iter())
                .map(|tool| Ok((*tool, tool.ensure_for(self.kubernetes(), cache, progress)?)))
                .collect::<Result<Vec<_>>>()?;
            progress("building the container images");
            self.write_layout(&debian, &programs, &build.output)
        })?;
        Ok(ContainerImages::in_entry(entry))
    }

    fn tools(self) -> &'static [Tool] {
        match self {
            Self::ControlPlane(_) => &[
                Tool::KubeApiserver,
                Tool::KubeControllerManager,
                Tool::KubeScheduler,
                Tool::Etcd,
                Tool::Kubectl,
            ],
            Self::KubeProxy(_) => &[Tool::KubeProxy],
            Self::CoreDns => &[Tool::CoreDns],
        }
    }

    fn kubernetes(self) -> KubernetesVersion {
        match self {
            Self::ControlPlane(version) | Self::KubeProxy(version) => version,
            Self::CoreDns => KubernetesVersion::DEFAULT,
        }
    }

    fn slot(self) -> Slot {
        let tools = self
            .tools()
            .iter()
            .flat_map(|it| [it.name(), it.version_for(self.kubernetes())]);
        let inputs = [RECIPE, debian::PINS, debian::NFTABLES_PINS]
            .into_iter()
            .chain(tools);
        Slot {
            section: "images",
            name: digest::key(inputs.map(str::as_bytes)),
        }
    }

    fn write_layout(
        self,
        debian: &Debian,
        programs: &[(Tool, PathBuf)],
        root: &Path,
    ) -> Result<()> {
        let mut layout = Layout::create(root)?;
        let mut shell = Tree::default();
        shell.tmp();
        debian.add_busybox(&mut shell, "bin")?;
        let shell = layout.add_layer(&shell)?;
        if matches!(self, Self::ControlPlane(_)) {
            layout.add_image("busybox:latest", &[&shell], Start::Command(&["sh"]))?;
            let pause = Start::Entrypoint(&["/bin/sh", "-c", PAUSE]);
            layout.add_image("pause:latest", &[&shell], pause)?;
        }

        for (tool, source) in programs {
            let path = format!("usr/local/bin/{}", tool.name());
            let binary = fs::read(source)
                .map_err(anyhow::Error::from)
                .and_then(elf::strip)
                .with_context(|| format!("cannot read {}", source.display()))?;
            let mut tree = Tree::default();
            debian.add_program(&mut tree, &path, binary)?;
            if *tool == Tool::KubeProxy {
                debian.add_program(&mut tree, "usr/bin/nft", debian.read("usr/sbin/nft")?)?;
                tree.file("etc/protocols", PROTOCOLS.into());
            }
            let binary = layout.add_layer(&tree)?;
            let layers: &[_] = match tool {
                // Jobs call it from scripts.
                Tool::Kubectl => &[&shell, &binary],
                _ => &[&binary],
            };
            let name = format!("{}:v{}", tool.name(), tool.version_for(self.kubernetes()));
            layout.add_image(&name, layers, Start::Entrypoint(&[&format!("/{path}")]))?;
        }
        layout.finish()
    }
}
