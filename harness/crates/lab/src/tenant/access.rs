//! The way into the tenant, as the Secrets of its chart give it.

use std::{net::SocketAddrV4, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt, api::ListParams, runtime::watcher::Config};
use muster_collect::{
    api::secret_text,
    hosting::PLAIN_SECRETS,
    watch::{RETRY, Watch},
};
use muster_core::{API_PORT, BootstrapToken, Cluster};
use muster_scenario::{Layout, SecretKey, TokenKeys, TokenSecret};
use serde::{Deserialize, Serialize};

use crate::{
    cluster::{ClusterApi, kubeconfig::Credentials},
    guest::{Join, Services, talos},
    net::address::TENANT,
    pki::{self, Identity},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    pub(super) admin: Credentials,
    /// What workers trust, if not what the administrator does.
    pub(super) ca: Option<String>,
    pub(super) token: BootstrapToken,
    pub(super) talos: Arc<talos::Secrets>,
    /// The API server's pod, if it is known.
    pub(super) server: Option<SocketAddrV4>,
}

/// A Secret or a key is not there, though it may yet come.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Absent(String);

impl Access {
    /// Waits for the Secrets to exist.
    pub(super) async fn read(management: &ClusterApi, layout: &Layout) -> Result<Access> {
        let plain = Config::default().fields(PLAIN_SECRETS);
        let mut secrets = Watch::new(secrets(management, layout), plain);
        loop {
            match Access::among(&secrets.next().await.values().collect::<Vec<_>>(), layout) {
                Err(error) if error.is::<Absent>() => {}
                access => return access,
            }
        }
    }

    /// The first thing that [`Self::read`] would wait for.
    pub(super) async fn absent(management: &ClusterApi, layout: &Layout) -> Result<Option<Absent>> {
        let plain = ListParams::default().fields(PLAIN_SECRETS);
        let found = secrets(management, layout).list(&plain).await?;
        let access = Access::among(&Vec::from_iter(&found.items), layout);
        Ok(access.err().and_then(|error| error.downcast().ok()))
    }

    pub(super) fn among(secrets: &[&Secret], layout: &Layout) -> Result<Access> {
        let text = |name: &str, key: &str| text(named(secrets, name)?, key);
        let at = |place: &SecretKey| text(&place.secret, &place.key);
        let kubeconfig = at(&layout.kubeconfig)?;
        let ca = layout.ca.as_ref().map(at).transpose()?;
        let tokens = &layout.token.secret;
        let token = token_text(named(secrets, tokens)?, &layout.token.keys)?;
        // Only these charts are known to bring Talos's secrets.
        let talos = if [Layout::built_in(), Layout::cozystack()].contains(layout) {
            let name = format!("{}-talos-ca", layout.release.name);
            let ca = Identity {
                certificate: text(&name, "tls.crt")?,
                key: text(&name, "tls.key")?,
            };
            let (id, secret) = (text(tokens, "clusterId")?, text(tokens, "clusterSecret")?);
            talos_secrets(layout, ca, text(tokens, "token")?, id, secret)
        } else {
            new_talos_secrets(layout)?
        };
        if let Some((pem, place)) = ca.as_ref().zip(layout.ca.as_ref()) {
            ensure!(
                pem.contains("-----BEGIN CERTIFICATE-----"),
                "{} of the Secret {} is no certificate in PEM",
                place.key,
                place.secret
            );
        }
        Ok(Access {
            admin: Credentials::read(&kubeconfig)
                .with_context(|| format!("the Secret {}", layout.kubeconfig.secret))?,
            ca,
            token: (token.parse()).map_err(|why| anyhow!("the Secret {tokens}: {why}"))?,
            talos,
            server: None,
        })
    }

    pub(super) fn join(&self) -> Join {
        let ca = self.ca.as_ref().unwrap_or(&self.admin.ca);
        join(ca.clone(), self.token.clone(), self.talos.clone())
    }
}

/// The token that a new worker gets. `None` if its Secret is gone or broken.
pub(super) async fn current_token(
    management: &ClusterApi,
    layout: &Layout,
) -> Option<BootstrapToken> {
    let secrets = secrets(management, layout);
    loop {
        match secrets.get_opt(&layout.token.secret).await {
            Ok(secret) => return token_in(&secret?, &layout.token),
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

/// `None` for any Secret but the tenant's own, since a neighbour's has the same keys.
pub(super) fn token_in(secret: &Secret, place: &TokenSecret) -> Option<BootstrapToken> {
    let own = named(&[secret], &place.secret).ok()?;
    token_text(own, &place.keys).ok()?.parse().ok()
}

fn token_text(holder: &Secret, keys: &TokenKeys) -> Result<String, Absent> {
    // A token that came from a file often ends in a line break.
    let part = |key| text(holder, key).map(|text| text.trim().to_owned());
    match keys {
        TokenKeys::Whole(key) => part(key),
        TokenKeys::Halves { id, secret } => Ok(format!("{}.{}", part(id)?, part(secret)?)),
    }
}

fn named<'a>(secrets: &[&'a Secret], name: &str) -> Result<&'a Secret, Absent> {
    let found = secrets.iter().copied().find(|it| it.name_any() == name);
    found.ok_or_else(|| Absent(format!("there is no Secret {name}")))
}

/// An operator may leave a key empty at first.
fn text(secret: &Secret, key: &str) -> Result<String, Absent> {
    let found = secret_text(secret, key).filter(|text| !text.is_empty());
    found.ok_or_else(|| {
        let keys = secret.data.iter().flatten().map(|(key, _)| key.as_str());
        Absent(format!(
            "the Secret {} has nothing under {key}; its keys are [{}]",
            secret.name_any(),
            keys.collect::<Vec<_>>().join(", ")
        ))
    })
}

fn secrets(management: &ClusterApi, layout: &Layout) -> Api<Secret> {
    Api::namespaced(management.client.clone(), &layout.release.namespace)
}

/// The way into a tenant that does not exist, for configurations that are only looked at.
pub fn throwaway_join(layout: &Layout) -> Result<Join> {
    let ca = Identity::new_ca()?.certificate;
    Ok(join(ca, pki::new_token()?, new_talos_secrets(layout)?))
}

/// muster answers trustd's call itself, so it can choose these.
fn new_talos_secrets(layout: &Layout) -> Result<Arc<talos::Secrets>> {
    // Talos takes 32 bytes, in base64.
    let key = || {
        let halves = [pki::new_token()?, pki::new_token()?];
        anyhow::Ok(BASE64_STANDARD.encode(halves.map(|it| it.secret().to_owned()).concat()))
    };
    let (ca, token) = (Identity::new_ca()?, pki::new_token()?.reveal());
    Ok(talos_secrets(layout, ca, token, key()?, key()?))
}

fn join(ca: String, token: BootstrapToken, talos: Arc<talos::Secrets>) -> Join {
    Join {
        cluster: Cluster::Tenant,
        server: format!("https://{TENANT}:{API_PORT}"),
        address: TENANT,
        ca,
        token,
        talos: Some(talos),
        services: Services::default(),
    }
}

fn talos_secrets(
    layout: &Layout,
    ca: Identity,
    machine_token: String,
    cluster_id: String,
    cluster_secret: String,
) -> Arc<talos::Secrets> {
    Arc::new(talos::Secrets {
        ca,
        machine_token,
        origin: talos::Origin::Hosted {
            host: layout.host(),
            address: TENANT,
            cluster_id,
            cluster_secret,
        },
    })
}
