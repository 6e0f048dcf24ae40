//! The registry's HTTP responses.

use std::io::{self, SeekFrom};

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Response, StatusCode,
    body::Frame,
    header,
    http::{self, response::Builder},
};
use muster_images::registry::{Digest, MAX_MANIFEST_BYTES, media_type};
use serde_json::json;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncSeekExt},
};
use tokio_util::io::ReaderStream;

use super::range;

pub const READ_CHUNK: usize = 256 << 10;
const BLOB: &str = "application/octet-stream";

/// A response whose body may stream from disk.
pub type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

/// Why a request is not served.
#[derive(Clone, Copy)]
pub enum Refusal {
    /// It is neither GET nor HEAD.
    ReadOnly,
    /// Its path is not part of the API.
    UnknownName,
    /// No source has the tag or the manifest.
    UnknownManifest,
    /// No source has the blob.
    UnknownBlob,
    /// The digest is malformed.
    BadDigest,
    /// Too many fetches are under way, or a fault says so.
    Busy,
    /// The upstream registry is out of reach, or sent something wrong.
    Upstream,
    /// The layout is damaged or unreadable.
    Internal,
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(_: E) -> Self {
        Self::Internal
    }
}

/// The error document for `refusal`.
pub fn refusal(refusal: Refusal) -> http::Result<Reply> {
    let (status, code) = match refusal {
        Refusal::ReadOnly => (StatusCode::METHOD_NOT_ALLOWED, "UNSUPPORTED"),
        Refusal::UnknownName => (StatusCode::NOT_FOUND, "NAME_UNKNOWN"),
        Refusal::UnknownManifest => (StatusCode::NOT_FOUND, "MANIFEST_UNKNOWN"),
        Refusal::UnknownBlob => (StatusCode::NOT_FOUND, "BLOB_UNKNOWN"),
        Refusal::BadDigest => (StatusCode::BAD_REQUEST, "DIGEST_INVALID"),
        Refusal::Busy => (StatusCode::TOO_MANY_REQUESTS, "TOOMANYREQUESTS"),
        Refusal::Upstream => (StatusCode::BAD_GATEWAY, "UNAVAILABLE"),
        Refusal::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "UNKNOWN"),
    };
    let document = json!({"errors": [{"code": code, "message": status.canonical_reason()}]});
    let head = head("application/json").status(status);
    let head = match refusal {
        Refusal::ReadOnly => head.header(header::ALLOW, "GET, HEAD"),
        Refusal::Busy => head.header(header::RETRY_AFTER, 1),
        _ => head,
    };
    whole(head, document.to_string())
}

/// The answer to `/v2/`.
pub fn version_check() -> Result<Reply, Refusal> {
    Ok(whole(head("application/json"), "{}")?)
}

/// The manifest or index in `file`, under the media type that it declares.
pub async fn manifest(digest: &Digest, file: File) -> Result<Reply, Refusal> {
    let mut bytes = Vec::new();
    file.take(MAX_MANIFEST_BYTES)
        .read_to_end(&mut bytes)
        .await?;
    let media_type = media_type(&bytes).ok_or(Refusal::UnknownManifest)?;
    Ok(whole(content_head(&media_type, digest), bytes)?)
}

/// The blob in `file`, or the part that a `Range` header asks for.
pub async fn blob(digest: &Digest, mut file: File, range: Option<&str>) -> Result<Reply, Refusal> {
    let size = file.metadata().await?.len();
    let head = content_head(BLOB, digest).header(header::ACCEPT_RANGES, "bytes");
    let (head, length) = match range.and_then(|range| range::parse(range, size)) {
        None => (head, size),
        Some(part) if part.is_empty() => {
            let head = head.header(header::CONTENT_RANGE, format!("bytes */{size}"));
            return Ok(whole(head.status(StatusCode::RANGE_NOT_SATISFIABLE), "")?);
        }
        Some(part) => {
            file.seek(SeekFrom::Start(part.start)).await?;
            let served = format!("bytes {}-{}/{size}", part.start, part.end - 1);
            let head = head.status(StatusCode::PARTIAL_CONTENT);
            let head = head.header(header::CONTENT_RANGE, served);
            (head, part.end - part.start)
        }
    };
    let chunks = ReaderStream::with_capacity(file.take(length), READ_CHUNK);
    let body = StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync();
    Ok(head.header(header::CONTENT_LENGTH, length).body(body)?)
}

/// A blob whose length is not known yet. An error in `chunks` leaves the body unfinished.
pub fn arriving_blob(
    digest: &Digest,
    chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
) -> Result<Reply, Refusal> {
    let body = StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync();
    Ok(content_head(BLOB, digest).body(body)?)
}

/// The answer to a HEAD request for a blob.
pub fn blob_size(digest: &Digest, size: u64) -> Result<Reply, Refusal> {
    let mut reply = whole(content_head(BLOB, digest), "")?;
    reply
        .headers_mut()
        .insert(header::CONTENT_LENGTH, size.into());
    Ok(reply)
}

fn head(media_type: &str) -> Builder {
    Response::builder()
        .header("Docker-Distribution-API-Version", "registry/2.0")
        .header(header::CONTENT_TYPE, media_type)
}

fn content_head(media_type: &str, digest: &Digest) -> Builder {
    head(media_type).header("Docker-Content-Digest", digest.to_string())
}

fn whole(head: Builder, body: impl Into<Bytes>) -> http::Result<Reply> {
    let body = body.into();
    head.header(header::CONTENT_LENGTH, body.len()).body(
        Full::new(body)
            .map_err(|never| match never {})
            .boxed_unsync(),
    )
}
