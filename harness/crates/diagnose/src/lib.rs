//! Says why a node is stuck. It is blind: it reads the timeline, and never a scenario or a fault.
//!
//! Each rule proves one cause or says nothing. The first that speaks has the root.

mod access;
mod clock;
mod control_plane;
mod endpoint;
mod helm;
mod image;
mod kubelet;
mod machine;
mod pool;
mod replay;
#[cfg(test)]
mod tests;
mod token;
mod token_job;
mod unknown;

use std::time::Duration;

use muster_core::{
    BootRecord, Cause, Cluster, Finding, Lapse, LogError, NodeId, Seen, Stage, Timeline,
    join_checks::JoinChecks,
};

pub use replay::replay;

const QUOTED_CHARS: usize = 400;

const RULES: [fn(&Case) -> Option<Explanation>; 22] = [
    machine::kernel_panic,
    machine::failing_disk,
    machine::disk,
    machine::memory,
    clock::unsynchronised,
    kubelet::refuses_to_start,
    image::not_pulled,
    control_plane::etcd,
    control_plane::static_pods,
    control_plane::vip,
    control_plane::broken_for_all,
    clock::skewed,
    endpoint::unreached,
    access::expired,
    access::mismatched,
    access::forbidden,
    control_plane::controller_manager,
    kubelet::no_network,
    token::missing,
    endpoint::cut_off,
    helm::pre_hook,
    pool::backoff,
];

/// What is older than these confirms nothing, as the world may have changed since.
#[derive(Clone, Copy, Default)]
pub struct Since {
    /// When the latest change began. It bounds evidence that comes only once.
    pub change: Duration,
    /// When the wait began. It bounds evidence that repeats.
    pub wait: Duration,
}

/// A node that is stuck.
struct Case<'a> {
    timeline: &'a Timeline,
    node: NodeId,
    stage: Stage,
    /// `None` while it has no machine.
    boot: Option<&'a BootRecord>,
    since: Since,
}

struct Explanation {
    cause: Cause,
    /// From the symptom to the root, each line with its source.
    evidence: Vec<String>,
    remedy: String,
    /// Waiting longer cannot help.
    conclusive: bool,
}

/// `None` for a node that is ready, or waits for its turn to boot.
pub fn diagnose(timeline: &Timeline, node: NodeId) -> Option<Finding> {
    let case = Case::of(timeline, node, Since::default())?;
    let mut explanation = case.explain().unwrap_or_else(|| unknown::describe(&case));
    if let Some(lapse) = timeline.lapse(node) {
        (explanation.evidence).insert(0, format!("timeline: {node} {lapse}"));
    }
    explanation
        .evidence
        .extend(pool::stopped_remediation(&case));
    Some(Finding {
        node: case.name(),
        stage: case.stage,
        cause: explanation.cause,
        evidence: explanation.evidence,
        remedy: explanation.remedy,
    })
}

/// Whether the node has a known cause that more waiting cannot remove.
pub fn is_conclusive(timeline: &Timeline, node: NodeId, since: Since) -> bool {
    let explanation = Case::of(timeline, node, since).and_then(|case| case.explain());
    explanation.is_some_and(|explanation| explanation.conclusive)
}

impl<'a> Case<'a> {
    fn of(timeline: &'a Timeline, node: NodeId, since: Since) -> Option<Case<'a>> {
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

    fn explain(&self) -> Option<Explanation> {
        // A restored node has no boot to go by, and old errors did not stop a machine that was ready.
        let is_halted = matches!(
            self.timeline.lapse(self.node),
            Some(Lapse::Off | Lapse::Paused)
        );
        if self.timeline.is_restored(self.node)
            || (is_halted && self.timeline.is_past(self.node, Stage::Ready))
        {
            return machine::kernel_panic(self);
        }
        RULES.iter().find_map(|rule| rule(self))
    }

    fn name(&self) -> String {
        (self.timeline.external_name.clone()).unwrap_or_else(|| self.node.to_string())
    }

    /// The one that the node joins, as evidence names its source.
    fn cluster(&self) -> Option<String> {
        Some(match self.timeline.external_name {
            Some(_) => "cluster".to_owned(),
            None => format!("{} cluster", self.boot?.cluster),
        })
    }

    fn join_checks(&self) -> Option<&'a Seen<JoinChecks>> {
        self.boot?.join_checks.as_ref()
    }

    /// Whether Helm or a Job is still at work on the cluster that the node joins.
    fn may_be_fixed(&self) -> bool {
        let is_tenant = self
            .boot
            .is_some_and(|boot| boot.cluster == Cluster::Tenant);
        let timeline = self.timeline;
        token::has_other_writer(timeline)
            || (is_tenant && (timeline.active_jobs > 0 || token::is_on_its_way(timeline)))
    }

    /// The latest first.
    fn log_errors(&self) -> impl Iterator<Item = &'a LogError> {
        let has_machine = self.boot.is_some();
        (self.timeline.log_errors(self.node)).filter(move |_| has_machine)
    }

    /// Those that went on after the node last reached a stage. The early stages overlap, so while
    /// the kubelet has yet to start that is all of them.
    fn lasting_log_errors(&self) -> impl Iterator<Item = &'a LogError> {
        let boot = self.boot.filter(|_| self.stage > Stage::KubeletStarted);
        let since = boot.map(BootRecord::last_advance).unwrap_or_default();
        self.log_errors().filter(move |it| it.seen.last >= since)
    }

    /// Outside a lab only the order of lines is known, so there it has to have come three times.
    fn has_lasted(&self, log_error: &LogError, time: Duration) -> bool {
        match self.timeline.external_name {
            Some(_) => log_error.seen.count >= 3,
            None => log_error.seen.last - log_error.seen.first >= time,
        }
    }

    /// The shortest that holds the phrase.
    fn log_error(&self, phrase: &str) -> Option<&'a LogError> {
        let fitting = self.log_errors().filter(|it| it.text.contains(phrase));
        fitting.min_by_key(|it| it.text.len())
    }
}

fn quote(log_error: &LogError) -> String {
    format!("{}: {}", log_error.log, shorten(&log_error.text))
}

/// Keeps both ends, as an error in Go names its root last.
fn shorten(text: &str) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= QUOTED_CHARS {
        return text.to_owned();
    }
    let (head, tail) = (
        &chars[..QUOTED_CHARS / 2],
        &chars[chars.len() - QUOTED_CHARS / 2..],
    );
    format!("{} … {}", String::from_iter(head), String::from_iter(tail))
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names
        .into_iter()
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}
