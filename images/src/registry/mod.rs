//! Container images and charts from elsewhere: a cache of public registries, and the user's OCI layouts.

pub(crate) mod challenge;
mod chart;
mod client;
mod layout;
mod manifest;
mod names;
mod repository;
mod source;
mod upstream;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Error, Result};
pub use chart::RemoteChart;
use client::{Remote, Tokens};
pub use layout::{digest_of_layouts, layouts_in};
pub use manifest::{MAX_MANIFEST_BYTES, media_type};
pub use names::{Digest, Host, Name, Reference, Tag};
pub use repository::{Content, Repository};
use reqwest::StatusCode;
pub use source::PinnedSource;
pub use upstream::Upstream;

use crate::Cache;
use crate::download::Refused;

/// The registries that may be contacted, and the cache of what came from them.
pub struct Registries {
    cache: Cache,
    upstreams: HashMap<Host, Upstream>,
    tokens: Arc<Tokens>,
}

impl Registries {
    /// Allows [`Upstream::BUILT_IN`] and `extra`. Of two with one host, the later wins.
    pub fn new(cache: Cache, extra: &[Upstream]) -> Self {
        let built_in = Upstream::BUILT_IN.into_iter().flat_map(str::parse);
        let upstreams = built_in
            .chain(extra.iter().cloned())
            .map(|upstream: Upstream| (upstream.host().clone(), upstream))
            .collect();
        Self {
            cache,
            upstreams,
            tokens: Arc::default(),
        }
    }

    /// Fails only for a host that is not allowed, and contacts nobody.
    pub fn repository(&self, host: &Host, name: &Name) -> Result<Repository> {
        let upstream = self.upstreams.get(host).with_context(|| {
            format!("{host} is not among the registries that muster may contact")
        })?;
        let remote = Remote::new(upstream, name, self.tokens.clone());
        Ok(Repository::new(self.cache.clone(), remote))
    }
}

/// Whether the registry said that it has no such thing, as opposed to failing to answer.
///
/// Registries deny access to a repository that does not exist, so as not to reveal private ones.
pub fn is_absent(error: &Error) -> bool {
    matches!(
        Refused::status_of(error),
        Some(StatusCode::NOT_FOUND | StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
    )
}

#[cfg(test)]
mod tests;
