//! Describes a scenario's nodes for a lab that is never booted.

use std::{net::Ipv4Addr, sync::Arc};

use anyhow::{Context, Result};
use muster_core::{Cluster, Error, NodeId};
use muster_scenario::Scenario;

use crate::{
    addons,
    guest::{GuestConfig, Join, ManagementSecrets, NodeSpec},
    nodes::plan::{ControlPlaneFaults, control_planes, management_join, worker},
    tenant,
};

/// A run asks the tenant for its own.
const BUILT_IN_CLUSTER_IP: Ipv4Addr = Ipv4Addr::new(10, 95, 0, 1);

/// Each node's configuration, with throwaway secrets. One that the guest refuses is bad input.
pub async fn configs(
    guest: &dyn GuestConfig,
    scenario: &Scenario,
) -> muster_core::Result<Vec<(NodeId, String)>> {
    let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
    let secrets = Arc::new(guest.new_secrets(dir.path()).await?);
    let mut configs = Vec::new();
    for node in nodes(guest, scenario, &secrets)? {
        let config = guest.render(&node, dir.path()).await;
        configs.push((
            node.id,
            config
                .with_context(|| scenario.name.clone())
                .map_err(Error::bad_input)?,
        ));
    }
    Ok(configs)
}

fn nodes(
    guest: &dyn GuestConfig,
    scenario: &Scenario,
    secrets: &Arc<ManagementSecrets>,
) -> Result<Vec<NodeSpec>> {
    let (planes, workers) = (&scenario.control_planes, &scenario.workers);
    let join = match workers.join {
        Cluster::Management => management_join(planes, secrets),
        Cluster::Tenant => Join {
            services: addons::services(&scenario.addons, BUILT_IN_CLUSTER_IP),
            ..tenant::throwaway_join(&scenario.tenant_layout())?
        },
    };
    let mut nodes = control_planes(guest, planes, secrets, &ControlPlaneFaults::new(), |_| {
        planes.size.memory
    });
    nodes.extend(workers.ids().map(|node| worker(node, workers, &join)));
    Ok(nodes)
}
