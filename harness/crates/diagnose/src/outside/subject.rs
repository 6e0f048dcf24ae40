//! One node outside a lab, from all that tells of it: its logs, what it says of itself, and its cluster's objects.

use std::time::Duration;

use muster_core::{
    Cause, Cluster, Finding, Stage, Timeline, Undecided,
    join_checks::{JoinChecks, Token},
    survey::{ClusterSnapshot, Credentials, NodeState, Outage},
};

use super::{
    history::History,
    log_analysis::{LogAnalysis, Obstacle},
    object_state::ObjectState,
    outage,
};
use crate::{
    case::{Explanation, Join},
    evidence::{Evidence, MANAGEMENT, Source, evidence},
    remedy::Shell,
    rules::{self, network},
};

/// A Talos node that booted more recently may just be on its way.
pub const BOOT_PATIENCE: Duration = Duration::from_secs(60);

pub struct Subject<'a> {
    pub name: String,
    survey: &'a ClusterSnapshot,
    state: &'a NodeState,
    objects: ObjectState<'a>,
    analysis: LogAnalysis<'a>,
    /// Those of the worker's configuration, if that is this node's.
    configured: Option<&'a Credentials>,
}

impl<'a> Subject<'a> {
    pub fn new(
        name: &str,
        survey: &'a ClusterSnapshot,
        state: &'a NodeState,
        history: &'a History,
        configured: Option<&'a Credentials>,
    ) -> Subject<'a> {
        // The resources say how things are now. Only logs show the stages between a kubelet's
        // start and its Node.
        let past_now = state
            .machine
            .as_ref()
            .and_then(|it| it.needs.map_or(Some(Stage::Ready), Stage::previous));
        let (objects, analysis) = (ObjectState::of(state), LogAnalysis::of(history, past_now));
        Subject {
            name: name.to_owned(),
            survey,
            state,
            objects,
            analysis,
            configured,
        }
    }

    pub fn objects(&self) -> &ObjectState<'a> {
        &self.objects
    }

    pub fn has_just_booted(&self) -> bool {
        let machine = self.state.machine.as_ref().filter(|it| it.needs.is_some());
        machine
            .and_then(|it| it.uptime)
            .is_some_and(|it| it < BOOT_PATIENCE)
    }

    /// The first stage that it is not known to have passed.
    pub fn needs(&self) -> Option<Stage> {
        match (&self.objects, &self.state.machine) {
            (ObjectState::Ready | ObjectState::Leaving, None) => None,
            (_, Some(machine)) if machine.needs != Some(Stage::ApiReached) => machine.needs,
            (objects, _) => self
                .analysis
                .needs()
                .map(|it| objects.needs().map_or(it, |(stage, _)| stage.max(it))),
        }
    }

    /// Where something shows that it gets no further.
    pub fn held_at(&self) -> Option<Stage> {
        let own = self.state.machine.as_ref().map(|it| it.needs);
        if own == Some(None)
            || self.has_just_booted()
            || (own.is_none() && matches!(self.objects, ObjectState::Ready | ObjectState::Leaving))
        {
            return None;
        }
        let own = own.flatten().filter(|stage| *stage != Stage::ApiReached);
        // A kubelet that gets no certificate exits after five minutes.
        if own.is_some_and(|stage| stage != Stage::KubeletStarted) {
            return own;
        }
        let in_cluster = self
            .objects
            .needs()
            .filter(|(_, is_late)| *is_late)
            .map(|(stage, _)| stage);
        let logged = self.analysis.obstacles.first().copied();
        // Until its CSR is issued, a kubelet is turned away as if its credentials were bad.
        let is_of_csr = |it: &Obstacle| {
            let is_anonymous = [
                Cause::CredentialsRejected,
                Cause::NoClientCertificate,
                Cause::CsrPending,
            ]
            .contains(&it.known_error.cause);
            is_anonymous && matches!(self.objects, ObjectState::Joining(_))
        };
        logged
            .filter(|it| !is_of_csr(it))
            .map(|it| it.stage)
            .or(own)
            .or(in_cluster)
    }

    /// The first stage ahead of it at which the cluster would turn it away.
    pub fn turned_away_at(&self) -> Option<Stage> {
        let (from, checks) = (self.needs()?, &self.configured?.checks);
        refusals(checks).filter(|stage| *stage >= from).min()
    }

    pub fn finding(&self, stage: Stage, timeline: &Timeline) -> Finding {
        let Credentials { token_id, checks } = self.credentials();
        let join = Join {
            timeline,
            name: self.name.clone(),
            stage,
            cluster: Cluster::Tenant,
            token_id: &token_id,
            checks: Some(&checks),
            lab: None,
        };
        let obstacle = self
            .analysis
            .obstacles
            .iter()
            .copied()
            .find(|it| it.stage == stage);
        let logged = obstacle.map(|it| self.analysis.explain(it));
        let is_its_stage = self
            .objects
            .needs()
            .is_some_and(|(needs, _)| needs == stage);
        let listed = self
            .objects
            .explain(self.state)
            .filter(|_| is_its_stage || logged.is_some());
        let mut seen: Vec<_> = listed.into_iter().chain(logged).collect();
        let lacks_network = seen.iter().any(|it| it.cause == Cause::CniNotReady);
        let asked =
            rules::ask_cluster(&join).or_else(|| network::no_cni(&join).filter(|_| lacks_network));
        // A denial is the approver's own word, whatever RBAC would allow.
        let is_denied = seen.iter().any(|it| it.cause == Cause::CsrDenied);
        seen.extend(self.outage(stage).map(outage::explain));
        seen.extend(asked.filter(|_| !is_denied));
        // Each goes deeper than those before it, unless it names only a symptom.
        let mut evidence: Vec<_> = seen.iter().flat_map(|it| it.evidence.clone()).collect();
        let deepest = seen
            .into_iter()
            .max_by_key(|it| (it.cause != Cause::Unknown, !it.cause.is_symptom()));
        let mut explanation =
            deepest.unwrap_or_else(|| Explanation::of(Cause::Unknown, Vec::new(), false));
        if let Some((cause, hint)) = self
            .analysis
            .behind(explanation.cause)
            .filter(|(cause, _)| *cause != explanation.cause)
        {
            evidence.push(hint.quote.evidence());
            explanation = Explanation::of(cause, Vec::new(), false);
        }
        if explanation.cause == Cause::Unknown {
            evidence.extend(
                self.own_troubles()
                    .chain(self.analysis.telling_errors())
                    .filter(|it| !evidence.contains(it))
                    .collect::<Vec<_>>(),
            );
            explanation.remedy = format!(
                "no known cause fits what could be checked; {}",
                next_step(stage)
            )
            .into();
        }
        evidence.extend(self.origin_remark(stage, &token_id));
        let origin = self
            .survey
            .token_origin
            .as_ref()
            .filter(|it| it.token_id == token_id);
        let shell = Shell {
            kubectl: self.survey.kubectl.as_deref(),
            token_reader: origin.map(|it| &*it.reader),
        };
        Explanation {
            evidence,
            ..explanation
        }
        .into_finding(self.name.clone(), stage, shell)
    }

    pub fn undecided(&self, needs: Stage) -> Undecided {
        let evidence = self.own_troubles().chain(self.analysis.telling_errors());
        Undecided {
            node: self.name.clone(),
            needs,
            evidence: evidence.map(|it| it.to_string()).collect(),
            next: next_step(needs).to_owned(),
        }
    }

    /// Those of its configuration, or of its CSR, or else those that workers get at their source.
    fn credentials(&self) -> Credentials {
        let of_csr = || match self.objects {
            ObjectState::Joining(csr) => csr.credentials.as_ref(),
            _ => None,
        };
        let of_origin = || {
            self.survey
                .token_origin
                .as_ref()
                .and(self.survey.newcomer.as_ref())
        };
        let mut credentials = self
            .configured
            .or_else(of_csr)
            .or_else(of_origin)
            .cloned()
            .unwrap_or_default();
        let pods = self.state.unready_pods.as_ref();
        credentials.checks.unready_pods =
            pods.map(|it| it.iter().map(|pod| pod.name.clone()).collect());
        if matches!(self.objects, ObjectState::Joining(_)) {
            credentials
                .checks
                .controller_manager
                .clone_from(&self.survey.controller_manager);
        }
        credentials
    }

    fn outage(&self, stage: Stage) -> Option<&Outage> {
        self.survey
            .outages
            .iter()
            .find(|it| outage::stops(it.program).contains(&stage))
    }

    fn own_troubles(&self) -> impl Iterator<Item = Evidence> {
        let troubles = self.state.machine.iter().flat_map(|it| &it.troubles);
        troubles.map(|it| evidence!(Source::Resources, "{it}"))
    }

    /// What bears on its token, and no rule has quoted.
    fn origin_remark(&self, stage: Stage, token_id: &str) -> Option<Evidence> {
        let origin = self
            .survey
            .token_origin
            .as_ref()
            .filter(|_| stage == Stage::Authenticated)?;
        if origin.token_id == token_id {
            return Some(evidence!(
                Source::Helm,
                "{}",
                self.survey.helm_progress.as_ref()?
            ));
        }
        Some(evidence!(
            MANAGEMENT,
            "Secret {} now gives workers another token, with id {}",
            origin.secret,
            origin.token_id
        ))
    }
}

