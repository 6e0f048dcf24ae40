//! A download to a file, which picks up where an earlier one stopped.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::StatusCode;
use reqwest::blocking::Response;
use reqwest::header::{CONTENT_RANGE, HeaderMap, RANGE};

use super::failure::{Broken, Refused};
use super::{Patience, header, retrying};
use crate::digest;

const CHUNK: usize = 256 << 10;

/// Is told the bytes done, and the total if that is known. Its error ends the download.
pub type Observer<'a> = &'a dyn Fn(u64, Option<u64>) -> Result<()>;

pub struct Resumable<'a> {
    /// Asks for the file once, with these headers added.
    pub request: &'a dyn Fn(HeaderMap) -> Result<Response>,
    pub sha256: &'a str,
    pub destination: &'a Path,
    pub max_bytes: u64,
    pub patience: Patience,
    pub observer: Observer<'a>,
}

/// How the file came by its bytes.
#[derive(PartialEq)]
enum Arrival {
    Whole,
    Pieced,
}

impl Resumable<'_> {
    /// Leaves the verified file, or else at most a beginning that is not known to be wrong.
    pub fn finish(&self) -> Result<()> {
        if digest::verify(self.destination, self.sha256).is_ok() {
            return Ok(());
        }
        let arrival = retrying(self.patience, || self.attempt())?;
        match self.verify_or_discard() {
            // The fault may lie with the old part, and not with the server.
            Err(_) if arrival == Arrival::Pieced => {
                retrying(self.patience, || self.attempt())?;
                self.verify_or_discard()
            }
            outcome => outcome,
        }
    }

    fn verify_or_discard(&self) -> Result<()> {
        digest::verify(self.destination, self.sha256).inspect_err(|_| {
            let _ = fs::remove_file(self.destination);
        })
    }

    fn attempt(&self) -> Result<Arrival> {
        let held = self.destination.metadata().map_or(0, |file| file.len());
        let mut headers = HeaderMap::new();
        if held > 0 {
            headers.insert(RANGE, format!("bytes={held}-").try_into()?);
        }
        let response = match (self.request)(headers) {
            // There is no more to come, so the checksum decides.
            Err(error) if held > 0 && is_past_the_end(&error) => return Ok(Arrival::Pieced),
            other => other?,
        };
        if response.status() != StatusCode::PARTIAL_CONTENT {
            let total = response.content_length();
            return self.write(response, 0, total).map(|()| Arrival::Whole);
        }
        // Any other part is of no use, and the checksum will then call for a fresh start.
        if let Some((start, total)) = header(&response, CONTENT_RANGE).and_then(start_and_total)
            && start == held
        {
            self.write(response, held, total)?;
        }
        Ok(Arrival::Pieced)
    }

    /// Replaces whatever the file has from `done` on with the body.
    fn write(&self, mut response: Response, mut done: u64, total: Option<u64>) -> Result<()> {
        let unwritable = || format!("cannot write {}", self.destination.display());
        let broken = Broken::to(response.url());
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(self.destination)
            .with_context(unwritable)?;
        file.set_len(done).with_context(unwritable)?;
        let mut chunk = vec![0; CHUNK];
        loop {
            ensure!(
                done.max(total.unwrap_or(0)) <= self.max_bytes,
                "it is larger than {} MiB",
                self.max_bytes >> 20
            );
            (self.observer)(done, total)?;
            let count = response.read(&mut chunk).with_context(|| broken.clone())?;
            if count == 0 {
                break;
            }
            file.write_all(&chunk[..count]).with_context(unwritable)?;
            done += count as u64;
        }
        match total {
            Some(total) if done < total => {
                Err(anyhow!("it ended at byte {done} of {total}").context(broken))
            }
            _ => Ok(()),
        }
    }
}

fn is_past_the_end(error: &anyhow::Error) -> bool {
    Refused::status_of(error) == Some(StatusCode::RANGE_NOT_SATISFIABLE)
}

/// Reads `bytes FIRST-LAST/TOTAL`, where the total may be `*`.
pub fn start_and_total(content_range: &str) -> Option<(u64, Option<u64>)> {
    let (range, total) = content_range.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, total.parse().ok()))
}
