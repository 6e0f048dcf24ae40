//! The one run loop: sets up, then runs each scenario.
//!
//! The report on disk lists them all from the start, so that however muster ends, the runs that
//! passed never look like the whole.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use muster_core::{Accel, Guest, Result, units::Size};
use muster_images::{Cache, TalosVersion};
use muster_lab::{
    cache::CacheGuard,
    host::load::Canary,
    lab::Reuse,
    progress::Progress,
    setup::{LabOptions, Setup},
};
use muster_report::{Report, ScenarioReport, Verdict};
use muster_scenario::Scenario;

use super::{
    Held, Interrupt, Play,
    runs::{NOT_BEGUN, Runs},
    setups::Setups,
};
use crate::{
    stored::{self, out::Out},
    trace::Verbosity,
};

pub struct Series<'a> {
    pub scenarios: &'a [Scenario],
    pub repeat: u32,
    /// How many runs may be under way at once.
    pub jobs: NonZeroUsize,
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

    /// What to run once the series' own scenarios have all begun. It must have the lab of the first.
    /// After `None`, it is asked again whenever a run ends.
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
        let runs = Runs {
            series: self,
            setups,
            out,
            frontend,
            canary: Canary::calibrate(),
            report: RefCell::new(report),
        };
        Ok(runs.run_all().await?)
    }

    fn new_report(&self, (guest, release): (Guest, Option<TalosVersion>), accel: Accel) -> Report {
        Report {
            talos_version: release.map(|it| it.to_string()),
            ..Report::new(guest, accel, self.time_scale.unwrap_or(accel.time_scale()))
        }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = (&Scenario, u32)> {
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

fn finish(report: &Report, out: &Out, frontend: &impl Frontend) -> anyhow::Result<()> {
    stored::report::write(report, &out.dir)?;
    frontend.on_end(report, &out.dir)
}
