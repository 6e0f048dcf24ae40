//! Flux's helm-controller. muster serves the charts, so it needs only the kinds of source-controller.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use k8s_openapi::api::apps::v1::Deployment;
use kube::Api;
use muster_collect::api::plain;
use muster_core::Accel;
use muster_images::registry::PinnedSource;

use super::{INSTALL_LIMIT, Operator, fetch, retry};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext, setup::Setup};

const CONTROLLER: &str = include_str!("../../../manifests/flux.yaml");

/// helm-controller v1.5.0 and source-controller v1.8.0, which Cozystack v1.6.2 has.
static DEFINITIONS: [PinnedSource; 2] = [
    PinnedSource {
        repository: "fluxcd/helm-controller",
        commit: "c6187842591276f45cbca7adf3e3a5aa5d233328",
        directory: "config/crd/bases",
        sha256: "0932173d512be1422546cd0c03628197ade2ec13b65a4d5a16c2b9d5f7359074",
    },
    PinnedSource {
        repository: "fluxcd/source-controller",
        commit: "7fbbcd66663befc3ea37bd7c74b164b52b259241",
        directory: "config/crd/bases",
        sha256: "243a0c9783741900a7c4a43d1b3e78d84517a28319e86e886b53828d2506e3e1",
    },
];

/// The kinds that helm-controller watches. Each further one would cost the API server a cache.
const WATCHED: [&str; 4] = [
    "helmreleases",
    "helmcharts",
    "ocirepositories",
    "externalartifacts",
];

pub struct HelmController;

#[async_trait]
impl Operator for HelmController {
    fn name(&self) -> &'static str {
        "Flux"
    }

    async fn fetch(&self, setup: &Setup) -> Result<()> {
        for source in &DEFINITIONS {
            fetch(setup, source).await?;
        }
        Ok(())
    }

    fn add_to_key(&self, key: &mut Key, _accel: Accel) {
        key.add([CONTROLLER]);
        key.add(DEFINITIONS.iter().map(|it| it.sha256));
    }

    async fn install(&self, context: &LabContext, management: &ClusterApi) -> Result<()> {
        let is_watched =
            |path: &PathBuf| WATCHED.iter().any(|it| path.to_string_lossy().contains(it));
        for source in &DEFINITIONS {
            let files = fetch(&context.setup, source).await?;
            for (_, bytes) in files.iter().filter(|(path, _)| is_watched(path)) {
                management
                    .apply_all(&String::from_utf8_lossy(bytes))
                    .await?;
            }
        }
        management.apply_all(CONTROLLER).await?;
        let deployments = Api::<Deployment>::namespaced(management.client.clone(), "flux-system");
        let runs = || async {
            let found = deployments
                .get("helm-controller")
                .await
                .map_err(|it| plain(it).source)?;
            ensure!(
                found.status.and_then(|it| it.ready_replicas) > Some(0),
                "its pod is not Ready"
            );
            Ok(())
        };
        retry(INSTALL_LIMIT, runs)
            .await
            .context("Flux's helm-controller does not start")
    }

    fn changes(&self, accel: Accel) -> Vec<&'static str> {
        let mut changes = vec![
            "Flux's helm-controller runs from muster's Deployment, without probes, limits, metrics or leader election.",
            "muster serves the chart to Flux as an ExternalArtifact, in place of source-controller.",
        ];
        if accel == Accel::Tcg {
            changes.push("For emulation, the HelmRelease turns OpenAPI validation off.");
        }
        changes
    }
}
