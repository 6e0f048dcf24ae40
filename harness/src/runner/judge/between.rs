//! A budget from one stage to another, which goes by the recorded times.

use std::time::Duration;

use muster_core::{NodeId, Stage};

use super::{Judgement, Miss, Wait, all_of, wrong};

impl Wait<'_> {
    /// `budget` is for the time from `from` to `to`. `self.within` limits the wait for `from`.
    pub fn between(&self, nodes: &[NodeId], [from, to]: [Stage; 2], budget: Duration) -> Judgement {
        all_of(nodes, |node| self.is_between(node, [from, to], budget))
    }

    /// So far, if it has yet to reach `to`. The early stages overlap, so it may take no time.
    pub fn time_between(&self, node: NodeId, [from, to]: [Stage; 2]) -> Option<Duration> {
        let boot = self.timeline.live_boot(node)?;
        let end = boot.stages.get(&to).copied();
        let end = end.unwrap_or(self.now.saturating_sub(boot.powered_on));
        Some(end.saturating_sub(*boot.stages.get(&from)?))
    }

    fn is_between(&self, node: NodeId, [from, to]: [Stage; 2], budget: Duration) -> Judgement {
        let has = |stage| {
            self.timeline
                .live_boot(node)
                .is_some_and(|it| it.stages.contains_key(&stage))
        };
        if let Some(skipped) = [from, to]
            .into_iter()
            .find(|it| self.timeline.is_past(node, *it) && !has(*it))
        {
            return wrong(format!(
                "{node} has no time for {skipped}, which this boot did not need"
            ));
        }
        let time = self.time_between(node, [from, to]);
        let (seconds, allowed) = (time.unwrap_or_default().as_secs_f64(), budget.as_secs_f64());
        let why = match time {
            Some(time) if has(to) && time <= budget => return Some(Ok(())),
            Some(_) if has(to) => {
                return wrong(format!(
                    "{node} took {seconds:.3} s from {from} to {to}, and may take {allowed} s"
                ));
            }
            _ if self.is_conclusive(node) => return wrong(self.position(node)),
            Some(time) if time > budget => {
                format!("{seconds:.1} s after {from}, {}", self.position(node))
            }
            None if self.time_is_up(node) => format!("{from} never came: {}", self.position(node)),
            _ => return None,
        };
        Some(Err(Miss {
            why,
            is_only_slow: self.is_advancing(node),
        }))
    }
}
