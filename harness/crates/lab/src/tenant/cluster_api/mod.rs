//! The tenant of muster's own chart, whose workers real Cluster API makes.

mod bootstrap_data;
mod control_plane;
mod provider;

use std::sync::Arc;

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams},
};
use muster_collect::{
    Journal,
    api::plain,
    hosting::{machines, pool::States},
    joins::ReadyNodes,
};
use muster_core::{Error, NodeId, Result};
use muster_scenario::Layout;
use serde_json::json;

use super::{
    Tenant, merge,
    operators::Operator,
    pool::{self, name},
    stack::{Machines, TenantStack},
};
use crate::{cluster::ClusterApi, context::LabContext};

pub struct MachineDeployment;

#[async_trait]
impl TenantStack for MachineDeployment {
    fn stand_ins(&self, _operators: &[&dyn Operator]) -> Vec<&'static str> {
        vec![
            "muster is Cluster API's infrastructure provider, and stands in for Kamaji's control-plane provider.",
            "muster adds the lab's settings and a provider id to each Machine's bootstrap data.",
        ]
    }

    fn follow_pool(&self, management: &ClusterApi) -> States {
        machines::follow(&management.client, &namespace(), &name())
    }

    fn start_controllers(
        &self,
        tenant: &Tenant,
        context: &Arc<LabContext>,
        machines: Machines,
        _ready: ReadyNodes,
    ) {
        context.spawn(control_plane::report(tenant));
        context.spawn(provider::Provider::new(tenant, context.clone(), machines).run());
    }

    async fn until_current(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        pool::until_current(&api(&tenant.management, "MachineDeployment"), journal).await
    }

    async fn start_workers(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        scale(&tenant.management, machines.workers.count.into()).await
    }

    async fn remove_worker(
        &self,
        tenant: &Tenant,
        _machines: &Machines,
        node: NodeId,
        _journal: &Journal,
    ) -> Result<()> {
        let (management, machines) = (&tenant.management, api(&tenant.management, "Machine"));
        let all = machines.list(&ListParams::default()).await.map_err(plain)?;
        let machine = all.iter().find(|it| provider::node_of(it) == Some(node));
        let machine = machine.ok_or_else(|| Error::failed(anyhow!("{node} has no Machine")))?;
        let first_to_go =
            json!({"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}});
        merge(&machines, &machine.name_any(), first_to_go)
            .await
            .map_err(plain)?;

        let deployment = api(management, "MachineDeployment")
            .get(&name())
            .await
            .map_err(plain)?;
        let replicas = deployment.data["spec"]["replicas"]
            .as_u64()
            .context("it has no replicas")?;
        scale(management, replicas.saturating_sub(1)).await
    }
}

async fn scale(management: &ClusterApi, replicas: u64) -> Result<()> {
    let patch = json!({"spec": {"replicas": replicas}});
    let scaled = merge(&api(management, "MachineDeployment"), &name(), patch).await;
    scaled.map_err(|it| plain(it).context("cannot scale the MachineDeployment"))
}

fn namespace() -> String {
    Layout::built_in().release.namespace
}

fn api(management: &ClusterApi, kind: &str) -> Api<DynamicObject> {
    machines::api(&management.client, &namespace(), kind)
}

/// One of the kinds that muster serves, in the group of that part of Cluster API's contract.
fn own_api(management: &ClusterApi, contract: &str, kind: &str) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk(&format!("{contract}.cluster.x-k8s.io"), "v1alpha1", kind);
    Api::namespaced_with(
        management.client.clone(),
        &namespace(),
        &ApiResource::from_gvk(&kind),
    )
}
