//! Blocking fetches, each on a thread of its own and shared by all who ask while it runs.

use std::{collections::HashMap, hash::Hash, sync::Mutex, thread};

use tokio::sync::watch;

use super::response::Refusal;
use crate::net::lock;

/// Several times what a lab's nodes pull at once, and a bound on the threads that guests can cause.
const MAX_RUNNING: usize = 128;

/// A job goes on if its guests hang up, as they will be back. It is unwanted once this is gone too.
pub struct Jobs<K, T>(Mutex<HashMap<K, Job<T>>>);

#[derive(Clone)]
pub struct Job<T>(watch::Receiver<Option<Result<T, Refusal>>>);

impl<K: Eq + Hash, T: Clone + Send + Sync + 'static> Jobs<K, T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The running job for `key`, or else a new one. `work` can ask whether it is still wanted.
    pub fn join(
        &self,
        key: K,
        work: impl FnOnce(&dyn Fn() -> bool) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<Job<T>, Refusal> {
        let mut running = lock(&self.0);
        running.retain(|_, job| job.outcome().is_none());
        if let Some(job) = running.get(&key) {
            return Ok(job.clone());
        }
        if running.len() >= MAX_RUNNING {
            return Err(Refusal::Busy);
        }
        let (sender, receiver) = watch::channel(None);
        // Not Tokio's pool, whose shutdown would wait for a stalled download.
        thread::Builder::new().spawn(move || {
            sender.send_replace(Some(work(&|| !sender.is_closed())));
        })?;
        running.insert(key, Job(receiver.clone()));
        Ok(Job(receiver))
    }
}

impl<T: Clone> Job<T> {
    /// `None` while it runs.
    pub fn outcome(&self) -> Option<Result<T, Refusal>> {
        // Asked first, since a thread that ends in between has left an outcome.
        let has_ended = self.0.has_changed().is_err();
        let outcome = self.0.borrow().clone();
        outcome.or_else(|| has_ended.then_some(Err(Refusal::Internal)))
    }

    pub async fn finished(&mut self) -> Result<T, Refusal> {
        let outcome = self.0.wait_for(Option::is_some).await?;
        outcome.clone().unwrap_or(Err(Refusal::Internal))
    }
}
