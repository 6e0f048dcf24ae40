//! The keys that speak of charts: `tenant`, and the `helm` step.

use muster_core::Cluster;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Field, KubeYaml, Number, Pairs, Text, form, one_of};
use crate::{HelmOutcome, Stack, WaitStrategy};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tenant {
    /// What runs its control plane; by default, built-in.
    pub stack: Option<Field<Stack>>,
    /// A directory or a .tgz, relative to this file; an oci:// address; a name in the repository; or
    /// built-in.
    pub chart: Option<Field>,
    /// The address of the chart repository that has it.
    pub repository: Option<Field>,
    /// The exact version of a chart from a registry or a repository.
    pub version: Option<Field>,
    /// Files of values, relative to this one. Later ones count over earlier ones, and values over all.
    pub values_files: Option<Vec<Field>>,
    /// Takes the chart, as a path in a repository, from its history.
    #[schemars(with = "Option<Git>")]
    pub git: Option<Spanned<Git>>,
    /// The release's name; by default, tenant.
    pub release: Option<Field<form::DnsLabel>>,
    /// The release's namespace, which is created if need be; by default, default.
    pub namespace: Option<Field<form::DnsLabel>>,
    /// Laid over the release's values so far. Text can hold `${lab.address}` and the lab's other
    /// facts.
    #[schemars(with = "Option<Field<form::Values>>")]
    pub values: Option<Spanned<KubeYaml>>,
    /// What Helm waits for before it runs the post hooks; by default, watcher.
    pub wait: Option<Field<WaitStrategy>>,
    /// Helm's own timeout, times the time scale; by default, 5m.
    pub timeout: Option<Field<form::Duration>>,
    /// Where your chart keeps an administrator's kubeconfig.
    #[schemars(with = "Option<SecretKey>")]
    pub kubeconfig: Option<Spanned<SecretKey>>,
    /// Where it keeps the CA that workers trust; by default, that is the kubeconfig's.
    #[schemars(with = "Option<SecretKey>")]
    pub ca: Option<Spanned<SecretKey>>,
    /// Where your chart keeps the token that workers present, whole or in halves.
    #[schemars(with = "Option<Token>")]
    pub token: Option<Spanned<Token>>,
    /// How to find your chart's API server.
    #[schemars(with = "Option<ApiServer>")]
    pub api_server: Option<Spanned<ApiServer>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("dependencies" = {
    "repository": ["chart", "version"], "version": ["chart"], "git": ["chart"], "release": ["chart"],
    "namespace": ["release"], "cluster": ["release"],
}))]
pub struct Helm {
    /// A directory or a .tgz, relative to this file; an oci:// address; a name in the repository; or
    /// built-in.
    pub chart: Option<Field>,
    /// The address of the chart repository that has it.
    pub repository: Option<Field>,
    /// The exact version of a chart from a registry or a repository.
    pub version: Option<Field>,
    /// Files of values, relative to this one. Later ones count over earlier ones, and values over all.
    pub values_files: Option<Vec<Field>>,
    /// Takes the chart, as a path in a repository, from its history.
    #[schemars(with = "Option<Git>")]
    pub git: Option<Spanned<Git>>,
    /// Names another release than the tenant's.
    pub release: Option<Field<form::DnsLabel>>,
    /// The release's namespace, which is created if need be; by default, default.
    pub namespace: Option<Field<form::DnsLabel>>,
    /// Where that other release goes; by default, the cluster that the workers join.
    pub cluster: Option<Field<Cluster>>,
    /// Laid over the release's values so far. Text can hold `${lab.address}` and the lab's other
    /// facts.
    #[schemars(with = "Option<Field<form::Values>>")]
    pub values: Option<Spanned<KubeYaml>>,
    /// What Helm waits for before it runs the post hooks; by default, watcher.
    pub wait: Option<Field<WaitStrategy>>,
    /// Helm's own timeout, times the time scale; by default, 5m.
    pub timeout: Option<Field<form::Duration>>,
    /// Upgrades the tenant to this Kubernetes, which `${lab.kubernetesVersion}` then stands for.
    pub kubernetes_version: Option<Field<form::KubernetesVersion>>,
    /// How many more upgrades follow while it fails; by default, 0.
    pub retries: Option<Number<0, 20>>,
    /// How the release has to end; by default, deployed.
    pub outcome: Option<Field<HelmOutcome>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Git {
    /// A local repository, relative to this file.
    pub repository: Field,
    /// A tag, branch or commit.
    #[serde(rename = "ref")]
    pub reference: Field,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretKey {
    /// A Secret in the release's namespace.
    pub secret: Field,
    /// The key in it.
    pub key: Field,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("oneOf" = one_of("key idKey")))]
#[schemars(extend("dependencies" = {"idKey": ["secretKey"], "secretKey": ["idKey"]}))]
pub struct Token {
    /// A Secret in the release's namespace.
    pub secret: Field,
    /// The key of the whole token.
    pub key: Option<Field>,
    /// The key of the token's id.
    pub id_key: Option<Field>,
    /// The key of the token's secret half.
    pub secret_key: Option<Field>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiServer {
    /// The labels of its pod.
    #[schemars(with = "Field<form::Selector>")]
    pub selector: Spanned<Pairs>,
    /// Its port on that pod; by default, 6443.
    pub port: Option<Number<1, 65535>>,
    /// The Service whose name leads to it; by default, the release's name.
    pub service: Option<Field<form::DnsLabel>>,
}

/// The keys that say which chart is meant.
pub struct ChartKeys<'a> {
    pub chart: Option<&'a Text>,
    pub git: Option<&'a Spanned<Git>>,
    pub repository: Option<&'a Text>,
    pub version: Option<&'a Text>,
}

impl Tenant {
    pub fn chart_keys(&self) -> ChartKeys<'_> {
        ChartKeys {
            chart: self.chart.as_deref(),
            git: self.git.as_ref(),
            repository: self.repository.as_deref(),
            version: self.version.as_deref(),
        }
    }
}

impl Helm {
    pub fn chart_keys(&self) -> ChartKeys<'_> {
        ChartKeys {
            chart: self.chart.as_deref(),
            git: self.git.as_ref(),
            repository: self.repository.as_deref(),
            version: self.version.as_deref(),
        }
    }
}
