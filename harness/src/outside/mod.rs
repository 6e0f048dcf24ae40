//! Diagnoses nodes that muster did not boot, from their cluster, their configuration and their logs.
//! It gathers what a lab would have observed, and hands that to the same rules.

mod cluster;
mod files;
#[cfg(any(test, fuzzing))]
#[allow(clippy::unwrap_used, reason = "it is test code")]
pub mod fuzz;
mod kubeconfig;
mod lines;
mod lineup;
mod log;
mod management;
mod plugin;
mod redact;
mod remedy;
mod sources;
mod survey;
mod suspect;
mod talos;
#[cfg(test)]
mod tests;
mod unchecked;

use anyhow::Result;
use files::WorkerConfig;
use kubeconfig::Access;
use lineup::Lineup;
use log::Log;
use management::Hosting;
use serde::Serialize;
pub use sources::Sources;
use survey::Survey;
use suspect::{Position, Suspect};
use talos::Talosconfig;
use unchecked::{Gaps, Unchecked};

use crate::terms::{Cluster, Finding, NodeId};

/// Every outsider's timeline is of this one.
const NODE: NodeId = NodeId::worker(1);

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
    let (mut survey, mut hosting) = (None, None);
    if let Some(tenant) = &tenant {
        survey = Survey::take(tenant, gaps).await;
        if let Some(host) = &host {
            let authorities = authorities(tenant, survey.as_ref()).await;
            let namespace = sources.management_namespace.as_deref();
            hosting = Hosting::read(host, namespace, &authorities, gaps).await;
        }
    }
    let hosting = hosting.unwrap_or_default();
    let mut lineup = Lineup::default();
    if let Some(talosconfig) = &talosconfig {
        lineup.0 = talos::suspects(talosconfig, gaps).await;
    }
    lineup.add_worker(config.as_ref(), logs);
    if let Some(survey) = &survey {
        (lineup.hold_against(survey, config.as_ref(), &hosting, gaps)).await;
    }
    (lineup.add_newcomer(survey.as_ref(), config.is_some(), &hosting, gaps)).await;
    let kubectl = tenant.as_ref().map(|it| &it.kubectl);
    let findings = lineup.findings(&hosting, kubectl, gaps);
    note_flags_not_given(&sources, gaps);
    Ok(Diagnosis {
        findings,
        unchecked: std::mem::take(&mut gaps.0),
    })
}

/// The tenant's own word, or else its kubeconfig's: a tenant that is down has to be found too.
async fn authorities(tenant: &Access, survey: Option<&Survey>) -> Vec<Vec<u8>> {
    let mut published = None;
    if let Some(survey) = survey {
        let asking = management::authorities(&survey.client);
        published = Gaps::default().check("", asking).await;
    }
    (published.filter(|it| !it.is_empty())).unwrap_or_else(|| tenant.authorities())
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
        gaps.not_given("the node's own token and authority", "--worker-config");
    }
    if sources.management_kubeconfig.is_none() {
        let what = "a hosted cluster's release, token Jobs and control plane";
        gaps.not_given(what, "--management-kubeconfig");
    }
}
