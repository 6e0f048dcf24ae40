//! A Debian node's configuration: a set of files, on a disk of their own.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::Result;
use async_trait::async_trait;
use include_dir::{Dir, include_dir};
use muster_core::NodeId;
use muster_images::DebianGuest;

use super::control_plane;
use crate::{
    cluster::kubeconfig::{Credentials, User},
    guest::{GuestConfig, ManagementSecrets, NodeSpec},
    net::address::address_of,
    template::{embedded, fill},
};

pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/manifests/debian");

pub const KUBELET_FLAGS: [&str; 3] = [
    "--config=/etc/kubernetes/kubelet.yaml",
    "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubeconfig",
    // On the disk, so that a rebooted node keeps its identity.
    "--kubeconfig=/var/lib/kubelet/kubeconfig",
];

/// Sampling each container's usage every 10 s is a quarter of an idle kubelet's work.
pub const CONTROL_PLANE_FLAGS: [&str; 1] = ["--housekeeping-interval=5m"];

/// A directory of static pods that exists only once the node has been told to release them.
pub const LATE_MANIFESTS: &str = "/etc/kubernetes/late-manifests";

const CONFIG_DISK: &str = "config.tar";

/// A restored VM must find disks of the size it was snapshotted with.
const CONFIG_DISK_BLOCK: u64 = 1 << 20;

/// By path in the guest.
pub type Files = BTreeMap<String, String>;

/// As YAML, written by hand: a library may fold a secret across lines, where it would not be found.
pub fn listing(files: &Files) -> String {
    let block = |(path, text): (&String, &String)| {
        format!("{path}: |\n")
            + &text
                .lines()
                .map(|line| format!("  {line}\n"))
                .collect::<String>()
    };
    files.iter().map(block).collect()
}

pub fn files(node: &NodeSpec) -> Result<Files> {
    let join = &node.join;
    let bootstrap = Credentials {
        ca: join.ca.clone(),
        user: User::Token(join.token.reveal()),
    };
    let mut flags = Vec::from(KUBELET_FLAGS.map(str::to_owned));
    flags.push(format!("--node-ip={}", address_of(node.id)));
    if node.control_plane.is_some() {
        flags.extend(CONTROL_PLANE_FLAGS.map(str::to_owned));
    }
    if node
        .control_plane
        .as_ref()
        .is_some_and(|it| it.static_pods_late)
    {
        flags.push(format!("--pod-manifest-path={LATE_MANIFESTS}"));
    }
    flags.extend(
        node.kubelet_args
            .iter()
            .map(|(name, value)| format!("--{name}={value}")),
    );
    let modules = if join.services.has_proxy {
        "services"
    } else {
        "pods"
    };
    let mut files = Files::from(
        [
            ("etc/hostname", node.id.to_string()),
            ("etc/kubernetes/modules", format!("{modules}\n")),
            ("etc/kubernetes/kubelet-flags", flags.join("\n") + "\n"),
            (
                "etc/kubernetes/kubelet.yaml",
                fill(
                    template("kubelet.yaml"),
                    &[("CLUSTER_DNS", &join.cluster_dns().to_string())],
                ),
            ),
            (
                "etc/kubernetes/bootstrap-kubeconfig",
                bootstrap.kubeconfig(&join.server),
            ),
            ("etc/kubernetes/pki/ca.crt", join.ca.clone()),
        ]
        .map(|(path, text)| (path.to_owned(), text)),
    );
    if !node.has_cni {
        let lines = DebianGuest::CONTAINERD_CONFIG.split_inclusive('\n');
        let config = lines.filter(|line| !line.starts_with("conf_template"));
        files.insert("etc/containerd/config.toml".to_owned(), config.collect());
    }
    if let Some(spec) = &node.control_plane {
        files.extend(control_plane::files(node.id, spec)?);
    }
    Ok(files)
}

pub fn template(name: &str) -> &'static str {
    embedded(&TEMPLATES, name)
}

/// Writes the files into `dir` as a tar archive, and returns its path.
pub fn write_disk(files: &Files, dir: &Path) -> Result<PathBuf> {
    let path = dir.join(CONFIG_DISK);
    let mut archive = tar::Builder::new(File::create(&path)?);
    for (name, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o600);
        archive.append_data(&mut header, name, text.as_bytes())?;
    }
    let disk = archive.into_inner()?;
    disk.set_len(disk.metadata()?.len().next_multiple_of(CONFIG_DISK_BLOCK))?;
    Ok(path)
}

pub struct DebianConfig;

#[async_trait]
impl GuestConfig for DebianConfig {
    async fn new_secrets(&self, _dir: &Path) -> Result<ManagementSecrets> {
        ManagementSecrets::generate()
    }

    fn joins_through(&self, control_plane: NodeId) -> NodeId {
        control_plane
    }

    /// The files, by their paths in the guest.
    async fn render(&self, node: &NodeSpec, _dir: &Path) -> Result<String> {
        Ok(serde_saphyr::to_string(&files(node)?)?)
    }
}
