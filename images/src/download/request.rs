//! One HTTP request, through the proxy that the environment names unless it is for this host.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::{Client, Response};
use reqwest::header::{HeaderMap, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Method, Url};

use super::failure::{Broken, accepted};
use super::header;

/// Applies to each read, so a slow link is fine and a silent one is not.
const STALL_TIMEOUT: Duration = Duration::from_secs(if cfg!(test) { 10 } else { 60 });
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 10;

/// Returns the answer whatever its status, and follows no redirect.
pub fn send(method: Method, url: &Url, headers: HeaderMap) -> Result<Response> {
    let request = client(url)?.request(method, url.clone()).headers(headers);
    // The URL of a redirect may be a page of signature.
    let response = request.send().map_err(reqwest::Error::without_url);
    response.with_context(|| Broken::to(url))
}

/// Calls `send` for each address in turn, as each may need another route or other credentials.
pub fn follow(mut url: Url, send: impl Fn(&Url) -> Result<Response>) -> Result<Response> {
    for _ in 0..=MAX_REDIRECTS {
        let response = send(&url)?;
        match header(&response, LOCATION) {
            Some(location) if response.status().is_redirection() => url = onward(&url, location)?,
            _ => return accepted(response),
        }
    }
    bail!("it is redirected more than {MAX_REDIRECTS} times")
}

/// Resolves an address that the server at `from` gave. Only TLS vouches for a tag or a checksum.
pub fn onward(from: &Url, address: &str) -> Result<Url> {
    let to = from
        .join(address)
        .context("the server refers to a malformed address")?;
    ensure!(
        ["https", from.scheme()].contains(&to.scheme()),
        "the server refers to an address that is not https"
    );
    Ok(to)
}

fn client(url: &Url) -> Result<&'static Client> {
    static DIRECT: OnceLock<Client> = OnceLock::new();
    static PROXIED: OnceLock<Client> = OnceLock::new();
    // A proxy's loopback is not ours.
    let is_direct = is_loopback(url);
    let kept = if is_direct { &DIRECT } else { &PROXIED };
    if let Some(client) = kept.get() {
        return Ok(client);
    }
    // This fails only when a provider is already installed, and that one will do.
    #[allow(
        deprecated,
        reason = "the newer provider adds minutes to a first build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut settings = Client::builder()
        .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(STALL_TIMEOUT);
    if is_direct {
        settings = settings.no_proxy();
    }
    let client = settings.build()?;
    Ok(kept.get_or_init(|| client))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn https_is_never_given_up() {
        let from = Url::parse("https://one.example/v2/a").unwrap();
        let to = |address| onward(&from, address).ok().map(String::from);
        assert_eq!(to("/b").unwrap(), "https://one.example/b");
        assert_eq!(to("https://two.example").unwrap(), "https://two.example/");
        assert_eq!(to("http://one.example/b"), None);
        assert_eq!(to("file:///b"), None);
    }

    #[test]
    fn loopback_is_known_by_any_of_its_names() {
        let is_own = |host| is_loopback(&Url::parse(&format!("http://{host}:1")).unwrap());
        for host in ["127.0.1.1", "[::1]", "[::ffff:127.0.0.1]", "a.LOCALHOST."] {
            assert!(is_own(host), "{host}");
        }
        for host in ["192.0.2.1", "127.0.0.1.example", "localhost.example"] {
            assert!(!is_own(host), "{host}");
        }
    }
}
