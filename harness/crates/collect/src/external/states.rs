//! Puts what Nodes, CSRs and pods say into a survey, from a live cluster or from a dump of one.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::{
    api::{
        certificates::v1::CertificateSigningRequest,
        core::v1::{Node, Pod},
    },
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::Timestamp,
};
use kube::ResourceExt;
use muster_core::{
    Stage,
    join_checks::{JoinChecks, Token},
    survey::{ClusterSnapshot, Credentials, Csr, CsrState, NodeObject, UnreadyPod},
};

use crate::{objects::csr_stage, pods};

/// An autoscaler, a cloud or an administrator has taken the node out of service.
const LEAVING_TAINTS: [&str; 3] = [
    "ToBeDeletedByClusterAutoscaler",
    "node.cloudprovider.kubernetes.io/shutdown",
    "node.kubernetes.io/out-of-service",
];

pub fn add_node(survey: &mut ClusterSnapshot, node: &Node) {
    let name = node.name_any();
    let addresses = node
        .status
        .iter()
        .flat_map(|it| it.addresses.iter().flatten());
    survey
        .names
        .extend(addresses.map(|it| (it.address.clone(), name.clone())));
    survey.nodes.entry(name).or_default().object = Some(object_of(node));
}

fn object_of(node: &Node) -> NodeObject {
    let mut conditions = node
        .status
        .iter()
        .flat_map(|it| it.conditions.iter().flatten());
    let ready = conditions.find(|it| it.type_ == "Ready");
    let why = ready
        .and_then(|it| it.message.as_deref())
        .unwrap_or("it gives no reason");
    let is_off =
        ready.is_some_and(|it| it.status == "Unknown") || why.contains("node is shutting down");
    let spec = node.spec.clone().unwrap_or_default();
    let is_tainted = spec
        .taints
        .iter()
        .flatten()
        .any(|it| LEAVING_TAINTS.contains(&it.key.as_str()));
    if ready.is_some_and(|it| it.status == "True") {
        NodeObject::Ready
    } else if node.metadata.deletion_timestamp.is_some()
        || is_tainted
        || (is_off && spec.unschedulable == Some(true))
    {
        NodeObject::Leaving
    } else {
        let changed = ready.and_then(|it| it.last_transition_time.clone());
        NodeObject::NotReady {
            why: why.to_owned(),
            lasted: since(changed.or(node.creation_timestamp())),
        }
    }
}

/// Keeps each node's latest.
pub fn add_csr(survey: &mut ClusterSnapshot, csr: &CertificateSigningRequest) {
    let Some((node, stage)) = csr_stage(csr) else {
        return;
    };
    let mut conditions = csr
        .status
        .iter()
        .flat_map(|it| it.conditions.iter().flatten());
    let state = match (stage, conditions.find(|it| it.type_ == "Denied")) {
        (_, Some(denial)) => {
            let words: Vec<_> = denial
                .reason
                .iter()
                .chain(&denial.message)
                .cloned()
                .collect();
            CsrState::Denied(words.join(": "))
        }
        (Stage::CsrCreated, _) => CsrState::Pending,
        (Stage::CsrApproved, _) => CsrState::Approved,
        _ => CsrState::Issued,
    };
    let age = since(csr.creation_timestamp());
    let latest = &mut survey.nodes.entry(node).or_default().csr;
    if latest.as_ref().is_none_or(|it| it.age >= age) {
        *latest = Some(Csr {
            name: csr.name_any(),
            age,
            state,
            credentials: bearer(csr),
            registration_refusal: None,
        });
    }
}

/// The bootstrap token that made the CSR, which the API server took then.
fn bearer(csr: &CertificateSigningRequest) -> Option<Credentials> {
    let id = csr
        .spec
        .username
        .as_ref()?
        .strip_prefix("system:bootstrap:")?;
    let groups = csr
        .spec
        .groups
        .iter()
        .flatten()
        .filter(|it| it.starts_with("system:bootstrappers:"));
    let token = Some(Token::Valid(groups.cloned().collect::<BTreeSet<_>>()));
    let checks = JoinChecks {
        token,
        ..JoinChecks::default()
    };
    id.bytes()
        .all(|it| it.is_ascii_alphanumeric())
        .then(|| Credentials {
            token_id: id.to_owned(),
            checks,
        })
}

/// For a pod that could bring a CNI and is not ready, its node and what it says.
pub fn unready_on_host_network(pod: &Pod) -> Option<(String, UnreadyPod)> {
    let spec = pod
        .spec
        .as_ref()
        .filter(|it| it.host_network == Some(true))?;
    let unready = UnreadyPod {
        name: pods::full_name(pod),
        why: pods::why_unready(pod)?,
    };
    Some((spec.node_name.clone()?, unready))
}

/// `unready` is from a list of all pods on the hosts' networks.
pub fn add_unready_pods(survey: &mut ClusterSnapshot, unready: Vec<(String, UnreadyPod)>) {
    for state in survey.nodes.values_mut().filter(|it| it.object.is_some()) {
        state.unready_pods.get_or_insert_default();
    }
    for (node, pod) in unready {
        if let Some(pods) = survey
            .nodes
            .get_mut(&node)
            .and_then(|it| it.unready_pods.as_mut())
        {
            pods.push(pod);
        }
    }
}

pub fn since(time: Option<Time>) -> Duration {
    let passed = time.map(|it| Timestamp::now().duration_since(it.0));
    passed.and_then(|it| it.try_into().ok()).unwrap_or_default()
}
