//! The tenant's release on the management cluster, from before its first install.

use std::{path::PathBuf, pin::pin, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use futures::{
    FutureExt,
    future::{Either, select},
};
use muster_collect::hosting;
use muster_core::{Cluster, NodeId, Result, Timeline, state::ReleaseStatus};
use muster_images::{ImageSet, KubernetesVersion};
use muster_scenario::{Chart, Helm, Layout, Scenario, Target, WaitStrategy};
use serde_json::Value;

use super::{
    Access, POOL_DEFINITION, Tenant, access, datastore,
    deployer::{Deployer, Ending},
    helm::{Attempt, Request},
    operators::{Operator, operators_of},
    others::OtherReleases,
    pool,
    revisions::latest_revision,
    stack::{TenantStack, stack_of},
    workers::{Machines, WorkerSource},
};
use crate::{
    addons::ClusterAddons, cluster::ClusterApi, context::LabContext, net::address::TENANT,
    nodes::Nodes,
};

pub struct Release {
    /// It exists once the chart's Secrets do.
    pub tenant: Option<Tenant>,
    /// The tenant's, as of the latest step.
    pub kubernetes_version: KubernetesVersion,
    addons: ClusterAddons,

    context: Arc<LabContext>,
    management: ClusterApi,
    machines: Machines,
    stack: Box<dyn TenantStack>,
    deployer: Box<dyn Deployer>,
    workers: Box<dyn WorkerSource>,
    operators: &'static [&'static dyn Operator],
    chart: Chart,
    layout: Layout,
    values: Vec<Value>,
    others: OtherReleases,
}

impl Release {
    /// Sends nothing yet.
    pub fn new(
        context: Arc<LabContext>,
        management: &ClusterApi,
        nodes: Arc<Nodes>,
        scenario: &Scenario,
    ) -> Release {
        let stack = stack_of(scenario);

        Release {
            tenant: None,
            kubernetes_version: scenario.kubernetes_version,
            addons: ClusterAddons::new(&scenario.addons, scenario.kubernetes_version, TENANT),
            context,
            management: management.clone(),
            machines: Machines {
                nodes,
                workers: scenario.workers.clone(),
            },
            chart: stack.chart(),
            layout: stack.layout(),
            deployer: stack.deployer(),
            workers: stack.workers(),
            stack,
            operators: operators_of(scenario.stack),
            values: vec![scenario.tenant_values.clone()],
            others: OtherReleases::default(),
        }
    }

    /// Gives the management cluster what the built-in chart needs, and any other may use.
    pub async fn prepare(&self) -> Result<()> {
        // Kamaji brings the datastore in the form that it needs.
        if self.operators.is_empty() {
            self.management.apply_all(&datastore()).await?;
        }

        self.management.apply_all(POOL_DEFINITION).await?;
        self.stack.prepare(&self.management).await?;
        pool::until_defined(&self.management).await;
        self.observe();
        Ok(())
    }

    /// Takes up a release that came out of a snapshot.
    pub fn adopt(&self) -> anyhow::Result<()> {
        self.observe();
        (self.tenant.as_ref()).map_or(Ok(()), |tenant| self.serve(tenant))
    }

    /// Returns once the tenant can take workers.
    pub async fn install(&mut self) -> Result<()> {
        let (wait, limit) = self.stack.first_wait(self.context.time_scale);
        self.deploy(wait, limit, 0).await?.outcome?;
        self.until_settled(limit).await?;
        if let Some(tenant) = &self.tenant {
            self.stack.until_usable(tenant, limit).await?;
        }
        Ok(())
    }

    pub async fn start_workers(&self) -> Result<()> {
        self.workers.start(self.installed()?, &self.machines).await
    }

    /// Returns once its machine is gone, and nothing will make another in its place.
    pub async fn remove_worker(&self, node: NodeId) -> Result<()> {
        let (tenant, journal) = (self.installed()?, &self.context.journal);
        self.workers
            .remove(tenant, &self.machines, node, journal)
            .await?;
        journal
            .until(|seen| (!seen.has_machine(node)).then_some(()))
            .await;
        Ok(())
    }

    pub async fn restart_scaler(&self) -> Result<()> {
        self.workers
            .restart_scaler(self.installed()?, &self.context.journal)
            .await
    }

    fn installed(&self) -> anyhow::Result<&Tenant> {
        self.tenant.as_ref().context("the tenant is not installed")
    }

    /// Sends nothing yet.
    pub async fn open_tenant(&self, access: Access) -> anyhow::Result<Tenant> {
        Tenant::open(
            &self.context,
            &self.management,
            self.layout.clone(),
            access,
            self.addons.clone(),
        )
        .await
    }

    /// Takes a `helm` step, for this release or another. The inner error is Helm's last.
    pub async fn change(&mut self, step: &Helm) -> Result<Attempt> {
        let other = match &step.target {
            Target::Tenant(chart) => return self.change_tenant(chart.as_ref(), step).await,
            Target::Other(other) => other,
        };
        let cluster = match (other.cluster, &self.tenant) {
            (Cluster::Management, _) => &self.management,
            (Cluster::Tenant, Some(tenant)) => &tenant.api,
            (Cluster::Tenant, None) => return Err(anyhow!("the tenant is not installed").into()),
        };
        self.others
            .change(&self.context, cluster, other, step, self.kubernetes_version)
            .await
    }

