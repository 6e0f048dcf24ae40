//! Holds a timeline against an expectation.

mod between;
mod objects;
mod present;

use std::time::Duration;

use muster_core::{Cause, Finding, NodeId, Stage, Timeline};
use muster_diagnose::{Since, diagnose, is_conclusive};
use muster_scenario::Stuck;
pub use objects::objects;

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
    pub timeline: &'a Timeline,
    pub since: Since,
    /// A node counts as alive only if it was heard from after this.
    pub settled: Option<Duration>,
    pub within: Duration,
    pub now: Duration,
}

impl Wait<'_> {
    pub fn reach(&self, nodes: &[NodeId], stage: Stage) -> Judgement {
        let behind = nodes
            .iter()
            .copied()
            .filter(|node| !self.timeline.stands_at(*node, stage));
        let behind: Vec<_> = behind.collect();
        if behind.is_empty() && stage < Stage::Registered {
            return Some(Ok(()));
        }
        if behind.is_empty() {
            return self.once_confirmed(nodes);
        }
        if let Some(node) = behind.iter().find(|node| self.is_conclusive(**node)) {
            return wrong(self.position(*node));
        }
        let late = behind.iter().find(|node| self.time_is_up(**node))?;
        Some(Err(Miss {
            why: self.overdue(self.position(*late)),
            is_only_slow: behind.iter().all(|node| self.is_advancing(*node)),
        }))
    }

    pub fn stuck(&self, expected: &Stuck) -> Judgement {
        all_of(&expected.nodes, |node| self.is_stuck(node, expected))
    }

    /// For nodes that were found stuck. Their evidence may come and go, so only the stage counts.
    pub fn still_stuck(&self, expected: &Stuck) -> Judgement {
        let has_moved = |node: &&NodeId| self.timeline.held_at(**node) != Some(expected.stage);
        match expected.nodes.iter().find(has_moved) {
            Some(node) => wrong(format!("{node} was no longer stuck at {}", expected.stage)),
            None => Some(Ok(())),
        }
    }

    /// How long it can be before some node's time is up.
    pub fn until_next_deadline(&self) -> Duration {
        let deadlines = self.timeline.nodes.keys().map(|node| self.deadline(*node));
        let ahead = (deadlines.flatten().chain([self.since.wait + self.within]))
            .chain(self.settled)
            .filter_map(|deadline| deadline.checked_sub(self.now));
        ahead.min().unwrap_or(self.within)
    }

    /// This can outlast `within`, which may be shorter than the time between two heartbeats. It
    /// ends all the same, as a node that sends none falls silent.
    fn once_confirmed(&self, nodes: &[NodeId]) -> Judgement {
        (nodes.iter().all(|node| self.is_confirmed(*node))).then_some(Ok(()))
    }

    fn is_confirmed(&self, node: NodeId) -> bool {
        self.timeline.last_heard(node) >= self.settled
    }

    fn was_ready_before_change(&self, node: NodeId) -> bool {
        let since = self.settled.unwrap_or_default().max(self.since.wait);
        let boot = self.timeline.boot(node);
        self.timeline.is_past(node, Stage::Ready)
            && boot.is_none_or(|it| it.last_advance() <= since)
    }

    fn is_stuck(&self, node: NodeId, expected: &Stuck) -> Judgement {
        let (timeline, stage) = (self.timeline, expected.stage);
        let time_is_up = self.time_is_up(node);
        let may_lapse = stage == Stage::Ready && self.was_ready_before_change(node);
        if may_lapse && timeline.held_at(node).is_none() {
            if !time_is_up || !self.is_confirmed(node) {
                return None;
            }
            return wrong(format!("time is up, and {node} is still ready"));
        }
        if timeline.held_at(node).is_none_or(|at| at > stage) {
            return wrong(format!("{node} got past {stage}"));
        }
        let has_lapsed = may_lapse && expected.cause.is_none();
        if !time_is_up && !has_lapsed && !self.is_conclusive(node) {
            return None;
        }
        let finding = diagnose(timeline, node)?;
        if finding.stage != stage
            || expected
                .cause
                .is_some_and(|cause| !finding.cause.meets(cause))
        {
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

    /// While an outcome has to hold there is no time to wait, and so none that could be up.
    fn overdue(&self, why: String) -> String {
        if self.within.is_zero() {
            why
        } else {
            format!("time is up, and {why}")
        }
    }

    fn time_is_up(&self, node: NodeId) -> bool {
        self.deadline(node).is_some_and(|end| end <= self.now)
    }

    fn is_conclusive(&self, node: NodeId) -> bool {
        // A fast node fails twice before the news of a change has arrived.
        let wait = self.since.wait.max(self.settled.unwrap_or_default());
        is_conclusive(self.timeline, node, Since { wait, ..self.since })
    }

    /// It reached a stage in the later half of the wait, and nothing is seen to turn it back.
    pub fn is_advancing(&self, node: NodeId) -> bool {
        let Some(boot) = self.timeline.live_boot(node) else {
            return self.timeline.is_queued(node);
        };
        let is_refused =
            boot.refused.is_some() && !self.timeline.is_past(node, Stage::Authenticated);
        let is_recent =
            self.now.saturating_sub(boot.last_advance()) <= A_STAGE.max(self.within / 2);
        let has_cause = diagnose(self.timeline, node).is_some_and(|it| it.cause != Cause::Unknown);
        let has_lapsed = self.timeline.lapse(node).is_some();
        is_recent && !is_refused && !has_cause && !has_lapsed && boot.restarts == 0
    }

    fn position(&self, node: NodeId) -> String {
        let Some(Finding { stage, cause, .. }) = diagnose(self.timeline, node) else {
            return format!("{node} has not been powered on");
        };
        if let Some(lapse) = self.timeline.lapse(node) {
            return match cause {
                Cause::Unknown => format!("{node} {lapse}"),
                _ => format!("{node} {lapse} and is stuck at {stage} (cause: {cause})"),
            };
        }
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

/// The first miss, or a pass once every node has passed.
fn all_of(nodes: &[NodeId], judge: impl Fn(NodeId) -> Judgement) -> Judgement {
    let mut all_hold = true;
    for node in nodes {
        match judge(*node) {
            Some(Err(miss)) => return Some(Err(miss)),
            verdict => all_hold &= verdict.is_some(),
        }
    }
    all_hold.then_some(Ok(()))
}

fn wrong(why: String) -> Judgement {
    Some(Err(Miss {
        why,
        is_only_slow: false,
    }))
}

#[cfg(test)]
mod tests;
