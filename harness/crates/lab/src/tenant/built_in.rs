//! The tenant of muster's own chart, whose workers belong to a pool.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;

use muster_collect::{
    Journal,
    hosting::pool::{States, follow},
    joins::ReadyNodes,
};
use muster_core::{NodeId, Result};
use muster_scenario::{Chart, Layout, WaitStrategy};

use super::{
    Tenant,
    helm::CHART,
    operators::Operator,
    pool,
    stack::{Machines, TenantStack},
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext};

const INSTALL_LIMIT: Duration = Duration::from_secs(15 * 60);

pub struct BuiltIn;

#[async_trait]
impl TenantStack for BuiltIn {
    fn chart(&self) -> Chart {
        Chart::BuiltIn
    }

    fn layout(&self) -> Layout {
        Layout::built_in()
    }

    fn first_wait(&self, _time_scale: f64) -> (WaitStrategy, Duration) {
        (WaitStrategy::Watcher, INSTALL_LIMIT)
    }

    fn add_to_key(&self, key: &mut Key) {
        key.add_tree(&CHART);
    }

    fn stand_ins(&self, operators: &[&dyn Operator]) -> Vec<&'static str> {
        let mut all =
            vec!["muster's worker pool stands in for Cluster API and the cluster autoscaler."];
        all.extend(
            operators
                .is_empty()
                .then_some("muster's chart stands in for Kamaji."),
        );
        all
    }

    fn keeps_token_jobs(&self) -> bool {
        true
    }

    fn follow_pool(&self, management: &ClusterApi) -> States {
        follow(pool::watch(management))
    }

    fn start_controllers(
        &self,
        tenant: &Tenant,
        context: &Arc<LabContext>,
        machines: Machines,
        ready: ReadyNodes,
    ) {
        let controller = pool::Controller {
            context: context.clone(),
            server: tenant.server.subscribe(),
            management: tenant.management.clone(),
            tenant: tenant.api.clone(),
            ready,
            nodes: machines.nodes,
            workers: machines.workers,
            join: tenant.access.join(),
            addons: tenant.addons.clone(),
        };
        context.spawn(controller.run());
    }

    async fn until_usable(&self, tenant: &Tenant, _limit: Duration) -> anyhow::Result<()> {
        tenant.api.until_controllers_run().await;
        Ok(())
    }

    async fn until_current(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        pool::until_current(&tenant.management, journal).await
    }

    async fn start_workers(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        pool::scale(&tenant.management, machines.workers.count).await
    }

    async fn remove_worker(
        &self,
        tenant: &Tenant,
        machines: &Machines,
        node: NodeId,
        journal: &Journal,
    ) -> Result<()> {
        pool::release(&tenant.management, node, machines.workers.count).await?;
        pool::until_current(&tenant.management, journal).await?;
        journal
            .until(|seen| (!seen.has_machine(node)).then_some(()))
            .await;
        Ok(())
    }
}
