//! Anonymous requests to one repository of a registry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use reqwest::blocking::Response;
use reqwest::header::{AUTHORIZATION, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::challenge::Challenge;
use super::{Name, Upstream};
use crate::download;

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

    /// One try at `path`, below the repository's URL.
    pub fn request(&self, method: Method, path: &str, headers: HeaderMap) -> Result<Response> {
        let url = Url::parse(&format!("{}/{path}", self.url))?;
        download::follow(url, |url| self.authorized(&method, url, &headers))
    }

    fn authorized(&self, method: &Method, url: &Url, headers: &HeaderMap) -> Result<Response> {
        let Remote { name, tokens, .. } = self;
        let key = (url.origin().ascii_serialization(), name.clone());
        let send = |token: Option<String>| {
            let mut headers = headers.clone();
            if let Some(token) = token {
                headers.insert(AUTHORIZATION, format!("Bearer {token}").try_into()?);
            }
            download::send(method.clone(), url, headers)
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
        let mut url = download::onward(challenger, &challenge.realm)?;
        let pull = || format!("repository:{}:pull", self.name);
        url.query_pairs_mut()
            .extend_pairs(challenge.service.map(|service| ("service", service)))
            .append_pair("scope", &challenge.scope.unwrap_or_else(pull));
        let response = download::get(url.as_str(), HeaderMap::new())?;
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
