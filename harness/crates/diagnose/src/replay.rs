//! The findings of a recording. A run's report gets its own this way too, so the two cannot differ.

use std::time::Duration;

use muster_core::{Event, Finding, NodeId, Timeline};

use crate::{
    case::Since,
    lab::{diagnose, is_conclusive},
};

type Hear<'a> = &'a mut dyn FnMut(Duration, Event);

/// Diagnoses the nodes that the recording marks, each as it stood then. One without a last mark, of
/// a run that was killed or of an early muster, also gives each refusal that was conclusive, and
/// the nodes as they were left.
///
/// `read` hands over the recording's events, and may be called twice.
pub fn replay<E>(read: impl Fn(Hear) -> Result<(), E>) -> Result<Vec<Finding>, E> {
    let (marked, is_whole) = pass(&read, false)?;
    Ok(if is_whole {
        marked
    } else {
        pass(&read, true)?.0
    })
}

/// Also says whether the recording has its last mark.
fn pass<E>(
    read: impl Fn(Hear) -> Result<(), E>,
    beyond_marks: bool,
) -> Result<(Vec<Finding>, bool), E> {
    let (mut timeline, mut findings, mut is_whole) = (Timeline::default(), Vec::new(), false);
    read(&mut |at, event| {
        timeline.add(at, &event);
        match event {
            Event::Diagnosed { nodes, last } => {
                is_whole |= last;
                add(&mut findings, &timeline, nodes);
            }
            Event::Refused { node, .. }
                if beyond_marks && is_conclusive(&timeline, node, Since::default()) =>
            {
                add(&mut findings, &timeline, [node])
            }
            _ => {}
        }
    })?;
    if beyond_marks {
        add(&mut findings, &timeline, timeline.known_nodes());
    }
    Ok((findings, is_whole))
}

/// A later look at the same trouble has the fuller evidence.
fn add(findings: &mut Vec<Finding>, timeline: &Timeline, nodes: impl IntoIterator<Item = NodeId>) {
    let dedup_key = |finding: &Finding| (finding.node.clone(), finding.stage, finding.cause);
    for finding in nodes
        .into_iter()
        .filter_map(|node| diagnose(timeline, node))
    {
        findings.retain(|earlier| dedup_key(earlier) != dedup_key(&finding));
        findings.push(finding);
    }
}
