//! The systems that nodes run. A neutral description goes in; what to boot comes out.

pub mod debian;
mod system;
pub mod talos;

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Arc};

use anyhow::{Context, Result};
use muster_core::{BootstrapToken, Cluster, NodeId};
use serde::{Deserialize, Serialize};

use crate::{
    cluster::kubeconfig::{Credentials, User},
    pki::{self, Identity},
};
pub use system::System;

/// A node's configuration, in its directory.
const CONFIG: &str = "machine-config.yaml";

#[derive(Clone)]
pub struct NodeSpec {
    pub id: NodeId,
    pub join: Join,
    pub kubelet_args: BTreeMap<String, String>,
    pub talos_patches: Vec<serde_json::Value>,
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
}

impl Join {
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
