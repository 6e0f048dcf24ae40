//! The findings of a recording. A run's report gets its own this way too, so the two cannot differ.

use std::path::Path;

use anyhow::Result;

use super::{Since, diagnose, is_conclusive};
use crate::{
    observe::{Event, Timeline, recording},
    terms::{Finding, NodeId},
};

/// Diagnoses the nodes that the recording marks, each as it stood then. One without a last mark, of
/// a run that was killed or of an early muster, also gives each refusal that was conclusive, and
/// the nodes as they were left.
pub fn findings_in(evidence: &Path) -> Result<Vec<Finding>> {
    let (mut timeline, mut is_whole) = (Timeline::default(), false);
    let (mut marked, mut all) = (Vec::new(), Vec::new());
    recording::read(evidence, |at, event| {
        timeline.add(at, &event);
        match event {
            Event::Diagnosed { nodes, last } => {
                is_whole |= last;
                add(&mut marked, &timeline, nodes.clone());
                add(&mut all, &timeline, nodes);
            }
            Event::Refused { node, .. } if is_conclusive(&timeline, node, Since::default()) => {
                add(&mut all, &timeline, [node])
            }
            _ => {}
        }
    })?;
    add(&mut all, &timeline, timeline.known_nodes());
    Ok(if is_whole { marked } else { all })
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
