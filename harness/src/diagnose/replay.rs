//! The findings of a recording. A run's report gets its own this way too, so the two cannot differ.

use std::path::Path;

use anyhow::Result;

use super::{Since, diagnose, is_conclusive};
use crate::{
    observe::{Event, Timeline, recording},
    terms::{Finding, NodeId},
};

/// Diagnoses the nodes that the recording marks, each as it stood then. One without marks, of a
/// run that was killed or of an early muster, gives what was ever conclusive and what was left.
pub fn findings_in(evidence: &Path) -> Result<Vec<Finding>> {
    let (mut timeline, mut findings) = (Timeline::default(), Vec::new());
    let mut has_marks = false;
    recording::read(evidence, |at, event| {
        timeline.add(at, &event);
        if let Event::Diagnosed { nodes } = event {
            has_marks = true;
            add(&mut findings, &timeline, nodes);
        }
    })?;
    if has_marks {
        return Ok(findings);
    }
    let mut timeline = Timeline::default();
    recording::read(evidence, |at, event| {
        timeline.add(at, &event);
        if let Event::Refused { node, .. } = event
            && is_conclusive(&timeline, node, Since::default())
        {
            add(&mut findings, &timeline, [node]);
        }
    })?;
    add(&mut findings, &timeline, timeline.known_nodes());
    Ok(findings)
}

/// A later look at the same trouble has the fuller evidence.
fn add(findings: &mut Vec<Finding>, timeline: &Timeline, nodes: impl IntoIterator<Item = NodeId>) {
    let gist = |finding: &Finding| (finding.node, finding.stage, finding.cause);
    for finding in nodes
        .into_iter()
        .filter_map(|node| diagnose(timeline, node))
    {
        findings.retain(|earlier| gist(earlier) != gist(&finding));
        findings.push(finding);
    }
}
