//! What a cluster says of a node's credentials and rights.

use std::{collections::BTreeSet, net::SocketAddr};

use serde::{Deserialize, Serialize};

use crate::{Permission, state::Crash};

/// None of it is secret. What is `None` was not asked, or not answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JoinChecks {
    /// Where the API server says that it is.
    pub advertised: Option<BTreeSet<String>>,
    /// Whether the node trusts any of the cluster's CAs.
    pub trusts_cluster: Option<bool>,
    pub token: Option<Token>,
    /// The first step of the join that RBAC does not allow.
    pub denial: Option<Denial>,
    /// Set if the cluster's controller manager has crashed.
    pub controller_manager: Option<Crash>,
    /// The node's pods on the host's network that are not ready. One of them may bring a CNI.
    pub unready_pods: Option<Vec<String>>,
    /// One of those pods fails to reach the API server at its cluster IP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_ip_dial: Option<FailedDial>,
    /// The node's kube-proxy fails to reach its endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kube_proxy_dial: Option<FailedDial>,
}

/// A connection that a pod's log ends with failing to make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedDial {
    /// As `NAMESPACE/NAME`.
    pub pod: String,
    pub address: SocketAddr,
    /// Such as `connect: no route to host`.
    pub error: String,
}

/// The Secret with the id of the node's token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Token {
    Absent,
    Expired(String),
    /// This key of it is not what the node's token needs.
    Mismatched(String),
    /// With its extra groups.
    Valid(BTreeSet<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub permission: Permission,
    /// The ClusterRole that gives it.
    pub role: String,
    /// The groups for tokens that are bound to that role.
    pub bound: BTreeSet<String>,
}
