//! What a node is to be, in terms that fit every guest.

use std::{collections::BTreeMap, net::Ipv4Addr, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use muster_core::{Accel, BootstrapToken, Cluster, MachineSize, NodeId};
use muster_images::KubernetesVersion;
use muster_scenario::Iso;
use serde::{Deserialize, Serialize};

use super::talos;
use crate::{
    cluster::kubeconfig::{Credentials, User},
    net::address::GATEWAY,
    pki::{self, Identity},
};

/// The control plane that the host, and any worker, talks to.
pub const ENTRY: NodeId = NodeId::control_plane(1);

/// Which requests an API server tells the gateway of.
pub const AUDIT_POLICY: &str = include_str!("../../chart/files/audit-policy.yaml");

/// A node with its hardware.
pub struct Machine<'a> {
    pub spec: &'a NodeSpec,
    pub accel: Accel,
    pub size: MachineSize,
    /// For the files that it boots from. It lasts across power cycles.
    pub dir: PathBuf,
}

#[derive(Clone)]
pub struct NodeSpec {
    pub id: NodeId,
    pub join: Join,
    /// `None` for the guest's own.
    pub kubelet_version: Option<KubernetesVersion>,
    pub kubelet_args: BTreeMap<String, String>,
    pub talos_patches: Vec<serde_json::Value>,
    /// `None` if its kernel comes from the host.
    pub iso: Option<Iso>,
    /// The Talos configuration that Cluster API has for it. `join` repeats what any guest needs of it.
    pub bootstrap_data: Option<String>,
    /// Whether its pods get the lab's network.
    pub has_cni: bool,
    pub control_plane: Option<ControlPlaneSpec>,
}

/// What a kubelet needs to ask a cluster for its certificate.
#[derive(Clone)]
pub struct Join {
    pub cluster: Cluster,
    pub server: String,
    /// What the host in `server` stands for.
    pub address: Ipv4Addr,
    pub ca: String,
    pub token: BootstrapToken,
    /// `None` for a cluster that Talos nodes cannot join.
    pub talos: Option<Arc<talos::Secrets>>,
    pub services: Services,
}

/// What a cluster's add-ons ask of its nodes.
#[derive(Clone, Copy, Default)]
pub struct Services {
    pub has_proxy: bool,
    pub has_discovery: bool,
    /// The address of cluster DNS.
    pub dns: Option<Ipv4Addr>,
}

impl Join {
    /// What pods get as their resolver.
    pub fn cluster_dns(&self) -> Ipv4Addr {
        self.services.dns.unwrap_or(GATEWAY)
    }
    pub fn talos_secrets(&self) -> Result<&talos::Secrets> {
        (self.talos.as_deref()).context("this cluster takes no Talos nodes")
    }
}

#[derive(Clone)]
pub struct ControlPlaneSpec {
    pub secrets: Arc<ManagementSecrets>,
    /// How many control planes there are in all.
    pub count: u8,
    /// The link that they are to share the endpoint's address on, if they do.
    pub vip_link: Option<&'static str>,
    /// Whether etcd waits to be told to begin, as on Talos it always does.
    pub etcd_waits: bool,
    /// Whether their static pods come only after their kubelets have looked for them.
    pub static_pods_late: bool,
    /// Whether a fault has taken memory from it.
    pub is_short_of_memory: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ManagementSecrets {
    pub ca: Identity,
    pub service_account_key: String,
    pub token: BootstrapToken,
    pub talos: Option<Arc<talos::Secrets>>,
}

impl ManagementSecrets {
    pub fn generate() -> Result<ManagementSecrets> {
        Ok(ManagementSecrets {
            ca: Identity::new_ca()?,
            service_account_key: pki::new_key()?,
            token: pki::new_token()?,
            talos: None,
        })
    }

    pub fn credentials(&self, user: &str, group: Option<&str>) -> Result<Credentials> {
        let user = User::Certificate(self.ca.issue(user, group, &[])?);
        Ok(Credentials {
            ca: self.ca.certificate.clone(),
            user,
        })
    }
}
