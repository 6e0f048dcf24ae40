//! `muster run`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use muster_core::Error;
use muster_lab::{cache::inventory, progress::Progress, setup::Setup};
use muster_report::{
    Report, ScenarioReport, Verdict, render_leads, render_scenario, render_summary,
};
use muster_scenario::Scenario;

use super::{
    Exit, Outcome, actions,
    args::RunArgs,
    options,
    output::print_verdicts,
    rerun,
    select::{self, Selection},
    up,
};
use crate::{
    runner::{Finished, Frontend, Held, Interrupt, Play, Series},
    stored::out::Out,
    trace::Verbosity,
};

struct Terminal<'a> {
    selection: &'a Selection,
    arguments: &'a RunArgs,
    interrupt: &'a Interrupt,
    progress: Progress,
}

pub async fn run(arguments: &RunArgs, verbosity: Verbosity) -> Outcome {
    let selection = select::for_run(
        &arguments.scenarios,
        arguments.all,
        &arguments.tags,
        &arguments.lab.charts.allowed,
    )
    .map_err(Error::bad_input)?;
    let scenarios = &selection.scenarios;
    if arguments.holds_lab() && (scenarios.len() > 1 || arguments.repeat > 1) {
        return Err(Error::bad_input(anyhow!(
            "one lab can be held: name one scenario or one cell, and do not repeat it"
        )));
    }
    if arguments.jobs.get() > 1 && (arguments.holds_lab() || arguments.keep_on_failure) {
        return Err(Error::bad_input(anyhow!(
            "one lab can be held: leave out --jobs"
        )));
    }
    let out = arguments.out.as_deref();
    out.map(Out::check).transpose().map_err(Error::bad_input)?;
    let cache_limit = inventory::limit().map_err(Error::bad_input)?;
    let options =
        options::read(&arguments.lab, selection.recorded.guest()).map_err(Error::bad_input)?;

    let interrupt = &Interrupt::listen(arguments.deadline)?;
    let (out, progress) = (out.map(Out::replacing).transpose()?, Progress::new());
    let series = Series {
        scenarios,
        repeat: arguments.repeat,
        jobs: arguments.jobs,
        time_scale: arguments.lab.time_scale,
        reuse: arguments.lab.reuse(),
        play: if arguments.idle {
            Play::Nothing
        } else {
            Play::Steps
        },
        cache_limit,
        interrupt,
        progress: progress.clone(),
        verbosity,
    };
    let terminal = Terminal {
        selection: &selection,
        arguments,
        interrupt,
        progress,
    };
    Ok(exit(
        &series.run(options, out, &terminal).await?,
        &selection,
    ))
}

impl Frontend for Terminal<'_> {
    fn evidence_name<'a>(&self, scenario: &'a Scenario) -> &'a str {
        &scenario.name
    }

    fn on_setup(&self, setup: &Setup, time_scale: f64) {
        self.selection.recorded.tell_changes(setup, time_scale);
    }

    fn before_run(&self, scenario: &Scenario, run: u32) {
        self.progress.say(match self.arguments.repeat {
            1 => format!("\n{}", scenario.name),
            repeats => format!("\n{} (run {run} of {repeats})", scenario.name),
        });
    }

    fn add_rerun_command(
        &self,
        result: &mut ScenarioReport,
        scenario: &Scenario,
        evidence: &Path,
        report: &Report,
    ) {
        let file = self
            .selection
            .files
            .get(&scenario.name)
            .map(PathBuf::as_path);
        let target = rerun::target(scenario, file, evidence);
        result.file = file.map(|file| file.display().to_string());
        result.reproduce = Some(rerun::command(&target, &self.arguments.lab, report));
    }

    async fn after_run(
        &self,
        result: &ScenarioReport,
        scenario: &Scenario,
        out: &Path,
        held: Option<&mut Held>,
    ) -> anyhow::Result<()> {
        let text = render_scenario(result) + &render_leads(result, out);
        self.progress
            .pause(|| print_verdicts(format!("\n{text}\n")))?;
        if let Some(held) = held
            && self.arguments.holds_lab_after(result)
            && self.interrupt.reason().is_none()
        {
            up::hold(
                held,
                scenario,
                result.verdict,
                self.arguments,
                self.interrupt,
            )
            .await?;
        }
        Ok(())
    }

    fn on_end(&self, report: &Report, out: &Path) -> anyhow::Result<()> {
        conclude(&render_summary(report), report, out, &self.progress)
    }
}

/// Ends a series with its summary, and tells GitHub Actions of it.
pub fn conclude(
    summary: &str,
    report: &Report,
    out: &Path,
    progress: &Progress,
) -> anyhow::Result<()> {
    let summary = format!("{summary}report and evidence: {}\n", out.display());
    progress.pause(|| print_verdicts(summary))?;
    // The verdict stands without it.
    if let Err(error) = progress.pause(|| actions::tell(report)) {
        progress.say(format!("{error:#}"));
    }
    Ok(())
}

fn exit(finished: &Finished, selection: &Selection) -> Exit {
    // A scenario that this guest cannot run is only missed if it was asked for by name.
    let is_excused =
        |name: &String| finished.unsupported.contains(name) && !selection.by_name.contains(name);
    let runs = finished
        .report
        .scenarios
        .iter()
        .filter(|run| !is_excused(&run.name));
    let verdicts: Vec<_> = runs.map(|run| run.verdict).collect();
    if verdicts.contains(&Verdict::Failed) {
        Exit::Failed
    } else if !verdicts.is_empty() && verdicts.iter().all(|it| *it == Verdict::Passed) {
        Exit::Passed
    } else {
        Exit::Inconclusive
    }
}
