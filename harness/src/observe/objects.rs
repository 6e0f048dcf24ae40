//! Reads the stages of a join from a cluster's own objects.

use k8s_openapi::api::{
    certificates::v1::CertificateSigningRequest,
    core::v1::{Node, Pod, Secret},
};
use kube::ResourceExt;

use super::Event;
use crate::{
    pki,
    terms::{Cluster, Stage},
};

pub fn node_event(object: &Node) -> Option<Event> {
    let boot_id = object.status.as_ref()?.node_info.as_ref()?.boot_id.clone();
    // Without one, someone other than a kubelet made the object.
    if boot_id.is_empty() {
        return None;
    }
    let stage = if node_is_ready(object) {
        Stage::Ready
    } else {
        Stage::Registered
    };
    Some(Event::Reached {
        node: object.name_any().parse().ok()?,
        stage,
        proof: Some(boot_id),
    })
}

pub fn csr_event(csr: &CertificateSigningRequest) -> Option<Event> {
    if csr.spec.signer_name != "kubernetes.io/kube-apiserver-client-kubelet" {
        return None;
    }
    let node = pki::requested_node_name(&csr.spec.request.0)?
        .parse()
        .ok()?;
    let status = csr.status.clone().unwrap_or_default();
    let mut conditions = status.conditions.iter().flatten();
    let stage = if status.certificate.is_some() {
        Stage::CsrIssued
    } else if conditions.any(|condition| condition.type_ == "Approved") {
        Stage::CsrApproved
    } else {
        Stage::CsrCreated
    };
    Some(Event::Reached {
        node,
        stage,
        proof: csr.uid(),
    })
}

pub fn tokens_event<'a>(cluster: Cluster, secrets: impl Iterator<Item = &'a Secret>) -> Event {
    let id = |secret: &Secret| {
        Some(
            secret
                .name_any()
                .strip_prefix("bootstrap-token-")?
                .to_owned(),
        )
    };
    Event::Tokens {
        cluster,
        ids: secrets.filter_map(id).collect(),
    }
}

pub fn node_is_ready(node: &Node) -> bool {
    let mut conditions = node
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub fn pod_is_ready(pod: &Pod) -> bool {
    let mut conditions = pod
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_node_that_a_kubelet_made_is_registered() {
        let event = |boot_id: &str| {
            let node = json!({"metadata": {"name": "worker-1"}, "status": {"nodeInfo": {"bootID": boot_id}}});
            node_event(&serde_json::from_value(node).unwrap())
        };
        assert!(matches!(
            event("a"),
            Some(Event::Reached {
                stage: Stage::Registered,
                ..
            })
        ));
        assert!(event("").is_none());
    }
}
