//! Writes what a lab has seen into a report.

use std::time::Duration;

use crate::{
    diagnose::diagnose,
    lab::Lab,
    observe::{BootRecord, Timeline},
    report::{NodeReport, ScenarioReport, Verdict, seconds},
    terms::{Finding, Stage},
};

/// A node's cost is measured a moment after the event that may have ended the scenario.
const COST_LIMIT: Duration = Duration::from_secs(1);

/// The report must have its verdict.
pub async fn lab(lab: &Lab, report: &mut ScenarioReport) {
    let journal = &lab.site.journal;
    drop(tokio::time::timeout(COST_LIMIT, journal.until(costs_are_in)).await);
    report.nodes = journal.read(nodes);
    report.packets_sealed_off = lab.site.network.sealed_off();
    if report.lab_ready_s.is_none() {
        report.lab_phases = lab.site.phases();
    }
    if report.verdict != Verdict::Passed {
        // The nodes move on while evidence is fetched, and findings must fit the verdict.
        let mut at_verdict = journal.read(Timeline::clone);
        for event in lab.fetch_evidence().await {
            at_verdict.add(journal.now(), &event);
            journal.record(event);
        }
        let last = findings(&at_verdict);
        let gist = |finding: &Finding| (finding.node, finding.stage, finding.cause);
        report
            .findings
            .retain(|earlier| !last.iter().map(gist).any(|now| now == gist(earlier)));
        report.findings.extend(last);
    }
}

fn costs_are_in(timeline: &Timeline) -> Option<()> {
    let boots = timeline.nodes.values().filter_map(|boots| boots.last());
    let mut registered = boots.filter(|boot| boot.stages.contains_key(&Stage::Registered));
    registered
        .all(|boot| boot.registration_cost.is_some())
        .then_some(())
}

fn nodes(timeline: &Timeline) -> Vec<NodeReport> {
    let stages = |boot: &BootRecord| {
        boot.stages
            .iter()
            .map(|(stage, at)| (*stage, seconds(*at)))
            .collect()
    };
    let report = timeline.nodes.iter().map(|(node, boots)| {
        let (latest, earlier) = boots.split_last().unzip();
        NodeReport {
            name: *node,
            role: node.role,
            powered_on_unix_s: latest.map(|boot| boot.powered_on_unix_s),
            stages: latest.map(stages).unwrap_or_default(),
            earlier_boots: earlier.unwrap_or_default().iter().map(stages).collect(),
            cpu_to_registered_s: latest.and_then(|boot| boot.registration_cost).map(seconds),
        }
    });
    report.collect()
}

/// A finding for every node that is not ready.
fn findings(timeline: &Timeline) -> Vec<Finding> {
    let diagnoses = timeline
        .nodes
        .keys()
        .filter_map(|node| diagnose(timeline, *node, Duration::ZERO));
    diagnoses.map(|diagnosis| diagnosis.finding).collect()
}
