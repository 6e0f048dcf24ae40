//! The files that `muster diagnose` is given. No error quotes one, as they hold secrets.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use muster_core::{BootstrapToken, units::Size, unknown_word, yaml};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::Error;

use super::attachments::content;

const CONFIG_LIMIT: Size = Size::mib(4);

const NOT_YAML: &str = "this is not valid YAML";

/// What a worker joins with.
pub struct WorkerConfig {
    pub name: Option<String>,
    pub token: BootstrapToken,
    /// PEM, unless the file only points to it.
    pub ca: Option<String>,
}

impl WorkerConfig {
    /// From a Talos machine configuration, or a bootstrap kubeconfig.
    pub fn read(path: &Path) -> Result<WorkerConfig> {
        let text = text(path)?;
        WorkerConfig::parse(path, &text).map_err(|error| explained(error, path, &text))
    }

    fn parse(path: &Path, text: &str) -> Result<WorkerConfig> {
        let documents = documents::<Value>(path, text, NOT_YAML)?;
        let first = |paths: [&str; 2]| {
            let mut found = documents
                .iter()
                .flat_map(|it| paths.map(|path| it.pointer(path)));
            found.find_map(|value| value?.as_str())
        };
        let file = path.display();
        let token = first(["/cluster/token", "/users/0/user/token"]).with_context(|| {
            format!("{file} is neither a Talos machine configuration with cluster.token, nor a kubeconfig with a token")
        })?;
        let ca = first([
            "/cluster/ca/crt",
            "/clusters/0/cluster/certificate-authority-data",
        ]);
        let decode = |data: &str| {
            let pem = BASE64_STANDARD
                .decode(data.split_whitespace().collect::<String>())
                .ok();
            let pem = pem.and_then(|bytes| String::from_utf8(bytes).ok());
            pem.with_context(|| format!("{file}: the cluster's CA is not PEM in base64"))
        };
        Ok(WorkerConfig {
            name: first(["/machine/network/hostname", "/hostname"]).map(str::to_owned),
            token: token.parse().map_err(|why| anyhow!("{file}: {why}"))?,
            ca: ca.filter(|it| !it.is_empty()).map(decode).transpose()?,
        })
    }
}

/// The `wanted` one of a file's contexts, or its only one. `flag` is the way to choose.
pub fn context(path: &Path, wanted: Option<&str>, names: &[String], flag: &str) -> Result<String> {
    let file = path.display();
    match (wanted.filter(|it| !it.is_empty()), names) {
        (None, [only]) => Ok(only.clone()),
        (None, _) => bail!(
            "{file} has no current context; choose one with {flag}: {}",
            names.join(", ")
        ),
        (Some(name), _) if names.iter().any(|it| it == name) => Ok(name.to_owned()),
        (Some(name), _) => bail!("{file}: {}", unknown_word("context", name, names)),
    }
}

/// The first document that has contexts, which has to be a `noun`.
pub fn with_contexts<T: DeserializeOwned>(path: &Path, noun: &str) -> Result<T> {
    let text = text(path)?;
    contexts_in(path, &text, noun).map_err(|error| explained(error, path, &text))
}

fn contexts_in<T: DeserializeOwned>(path: &Path, text: &str, noun: &str) -> Result<T> {
    let has_contexts = |document: &Value| match &document["contexts"] {
        Value::Array(list) => !list.is_empty(),
        Value::Object(map) => !map.is_empty(),
        _ => false,
    };
    let lacking = || format!("{} is not a {noun} with a context", path.display());
    let index = (documents(path, text, NOT_YAML)?.iter()).position(has_contexts);
    let index = index.with_context(lacking)?;
    // From the text again, since only that has positions.
    let misfit =
        format!("this is not a {noun}: a key is missing here, or a value is of another kind");
    (documents(path, text, &misfit)?.into_iter().nth(index)).with_context(lacking)
}

pub fn text(path: &Path) -> Result<String> {
    let bytes = crate::files::whole(path, path.display(), CONFIG_LIMIT)?;
    content::check_start(&bytes).with_context(|| path.display().to_string())?;
    crate::files::decode(&bytes, path.display())
}

/// A file that cannot be used may be one that was never meant to be, as it stands.
fn explained(error: anyhow::Error, path: &Path, text: &str) -> anyhow::Error {
    let why = content::check_rendered(text)
        .err()
        .or(text.trim().is_empty().then_some(content::Unreadable::Empty));
    why.map_or(error, |why| anyhow!("{}: {why}", path.display()))
}

/// `otherwise` stands for the parser's own words, which could quote a secret.
fn documents<T: DeserializeOwned>(path: &Path, text: &str, otherwise: &str) -> Result<Vec<T>> {
    let limits = yaml::within(yaml::MAX_NODES, CONFIG_LIMIT.bytes() as usize);
    serde_saphyr::from_multiple_with_options(text, limits).map_err(|error| {
        let flaw = match error.original_error() {
            Error::DuplicateMappingKey { .. } => "this key is repeated".to_owned(),
            other => yaml::broken_limit(other).unwrap_or_else(|| otherwise.to_owned()),
        };
        let place = (error.location()).map(|at| format!(":{}:{}", at.line(), at.column()));
        anyhow!("{}{}: {flaw}", path.display(), place.unwrap_or_default())
    })
}
