//! What a node's own objects in the cluster say of it.

use std::time::Duration;

use muster_core::{
    Cause, Stage,
    fact::{Holds, KnownError},
    redact::without_tokens,
    survey::{Csr, CsrState, NodeObject, NodeState},
};

use crate::{
    case::Explanation,
    evidence::{Evidence, Source, evidence, shorten},
    signatures,
};

/// What is younger may just be on its way.
pub const PATIENCE: Duration = Duration::from_secs(30);

const CLUSTER: Source = Source::Cluster(None);

pub enum ObjectState<'a> {
    /// It has neither a Node nor a CSR.
    Unknown,
    Ready,
    Leaving,
    NotReady {
        why: &'a str,
        lasted: Duration,
    },
    /// It has no Node, or only one from before this CSR.
    Joining(&'a Csr),
}

impl<'a> ObjectState<'a> {
    pub fn of(state: &'a NodeState) -> ObjectState<'a> {
        let is_open = |csr: &&Csr| csr.state != CsrState::Issued;
        match (&state.object, &state.csr) {
            (Some(NodeObject::Ready), _) => ObjectState::Ready,
            // A replacement has the name of the machine that it replaces.
            (Some(NodeObject::NotReady { lasted, .. }), Some(csr))
                if is_open(&csr) && csr.age <= *lasted + PATIENCE * 2 =>
            {
                ObjectState::Joining(csr)
            }
            (Some(NodeObject::NotReady { why, lasted }), _) => ObjectState::NotReady {
                why,
                lasted: *lasted,
            },
            (Some(NodeObject::Leaving), csr) => csr
                .as_ref()
                .filter(is_open)
                .map_or(ObjectState::Leaving, ObjectState::Joining),
            (None, csr) => csr
                .as_ref()
                .map_or(ObjectState::Unknown, ObjectState::Joining),
        }
    }

    /// The stage that it needs next, and whether it has needed that for too long.
    pub fn needs(&self) -> Option<(Stage, bool)> {
        match self {
            ObjectState::Unknown | ObjectState::Ready | ObjectState::Leaving => None,
            ObjectState::NotReady { lasted, .. } => Some((Stage::Ready, *lasted >= PATIENCE)),
            ObjectState::Joining(csr) => {
                let is_late = csr.age >= PATIENCE;
                Some(match csr.state {
                    CsrState::Pending => (Stage::CsrApproved, is_late),
                    CsrState::Denied(_) => (Stage::CsrApproved, true),
                    CsrState::Approved => (Stage::CsrIssued, is_late),
                    CsrState::Issued => (
                        Stage::Registered,
                        is_late || csr.registration_refusal.is_some(),
                    ),
                })
            }
        }
    }

    /// All that the objects prove by themselves.
    pub fn explain(&self, state: &NodeState) -> Option<Explanation> {
        let (cause, evidence) = match self {
            ObjectState::Unknown | ObjectState::Ready | ObjectState::Leaving => return None,
            ObjectState::NotReady { why, .. } => not_ready(why, state),
            ObjectState::Joining(csr) => joining(csr),
        };
        Some(Explanation::of(cause, evidence, false))
    }
}

fn not_ready(why: &str, state: &NodeState) -> (Cause, Vec<Evidence>) {
    let mut evidence = vec![evidence!(CLUSTER, "the Node is not Ready: {}", clean(why))];
    let mut cause = cause_in(why).unwrap_or(Cause::Unknown);
    // Any of them may be the one that brings the network.
    for pod in state
        .unready_pods
        .iter()
        .flatten()
        .filter(|_| cause == Cause::CniNotReady)
        .collect::<Vec<_>>()
    {
        evidence.push(evidence!(
            Source::Pod(pod.name.clone()),
            "it {}",
            clean(&pod.why)
        ));
        let pull = signatures::facts(&pod.why)
            .known_error
            .filter(|it| it.holds == Holds::Image);
        cause = pull.map_or(cause, |it| it.cause);
    }
    (cause, evidence)
}

fn joining(csr: &Csr) -> (Cause, Vec<Evidence>) {
    let (mut cause, state) = match &csr.state {
        CsrState::Pending => (Cause::CsrPending, "is not approved".to_owned()),
        CsrState::Denied(why) => (Cause::CsrDenied, format!("was denied: {}", clean(why))),
        CsrState::Approved => (
            Cause::CsrNotSigned,
            "is approved, and has no certificate".to_owned(),
        ),
        CsrState::Issued => (
            Cause::NodeNotRegistered,
            "was issued, and there is no such Node".to_owned(),
        ),
    };
    let mut evidence = vec![evidence!(
        CLUSTER,
        "the CSR {}, made {} s ago, {state}",
        csr.name,
        csr.age.as_secs()
    )];
    if let Some(refusal) = &csr.registration_refusal {
        let refusal = format!(
            "a dry run to create the Node is refused: {}",
            clean(refusal)
        );
        cause = cause_in(&refusal).unwrap_or(cause);
        evidence.push(evidence!(CLUSTER, "{refusal}"));
    }
    (cause, evidence)
}

fn cause_in(text: &str) -> Option<Cause> {
    signatures::facts(text)
        .known_error
        .map(|it: KnownError| it.cause)
}

fn clean(text: &str) -> String {
    shorten(&without_tokens(text))
}
