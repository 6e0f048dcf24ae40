//! The `apply` step.

use std::collections::BTreeMap;

use muster_core::Cluster;
use serde_json::Value;
use serde_saphyr::Location;

use super::{chart_resolver::ChartResolver, objects};
use crate::{
    Apply, SecretKey, SecretValue,
    error::{Checked, Problem},
    raw::{self, optional},
};

pub fn step(
    raw: raw::Apply,
    at: Location,
    joined: Cluster,
    resolver: &mut ChartResolver,
) -> Checked<Apply> {
    let (documents, at) = match (raw.manifest, &raw.file) {
        (Some(inline), None) => (vec![inline.value.0], inline.referenced),
        (None, Some(file)) => (resolver.documents(file)?, file.0.referenced),
        _ => return Err(Problem::at(at, "`apply` takes either `manifest` or `file`")),
    };
    let cluster = optional(&raw.cluster)?.unwrap_or(joined);
    let mut secrets = BTreeMap::new();
    for (name, raw) in raw.secrets.into_iter().flat_map(|it| it.0) {
        let value = SecretValue {
            cluster: optional(&raw.cluster)?.unwrap_or(cluster),
            namespace: objects::namespace(raw.namespace)?,
            place: SecretKey {
                secret: objects::part("secret", raw.secret)?,
                key: raw.key.as_str().to_owned(),
            },
        };
        secrets.insert(name.as_str().to_owned(), value);
    }
    let manifests = documents.into_iter().flat_map(items).collect();
    let apply = Apply {
        cluster,
        manifests,
        secrets,
    };
    check(&apply).map_err(|message| Problem::at(at, message))?;
    Ok(apply)
}

/// `kubectl get -o yaml` wraps several objects in a List.
fn items(mut document: Value) -> Vec<Value> {
    if document["kind"] == "List" {
        document = document["items"].take();
    }
    match document {
        Value::Array(items) => items,
        only => vec![only],
    }
}

fn check(apply: &Apply) -> Result<(), String> {
    let any = || "x".to_owned();
    let secrets = apply.secrets.keys().map(|name| (name, any())).collect();
    match &apply.filled(&|_| any(), &secrets)?[..] {
        [] => Err("there is no object to apply".into()),
        [only] => check_identity(only),
        several => (several.iter().zip(1..)).try_for_each(|(manifest, number)| {
            check_identity(manifest).map_err(|why| format!("object {number}: {why}"))
        }),
    }
}

fn check_identity(manifest: &Value) -> Result<(), String> {
    let metadata = &manifest["metadata"];
    let mut identity = vec![
        ("apiVersion", &manifest["apiVersion"]),
        ("kind", &manifest["kind"]),
        ("metadata.name", &metadata["name"]),
    ];
    if !metadata["namespace"].is_null() {
        identity.push(("metadata.namespace", &metadata["namespace"]));
    }
    identity
        .into_iter()
        .try_for_each(|(key, value)| match value.as_str() {
            Some(text) => objects::check(key, text),
            None => Err(format!("the manifest needs `{key}`, as text")),
        })
}
