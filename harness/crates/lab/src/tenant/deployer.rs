//! What installs and upgrades a release: Helm's command, or Flux.

use std::time::Duration;

use async_trait::async_trait;
use muster_core::Result;
use muster_scenario::ReleaseId;

use super::{
    helm::{Attempt, Installer, Request},
    revisions::latest_revision,
};
use crate::{cluster::ClusterApi, context::LabContext};

/// Flux rests for 30 s or more, which would show nothing more.
const INTERVAL: Duration = Duration::from_secs(1);

#[async_trait]
pub trait Deployer: Send + Sync {
    /// Returns how the last attempt ended. What a failed one applied stays, and a retry is an upgrade.
    async fn deploy(
        &self,
        context: &LabContext,
        cluster: &ClusterApi,
        request: Request<'_>,
        retries: u8,
    ) -> anyhow::Result<Attempt>;
}

pub struct HelmCommand;

#[async_trait]
impl Deployer for HelmCommand {
    async fn deploy(
        &self,
        context: &LabContext,
        cluster: &ClusterApi,
        request: Request<'_>,
        retries: u8,
    ) -> anyhow::Result<Attempt> {
        let installer = Installer::at(context);
        let mut outcome = installer.run(&cluster.kubeconfig, request).await?;
        for _ in 0..retries {
            if outcome.is_ok() {
                break;
            }
            let progress = &context.setup.progress;
            progress.say("    Helm failed, and tries again");
            tokio::time::sleep(INTERVAL).await;
            outcome = installer.run(&cluster.kubeconfig, request).await?;
        }
        Ok(outcome)
    }
}

/// How the last attempt ended.
pub struct Ending {
    pub outcome: Attempt,
    pub revision: u32,
}

impl Ending {
    /// A failure that left the release at the revision `before` is an error.
    pub async fn of(
        outcome: Attempt,
        cluster: &ClusterApi,
        release: &ReleaseId,
        before: u32,
    ) -> Result<Ending> {
        let revision = latest_revision(cluster, release).await?;
        match outcome {
            Err(failure) if revision == before => Err(failure.without_revision()),
            outcome => Ok(Ending { outcome, revision }),
        }
    }
}
