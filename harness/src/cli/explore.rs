//! `muster explore`.

use std::{cell::RefCell, path::Path, slice};

use anyhow::{Result, anyhow, bail};
use muster_core::Error;
use muster_lab::{cache::inventory, evidence::SCENARIO, progress::Progress};
use muster_report::{Report, ScenarioReport, Verdict, render_scenario, render_verdict};
use muster_scenario::{FaultKind, Scenario, Shape};

use super::{
    Exit, Outcome, args::ExploreArgs, options, output::print_verdicts, rerun, run, select,
};
use crate::{
    explore::Search,
    runner::{Frontend, Held, Interrupt, Play, Series},
    stored::out::Out,
    trace::Verbosity,
};

const DEFAULT_RUNS: u32 = 20;

struct Explorer<'a> {
    search: RefCell<Search>,
    arguments: &'a ExploreArgs,
    interrupt: &'a Interrupt,
    progress: Progress,
}

pub async fn explore(arguments: &ExploreArgs, verbosity: Verbosity) -> Outcome {
    let (search, healthy) = plan(arguments).map_err(Error::bad_input)?;
    let out = arguments.out.as_deref();
    out.map(Out::check).transpose().map_err(Error::bad_input)?;
    let cache_limit = inventory::limit().map_err(Error::bad_input)?;
    let options = options::read(&arguments.lab, None).map_err(Error::bad_input)?;
    let interrupt = &Interrupt::listen(arguments.deadline)?;
    let (out, progress) = (out.map(Out::replacing).transpose()?, Progress::new());
    let series = Series {
        scenarios: slice::from_ref(&healthy),
        repeat: 1,
        jobs: arguments.jobs,
        time_scale: arguments.lab.time_scale,
        reuse: arguments.lab.reuse(),
        play: Play::Schedule,
        cache_limit,
        interrupt,
        progress: progress.clone(),
        verbosity,
    };
    let explorer = Explorer {
        search: RefCell::new(search),
        arguments,
        interrupt,
        progress,
    };
    let report = series.run(options, out, &explorer).await?.report;
    let count = |verdict| {
        report
            .scenarios
            .iter()
            .filter(|it| it.verdict == verdict)
            .count()
    };
    // The first run has no fault, so it shows nothing alone.
    Ok(
        match (
            count(Verdict::Failed),
            count(Verdict::Inconclusive),
            count(Verdict::Passed),
        ) {
            (1.., _, _) => Exit::Failed,
            (0, 0, 2..) => Exit::Passed,
            (0, _, _) => Exit::Inconclusive,
        },
    )
}

/// Also returns the scenario that the search begins with. Every error is the input's fault.
fn plan(arguments: &ExploreArgs) -> Result<(Search, Scenario)> {
    let named = select::named(
        slice::from_ref(&arguments.scenario),
        &arguments.lab.charts.allowed,
    )?;
    let [scenario] = &named[..] else {
        bail!("one lab can be explored: name one scenario or one cell");
    };
    let kinds = match &arguments.faults[..] {
        [] => &FaultKind::ALL,
        chosen => chosen,
    };
    let runs = (arguments.runs).or(arguments.deadline.is_none().then_some(DEFAULT_RUNS));
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let shape = Shape::of(scenario, arguments.within).map_err(|why| anyhow!(why))?;
    let (search, healthy) =
        Search::new(shape, kinds, seed, runs).map_err(|why| anyhow!("--within: {why}"))?;
    if let Some(kind) = arguments.faults.iter().find(|it| !search.can_try(**it)) {
        bail!(
            "the lab of {} cannot have {kind}; `muster explain {kind}` describes it",
            scenario.name
        );
    }
    Ok((search, healthy))
}

impl Frontend for Explorer<'_> {
    fn evidence_name<'a>(&self, scenario: &'a Scenario) -> &'a str {
        &scenario.name
    }

    fn before_run(&self, scenario: &Scenario, _run: u32) {
        if let Some(schedule) = self.search.borrow().schedule(&scenario.name) {
            self.progress
                .say(format!("\n{}: {schedule}", scenario.name));
        }
    }

    fn review(&self, result: &mut ScenarioReport) {
        // A search always ends in the middle of something.
        if result.verdict == Verdict::Inconclusive && self.interrupt.reason().is_some() {
            result.verdict = Verdict::Skipped;
        }
        self.search.borrow().review(result);
    }

    fn add_rerun_command(
        &self,
        result: &mut ScenarioReport,
        _scenario: &Scenario,
        evidence: &Path,
        report: &Report,
    ) {
        result.reproduce = Some(rerun::command(
            &evidence.join(SCENARIO),
            &self.arguments.lab,
            report,
        ));
    }

    async fn after_run(
        &self,
        result: &ScenarioReport,
        scenario: &Scenario,
        _out: &Path,
        _held: Option<&mut Held>,
    ) -> Result<()> {
        self.search.borrow_mut().hear(scenario, result);
        let text = match result.verdict {
            // A skipped run's unmet step and unknown cause say only that it was cut off.
            Verdict::Passed | Verdict::Skipped => render_verdict(result) + "\n",
            _ => render_scenario(result),
        };
        self.progress.pause(|| print_verdicts(text))
    }

    fn follow_up(&self) -> Option<Scenario> {
        self.search.borrow_mut().next_scenario()
    }

    fn on_end(&self, report: &Report, out: &Path) -> Result<()> {
        // A lab that this guest cannot have gets no run in which to say so.
        let skipped = report
            .scenarios
            .first()
            .filter(|it| it.verdict == Verdict::Skipped);
        let summary = format!(
            "{}\n{}",
            skipped.map(render_scenario).unwrap_or_default(),
            self.search.borrow().summary(out)
        );
        run::conclude(&summary, report, out, &self.progress)
    }
}
