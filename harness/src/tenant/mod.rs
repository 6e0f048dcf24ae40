//! The tenant: a control plane that runs as pods of the management cluster, and its workers.

mod access;
mod balancer;
mod helm;
mod pool;
mod release;

use std::{net::SocketAddrV4, sync::Arc};

pub use access::{Access, throwaway_join};
use anyhow::Result;
pub use helm::CHART;
use muster_images::Tool;
pub use release::Release;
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
    fn serve(&self, site: &Arc<Site>, nodes: Arc<Nodes>, workers: &Workers) -> Result<()> {
        let signer = trustd::serve(
            &site.network,
            SocketAddrV4::new(TENANT, trustd::PORT),
            &[host(), TENANT.to_string()],
            self.access.talos.clone(),
        )?;
        balancer::start(site, &self.management, self.server.clone());
        let controller = pool::Controller {
            site: site.clone(),
            server: self.server.subscribe(),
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

    /// Waits until its balancer has no API server to relay to.
    pub async fn until_down(&self) {
        // It cannot fail while `self` holds the sender.
        drop(self.server.subscribe().wait_for(Option::is_none).await);
    }

    pub async fn scale(&self, replicas: u8) -> Result<()> {
        pool::scale(&self.management, replicas).await
    }

    pub async fn restart_scaler(&self, site: &Site) -> Result<()> {
        pool::restart_scaler(&self.management, &site.journal).await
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
