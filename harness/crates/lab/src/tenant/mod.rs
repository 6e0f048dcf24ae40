//! The tenant: a control plane that runs as pods of the management cluster, and its workers.

mod access;
mod balancer;
mod helm;
mod others;
mod pool;
mod release;
mod retries;
#[cfg(test)]
mod tests;

use std::{net::SocketAddrV4, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::Api;
use muster_collect::watch::RETRY;
use muster_core::Cluster;
use muster_images::Tool;
use muster_scenario::{Layout, Workers};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    cluster::ClusterApi,
    context::LabContext,
    guest::{Join, talos::trustd},
    net::address::{TENANT, TRUSTD_PORT, address_of},
    nodes::{Nodes, plan::ENTRY},
    template::fill,
};
pub use access::{Access, throwaway_join};
pub use helm::{CHART, helm_limit};
pub use release::Release;

const POOL_DEFINITION: &str = include_str!("../../manifests/worker-pool-crd.yaml");
const DATASTORE: &str = include_str!("../../manifests/datastore.yaml");

pub struct Tenant {
    pub api: ClusterApi,
    management: ClusterApi,
    layout: Layout,
    access: Access,
    /// The API server's pod, whenever one is ready.
    server: watch::Sender<Option<SocketAddrV4>>,
}

impl Tenant {
    /// Sends nothing yet.
    pub async fn open(
        context: &LabContext,
        management: &ClusterApi,
        layout: Layout,
        access: Access,
    ) -> Result<Tenant> {
        let (server, backend) = watch::channel(access.server);
        let kubeconfig = context.scratch.join("tenant.kubeconfig");
        let api = ClusterApi::open(&context.network, backend, &access.admin, &kubeconfig).await?;
        Ok(Tenant {
            api,
            management: management.clone(),
            layout,
            access,
            server,
        })
    }

    /// Starts the controllers and the certificate signer that muster runs for the tenant. `pool`
    /// has the machines of its worker pool, if it has one.
    fn serve(&self, context: &Arc<LabContext>, pool: Option<(Arc<Nodes>, Workers)>) -> Result<()> {
        let signer = trustd::serve(
            &context.network,
            SocketAddrV4::new(TENANT, TRUSTD_PORT),
            &[self.layout.host(), TENANT.to_string()],
            self.access.talos.clone(),
        )?;
        balancer::start(context, &self.management, &self.layout, self.server.clone());
        let ready = context.observe(Cluster::Tenant, &self.api);
        let controller = pool.map(|(nodes, workers)| pool::Controller {
            context: context.clone(),
            server: self.server.subscribe(),
            management: self.management.clone(),
            tenant: self.api.clone(),
            ready,
            nodes,
            workers,
            join: self.access.join(),
        });
        context.spawn(async move {
            let _signer = signer;
            match controller {
                Some(controller) => controller.run().await,
                None => std::future::pending().await,
            }
        });
        Ok(())
    }

    /// Waits for a control plane of unknown make, and says how far it got if it does not come up.
    async fn until_usable(&self, limit: Duration) -> Result<()> {
        let server = &self.layout.api_server;
        let mut trouble = anyhow!(
            "no pod in {} with the labels {} is Ready",
            self.layout.release.namespace,
            server.label_selector()
        );
        let accounts = Api::<ServiceAccount>::namespaced(self.api.client.clone(), "default");
        let usable = async {
            drop(self.server.subscribe().wait_for(Option::is_some).await);
            trouble = anyhow!("its pod does not answer on port {}", server.port);
            loop {
                trouble = match accounts.get_opt("default").await {
                    Ok(Some(_)) => break,
                    Ok(None) => anyhow!("its controller manager has made no service account"),
                    Err(error) => anyhow!(
                        "asking its pod on port {}, under the name 127.0.0.1: {:#}",
                        server.port,
                        anyhow::Error::from(error)
                    ),
                };
                sleep(RETRY).await;
            }
        };
        let outcome = timeout(limit, usable).await;
        (outcome.map_err(|_| trouble)).context("the tenant is installed, but cannot be used")
    }

    /// For a worker that is made now.
    pub async fn join(&self) -> Join {
        let mut join = self.access.join();
        let current = access::current_token(&self.management, &self.layout).await;
        join.token = current.unwrap_or(join.token);
        join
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

    pub async fn scale(&self, replicas: u8) -> muster_core::Result<()> {
        pool::scale(&self.management, replicas).await
    }

    pub async fn restart_scaler(&self, context: &LabContext) -> muster_core::Result<()> {
        pool::restart_scaler(&self.management, &context.journal).await
    }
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

fn datastore_url() -> String {
    format!("http://{}:2479", address_of(ENTRY))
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
