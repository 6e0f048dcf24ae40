//! How times vary over the repeats of a scenario.

use std::collections::BTreeMap;

use muster_core::{Role, Stage, Start, Statistic, units::to_millisecond};
use serde::{Deserialize, Serialize};

use crate::{NodeReport, Report, ScenarioReport, Verdict};

/// The times of one scenario over its runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// The scenario's name.
    pub name: String,
    /// Runs that were not skipped.
    pub runs: usize,
    /// Runs that failed.
    pub failures: usize,
    /// Runs that the host could not decide.
    #[serde(default)]
    pub inconclusive: usize,
    /// Over the warm runs, or the cold ones if none was warm.
    pub lab_ready_s: Option<Spread>,
    /// Over every worker that reached the stage, in every run.
    pub stages: BTreeMap<Stage, Spread>,
}

/// A summary of some times, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// How many times there are.
    pub samples: usize,
    /// The fastest.
    pub min: f64,
    /// The middle one.
    pub median: f64,
    /// By nearest rank, so always a time that was measured.
    pub p95: f64,
    /// The slowest.
    pub max: f64,
}

impl Distribution {
    /// `None` unless the scenario ran more than once.
    pub(crate) fn of(name: &str, report: &Report) -> Option<Self> {
        let runs: Vec<&ScenarioReport> = (report.scenarios.iter())
            .filter(|run| run.name == name && run.verdict != Verdict::Skipped)
            .collect();
        let count = |verdict| runs.iter().filter(|run| run.verdict == verdict).count();
        let spread = |stage| {
            Spread::of(
                runs.iter()
                    .flat_map(|run| worker_times(run, stage))
                    .collect(),
            )
        };
        // The one run that built the snapshot would hide the spread of the others.
        let any_warm = runs.iter().any(|run| run.start == Start::Warm);
        let alike = runs
            .iter()
            .filter(|run| (run.start == Start::Warm) == any_warm);
        (runs.len() > 1).then(|| Self {
            name: name.into(),
            runs: runs.len(),
            failures: count(Verdict::Failed),
            inconclusive: count(Verdict::Inconclusive),
            lab_ready_s: Spread::of(alike.filter_map(|run| run.lab_ready_s).collect()),
            stages: Stage::ALL
                .into_iter()
                .filter_map(|stage| Some((stage, spread(stage)?)))
                .collect(),
        })
    }
}

impl Spread {
    fn of(times: Vec<f64>) -> Option<Self> {
        let [min, median, p95, max] = Statistic::ALL.map(|it| it.of(&times).map(to_millisecond));
        Some(Self {
            samples: times.len(),
            min: min?,
            median: median?,
            p95: p95?,
            max: max?,
        })
    }
}

pub(crate) fn workers(run: &ScenarioReport) -> impl Iterator<Item = &NodeReport> {
    run.nodes.iter().filter(|node| node.role == Role::Worker)
}

pub(crate) fn worker_times(run: &ScenarioReport, stage: Stage) -> Vec<f64> {
    workers(run)
        .filter_map(|node| node.stages.get(&stage).copied())
        .collect()
}
