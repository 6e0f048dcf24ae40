//! Diagnoses nodes that muster did not boot. Nothing watched them, so each one's stage has to be
//! worked out from its logs and from one look at its cluster.

mod history;
mod log_analysis;
mod logs;
mod moment;
mod object_state;
mod outage;
mod pools;
mod releases;
mod subject;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use muster_core::{
    Finding, Stage, Timeline, Undecided,
    survey::{ClusterSnapshot, NodeState},
};

use history::History;
pub use logs::Logs;
use object_state::ObjectState;
use subject::Subject;

const NEWCOMER: &str = "any new node";

#[derive(Default)]
pub struct Diagnosis {
    /// Those that share a cause are next to each other.
    pub findings: Vec<Finding>,
    pub undecided: Vec<Undecided>,
    /// Nodes that are not Ready, and are not taken to be stuck.
    pub passed_over: BTreeMap<PassedOver, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PassedOver {
    JustBooted,
    /// Its Node or its CSR has only just come to stand so.
    JustChanged,
    Leaving,
}

/// `nameless` is what to call a node whose logs do not name it.
pub fn diagnose_outside(survey: &ClusterSnapshot, logs: Logs, nameless: &str) -> Diagnosis {
    let worker = survey.worker.as_ref();
    let worker_name = worker.and_then(|it| it.name.as_deref());
    let mut histories = logs.into_nodes(&survey.names, worker_name.unwrap_or(nameless));
    // Logs that come with a configuration are of its node, whatever they call it.
    let is_asked = |name: &String| {
        survey
            .nodes
            .get(name)
            .is_some_and(|it| it.machine.is_some())
    };
    if let Some(name) =
        worker_name.filter(|_| histories.len() == 1 && !histories.keys().any(is_asked))
    {
        histories = histories
            .into_values()
            .map(|it| (name.to_owned(), it))
            .collect();
    }
    let mut timeline = Timeline::default();
    for event in &survey.events {
        timeline.add(Duration::ZERO, event);
    }

    // With a configuration, the question is about its node.
    let listed = survey.nodes.iter().filter(|(name, it)| {
        worker.is_none() || it.machine.is_some() || Some(name.as_str()) == worker_name
    });
    let names: BTreeSet<_> = histories
        .keys()
        .chain(listed.map(|(name, _)| name))
        .collect();
    let (no_state, no_history) = (NodeState::default(), History::default());
    let mut diagnosis = Diagnosis::default();
    for name in &names {
        // A pool's workers share one configuration, which then has no host name.
        let configured = worker.filter(|_| worker_name.is_none_or(|it| it == *name));
        let state = survey.nodes.get(*name).unwrap_or(&no_state);
        let history = histories.get(*name).unwrap_or(&no_history);
        let subject = Subject::new(
            name,
            survey,
            state,
            history,
            configured.map(|it| &it.credentials),
        );
        diagnosis.add(
            &subject,
            &timeline,
            histories.contains_key(*name) || state.machine.is_some(),
        );
    }

    // A node that is only supposed adds nothing to a real one with the same trouble.
    let unseen = worker
        .filter(|_| worker_name.map_or(names.is_empty(), |it| !names.contains(&it.to_owned())));
    let unseen = unseen.map(|it| {
        (
            worker_name.unwrap_or(nameless),
            Some(&it.credentials),
            &[][..],
        )
    });
    let newcomer = (NEWCOMER, survey.newcomer.as_ref(), &survey.outages[..]);
    for (name, credentials, outages) in unseen.into_iter().chain([newcomer]) {
        let subject = Subject::new(name, survey, &no_state, &no_history, credentials);
        let outages = outages
            .iter()
            .flat_map(|it| outage::stops(it.program))
            .copied();
        if let Some(stage) = outages.chain(subject.turned_away_at()).min() {
            let finding = subject.finding(stage, &timeline);
            if !diagnosis
                .findings
                .iter()
                .any(|it| kind(it) == kind(&finding))
            {
                diagnosis.findings.push(finding);
            }
        }
    }
    (diagnosis.findings).extend(
        survey
            .releases
            .iter()
            .filter_map(|(name, it)| releases::finding(name, it)),
    );
    (diagnosis.findings).extend(survey.pools.iter().filter_map(pools::finding));
    if diagnosis.findings.is_empty() && diagnosis.undecided.is_empty() {
        (diagnosis.undecided).extend(survey.pools.iter().filter_map(pools::undecided));
    }
    diagnosis.findings.sort_by(|a, b| kind(a).cmp(&kind(b)));
    diagnosis
}

impl Diagnosis {
    /// `was_asked_about` tells a node whose logs were given from one that a cluster only lists.
    fn add(&mut self, subject: &Subject, timeline: &Timeline, was_asked_about: bool) {
        if let Some(stage) = subject.held_at().or_else(|| subject.turned_away_at()) {
            return self.findings.push(subject.finding(stage, timeline));
        }
        let reason = match subject.objects() {
            _ if subject.has_just_booted() => Some(PassedOver::JustBooted),
            ObjectState::Leaving => Some(PassedOver::Leaving),
            objects => objects
                .needs()
                .filter(|(_, is_late)| !is_late)
                .map(|_| PassedOver::JustChanged),
        };
        if let Some(reason) = reason {
            self.passed_over
                .entry(reason)
                .or_default()
                .push(subject.name.clone());
        }
        let needs = subject
            .needs()
            .filter(|stage| was_asked_about && *stage < Stage::Ready);
        self.undecided
            .extend(needs.map(|stage| subject.undecided(stage)));
    }
}

impl PassedOver {
    pub fn why(self) -> String {
        match self {
            PassedOver::JustBooted => format!(
                "booted under {} s ago, so may be on the way",
                subject::BOOT_PATIENCE.as_secs()
            ),
            PassedOver::JustChanged => format!(
                "changed under {} s ago, so may be on the way",
                object_state::PATIENCE.as_secs()
            ),
            PassedOver::Leaving => "being deleted, or cordoned and shut down".to_owned(),
        }
    }
}

/// What findings are grouped by. Roots come first.
fn kind(finding: &Finding) -> impl Ord {
    (
        finding.cause.is_symptom(),
        finding.stage,
        finding.cause,
        &finding.remedy,
    )
}
