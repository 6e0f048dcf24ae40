//! The real operators that a stack runs in the management cluster, beneath the tenant's chart.

mod cluster_api;
mod flux;
mod kamaji;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, PostParams},
};
use muster_collect::{api::plain, watch::RETRY};
use muster_core::Accel;
use muster_images::{
    Cache,
    registry::{PinnedSource, Registries},
};
use muster_scenario::{Layout, Stack};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::{
    cache::{fetch::ensure, key::Key},
    cluster::ClusterApi,
    context::LabContext,
    setup::Setup,
};

pub const INSTALL_LIMIT: Duration = Duration::from_secs(10 * 60);

#[async_trait]
pub trait Operator: Send + Sync {
    fn name(&self) -> &'static str;

    /// Downloads what muster needs to install it. Its image comes through the lab's registry.
    async fn fetch(&self, setup: &Setup) -> Result<()>;

    /// Adds all that shapes it once it is installed.
    fn add_to_key(&self, key: &mut Key, accel: Accel);

    /// Returns once it acts on its objects.
    async fn install(&self, context: &LabContext, management: &ClusterApi) -> Result<()>;

    /// The values that make the built-in chart hand its work to this operator.
    fn chart_values(&self, _accel: Accel) -> Value {
        json!({})
    }

    /// Returns once it has done all that the tenant's release asks of it.
    async fn until_settled(
        &self,
        _management: &ClusterApi,
        _layout: &Layout,
        _limit: Duration,
    ) -> Result<()> {
        Ok(())
    }

    /// How it differs from an install by its own instructions.
    fn changes(&self, accel: Accel) -> Vec<&'static str>;
}

/// In the order in which they are installed.
pub fn operators_of(stack: Stack) -> &'static [&'static dyn Operator] {
    match stack {
        Stack::BuiltIn => &[],
        Stack::Kamaji => &[&kamaji::Kamaji],
        Stack::ClusterApi => &[&kamaji::Kamaji, &cluster_api::Providers],
        Stack::Flux | Stack::Cozystack => &[
            &kamaji::Kamaji,
            &cluster_api::Providers,
            &flux::HelmController,
        ],
    }
}

async fn fetch(setup: &Setup, source: &'static PinnedSource) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mirrors = setup.registries.clone();
    let fetch = move |cache: &Cache, say: muster_images::Progress| {
        Registries::new(cache.clone(), &mirrors).source(source, say)
    };
    ensure(&setup.cache, &setup.progress, fetch).await
}

/// A dry run passes through the webhooks, which a running operator may not serve yet.
async fn until_admitted(management: &ClusterApi, mut trial: Value) -> Result<()> {
    trial["metadata"] = json!({"name": "trial"});
    let trial: DynamicObject = serde_json::from_value(trial)?;
    let kind = GroupVersionKind::try_from(trial.types.as_ref().context("it has no kind")?)?;
    let api = Api::namespaced_with(
        management.client.clone(),
        "default",
        &ApiResource::from_gvk(&kind),
    );
    let dry_run = PostParams {
        dry_run: true,
        ..PostParams::default()
    };
    let create = || async {
        api.create(&dry_run, &trial)
            .await
            .map(drop)
            .map_err(|it| plain(it).source)
    };
    retry(INSTALL_LIMIT, create).await
}

/// Once the time is up, the error is that of the last attempt.
pub async fn retry<F: Future<Output = Result<()>>>(
    limit: Duration,
    attempt: impl Fn() -> F,
) -> Result<()> {
    let mut last = anyhow!("the API server does not answer");
    let attempts = async {
        while let Err(error) = attempt().await {
            last = error;
            sleep(RETRY * 10).await;
        }
    };
    timeout(limit, attempts).await.map_err(|_| last)
}
