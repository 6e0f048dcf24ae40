//! The real Helm against a real API server on the loopback address. With no kubelet, no pod runs.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{Api, Client, api::ListParams, config::Kubeconfig};
use muster_collect::{hosting::PLAIN_SECRETS, process, watch::RETRY};
use muster_images::{Cache, Tool};
use muster_scenario::{Action, Chart, ReleaseId, Scenario, WaitStrategy};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{process::Child, time::sleep};

use super::own_chart;
use crate::{
    cluster::kubeconfig::{Credentials, User},
    pki::{self, Identity},
    tenant::{
        Access,
        helm::{Installer, ReleaseFailed, Request},
    },
};

const START_LIMIT: Duration = Duration::from_secs(120);

struct Loopback {
    client: Client,
    _servers: [Child; 2],
    dir: TempDir,
}

fn binary(tool: Tool) -> PathBuf {
    tool.ensure(&Cache::from_env().unwrap(), &|_| ()).unwrap()
}

impl Loopback {
    async fn start() -> Loopback {
        let dir = tempfile::tempdir().unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [store, peers, api] = listeners.map(|it| it.local_addr().unwrap());
        let ca = Identity::new_ca().unwrap();
        let serving = ca.issue("api", None, &["127.0.0.1".into()]).unwrap();
        let password = pki::new_token().unwrap().reveal();
        let users = format!("{password},admin,admin,system:masters");
        let admin = Credentials {
            ca: ca.certificate,
            user: User::Token(password),
        };
        let kubeconfig = admin.kubeconfig(&format!("https://{api}"));
        for (name, text) in [
            ("crt", &serving.certificate),
            ("key", &serving.key),
            ("public", &pki::public_half(&serving.key).unwrap()),
            ("users", &users),
            ("kubeconfig", &kubeconfig),
        ] {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let serve = |tool, flags: String| {
            let mut command = process::command(binary(tool));
            command.args(flags.split(' ')).current_dir(&dir);
            command.stderr(Stdio::null()).spawn().unwrap()
        };
        let etcd = format!(
            "--listen-client-urls=http://{store} --advertise-client-urls=http://{store} \
             --listen-peer-urls=http://{peers}"
        );
        let server = format!(
            "--etcd-servers=http://{store} --bind-address=127.0.0.1 --secure-port={} \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --tls-cert-file=crt \
             --tls-private-key-file=key --token-auth-file=users --service-account-issuer=test \
             --service-account-key-file=public --service-account-signing-key-file=key",
            api.port()
        );
        let _servers = [serve(Tool::Etcd, etcd), serve(Tool::KubeApiserver, server)];
        let parsed: Kubeconfig = serde_json::from_str(&kubeconfig).unwrap();
        let config = kube::Config::from_custom_kubeconfig(parsed, &Default::default()).await;
        let mut config = config.unwrap();
        config.proxy_url = None;
        let client = Client::try_from(config).unwrap();
        let probe = || hyper::Request::get("/readyz").body(Vec::new()).unwrap();
        let ready = async {
            while client.request_text(probe()).await.is_err() {
                sleep(RETRY).await;
            }
        };
        tokio::time::timeout(START_LIMIT, ready).await.unwrap();
        Loopback {
            client,
            _servers,
            dir,
        }
    }

    /// The error is what Helm said.
    async fn helm(&self, name: &str, chart: &Chart, values: &Value) -> Result<(), String> {
        let outcome = install(binary(Tool::Helm), self.dir.path(), name, chart, values).await;
        outcome.map_err(|error| format!("{error:#}"))
    }
}

async fn install(
    binary: PathBuf,
    dir: &Path,
    name: &str,
    chart: &Chart,
    values: &Value,
) -> anyhow::Result<()> {
    let installer = Installer {
        binary,
        scratch: dir.to_owned(),
        evidence: crate::evidence::Evidence::new(dir)?,
    };
    let request = Request {
        release: &ReleaseId {
            name: name.into(),
            namespace: "hosted".into(),
        },
        chart,
        values: std::slice::from_ref(values),
        downloads: &[],
        kubernetes_version: muster_images::KubernetesVersion::DEFAULT,
        wait: WaitStrategy::HookOnly,
        timeout: Duration::from_secs(2),
    };
    Ok(installer.run(&dir.join("kubeconfig"), request).await??)
}

#[tokio::test]
async fn the_second_chart_needs_its_prerequisite_and_makes_the_secrets_that_its_scenario_names() {
    let (cluster, scenario) = (Loopback::start().await, own_chart());
    let (own, values) = (scenario.own_tenant.unwrap(), &scenario.tenant_values);
    let Action::Helm(first) = &scenario.steps[0].action else {
        panic!("the prerequisite does not come first")
    };
    let said = cluster.helm("solo", &own.chart, values).await.unwrap_err();
    assert!(
        said.contains("install the chart `authority` first"),
        "{said}"
    );
    let ca = first.chart().unwrap();
    cluster.helm("authority", ca, &json!({})).await.unwrap();

    let mut tokens = Vec::new();
    for hook in ["post-install", "post-upgrade"] {
        let said = cluster.helm("solo", &own.chart, values).await.unwrap_err();
        assert!(
            said.contains(hook) && said.contains("solo-admit-nodes"),
            "{said}"
        );
        let secrets = Api::<Secret>::namespaced(cluster.client.clone(), "hosted");
        let secrets = secrets
            .list(&ListParams::default().fields(PLAIN_SECRETS))
            .await;
        let access = Access::among(&Vec::from_iter(&secrets.unwrap()), &own.layout).unwrap();
        assert_eq!(access.join().ca, access.admin.ca);
        tokens.push(access.token);
    }
    assert_eq!(tokens[0], tokens[1]);
}

#[tokio::test(start_paused = true)]
async fn a_helm_that_hangs_is_named_and_is_no_failed_release() {
    let dir = tempfile::tempdir().unwrap();
    // Written by another process, as a file that this one has open could not be run.
    let script = r"printf '#!/bin/sh\nexec /bin/sleep 20' >helm && chmod +x helm";
    let mut write = std::process::Command::new("sh");
    write.args(["-c", script]).current_dir(&dir);
    assert!(write.status().unwrap().success());
    let binary = dir.path().join("helm");
    let outcome = install(binary, dir.path(), "a", &Chart::BuiltIn, &json!({})).await;
    let error = outcome.unwrap_err();
    assert!(!error.is::<ReleaseFailed>());
    assert_eq!(error.to_string(), "Helm did not end within 5m6s");
}

#[tokio::test]
async fn an_archive_gets_the_labs_facts_and_its_schema_opens_no_file() {
    let cluster = Loopback::start().await;
    let dir = cluster.dir.path();
    let refuses_all = dir.join("schema.json");
    fs::write(&refuses_all, r#"{"type": "string"}"#).unwrap();
    let schema = json!({"$ref": format!("file://{}", refuses_all.display())}).to_string();
    let file = fs::File::create(dir.join("note.tgz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, Default::default()));
    for (name, text) in [
        ("Chart.yaml", "{apiVersion: v2, name: note, version: 1.0.0}"),
        ("values.schema.json", &schema),
        (
            "templates/note.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\ndata: {{ toJson .Values }}",
        ),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        let name = format!("note/{name}");
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
    let text = "name: a\nsteps: [helm: {chart: note.tgz, release: note}]";
    fs::write(dir.join("a.yaml"), text).unwrap();
    let scenario = Scenario::load(&dir.join("a.yaml")).unwrap().remove(0);

    let values = json!({"image": "${lab.registry}/busybox", "other": "${HOME}"});
    let chart = scenario.charts().next().unwrap();
    cluster.helm("note", chart, &values).await.unwrap();
    let notes = Api::<ConfigMap>::namespaced(cluster.client.clone(), "hosted");
    assert_eq!(
        json!(notes.get("note").await.unwrap().data),
        json!({"image": "registry.lab/busybox", "other": "${HOME}"})
    );
}
