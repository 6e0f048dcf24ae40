//! Reports as plain text for a terminal or a CI log.
//!
//! Text from outside goes through `printable` and never begins a line, where a CI runner would
//! look for commands.

use std::collections::BTreeSet;

use super::distribution::Spread;
use super::table::{table, time};
use super::{Distribution, NodeReport, Report, ScenarioReport, Verdict};
use crate::terms::{Finding, NodeId, Stage, printable};

/// More nodes than this go into further tables, so that lines fit 80 columns.
const NODES_PER_TABLE: usize = 5;

/// One run: stage times, findings, then the verdict. Ends with a newline.
pub fn render_scenario(run: &ScenarioReport) -> String {
    let timed: Vec<&NodeReport> = run
        .nodes
        .iter()
        .filter(|node| !node.stages.is_empty())
        .collect();
    let mut blocks: Vec<Vec<String>> = timed.chunks(NODES_PER_TABLE).map(stage_table).collect();
    blocks.extend(findings(&run.findings));
    let spans = [
        ("recovered in", run.recovery_s),
        ("the endpoint was silent for", run.outage_s),
    ];
    let measured = spans.into_iter().filter(|(_, span)| span.is_some());
    blocks.extend(measured.map(|(words, span)| vec![format!("  {words} {}", time(span))]));
    blocks.push(vec![verdict(run)]);
    paragraphs(&blocks)
}

pub fn render_findings(found: &[Finding]) -> String {
    paragraphs(&findings(found))
}

/// The whole run: distributions, matrices, skips, then one closing line. Ends with a newline.
pub fn render_summary(report: &Report) -> String {
    let mut blocks: Vec<Vec<String>> = report.distributions.iter().map(distribution).collect();
    let family = |run: &ScenarioReport| run.cell.as_ref().map(|cell| cell.of.clone());
    let families = report.scenarios.chunk_by(|a, b| family(a) == family(b));
    blocks.extend(families.filter_map(matrix));
    let with = |verdict| {
        report
            .scenarios
            .iter()
            .filter(move |run| run.verdict == verdict)
    };
    let mut closing: Vec<String> = with(Verdict::Skipped).map(verdict).collect();
    closing.dedup();
    let counts: Vec<String> = (Verdict::ALL.into_iter())
        .map(|verdict| (verdict, with(verdict).count()))
        .filter(|(verdict, count)| {
            *count > 0 || matches!(verdict, Verdict::Passed | Verdict::Failed)
        })
        .map(|(verdict, count)| format!("{count} {verdict}"))
        .collect();
    let version = report.talos_version.as_ref().map(|it| format!(" {it}"));
    closing.push(format!(
        "{} (guest {}{}, accelerator {}, time scale {})",
        counts.join(", "),
        report.guest,
        version.unwrap_or_default(),
        report.accel,
        report.time_scale
    ));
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
    let mut rows = vec![row("since power-on".into(), &|node| node.name.to_string())];
    if nodes.iter().any(|node| !node.earlier_boots.is_empty()) {
        rows.push(row("boot number".into(), &|node| {
            (node.earlier_boots.len() + 1).to_string()
        }));
    }
    for stage in Stage::ALL {
        rows.push(row(stage.to_string(), &|node| {
            time(node.stages.get(&stage).copied())
        }));
    }
    table(&rows)
}

/// Nodes of one role that are stuck alike share a block, with the evidence of the first.
fn findings(findings: &[Finding]) -> Vec<Vec<String>> {
    let block = |alike: &[Finding]| {
        let (first, others) = alike.split_first()?;
        let mut lines = vec![
            format!("  {} stuck at {}", printable(&first.node), first.stage),
            format!("    cause:    {}", first.cause),
        ];
        lines.extend(
            first
                .evidence
                .iter()
                .map(|line| format!("    evidence: {}", printable(line))),
        );
        lines.push(format!("    remedy:   {}", printable(&first.remedy)));
        if !others.is_empty() {
            let names: Vec<String> = others.iter().map(|other| printable(&other.node)).collect();
            lines.push(format!("    likewise: {}", names.join(", ")));
        }
        Some(lines)
    };
    let gist = |it: &Finding| {
        (
            it.node.parse::<NodeId>().map(|it| it.role),
            it.stage,
            it.cause,
        )
    };
    let alike = |a: &Finding, b: &Finding| gist(a) == gist(b) && a.remedy == b.remedy;
    findings.chunk_by(alike).filter_map(block).collect()
}

fn verdict(run: &ScenarioReport) -> String {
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
    let mut rows = vec![Vec::from_iter(
        axes.chain(["verdict", "causes", "recovery"].map(String::from)),
    )];
    for run in runs {
        let values = run.cell.iter().flat_map(|cell| &cell.values);
        let causes = BTreeSet::from_iter(run.findings.iter().map(|it| it.cause.to_string()));
        let causes = Some(Vec::from_iter(causes).join(", ")).filter(|it| !it.is_empty());
        let results = [
            run.verdict.to_string(),
            causes.unwrap_or("-".into()),
            time(run.recovery_s),
        ];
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
