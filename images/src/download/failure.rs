//! The ways in which a request fails that a caller can act on.

use std::time::{Duration, SystemTime};
use std::{error, fmt};

use anyhow::Result;
use reqwest::blocking::Response;
use reqwest::header::RETRY_AFTER;
use reqwest::{StatusCode, Url};

use super::header;

/// The server answered, but not with what was asked for.
#[derive(Debug)]
pub struct Refused {
    server: String,
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
}

/// The context of an error on the wire, as opposed to one on the disk.
#[derive(Clone, Debug)]
pub struct Broken {
    server: String,
}

/// Turns any status but a success into [`Refused`].
pub fn accepted(response: Response) -> Result<Response> {
    if response.status().is_success() {
        return Ok(response);
    }
    let refused = Refused {
        server: server(response.url()),
        status: response.status(),
        retry_after: header(&response, RETRY_AFTER).and_then(delay),
    };
    Err(refused.into())
}

impl Refused {
    pub fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
        error.downcast_ref::<Self>().map(|refused| refused.status)
    }
}

impl Broken {
    pub fn to(url: &Url) -> Self {
        let server = server(url);
        Self { server }
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} answered {}", self.server, self.status)
    }
}

impl error::Error for Refused {}

impl fmt::Display for Broken {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the connection to {} failed", self.server)
    }
}

fn server(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// `Retry-After` is either seconds or a date.
fn delay(text: &str) -> Option<Duration> {
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(text).ok()?;
        date.duration_since(SystemTime::now()).ok()
    })
}
