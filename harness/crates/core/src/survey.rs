//! How a cluster that muster did not boot, and its nodes, stand at one moment.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    Event, Stage,
    join_checks::JoinChecks,
    state::{Crash, Hook, Pool},
};

#[derive(Default)]
pub struct ClusterSnapshot {
    pub nodes: BTreeMap<String, NodeState>,
    /// The name of the node that has each address, as logs often give only that.
    pub names: BTreeMap<String, String>,
    /// The node whose configuration was given.
    pub worker: Option<Worker>,
    /// What the next node would present.
    pub newcomer: Option<Credentials>,
    /// The cluster's tokens, and the release, Secrets and Jobs that are to deliver them.
    pub events: Vec<Event>,
    pub token_origin: Option<TokenOrigin>,
    /// What Helm is doing now, if the events do not say.
    pub helm_progress: Option<String>,
    pub outages: Vec<Outage>,
    /// The tenant's MachineDeployments.
    pub pools: Vec<Pool>,
    /// Those that a bundle has, by `NAMESPACE/NAME`.
    pub releases: BTreeMap<String, SavedRelease>,
    /// Set if the cluster's own controller manager has crashed.
    pub controller_manager: Option<Crash>,
    /// The start of a command that goes to this cluster.
    pub kubectl: Option<String>,
}

/// A log, or any text that may hold one.
pub struct Document<'a> {
    /// What evidence calls it.
    pub name: &'a str,
    /// Whose it is, if its place says so.
    pub node: Option<&'a str>,
    pub text: &'a str,
}

#[derive(Default)]
pub struct NodeState {
    pub object: Option<NodeObject>,
    /// The latest of its kubelet.
    pub csr: Option<Csr>,
    pub machine: Option<Machine>,
    /// Its pods on the host's network that are not ready. `None` if they were not listed.
    pub unready_pods: Option<Vec<UnreadyPod>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeObject {
    Ready,
    /// It is being deleted, or was drained and shut down.
    Leaving,
    NotReady {
        why: String,
        lasted: Duration,
    },
}

pub struct Csr {
    pub name: String,
    pub age: Duration,
    pub state: CsrState,
    /// Set if a bootstrap token made it.
    pub credentials: Option<Credentials>,
    /// What the API server answered to a dry run of creating the Node, if it refused.
    pub registration_refusal: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CsrState {
    Pending,
    /// With the reason.
    Denied(String),
    Approved,
    Issued,
}

/// How far a Talos node is, by its own account.
pub struct Machine {
    /// `None` once it is ready. Talos sees no stage between `api-reached` and `registered`.
    pub needs: Option<Stage>,
    pub uptime: Option<Duration>,
    /// What it says that it waits for.
    pub troubles: Vec<String>,
}

pub struct UnreadyPod {
    /// As `NAMESPACE/NAME`.
    pub name: String,
    /// In words that follow "the pod".
    pub why: String,
}

pub struct Worker {
    pub name: Option<String>,
    pub credentials: Credentials,
}

/// A token, and what the cluster makes of it.
#[derive(Clone, Default)]
pub struct Credentials {
    /// Empty if it is not known.
    pub token_id: String,
    pub checks: JoinChecks,
}

/// The Secret from which a hosted cluster's workers get their token.
pub struct TokenOrigin {
    /// With its namespace.
    pub secret: String,
    pub token_id: String,
    /// The command that prints the token.
    pub reader: String,
}

/// A program of a hosted control plane that no pod has ready.
pub struct Outage {
    pub program: Program,
    /// A line for each pod, or one that says why there is none.
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    ApiServer,
    ControllerManager,
}

#[derive(Default)]
pub struct SavedRelease {
    /// In Helm's or Flux's words.
    pub failures: Vec<String>,
    pub token_hook: Option<Hook>,
}
