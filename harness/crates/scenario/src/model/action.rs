//! What a step can do, and how it reads in progress output.

use std::fmt;

use muster_core::{Cluster, Guest, NodeId, printable, units::format_duration, words};
use serde_json::Value;

use crate::{Expect, FaultKind, Helm, Injection, OtherRelease, Target};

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
    /// Create or update an object. The manifest has `apiVersion`, `kind` and `metadata.name`.
    Apply { cluster: Cluster, manifest: Value },
    /// Remove an object.
    Delete { cluster: Cluster, object: ObjectRef },
    /// Install or upgrade the tenant's release.
    Helm(Helm),
    /// Start one of the tenant's controllers afresh.
    Restart(Restartable),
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
                write!(f, ", to end as {}", helm.outcome)
            }
            Self::Restart(service) => write!(f, "restart the {service}"),
            Self::Heal(heal) => write!(f, "heal {heal}"),
            Self::Start(group) => write!(f, "start {group}"),
            Self::Expect(Expect { outcome, within }) => {
                write!(f, "expect {outcome} within {}", format_duration(*within))
            }
            Self::Apply { cluster, manifest } => {
                let text = |value: &Value| printable(value.as_str().unwrap_or("?"));
                let (kind, name) = (text(&manifest["kind"]), text(&manifest["metadata"]["name"]));
                write!(f, "apply {kind} {name} to the {cluster} cluster")
            }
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
