//! The way into the tenant, as the Secrets of its chart give it.

use std::net::SocketAddrV4;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, runtime::watcher::Config};
use serde::{Deserialize, Serialize};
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
    terms::{BootstrapToken, Cluster},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    pub(super) admin: Credentials,
    pub(super) token: BootstrapToken,
    /// The API server's pod, if it is known.
    pub(super) server: Option<SocketAddrV4>,
}

impl Access {
    /// Waits for the Secrets to exist.
    pub(super) async fn read(management: &ClusterApi) -> Result<Access> {
        let secrets = Api::<Secret>::namespaced(management.client.clone(), NAMESPACE);
        // This leaves out Helm's record of the release, which is large.
        let mut secrets = Watch::new(secrets, Config::default().fields("type=Opaque"));
        loop {
            let found = secrets.next().await;
            let text = |name: &str, key: &str| {
                let data = found
                    .get(&format!("{NAMESPACE}/{RELEASE}-{name}"))?
                    .data
                    .as_ref()?;
                Some(String::from_utf8_lossy(&data.get(key)?.0).into_owned())
            };
            if let Some(authority) = text("ca", "ca.crt")
                && let Some(kubeconfig) = text("admin-kubeconfig", "admin.conf")
                && let Some(token) = text("talos-secrets", "bootstrapToken")
            {
                return Access::parse(authority, &kubeconfig, &token);
            }
        }
    }

    pub(super) fn join(&self) -> Join {
        Join {
            cluster: Cluster::Tenant,
            server: format!("https://{TENANT}:{API_PORT}"),
            authority: self.admin.authority.clone(),
            token: self.token.clone(),
        }
    }

    fn parse(authority: String, kubeconfig: &str, token: &str) -> Result<Access> {
        // A parser's message would quote the secret.
        let kubeconfig: Value = serde_saphyr::from_str(kubeconfig).unwrap_or_default();
        let admin = kubeconfig["users"][0]["user"]["token"]
            .as_str()
            .context("the tenant's admin kubeconfig has no token")?;
        Ok(Access {
            admin: Credentials {
                authority,
                user: User::Token(admin.to_owned()),
            },
            token: token
                .parse()
                .map_err(|problem| anyhow!("the tenant's bootstrap token: {problem}"))?,
            server: None,
        })
    }
}
