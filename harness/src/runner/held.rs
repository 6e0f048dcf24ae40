//! A lab after its verdict, which can still take steps.

use muster_core::Error;
use muster_lab::{fault::Faults, host::load::Canary, lab::Lab};
use muster_scenario::{Action, LiveSteps};
use tracing::{Instrument, info_span};

use super::{Change, steps::Player};

pub struct Held {
    pub lab: Lab,
    pub faults: Faults,
    pub steps: LiveSteps,
    pub(super) canary: Canary,
    pub change: Change,
}

impl Held {
    pub async fn take(&mut self, action: &Action) -> Result<(), Error> {
        let journal = self.lab.context.journal.clone();
        let mut player = Player {
            lab: &mut self.lab,
            faults: &mut self.faults,
            canary: self.canary,
            change: &mut self.change,
            measured: None,
        };
        let outcome = tokio::select! {
            biased;
            breakdown = journal.breakdown() => Err(Error::inconclusive(breakdown)),
            outcome = player.take(action).instrument(info_span!("step")) => outcome,
        };
        if outcome.is_err() && matches!(action, Action::Heal(_) | Action::Remove(_)) {
            self.steps.take_back();
        }
        outcome
    }
}
