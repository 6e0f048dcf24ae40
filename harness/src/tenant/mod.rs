//! The tenant: a control plane that runs as pods of the management cluster, and its workers.

mod access;
mod balancer;
mod helm;
mod pool;

use std::{net::SocketAddrV4, sync::Arc};

pub use access::{Access, throwaway_join};
use anyhow::Result;
pub use helm::CHART;
use muster_images::Tool;
use tokio::sync::watch;

use crate::{
    cluster::ClusterApi,
    guest::{address_of, talos::trustd},
    lab::{ENTRY, Nodes, Site},
    net::address::TENANT,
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
    access: Access,
    /// The API server's pod, whenever one is ready.
    server: watch::Sender<Option<SocketAddrV4>>,
}

impl Tenant {
    pub async fn install(
        site: &Site,
        management: &ClusterApi,
        nodes: Arc<Nodes>,
        workers: &Workers,
    ) -> Result<Tenant> {
        management.apply_all(&datastore()).await?;
        management.apply_all(POOL_DEFINITION).await?;
        pool::until_defined(management).await;
        // Helm waits for the Service and the pool, so their controllers must run beside it.
        let serve = async {
            let tenant = Tenant::open(site, management, Access::read(management).await?).await?;
            tenant.serve(site, nodes, workers)?;
            Ok(tenant)
        };
        let ((), tenant) = tokio::try_join!(helm::install(site, management), serve)?;
        tenant.api.until_controllers_run().await;
        Ok(tenant)
    }

    /// Sends nothing yet.
    pub async fn open(site: &Site, management: &ClusterApi, access: Access) -> Result<Tenant> {
        let (server, backend) = watch::channel(access.server);
        let kubeconfig = site.scratch.join("tenant.kubeconfig");
        let api = ClusterApi::open(&site.network, backend, &access.admin, &kubeconfig).await?;
        Ok(Tenant {
            api,
            management: management.clone(),
            access,
            server,
        })
    }

    /// Starts the controllers and the certificate signer that muster runs for the tenant.
    pub fn serve(&self, site: &Site, nodes: Arc<Nodes>, workers: &Workers) -> Result<()> {
        let signer = trustd::serve(
            &site.network,
            SocketAddrV4::new(TENANT, trustd::PORT),
            &[host(), TENANT.to_string()],
            self.access.talos.clone(),
        )?;
        balancer::start(site, &self.management, self.server.clone());
        let controller = pool::Controller {
            management: self.management.clone(),
            tenant: self.api.clone(),
            ready: site.observe(Cluster::Tenant, &self.api),
            nodes,
            workers: workers.clone(),
            join: self.access.join(),
        };
        site.spawn(async move {
            let _signer = signer;
            controller.run().await
        });
        Ok(())
    }

    pub fn access(&self) -> Access {
        Access {
            server: *self.server.borrow(),
            ..self.access.clone()
        }
    }

    pub async fn scale(&self, replicas: u8) -> Result<()> {
        pool::scale(&self.management, replicas).await
    }
}

/// All that shapes an installed tenant, besides the chart.
pub fn recipe() -> [String; 4] {
    [
        datastore(),
        POOL_DEFINITION.to_owned(),
        helm::values().to_string(),
        Tool::Helm.version().to_owned(),
    ]
}

/// The name of the tenant's Service.
fn host() -> String {
    format!("{RELEASE}.{NAMESPACE}.svc")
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
