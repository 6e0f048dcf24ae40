//! Finds the log lines that findings quote.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use muster_collect::{
    files,
    logs::VALUE_START,
    talos::logs::{SERVICES, service_event},
};
use muster_core::{Event, Finding, NodeId, Role, printable};
use muster_report::{Excerpt, ScenarioReport, alike};

const CONTEXT_LINES: usize = 3;

const LINE_CHARS: usize = 2000;

/// Where a run ends each log.
const LOG_LIMIT: usize = 64 << 20;

/// Adds the excerpts that a run lacks, for a report in the directory `out`. A log that cannot be read
/// only leaves its quotes without one.
pub fn look_up_quotes(run: &mut ScenarioReport, out: &Path) {
    let Some(dir) = &run.evidence else {
        return;
    };
    let logs = Logs {
        evidence: out.join(dir),
        out: out.to_owned(),
    };
    for (finding, _) in alike(&run.findings) {
        for quote in &finding.evidence {
            if run.excerpts.iter().all(|it| it.quote != *quote) {
                run.excerpts.extend(logs.find(finding, quote));
            }
        }
    }
}

struct Logs {
    out: PathBuf,
    evidence: PathBuf,
}

impl Logs {
    /// A quote is `SOURCE: TEXT`, and a long text has lost its middle.
    fn find(&self, finding: &Finding, quote: &str) -> Option<Excerpt> {
        let (source, text) = quote.split_once(": ")?;
        let (head, tail) = text.split_once(" … ").unwrap_or((text, ""));
        // The lines of a long value were joined.
        let (head, tail) = head
            .split_once(VALUE_START)
            .map_or((head, tail), |(first, _)| (first, ""));
        let is_quoted = |line: &str| line.contains(head) && line.contains(tail);
        let node = finding.node.parse().ok()?;
        let is_quoted_entry = |line: &str| {
            line.contains(source)
                && matches!(service_event(node, line),
                    Some(Event::LogError { log, text, .. }) if log == source && is_quoted(&text))
        };
        self.machines(node).iter().find_map(|machine| {
            let file = |log| format!("{machine}/{log}.log");
            (self.search(file(source), quote, is_quoted))
                .or_else(|| self.search(file(SERVICES), quote, is_quoted_entry))
        })
    }

    /// The node's directory, those of the machines that it replaced, then the control planes', whose
    /// trouble can be a worker's cause.
    fn machines(&self, node: NodeId) -> Vec<String> {
        let listing = fs::read_dir(&self.evidence).into_iter().flatten().flatten();
        let names = listing.filter_map(|entry| entry.file_name().into_string().ok());
        let ranked = names.filter_map(|name| {
            let owner: NodeId = name.split('.').next()?.parse().ok()?;
            (owner == node || owner.role == Role::ControlPlane).then_some((owner != node, name))
        });
        let ranked: BTreeSet<_> = ranked.collect();
        ranked.into_iter().map(|(_, name)| name).collect()
    }

    fn search(&self, file: String, quote: &str, fits: impl Fn(&str) -> bool) -> Option<Excerpt> {
        let log = self.read(&file)?;
        let log = String::from_utf8_lossy(&log);
        let index = log.lines().position(fits)?;
        let first = index.saturating_sub(CONTEXT_LINES);
        let lines = log.lines().take(index + CONTEXT_LINES + 1).skip(first);
        let cut = |line| printable(line).chars().take(LINE_CHARS).collect();
        Some(Excerpt {
            quote: quote.to_owned(),
            file,
            line: index + 1,
            first_line: first + 1,
            lines: lines.map(cut).collect(),
        })
    }

    /// A stranger's report must not pull the host's other files into a page that is then shared.
    fn read(&self, file: &str) -> Option<Vec<u8>> {
        let path = files::within(&self.out, self.evidence.join(file)).ok()?;
        files::start_of(&path, LOG_LIMIT).ok()
    }
}
