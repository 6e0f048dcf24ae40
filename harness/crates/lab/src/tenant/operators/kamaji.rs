//! Kamaji, from its own chart, with an etcd DataStore.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};

use kube::api::DynamicObject;
use muster_collect::api::plain;
use muster_core::Accel;
use muster_images::{KubernetesVersion, registry::PinnedSource};
use muster_scenario::{Chart, Contents, Layout, ReleaseId, SecretKey, Source, WaitStrategy};
use serde_json::{Value, json};

use super::{INSTALL_LIMIT, Operator, fetch, retry, until_admitted};
use crate::{
    cache::key::Key,
    cluster::ClusterApi,
    context::LabContext,
    setup::Setup,
    tenant::{
        datastore_address,
        helm::{Installer, Request},
    },
};

const VERSION: &str = "26.3.6-edge";
/// Kamaji's chart repository has only a chart that follows its main branch.
static CHART: PinnedSource = PinnedSource {
    repository: "clastix/kamaji",
    commit: "e51909fae3f5221b14c83413aaa5df07b64d3336",
    directory: "charts/kamaji",
    sha256: "1075e3e71ca850c733370c479760e7ee6e892b451780a9d316c46924601345bd",
};

const LAB_TEMPLATE: &str = include_str!("../../../manifests/kamaji.yaml");
const NAMESPACE: &str = "kamaji-system";
const API_VERSION: &str = "kamaji.clastix.io/v1alpha1";
const KIND: &str = "TenantControlPlane";

pub struct Kamaji;

#[async_trait]
impl Operator for Kamaji {
    fn name(&self) -> &'static str {
        "Kamaji"
    }

    async fn fetch(&self, setup: &Setup) -> Result<()> {
        chart(setup).await.map(drop)
    }

    fn add_to_key(&self, key: &mut Key, accel: Accel) {
        key.add([CHART.sha256, LAB_TEMPLATE, &values(accel).to_string()]);
    }

    async fn install(&self, context: &LabContext, management: &ClusterApi) -> Result<()> {
        let release = ReleaseId {
            name: "kamaji".into(),
            namespace: NAMESPACE.into(),
        };

        let request = Request {
            release: &release,
            chart: &chart(&context.setup).await?,
            downloads: &[],
            kubernetes_version: KubernetesVersion::DEFAULT,
            values: &[values(context.setup.accel)],
            wait: WaitStrategy::Watcher,
            timeout: INSTALL_LIMIT,
        };
        let attempt = Installer::at(context)
            .run(&management.kubeconfig, request)
            .await?;
        attempt.context("cannot install Kamaji")?;
        trust_webhooks(management).await?;
        until_admitted(management, trial())
            .await
            .context("Kamaji is installed, but takes no TenantControlPlane")
    }

    fn chart_values(&self, accel: Accel) -> Value {
        json!({"kamaji": {"enabled": true, "emulated": accel == Accel::Tcg}})
    }

    async fn until_settled(
        &self,
        management: &ClusterApi,
        layout: &Layout,
        limit: Duration,
    ) -> Result<()> {
        // Kamaji names the Service after it.
        let name = &layout.api_server.service;
        let planes = management.namespaced(API_VERSION, KIND, &layout.release.namespace);
        let check =
            || async { check_settled(&planes.get(name).await.map_err(|it| plain(it).source)?) };
        retry(limit, check)
            .await
            .with_context(|| format!("the TenantControlPlane {name} is not ready"))
    }

    fn changes(&self, accel: Accel) -> Vec<&'static str> {
        let mut changes = vec![
            "Kamaji's telemetry is off.",
            "Helm issues the certificate of Kamaji's webhooks, in place of cert-manager.",
            "The DataStore is one etcd pod without access control, in place of the kamaji-etcd chart.",
        ];
        if accel == Accel::Tcg {
            changes.push("For emulation, Kamaji's operator has no resource requests or limits, liveness probe or leader election, and a longer readiness timeout.");
            changes.push("For emulation, the chart by default gives the TenantControlPlane longer probes and leases, the Recreate strategy, and fewer caches.");
        }
        changes
    }
}

/// Upstream's, with a template of muster's in place of cert-manager and kamaji-etcd.
async fn chart(setup: &Setup) -> Result<Chart> {
    let mut files = fetch(setup, &CHART).await?;
    for kind in ["certificate", "issuer"] {
        files.remove(Path::new(&format!("templates/certmanager_{kind}.yaml")));
    }
    files.insert("templates/muster.yaml".into(), LAB_TEMPLATE.into());
    // Helm requires even a dependency that is turned off.
    let empty = "{apiVersion: v2, name: kamaji-etcd, version: 0.11.0}";
    files.insert("charts/kamaji-etcd/Chart.yaml".into(), empty.into());
    Ok(Chart::Own {
        source: Source {
            path: format!("Kamaji {VERSION}"),
            git: None,
        },
        contents: Arc::new(Contents::of(files)?),
    })
}

