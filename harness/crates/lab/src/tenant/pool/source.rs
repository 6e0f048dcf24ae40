//! The pool as the source of a tenant's workers.

use std::sync::Arc;

use async_trait::async_trait;

use muster_collect::{
    Journal,
    hosting::pool::{States, follow},
    joins::ReadyNodes,
};
use muster_core::{NodeId, Result};

use crate::{
    cluster::ClusterApi,
    context::LabContext,
    tenant::{
        Tenant, pool,
        workers::{Machines, WorkerSource},
    },
};

pub struct WorkerPool;

#[async_trait]
impl WorkerSource for WorkerPool {
    fn stand_ins(&self) -> Vec<&'static str> {
        vec!["muster's worker pool stands in for Cluster API and the cluster autoscaler."]
    }

    fn follow_pool(&self, management: &ClusterApi, _namespace: &str) -> States {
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

    async fn start(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        pool::scale(&tenant.management, machines.workers.count).await
    }

    async fn remove(
        &self,
        tenant: &Tenant,
        machines: &Machines,
        node: NodeId,
        journal: &Journal,
    ) -> Result<()> {
        pool::release(&tenant.management, node, machines.workers.count).await?;
        self.until_current(tenant, journal).await
    }

    async fn restart_scaler(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        pool::restart_scaler(&tenant.management, journal).await
    }
}
