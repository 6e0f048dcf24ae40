//! What an `expect` step waits for.

use std::{collections::BTreeMap, fmt, time::Duration};

use muster_core::{Cause, Cluster, NodeId, Stage, printable, units::format_duration, words};
use serde_json::Value;

use super::action::briefly;

/// An outcome and its deadline.
#[derive(Clone, Debug, PartialEq)]
pub struct Expect {
    pub outcome: Outcome,
    /// From the end of the step before, and not yet multiplied by the time scale.
    pub within: Duration,
    /// How long it then has to stay so. The time scale does not stretch it.
    pub hold: Option<Duration>,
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
    /// Every node gets from the one stage to the other in the time of `within`.
    Between {
        nodes: Vec<NodeId>,
        from: Stage,
        to: Stage,
    },
    Objects(Objects),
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

/// What a cluster's objects of one kind should be like.
#[derive(Clone, Debug, PartialEq)]
pub struct Objects {
    pub cluster: Cluster,
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Of labels, as the API takes it.
    pub selector: Option<String>,
    /// A subset of each.
    pub has: Option<Value>,
    /// So many have it. Without a count there is at least one, and all have it.
    pub count: Option<u16>,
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

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} within {}",
            self.outcome,
            format_duration(self.within)
        )?;
        (self.hold).map_or(Ok(()), |hold| write!(f, ", for {}", format_duration(hold)))
    }
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Some(0) => write!(f, "no ")?,
            Some(count) => write!(f, "{count} of ")?,
            None => {}
        }
        write!(f, "{}", self.kind)?;
        for which in self.name.iter().chain(&self.selector) {
            write!(f, " {}", printable(which))?;
        }
        (self.has.as_ref()).map_or(Ok(()), |_| write!(f, " with the given fields"))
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
            Self::Between { nodes, from, to } => {
                write!(f, "{} to get from {from} to {to}", briefly(nodes))
            }
            Self::Objects(objects) => objects.fmt(f),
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
