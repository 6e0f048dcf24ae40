//! The section of one run.

use maud::{Markup, html};

use super::{RunId, badge, file_link, findings, span::Span, waterfall};
use crate::{ScenarioReport, Verdict, markup::Text, table::time};

pub fn section(run: &ScenarioReport, id: RunId, is_unfolded: bool) -> Markup {
    html! {
        details.run open[is_unfolded] {
            summary { h2 { (Text(&run.title())) } " " (badge(run.verdict)) }
            // On the content, since a browser unfolds what a link leads into.
            div id=(id.anchor()) {
                @if run.verdict != Verdict::Skipped { p.aside { (facts(run)) } }
                @if let Some(reason) = &run.reason { p.reason { (Text(reason)) } }
                @for warning in &run.warnings { p.reason { "Warning: " (Text(warning)) } }
                @for note in &run.notes { p.aside { (Text(note)) } }
                (findings::findings(run, id))
                (leads(run))
                (waterfall::charts(run, id))
                (budgets(run))
                (findings::excerpts(run, id))
                @if !run.stand_ins.is_empty() {
                    h3 { "Stand-ins and changes" }
                    ul { @for it in &run.stand_ins { li { (Text(it)) } } }
                }
            }
        }
    }
}

fn facts(run: &ScenarioReport) -> Markup {
    html! {
        "took " (time(Some(run.duration_s)))
        @if run.lab_ready_s.is_some() {
            " · " (run.start) " lab ready in " (time(run.lab_ready_s)) " · images: " (run.images)
        }
        @if let Some(version) = &run.talos_version { " · Talos " (Text(version)) }
        @if run.recovery_s.is_some() { " · recovered in " (time(run.recovery_s)) }
        @if run.outage_s.is_some() { " · the endpoint was silent for " (time(run.outage_s)) }
    }
}

fn leads(run: &ScenarioReport) -> Markup {
    html! {
        dl.leads {
            @if let Some(dir) = &run.evidence {
                dt { "Files" }
                dd { (file_link(&format!("{dir}/"))) }
            }
            @if let Some(command) = &run.reproduce {
                dt { "Rerun" }
                dd { code.command { (Text(command)) } }
            }
        }
    }
}

fn budgets(run: &ScenarioReport) -> Markup {
    let rows = run.budget_rows();
    html! {
        @if !rows.is_empty() {
            h3 { "Budgets" }
            div.scroll { table.budgets {
                tr {
                    th { "Step" } th.time { "Took" } th.time { "Budget" } th.time { "As written" }
                    th.plot { "Used" } th {}
                }
                @for row in rows {
                    @let whole = Span { from: 0.0, to: row.budget_s.max(0.001) };
                    @let used = row.measured_s.unwrap_or(whole.to);
                    tr.stopped[!row.is_met] {
                        td { (Text(&row.label)) @if !row.is_met { " " strong { "not met" } } }
                        td.time { (time(row.measured_s)) }
                        td.time { (time(Some(row.budget_s))) }
                        td.time { (time(row.written_s)) }
                        td { span.track.meter { span.bar style=(whole.between(0.0, used)) {} } }
                        td.time { (format!("{:.0}%", 100.0 * used / whole.to)) }
                    }
                }
            } }
        }
    }
}
