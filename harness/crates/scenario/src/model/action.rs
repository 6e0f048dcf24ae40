//! What a step can do, and how it reads in progress output.

use std::{fmt, time::Duration};

use muster_core::{Cluster, Guest, NodeId, printable, units::format_duration, words};
use muster_images::TalosVersion;

use crate::{Apply, Expect, FaultKind, Helm, Injection, OtherRelease, Target};

/// One entry of `steps`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Where it stands in its file, from 1.
    pub line: u64,
    /// The one guest that it applies to, if not both.
    pub only_on: Option<Guest>,
    /// What it does.
    pub action: Action,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Break something.
    Inject(Injection),
    /// Undo faults.
    Heal(Heal),
    /// Bring up part of the lab.
    Start(Group),
    /// Wait for an outcome.
    Expect(Expect),
    /// Create or update objects.
    Apply(Apply),
    /// Remove an object.
    Delete { cluster: Cluster, object: ObjectRef },
    /// Install or upgrade the tenant's release.
    Helm(Helm),
    /// Start one of the tenant's controllers afresh.
    Restart(Restartable),
    /// Run a command in a pod, until it succeeds.
    Exec(Exec),
    /// Let time pass. The time scale does not stretch it.
    Wait(Duration),
    /// Cordon a worker, and evict its pods.
    Drain(Drain),
    /// Drain a worker, and take its machine and its Node away.
    Remove(NodeId),
    /// Have a node wipe itself, and restart.
    Reset(Reset),
    /// Have a node install a release beside its own, and restart into it.
    Upgrade(Upgrade),
}

impl Action {
    /// Its `within`, if it asserts something.
    pub fn budget(&self) -> Option<Duration> {
        match self {
            Self::Expect(expect) => Some(expect.within),
            Self::Exec(exec) => Some(exec.within),
            Self::Reset(reset) => Some(reset.within),
            Self::Upgrade(upgrade) => Some(upgrade.within),
            _ => None,
        }
    }

    /// Whether it leaves the lab as it is.
    pub fn only_watches(&self) -> bool {
        matches!(self, Self::Expect(_) | Self::Wait(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exec {
    pub cluster: Cluster,
    pub namespace: String,
    pub pod: String,
    /// By default, the API server picks the pod's only one.
    pub container: Option<String>,
    /// Never empty.
    pub command: Vec<String>,
    /// Phrases that its output holds.
    pub shows: Vec<String>,
    /// Not yet multiplied by the time scale.
    pub within: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drain {
    pub node: NodeId,
    /// Not yet multiplied by the time scale.
    pub within: Duration,
    pub outcome: DrainOutcome,
}

words! {
    /// How a drain ends.
    DrainOutcome, "drain outcome" {
        /// Every pod that can leave has left.
        Drained = "drained",
        /// A disruption budget still refuses an eviction when the time is up.
        Blocked = "blocked",
    }
}

impl Drain {
    /// A drain that has to succeed, with time for several pods' 30 s of grace in turn.
    pub fn of(node: NodeId) -> Drain {
        Drain {
            node,
            within: Duration::from_secs(120),
            outcome: DrainOutcome::Drained,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reset {
    pub node: NodeId,
    pub is_graceful: bool,
    /// Until it restarts. Not yet multiplied by the time scale.
    pub within: Duration,
}

impl Reset {
    pub fn of(node: NodeId) -> Reset {
        Reset {
            node,
            is_graceful: true,
            within: Duration::from_secs(180),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Upgrade {
    pub node: NodeId,
    /// `None` for the release that the lab began with.
    pub to: Option<TalosVersion>,
    /// From Ready to Ready. Not yet multiplied by the time scale.
    pub within: Duration,
}

impl Upgrade {
    pub fn of(node: NodeId) -> Upgrade {
        Upgrade {
            node,
            to: None,
            within: Duration::from_secs(300),
        }
    }
}

/// Names one Kubernetes object. Every part is safe in a URL path.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRef {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
}

words! {
    pub mod public_group;
    /// A part of the lab that starts as one.
    Group, "group" {
        /// Powers the management cluster's VMs on.
        ControlPlanes = "controlPlanes",
        /// Installs the tenant's control plane.
        Tenant = "tenant",
        /// Powers the workers on.
        Workers = "workers",
    }
}

/// Which faults to undo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heal {
    /// Every fault in force.
    All,
    /// Every fault of this kind.
    Only(FaultKind),
}

impl Heal {
    pub fn covers(self, kind: FaultKind) -> bool {
        self == Heal::All || self == Heal::Only(kind)
    }
}

words! {
    /// What a step can restart.
    Restartable, "service" {
        /// The pool's scaler.
        Scaler = "scaler",
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inject(fault) => write!(f, "inject {fault}"),
            Self::Helm(helm) => {
                write!(f, "helm --wait={}", helm.wait)?;
                if let Target::Other(OtherRelease { id, cluster, .. }) = &helm.target {
                    write!(f, " for {} in the {cluster} cluster", id.name)?;
                }
                if let Some(version) = helm.kubernetes_version {
                    write!(f, " with Kubernetes {version}")?;
                }
                write!(f, ", to end as {}", helm.outcome)
            }
            Self::Restart(service) => write!(f, "restart the {service}"),
            Self::Heal(heal) => write!(f, "heal {heal}"),
            Self::Start(group) => write!(f, "start {group}"),
            Self::Expect(expect) => write!(f, "expect {expect}"),
            Self::Exec(exec) => {
                let (command, within) = (
                    printable(&exec.command.join(" ")),
                    format_duration(exec.within),
                );
                write!(
                    f,
                    "exec `{command:.60}` in pod {}/{} within {within}",
                    exec.namespace, exec.pod
                )
            }
            Self::Wait(time) => write!(f, "wait {}", format_duration(*time)),
            Self::Drain(drain) => match drain.outcome {
                DrainOutcome::Drained => write!(f, "drain {}", drain.node),
                DrainOutcome::Blocked => write!(f, "drain {}, to end as blocked", drain.node),
            },
            Self::Remove(node) => write!(f, "remove {node}"),
            Self::Reset(reset) => {
                let how = if reset.is_graceful {
                    "gracefully"
                } else {
                    "at once"
                };
                write!(
                    f,
                    "reset {} {how} within {}",
                    reset.node,
                    format_duration(reset.within)
                )
            }
            Self::Upgrade(upgrade) => {
                let to = upgrade.to.map(|it| format!(" to {it}")).unwrap_or_default();
                write!(
                    f,
                    "upgrade {}{to} within {}",
                    upgrade.node,
                    format_duration(upgrade.within)
                )
            }
            Self::Apply(apply) => write!(f, "apply {apply}"),
            Self::Delete { cluster, object } => {
                write!(
                    f,
                    "delete {} {} from the {cluster} cluster",
                    object.kind, object.name
                )
            }
        }
    }
}

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("all"),
            Self::Only(kind) => kind.fmt(f),
        }
    }
}

pub fn briefly(nodes: &[NodeId]) -> String {
    match nodes {
        [only] => only.to_string(),
        [first, second] => format!("{first} and {second}"),
        _ => format!("{} nodes", nodes.len()),
    }
}
