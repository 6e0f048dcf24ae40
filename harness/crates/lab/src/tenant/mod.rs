//! The tenant: a control plane that runs as pods of the management cluster, and its workers.

mod access;
mod balancer;
mod built_in;
mod cluster_api;
mod cozystack;
mod deployer;
mod flux;
mod helm;
mod kinds;
mod operators;
mod others;
mod own_chart;
mod pool;
mod release;

mod revisions;
mod stack;
#[cfg(test)]
mod tests;
mod workers;

use std::net::SocketAddrV4;

pub use access::{Access, throwaway_join};
use anyhow::Result;
pub use helm::{fact, helm_limit};
use kube::api::{Api, DynamicObject, Patch, PatchParams};
use muster_collect::joins::ReadyNodes;
use muster_core::Cluster;
use muster_images::Tool;
use muster_scenario::Layout;
pub use operators::operators_of;
pub use release::Release;
pub use revisions::latest_changes;
use serde_json::Value;
pub use stack::stack_of;
use tokio::sync::watch;

use crate::{
    addons::ClusterAddons,
    cluster::ClusterApi,
    context::LabContext,
    guest::{ENTRY, Join, talos::trustd},
    net::address::{TENANT, TRUSTD_PORT, address_of},
    template::fill,
};

const POOL_DEFINITION: &str = include_str!("../../manifests/worker-pool-crd.yaml");
const DATASTORE: &str = include_str!("../../manifests/datastore.yaml");

pub struct Tenant {
    pub api: ClusterApi,
    pub addons: ClusterAddons,
    management: ClusterApi,
    layout: Layout,
    access: Access,
    /// The API server's pod, whenever one is ready.
    server: watch::Sender<Option<SocketAddrV4>>,
}

impl Tenant {
    /// Sends nothing yet.
    async fn open(
        context: &LabContext,
        management: &ClusterApi,
        layout: Layout,
        access: Access,
        addons: ClusterAddons,
    ) -> Result<Tenant> {
        let (server, backend) = watch::channel(access.server);
        let kubeconfig = context.scratch.join("tenant.kubeconfig");
        let api = ClusterApi::open(&context.network, backend, &access.admin, &kubeconfig).await?;
        Ok(Tenant {
            api,
            addons,
            management: management.clone(),
            layout,
            access,
            server,
        })
    }

    /// Starts the certificate signer and the load balancer that muster runs for any tenant.
    fn serve(&self, context: &LabContext) -> Result<ReadyNodes> {
        let signer = trustd::serve(
            &context.network,
            SocketAddrV4::new(TENANT, TRUSTD_PORT),
            &[self.layout.host(), TENANT.to_string()],
            self.access.talos.clone(),
        )?;
        context.spawn(async move {
            let _signer = signer;
            std::future::pending().await
        });
        balancer::start(context, &self.management, &self.layout, self.server.clone());
        Ok(context.observe(Cluster::Tenant, &self.api))
    }

    /// For a worker that is made now.
    pub async fn join(&self) -> Result<Join> {
        let mut join = self.access.join();
        join.services = self.addons.install(&self.api).await?;
        let current = access::current_token(&self.management, &self.layout).await;
        join.token = current.unwrap_or(join.token);
        Ok(join)
    }

    /// Of the management cluster.
    fn namespace(&self) -> &str {
        &self.layout.release.namespace
    }

    pub fn access(&self) -> Access {
        Access {
            server: *self.server.borrow(),
            ..self.access.clone()
        }
    }

    /// Waits until its balancer has no API server to relay to.
    pub async fn until_down(&self) {
        // It cannot fail while `self` holds the sender.
        drop(self.server.subscribe().wait_for(Option::is_none).await);
    }
}

async fn merge(api: &Api<DynamicObject>, name: &str, patch: Value) -> kube::Result<()> {
    let (params, patch) = (PatchParams::default(), Patch::Merge(patch));
    api.patch(name, &params, &patch).await.map(drop)
}

/// All that shapes an installed tenant, besides the chart.
pub fn recipe() -> [String; 4] {
    [
        datastore(),
        POOL_DEFINITION.to_owned(),
        helm::lab_values().to_string(),
        Tool::Helm.version().to_owned(),
    ]
}

/// The etcd that all tenants share.
pub fn datastore_address() -> SocketAddrV4 {
    SocketAddrV4::new(address_of(ENTRY), 2479)
}

fn datastore_url() -> String {
    format!("http://{}", datastore_address())
}

fn datastore() -> String {
    fill(
        DATASTORE,
        &[
            ("ETCD_VERSION", Tool::Etcd.version()),
            ("DATASTORE", &datastore_url()),
        ],
    )
}
