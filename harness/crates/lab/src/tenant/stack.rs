//! What differs between kinds of tenant. The rest of muster knows a kind only by this trait.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use muster_collect::{Journal, hosting::pool::States, joins::ReadyNodes};
use muster_core::{NodeId, Result};
use muster_scenario::{Chart, Layout, Scenario, Stack, WaitStrategy, Workers};

use super::{
    Tenant, built_in::BuiltIn, cluster_api::MachineDeployment, operators::Operator,
    own_chart::OwnChart,
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext, nodes::Nodes};

/// The VMs that a tenant may make workers of.
#[derive(Clone)]
pub struct Machines {
    pub nodes: Arc<Nodes>,
    pub workers: Workers,
}

#[async_trait]
pub trait TenantStack: Send + Sync {
    /// The chart that it is first installed from.
    fn chart(&self) -> Chart;

    fn layout(&self) -> Layout;

    /// What Helm waits for at that install, and for how long.
    fn first_wait(&self, time_scale: f64) -> (WaitStrategy, Duration);

    /// Adds all that shapes the installed tenant, besides its values.
    fn add_to_key(&self, key: &mut Key);

    /// What in it is not the real thing.
    fn stand_ins(&self, operators: &[&dyn Operator]) -> Vec<&'static str>;

    /// Whether each token Job of the release is still there once it has completed.
    fn keeps_token_jobs(&self) -> bool;

    fn follow_pool(&self, _management: &ClusterApi) -> States {
        stream::empty().boxed()
    }

    /// Starts the controllers that muster runs for this kind. It runs beside the first install.
    fn start_controllers(
        &self,
        _tenant: &Tenant,
        _context: &Arc<LabContext>,
        _machines: Machines,
        _ready: ReadyNodes,
    ) {
    }

    /// Returns once an installed tenant can take workers.
    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> anyhow::Result<()>;

    /// Returns once its controllers have acted on an upgrade.
    async fn until_current(&self, _tenant: &Tenant, _journal: &Journal) -> Result<()> {
        Ok(())
    }

    /// Has all the workers made. They may get their power later.
    async fn start_workers(&self, tenant: &Tenant, machines: &Machines) -> Result<()>;

    /// Returns once the worker's machine is gone, and nothing will make another in its place.
    async fn remove_worker(
        &self,
        _tenant: &Tenant,
        machines: &Machines,
        node: NodeId,
        _journal: &Journal,
    ) -> Result<()> {
        Ok(machines.nodes.destroy(node).await?)
    }
}

pub fn stack_of(scenario: &Scenario) -> Arc<dyn TenantStack> {
    match (&scenario.own_tenant, scenario.stack) {
        (Some(own), _) => Arc::new(OwnChart(own.clone())),
        (None, Stack::BuiltIn | Stack::Kamaji) => Arc::new(BuiltIn),
        (None, Stack::ClusterApi) => Arc::new(MachineDeployment),
    }
}
