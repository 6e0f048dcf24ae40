//! The custom kinds that muster serves, or only stores, in place of another project's controller.

use anyhow::Result;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde_json::json;

use crate::cluster::ClusterApi;

/// It has no schema, and its status is an ordinary field.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
}

impl Kind {
    pub const fn infrastructure(name: &'static str) -> Kind {
        Kind {
            group: "infrastructure.cluster.x-k8s.io",
            version: "v1alpha1",
            name,
        }
    }

    pub const fn control_plane(name: &'static str) -> Kind {
        Kind {
            group: "controlplane.cluster.x-k8s.io",
            version: "v1alpha1",
            name,
        }
    }

    pub fn api(self, management: &ClusterApi, namespace: &str) -> Api<DynamicObject> {
        let api_version = format!("{}/{}", self.group, self.version);
        management.namespaced(&api_version, self.name, namespace)
    }

    pub async fn define(self, management: &ClusterApi) -> Result<()> {
        let kind = GroupVersionKind::gvk(self.group, self.version, self.name);
        let plural = ApiResource::from_gvk(&kind).plural;
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{plural}.{}", self.group),
                // Cluster API looks up the version of a provider's kind by this label.
                "labels": {"cluster.x-k8s.io/v1beta1": self.version},
            },
            "spec": {
                "group": self.group,
                "scope": "Namespaced",
                "names": {"kind": self.name, "plural": plural},
                "versions": [{"name": self.version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
            },
        });
        management.apply(&definition).await.map_err(|it| it.source)
    }
}
