//! Knows a bundle by its file names, and says which of its files bear on a node's join.

use std::collections::BTreeSet;

use super::{Entry, Kind};

/// The logs of Talos's other services say nothing of a join that its kernel log does not.
const SERVICES: [&str; 3] = ["kubelet", "cri", "etcd"];

const RESOURCES: [&str; 5] = [
    "machinestatuses.",
    "volumestatuses.",
    "services.",
    "timestatuses.",
    "nodenames.",
];

pub struct Layout {
    pub kind: Kind,
    /// Several directories have files of the same name, so each is taken for a node's.
    has_node_dirs: bool,
}

pub enum Role {
    Log {
        node: Option<String>,
    },
    /// A log or objects.
    Any {
        node: Option<String>,
    },
    Objects,
    /// `pod` is `NAMESPACE/NAME`.
    PodLog {
        pod: String,
    },
    TalosResources {
        node: String,
    },
    HelmRecord,
}

impl Layout {
    pub fn of(entries: &[Entry]) -> Layout {
        let has = |end: &str| entries.iter().any(|it| it.path.ends_with(end));
        let kind = if has("kubernetesResources/nodes.yaml")
            || (has("/dmesg.log") && has("/controller-runtime.log"))
        {
            Kind::TalosSupport
        } else if has("kubernetes/nodes.txt") && has("kubernetes/helmreleases.txt") {
            Kind::Cozyreport
        } else if has("/replication-controllers.json") || has("/replication-controllers.yaml") {
            Kind::ClusterInfoDump
        } else {
            Kind::Files
        };
        let names: BTreeSet<_> = entries
            .iter()
            .filter_map(|it| it.path.rsplit('/').next())
            .collect();
        Layout {
            kind,
            has_node_dirs: names.len() < entries.len(),
        }
    }

    /// `None` for a file that is not read. A workload's log has errors that look like a node's.
    pub fn role(&self, path: &str) -> Option<Role> {
        let parts: Vec<_> = path.split('/').collect();
        // macOS adds these to what it packs.
        if parts
            .iter()
            .any(|it| it.starts_with("._") || ["__MACOSX", ".DS_Store"].contains(it))
        {
            return None;
        }
        match self.kind {
            Kind::TalosSupport => talos_support(&parts),
            Kind::Cozyreport => cozyreport(&parts),
            Kind::ClusterInfoDump => cluster_info_dump(&parts),
            Kind::Files | Kind::Text | Kind::Objects => {
                let dir = parts.iter().rev().nth(1).filter(|_| self.has_node_dirs);
                Some(Role::Any {
                    node: dir.map(|it| (*it).to_owned()),
                })
            }
        }
    }
}

fn talos_support(parts: &[&str]) -> Option<Role> {
    let log_of = |node: &str| Role::Log {
        node: Some(node.to_owned()),
    };
    match *parts {
        [.., "kubernetesResources", _] => Some(Role::Objects),
        [.., node, "service-logs", file] => {
            let (service, extension) = file.rsplit_once('.')?;
            (extension == "state" || SERVICES.contains(&service)).then(|| log_of(node))
        }
        [.., node, "resources", file] => {
            RESOURCES
                .iter()
                .any(|it| file.starts_with(it))
                .then(|| Role::TalosResources {
                    node: node.to_owned(),
                })
        }
        [.., node, "kubernetes-logs", "kube-system", file] => (file.starts_with("kube-apiserver")
            && file.ends_with("-exited.log"))
        .then(|| log_of(node)),
        [.., node, "dmesg.log" | "controller-runtime.log"] => Some(log_of(node)),
        _ => None,
    }
}

fn cozyreport(parts: &[&str]) -> Option<Role> {
    match *parts {
        [.., "kubernetes", "nodes.txt"] => Some(Role::Log { node: None }),
        [.., "csr" | "tenant-csr", _, file] => file.ends_with(".yaml").then_some(Role::Objects),
        [.., "node.yaml" | "pod.yaml" | "hr.yaml"] => Some(Role::Objects),
        [.., "helm-release.json"] => Some(Role::HelmRecord),
        [.., "pods", namespace, pod, file] => file.starts_with("logs-").then(|| Role::PodLog {
            pod: format!("{namespace}/{pod}"),
        }),
        [.., "sandbox-host", file] => {
            let (node, _) = file.strip_prefix("talos-")?.rsplit_once('-')?;
            Some(Role::Log {
                node: Some(node.to_owned()),
            })
        }
        _ => None,
    }
}

fn cluster_info_dump(parts: &[&str]) -> Option<Role> {
    match *parts {
        [.., "nodes.json" | "nodes.yaml" | "pods.json" | "pods.yaml"] => Some(Role::Objects),
        [.., namespace, pod, "logs.txt"] => Some(Role::PodLog {
            pod: format!("{namespace}/{pod}"),
        }),
        _ => None,
    }
}
