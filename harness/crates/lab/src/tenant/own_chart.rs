//! The tenant of a chart of the user's own. It has no pool, so its workers are powered on directly.

use std::time::Duration;

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::Api;
use muster_collect::watch::RETRY;

use muster_scenario::{Chart, Layout, OwnTenant, WaitStrategy};
use tokio::time::{sleep, timeout};

use super::{
    Tenant,
    stack::TenantStack,
    workers::{Direct, WorkerSource},
};
use crate::cache::key::Key;

pub struct OwnChart(pub OwnTenant);

#[async_trait]
impl TenantStack for OwnChart {
    fn chart(&self) -> Chart {
        self.0.chart.clone()
    }

    fn layout(&self) -> Layout {
        self.0.layout.clone()
    }

    fn first_wait(&self, time_scale: f64) -> (WaitStrategy, Duration) {
        (self.0.wait, self.0.timeout.mul_f64(time_scale))
    }

    fn workers(&self) -> Box<dyn WorkerSource> {
        Box::new(Direct)
    }

    fn add_to_key(&self, key: &mut Key) {
        add_chart(key, &self.0);
    }

    /// Waits for a control plane of unknown make, and says how far it got if it does not come up.
    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> anyhow::Result<()> {
        let server = &tenant.layout.api_server;
        let mut trouble = anyhow!(
            "no pod in {} with the labels {} is Ready",
            tenant.layout.release.namespace,
            server.label_selector()
        );
        let accounts = Api::<ServiceAccount>::namespaced(tenant.api.client.clone(), "default");
        let usable = async {
            drop(tenant.server.subscribe().wait_for(Option::is_some).await);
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
}

pub fn add_chart(key: &mut Key, own: &OwnTenant) {
    key.add([format!("{:?}", own.layout), own.wait.to_string()]);
    if let Chart::Remote(chart) = &own.chart {
        key.add([chart.to_string()]);
    }
    if let Chart::Own { contents, .. } = &own.chart {
        for (path, bytes) in contents.files() {
            key.add([path.as_os_str().as_encoded_bytes(), bytes]);
        }
    }
}
