//! The programs that muster runs on the host or puts into guests.

mod conda;
mod package;
mod release;

use std::path::PathBuf;

use anyhow::{Context, Result};
use package::Package;
use release::Release;

use crate::{Cache, KubernetesVersion, Progress, system};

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
    /// Makes Services work, in the labs that ask for it.
    KubeProxy,
    /// Serves cluster DNS, in the labs that ask for it.
    CoreDns,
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
    pub const ALL: [Self; 12] = [
        Self::Kubelet,
        Self::KubeApiserver,
        Self::KubeControllerManager,
        Self::KubeScheduler,
        Self::Kubectl,
        Self::KubeProxy,
        Self::CoreDns,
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
            Self::KubeProxy => "kube-proxy",
            Self::CoreDns => "coredns",
            Self::Etcd => "etcd",
            Self::Helm => "helm",
            Self::Talosctl => "talosctl",
            Self::Nextest => "cargo-nextest",
            Self::Actionlint => "actionlint",
        }
    }

    /// The pinned version, without a leading `v`.
    pub fn version(self) -> &'static str {
        Package::of(self, KubernetesVersion::DEFAULT).version
    }

    /// The program's path, if the cache holds it intact.
    pub fn installed(self, cache: &Cache) -> Option<PathBuf> {
        let entry = cache.find(&Package::of(self, KubernetesVersion::DEFAULT).slot())?;
        Some(entry.path.join(self.name()))
    }

    /// The program's path. If need be it is first fetched: from conda-forge when micromamba,
    /// mamba or conda is on `PATH`, and otherwise from its publisher.
    pub fn ensure(self, cache: &Cache, progress: Progress) -> Result<PathBuf> {
        self.ensure_for(KubernetesVersion::DEFAULT, cache, progress)
    }

    /// Its version in a cluster of this release.
    pub(crate) fn version_for(self, kubernetes: KubernetesVersion) -> &'static str {
        Package::of(self, kubernetes).version
    }

    pub(crate) fn ensure_for(
        self,
        kubernetes: KubernetesVersion,
        cache: &Cache,
        progress: Progress,
    ) -> Result<PathBuf> {
        system::check_host().with_context(|| format!("cannot download {}", self.name()))?;
        let package = Package::of(self, kubernetes);
        let entry = cache.ensure(&package.slot(), progress, |build| {
            if let Some(client) = conda::find_client() {
                progress(&format!("fetching {package} from conda-forge"));
                return conda::install(&client, package, build);
            }
            package.tools().try_for_each(|tool| {
                progress(&format!("downloading {} {}", tool.name(), package.version));
                Release::of(tool, package.version).install(build)
            })
        })?;
        Ok(entry.path.join(self.name()))
    }
}
