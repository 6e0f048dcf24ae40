//! What a report holds of one run of one scenario.

use std::collections::BTreeMap;

use muster_core::{Cell, Finding, NodeId, Phase, Role, Stage, Start, words};
use serde::{Deserialize, Serialize};

use super::budget::BudgetReport;
use crate::{Excerpt, StepReport};

/// One run of one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioReport {
    /// The scenario's name.
    pub name: String,
    /// Which repeat this is, from 1.
    #[serde(default = "first_run")]
    pub run: u32,
    /// The file that it came from, unless it is built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its place in a matrix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// The Talos release that it chose for itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub talos_version: Option<String>,
    /// How it ended.
    pub verdict: Verdict,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What makes the verdict show less than it seems to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What steps came across, such as the error of a Helm that was expected to fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What in the tenant is not the real thing, or differs from it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<String>,
    /// Whether the lab was booted or restored.
    pub start: Start,
    /// Whether the timed workers had their images already.
    #[serde(default = "ImageSource::preloaded")]
    pub images: ImageSource,
    /// Until the first step could begin; absent if the lab never came up.
    pub lab_ready_s: Option<f64>,
    /// The whole run, the lab included.
    pub duration_s: f64,
    /// From the start of the fix for a stuck node, until the next stage that was waited for.
    pub recovery_s: Option<f64>,
    /// From a fault, until an endpoint answered again.
    pub outage_s: Option<f64>,
    /// Where `lab_ready_s` went.
    #[serde(default)]
    pub lab_phases: Vec<Phase>,
    /// The steps that began.
    #[serde(default)]
    pub steps: Vec<StepReport>,
    /// The scenario's `budgets`, over all its runs. Only its last run has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<BudgetReport>,
    /// The lab's nodes.
    #[serde(default)]
    pub nodes: Vec<NodeReport>,
    /// What diagnosis concluded.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The log lines that the findings quote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
    /// What the run cost the host.
    #[serde(default)]
    pub usage: Usage,
    /// How many of the guests' packets were for addresses outside the lab, and ended in its switch.
    #[serde(default)]
    pub packets_sealed_off: u64,
    /// The evidence directory, relative to the report.
    pub evidence: Option<String>,
    /// The shell command that runs it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
}

impl ScenarioReport {
    /// A skipped or inconclusive run says something about the host, and nothing about the cluster.
    pub(crate) fn is_decided(&self) -> bool {
        matches!(self.verdict, Verdict::Passed | Verdict::Failed)
    }

    /// A run that has shown nothing yet.
    pub fn unfinished(name: &str, run: u32) -> Self {
        Self {
            name: name.to_owned(),
            run,
            file: None,
            cell: None,
            talos_version: None,
            recovery_s: None,
            outage_s: None,
            verdict: Verdict::Inconclusive,
            reason: None,
            warnings: Vec::new(),
            start: Start::Cold,
            images: ImageSource::Preloaded,
            lab_ready_s: None,
            duration_s: 0.0,
            lab_phases: Vec::new(),
            steps: Vec::new(),
            budgets: Vec::new(),
            nodes: Vec::new(),
            findings: Vec::new(),
            excerpts: Vec::new(),
            usage: Usage::default(),
            packets_sealed_off: 0,
            stand_ins: Vec::new(),
            notes: Vec::new(),
            evidence: None,
            reproduce: None,
        }
    }
}

words! {
    pub mod public_verdict;
    /// How a run ended.
    Verdict, "verdict" {
        Passed = "passed",
        Failed = "failed",
        Inconclusive = "inconclusive",
        Skipped = "skipped",
    }
}

words! {
    /// Whether the timed workers had their images already, or pulled them on the clock.
    ImageSource, "image source" {
        Preloaded = "preloaded",
        Registry = "registry",
    }

}

impl ImageSource {
    fn preloaded() -> Self {
        Self::Preloaded
    }
}

/// What a run cost the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// CPU time of muster itself.
    pub harness_cpu_s: f64,
    /// CPU time of all the VMs.
    pub qemu_cpu_s: f64,
    /// muster's peak resident memory.
    pub harness_peak_mib: f64,
}

/// One node's times, in seconds from its power-on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeReport {
    /// The node's name.
    pub name: NodeId,
    /// What it is for.
    pub role: Role,
    /// The latest power-on by the wall clock, to line the stages up with other logs.
    pub powered_on_unix_s: Option<f64>,
    /// When each boot began on the lab's clock, oldest first.
    #[serde(default)]
    pub power_ons_s: Vec<f64>,
    /// The latest boot; empty for a restored node.
    #[serde(default)]
    pub stages: BTreeMap<Stage, f64>,
    /// Each of those stages' own duration, for other programs. The views go by `stages`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub durations: BTreeMap<Stage, f64>,
    /// The boots before it, oldest first.
    #[serde(default)]
    pub earlier_boots: Vec<BTreeMap<Stage, f64>>,
    /// How long each install or upgrade of its system took, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub installs_s: Vec<f64>,
    /// The CPU time that its VM used up to `registered`.
    pub cpu_to_registered_s: Option<f64>,
}

fn first_run() -> u32 {
    1
}
