//! The tenant of muster's own chart, which hands its work to the operators that the stack has.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use muster_core::Accel;
use muster_images::KubernetesVersion;
use muster_scenario::{Chart, Stack, WaitStrategy, merge_values};
use serde_json::{Value, json};

use super::{
    Tenant,
    cluster_api::{MUSTER, MachineDeployment},
    deployer::{Deployer, HelmCommand},
    flux::Flux,
    helm::CHART,
    operators_of,
    pool::WorkerPool,
    stack::TenantStack,
    workers::WorkerSource,
};
use crate::cache::key::Key;

const INSTALL_LIMIT: Duration = Duration::from_secs(15 * 60);

pub struct BuiltIn(pub Stack);

#[async_trait]
impl TenantStack for BuiltIn {
    fn chart(&self) -> Chart {
        Chart::BuiltIn
    }

    fn values(&self, _version: KubernetesVersion, accel: Accel) -> Value {
        let mut values = json!({});
        for operator in operators_of(self.0) {
            merge_values(&mut values, operator.chart_values(accel));
        }
        values
    }

    fn first_wait(&self, _time_scale: f64) -> (WaitStrategy, Duration) {
        (WaitStrategy::Watcher, INSTALL_LIMIT)
    }

    fn deployer(&self) -> Box<dyn Deployer> {
        match self.0 {
            Stack::Flux => Box::new(Flux::new(|_, _| Vec::new())),
            _ => Box::new(HelmCommand),
        }
    }

    fn workers(&self) -> Box<dyn WorkerSource> {
        if self.0.has_cluster_api() {
            Box::new(MachineDeployment::new(&MUSTER))
        } else {
            Box::new(WorkerPool)
        }
    }

    fn add_to_key(&self, key: &mut Key) {
        key.add_tree(&CHART);
    }

    fn stand_ins(&self, _accel: Accel) -> Vec<&'static str> {
        Vec::from_iter((self.0 == Stack::BuiltIn).then_some("muster's chart stands in for Kamaji."))
    }

    fn keeps_token_jobs(&self) -> bool {
        true
    }

    async fn until_usable(&self, tenant: &Tenant, _limit: Duration) -> Result<()> {
        tenant.api.until_controllers_run().await;
        Ok(())
    }
}
