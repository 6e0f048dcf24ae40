//! Steps that are typed one at a time, at a lab that is being held.

use std::path::Path;

use muster_core::Guest;
use serde_saphyr::Spanned;

use super::{chart_resolver::ChartResolver, order::Progress, source, steps};
use crate::{Action, Scenario, error::Problem, raw};

/// Holds each step to the rules of a file's: it must be possible after those before it.
pub struct LiveSteps {
    scenario: Scenario,
    progress: Progress,
    before_latest: Progress,
}

impl LiveSteps {
    /// For a lab in which so many of the scenario's steps have begun.
    pub fn after(scenario: &Scenario, guest: Guest, begun: usize) -> LiveSteps {
        let mut progress = Progress::before_steps(scenario);
        for step in scenario.steps_on(guest).take(begun) {
            // The file was checked in this order.
            drop(progress.take(&step.action));
        }
        LiveSteps {
            scenario: scenario.clone(),
            before_latest: progress.clone(),
            progress,
        }
    }

    /// So that the latest step can be taken again.
    pub fn take_back(&mut self) {
        self.progress = self.before_latest.clone();
    }

    /// `text` is one entry of `steps`, without its dash. It then counts as taken. The files that it
    /// names are looked for in `dir`.
    pub fn take(&mut self, text: &str, dir: &Path) -> Result<Action, String> {
        self.before_latest = self.progress.clone();
        let mut read = || {
            let step: Spanned<raw::Step> = source::parse(text, 1)?;
            let at = step.referenced;
            if step.value.when.is_some() || step.value.unless.is_some() {
                return Err(Problem::at(at, "`when` and `unless` only go in a file"));
            }
            let action = steps::action(
                step.value,
                at,
                &self.scenario,
                &mut ChartResolver::typed_in(&dir.join("step")),
            )?;
            (self.progress.take(&action)).map_err(|message| Problem::at(at, message))?;
            Ok(action)
        };
        read().map_err(|problem| problem.in_file("").message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_must_be_possible_after_those_that_began() {
        let text = "name: a\nsteps: [inject: {fault: bootstrap-token-missing}, start: workers]";
        let scenario = Scenario::parse(text, "a").unwrap();
        let mut steps = LiveSteps::after(&scenario, Guest::Debian, 1);
        for (step, expected) in [
            ("inject: {fault: pause}", "worker-1 has not started"),
            ("start: workers", "start workers"),
            ("start: workers", "already started"),
            ("heal: all", "heal all"),
            ("heal: all", "nothing to heal"),
            ("inject: {fault: partitoin}", "did you mean `partition`"),
        ] {
            let said = match steps.take(step, Path::new(".")) {
                Ok(action) => action.to_string(),
                Err(error) => error,
            };
            assert!(said.contains(expected), "{step}: {said}");
        }
        assert!(
            steps.take("inject: {fault: pause}", Path::new(".")).is_ok()
                && steps.take("heal: all", Path::new(".")).is_ok()
        );
        steps.take_back();
        assert!(steps.take("heal: all", Path::new(".")).is_ok());
    }
}