/// The stages that a node with these credentials could not pass.
pub fn refusals(checks: &JoinChecks) -> impl Iterator<Item = Stage> + use<> {
    let JoinChecks {
        trusts_cluster,
        token,
        denial,
        ..
    } = checks;
    let stages = [
        (*trusts_cluster == Some(false)).then_some(Stage::ApiReached),
        token
            .as_ref()
            .filter(|it| !matches!(it, Token::Valid(_)))
            .map(|_| Stage::Authenticated),
        denial.as_ref().map(|it| it.permission.stage()),
    ];
    stages.into_iter().flatten()
}

fn next_step(needs: Stage) -> &'static str {
    match needs {
        Stage::Booted | Stage::Configured | Stage::StorageReady | Stage::TimeSynced => {
            "collect the node's console and its kubelet's log: talosctl support, or journalctl --boot"
        }
        Stage::KubeletStarted | Stage::ApiReached | Stage::Registered => {
            "collect some minutes of the kubelet's log: talosctl logs kubelet, or journalctl -u kubelet"
        }
        Stage::Authenticated | Stage::CsrCreated | Stage::CsrApproved | Stage::CsrIssued => {
            "ask the cluster about the token and the CSR: muster diagnose --kubeconfig FILE --worker-config FILE"
        }
        Stage::Ready => {
            "collect the Node's conditions and its kubelet's log: kubectl describe node, and journalctl -u kubelet or talosctl logs kubelet"
        }
    }
}
