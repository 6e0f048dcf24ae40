//! Reads the stages of a join from a cluster's own objects.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::{
    certificates::v1::CertificateSigningRequest,
    core::v1::{Node, Pod, Secret},
};
use kube::ResourceExt;
use muster_core::{Cluster, Event, Stage, state::CLOUD_TAINT};

use crate::{join_checks::past_expiration, rbac::KUBELET_SIGNER, watch::Objects};

pub fn node_event(object: &Node) -> Option<Event> {
    let boot_id = object.status.as_ref()?.node_info.as_ref()?.boot_id.clone();
    // Without one, someone other than a kubelet made the object.
    if boot_id.is_empty() {
        return None;
    }
    Some(Event::Reached {
        node: object.name_any().parse().ok()?,
        stage: node_stage(object),
        proof: Some(boot_id),
    })
}

pub fn node_stage(node: &Node) -> Stage {
    if node_is_ready(node) {
        Stage::Ready
    } else {
        Stage::Registered
    }
}

pub fn csr_event(csr: &CertificateSigningRequest) -> Option<Event> {
    let (name, stage) = csr_stage(csr)?;
    Some(Event::Reached {
        node: name.parse().ok()?,
        stage,
        proof: csr.uid(),
    })
}

/// For a kubelet's request, the name of its node and how far it has got.
pub fn csr_stage(csr: &CertificateSigningRequest) -> Option<(String, Stage)> {
    if csr.spec.signer_name != KUBELET_SIGNER {
        return None;
    }
    let status = csr.status.clone().unwrap_or_default();
    let mut conditions = status.conditions.iter().flatten();
    let stage = if status.certificate.is_some() {
        Stage::CsrIssued
    } else if conditions.any(|condition| condition.type_ == "Approved") {
        Stage::CsrApproved
    } else {
        Stage::CsrCreated
    };
    Some((requested_node_name(&csr.spec.request.0)?, stage))
}

/// Remembers which tokens have run out, as a cluster deletes those.
#[derive(Default)]
pub struct TokenHistory {
    held: Objects<Secret>,
    expired: BTreeMap<String, String>,
}

impl TokenHistory {
    pub fn event(&mut self, cluster: Cluster, now_held: &Objects<Secret>) -> Event {
        let before = std::mem::replace(&mut self.held, now_held.clone());
        for secret in before.values().chain(now_held.values()) {
            let Some(id) = token_id(secret) else { continue };
            match past_expiration(secret) {
                Some(expiration) => self.expired.insert(id, expiration),
                None => self.expired.remove(&id),
            };
        }
        let ids = now_held.values().filter_map(token_id).collect();
        Event::Tokens {
            cluster,
            ids,
            expired: self.expired.clone(),
        }
    }
}

fn token_id(secret: &Secret) -> Option<String> {
    Some(
        secret
            .name_any()
            .strip_prefix("bootstrap-token-")?
            .to_owned(),
    )
}

pub fn node_is_ready(node: &Node) -> bool {
    let mut conditions = node
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub fn has_cloud_taint(node: &Node) -> bool {
    let mut taints = node.spec.iter().flat_map(|it| it.taints.iter().flatten());
    taints.any(|taint| taint.key == CLOUD_TAINT)
}

pub fn why_not_ready(node: &Node) -> Option<String> {
    let mut conditions = node.status.as_ref()?.conditions.iter().flatten();
    let ready = conditions.find(|it| it.type_ == "Ready" && it.status != "True")?;
    ready.message.clone()
}

pub fn pod_is_ready(pod: &Pod) -> bool {
    let mut conditions = pod
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// The node that a kubelet's certificate request is for. Its subject holds `system:node:NAME`,
/// and DER puts a string's length in the byte before it.
pub fn requested_node_name(pem: &[u8]) -> Option<String> {
    const PREFIX: &[u8] = b"system:node:";
    let lines = str::from_utf8(pem)
        .ok()?
        .lines()
        .filter(|line| !line.starts_with("-----"));
    let der = BASE64_STANDARD.decode(lines.collect::<String>()).ok()?;
    let start = der
        .windows(PREFIX.len())
        .position(|window| window == PREFIX)?;
    let length = usize::from(*der.get(start.checked_sub(1)?)?);
    String::from_utf8(der.get(start + PREFIX.len()..start + length)?.to_vec()).ok()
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
