//! Asks a live cluster about its nodes, and about what it would allow a new one.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::{Api, Client, api::ListParams};
use muster_core::{
    BootstrapToken, Cluster, Event,
    join_checks::{JoinChecks, Token},
    survey::{ClusterSnapshot, Credentials, CsrState, NodeObject, NodeState, Worker},
};

use super::{Gaps, Gathering, WorkerConfig, list, registration, states};
use crate::{
    api::{plain, secret_text},
    join_checks,
    joins::TOKEN_SELECTOR,
    pods,
};

const ACCESS: &str = "what the cluster would allow the node";

/// `origin` is the token that a hosted cluster's workers are given.
pub async fn take(
    client: &Client,
    config: Option<&WorkerConfig>,
    origin: Option<&BootstrapToken>,
    into: &mut Gathering<'_>,
) {
    let tokens = tokens(client, &mut into.gaps).await;
    into.survey
        .events
        .extend(tokens.as_ref().map(|tokens| Event::Tokens {
            cluster: Cluster::Tenant,
            ids: tokens.iter().map(|it| it.id().to_owned()).collect(),
            expired: BTreeMap::new(),
        }));
    let has_nodes = list::each(
        client,
        "Nodes",
        ListParams::default(),
        into,
        states::add_node,
    )
    .await;
    let has_csrs = list::each(client, "CSRs", ListParams::default(), into, states::add_csr).await;
    // Without the Nodes, an issued CSR would look like a node that never registered.
    if has_nodes.is_none() {
        into.survey.nodes.values_mut().for_each(|it| it.csr = None);
    }
    if has_csrs.is_some() {
        examine_csrs(client, into).await;
        registration::examine(client, into).await;
    }
    examine_pods(client, into).await;

    let Gathering { survey, gaps, .. } = into;
    if let Some(config) = config {
        let mut credentials = present(client, &config.token, gaps).await;
        credentials.checks.trusts_cluster = is_trusted_by(client, config, gaps).await;
        survey.worker = Some(Worker {
            name: config.name.clone(),
            credentials,
        });
    }
    let is_untried = has_nodes == Some(0)
        && config.is_none()
        && survey.nodes.values().all(|it| it.csr.is_none());
    survey.newcomer = match (origin, tokens) {
        (Some(token), _) => Some(present(client, token, gaps).await),
        (None, Some(tokens)) if is_untried => Some(best_of(client, &tokens, gaps).await),
        _ => None,
    };
}

/// Those that could be presented.
async fn tokens(client: &Client, gaps: &mut Gaps) -> Option<Vec<BootstrapToken>> {
    let secrets = Api::<Secret>::namespaced(client.clone(), "kube-system");
    let secrets = list::list(secrets, ListParams::default().fields(TOKEN_SELECTOR));
    let secrets = gaps.check("the cluster's tokens", secrets).await?;
    let token = |it: &Secret| {
        format!(
            "{}.{}",
            secret_text(it, "token-id")?,
            secret_text(it, "token-secret")?
        )
        .parse()
        .ok()
    };
    Some(secrets.iter().filter_map(token).collect())
}

/// Asks once for each set of groups, however many tokens and CSRs there are.
async fn examine_csrs(client: &Client, Gathering { survey, gaps, .. }: &mut Gathering<'_>) {
    let joining = survey
        .nodes
        .values_mut()
        .filter(|it| it.object != Some(NodeObject::Ready));
    let open = joining
        .filter_map(|it| it.csr.as_mut())
        .filter(|it| it.state != CsrState::Issued);
    let (mut denials, mut is_any_open) = (BTreeMap::new(), false);
    for csr in open {
        is_any_open = true;
        if let Some(Credentials { token_id, checks }) = &mut csr.credentials
            && let Some(Token::Valid(groups)) = &checks.token
        {
            if !denials.contains_key(groups) {
                let denial = gaps
                    .check(ACCESS, join_checks::denial(client, token_id, groups))
                    .await;
                denials.insert(groups.clone(), denial.flatten());
            }
            checks.denial = denials.get(groups).cloned().flatten();
        }
    }
    if is_any_open {
        let dead = pods::dead_controller_manager(client, pods::OWN);
        survey.controller_manager = gaps
            .check("the controller manager's pods", dead)
            .await
            .flatten();
    }
}

/// One list serves all Nodes that are not ready.
async fn examine_pods(client: &Client, into: &mut Gathering<'_>) {
    let is_not_ready = |it: &NodeState| matches!(it.object, Some(NodeObject::NotReady { .. }));
    if !into.survey.nodes.values().any(is_not_ready) {
        return;
    }
    // Before v1.28 the API server has no such selector, and all pods have to be listed.
    let on_host = ListParams::default().fields("spec.hostNetwork=true");
    let pods = Api::<Pod>::all(client.clone());
    let is_selectable = async {
        pods.list_metadata(&on_host.clone().limit(1))
            .await
            .map_err(plain)
    };
    let which = Gaps::default()
        .check("", is_selectable)
        .await
        .map_or_else(ListParams::default, |_| on_host);
    let mut unready = Vec::new();
    let add =
        |_: &mut ClusterSnapshot, pod: &Pod| unready.extend(states::unready_on_host_network(pod));
    if list::each(client, "pods", which, into, add).await.is_some() {
        states::add_unready_pods(&mut into.survey, unready);
    }
}

/// One that would get a node in, if there is one.
async fn best_of(client: &Client, tokens: &[BootstrapToken], gaps: &mut Gaps) -> Credentials {
    let mut best = Credentials::default();
    best.checks.token = Some(Token::Absent);
    for token in tokens {
        best = present(client, token, gaps).await;
        if best.checks.denial.is_none() && matches!(best.checks.token, None | Some(Token::Valid(_)))
        {
            break;
        }
    }
    best
}

async fn present(client: &Client, presented: &BootstrapToken, gaps: &mut Gaps) -> Credentials {
    let token = gaps
        .check("the node's token", join_checks::token(client, presented))
        .await;
    let denial = match &token {
        Some(Token::Valid(groups)) => {
            gaps.check(ACCESS, join_checks::denial(client, presented.id(), groups))
                .await
        }
        _ => None,
    };
    let checks = JoinChecks {
        token,
        denial: denial.flatten(),
        ..JoinChecks::default()
    };
    Credentials {
        token_id: presented.id().to_owned(),
        checks,
    }
}

async fn is_trusted_by(client: &Client, config: &WorkerConfig, gaps: &mut Gaps) -> Option<bool> {
    let what = "the node's CA";
    let Some(pem) = &config.ca else {
        gaps.not_given(what, "the certificate in the file itself");
        return None;
    };
    gaps.check(what, join_checks::trusts_cluster(client, pem))
        .await
}
