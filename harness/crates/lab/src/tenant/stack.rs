//! What differs between kinds of tenant. The rest of muster knows a kind only by this trait.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use muster_core::Accel;
use muster_images::KubernetesVersion;
use muster_scenario::{Chart, Layout, Scenario, Stack, WaitStrategy};
use serde_json::{Value, json};

use super::{
    Tenant,
    built_in::BuiltIn,
    cozystack::Cozystack,
    deployer::{Deployer, HelmCommand},
    own_chart::OwnChart,
    workers::WorkerSource,
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext};

#[async_trait]
pub trait TenantStack: Send + Sync {
    /// The chart that it is first installed from.
    fn chart(&self) -> Chart;

    fn layout(&self) -> Layout {
        Layout::built_in()
    }

    /// Those that the scenario's values are laid over, for a tenant of this version.
    fn values(&self, _version: KubernetesVersion, _accel: Accel) -> Value {
        json!({})
    }

    /// What Helm waits for at the first install, and for how long.
    fn first_wait(&self, time_scale: f64) -> (WaitStrategy, Duration);

    fn deployer(&self) -> Box<dyn Deployer> {
        Box::new(HelmCommand)
    }

    fn workers(&self) -> Box<dyn WorkerSource>;

    /// Adds all that shapes the installed tenant, besides the scenario's values.
    fn add_to_key(&self, key: &mut Key);

    /// What in it is not the real thing, besides its workers' source and its operators.
    fn stand_ins(&self, _accel: Accel) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether each token Job of the release is still there once it has completed.
    fn keeps_token_jobs(&self) -> bool {
        false
    }

    /// Gives the management cluster what this chart alone needs.
    async fn prepare(&self, _management: &ClusterApi) -> Result<()> {
        Ok(())
    }

    /// Starts the controllers of muster's without which the tenant would not come about.
    fn attend(&self, _context: &Arc<LabContext>, _management: &ClusterApi) {}

    /// Returns once an installed tenant can take workers.
    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> Result<()>;
}

pub fn stack_of(scenario: &Scenario) -> Box<dyn TenantStack> {
    match (scenario.own_tenant.clone(), scenario.stack) {
        (Some(own), Stack::Cozystack) => Box::new(Cozystack {
            own,
            workers: scenario.workers.clone(),
        }),
        (Some(own), _) => Box::new(OwnChart(own)),
        (None, stack) => Box::new(BuiltIn(stack)),
    }
}
