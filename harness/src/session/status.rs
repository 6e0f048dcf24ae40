//! How a held lab stands.

use std::{fmt, path::PathBuf, time::Duration};

use muster_core::{Finding, Guest, Lapse, NodeId, Stage, Timeline, printable, shell};
use muster_diagnose::{Since, diagnose, is_conclusive};
use muster_lab::lab::Lab;
use muster_report::{Verdict, render_findings};
use serde::{Deserialize, Serialize};

/// A healthy node leaves each stage sooner, and a finding for it would only be noise.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    pub id: String,
    pub scenario: String,
    pub verdict: Verdict,
    pub guest: Guest,
    /// The names of each node's logs. The first two are shown unless others are asked for.
    #[serde(default)]
    pub logs: Vec<String>,
    pub evidence: PathBuf,
    pub access: Access,
    pub faults: Vec<String>,
    /// The step that is under way.
    pub step: Option<String>,
    pub breakdown: Option<String>,
    pub nodes: Vec<(NodeId, NodeState)>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeState {
    Off,
    Queued,
    Restored,
    /// With the time since its last stage.
    Needs(Stage, Duration),
    /// With the time from its power-on.
    Ready(Duration),
    Lapsed(Lapse),
}

/// The variables that lead kubectl and talosctl to a lab, each with its file and what that reaches.
/// It displays as lines for a shell, where the last for a variable wins.
#[derive(Clone, Serialize, Deserialize)]
pub struct Access(Vec<(String, PathBuf, String)>);

impl Access {
    pub fn to(lab: &Lab) -> Access {
        let clusters = (lab.clusters())
            .map(|(cluster, api)| ("KUBECONFIG", api.kubeconfig.clone(), cluster.to_string()));
        let nodes = (lab.nodes.running().into_iter()).filter_map(|it| {
            let (variable, file) = it.os.client_config()?;
            Some((variable, file, it.node.to_string()))
        });
        let all = clusters.chain(nodes);
        Access(
            all.map(|(variable, file, owner)| (variable.into(), file, owner))
                .collect::<Vec<_>>(),
        )
    }
}

impl NodeState {
    /// For a node that has a VM.
    pub fn of(seen: &Timeline, node: NodeId, now: Duration) -> NodeState {
        if let Some(lapse) = seen.lapse(node) {
            return NodeState::Lapsed(lapse);
        }
        match (seen.boot(node), seen.held_at(node)) {
            _ if seen.is_queued(node) => NodeState::Queued,
            (None, _) => NodeState::Restored,
            (Some(boot), Some(stage)) => {
                NodeState::Needs(stage, now.saturating_sub(boot.last_advance()))
            }
            (Some(boot), None) => {
                NodeState::Ready(boot.stages.get(&Stage::Ready).copied().unwrap_or_default())
            }
        }
    }
}

/// For the nodes that cannot join, or have lingered since the latest `change`.
pub fn findings(seen: &Timeline, now: Duration, change: Duration, time_scale: f64) -> Vec<Finding> {
    let is_stuck = |node: &NodeId| {
        let advanced = seen.boot(*node).map(|boot| boot.last_advance().max(change));
        is_conclusive(
            seen,
            *node,
            Since {
                change,
                wait: change,
            },
        ) || advanced.is_some_and(|at| now.saturating_sub(at) >= PATIENCE.mul_f64(time_scale))
    };
    let stuck = seen.known_nodes().into_iter().filter(is_stuck);
    stuck.filter_map(|node| diagnose(seen, node)).collect()
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(variable, file, owner)| {
            writeln!(f, "export {variable}={}  # {owner}", shell::quoted(file))
        })
    }
}

impl fmt::Display for NodeState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NodeState::Off => write!(f, "off"),
            NodeState::Queued => write!(f, "waiting for its turn to boot"),
            NodeState::Restored => write!(f, "on, from a snapshot"),
            NodeState::Needs(stage, quiet) => {
                write!(f, "waiting for {stage}, since {} s", quiet.as_secs())
            }
            NodeState::Ready(after) => {
                write!(f, "ready, {:.1} s after power-on", after.as_secs_f64())
            }
            NodeState::Lapsed(lapse) => write!(f, "{lapse}"),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Status {
            id,
            scenario,
            verdict,
            guest,
            ..
        } = self;
        writeln!(f, "lab {id}: {scenario} ({verdict}), on {guest}")?;
        let mut row = |label: &str, text: &str| writeln!(f, "  {label:16} {}", printable(text));
        for (node, state) in &self.nodes {
            row(&node.to_string(), &state.to_string())?;
        }
        self.faults.iter().try_for_each(|it| row("fault", it))?;
        self.step.iter().try_for_each(|it| row("busy with", it))?;
        self.breakdown.iter().try_for_each(|it| row("broken", it))?;
        row("files", &self.evidence.display().to_string())?;
        if !self.findings.is_empty() {
            write!(f, "\n{}", render_findings(&self.findings))?;
        }
        write!(f, "\n{}", self.access)
    }
}
