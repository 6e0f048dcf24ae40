//! What differs between kinds of tenant. The rest of muster knows a kind only by this trait.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use muster_collect::{Journal, hosting::pool::States, joins::ReadyNodes};
use muster_core::{NodeId, Result};
use muster_scenario::{Chart, Layout, Scenario, Stack, WaitStrategy, Workers};

use super::{
    Tenant, built_in::BuiltIn, cluster_api::MachineDeployment, helm::CHART, operators::Operator,
    own_chart::OwnChart,
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext, nodes::Nodes};

const INSTALL_LIMIT: Duration = Duration::from_secs(15 * 60);

/// The VMs that a tenant may make workers of.
#[derive(Clone)]
pub struct Machines {
    pub nodes: Arc<Nodes>,
    pub workers: Workers,
}

/// The defaults are those of muster's own chart.
#[async_trait]
pub trait TenantStack: Send + Sync {
    /// The chart that it is first installed from.
    fn chart(&self) -> Chart {
        Chart::BuiltIn
    }

    fn layout(&self) -> Layout {
        Layout::built_in()
    }

    /// What Helm waits for at that install, and for how long.
    fn first_wait(&self, _time_scale: f64) -> (WaitStrategy, Duration) {
        (WaitStrategy::Watcher, INSTALL_LIMIT)
    }

    /// Adds all that shapes the installed tenant, besides its values.
    fn add_to_key(&self, key: &mut Key) {
        key.add_tree(&CHART);
    }

    /// What in it is not the real thing.
    fn stand_ins(&self, operators: &[&dyn Operator]) -> Vec<&'static str>;

    /// Whether each token Job of the release is still there once it has completed.
    fn keeps_token_jobs(&self) -> bool {
        true
    }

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
    async fn until_usable(&self, tenant: &Tenant, _limit: Duration) -> anyhow::Result<()> {
        tenant.api.until_controllers_run().await;
        Ok(())
    }

    /// Returns once its controllers have acted on an upgrade.
    async fn until_current(&self, _tenant: &Tenant, _journal: &Journal) -> Result<()> {
        Ok(())
    }

    /// Has all the workers made. They may get their power later.
    async fn start_workers(&self, tenant: &Tenant, machines: &Machines) -> Result<()>;

    /// Has the worker's machine removed, in such a way that nothing makes another in its place.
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
