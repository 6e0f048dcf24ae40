//! Describes a scenario's nodes for a lab that is never booted.

use std::sync::Arc;

use anyhow::Result;
use muster_core::{Cluster, NodeId};
use muster_scenario::Scenario;

use crate::{
    guest::{ManagementSecrets, NodeSpec},
    nodes::plan::{ControlPlaneFaults, control_planes, management_join, worker},
    tenant,
};

/// Every node of a scenario, for a lab that is never booted.
pub fn nodes(scenario: &Scenario, secrets: &Arc<ManagementSecrets>) -> Result<Vec<NodeSpec>> {
    let (planes, workers) = (&scenario.control_planes, &scenario.workers);
    let join = match workers.join {
        Cluster::Management => management_join(planes, secrets),
        Cluster::Tenant => tenant::throwaway_join(&scenario.tenant_layout())?,
    };
    let mut nodes = control_planes(planes, secrets, ControlPlaneFaults::default());
    nodes.extend((1..=workers.count).map(|n| worker(NodeId::worker(n), workers, &join)));
    Ok(nodes)
}
