//! Downloads over HTTP, through the proxy that the environment names, if any.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;
use reqwest::blocking::{Client, Response};

use crate::digest;

/// Applies to each read, so a slow link is fine and a silent one is not.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TEXT_BYTES: u64 = 1 << 20;
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn text(url: &str) -> Result<String> {
    get(url)
        .and_then(|response| Ok(io::read_to_string(response.take(MAX_TEXT_BYTES))?))
        .with_context(|| format!("cannot download {url}"))
}

/// After an error, what is left at the destination must not be used.
pub fn verified(url: &str, sha256: &str, destination: &Path) -> Result<()> {
    let attempt = || {
        let mut body = get(url)?.take(MAX_FILE_BYTES);
        io::copy(&mut body, &mut File::create(destination)?)?;
        digest::verify(destination, sha256)
    };
    attempt().with_context(|| format!("cannot download {url}"))
}

fn get(url: &str) -> Result<Response> {
    // This fails only when a provider is already installed, and that one will do.
    #[allow(
        deprecated,
        reason = "the newer provider adds minutes to a first build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let url = Url::parse(url)?;
    let mut client = Client::builder()
        .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
        .timeout(STALL_TIMEOUT);
    // A proxy's loopback is not ours.
    if url.host_str() == Some("127.0.0.1") {
        client = client.no_proxy();
    }
    Ok(client.build()?.get(url).send()?.error_for_status()?)
}
