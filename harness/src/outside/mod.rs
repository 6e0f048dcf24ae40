//! Diagnoses nodes that muster did not boot, from their cluster, their configuration and their logs.
//! It gathers what a lab would have observed, and hands that to the same rules.

mod cluster;
mod files;
mod log;
mod survey;
mod suspect;
#[cfg(test)]
mod tests;

use std::{fmt::Display, path::PathBuf};

use anyhow::Result;
use files::WorkerConfig;
use log::Log;
use serde::Serialize;
use survey::Survey;
use suspect::{Position, Suspect};

use crate::terms::{Finding, NodeId, Stage};

/// Every outsider's timeline is of this one.
const NODE: NodeId = NodeId::worker(1);
const NAMELESS: &str = "the worker";

#[derive(clap::Args)]
#[group(id = "outside")]
#[command(next_help_heading = "A cluster that muster did not boot")]
pub struct Sources {
    /// An administrator's kubeconfig for the cluster that the nodes should join
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Which of its contexts [default: the current one]
    #[arg(long, value_name = "C", requires = "kubeconfig")]
    context: Option<String>,
    /// A stuck worker's Talos machine configuration, or its bootstrap kubeconfig
    #[arg(long, value_name = "FILE", requires = "kubeconfig")]
    worker_config: Option<PathBuf>,
    /// That worker's kubelet log or Talos console log; it can be given more than once
    #[arg(long = "log", value_name = "FILE")]
    logs: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}

#[derive(Serialize)]
pub struct Unchecked {
    pub what: String,
    pub why: String,
    /// Without it, having no finding means nothing.
    pub matters: bool,
}

impl Unchecked {
    fn failed(what: &str, why: impl Display) -> Unchecked {
        Unchecked {
            what: what.to_owned(),
            why: why.to_string(),
            matters: true,
        }
    }

    fn not_given(what: &str, flag: &str) -> Unchecked {
        Unchecked {
            matters: false,
            ..Unchecked::failed(what, format!("that needs {flag}"))
        }
    }
}

/// An error is the input's fault. What goes wrong with the cluster is in `unchecked`.
pub async fn diagnose(sources: Sources) -> Result<Diagnosis> {
    let config = sources
        .worker_config
        .as_deref()
        .map(WorkerConfig::read)
        .transpose()?;
    let mut worker = Suspect {
        name: NAMELESS.to_owned(),
        ..Suspect::default()
    };
    for path in &sources.logs {
        let log = Log::read(&files::log(path)?);
        worker.position = Position::further(worker.position, log.position);
        worker.complaints.extend(log.complaints);
    }
    let mut diagnosis = Diagnosis::default();
    let (unchecked, has_logs) = (&mut diagnosis.unchecked, !sources.logs.is_empty());
    let survey = match &sources.kubeconfig {
        Some(path) => Survey::take(cluster::connect(path, sources.context).await?, unchecked).await,
        None => {
            unchecked.push(Unchecked::not_given(
                "the cluster's tokens, RBAC, CSRs and Nodes",
                "--kubeconfig",
            ));
            None
        }
    };
    if !has_logs {
        unchecked.push(Unchecked::not_given(
            "the node's boot, and its way to the endpoint",
            "--log",
        ));
    }
    let mut suspects = Vec::new();
    match (survey, config) {
        (Some(survey), Some(config)) => survey.examine(&mut worker, config, unchecked).await,
        (Some(survey), None) => {
            unchecked.push(Unchecked::not_given(
                "the node's own token and authority",
                "--worker-config",
            ));
            suspects = survey.suspects(unchecked).await;
        }
        (None, _) => {}
    }
    let is_open = worker
        .position
        .is_none_or(|it| !it.is_held && it.needs.is_some_and(|stage| stage < Stage::Ready));
    suspects.insert(0, worker);
    diagnosis.findings = suspects.into_iter().filter_map(Suspect::finding).collect();
    if has_logs && is_open && diagnosis.findings.is_empty() {
        let why = "no line of a kubelet or of Talos shows it registered, or held at a stage";
        diagnosis
            .unchecked
            .push(Unchecked::failed("how far the node got", why));
    }
    Ok(diagnosis)
}
