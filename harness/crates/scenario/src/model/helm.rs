//! What a `helm` step installs.

use std::time::Duration;

use muster_core::{Cluster, words};
use muster_images::KubernetesVersion;
use serde_json::Value;

use super::layout::Layout;
use crate::{ReleaseId, chart::Chart};

/// An install or an upgrade of a release.
#[derive(Clone, Debug, PartialEq)]
pub struct Helm {
    pub target: Target,
    /// A map, laid over the release's values so far.
    pub values: Value,
    /// What `${lab.kubernetesVersion}` stands for from here on, if that changes.
    pub kubernetes_version: Option<KubernetesVersion>,
    pub wait: WaitStrategy,
    /// Not yet multiplied by the time scale.
    pub timeout: Duration,
    /// How many more upgrades follow while it fails.
    pub retries: u8,
    pub outcome: HelmOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The tenant's release, with the chart that it has from here on, if that changes.
    Tenant(Option<Chart>),
    Other(OtherRelease),
}

/// A release that muster installs, and otherwise leaves alone.
#[derive(Clone, Debug, PartialEq)]
pub struct OtherRelease {
    pub cluster: Cluster,
    pub id: ReleaseId,
    pub chart: Chart,
}

words! {
    /// What Helm waits for before it runs the post hooks.
    WaitStrategy, "wait strategy" {
        /// Every resource, custom ones and Jobs included.
        Watcher = "watcher",
        /// Built-in kinds of resources, and Jobs.
        Legacy = "legacy",
        /// Only the hooks.
        HookOnly = "hookOnly",
    }
}

words! {
    /// How a release ends.
    HelmOutcome, "outcome" {
        /// Helm succeeds.
        Deployed = "deployed",
        /// Helm makes a revision, which fails.
        Failed = "failed",
    }
}

impl Helm {
    /// The size that the built-in chart would give its pool, if the values give one.
    pub fn replicas(&self) -> Option<u64> {
        self.values.pointer(REPLICAS)?.as_u64()
    }

    /// The version that it gives the tenant: by its own key, or by the built-in chart's value.
    pub fn tenant_version(&self) -> Option<KubernetesVersion> {
        self.kubernetes_version
            .or_else(|| self.values["kubernetesVersion"].as_str()?.parse().ok())
    }

    /// The one that the step itself names.
    pub fn chart(&self) -> Option<&Chart> {
        match &self.target {
            Target::Tenant(chart) => chart.as_ref(),
            Target::Other(other) => Some(&other.chart),
        }
    }
}

/// A chart of the user's own as the tenant. It has no worker pool.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnTenant {
    pub chart: Chart,
    pub layout: Layout,
    /// For the install that `from: tenant` or `start: tenant` makes.
    pub wait: WaitStrategy,
    /// For that install too. Not yet multiplied by the time scale.
    pub timeout: Duration,
}

pub const REPLICAS: &str = "/workers/replicas";
