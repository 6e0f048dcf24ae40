//! Fetches a tool from its publisher, checked against the checksum published beside it.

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

pub struct Release {
    tool: Tool,
    /// The URL of the folder that holds the next two.
    folder: String,
    /// The program itself, or a `.tar.gz` with the program in it.
    asset: String,
    checksums: String,
}

impl Release {
    pub fn of(tool: Tool) -> Self {
        let (name, version) = (tool.name(), tool.version());
        let (folder, asset, checksums) = match tool {
            Tool::Kubelet
            | Tool::KubeApiserver
            | Tool::KubeControllerManager
            | Tool::KubeScheduler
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
            folder,
            asset,
            checksums,
        }
    }

    pub fn install(&self, build: &Build) -> Result<()> {
        let url = |file| format!("{}/{file}", self.folder);
        let checksums = download::text(&url(&self.checksums))?;
        let sha256 = checksum_of(&self.asset, &checksums)
            .with_context(|| format!("{} has no checksum of {}", self.checksums, self.asset))?;
        let asset = build.scratch.join(&self.asset);
        download::verified(&url(&self.asset), sha256, &asset)?;

        let program = build.output.join(self.tool.name());
        if self.asset.ends_with(".tar.gz") {
            extract(&asset, &program).with_context(|| format!("cannot unpack {}", self.asset))?;
        } else {
            fs::rename(asset, &program)?;
        }
        Ok(fs::set_permissions(program, Permissions::from_mode(0o755))?)
    }
}

fn extract(archive: &Path, program: &Path) -> Result<()> {
    for file in tar::Archive::new(GzDecoder::new(File::open(archive)?)).entries()? {
        let mut file = file?;
        if file.header().entry_type().is_file() && file.path()?.file_name() == program.file_name() {
            io::copy(&mut file, &mut File::create(program)?)?;
            return Ok(());
        }
    }
    bail!("the program is not in it")
}

#[cfg(test)]
mod tests;
