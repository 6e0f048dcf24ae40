//! Anonymous requests to one repository of a registry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::Response;
use reqwest::header::{HeaderMap, LOCATION, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::challenge::Challenge;
use super::{Name, Upstream};
use crate::download;

const MAX_REDIRECTS: usize = 10;
const MAX_TOKEN_BYTES: u64 = 1 << 20;

/// Kept by the origin that asked for each, so that a token cannot follow a redirect elsewhere.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<(String, Name), String>>);

/// Where a repository is.
pub struct Remote {
    pub url: String,
    name: Name,
    tokens: Arc<Tokens>,
}

pub struct Client<'a> {
    remote: &'a Remote,
    http: reqwest::blocking::Client,
}

impl Tokens {
    fn lock(&self) -> MutexGuard<'_, HashMap<(String, Name), String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remote {
    pub fn new(upstream: &Upstream, name: &Name, tokens: Arc<Tokens>) -> Self {
        Self {
            url: format!("{}/{name}", upstream.api()),
            name: name.clone(),
            tokens,
        }
    }

    pub fn client(&self) -> Result<Client<'_>> {
        let settings = download::client(&Url::parse(&self.url)?);
        Ok(Client {
            remote: self,
            http: settings.redirect(Policy::none()).build()?,
        })
    }
}

impl Client<'_> {
    /// One try at `path`, below the repository's URL.
    pub fn request(&self, method: Method, path: &str, headers: HeaderMap) -> Result<Response> {
        let url = Url::parse(&format!("{}/{path}", self.remote.url))?;
        follow(url, |url| self.authorized(&method, url, &headers))
    }

    fn authorized(&self, method: &Method, url: &Url, headers: &HeaderMap) -> Result<Response> {
        let Remote { name, tokens, .. } = self.remote;
        let key = (url.origin().ascii_serialization(), name.clone());
        let send = |token: Option<String>| {
            let mut request = self.http.request(method.clone(), url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            download::send(request.headers(headers.clone()))
        };
        let known = tokens.lock().get(&key).cloned();
        let response = send(known)?;
        // An expired token is challenged as a missing one is, so none needs a clock.
        let Some(challenge) = challenge_in(&response) else {
            return Ok(response);
        };
        let token = self
            .token(url, challenge)
            .context("cannot get an anonymous token")?;
        tokens.lock().insert(key, token.clone());
        send(Some(token))
    }

    fn token(&self, challenger: &Url, challenge: Challenge) -> Result<String> {
        let mut url = onward(challenger, &challenge.realm)?;
        let pull = || format!("repository:{}:pull", self.remote.name);
        url.query_pairs_mut()
            .extend_pairs(challenge.service.map(|service| ("service", service)))
            .append_pair("scope", &challenge.scope.unwrap_or_else(pull));
        let response = follow(url, |url| download::send(self.http.get(url.clone())))?;
        let grant: Value = serde_json::from_slice(&download::body(response, MAX_TOKEN_BYTES)?)
            .context("the answer is not JSON")?;
        ["token", "access_token"]
            .into_iter()
            .find_map(|field| grant[field].as_str().filter(|token| !token.is_empty()))
            .map(str::to_owned)
            .context("the answer holds none")
    }
}

fn challenge_in(response: &Response) -> Option<Challenge> {
    if response.status() != StatusCode::UNAUTHORIZED {
        return None;
    }
    let mut headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
    headers.find_map(|header| Challenge::parse(header.to_str().ok()?))
}

fn follow(mut url: Url, send: impl Fn(&Url) -> Result<Response>) -> Result<Response> {
    for _ in 0..=MAX_REDIRECTS {
        let response = send(&url)?;
        match download::header(&response, LOCATION) {
            Some(location) if response.status().is_redirection() => url = onward(&url, location)?,
            _ => return download::accepted(response),
        }
    }
    bail!("it is redirected more than {MAX_REDIRECTS} times")
}

/// Resolves an address that the server at `from` gave. Nothing but TLS vouches for a tag.
fn onward(from: &Url, address: &str) -> Result<Url> {
    let to = from
        .join(address)
        .context("the registry refers to a malformed address")?;
    ensure!(
        ["https", from.scheme()].contains(&to.scheme()),
        "the registry refers to an address that is not https"
    );
    Ok(to)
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
}
