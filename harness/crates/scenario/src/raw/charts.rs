//! The keys that speak of charts: `tenant`, and the `helm` step.

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{KubeYaml, Pairs, Text};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Tenant {
    pub chart: Option<Text>,
    pub git: Option<Spanned<Git>>,
    pub release: Option<Text>,
    pub namespace: Option<Text>,
    pub values: Option<Spanned<KubeYaml>>,
    pub wait: Option<Text>,
    pub timeout: Option<Text>,
    pub kubeconfig: Option<Spanned<SecretKey>>,
    pub ca: Option<Spanned<SecretKey>>,
    pub token: Option<Spanned<Token>>,
    pub api_server: Option<Spanned<ApiServer>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Helm {
    pub chart: Option<Text>,
    pub git: Option<Spanned<Git>>,
    pub release: Option<Text>,
    pub namespace: Option<Text>,
    pub cluster: Option<Text>,
    pub values: Option<Spanned<KubeYaml>>,
    pub wait: Option<Text>,
    pub timeout: Option<Text>,
    pub retries: Option<Text>,
    pub outcome: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Git {
    pub repository: Text,
    #[serde(rename = "ref")]
    pub reference: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretKey {
    pub secret: Text,
    pub key: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Token {
    pub secret: Text,
    pub key: Option<Text>,
    pub id_key: Option<Text>,
    pub secret_key: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApiServer {
    pub selector: Spanned<Pairs>,
    pub port: Option<Text>,
    pub service: Option<Text>,
}
