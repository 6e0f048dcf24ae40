//! What the rules are given, and what they answer.

use std::time::Duration;

use muster_core::{
    BootRecord, Cause, Cluster, Finding, LogError, NodeId, Occurrences, Seen, Stage, Timeline,
    fact::{Facts, KnownError},
    join_checks::JoinChecks,
};

use crate::{
    evidence::{Evidence, Source},
    remedy::{Remedy, Shell},
    signatures,
};

/// What is older than these confirms nothing, as the world may have changed since.
#[derive(Clone, Copy, Default)]
pub struct Since {
    /// When the latest change began. It bounds evidence that comes only once.
    pub change: Duration,
    /// When the wait began. It bounds evidence that repeats.
    pub wait: Duration,
}

/// A lab's node that is stuck.
pub struct Case<'a> {
    pub timeline: &'a Timeline,
    pub node: NodeId,
    pub stage: Stage,
    /// `None` while it has no machine.
    pub boot: Option<&'a BootRecord>,
    pub since: Since,
}

/// A stuck node as its cluster sees it, in a lab or outside one.
pub struct Join<'a> {
    /// Outside a lab, it has only the cluster's tokens and what is to deliver them.
    pub timeline: &'a Timeline,
    pub name: String,
    pub stage: Stage,
    pub cluster: Cluster,
    /// Empty if it is not known.
    pub token_id: &'a str,
    pub checks: Option<&'a JoinChecks>,
    /// What only a lab sees: the node's boot, the audit log, and how things change.
    pub lab: Option<&'a Case<'a>>,
}

pub struct Explanation {
    pub cause: Cause,
    /// From the symptom to the root.
    pub evidence: Vec<Evidence>,
    pub remedy: Remedy,
    /// Waiting longer cannot help.
    pub conclusive: bool,
}

pub fn facts_of(error: &LogError) -> &Facts {
    error.facts.get_or_init(|| signatures::facts(&error.text))
}

pub fn known_error_of(error: &LogError) -> Option<KnownError> {
    facts_of(error).known_error
}

impl<'a> Case<'a> {
    /// `None` for a node that is ready, or waits for its turn to boot.
    pub fn of(timeline: &'a Timeline, node: NodeId, since: Since) -> Option<Case<'a>> {
        let (boot, stage) = (timeline.live_boot(node), timeline.held_at(node)?);
        let is_known = !timeline.is_restored(node) || timeline.lapse(node).is_some();
        (!timeline.is_queued(node) && is_known).then_some(Case {
            timeline,
            node,
            stage,
            boot,
            since,
        })
    }

    pub fn join(&self) -> Option<Join<'_>> {
        let boot = self.boot?;
        Some(Join {
            timeline: self.timeline,
            name: self.node.to_string(),
            stage: self.stage,
            cluster: boot.cluster,
            token_id: &boot.token_id,
            checks: self.join_checks().map(|it| &it.state),
            lab: Some(self),
        })
    }

    /// The one that the node joins.
    pub fn cluster(&self) -> Option<Source> {
        Some(Source::Cluster(Some(self.boot?.cluster)))
    }

    pub fn join_checks(&self) -> Option<&'a Seen<JoinChecks>> {
        self.boot?.join_checks.as_ref()
    }

    /// The latest first.
    pub fn log_errors(&self) -> impl Iterator<Item = &'a LogError> + use<'a> {
        let has_machine = self.boot.is_some();
        (self.timeline.log_errors(self.node)).filter(move |_| has_machine)
    }

    /// Those that went on after the node last reached a stage. The early stages overlap, so while
    /// the kubelet has yet to start that is all of them.
    pub fn lasting_log_errors(&self) -> impl Iterator<Item = &'a LogError> + use<'a> {
        let boot = self.boot.filter(|_| self.stage > Stage::KubeletStarted);
        let since = boot.map(BootRecord::last_advance).unwrap_or_default();
        self.log_errors().filter(move |it| it.seen.last >= since)
    }

    /// The shortest that holds the phrase.
    pub fn log_error(&self, phrase: &str) -> Option<&'a LogError> {
        let fitting = self.log_errors().filter(|it| it.text.contains(phrase));
        fitting.min_by_key(|it| it.text.len())
    }
}

/// Whether a signature takes the error for this cause, and it has lasted as long as that asks.
pub fn shows(error: &LogError, cause: Cause) -> bool {
    known_error_of(error).is_some_and(|it| {
        let lasted = error.seen.last - error.seen.first;
        it.cause == cause && lasted >= it.patience.unwrap_or_default()
    })
}

impl Join<'_> {
    pub fn source(&self) -> Source {
        Source::Cluster(self.lab.map(|_| self.cluster))
    }

    /// When the API server answered the node with 401.
    pub fn refusals(&self) -> Option<Occurrences> {
        Some(self.lab?.boot?.refused.as_ref()?.1)
    }

    /// Whether the cluster has given the same answers twice since the wait began.
    pub fn is_checked_afresh(&self) -> bool {
        let is_fresh = |case: &Case| Some(case.join_checks()?.when.twice_after(case.since.wait));
        self.lab.and_then(is_fresh) == Some(true)
    }

    pub fn since(&self) -> Since {
        self.lab.map(|case| case.since).unwrap_or_default()
    }
}

impl Explanation {
    /// With the cause's own remedy.
    pub fn of(cause: Cause, evidence: Vec<Evidence>, conclusive: bool) -> Explanation {
        Explanation {
            cause,
            evidence,
            remedy: cause.remedy().into(),
            conclusive,
        }
    }

    pub fn into_finding(self, node: String, stage: Stage, shell: Shell) -> Finding {
        Finding {
            node,
            stage,
            cause: self.cause,
            evidence: self.evidence.iter().map(Evidence::to_string).collect(),
            remedy: self.remedy.words(shell),
        }
    }
}
