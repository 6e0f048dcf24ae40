//! Workers that real Cluster API makes, and that the real cluster autoscaler may scale.

mod bootstrap_data;
mod control_plane;
mod provider;

use std::sync::Arc;

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use futures::{FutureExt, StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, DynamicObject, ListParams},
};
use muster_collect::{
    Journal,
    api::plain,
    hosting::{autoscaler, machines, pool::States},
    joins::ReadyNodes,
};
use muster_core::{
    Error, NodeId, Result,
    state::{Backoff, Pool},
};

use serde_json::json;
use tokio::sync::watch;

use super::{
    Tenant,
    kinds::Kind,
    merge,
    pool::{self, name},
    workers::{Machines, WorkerSource},
};
use crate::{cluster::ClusterApi, context::LabContext};

const MIN_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";

/// The kinds by which muster is Cluster API's infrastructure provider and control-plane provider.
#[derive(Debug)]
pub struct Contract {
    pub control_plane: Kind,
    pub cluster: Option<Kind>,
    pub machine: Kind,
    pub template: Kind,
}

/// Those that the built-in chart renders.
pub static MUSTER: Contract = Contract {
    control_plane: Kind::control_plane("MusterControlPlane"),
    cluster: None,
    machine: Kind::infrastructure("MusterMachine"),
    template: Kind::infrastructure("MusterMachineTemplate"),
};

impl Contract {
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        [self.control_plane, self.machine, self.template]
            .into_iter()
            .chain(self.cluster)
    }
}

pub struct MachineDeployment {
    contract: &'static Contract,
    /// The autoscaler tells it to the tenant, which may come later than the pool.
    backoff: watch::Sender<Option<Backoff>>,
}

impl MachineDeployment {
    pub fn new(contract: &'static Contract) -> MachineDeployment {
        MachineDeployment {
            contract,
            backoff: watch::Sender::default(),
        }
    }
}

#[async_trait]
impl WorkerSource for MachineDeployment {
    fn stand_ins(&self) -> Vec<&'static str> {
        vec![
            "muster is Cluster API's infrastructure provider, and stands in for Kamaji's control-plane provider.",
            "muster adds the lab's settings and a provider id to each Machine's bootstrap data.",
        ]
    }

    fn follow_pool(&self, management: &ClusterApi, namespace: &str) -> States {
        with_backoff(
            machines::follow(&management.client, namespace, &name()),
            self.backoff.subscribe(),
        )
    }

    fn start_controllers(
        &self,
        tenant: &Tenant,
        context: &Arc<LabContext>,
        machines: Machines,
        _ready: ReadyNodes,
    ) {
        context.spawn(control_plane::report(tenant, self.contract));
        context.spawn(
            provider::Provider::new(tenant, context.clone(), machines, self.contract.machine).run(),
        );
        let (client, backoff) = (tenant.api.client.clone(), self.backoff.clone());
        let report = move |now| drop(backoff.send_replace(now));
        context.spawn(async move { autoscaler::follow(client, &name(), report).await }.map(Ok));
    }

    async fn until_current(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        pool::until_current(&api(tenant, "MachineDeployment"), journal).await
    }

    async fn start(&self, tenant: &Tenant, machines: &Machines) -> Result<()> {
        scale(tenant, machines.workers.count.into()).await
    }

    async fn remove(
        &self,
        tenant: &Tenant,
        _machines: &Machines,
        node: NodeId,
        _journal: &Journal,
    ) -> Result<()> {
        let machines = api(tenant, "Machine");
        let all = machines.list(&ListParams::default()).await.map_err(plain)?;
        let machine = all.iter().find(|it| provider::node_of(it) == Some(node));
        let machine = machine.ok_or_else(|| Error::failed(anyhow!("{node} has no Machine")))?;
        let first_to_go =
            json!({"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}});
        merge(&machines, &machine.name_any(), first_to_go)
            .await
            .map_err(plain)?;

        let deployment = api(tenant, "MachineDeployment")
            .get(&name())
            .await
            .map_err(plain)?;
        let replicas = deployment.data["spec"]["replicas"]
            .as_u64()
            .context("it has no replicas")?;
        scale(tenant, replicas.saturating_sub(1)).await
    }

    async fn restart_scaler(&self, tenant: &Tenant, journal: &Journal) -> Result<()> {
        let pods = Api::<Pod>::namespaced(tenant.management.client.clone(), tenant.namespace());
        let own = format!("app={}-cluster-autoscaler", tenant.layout.release.name);
        let deleted = pods
            .delete_collection(
                &DeleteParams::default(),
                &ListParams::default().labels(&own),
            )
            .await;
        deleted.map_err(|it| plain(it).context("cannot restart the cluster autoscaler"))?;
        pool::until_scaler_is_fresh(journal).await;
        Ok(())
    }
}

fn with_backoff(pools: States, backoffs: watch::Receiver<Option<Backoff>>) -> States {
    let next = |(mut pools, mut backoffs, mut pool): (States, watch::Receiver<_>, Option<Pool>)| async move {
        tokio::select! {
        found = pools.next() => pool = found?,
        Ok(()) = backoffs.changed(), if pool.is_some() => {}
        }
        let backoff = Option::clone(&backoffs.borrow_and_update());
        let state = pool.clone().map(|pool| Pool { backoff, ..pool });
        Some((state, (pools, backoffs, pool)))
    };
    stream::unfold((pools, backoffs, None), next).boxed()
}

/// The minimum follows, or an autoscaler would remove the idle workers.
async fn scale(tenant: &Tenant, replicas: u64) -> Result<()> {
    let patch = json!({"metadata": {"annotations": {MIN_SIZE: replicas.to_string()}}, "spec": {"replicas": replicas}});
    let scaled = merge(&api(tenant, "MachineDeployment"), &name(), patch).await;
    scaled.map_err(|it| plain(it).context("cannot scale the MachineDeployment"))
}

fn api(tenant: &Tenant, kind: &str) -> Api<DynamicObject> {
    machines::api(&tenant.management.client, tenant.namespace(), kind)
}
