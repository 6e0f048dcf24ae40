//! What a step can do, and how it reads in progress output.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::terms::{Cause, Cluster, NodeId, Stage, printable, words};
use crate::units::{Size, format_duration};

/// One entry of `steps`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Where it stands in its file, from 1.
    pub line: u64,
    /// What it does.
    pub action: Action,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Break something.
    Inject(Fault),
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
    /// A part of the lab that starts as one.
    Group, "group" {
        ControlPlanes = "controlPlanes",
        Tenant = "tenant",
        Workers = "workers",
    }
}

/// Something broken on purpose.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The cluster that the workers join has no token Secret.
    BootstrapTokenMissing,
    /// These nodes boot with only this much memory.
    UndersizedMemory { nodes: Vec<NodeId>, size: Size },
    /// These nodes boot with only this much disk.
    UndersizedDisk { nodes: Vec<NodeId>, size: Size },
}

words! {
    /// A fault without its parameters.
    FaultKind, "fault" {
        BootstrapTokenMissing = "bootstrap-token-missing",
        UndersizedMemory = "undersized-memory",
        UndersizedDisk = "undersized-disk",
    }
}

impl Fault {
    /// The fault's name.
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::BootstrapTokenMissing => FaultKind::BootstrapTokenMissing,
            Self::UndersizedMemory { .. } => FaultKind::UndersizedMemory,
            Self::UndersizedDisk { .. } => FaultKind::UndersizedDisk,
        }
    }

    /// The nodes that an undersized fault shrinks, and to what.
    pub fn shortfall(&self) -> Option<(&[NodeId], Size)> {
        match self {
            Self::BootstrapTokenMissing => None,
            Self::UndersizedMemory { nodes, size } | Self::UndersizedDisk { nodes, size } => {
                Some((nodes, *size))
            }
        }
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

/// An outcome and its deadline.
#[derive(Clone, Debug, PartialEq)]
pub struct Expect {
    pub outcome: Outcome,
    /// From the end of the step before, and not yet multiplied by the time scale.
    pub within: Duration,
}

/// What should be seen. Node lists are sorted, and never empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Every node reaches the stage.
    Reach { nodes: Vec<NodeId>, stage: Stage },
    /// Every node is stuck at the stage, for this cause if one is given.
    Stuck {
        nodes: Vec<NodeId>,
        stage: Stage,
        cause: Option<Cause>,
    },
    /// The pod runs.
    PodRunning {
        cluster: Cluster,
        namespace: String,
        name: String,
    },
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inject(fault) => match fault.shortfall() {
                Some((nodes, size)) => {
                    write!(f, "inject {} ({size}) on {}", fault.kind(), briefly(nodes))
                }
                None => write!(f, "inject {}", fault.kind()),
            },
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

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reach { nodes, stage } => write!(f, "{} to reach {stage}", briefly(nodes)),
            Self::Stuck {
                nodes,
                stage,
                cause,
            } => {
                write!(f, "{} stuck at {stage}", briefly(nodes))?;
                cause.map_or(Ok(()), |cause| write!(f, " ({cause})"))
            }
            Self::PodRunning {
                namespace, name, ..
            } => write!(f, "pod {namespace}/{name} running"),
        }
    }
}

fn briefly(nodes: &[NodeId]) -> String {
    match nodes {
        [only] => only.to_string(),
        [first, second] => format!("{first} and {second}"),
        _ => format!("{} nodes", nodes.len()),
    }
}
