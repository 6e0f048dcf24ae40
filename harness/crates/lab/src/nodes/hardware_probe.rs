//! Records what the hypervisor and the switch see of the nodes. It costs a guest nothing.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use muster_core::{Event, NodeId, Role};

use super::Nodes;
use crate::{
    context::LabContext,
    net::address::{address_of, node_at},
};

const INTERVAL: Duration = Duration::from_secs(3);
/// etcd warns of a sync that takes this long.
const SLOW_WRITE: Duration = Duration::from_secs(1);

/// Never ends.
pub async fn run(context: Arc<LabContext>, nodes: Arc<Nodes>) -> anyhow::Result<()> {
    let mut writes = BTreeMap::new();
    loop {
        tokio::time::sleep(INTERVAL).await;
        for handle in nodes.running() {
            let node = handle.node;
            if let Some(event) = conflict(&context, node) {
                context.journal.record(event);
            }
            if node.role == Role::ControlPlane
                && let Ok(now) = handle.vm.disk_writes().await
                && let Some(latency) = writes
                    .insert(node, now)
                    .and_then(|it| now.latency_since(it))
            {
                let slow_write = (latency >= SLOW_WRITE).then_some(latency);
                context
                    .journal
                    .record(Event::DiskLatency { node, slow_write });
            }
        }
    }
}

fn conflict(context: &LabContext, node: NodeId) -> Option<Event> {
    let address = context.network.conflict(address_of(node))?;
    Some(Event::AddressTaken {
        node,
        of: node_at(address)?,
        address,
    })
}
