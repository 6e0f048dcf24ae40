//! The pinned version of each tool, grouped as conda-forge ships them.

use std::fmt;

use super::Tool;
use crate::cache::Slot;

const KUBERNETES: &str = "1.34.3";

/// Tools that are fetched together, and share a cache entry.
#[derive(Clone, Copy, PartialEq)]
pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
}

impl Package {
    pub fn of(tool: Tool) -> Self {
        let (name, version) = match tool {
            Tool::Kubelet => ("kubernetes-node", KUBERNETES),
            Tool::KubeApiserver | Tool::KubeControllerManager | Tool::KubeScheduler => {
                ("kubernetes-server", KUBERNETES)
            }
            Tool::Kubectl => ("kubernetes-client", KUBERNETES),
            Tool::Etcd => ("etcd", "3.4.16"),
            Tool::Helm => ("kubernetes-helm", "4.2.0"),
            Tool::Talosctl => ("talosctl", "1.12.6"),
            Tool::Nextest => ("cargo-nextest", "0.9.132"),
            Tool::Actionlint => ("actionlint", "1.7.12"),
        };
        Self { name, version }
    }

    pub fn tools(self) -> impl Iterator<Item = Tool> {
        Tool::ALL
            .into_iter()
            .filter(move |&tool| Self::of(tool) == self)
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
