//! What every view of a report says alike.

use std::{collections::BTreeSet, path::Path};

use muster_core::{Finding, NodeId, Undecided, printable, printable_lines};

use crate::{NodeReport, Report, ScenarioReport, Verdict, table::time};

impl Report {
    pub(super) fn with(&self, verdict: Verdict) -> impl Iterator<Item = &ScenarioReport> {
        (self.scenarios.iter()).filter(move |run| run.verdict == verdict)
    }

    /// Such as `3 passed, 0 failed, 1 skipped`.
    pub fn tally(&self) -> String {
        let counts = (Verdict::ALL.into_iter())
            .map(|verdict| (verdict, self.with(verdict).count()))
            .filter(|(verdict, count)| {
                *count > 0 || matches!(verdict, Verdict::Passed | Verdict::Failed)
            })
            .map(|(verdict, count)| format!("{count} {verdict}"));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// What the verdicts hold for.
    pub(super) fn setting(&self) -> String {
        let version = (self.talos_version.as_ref()).map(|it| format!(" {}", printable(it)));
        format!(
            "guest {}{}, accelerator {}, time scale {}",
            self.guest,
            version.unwrap_or_default(),
            self.accel,
            self.time_scale
        )
    }

    /// The runs of each matrix.
    pub(super) fn matrices(&self) -> impl Iterator<Item = &[ScenarioReport]> {
        let family = |run: &ScenarioReport| run.cell.as_ref().map(|cell| cell.of.clone());
        (self.scenarios.chunk_by(move |a, b| family(a) == family(b)))
            .filter(|runs| runs.iter().all(|run| run.cell.is_some()))
    }
}

impl ScenarioReport {
    /// It ran, and did not pass.
    pub(super) fn went_wrong(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::Inconclusive)
    }

    /// Tells repeats apart.
    pub(super) fn title(&self) -> String {
        match self.run {
            ..=1 => printable(&self.name),
            run => format!("{} (run {run})", printable(&self.name)),
        }
    }

    /// Each once; a dash if there is none.
    pub(super) fn causes(&self) -> String {
        let causes: BTreeSet<_> = self
            .findings
            .iter()
            .map(|it| it.cause.to_string())
            .collect();
        if causes.is_empty() {
            "-".into()
        } else {
            Vec::from_iter(causes).join(", ")
        }
    }

    /// Where its files are, for a report in the directory `out`, and how to run it again.
    pub(super) fn leads(&self, out: &Path) -> Vec<String> {
        let files = (self.evidence.iter()).map(|it| ("files:", out.join(it).display().to_string()));
        let command = self.reproduce.iter().map(|it| ("rerun:", it.clone()));
        let line = |(label, text): (_, String)| format!("    {label:9} {}", printable(&text));
        files.chain(command).map(line).collect()
    }

    /// Those of its steps, then the scenario's own.
    pub(super) fn budget_rows(&self) -> Vec<BudgetRow> {
        let of_steps = self.steps.iter().filter_map(|step| {
            Some(BudgetRow {
                label: printable(&step.text),
                measured_s: step.measured_s.or(Some(step.took_s())),
                budget_s: step.budget_s?,
                written_s: step.written_s,
                is_met: step.done,
            })
        });
        let of_scenario = self.budgets.iter().map(|it| BudgetRow {
            label: format!("{} (samples: {})", it.title(), it.samples),
            measured_s: it.measured_s,
            budget_s: it.budget_s,
            written_s: Some(it.written_s),
            is_met: it.is_met(),
        });
        of_steps.chain(of_scenario).collect()
    }

    pub(super) fn warning_lines(&self) -> Vec<String> {
        let line = |warning: &String| format!("  warning: {}", printable(warning));
        self.warnings.iter().map(line).collect()
    }

    /// The findings, warnings and leads, as the terminal has them. No line is empty.
    pub(super) fn account(&self) -> Vec<String> {
        [
            findings(&self.findings).concat(),
            self.warning_lines(),
            self.leads(Path::new("")),
        ]
        .concat()
    }
}

pub(super) struct BudgetRow {
    pub label: String,
    pub measured_s: Option<f64>,
    pub budget_s: f64,
    /// A report from before this field lacks it.
    pub written_s: Option<f64>,
    pub is_met: bool,
}

/// Nodes of one role that are stuck alike are told as one.
pub fn alike(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &[Finding])> {
    let dedup_key = |it: &Finding| {
        let role = it.node.parse::<NodeId>().ok().map(|it| it.role);
        (role, it.stage, it.cause)
    };
    let groups =
        findings.chunk_by(move |a, b| dedup_key(a) == dedup_key(b) && a.remedy == b.remedy);
    groups.filter_map(<[Finding]>::split_first)
}

/// A block of lines for each group, with the evidence of its first node.
pub(super) fn findings(findings: &[Finding]) -> Vec<Vec<String>> {
    let block = |(first, others): (&Finding, &[Finding])| {
        let heading = format!("  {} {}", printable(&first.node), first.stage.lack());
        let mut lines = vec![
            printable_lines(&heading),
            format!("    needs:    {}", first.stage),
            format!("    cause:    {}", first.cause),
        ];
        let evidence = first.evidence.iter();
        lines.extend(evidence.map(|line| format!("    evidence: {}", printable(line))));
        lines.push(format!("    remedy:   {}", printable(&first.remedy)));
        if !others.is_empty() {
            lines.push(format!("    likewise: {}", names(others)));
        }
        lines
    };
    alike(findings).map(block).collect()
}

pub(super) fn undecided(it: &Undecided) -> Vec<String> {
    let heading = format!(
        "  {} is not known to be stuck, or to be past {}",
        printable(&it.node),
        it.needs
    );
    let errors = it
        .evidence
        .iter()
        .map(|line| format!("    error:    {}", printable(line)));
    let next = format!("    next:     {}", it.next);
    [printable_lines(&heading)]
        .into_iter()
        .chain(errors)
        .chain([next])
        .collect()
}

pub(super) fn names(findings: &[Finding]) -> String {
    findings
        .iter()
        .map(|it| printable(&it.node))
        .collect::<Vec<_>>()
        .join(", ")
}

/// An install is no part of the join, which is timed from the restart after it.
pub fn installs(node: &NodeReport) -> Option<String> {
    let times: Vec<_> = node.installs_s.iter().map(|it| time(Some(*it))).collect();
    (!times.is_empty()).then(|| {
        format!(
            "the installer on {} took {}",
            node.name,
            times.join(", then ")
        )
    })
}
