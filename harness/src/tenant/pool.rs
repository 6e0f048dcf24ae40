//! The worker pool's controller: a VM per replica, and a status that follows the tenant's Nodes.

use std::sync::Arc;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Node;
use kube::{
    Api,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
    },
    runtime::watcher::Config,
};
use serde_json::{Value, json};

use super::{NAMESPACE, RELEASE};
use crate::{
    cluster::{
        ClusterApi, plain,
        watch::{RETRY, Watch},
    },
    guest::Join,
    lab::{Nodes, plan},
    observe::cluster::ReadyNodes,
    scenario::Workers,
    terms::{Cluster, NodeId},
    vm::Memory,
};

pub struct Controller {
    pub management: ClusterApi,
    pub tenant: ClusterApi,
    pub ready: ReadyNodes,
    pub nodes: Arc<Nodes>,
    pub workers: Workers,
    pub join: Join,
}

impl Controller {
    pub async fn run(mut self) -> Result<()> {
        let pools = pools(&self.management);
        let mut watch = Watch::new(
            pools.clone(),
            Config::default().fields(&format!("metadata.name={}", name())),
        );
        let (mut pool, mut machines, mut unreported) = (None::<DynamicObject>, 0, false);
        loop {
            tokio::select! {
                found = watch.next() => pool = found.values().next().cloned(),
                Ok(()) = self.ready.changed() => {}
                () = tokio::time::sleep(RETRY), if unreported => {}
            }
            let wanted = pool
                .as_ref()
                .and_then(|pool| pool.data["spec"]["replicas"].as_u64())
                .unwrap_or(0);
            machines = self.resize(machines, wanted).await?;
            unreported = false;
            let Some(pool) = &pool else { continue };
            let ready = (1..=machines)
                .filter(|n| self.ready.borrow().contains(&NodeId::worker(*n)))
                .count();
            let status = status(
                pool.metadata.generation.unwrap_or(0),
                wanted,
                machines,
                ready as u64,
            );
            if pool.data["status"] != status {
                let patch = Patch::Merge(json!({"status": status}));
                unreported = pools
                    .patch_status(&name(), &PatchParams::default(), &patch)
                    .await
                    .is_err();
            }
        }
    }

    /// Returns how many machines there are now. The host has only admitted the scenario's own.
    async fn resize(&self, machines: u8, wanted: u64) -> Result<u8> {
        let available = if self.workers.join == Cluster::Tenant {
            self.workers.count
        } else {
            0
        };
        let target = u8::try_from(wanted).unwrap_or(u8::MAX).min(available);
        for node in (machines + 1..=target).map(NodeId::worker) {
            self.nodes
                .power_on(
                    plan::worker(node, &self.workers, &self.join),
                    Memory::Anonymous,
                )
                .await?;
        }
        for node in (target + 1..=machines).map(NodeId::worker) {
            self.nodes.destroy(node).await?;
            let objects = Api::<Node>::all(self.tenant.client.clone());
            // It may never have registered.
            drop(
                objects
                    .delete(&node.to_string(), &DeleteParams::default())
                    .await,
            );
        }
        Ok(target)
    }
}

/// Helm reads `observedGeneration` and `Reconciling`.
fn status(generation: i64, wanted: u64, machines: u8, ready: u64) -> Value {
    let condition = |kind: &str, holds: bool| {
        json!({
            "type": kind,
            "status": if holds { "True" } else { "False" },
            "reason": if ready == wanted { "NodesReady" } else { "WaitingForNodes" },
            "message": format!("{ready} of {wanted} nodes are Ready"),
        })
    };
    json!({
        "observedGeneration": generation,
        "replicas": machines,
        "readyReplicas": ready,
        "conditions": [condition("Ready", ready == wanted), condition("Reconciling", ready != wanted)],
    })
}

pub async fn scale(management: &ClusterApi, replicas: u8) -> Result<()> {
    let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
    let scaled = pools(management)
        .patch(&name(), &PatchParams::default(), &patch)
        .await;
    scaled
        .map(drop)
        .map_err(plain)
        .context("cannot scale the worker pool")
}

/// A new definition takes a moment to be served.
pub async fn until_defined(management: &ClusterApi) {
    while pools(management)
        .list(&ListParams::default())
        .await
        .is_err()
    {
        tokio::time::sleep(RETRY).await;
    }
}

fn name() -> String {
    format!("{RELEASE}-workers")
}

fn pools(management: &ClusterApi) -> Api<DynamicObject> {
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("muster.test", "v1", "WorkerPool"));
    Api::namespaced_with(management.client.clone(), NAMESPACE, &kind)
}
