//! Fetches a tool from its publisher, checked against a pin or the checksum published beside it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::read::GzDecoder;

use super::Tool;
use crate::cache::Build;
use crate::digest::checksum_of;
use crate::{TalosFiles, download};

/// etcd's own list is uploaded by hand, and has been wrong: <https://github.com/etcd-io/etcd/issues/12734>.
const PINNED: [(&str, &str); 1] = [(
    "etcd-v3.4.16-linux-amd64.tar.gz",
    "2e2d5b3572e077e7641193ed07b4929b0eaf0dc2f9463e9b677765528acafb89",
)];

pub struct Release {
    tool: Tool,
    /// The URL of the directory that holds the next two.
    dir: String,
    /// The program itself, or a compressed tar archive with the program in it.
    asset: String,
    checksums: String,
}

impl Release {
    pub fn of(tool: Tool, version: &str) -> Self {
        let name = tool.name();
        let (dir, asset, checksums) = match tool {
            Tool::Kubelet
            | Tool::KubeApiserver
            | Tool::KubeControllerManager
            | Tool::KubeScheduler
            | Tool::KubeProxy
            | Tool::Kubectl => (
                format!("https://dl.k8s.io/release/v{version}/bin/linux/amd64"),
                name.to_owned(),
                format!("{name}.sha256"),
            ),
            Tool::Etcd => (
                format!("https://github.com/etcd-io/etcd/releases/download/v{version}"),
                format!("etcd-v{version}-linux-amd64.tar.gz"),
                "SHA256SUMS".to_owned(),
            ),
            Tool::CoreDns => (
                format!("https://github.com/coredns/coredns/releases/download/v{version}"),
                format!("coredns_{version}_linux_amd64.tgz"),
                format!("coredns_{version}_linux_amd64.tgz.sha256"),
            ),
            Tool::Helm => (
                "https://get.helm.sh".to_owned(),
                format!("helm-v{version}-linux-amd64.tar.gz"),
                format!("helm-v{version}-linux-amd64.tar.gz.sha256sum"),
            ),
            Tool::Talosctl => (
                format!("{}/v{version}", TalosFiles::RELEASES),
                "talosctl-linux-amd64".to_owned(),
                "sha256sum.txt".to_owned(),
            ),
            Tool::Nextest => (
                format!("https://github.com/nextest-rs/nextest/releases/download/{name}-{version}"),
                format!("{name}-{version}-x86_64-unknown-linux-gnu.tar.gz"),
                format!("{name}-{version}-x86_64-unknown-linux-gnu.sha256"),
            ),
            Tool::Actionlint => (
                format!("https://github.com/rhysd/actionlint/releases/download/v{version}"),
                format!("actionlint_{version}_linux_amd64.tar.gz"),
                format!("actionlint_{version}_checksums.txt"),
            ),
        };
        Self {
            tool,
            dir,
            asset,
            checksums,
        }
    }

    pub fn install(&self, build: &Build) -> Result<()> {
        let asset = build.scratch.join(&self.asset);
        download::verified(&self.url(&self.asset), &self.sha256()?, &asset)?;

        let binary = build.output.join(self.tool.name());
        if self.asset.ends_with("gz") {
            extract(&asset, &binary).with_context(|| format!("cannot unpack {}", self.asset))?;
        } else {
            fs::rename(asset, &binary)?;
        }
        Ok(fs::set_permissions(binary, Permissions::from_mode(0o755))?)
    }

    fn sha256(&self) -> Result<String> {
        if let Some((_, sha256)) = PINNED.iter().find(|(asset, _)| *asset == self.asset) {
            return Ok((*sha256).to_owned());
        }
        let checksums = download::text(&self.url(&self.checksums))?;
        let sha256 = checksum_of(&self.asset, &checksums)
            .with_context(|| format!("{} has no checksum of {}", self.checksums, self.asset))?;
        Ok(sha256.to_owned())
    }

    fn url(&self, file: &str) -> String {
        format!("{}/{file}", self.dir)
    }
}

fn extract(archive: &Path, binary: &Path) -> Result<()> {
    for file in tar::Archive::new(GzDecoder::new(File::open(archive)?)).entries()? {
        let mut file = file?;
        if file.header().entry_type().is_file() && file.path()?.file_name() == binary.file_name() {
            io::copy(&mut file, &mut File::create(binary)?)?;
            return Ok(());
        }
    }
    bail!("the program is not in it")
}

#[cfg(test)]
mod tests;
