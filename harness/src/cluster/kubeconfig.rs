//! Writes kubeconfigs.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::pki::Identity;

#[derive(Clone, Serialize, Deserialize)]
pub enum User {
    Token(String),
    Certificate(Identity),
}

/// Whom to trust, as PEM, and who to be.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    pub authority: String,
    pub user: User,
}

impl Credentials {
    pub fn kubeconfig(&self, server: &str) -> String {
        let encode = |pem: &String| BASE64_STANDARD.encode(pem);
        let user = match &self.user {
            User::Token(token) => json!({"token": token}),
            User::Certificate(identity) => json!({
                "client-certificate-data": encode(&identity.certificate),
                "client-key-data": encode(&identity.key),
            }),
        };
        let cluster =
            json!({"server": server, "certificate-authority-data": encode(&self.authority)});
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
