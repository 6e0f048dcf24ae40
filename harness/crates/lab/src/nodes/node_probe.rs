//! Looks into the nodes that linger, for what no stream carries.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures::future::join_all;
use muster_collect::Journal;
use muster_core::{Cluster, Event, NodeId, Role, Stage, Timeline};

use super::{Handle, Nodes};

/// A look costs a guest time, so only a node that has lingered for this long gets one.
const INTERVAL: Duration = Duration::from_secs(10);
/// For the stages at which healthy nodes linger too.
const PATIENCE: Duration = Duration::from_secs(45);

/// Looks into the nodes that linger, and into the control planes that they wait for. Never ends.
pub async fn run(nodes: Arc<Nodes>, journal: Journal) -> Result<()> {
    loop {
        tokio::time::sleep(INTERVAL).await;
        let running = nodes.running();
        let lingers = |node| journal.read(|seen| lingering(seen, node, journal.now()));
        let awaits_vip = running.iter().any(|it| {
            it.node.role == Role::Worker
                && matches!(
                    lingers(it.node),
                    Some((Cluster::Management, Stage::ApiReached, _))
                )
        });
        let looks = running
            .iter()
            .map(|it| look_into(it, lingers(it.node), awaits_vip, &journal));
        join_all(looks).await;
    }
}

/// The cluster that it joins, where it is stuck, and for how long.
type Lingering = Option<(Cluster, Stage, Duration)>;

fn lingering(seen: &Timeline, node: NodeId, now: Duration) -> Lingering {
    let boot = seen.boot(node).filter(|_| !seen.has_panicked(node))?;
    let quiet = now.saturating_sub(boot.last_advance());
    (quiet >= INTERVAL).then_some((boot.cluster, seen.stuck_at(node)?, quiet))
}

async fn look_into(handle: &Handle, lingering: Lingering, awaits_vip: bool, journal: &Journal) {
    let (node, is_control_plane) = (handle.node, handle.node.role == Role::ControlPlane);

    if let Some((_, stage, quiet)) = lingering
        && (stage == Stage::StorageReady || (stage > Stage::Configured && quiet >= PATIENCE))
    {
        (handle.os.problems().await.into_iter()).for_each(|event| journal.record(event));
    }
    if is_control_plane
        && awaits_vip
        && let Some(vip) = handle.os.vip().await
    {
        journal.record(Event::Vip { node, vip });
    }
    let has_pods = |seen: &Timeline| {
        (seen.static_pods.get(&node))
            .is_some_and(|it| !it.state.started.is_empty() && !it.state.lacks_etcd)
    };
    if is_control_plane
        && matches!(lingering, Some((_, Stage::ApiReached, _)))
        && !journal.read(has_pods)
        && let Ok(pods) = handle.os.static_pods().await
    {
        journal.record(Event::StaticPods { node, pods });
    }
}