fn values(accel: Accel) -> Value {
    let mut values = json!({
        "image": {"tag": VERSION},
        "telemetry": {"disabled": true},
        "kamaji-etcd": {"deploy": false},
        "muster": {
            "etcdAddress": datastore_address().ip(),
            "etcdImage": "${lab.registry}/etcd:${lab.etcdVersion}",
            "plainUrl": "${lab.datastore}",
        },
    });
    if accel == Accel::Tcg {
        // On a busy node, a pod that requests CPU starves etcd and the API servers, which request none.
        values["resources"] = json!({"limits": null, "requests": null});
        values["livenessProbe"] = Value::Null;
        values["readinessProbe"] = json!({"timeoutSeconds": 30});
        values["extraArgs"] = json!(["--leader-elect=false"]);
    }
    values
}

/// Does what cert-manager's CA injector would.
async fn trust_webhooks(management: &ClusterApi) -> Result<()> {
    let place = SecretKey {
        secret: "kamaji-webhook-server-cert".into(),
        key: "ca.crt".into(),
    };
    let ca = management
        .secret_value(NAMESPACE, &place)
        .await
        .map_err(|it| it.source)?;
    let config = json!({"caBundle": BASE64_STANDARD.encode(ca)});
    for (kind, hooks) in [
        ("Mutating", &["mtenantcontrolplane.kb.io"][..]),
        (
            "Validating",
            &["vtenantcontrolplane.kb.io", "telemetry.kamaji.clastix.io"],
        ),
    ] {
        let hooks = hooks
            .iter()
            .map(|name| json!({"name": name, "clientConfig": config}));
        let fields = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": format!("{kind}WebhookConfiguration"),
            "metadata": {"name": format!("kamaji-{}-webhook-configuration", kind.to_lowercase())},
            "webhooks": hooks.collect::<Vec<_>>(),
        });
        management.apply(&fields).await.map_err(|it| it.source)?;
    }
    Ok(())
}

/// Its webhook cannot default the fields of a section that is absent.
fn trial() -> Value {
    json!({"apiVersion": API_VERSION, "kind": KIND, "spec": {
        "networkProfile": {},
        "controlPlane": {"deployment": {}, "service": {"serviceType": "ClusterIP"}},
        "kubernetes": {"version": KubernetesVersion::DEFAULT.to_string(), "kubelet": {}},
    }})
}

fn check_settled(plane: &DynamicObject) -> Result<()> {
    let status = &plane.data["status"];
    let version = &status["kubernetesResources"]["version"];
    let state = version["status"].as_str().unwrap_or("empty");
    ensure!(state == "Ready", "its status is {state}");
    ensure!(
        status["observedGeneration"].as_i64() >= plane.metadata.generation
            && version["version"] == plane.data["spec"]["kubernetes"]["version"],
        "Kamaji has not acted on its latest change"
    );
    // Despite its name, that phase makes only the bindings that a token needs.
    ensure!(
        status["kubeadmPhase"]["bootstrapToken"]["lastUpdate"].is_string(),
        "Kamaji has not added the join RBAC"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ready_control_plane_is_settled_only_once_it_is_current_and_has_its_rbac() {
        let settled = json!({
            "metadata": {"generation": 2},
            "spec": {"kubernetes": {"version": "v1.34.3"}},
            "status": {
                "observedGeneration": 2,
                "kubernetesResources": {"version": {"status": "Ready", "version": "v1.34.3"}},
                "kubeadmPhase": {"bootstrapToken": {"lastUpdate": "2026-01-01T00:00:00Z"}},
            },
        });
        let check = |plane: Value| check_settled(&serde_json::from_value(plane).unwrap());
        check(settled.clone()).unwrap();
        for (place, value, why) in [
            ("/status", Value::Null, "status is empty"),
            (
                "/status/kubernetesResources/version/status",
                json!("NotReady"),
                "is NotReady",
            ),
            ("/metadata/generation", json!(3), "latest change"),
            (
                "/spec/kubernetes/version",
                json!("v1.35.0"),
                "latest change",
            ),
            (
                "/status/kubeadmPhase/bootstrapToken",
                json!({}),
                "join RBAC",
            ),
        ] {
            let mut plane = settled.clone();
            *plane.pointer_mut(place).unwrap() = value;
            assert!(
                check(plane).unwrap_err().to_string().contains(why),
                "{place}"
            );
        }
    }
}
