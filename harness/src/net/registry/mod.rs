//! The pull side of the OCI distribution API, served from image layouts on disk.

mod range;
mod response;
mod store;

use std::net::SocketAddrV4;
use std::path::PathBuf;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Uri, header};
use hyper_util::rt::TokioIo;

use super::service::Service;
use super::tcp::{LabStream, Tcp};
use response::{Refusal, Reply};
use store::{Digest, Store};

/// Serves the images of `layouts` at `at`.
pub fn serve(
    tcp: &Tcp,
    service: Service,
    at: SocketAddrV4,
    layouts: &[PathBuf],
) -> anyhow::Result<Service> {
    let store = Arc::new(Store::open(layouts)?);
    Ok(service.listen(tcp, at, || true, |stream| converse(stream, store)))
}

async fn converse(stream: LabStream, store: Arc<Store>) -> hyper::Result<()> {
    let respond =
        service_fn(|request| async { answer(&store, request).await.or_else(response::refusal) });
    http1::Builder::new()
        .half_close(true)
        .serve_connection(TokioIo::new(stream), respond)
        .await
}

/// Answers HEAD as GET, since hyper leaves out the body.
async fn answer(store: &Store, request: Request<Incoming>) -> Result<Reply, Refusal> {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return Err(Refusal::ReadOnly);
    }
    let path = request.uri().path();
    if matches!(path, "/v2" | "/v2/") {
        return response::version_check();
    }
    match split(path).ok_or(Refusal::UnknownName)? {
        (name, "manifests", reference) => {
            let digest = Digest::try_from(reference.to_owned())
                .ok()
                .or_else(|| store.tagged(upstream(request.uri()).as_deref(), name, reference))
                .ok_or(Refusal::UnknownManifest)?;
            let file = store.blob(&digest).await.ok_or(Refusal::UnknownManifest)?;
            response::manifest(&digest, file).await
        }
        (_, "blobs", digest) => {
            let digest = Digest::try_from(digest.to_owned()).map_err(|_| Refusal::BadDigest)?;
            let file = store.blob(&digest).await.ok_or(Refusal::UnknownBlob)?;
            let range = request.headers().get(header::RANGE);
            response::blob(&digest, file, range.and_then(|range| range.to_str().ok())).await
        }
        _ => Err(Refusal::UnknownName),
    }
}

/// Splits `/v2/NAME/KIND/REFERENCE` from the right, as the name may hold slashes.
fn split(path: &str) -> Option<(&str, &str, &str)> {
    let (rest, reference) = path.strip_prefix("/v2/")?.rsplit_once('/')?;
    let (name, kind) = rest.rsplit_once('/')?;
    Some((name, kind, reference))
}

/// The registry that containerd means when it uses this one as a mirror.
fn upstream(uri: &Uri) -> Option<String> {
    let mut parameters = uri.query()?.split('&');
    let host = parameters.find_map(|parameter| parameter.strip_prefix("ns="))?;
    // The colon before a port is the only character of a host that gets escaped.
    Some(host.replace("%3A", ":"))
}
