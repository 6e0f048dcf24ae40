//! A report as GitHub Actions shows it: a job summary, and annotations.

use maud::{Markup, html};
use muster_core::{Stage, median, printable};

use crate::{
    Report, ScenarioReport, Verdict,
    markup::{Lines, Text},
    model::distribution::worker_times,
    table::time,
};

/// For the failures, and again for the table. GitHub drops a summary of more than 1MiB.
const PART_LIMIT: usize = 400 << 10;

/// Markdown that is one block of HTML, in which nothing is read as Markdown. An empty line would end
/// that block. Text from outside is set as code, where GitHub makes no links or mentions.
pub fn job_summary(report: &Report) -> String {
    let wrong = report.scenarios.iter().filter(|run| run.went_wrong());
    let (failures, rows) = (
        within_limit(wrong.map(failure)),
        within_limit(report.scenarios.iter().map(row)),
    );
    let summary = html! {
        div {
            h3 { "muster: " (report.tally()) }
            p { code { (Text(&report.setting())) } }
            @for failure in &failures { (failure) }
            table {
                tr {
                    @for title in ["Scenario", "Verdict", "Causes", "Registered", "Took"] {
                        th { (title) }
                    }
                }
                @for row in &rows { (row) }
            }
            @if rows.len() < report.scenarios.len() {
                p { "The other runs are in the report's files." }
            }
        }
    };
    format!("\n{}\n\n", summary.into_string())
}

fn within_limit(parts: impl Iterator<Item = Markup>) -> Vec<Markup> {
    let mut size = 0;
    let fits = |part: &Markup| {
        size += part.0.len();
        size <= PART_LIMIT
    };
    parts.take_while(fits).collect()
}

fn failure(run: &ScenarioReport) -> Markup {
    html! {
        h4 { code { (Text(&run.title())) } " " (run.verdict) }
        pre { (Lines(explanation(run))) }
    }
}

fn row(run: &ScenarioReport) -> Markup {
    html! {
        tr {
            td { code { (Text(&run.title())) } }
            td {
                @if run.went_wrong() { strong { (run.verdict) } } @else { (run.verdict) }
                @if let (Verdict::Skipped, Some(reason)) = (run.verdict, &run.reason) {
                    ": " code { (Text(reason)) }
                }
                @for warning in &run.warnings { br; "warning: " code { (Text(warning)) } }
            }
            td { (run.causes()) }
            td { (time(median(&worker_times(run, Stage::Registered)))) }
            td { (time(Some(run.duration_s))) }
        }
    }
}

fn explanation(run: &ScenarioReport) -> Vec<String> {
    let reason = run.reason.iter().map(|reason| printable(reason));
    reason.chain(run.account()).collect()
}

/// A workflow command for each run that went wrong or has a warning, to be printed.
pub fn annotations(report: &Report) -> String {
    let notable =
        (report.scenarios.iter()).filter(|run| run.went_wrong() || !run.warnings.is_empty());
    notable.map(|run| annotation(report, run)).collect()
}

fn annotation(report: &Report, run: &ScenarioReport) -> String {
    let level = match run.verdict {
        Verdict::Failed => "error",
        _ => "warning",
    };
    let title = format!("{} {} ({})", run.title(), run.verdict, report.setting());
    let mut properties = format!("title={}", property(&title));
    if let Some(file) = &run.file {
        properties += &format!(",file={}", property(file));
        if let Some(step) = run.steps.last().filter(|step| !step.done) {
            properties += &format!(",line={}", step.line);
        }
    }
    let lines = explanation(run).into_iter().map(|line| data(&line));
    let message = lines.collect::<Vec<_>>().join("%0A");
    format!("::{level} {properties}::{message}\n")
}

fn data(line: &str) -> String {
    printable(line).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
