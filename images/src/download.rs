//! Downloads over HTTP, through the proxy that the environment names, if any.

mod failure;
mod resume;
mod retry;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::header::{HeaderMap, HeaderName};

use crate::digest;
use failure::Broken;
pub use failure::{Refused, accepted};
pub use resume::{Observer, Resumable};
pub use retry::retrying;

/// Applies to each read, so a slow link is fine and a silent one is not.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_TEXT_BYTES: u64 = 1 << 20;
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn text(url: &str) -> Result<String> {
    retrying(|| body(get(url, HeaderMap::new())?, MAX_TEXT_BYTES))
        .and_then(|bytes| Ok(String::from_utf8(bytes)?))
        .with_context(|| format!("cannot download {url}"))
}

/// After an error, what is left at the destination must not be used.
pub fn verified(url: &str, sha256: &str, destination: &Path) -> Result<()> {
    let attempt = || {
        let mut body = get(url, HeaderMap::new())?.take(MAX_FILE_BYTES);
        io::copy(&mut body, &mut File::create(destination)?)?;
        digest::verify(destination, sha256)
    };
    attempt().with_context(|| format!("cannot download {url}"))
}

/// Continues from what is at the destination. After an error, that is only fit to be resumed.
pub fn resumed(url: &str, sha256: &str, destination: &Path, observer: Observer) -> Result<()> {
    let download = Resumable {
        request: &|headers| get(url, headers),
        sha256,
        destination,
        max_bytes: MAX_FILE_BYTES,
        observer,
    };
    download
        .finish()
        .with_context(|| format!("cannot download {url}"))
}

/// The settings for talking to the server at `url`.
pub fn client(url: &Url) -> ClientBuilder {
    // This fails only when a provider is already installed, and that one will do.
    #[allow(
        deprecated,
        reason = "the newer provider adds minutes to a first build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder()
        .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(STALL_TIMEOUT);
    match url.host_str() {
        // A proxy's loopback is not ours.
        Some("127.0.0.1" | "[::1]" | "localhost") => client.no_proxy(),
        _ => client,
    }
}

/// Returns the answer whatever its status.
pub fn send(request: RequestBuilder) -> Result<Response> {
    let (client, request) = request.build_split();
    let request = request?;
    let broken = Broken::to(request.url());
    // The URL of a redirect may be a page of signature.
    let response = client.execute(request).map_err(reqwest::Error::without_url);
    response.context(broken)
}

/// A body that is small enough to hold in memory.
pub fn body(response: Response, max_bytes: u64) -> Result<Vec<u8>> {
    let broken = Broken::to(response.url());
    let mut bytes = Vec::new();
    let mut limited = response.take(max_bytes + 1);
    limited.read_to_end(&mut bytes).context(broken)?;
    ensure!(
        bytes.len() as u64 <= max_bytes,
        "the answer is longer than {max_bytes} bytes"
    );
    Ok(bytes)
}

pub fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn get(url: &str, headers: HeaderMap) -> Result<Response> {
    let url = Url::parse(url)?;
    accepted(send(client(&url).build()?.get(url).headers(headers))?)
}
