//! Reads and writes kubeconfigs.

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pki::Identity;

#[derive(Clone, Serialize, Deserialize)]
pub enum User {
    Token(String),
    Certificate(Identity),
}

/// Whom to trust, as PEM, and who to be.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    pub ca: String,
    pub user: User,
}

impl Credentials {
    /// Those of the first cluster and the first user, which the file must hold itself.
    pub fn read(kubeconfig: &str) -> Result<Credentials> {
        // A parser's message would quote the secret.
        let file: Value = serde_saphyr::from_str(kubeconfig).unwrap_or_default();
        let (cluster, user) = (&file["clusters"][0]["cluster"], &file["users"][0]["user"]);
        let pem = |entry: &Value, key: &str| {
            let bytes = entry[key].as_str().map(|text| BASE64_STANDARD.decode(text));
            let text = bytes.and_then(|bytes| String::from_utf8(bytes.ok()?).ok());
            text.with_context(|| format!("the admin kubeconfig has no {key}"))
        };
        Ok(Credentials {
            ca: pem(cluster, "certificate-authority-data")?,
            user: match user["token"].as_str() {
                Some(token) => User::Token(token.to_owned()),
                None => User::Certificate(Identity {
                    certificate: pem(user, "client-certificate-data")?,
                    key: pem(user, "client-key-data")?,
                }),
            },
        })
    }

    pub fn kubeconfig(&self, server: &str) -> String {
        let encode = |pem: &String| BASE64_STANDARD.encode(pem);
        let user = match &self.user {
            User::Token(token) => json!({"token": token}),
            User::Certificate(identity) => json!({
                "client-certificate-data": encode(&identity.certificate),
                "client-key-data": encode(&identity.key),
            }),
        };
        let cluster = json!({"server": server, "certificate-authority-data": encode(&self.ca)});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        });
        format!("{config:#}\n")
    }
}
