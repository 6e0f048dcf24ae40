//! Turns a timeline into the parts of a report.

use std::time::Duration;

use crate::{
    diagnose::diagnose,
    observe::{BootRecord, Timeline},
    report::{NodeReport, seconds},
    terms::Finding,
};

pub fn nodes(timeline: &Timeline) -> Vec<NodeReport> {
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
pub fn findings(timeline: &Timeline) -> Vec<Finding> {
    let diagnoses = timeline
        .nodes
        .keys()
        .filter_map(|node| diagnose(timeline, *node, Duration::ZERO));
    diagnoses.map(|diagnosis| diagnosis.finding).collect()
}
