//! Cluster API and its Talos bootstrap provider, from the manifests in their source.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};

use muster_collect::{api::plain, hosting::machines};
use muster_core::Accel;
use muster_images::registry::PinnedSource;
use muster_scenario::Layout;
use serde_json::{Value, json};

use super::{Operator, fetch, retry, until_admitted};
use crate::{
    cache::key::Key,
    cluster::ClusterApi,
    context::LabContext,
    pki::Identity,
    setup::Setup,
    template::fill,
    tenant::{cluster_api::MUSTER, merge, pool},
};

const MANAGER: &str = include_str!("../../../manifests/cluster-api/manager.yaml");

/// The releases that Cozystack v1.6.2 has.
static PROVIDERS: [Provider; 2] = [
    Provider {
        name: "capi",
        config: PinnedSource {
            repository: "kubernetes-sigs/cluster-api",
            commit: "647a1b741bc86dd759583a44b50a3ba8dbd326c4",
            directory: "config",
            sha256: "7bae8f7861dda3fbaaabaa5ea22a16cc4e28b7c14d9525108511ea11f2e457f9",
        },
        image: "registry.k8s.io/cluster-api/cluster-api-controller:v1.10.1",
        args: &[
            "--diagnostics-address=0",
            // A new cluster has nothing to migrate.
            "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
        ],
        trial: r#"{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "spec": {}}"#,
    },
    Provider {
        name: "cabpt",
        config: PinnedSource {
            repository: "siderolabs/cluster-api-bootstrap-provider-talos",
            commit: "065b6843501a9b9fad01133b30f98b891aa5aceb",
            directory: "config",
            sha256: "f03916d97b84b9d3f07033cb4005f14f97fcd507f77faac0c1d3c6bbf6fe7435",
        },
        image: "ghcr.io/siderolabs/cluster-api-talos-controller:v0.6.12",
        // Its role does not cover the MachinePools that it would watch.
        args: &[
            "--diagnostics-address=0",
            "--feature-gates=MachinePool=false",
        ],
        trial: r#"{"apiVersion": "bootstrap.cluster.x-k8s.io/v1alpha3", "kind": "TalosConfig",
            "spec": {"generateType": "worker"}}"#,
    },
];

struct Provider {
    /// What its namespace and its objects begin with.
    name: &'static str,
    config: PinnedSource,
    image: &'static str,
    args: &'static [&'static str],
    /// An object that its webhooks admit, as JSON.
    trial: &'static str,
}

pub struct Providers;

#[async_trait]
impl Operator for Providers {
    fn name(&self) -> &'static str {
        "Cluster API"
    }

    async fn fetch(&self, setup: &Setup) -> Result<()> {
        for provider in &PROVIDERS {
            fetch(setup, &provider.config).await?;
        }
        Ok(())
    }

    fn add_to_key(&self, key: &mut Key, _accel: Accel) {
        key.add([&format!("{MUSTER:?}"), MANAGER]);
        for provider in &PROVIDERS {
            key.add([provider.config.sha256, provider.image]);
            key.add(provider.args);
        }
    }

    async fn install(&self, context: &LabContext, management: &ClusterApi) -> Result<()> {
        for kind in MUSTER.kinds() {
            kind.define(management).await?;
        }
        for provider in &PROVIDERS {
            let files = fetch(&context.setup, &provider.config).await?;
            for manifest in provider.manifests(&files)? {
                management.apply(&manifest).await.map_err(|it| it.source)?;
            }
        }
        for Provider { image, trial, .. } in &PROVIDERS {
            (until_admitted(management, serde_json::from_str(trial)?).await)
                .with_context(|| format!("{image} is installed, but admits nothing"))?;
        }
        Ok(())
    }

    fn chart_values(&self, _accel: Accel) -> Value {
        json!({"clusterApi": {"enabled": true}})
    }

    async fn until_settled(
        &self,
        management: &ClusterApi,
        layout: &Layout,
        limit: Duration,
    ) -> Result<()> {
        let release = &layout.release;
        let clusters = machines::api(&management.client, &release.namespace, "Cluster");
        let deployments =
            machines::api(&management.client, &release.namespace, "MachineDeployment");
        let check = || async {
            let cluster = clusters
                .get(&release.name)
                .await
                .map_err(|it| plain(it).source)?;
            ensure!(
                cluster.data["status"]["controlPlaneReady"] == true,
                "it has no control plane"
            );
            let workers = deployments
                .get(&pool::name())
                .await
                .map_err(|it| plain(it).source)?;
            if workers.data["status"]["observedGeneration"].is_null() {
                // It has backed off for want of its template, and only a change makes it look again.
                let touch = json!({"metadata": {"annotations": {"muster.test/touched": jiff::Timestamp::now().to_string()}}});
                merge(&deployments, &pool::name(), touch).await?;
                bail!("Cluster API has not acted on its MachineDeployment");
            }
            Ok(())
        };
        (retry(limit, check).await)
            .with_context(|| format!("the Cluster {} is not ready", release.name))
    }

    fn changes(&self, _accel: Accel) -> Vec<&'static str> {
        vec![
            "Cluster API and its Talos provider run from muster's Deployments, without probes, limits, metrics or leader election.",
            "muster issues their webhooks' certificates, and each of their kinds has only its newest version.",
            "muster annotates the new MachineDeployment, to end Cluster API's back-off once its template exists.",
        ]
    }
}

