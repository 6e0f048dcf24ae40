//! Steps that name Kubernetes objects. The names end up in URL paths, so they are checked here.

use muster_core::Cluster;

use crate::{
    Action, ObjectRef, Outcome,
    error::{Checked, Problem},
    raw::{self, Field, optional},
    scalar::is_plain_word,
};

const MAX_NAME_LENGTH: usize = 253;

pub fn apply(apply: raw::Apply, joined: Cluster) -> Checked<Action> {
    let (manifest, at) = (apply.manifest.value.0, apply.manifest.referenced);
    let metadata = &manifest["metadata"];
    let mut identity = vec![
        ("apiVersion", &manifest["apiVersion"]),
        ("kind", &manifest["kind"]),
        ("metadata.name", &metadata["name"]),
    ];
    if !metadata["namespace"].is_null() {
        identity.push(("metadata.namespace", &metadata["namespace"]));
    }
    for (key, value) in identity {
        let checked = match value.as_str() {
            Some(text) => check(key, text),
            None => Err(format!("the manifest needs `{key}`, as text")),
        };
        checked.map_err(|message| Problem::at(at, message))?;
    }
    Ok(Action::Apply {
        cluster: optional(&apply.cluster)?.unwrap_or(joined),
        manifest,
    })
}

pub fn delete(delete: raw::Delete, joined: Cluster) -> Checked<Action> {
    let object = ObjectRef {
        api_version: part("apiVersion", delete.api_version)?,
        kind: part("kind", delete.kind)?,
        name: part("name", delete.name)?,
        namespace: delete
            .namespace
            .map(|text| part("namespace", text))
            .transpose()?,
    };
    Ok(Action::Delete {
        cluster: optional(&delete.cluster)?.unwrap_or(joined),
        object,
    })
}

pub fn running(pod: raw::Pod, joined: Cluster) -> Checked<Outcome> {
    Ok(Outcome::PodRunning {
        cluster: optional(&pod.cluster)?.unwrap_or(joined),
        namespace: pod
            .namespace
            .map_or(Ok("default".into()), |text| part("namespace", text))?,
        name: part("name", pod.name)?,
    })
}

fn part(key: &str, text: Field) -> Checked<String> {
    check(key, text.as_str()).map_err(|message| text.problem(message))?;
    Ok(text.as_str().to_owned())
}

fn check(key: &str, text: &str) -> Result<(), String> {
    let fits = match key {
        "apiVersion" => text.splitn(2, '/').all(is_plain_word),
        // RBAC objects have names like system:node-bootstrapper.
        _ => is_plain_word(&text.replace(':', "-")),
    };
    if fits && text.len() <= MAX_NAME_LENGTH {
        return Ok(());
    }
    Err(format!("`{text}` is not a valid `{key}`"))
}
