//! A lab after its verdict, which can still take steps.

use std::time::Duration;

use super::{Stop, steps::Player};
use crate::{
    fault::Faults,
    host::load::Canary,
    lab::Lab,
    scenario::{Action, LiveSteps, Scenario},
};

pub struct Held {
    pub lab: Lab,
    pub faults: Faults,
    pub steps: LiveSteps,
    canary: Canary,
    /// When the latest step that was no expectation began.
    change: Duration,
}

impl Held {
    /// `begun` counts the scenario's steps.
    pub(super) fn new(lab: Lab, faults: Faults, canary: Canary, scenario: &Scenario, begun: usize) -> Held {
        Held {
            steps: LiveSteps::after(scenario, lab.site.setup.guest.kind(), begun),
            change: lab.site.journal.now(),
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
        tokio::select! {
            biased;
            breakdown = journal.breakdown() => Err(Stop::Undecided(breakdown)),
            outcome = player.take(action, self.change) => outcome,
        }
    }
}
