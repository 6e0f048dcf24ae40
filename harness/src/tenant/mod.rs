//! The tenant: a control plane that runs as pods of the management cluster, and its workers.

mod access;
mod balancer;
mod helm;
mod pool;

use std::sync::Arc;

use anyhow::Result;
pub use helm::CHART;
use muster_images::Tool;

use crate::{
    cluster::ClusterApi,
    guest::address_of,
    lab::{ENTRY, Nodes, Site},
    scenario::Workers,
    template::fill,
    terms::Cluster,
};

const RELEASE: &str = "tenant";
const NAMESPACE: &str = "default";

const POOL_DEFINITION: &str = include_str!("../../manifests/worker-pool-crd.yaml");
const DATASTORE: &str = include_str!("../../manifests/datastore.yaml");

pub struct Tenant {
    pub api: ClusterApi,
    management: ClusterApi,
}

impl Tenant {
    pub async fn install(site: &Arc<Site>, management: &ClusterApi, nodes: Arc<Nodes>, workers: &Workers) -> Result<Tenant> {
        management.apply_all(&datastore()).await?;
        management.apply_all(POOL_DEFINITION).await?;
        pool::until_defined(management).await;
        // Helm waits for the Service and the pool, so their controllers must run beside it.
        let ((), tenant) = tokio::try_join!(helm::install(site, management), Tenant::connect(site, management, nodes, workers))?;
        tenant.api.until_controllers_run().await;
        Ok(tenant)
    }

    /// Takes up a tenant that came out of a snapshot.
    pub async fn adopt(site: &Arc<Site>, management: &ClusterApi, nodes: Arc<Nodes>, workers: &Workers) -> Result<Tenant> {
        let tenant = Tenant::connect(site, management, nodes, workers).await?;
        tenant.api.until_writable().await;
        Ok(tenant)
    }

    pub async fn scale(&self, replicas: u8) -> Result<()> {
        pool::scale(&self.management, replicas).await
    }

    /// Starts the controllers that muster runs for the tenant.
    async fn connect(site: &Arc<Site>, management: &ClusterApi, nodes: Arc<Nodes>, workers: &Workers) -> Result<Tenant> {
        let server = balancer::start(site, management);
        let access = access::read(management).await?;
        let kubeconfig = site.scratch.join("tenant.kubeconfig");
        let api = ClusterApi::open(&site.network, server, &access.admin, &kubeconfig).await?;
        let controller = pool::Controller {
            management: management.clone(),
            tenant: api.clone(),
            ready: site.observe(Cluster::Tenant, &api),
            nodes,
            workers: workers.clone(),
            join: access.join,
        };
        site.spawn(controller.run());
        Ok(Tenant { api, management: management.clone() })
    }
}

/// All that shapes an installed tenant, besides the chart.
pub fn recipe() -> [String; 4] {
    [datastore(), POOL_DEFINITION.to_owned(), helm::values().to_string(), Tool::Helm.version().to_owned()]
}

fn datastore_url() -> String {
    format!("http://{}:2479", address_of(ENTRY))
}

fn datastore() -> String {
    fill(DATASTORE, &[("ETCD_VERSION", Tool::Etcd.version()), ("DATASTORE", &datastore_url())])
}
