//! Installs and upgrades the tenant's chart with the real Helm.

use std::{
    fs::{self, File},
    io::Write,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, api::ListParams};
use muster_images::Tool;
use serde_json::{Value, json};

use super::{NAMESPACE, RELEASE, datastore_url};
use crate::{
    cluster::ClusterApi,
    host::process,
    lab::Site,
    net::address::TENANT,
    observe::{
        audit,
        hosting::{RELEASE_RECORDS, revision_of},
    },
    scenario::WaitStrategy,
    terms::Cluster,
};

pub static CHART: Dir = include_dir!("$CARGO_MANIFEST_DIR/chart");

/// Helm ran to its end, and did not deploy the release.
#[derive(Debug, thiserror::Error)]
#[error("Helm failed: {0}")]
pub struct ReleaseFailed(String);

/// Those that tie the chart to the lab.
pub fn lab_values() -> Value {
    json!({
        "kubernetesVersion": format!("v{}", Tool::KubeApiserver.version()),
        "address": TENANT,
        "datastore": datastore_url(),
        "auditWebhook": audit::webhook(Cluster::Tenant),
    })
}

/// Installs the release, or upgrades it if it has any revision, even a failed one. Of `values`,
/// the later count over the earlier.
pub async fn run(
    site: &Site,
    management: &ClusterApi,
    values: &[Value],
    wait: WaitStrategy,
    timeout: Duration,
) -> Result<()> {
    let home = site.scratch.join("helm");
    fs::create_dir_all(home.join("chart"))?;
    CHART.extract(home.join("chart"))?;
    let mut arguments = format!(
        "upgrade --install {RELEASE} ./chart --namespace {NAMESPACE} --wait={wait} --wait-for-jobs --timeout={}ms",
        timeout.as_millis().max(1)
    );
    for (n, layer) in [lab_values()].iter().chain(values).enumerate() {
        fs::write(home.join(format!("values-{n}.json")), layer.to_string())?;
        arguments += &format!(" --values values-{n}.json");
    }
    let log_path = site.evidence.join("helm.log");
    let log = File::options().append(true).create(true).open(&log_path);
    let mut log = log.with_context(|| format!("cannot write {}", log_path.display()))?;
    writeln!(log, "$ helm {arguments}")?;
    let start = log.metadata()?.len() as usize;

    let status = process::command(&site.setup.helm)
        .args(arguments.split(' '))
        // An emulated API server takes long to build the schema, and checks each object anyway.
        .arg("--disable-openapi-validation")
        // Steps and the scaler write to the release's objects too.
        .arg("--force-conflicts")
        // None of the user's own Helm settings, plugins or clusters.
        .env_clear()
        .env("HOME", &home)
        .arg("--kubeconfig")
        .arg(&management.kubeconfig)
        .current_dir(&home)
        .stdout(log.try_clone()?)
        .stderr(log)
        .status()
        .await
        .context("cannot start Helm")?;
    let said = fs::read_to_string(log_path).unwrap_or_default();
    let said = said.get(start..).unwrap_or_default();
    let error = said
        .split_once("Error: ")
        .map_or(said, |(_, error)| error)
        .trim();
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(ReleaseFailed(error.to_owned()).into()),
        None => bail!("Helm was killed ({status})"),
    }
}

/// Zero before the first install.
pub async fn latest_revision(management: &ClusterApi) -> Result<u32> {
    let secrets = Api::<Secret>::namespaced(management.client.clone(), NAMESPACE);
    let own = ListParams::default()
        .fields(RELEASE_RECORDS)
        .labels(&format!("name={RELEASE}"));
    let records = secrets.list_metadata(&own).await?.items;
    Ok(records.iter().filter_map(revision_of).max().unwrap_or(0))
}
