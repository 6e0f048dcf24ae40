//! What muster makes of a chart's Secrets.

mod install;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::ObjectMeta;
use muster_scenario::{Layout, Scenario};

use super::access::{Absent, Access, token_in};
use crate::cluster::kubeconfig::{Credentials, User};

const CA: &str = "-----BEGIN CERTIFICATE-----";

fn own_chart() -> Scenario {
    let text = include_str!("../../../../../../scenarios/own-chart.yaml");
    Scenario::parse(text, "own-chart").unwrap()
}

fn secret(name: &str, data: &[(&str, &str)]) -> Secret {
    let entry = |(key, text): &(&str, &str)| (key.to_string(), ByteString(text.as_bytes().into()));
    Secret {
        metadata: ObjectMeta {
            name: Some(name.into()),
            ..ObjectMeta::default()
        },
        data: Some(data.iter().map(entry).collect()),
        ..Secret::default()
    }
}

/// With `changed` in place of its namesake.
fn access_with(changed: Secret) -> anyhow::Result<Access> {
    let admin = Credentials {
        ca: "the administrator's".into(),
        user: User::Token("password".into()),
    };
    let secrets = [
        changed,
        secret("solo-access", &[("value", &admin.kubeconfig("https://a"))]),
        secret("authority", &[("tls.crt", CA)]),
        secret(
            "solo-join",
            &[("id", "abcdef\n"), ("secret", "0123456789abcdef")],
        ),
    ];
    Access::among(&Vec::from_iter(&secrets), &own_chart().tenant_layout())
}

#[test]
fn workers_get_the_named_ca_and_token() {
    let join = access_with(Secret::default()).unwrap().join();
    assert_eq!(join.ca, CA);
    assert_eq!(join.token.reveal(), "abcdef.0123456789abcdef");
}

#[test]
fn what_is_absent_is_waited_for_and_what_is_spoilt_is_not() {
    let refusal = |changed| {
        let error = access_with(changed).err().unwrap();
        (error.is::<Absent>(), format!("{error:#}"))
    };
    let (waits, said) = refusal(secret("solo-join", &[("id", ""), ("other", "hidden")]));
    assert!(
        waits && said.ends_with("nothing under id; its keys are [id, other]"),
        "{said}"
    );
    for broken in [
        secret("solo-join", &[("id", "hidden"), ("secret", "hidden")]),
        secret("solo-access", &[("value", "hidden")]),
        secret("authority", &[("tls.crt", "hidden")]),
    ] {
        let name = broken.metadata.name.clone().unwrap();
        let (waits, said) = refusal(broken);
        assert!(
            !waits && said.contains(&name) && !said.contains("hidden"),
            "{said}"
        );
    }
}

#[test]
fn a_neighbours_token_is_not_taken_for_the_tenants() {
    let has_token = |name| {
        let secret = secret(name, &[("bootstrapToken", "abcdef.0123456789abcdef")]);
        token_in(&secret, &Layout::built_in().token).is_some()
    };
    assert!(has_token("tenant-talos-secrets"));
    assert!(!has_token("neighbour-talos-secrets"));
}
