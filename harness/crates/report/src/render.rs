//! Reports as plain text for a terminal or a CI log.
//!
//! Text from outside goes through `printable` and never begins a line, where a CI runner would
//! look for commands.

use std::path::Path;

use muster_core::{Finding, Undecided, median, printable};

use crate::{
    Distribution, NodeReport, Report, ScenarioReport, Verdict,
    model::{distribution::Spread, stages},
    table::{table, time},
    wording::{findings, installs, undecided},
};

/// More nodes than this go into further tables, so that lines fit 80 columns.
const NODES_PER_TABLE: usize = 3;

/// One run: stage times, findings, then the verdict. Ends with a newline.
pub fn render_scenario(run: &ScenarioReport) -> String {
    let timed: Vec<&NodeReport> = run
        .nodes
        .iter()
        .filter(|node| !node.stages.is_empty())
        .collect();
    let mut blocks: Vec<Vec<String>> = timed.chunks(NODES_PER_TABLE).map(stage_table).collect();
    let installs: Vec<_> = run.nodes.iter().filter_map(installs).collect();
    if !installs.is_empty() {
        blocks.push(installs.iter().map(|it| format!("  {it}")).collect());
    }
    blocks.extend(budget_table(run));
    blocks.extend(findings(&run.findings));
    let spans = [
        ("recovered in", run.recovery_s),
        ("the endpoint was silent for", run.outage_s),
    ];
    let measured = spans.into_iter().filter(|(_, span)| span.is_some());
    blocks.extend(measured.map(|(words, span)| vec![format!("  {words} {}", time(span))]));
    blocks.push([run.warning_lines(), vec![render_verdict(run)]].concat());
    paragraphs(&blocks)
}

/// What follows a run that went wrong: where its files are under `out`, and how to run it again.
pub fn render_leads(run: &ScenarioReport, out: &Path) -> String {
    let leads = run.leads(out).into_iter().filter(|_| run.went_wrong());
    leads.map(|line| line + "\n").collect()
}

pub fn render_findings(found: &[Finding]) -> String {
    paragraphs(&findings(found))
}

pub fn render_undecided(nodes: &[Undecided]) -> String {
    paragraphs(&nodes.iter().map(undecided).collect::<Vec<_>>())
}

/// The whole run: distributions, matrices, what did not pass, then one closing line. Ends with a
/// newline.
pub fn render_summary(report: &Report) -> String {
    let mut blocks: Vec<Vec<String>> = report.distributions.iter().map(distribution).collect();
    blocks.extend(report.matrices().filter_map(matrix));
    // In a long run, the failures have scrolled away.
    let is_recalled = |run: &&ScenarioReport| {
        run.verdict == Verdict::Skipped || (run.went_wrong() && report.scenarios.len() > 1)
    };
    let recalled = report.scenarios.iter().filter(is_recalled);
    let mut closing: Vec<String> = recalled.map(render_verdict).collect();
    closing.dedup();
    closing.push(format!("{} ({})", report.tally(), report.setting()));
    blocks.push(closing);
    paragraphs(&blocks)
}

fn paragraphs(blocks: &[Vec<String>]) -> String {
    blocks
        .iter()
        .map(|lines| lines.join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

fn stage_table(nodes: &[&NodeReport]) -> Vec<String> {
    let row = |label: String, cell: &dyn Fn(&NodeReport) -> String| {
        std::iter::once(label)
            .chain(nodes.iter().map(|node| cell(node)))
            .collect::<Vec<_>>()
    };
    let mut rows = vec![row("since power-on".into(), &|node| {
        format!("{} {:>7}", node.name, "took")
    })];
    if nodes.iter().any(|node| !node.earlier_boots.is_empty()) {
        rows.push(row("boot number".into(), &|node| {
            format!("{} {:7}", node.earlier_boots.len() + 1, "")
        }));
    }
    let typical = |stage| {
        median(
            &nodes
                .iter()
                .filter_map(|it| it.stages.get(&stage).copied())
                .collect::<Vec<_>>(),
        )
    };
    for stage in stages::in_order(typical) {
        rows.push(row(stage.to_string(), &|node| {
            let own = stages::durations(&node.stages)
                .get(&stage)
                .map(|it| format!("+{it:.1}s"));
            format!(
                "{} {:>7}",
                time(node.stages.get(&stage).copied()),
                own.unwrap_or_default()
            )
        }));
    }
    table(&rows)
}

/// A label goes last, as a step's text can be long.
fn budget_table(run: &ScenarioReport) -> Option<Vec<String>> {
    let line = |[took, budget, written]: [String; 3], label: &str| {
        format!("  {took:>7} {budget:>8} {written:>11}  {label}")
    };
    let rows = run.budget_rows();
    let lines = rows.iter().map(|row| {
        let remark = if row.is_met { "" } else { "NOT MET: " };
        line(
            [row.measured_s, Some(row.budget_s), row.written_s].map(time),
            &format!("{remark}{}", row.label),
        )
    });
    let heading = line(["took", "budget", "as written"].map(String::from), "of");
    (!rows.is_empty()).then(|| [heading].into_iter().chain(lines).collect())
}

/// One line, without its end.
pub fn render_verdict(run: &ScenarioReport) -> String {
    let mut line = format!(
        "{} {}",
        run.verdict.to_string().to_uppercase(),
        printable(&run.name)
    );
    if run.verdict != Verdict::Skipped {
        if run.run > 1 {
            line += &format!(" (run {})", run.run);
        }
        line += &format!(" in {}", time(Some(run.duration_s)));
        if run.lab_ready_s.is_some() {
            let ready = time(run.lab_ready_s);
            line += &format!(
                " ({} lab ready in {ready}, images: {})",
                run.start, run.images
            );
        }
    }
    if let Some(reason) = &run.reason {
        line += &format!(": {}", printable(reason));
    }
    line
}

/// A row per run of a cell.
fn matrix(runs: &[ScenarioReport]) -> Option<Vec<String>> {
    let first = runs.first()?.cell.as_ref()?;
    let axes = first.values.iter().map(|it| printable(&it.axis));
    let mut rows = vec![
        axes.chain(["verdict", "causes", "recovery"].map(String::from))
            .collect::<Vec<_>>(),
    ];
    for run in runs {
        let values = run.cell.iter().flat_map(|cell| &cell.values);
        let results = [run.verdict.to_string(), run.causes(), time(run.recovery_s)];
        rows.push(
            values
                .map(|it| printable(&it.value))
                .chain(results)
                .collect(),
        );
    }
    Some(
        [
            vec![format!("matrix of {}", printable(&first.of))],
            table(&rows),
        ]
        .concat(),
    )
}

fn distribution(distribution: &Distribution) -> Vec<String> {
    let Distribution {
        name,
        runs,
        failures,
        inconclusive,
        lab_ready_s,
        stages,
    } = distribution;
    let mut title = format!("{runs} runs of {}: {failures} failed", printable(name));
    if *inconclusive > 0 {
        title += &format!(", {inconclusive} inconclusive");
    }
    let row = |label: String, spread: &Spread| {
        let times = [spread.min, spread.median, spread.p95, spread.max]
            .map(Some)
            .map(time);
        [label]
            .into_iter()
            .chain(times)
            .chain([spread.samples.to_string()])
            .collect()
    };
    let mut rows = vec![
        ["", "min", "median", "p95", "max", "samples"]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend(
        lab_ready_s
            .iter()
            .map(|spread| row("lab ready".into(), spread)),
    );
    rows.extend(
        stages
            .iter()
            .map(|(stage, spread)| row(stage.to_string(), spread)),
    );
    [vec![title], table(&rows)].concat()
}
