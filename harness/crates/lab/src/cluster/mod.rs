//! The host's way into one cluster of a lab: a loopback forward, a kubeconfig and a client.

mod client;
pub mod drain;
mod exec;
pub mod kubeconfig;
mod objects;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
    runtime::watcher,
};
use kubeconfig::Credentials;
use muster_collect::watch;

use crate::{
    host::private,
    net::{Backend, Forward, Network},
};

#[derive(Clone)]
pub struct ClusterApi {
    pub client: Client,
    pub kubeconfig: PathBuf,
    /// It repeats no request.
    direct: Client,
    pub admin: Credentials,
    _forward: Arc<Forward>,
}

impl ClusterApi {
    /// Sends nothing yet, so the API server need not be up.
    pub async fn open(
        network: &Network,
        server: Backend,
        admin: &Credentials,
        kubeconfig: &Path,
    ) -> Result<Self> {
        let forward = network
            .forward(server)
            .await
            .context("cannot listen on the loopback address")?;
        let text = admin.kubeconfig(&format!("https://{}", forward.address()));
        private::write(kubeconfig, &text)?;
        Ok(ClusterApi {
            client: client::open(&text).await?,
            direct: client::open_without_repeats(&text).await?,
            kubeconfig: kubeconfig.to_owned(),
            admin: admin.clone(),
            _forward: Arc::new(forward),
        })
    }

    pub async fn until_ready(&self) -> Result<()> {
        loop {
            let request = hyper::Request::get("/readyz").body(Vec::new())?;
            if self.client.request_text(request).await.is_ok() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    /// A write goes all the way to etcd, which a read need not.
    pub async fn until_writable(&self) {
        let metadata = ObjectMeta {
            generate_name: Some("muster-probe-".to_owned()),
            ..ObjectMeta::default()
        };
        let probe = ConfigMap {
            metadata,
            ..ConfigMap::default()
        };
        let probes = Api::namespaced(self.client.clone(), "kube-system");
        while probes.create(&PostParams::default(), &probe).await.is_err() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Waits for the controllers that a join needs. Each makes its own service account as it
    /// starts, and the last two accounts are the work of a running one.
    pub async fn until_controllers_run(&self) {
        const ACCOUNTS: [&str; 4] = [
            "kube-system/certificate-controller",
            "kube-system/node-controller",
            "kube-system/default",
            "default/default",
        ];
        let accounts = Api::<ServiceAccount>::all(self.client.clone());
        let all_exist =
            |found: &watch::Objects<_>| ACCOUNTS.iter().all(|name| found.contains_key(*name));
        watch::Watch::new(accounts, watcher::Config::default())
            .until(all_exist)
            .await;
    }
}
