//! Diagnoses a lab's node, whose stage is known, from the lab's timeline.

use muster_core::{Finding, NodeId, Timeline};

use crate::{
    case::{Case, Since},
    evidence::{Source, evidence},
    remedy::Shell,
    rules::{self, image, pool, unknown},
};

/// `None` for a node that is ready, or waits for its turn to boot.
pub fn diagnose(timeline: &Timeline, node: NodeId) -> Option<Finding> {
    let case = Case::of(timeline, node, Since::default())?;
    let mut explanation = rules::explain(&case).unwrap_or_else(|| unknown::describe(&case));
    if let Some(lapse) = timeline.lapse(node) {
        (explanation.evidence).insert(0, evidence!(Source::Timeline, "{node} {lapse}"));
    }
    explanation
        .evidence
        .extend(image::not_pulled_for_release(&case));
    explanation
        .evidence
        .extend(pool::stopped_remediation(&case));
    Some(explanation.into_finding(node.to_string(), case.stage, Shell::default()))
}

/// Whether the node has a known cause that more waiting cannot remove.
pub fn is_conclusive(timeline: &Timeline, node: NodeId, since: Since) -> bool {
    let explanation = Case::of(timeline, node, since).and_then(|case| rules::explain(&case));
    explanation.is_some_and(|explanation| explanation.conclusive)
}
