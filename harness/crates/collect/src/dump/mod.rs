//! A cluster's objects and events, as the evidence has them.

pub mod history;

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::Client;
use muster_core::redact::Redactor;
use serde_json::Value;

/// The first page of this size is all that is kept of a kind.
const MOST_OBJECTS: u32 = 2000;

/// Each as its path in the API, whose last part names its file.
pub const KINDS: [&str; 19] = [
    "api/v1/nodes",
    "api/v1/events",
    "api/v1/pods",
    "api/v1/secrets",
    "api/v1/configmaps",
    "api/v1/services",
    "apis/certificates.k8s.io/v1/certificatesigningrequests",
    "apis/apps/v1/deployments",
    "apis/apps/v1/daemonsets",
    "apis/batch/v1/jobs",
    "apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "apis/muster.test/v1/workerpools",
    "apis/kamaji.clastix.io/v1alpha1/datastores",
    "apis/kamaji.clastix.io/v1alpha1/tenantcontrolplanes",
    "apis/cluster.x-k8s.io/v1beta1/clusters",
    "apis/cluster.x-k8s.io/v1beta1/machinedeployments",
    "apis/cluster.x-k8s.io/v1beta1/machinehealthchecks",
    "apis/cluster.x-k8s.io/v1beta1/machines",
    "apis/helm.toolkit.fluxcd.io/v2/helmreleases",
];

/// What says how a bootstrap token may be used, which is what diagnosis needs of it.
const PUBLIC_TOKEN_KEYS: [&str; 5] = [
    "token-id",
    "expiration",
    "auth-extra-groups",
    "usage-bootstrap-authentication",
    "usage-bootstrap-signing",
];

/// The files for one of [`KINDS`], by name. A kind that the cluster lacks has none.
pub async fn fetch(
    client: &Client,
    kind: &str,
    redactor: &Redactor,
) -> Result<Vec<(String, String)>> {
    let request = hyper::Request::get(format!("/{kind}?limit={MOST_OBJECTS}")).body(Vec::new())?;
    match client.request::<Value>(request).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(Vec::new()),
        listing => Ok(files(kind, listing?, redactor)),
    }
}

fn files(kind: &str, mut listing: Value, redactor: &Redactor) -> Vec<(String, String)> {
    let name = kind.rsplit('/').next().unwrap_or(kind);
    let mut files = Vec::new();
    let items = listing.get_mut("items").and_then(Value::as_array_mut);
    let items = items.map(Vec::as_mut_slice).unwrap_or_default();
    if name == "secrets" {
        files.extend(history::of(items).map(|text| ("helm-history.txt".to_owned(), text)));
        (items.iter_mut()).for_each(|secret| hide_data(secret, redactor));
    } else {
        items.iter().for_each(|item| redactor.learn_fields(item));
    }
    for item in items {
        if let Some(metadata) = item.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
    }
    files.push((format!("{name}.json"), format!("{listing:#}\n")));
    files
}

/// Leaves each value decoded: as its fingerprint, or as its text if it is public.
fn hide_data(secret: &mut Value, redactor: &Redactor) {
    // `kubectl apply` keeps a copy of the data there.
    let copy = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
    secret.pointer_mut(copy).map(Value::take);
    let is_token = secret["type"] == "bootstrap.kubernetes.io/token";
    let data = secret.get_mut("data").and_then(Value::as_object_mut);
    for (key, value) in data.into_iter().flatten() {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
        let bytes = bytes.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        redactor.learn_fields(&serde_json::json!({key: text}));
        *value = if is_token && PUBLIC_TOKEN_KEYS.contains(&key.as_str()) {
            text.into()
        } else {
            redactor.hide(&bytes).into()
        };
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_keeps_its_keys_and_what_is_public_of_a_token() {
        let (redactor, encode) = (Redactor::new().unwrap(), |it| BASE64_STANDARD.encode(it));
        let data =
            json!({"token-id": encode("abcdef"), "token-secret": encode("0123456789uvwxyz")});
        let applied = json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"});
        let listing = json!({"items": [
            {"type": "bootstrap.kubernetes.io/token", "data": data},
            {"type": "Opaque", "data": data, "metadata": {"annotations": applied}},
        ]});
        let [(name, text)] = &files("api/v1/secrets", listing, &redactor)[..] else {
            panic!("there is no Helm release, so one file");
        };
        let saved: Value = serde_json::from_str(text).unwrap();
        let print = redactor.text("0123456789uvwxyz");
        assert!(name == "secrets.json" && print.starts_with("<secret:"));
        assert_eq!(
            saved["items"][0]["data"],
            json!({"token-id": "abcdef", "token-secret": print})
        );
        assert_eq!(
            saved["items"][1]["data"]["token-id"],
            redactor.hide(b"abcdef")
        );
        assert!(!text.contains("hunter2"));
    }
}
