//! The way into the tenant, as the Secrets of its chart give it.

use std::{net::SocketAddrV4, sync::Arc};

use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt, api::ListParams, runtime::watcher::Config};
use serde::{Deserialize, Serialize};

use super::{NAMESPACE, RELEASE, host};
use crate::{
    cluster::{
        API_PORT, ClusterApi,
        kubeconfig::Credentials,
        secret_text,
        watch::{RETRY, Watch},
    },
    guest::{Join, talos},
    net::address::TENANT,
    observe::hosting::{PLAIN_SECRETS, token_in},
    pki::{self, Identity},
    terms::{BootstrapToken, Cluster},
};

const TOKENS: &str = "talos-secrets";

#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    pub(super) admin: Credentials,
    pub(super) token: BootstrapToken,
    pub(super) talos: Arc<talos::Secrets>,
    /// The API server's pod, if it is known.
    pub(super) server: Option<SocketAddrV4>,
}

impl Access {
    /// Waits for the Secrets to exist.
    pub(super) async fn read(management: &ClusterApi) -> Result<Access> {
        let plain = Config::default().fields(PLAIN_SECRETS);
        let mut secrets = Watch::new(secrets(management), plain);
        loop {
            if let Some(access) = Access::among(secrets.next().await.values()) {
                return access;
            }
        }
    }

    pub(super) async fn exists(management: &ClusterApi) -> Result<bool> {
        let plain = ListParams::default().fields(PLAIN_SECRETS);
        let found = secrets(management).list(&plain).await?;
        Ok(Access::among(found.items.iter()).is_some())
    }

    fn among<'a>(secrets: impl Iterator<Item = &'a Secret> + Clone) -> Option<Result<Access>> {
        let text = |name: &str, key| {
            let name = format!("{RELEASE}-{name}");
            secret_text(secrets.clone().find(|it| it.name_any() == name)?, key)
        };
        let kubeconfig = text("admin-kubeconfig", "admin.conf")?;
        let token = text(TOKENS, "bootstrapToken")?;
        let authority = Identity {
            certificate: text("talos-ca", "tls.crt")?,
            key: text("talos-ca", "tls.key")?,
        };
        let (id, secret) = (text(TOKENS, "clusterId")?, text(TOKENS, "clusterSecret")?);
        let talos = talos_secrets(authority, text(TOKENS, "token")?, id, secret);
        Some(Credentials::read(&kubeconfig).and_then(|admin| {
            let token =
                (token.parse()).map_err(|why| anyhow!("the tenant's bootstrap token: {why}"))?;
            Ok(Access {
                admin,
                token,
                talos,
                server: None,
            })
        }))
    }

    pub(super) fn join(&self) -> Join {
        let authority = self.admin.authority.clone();
        join(authority, self.token.clone(), self.talos.clone())
    }
}

/// The token that a new worker gets. `None` if its Secret is gone or spoilt.
pub(super) async fn current_token(management: &ClusterApi) -> Option<BootstrapToken> {
    loop {
        match secrets(management)
            .get_opt(&format!("{RELEASE}-{TOKENS}"))
            .await
        {
            Ok(secret) => return token_in(&secret?),
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

fn secrets(management: &ClusterApi) -> Api<Secret> {
    Api::namespaced(management.client.clone(), NAMESPACE)
}

/// The way into a tenant that does not exist, for configurations that are only looked at.
pub fn throwaway_join() -> Result<Join> {
    let word = || anyhow::Ok(pki::new_token()?.reveal());
    let talos = talos_secrets(Identity::new_authority()?, word()?, word()?, word()?);
    let authority = Identity::new_authority()?.certificate;
    Ok(join(authority, pki::new_token()?, talos))
}

fn join(authority: String, token: BootstrapToken, talos: Arc<talos::Secrets>) -> Join {
    Join {
        cluster: Cluster::Tenant,
        server: format!("https://{TENANT}:{API_PORT}"),
        address: TENANT,
        authority,
        token,
        talos: Some(talos),
    }
}

fn talos_secrets(
    authority: Identity,
    machine_token: String,
    cluster_id: String,
    cluster_secret: String,
) -> Arc<talos::Secrets> {
    Arc::new(talos::Secrets {
        authority,
        machine_token,
        origin: talos::Origin::Hosted {
            host: host(),
            address: TENANT,
            cluster_id,
            cluster_secret,
        },
    })
}
