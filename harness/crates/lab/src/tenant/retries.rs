//! Retries as Flux's `RetryOnFailure` does: what was applied stays, and each retry is an upgrade.

use std::{ops::Range, time::Duration};

use muster_core::Result;
use muster_scenario::ReleaseId;

use super::{helm::Attempt, revisions::latest_revision};
use crate::{cluster::ClusterApi, context::LabContext};

/// Flux rests for minutes, which would show nothing more.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Retries {
    left: Range<u8>,
    cluster: ClusterApi,
    release: ReleaseId,
    before: u32,
}

/// How the last attempt ended.
pub struct Ending {
    pub outcome: Attempt,
    pub revision: u32,
}

impl Retries {
    pub async fn new(count: u8, cluster: &ClusterApi, release: &ReleaseId) -> Result<Retries> {
        Ok(Retries {
            left: 0..count,
            cluster: cluster.clone(),
            release: release.clone(),
            before: latest_revision(cluster, release).await?,
        })
    }

    /// `None` when it is time for another attempt.
    pub async fn after(
        &mut self,
        outcome: Attempt,
        context: &LabContext,
    ) -> Result<Option<Ending>> {
        if outcome.is_err() && self.left.next().is_some() {
            context
                .setup
                .progress
                .say("    Helm failed, and tries again");
            tokio::time::sleep(INTERVAL).await;
            return Ok(None);
        }
        let revision = latest_revision(&self.cluster, &self.release).await?;
        match outcome {
            Err(failure) if revision == self.before => Err(failure.without_revision()),
            outcome => Ok(Some(Ending { outcome, revision })),
        }
    }
}
