//! Holds what a node presents against what its cluster holds and allows. It writes nothing there.

use std::collections::BTreeSet;

use k8s_openapi::api::{
    core::v1::{ConfigMap, Secret},
    discovery::v1::EndpointSlice,
};
use kube::{Api, Client};
use muster_core::{
    BootstrapToken, Permission, Result,
    join_checks::{Denial, Token},
};

use crate::{
    api::{plain, secret_text},
    rbac::{self, Identity},
};

/// A cluster's clock may be this far ahead of the host's.
const CLOCK_SLACK: jiff::SignedDuration = jiff::SignedDuration::from_secs(2);

pub async fn advertised(client: &Client) -> Result<BTreeSet<String>> {
    let own = Api::<EndpointSlice>::namespaced(client.clone(), "default")
        .get("kubernetes")
        .await;
    let endpoints = own.map_err(plain)?.endpoints.into_iter();
    Ok(endpoints.flat_map(|it| it.addresses).collect())
}

/// `cas` is PEM.
pub async fn trusts_cluster(client: &Client, cas: &str) -> Result<bool> {
    Ok(!certificates(&published_cas(client).await?).is_disjoint(&certificates(cas)))
}

/// The CAs that the cluster gives its pods, as PEM.
pub async fn published_cas(client: &Client) -> Result<String> {
    let maps = Api::<ConfigMap>::namespaced(client.clone(), "kube-system");
    let data = maps.get("kube-root-ca.crt").await.map_err(plain)?.data;
    Ok(data
        .and_then(|mut data| data.remove("ca.crt"))
        .unwrap_or_default())
}

pub async fn token(client: &Client, presented: &BootstrapToken) -> Result<Token> {
    let secrets = Api::<Secret>::namespaced(client.clone(), "kube-system");
    let held = secrets
        .get_opt(&format!("bootstrap-token-{}", presented.id()))
        .await;
    Ok(held
        .map_err(plain)?
        .map_or(Token::Absent, |it| judge(&it, presented)))
}

/// As the API server's authenticator does.
fn judge(secret: &Secret, presented: &BootstrapToken) -> Token {
    if let Some(expiration) = past_expiration(secret) {
        return Token::Expired(expiration);
    }
    if secret.type_.as_deref() != Some("bootstrap.kubernetes.io/token") {
        return Token::Mismatched("type".to_owned());
    }
    for (key, needed) in [
        ("token-id", presented.id()),
        ("token-secret", presented.secret()),
        ("usage-bootstrap-authentication", "true"),
    ] {
        if secret_text(secret, key).as_deref() != Some(needed) {
            return Token::Mismatched(key.to_owned());
        }
    }
    let groups = secret_text(secret, "auth-extra-groups").unwrap_or_default();
    Token::Valid(groups.split_terminator(',').map(str::to_owned).collect())
}

pub fn past_expiration(secret: &Secret) -> Option<String> {
    let expiration: jiff::Timestamp = secret_text(secret, "expiration")?.parse().ok()?;
    (expiration <= jiff::Timestamp::now() + CLOCK_SLACK).then(|| expiration.to_string())
}

pub async fn denial(
    client: &Client,
    token_id: &str,
    groups: &BTreeSet<String>,
) -> Result<Option<Denial>> {
    for permission in Permission::ALL {
        let asker = match permission {
            Permission::Sign => Identity::signer(),
            _ => Identity::of_token(token_id, groups),
        };
        if !asker.may(client, permission).await? {
            return Ok(Some(Denial {
                permission,
                role: rbac::role(permission).to_owned(),
                bound: rbac::groups(&rbac::bindings(client, permission).await?),
            }));
        }
    }
    Ok(None)
}

/// Each as its base64, however its lines are broken.
fn certificates(pem: &str) -> BTreeSet<String> {
    let bodies = pem.split("-----BEGIN CERTIFICATE-----").skip(1);
    let bodies = bodies.filter_map(|rest| rest.split("-----").next());
    bodies
        .map(|body| body.split_whitespace().collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;

    use super::*;

    #[test]
    fn a_secret_is_judged_as_the_api_server_would() {
        let presented = "abcdef.0123456789abcdef".parse().unwrap();
        let with = |key: &str, value: &str| {
            let data = [
                ("token-id", "abcdef"),
                ("token-secret", "0123456789abcdef"),
                ("usage-bootstrap-authentication", "true"),
                (key, value),
            ];
            let secret = Secret {
                type_: Some("bootstrap.kubernetes.io/token".into()),
                data: Some(
                    data.map(|(k, v)| (k.to_owned(), ByteString(v.into())))
                        .into(),
                ),
                ..Secret::default()
            };
            judge(&secret, &presented)
        };
        let past = "2020-01-01T00:00:00Z";
        assert_eq!(with("expiration", past), Token::Expired(past.into()));
        assert_eq!(
            with("expiration", "2999-01-01T00:00:00Z"),
            Token::Valid([].into())
        );
        assert_eq!(
            with("auth-extra-groups", "a,b"),
            Token::Valid(["a".into(), "b".into()].into())
        );
        for (key, value) in [
            ("token-secret", "0123456789abcdef\n"),
            ("usage-bootstrap-authentication", "yes"),
        ] {
            assert_eq!(with(key, value), Token::Mismatched(key.into()));
        }
    }

    #[test]
    fn a_certificate_is_the_same_in_a_bundle_and_with_other_line_ends() {
        let pem =
            |body| format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
        let bundle = certificates(&(pem("AAAA") + &pem("BB\r\nBB")));
        assert!(!bundle.is_disjoint(&certificates(&pem("BBBB"))));
        assert!(bundle.is_disjoint(&certificates(&pem("BBBA"))));
    }
}
