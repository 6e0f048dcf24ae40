//! Holds a timeline against an expectation about nodes.

use std::time::Duration;

use crate::{
    diagnose::{Diagnosis, diagnose},
    observe::Timeline,
    terms::{Cause, Finding, NodeId, Stage},
};

/// The findings that bear the expectation out, or why it failed.
pub type Judgement = Result<Vec<Finding>, String>;

/// The state of a wait that began at `since`.
pub struct Wait<'a> {
    pub timeline: &'a Timeline,
    pub since: Duration,
    pub within: Duration,
    pub now: Duration,
}

impl<'a> Wait<'a> {
    pub fn new(timeline: &'a Timeline, since: Duration, within: Duration, now: Duration) -> Self {
        Wait {
            timeline,
            since,
            within,
            now,
        }
    }

    /// `None` while more waiting could change the answer.
    pub fn reach(&self, nodes: &[NodeId], stage: Stage) -> Option<Judgement> {
        let behind: Vec<_> = nodes
            .iter()
            .copied()
            .filter(|node| !self.timeline.is_past(*node, stage))
            .collect();
        if behind.is_empty() {
            return Some(Ok(Vec::new()));
        }
        let hopeless = behind.iter().find(|node| {
            self.diagnose(**node)
                .is_some_and(|diagnosis| diagnosis.conclusive)
        });
        match hopeless {
            Some(node) => Some(Err(self.position(*node))),
            None => (behind.iter().find(|node| self.time_is_up(**node)))
                .map(|late| Err(format!("time is up, and {}", self.position(*late)))),
        }
    }

    /// `None` while more waiting could change the answer.
    pub fn stuck(&self, nodes: &[NodeId], stage: Stage, cause: Option<Cause>) -> Option<Judgement> {
        let mut findings = Vec::new();
        for node in nodes {
            if self.timeline.is_queued(*node) {
                continue;
            }
            let Some(Diagnosis {
                finding,
                conclusive,
            }) = self
                .diagnose(*node)
                .filter(|found| found.finding.stage <= stage)
            else {
                return Some(Err(format!("{node} got past {stage}")));
            };
            if !conclusive && !self.time_is_up(*node) {
                continue;
            }
            if finding.stage != stage || cause.is_some_and(|cause| cause != finding.cause) {
                return Some(Err(self.position(*node)));
            }
            findings.push(finding);
        }
        (findings.len() == nodes.len()).then_some(Ok(findings))
    }

    /// How long it can be before some node's time is up.
    pub fn until_next_deadline(&self) -> Duration {
        let deadlines = self.timeline.nodes.keys().map(|node| self.deadline(*node));
        let ahead = (deadlines.flatten().chain([self.since + self.within]))
            .filter_map(|deadline| deadline.checked_sub(self.now));
        ahead.min().unwrap_or(self.within)
    }

    /// Waiting for a turn to boot is the host's doing, so a node's time runs from its turn.
    fn deadline(&self, node: NodeId) -> Option<Duration> {
        let turn = self.timeline.turns.get(&node).copied().unwrap_or_default();
        (!self.timeline.is_queued(node)).then(|| self.since.max(turn) + self.within)
    }

    fn time_is_up(&self, node: NodeId) -> bool {
        self.deadline(node).is_some_and(|end| end <= self.now)
    }

    fn diagnose(&self, node: NodeId) -> Option<Diagnosis> {
        diagnose(self.timeline, node, self.since)
    }

