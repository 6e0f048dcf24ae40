//! The tenant of muster's own chart, whose workers belong to a pool.

use std::sync::Arc;

use async_trait::async_trait;

use muster_collect::{
    Journal,
    hosting::pool::{States, follow},
    joins::ReadyNodes,
};
use muster_core::{NodeId, Result};

use super::{
    Tenant,
    operators::Operator,
    pool,
    stack::{Machines, TenantStack},
};
use crate::{cluster::ClusterApi, context::LabContext};

pub struct BuiltIn;

#[async_trait]
impl TenantStack for BuiltIn {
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

    async fn until_current(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        pool::until_current(&pool::pools(&tenant.management), journal).await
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
        self.until_current(tenant, journal).await
    }
}
