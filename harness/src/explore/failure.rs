//! What a schedule can break, and what is known of each break.

use std::fmt;

use muster_core::Cause;
use muster_report::{ScenarioReport, Verdict};
use muster_scenario::{Action, Outcome, Scenario, Schedule};

/// Two runs with the same one count as having failed in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    Stuck(Cause),
    Misnamed(Cause),
    Leftover,
    /// A fault could not be injected, or not be healed.
    Step,
}

pub struct Failure {
    /// Of the run that found it.
    pub name: String,
    pub violation: Violation,
    pub smallest: Schedule,
    /// The first of the smallest schedule.
    pub run: ScenarioReport,
    pub runs: u32,
    /// How many of those runs failed in this way.
    pub recurrences: u32,
    /// How many new schedules it explains.
    pub schedules: u32,
}

pub fn misnamed(schedule: &Schedule, result: &ScenarioReport) -> Option<Cause> {
    let mut causes = result
        .findings
        .iter()
        .map(|it| it.cause)
        .filter(|it| !it.is_symptom());
    causes.find(|cause| !schedule.kinds().any(|kind| kind.may_cause(*cause)))
}

impl Violation {
    /// `None` unless the run failed.
    pub fn of(
        schedule: &Schedule,
        scenario: &Scenario,
        result: &ScenarioReport,
    ) -> Option<Violation> {
        if result.verdict != Verdict::Failed {
            return None;
        }
        let stop = scenario
            .steps
            .iter()
            .zip(&result.steps)
            .find(|(_, played)| !played.done);
        let last_cause = result.findings.last().map_or(Cause::Unknown, |it| it.cause);
        Some(match stop.map(|(step, _)| &step.action) {
            None => misnamed(schedule, result).map_or(Violation::Step, Violation::Misnamed),
            Some(Action::Inject(_) | Action::Heal(_)) => Violation::Step,
            Some(Action::Expect(expect)) if !matches!(expect.outcome, Outcome::Reach { .. }) => {
                Violation::Leftover
            }
            Some(_) => Violation::Stuck(last_cause),
        })
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Violation::Stuck(cause) => write!(f, "a worker did not recover (cause: {cause})"),
            Violation::Misnamed(cause) => write!(f, "diagnosis wrongly named {cause}"),
            Violation::Leftover => f.write_str("a Node or a machine was left over"),
            Violation::Step => f.write_str("a fault could not be injected or healed"),
        }
    }
}

impl Failure {
    pub fn new(violation: Violation, schedule: &Schedule, run: &ScenarioReport) -> Failure {
        Failure {
            name: run.name.clone(),
            violation,
            smallest: schedule.clone(),
            run: run.clone(),
            runs: 1,
            recurrences: 1,
            schedules: 1,
        }
    }

    pub fn shrink_to(&mut self, schedule: &Schedule, run: &ScenarioReport) {
        (self.smallest, self.run) = (schedule.clone(), run.clone());
    }

    /// A schedule that fails in the same way and has these faults too is not worth shrinking.
    pub fn explains(&self, other: &Failure) -> bool {
        let has = |kind| other.smallest.kinds().any(|it| it == kind);
        other.violation == self.violation && self.smallest.kinds().all(has)
    }
}