    fn position(&self, node: NodeId) -> String {
        let Some(Finding { stage, cause, .. }) =
            self.diagnose(node).map(|diagnosis| diagnosis.finding)
        else {
            return format!("{node} has not been powered on");
        };
        let reached = self
            .timeline
            .boot(node)
            .and_then(|boot| boot.stages.keys().rfind(|reached| **reached < stage));
        let reached = reached.map_or("has reached no stage".to_owned(), |reached| {
            format!("got to {reached}")
        });
        format!("{node} {reached} and is stuck at {stage} (cause: {cause})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        observe::{Event, power_on},
        terms::Cluster,
    };

    const NODE: NodeId = NodeId::worker(1);

    fn stuck_at(stage: Stage, refusals: u64) -> Timeline {
        let (node, cluster) = (NODE, Cluster::Tenant);
        let mut events = vec![
            Event::Tokens {
                cluster,
                ids: [].into(),
            },
            power_on(),
        ];
        events.extend(
            Stage::ALL
                .into_iter()
                .filter(|s| *s < stage)
                .map(|s| Event::reached(node, s)),
        );
        events.extend((0..refusals).map(|_| Event::Refused {
            node,
            cluster,
            request: "get /".into(),
        }));
        let mut timeline = Timeline::default();
        for (event, at) in events.iter().zip(1..) {
            timeline.add(Duration::from_secs(at), event);
        }
        timeline
    }

    fn wait(timeline: &Timeline, time_is_up: bool) -> Wait<'_> {
        Wait {
            timeline,
            since: Duration::ZERO,
            within: Duration::from_secs(60),
            now: Duration::from_secs(if time_is_up { 60 } else { 59 }),
        }
    }

    #[test]
    fn reach_waits_for_the_clock_unless_the_cause_is_certain() {
        let slow = stuck_at(Stage::TimeSynced, 0);
        assert_eq!(
            wait(&slow, false).reach(&[NODE], Stage::Booted),
            Some(Ok(vec![]))
        );
        assert_eq!(wait(&slow, false).reach(&[NODE], Stage::Ready), None);
        let late = wait(&slow, true)
            .reach(&[NODE], Stage::Ready)
            .unwrap()
            .unwrap_err();
        assert!(
            late.contains("got to storage-ready and is stuck at time-synced"),
            "{late}"
        );
        let refused = stuck_at(Stage::Authenticated, 2);
        let early = wait(&refused, false)
            .reach(&[NODE], Stage::Ready)
            .unwrap()
            .unwrap_err();
        assert!(early.contains("bootstrap-token-missing"), "{early}");
    }

    #[test]
    fn a_node_that_waited_for_its_turn_gets_its_whole_time_and_no_more() {
        let (node, seconds) = (NODE, Duration::from_secs);
        let mut timeline = stuck_at(Stage::Authenticated, 2);
        let verdicts = |timeline: &Timeline, now| {
            let wait = Wait {
                now: seconds(now),
                ..wait(timeline, false)
            };
            let stuck = wait.stuck(&[node], Stage::Booted, None);
            [stuck, wait.reach(&[node], Stage::Booted)].map(|it| Some(it?.is_ok()))
        };
        timeline.add(seconds(20), &Event::Queued { node });
        assert_eq!(verdicts(&timeline, 500), [None, None]);
        timeline.add(seconds(500), &power_on());
        assert_eq!(verdicts(&timeline, 559), [None, None]);
        assert_eq!(verdicts(&timeline, 560), [Some(true), Some(false)]);
    }

    #[test]
    fn stuck_needs_the_right_stage_and_the_right_cause() {
        let passes = |timeline: &Timeline, time_is_up, cause| {
            wait(timeline, time_is_up)
                .stuck(&[NODE], Stage::Authenticated, cause)
                .map(|verdict| verdict.is_ok())
        };
        let missing = Some(Cause::BootstrapTokenMissing);
        assert_eq!(
            passes(&stuck_at(Stage::Authenticated, 2), false, missing),
            Some(true)
        );
        assert_eq!(
            passes(
                &stuck_at(Stage::Authenticated, 2),
                false,
                Some(Cause::KernelPanic)
            ),
            Some(false)
        );
        assert_eq!(
            passes(&stuck_at(Stage::Authenticated, 0), false, None),
            None
        );
        assert_eq!(
            passes(&stuck_at(Stage::Authenticated, 0), true, None),
            Some(true)
        );
        assert_eq!(
            passes(&stuck_at(Stage::Authenticated, 0), true, missing),
            Some(false)
        );
        assert_eq!(
            passes(&stuck_at(Stage::TimeSynced, 0), true, None),
            Some(false)
        );
        assert_eq!(
            passes(&stuck_at(Stage::CsrIssued, 0), false, None),
            Some(false)
        );
    }
}
