//! The pull side of the OCI distribution API, served from image layouts and a pull-through cache.

mod arriving;
#[cfg(any(test, feature = "fuzz"))]
#[allow(clippy::unwrap_used, reason = "it is test code")]
pub mod fuzz;
mod jobs;
mod pull_through;
mod range;
mod response;
mod route;
mod store;
#[cfg(test)]
mod tests;

use std::{net::SocketAddrV4, path::PathBuf, sync::Arc};

use hyper::{Method, Request, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use muster_core::Impairment;
use muster_images::registry::{Digest, Reference};
pub use pull_through::PullThrough;
use response::{Refusal, Reply};
use route::{Place, Route};
pub use store::Store;
use tokio::io::{AsyncRead, AsyncWrite};

use super::{gateway::Gateway, service::Service, shaper::Shaper, tcp::LabStream};

/// The sources of images, in the order in which they are asked.
struct Sources {
    layouts: Arc<Store>,
    upstream: Option<PullThrough>,
}

/// Serves the images of `layouts` at `at`, and any others through `upstream`.
pub fn serve(
    gateway: &Gateway,
    service: Service,
    at: SocketAddrV4,
    layouts: &[PathBuf],
    upstream: Option<PullThrough>,
) -> anyhow::Result<Service> {
    gateway.images.add(layouts)?;
    let layouts = gateway.images.clone();
    let sources = Arc::new(Sources { layouts, upstream });
    let shapers = gateway.shapers.clone();
    let handle = move |stream: LabStream| {
        let shaper = shapers.find(*stream.peer().ip());
        converse(stream, sources, shaper)
    };
    Ok(service.listen(&gateway.tcp, at, || true, handle))
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    sources: Arc<Sources>,
    shaper: Arc<Shaper>,
) -> hyper::Result<()> {
    let respond = service_fn(|request| async {
        let answer = async {
            hinder(&shaper).await?;
            sources.answer(request).await
        };
        answer.await.or_else(response::refusal)
    });
    http1::Builder::new()
        .half_close(true)
        .serve_connection(TokioIo::new(stream), respond)
        .await
}

async fn hinder(shaper: &Shaper) -> Result<(), Refusal> {
    let delay = shaper.effect(|it| match it {
        Impairment::RegistrySlow(delay) => Some(delay),
        _ => None,
    });
    if let Some(delay) = delay {
        tokio::time::sleep(delay).await;
    }
    let limit = |it| (it == Impairment::RegistryRateLimited).then_some(Refusal::Busy);
    shaper.effect(limit).map_or(Ok(()), Err)
}

impl Sources {
    /// Answers HEAD as GET unless that would cost a download, since hyper leaves out the body.
    async fn answer(&self, request: Request<Incoming>) -> Result<Reply, Refusal> {
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return Err(Refusal::ReadOnly);
        }
        let route = Route::of(request.uri())?;
        let host = route.host().map(ToString::to_string);
        let mut reply = match route {
            Route::VersionCheck => response::version_check(),
            Route::Manifest(place, reference) => self.manifest(place, reference).await,
            Route::Blob(place, digest) => self.blob(place, digest, &request).await,
        }?;
        if let Some(host) = host {
            reply
                .headers_mut()
                .insert("oci-namespace", host.try_into()?);
        }
        Ok(reply)
    }

    async fn manifest(&self, place: Place, reference: Reference) -> Result<Reply, Refusal> {
        let local = match &reference {
            Reference::Tag(tag) => self.layouts.tagged(&place, tag),
            Reference::Digest(digest) => Some(digest.clone()),
        };
        if let Some(digest) = &local
            && let Some(file) = self.layouts.blob(digest).await
        {
            return response::manifest(digest, file).await;
        }
        // A layout's tag wins even if the layout lacks the manifest.
        let reference = local.map(Reference::Digest).unwrap_or(reference);
        let upstream = self.upstream.as_ref().ok_or(Refusal::UnknownManifest)?;
        upstream.manifest(place, reference).await
    }

    async fn blob(
        &self,
        place: Place,
        digest: Digest,
        request: &Request<Incoming>,
    ) -> Result<Reply, Refusal> {
        let is_head = request.method() == Method::HEAD;
        // HEAD must give the whole blob's length.
        let range = request.headers().get(header::RANGE).filter(|_| !is_head);
        let range = range.and_then(|range| range.to_str().ok());
        if let Some(file) = self.layouts.blob(&digest).await {
            return response::blob(&digest, file, range).await;
        }
        let upstream = self.upstream.as_ref().ok_or(Refusal::UnknownBlob)?;
        if is_head {
            upstream.blob_size(place, digest).await
        } else {
            upstream.blob(place, digest, range).await
        }
    }
}
