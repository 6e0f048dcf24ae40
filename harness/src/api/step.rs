//! One step, built as the data that a file would hold.

use std::time::Duration;

use muster_core::{
    public_cause::Cause, public_guest::Guest, public_stage::Stage, units::format_duration,
};
use muster_scenario::{public_fault::FaultKind, public_group::Group};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Error, settings::Settings};

/// One entry of a scenario's `steps`. It is checked when the scenario is built.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    action: String,
    settings: Settings,
}

impl Step {
    /// `start`: brings up a part of the lab.
    pub fn start(group: Group) -> Step {
        Step::new("start", group)
    }

    /// `inject`: breaks something. [`Step::with`] gives the fault its own keys.
    pub fn inject(fault: FaultKind) -> Step {
        Step::new("inject", json!({"fault": fault}))
    }

    /// `heal`: undoes every fault of this kind.
    pub fn heal(fault: FaultKind) -> Step {
        Step::new("heal", fault)
    }

    /// `expect`: every worker reaches the stage.
    pub fn reach(stage: Stage, within: Duration) -> Step {
        Step::expect(json!({"reach": stage}), within)
    }

    /// `expect`: every worker is stuck at the stage, for this cause.
    pub fn stuck(stage: Stage, cause: Cause, within: Duration) -> Step {
        Step::expect(json!({"stuck": stage, "cause": cause}), within)
    }

    /// Any step, as a file has it: `Step::new("heal", "all")`, or `Step::new("apply", json!({...}))`.
    pub fn new(action: &str, value: impl Serialize) -> Step {
        let mut settings = Settings::default();
        settings.set(action, value);
        Step {
            action: action.to_owned(),
            settings,
        }
    }

    /// Sets one of the action's keys, as in `with("port", 6443)` or `with("at", Stage::CsrIssued)`.
    /// Dots lead into nested keys. Sizes and durations are text here, as in a file.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Step {
        self.settings.set(&format!("{}.{key}", self.action), value);
        self
    }

    /// Leaves the step out on the other guest.
    pub fn only_on(mut self, guest: Guest) -> Step {
        self.settings.set("when.guest", guest);
        self
    }

    pub(super) fn into_value(self) -> Result<Value, Error> {
        self.settings.finish().map(Value::Object)
    }

    fn expect(outcome: Value, within: Duration) -> Step {
        Step::new("expect", outcome).with("within", format_duration(within))
    }
}
