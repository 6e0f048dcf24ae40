//! Installs the tenant's chart with the real Helm.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use muster_images::Tool;
use serde_json::{Value, json};

use super::{NAMESPACE, RELEASE, datastore_url};
use crate::{
    cluster::ClusterApi, host::process, lab::Site, net::address::TENANT, observe::audit,
    terms::Cluster,
};

pub static CHART: Dir = include_dir!("$CARGO_MANIFEST_DIR/chart");

pub fn values() -> Value {
    json!({
        "kubernetesVersion": format!("v{}", Tool::KubeApiserver.version()),
        "address": TENANT,
        "datastore": datastore_url(),
        "auditWebhook": audit::webhook(Cluster::Tenant),
    })
}

pub async fn install(site: &Site, management: &ClusterApi) -> Result<()> {
    let home = site.scratch.join("helm");
    fs::create_dir_all(home.join("chart"))?;
    CHART.extract(home.join("chart"))?;
    fs::write(home.join("values.json"), values().to_string())?;
    let log_path = site.evidence.join("helm.log");
    let log =
        File::create(&log_path).with_context(|| format!("cannot write {}", log_path.display()))?;

    let status = process::command(&site.setup.helm)
        .args([
            "install",
            RELEASE,
            "./chart",
            "--namespace",
            NAMESPACE,
            "--values",
            "values.json",
        ])
        .args(["--wait=watcher", "--wait-for-jobs", "--timeout=15m"])
        // An emulated API server takes long to build the schema, and checks each object anyway.
        .arg("--disable-openapi-validation")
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
    let error = said
        .find("Error: ")
        .map_or(said.as_str(), |start| &said[start..]);
    ensure!(status.success(), "Helm failed ({status}): {}", error.trim());
    Ok(())
}
