//! A registry that may be contacted, and where to find it.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use reqwest::Url;

use super::Host;

/// Parsed from `HOST`, or from `HOST=URL` to ask the registry at `URL` for the images of `HOST`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    host: Host,
    /// Ends in `/v2`.
    api: String,
}

impl Upstream {
    /// The registries that need no permission.
    pub const BUILT_IN: [&str; 6] = [
        "registry.k8s.io",
        "ghcr.io",
        "docker.io",
        "quay.io",
        "gcr.io",
        "factory.talos.dev",
    ];

    /// The host as images name it.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Where the host's other paths begin.
    pub(super) fn root(&self) -> &str {
        self.api.strip_suffix("/v2").unwrap_or(&self.api)
    }

    pub(super) fn api(&self) -> &str {
        &self.api
    }
}

impl FromStr for Upstream {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (host, url) = match text.split_once('=') {
            Some((host, url)) => (host, url.to_owned()),
            None if text.eq_ignore_ascii_case("docker.io") => {
                (text, "https://registry-1.docker.io".to_owned())
            }
            None => (text, format!("https://{text}")),
        };
        let host: Host = host.parse()?;
        let url = Url::parse(&url)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .with_context(|| format!("the address for {host} is not an http or https URL"))?;
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        ensure!(
            !has_credentials && url.query().is_none() && url.fragment().is_none(),
            "the address for {host} cannot have credentials, a query or a fragment"
        );
        let base = url.as_str().trim_end_matches('/');
        let api = if url.path().trim_end_matches('/').ends_with("/v2") {
            base.to_owned()
        } else {
            format!("{base}/v2")
        };
        Ok(Self { host, api })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_api_of_a_host() {
        for (text, api) in [
            ("docker.io", "https://registry-1.docker.io/v2"),
            ("Own.example:5000", "https://own.example:5000/v2"),
            ("docker.io=http://own.example/", "http://own.example/v2"),
            ("a=https://own.example/b/v2/", "https://own.example/b/v2"),
        ] {
            assert_eq!(text.parse::<Upstream>().unwrap().api, api);
        }
        for host in Upstream::BUILT_IN {
            assert_eq!(host.parse::<Upstream>().unwrap().host.to_string(), host);
        }
    }

    #[test]
    fn says_why_it_refuses() {
        for (text, complaint) in [
            ("https://own.example", "is not a host"),
            ("=http://own.example", "is not a host"),
            ("a=own.example:5000", "not an http or https URL"),
            ("a=file:///images", "not an http or https URL"),
            ("a=https://me:secret@own.example", "cannot have credentials"),
            ("a=https://own.example/?b", "a query"),
        ] {
            let error = text.parse::<Upstream>().unwrap_err().to_string();
            assert!(error.contains(complaint), "{text}: {error}");
        }
    }
}
