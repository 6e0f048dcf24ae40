//! Answers for the images that no layout has, from the cache or else from their own registry.

use std::sync::Arc;

use anyhow::{Context, Error, Result};
use muster_images::{
    Cache,
    registry::{Content, Digest, Reference, Registries, Repository, Upstream, is_absent},
};
use tokio::fs::File;

use super::{
    arriving::Arriving,
    jobs::Jobs,
    response::{self, Refusal, Reply},
    route::Place,
};

type OnFailure = Arc<dyn Fn(&str, &Error) + Send + Sync>;

/// One lab's way to the registries outside it. Its downloads stop when it is dropped.
pub struct PullThrough {
    registries: Registries,
    on_failure: OnFailure,
    manifests: Jobs<(Place, Reference), Content>,
    blobs: Jobs<(Place, Digest), Content>,
    sizes: Jobs<(Place, Digest), u64>,
}

/// Whom to tell, and what, if a request cannot be met.
struct FailureReporter {
    on_failure: OnFailure,
    image: String,
    if_absent: Refusal,
}

impl PullThrough {
    /// Touches neither the disk nor the network.
    ///
    /// `on_failure` gets the image's name and the cause, on any thread, and again whenever a guest
    /// tries again. For a blob, the name has no tag: the request does not say.
    pub fn new(
        cache: Cache,
        extra_hosts: &[Upstream],
        on_failure: impl Fn(&str, &Error) + Send + Sync + 'static,
    ) -> Self {
        Self {
            registries: Registries::new(cache, extra_hosts),
            on_failure: Arc::new(on_failure),
            manifests: Jobs::new(),
            blobs: Jobs::new(),
            sizes: Jobs::new(),
        }
    }

    pub(super) async fn manifest(
        &self,
        place: Place,
        reference: Reference,
    ) -> Result<Reply, Refusal> {
        let image = match &reference {
            Reference::Tag(tag) => format!("{place}:{tag}"),
            Reference::Digest(digest) => format!("{place}@{digest}"),
        };
        let (repository, reporter) = self.open(&place, image, Refusal::UnknownManifest)?;
        let key = (place, reference.clone());
        let mut job = self.manifests.join(key, move |is_wanted| {
            reporter.check(repository.manifest(&reference), is_wanted)
        })?;
        let content = job.finished().await?;
        response::manifest(&content.digest, File::open(&content.path).await?).await
    }

    pub(super) async fn blob(
        &self,
        place: Place,
        digest: Digest,
        range: Option<&str>,
    ) -> Result<Reply, Refusal> {
        let (repository, reporter) = self.open(&place, place.to_string(), Refusal::UnknownBlob)?;
        let arriving = Arriving::at(repository.arriving(&digest)).await;
        let wanted = digest.clone();
        let job = self.blobs.join((place, digest.clone()), move |is_wanted| {
            reporter.check(repository.blob(&wanted, is_wanted), is_wanted)
        })?;
        arriving.serve(&digest, job, range).await
    }

    pub(super) async fn blob_size(&self, place: Place, digest: Digest) -> Result<Reply, Refusal> {
        let (repository, reporter) = self.open(&place, place.to_string(), Refusal::UnknownBlob)?;
        let wanted = digest.clone();
        let mut job = self.sizes.join((place, digest.clone()), move |is_wanted| {
            reporter.check(repository.blob_size(&wanted), is_wanted)
        })?;
        response::blob_size(&digest, job.finished().await?)
    }

    fn open(
        &self,
        place: &Place,
        image: String,
        if_absent: Refusal,
    ) -> Result<(Repository, FailureReporter), Refusal> {
        let host = place.host.as_ref();
        let repository = host
            .context("it is not among the lab's own images")
            .and_then(|host| self.registries.repository(host, &place.name))
            .inspect_err(|cause| (self.on_failure)(&image, cause))
            .map_err(|_| if_absent)?;
        let reporter = FailureReporter {
            on_failure: self.on_failure.clone(),
            image,
            if_absent,
        };
        Ok((repository, reporter))
    }
}

impl FailureReporter {
    fn check<T>(self, outcome: Result<T>, is_wanted: &dyn Fn() -> bool) -> Result<T, Refusal> {
        outcome.map_err(|cause| {
            // A download that was stopped with its lab is no failure.
            if is_wanted() {
                (self.on_failure)(&self.image, &cause);
            }
            if is_absent(&cause) {
                self.if_absent
            } else {
                Refusal::Upstream
            }
        })
    }
}
