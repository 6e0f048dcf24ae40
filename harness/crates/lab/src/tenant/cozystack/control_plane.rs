//! Makes a TenantControlPlane for the chart's KamajiControlPlane, as Kamaji's provider would.

use std::sync::Arc;

use anyhow::{Context, Result};
use muster_collect::watch::Watch;
use muster_images::{ImageSet, KubernetesVersion};
use muster_scenario::{Chart, Layout, Stack, WaitStrategy};
use serde_json::{Value, json};

use super::KUBEVIRT;
use crate::{
    cluster::ClusterApi,
    context::LabContext,
    tenant::{
        built_in::BuiltIn,
        helm::{Installer, Request},
        operators::{INSTALL_LIMIT, retry},
        stack::TenantStack,
    },
};

/// The first has the audit webhook, by which muster times a join.
const TEMPLATES: [&str; 2] = ["audit.yaml", "tenant-control-plane.yaml"];

pub async fn run(context: Arc<LabContext>, management: ClusterApi) -> Result<()> {
    let namespace = Layout::cozystack().release.namespace;
    let mut planes = Watch::unhurried(KUBEVIRT.control_plane.api(&management, &namespace));
    let mut applied = None;
    loop {
        let Some(spec) = planes
            .next()
            .await
            .values()
            .next()
            .map(|it| it.data["spec"].clone())
        else {
            continue;
        };
        if applied.as_ref() == Some(&spec) {
            continue;
        }
        let version = pinned(&spec)?;
        context
            .serve_images(ImageSet::ControlPlane(version))
            .await?;
        for mut object in render(&context, version).await? {
            object["metadata"]["namespace"] = namespace.as_str().into();
            if object["kind"] == "TenantControlPlane" {
                take_over(&mut object["spec"], &spec);
            }
            let apply = || async { management.apply(&object).await.map_err(|it| it.source) };
            retry(INSTALL_LIMIT, apply).await?;
        }
        applied = Some(spec);
    }
}

/// The release of that minor version for which the lab has images.
fn pinned(spec: &Value) -> Result<KubernetesVersion> {
    let version = spec["version"].as_str().and_then(|it| it.rsplit_once('.'));
    version
        .context("the KamajiControlPlane has no version")?
        .0
        .parse()
}

async fn render(context: &LabContext, version: KubernetesVersion) -> Result<Vec<Value>> {
    let request = Request {
        release: &Layout::cozystack().release,
        chart: &Chart::BuiltIn,
        downloads: &[],
        kubernetes_version: version,
        values: &[BuiltIn(Stack::Kamaji).values(version, context.setup.accel)],
        wait: WaitStrategy::HookOnly,
        timeout: INSTALL_LIMIT,
    };
    Installer::at(context).render(request, &TEMPLATES).await
}

/// Adds the settings of the KamajiControlPlane that have a meaning in a lab.
fn take_over(plane: &mut Value, wanted: &Value) {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let append = |list: &mut Value, more: Vec<Value>| *list = json!([items(list), more].concat());
    plane["dataStore"] = wanted["dataStoreName"].clone();
    plane["kubernetes"]["kubelet"] = wanted["kubelet"].clone();

    let (deployment, server) = (
        &mut plane["controlPlane"]["deployment"],
        &wanted["apiServer"],
    );
    let mounts = items(&server["extraVolumeMounts"]);
    // The others are the signer's.
    let mut volumes = items(&wanted["deployment"]["extraVolumes"]);
    volumes.retain(|volume| mounts.iter().any(|it| it["name"] == volume["name"]));
    append(&mut deployment["additionalVolumes"], volumes);
    append(
        &mut deployment["additionalVolumeMounts"]["apiServer"],
        mounts,
    );
    append(
        &mut deployment["extraArgs"]["apiServer"],
        items(&server["extraArgs"]),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_servers_flags_and_volumes_are_added_to_the_labs() {
        let wanted = json!({
            "version": "v1.33.13",
            "apiServer": {"extraArgs": ["--b"], "extraVolumeMounts": [{"name": "own"}]},
            "deployment": {"extraVolumes": [{"name": "talos-ca"}, {"name": "own"}]},
        });
        let mut plane =
            json!({"controlPlane": {"deployment": {"extraArgs": {"apiServer": ["--a"]}}}});
        take_over(&mut plane, &wanted);
        let deployment = &plane["controlPlane"]["deployment"];
        assert_eq!(deployment["extraArgs"]["apiServer"], json!(["--a", "--b"]));
        assert_eq!(deployment["additionalVolumes"], json!([{"name": "own"}]));
        assert_eq!(pinned(&wanted).unwrap().number(), "1.33.4");
    }
}
