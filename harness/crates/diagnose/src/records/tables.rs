//! The tables and descriptions of talosctl and kubectl, whose rows mean little without their heading.

use std::sync::LazyLock;

use muster_core::text::pattern;
use regex::Regex;

use super::Time;

const STATES: &str =
    "Initialized|Starting|Waiting|Preparing|Running|Stopping|Finished|Failed|Skipped";
const AGE: &str = "(?<age>(?:[0-9]+[ydhms])+)";

/// `talosctl services`.
static SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?:(?<node>[!-~]+) +)?(?<id>[a-z][!-~]*) +(?<state>{STATES}) +(?:OK|Fail|\?) +{AGE} ago +(?<event>.*)"
    ))
});

/// `talosctl service ID`.
static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?:EVENTS +)?\[(?<state>{STATES})\]: (?<event>.*?)(?: \({AGE} ago\))?$"
    ))
});

/// `kubectl get nodes`.
static NODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?:node/)?(?<node>[!-~]+) +(?<state>(?:Not)?Ready)(?:,SchedulingDisabled)? +(?:[!-~]+ +)?{AGE} +v[0-9]"
    ))
});

/// `kubectl get csr`.
static CSR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^[!-~]*csr-[!-~]+ +{AGE} .* (?<state>Pending|Denied|Approved(?:,[A-Za-z]+)?)"
    ))
});

/// A line of a table, in the words that the signatures know.
pub struct Row<'a> {
    pub node: Option<&'a str>,
    pub age: Option<Time>,
    /// It goes before the line.
    pub context: String,
    /// It says how things are, and not what happened.
    pub is_state: bool,
}

/// What the description that is being read is of.
#[derive(Default)]
pub struct Tables {
    pub node: Option<String>,
    service: String,
    name: Option<String>,
}

impl Tables {
    pub fn row<'a>(&mut self, line: &'a str) -> Option<Row<'a>> {
        self.note_heading(line);
        let row = [&SERVICE, &EVENT, &NODE, &CSR]
            .into_iter()
            .find_map(|table| table.captures(line))?;
        let cell = |name| row.name(name).map(|it| it.as_str());
        let state = cell("state")?;
        let context = match cell("event") {
            Some(event) => format!(
                "service[{}]({state}): {event}",
                cell("id").unwrap_or(&self.service)
            ),
            None if cell("node").is_some() => format!("Node status: {state};"),
            None => format!("CSR status: {state};"),
        };
        let is_state = cell("event").is_none() || cell("id").is_some();
        Some(Row {
            node: cell("node"),
            age: cell("age").and_then(Time::ago),
            context,
            is_state,
        })
    }

    fn note_heading(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        match (words.next(), words.next(), words.next()) {
            (Some("NODE"), Some(node), None) => self.node = Some(node.to_owned()),
            (Some("ID"), Some(service), None) => service.clone_into(&mut self.service),
            (Some("Name:"), Some(name), None) => {
                (self.node, self.name) = (None, Some(name.to_owned()))
            }
            // Only a Node's description has this line.
            (Some("Roles:"), ..) => self.node = self.name.take(),
            _ => {}
        }
    }
}

/// Whether a line has columns.
pub fn is_tabular(line: &str) -> bool {
    line.split("  ")
        .filter(|cell| !cell.trim().is_empty())
        .count()
        >= 3
}
