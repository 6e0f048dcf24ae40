//! Downloads over HTTP.

mod failure;
mod request;
pub mod resume;
mod retry;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reqwest::blocking::Response;
use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Method, Url};

use failure::Broken;
pub use failure::Refused;
pub use request::{follow, onward, send};
pub use resume::{Observer, Resumable};
pub use retry::{Patience, retrying};

const MAX_TEXT_BYTES: u64 = 1 << 20;
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn text(url: &str) -> Result<String> {
    retrying(Patience::Minutes, || {
        body(get(url, HeaderMap::new())?, MAX_TEXT_BYTES)
    })
    .and_then(|bytes| Ok(String::from_utf8(bytes)?))
    .with_context(|| format!("cannot download {url}"))
}

/// For a file whose publisher gives no checksum, so that only TLS vouches for it.
pub fn unverified(url: &str, destination: &Path) -> Result<()> {
    let bytes = retrying(Patience::Minutes, || {
        body(get(url, HeaderMap::new())?, MAX_FILE_BYTES)
    });
    let bytes = bytes.with_context(|| format!("cannot download {url}"))?;
    std::fs::write(destination, bytes)
        .with_context(|| format!("cannot write {}", destination.display()))
}

/// As [`resumed`], with nobody watching.
pub fn verified(url: &str, sha256: &str, destination: &Path) -> Result<()> {
    resumed(url, sha256, destination, &|_, _| Ok(()))
}

/// Continues from what is at the destination. After an error, that is only fit to be resumed.
pub fn resumed(url: &str, sha256: &str, destination: &Path, observer: Observer) -> Result<()> {
    let download = Resumable {
        request: &|headers| get(url, headers),
        sha256,
        destination,
        max_bytes: MAX_FILE_BYTES,
        patience: Patience::Minutes,
        observer,
    };
    download
        .finish()
        .with_context(|| format!("cannot download {url}"))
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

/// Follows redirects, and turns any status but a success into [`Refused`].
pub fn get(url: &str, headers: HeaderMap) -> Result<Response> {
    follow(Url::parse(url)?, |url| {
        send(Method::GET, url, headers.clone())
    })
}
