//! The tables that span runs: all of them, matrices and repeats.

use maud::{Markup, html};
use muster_core::{Stage, median};

use super::{RunId, badge, span::Span};
use crate::{
    Distribution, Report, ScenarioReport,
    markup::Text,
    model::distribution::{Spread, worker_times},
    table::time,
};

/// More would only overlap.
const MOST_DOTS: usize = 200;

pub fn runs(report: &Report) -> Markup {
    let mut runs: Vec<_> = report.scenarios.iter().enumerate().collect();
    runs.sort_by_key(|(_, run)| !run.went_wrong());
    html! {
        section.scroll { table.runs {
            tr {
                th { "Scenario" } th { "Verdict" } th { "Causes" }
                th.time { "Registered" } th.time { "Took" }
            }
            @for (index, run) in runs {
                tr {
                    td { a href={ "#" (RunId(index).anchor()) } { (Text(&run.title())) } }
                    td { (badge(run.verdict)) }
                    td { (run.causes()) }
                    td.time { (time(median(&worker_times(run, Stage::Registered)))) }
                    td.time { (time(Some(run.duration_s))) }
                }
            }
        } }
    }
}

/// `cells` are among the report's own runs.
pub fn matrix(report: &Report, cells: &[ScenarioReport]) -> Markup {
    let id = |run| {
        report
            .scenarios
            .iter()
            .position(|it| std::ptr::eq(it, run))
            .map(RunId)
    };
    html! {
        @if let Some(first) = cells.first().and_then(|run| run.cell.as_ref()) {
            section.scroll {
                h2 { "Matrix of " (Text(&first.of)) }
                table.matrix {
                    tr {
                        @for it in &first.values { th { (Text(&it.axis)) } }
                        th { "Verdict" } th { "Causes" } th.time { "Recovery" }
                    }
                    @for run in cells {
                        tr {
                            @for it in run.cell.iter().flat_map(|cell| &cell.values) {
                                td { (Text(&it.value)) }
                            }
                            td { a href=[id(run).map(|id| format!("#{}", id.anchor()))] { (badge(run.verdict)) } }
                            td { (run.causes()) }
                            td.time { (time(run.recovery_s)) }
                        }
                    }
                }
            }
        }
    }
}

pub fn distribution(report: &Report, it: &Distribution) -> Markup {
    let spreads = it.stages.values().chain(&it.lab_ready_s);
    let span = Span::new(0.0, spreads.map(|it| it.max).fold(0.0, f64::max));
    let samples = |stage| {
        let runs = report.scenarios.iter().filter(|run| run.name == it.name);
        runs.flat_map(|run| worker_times(run, stage))
            .collect::<Vec<_>>()
    };
    html! {
        section.scroll {
            h2 { (it.runs) " runs of " (Text(&it.name)) }
            p.aside {
                (it.failures) " failed, " (it.inconclusive) " inconclusive. "
                "A dot is one worker's time, and the upright line is the median."
            }
            table.distribution {
                tr {
                    th {}
                    @for title in ["Min", "Median", "p95", "Max", "Samples"] { th.time { (title) } }
                    th.plot { span.track { (span.ticks()) } }
                }
                @if let Some(spread) = &it.lab_ready_s { (row("lab ready", spread, &[], span)) }
                @for (stage, spread) in &it.stages {
                    (row(&stage.to_string(), spread, &samples(*stage), span))
                }
            }
        }
    }
}

fn row(label: &str, spread: &Spread, samples: &[f64], span: Span) -> Markup {
    html! {
        tr {
            td { (label) }
            @for it in [spread.min, spread.median, spread.p95, spread.max] {
                td.time { (time(Some(it))) }
            }
            td.time { (spread.samples) }
            td.plot { span.track {
                span.bar style=(span.between(spread.min, spread.max)) {}
                @for it in samples.iter().step_by(samples.len() / MOST_DOTS + 1) {
                    span.dot style=(span.at(*it)) {}
                }
                span.median style=(span.at(spread.median)) {}
            } }
        }
    }
}
