//! Finds why nodes that have a certificate have no Node.

use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::{self, Node};
use kube::{
    Api, Client,
    api::{ListParams, ObjectMeta, PostParams},
};
use muster_core::survey::{ClusterSnapshot, CsrState, NodeState};

use super::{Gaps, Gathering, list, states};
use crate::api::plain;

/// A webhook that does not answer holds a request for up to 30 s.
const ADMISSION_LIMIT: Duration = Duration::from_secs(35);

/// Admission treats nodes much alike, so a few stand for all.
const DRY_RUNS: usize = 8;

pub async fn examine(client: &Client, into: &mut Gathering<'_>) {
    let is_unregistered = |it: &NodeState| {
        it.object.is_none()
            && it
                .csr
                .as_ref()
                .is_some_and(|it| it.state == CsrState::Issued)
    };
    if !into.survey.nodes.values().any(is_unregistered) {
        return;
    }
    // An issued CSR outlasts a Node that was scaled away by an hour, and so does this event.
    let forget = |survey: &mut ClusterSnapshot, event: &v1::Event| {
        let state = event
            .involved_object
            .name
            .as_ref()
            .and_then(|it| survey.nodes.get_mut(it));
        if let Some(state) = state.filter(|it| is_unregistered(it)) {
            let removed = states::since(
                event
                    .last_timestamp
                    .clone()
                    .or(event.metadata.creation_timestamp.clone()),
            );
            state.csr.take_if(|csr| removed <= csr.age);
        }
    };
    list::each(
        client,
        "events of removed Nodes",
        ListParams::default().fields("reason=RemovingNode"),
        into,
        forget,
    )
    .await;

    let unregistered = || {
        into.survey
            .nodes
            .iter()
            .filter(|(_, it)| is_unregistered(it))
    };
    let tries = stream::iter(unregistered().take(DRY_RUNS)).map(async |(name, _)| {
        let mut gaps = Gaps::default();
        let refusal = gaps
            .check_within(
                ADMISSION_LIMIT,
                "whether a Node would be admitted",
                dry_run(client, name),
            )
            .await;
        (refusal.flatten(), gaps)
    });
    let (refusals, gaps): (Vec<_>, Vec<_>) = tries.buffered(DRY_RUNS).unzip().await;
    gaps.into_iter().for_each(|it| into.gaps.absorb(it));
    let of_the_rest = refusals
        .first()
        .filter(|_| refusals.iter().all(Option::is_some))
        .cloned()
        .flatten();
    let mut refusals = refusals.into_iter();
    for csr in into
        .survey
        .nodes
        .values_mut()
        .filter(|it| is_unregistered(it))
        .filter_map(|it| it.csr.as_mut())
    {
        csr.registration_refusal = refusals.next().unwrap_or_else(|| of_the_rest.clone());
    }
}

/// What admission says, if it would not let the Node in. Nothing is stored.
async fn dry_run(client: &Client, name: &str) -> muster_core::Result<Option<String>> {
    // Every kubelet sets these, so a policy may count on them.
    let labels = [
        ("kubernetes.io/hostname", name),
        ("kubernetes.io/os", "linux"),
    ];
    let labels = Some(
        labels
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .into(),
    );
    let node = Node {
        metadata: ObjectMeta {
            name: Some(name.to_owned()),
            labels,
            ..ObjectMeta::default()
        },
        ..Node::default()
    };
    let only_try = PostParams {
        dry_run: true,
        ..PostParams::default()
    };
    let is_of_admission = |message: &str| {
        ["webhook", "ValidatingAdmissionPolicy"]
            .iter()
            .any(|it| message.contains(it))
    };
    match Api::all(client.clone()).create(&only_try, &node).await {
        Err(kube::Error::Api(status)) if is_of_admission(&status.message) => {
            Ok(Some(status.message))
        }
        other => other.map(|_| None).map_err(plain),
    }
}