    async fn change_tenant(&mut self, chart: Option<&Chart>, step: &Helm) -> Result<Attempt> {
        if let Some(chart) = chart {
            self.chart = chart.clone();
        }
        if let Some(version) = step.tenant_version() {
            self.context
                .serve_images(ImageSet::ControlPlane(version))
                .await?;
        }
        self.kubernetes_version = step.kubernetes_version.unwrap_or(self.kubernetes_version);
        self.values.push(step.values.clone());
        let timeout = step.timeout.mul_f64(self.context.time_scale);
        let ending = self.deploy(step.wait, timeout, step.retries).await?;
        if ending.outcome.is_ok() && step.wait != WaitStrategy::HookOnly {
            // Helm does not know when an operator's object is ready.
            self.until_settled(timeout).await?;
        }
        // So that the next step is not judged on old news.
        let has_ended = |seen: &Timeline| {
            let release = &seen.release.as_ref()?.state;
            (release.revision >= ending.revision && release.status != ReleaseStatus::Pending)
                .then_some(())
        };
        self.context.journal.until(has_ended).await;
        if let Some(tenant) = &self.tenant {
            self.workers
                .until_current(tenant, &self.context.journal)
                .await?;
        }
        Ok(ending.outcome)
    }

    /// Waits for the lab's first sight of an installed tenant, against which a change then shows.
    pub async fn until_observed(&self) {
        let is_whole = |seen: &Timeline| {
            let mut jobs = seen.release.as_ref()?.state.token_jobs.iter();

            let has_jobs =
                !self.stack.keeps_token_jobs() || jobs.all(|it| seen.token_jobs.contains_key(it));
            (has_jobs && seen.secrets.is_some() && seen.tokens.contains_key(&Cluster::Tenant))
                .then_some(())
        };
        self.context.journal.until(is_whole).await;
    }

    /// What in the tenant is not the real thing, or differs from it.
    pub fn stand_ins(&self) -> Vec<&'static str> {
        let accel = self.context.setup.accel;
        let mut all = vec![
            "muster is the tenant's load balancer, and signs its workers' Talos certificates.",
        ];
        all.extend(self.workers.stand_ins());
        all.extend(self.stack.stand_ins(accel));
        all.extend(self.operators.iter().flat_map(|it| it.changes(accel)));
        all
    }

    async fn until_settled(&self, limit: Duration) -> anyhow::Result<()> {
        for operator in self.operators {
            operator
                .until_settled(&self.management, &self.layout, limit)
                .await?;
        }
        Ok(())
    }

    async fn deploy(
        &mut self,
        wait: WaitStrategy,
        timeout: Duration,
        retries: u8,
    ) -> Result<Ending> {
        let downloads = self.context.setup.fetch_charts(&self.chart).await?;
        let before = latest_revision(&self.management, &self.layout.release).await?;
        let (tenant, outcome) = self.run_helm(&downloads, wait, timeout, retries).await?;
        self.tenant = self.tenant.take().or(tenant);
        Ending::of(outcome?, &self.management, &self.layout.release, before).await
    }

    /// Returns the tenant, if this run brought it about, and how Helm ended.
    async fn run_helm(
        &self,
        downloads: &[PathBuf],
        wait: WaitStrategy,
        timeout: Duration,
        retries: u8,
    ) -> anyhow::Result<(Option<Tenant>, anyhow::Result<Attempt>)> {
        let (context, management, layout) = (&self.context, &self.management, &self.layout);
        let mut values = vec![
            self.stack
                .values(self.kubernetes_version, context.setup.accel),
        ];
        values.extend_from_slice(&self.values);
        let request = Request {
            release: &layout.release,
            chart: &self.chart,
            downloads,
            kubernetes_version: self.kubernetes_version,
            values: &values,
            wait,
            timeout,
        };
        let helm = self.deployer.deploy(context, management, request, retries);
        if self.tenant.is_some() {
            return Ok((None, helm.await));
        }
        // Helm waits for the Service and the pool, so their controllers must run beside it.
        let serve = pin!(async {
            let access = Access::read(management, layout).await?;
            let tenant = self.open_tenant(access).await?;
            self.serve(&tenant).map(|()| tenant)
        });
        let (outcome, mut serve) = match select(helm, serve).await {
            Either::Right((tenant, helm)) => return Ok((Some(tenant?), helm.await)),
            Either::Left(ended) => ended,
        };
        // An operator makes the Secrets in its own time, which Helm need not have waited for.
        let is_deployed = matches!(outcome, Ok(Ok(())));
        if is_deployed && let Ok(tenant) = tokio::time::timeout(timeout, &mut serve).await {
            return Ok((Some(tenant?), outcome));
        }
        match Access::absent(management, layout).await? {
            None => Ok((Some(serve.await?), outcome)),
            Some(_) if !is_deployed => Ok((None, outcome)),
            Some(absent) => {
                let namespace = &layout.release.namespace;
                bail!("Helm deployed the tenant, but in the namespace {namespace} {absent}")
            }
        }
    }

    fn serve(&self, tenant: &Tenant) -> anyhow::Result<()> {
        let ready = tenant.serve(&self.context)?;
        self.workers
            .start_controllers(tenant, &self.context, self.machines.clone(), ready);
        Ok(())
    }

    fn observe(&self) {
        let (client, journal) = (self.management.client.clone(), self.context.journal.clone());
        let Layout { release, token, .. } = self.layout.clone();
        self.stack.attend(&self.context, &self.management);
        let pool = self
            .workers
            .follow_pool(&self.management, &release.namespace);
        let watching = async move {
            let token_in = |secret: &_| access::token_in(secret, &token);
            let (namespace, name) = (&release.namespace, &release.name);
            hosting::observe(client, namespace, name, token_in, pool, journal).await
        };
        self.context.spawn(watching.map(Ok));
    }
}
