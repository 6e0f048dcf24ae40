//! Reads the tenant's credentials from the Secrets that its chart makes.

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, runtime::watcher::Config};
use serde_json::Value;

use super::{NAMESPACE, RELEASE};
use crate::{
    cluster::{
        API_PORT, ClusterApi,
        kubeconfig::{Credentials, User},
        watch::Watch,
    },
    guest::Join,
    net::address::TENANT,
    terms::Cluster,
};

pub struct Access {
    pub admin: Credentials,
    pub join: Join,
}

/// Waits for the Secrets to exist.
pub async fn read(management: &ClusterApi) -> Result<Access> {
    let secrets = Api::<Secret>::namespaced(management.client.clone(), NAMESPACE);
    // This leaves out Helm's record of the release, which is large.
    let mut secrets = Watch::new(secrets, Config::default().fields("type=Opaque"));
    loop {
        let found = secrets.next().await;
        let text = |name: &str, key: &str| {
            let data = found.get(&format!("{NAMESPACE}/{RELEASE}-{name}"))?.data.as_ref()?;
            Some(String::from_utf8_lossy(&data.get(key)?.0).into_owned())
        };
        if let Some(authority) = text("ca", "ca.crt")
            && let Some(kubeconfig) = text("admin-kubeconfig", "admin.conf")
            && let Some(token) = text("talos-secrets", "bootstrapToken")
        {
            return parse(authority, &kubeconfig, &token);
        }
    }
}

fn parse(authority: String, kubeconfig: &str, token: &str) -> Result<Access> {
    // A parser's message would quote the secret.
    let kubeconfig: Value = serde_saphyr::from_str(kubeconfig).unwrap_or_default();
    let admin = kubeconfig["users"][0]["user"]["token"].as_str().context("the tenant's admin kubeconfig has no token")?;
    Ok(Access {
        admin: Credentials { authority: authority.clone(), user: User::Token(admin.to_owned()) },
        join: Join {
            cluster: Cluster::Tenant,
            server: format!("https://{TENANT}:{API_PORT}"),
            authority,
            token: token.parse().map_err(|problem| anyhow!("the tenant's bootstrap token: {problem}"))?,
        },
    })
}
