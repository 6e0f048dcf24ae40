//! The container images that a lab's registry serves, assembled from the pinned tools.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cache::{Entry, Slot};
use crate::debian::{self, Debian};
use crate::format::elf;
use crate::format::oci::{Layout, Start};
use crate::tree::Tree;
use crate::{Cache, Progress, Tool, digest};

/// Raise this when a change to the code changes the images.
const RECIPE: &str = "1";

const TOOLS: [Tool; 5] = [
    Tool::KubeApiserver,
    Tool::KubeControllerManager,
    Tool::KubeScheduler,
    Tool::Etcd,
    Tool::Kubectl,
];

/// Process 1 ignores a signal that it has no handler for, and only `wait` lets a trap run at once.
const PAUSE: &str = "trap 'exit 0' TERM INT; while :; do sleep 2147483647 & wait; done";

/// `kube-apiserver`, `kube-controller-manager`, `kube-scheduler`, `etcd` and `kubectl`, each tagged
/// `v<version>`, and `busybox` and `pause`, tagged `latest`.
#[derive(Clone, Debug)]
pub struct ContainerImages {
    /// An OCI image layout, whose index names each image as `NAME:TAG`.
    pub layout: PathBuf,
    /// A SHA-256 of the contents, in hexadecimal.
    pub digest: String,
}

impl ContainerImages {
    /// The images, if the cache holds them intact.
    pub fn installed(cache: &Cache) -> Option<Self> {
        cache.find(&slot()).map(Self::in_entry)
    }

    /// The images, which are first built if need be.
    pub fn ensure(cache: &Cache, progress: Progress) -> Result<Self> {
        let entry = cache.ensure(&slot(), progress, |build| {
            let debian = Debian::ensure(cache, progress)?;
            let programs = TOOLS
                .into_iter()
                .map(|tool| Ok((tool, tool.ensure(cache, progress)?)))
                .collect::<Result<Vec<_>>>()?;
            progress("building the container images");
            write_layout(&debian, &programs, &build.output)
        })?;
        Ok(Self::in_entry(entry))
    }

    fn in_entry(entry: Entry) -> Self {
        Self {
            layout: entry.path,
            digest: entry.digest,
        }
    }
}

fn slot() -> Slot {
    let inputs = [RECIPE, debian::PINS].into_iter();
    Slot {
        section: "images",
        name: digest::key(inputs.chain(TOOLS.map(Tool::version)).map(str::as_bytes)),
    }
}

fn write_layout(debian: &Debian, programs: &[(Tool, PathBuf)], root: &Path) -> Result<()> {
    let mut layout = Layout::create(root)?;

    let mut shell = Tree::default();
    shell.tmp();
    debian.add_busybox(&mut shell, "bin")?;
    let shell = layout.add_layer(&shell)?;
    layout.add_image("busybox:latest", &[&shell], Start::Command(&["sh"]))?;
    let pause = Start::Entrypoint(&["/bin/sh", "-c", PAUSE]);
    layout.add_image("pause:latest", &[&shell], pause)?;

    for (tool, source) in programs {
        let path = format!("usr/local/bin/{}", tool.name());
        let binary = fs::read(source)
            .map_err(anyhow::Error::from)
            .and_then(elf::strip)
            .with_context(|| format!("cannot read {}", source.display()))?;
        let mut tree = Tree::default();
        debian.add_program(&mut tree, &path, binary)?;
        let binary = layout.add_layer(&tree)?;
        let layers: &[_] = match tool {
            // Jobs call it from scripts.
            Tool::Kubectl => &[&shell, &binary],
            _ => &[&binary],
        };
        let name = format!("{}:v{}", tool.name(), tool.version());
        layout.add_image(&name, layers, Start::Entrypoint(&[&format!("/{path}")]))?;
    }
    layout.finish()
}
