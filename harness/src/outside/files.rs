//! The files that `muster diagnose` is given. No error quotes one, as they hold secrets.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::{
    host::text,
    terms::{BootstrapToken, unknown_word},
    units::Size,
};

const CONFIG_LIMIT: Size = Size::mib(4);
const LOG_LIMIT: Size = Size::mib(64);

/// What a worker joins with.
pub struct WorkerConfig {
    pub name: Option<String>,
    pub token: BootstrapToken,
    /// PEM, unless the file only points to it.
    pub authority: Option<String>,
}

impl WorkerConfig {
    /// From a Talos machine configuration, or a bootstrap kubeconfig.
    pub fn read(path: &Path) -> Result<WorkerConfig> {
        let documents = yaml(path)?;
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
        let authority = first([
            "/cluster/ca/crt",
            "/clusters/0/cluster/certificate-authority-data",
        ]);
        let decode = |data: &str| {
            let pem = BASE64_STANDARD
                .decode(String::from_iter(data.split_whitespace()))
                .ok();
            let pem = pem.and_then(|bytes| String::from_utf8(bytes).ok());
            pem.with_context(|| format!("{file}: the cluster's authority is not PEM in base64"))
        };
        Ok(WorkerConfig {
            name: first(["/machine/network/hostname", "/hostname"]).map(str::to_owned),
            token: token.parse().map_err(|why| anyhow!("{file}: {why}"))?,
            authority: authority
                .filter(|it| !it.is_empty())
                .map(decode)
                .transpose()?,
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

/// Each of its documents.
pub fn yaml(path: &Path) -> Result<Vec<Value>> {
    let file = path.display();
    let text = text::decode(&bytes(path, CONFIG_LIMIT)?);
    let text = text.with_context(|| format!("{file} is not UTF-8 or UTF-16 text"))?;
    serde_saphyr::from_multiple(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let place = error
            .location()
            .map(|at| format!(":{}:{}", at.line(), at.column()));
        anyhow!(
            "{file}{}: this is not valid YAML",
            place.unwrap_or_default()
        )
    })
}

/// A console's log can hold any byte.
pub fn log(path: &Path) -> Result<String> {
    let bytes = bytes(path, LOG_LIMIT)?;
    let has_mark = matches!(bytes[..], [0xfe, 0xff, ..] | [0xff, 0xfe, ..]);
    let wide = has_mark.then(|| text::decode(&bytes).ok()).flatten();
    Ok(wide.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
}

fn bytes(path: &Path, limit: Size) -> Result<Vec<u8>> {
    let (file, most) = (path.display(), limit.bytes() as usize);
    let bytes = text::start_of(path, most + 1).with_context(|| format!("cannot read {file}"))?;
    ensure!(
        bytes.len() <= most,
        "{file} is larger than the limit of {limit}"
    );
    Ok(bytes)
}
