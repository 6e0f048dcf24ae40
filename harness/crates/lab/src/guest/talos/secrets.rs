//! What makes a node a member of a Talos cluster, besides its bootstrap token.

use std::{net::Ipv4Addr, sync::Arc};

use anyhow::{Context, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{guest::ManagementSecrets, pki::Identity};

#[derive(Serialize, Deserialize)]
pub struct Secrets {
    /// Signs the certificates of the Talos API.
    pub ca: Identity,
    /// A worker shows it to get such a certificate.
    pub machine_token: String,
    pub origin: Origin,
}

#[derive(Serialize, Deserialize)]
pub enum Origin {
    /// The cluster has Talos control planes, and this is the output of `talosctl gen secrets`.
    Bundle(String),
    /// The control plane is hosted, under this name and address.
    Hosted {
        host: String,
        address: Ipv4Addr,
        cluster_id: String,
        cluster_secret: String,
    },
}

pub(super) fn read_bundle(bundle: String) -> Result<ManagementSecrets> {
    // A parser's message would quote a secret.
    let fields: Value = serde_saphyr::from_str(&bundle).unwrap_or_default();
    let text = |path: &str| {
        let field = fields.pointer(path).and_then(Value::as_str);
        field.with_context(|| format!("there is no {path}"))
    };
    let pem = |path: &str| anyhow::Ok(String::from_utf8(BASE64_STANDARD.decode(text(path)?)?)?);
    let identity = |name| {
        anyhow::Ok(Identity {
            certificate: pem(&format!("/certs/{name}/crt"))?,
            key: pem(&format!("/certs/{name}/key"))?,
        })
    };
    Ok(ManagementSecrets {
        ca: identity("k8s")?,
        service_account_key: pem("/certs/k8sserviceaccount/key")?,
        token: (text("/secrets/bootstraptoken")?.parse()).map_err(|why| anyhow!("{why}"))?,
        talos: Some(Arc::new(Secrets {
            ca: identity("os")?,
            machine_token: text("/trustdinfo/token")?.to_owned(),
            origin: Origin::Bundle(bundle),
        })),
    })
}
