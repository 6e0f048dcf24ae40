//! Diagnoses nodes that muster did not boot, from their cluster, their configuration and their logs.
//! It gathers what a lab would have observed, and hands that to the same rules.

mod sources;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::Result;
use muster_collect::external::{
    Access, Candidates, ClusterSnapshot, Gaps, Hosting, Talosconfig, Unchecked, WorkerConfig,
    files, management, talos,
};
use muster_core::{Cluster, Finding};
use muster_images::{Cache, Tool};
use muster_lab::{cache::fetch, progress::Progress};
use serde::Serialize;

pub use sources::Sources;

#[derive(Serialize)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}

/// An error is the input's fault, and comes before anything is contacted. What goes wrong with a
/// cluster or a node is in `unchecked`.
pub async fn diagnose(sources: Sources) -> Result<Diagnosis> {
    let config = sources.worker_config.as_deref().map(WorkerConfig::read);
    let config = config.transpose()?;
    let logs = (sources.logs.iter()).map(|path| files::log(path));
    let logs = logs.collect::<Result<Vec<_>>>()?;
    let talosconfig = sources.talosconfig.as_deref().map(|path| {
        Talosconfig::read(path, sources.talos_context.as_deref(), &sources.talos_nodes)
    });
    let talosconfig = talosconfig.transpose()?;
    let (mut tenant, mut host) = (None, None);
    if let Some(path) = &sources.kubeconfig {
        tenant = Some(Access::read(path, sources.context.as_deref(), Cluster::Tenant).await?);
    }
    if let Some(path) = &sources.management_kubeconfig {
        let context = sources.management_context.as_deref();
        host = Some(Access::read(path, context, Cluster::Management).await?);
    }

    let gaps = &mut Gaps::default();
    let (mut snapshot, mut hosting) = (None, None);
    if let Some(tenant) = &tenant {
        snapshot = ClusterSnapshot::take(tenant, gaps).await;
        if let Some(host) = &host {
            let cas = cas(tenant, snapshot.as_ref()).await;
            let namespace = sources.management_namespace.as_deref();
            hosting = Hosting::read(host, namespace, &cas, gaps).await;
        }
    }
    let hosting = hosting.unwrap_or_default();
    let mut candidates = Candidates::default();
    if let Some(talosconfig) = &talosconfig {
        candidates.0 = talos::node_facts(talosconfig, pinned_talosctl(), gaps).await;
    }
    candidates.add_worker(config.as_ref(), logs);
    if let Some(snapshot) = &snapshot {
        (candidates.hold_against(snapshot, config.as_ref(), &hosting, gaps)).await;
    }
    (candidates.add_newcomer(snapshot.as_ref(), config.is_some(), &hosting, gaps)).await;
    let kubectl = tenant.as_ref().map(|it| &it.kubectl);
    let findings = candidates.findings(&hosting, kubectl, muster_diagnose::diagnose, gaps);
    note_flags_not_given(&sources, gaps);
    Ok(Diagnosis {
        findings,
        unchecked: std::mem::take(&mut gaps.0),
    })
}

/// The tenant's own word, or else its kubeconfig's: a tenant that is down has to be found too.
async fn cas(tenant: &Access, snapshot: Option<&ClusterSnapshot>) -> Vec<Vec<u8>> {
    let mut published = None;
    if let Some(snapshot) = snapshot {
        let asking = management::cas(&snapshot.client);
        published = Gaps::default().check("", asking).await;
    }
    (published.filter(|it| !it.is_empty())).unwrap_or_else(|| tenant.cas())
}

fn note_flags_not_given(sources: &Sources, gaps: &mut Gaps) {
    if sources.logs.is_empty() && sources.talosconfig.is_none() {
        let what = "the node's boot, and its way to the endpoint";
        gaps.not_given(what, "--log or --talosconfig");
    }
    if sources.kubeconfig.is_none() {
        return gaps.not_given("the cluster's tokens, RBAC, CSRs and Nodes", "--kubeconfig");
    }
    if sources.worker_config.is_none() {
        gaps.not_given("the node's own token and CA", "--worker-config");
    }
    if sources.management_kubeconfig.is_none() {
        let what = "a hosted cluster's release, token Jobs and control plane";
        gaps.not_given(what, "--management-kubeconfig");
    }
}

async fn pinned_talosctl() -> Result<PathBuf> {
    fetch::tool(Tool::Talosctl, &Cache::from_env()?, &Progress::new()).await
}
