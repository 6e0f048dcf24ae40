//! One thing that was observed. Its serialised form is a stored format.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::Ipv4Addr,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    Cluster, NodeId, Stage,
    join_checks::JoinChecks,
    state::{BootConfig, NodeStatus, PodStatus, Pool, Release, Secrets, StaticPods, TokenJob, Vip},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// The node waits for its turn to be powered on.
    Queued {
        node: NodeId,
    },
    /// `token_id` is the public half of the token in the node's configuration.
    PoweredOn {
        node: NodeId,
        cluster: Cluster,
        token_id: String,
        unix_s: f64,
        /// The earliest recordings lack it.
        setting: Option<BootConfig>,
    },
    /// The guest restarted itself, which begins a new boot.
    Rebooted {
        node: NodeId,
        unix_s: f64,
    },
    /// The node came out of a snapshot, already joined. Older recordings have only its name.
    Restored {
        node: NodeId,
        #[serde(default)]
        token_id: String,
        setting: Option<BootConfig>,
    },
    /// The system has begun to install or upgrade itself.
    Installing {
        node: NodeId,
    },
    /// The installer has succeeded.
    Installed {
        node: NodeId,
    },
    /// A reset has wiped the node's configuration and its data.
    Wiped {
        node: NodeId,
    },
    /// The nodes that this one knows of through the discovery service.
    Members {
        node: NodeId,
        members: BTreeSet<NodeId>,
    },
    PoweredOff {
        node: NodeId,
    },
    Paused {
        node: NodeId,
    },
    Resumed {
        node: NodeId,
    },
    /// Its kubelet has renewed its Lease, or reported that a pod is ready. A recording holds only
    /// those that end a silence.
    Heartbeat {
        node: NodeId,
    },
    /// It has sent no heartbeat for as long as a Lease lasts.
    Silent {
        node: NodeId,
    },
    NodeStatus {
        node: NodeId,
        status: NodeStatus,
    },
    /// All that a cluster has, by `NAMESPACE/NAME`. No diagnosis needs them, so no recording holds
    /// them.
    Pods {
        cluster: Cluster,
        pods: BTreeMap<String, PodStatus>,
    },
    /// The node's machine is gone, with its disk.
    Destroyed {
        node: NodeId,
    },
    /// `proof` names an object that may outlive a boot, so that it counts for one boot only.
    Reached {
        node: NodeId,
        stage: Stage,
        proof: Option<String>,
    },
    /// A line of a log that reports an error.
    #[serde(rename = "complained")]
    LogError {
        node: NodeId,
        log: String,
        text: String,
    },
    KernelPanic {
        node: NodeId,
        text: String,
    },
    /// An API server answered a kubelet with 401.
    Refused {
        node: NodeId,
        cluster: Cluster,
        request: String,
    },
    /// A request from the node's address came with the certificate of another node.
    NameTaken {
        node: NodeId,
        of: NodeId,
    },
    /// The node has claimed, by ARP, the address of another that is on.
    AddressTaken {
        node: NodeId,
        of: NodeId,
        address: Ipv4Addr,
    },
    /// How long a write to a control plane's disk has lately taken, if that was long.
    DiskLatency {
        node: NodeId,
        slow_write: Option<Duration>,
    },
    /// The lab's registry could not get an image that a guest asked for.
    PullFailed {
        image: String,
        cause: String,
    },
    /// The ids of all bootstrap tokens that a cluster holds now.
    Tokens {
        cluster: Cluster,
        ids: BTreeSet<String>,
        /// Those that have run out, each with when. The cluster may have deleted them.
        #[serde(default)]
        expired: BTreeMap<String, String>,
    },
    /// What its cluster said of a node.
    #[serde(rename = "examined")]
    Probed {
        node: NodeId,
        #[serde(rename = "standing")]
        join_checks: JoinChecks,
    },
    /// The host's CPU time that the node's VM had used when it registered.
    RegistrationCost {
        node: NodeId,
        cpu: Duration,
    },
    /// What a look into a control plane showed.
    StaticPods {
        node: NodeId,
        pods: StaticPods,
    },
    /// The VIP that a control plane is configured to hold.
    Vip {
        node: NodeId,
        vip: Vip,
    },
    /// The latest revision of the tenant's release.
    Release(Release),
    /// The Secrets beside the release.
    Secrets(Secrets),
    /// All Jobs that write a bootstrap token.
    TokenJobs {
        jobs: Vec<TokenJob>,
    },
    /// How many Jobs of any kind beside the release have yet to end.
    ActiveJobs {
        count: usize,
    },
    /// How many Jobs that write a bootstrap token have yet to end, in any release and namespace.
    TokenWriters {
        cluster: Cluster,
        count: usize,
    },
    Pool(Pool),
    PoolGone,
    /// These nodes were diagnosed at this point. It says when to look, and not what to find.
    Diagnosed {
        nodes: Vec<NodeId>,
        /// The run has its verdict.
        #[serde(default)]
        last: bool,
    },
}

impl Event {
    /// A node of the tenant gets power, at no known time and with no known configuration.
    pub fn powered_on(node: NodeId, token_id: &str) -> Event {
        Event::PoweredOn {
            node,
            cluster: Cluster::Tenant,
            token_id: token_id.to_owned(),
            unix_s: 0.0,
            setting: None,
        }
    }

    /// A control plane comes out of a snapshot, with no known configuration.
    pub fn restored(node: NodeId) -> Event {
        Event::Restored {
            node,
            token_id: String::new(),
            setting: None,
        }
    }

    pub fn log_error(node: NodeId, log: &str, text: String) -> Event {
        let log = log.to_owned();
        Event::LogError { node, log, text }
    }

    pub fn reached(node: NodeId, stage: Stage) -> Event {
        Event::Reached {
            node,
            stage,
            proof: None,
        }
    }
}
