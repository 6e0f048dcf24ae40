//! The steps of a run, as they were played.

use serde::{Deserialize, Serialize};

/// One step that began. Its moments are on the lab's clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepReport {
    /// Where it stands in the scenario's file.
    pub line: u64,
    pub kind: StepKind,
    /// As progress output words it.
    pub text: String,
    pub began_s: f64,
    pub ended_s: f64,
    /// An expectation's `within`, times the time scale.
    pub budget_s: Option<f64>,
    /// That `within` as the scenario has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written_s: Option<f64>,
    /// What is held against the budget, if that is not how long the step took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured_s: Option<f64>,
    /// False for the step at which the run stopped.
    pub done: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    Inject,
    Heal,
    Expect,
    /// Also a kind that this build lacks.
    #[serde(other)]
    Other,
}

impl StepReport {
    pub fn took_s(&self) -> f64 {
        self.ended_s - self.began_s
    }
}
