//! The way into the tenant, as the Secrets of its chart give it.

use std::{net::SocketAddrV4, sync::Arc};

use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, runtime::watcher::Config};
use serde::{Deserialize, Serialize};

use super::{NAMESPACE, RELEASE, host};
use crate::{
    cluster::{API_PORT, ClusterApi, kubeconfig::Credentials, watch::Watch},
    guest::{Join, talos},
    net::address::TENANT,
    pki::{self, Identity},
    terms::{BootstrapToken, Cluster},
};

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
            if let Some(kubeconfig) = text("admin-kubeconfig", "admin.conf")
                && let Some(token) = text("talos-secrets", "bootstrapToken")
                && let Some(machine_token) = text("talos-secrets", "token")
                && let Some(cluster_id) = text("talos-secrets", "clusterId")
                && let Some(cluster_secret) = text("talos-secrets", "clusterSecret")
                && let Some(certificate) = text("talos-ca", "tls.crt")
                && let Some(key) = text("talos-ca", "tls.key")
            {
                let authority = Identity { certificate, key };
                return Ok(Access {
                    admin: Credentials::read(&kubeconfig)?,
                    token: (token.parse())
                        .map_err(|problem| anyhow!("the tenant's bootstrap token: {problem}"))?,
                    talos: talos_secrets(authority, machine_token, cluster_id, cluster_secret),
                    server: None,
                });
            }
        }
    }

    pub(super) fn join(&self) -> Join {
        let authority = self.admin.authority.clone();
        join(authority, self.token.clone(), self.talos.clone())
    }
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
