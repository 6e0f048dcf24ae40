//! The keys that name Kubernetes objects.

use muster_core::Cluster;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Field, KubeYaml, Names, Pairs, form, one_of};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pod {
    /// The pod's name.
    pub name: Field,
    /// By default, default.
    pub namespace: Option<Field>,
    /// By default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = one_of("manifest file")))]
pub struct Apply {
    /// By default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
    /// An object as Kubernetes takes it, or a list of them. Text can hold `${lab.address}` and the
    /// lab's other facts.
    #[schemars(with = "Option<Field<form::Manifests>>")]
    pub manifest: Option<Spanned<KubeYaml>>,
    /// A file of objects, relative to this one.
    pub file: Option<Field>,
    /// Values from Secrets. In the objects, `${secret.NAME}` stands for each.
    #[schemars(with = "Option<std::collections::BTreeMap<String, SecretValue>>")]
    pub secrets: Option<Pairs<SecretValue>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Delete {
    /// By default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
    /// As in v1 or apps/v1.
    pub api_version: Field,
    /// As in Secret.
    pub kind: Field,
    /// The object's name.
    pub name: Field,
    /// The object's namespace, if it has one.
    pub namespace: Option<Field>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretValue {
    /// The Secret's name.
    pub secret: Field,
    /// The key in it.
    pub key: Field,
    /// By default, default.
    pub namespace: Option<Field>,
    /// By default, the cluster that the step applies to.
    pub cluster: Option<Field<Cluster>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Object {
    /// By default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
    /// As in v1 or apps/v1.
    pub api_version: Field,
    /// As in Node.
    pub kind: Field,
    /// The one object's name. Without a name or a selector, every object of the kind is meant.
    pub name: Option<Field>,
    /// The objects' labels, as in {app: web} or "app in (web, db)".
    #[schemars(with = "Option<Field<form::LabelSelector>>")]
    pub selector: Option<Spanned<KubeYaml>>,
    /// For a kind that has namespaces; by default, default.
    pub namespace: Option<Field>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exec {
    /// The pod's name.
    pub pod: Field,
    /// By default, default.
    pub namespace: Option<Field>,
    /// Needed if the pod has several.
    pub container: Option<Field>,
    /// By default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
    /// The program and its arguments. No shell reads them.
    #[schemars(with = "Vec<Field>", length(min = 1))]
    pub command: Spanned<Vec<Field>>,
    /// A phrase, or a list of them, that the output has to hold.
    #[schemars(with = "Option<Field<form::Texts>>")]
    pub shows: Option<Spanned<Names>>,
    /// It is run again until it succeeds, for this long times the time scale.
    pub within: Field<form::Duration>,
}
