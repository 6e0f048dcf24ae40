//! The `expect` step.

use std::{collections::BTreeMap, fmt, time::Duration};

use muster_core::{Cause, Cluster, NodeId, Stage, words};
use serde_saphyr::{Location, Spanned};

use crate::{
    Scenario,
    action::briefly,
    error::{Checked, Problem},
    machines::whole_number,
    objects,
    raw::{self, each, optional},
    steps::{duration, nodes, refuse},
};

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

pub(super) fn step(expect: raw::Expect, at: Location, scenario: &Scenario) -> Checked<Expect> {
    let chosen = || nodes(&expect.nodes, at, scenario);
    let reach = |stage: raw::Text| {
        let (stage, nodes) = (stage.parse()?, chosen()?);
        Ok(Outcome::Reach { stage, nodes })
    };
    let stuck = |stage: raw::Text| {
        let shows = expect.shows.iter().flat_map(each);
        Ok(Outcome::Stuck(Stuck {
            stage: stage.parse()?,
            cause: optional(&expect.cause)?,
            nodes: chosen()?,
            shows: shows.map(|(phrase, _)| phrase.to_owned()).collect(),
        }))
    };
    let running = |pod| objects::running(pod, scenario.workers.join);
    let answers = |cluster: raw::Text| cluster.parse().map(Outcome::Answers);
    let silent = |cluster: raw::Text| cluster.parse().map(Outcome::Silent);
    let outcomes = [
        ("`reach`", expect.reach.map(reach)),
        ("`stuck`", expect.stuck.map(stuck)),
        ("`running`", expect.running.map(running)),
        ("`pool`", expect.pool.map(pool)),
        ("`answers`", expect.answers.map(answers)),
        ("`silent`", expect.silent.map(silent)),
    ];
    let mut outcomes = (outcomes.into_iter()).filter_map(|(key, outcome)| Some((key, outcome?)));
    let (Some((key, outcome)), None) = (outcomes.next(), outcomes.next()) else {
        let message =
            "`expect` takes exactly one of reach, stuck, running, pool, answers or silent";
        return Err(Problem::at(at, message));
    };
    let outcome = outcome?;
    if !matches!(outcome, Outcome::Stuck(_)) {
        refuse(expect.cause.as_ref().map(|text| &text.0), "cause", key)?;
        refuse(expect.shows.as_ref(), "shows", key)?;
    }
    if !matches!(outcome, Outcome::Stuck(_) | Outcome::Reach { .. }) {
        refuse(expect.nodes.as_ref(), "nodes", key)?;
    }
    let within = duration(&expect.within, "within")?;
    Ok(Expect { outcome, within })
}

fn pool(raw: Spanned<raw::Pool>) -> Checked<Outcome> {
    let pool = raw.value;
    let given = [pool.replicas, pool.ready, pool.overdue, pool.replaced];
    let mut counts = BTreeMap::new();
    for (count, text) in PoolCount::ALL.into_iter().zip(given) {
        if let Some(text) = text {
            counts.insert(count, whole_number(&text, &count.to_string(), &(0..=255))?);
        }
    }
    if counts.is_empty() {
        let message = "`pool` needs one of replicas, ready, overdue or replaced";
        return Err(Problem::at(raw.referenced, message));
    }
    Ok(Outcome::Pool(counts))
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
                write!(f, "the pool at {}", Vec::from_iter(counts).join(", "))
            }
            Self::Answers(cluster) => write!(f, "the {cluster} endpoint to answer"),
            Self::Silent(cluster) => write!(f, "the {cluster} endpoint to be silent"),
        }
    }
}
