//! The tenant of muster's own chart, whose workers real Cluster API makes.

mod bootstrap_data;
mod control_plane;
mod provider;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use muster_collect::{
    Journal,
    api::plain,
    hosting::{machines, pool::States},
    joins::ReadyNodes,
};
use muster_core::{Error, NodeId, Result, Timeline};
use muster_scenario::{Chart, Layout, WaitStrategy};
use serde_json::{Value, json};

use super::{
    Tenant,
    built_in::BuiltIn,
    operators::Operator,
    pool::name,
    stack::{Machines, TenantStack},
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext};

pub struct MachineDeployment;

#[async_trait]
impl TenantStack for MachineDeployment {
    fn chart(&self) -> Chart {
        BuiltIn.chart()
    }

    fn layout(&self) -> Layout {
        BuiltIn.layout()
    }

    fn first_wait(&self, time_scale: f64) -> (WaitStrategy, Duration) {
        BuiltIn.first_wait(time_scale)
    }

    fn add_to_key(&self, key: &mut Key) {
        BuiltIn.add_to_key(key);
    }

    fn stand_ins(&self, _operators: &[&dyn Operator]) -> Vec<&'static str> {
        vec![
            "muster is Cluster API's infrastructure provider, and stands in for Kamaji's control-plane provider.",
            "muster adds the lab's settings and a provider id to each Machine's bootstrap data.",
        ]
    }

    fn keeps_token_jobs(&self) -> bool {
        BuiltIn.keeps_token_jobs()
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

    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> anyhow::Result<()> {
        BuiltIn.until_usable(tenant, limit).await
    }

    async fn until_current(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        let found = api(&tenant.management, "MachineDeployment")
            .get_opt(&name())
            .await;
        if let Some(generation) = found.map_err(plain)?.and_then(|it| it.metadata.generation) {
            // Cluster API does not count a change that it cannot carry out as observed.
            let is_current = |seen: &Timeline| {
                let pool = seen.pool.as_ref()?;
                (pool.generation >= generation || pool.obstacle.is_some()).then_some(())
            };
            journal.until(is_current).await;
        }
        Ok(())
    }

    async fn start_workers(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        scale(&tenant.management, machines.workers.count.into()).await
    }

    async fn remove_worker(
        &self,
        tenant: &Tenant,
        _machines: &Machines,
        node: NodeId,
        journal: &Journal,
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
        scale(management, replicas.saturating_sub(1)).await?;
        journal
            .until(|seen| (!seen.has_machine(node)).then_some(()))
            .await;
        Ok(())
    }
}

async fn scale(management: &ClusterApi, replicas: u64) -> Result<()> {
    let patch = json!({"spec": {"replicas": replicas}});
    let scaled = merge(&api(management, "MachineDeployment"), &name(), patch).await;
    scaled.map_err(|it| plain(it).context("cannot scale the MachineDeployment"))
}

async fn merge(api: &Api<DynamicObject>, name: &str, patch: Value) -> kube::Result<()> {
    api.patch(name, &PatchParams::default(), &Patch::Merge(patch))
        .await
        .map(drop)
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
