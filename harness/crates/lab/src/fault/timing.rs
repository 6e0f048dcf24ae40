//! Waits for the moment at which a fault is to be injected.

use std::{collections::BTreeSet, time::Duration};

use anyhow::anyhow;
use muster_core::{Error, NodeId, Result, Stage, Timeline, units::format_duration};

use crate::context::LabContext;

/// Multiplied by the time scale. It is a backstop; an `expect` before the step sets a real budget.
const LIMIT: Duration = Duration::from_secs(5 * 60);

/// The next of these nodes to reach the stage.
pub async fn next_at(
    context: &LabContext,
    nodes: &BTreeSet<NodeId>,
    stage: Stage,
) -> Result<NodeId> {
    let limit = LIMIT.mul_f64(context.time_scale);
    let arrived = |seen: &Timeline| nodes.iter().copied().find(|it| seen.is_past(*it, stage));
    let arrival = tokio::time::timeout(limit, context.journal.until(arrived)).await;
    let limit = format_duration(limit);
    let node = arrival.map_err(|_| {
        Error::failed(anyhow!(
            "no node that it waits for reached {stage} in {limit}"
        ))
    })?;
    warn_if_late(context, node, stage);
    Ok(node)
}

/// The stage may have been passed before the step began, or be shorter than the way of its news.
fn warn_if_late(context: &LabContext, node: NodeId, stage: Stage) {
    if let Some(later) = context.journal.read(|seen| gone_beyond(seen, node, stage)) {
        context.warn(format!(
            "{node} had already reached {later} when the fault that was meant for {stage} was injected"
        ));
    }
}

fn gone_beyond(seen: &Timeline, node: NodeId, stage: Stage) -> Option<Stage> {
    let Some(boot) = seen.boot(node) else {
        return Some(Stage::Ready).filter(|ready| *ready > stage);
    };
    // The early stages come in any order, and one that came first was not passed on the way.
    let arrival = boot.stages.get(&stage).copied().unwrap_or_default();
    let mut later = boot.stages.iter().rev();
    let (furthest, _) = later.find(|(it, at)| **it > stage && **at >= arrival)?;
    Some(*furthest)
}

#[cfg(test)]
mod tests {
    use muster_core::Event;

    use super::*;

    #[test]
    fn a_fault_is_late_only_for_a_node_that_has_moved_on_from_the_stage() {
        let (node, mut seen) = (NodeId::worker(1), Timeline::default());
        seen.add(
            Duration::ZERO,
            &Event::powered_on(NodeId::worker(1), "abcdef"),
        );
        let stages = [Stage::TimeSynced, Stage::Configured, Stage::StorageReady];
        let beyond = (stages.into_iter().zip(1..)).map(|(stage, at)| {
            seen.add(Duration::from_millis(50 * at), &Event::reached(node, stage));
            gone_beyond(&seen, node, Stage::Configured)
        });
        assert_eq!(
            beyond.collect::<Vec<_>>()[1..],
            [None, Some(Stage::StorageReady)]
        );
    }
}
