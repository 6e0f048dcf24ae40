//! Does for Cluster API what Kamaji's control-plane provider would: it says that the control plane
//! is up, and how to reach it.

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::ResourceExt;
use muster_collect::watch::{RETRY, Watch};
use muster_core::API_PORT;
use muster_scenario::ReleaseId;
use serde_json::json;

use super::{Contract, merge};
use crate::{net::address::TENANT, tenant::Tenant};

/// Never ends, as the version may change.
pub fn report(tenant: &Tenant, contract: &Contract) -> impl Future<Output = Result<()>> + use<> {
    let (management, mut server) = (tenant.management.clone(), tenant.server.subscribe());
    let ReleaseId { name, namespace } = tenant.layout.release.clone();
    let kubeconfig = tenant.access.admin.kubeconfig(&tenant.access.join().server);
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": format!("{name}-kubeconfig"),
            "namespace": namespace,
            "labels": {"cluster.x-k8s.io/cluster-name": name},
        },
        "type": "cluster.x-k8s.io/secret",
        "data": {"value": BASE64_STANDARD.encode(kubeconfig)},
    });
    let infrastructure = json!({"spec": {"controlPlaneEndpoint": {"host": TENANT, "port": API_PORT}}, "status": {"ready": true}});
    let planes = contract.control_plane.api(&management, &namespace);
    let clusters = contract
        .cluster
        .map(|kind| kind.api(&management, &namespace));
    async move {
        let mut watch = Watch::unhurried(planes.clone());
        loop {
            let Some(own) = watch.next().await.values().find(|it| it.name_any() == name) else {
                continue;
            };
            let (told, version) = (&own.data["status"], &own.data["spec"]["version"]);
            if told["ready"] == true && told["version"] == *version {
                continue;
            }
            // Without the last, Cluster API would look for control-plane Machines before it deletes a Node.
            let status = json!({"status": {"initialized": true, "ready": true, "version": version, "externalManagedControlPlane": true}});
            let tell = || async {
                management.apply(&secret).await.map_err(|it| it.source)?;
                if let Some(clusters) = &clusters {
                    merge(clusters, &name, infrastructure.clone()).await?;
                }
                anyhow::Ok(merge(&planes, &name, status.clone()).await?)
            };
            drop(server.wait_for(Option::is_some).await?);
            while tell().await.is_err() {
                tokio::time::sleep(RETRY).await;
            }
        }
    }
}
