//! The tenant's release on the management cluster, from before its first install.

use std::{pin::pin, sync::Arc, time::Duration};

use anyhow::{Error, Result};
use futures::{
    FutureExt,
    future::{Either, select},
};
use serde_json::Value;

use super::{
    Access, NAMESPACE, POOL_DEFINITION, RELEASE, Tenant, datastore,
    helm::{self, ReleaseFailed},
    pool,
};
use crate::{
    cluster::ClusterApi,
    lab::{Nodes, Site},
    observe::{Timeline, hosting, state::ReleaseStatus},
    scenario::{Helm, Scenario, WaitStrategy, Workers},
    terms::Cluster,
};

const INSTALL_LIMIT: Duration = Duration::from_secs(15 * 60);
/// Flux rests for minutes, which would show nothing more.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub struct Release {
    /// It exists once the chart's Secrets do.
    pub tenant: Option<Tenant>,
    site: Arc<Site>,
    management: ClusterApi,
    nodes: Arc<Nodes>,
    workers: Workers,
    values: Vec<Value>,
}

impl Release {
    /// Sends nothing yet.
    pub fn new(
        site: Arc<Site>,
        management: &ClusterApi,
        nodes: Arc<Nodes>,
        scenario: &Scenario,
    ) -> Release {
        Release {
            tenant: None,
            site,
            management: management.clone(),
            nodes,
            workers: scenario.workers.clone(),
            values: vec![scenario.tenant_values.clone()],
        }
    }

    /// Gives the management cluster what the chart needs.
    pub async fn prepare(&self) -> Result<()> {
        self.management.apply_all(&datastore()).await?;
        self.management.apply_all(POOL_DEFINITION).await?;
        pool::until_defined(&self.management).await;
        self.observe();
        Ok(())
    }

    /// Takes up a release that came out of a snapshot.
    pub fn adopt(&self) -> Result<()> {
        self.observe();
        let serve = |tenant: &Tenant| tenant.serve(&self.site, self.nodes.clone(), &self.workers);
        self.tenant.as_ref().map_or(Ok(()), serve)
    }

    /// Returns once the tenant can take workers.
    pub async fn install(&mut self) -> Result<()> {
        self.attempt(WaitStrategy::Watcher, INSTALL_LIMIT).await?;
        if let Some(tenant) = &self.tenant {
            tenant.api.until_controllers_run().await;
        }
        Ok(())
    }

    /// Retries as Flux's `RetryOnFailure` does: what was applied stays, and each retry is an
    /// upgrade. The inner error is Helm's last.
    pub async fn change(&mut self, step: &Helm) -> Result<Result<(), ReleaseFailed>> {
        self.values.push(step.values.clone());
        let timeout = step.timeout.mul_f64(self.site.time_scale);
        let before = helm::latest_revision(&self.management).await?;
        let mut retries = 0..step.retries;
        let outcome = loop {
            let failure = match self.attempt(step.wait, timeout).await {
                Ok(()) => break Ok(()),
                Err(error) => error.downcast::<ReleaseFailed>()?,
            };
            if retries.next().is_none() {
                break Err(failure);
            }
            self.site
                .setup
                .progress
                .say("    Helm failed, and tries again");
            tokio::time::sleep(RETRY_INTERVAL).await;
        };
        let latest = helm::latest_revision(&self.management).await?;
        let outcome = match outcome {
            Err(failure) if latest == before => {
                return Err(Error::from(failure).context("no revision was made"));
            }
            outcome => outcome,
        };
        // So that the next step is not judged on old news.
        let has_ended = |seen: &Timeline| {
            let release = &seen.release.as_ref()?.state;
            (release.revision >= latest && release.status != ReleaseStatus::Pending).then_some(())
        };
        self.site.journal.until(has_ended).await;
        if self.tenant.is_some() {
            pool::until_current(&self.management, &self.site.journal).await?;
        }
        Ok(outcome)
    }

    /// Waits for the lab's first sight of an installed tenant, against which a change then shows.
    pub async fn until_observed(&self) {
        let is_whole = |seen: &Timeline| {
            let mut jobs = seen.release.as_ref()?.state.token_jobs.iter();
            let has_jobs = jobs.all(|name| seen.token_jobs.contains_key(name));
            (has_jobs && seen.secrets.is_some() && seen.tokens.contains_key(&Cluster::Tenant))
                .then_some(())
        };
        self.site.journal.until(is_whole).await;
    }

    async fn attempt(&mut self, wait: WaitStrategy, timeout: Duration) -> Result<()> {
        let (site, management) = (&self.site, &self.management);
        let helm = pin!(helm::run(site, management, &self.values, wait, timeout));
        if self.tenant.is_some() {
            return helm.await;
        }
        // Helm waits for the Service and the pool, so their controllers must run beside it.
        let serve = pin!(async {
            let tenant = Tenant::open(site, management, Access::read(management).await?).await?;
            tenant.serve(site, self.nodes.clone(), &self.workers)?;
            anyhow::Ok(tenant)
        });
        match select(helm, serve).await {
            Either::Right((tenant, helm)) => {
                self.tenant = Some(tenant?);
                helm.await
            }
            Either::Left((outcome, serve)) => {
                if Access::exists(management).await? {
                    self.tenant = Some(serve.await?);
                }
                outcome
            }
        }
    }

    fn observe(&self) {
        let (client, journal) = (self.management.client.clone(), self.site.journal.clone());
        let watching = hosting::observe(
            client,
            NAMESPACE,
            RELEASE,
            pool::watch(&self.management),
            journal,
        );
        self.site.spawn(watching.map(Ok));
    }
}
