//! The worker pool: muster's model of a Cluster API MachineDeployment, with its health check and
//! the cluster autoscaler.

mod controller;
mod health;
mod scaler;
mod source;
mod spec;

use std::time::Duration;

use controller::Controller;
use kube::{
    Api,
    api::{DynamicObject, ListParams},
    runtime::watcher::Config,
};
use muster_collect::{
    Journal,
    api::plain,
    watch::{RETRY, Watch},
};
use muster_core::{NodeId, Result, Timeline};
use muster_scenario::Layout;
use serde_json::{Value, json};
pub use source::WorkerPool;

use super::merge;
use crate::cluster::ClusterApi;

/// A new value restarts the scaler, as `kubectl rollout restart` does a Deployment.
const RESTART_ANNOTATION: &str = "muster.test/restart-scaler";

/// The workers that were removed by name, the latest last. The pool takes them back last.
const REMOVED_ANNOTATION: &str = "muster.test/removed";

/// A machine, as the health check and the scaler see it.
#[derive(Clone, Copy)]
struct Machine {
    node: NodeId,
    /// In the scenario's time, which the time scale does not stretch.
    age: Duration,
    has_node: bool,
    is_ready: bool,
}

pub async fn scale(management: &ClusterApi, replicas: u8) -> Result<()> {
    let scaled = change(management, json!({"spec": {"replicas": replicas}})).await;
    scaled.map_err(|it| it.context("cannot scale the worker pool"))
}

/// Scales the pool down by this very worker, as Cluster API's `delete-machine` annotation does.
pub async fn release(management: &ClusterApi, node: NodeId, most: u8) -> Result<()> {
    let mut spec = spec::Spec::of(&pools(management).get(&name()).await.map_err(plain)?);
    let others = spec
        .members(most)
        .into_iter()
        .filter(|it| *it != node)
        .count();
    spec.removed.retain(|it| *it != node);
    let removed = spec
        .removed
        .iter()
        .chain([&node])
        .map(NodeId::to_string)
        .collect::<Vec<_>>()
        .join(",");
    let patch = json!({
        "metadata": {"annotations": {REMOVED_ANNOTATION: removed}},
        "spec": {"replicas": others},
    });
    (change(management, patch).await).map_err(|it| it.context("cannot scale the worker pool"))
}

pub async fn restart_scaler(management: &ClusterApi, journal: &Journal) -> Result<()> {
    let annotations = json!({RESTART_ANNOTATION: journal.now().as_millis().to_string()});
    let restarted = change(
        management,
        json!({"metadata": {"annotations": annotations}}),
    )
    .await;
    restarted.map_err(|it| it.context("cannot restart the scaler"))?;
    until_scaler_is_fresh(journal).await;
    Ok(())
}

pub async fn until_scaler_is_fresh(journal: &Journal) {
    let is_fresh = |seen: &Timeline| seen.pool.as_ref()?.backoff.is_none().then_some(());
    journal.until(is_fresh).await;
}

/// Waits until the controller has acted on the pool as it is now, if there is one.
pub async fn until_current(pools: &Api<DynamicObject>, journal: &Journal) -> Result<()> {
    let pool = pools.get_opt(&name()).await.map_err(plain)?;
    if let Some(generation) = pool.and_then(|pool| pool.metadata.generation) {
        // Cluster API does not count a change that it cannot carry out as observed.
        let is_current = |seen: &Timeline| {
            let pool = seen.pool.as_ref()?;
            (pool.generation >= generation || pool.obstacle.is_some()).then_some(())
        };
        journal.until(is_current).await;
    }
    Ok(())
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

pub fn watch(management: &ClusterApi) -> Watch<DynamicObject> {
    let own = Config::default().fields(&format!("metadata.name={}", name()));
    Watch::new(pools(management), own)
}

async fn change(management: &ClusterApi, patch: Value) -> Result<()> {
    merge(&pools(management), &name(), patch)
        .await
        .map_err(plain)
}

pub fn name() -> String {
    format!("{}-workers", Layout::built_in().release.name)
}

pub fn pools(management: &ClusterApi) -> Api<DynamicObject> {
    let namespace = Layout::built_in().release.namespace;
    management.namespaced("muster.test/v1", "WorkerPool", &namespace)
}
