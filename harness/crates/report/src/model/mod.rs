//! The data of `report.json`.

pub mod budget;
pub mod distribution;
pub mod excerpt;
pub mod json;
pub mod merge;
pub mod run;
pub mod stages;
pub mod step;

use std::collections::BTreeSet;

use distribution::Distribution;
use muster_core::{Accel, Guest};
use run::ScenarioReport;
use serde::{Deserialize, Serialize, Serializer};

/// Raised only when a field changes its meaning or goes away.
const FORMAT: u32 = 1;

/// Everything that one `muster run` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The version of this layout.
    pub format: u32,
    /// The version of muster that wrote it.
    #[serde(default)]
    pub muster: String,
    /// The system that the nodes ran.
    pub guest: Guest,
    /// The release that Talos nodes were configured for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub talos_version: Option<String>,
    /// How QEMU ran them.
    pub accel: Accel,
    /// What every `within` was multiplied by. Measured times are never scaled.
    #[serde(serialize_with = "without_needless_fraction")]
    pub time_scale: f64,
    /// One entry per run of a scenario.
    pub scenarios: Vec<ScenarioReport>,
    /// One entry per scenario that ran more than once.
    #[serde(default)]
    pub distributions: Vec<Distribution>,
}

impl Report {
    /// A report with no scenarios yet.
    pub fn new(guest: Guest, accel: Accel, time_scale: f64) -> Self {
        Self {
            format: FORMAT,
            muster: env!("CARGO_PKG_VERSION").into(),
            guest,
            talos_version: None,
            accel,
            time_scale,
            scenarios: Vec::new(),
            distributions: Vec::new(),
        }
    }

    /// Adds a run, and brings the distributions up to date.
    pub fn push(&mut self, scenario: ScenarioReport) {
        self.scenarios.push(scenario);
        self.recount();
    }

    /// Brings the distributions up to date with the runs.
    pub fn recount(&mut self) {
        let distributions = self
            .names()
            .into_iter()
            .filter_map(|name| Distribution::of(name, self));
        self.distributions = distributions.collect();
    }

    /// A scenario's runs that passed or failed.
    pub(crate) fn decided(&self, name: &str) -> Vec<&ScenarioReport> {
        (self
            .scenarios
            .iter()
            .filter(|run| run.name == name && run.is_decided()))
        .collect()
    }

    /// Each scenario's name once, in the order that they first ran.
    pub(crate) fn names(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.scenarios
            .iter()
            .map(|run| run.name.as_str())
            .filter(|name| seen.insert(*name))
            .collect()
    }
}

fn without_needless_fraction<S: Serializer>(number: &f64, out: S) -> Result<S::Ok, S::Error> {
    let whole = *number as u32;
    if f64::from(whole) == *number {
        out.serialize_u32(whole)
    } else {
        out.serialize_f64(*number)
    }
}
