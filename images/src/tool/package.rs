//! The pinned version of each tool, grouped as conda-forge ships them.

use std::fmt;

use super::Tool;
use crate::KubernetesVersion;
use crate::cache::Slot;

/// conda-forge has it beside the kubelet. Few labs need it, so it is fetched apart.
const KUBE_PROXY: &str = "kube-proxy";

/// Tools that are fetched together, and share a cache entry.
#[derive(Clone, Copy, PartialEq)]
pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    kubernetes: KubernetesVersion,
}

impl Package {
    /// `kubernetes` counts only for the programs of Kubernetes.
    pub fn of(tool: Tool, kubernetes: KubernetesVersion) -> Self {
        let (name, version) = match tool {
            Tool::Kubelet => ("kubernetes-node", kubernetes.number()),
            Tool::KubeApiserver | Tool::KubeControllerManager | Tool::KubeScheduler => {
                ("kubernetes-server", kubernetes.number())
            }
            Tool::Kubectl => ("kubernetes-client", kubernetes.number()),
            Tool::KubeProxy => (KUBE_PROXY, kubernetes.number()),
            Tool::CoreDns => ("coredns", "1.8.4"),
            Tool::Etcd => ("etcd", "3.4.16"),
            Tool::Helm => ("kubernetes-helm", "4.2.0"),
            Tool::Talosctl => ("talosctl", "1.12.6"),
            Tool::Nextest => ("cargo-nextest", "0.9.132"),
            Tool::Actionlint => ("actionlint", "1.7.12"),
        };
        Self {
            name,
            version,
            kubernetes,
        }
    }

    pub fn conda_name(self) -> &'static str {
        match self.name {
            KUBE_PROXY => "kubernetes-node",
            name => name,
        }
    }

    pub fn tools(self) -> impl Iterator<Item = Tool> {
        Tool::ALL
            .into_iter()
            .filter(move |&tool| Self::of(tool, self.kubernetes) == self)
    }

    pub fn slot(self) -> Slot {
        Slot {
            section: "tools",
            name: format!("{}-{}", self.name, self.version),
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
