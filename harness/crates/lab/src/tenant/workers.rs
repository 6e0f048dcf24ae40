//! What makes and removes a tenant's workers.

use std::sync::Arc;

use anyhow::anyhow;
use async_trait::async_trait;
use futures::{StreamExt, stream};
use muster_collect::{Journal, hosting::pool::States, joins::ReadyNodes};
use muster_core::{NodeId, Result};
use muster_scenario::Workers;

use super::Tenant;
use crate::{cluster::ClusterApi, context::LabContext, nodes::Nodes};

/// The VMs that a tenant may make workers of.
#[derive(Clone)]
pub struct Machines {
    pub nodes: Arc<Nodes>,
    pub workers: Workers,
}

/// The defaults are for workers that belong to no pool.
#[async_trait]
pub trait WorkerSource: Send + Sync {
    /// What in it is not the real thing.
    fn stand_ins(&self) -> Vec<&'static str>;

    fn follow_pool(&self, _management: &ClusterApi, _namespace: &str) -> States {
        stream::empty().boxed()
    }

    /// Starts the controllers that muster runs for it. They run beside the first install.
    fn start_controllers(
        &self,
        _tenant: &Tenant,
        _context: &Arc<LabContext>,
        _machines: Machines,
        _ready: ReadyNodes,
    ) {
    }

    /// Returns once its controllers have acted on an upgrade.
    async fn until_current(&self, _tenant: &Tenant, _journal: &Journal) -> Result<()> {
        Ok(())
    }

    /// Has all the workers made. They may get their power later.
    async fn start(&self, tenant: &Tenant, machines: &Machines) -> Result<()>;

    /// Has the worker's machine removed, in such a way that nothing makes another in its place.
    async fn remove(
        &self,
        _tenant: &Tenant,
        machines: &Machines,
        node: NodeId,
        _journal: &Journal,
    ) -> Result<()> {
        Ok(machines.nodes.destroy(node).await?)
    }

    async fn restart_scaler(&self, _tenant: &Tenant, _journal: &Journal) -> Result<()> {
        Err(anyhow!("this tenant has no scaler").into())
    }
}

/// muster powers each worker on itself.
pub struct Direct;

#[async_trait]
impl WorkerSource for Direct {
    fn stand_ins(&self) -> Vec<&'static str> {
        vec!["muster powers the workers on, in place of an infrastructure provider."]
    }

    async fn start(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        let (nodes, join) = (&machines.nodes, tenant.join().await?);
        Ok(nodes.power_on_workers(&machines.workers, &join).await?)
    }
}
