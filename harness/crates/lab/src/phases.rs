//! The parts of bringing a lab up, each announced, bounded and timed.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::anyhow;
use muster_core::{
    Error, Phase, Result, lock,
    units::{format_duration, seconds},
};

use crate::progress::Progress;

/// A backstop, several times what any phase takes under emulation.
const LIMIT: Duration = Duration::from_secs(20 * 60);

pub struct Phases {
    progress: Progress,
    done: Mutex<Vec<Phase>>,
}

impl Phases {
    pub fn new(progress: Progress) -> Phases {
        Phases {
            progress,
            done: Mutex::default(),
        }
    }

    pub async fn run<T, E: Into<Error>>(
        &self,
        name: &str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.run_for(name, Duration::ZERO, work).await
    }

    /// For work that has a timeout of its own, which the backstop must not cut short.
    pub async fn run_for<T, E: Into<Error>>(
        &self,
        name: &str,
        own: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let limit = LIMIT + own;
        self.progress.doing(name);
        let began = Instant::now();
        let outcome = match tokio::time::timeout(limit, work).await {
            Ok(outcome) => outcome.map_err(Into::into),
            Err(_) => Err(anyhow!("not done after {}", format_duration(limit)).into()),
        };
        tracing::info!(phase = name, took = ?began.elapsed(), succeeded = outcome.is_ok());
        lock(&self.done).push(Phase {
            name: name.to_owned(),
            seconds: seconds(began.elapsed()),
        });
        outcome.map_err(|error| error.context(name.to_owned()))
    }

    pub fn list(&self) -> Vec<Phase> {
        lock(&self.done).clone()
    }
}
