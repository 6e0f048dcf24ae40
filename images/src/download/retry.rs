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

pub fn retrying<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut tries = 0;
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(pause) = pause_after(&error, FIRST_PAUSE * (1 << tries)) else {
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
fn pause_after(error: &Error, back_off: Duration) -> Option<Duration> {
    let Some(refused) = error.downcast_ref::<Refused>() else {
        return error.is::<Broken>().then_some(back_off);
    };
    let is_busy = [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT];
    let may_pass = refused.status.is_server_error() || is_busy.contains(&refused.status);
    let asked = refused.retry_after.unwrap_or_default();
    may_pass.then(|| asked.min(LONGEST_PAUSE).max(back_off))
}
