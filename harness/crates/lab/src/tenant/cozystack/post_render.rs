//! The changes that Flux makes to what Cozystack's chart has rendered, so that it runs in a lab.

use std::path::Path;

use muster_core::Accel;
use muster_scenario::Chart;
use serde_json::{Value, json};

pub fn renderers(chart: &Chart, accel: Accel) -> Vec<Value> {
    let delete = json!({"$patch": "delete"});
    let mut patches = vec![
        patch(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            ".*",
            delete.clone(),
        ),
        patch("apps/v1", "Deployment", ".*-(kccm|kcsi-controller)", delete),
    ];
    if accel == Accel::Tcg {
        let unlimited = |container| {
            let container = json!({"name": container, "resources": {"limits": {"cpu": null}}});
            json!({"spec": {"template": {"spec": {"containers": [container]}}}})
        };

        patches.extend([
            patch(
                "batch/v1",
                "Job",
                ".*-(talos-reconcile|bootstrap-token).*",
                unlimited("kubectl"),
            ),
            patch(
                "batch/v1",
                "Job",
                ".*-oidc-bootstrap",
                unlimited("bootstrap"),
            ),
            patch(
                "apps/v1",
                "Deployment",
                ".*-cluster-autoscaler",
                unlimited("cluster-autoscaler"),
            ),
        ]);
    }
    let images = Vec::from_iter(autoscaler_by_tag(chart));
    vec![json!({"kustomize": {"patches": patches, "images": images}})]
}

pub fn changes(accel: Accel) -> Vec<&'static str> {
    let mut changes = vec![
        "A post-renderer leaves out the add-ons' HelmReleases, the cloud controller and the CSI controller. The lab gives workers their CNI.",
        "A post-renderer names the autoscaler's image by its tag without its digest, so that --images can replace it.",
    ];
    if accel == Accel::Tcg {
        changes.push(
            "For emulation, a post-renderer removes the CPU limits of the Jobs and the autoscaler.",
        );
    }
    changes
}

/// A strategic merge into each object of the kind whose name matches the pattern.
fn patch(version: &str, kind: &str, names: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = version.into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": "any"});
    json!({"target": {"kind": kind, "name": names}, "patch": fields.to_string()})
}

fn autoscaler_by_tag(chart: &Chart) -> Option<Value> {
    let Chart::Own { contents, .. } = chart else {
        return None;
    };
    let mut files = contents.files().into_iter();
    let (_, image) = files.find(|(path, _)| *path == Path::new("images/cluster-autoscaler.tag"))?;
    let (tagged, _digest) = str::from_utf8(image).ok()?.split_once('@')?;
    let (name, tag) = tagged.rsplit_once(':')?;
    Some(json!({"name": name, "newTag": tag}))
}
