//! The programs that muster runs on the host or puts into guests.

mod conda;
mod package;
mod release;

use std::path::PathBuf;

use anyhow::Result;

use crate::{Cache, Progress};
use package::Package;
use release::Release;

/// A program that is kept in the cache at a pinned version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    /// Runs on every node of the `debian` guest.
    Kubelet,
    /// The Kubernetes API server.
    KubeApiserver,
    /// The Kubernetes controller manager.
    KubeControllerManager,
    /// The Kubernetes scheduler.
    KubeScheduler,
    /// The Kubernetes command-line client.
    Kubectl,
    /// The API server's store.
    Etcd,
    /// Installs the tenant's chart.
    Helm,
    /// Configures and drives Talos nodes.
    Talosctl,
    /// Runs muster's own tests.
    Nextest,
    /// Checks muster's own workflows.
    Actionlint,
}

impl Tool {
    /// Every tool.
    pub const ALL: [Self; 10] = [
        Self::Kubelet,
        Self::KubeApiserver,
        Self::KubeControllerManager,
        Self::KubeScheduler,
        Self::Kubectl,
        Self::Etcd,
        Self::Helm,
        Self::Talosctl,
        Self::Nextest,
        Self::Actionlint,
    ];

    /// The program's file name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kubelet => "kubelet",
            Self::KubeApiserver => "kube-apiserver",
            Self::KubeControllerManager => "kube-controller-manager",
            Self::KubeScheduler => "kube-scheduler",
            Self::Kubectl => "kubectl",
            Self::Etcd => "etcd",
            Self::Helm => "helm",
            Self::Talosctl => "talosctl",
            Self::Nextest => "cargo-nextest",
            Self::Actionlint => "actionlint",
        }
    }

    /// The pinned version, without a leading `v`.
    pub fn version(self) -> &'static str {
        Package::of(self).version
    }

    /// The program's path, if the cache holds it intact.
    pub fn installed(self, cache: &Cache) -> Option<PathBuf> {
        let entry = cache.find(&Package::of(self).slot())?;
        Some(entry.path.join(self.name()))
    }

    /// The program's path. If need be it is first fetched: from conda-forge when micromamba,
    /// mamba or conda is on `PATH`, and otherwise from its publisher.
    pub fn ensure(self, cache: &Cache, progress: Progress) -> Result<PathBuf> {
        let package = Package::of(self);
        let entry = cache.ensure(&package.slot(), progress, |build| {
            if let Some(client) = conda::find_client() {
                progress(&format!("fetching {package} from conda-forge"));
                return conda::install(&client, package, build);
            }
            package.tools().try_for_each(|tool| {
                progress(&format!("downloading {} {}", tool.name(), tool.version()));
                Release::of(tool).install(build)
            })
        })?;
        Ok(entry.path.join(self.name()))
    }
}
