//! A scenario's `budgets`, held against all its runs.

use std::fmt;

use muster_core::{
    Budget, P95_SAMPLES, Stage, Statistic,
    units::{seconds, to_millisecond},
};
use serde::{Deserialize, Serialize};

use super::distribution::workers;
use crate::{Report, ScenarioReport, Verdict, table::time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BudgetReport {
    pub stage: Stage,
    pub statistic: Statistic,
    /// As the scenario has it.
    pub written_s: f64,
    /// That, times the time scale.
    pub budget_s: f64,
    /// `None` if the figure falls on a worker that never reached the stage.
    pub measured_s: Option<f64>,
    /// One for each worker of each run.
    pub samples: usize,
    /// Those that never reached the stage.
    pub unreached: usize,
}

impl BudgetReport {
    pub fn is_met(&self) -> bool {
        self.measured_s.is_some_and(|it| it <= self.budget_s)
    }

    fn of(budget: Budget, runs: &[&ScenarioReport], time_scale: f64) -> BudgetReport {
        let workers = runs.iter().flat_map(|run| workers(run));
        // Leaving out a worker that never got there would improve the figure.
        let time = |node: &crate::NodeReport| node.stages.get(&budget.stage).copied();
        let times: Vec<_> = workers
            .map(|it| time(it).unwrap_or(f64::INFINITY))
            .collect();
        BudgetReport {
            stage: budget.stage,
            statistic: budget.statistic,
            written_s: seconds(budget.limit),
            budget_s: seconds(budget.limit.mul_f64(time_scale)),
            measured_s: budget
                .statistic
                .of(&times)
                .filter(|it| it.is_finite())
                .map(to_millisecond),
            samples: times.len(),
            unreached: times.iter().filter(|it| it.is_infinite()).count(),
        }
    }

    pub(crate) fn title(&self) -> String {
        format!("{} of {}", self.statistic, self.stage)
    }

    fn warning(&self) -> Option<String> {
        (self.statistic == Statistic::P95 && self.samples < P95_SAMPLES).then(|| {
            format!(
                "the {} needs {P95_SAMPLES} samples and has {}, so it is their maximum; --repeat gives more",
                self.title(),
                self.samples
            )
        })
    }
}

/// Why it is not met.
impl fmt::Display for BudgetReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, samples) = (self.title(), self.samples);
        match self.measured_s {
            None if samples == 0 => write!(f, "the {title} has no sample, as no worker started"),
            None => write!(
                f,
                "the {title} has no value, as {} of {samples} workers had not reached it at the end",
                self.unreached
            ),
            measured => write!(
                f,
                "the {title} is {}, over its budget of {} ({} as written; samples: {samples})",
                time(measured),
                time(Some(self.budget_s)),
                time(Some(self.written_s))
            ),
        }
    }
}

impl Report {
    /// Gives the scenario's budgets to `last`, the last of its runs to end, and fails that on a miss.
    pub fn judge_budgets(&self, budgets: &[Budget], last: &mut ScenarioReport) {
        let others = self
            .decided(&last.name)
            .into_iter()
            .filter(|it| it.run != last.run);
        let runs: Vec<_> = others
            .chain([&*last].into_iter().filter(|it| it.is_decided()))
            .collect();
        if runs.is_empty() {
            return;
        }
        last.budgets = (budgets.iter())
            .map(|it| BudgetReport::of(*it, &runs, self.time_scale))
            .collect();
        last.warnings
            .extend(last.budgets.iter().filter_map(BudgetReport::warning));
        let misses = last.budgets.iter().filter(|it| !it.is_met());
        let misses: Vec<_> = misses.map(ToString::to_string).collect();
        if !misses.is_empty() && last.verdict == Verdict::Passed {
            (last.verdict, last.reason) = (Verdict::Failed, Some(misses.join("; ")));
        }
    }
}
