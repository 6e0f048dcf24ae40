//! The load balancer behind the tenant's Service.

use std::net::SocketAddrV4;

use anyhow::Result;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::{
    Api,
    api::{Patch, PatchParams},
    runtime::watcher::Config,
};
use serde_json::json;
use tokio::sync::watch;

use super::{NAMESPACE, RELEASE, host};
use crate::{
    cluster::{
        API_PORT, ClusterApi,
        watch::{RETRY, Watch},
    },
    lab::Site,
    net::address::TENANT,
    observe::objects::pod_is_ready,
};

/// Keeps `backend` at the API server's pod, and relays the tenant's address to it.
pub fn start(site: &Site, management: &ClusterApi, backend: watch::Sender<Option<SocketAddrV4>>) {
    site.network.set_name(&host(), TENANT);
    let front = site
        .network
        .balance(SocketAddrV4::new(TENANT, API_PORT), backend.subscribe());
    let pods = Api::<Pod>::namespaced(management.client.clone(), NAMESPACE);
    let pods = Watch::new(
        pods,
        Config::default().labels(&format!("kamaji.clastix.io/name={RELEASE}")),
    );
    site.spawn(async move {
        let _front = front;
        pods.for_ever(|pods| {
            backend.send_modify(|server| *server = pods.values().find_map(endpoint))
        })
        .await;
        Ok(())
    });
    site.spawn(publish_address(Api::namespaced(
        management.client.clone(),
        NAMESPACE,
    )));
}

fn endpoint(pod: &Pod) -> Option<SocketAddrV4> {
    let address = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
    (pod_is_ready(pod) && pod.metadata.deletion_timestamp.is_none())
        .then(|| SocketAddrV4::new(address, API_PORT))
}

async fn publish_address(services: Api<Service>) -> Result<()> {
    let status = Patch::Merge(json!({"status": {"loadBalancer": {"ingress": [{"ip": TENANT}]}}}));
    let has_address = |service: &Service| {
        let balancer = service
            .status
            .as_ref()
            .and_then(|status| status.load_balancer.as_ref());
        balancer.is_some_and(|balancer| balancer.ingress.is_some())
    };
    let mut watch = Watch::new(
        services.clone(),
        Config::default().fields(&format!("metadata.name={RELEASE}")),
    );
    loop {
        if watch.next().await.values().all(has_address) {
            continue;
        }
        while let Err(error) = services
            .patch_status(RELEASE, &PatchParams::default(), &status)
            .await
        {
            if matches!(error, kube::Error::Api(refusal) if refusal.code < 500) {
                break;
            }
            tokio::time::sleep(RETRY).await;
        }
    }
}
