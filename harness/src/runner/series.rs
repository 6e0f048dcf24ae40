//! The one run loop: sets up, then runs each scenario in turn.
//!
//! The report on disk lists them all from the start, so that however muster ends, the runs that
//! passed never look like the whole.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use muster_core::{Accel, Guest, Result, units::Size};
use muster_images::{Cache, TalosVersion};
use muster_lab::{
    cache::CacheGuard,
    evidence::Evidence,
    host::load::Canary,
    lab::Reuse,
    progress::Progress,
    setup::{LabOptions, Setup},
};
use muster_report::{Report, ScenarioReport, Verdict};
use muster_scenario::Scenario;
use tracing::{Instrument, info_span, instrument::WithSubscriber};

use super::{Held, Interrupt, Play, Runner, setups::Setups};
use crate::{
    stored::{self, out::Out},
    trace::Verbosity,
};

const NOT_BEGUN: &str = "muster ended before its turn";
const NOT_ENDED: &str = "muster ended before its verdict";

pub struct Series<'a> {
    pub scenarios: &'a [Scenario],
    pub repeat: u32,
    /// `None` for the accelerator's own.
    pub time_scale: Option<f64>,
    pub reuse: Reuse,
    pub play: Play,
    pub cache_limit: Size,
    pub interrupt: &'a Interrupt,
    pub progress: Progress,
    pub verbosity: Verbosity,
}

/// What the command line and the library do differently.
pub trait Frontend {
    fn evidence_name<'a>(&self, scenario: &'a Scenario) -> &'a str;

    fn on_setup(&self, _setup: &Setup, _time_scale: f64) {}

    fn before_run(&self, _scenario: &Scenario, _run: u32) {}

    /// May overturn a verdict.
    fn review(&self, _result: &mut ScenarioReport) {}

    /// Adds how to run it again.
    fn add_rerun_command(
        &self,
        _result: &mut ScenarioReport,
        _scenario: &Scenario,
        _evidence: &Path,
        _report: &Report,
    ) {
    }

    /// The report in `out` has the result by now. The lab closes when this returns.
    async fn after_run(
        &self,
        _result: &ScenarioReport,
        _scenario: &Scenario,
        _out: &Path,
        _held: Option<&mut Held>,
    ) -> anyhow::Result<()> {
        Ok(())
    }

    /// What to run once the series' own scenarios are through. It must have the lab of the first.
    fn follow_up(&self) -> Option<Scenario> {
        None
    }

    /// Also after an interruption.
    fn on_end(&self, _report: &Report, _out: &Path) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Finished {
    pub report: Report,
    /// Where the report and the evidence are.
    pub dir: PathBuf,
    /// The scenarios that this guest cannot run.
    pub unsupported: BTreeSet<String>,
}

