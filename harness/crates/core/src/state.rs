//! The state of things that a join depends on, as events carry it. None of it is secret.

use std::{collections::BTreeSet, net::Ipv4Addr};

use serde::{Deserialize, Serialize};

use crate::{MachineSize, NodeId};

pub const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

/// What a node was powered on with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BootConfig {
    pub size: MachineSize,
    /// The URL that its kubelet is to join at.
    pub endpoint: String,
    /// What the URL's host stands for.
    pub address: Ipv4Addr,
}

/// What a Node object says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeStatus {
    Ready,
    /// With the condition's message.
    NotReady(String),
    /// Ready, but with the taint that keeps pods off until a cloud controller manager removes it.
    Uninitialized,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PodStatus {
    pub node: Option<NodeId>,
    /// The runtime's ids, which are new after each restart.
    pub containers: BTreeSet<String>,
    /// Why it is not ready, in words that follow "the pod".
    pub unready: Option<String>,
}

/// The control plane's own pods on one node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StaticPods {
    pub defined: BTreeSet<String>,
    /// Those that the kubelet has at least tried to start.
    pub started: BTreeSet<String>,
    /// The node would run etcd as one of them, and does not.
    #[serde(default)]
    pub lacks_etcd: bool,
}

/// A shared address that a node is configured to hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vip {
    pub address: Ipv4Addr,
    pub link: String,
    /// All that the node has.
    pub links: BTreeSet<String>,
    /// Those of them that are hardware.
    pub physical_links: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    pub revision: u32,
    pub status: ReleaseStatus,
    /// Helm's own words. While a retry is pending, they are those of the failure before it.
    pub description: String,
    /// The revisions that have failed since the last one that was deployed.
    pub failures: u32,
    /// The Job that writes the bootstrap token, if that is a hook.
    pub token_hook: Option<Hook>,
    /// The ordinary Jobs that write it.
    pub token_jobs: BTreeSet<String>,
    /// The Secrets among its ordinary resources.
    pub secrets: BTreeSet<String>,
    /// How many workers it asks for, if it says.
    pub workers: Option<u8>,
    /// Its chart lacks the built-in one's values for the token Job.
    #[serde(default)]
    pub is_other_chart: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReleaseStatus {
    Pending,
    Deployed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub name: String,
    /// Such as `post-install`.
    pub events: Vec<String>,
    /// Whether this revision got as far as starting it.
    pub started: bool,
    /// The Secrets without which its pod cannot start.
    pub needs: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    pub names: BTreeSet<String>,
    pub token: Option<TokenSource>,
}

/// The Secret from which workers and token Jobs take the bootstrap token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenSource {
    pub secret: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenJob {
    pub name: String,
    pub state: JobState,
    pub memory_limit: Option<String>,
    pub crashes: Option<Crashes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JobState {
    Active,
    Complete,
    Failed,
}

/// How often a container has failed, and how it last ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crashes {
    pub count: u32,
    pub reason: String,
    pub exit_code: i32,
}

/// A worker pool's status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub name: String,
    /// The latest generation of its specification that it has acted on.
    pub generation: i64,
    /// The specification has changed since, so the counts may be about to.
    #[serde(default)]
    pub is_behind: bool,
    pub replicas: u32,
    pub ready: u32,
    pub overdue: u32,
    pub replaced: u32,
    /// Why its health check replaces nothing, while that is so.
    pub remediation_stopped: Option<String>,
    pub backoff: Option<Backoff>,
    /// Why Cluster API cannot make one of its machines, in its own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

/// A scaler that adds no machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backoff {
    pub reason: String,
    pub pending_pods: u32,
    /// How often it has passed those pods over.
    pub scans: u32,
    /// The real cluster autoscaler has backed off, and not the built-in pool's scaler.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_autoscaler: bool,
}

/// A container that has crashed, and does not work again yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    /// As `NAMESPACE/NAME`.
    pub pod: String,
    pub exit_code: i32,
    /// The kubelet now waits between its tries, and will try the same again.
    pub is_looping: bool,
    /// It has been started again, and is not yet clear of the point at which it last crashed.
    #[serde(default)]
    pub is_starting: bool,
}
