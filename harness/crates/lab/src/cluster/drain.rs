//! Empties a node as `kubectl drain --ignore-daemonsets --force` does, and forgets one.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, EvictParams, ListParams, Patch, PatchParams},
};
use muster_collect::{api::plain, pods::full_name};
use muster_core::{NodeId, Result, printable};
use serde_json::json;

use super::ClusterApi;

const INTERVAL: Duration = Duration::from_secs(1);
const MIRROR: &str = "kubernetes.io/config.mirror";

/// Why a node is not empty yet. The one to report comes first in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error, Debug)]
pub enum Obstacle {
    #[error("a disruption budget keeps pod {0} there: {1}")]
    Budget(String, String),
    #[error("pod {0} was evicted, and has not ended")]
    Terminating(String),
    #[error("{0}")]
    Api(String),
}

impl ClusterApi {
    /// Returns once the node is cordoned and empty. `on_obstacle` hears what it waits for.
    pub async fn drain(&self, node: NodeId, mut on_obstacle: impl FnMut(Obstacle)) {
        loop {
            match self.evict_all(node).await {
                Ok(None) => return,
                Ok(Some(obstacle)) => on_obstacle(obstacle),
                Err(error) => on_obstacle(Obstacle::Api(error.to_string())),
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    /// It may never have registered.
    pub async fn delete_node(&self, node: NodeId) -> Result<()> {
        let nodes = Api::<Node>::all(self.client.clone());
        match nodes
            .delete(&node.to_string(), &DeleteParams::default())
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            deleted => deleted.map(drop).map_err(plain),
        }
    }

    async fn evict_all(&self, node: NodeId) -> Result<Option<Obstacle>> {
        let cordon = Patch::Merge(json!({"spec": {"unschedulable": true}}));
        let nodes = Api::<Node>::all(self.client.clone());
        (nodes
            .patch(&node.to_string(), &PatchParams::default(), &cordon)
            .await)
            .map_err(plain)?;
        let on_node = ListParams::default().fields(&format!("spec.nodeName={node}"));
        let pods = Api::<Pod>::all(self.client.clone())
            .list(&on_node)
            .await
            .map_err(plain)?;
        let evictions = pods
            .iter()
            .filter(|it| can_leave(it))
            .map(|it| self.evict(it));
        Ok(try_join_all(evictions).await?.into_iter().min())
    }

    async fn evict(&self, pod: &Pod) -> Result<Obstacle> {
        if pod.metadata.deletion_timestamp.is_none() {
            let pods =
                Api::<Pod>::namespaced(self.direct.clone(), &pod.namespace().unwrap_or_default());
            match pods.evict(&pod.name_any(), &EvictParams::default()).await {
                Err(kube::Error::Api(status)) if status.code == 404 => {}
                Err(kube::Error::Api(ref status))
                    if let Some(cause) = (status.details.iter().flat_map(|it| &it.causes))
                        .find(|it| it.reason == "DisruptionBudget") =>
                {
                    return Ok(Obstacle::Budget(full_name(pod), printable(&cause.message)));
                }
                evicted => drop(evicted.map_err(plain)?),
            }
        }
        Ok(Obstacle::Terminating(full_name(pod)))
    }
}

/// A DaemonSet's pod or a static one would only come back.
fn can_leave(pod: &Pod) -> bool {
    let is_daemon = pod
        .owner_references()
        .iter()
        .any(|it| it.kind == "DaemonSet");
    !is_daemon && !pod.annotations().contains_key(MIRROR)
}
