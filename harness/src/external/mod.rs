//! Diagnoses nodes that muster did not boot, from their cluster, their configuration and their logs.
//! It gathers what each source has, and hands that to diagnosis.

mod sources;
#[cfg(test)]
mod tests;

use anyhow::ensure;
use muster_core::Stage;
use std::path::PathBuf;

use anyhow::Result;
use kube::Client;
use muster_collect::external::{
    Access, Gaps, Gathering, Talosconfig, Unchecked, WorkerConfig,
    attachments::{self, Input, Unreadable},
    management, survey, talos,
};
use muster_core::{Cluster, Finding, Undecided, survey::Document};
use muster_diagnose::{Logs, diagnose_outside};
use muster_images::{Cache, Tool};
use muster_lab::{cache::fetch, progress::Progress};
use serde::Serialize;

pub use sources::Sources;

/// Of many nodes that are passed over alike, so many are named.
const NAMES_SHOWN: usize = 10;

#[derive(Serialize)]
pub struct Diagnosis {
    pub inputs: Vec<Input>,
    pub findings: Vec<Finding>,
    pub undecided: Vec<Undecided>,
    pub unchecked: Vec<Unchecked>,
}

/// An error is the input's fault, and comes before anything is contacted. What goes wrong with a
/// cluster or a node is in `unchecked`.
pub async fn diagnose(paths: &[PathBuf], sources: Sources) -> Result<Diagnosis> {
    let (mut logs, progress) = (Logs::default(), Progress::new());
    let (mut on_log, on_progress) = (|log: &Document| logs.read(log), |it| progress.doing(it));
    let mut gathering = Gathering::new(&mut on_log, &on_progress);
    let inputs = read_files(paths, &sources, &mut gathering)?;
    ask_live(&sources, &progress, &mut gathering).await?;

    let Gathering {
        survey, mut gaps, ..
    } = gathering;
    let nameless = if sources.logs.is_empty() && sources.worker_config.is_none() {
        "the node"
    } else {
        "the worker"
    };
    let muster_diagnose::Diagnosis {
        findings,
        undecided,
        passed_over,
    } = diagnose_outside(&survey, logs, nameless);
    // More likely the wrong directory than a node that has logged nothing.
    if let ([dir], [only], true) = (
        paths,
        &undecided[..],
        findings.is_empty() && sources.is_empty(),
    ) {
        let is_blank = only.needs == Stage::Booted && only.evidence.is_empty();
        ensure!(
            !dir.is_dir() || !is_blank,
            "{} holds no evidence of a run, and no log that muster knows",
            dir.display()
        );
    }
    for it in &undecided {
        gaps.failed(
            &format!("how far {} got", it.node),
            "nothing shows it registered, or held at a stage",
        );
    }
    for (reason, mut nodes) in passed_over {
        let more = nodes.drain(NAMES_SHOWN.min(nodes.len())..).count();
        let more = if more > 0 {
            format!(" and {more} more")
        } else {
            String::new()
        };
        gaps.absent(&format!("{}{more}", nodes.join(", ")), reason.why());
    }
    note_flags_not_given(paths, &sources, &mut gaps);
    Ok(Diagnosis {
        inputs,
        findings,
        undecided,
        unchecked: gaps.0,
    })
}

/// One that holds nothing to read is an error only if there is nothing else to go by.
fn read_files(paths: &[PathBuf], sources: &Sources, into: &mut Gathering) -> Result<Vec<Input>> {
    let is_alone = paths.len() == 1 && sources.is_empty();
    let mut inputs = Vec::new();
    for path in paths.iter().chain(&sources.logs) {
        match attachments::read(path, into) {
            Ok(input) => inputs.push(input),
            Err(error) if error.is::<Unreadable>() && !is_alone => into
                .gaps
                .failed(&path.display().to_string(), error.root_cause()),
            Err(error) => return Err(error),
        }
    }
    Ok(inputs)
}

async fn ask_live(sources: &Sources, progress: &Progress, into: &mut Gathering<'_>) -> Result<()> {
    let config = sources
        .worker_config
        .as_deref()
        .map(WorkerConfig::read)
        .transpose()?;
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

    if let Some(tenant) = &tenant {
        into.survey.kubectl = Some(tenant.kubectl.0.clone());
        let (client, mut origin) = (tenant.connect("the cluster", &mut into.gaps).await, None);
        if let Some(host) = &host {
            let cas = cas(tenant, client.as_ref()).await;
            origin =
                management::read(host, sources.management_namespace.as_deref(), &cas, into).await;
        }
        if let Some(client) = &client {
            survey::take(client, config.as_ref(), origin.as_ref(), into).await;
        }
    }
    if let Some(talosconfig) = &talosconfig {
        talos::ask(talosconfig, pinned_talosctl(progress), into).await;
    }
    Ok(())
}

/// The tenant's own word, or else its kubeconfig's: a tenant that is down has to be found too.
async fn cas(tenant: &Access, client: Option<&Client>) -> Vec<Vec<u8>> {
    let mut published = None;
    if let Some(client) = client {
        published = Gaps::default().check("", management::cas(client)).await;
    }
    (published.filter(|it| !it.is_empty())).unwrap_or_else(|| tenant.cas())
}

fn note_flags_not_given(paths: &[PathBuf], sources: &Sources, gaps: &mut Gaps) {
    if paths.is_empty() && sources.logs.is_empty() && sources.talosconfig.is_none() {
        gaps.not_given(
            "the node's boot, and its way to the endpoint",
            "--log or --talosconfig",
        );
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

async fn pinned_talosctl(progress: &Progress) -> Result<PathBuf> {
    fetch::tool(Tool::Talosctl, &Cache::from_env()?, progress).await
}