impl Provider {
    /// Does what its kustomization and cert-manager would. The manager comes last, as it needs its kinds.
    fn manifests(&self, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Vec<Value>> {
        let (ca, namespace) = (Identity::new_ca()?, format!("{}-system", self.name));
        let mut manifests = Vec::new();
        for (path, bytes) in files {
            let documents = || {
                serde_saphyr::from_slice_multiple::<Value>(bytes).with_context(|| {
                    format!(
                        "cannot read {} of {}",
                        path.display(),
                        self.config.repository
                    )
                })
            };
            if path.starts_with("crd/bases") {
                manifests.extend(documents()?.into_iter().map(with_stored_version));
            } else if path.ends_with("rbac/role.yaml") || path.ends_with("webhook/manifests.yaml") {
                for mut object in documents()? {
                    let name = object["metadata"]["name"].as_str().unwrap_or_default();
                    object["metadata"]["name"] = format!("{}-{name}", self.name).into();
                    for hook in object
                        .get_mut("webhooks")
                        .and_then(Value::as_array_mut)
                        .into_iter()
                        .flatten()
                    {
                        hook["clientConfig"]["service"]["namespace"] = namespace.as_str().into();
                        hook["clientConfig"]["caBundle"] =
                            BASE64_STANDARD.encode(&ca.certificate).into();
                    }
                    manifests.push(object);
                }
            }
        }
        let server = ca.issue(
            self.name,
            None,
            &[format!("webhook-service.{namespace}.svc")],
        )?;
        let values: [(&str, &str); _] = [
            ("NAME", self.name),
            ("IMAGE", self.image),
            ("ARGS", &json!(self.args).to_string()),
            ("CERTIFICATE", &BASE64_STANDARD.encode(server.certificate)),
            ("KEY", &BASE64_STANDARD.encode(server.key)),
        ];
        manifests.extend(serde_saphyr::from_multiple::<Value>(&fill(
            MANAGER, &values,
        ))?);
        Ok(manifests)
    }
}

/// With one version, a kind needs no conversion webhook.
fn with_stored_version(mut definition: Value) -> Value {
    if let Some(versions) = definition["spec"]["versions"].as_array_mut() {
        versions.retain(|it| it["storage"] == true);
    }
    // Cluster API looks up the version of a provider's kind by this label.
    let version = definition["spec"]["versions"][0]["name"].clone();
    definition["metadata"]["labels"]["cluster.x-k8s.io/v1beta1"] = version;
    definition
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_manifests_are_fitted_to_its_namespace_and_the_others_are_left_out() {
        let files = [
            (
                "crd/bases/a.yaml",
                "{kind: Crd, spec: {versions: [{name: v1, storage: false}, {name: v2, storage: true}]}}",
            ),
            ("crd/patches/a.yaml", "{kind: Patch}"),
            ("rbac/leader_election_role.yaml", "{kind: Role}"),
            (
                "rbac/role.yaml",
                "{kind: ClusterRole, metadata: {name: manager-role}}",
            ),
            (
                "webhook/manifests.yaml",
                "{kind: Hooks, metadata: {name: a}, webhooks: [{}]}",
            ),
        ];
        let files = files.map(|(path, text)| (path.into(), text.into())).into();
        let all = PROVIDERS[1].manifests(&files).unwrap();
        assert_eq!(
            all[0]["spec"]["versions"],
            json!([{"name": "v2", "storage": true}])
        );
        assert_eq!(
            all[0]["metadata"]["labels"],
            json!({"cluster.x-k8s.io/v1beta1": "v2"})
        );
        let binding = all
            .iter()
            .find(|it| it["kind"] == "ClusterRoleBinding")
            .unwrap();
        assert_eq!(all[1]["metadata"]["name"], binding["roleRef"]["name"]);
        let client = &all[2]["webhooks"][0]["clientConfig"];
        assert_eq!(client["service"]["namespace"], all[3]["metadata"]["name"]);
        assert!(client["caBundle"].is_string());
    }
}
