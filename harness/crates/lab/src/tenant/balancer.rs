//! The load balancer behind the tenant's Service.

use std::net::SocketAddrV4;

use anyhow::Result;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::{
    Api,
    api::{Patch, PatchParams},
    runtime::watcher::Config,
};
use muster_collect::{
    objects::pod_is_ready,
    watch::{RETRY, Watch},
};
use muster_core::API_PORT;
use muster_scenario::Layout;
use serde_json::json;
use tokio::sync::watch;

use crate::{cluster::ClusterApi, context::LabContext, net::address::TENANT};

/// Keeps `backend` at the API server's pod, and relays the tenant's address to it.
pub fn start(
    context: &LabContext,
    management: &ClusterApi,
    layout: &Layout,
    backend: watch::Sender<Option<SocketAddrV4>>,
) {
    let (namespace, server) = (&layout.release.namespace, &layout.api_server);
    context.network.set_name(&layout.host(), TENANT);
    let front = context
        .network
        .balance(SocketAddrV4::new(TENANT, API_PORT), backend.subscribe());
    let pods = Api::<Pod>::namespaced(management.client.clone(), namespace);
    let pods = Watch::new(pods, Config::default().labels(&server.label_selector()));
    let port = server.port;
    context.spawn(async move {
        let _front = front;
        pods.for_ever(|pods| {
            backend.send_modify(|server| {
                *server = pods.values().find_map(|it| endpoint(it, port, *server))
            })
        })
        .await;
        Ok(())
    });
    context.spawn(publish_address(
        Api::namespaced(management.client.clone(), namespace),
        server.service.clone(),
    ));
}

/// The `current` backend stays while its API server is ready, even if a neighbour in its pod is
/// not: the cluster can then be asked what is wrong.
fn endpoint(pod: &Pod, port: u16, current: Option<SocketAddrV4>) -> Option<SocketAddrV4> {
    let status = pod.status.as_ref()?;
    let endpoint = SocketAddrV4::new(status.pod_ip.as_ref()?.parse().ok()?, port);
    let containers = [&status.init_container_statuses, &status.container_statuses];
    let mut containers = containers.into_iter().flatten().flatten();
    let stays =
        current == Some(endpoint) && containers.any(|it| it.name == "kube-apiserver" && it.ready);
    ((pod_is_ready(pod) || stays) && pod.metadata.deletion_timestamp.is_none()).then_some(endpoint)
}

async fn publish_address(services: Api<Service>, name: String) -> Result<()> {
    let status = Patch::Merge(json!({"status": {"loadBalancer": {"ingress": [{"ip": TENANT}]}}}));
    let needs_nothing = |service: &Service| {
        let kind = service.spec.as_ref().and_then(|spec| spec.type_.as_deref());
        let balancer = service
            .status
            .as_ref()
            .and_then(|status| status.load_balancer.as_ref());
        kind != Some("LoadBalancer") || balancer.is_some_and(|balancer| balancer.ingress.is_some())
    };
    let mut watch = Watch::new(
        services.clone(),
        Config::default().fields(&format!("metadata.name={name}")),
    );
    loop {
        if watch.next().await.values().all(needs_nothing) {
            continue;
        }
        while let Err(error) = services
            .patch_status(&name, &PatchParams::default(), &status)
            .await
        {
            if matches!(error, kube::Error::Api(refusal) if refusal.code < 500) {
                break;
            }
            tokio::time::sleep(RETRY).await;
        }
    }
}
