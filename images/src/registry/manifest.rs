//! Manifests and indexes: telling them apart, and fetching one.

use anyhow::{Result, ensure};
use reqwest::Method;
use reqwest::header::{ACCEPT, HeaderMap, HeaderName};
use serde_json::Value;

use super::client::Remote;
use super::{Digest, Reference};
use crate::download;
use crate::format::oci;

/// The size that the distribution specification asks registries to allow.
pub const MAX_MANIFEST_BYTES: u64 = 4 << 20;

const CONTENT_DIGEST: HeaderName = HeaderName::from_static("docker-content-digest");
const ACCEPTED: [&str; 4] = [
    oci::INDEX,
    oci::MANIFEST,
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
];

/// The media type of a manifest or an index; `None` for anything else.
pub fn media_type(bytes: &[u8]) -> Option<String> {
    let document: Value = serde_json::from_slice(bytes).ok()?;
    let media_type = match document["mediaType"].as_str() {
        Some(declared) => declared,
        // Only OCI's formats may leave it out.
        None if document["manifests"].is_array() => oci::INDEX,
        None if document["layers"].is_array() => oci::MANIFEST,
        None => return None,
    };
    Some(media_type.to_owned())
}

/// Verified against the digest that was asked for or, for a tag, the one that the registry states.
pub fn fetch(remote: &Remote, reference: &Reference) -> Result<Vec<u8>> {
    let (path, wanted) = match reference {
        Reference::Tag(tag) => (format!("manifests/{tag}"), None),
        Reference::Digest(digest) => (format!("manifests/{digest}"), Some(digest.clone())),
    };
    let headers = HeaderMap::from_iter([(ACCEPT, ACCEPTED.join(", ").try_into()?)]);
    let (stated, bytes) = download::retrying(download::Patience::Seconds, || {
        let response = remote.request(Method::GET, &path, headers.clone())?;
        let stated = download::header(&response, CONTENT_DIGEST).and_then(|it| it.parse().ok());
        Ok((stated, download::body(response, MAX_MANIFEST_BYTES)?))
    })?;
    ensure!(
        media_type(&bytes).is_some_and(|found| ACCEPTED.contains(&found.as_str())),
        "the registry's answer is not an OCI or Docker schema 2 manifest"
    );
    if let Some(expected) = wanted.or(stated) {
        let actual = Digest::of(&bytes);
        ensure!(
            actual == expected,
            "the manifest's digest is {actual}, not {expected}"
        );
    }
    Ok(bytes)
}
