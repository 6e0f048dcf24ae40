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
        let no_election = json!([{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--leader-elect=false"}]);
        let autoscaler = json!({"kind": "Deployment", "name": ".*-cluster-autoscaler"});
        let unlimited = |container| {
            let container = json!({"name": container, "resources": {"limits": {"cpu": null}, "requests": {"cpu": null}}});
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
            json!({"target": autoscaler, "patch": no_election.to_string()}),
        ]);
    }
    let images = Vec::from_iter(autoscaler_image(chart, accel));
    vec![json!({"kustomize": {"patches": patches, "images": images}})]
}

pub fn changes(accel: Accel) -> [&'static str; 2] {
    [
        "A post-renderer leaves out the add-ons' HelmReleases, the cloud controller and the CSI controller. The lab gives workers their CNI.",
        match accel {
            Accel::Kvm => {
                "A post-renderer names the autoscaler's image by its tag without its digest, so that --images can replace it."
            }
            Accel::Tcg => {
                "For emulation, a post-renderer removes the CPU requests and limits of the Jobs and the autoscaler, and runs upstream's autoscaler v1.32.1 without leader election."
            }
        },
    ]
}

/// A strategic merge into each object of the kind whose name matches the pattern.
fn patch(version: &str, kind: &str, names: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = version.into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": "any"});
    json!({"target": {"kind": kind, "name": names}, "patch": fields.to_string()})
}

fn autoscaler_image(chart: &Chart, accel: Accel) -> Option<Value> {
    let Chart::Own { contents, .. } = chart else {
        return None;
    };
    let mut files = contents.files().into_iter();
    let (_, image) = files.find(|(path, _)| *path == Path::new("images/cluster-autoscaler.tag"))?;
    let (tagged, _digest) = str::from_utf8(image).ok()?.split_once('@')?;
    let (name, tag) = tagged.rsplit_once(':')?;
    Some(match accel {
        Accel::Kvm => json!({"name": name, "newTag": tag}),
        // Cozystack's is v1.32.0, which refuses `--leader-elect`, and loses its lease at each restore.
        Accel::Tcg => {
            json!({"name": name, "newName": "registry.k8s.io/autoscaling/cluster-autoscaler", "newTag": "v1.32.1"})
        }
    })
}
