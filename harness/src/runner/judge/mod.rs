//! Holds a timeline against an expectation.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    diagnose::{Since, diagnose, is_conclusive},
    observe::Timeline,
    scenario::{PoolCount, Stuck},
    terms::{Cause, Finding, NodeId, Stage},
};

/// No stage of a healthy join is much shorter on a slow host.
const A_STAGE: Duration = Duration::from_secs(15);

/// Why an expectation failed.
#[derive(Debug, PartialEq)]
pub struct Miss {
    pub why: String,
    /// Time ran out on nodes that were still advancing, with no known cause.
    pub is_only_slow: bool,
}

/// `None` while more waiting could change the answer.
pub type Judgement = Option<Result<(), Miss>>;

/// The state of a wait.
pub struct Wait<'a> {
    timeline: &'a Timeline,
    since: Since,
    within: Duration,
    now: Duration,
}

impl<'a> Wait<'a> {
    pub fn new(timeline: &'a Timeline, since: Since, within: Duration, now: Duration) -> Self {
        Wait {
            timeline,
            since,
            within,
            now,
        }
    }

    pub fn reach(&self, nodes: &[NodeId], stage: Stage) -> Judgement {
        let behind = nodes
            .iter()
            .copied()
            .filter(|node| !self.timeline.is_past(*node, stage));
        let behind = Vec::from_iter(behind);
        if behind.is_empty() {
            return Some(Ok(()));
        }
        if let Some(node) = behind.iter().find(|node| self.is_conclusive(**node)) {
            return wrong(self.position(*node));
        }
        let late = behind.iter().find(|node| self.time_is_up(**node))?;
        Some(Err(Miss {
            why: format!("time is up, and {}", self.position(*late)),
            is_only_slow: behind.iter().all(|node| self.is_advancing(*node)),
        }))
    }

    pub fn stuck(&self, expected: &Stuck) -> Judgement {
        let mut all_hold = true;
        for node in &expected.nodes {
            match self.is_stuck(*node, expected) {
                Some(Err(miss)) => return Some(Err(miss)),
                verdict => all_hold &= verdict.is_some(),
            }
        }
        all_hold.then_some(Ok(()))
    }

    pub fn pool(&self, expected: &BTreeMap<PoolCount, u8>) -> Judgement {
        let now = |count| {
            let pool = self.timeline.pool.as_ref()?;
            Some(match count {
                PoolCount::Replicas => pool.replicas,
                PoolCount::Ready => pool.ready,
                PoolCount::Overdue => pool.overdue,
                PoolCount::Replaced => pool.replaced,
            })
        };
        if expected
            .iter()
            .all(|(count, n)| now(*count) == Some((*n).into()))
        {
            return Some(Ok(()));
        }
        (self.now >= self.since.wait + self.within).then_some(())?;
        let counts = PoolCount::ALL.map(|count| Some(format!("{} {count}", now(count)?)));
        wrong(match Option::<Vec<_>>::from_iter(counts) {
            Some(counts) => format!("time is up, and the pool is at {}", counts.join(", ")),
            None => "time is up, and there is no pool".to_owned(),
        })
    }

    /// How long it can be before some node's time is up.
    pub fn until_next_deadline(&self) -> Duration {
        let deadlines = self.timeline.nodes.keys().map(|node| self.deadline(*node));
        let ahead = (deadlines.flatten().chain([self.since.wait + self.within]))
            .filter_map(|deadline| deadline.checked_sub(self.now));
        ahead.min().unwrap_or(self.within)
    }

    fn is_stuck(&self, node: NodeId, expected: &Stuck) -> Judgement {
        let (timeline, stage) = (self.timeline, expected.stage);
        if timeline.held_at(node).is_none_or(|at| at > stage) {
            return wrong(format!("{node} got past {stage}"));
        }
        let time_is_up = self.time_is_up(node);
        (time_is_up || self.is_conclusive(node)).then_some(())?;
        let finding = diagnose(timeline, node)?;
        if finding.stage != stage || expected.cause.is_some_and(|cause| cause != finding.cause) {
            let is_only_slow = self.is_advancing(node);
            return Some(Err(Miss {
                why: self.position(node),
                is_only_slow,
            }));
        }
        let is_shown =
            |phrase: &&String| finding.evidence.iter().any(|line| line.contains(*phrase));
        match expected.shows.iter().find(|phrase| !is_shown(phrase)) {
            None => Some(Ok(())),
            Some(phrase) if time_is_up => {
                wrong(format!("the evidence for {node} does not show `{phrase}`"))
            }
            Some(_) => None,
        }
    }

    /// Waiting for a turn to boot is the host's doing, so a node's time runs from its turn. Only
    /// the first counts, or a pool that keeps replacing it would put the end off for ever.
    fn deadline(&self, node: NodeId) -> Option<Duration> {
        let mut turns = self.timeline.turns.get(&node).into_iter().flatten();
        let start = turns.find(|turn| **turn > self.since.wait).copied();
        let start = start.or((!self.timeline.is_queued(node)).then_some(self.since.wait))?;
        Some(start + self.within)
    }

    fn time_is_up(&self, node: NodeId) -> bool {
        self.deadline(node).is_some_and(|end| end <= self.now)
    }

    fn is_conclusive(&self, node: NodeId) -> bool {
        is_conclusive(self.timeline, node, self.since)
    }

    /// It reached a stage in the later half of the wait, and nothing is seen to turn it back.
    fn is_advancing(&self, node: NodeId) -> bool {
        let Some(boot) = self.timeline.live_boot(node) else {
            return self.timeline.is_queued(node);
        };
        let is_refused =
            boot.refused.is_some() && !self.timeline.is_past(node, Stage::Authenticated);
        let is_recent =
            self.now.saturating_sub(boot.last_advance()) <= A_STAGE.max(self.within / 2);
        let has_cause = diagnose(self.timeline, node).is_some_and(|it| it.cause != Cause::Unknown);
        is_recent && !is_refused && !has_cause && boot.restarts == 0
    }

    fn position(&self, node: NodeId) -> String {
        let Some(Finding { stage, cause, .. }) = diagnose(self.timeline, node) else {
            return format!("{node} has not been powered on");
        };
        let reached = match self.timeline.live_boot(node) {
            None => "has no machine".to_owned(),
            Some(boot) => match boot.stages.keys().rfind(|reached| **reached < stage) {
                None => "has reached no stage".to_owned(),
                Some(reached) => format!("got to {reached}"),
            },
        };
        format!("{node} {reached} and is stuck at {stage} (cause: {cause})")
    }
}

fn wrong(why: String) -> Judgement {
    Some(Err(Miss {
        why,
        is_only_slow: false,
    }))
}

#[cfg(test)]
mod tests;
