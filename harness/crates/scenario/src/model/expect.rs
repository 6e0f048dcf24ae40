//! What an `expect` step waits for.

use std::{collections::BTreeMap, fmt, time::Duration};

use muster_core::{Cause, Cluster, NodeId, Stage, words};

use super::action::briefly;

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
    Reach {
        nodes: Vec<NodeId>,
        stage: Stage,
    },
    Stuck(Stuck),
    /// The pod runs.
    PodRunning {
        cluster: Cluster,
        namespace: String,
        name: String,
    },
    /// The worker pool shows all these counts at once.
    Pool(BTreeMap<PoolCount, u8>),
    /// The cluster's API is ready at the endpoint that its workers use.
    Answers(Cluster),
    /// That endpoint takes no connection.
    Silent(Cluster),
}

/// Every node is stuck at the stage, for this cause if one is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Stuck {
    pub nodes: Vec<NodeId>,
    pub stage: Stage,
    pub cause: Option<Cause>,
    /// Phrases that the evidence of each node's finding holds.
    pub shows: Vec<String>,
}

words! {
    /// What a worker pool counts.
    PoolCount, "count" {
        Replicas = "replicas",
        Ready = "ready",
        Overdue = "overdue",
        Replaced = "replaced",
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reach { nodes, stage } => write!(f, "{} to reach {stage}", briefly(nodes)),
            Self::Stuck(stuck) => {
                write!(f, "{} stuck at {}", briefly(&stuck.nodes), stuck.stage)?;
                stuck.cause.map_or(Ok(()), |cause| write!(f, " ({cause})"))
            }
            Self::PodRunning {
                namespace, name, ..
            } => write!(f, "pod {namespace}/{name} running"),
            Self::Pool(counts) => {
                let counts = counts.iter().map(|(count, n)| format!("{n} {count}"));
                write!(f, "the pool at {}", counts.collect::<Vec<_>>().join(", "))
            }
            Self::Answers(cluster) => write!(f, "the {cluster} endpoint to answer"),
            Self::Silent(cluster) => write!(f, "the {cluster} endpoint to be silent"),
        }
    }
}
