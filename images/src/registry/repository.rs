//! One repository's tags, manifests and blobs: from the cache if it has them, else into it.
//!
//! Each is an entry of its own, so images share layers, and eviction needs no list of who uses what.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use reqwest::header::{CONTENT_LENGTH, HeaderMap};

use super::client::Remote;
use super::{Digest, Reference, Tag, manifest};
use crate::cache::{Build, Partial, Slot};
use crate::download::{self, Resumable};
use crate::{Cache, digest};

pub(super) const SECTION: &str = "registry";
/// The one file of an entry. A tag's holds the digest of its manifest.
pub(super) const FILE: &str = "content";
const MAX_BLOB_BYTES: u64 = 8 << 30;

/// A repository of an allowed registry. Its methods block while they wait for the network.
pub struct Repository {
    cache: Cache,
    remote: Remote,
}

/// A verified manifest or blob in the cache.
#[derive(Clone, Debug)]
pub struct Content {
    /// The digest of the file.
    pub digest: Digest,
    /// The file.
    pub path: PathBuf,
}

impl Repository {
    pub(super) fn new(cache: Cache, remote: Remote) -> Self {
        Self { cache, remote }
    }

    /// A manifest or an index. A tag is resolved once, and then for as long as the cache keeps it.
    pub fn manifest(&self, reference: &Reference) -> Result<Content> {
        let digest = match reference {
            Reference::Tag(tag) => self.resolve(tag)?,
            Reference::Digest(digest) => digest.clone(),
        };
        self.content(&digest, |build| {
            let bytes = manifest::fetch(&self.remote, &Reference::Digest(digest.clone()))?;
            write(build, &bytes)
        })
    }

    /// A blob. Its download stops, fit to be resumed, once `is_wanted` says no.
    pub fn blob(&self, digest: &Digest, is_wanted: &dyn Fn() -> bool) -> Result<Content> {
        self.content(digest, |build| {
            let partial = Partial::open(&self.cache, &slot(digest))?;
            let file = partial.path().join(FILE);
            let path = format!("blobs/{digest}");
            let download = Resumable {
                patience: download::Patience::Seconds,
                request: &|headers| self.remote.request(Method::GET, &path, headers),
                sha256: digest.hex(),
                destination: &file,
                max_bytes: MAX_BLOB_BYTES,
                observer: &|_, _| {
                    ensure!(is_wanted(), "it is no longer wanted");
                    Ok(())
                },
            };
            download.finish()?;
            Ok(fs::rename(&file, build.output.join(FILE))?)
        })
        .with_context(|| format!("cannot fetch the blob {digest}"))
    }

    /// The file in which the blob grows while any process downloads it.
    ///
    /// It is not verified, and may vanish or start over at any time.
    pub fn arriving(&self, digest: &Digest) -> PathBuf {
        Partial::location(&self.cache, &slot(digest)).join(FILE)
    }

    /// The length of a blob, without downloading it.
    pub fn blob_size(&self, digest: &Digest) -> Result<u64> {
        if let Some(entry) = self.cache.find(&slot(digest)) {
            return Ok(entry.path.join(FILE).metadata()?.len());
        }
        let path = format!("blobs/{digest}");
        download::retrying(download::Patience::Seconds, || {
            let response = self.remote.request(Method::HEAD, &path, HeaderMap::new())?;
            download::header(&response, CONTENT_LENGTH)
                .and_then(|length| length.parse().ok())
                .context("the registry gives no length")
        })
        .with_context(|| format!("cannot find the blob {digest}"))
    }

    fn resolve(&self, tag: &Tag) -> Result<Digest> {
        // By URL and not by host, so that a stand-in's answer is never taken for the registry's.
        let key = digest::of_bytes(format!("{}:{tag}", self.remote.url).as_bytes());
        let slot = Slot {
            section: SECTION,
            name: format!("tag-{key}"),
        };
        let entry = self.cache.find_or_build(&slot, &|_| (), |build| {
            let bytes = manifest::fetch(&self.remote, &Reference::Tag(tag.clone()))?;
            let digest = Digest::of(&bytes);
            self.content(&digest, |build| write(build, &bytes))?;
            write(build, digest.to_string().as_bytes())
        })?;
        fs::read_to_string(entry.path.join(FILE))?.parse()
    }

    fn content(
        &self,
        digest: &Digest,
        build: impl FnOnce(&Build) -> Result<()>,
    ) -> Result<Content> {
        let entry = self.cache.find_or_build(&slot(digest), &|_| (), build)?;
        Ok(Content {
            digest: digest.clone(),
            path: entry.path.join(FILE),
        })
    }
}

fn slot(digest: &Digest) -> Slot {
    Slot {
        section: SECTION,
        name: format!("sha256-{}", digest.hex()),
    }
}

fn write(build: &Build, bytes: &[u8]) -> Result<()> {
    fs::write(build.output.join(FILE), bytes).context("cannot write to the cache")
}
