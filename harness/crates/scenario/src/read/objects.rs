//! Steps that name Kubernetes objects. The names end up in URL paths, so they are checked here.

use muster_core::Cluster;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::steps::refuse;
use crate::{
    Action, Exec, ObjectRef, Objects, Outcome,
    error::{Checked, Problem},
    raw::{self, Field, KubeYaml, each, optional},
    scalar::is_plain_word,
};

const MAX_NAME_LENGTH: usize = 253;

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
        namespace: namespace(pod.namespace)?,
        name: part("name", pod.name)?,
    })
}

pub fn exec(exec: raw::Exec, joined: Cluster) -> Checked<Action> {
    if exec.command.value.is_empty() {
        return Err(Problem::at(
            exec.command.referenced,
            "`command` needs a program to run",
        ));
    }
    let shows = exec.shows.iter().flat_map(each);
    Ok(Action::Exec(Exec {
        cluster: optional(&exec.cluster)?.unwrap_or(joined),
        namespace: namespace(exec.namespace)?,
        pod: part("pod", exec.pod)?,
        container: exec.container.map(|it| part("container", it)).transpose()?,
        command: exec
            .command
            .value
            .iter()
            .map(|it| it.as_str().to_owned())
            .collect(),
        shows: shows.map(|(phrase, _)| phrase.to_owned()).collect(),
        within: exec.within.duration("within")?,
    }))
}

/// Whichever objects are selected, with nothing yet that they should have.
pub fn selection(object: raw::Object, joined: Cluster) -> Checked<Objects> {
    if object.name.is_some() {
        refuse(object.selector.as_ref(), "selector", "`name`")?;
    }
    Ok(Objects {
        cluster: optional(&object.cluster)?.unwrap_or(joined),
        api_version: part("apiVersion", object.api_version)?,
        kind: part("kind", object.kind)?,
        namespace: object
            .namespace
            .map(|it| part("namespace", it))
            .transpose()?,
        name: object.name.map(|it| part("name", it)).transpose()?,
        selector: object.selector.map(selector).transpose()?,
        has: None,
        count: None,
    })
}

/// The API server checks its syntax.
fn selector(raw: Spanned<KubeYaml>) -> Checked<String> {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::String(text) => Some(format!("{key}={text}")),
        Value::Bool(_) | Value::Number(_) => Some(format!("{key}={value}")),
        _ => None,
    };
    let selector = match &raw.value.0 {
        Value::String(text) => Some(text.clone()),
        Value::Object(labels) => labels
            .iter()
            .map(pair)
            .collect::<Option<Vec<_>>>()
            .map(|it| it.join(",")),
        _ => None,
    };
    selector.filter(|it| !it.is_empty()).ok_or_else(|| {
        Problem::at(
            raw.referenced,
            "`selector` takes labels, as in `{app: web}` or `app=web`",
        )
    })
}

pub fn namespace(text: Option<Field>) -> Checked<String> {
    text.map_or(Ok("default".into()), |text| part("namespace", text))
}

pub fn part(key: &str, text: Field) -> Checked<String> {
    check(key, text.as_str()).map_err(|message| text.problem(message))?;
    Ok(text.as_str().to_owned())
}

pub fn check(key: &str, text: &str) -> Result<(), String> {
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
