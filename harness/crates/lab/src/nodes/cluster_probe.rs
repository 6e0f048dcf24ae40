//! Asks the cluster about each worker that lingers on its way in.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::Node;
use kube::{Api, Client};
use muster_collect::{join_checks, objects, pods, service_path};
use muster_core::{
    Cluster, Event, NodeId, Result, Role, Stage, Timeline,
    join_checks::{JoinChecks, Token},
};
use tokio::time::{sleep, timeout};

use super::Nodes;
use crate::{context::LabContext, guest::Join};

const INTERVAL: Duration = Duration::from_secs(1);
/// A healthy node is through each of these stages sooner, so that its join is not slowed.
const PATIENCE: Duration = Duration::from_secs(3);
/// A healthy node has its pod network sooner.
const NETWORK_PATIENCE: Duration = Duration::from_secs(10);
/// An API server that takes longer is no proof that the node could have reached it.
const REACH_LIMIT: Duration = Duration::from_secs(3);
/// At the later stages there are more questions, and a slow answer is as good as a quick one.
const ANSWER_LIMIT: Duration = Duration::from_secs(15);

const LOG_LIMIT: Duration = Duration::from_secs(5);

/// Never ends.
pub async fn run(context: Arc<LabContext>, nodes: Arc<Nodes>) -> anyhow::Result<()> {
    let journal = &context.journal;
    loop {
        sleep(INTERVAL).await;
        for node in nodes.running().into_iter().map(|it| it.node) {
            if let Some((stage, boots)) = journal.read(|seen| lingering(seen, node, journal.now()))
                && let Some(join) = nodes.join_of(node)
                && let Some(client) = context.client(join.cluster)
            {
                let limit = match stage {
                    Stage::ApiReached => REACH_LIMIT,
                    _ => ANSWER_LIMIT,
                };
                let answer = timeout(limit, ask(&context, &client, &join, node, stage)).await;
                let join_checks = answer.ok().and_then(Result::ok).unwrap_or_default();
                // It may have been replaced meanwhile.
                if journal.read(|seen| seen.boot_count(node) == boots) {
                    journal.record(Event::Probed { node, join_checks });
                }
                sleep(INTERVAL).await;
            }
        }
    }
}

/// Where it is stuck, and in which boot.
fn lingering(seen: &Timeline, node: NodeId, now: Duration) -> Option<(Stage, usize)> {
    let gone_silent = seen.is_silent(node).then_some(Stage::Ready);
    let (boot, stage) = (seen.live_boot(node)?, seen.stuck_at(node).or(gone_silent)?);
    let patience = match stage {
        Stage::Ready => NETWORK_PATIENCE,
        _ if (Stage::ApiReached..=Stage::CsrIssued).contains(&stage) => PATIENCE,
        _ => return None,
    };
    (node.role == Role::Worker && now.saturating_sub(boot.last_advance()) >= patience)
        .then(|| (stage, seen.boot_count(node)))
}

/// Only what bears on the stage.
async fn ask(
    context: &LabContext,
    client: &Client,
    join: &Join,
    node: NodeId,
    stage: Stage,
) -> Result<JoinChecks> {
    let mut found = JoinChecks::default();
    // A node can be cut off at any stage.
    let advertised = join_checks::advertised(client).await;
    found.advertised = advertised.as_ref().ok().cloned();
    if stage == Stage::ApiReached {
        advertised?;
        found.trusts_cluster = join_checks::trusts_cluster(client, &join.ca).await.ok();
        return Ok(found);
    }
    if stage == Stage::Ready {
        // The kubelet keeps this out of its log for its first two minutes.
        let object = Api::<Node>::all(client.clone())
            .get(&node.to_string())
            .await?;
        if let Some(why) = objects::why_not_ready(&object) {
            context
                .journal
                .record(Event::log_error(node, "its Node", why));
        }
        let unready = pods::unready_on_host_network(client, &node.to_string()).await?;
        // Logs come from the kubelet, which may be cut off. The other answers must not wait for it.
        let dial = timeout(LOG_LIMIT, service_path::cluster_ip_dial(client, &unready)).await;
        found.cluster_ip_dial = dial.unwrap_or(Ok(None))?;
        if found.cluster_ip_dial.is_some() {
            found.kube_proxy_dial =
                service_path::kube_proxy_dial(client, &node.to_string()).await?;
        }
        found.unready_pods = Some(unready);
        return Ok(found);
    }
    let token = join_checks::token(client, &join.token).await?;
    if let Token::Valid(groups) = &token {
        found.denial = join_checks::denial(client, join.token.id(), groups).await?;
    }
    found.token = Some(token);
    if stage >= Stage::CsrApproved
        && found.denial.is_none()
        && let Some(host) = context.client(Cluster::Management)
    {
        let place = match join.cluster {
            Cluster::Management => pods::OWN,
            Cluster::Tenant => pods::HOSTED,
        };
        found.controller_manager = pods::dead_controller_manager(&host, place).await?;
    }
    Ok(found)
}