impl Series<'_> {
    /// Without an `out`, it writes to a new directory in the cache.
    pub async fn run(
        &self,
        options: LabOptions,
        out: Option<Out>,
        frontend: &impl Frontend,
    ) -> Result<Finished> {
        let cache = Cache::from_env()?;
        let open_out = || out.map_or_else(|| Out::in_cache(cache.root()), Ok);
        let presumed = self.new_report(
            options.guest.presumed(),
            options.accel.unwrap_or(Accel::Tcg),
        );
        let prepare = async {
            let visit = CacheGuard::begin(cache.root()).await?;
            let setup = Setup::prepare(cache.clone(), options, self.progress.clone()).await?;
            Ok((visit, Setups::prepare(setup, self.scenarios).await?))
        };
        let (visit, setups) = match self.interrupt.guard(prepare).await {
            Ok(prepared) => prepared,
            Err(error) => {
                if let Some(reason) = self.interrupt.reason() {
                    let report = Report {
                        scenarios: self.skipped(|_| reason.clone()),
                        ..presumed
                    };
                    finish(&report, &open_out()?, frontend)?;
                }
                return Err(error);
            }
        };
        let out = open_out()?;
        let report = self.run_all(&setups, &out, frontend).await?;
        finish(&report, &out, frontend)?;
        visit.end(self.cache_limit, &self.progress);
        let unsupported = self.scenarios.iter().filter(|it| setups.of(it).is_err());
        Ok(Finished {
            report,
            dir: out.dir,
            unsupported: unsupported.map(|it| it.name.clone()).collect(),
        })
    }

    async fn run_all(
        &self,
        setups: &Setups,
        out: &Out,
        frontend: &impl Frontend,
    ) -> Result<Report> {
        let Setup { guest, accel, .. } = &*setups.usual;
        let mut report = self.new_report((guest.kind(), guest.release()), *accel);
        report.scenarios = self.skipped(|it| setups.of(it).err().unwrap_or(NOT_BEGUN.to_owned()));
        frontend.on_setup(&setups.usual, report.time_scale);
        let canary = Canary::calibrate();
        for (place, (scenario, _)) in self.runs().enumerate() {
            let Ok(setup) = setups.of(scenario) else {
                continue;
            };
            if let Some(reason) = self.interrupt.reason() {
                report.scenarios[place].reason = Some(reason);
                continue;
            }
            self.run_traced(
                (setup, canary),
                scenario,
                (&mut report, place),
                out,
                frontend,
            )
            .await?;
        }
        while let Some(Ok(setup)) = self.scenarios.first().map(|it| setups.of(it))
            && self.interrupt.reason().is_none()
            && let Some(scenario) = frontend.follow_up()
        {
            let earlier = report
                .scenarios
                .iter()
                .filter(|it| it.name == scenario.name);
            let (run, place) = (earlier.count() as u32 + 1, report.scenarios.len());
            report
                .scenarios
                .push(ScenarioReport::unfinished(&scenario.name, run));
            self.run_traced(
                (setup, canary),
                &scenario,
                (&mut report, place),
                out,
                frontend,
            )
            .await?;
        }
        Ok(report)
    }

    async fn run_traced(
        &self,
        (setup, canary): (Arc<Setup>, Canary),
        scenario: &Scenario,
        (report, place): (&mut Report, usize),
        out: &Out,
        frontend: &impl Frontend,
    ) -> anyhow::Result<()> {
        let evidence = Evidence::new(&out.new_dir(frontend.evidence_name(scenario))?)?;
        let trace = self.verbosity.dispatch_to(&evidence, &self.progress)?;
        let runner = Runner {
            setup,
            evidence,
            time_scale: report.time_scale,
            reuse: self.reuse,
            canary,
            interrupt: self.interrupt,
            play: self.play,
        };
        let run = report.scenarios[place].run;
        let one = run_one(runner, scenario, report, place, &out.dir, frontend);
        // The span is made inside, so that it belongs to this run's trace.
        let one = async {
            one.instrument(info_span!("lab", scenario = %scenario.name, run))
                .await
        };
        Box::pin(one).with_subscriber(trace).await
    }

    fn new_report(&self, (guest, release): (Guest, Option<TalosVersion>), accel: Accel) -> Report {
        Report {
            talos_version: release.map(|it| it.to_string()),
            ..Report::new(guest, accel, self.time_scale.unwrap_or(accel.time_scale()))
        }
    }

    fn runs(&self) -> impl Iterator<Item = (&Scenario, u32)> {
        let repeats = |scenario| (1..=self.repeat).map(move |run| (scenario, run));
        self.scenarios.iter().flat_map(repeats)
    }

    fn skipped(&self, reason: impl Fn(&Scenario) -> String) -> Vec<ScenarioReport> {
        let entries = self.runs().map(|(scenario, run)| ScenarioReport {
            verdict: Verdict::Skipped,
            reason: Some(reason(scenario)),
            cell: scenario.cell.clone(),
            ..ScenarioReport::unfinished(&scenario.name, run)
        });
        entries.collect()
    }
}

/// Fills in the entry at this `place` of the report.
async fn run_one(
    runner: Runner<'_>,
    scenario: &Scenario,
    report: &mut Report,
    place: usize,
    out: &Path,
    frontend: &impl Frontend,
) -> anyhow::Result<()> {
    let (evidence, entry) = (&runner.evidence.dir, &mut report.scenarios[place]);
    (entry.verdict, entry.reason) = (Verdict::Inconclusive, Some(NOT_ENDED.to_owned()));
    entry.evidence = evidence.file_name().map(|name| name.display().to_string());
    let run = entry.run;
    stored::report::write(report, out)?;

    frontend.before_run(scenario, run);
    let (mut result, mut held) = runner.run(scenario, run).await;
    let later = &report.scenarios[place + 1..];
    if later.first().is_none_or(|next| next.name != scenario.name) {
        report.judge_budgets(&scenario.budgets, &mut result);
    }
    frontend.review(&mut result);
    frontend.add_rerun_command(&mut result, scenario, evidence, report);
    stored::look_up_quotes(&mut result, out);
    report.scenarios[place] = result;
    report.recount();
    let told = async {
        stored::report::write(report, out)?;
        frontend
            .after_run(&report.scenarios[place], scenario, out, held.as_mut())
            .await
    };
    let told = told.await;
    if let Some(held) = held {
        held.lab.close().await;
    }
    told
}

fn finish(report: &Report, out: &Out, frontend: &impl Frontend) -> anyhow::Result<()> {
    stored::report::write(report, &out.dir)?;
    frontend.on_end(report, &out.dir)
}
