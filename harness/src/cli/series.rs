//! The runs of one command, one after the other.
//!
//! The report on disk lists them all from the start, so that however muster ends, the runs that
//! passed never look like the whole.

use std::path::{Path, PathBuf};

use anyhow::Result;
use muster_report::{Report, ScenarioReport, Verdict, render_leads, render_scenario};
use muster_scenario::Scenario;

use super::{
    args::RunArgs, out::Out, output::print_verdicts, rerun, select::Selection, setups::Setups, up,
};
use crate::{runner::Runner, stored};

const NOT_BEGUN: &str = "muster ended before its turn";
const NOT_ENDED: &str = "muster ended before its verdict";

pub struct Series<'a> {
    pub selection: &'a Selection,
    pub arguments: &'a RunArgs,
    pub out: Out,
}

impl Series<'_> {
    pub fn skip_all(&self, mut report: Report, reason: &str) -> Result<Report> {
        report.scenarios = self.skipped(|_| reason.to_owned());
        self.out.write(&report).map(|()| report)
    }

    pub async fn run(&self, runner: &Runner<'_>, setups: &Setups) -> Result<Report> {
        let mut report = runner.new_report();
        report.scenarios = self.skipped(|it| setups.of(it).err().unwrap_or(NOT_BEGUN.to_owned()));
        for (place, (scenario, _)) in self.runs().enumerate() {
            match (setups.of(scenario), runner.interrupt.reason()) {
                (Err(_), _) => {}
                (Ok(_), Some(reason)) => report.scenarios[place].reason = Some(reason),
                (Ok(setup), None) => {
                    let runner = Runner { setup, ..*runner };
                    self.run_one(&runner, scenario, &mut report, place).await?;
                }
            }
        }
        self.out.write(&report).map(|()| report)
    }

    /// Fills in the entry at this `place` of the report.
    async fn run_one(
        &self,
        runner: &Runner<'_>,
        scenario: &Scenario,
        report: &mut Report,
        place: usize,
    ) -> Result<()> {
        let (progress, arguments, out) = (&runner.setup.progress, self.arguments, &self.out);
        let evidence = out.new_dir(&scenario.name)?;
        let entry = &mut report.scenarios[place];
        (entry.verdict, entry.reason) = (Verdict::Inconclusive, Some(NOT_ENDED.to_owned()));
        entry.evidence = evidence.file_name().map(|name| name.display().to_string());
        let run = entry.run;
        out.write(report)?;
        progress.say(match arguments.repeat {
            1 => format!("\n{}", scenario.name),
            repeats => format!("\n{} (run {run} of {repeats})", scenario.name),
        });

        let (mut result, held) = runner.run(scenario, run, &evidence).await;
        self.add_leads(&mut result, scenario, &evidence, report);
        let text = render_scenario(&result) + &render_leads(&result, &out.dir);
        let (verdict, is_held) = (result.verdict, arguments.holds_lab_after(&result));
        report.scenarios[place] = result;
        report.recount();
        let mut told = out
            .write(report)
            .and_then(|()| progress.pause(|| print_verdicts(format!("\n{text}\n"))));
        if let Some(mut held) = held {
            if is_held && told.is_ok() && runner.interrupt.reason().is_none() {
                told = up::hold(&mut held, scenario, verdict, arguments, runner.interrupt).await;
            }
            held.lab.close().await;
        }
        told
    }

    /// Adds where to look, and how to run it again.
    fn add_leads(
        &self,
        result: &mut ScenarioReport,
        scenario: &Scenario,
        evidence: &Path,
        report: &Report,
    ) {
        let file = self.selection.files.get(&scenario.name);
        let file = file.map(PathBuf::as_path);
        let target = rerun::target(scenario, file, evidence);
        result.file = file.map(|file| file.display().to_string());
        result.reproduce = Some(rerun::command(&target, self.arguments, report));
        stored::look_up_quotes(result, &self.out.dir);
    }

    fn runs(&self) -> impl Iterator<Item = (&Scenario, u32)> {
        let repeats = |scenario| (1..=self.arguments.repeat).map(move |run| (scenario, run));
        self.selection.scenarios.iter().flat_map(repeats)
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
