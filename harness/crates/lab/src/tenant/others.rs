//! The releases besides the tenant's: its prerequisites, its add-ons and its neighbours.

use std::collections::BTreeMap;

use muster_core::{Cluster, Result};
use muster_images::KubernetesVersion;
use muster_scenario::{Chart, Helm, OtherRelease, ReleaseId};
use serde_json::{Value, json};

use super::{
    deployer::{Deployer, Ending, HelmCommand},
    helm::{Attempt, Request},
    revisions::latest_revision,
};
use crate::{cluster::ClusterApi, context::LabContext};

/// The values that each release has been given so far.
#[derive(Default)]
pub struct OtherReleases(BTreeMap<(Cluster, ReleaseId), Vec<Value>>);

impl OtherReleases {
    /// The inner error is Helm's last.
    pub async fn change(
        &mut self,
        context: &LabContext,
        cluster: &ClusterApi,
        other: &OtherRelease,
        step: &Helm,
        kubernetes_version: KubernetesVersion,
    ) -> Result<Attempt> {
        let values = self.0.entry((other.cluster, other.id.clone())).or_default();
        if values.is_empty() && other.chart == Chart::BuiltIn {
            // Its requests would be taken for the tenant's.
            values.push(json!({"auditWebhook": ""}));
        }
        values.push(step.values.clone());
        let downloads = context.setup.fetch_charts(&other.chart).await?;
        let before = latest_revision(cluster, &other.id).await?;
        let request = Request {
            release: &other.id,
            chart: &other.chart,
            downloads: &downloads,
            kubernetes_version,
            values,
            wait: step.wait,
            timeout: step.timeout.mul_f64(context.time_scale),
        };
        let outcome = HelmCommand
            .deploy(context, cluster, request, step.retries)
            .await?;
        Ok(Ending::of(outcome, cluster, &other.id, before)
            .await?
            .outcome)
    }
}
