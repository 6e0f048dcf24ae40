//! Faults of the tenant's control plane, made through its pod in the management cluster.

use std::rc::Rc;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams},
    runtime::watcher::Config,
};
use muster_collect::{
    pods::{CONTROLLER_MANAGER, crash_of},
    watch::Watch,
};
use muster_core::Cluster;
use serde_json::json;

use super::undo::Applied;
use crate::lab::Lab;

/// Its Deployment then makes another.
pub async fn kill_api_server(lab: &Lab) -> muster_core::Result<Applied> {
    let (pods, pod) = find(lab).await?;
    let at_once = DeleteParams::default().grace_period(0);
    let deleted = pods.delete(&pod.name_any(), &at_once).await;
    deleted.context("cannot delete the API server's pod")?;
    lab.until_endpoint_is_silent(Cluster::Tenant).await?;
    Ok(Applied::without_undo())
}

pub async fn crash_controller_manager(lab: &Lab) -> muster_core::Result<Applied> {
    let found = Rc::new(ControllerManager::find(lab).await?);
    let kept = found.clone();
    Ok(Applied::with_undo(async move |_| Ok(kept.restore().await?))
        .finished_by(async move |_| Ok(found.crash().await?)))
}

/// The image is all that can change in a pod without restarting its API server too.
struct ControllerManager {
    pods: Api<Pod>,
    pod: String,
    image: String,
    /// A neighbour's, whose program exits on flags that it does not know.
    wrong_image: String,
}

impl ControllerManager {
    async fn find(lab: &Lab) -> Result<ControllerManager> {
        let (pods, pod) = find(lab).await?;
        let containers = || pod.spec.iter().flat_map(|spec| &spec.containers);
        let image = |is_own| {
            let mut fitting = containers().filter(|it| (it.name == CONTROLLER_MANAGER) == is_own);
            let image = fitting.next_back().and_then(|it| it.image.clone());
            image.with_context(|| {
                format!("the API server's pod has no {CONTROLLER_MANAGER} beside another container")
            })
        };
        Ok(ControllerManager {
            pod: pod.name_any(),
            image: image(true)?,
            wrong_image: image(false)?,
            pods,
        })
    }

    /// Returns once it has crashed.
    async fn crash(&self) -> Result<()> {
        self.set_image(&self.wrong_image).await?;
        let named = Config::default().fields(&format!("metadata.name={}", self.pod));
        let is_down = |pod: &Pod| crash_of(pod, CONTROLLER_MANAGER).is_some();
        let watch = Watch::new(self.pods.clone(), named);
        watch.until(|pods| pods.values().any(is_down)).await;
        Ok(())
    }

    async fn restore(&self) -> Result<()> {
        self.set_image(&self.image).await
    }

    async fn set_image(&self, image: &str) -> Result<()> {
        let patch = Patch::Strategic(
            json!({"spec": {"containers": [{"name": CONTROLLER_MANAGER, "image": image}]}}),
        );
        match self
            .pods
            .patch(&self.pod, &PatchParams::default(), &patch)
            .await
        {
            // The pod that took its place is sound.
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            patched => patched
                .map(drop)
                .context("cannot change the controller manager"),
        }
    }
}

async fn find(lab: &Lab) -> Result<(Api<Pod>, Pod)> {
    let layout = lab.scenario().tenant_layout();
    let pods = Api::<Pod>::namespaced(
        lab.api(Cluster::Management).await?.client.clone(),
        &layout.release.namespace,
    );
    let own = ListParams::default().labels(&layout.api_server.label_selector());
    let pod = pods.list(&own).await?.into_iter().next();
    Ok((pods, pod.context("the tenant has no API server pod")?))
}
