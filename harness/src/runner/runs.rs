//! The runs of a series once it is set up: which is next, and its entry in the report.

use std::{borrow::Cow, cell::RefCell, collections::VecDeque, sync::Arc};

use anyhow::Result;
use muster_lab::{evidence::Evidence, host::load::Canary, setup::Setup};
use muster_report::{Report, ScenarioReport, Verdict};
use muster_scenario::Scenario;
use tracing::{Instrument, info_span, instrument::WithSubscriber};

use super::{Frontend, Runner, Series, jobs, setups::Setups};
use crate::stored::{self, out::Out};

pub const NOT_BEGUN: &str = "muster ended before its turn";
const NOT_ENDED: &str = "muster ended before its verdict";

pub struct Runs<'a, F> {
    pub series: &'a Series<'a>,
    pub setups: &'a Setups,
    pub out: &'a Out,
    pub frontend: &'a F,
    pub canary: Canary,
    /// It lists the series' own runs already.
    pub report: RefCell<Report>,
}

struct Turn<'a> {
    scenario: Cow<'a, Scenario>,
    setup: Arc<Setup>,
    /// Of its entry in the report.
    place: usize,
}

impl<'a, F: Frontend> Runs<'a, F> {
    pub async fn run_all(self) -> Result<Report> {
        let listed = self.series.runs().enumerate();
        let mut listed: VecDeque<_> = listed
            .filter_map(|(place, (scenario, _))| self.turn(Cow::Borrowed(scenario), place))
            .collect();
        let next = || {
            if self.series.interrupt.reason().is_some() {
                return None;
            }
            let turn = listed.pop_front().or_else(|| self.follow_up())?;
            Some(self.run_traced(turn))
        };
        jobs::side_by_side(self.series.jobs, next).await?;
        let mut report = self.report.into_inner();
        for turn in listed {
            report.scenarios[turn.place].reason = self.series.interrupt.reason();
        }
        Ok(report)
    }

    fn turn(&self, scenario: Cow<'a, Scenario>, place: usize) -> Option<Turn<'a>> {
        Some(Turn {
            setup: self.setups.of(&scenario).ok()?,
            scenario,
            place,
        })
    }

    fn follow_up(&self) -> Option<Turn<'a>> {
        let setup = self.setups.of(self.series.scenarios.first()?).ok()?;
        let scenario = self.frontend.follow_up()?;
        let entries = &mut self.report.borrow_mut().scenarios;
        let earlier = entries.iter().filter(|it| it.name == scenario.name).count();
        entries.push(ScenarioReport::unfinished(
            &scenario.name,
            earlier as u32 + 1,
        ));
        Some(Turn {
            scenario: Cow::Owned(scenario),
            setup,
            place: entries.len() - 1,
        })
    }

    async fn run_traced(&self, turn: Turn<'_>) -> Result<()> {
        let (series, scenario) = (self.series, &*turn.scenario);
        let dir = self.out.new_dir(self.frontend.evidence_name(scenario))?;
        let evidence = Evidence::new(&dir)?;
        let (run, name) = self.begin(turn.place, &evidence)?;
        let mut setup = Setup::clone(&turn.setup);
        if series.jobs.get() > 1 {
            setup.progress = setup.progress.labelled(&name);
        }
        let trace = series.verbosity.dispatch_to(&evidence, &setup.progress)?;
        let runner = Runner {
            setup: Arc::new(setup),
            evidence,
            time_scale: self.report.borrow().time_scale,
            reuse: series.reuse,
            canary: self.canary,
            interrupt: series.interrupt,
            play: series.play,
        };
        // The span is made inside, so that it belongs to this run's trace.
        let one = async {
            let span = info_span!("lab", scenario = %scenario.name, run);
            self.run_one(runner, &turn, run).instrument(span).await
        };
        Box::pin(one).with_subscriber(trace).await
    }

    /// Returns the run's number, and the name of its evidence.
    fn begin(&self, place: usize, evidence: &Evidence) -> Result<(u32, String)> {
        let mut report = self.report.borrow_mut();
        let name = evidence.dir.file_name().unwrap_or_default().display();
        let entry = &mut report.scenarios[place];
        (entry.verdict, entry.reason) = (Verdict::Inconclusive, Some(NOT_ENDED.to_owned()));
        entry.evidence = Some(name.to_string());
        let run = entry.run;
        stored::report::write(&report, &self.out.dir)?;
        Ok((run, name.to_string()))
    }

    async fn run_one(&self, runner: Runner<'_>, turn: &Turn<'_>, run: u32) -> Result<()> {
        let (scenario, out) = (&*turn.scenario, &self.out.dir);
        self.frontend.before_run(scenario, run);
        let (result, mut held) = runner.run(scenario, run).await;
        let told = async {
            let result = self.end(turn, result, &runner.evidence)?;
            (self
                .frontend
                .after_run(&result, scenario, out, held.as_mut()))
            .await
        };
        let told = told.await;
        if let Some(held) = held {
            held.lab.close().await;
        }
        told
    }

    /// Completes the result, and puts it into the report.
    fn end(
        &self,
        turn: &Turn,
        mut result: ScenarioReport,
        evidence: &Evidence,
    ) -> Result<ScenarioReport> {
        let (scenario, out) = (&*turn.scenario, &self.out.dir);
        let mut report = self.report.borrow_mut();
        if is_last_to_end(&report, &result) {
            report.judge_budgets(&scenario.budgets, &mut result);
        }
        self.frontend.review(&mut result);
        (self.frontend).add_rerun_command(&mut result, scenario, &evidence.dir, &report);
        stored::look_up_quotes(&mut result, out);
        report.scenarios[turn.place] = result;
        report.recount();
        stored::report::write(&report, out)?;
        Ok(report.scenarios[turn.place].clone())
    }
}

/// Whether every other run of its scenario has a result.
fn is_last_to_end(report: &Report, result: &ScenarioReport) -> bool {
    let mut others =
        (report.scenarios.iter()).filter(|it| it.name == result.name && it.run != result.run);
    others.all(|it| !matches!(it.reason.as_deref(), Some(NOT_BEGUN | NOT_ENDED)))
}

#[cfg(test)]
mod tests {
    use muster_core::{Accel, Guest};

    use super::*;

    #[test]
    fn budgets_wait_for_a_repeat_that_began_sooner_and_ends_later() {
        let is_last = |reasons: [Option<&str>; 3]| {
            let mut report = Report::new(Guest::Debian, Accel::Tcg, 1.0);
            let entries = (1..).zip(reasons).map(|(run, reason)| ScenarioReport {
                reason: reason.map(str::to_owned),
                ..ScenarioReport::unfinished("a", run)
            });
            report.scenarios = entries.collect();
            is_last_to_end(&report, &ScenarioReport::unfinished("a", 2))
        };
        assert!(is_last([Some("time is up"), Some(NOT_ENDED), None]));
        assert!(!is_last([Some(NOT_ENDED), Some(NOT_ENDED), None]));
        assert!(!is_last([None, Some(NOT_ENDED), Some(NOT_BEGUN)]));
    }
}
