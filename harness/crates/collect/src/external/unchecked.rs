//! What could not be checked, and why.

use std::{fmt::Display, time::Duration};

use anyhow::anyhow;
use muster_core::{Error, Result, redact::without_tokens};
use serde::Serialize;

pub const ANSWER_LIMIT: Duration = Duration::from_secs(10);
/// A proxy in the way can answer with a whole page.
const WHY_CHARS: usize = 500;

#[derive(Clone, PartialEq, Serialize)]
pub struct Unchecked {
    pub what: String,
    pub why: String,
    /// Without it, having no finding means nothing.
    pub matters: bool,
}

/// Each is listed once.
#[derive(Default)]
pub struct Gaps(pub Vec<Unchecked>);

impl Gaps {
    /// Runs one check, and notes why if it cannot.
    pub async fn check<T>(
        &mut self,
        what: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Option<T> {
        self.check_within(ANSWER_LIMIT, what, work).await
    }

    /// As [`Self::check`], for what a diagnosis can do without.
    pub async fn try_check<T>(
        &mut self,
        what: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Option<T> {
        let note = |error: Error| self.absent(what, error.source.root_cause());
        within(ANSWER_LIMIT, work).await.map_err(note).ok()
    }

    pub async fn check_within<T>(
        &mut self,
        limit: Duration,
        what: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Option<T> {
        tracing::info!(what, "checking");
        let outcome = within(limit, work).await;
        let note = |error: Error| self.failed(what, error.source.root_cause());
        outcome.map_err(note).ok()
    }

    pub fn absorb(&mut self, other: Gaps) {
        for gap in other.0 {
            self.add(&gap.what, gap.why, gap.matters);
        }
    }

    pub fn failed(&mut self, what: &str, why: impl Display) {
        self.add(what, why, true);
    }

    /// There was nothing to check it with.
    pub fn absent(&mut self, what: &str, why: impl Display) {
        self.add(what, why, false);
    }

    pub fn not_given(&mut self, what: &str, flag: &str) {
        self.absent(what, format!("that needs {flag}"));
    }

    fn add(&mut self, what: &str, why: impl Display, matters: bool) {
        let why = without_tokens(&why.to_string());
        let gap = Unchecked {
            what: what.to_owned(),
            why: why.chars().take(WHY_CHARS).collect(),
            matters,
        };
        if !self.0.contains(&gap) {
            self.0.push(gap);
        }
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Err(anyhow!("no answer within {} s", limit.as_secs()).into());
    tokio::time::timeout(limit, work).await.unwrap_or_else(late)
}
