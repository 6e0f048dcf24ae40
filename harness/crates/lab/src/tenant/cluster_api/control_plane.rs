//! Does for Cluster API what Kamaji's control-plane provider would: it says that the control plane
//! is up, and how to reach it.

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::ResourceExt;
use muster_collect::watch::{RETRY, Watch};
use muster_scenario::ReleaseId;
use serde_json::json;

use super::{merge, own_api};
use crate::tenant::Tenant;

/// Ends once Cluster API has been told.
pub fn report(tenant: &Tenant) -> impl Future<Output = Result<()>> + use<> {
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
    // Without the last, Cluster API would look for control-plane Machines before it deletes a Node.
    let status = json!({"status": {"initialized": true, "ready": true, "externalManagedControlPlane": true}});
    async move {
        let planes = own_api(&management, "controlplane", "MusterControlPlane");
        let mut is_told = false;
        Watch::unhurried(planes.clone())
            .until(|found| {
                let own = found.values().find(|it| it.name_any() == name);
                is_told = own.is_some_and(|it| it.data["status"]["ready"] == true);
                own.is_some()
            })
            .await;
        while !is_told {
            drop(server.wait_for(Option::is_some).await?);
            is_told = management.apply(&secret).await.is_ok()
                && merge(&planes, &name, status.clone()).await.is_ok();
            tokio::time::sleep(RETRY).await;
        }
        Ok(())
    }
}
