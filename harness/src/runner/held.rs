//! A lab after its verdict, which can still take steps.

use std::time::Duration;

use super::{Stop, steps::Player};
use crate::{
    fault::Faults,
    host::load::Canary,
    lab::Lab,
    report::{StepKind, StepReport},
    scenario::{Action, LiveSteps, Scenario},
};

pub struct Held {
    pub lab: Lab,
    pub faults: Faults,
    pub steps: LiveSteps,
    canary: Canary,
    /// When the latest step that was no expectation began.
    pub change: Duration,
}

impl Held {
    pub(super) fn new(
        lab: Lab,
        faults: Faults,
        canary: Canary,
        scenario: &Scenario,
        begun: &[StepReport],
    ) -> Held {
        let change = begun.iter().rfind(|step| step.kind != StepKind::Expect);
        Held {
            steps: LiveSteps::after(scenario, lab.site.setup.guest.kind(), begun.len()),
            change: Duration::from_secs_f64(change.map_or(0.0, |step| step.began_s)),
            lab,
            faults,
            canary,
        }
    }

    pub async fn take(&mut self, action: &Action) -> Result<(), Stop> {
        let journal = self.lab.site.journal.clone();
        if !matches!(action, Action::Expect(_)) {
            self.change = journal.now();
        }
        let mut player = Player {
            lab: &mut self.lab,
            faults: &mut self.faults,
            canary: self.canary,
        };
        let outcome = tokio::select! {
            biased;
            breakdown = journal.breakdown() => Err(Stop::Undecided(breakdown)),
            outcome = player.take(action, self.change) => outcome,
        };
        if outcome.is_err() && matches!(action, Action::Heal(_)) {
            self.steps.take_back();
        }
        outcome
    }
}
