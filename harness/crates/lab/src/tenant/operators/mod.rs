//! The real operators that a stack runs in the management cluster, beneath the tenant's chart.

mod kamaji;

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use muster_core::Accel;
use muster_scenario::{Layout, Stack};
use serde_json::Value;

use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext, setup::Setup};

#[async_trait]
pub trait Operator: Send + Sync {
    /// Downloads what muster needs to install it. Its image comes through the lab's registry.
    async fn fetch(&self, setup: &Setup) -> Result<()>;

    /// Adds all that shapes it once it is installed.
    fn add_to_key(&self, key: &mut Key, accel: Accel);

    /// Returns once it acts on its objects. It does nothing to a cluster that already has it.
    async fn install(&self, context: &LabContext, management: &ClusterApi) -> Result<()>;

    /// Those with which the built-in chart leaves a job to it.
    fn chart_values(&self, accel: Accel) -> Value;

    /// Returns once it has done all that the tenant's release asks of it.
    async fn until_settled(
        &self,
        management: &ClusterApi,
        layout: &Layout,
        limit: Duration,
    ) -> Result<()>;

    /// How it differs from an install by its own instructions.
    fn changes(&self, accel: Accel) -> Vec<&'static str>;
}

/// In the order in which they are installed.
pub fn operators_of(stack: Stack) -> &'static [&'static dyn Operator] {
    match stack {
        Stack::BuiltIn => &[],
        Stack::Kamaji => &[&kamaji::Kamaji],
    }
}
