//! Writes what a lab has seen into a report.

use std::time::Duration;

use muster_collect::Journal;
use muster_core::{BootRecord, Cause, NodeId, Stage, Timeline, units::seconds};
use muster_diagnose::{Since, diagnose, is_conclusive};
use muster_lab::lab::Lab;
use muster_report::{NodeReport, ScenarioReport, StepKind, StepReport, Verdict, durations};
use muster_scenario::{Action, Step};

use crate::stored::findings_in;

/// A node's cost is measured a moment after the event that may have ended the scenario.
const COST_LIMIT: Duration = Duration::from_secs(1);

/// Now, so that a step which is interrupted is in the report too.
pub fn step_begins(step: &Step, now: Duration, time_scale: f64, report: &mut ScenarioReport) {
    let within = step.action.budget();
    let kind = match &step.action {
        Action::Inject(_) => StepKind::Inject,
        Action::Heal(_) => StepKind::Heal,
        _ if within.is_some() => StepKind::Expect,
        _ => StepKind::Other,
    };
    report.steps.push(StepReport {
        line: step.line,
        kind,
        text: step.action.to_string(),
        began_s: seconds(now),
        ended_s: seconds(now),
        budget_s: within.map(|within| seconds(within.mul_f64(time_scale))),
        written_s: within.map(seconds),
        measured_s: None,
        done: false,
    });
}

/// Ends the step that is under way, if there is one.
pub fn step_ends(now: Duration, done: bool, report: &mut ScenarioReport) {
    if let Some(step) = report.steps.last_mut().filter(|step| !step.done) {
        (step.ended_s, step.done) = (seconds(now), done);
    }
}

/// Has the report keep what diagnosis names now.
pub fn named_causes(journal: &Journal) {
    journal.read(|now| {
        let has_cause =
            |node: &NodeId| diagnose(now, *node).is_some_and(|it| it.cause != Cause::Unknown);
        journal.mark(now, now.known_nodes().into_iter().filter(has_cause));
    });
}

/// The report must have its verdict.
pub async fn lab(lab: &Lab, report: &mut ScenarioReport) {
    let (journal, has_passed) = (&lab.context.journal, report.verdict == Verdict::Passed);
    // First, as the nodes move on and findings must fit the verdict. In a run that passed, a node
    // may just not have been waited for.
    journal.read(|now| {
        let matters = |node: &NodeId| !has_passed || is_conclusive(now, *node, Since::default());
        journal.mark_end(now, now.known_nodes().into_iter().filter(matters));
    });
    step_ends(journal.now(), false, report);
    // On a thread of its own, so that it holds up no step of another lab.
    let dir = lab.context.evidence.dir.clone();
    let findings = tokio::task::spawn_blocking(move || findings_in(&dir)).await;
    match findings.unwrap_or_else(|bug| Err(bug.into())) {
        Ok(findings) => report.findings = findings,
        Err(error) => {
            (report.verdict, report.reason) = (Verdict::Inconclusive, Some(format!("{error:#}")))
        }
    }
    drop(tokio::time::timeout(COST_LIMIT, journal.until(costs_are_in)).await);
    report.nodes = journal.read(nodes);
    report.stand_ins = lab.stand_ins().into_iter().map(String::from).collect();
    report.packets_sealed_off = lab.context.network.sealed_off();
    if report.lab_ready_s.is_none() {
        report.lab_phases = lab.context.phases.list();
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
            power_ons_s: boots.iter().map(|boot| seconds(boot.powered_on)).collect(),
            stages: latest.map(stages).unwrap_or_default(),
            durations: latest
                .map(|boot| durations(&stages(boot)))
                .unwrap_or_default(),
            earlier_boots: earlier.unwrap_or_default().iter().map(stages).collect(),
            installs_s: timeline
                .install_durations(*node)
                .iter()
                .copied()
                .map(seconds)
                .collect(),
            cpu_to_registered_s: latest.and_then(|boot| boot.registration_cost).map(seconds),
        }
    });
    report.collect()
}

#[cfg(test)]
mod tests {
    use muster_scenario::Scenario;

    use super::*;

    #[test]
    fn the_verdict_ends_only_a_step_that_is_under_way() {
        let text = "name: a\nsteps:\n- start: workers\n- expect: {reach: ready, within: 30s}";
        let steps = Scenario::parse(text, "a").unwrap().steps;
        let (mut report, at) = (ScenarioReport::unfinished("a", 1), Duration::from_secs);
        step_begins(&steps[0], at(1), 2.0, &mut report);
        step_ends(at(2), true, &mut report);
        step_ends(at(3), false, &mut report);
        step_begins(&steps[1], at(4), 2.0, &mut report);
        step_ends(at(9), false, &mut report);
        let dedup_key = |it: &StepReport| (it.line, it.took_s(), it.budget_s, it.done);
        assert_eq!(
            report.steps.iter().map(dedup_key).collect::<Vec<_>>(),
            [(3, 1.0, None, true), (4, 5.0, Some(60.0), false)]
        );
    }
}
