//! Tries a request again while its failure may pass.

use std::thread;
use std::time::Duration;

use anyhow::{Error, Result};
use reqwest::StatusCode;

use super::failure::{Broken, Refused};

const TRIES: u32 = 5;
/// Doubles after each try.
const FIRST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 250 });
/// Bounds `Retry-After`. All pauses together stay under the 30 s that containerd waits for headers.
const LONGEST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 200 } else { 6000 });
/// snapshot.debian.org throttles an address for minutes.
const THROTTLED_FACTOR: u32 = 32;

/// How long to wait for a server that throttles.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// A guest is waiting for the answer.
    Seconds,
    /// Nothing can run without the file.
    Minutes,
}

pub fn retrying<T>(patience: Patience, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut tries = 0;
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(pause) = pause_after(&error, FIRST_PAUSE * (1 << tries), patience) else {
            return Err(error);
        };
        tries += 1;
        if tries == TRIES {
            return Err(error.context(format!("gave up after {TRIES} tries")));
        }
        thread::sleep(pause);
    }
}

/// `None` if asking again would not help.
fn pause_after(error: &Error, back_off: Duration, patience: Patience) -> Option<Duration> {
    let Some(refused) = error.downcast_ref::<Refused>() else {
        return error.is::<Broken>().then_some(back_off);
    };
    let is_busy = [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT];
    let may_pass = refused.status.is_server_error() || is_busy.contains(&refused.status);
    let throttles = [
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::SERVICE_UNAVAILABLE,
    ];
    let factor = match patience {
        Patience::Minutes if throttles.contains(&refused.status) => THROTTLED_FACTOR,
        _ => 1,
    };
    let asked = refused
        .retry_after
        .map(|asked| asked.min(LONGEST_PAUSE * factor));
    may_pass.then(|| asked.unwrap_or(back_off * factor).max(back_off))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::download::get;
    use crate::test_server::{Server, reply};

    #[test]
    fn only_a_throttled_download_of_a_file_waits_long() {
        let pause = |status, patience| {
            let server = Server::start(move |_| reply(status, &[], b""));
            let error = get(&server.url, Default::default()).unwrap_err();
            pause_after(&error, Duration::from_secs(1), patience).map(|it| it.as_secs())
        };
        assert_eq!(pause(429, Patience::Minutes), Some(32));
        assert_eq!(pause(429, Patience::Seconds), Some(1));
        assert_eq!(pause(500, Patience::Minutes), Some(1));
        assert_eq!(pause(404, Patience::Minutes), None);
    }
}
