//! Reads the cluster autoscaler's back-off from the status that it writes into its cluster.

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::{Api, Client, api::ListParams, runtime::watcher::Config};
use muster_core::{printable, state::Backoff};
use serde_json::Value;

use crate::watch::Watch;

/// Never ends. The autoscaler rewrites its status at each scan.
pub async fn follow(tenant: Client, deployment: &str, report: impl Fn(Option<Backoff>)) {
    let maps = Api::<ConfigMap>::namespaced(tenant.clone(), "kube-system");
    let own = Config::default().fields("metadata.name=cluster-autoscaler-status");
    let mut statuses = Watch::new(maps, own);
    let mut scans = 0;
    loop {
        let map = statuses.next().await.values().next();
        let status = map.and_then(|it| it.data.as_ref()?.get("status"));
        let Some(reason) = status.and_then(|it| backoff_reason(it, deployment)) else {
            scans = 0;
            report(None);
            continue;
        };
        if let Ok(pending_pods) = pending_pods(&tenant).await {
            scans += u32::from(pending_pods > 0);
            report(Some(Backoff {
                reason,
                pending_pods,
                scans,
                is_autoscaler: true,
            }));
        }
    }
}

/// How many pods wait for a node.
pub async fn pending_pods(cluster: &Client) -> kube::Result<u32> {
    let unscheduled = ListParams::default().fields("spec.nodeName=,status.phase=Pending");
    let pods = Api::<Pod>::all(cluster.clone());
    Ok(pods.list_metadata(&unscheduled).await?.items.len() as u32)
}

fn backoff_reason(status: &str, deployment: &str) -> Option<String> {
    let status: Value = serde_saphyr::from_str(status).ok()?;
    let is_own = |group: &&Value| {
        group["name"].as_str().and_then(|it| it.rsplit('/').next()) == Some(deployment)
    };
    let scale_up = &status["nodeGroups"].as_array()?.iter().find(is_own)?["scaleUp"];
    let why = scale_up["backoffInfo"]["errorMessage"]
        .as_str()
        .unwrap_or_default();
    (scale_up["status"] == "Backoff")
        .then(|| format!("the cluster autoscaler reports: {}", printable(why)))
}
